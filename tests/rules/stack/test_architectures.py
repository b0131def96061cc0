import pytest

CMAKE = "cmake_minimum_required(VERSION 3.24)\nproject(a CUDA)\n"
BUILD = "COPY . /src\nRUN cmake -S /src -B /build"


def image(cuda, lines):
    return f"FROM nvidia/cuda:{cuda}-devel-ubuntu22.04\n{lines}\n"


def setup_script(flags):
    head = "from torch.utils.cpp_extension import CUDAExtension\n"
    return f"{head}setup(ext_modules=[CUDAExtension('a', [], extra_compile_args={{'nvcc': {flags!r}}})])\n"


@pytest.mark.parametrize(
    ("path", "template", "wrong", "right"),
    [
        ("a.sh", "export TORCH_CUDA_ARCH_LIST={}\n", '"80 sm_86 90a+ptx"', '"8.0 8.6 9.0a+PTX"'),
        ("a.sh", "export TORCH_CUDA_ARCH_LIST={}\n", "8.0,8.6", '"8.0;8.6"'),
        ("a.sh", "export TORCH_CUDA_ARCH_LIST={}\n", "8.0;8.6;9.0+PTX", '"8.0;8.6;9.0+PTX"'),
        ("a.sh", "export PYTORCH_ROCM_ARCH={}\n", "gfx90a;gfx942", '"gfx90a;gfx942"'),
        ("a.sh", "cmake -DCMAKE_CUDA_ARCHITECTURES={} ..\n", "80;86", '"80;86"'),
        ("a.sh", "cmake -DCMAKE_CUDA_ARCHITECTURES={} ..\n", "8.0;8.6", '"80;86"'),
        ("a.sh", "cmake -DCMAKE_CUDA_ARCHITECTURES={} ..\n", '"80 86"', '"80;86"'),
        ("a.sh", "docker build --build-arg TORCH_CUDA_ARCH_LIST={} .\n", "8.0;9.0", '"8.0;9.0"'),
        ("a.sh", 'CMAKE_ARGS="-DA=1 -DCMAKE_CUDA_ARCHITECTURES={}" pip install a\n', "8.6", "86"),
        ("a.sh", "nvcc -arch={} a.cu\n", "sm_8.6", "sm_86"),
        ("a.sh", "nvcc -arch {} a.cu\n", "86", "sm_86"),
        ("Dockerfile", image("12.4.1", "ENV CUDAARCHS={}"), "sm_86", "86"),
        ("Dockerfile", image("12.4.1", "ARG A={}\nRUN cmake -DCMAKE_CUDA_ARCHITECTURES=$A ."), "8.6", "86"),
        ("CMakeLists.txt", CMAKE + "set_target_properties(a PROPERTIES CUDA_ARCHITECTURES {})\n", "sm_80", "80"),
        ("setup.py", "arguments = ['-DCMAKE_CUDA_ARCHITECTURES={}']\n", "8.6", "86"),
        ("a.py", "import os\nos.environ['TORCH_CUDA_ARCH_LIST'] = '{}'\n", "86;120", "8.6;12.0"),
    ],
)
def test_spelling_is_mended(repo, path, template, wrong, right):
    repo.write({path: template.format(wrong)}).fix("--select", "arch-syntax", unsafe=False)
    assert repo.read(path) == template.format(right)


def test_text_that_torch_also_reads_is_not_respelled(repo):
    lines = "ENV TORCH_CUDA_ARCH_LIST=8.6\nRUN cmake -DCMAKE_CUDA_ARCHITECTURES=$TORCH_CUDA_ARCH_LIST ."
    assert [f["fix"] for f in repo.write({"Dockerfile": image("12.4.1", lines)}).findings(rule="arch-syntax")] == [None]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.sh", 'export TORCH_CUDA_ARCH_LIST="Ampere 8.9;9.0a;12.0f 10.0+PTX $MORE"\n'),
        ("a.sh", "export TORCH_CUDA_ARCH_LIST=8.0;pip install .\n"),
        ("a.sh", "export TORCH_CUDA_ARCH_LIST=8.0\\;9.0\n"),
        ("a.sh", 'A="80;86"\ncmake -DCMAKE_CUDA_ARCHITECTURES=$A .\n'),
        ("a.sh", "CMAKE_CUDA_ARCHITECTURES=8.6\ncmake -DCMAKE_CUDA_ARCHITECTURES=${CMAKE_CUDA_ARCHITECTURES/./} .\n"),
        ("a.sh", "nvcc -gencode arch=compute_80,code=[sm_80,compute_80] -arch=all-major a.cu\n"),
        ("Dockerfile", image("12.4.1", "ARG CUDA_ARCHITECTURES=8.6")),
        ("CMakeLists.txt", CMAKE + "set(CUDA_ARCHITECTURES 8.6)\nset(CMAKE_CUDA_ARCHITECTURES 80-real 100f OFF)\n"),
        ("CMakeLists.txt", CMAKE + 'set(TORCH_CUDA_ARCH_LIST "8.0 8.6")\n'),
        ("compose.yaml", "services:\n  a:\n    environment:\n      TORCH_CUDA_ARCH_LIST: 8.6\n"),
        ("compose.yaml", "services:\n  a:\n    environment:\n      - TORCH_CUDA_ARCH_LIST=9.0\n"),
    ],
)
def test_spelling_is_right(repo, path, code):
    assert repo.write({path: code}).places("arch-syntax") == []


@pytest.mark.parametrize(
    ("files", "severity"),
    [
        ({"Dockerfile": image("11.7.1", "ARG TORCH_CUDA_ARCH_LIST=9.0+PTX")}, "error"),
        ({"Dockerfile": image("13.0.0", "ENV TORCH_CUDA_ARCH_LIST=Pascal;Turing")}, "error"),
        ({"Dockerfile": image("12.4.1", "RUN nvcc -gencode arch=compute_120,code=sm_120 a.cu")}, "error"),
        ({"Dockerfile": image("12.4.1", "RUN cmake -DCMAKE_CUDA_ARCHITECTURES=35-real .")}, "error"),
        ({"Dockerfile": "ARG CUDAARCHS=35\n" + image("12.4.1", "ARG CUDAARCHS")}, "error"),
        ({"Dockerfile": "FROM rocm/dev-ubuntu-22.04:6.1.2\nENV PYTORCH_ROCM_ARCH=gfx90a;gfx950\n"}, "error"),
        (
            {"Dockerfile": image("13.0.0", BUILD), "CMakeLists.txt": CMAKE + "add_compile_options(-arch=sm_70)\n"},
            "error",
        ),
        (
            {
                "Dockerfile": image("13.0.0", "COPY . /src\nRUN pip install /src"),
                "setup.py": setup_script(["-gencode", "arch=compute_70,code=sm_70"]),
            },
            "error",
        ),
        ({"setup.py": setup_script(["-gencode=arch=compute_35,code=sm_35"])}, "note"),
        ({"Makefile": "NVCCFLAGS = -O2 -arch=sm_30\n"}, "note"),
        ({"CMakeLists.txt": CMAKE + 'set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} -arch=sm_35")\n'}, "note"),
        ({"a.sh": 'export TORCH_CUDA_ARCH_LIST="3.5 7.0"\n'}, "note"),
        ({"a.sh": 'export TORCH_CUDA_ARCH_LIST="5.0 12.0"\n'}, None),
        ({"Dockerfile": image("12.4.1", ""), "Makefile": "NVCCFLAGS = -arch=sm_35\n"}, "note"),
        ({"environment.yml": "dependencies: [cudatoolkit=10.2]\n", "Makefile": "NVCCFLAGS = -arch=sm_35\n"}, None),
        ({"Dockerfile": image("11.8.0", "FROM a/b:1\nCOPY --from=0 /usr/local /usr/local\nENV CUDAARCHS=37")}, None),
        ({"Dockerfile": "FROM a/b:1\nRUN apt-get install cuda-nvcc-11-8\nENV CUDAARCHS=37\n"}, None),
        ({"a.sh": 'case "$CUDA" in 11.*) export TORCH_CUDA_ARCH_LIST=3.5;; esac\n'}, None),
        ({"a.sh": 'export CUDAARCHS=35\nif [ "$CUDA_MAJOR" -ge 12 ]; then export CUDAARCHS=80; fi\n'}, None),
        ({"Dockerfile": "ARG CUDAARCHS=35\n" + image("11.8.0", "ARG CUDAARCHS")}, None),
        ({"Dockerfile": image("14.0.0", "ENV CUDAARCHS=35;130")}, None),
        ({"Dockerfile": image("12.8.1", "ENV TORCH_CUDA_ARCH_LIST=5.0;9.0a;10.1;12.0+PTX")}, None),
        ({"Dockerfile": image("13.0.0", "ARG CUDAARCHS=70\nRUN CUDAARCHS=90 cmake .")}, None),
        ({"Dockerfile": image("13.0.0", "RUN if [ -e /old ]; then CUDAARCHS=70 cmake .; fi")}, None),
        ({"Dockerfile": "FROM rocm/dev-ubuntu-22.04:6.3.3\nENV GPU_TARGETS=gfx803;gfx1031;gfx90a:xnack-\n"}, None),
        ({"Dockerfile": image("11.8.0", BUILD), "CMakeLists.txt": CMAKE + "set(CMAKE_CUDA_ARCHITECTURES 35)\n"}, None),
        (
            {
                "Dockerfile": image("13.0.0", BUILD),
                "CMakeLists.txt": CMAKE + "set(CMAKE_CUDA_ARCHITECTURES 70 80)\n"
                "if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 13)\n"
                "list(REMOVE_ITEM CMAKE_CUDA_ARCHITECTURES 70)\nendif()\n",
            },
            None,
        ),
        (
            {
                "Dockerfile": image("11.8.0", "COPY . /src\nRUN pip install /src"),
                "setup.py": setup_script(["-arch=sm_35"]),
            },
            None,
        ),
        ({"setup.py": "flags = []\nif cuda_major < 12:\n    flags.append('arch=compute_35,code=sm_35')\n"}, None),
    ],
)
def test_architecture_against_the_toolkit(repo, files, severity):
    findings = repo.write(files).findings(rule="arch-unsupported")
    assert [finding["severity"] for finding in findings] == [severity] * bool(severity)
    assert findings == repo.findings(list(files)[-1], rule="arch-unsupported")


@pytest.mark.parametrize(
    ("cuda", "lines", "count"),
    [
        ("12.1.1", "RUN nvcc -ccbin g++-13 a.cu", 1),
        ("12.4.1", "RUN cmake -DCMAKE_CUDA_HOST_COMPILER=/opt/rh/gcc-toolset-14/root/usr/bin/g++ .", 1),
        ("11.8.0", "ENV NVCC_PREPEND_FLAGS='-ccbin /usr/bin/clang++-17'", 1),
        ("11.8.0", "RUN update-alternatives --install /usr/bin/gcc gcc /usr/bin/gcc-12 9\nRUN nvcc a.cu", 1),
        ("11.8.0", "RUN CC=gcc-12 FORCE_CUDA=1 pip install ./ops", 1),
        ("11.8.0", "ENV PATH=/opt/rh/gcc-toolset-12/root/usr/bin:$PATH\nRUN nvcc a.cu", 1),
        ("11.8.0", f"RUN ln -sf gcc-12 /usr/bin/gcc\n{BUILD}", 1),
        ("11.8.0", f"RUN ln -sf gcc-12 /usr/bin/gcc\n{BUILD} -DCMAKE_CUDA_HOST_COMPILER=g++-11", 0),
        ("11.8.0", f"ENV CXX=g++-12\n{BUILD}", 0),
        ("12.1.1", "ENV CUDAHOSTCXX=g++-12", 0),
        ("14.0.0", "ENV CUDAHOSTCXX=g++-19", 0),
        ("11.8.0", "ENV CC=gcc-12 CXX=g++-12\nRUN pip install numpy", 0),
        ("11.8.0", "ENV CUDAHOSTCXX=g++-$GCC", 0),
        ("11.8.0", "ENV CUDAHOSTCXX=g++-12 NVCC_APPEND_FLAGS=-allow-unsupported-compiler", 0),
        ("11.8.0", "RUN ln -sf /usr/bin/gcc-12 /usr/bin/gcc && nvcc -ccbin g++-11 a.cu && nvcc --version", 0),
    ],
)
def test_host_compiler(repo, cuda, lines, count):
    assert (
        len(repo.write({"Dockerfile": image(cuda, lines), "CMakeLists.txt": CMAKE}).places("host-compiler-too-new"))
        == count
    )


def test_build_argument_that_yaml_reads_as_a_number(repo):
    compose = "services:\n  a:\n    build:\n      context: .\n      args:\n        TORCH_CUDA_ARCH_LIST: {}\n"
    repo.write({"compose.yaml": compose.format("9.0"), "Dockerfile": image("12.4.1", "ARG TORCH_CUDA_ARCH_LIST")})
    assert repo.fix("--select", "arch-syntax", unsafe=False).read("compose.yaml") == compose.format('"9.0"')
    assert repo.places("arch-syntax") == []
