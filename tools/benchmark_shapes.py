"""Generated projects for the benchmark. Each takes a scale, and gives its files."""

from collections.abc import Callable

Files = dict[str, str]
IMAGE = "FROM nvidia/cuda:12.4.1-devel-ubuntu22.04\n"


def repeated(path: str, head: str, part: str, usual: int, beside: Files | None = None) -> Callable[[int], Files]:
    """One file, in which each `@` of `part` is its number."""

    def files(scale: int) -> Files:
        return {path: head + "".join(part.replace("@", str(n)) for n in range(usual * scale)), **(beside or {})}

    return files


def python_modules(scale: int) -> Files:
    numbers = range(30 * scale)
    module = "import torch\ndef version_{}():\n    return torch.version.cuda.split('.')\n"
    main = "".join(f"from pkg.m{n} import version_{n}\nprint(version_{n}())\n" for n in numbers)
    return {"main.py": main, "pkg/__init__.py": "", **{f"pkg/m{n}.py": module.format(n) for n in numbers}}


def cmake_folders(scale: int) -> Files:
    numbers = range(80 * scale)
    top = "".join(f"option(O{n} x ON)\nif(O{n})\nadd_subdirectory(d{n})\nendif()\n" for n in numbers)
    lists = {f"d{n}/CMakeLists.txt": f"set(CMAKE_CUDA_ARCHITECTURES 80)\nadd_library(l{n} a.cu)\n" for n in numbers}
    return {"CMakeLists.txt": f"cmake_minimum_required(VERSION 3.24)\nproject(x CXX CUDA)\n{top}", **lists}


def services(scale: int) -> Files:
    dockerfile = IMAGE + "COPY requirements.txt .\nRUN pip install -r requirements.txt\nRUN echo {}\n"
    numbers = range(50 * scale)
    lists = {f"s{n}/requirements.txt": "torch==2.4.0\n" for n in numbers}
    return lists | {f"s{n}/Dockerfile": dockerfile.format(n) for n in numbers}


def kernel_files(scale: int) -> Files:
    names = [f"k{n}.cu" for n in range(30 * scale)]
    kernel = '#include "common.cuh"\n__global__ void k(int* p) { *p = __popc(__ballot_sync(MASK, *p)); }\n'
    setup = f"from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('k', {names})\n"
    return {"setup.py": setup, "common.cuh": "#define MASK 0xffffffff\n", **dict.fromkeys(names, kernel)}


LOCKED = '[[package]]\nname = "{}"\nversion = "{}"\nsource = {{ registry = "https://pypi.org/simple" }}\n'
WHEELS = (
    "wheels = [\n" + '    { url = "https://example.com/p@-1.0-py3-none-any.whl", hash = "sha256:00" },\n' * 40 + "]\n"
)
LOCKED_PROJECT = {
    "pyproject.toml": '[project]\nname = "app"\nversion = "1"\ndependencies = ["torch"]\n',
    "Dockerfile": IMAGE + "COPY . .\nRUN uv sync --frozen\n",
}

SHAPES = {
    "a Dockerfile of 200 lines": repeated(
        "Dockerfile", IMAGE, "ENV V@=@\nRUN pip install p@==$V@ && apt install libcudnn8\n", 100
    ),
    "an image with 40 installs of torch": repeated(
        "Dockerfile", IMAGE, "RUN pip install torch==2.4.0 numpy==1.26.@ transformers torchvision\n", 40
    ),
    "a Python file of 1,000 lines": repeated(
        "model.py", "import torch\n", "def f@(x):\n    if x is None:\n        return @\n    return x.cuda()\n", 250
    ),
    "a CMakeLists.txt of 400 lines": repeated(
        "CMakeLists.txt",
        "project(p CUDA)\n",
        'option(O@ "" ON)\nif(O@)\n  set(CMAKE_CUDA_ARCHITECTURES 8.6)\nendif()\n',
        100,
    ),
    "a requirements file of 200 lines": repeated("requirements.txt", "torch==2.5.1\n", "package@==1.@\n", 200),
    "a shell script of 200 lines": repeated(
        "install.sh", "", 'V@=@\nif [ -n "$X" ]; then pip install nvidia-cudnn-cu12; fi\n', 100
    ),
    "a Compose file of 30 services": repeated(
        "compose.yaml", "services:\n", "  s@:\n    image: rocm/jax\n    environment: [A=@]\n", 30
    ),
    "a CUDA file of 100 kernels": repeated(
        "k.cu", "", "__global__ void k@(int* p) {\n  *p = __shfl_down_sync(0xffffffff, *p, 1);\n}\n", 100
    ),
    "a uv.lock of 100 packages": repeated(
        "uv.lock",
        "version = 1\n" + LOCKED.format("torch", "2.5.1"),
        LOCKED.format("p@", "1.0") + WHEELS,
        100,
        LOCKED_PROJECT,
    ),
    "30 Python files with a finding each": python_modules,
    "30 CUDA files with one header": kernel_files,
    "a CMake tree of 80 folders": cmake_folders,
    "50 services with their requirements": services,
}
