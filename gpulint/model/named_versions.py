"""The CUDA, cuDNN, ROCm and torch versions that images, packages, paths and addresses name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gpulint.facts import torch as torch_facts
from gpulint.facts.provenance import Version, version
from gpulint.model.environments import Environment
from gpulint.model.images.bases import environment_from
from gpulint.model.images.references import Image
from gpulint.model.jobs import ActionStep
from gpulint.model.library_versions import ROCM_REPOSITORY, is_cudnn, is_sdk_wheel
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.text import UNKNOWN, Text
from gpulint.model.things import Setting

# A version that an unknown piece continues is not whole.
_END = rf"(?![\d{UNKNOWN}]|\.[\d{UNKNOWN}])"
_RELEASE = rf"(?P<release>\d+\.\d+(?:\.\d+)?){_END}"
_BUILD = rf"(cu\d{{2,3}}|rocm\d+\.\d+(?:\.\d+)?){_END}"
CONDA_TOOLKITS = ("cuda", "cuda-version", "cuda-toolkit", "cudatoolkit", "pytorch-cuda", "cuda-nvcc", "cuda-runtime")
MINOR_IN_NAME = r"^(?:cuda|lib(?:cu|npp|nv)|cudnn|nsight)[a-z\d-]*?-(\d\d?-\d)$"
MAJOR_IN_NAME = r"(?:[-_]cu|[-_]cuda-?|^cuda-toolkit-)(1\d)(?:x|\d)?(?:[-_]|$)"
ROCM_IN_NAME = r"^(?:roc|hip|rccl|miopen)[a-z-]*(\d+\.\d+\.\d+)$"


class Mention(NamedTuple):
    """`numbers` has as many parts as the text tells."""

    component: str
    numbers: Version
    at: Text

    def agrees_with(self, other: Version) -> bool:
        """As far as both go: 12.4 agrees with 12.4.1."""
        return all(own == theirs for own, theirs in zip(self.numbers, other, strict=False))


def _rocm_release(at: Text) -> Mention:
    """AMD calls 6.4.0 `6.4`."""
    return Mention("rocm", (*version(at.chars), 0)[:3], at)


def in_image(image: Image) -> Iterator[Mention]:
    held = environment_from(image)
    cuda = held.last_cuda
    rocm = held.last_rocm
    if cuda:
        yield Mention("cuda", cuda.version, cuda.at)
    if held.cudnn:
        yield Mention("cudnn", held.cudnn.version, held.cudnn.at)
    if rocm:
        yield _rocm_release(rocm.at) if image.is_bare_rocm else Mention("rocm", rocm.version, rocm.at)
    if held.torch and (release := version(held.torch.version)):
        yield Mention("torch", release[: 2 if image.family == "ngc" else 3], image.tag or image.text)


def in_toolkits(environment: Environment) -> Iterator[Mention]:
    """What it holds by any means, such as `module load`."""
    for component, fact in (("cuda", environment.cuda), ("rocm", environment.rocm)):
        if fact:
            yield Mention(component, fact.version, fact.at)


def in_package(install: Install) -> Iterator[Mention]:
    name, pin = install.name_text, install.pin
    # The compatibility package is there to bring a newer driver interface than the toolkit's.
    if "compat" in install.name:
        return
    extras = (extra.search(r"^cu(?:da)?(1\d)", 1) for extra in install.extras)
    if minor := name.search(MINOR_IN_NAME, 1):
        yield Mention("cuda", version(minor.chars.replace("-", ".")), minor)
    # A library that is built for one minor serves its whole major.
    elif major := name.search(MAJOR_IN_NAME, 1) or (pin and pin.search(r"[+.]cuda(\d\d)\.", 1)) or next(extras, None):
        yield Mention("cuda", version(major.chars), major)
    if pin and (release := version(install.version)):
        yield from _in_pin(install, pin, release)
    elif is_cudnn(install) and (cudnn := name.search(r"^(?:lib)?cudnn(\d+)", 1)):
        yield Mention("cudnn", version(cudnn.chars), cudnn)
    if not install.is_python and (rocm := name.search(ROCM_IN_NAME, 1)):
        yield _rocm_release(rocm)
    for written in filter(None, (pin, install.url) if install.is_python else ()):
        yield from _torch_builds(written, r"(?:\+|%2B)")


def _in_pin(install: Install, pin: Text, release: Version) -> Iterator[Mention]:
    if is_cudnn(install):
        yield Mention("cudnn", release, pin)
    elif is_sdk_wheel(install):
        yield Mention("rocm", release, pin)
    elif install.name in ("torch", "pytorch"):
        yield Mention("torch", release, pin)
    elif install.name in CONDA_TOOLKITS and install.manager == "conda":
        yield Mention("cuda", release[:2], pin)
    elif install.name in ("cuda", "cuda-toolkit") and install.manager != "conda":
        yield Mention("cuda", release[:3], pin)


def in_action(step: ActionStep) -> Iterator[Mention]:
    release = step.inputs.get("cuda") if step.text.chars.lower().startswith("jimver/cuda-toolkit@") else None
    if release and release.is_known and version(release.chars):
        yield Mention("cuda", version(release.chars), release)


def indexes_of(group: InstallGroup, installs: Iterable[Install]) -> list[Text]:
    """The group's own, and those that these of its installs name for themselves."""
    sources = (source for install in installs if install.group is group for source in install.sources)
    return [index for index in (*group.indexes.all, group.indexes.torch_backend, *sources) if index]


def in_index(index: Text) -> Iterator[Mention]:
    return in_address(index) if "radeon" in index.chars else _torch_builds(index, r"(?:^|[/+_]|%2B)")


def _torch_builds(text: Text, before: str) -> Iterator[Mention]:
    """`cu124` and `rocm6.2.4` stand for a whole minor release."""
    for build in text.find_all(before + _BUILD, 1):
        yield Mention(
            "cuda" if build.chars.startswith("cu") else "rocm", torch_facts.toolkit_of(build.chars)[:2], build
        )


def in_address(text: Text) -> Iterator[Mention]:
    if "://" not in text.chars:
        return
    # From ROCm 7 on, the driver's folders have numbers of their own, starting at 25.
    folders = text.find_all(ROCM_REPOSITORY + rf"(?:rocm-rel-)?{_RELEASE}(?!\S*\.(?:key|gpg))", "release")
    yield from (_rocm_release(at) for at in folders if version(at.chars) < (20,))
    for at in text.find_all(rf"nvidia\.(?:com|cn)/compute/cuda/{_RELEASE}", "release"):
        yield Mention("cuda", version(at.chars), at)
    for at in text.find_all(rf"nvidia\.(?:com|cn)/\S*cudnn(?:/v?|-linux-\w+-){_RELEASE}", "release"):
        yield Mention("cudnn", version(at.chars), at)


def in_paths(text: Text) -> Iterator[Mention]:
    """Where the vendors' own packages put a toolkit, and NVIDIA's conda channel for one release."""
    for component, folder in (("cuda", "/usr/local/cuda-"), ("cuda", "nvidia/label/cuda-"), ("rocm", "/opt/rocm-")):
        for at in text.find_all(rf"{folder}(\d+(?:\.\d+)*){_END}", 1) if folder in text.chars else ():
            yield Mention(component, version(at.chars), at)


def in_variable(setting: Setting) -> Iterator[Mention]:
    """One that is named for a version, such as `CUDA_VERSION`, and holds nothing else."""
    named = re.fullmatch(r"(?:py)?(cuda|rocm|torch)(_?ver(sion)?)?(_short|_full)?", setting.name.lower())
    if named and re.fullmatch(r"\d+\.\d+(\.\d+)?", setting.text.chars):
        yield Mention(named[1], version(setting.text.chars), setting.text)


def culprit(word: Text, part: Text | None) -> Text:
    """The whole word if it is written in one place, else the part of it that is wrong."""
    routes = {piece.via for piece in word.pieces}
    return part if part and len(routes) > 1 else word
