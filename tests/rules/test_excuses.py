"""A fault, and one more line or file that makes it harmless, or less sure."""

import pytest

WHEELS = "https://download.pytorch.org/whl"
RUNTIME = "FROM nvidia/cuda:12.1.1-cudnn8-runtime-ubuntu22.04\n"
DEVEL = "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04\n"
OLD_DEVEL = "FROM nvidia/cuda:11.8.0-cudnn8-devel-ubuntu22.04\n"
TORCH = "FROM pytorch/pytorch:2.5.1-cuda12.4-cudnn9-runtime\n"
TWO_TORCHES = RUNTIME + "RUN {0}pip install torch==2.1.2 torchvision==0.16.2\nRUN {1}pip install torch==2.4.0 {2}\n"
FLASH = OLD_DEVEL + "RUN pip install torch==2.4.0\nRUN {} pip install flash-attn==2.6.3 --no-build-isolation\n"
CLONE = TORCH + "ENV FORCE_CUDA=1\nRUN git clone https://example.invalid/{} src && pip install ./src\n"
ONNX = RUNTIME + "RUN pip install onnxruntime-gpu==1.20.1 {}\n"
CMAKE = "cmake_minimum_required(VERSION {})\nproject(p CXX CUDA)\n{}\n"
STUBS = "ENV LD_LIBRARY_PATH={}/usr/local/cuda/lib64/stubs\n"
BOTH = "FROM python:3.12\nRUN pip install {}\nRUN pip install {}\n"
GRAPHS = "export XLA_FLAGS=--xla_gpu_graph_level=0\n"
COMPOSE = "services:\n  a:\n    image: {}\n    devices: [{}]\n"
LATE = CMAKE.format("3.18", "{}\n  set(CMAKE_CUDA_ARCHITECTURES 86)\nendif()\n{}add_library(k k.cu)")
DOTTED = CMAKE.format("3.18", "set(CMAKE_CUDA_ARCHITECTURES 8.7)\n{}add_library(k k.cu)")
KEPLER = CMAKE.format("3.24", "{}")
EXTENSION = (
    "import torch\nfrom torch.utils.cpp_extension import CUDAExtension\nflags = []\nif {}:\n    flags += ['-ccbin']\n"
    "CUDAExtension('k', ['src/k.cu'], extra_compile_args=dict(nvcc=flags))\n"
)
CHOSEN = (
    "import torch\nfrom torch.utils.cpp_extension import CUDA_HOME, CppExtension, CUDAExtension\n"
    "kind = CUDAExtension if {} else CppExtension\nkind('k', files, extra_compile_args=dict(nvcc=['-Xptxas']))\n"
)
KERNEL = (
    "import torch, triton.language as tl\ndef fast(x):\n    tl.inline_asm_elementwise('mul.f32 $0, $1, $1;')\n"
    "def launch(x):\n    if fast is None or {}:\n        return\n    fast[1](x)\n"
)
ROOT = "project(p CXX {})\nset(CUDAToolkit_ROOT /usr/local/cuda-12.6)\nfind_package(CUDAToolkit)\n"
SETTER = (
    "import os\ndef tune():\n    os.environ['XLA_FLAGS'] = '--xla_gpu_graph_level=0'\n"
    "if __name__ == '__main__':\n    {}\n"
)
SWAP = (
    "FROM rocm/dev-ubuntu-22.04:6.2\nRUN uv pip install torch==2.5.1\n"
    f"RUN uv pip install {{}} torch==2.5.1 --index-url {WHEELS}/rocm6.2\n"
)
OLD_ONNX = RUNTIME + "RUN pip install onnxruntime-gpu==1.16.3\nRUN apt-get install {}\n"
CUDNN_8 = "FROM nvidia/cuda:{}-runtime-ubuntu22.04\nRUN apt-get install -y libcudnn8\n"
NCCL = "{}pip install nvidia-nccl-cu12\n"
HELPED = (
    "from torch.utils.cpp_extension import CUDA_HOME, CUDAExtension\ndef release():\n    assert {}\n    return 12\n"
    "def targets():\n    major = release()\n    return [major]\n"
    "CUDAExtension('k', ['k.cu'], extra_compile_args=dict(nvcc=['--use_fast_math'] + targets()))\n"
)
LINKED = "project(p)\nfind_package(CUDA)\nlink_directories(/usr/local/cuda-11.8/lib64)\ntarget_link_libraries(p {})\n"
PROBED = (
    "cmake_minimum_required(VERSION 3.5)\nproject(p)\ncheck_language(CUDA)\nif({})\nenable_language(CUDA)\nendif()\n"
)
FILLED = (
    "cmake_minimum_required(VERSION 3.15)\ncmake_policy(SET CMP0104 {})\nproject(p CUDA)\n"
    "if(NOT CMAKE_CUDA_ARCHITECTURES)\nset(CMAKE_CUDA_ARCHITECTURES 80)\nendif()\n"
)

# The rule, the file, its text with the severity that it gets, and its other text with what is left.
CHANGES = [
    ("arch-syntax", "Dockerfile", "{}ENV TORCH_CUDA_ARCH_LIST=8.0,8.6\n", DEVEL, "error", RUNTIME, "note"),
    ("torch-companion-mismatch", "Dockerfile", TWO_TORCHES.format("", "", "{}"), "tqdm", "error", "timm", None),
    (
        "torch-companion-mismatch",
        "Dockerfile",
        TWO_TORCHES.format("{0}a && a/bin/", "{0}b && b/bin/", ""),
        *("echo ", "error", "python -m venv ", None),
    ),
    (
        "torch-companion-mismatch",
        "a.sh",
        "pip install torch==2.4.1 torchvision==0.19.0 || {}\n",
        *("exit 1", "error", "pip install torch torchvision", "note"),
    ),
    (
        "torch-build-missing",
        "a.sh",
        f"pip install torch==2.3.1 -i {WHEELS}/cu124 {{}} pip install torch\n",
        *("&&", "error", "||", "note"),
    ),
    ("package-obsolete", "a.sh", "pip install tensorflow-gpu {} pip install tensorflow\n", "&&", "error", "||", "note"),
    ("package-obsolete", "a.sh", "pip install jax{}\npip install 'jax[cuda11_pip]'\n", "", "error", "==0.4.23", None),
    ("torch-toolkit-mismatch", "Dockerfile", FLASH, "FLASH_ATTENTION_FORCE_BUILD=TRUE", "error", "", "warning"),
    ("nvcc-missing", "Dockerfile", CLONE, "detectron2", "error", "pose-tools", None),
    ("wheel-cuda-mismatch", "Dockerfile", ONNX, "numpy", "note", "ultralytics", None),
    ("wheel-cuda-mismatch", "Dockerfile", ONNX, "&& true", "note", "&& cp lib/libcudnn.so.9 /usr/lib", None),
    (
        "wheel-cuda-mismatch",
        "Dockerfile",
        OLD_DEVEL + "RUN pip install ctranslate2 faster-whisper{}\n",
        *("", "note", "==0.10.1", None),
    ),
    (
        "cuda-in-rocm-image",
        "Dockerfile",
        "FROM rocm/dev-ubuntu-22.04:6.3.1\nRUN pip install {}\n",
        *("pycuda", "error", "nvidia-cublas-cu12", "warning"),
    ),
    ("cuda-tag-invalid", "Dockerfile", "FROM {}nvidia/cuda:11.1-devel-ubuntu20.04\n", "", "error", "nvcr.io/", None),
    (
        "findcuda-removed",
        "CMakeLists.txt",
        CMAKE.format("3.28", "find_package({})\nfind_package(CUDA)"),
        *("Threads", "error", "Torch", None),
    ),
    (
        "cmake-minimum-too-low",
        "CMakeLists.txt",
        CMAKE.format("3.10", "set_property(TARGET a PROPERTY CUDA_ARCHITECTURES {})"),
        *("75", "note", "OFF", None),
    ),
    (
        "cmake-minimum-too-low",
        "CMakeLists.txt",
        CMAKE.format("3.10", "find_package(CUDAToolkit {})\nfind_package(CUDA)"),
        *("REQUIRED", "note", "QUIET", None),
    ),
    ("cudnn-unpinned", "Dockerfile", TORCH + "RUN pip install {} nvidia-cudnn-cu12\n", "-U", "warning", "", None),
    ("cudnn-unpinned", "requirements.txt", "vllm{}\nnvidia-cudnn-cu12\n", "", "warning", "==0.6.3", None),
    ("cudnn-unpinned", "a.sh", "conda install cudnn {}\n", "numpy", "warning", "cudatoolkit=11.2", "note"),
    ("cudnn-unpinned", "a.sh", "apt install {}\napt install libcudnn8\n", "git", "warning", "nvidia-jetpack", None),
    ("driver-in-image", "Dockerfile", "FROM {}\nRUN dnf install nvidia-driver\n", "fedora", "warning", "a/bootc", None),
    ("cuda-stubs-on-path", "Dockerfile", "{}" + STUBS.format(""), DEVEL, "warning", RUNTIME, None),
    ("cuda-stubs-on-path", "Dockerfile", DEVEL + STUBS, "/opt/lib:", "warning", "/usr/lib/x86_64-linux-gnu:", None),
    ("image-unpinned", "a.sh", "docker run nvidia/gpu-{}\n", "trainer", "warning", "exporter", None),
    ("image-unpinned", "a.sh", "docker run {}/tensorflow:latest-gpu\n", "tensorflow", "warning", "acme", "note"),
    ("image-unpinned", "a.sh", "docker run acme/tf{}-gpu\n", "", "note", "-2.3.0", None),
    ("image-unpinned", "a.sh", "docker run {}/app-gpu\n", "acme", "note", "your-registry", None),
    ("image-unpinned", "a.sh", 'docker push "$OWNER/{}"\ndocker run acme/app-gpu\n', "web", "note", "app-gpu", None),
    ("nvidia-package-unpinned", "a.sh", "pip install tensorrt tensorrt-llm{}\n", "", "warning", "==1.0.0", None),
    ("cudnn-unpinned", "a.sh", "# For {}\napt install libcudnn8\n", "Ubuntu", "warning", "JetPack 6", None),
    (
        "cmake-minimum-too-low",
        "CMakeLists.txt",
        CMAKE.format("3.10", "set(CMAKE_CUDA_ARCHITECTURES 75)\nset(CMAKE_CUDA_FLAGS {})"),
        *("-O3", "note", "-arch=sm_75", None),
    ),
    (
        "cuda-arch-default-too-late",
        "CMakeLists.txt",
        CMAKE.format("3.24", "if(NOT CMAKE_CUDA_ARCHITECTURES{})\nset(CMAKE_CUDA_ARCHITECTURES 90)\nendif()"),
        *("", "note", "_GIVEN", None),
    ),
    (
        "arch-unsupported",
        "Dockerfile",
        DEVEL + "ARG CUDA_ARCH_BIN='7.0 12.0'\nRUN cmake -DCUDA_ARCH_BIN={0}$CUDA_ARCH_BIN{0} ..\n",
        *('"', "error", "", None),
    ),
    ("cudnn-unpinned", "a.sh", '[ "$(board)" = {} ] && apt install libcudnn8\n', "pc", "warning", "jetson", None),
    ("rocm-unpinned", "a.sh", "docker run rocm/{}\n", "jax", "warning", "k8s-device-plugin", None),
    (
        "rocm-device-missing",
        "compose.yaml",
        COMPOSE.format("rocm/jax:1", "/dev/dri{}"),
        "",
        "warning",
        ", /dev/dxg",
        None,
    ),
    ("xla-flag-removed", "a.sh", "module load {}\n" + GRAPHS, "gcc", "warning", "jax/0.4.23", None),
    ("xla-flag-removed", "a.sh", "conda create -n a python={}\n" + GRAPHS, "3.12", "warning", "3.10", None),
    ("arch-unsupported", "a.sh", "module load cuda/{}\nnvcc -arch=sm_35 a.cu\n", "12.4", "note", "10.1", None),
    ("arch-syntax", "CMakeLists.txt", DOTTED, "", "error", "cuda_", None),
    ("cmake-minimum-too-low", "CMakeLists.txt", DOTTED.replace("3.18", "3.15"), "", "note", "cuda_", None),
    (
        "cuda-arch-default-too-late",
        "CMakeLists.txt",
        LATE.format("if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)", "{}"),
        *("", "note", "cuda_", None),
    ),
    (
        "cuda-arch-default-too-late",
        "CMakeLists.txt",
        LATE.format("if(NOT DEFINED {})", ""),
        *("CMAKE_CUDA_ARCHITECTURES", "note", "${CMAKE_CUDA_ARCHITECTURES}", None),
    ),
    (
        "vendor-name-removed",
        "CMakeLists.txt",
        KEPLER.format("add_definitions(-D__HIP_PLATFORM_HCC__)\n{}add_library(k k.cpp)"),
        *("", "warning", "hip_", "note"),
    ),
    ("nvidia-package-unpinned", "a.sh", NCCL, "pip install torchinfo\n", "warning", "pip install torch\n", "note"),
    ("cudnn-unpinned", "requirements.txt", "nvidia-cudnn-cu12\n{}\n", "numpy", "warning", "torch", "note"),
    ("nvcc-only-flag", "setup.py", EXTENSION, "torch.cuda.is_available()", "warning", "args.host", "note"),
    ("nvcc-only-flag", "setup.py", CHOSEN, "torch.cuda.is_available()", "warning", "CUDA_HOME", None),
    ("triton-inline-ptx", "a.py", KERNEL, "a", "warning", "torch.version.hip", None),
    (
        "torch-build-missing",
        "requirements.txt",
        "# uv pip compile {}\ntorch==2.7.0+cu128\n",
        "",
        "note",
        "--torch-backend cu128",
        None,
    ),
    ("image-unpinned", "Dockerfile", "FROM tensorflow/tensorflow:latest-gpu{}\n", "", "warning", "-py3", "note"),
    ("torch-build-missing", "requirements.txt", "torch==2.8.0+{}\n", "rocm5.7", "error", "rocm6.4.1", None),
    ("torch-build-missing", "requirements.txt", "torch==2.8.0+rocm5.7{}\n", "", "error", ".lw.git1a2b3c4d", None),
    (
        "torch-build-missing",
        "a.sh",
        f"pip install -U torch==2.8.0 -i {WHEELS}/rocm5.7\nwget {{}}\n",
        *("a.zip", "error", "https://repo.radeon.com/rocm/manylinux/a.whl", None),
    ),
    (
        "cudnn-unpinned",
        "Dockerfile",
        "FROM ubuntu:16.04\nRUN apt-get install libcudnn{}\n",
        "7",
        "warning",
        "5",
        "note",
    ),
    (
        "nvidia-package-unpinned",
        "Dockerfile",
        "FROM nvcr.io/nvidia/{}\nRUN apt-get install -y libnvinfer-dev\n",
        *("cuda:12.4.1-devel-ubuntu22.04", "warning", "pytorch:24.09-py3", "note"),
    ),
    ("toolkit-path-hardcoded", "CMakeLists.txt", ROOT, "", "warning", "CUDA", "note"),
    ("vendor-name-removed", "a.sh", "{} -D__HIP_PLATFORM_HCC__ a.cpp\n", "g++", "warning", "hipcc", "note"),
    (
        "findcuda-removed",
        "CMakeLists.txt",
        CMAKE.format("3.28", "find_package(CUDA)\nif(NOT CUDA_FOUND)\n  {}(CUDAToolkit)\nendif()"),
        *("message", "error", "find_package", "note"),
    ),
    ("cudnn-version-header", "a.sh", "grep CUDNN_MAJOR /opt/cuda-{}/cudnn.h\n", "12.1", "note", "9.0", None),
    (
        "driver-in-image",
        "Dockerfile",
        "FROM {}:41\nRUN dnf install cuda-drivers\n",
        "fedora",
        "warning",
        "a/coreos",
        None,
    ),
    ("cudnn-unpinned", "environment.yml", "dependencies: [cudnn, {}=12.4]\n", "a", "warning", "cuda-toolkit", "note"),
    ("cudnn-unpinned", "Dockerfile", BOTH.format("nvidia-cudnn-cu12", "{}"), "tqdm", "warning", "torch==2.4.0", "note"),
    ("xla-flag-removed", "a.py", SETTER, "tune()", "warning", "pass", "note"),
    (
        "xla-flag-removed",
        "a.sh",
        GRAPHS + "srun --container-image=nvcr.io/nvidia/jax:{}\n",
        "a",
        "warning",
        "23.10",
        None,
    ),
    ("arch-syntax", "Dockerfile", "{}ENV TORCH_CUDA_ARCH_LIST=8.0,8.6\n", DEVEL, "error", "FROM python:3.12\n", "note"),
    (
        "arch-syntax",
        "CMakeLists.txt",
        KEPLER.format("add_library(a a.cu)\nset(CMAKE_CUDA_ARCHITECTURES sm_86)\n{}"),
        *("add_subdirectory(more)", "error", "", None),
    ),
    ("package-obsolete", "Dockerfile", "FROM python:3.{}\nRUN pip install tensorflow-gpu\n", "9", "error", "6", "note"),
    ("torch-wrong-index", "Dockerfile", SWAP, "", "error", "--upgrade", None),
    ("torch-wrong-index", "Dockerfile", SWAP, "", "error", "--reinstall-package torch", None),
    ("wheel-cuda-mismatch", "Dockerfile", OLD_ONNX, "curl", "note", "libcudart11.0", None),
    (
        "nvcc-missing",
        "Dockerfile",
        RUNTIME + "RUN --mount=from=tools,target={} nvcc k.cu\n",
        *("/data", "error", "/usr/local/cuda", None),
    ),
    (
        "torch-companion-mismatch",
        "environment.yml",
        "channels: [pytorch, {}]\ndependencies: [pytorch=2.0.0, torchvision=0.15.2]\n",
        *("nvidia", "error", "conda-forge", "note"),
    ),
    ("nvcc-missing", "Dockerfile", RUNTIME + "RUN {}\nRUN nvcc k.cu\n", "exit 0", "error", "exit 1", None),
    (
        "torch-companion-mismatch",
        "requirements.txt",
        "{}==4.1.2\ntorch==2.1.0\ntorchvision==0.7.0\n",
        *("rich", "error", "R", None),
    ),
    (
        "cudnn-unpinned",
        "environment.yml",
        "channels: [nvidia{}]\ndependencies: [cudnn]\n",
        *("", "warning", "/label/cuda-12.4.1", "note"),
    ),
    ("cudnn-unpinned", "Dockerfile", CUDNN_8, "11.8.0", "warning", "12.6.3", "note"),
    ("nvidia-package-unpinned", "Dockerfile", RUNTIME + "RUN apt install libnvinfer{}\n", "10", "warning", "8", "note"),
    (
        "nvidia-package-unpinned",
        "a.sh",
        "conda install {}\nconda install nccl\n",
        *("numpy=1.26", "warning", "cudatoolkit=11.8", "note"),
    ),
    (
        "arch-unsupported",
        "Dockerfile",
        DEVEL + 'ENV {}="35;80"\n',
        *("CUDAARCHS", "error", "CMAKE_CUDA_ARCHITECTURES", "note"),
    ),
    ("arch-syntax", "a.sh", "export {}=8.6\n", "CUDAARCHS", "error", "CMAKE_CUDA_ARCHITECTURES", "note"),
    ("image-unpinned", "Dockerfile", "FROM vllm/vllm-openai:{}\n", "nightly", "warning", "newmodel", "note"),
    (
        "package-obsolete",
        "Dockerfile",
        "FROM nvcr.io/nvidia/l4t-base:{}\nRUN pip3 install tensorflow-gpu\n",
        *("r36.2.0", "error", "r32.7.1", "note"),
    ),
    (
        "cmake-minimum-too-low",
        "CMakeLists.txt",
        CMAKE.format("3.20", "if(NOT {})\nset_property(TARGET k PROPERTY CUDA_ARCHITECTURES native)\nendif()"),
        *("PORTABLE", "note", "CMAKE_CUDA_ARCHITECTURES", None),
    ),
    (
        "nvidia-package-unpinned",
        "Dockerfile",
        DEVEL + "RUN rm /etc/apt/sources.list.d/{}.list && apt-get install -y libnccl2\n",
        *("ros", "warning", "cuda", "note"),
    ),
    (
        "gpu-needed-at-build",
        "Dockerfile",
        DEVEL + "RUN conda install -c conda-forge pytorch-gpu{}\n",
        *("=2.1.0", "warning", "=2.1.0=cuda120py311h1234abc_0", None),
    ),
    (
        "vendor-name-removed",
        "CMakeLists.txt",
        KEPLER.format("add_definitions(-D__HIP_PLATFORM_HCC__)\nlink_libraries({})"),
        *("m", "warning", "roc::rocblas", "note"),
    ),
    ("cudnn-unpinned", "requirements.txt", "nvidia-cudnn-cu{}\n", "12", "warning", "11", "note"),
    ("image-unpinned", "Dockerfile", "FROM pytorch/pytorch:nightly{}\n", "", "warning", "-cuda9.2", "note"),
    (
        "image-unpinned",
        "Dockerfile",
        "FROM gcr.io/deeplearning-platform-release/pytorch-gpu{}\n",
        *("", "warning", ".1-13", None),
    ),
    ("nvcc-only-flag", "setup.py", HELPED, "True", "warning", "CUDA_HOME is not None", None),
    ("rocm-unpinned", "Dockerfile", "FROM rocm/dev-ubuntu-{}.04:latest\n", "24", "warning", "20", "note"),
    ("toolkit-path-hardcoded", "CMakeLists.txt", LINKED, '"m;cufile"', "warning", "CUDA::cudart", "note"),
    ("toolkit-path-hardcoded", "CMakeLists.txt", LINKED, "cublas", "warning", "${CUDA_LIBRARIES}", "note"),
    ("cmake-minimum-too-low", "CMakeLists.txt", PROBED, "GPU", "note", "CMAKE_CUDA_COMPILER", None),
    ("cmake-minimum-too-low", "CMakeLists.txt", PROBED, "GPU", "note", "CUDAToolkit_FOUND", None),
    (
        "cmake-minimum-too-low",
        "CMakeLists.txt",
        PROBED.format("CMAKE_CUDA_COMPILER").replace("endif", "else()\nmessage({} none)\nendif"),
        *("FATAL_ERROR", "note", "STATUS", None),
    ),
    (
        "nvcc-only-flag",
        "setup.py",
        HELPED.replace("assert {}", "if CUDA_HOME is None:\n        {}"),
        *("return 0", "warning", "raise OSError", None),
    ),
    ("cmake-minimum-too-low", "CMakeLists.txt", FILLED, "OLD", "note", "NEW", None),
    (
        "wheel-cuda-mismatch",
        "Dockerfile",
        "FROM pytorch/pytorch:{}-cuda12.1-cudnn9-runtime\nRUN pip install onnxruntime-gpu\n",
        *("2.5.1", "note", "2.2.2", None),
    ),
]


@pytest.mark.parametrize("change", CHANGES, ids=[change[0] for change in CHANGES])
def test_a_small_change_lowers_or_ends_the_finding(repo, change):
    rule, path, template, faulty, severity, excused, left = change
    assert repo.write({path: template.format(faulty)}).severities(rule) == [severity]
    assert repo.write({path: template.format(excused)}).severities(rule) == ([left] if left else [])


@pytest.mark.parametrize(
    ("rule", "severity", "files", "excuse"),
    [
        ("xla-flag-removed", "warning", {"a.sh": GRAPHS}, {"README.md": "pip install 'jax[cuda12]==0.4.26'\n"}),
        ("arch-unsupported", "note", {"a.sh": "nvcc -arch=sm_35 a.cu\n"}, {"README.md": "It needs CUDA 9.0.\n"}),
        (
            "torch-build-missing",
            "note",
            {"requirements.txt": "torch==2.1.0+cu118\n"},
            {"uv.toml": f"url = '{WHEELS}/cu118'\n"},
        ),
        (
            "target-not-built",
            "warning",
            {"Dockerfile": DEVEL, ".gpulint.yaml": "targets: [rocm]"},
            {"setup.py": "from torch.utils.cpp_extension import ROCM_HOME\n"},
        ),
        ("xla-flag-removed", "warning", {"a.sh": GRAPHS}, {"requirements.txt": "jax\nnumpy==1.24.4\n"}),
        (
            "torch-build-missing",
            "note",
            {"requirements.txt": "torch==2.1.0+cu118\n"},
            {"tox.ini": f"url = {WHEELS}/cu118\n"},
        ),
        (
            "arch-unsupported",
            "note",
            {"a.sh": "nvcc -arch=sm_35 a.cu\n"},
            {"Dockerfile": "FROM a\nENV CUDA_VERSION 9.0.176\n"},
        ),
        (
            "arch-unsupported",
            "note",
            {"a.sh": "nvcc -arch=sm_35 a.cu\n"},
            {"docs/gpu.md": "Put it in /usr/local/cuda-7.5.\n"},
        ),
        ("root-artifact", "note", {"ops-1-py3-none-any.whl": ""}, {"requirements.txt": "./ops-1-py3-none-any.whl\n"}),
    ],
)
def test_another_file_ends_the_finding(repo, rule, severity, files, excuse):
    assert repo.write(files).severities(rule) == [severity]
    assert repo.write(excuse).severities(rule) == []


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"docker/Dockerfile": "FROM nvidia/cuda\n"}, "error"),
        ({"docker/old/Dockerfile": "FROM nvidia/cuda\n"}, "note"),
        ({"arm/Dockerfile": "FROM nvidia/cuda\n", "arm/COLCON_IGNORE": ""}, "note"),
        ({"parts/gpu.partial.Dockerfile": "FROM nvidia/cuda\n"}, "note"),
        ({"pull_old.sh": "docker pull nvidia/cuda\n"}, "note"),
        ({"pkg/build/lib.linux-x86_64-3.9/pull.sh": "docker pull nvidia/cuda\n"}, "note"),
        ({".github/pull.sh": "docker pull nvidia/cuda\n"}, "note"),
        ({".github/pull.sh": "docker pull nvidia/cuda\n", ".github/workflows/a.yml": "env: {RUN: pull.sh}"}, "error"),
        ({"lib/Dockerfile": "FROM nvidia/cuda\n", "lib/COPYING.BSD": "Theirs", "lib/setup.py": ""}, "note"),
        ({"pull_bak.sh": "docker pull nvidia/cuda\n"}, "note"),
        ({"lib/Dockerfile": "FROM nvidia/cuda\n", "lib/LICENSE": "Theirs", "lib/setup.py": ""}, "note"),
        ({"lib/Dockerfile": "FROM nvidia/cuda\n", "lib/LICENSE": "Theirs"}, "error"),
        ({"lib/Dockerfile": "FROM nvidia/cuda\n", "lib/LICENSE": "A\r\n", "LICENSE": "A", "lib/setup.py": ""}, "error"),
        ({"old/Dockerfile": "FROM nvidia/cuda\n", ".gpulint.yaml": "severity: {cuda-tag-invalid: error}"}, "error"),
    ],
)
def test_a_fault_in_retired_or_borrowed_code_is_a_note(repo, files, severity):
    assert repo.write(files).severities("cuda-tag-invalid") == [severity]


@pytest.mark.parametrize(
    ("table", "severity"), [("]\ndependencies", "warning"), (".optional-dependencies]\ngpu", "note")]
)
def test_a_library_s_extra_may_leave_the_version_open(repo, table, severity):
    repo.write({"pyproject.toml": f'[project{table} = ["tensorrt>=10"]\n'})
    assert repo.severities("nvidia-package-unpinned") == [severity]


@pytest.mark.parametrize(("setting", "left"), [("", ["note"]), ("conflicts = []", [])])
def test_extras_that_conflict_are_never_all_installed(repo, setting, left):
    extras = '[project.optional-dependencies]\ncpu = ["onnxruntime"]\ngpu = ["onnxruntime-gpu"]\n'
    repo.write({"pyproject.toml": f"{extras}[tool.uv]\n{setting}\n", "a.sh": "uv sync --all-extras\n"})
    assert repo.severities("cpu-package-shadows-gpu") == left


@pytest.mark.parametrize(("folder", "severity"), [("csrc", "warning"), ("models/adapter/ops", "note")])
def test_a_setup_script_deep_in_the_tree_may_ask_for_a_gpu(repo, folder, severity):
    repo.write({f"{folder}/setup.py": "import torch\nif torch.cuda.is_available():\n    CUDAExtension('k', [])\n"})
    assert repo.severities("gpu-needed-at-build") == [severity]


@pytest.mark.parametrize(
    ("kernel", "severity"),
    [("ops/src/k.cu", "warning"), ("other/k.cu", "note"), ("ops/k.cpp", "note"), ("ops/src/moved.cu", "note")],
)
def test_a_setup_script_apart_from_every_kernel_is_a_leftover(repo, kernel, severity):
    repo.write({"ops/setup.py": EXTENSION.format("True"), kernel: ""})
    assert repo.severities("nvcc-only-flag") == [severity]


@pytest.mark.parametrize(("name", "left"), [("Makefile.gpu", ["note"]), ("Makefile.in.tmp", [])])
def test_a_template_for_a_makefile_is_not_read(repo, name, left):
    assert repo.write({name: "all:\n\tnvcc -arch=sm_35 k.cu\n"}).severities("arch-unsupported") == left


@pytest.mark.parametrize(("step", "left"), [("echo", ["note"]), ("sh cuda.run --toolkit", [])])
def test_an_installer_that_refuses_its_argument_is_not_a_missing_toolkit(repo, step, left):
    script = f"while test $# -gt 0; do\n  case $1 in\n    13) {step};;\n    *) exit 1;;\n  esac\ndone\n"
    repo.write({"get.sh": script, "Dockerfile": "FROM ubuntu:24.04\nCOPY get.sh .\nRUN sh get.sh 12\nRUN nvcc k.cu\n"})
    assert repo.severities("nvcc-missing") == left


def test_a_dated_image_that_another_script_runs_excuses_no_flag(repo):
    repo.write({"a.sh": GRAPHS, "b.sh": "docker run nvcr.io/nvidia/jax:23.10-py3\n"})
    assert repo.severities("xla-flag-removed") == ["warning"]


def test_a_second_licence_file_in_the_root_makes_no_package_another_project(repo):
    package = {"lib/Dockerfile": "FROM nvidia/cuda\n", "lib/LICENSE": "Ours", "lib/setup.py": ""}
    repo.write({"LICENSE": "Ours", "COPYING.FONTS": "Theirs", **package})
    assert repo.severities("cuda-tag-invalid") == ["error"]
