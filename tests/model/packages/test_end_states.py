"""What an environment holds once its installers are done. Each expectation is what the real tool gave."""

import pytest

from gpulint.files.tree import Tree
from gpulint.formats.project_reader import ProjectReader
from gpulint.model.environments import History
from gpulint.model.images.stages import BuiltStage
from gpulint.model.notices import UnreadableFile
from gpulint.model.options import Options
from gpulint.model.packages.installs import Install

INDEX = "https://download.pytorch.org/whl"
PYPI = 'source = { registry = "https://pypi.org/simple" }'
CPU, CUDA = (f'source = {{ registry = "{INDEX}/{build}" }}' for build in ("cpu", "cu128"))
HEAD = '[project]\nname = "demo"\nversion = "1"\n'
UV = {
    "pyproject.toml": f"""{HEAD}dependencies = ["accelerate"]
optional-dependencies = {{ cpu = ["torch>=2.4"], cu128 = ["torch>=2.4", "rembg[gpu]"] }}
[tool.uv]
conflicts = [[{{ extra = "cpu" }}, {{ extra = "cu128" }}]]
sources.torch = [{{ index = "cpu", extra = "cpu" }}, {{ index = "cu128", extra = "cu128" }}]
index = [
  {{ name = "cpu", url = "{INDEX}/cpu", explicit = true }},
  {{ name = "cu128", url = "{INDEX}/cu128", explicit = true }},
]
""",
    "uv.lock": f"""version = 1
[[package]]
name = "accelerate"
version = "1.0"
{PYPI}
dependencies = [
    {{ name = "torch", version = "2.8.0+cpu", {CPU}, marker = "extra == 'extra-4-demo-cpu'" }},
    {{ name = "torch", version = "2.8.0+cu128", {CUDA}, marker = "extra == 'extra-4-demo-cu128'" }},
    {{ name = "torch", version = "2.9.1", {PYPI}, marker = "extra != 'extra-4-demo-cpu' and extra != 'extra-4-demo-cu128'" }},
]
wheels = [
    {{ url = "https://example.invalid/accelerate-1.0-py3-none-any.whl" }},
]
[[package]]
name = "demo"
version = "1"
source = {{ virtual = "." }}
dependencies = [{{ name = "accelerate" }}]
[package.optional-dependencies]
cpu = [{{ name = "torch", version = "2.8.0+cpu", {CPU} }}]
cu128 = [{{ name = "rembg", extra = ["gpu"] }}, {{ name = "torch", version = "2.8.0+cu128", {CUDA} }}]
[[package]]
name = "onnxruntime-gpu"
version = "1.20.0"
{PYPI}
[[package]]
name = "rembg"
version = "2.0"
{PYPI}
optional-dependencies = {{ gpu = [{{ name = "onnxruntime-gpu" }}] }}
[[package]]
name = "torch"
version = "2.8.0+cpu"
{CPU}
[[package]]
name = "torch"
version = "2.8.0+cu128"
{CUDA}
[[package]]
name = "torch"
version = "2.9.1"
{PYPI}
""",  # noqa: E501
}
POETRY = {
    "pyproject.toml": f"""[tool.poetry.dependencies]
python = "~3.11"
rembg = {{ version = "*", extras = ["gpu"], optional = true }}
[tool.poetry.extras]
cutting = ["rembg"]
[tool.poetry.group.train.dependencies]
torch = {{ version = "^2.4", source = "pt" }}
[[tool.poetry.source]]
name = "pt"
url = "{INDEX}/cu128"
priority = "explicit"
""",
    "poetry.lock": f"""[[package]]
name = "onnxruntime-gpu"
version = "1.20.0"
markers = 'extra == "cutting"'
[[package]]
name = "rembg"
version = "2.0"
markers = 'extra == "cutting"'
dependencies.onnxruntime-gpu = {{ version = "*", optional = true, markers = 'extra == "gpu"' }}
extras.gpu = ["onnxruntime-gpu"]
[[package]]
name = "torch"
version = "2.8.0+cu128"
source = {{ type = "legacy", url = "{INDEX}/cu128", reference = "pt" }}
""",
}
SETUP = "from setuptools import setup\n"
PYLOCK = f'[[packages]]\nname = "torch"\nversion = "2.8.0+cu128"\nindex = "{INDEX}/cu128"\n'


@pytest.fixture
def read(repo):
    def crash(path, error):
        raise error

    def read(files):
        tree = Tree(str(repo.write(files).root))
        return ProjectReader(tree, lambda: tree.paths, Options(), crash).whole()

    return read


@pytest.fixture
def image(read):
    def image(commands, files=(), base="nvidia/cuda:12.8.1-runtime-ubuntu22.04"):
        dockerfile = f"FROM {base}\nWORKDIR /app\nCOPY . .\nRUN {commands}\n"
        return read({"Dockerfile": dockerfile, **dict(files)}).all(BuiltStage)[0].environment

    return image


def torch_of(environment):
    torch = environment.torch
    if torch is None:
        return "absent" if environment.is_python_known else "unknown"
    return " ".join(filter(None, (torch.version, torch.build, torch.toolkit))) or "some"


@pytest.mark.parametrize(
    ("files", "commands", "torch"),
    [
        (UV, "uv sync", "2.9.1 cuda 12.8"),
        (UV, "uv sync --extra cpu", "2.8.0 cpu"),
        (UV, "uv sync --frozen --extra cu128", "2.8.0 cuda 12.8"),
        (UV, "uv sync --extra cpu && uv run python -V", "2.9.1 cuda 12.8"),
        (UV, "uv sync --extra cpu && uv run --no-sync python -V", "2.8.0 cpu"),
        (UV, "uv sync --no-install-package torch", "absent"),
        (UV, "pip install torch==2.4.1 && uv sync --no-install-package torch", "unknown"),
        ({**UV, "a.txt": "torch==2.4.1\n"}, "uv export -o a.txt && pip install -r a.txt", "unknown"),
        (UV, "uv sync --upgrade", "cuda"),
        (UV, "uv pip install .", "cuda"),
        (UV, "uv sync --extra $CHOSEN_BY_$(arch)", "unknown"),
        (UV, "cd / && uv sync --project app --extra cpu", "2.8.0 cpu"),
        (POETRY, "poetry install", "2.8.0 cuda 12.8"),
        (POETRY, "poetry config virtualenvs.create false && poetry install --with=train -E cutting", "2.8.0 cuda 12.8"),
        (POETRY, "poetry install --only main", "absent"),
        (POETRY, "poetry install --without train", "absent"),
        ({"pylock.toml": PYLOCK}, "pip install -r pylock.toml", "2.8.0 cuda 12.8"),
        ({"pylock.gpu.toml": PYLOCK}, "uv pip sync pylock.gpu.toml", "2.8.0 cuda 12.8"),
    ],
)
def test_a_lock_decides_where_it_is_obeyed(image, files, commands, torch):
    assert torch_of(image(commands, files)) == torch


@pytest.mark.parametrize(("flags", "torch"), [("", "2.7.1 cpu"), ("--frozen", "2.8.0 cpu")])
def test_a_stale_lock_decides_only_if_it_is_frozen(image, flags, torch):
    files = {**UV, "pyproject.toml": UV["pyproject.toml"].replace("torch>=2.4", "torch==2.7.1")}
    assert torch_of(image(f"uv sync --extra cpu {flags}", files)) == torch


@pytest.mark.parametrize(("files", "command"), [(UV, "uv sync --extra cu128"), (POETRY, "poetry install -E cutting")])
def test_a_lock_is_followed_through_extras(image, files, command):
    assert image(command, files).python_packages["onnxruntime-gpu"].version == "1.20.0"
    assert "onnxruntime-gpu" not in image(command.rsplit(" ", 2)[0], files).python_packages


@pytest.mark.parametrize(
    ("commands", "torch"),
    [
        ("pip install sentence-transformers", "cuda"),
        ("pip install --no-deps sentence-transformers", "absent"),
        (f"apt install python3 && uv pip install accelerate --index {INDEX}/cu121", "2.5.1 cuda 12.1"),
        ("apt install python3 && pip install torch==2.4.1 && ln -s python3.12 /usr/bin/python", "unknown"),
        ("pip install vllm==0.8.5", "2.6.0 cuda 12.4"),
        ("pip install torch==2.4.1 && pip install xformers==0.0.30", "2.7.0 cuda 12.6"),
        ("pip install torch==2.4.1 && pip install vllm", "unknown"),
        ("pip install torch==2.4.1 && pip install -U accelerate==1.0.0", "2.4.1 cuda 12.1"),
        ("pip install torch==2.4.1 && pip install accelerate", "some"),
        ("pip install torch==2.4.1 accelerate", "2.4.1 cuda 12.1"),
        ("pip install torch==2.4.1 && cd /src/ops && pip install --no-build-isolation .", "2.4.1 cuda 12.1"),
        ("pip install torch==2.4.1 && cd /src/ops && python setup.py install", "2.4.1 cuda 12.1"),
        ("pip install torch==2.4.1 && cd /src/pytorch && python setup.py install", "unknown"),
        ("pip install torch==2.4.1 && pip install -r /src/requirements.txt", "unknown"),
        (f"apt install python3-pip && pip install torch -i {INDEX}/cu121", "2.5.1 cuda 12.1"),
        (f"pip install 'torch<2.9' -i {INDEX}/cu126", "2.8.0 cuda 12.6"),
        (
            "pip install \"torch==2.4.1; platform_machine == 'x86_64'\" \"torch==2.5.1; platform_machine != 'x86_64'\"",
            "2.4.1 cuda 12.1",
        ),
        ("poetry run pip install torch==2.4.1", "2.4.1 cuda 12.1"),
        (f"pip install torch==2.8.0 --extra {INDEX}/rocm6.4", "2.8.0 rocm 6.4"),
        (f"uv pip install torch==2.8.0 --extra-index-url {INDEX}/cpu --index a={INDEX}/cu128", "2.8.0 cuda 12.8"),
        (f"UV_INDEX={INDEX}/cpu uv pip install torch==2.8.0 --extra-index-url {INDEX}/cu128", "2.8.0 cpu"),
        ("conda install pytorch=2.4.0 pytorch-cuda=12.1 -c pytorch -c nvidia", "2.4.0 cuda 12.1"),
        ("conda install pytorch=2.4.0 cpuonly -c pytorch", "2.4.0 cpu"),
        ("conda install 'pytorch=2.4.0=py3.10_cuda11.8_cudnn9.1.0_0'", "2.4.0 cuda 11.8"),
        ("conda install pytorch=2.4.0", "2.4.0"),
    ],
)
def test_what_commands_leave(image, commands, torch):
    assert torch_of(image(commands)) == torch


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (
            "setup.cfg",
            "[options]\ninstall_requires =\n    # pinned\n    numpy\n[options.extras_require]\ngpu = torch==2.4.1\n",
        ),
        ("setup.cfg", "[options]\ninstall_requires = file: deps.in\n"),
        (
            "setup.py",
            f"{SETUP}V = '2.4.1'\nsetup(install_requires=['a'], extras_require={{'gpu': [f'torch=={{V}}']}})\n",
        ),
        ("setup.py", f"{SETUP}with open('deps.in') as f:\n    lines = f.readlines()\nsetup(install_requires=lines)\n"),
        ("setup.py", f"{SETUP}def read(name):\n    return list(open(name))\nsetup(install_requires=read('deps.in'))\n"),
        (
            "pyproject.toml",
            f'{HEAD}dynamic = ["dependencies"]\n[tool.setuptools.dynamic]\ndependencies.file = "deps.in"\n',
        ),
        ("pyproject.toml", '[tool.poetry.dependencies]\ntorch = { version = "2.4.1", source = "ignored" }\n'),
    ],
)
def test_pip_reads_what_a_project_declares(image, path, content):
    assert torch_of(image("pip install -e .[gpu]", {path: content, "deps.in": "torch==2.4.1\n"})) == "2.4.1 cuda 12.1"


def test_a_requirement_under_a_condition_is_not_sure(image):
    script = f"{SETUP}needs = []\nif has_gpu():\n    needs.append('torch==2.4.1')\nsetup(install_requires=needs)\n"
    assert torch_of(image("pip install .", {"setup.py": script})) == "some"


@pytest.mark.parametrize(("extra", "torch"), [("cpu", "2.8.0 cpu"), ("cu128", "2.8.0 cuda 12.8")])
def test_poetry_has_a_source_for_each_extra(image, extra, torch):
    manifest, lock = f'{HEAD}dependencies = ["timm"]\n', '[[package]]\nname = "timm"\ndependencies.torch = "*"\n'
    for build in ("cpu", "cu128"):
        manifest += f'optional-dependencies.{build} = ["torch (>=2.4)"]\n'
        lock += f'[[package]]\nname = "torch"\nversion = "2.8.0+{build}"\n'
        lock += f'source = {{ type = "legacy", url = "{INDEX}/{build}" }}\n'
    for build in ("cpu", "cu128"):
        manifest += f'[[tool.poetry.dependencies.torch]]\nmarkers = "extra == \'{build}\'"\nsource = "{build}"\n'
        manifest += f'[[tool.poetry.source]]\nname = "{build}"\nurl = "{INDEX}/{build}"\npriority = "explicit"\n'
    assert torch_of(image(f"poetry install -E {extra}", {"pyproject.toml": manifest, "poetry.lock": lock})) == torch


def test_a_project_chooses_its_python(image):
    files = {"pyproject.toml": f'{HEAD}requires-python = "==3.8.*"\ndependencies = ["torch"]\n'}
    environment = image("apt install python3 && uv sync", files)
    assert (environment.python.value, torch_of(environment)) == ("3.8", "2.4.1 cuda 12.1")


def test_uv_toml_comes_before_the_project(image):
    files = {
        "pyproject.toml": f'{HEAD}dependencies = ["torch==2.8.0"]\n[[tool.uv.index]]\nurl = "{INDEX}/cu128"\n',
        "uv.toml": f'[[index]]\nurl = "{INDEX}/rocm6.4"\n',
    }
    assert torch_of(image("uv sync", files)) == "2.8.0 rocm 6.4"


@pytest.mark.parametrize(
    ("commands", "torch"),
    [("uv sync", "absent"), ("uv sync --all-packages", "2.4.1"), ("uv sync --package app", "2.4.1")],
)
def test_members_of_a_workspace(image, commands, torch):
    files = {
        "pyproject.toml": f'{HEAD}[tool.uv.workspace]\nmembers = ["parts/*"]\n',
        "parts/app/pyproject.toml": '[project]\nname = "app"\ndependencies = ["core[gpu]"]\n',
        "parts/core/pyproject.toml": '[project]\nname = "core"\noptional-dependencies.gpu = ["torch==2.4.1"]\n',
    }
    assert torch_of(image(commands, files)).startswith(torch)


@pytest.mark.parametrize(("priority", "torch"), [("primary", "2.8.0 cpu"), ("supplemental", "2.8.0 cuda 12.8")])
def test_poetry_asks_a_supplemental_source_last(image, priority, torch):
    source = f'[[tool.poetry.source]]\nname = "pt"\nurl = "{INDEX}/cpu"\npriority = "{priority}"\n'
    files = {"pyproject.toml": f'[tool.poetry.dependencies]\ntorch = "2.8.0"\n{source}'}
    assert torch_of(image("poetry install", files)) == torch


@pytest.mark.parametrize(
    ("written", "admitted", "refused"),
    [("^2.4", "2.9.1", "3.0"), ("^0.19.1", "0.19.5", "0.20"), ("~2.4.1", "2.4.2", "2.5"), ("2.4.*", "2.4.1", "2.5")],
)
def test_poetrys_constraints(read, written, admitted, refused):
    (install,) = read({"pyproject.toml": f'[tool.poetry.dependencies]\na = "{written}"\n'}).all(Install)
    assert (install.allows(admitted), install.allows(refused)) == (True, False)


@pytest.mark.parametrize(
    ("commands", "python"),
    [
        ("apt install python3-pip", "3.10"),
        ("apt install python3-pip python3.11", None),
        (
            "apt install python3 python3.11 && ln -sf /usr/bin/python3.11 /usr/bin/python3 && apt install python3-tk",
            "3.11",
        ),
        ("apt install python3-pip && wget https://example.invalid/Miniconda3-latest-Linux-x86_64.sh", None),
        ("wget https://example.invalid/Miniconda3-py39_4.12.0-Linux-x86_64.sh && apt install python3-pip", "3.9"),
        ("apt install python3-pip && conda create -n a python=3.12", "3.12"),
        ("apt install python3-pip && conda create -n a numpy", None),
        ("uv venv --python 3.13", "3.13"),
        ("pyenv global 3.9.18", "3.9"),
    ],
)
def test_the_python(image, commands, python):
    found = image(commands).python
    assert (found and found.value) == python


@pytest.mark.parametrize(
    ("package", "cuda"), [("pytorch-cuda=12.1", "12.8.1"), ("cuda-nvcc=12.4", "12.4"), ("cuda", None)]
)
def test_only_condas_compiler_takes_the_place_of_the_toolkit(image, package, cuda):
    found = image(f"conda install {package}").cuda
    assert (found and found.value) == cuda


@pytest.mark.parametrize(
    ("files", "torches"),
    [
        ({"requirements.txt": "torch==2.4.1\n"}, ["2.4.1 cuda 12.1"]),
        ({"pylock.toml": PYLOCK}, ["2.8.0 cuda 12.8"]),
        ({"environment.yml": "dependencies:\n- python=3.8\n- pip:\n  - torch\n"}, ["2.4.1 cuda 12.1"]),
        ({"pyproject.toml": f'{HEAD}dependencies = ["accelerate"]\n', "uv.lock": UV["uv.lock"]}, ["2.9.1 cuda 12.8"]),
        (UV, ["unknown"]),
        (
            {
                "pixi.toml": f"""[environments]\ncpu = ["cpu"]\n[pypi-dependencies]\ntorch = "==2.4.1"
                [feature.cpu.pypi-dependencies]\ntorch = {{ version = "==2.8.0", index = "{INDEX}/cpu" }}\n"""
            },
            ["2.4.1 cuda 12.1", "2.8.0 cpu"],
        ),
    ],
)
def test_a_file_is_an_environment(read, files, torches):
    assert [torch_of(history.environment) for history in read(files).all(History)] == torches


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("uv.lock", UV["uv.lock"].replace('name = "demo"', "name = demo"), "not valid TOML"),
        ("poetry.lock", "<<<<<<< HEAD\n", "not valid TOML"),
        ("pylock.toml", f"{PYLOCK}[", "not valid TOML"),
        ("pixi.toml", "[dependencies\n", "not valid TOML"),
        ("uv.toml", "index = \n", "not valid TOML"),
        ("setup.cfg", "install_requires = torch\n", "no section headers"),
    ],
)
def test_a_malformed_file_gets_a_note(read, path, content, cause):
    (note,) = read({path: content}).all(UnreadableFile)
    assert note.path == path
    assert cause in note.cause


def test_a_lock_with_no_gpu_package_is_not_parsed(read):
    project = read({"pyproject.toml": f'{HEAD}dependencies = ["flask"]\n', "uv.lock": '[[package]]\nname = "flask"\n['})
    assert project.all(UnreadableFile) == []


def test_a_lock_of_several_megabytes_is_read(image):
    wheel = '    { url = "https://example.invalid/accelerate-1.0-py3-none-any.whl" },\n'
    files = {**UV, "uv.lock": UV["uv.lock"].replace(wheel, wheel * 80_000)}
    assert torch_of(image("uv sync --extra cpu", files)) == "2.8.0 cpu"


def test_includes_past_the_limit_get_a_note(read):
    files = {"requirements.txt": "-r 0.txt\n", **{f"{number}.txt": f"-r {number + 1}.txt\n" for number in range(30)}}
    assert ["limit of 20 levels" in note.cause for note in read(files).all(UnreadableFile)] == [True]


def test_hashes_are_known(read):
    installs = read({"requirements.txt": "a==1 \\\n  --hash=sha256:1 \\\n  --hash=sha256:2\nb==1\n"}).all(Install)
    assert [[text.chars for text in install.hashes] for install in installs] == [["sha256:1", "sha256:2"], []]
