"""Builds are followed from their callers, and a fix must suit every reader of the text."""

import pytest

from gpulint.files.tree import Tree
from gpulint.formats.dependents import MANY, with_dependents

DOCKERFILE = "ARG CUDA=12.6.3\nFROM nvidia/cuda:${CUDA}-cudnn-devel-ubuntu24.04\n"
BAD = "12.4.1"


def workflow(matrix, step="run: docker build --build-arg CUDA=${{ matrix.cuda }} ."):
    return f"on: push\njobs:\n  image:\n    strategy:\n      matrix: {matrix}\n    steps:\n      - {step}\n"


CALLERS = {
    "compose.yaml": f"services:\n  a:\n    build:\n      context: .\n      args: [CUDA={BAD}]\n",
    "deploy/compose.yml": f"x: &b {{context: .., args: {{CUDA: {BAD}}}}}\nservices:\n  a:\n    build: {{<<: *b}}\n",
    "extended.yml": f"services:\n  a: {{build: .}}\n  b: {{extends: a, build: {{args: {{CUDA: {BAD}}}}}}}\n",
    "docker-bake.hcl": f'variable "V" {{\n  default = "{BAD}"\n}}\ntarget "a" {{\n  args = {{ CUDA = V }}\n}}\n',
    "docker-bake.json": f'{{"target": {{"a": {{"args": {{"CUDA": "{BAD}"}}}}}}}}\n',
    "ci/build.sh": f'cd "$(dirname "$0")/.."\nfor v in 12.8.1 {BAD}; do docker build --build-arg CUDA=$v .; done\n',
    "Makefile": f"CUDA ?= {BAD}\nimage:\n\t@docker buildx build --build-arg CUDA=$(CUDA) \\\n\t  -f Dockerfile .\n",
    ".github/workflows/a.yml": workflow(f"{{cuda: [12.8.1, {BAD}]}}"),
    ".github/workflows/b.yml": workflow(f"{{cuda: [12.8.1], include: [{{cuda: {BAD}}}]}}"),
}


@pytest.mark.parametrize("path", CALLERS)
def test_a_callers_argument_is_judged_and_linked(repo, path):
    repo.write({"Dockerfile": DOCKERFILE, path: CALLERS[path]})
    [finding] = repo.findings(rule="cuda-tag-invalid")
    assert {path, "Dockerfile"} == {place["path"] for place in (finding, *finding["related"])}
    assert path in finding["message"]
    assert repo.findings("Dockerfile") == repo.findings(path) == [finding]


@pytest.mark.parametrize(
    "text",
    [
        workflow(f"{{cuda: [12.8.1, {BAD}], exclude: [{{cuda: {BAD}}}]}}"),
        workflow("${{ fromJSON(needs.plan.outputs.matrix) }}"),
        workflow(f"{{cuda: [{BAD}]}}") + f"        if: matrix.cuda != '{BAD}'\n",
        workflow(f"{{cuda: [{BAD}]}}") + "        shell: pwsh\n",
    ],
)
def test_a_leg_that_does_not_run_is_not_judged(repo, text):
    assert repo.write({"Dockerfile": DOCKERFILE, ".github/workflows/a.yml": text}).findings() == []


def test_a_default_is_not_trusted_where_something_sets_the_variable(repo):
    repo.write({"compose.yaml": "services:\n  a:\n    image: rocm/pytorch:${TAG:-latest}\n"})
    assert repo.places("rocm-unpinned") == ["compose.yaml:3"]
    assert repo.write({"up.sh": "TAG=$(cat version) docker compose up\n"}).findings() == []


def test_a_fix_is_withheld_if_another_use_of_the_variable_disagrees(repo):
    text = (
        "ARG CUDA=12.2\nFROM nvidia/cuda:${CUDA}-runtime-ubuntu22.04\nARG CUDA\nRUN ln -s /usr/local/cuda-${CUDA} /c\n"
    )
    repo.write({"Dockerfile": text}).fix()
    assert "ARG CUDA=12.2\n" in repo.read("Dockerfile")


def test_a_fix_is_withheld_if_another_image_needs_the_text_as_it_is(repo):
    install = "COPY requirements.txt .\nRUN pip install -r requirements.txt\n"
    repo.write({"requirements.txt": "cupy-cuda13x==13.6.0\n"})
    repo.write({"docker/old.Dockerfile": f"FROM nvidia/cuda:12.9.1-runtime-ubuntu22.04\n{install}"})
    assert repo.findings(rule="wheel-cuda-mismatch")[0]["fix"]
    repo.write({"docker/new.Dockerfile": f"FROM nvidia/cuda:13.0.0-runtime-ubuntu22.04\n{install}"})
    for named in (".", "docker/old.Dockerfile"):
        assert [finding["fix"] for finding in repo.findings(named, rule="wheel-cuda-mismatch")] == [None]


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("k8s.yaml", "kind: Service\n---\nkind: Job\nspec: {template: {spec: {containers: [{image: rocm/jax}]}}}\n", 4),
        (".github/workflows/a.yml", "on: push\njobs:\n  a:\n    container:\n      image: rocm/jax\n", 5),
        (
            ".github/workflows/a.yml",
            "on: push\njobs:\n  a:\n    steps:\n    - run: |\n        ls\n        docker run rocm/jax\n",
            7,
        ),
        (
            ".github/workflows/a.yml",
            "on: push\njobs:\n  a:\n    steps:\n    - run: >\n        docker run\n        rocm/jax\n",
            7,
        ),
        ("Makefile", "IMAGE = rocm/jax\nrun:\n\tdocker run --rm -it $(IMAGE) bash\n", 1),
    ],
)
def test_an_image_is_found_wherever_it_is_pulled(repo, path, text, line):
    assert repo.write({path: text}).places("rocm-unpinned") == [f"{path}:{line}"]


@pytest.mark.parametrize(
    "text",
    [
        "services:\n  a:\n    build: .\n    image: rocm/ours:latest\n  b:\n    image: rocm/ours:latest\n",
        "services:\n{% for n in names %}\n  {{ n }}: {image: rocm/jax}\n{% endfor %}\n",
        "kind: Pod\nspec:\n  containers:\n  - image: rocm/jax\n    name: {{ .Values.name }}\n",
    ],
)
def test_an_output_name_and_a_template_are_not_pulled(repo, text):
    assert repo.write({"deploy.yaml": text}).findings() == []


def test_every_call_of_a_function_that_builds_is_followed(repo):
    calls = "".join(f"build {version}\n" for version in ("12.6.3", "12.8.1", "12.9.1", BAD))
    script = f'build() {{ docker build --build-arg "CUDA=$1" .; }}\n{calls}'
    assert repo.write({"Dockerfile": DOCKERFILE, "build.sh": script}).places("cuda-tag-invalid", "Dockerfile")


def test_a_helper_that_is_no_longer_followed_leaves_its_variables_unknown(repo):
    script = "pick() { TAG=$1; }\npick a\npick latest\npick 6.3.1\ndocker run rocm/dev-ubuntu-22.04:$TAG\n"
    assert repo.write({"run.sh": script}).findings() == []


ROCM = "FROM rocm/dev-ubuntu-22.04:6.4.1\nCOPY . .\n"
CUPY = "cupy-cuda12x==13.0.0\n"


@pytest.mark.parametrize(
    "files",
    [
        {"Dockerfile": f"{ROCM}COPY deps/gpu.list /r.txt\nRUN pip install -r /r.txt\n", "deps/gpu.list": CUPY},
        {"Dockerfile": f"{ROCM}ARG K=a\nRUN pip install -r $K.txt\n", "a.txt": "-r b.pip\n", "b.pip": CUPY},
        {"Dockerfile": f"{ROCM}RUN pip install -r a.txt\n", "a.txt": "-r requirements.txt\n", "requirements.txt": CUPY},
        {"Dockerfile": f"{ROCM}RUN bash setup\n", "setup": ". ./env.inc\npip install $X\n", "env.inc": f"X={CUPY}"},
        {"build.sh": "docker build -f gpu --build-arg V=latest .\n", "gpu": "ARG V=6.4.1\nFROM rocm/jax:$V\n"},
    ],
)
def test_a_file_whose_name_hides_its_kind_is_judged_by_the_builds_that_use_it(repo, files):
    rules = ("--select", "cuda-in-rocm-image,rocm-unpinned")
    [finding] = repo.write(files).findings(*rules)
    for path in files:
        assert repo.findings(path, *rules) == [finding]


SERVICE = "FROM rocm/dev-ubuntu-22.04:6.2.4\nCOPY requirements.txt .\nRUN pip install -r requirements.txt\n"


@pytest.mark.parametrize(
    ("compose", "readers"),
    [
        ("services: {a: {build: a}, b: {build: b}}", {"a/Dockerfile"}),
        ("services: {a: {build: {context: a, dockerfile: ../b/Dockerfile}}}", {"a/Dockerfile", "b/Dockerfile"}),
    ],
)
def test_a_service_s_file_leads_to_another_service_only_if_something_joins_them(repo, compose, readers):
    files = {
        f"{name}/{file}": text for name in "ab" for file, text in (("Dockerfile", SERVICE), ("requirements.txt", ""))
    }
    tree = Tree(str(repo.write({**files, "compose.yaml": compose}).root))
    found = with_dependents(tree, tree.paths, {"a/requirements.txt"})
    assert {path for path in found if path.endswith("Dockerfile")} == readers


def test_the_search_for_readers_gives_up_once_many_are_found(repo):
    files = {f"{number}.sh": "pip install -r requirements.txt\n" for number in range(MANY + 1)}
    tree = Tree(str(repo.write({**files, "requirements.txt": "cupy-cuda12x\n"}).root))
    assert with_dependents(tree, tree.paths, {"requirements.txt"}) is None


def test_a_hook_judges_kernels_only_for_the_files_that_take_part_in_their_build(repo, monkeypatch):
    repo.write(
        {
            "k.hip": "__global__ void k(int* p) { *p = __shfl_sync(0xffffffff, *p, 0); }\n",
            "build/Dockerfile": f"{ROCM}COPY k.hip .\nRUN hipcc -c k.hip\n",
            "run/Dockerfile": f"{ROCM}RUN rocminfo || true\n",
        }
    )
    assert repo.places("warp-mask-32-bit", "build/Dockerfile") == ["k.hip:1"]
    monkeypatch.setattr("gpulint.model.cpp.files.Code", None)
    assert repo.places("warp-mask-32-bit", "run/Dockerfile") == []


def test_a_step_that_runs_compose_is_still_followed_where_it_gives_a_flag(repo):
    step = "docker compose run dev hipcc -D__HIP_PLATFORM_HCC__ a.cpp"  # gpulint: ignore[vendor-name-removed]
    repo.write({".github/workflows/ci.yml": f"on: push\njobs:\n  a:\n    steps:\n      - run: {step}\n"})
    assert repo.places("vendor-name-removed") == repo.places("vendor-name-removed", "--no-shortcuts") != []


def test_a_hook_finds_the_driver_s_library_in_a_tuple_that_an_extension_imports(repo):
    setup = "from torch.utils.cpp_extension import CUDAExtension\nfrom names import LINKED\n"
    setup += "CUDAExtension('x', ['x.cu'], libraries=LINKED)\n"
    repo.write({"setup.py": setup, "names.py": 'LINKED = ("cuda",)\n'})
    assert repo.places("nvcc-only-flag", "names.py") == repo.places("nvcc-only-flag") == ["names.py:1"]
