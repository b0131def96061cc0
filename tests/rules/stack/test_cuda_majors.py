import pytest

CUDA11 = "FROM nvidia/cuda:11.8.0-cudnn8-devel-ubuntu22.04\n"
CUDNN8 = "FROM nvidia/cuda:12.1.1-cudnn8-runtime-ubuntu22.04\n"
CUDA12 = "FROM nvidia/cuda:12.8.1-cudnn-devel-ubuntu24.04\n"
CUDA13 = "FROM nvidia/cuda:13.0.0-cudnn-runtime-ubuntu24.04\n"


@pytest.mark.parametrize(
    ("base", "install", "severity"),
    [
        (CUDA11, "onnxruntime_gpu==1.20.1", "note"),
        (CUDA12, "'onnxruntime-gpu>=1.28'", "note"),
        (CUDA12, "onnxruntime-gpu", "note"),
        (CUDA12, "tensorflow==2.13.*", "note"),
        (CUDA12, "tensorflow==2.16.1", "note"),
        (CUDA13, "tensorflow==2.20.0", "note"),
        (CUDNN8, "ctranslate2==4.5.0", "note"),
        (CUDA12, "ctranslate2==4.4.0", "note"),
        (CUDA13, "'jax[cuda12_local]'", "note"),
        (CUDA12, "cupy-cuda117", "note"),
        (CUDA11, "torch==2.1.2+cu118 onnxruntime-gpu==1.20.1", "note"),
        (CUDA13, "onnxruntime-gpu", None),
        (CUDA12, "'onnxruntime-gpu>=1.20,<1.27'", None),
        (CUDA12, "onnxruntime-gpu==1.18.0", "note"),
        (CUDA12, "onnxruntime-gpu==1.99.0", None),
        (CUDA12, "onnxruntime-gpu==$(cat version)", None),
        (CUDA12, "onnxruntime-gpu -c elsewhere.txt", None),
        (CUDA12, "onnxruntime-gpu==1.20.1 && pip install onnxruntime-gpu", None),
        (CUDA12, "onnxruntime-gpu==1.16.3 -i https://wheels.example.invalid/simple", None),
        (CUDA12, "\"onnxruntime-gpu==1.16.3; python_version < '3.9'\"", None),
        (CUDA12, "cupy-cuda11x && pip uninstall -y cupy-cuda11x", None),
        (CUDA11, "'onnxruntime-gpu[cuda,cudnn]==1.22.0'", None),
        (CUDA11, "torch==2.5.1 onnxruntime-gpu==1.20.1", None),
        (CUDA11, "'jax[cuda12]' tensorflow-cpu", None),
        (CUDNN8, "ctranslate2==4.5.0 && pip install nvidia-cudnn-cu12==9.1.0.70", None),
        (CUDNN8, "ctranslate2==4.5.0 && apt-get install -y libcudnn9-cuda-12", None),
        (CUDNN8, "ctranslate2==4.8.0", None),
        (f"{CUDA11}RUN ./prepare.sh\n", "cupy-cuda12x", None),
        ("FROM python:3.12\n", "cupy-cuda12x", None),
    ],
)
def test_wheels_against_the_image(repo, base, install, severity):
    findings = repo.write({"Dockerfile": f"{base}RUN pip install {install}\n"}).findings(rule="wheel-cuda-mismatch")
    assert [found["severity"] for found in findings] == [severity] * bool(severity)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("onnxruntime-gpu", "onnxruntime-gpu==1.26.*"),
        ("'onnxruntime-gpu>=1.20'", "'onnxruntime-gpu>=1.20,<1.27'"),
        ("'jax[cuda13-local]==0.7.2'", "'jax[cuda12-local]==0.7.2'"),
        ("cupy-cuda11x", "cupy-cuda12x"),
        ("cupy-cuda11x==11.0.0", "cupy-cuda11x==11.0.0"),
    ],
)
def test_the_fix_names_only_what_exists(repo, before, after):
    repo.write({"Dockerfile": f"{CUDA12}RUN pip install {before}\n"}).fix("--select", "wheel-cuda-mismatch")
    assert repo.read("Dockerfile") == f"{CUDA12}RUN pip install {after}\n"


def test_requirements_that_suit_another_image_are_reported_but_kept(repo):
    steps = "COPY requirements.txt .\nRUN pip install -r requirements.txt\n"
    repo.write({"a.Dockerfile": CUDA11 + steps, "b.Dockerfile": CUDA12 + steps, "requirements.txt": "cupy-cuda12x\n"})
    (found,) = repo.findings(rule="wheel-cuda-mismatch")
    assert found["message"] == "`cupy-cuda12x` needs CUDA 12, but the image has CUDA 11.8.0"
    assert found["fix"] is None


@pytest.mark.parametrize(
    ("base", "steps", "is_reported"),
    [
        (CUDA12, "pip install torch==2.11.0 && pip install flash-attn --no-build-isolation", True),
        (CUDA12, "pip install torch -i https://download.pytorch.org/whl/cu118 && pip install mamba-ssm", True),
        (CUDA11, "pip install torch==2.5.1 flash-attn", True),
        (CUDA12, "pip install torch==2.5.1 && pip install flash-attn", False),
        (CUDA12, "pip install torch && pip install flash-attn", False),
        (CUDA11, "pip install torch==2.5.1 && pip install ./ops", False),
        (CUDA11, "pip install torch==2.5.1 && CUDA_HOME=/opt/other pip install flash-attn", False),
        (CUDA12, "pip install torch==2.0.1 && pip install vllm && pip install flash-attn", False),
    ],
)
def test_torch_against_nvcc(repo, base, steps, is_reported):
    assert len(repo.write({"Dockerfile": f"{base}RUN {steps}\n"}).places("torch-toolkit-mismatch")) == is_reported


@pytest.mark.parametrize(
    ("build", "source", "is_reported"),
    [
        ("cmake -B /src/build && cmake --build /src/build", "/src/build/bin/server", True),
        ("make", "/src/libkernels.so", True),
        ("nvcc a.cu -o /out/app -cudart shared", "/out", True),
        ("nvcc a.cu -o /out/app", "/out/app", False),
        ("nvcc a.cu -o /out/app -lcublas_static -lcuda", "/out/app", False),
        ("make", "/src/build/weights.bin", False),
        ("make", "/src/build/share/models", False),
        ("make", "/usr/local/cuda/lib64", False),
        ("cmake -B /build -DUSE_CUDA=OFF && make", "/build/bin/tool", False),
        ("wget -O /usr/bin/tool $URL", "/usr/bin/tool", False),
    ],
)
def test_copies_between_cuda_majors(repo, build, source, is_reported):
    repo.write({"Dockerfile": f"{CUDA12}RUN {build}\n{CUDA13}COPY --from=0 {source} /app/\n"})
    assert repo.places("stage-cuda-mismatch") == ["Dockerfile:3"] * is_reported
