"""Which builds of each PyTorch release exist, and what goes with it."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from gpulint.facts.provenance import Provenance, Version, dotted, version

PROVENANCE = Provenance(
    source="pytorch/test-infra, generate_binary_build_matrix.py on each release branch; Linux x86_64 wheel metadata; "
    "before 1.12, PyTorch's page of previous versions and public listings of torch_stable.html",
    date="2026-12-29",
    known_up_to="2.14",
)

INDEX = "https://download.pytorch.org/whl"
# Common packages that PyTorch's indexes do not carry, by pytorch/test-infra's s3_management.
NOT_ON_INDEX = frozenset(
    {"accelerate", "albumentations", "av", "bitsandbytes", "boto3", "cython", "deepspeed", "diffusers", "easydict"}
    | {"faster-whisper", "ffmpeg-python", "flash-attn", "flask", "ftfy", "gradio", "h5py", "hydra-core", "imageio"}
    | {"ipykernel", "ipython", "jupyter", "jupyterlab", "kornia", "librosa", "lightning", "loguru", "moviepy", "nltk"}
    | {"onnx", "onnxruntime", "onnxruntime-gpu", "open-clip-torch", "openai-whisper", "opencv-contrib-python", "peft"}
    | {"opencv-python", "plotly", "pydub", "pytest", "pytorch-lightning", "runpod", "scikit-image", "scikit-learn"}
    | {"seaborn", "sentence-transformers", "spacy", "streamlit", "tensorboardx", "tensorflow", "timm", "trimesh"}
    | {"torch-geometric", "ultralytics"}
)
# The nightly indexes list each package's last 60 builds, so one from before this day is gone.
NIGHTLIES_GONE_BEFORE = "20260101"
# Each with its first release that pins no torch.
COMPANIONS = {"torchvision": (0, 29, 1), "torchaudio": (2, 11, 0)}
# Packages that pin a torch of their own choice, and so may replace the one that is there.
PIN_TORCH = ("vllm", "xformers", "sglang", "unsloth", "torchtext", "torch-tensorrt", "tensorrt-llm", "whisperx")


class Release(NamedTuple):
    """`builds` is the advertised matrix. Extra builds such as cu129 exist outside it."""

    newest_patch: str
    builds: str
    # The CUDA of the wheel on PyPI.
    default_cuda: str

    def has_build(self, variant: str) -> bool:
        return variant in self.builds.split()


RELEASES = {
    (1, 4): Release("1.4.0", "cu92 cu100 cu101", "10.1"),
    (1, 5): Release("1.5.1", "cu92 cu101 cu102", "10.2"),
    (1, 6): Release("1.6.0", "cu92 cu101 cu102", "10.2"),
    (1, 7): Release("1.7.1", "cu92 cu101 cu102 cu110", "10.2"),
    (1, 8): Release("1.8.1", "cu101 cu102 cu111 rocm4.0.1", "10.2"),
    (1, 9): Release("1.9.1", "cu102 cu111 rocm4.0.1 rocm4.1 rocm4.2", "10.2"),
    (1, 10): Release("1.10.2", "cu102 cu111 cu113 rocm4.0.1 rocm4.1 rocm4.2", "10.2"),
    (1, 11): Release("1.11.0", "cu102 cu113 cu115 rocm4.3.1 rocm4.5.2", "10.2"),
    (1, 12): Release("1.12.1", "cu102 cu113 cu116 rocm5.0 rocm5.1.1", "10.2"),
    (1, 13): Release("1.13.1", "cu116 cu117 rocm5.2", "11.7"),
    (2, 0): Release("2.0.1", "cu117 cu118 rocm5.3 rocm5.4.2", "11.7"),
    (2, 1): Release("2.1.2", "cu118 cu121 rocm5.5 rocm5.6", "12.1"),
    (2, 2): Release("2.2.2", "cu118 cu121 rocm5.6 rocm5.7", "12.1"),
    (2, 3): Release("2.3.1", "cu118 cu121 rocm5.7 rocm6.0", "12.1"),
    (2, 4): Release("2.4.1", "cu118 cu121 cu124 rocm6.0 rocm6.1", "12.1"),
    (2, 5): Release("2.5.1", "cu118 cu121 cu124 rocm6.1 rocm6.2", "12.4"),
    (2, 6): Release("2.6.0", "cu118 cu124 cu126 rocm6.1 rocm6.2.4", "12.4"),
    (2, 7): Release("2.7.1", "cu118 cu126 cu128 rocm6.2.4 rocm6.3", "12.6"),
    (2, 8): Release("2.8.0", "cu126 cu128 cu129 rocm6.3 rocm6.4", "12.8"),
    (2, 9): Release("2.9.1", "cu126 cu128 cu130 rocm6.3 rocm6.4", "12.8"),
    (2, 10): Release("2.10.0", "cu126 cu128 cu130 rocm7.0 rocm7.1", "12.8"),
    (2, 11): Release("2.11.0", "cu126 cu128 cu130 rocm7.1 rocm7.2", "13.0"),
    (2, 12): Release("2.12.1", "cu126 cu130 cu132 rocm7.1 rocm7.2", "13.0"),
    (2, 13): Release("2.13.0", "cu126 cu130 cu132 rocm7.1 rocm7.2", "13.0"),
    (2, 14): Release("2.14.1", "cu126 cu130 cu132 rocm7.2 rocm7.14", "13.0"),
}
# It is only on the index for long-term support.
_LONG_TERM = (1, 8, 2)
# Up to here, the build for the default CUDA had no local part such as `+cu102`.
LAST_UNTAGGED = (1, 8, 0)
# Where a companion's patch numbers are not torch's.
_ODD_PATCHES: dict[str, dict[Version, Version]] = {
    "torchvision": {(1, 7, 0): (1, 0), (1, 7, 1): (2,), (1, 10, 0): (1, 0), (1, 10, 1): (2,), (1, 10, 2): (3,)},
    "torchaudio": {(1, 7, 1): (2,)},
}
_ODD_FOR_BOTH: dict[Version, Version] = {(2, 0, 0): (1, 0), (2, 0, 1): (2,)}


def release(torch_version: str | None) -> Release | None:
    numbers = version(torch_version)
    return RELEASES.get((numbers[0], numbers[1])) if len(numbers) > 1 else None


@cache
def releases() -> list[Version]:
    """Every patch release, oldest first."""
    return [(*minor, patch) for minor, row in RELEASES.items() for patch in range(version(row.newest_patch)[2] + 1)]


@cache
def releases_with_companions() -> list[Version]:
    """Every patch release whose torchvision and torchaudio are known, oldest first."""
    return sorted([*releases(), _LONG_TERM])


def toolkit_of(variant: str) -> Version:
    """(12, 1) for "cu121", (6, 2, 4) for "rocm6.2.4", and () for "cpu"."""
    return version(f"{variant[2:-1]}.{variant[-1]}" if variant.startswith("cu") else variant.removeprefix("rocm"))


def cuda_variant(toolkit: Version) -> str:
    """The name of the build for a CUDA: "cu121" for (12, 1, 1)."""
    return "cu" + "".join(map(str, toolkit[:2]))


def was_built(numbers: Version, variant: str) -> bool | None:
    """None where the matrix does not prove that there is no such wheel."""
    row = release(dotted(numbers))
    if row is None:
        return None
    if row.has_build(variant) or variant == "cpu":
        return True
    kind = "cu" if variant.startswith("cu") else "rocm"
    newest = max(toolkit_of(build) for build in RELEASES[max(RELEASES)].builds.split() if build.startswith(kind))
    is_extra = variant == "cu129" and numbers >= (2, 8)
    is_unlisted = variant == "xpu" or (kind == "rocm" and numbers < (2, 0))
    return None if is_extra or is_unlisted or toolkit_of(variant) > newest else False


def is_retired(variant: str) -> bool:
    """Whether an index has releases, but gets no new ones."""
    return any(row.has_build(variant) for row in RELEASES.values()) and was_built(releases()[-1], variant) is False


def is_an_index(variant: str) -> bool | None:
    """Whether any release was built for that CUDA. Nightly builds give ROCm more indexes than the table has."""
    if any(row.has_build(variant) for row in RELEASES.values()):
        return True
    is_judged = variant.startswith("cu") and toolkit_of(variant) > (10,)
    return was_built(releases()[-1], variant) if is_judged else None


def cudnn_of(numbers: Version) -> int:
    """The cuDNN major that a release brings."""
    return 9 if numbers >= (2, 4) else 8 if numbers >= (1, 7) else 7


@cache
def companions_for(name: str, numbers: Version) -> list[Version]:
    """The releases of torchvision or torchaudio that go with a torch, the usual one first."""
    major, minor, patch = (*numbers, 0, 0)[:3]
    if name == "torchaudio" and numbers >= (2, 11):
        return [(2, 11, 0), (2, 11, 1)]
    if name == "torchvision" and numbers >= (2, 14):
        return [(0, 29, number) for number in range(0 if (minor, patch) == (14, 0) else 1, 3)]
    vision, audio = ((0, minor + 15), (2, minor)) if major == 2 else ((0, minor + 1), (0, minor))
    series = vision if name == "torchvision" else audio
    patches = (_ODD_PATCHES[name] | _ODD_FOR_BOTH).get((major, minor, patch), (patch,))
    return [(*series, number) for number in patches]


@cache
def required_by(name: str, numbers: Version) -> Version | None:
    """The one torch that a companion pins. None for the recent ones, which give only a lower bound."""
    whole = (*numbers, 0)[:3]
    if whole >= COMPANIONS[name]:
        return None
    return next((torch for torch in releases_with_companions() if whole in companions_for(name, torch)), None)
