import pytest

WHL = "https://download.pytorch.org/whl"
ROCM = f"{WHL}/rocm6.3"
PYPI = "https://pypi.org/simple"
AMD = "FROM rocm/dev-ubuntu-24.04:6.3.1\n"
WITH_TORCH = "FROM rocm/pytorch:rocm6.4_ubuntu24.04_py3.12_pytorch_release_2.6.0\n"
NVIDIA = "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04\n"
INSTALLERS = ("pip install", "uv pip install", "uv pip install --index-strategy unsafe-best-match")
RULES = "torch-wrong-index,torch-build-missing"

# What each of the installers ends up with.
TABLE = {
    f"torch --index-url {ROCM}": "rocm rocm rocm",
    f"torch --extra-index-url {ROCM}": "cuda rocm cuda",
    f"'torch>=2.4' --extra-index-url {ROCM}": "cuda rocm cuda",
    f"torch==2.7.1 --extra-index-url {ROCM}": "rocm rocm rocm",
    f"torch==2.7.1 -f {ROCM}/torch/": "rocm rocm rocm",
    f"torch==2.5.1 --extra-index-url {ROCM}": "cuda fails cuda",
    f"torch -f {ROCM}/torch/": "cuda cuda cuda",
    f"torch -i {ROCM} --extra-index-url {PYPI}": "cuda cuda cuda",
    f"torch==2.7.1 -i {ROCM} --extra-index-url {PYPI}": "rocm cuda rocm",
}


def reported(repo, files):
    return [(found["rule"], found["severity"]) for found in repo.write(files).findings("--select", RULES)]


@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("arguments", TABLE)
def test_each_installer_chooses_in_its_own_way(repo, arguments, column):
    outcomes = {"rocm": [], "cuda": [("torch-wrong-index", "error")], "fails": [("torch-build-missing", "error")]}
    found = reported(repo, {"Dockerfile": f"{AMD}RUN {INSTALLERS[column]} {arguments}\n"})
    assert found == outcomes[TABLE[arguments].split()[column]]


@pytest.mark.parametrize(
    "dockerfile",
    [
        f"{AMD}RUN pip install torchvision",
        f"{AMD}RUN pip install torch>=2.4",
        f"{AMD}RUN pip install torch --index-url={WHL}/cu126",
        f"{AMD}ENV PIP_INDEX_URL={ROCM}\nRUN uv pip install torch",
        f"{AMD}RUN pip install torch\nRUN pip install torch -i {ROCM}",
        f"{AMD}RUN uv pip install torch --torch-backend=cu126",
        f"{AMD}RUN pip install torch==2.7.1 -i {ROCM}\nRUN pip install torch==2.8.0",
        f"{WITH_TORCH}RUN pip install torch==2.8.0",
        f"{WITH_TORCH}RUN pip install -U torch",
        f"{WITH_TORCH}RUN pip uninstall -y torch && pip install torch",
        f"{NVIDIA}RUN pip install --pre torch -i {WHL}/nightly/rocm6.3",
        f"FROM someone/base:rocm6.3\nRUN pip install torch -i {WHL}/cu126",
    ],
)
def test_the_other_vendors_torch_is_reported(repo, dockerfile):
    assert reported(repo, {"Dockerfile": dockerfile}) == [("torch-wrong-index", "error")]


@pytest.mark.parametrize(
    "dockerfile",
    [
        f"{AMD}ENV PIP_INDEX_URL={ROCM}\nRUN pip install torch",
        f"{AMD}RUN UV_EXTRA_INDEX_URL={ROCM} uv pip install torch",
        f"{AMD}RUN uv pip install torch --torch-backend auto",
        f"{AMD}RUN pip config set global.index-url {ROCM}\nRUN pip install torch",
        f"{AMD}RUN pip install torch -i {WHL}/cpu",
        f"{AMD}RUN pip install torch -i https://wheels.example.invalid/simple",
        f"{AMD}RUN pip install --pre torch --extra-index-url {WHL}/nightly/rocm6.3",
        f"{AMD}RUN pip install torch torchvision==0.22.1 --extra-index-url {ROCM}",
        f"{AMD}RUN pip install 'torch>=2.7,<2.9' --extra-index-url {ROCM}",
        f"{AMD}RUN pip install torch -i {ROCM}\nRUN pip install torch torchvision",
        f"{AMD}RUN pip install torch==2.7.1 -i {ROCM}\nRUN pip install -U torch==2.7.1",
        f"{AMD}RUN pip install torch\nRUN pip uninstall -y torch && pip install torch -i {ROCM}",
        f"{AMD}RUN pip install torch\nRUN pip install --force-reinstall torch -i {ROCM}",
        f"{AMD}RUN ./prepare.sh && pip install torch",
        f"{AMD}RUN pip install torch $(cat flags)",
        f"{AMD}RUN pip install --dry-run torch",
        f"{AMD}RUN pip install \"torch; sys_platform == 'darwin'\"",
        f"{AMD}RUN if [ -e /dev/nvidia0 ]; then pip install torch; fi",
        f"{WITH_TORCH}RUN pip install torch==2.6.0 torchvision",
        f"{WITH_TORCH}RUN pip install torchvision",
        "FROM rocm/pytorch:latest\nRUN pip install 'torch>=2'",
        f"{NVIDIA}RUN pip install torch==2.4.1 -i {WHL}/cu121\nRUN pip install torch==2.4.1+cu121",
    ],
)
def test_a_fitting_or_unknown_torch_is_not_reported(repo, dockerfile):
    assert reported(repo, {"Dockerfile": dockerfile}) == []


@pytest.mark.parametrize(
    ("requirements", "severity"),
    [
        (f"-i {WHL}/cu121\ntorch==2.6.0", "error"),
        (f"-i {WHL}/cu122\ntorch==2.4.*", "error"),
        (f"-i {WHL}/cu121\ntorch>=2.7", "error"),
        (f"-i {WHL}/cu121\ntorchvision==0.23.0", "error"),
        (f"--extra-index-url {WHL}/cu118\ntorch==2.4.1+cu121", "error"),
        (f"-f {WHL}/torch_stable.html\ntorch==2.8.0+cu121", "error"),
        ("torch==2.4.1+cu121", "note"),
        (f"torch==2.4.1+cu121 --index-url {WHL}/cu121", "note"),
        (f"-i {WHL}/cu129\ntorch==2.9.1", None),
        (f"-i {WHL}/cu121\ntorch>=2.4", None),
        (f"-i {WHL}/cu121\ntorch==2.40.0", None),
        (f"-i {WHL}/cu150\ntorch==2.8.0", None),
        (f"-i {WHL}/nightly/cu121\ntorch==2.6.0.dev20241112+cu121", None),
        (f"--extra-index-url {WHL}/cu121\ntorch==2.8.0", None),
        (f"-f {WHL}/torch_stable.html\ntorch==2.1.0+cu121", None),
        ("--extra-index-url https://wheels.example.invalid/simple\ntorch==2.8.0+cu121", None),
        ("-r missing.txt\ntorch==2.4.1+cu121", None),
    ],
)
def test_builds_that_an_index_lacks(repo, requirements, severity):
    assert reported(repo, {"requirements.txt": requirements}) == [("torch-build-missing", severity)] * bool(severity)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"torch --extra-index-url {ROCM}", f"torch --index-url {ROCM}"),
        (f"torch==2.7.1 -i {WHL}/cu126", f"torch==2.7.1 -i {ROCM}"),
        ("numpy torch==2.7.1", f"--extra-index-url {ROCM} numpy torch==2.7.1"),
        (f"numpy torch --extra-index-url {ROCM}", f"numpy torch --extra-index-url {ROCM}"),
    ],
)
def test_the_fix_keeps_pypi_for_other_packages(repo, before, after):
    repo.write({"Dockerfile": f"{AMD}RUN pip install {before}\n"}).fix("--select", RULES)
    assert repo.read("Dockerfile") == f"{AMD}RUN pip install {after}\n"


def test_a_script_that_serves_both_vendors_is_not_rewritten(repo):
    steps = "COPY setup.sh /\nRUN sh /setup.sh\n"
    files = {"a.Dockerfile": AMD + steps, "b.Dockerfile": NVIDIA + steps, "setup.sh": "pip install torch==2.7.1\n"}
    assert [found["fix"] for found in repo.write(files).findings("--select", RULES)] == [None]


def uv_project(source):
    return f"""
        [project]
        name = "demo"
        dependencies = ["torch==2.7.1"]
        [[tool.uv.index]]
        name = "amd"
        url = "{ROCM}"
        explicit = true
        [tool.uv.sources]
        torch = {source}
        """


@pytest.mark.parametrize(
    ("source", "command", "is_reported"),
    [
        ('{ index = "amd" }', "uv sync", False),
        ("""[{ index = "amd", marker = "platform_system == 'Linux'" }]""", "uv sync", False),
        ('[{ index = "amd", extra = "rocm" }]', "uv sync", True),
        ('{ index = "amd" }', "pip install .", True),
    ],
)
def test_uv_sources_are_read_only_by_uv(repo, source, command, is_reported):
    files = {"pyproject.toml": uv_project(source), "Dockerfile": f"{AMD}COPY . .\nRUN {command}\n"}
    assert reported(repo, files) == [("torch-wrong-index", "error")] * is_reported
