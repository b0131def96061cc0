import re
from collections.abc import Iterator
from functools import lru_cache

from gpulint.engine.finding import NOTE, WARNING, Finding, Fix, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts.provenance import dotted
from gpulint.fixes.word_edits import appended, pin_edits, with_apt_preferences, with_dependencies
from gpulint.model.floating import drifts_harmlessly, floats, is_held_by_the_system
from gpulint.model.library_versions import cuda_of, libraries_of, names_its_cuda, sibling_pin
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project
from gpulint.model.text import UNKNOWN

_NCCL = r"libnccl2?(-(dev|devel|static))?|nccl|nvidia-nccl-cu\d+"
_TENSORRT = (
    r"(nvidia-)?tensorrt(-(cu\d+|dev|devel|libs|bindings|lean|dispatch))*"
    r"|(python3?-)?libnv(infer|onnxparsers|parsers).*"
)
_TOOLKIT = r"cuda-?toolkit"
_LIBRARIES = {"NCCL": _NCCL, "TensorRT": _TENSORRT, "CUDA": _TOOLKIT}


@rule("nvidia-package-unpinned", WARNING, fix="unsafe")
def nvidia_package_unpinned(install: Install, project: Project) -> Iterator[Finding]:
    """NCCL, TensorRT or the CUDA toolkit is installed without a version."""
    library = _library_in(install.name)
    if library is None:
        return
    if floats(install, project) and not _is_decided_by_others(install, library):
        risk = "drop your GPU or need a newer driver" if names_its_cuda(install) else "need another CUDA or driver"
        yield Finding(
            install.text,
            f"`{install.name_text}` installs whichever {library} is newest, which may {risk}",
            "Give it a version",
            _pin_toolkit(install, project) if library == "CUDA" else _pin_library(install, library, project),
            severity=NOTE if drifts_harmlessly(install, project) else None,
        )
    elif _leaves_its_libraries_floating(install) and not is_held_by_the_system(install, project):
        packages = "*tensorrt* *libnvinfer* libnvonnxparsers* libnvparsers*"
        release = install.pin.value if install.pin else None
        edits = with_apt_preferences(install, "tensorrt", packages, f"version {release}", 1001) if release else None
        yield Finding(
            install.text,
            f"`{install.name_text}` is pinned but apt takes the newest `libnvinfer` packages, which will not fit it",
            "Pin each TensorRT library to the same version, or all of them in /etc/apt/preferences.d",
            unsafe_fix("Pin the libraries in a preferences file", edits),
        )


@lru_cache(maxsize=4096)
def _library_in(package: str) -> str | None:
    return next((name for name, pattern in _LIBRARIES.items() if re.fullmatch(pattern, package)), None)


def _is_decided_by_others(install: Install, library: str) -> bool:
    group = install.group
    if install.manager == "conda" and library == "CUDA":
        has_label = any(re.search(rf"label/cuda-|{UNKNOWN}", text) for text in (*group.channels, install.text.chars))
        deciders = (*group.named("cuda-version"), *group.named("pytorch-cuda"), *group.named("cuda"))
        return has_label or any(not other.is_floating for other in deciders)
    # pip's TensorRT packages ask for one another's exact versions.
    pattern = _LIBRARIES[library] + "|tensorrt-llm|torch-tensorrt" * (library == "TensorRT")
    others = (other for other in group.installs if re.fullmatch(pattern, other.name))
    return install.is_python and (not group.is_complete or any(other.pin or other.url for other in others))


def _leaves_its_libraries_floating(install: Install) -> bool:
    if install.manager != "apt" or not install.name.startswith("tensorrt") or not install.pin:
        return False
    names = [
        *(other.name for other in install.group.installs),
        *(install.environment.system_packages if install.environment else ()),
    ]
    is_complete = install.group.is_complete and (
        not install.environment or install.is_on_host or install.environment.base_is_bare
    )
    return is_complete and not any(name.startswith("libnvinfer") for name in names)


def _pin_toolkit(install: Install, project: Project) -> Fix | None:
    cuda = cuda_of(install, project)[:2]
    if len(cuda) < 2:
        return None
    if install.manager in ("apt", "dnf"):
        edits = appended(install.name_text, f"-{cuda[0]}-{cuda[1]}")
    else:
        edits = pin_edits(install, dotted(cuda) + ".*" * install.is_python)
    return unsafe_fix(f"Pin it to CUDA {dotted(cuda)}", edits)


def _pin_library(install: Install, library: str, project: Project) -> Fix | None:
    written = sibling_pin(install, _LIBRARIES[library])
    in_image, cuda = libraries_of(install, project), cuda_of(install, project)
    if written is None and library == "NCCL" and in_image:
        if install.manager in ("apt", "dnf"):
            written = f"{in_image.nccl}-1+cuda{dotted(cuda[:2])}"
        elif install.is_python and cuda >= (12,):
            written = in_image.nccl
    # NVIDIA's runtime and devel images hold `libnccl2` at that version.
    base = install.environment.base if install.environment else None
    has_runtime = base is not None and base.family == "cuda" and "-base" not in base.text.chars
    needed = ["libnccl2"] if install.name == "libnccl-dev" and not has_runtime else []
    return unsafe_fix(f"Pin it to {written}", with_dependencies(install, needed, written, project))
