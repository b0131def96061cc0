from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding, links_to
from gpulint.engine.rule import rule
from gpulint.model.compatibility.lists import NVIDIA_LIBRARY, is_cuda_only, rocm_alternative
from gpulint.model.images.references import AMD
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install
from gpulint.model.packages.markers import surely_applies_on_linux
from gpulint.model.things import Command, Thing

_TOOLS = {"nvcc": "hipcc", "nvidia-smi": "amd-smi"}
_TOOLKIT = r"cuda|cuda-(?!keyring).*|cudatoolkit.*|nvidia-cuda-toolkit|nvhpc.*|hip.*-nvidia"


@rule("cuda-in-rocm-image", ERROR)
def cuda_in_rocm_image(install: Install) -> Iterator[Finding]:
    """A ROCm image gets a wheel, or runs a tool, that works only with CUDA."""
    environment = install.environment
    if not (environment and environment.vendor and environment.is_for(AMD) and is_cuda_only(install)) or install.url:
        return
    if not (surely_applies_on_linux(install) and install.group.changes_environment):
        return
    if _wants_cuda(install) or history.is_uninstalled_later(install):
        return
    alternative = rocm_alternative(install)
    yield Finding(
        install.text,
        f"`{install.text}` works only with CUDA, but the image is for ROCm",
        f"Install {alternative} instead" if alternative else "Leave it out of this image",
        related=links_to(environment.vendor.at, "the image is for ROCm"),
        # A library that nothing loads only takes up room.
        severity=WARNING if re.fullmatch(NVIDIA_LIBRARY, install.name) else None,
    )


@cuda_in_rocm_image.also(programs=_TOOLS)
def _tool(command: Command) -> Iterator[Finding]:
    environment = command.environment
    if command.may_fail or not (environment and environment.vendor and environment.is_for(AMD)):
        return
    if environment.has_nvcc is False and not _wants_cuda(command):
        yield Finding(
            command.text,
            f"`{command.program}` is one of NVIDIA's tools, but the image is for ROCm",
            f"Use `{_TOOLS[command.program]}`",
            related=links_to(environment.vendor.at, "the image is for ROCm"),
        )


def _wants_cuda(thing: Thing) -> bool:
    """Whether the image gets a CUDA toolkit as well, earlier or later."""
    return any(history.in_same_image(thing, _brings_a_toolkit))


def _brings_a_toolkit(thing: Thing) -> bool:
    if isinstance(thing, Install):
        return not thing.is_python and bool(re.fullmatch(_TOOLKIT, thing.name))
    words = [thing.program, *thing.words] if isinstance(thing, Command) else []
    return bool(re.search(r"/usr/local/cuda|cuda_\S+\.run", " ".join(words)))
