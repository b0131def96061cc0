"""Whether a wheel that is installed can load its libraries."""

from __future__ import annotations

import re

from gpulint.facts import loading as facts
from gpulint.facts.provenance import version
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.availability import Lack
from gpulint.model.environments import Environment
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install
from gpulint.model.things import Command, Thing

JUDGED = ("torch", *facts.EXECUTABLE_STACK)


def failure_of(install: Install) -> Lack | None:
    environment = install.environment
    if not (environment and choices.is_from_an_index(install) and choices.is_final(install)):
        return None
    if install.name == "torch":
        return _locked_without_libraries(install, environment) or _without_nvrtc(install, environment)
    first, below = facts.EXECUTABLE_STACK[install.name]
    is_refused = environment.os in facts.REFUSE_EXECUTABLE_STACK and first <= choices.newest(install) < below
    is_allowed = environment.history is not None and "GLIBC_TUNABLES" in environment.history.variables
    if is_allowed or not (is_refused and environment.ships) or _is_mended(install, "execstack"):
        return None
    words = "asks for an executable stack, which the glibc of Debian 13 refuses, so importing it fails"
    return Lack(
        words, "Use a newer release, or an image of `bookworm`", cause=environment.base and environment.base.text
    )


def _locked_without_libraries(torch: Install, environment: Environment) -> Lack | None:
    """Poetry reads the metadata of one wheel of a release, and for some of torch's that one named no libraries."""
    group = torch.group
    if not (group.is_locked and group.is_complete and torch.manager == "poetry" and choices.is_only_from_pypi(torch)):
        return None
    has_toolkit = environment.cuda or not (torch.is_on_host or environment.base_is_bare)
    if has_toolkit or environment.machine or "+" in str(torch.pin) or _is_mended(torch, r"nvidia|cud(a|nn)"):
        return None
    if version(torch.version) < facts.TORCH_NEEDS_NVIDIA_WHEELS_FROM:
        return None
    if any(one.name.startswith("nvidia-cu") for one in group.packages):
        return None
    words = "gets no CUDA libraries from the lock, so on Linux its import fails unless the machine has them"
    return Lack(words, "Lock another release of torch, or take it from PyTorch's index", is_certain=False)


def _without_nvrtc(install: Install, environment: Environment) -> Lack | None:
    end = environment.history.environment if environment.history else None
    torch = end.torch if end and environment.ships and end.has_nvcc is False else None
    if not torch or torch.at is not install.text or torch.build != "cuda":
        return None
    is_affected = ((*version(torch.version), 0)[:3], version(torch.toolkit)) == facts.TORCH_OPENS_NVRTC
    if not is_affected or _is_mended(install, "nvrtc|libraries-dev"):
        return None
    words = "opens `libnvrtc.so` for a convolution, which neither it nor the image has, unless that is added later"
    return Lack(words, "Link that name to the libnvrtc in `torch/lib`, or use a newer torch", is_certain=False)


def _is_mended(install: Install, pattern: str) -> bool:
    return any(history.in_same_image(install, _names, pattern))


def _names(thing: Thing, pattern: str) -> bool:
    return isinstance(thing, Command) and bool(re.search(pattern, " ".join([thing.program, *thing.words])))
