"""What a base image holds, read from its name and tag."""

from __future__ import annotations

import re
from collections.abc import Mapping

from gpulint.facts import base_images
from gpulint.facts.cuda_libraries import IN_IMAGE
from gpulint.facts.provenance import dotted, version
from gpulint.model.environments import Environment, Fact, Torch
from gpulint.model.images.equivalents import public_image
from gpulint.model.images.references import AMD, Image
from gpulint.model.text import UNKNOWN, Text

# A version is whole only if no unknown piece follows it.
_VERSION = rf"(\d+\.\d+(?:\.\d+)?)(?![\d.{UNKNOWN}])"
_CODENAMES = {
    "bionic": "ubuntu18.04",
    "focal": "ubuntu20.04",
    "jammy": "ubuntu22.04",
    "noble": "ubuntu24.04",
    "resolute": "ubuntu26.04",
    "stretch": "debian9",
    "buster": "debian10",
    "bullseye": "debian11",
    "bookworm": "debian12",
    "trixie": "debian13",
}


def environment_from(image: Image | None, declared: Mapping[str, str] = {}) -> Environment:
    """`declared` is `images` of the configuration."""
    if image is None:
        return Environment()
    image = public_image(image, declared)
    tag = image.tag or image.text[len(image.text.chars) :]
    environment = Environment(
        base=image,
        vendor=Fact(image.vendor, image.text) if image.vendor else None,
        os=_operating_system(image),
        python=_python(image, tag),
        machine="aarch64" if image.is_for_jetson else None,
    )
    if image.family == "plain":
        return environment._replace(has_nvcc=False, has_cudnn=False, is_python_known=True, is_system_known=True)
    if image.family == "cuda" or image.repository == "nvidia/cudagl":
        return _from_cuda(environment, tag)
    if image.family == "pytorch":
        return _from_pytorch(environment, image, tag)
    if image.family == "rocm":
        return _from_rocm(environment, image, tag)
    if image.family == "ngc" and image.repository in base_images.NGC_MONTHLY:
        return _from_ngc(environment, image, tag)
    if image.family == "ngc" and image.repository == "nvidia/cuda-dl-base":
        return environment._replace(cuda=_fact(tag, f"cuda{_VERSION}"), has_nvcc=_has_nvcc(tag))
    if image.family == "tensorflow" and image.vendor:
        cuda = base_images.within(base_images.CUDA_OF_TENSORFLOW, version(tag.chars))
        return environment._replace(cuda=_follows(cuda, tag), has_cudnn=True)
    # Anyone can write anything in a tag, so no rule relies on these.
    named = {field: _fact(tag, f"{field}[-_]?{_VERSION}") for field in ("cuda", "rocm")}
    return environment._replace(assumed={field: (fact, image.text.use) for field, fact in named.items() if fact})


def folder_of(environment: Environment) -> str:
    """The base image's WORKDIR."""
    repository = environment.base.repository if environment.base else ""
    return "/workspace" if repository in ("pytorch/pytorch", "nvidia/pytorch", "nvidia/tensorflow") else "/"


def variables_of(environment: Environment) -> dict[str, Text]:
    """The variables that the base image is known to set."""
    if environment.base and environment.base.family == "cuda":
        is_whole = environment.cuda and len(environment.cuda.version) == 3
        return {
            "CUDA_VERSION": _copy(environment.cuda.at)
            if environment.cuda and is_whole
            else Text.unknown(environment.base.text.use)
        }
    return {}


def may_set(image: Image | None, name: str) -> bool:
    """Whether a base image may give a value to a variable that is about GPU software."""
    if image is None:
        return True
    if image.family == "plain":
        return name.endswith("_VERSION") and name.removesuffix("_VERSION").lower() in image.repository
    if image.is_bare_rocm:
        return name == "ROCM_PATH"
    if image.family not in ("cuda", "pytorch"):
        return True
    tag = image.tag.chars if image.tag else ""
    if name == "CUDNN_VERSION":
        # The images of CUDA 11.2 and older set it; later ones call it NV_CUDNN_VERSION.
        cuda = environment_from(image).cuda
        return ("cudnn" in tag or UNKNOWN in tag) and (cuda is None or cuda.version < (11, 3))
    if name == "PYTORCH_VERSION":
        return image.family == "pytorch"
    return bool(re.fullmatch(r"NV_.*|NVARCH|NVIDIA_.*|CUDA_(PKG_)?VERSION|NCCL_VERSION", name))


def _copy(text: Text) -> Text:
    """A value that follows from the tag, but cannot be edited there."""
    return Text(text.chars, tuple(piece._replace(is_literal=False) for piece in text.pieces))


def _fact(text: Text, pattern: str) -> Fact | None:
    found = text.search(pattern, 1)
    return Fact(found.chars, found) if found else None


def _follows(value: str | None, tag: Text) -> Fact | None:
    """A value that a table gives for the tag."""
    return Fact(value, Text.derived(value, tag.span)) if value else None


def _python(image: Image, tag: Text) -> Fact | None:
    if image.family == "pytorch":
        return _follows(base_images.within(base_images.PYTHON_OF_PYTORCH, version(tag.chars)), tag)
    if image.is_for_jetson and re.search(r"\br32\b", tag.chars):
        # JetPack 4 is Ubuntu 18.04.
        return _follows(base_images.SYSTEM_PYTHON["ubuntu18.04"], tag)
    start = "^" if image.repository == "python" else r"(?<![a-z])py(?:thon)?_?"
    return _fact(tag, rf"{start}([23]\.\d+)(?![\d{UNKNOWN}])")


def _has_nvcc(tag: Text) -> bool | None:
    return True if "devel" in tag.chars else False if re.search(r"-(base|runtime)\b", tag.chars) else None


def _from_cuda(environment: Environment, tag: Text) -> Environment:
    cuda = _fact(tag, f"^{_VERSION}")
    part = tag.search(r"cudnn\d*")
    cudnn = None
    if part:
        major = part.chars[5:] or ("9" if cuda and cuda.version >= (12, 4) else "")
        exact = IN_IMAGE[cuda.value].cudnn if cuda and cuda.value in IN_IMAGE else ""
        cudnn = Fact(exact if exact.startswith(major) else major, part) if major else None
    is_flavour_known = re.search(r"(?:[\d.]+|cudnn\d*)-(base|runtime|devel)", tag.chars)
    return environment._replace(
        cuda=cuda,
        cudnn=cudnn,
        has_cudnn=True if part else False if is_flavour_known else None,
        has_nvcc=_has_nvcc(tag),
        is_python_known=True,
        is_system_known=True,
    )


def _from_pytorch(environment: Environment, image: Image, tag: Text) -> Environment:
    cuda, release = _fact(tag, f"cuda{_VERSION}"), _fact(tag, f"^{_VERSION}")
    torch = Torch(image.text, release and release.value, "cuda", cuda and cuda.value, is_from_base=True)
    first, past = base_images.PYTORCH_WITHOUT_CONDA
    return environment._replace(
        cuda=cuda,
        cudnn=_fact(tag, r"cudnn(\d+)"),
        has_cudnn=True,
        has_nvcc=_has_nvcc(tag),
        torch=torch,
        os="ubuntu24.04" if first <= version(tag.chars) < past else None,
        is_python_known=True,
        is_system_known=True,
    )


def _from_ngc(environment: Environment, image: Image, tag: Text) -> Environment:
    # The images for Jetson's integrated GPU follow JetPack.
    month = base_images.NGC.get(tag.chars[:5] if "igpu" not in tag.chars else "", base_images.Monthly("", "", ""))
    environment = environment._replace(cuda=_follows(month.cuda, tag))
    if image.repository != "nvidia/pytorch":
        return environment
    # NVIDIA builds torch from a commit before the release.
    release = f"{month.torch}.0a0" if month.torch else None
    torch = Torch(image.text, release, "cuda", dotted(version(month.cuda)[:2]) or None, is_from_base=True)
    return environment._replace(has_nvcc=True, has_cudnn=True, torch=torch, python=_follows(month.python, tag))


def _from_rocm(environment: Environment, image: Image, tag: Text) -> Environment:
    is_bare = image.is_bare_rocm
    rocm = _fact(tag, f"^{_VERSION}" if is_bare else f"rocm-?{_VERSION}")
    environment = environment._replace(
        rocm=rocm, has_nvcc=False, has_cudnn=False, is_system_known=True, is_python_known=is_bare
    )
    if re.search(r"pytorch|vllm|sgl|megatron|deepspeed|primus", image.repository):
        release = _fact(tag, f"pytorch[_-]?(?:release[_-])?{_VERSION}")
        torch = Torch(image.text, release and release.value, "rocm", rocm and rocm.value, is_from_base=True)
        return environment._replace(torch=torch, is_python_known=image.repository == "rocm/pytorch")
    return environment._replace(vendor=Fact(AMD, image.text))


def _operating_system(image: Image) -> str | None:
    name = f"{image.repository}:{image.tag.chars if image.tag else ''}"
    if ubuntu := re.search(r"ubuntu[:_-]?(\d\d)\.?(04|10)", name):
        return f"ubuntu{ubuntu[1]}.{ubuntu[2]}"
    if codename := re.search("|".join(_CODENAMES), name):
        return _CODENAMES[codename[0]]
    if floating := re.fullmatch(r"python:(3\.\d+)(-slim)?", name):
        return base_images.within(base_images.DEBIAN_OF_PYTHON, version(floating[1]))
    other = re.search(r"(centos|rockylinux|almalinux|ubi|debian)[:-]?(\d+)", name)
    return other[1] + other[2] if other else None
