"""A fault is a note where the rest of the project shows that nothing meets it."""

import pytest

NEVER_BUILT = "--index-url https://download.pytorch.org/whl/cu128\ntorch==2.5.1\n"


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({}, "error"),
        ({"README.md": "pip install -r requirements/cpu.txt"}, "note"),
        ({"README.md": "pip install -r requirements/cpu.txt\npip install -r requirements/gpu.txt"}, "error"),
        ({"a.sh": "pip install -r requirements/cpu.txt\npip install -r requirements/$KIND.txt"}, "error"),
        ({"README.md": "pip install -r requirements/c<kind>.txt"}, "note"),
        ({"a.sh": "pip install -r requirements/cpu.txt", "setup.py": "read('gpu.txt')"}, "error"),
    ],
)
def test_a_requirements_file_may_be_passed_over(repo, files, severity):
    repo.write({"requirements/gpu.txt": NEVER_BUILT, "requirements/cpu.txt": "numpy\n", **files})
    assert repo.severities("torch-build-missing") == [severity]


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"CMakeLists.txt": "set(wanted $ENV{CMAKE_CUDA_ARCHITECTURES})"}, "error"),
        ({"CMakeLists.txt": "set(wanted ${CMAKE_CUDA_ARCHITECTURES})"}, "note"),
        ({"setup.py": "import os\nwanted = os.environ.get('CMAKE_CUDA_ARCHITECTURES')"}, "error"),
    ],
)
def test_the_project_may_hand_an_environment_variable_to_cmake(repo, files, severity):
    repo.write({"Dockerfile": "FROM nvidia/cuda:13.0.0-devel-ubuntu24.04\nENV CMAKE_CUDA_ARCHITECTURES=70\n", **files})
    assert repo.severities("arch-unsupported") == [severity]


GONE = "FROM nvidia/cuda:11.0-base"


@pytest.mark.parametrize(
    ("last", "readme", "severity"),
    [
        ("FROM debian", "docker build .", "note"),
        ("FROM debian", "docker build --target gpu .", "error"),
        ("FROM debian", "docker build --target $FLAVOUR .", "error"),
        ("FROM debian\nCOPY --from=gpu /a /a", "docker build .", "error"),
        ("FROM debian\nCOPY --from=0 /a /a", "docker build .", "error"),
        ("FROM gpu AS tests\nFROM debian", "docker build --target=tests .", "error"),
        ("FROM debian AS cpu\nFROM ${KIND}", "docker build .", "error"),
        ("FROM debian AS cpu\nFROM g${TARGETARCH}", "docker build .", "error"),
        ("FROM debian", "Build it (add --target gpu).", "error"),
        ("FROM debian", "run(['docker', 'build', '--target', stage])", "error"),
        ("FROM debian", None, "error"),
    ],
)
def test_a_stage_matters_if_some_build_needs_it(repo, last, readme, severity):
    repo.write({"Dockerfile": f"ARG KIND=cpu\n{GONE} AS gpu\n{last}\n", **({"README.md": readme} if readme else {})})
    assert repo.severities("cuda-tag-invalid") == [severity]


@pytest.mark.parametrize(
    ("header", "readme", "severity"),
    [
        ("# DEPRECATED: build the other one\n", "", "note"),
        ("# This Dockerfile is no longer maintained.\n", "", "note"),
        ("# DEPRECATED calls are silenced below\n", "", "error"),
        ("# distutils is deprecated\n", "", "error"),
        ("", "`images/amd64/Dockerfile` is deprecated.", "note"),
        ("", "The folders (images/arm64/, images/amd64/) are\nno longer used.", "note"),
        ("", "Build images/amd64/Dockerfile; the installer is deprecated.", "error"),
        ("", "Old images are deprecated.", "error"),
        ("", "The first line of images/amd64/Dockerfile is deprecated.", "error"),
        ("", "With conda, images/amd64/Dockerfile is not used.", "error"),
        ("# The base of this Dockerfile is deprecated\n", "", "error"),
        ("ARG A\n# DEPRECATED: remove it soon\n", "", "error"),
    ],
)
def test_a_project_may_call_a_file_retired(repo, header, readme, severity):
    repo.write({"images/amd64/Dockerfile": f"{header}{GONE}\n", "README.md": readme})
    assert repo.severities("cuda-tag-invalid") == [severity]


@pytest.mark.parametrize(
    ("folder", "severity"), [("board_archive", "note"), ("old-photos", "error"), ("gold", "error")]
)
def test_one_word_of_a_name_may_retire_a_folder(repo, folder, severity):
    assert repo.write({f"{folder}/Dockerfile": GONE}).severities("cuda-tag-invalid") == [severity]


@pytest.mark.parametrize(
    ("readme", "severity"),
    [("Run tools/get.sh first.", "warning"), ("Run tools/*.sh", "warning"), ("A solver.", "note")],
)
def test_a_script_that_nothing_names_is_no_build_to_repeat(repo, readme, severity):
    repo.write({"tools/get.sh": "apt-get install -y libnccl2\n", "README.md": readme})
    assert repo.severities("nvidia-package-unpinned") == [severity]


@pytest.mark.parametrize(("user", "severity"), [("from lib.meter import Meter\nMeter()", "warning"), ("", "note")])
def test_a_special_method_runs_only_if_its_class_is_used(repo, user, severity):
    meter = "import torch\nclass Meter:\n    def __enter__(self):\n        torch.version.cuda.split()\n"
    assert repo.write({"lib/meter.py": meter, "main.py": user}).severities("cuda-version-none") == [severity]


@pytest.mark.parametrize(
    ("start", "severity"),
    [
        ("FROM ubuntu:18.04\nRUN apt-get install -y python3.8 python3-pip", "note"),
        ("FROM someone/tools:ubuntu18.04", "note"),
        ("FROM python:2.7", "note"),
        ("FROM ubuntu:20.04\nRUN apt-get install -y python3-pip", "error"),
    ],
)
def test_the_tensorflow_placeholder_is_passed_over_by_an_old_python(repo, start, severity):
    repo.write({"Dockerfile": f"{start}\nRUN pip install tensorflow-gpu\n"})
    assert repo.severities("package-obsolete") == [severity]


@pytest.mark.parametrize(
    ("name", "beside", "severity"),
    [
        ("Dockerfile.cu11.bk", "notes.json", "note"),
        ("Dockerfile_old", "notes.json", "note"),
        ("Dockerfile.old-gpus", "notes.json", "error"),
        ("Dockerfile.gold", "notes.json", "error"),
        ("Dockerfile", "wandb-metadata.json", "note"),
    ],
)
def test_backups_and_records_are_not_built(repo, name, beside, severity):
    assert repo.write({f"run/{name}": GONE, f"run/{beside}": "{}"}).severities("cuda-tag-invalid") == [severity]


@pytest.mark.parametrize(
    ("start", "left"),
    [
        ("FROM nvidia/cuda:12.4.1-runtime-ubuntu22.04", ["error"]),
        ("FROM ubuntu:24.04", ["note"]),
        ("FROM ubuntu:24.04\nENV ROCM_HOME=/opt/rocm", []),
    ],
)
def test_only_a_runtime_image_surely_lacks_nvcc(repo, start, left):
    assert repo.write({"Dockerfile": f"{start}\nRUN nvcc k.cu\n"}).severities("nvcc-missing") == left


@pytest.mark.parametrize(("step", "severity"), [("pip install .", "error"), ("cargo build", "note")])
def test_a_workflow_may_never_have_torch_read_its_list(repo, step, severity):
    steps = f"    steps:\n      - run: pip install torch==2.5.1\n      - run: {step}\n"
    repo.write({".github/workflows/a.yml": f"on: push\nenv:\n  TORCH_CUDA_ARCH_LIST: 8.0\njobs:\n  a:\n{steps}"})
    assert repo.severities("arch-syntax") == [severity]


def test_a_default_after_hip_is_enabled_needs_no_newer_cmake(repo):
    default = "if(NOT CMAKE_HIP_ARCHITECTURES)\nset(CMAKE_HIP_ARCHITECTURES gfx90a)\nendif()\n"
    repo.write({"CMakeLists.txt": f"cmake_minimum_required(VERSION 3.18)\nproject(p HIP)\n{default}"})
    assert repo.severities("cmake-minimum-too-low") == ["note"]


@pytest.mark.parametrize(("end", "severity"), [("blur()", "warning"), ("", "note")])
def test_a_module_that_only_defines_things_is_no_script(repo, end, severity):
    repo.write({"gpu/filters.py": f"import pycuda\ndef blur():\n    a = f()\n{end}\n"})
    assert repo.severities("nvidia-import-unguarded") == [severity]


@pytest.mark.parametrize(("name", "severity"), [("setup_pc.sh", "warning"), ("setup_jetson.sh", "note")])
def test_a_jetson_may_add_the_general_repository_for_one_library(repo, name, severity):
    keyring = "https://developer.download.nvidia.com/compute/cuda/repos/ubuntu2204/arm64/cuda-keyring_1.1-1_all.deb"
    repo.write({name: f"apt-get install tensorrt\nwget {keyring}\n"})
    assert repo.severities("nvidia-package-unpinned") == [severity]


def test_a_backup_still_clutters_the_root(repo):
    repo.write({"Dockerfile": "FROM nvidia/cuda:12.4.1-base-ubuntu22.04\n", "Dockerfile.bk": GONE})
    assert repo.severities("root-dockerfile-clutter") == ["warning"]


def test_a_file_that_a_spare_stage_installs_keeps_its_error(repo):
    stages = "FROM python:3.11 AS dev\nCOPY . .\nRUN pip install -r requirements.txt\nFROM debian\n"
    repo.write({"Dockerfile": stages, "requirements.txt": "tensorflow-gpu\n", "README.md": ""})
    assert repo.severities("package-obsolete") == ["error"]


def test_a_build_outweighs_a_name(repo):
    repo.write({"db_backup/Dockerfile": GONE, "compose.yaml": "services:\n  a:\n    build: db_backup\n"})
    assert repo.severities("cuda-tag-invalid") == ["error"]


def test_an_entry_point_needs_no_import(repo):
    scripts = '[project.scripts]\nblur = "gpu.filters:blur"\n'
    repo.write({"gpu/filters.py": "import pycuda\ndef blur():\n    pass\n", "pyproject.toml": scripts})
    assert repo.severities("nvidia-import-unguarded") == ["warning"]


ROLLING_SOURCE = "echo 'deb https://repo.radeon.com/amdgpu/latest/ubuntu jammy main'"
FIXED_SOURCE = "echo 'deb https://repo.radeon.com/rocm/apt/6.4.1 jammy main'"


@pytest.mark.parametrize(
    ("script", "is_read"),
    [
        ("{rolling} | tee {file}\n{fixed} | tee {file}", False),
        ("{rolling} >> {file}\n{fixed} > {file}", False),
        ("{rolling} | tee {file}\n{fixed} | tee -a {file}", True),
        ("{rolling} > {file}\n{fixed} >> {file}", True),
        ("{rolling} > {file}\napt-get update\n{fixed} > {file}", True),
        ("{rolling} > {file}\n{fixed} > {file}.new", True),
        ("{rolling} > {file}\napt-get update > /dev/null\n{fixed} > {file}", True),
        ("{rolling} > $1.list\n{fixed} > $2.list", True),
        ("{rolling} > {file}\ncp {file} /keep\n{fixed} > {file}", True),
        ('{rolling} > {file}\nif [ -n "$1" ]; then {fixed} > {file}; fi', True),
    ],
)
def test_an_apt_source_matters_if_apt_reads_it(repo, script, is_read):
    text = script.format(rolling=ROLLING_SOURCE, fixed=FIXED_SOURCE, file="/etc/apt/sources.list.d/amd.list")
    repo.write({"install.sh": f"{text}\napt-get update\n"})
    assert repo.severities("rocm-unpinned") == ["warning"] * is_read


@pytest.mark.parametrize(("toolkit", "severity"), [("cuda-toolkit-12-2", "note"), ("cuda-toolkit-11-8", "warning")])
def test_cudnn_8_stands_still_beside_a_cuda_12_from_apt(repo, toolkit, severity):
    repo.write({"Dockerfile": f"FROM ubuntu:22.04\nRUN apt-get install {toolkit}\nRUN apt-get install libcudnn8\n"})
    assert repo.severities("cudnn-unpinned") == [severity]


@pytest.mark.parametrize(
    ("switch", "left"), [("ON", ["warning"]), ("OFF", []), ("OFF && cmake -DGPU=ON build", ["warning"])]
)
def test_native_needs_no_gpu_in_a_build_with_cuda_off(repo, switch, left):
    build = "project(p CXX)\nset(CMAKE_CUDA_ARCHITECTURES native)\nif(GPU)\nenable_language(CUDA)\nendif()\n"
    image = f"FROM nvidia/cuda:12.4.1-devel-ubuntu22.04\nCOPY . /src\nRUN cmake -S /src -B build -DGPU={switch}\n"
    repo.write({"CMakeLists.txt": build, "Dockerfile": image})
    assert repo.severities("gpu-needed-at-build") == left
    assert len(repo.findings("Dockerfile", "CMakeLists.txt", rule="gpu-needed-at-build")) == len(left)


@pytest.mark.parametrize(("beside", "severity"), [("ops/kernels.py", "warning"), ("ops/kernels.cu", "note")])
def test_code_after_a_compiled_module_runs_only_where_that_was_built(repo, beside, severity):
    code = (
        "import torch\ntry:\n    from . import kernels\n    torch.version.cuda.split()\nexcept ImportError:\n    pass\n"
    )
    assert repo.write({"ops/__init__.py": code, beside: ""}).severities("cuda-version-none") == [severity]


@pytest.mark.parametrize(
    ("start", "severity"),
    [
        ("def release():", None),
        ("@quietly\ndef release():", "warning"),
        ("async def release():", "warning"),
        ("def release():\n    yield", "warning"),
    ],
)
def test_a_helper_refuses_rocm_only_if_its_body_runs(repo, start, severity):
    code = f"import torch\n{start}\n    assert not torch.version.hip\nx = release()\ntorch.version.cuda.split()\n"
    assert repo.write({"a.py": code}).severities("cuda-version-none") == ([severity] if severity else [])


def test_a_long_chain_of_helpers_hides_nothing(repo):
    chain = "".join(f"def f{n}():\n    x = f{n + 1}()\n" for n in range(400))
    repo.write({"a.py": f"import torch\n{chain}x = f0()\ntorch.version.cuda.split()\n"})
    assert repo.severities("cuda-version-none") == ["warning"]


@pytest.mark.parametrize(("name", "error"), [("VERSION", "ImportError"), ("*", "ImportError"), ("_C", "KeyError")])
def test_not_every_tried_import_is_of_a_compiled_module(repo, name, error):
    code = f"import torch\ntry:\n    from . import {name}\n    torch.version.cuda.split()\nexcept {error}:\n    pass\n"
    repo.write({"ops/__init__.py": "VERSION = 1\nfrom . import use\n", "ops/use.py": code})
    assert repo.severities("cuda-version-none") == ["warning"]
