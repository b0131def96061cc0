"""Whether an image gets CUDA libraries from somewhere other than its base."""

from __future__ import annotations

import re
from collections.abc import Iterator
from operator import eq

from gpulint.facts import torch as facts
from gpulint.facts.provenance import Version, version
from gpulint.model.images.stages import StageCopy
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install, canonical
from gpulint.model.things import Command, Thing

CUDA = "CUDA"
CUDNN = "cuDNN"

_COPIED = r"(?i)libcu|libnv|cudnn|/cuda[\d.-]*(/|$)|^/usr(/local|/lib|/lib64)?/?$|linux-gnu/?$|^/$"
_BY_HAND = ("COPY", "ADD", "dpkg", "rpm", "tar", "cp")


def suppliers(thing: Thing, library: str, *needed: int) -> Iterator[Thing]:
    """What is installed or copied, before or after `thing`, and may bring that major, or minor."""
    return history.in_same_image(thing, _supplies, library, needed)


def may_be_supplied(thing: Thing, library: str, *needed: int) -> bool:
    return any(suppliers(thing, library, *needed))


def _supplies(thing: Thing, library: str, needed: Version) -> bool:
    if isinstance(thing, Install):
        return _brings(thing, library, needed)
    if isinstance(thing, StageCopy):
        return any(re.search(_COPIED, source.chars) for source in thing.sources)
    copied = thing.words if isinstance(thing, Command) and thing.program in _BY_HAND else []
    return any(re.search(r"(?i)libcu|cudnn", word) for word in copied if not word.startswith("--"))


def _brings(install: Install, library: str, needed: Version) -> bool:
    name, major = install.name, needed[0]
    if install.manager == "conda":
        if name in ("cudatoolkit", "cudnn") and install.version:
            is_that_library = (name == "cudnn") == (library == CUDNN)
            return is_that_library and all(map(eq, version(install.version), needed))
        return bool(re.search("cud|torch|tensorflow", name))
    if not install.is_python:
        # `libcudnn9-cuda-12`, `cuda-cudart-12-4`, Ubuntu's `libcudart11.0`
        cuda = rf"^(cuda|libcu(?!dnn)).*-({major}\b|\W)|^libcudart{major}|^nvidia-cuda-toolkit"
        return bool(re.search(rf"cudnn({major}|(?!\d))" if library == CUDNN else cuda, name))
    if name in ("torch", *facts.COMPANIONS, *facts.PIN_TORCH):
        return _torch_brings(install, library, major)
    if any(re.fullmatch(r"and-cuda|ctk|cudnn|cuda\d*(-pip)?", canonical(extra.chars)) for extra in install.extras):
        return True
    if library == CUDNN:
        return name.startswith("nvidia-cudnn-cu") and version(install.version)[:1] in ((), (major,))
    return bool(re.fullmatch(rf"cuda-toolkit|nvidia-(cuda-runtime|cublas)(-cu{major})?", name))


def _torch_brings(install: Install, library: str, major: int) -> bool:
    """A process that has imported torch finds the libraries of its wheel."""
    torch = install.group.after.torch if install.group.after else None
    if torch is None:
        return True
    if torch.build not in ("cuda", None):
        return False
    if library == CUDNN:
        return facts.cudnn_of(version(torch.version)) == major if torch.version else major >= 9
    return version(torch.toolkit)[:1] == (major,) if torch.toolkit else major >= 12 or not install.is_floating
