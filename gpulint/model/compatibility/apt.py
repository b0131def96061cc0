"""Whether apt's sources have one of NVIDIA's or AMD's packages."""

from __future__ import annotations

import re

from gpulint.facts import vendor_packages as facts
from gpulint.facts.distributions import ONLY_FROM_AMD, PYTHONS
from gpulint.facts.provenance import Version, dotted, version
from gpulint.files.searching import occurs
from gpulint.model.compatibility.availability import Lack
from gpulint.model.jobs import ActionStep
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install
from gpulint.model.things import Command, Thing

_FOR_A_CUDA = r"(?:cuda|libcu(?!dnn)[a-z]+|libnpp|libnv[a-z]+)(?:-(?!compat)[a-z]+)*-(1\d)-(\d)"
_ONLY_FROM_NVIDIA = rf"{_FOR_A_CUDA}|cuda|cuda-toolkit|libcudnn\d.*|libnvinfer.*"
_SIGNS_OF_A_SOURCE = r"(?i)nvidia\.c|cuda.*(keyring|repo)|cudnn.*repo|/etc/apt|add-apt-repository|\.deb\b|non-free"


def lack(install: Install) -> Lack | None:
    cuda = _cuda_in_name(install)
    if cuda and not facts.was_released(cuda):
        return Lack(f"is for CUDA {dotted(cuda)}, which was never released", "Use a release that exists")
    is_cudnn_8, last = install.name.startswith("libcudnn8"), facts.LAST_CUDA_OF_CUDNN_8
    built_for = install.pin.search(r"cuda(\d+\.\d+)", 1) if install.pin and is_cudnn_8 else None
    if built_for and version(built_for.chars) > last:
        return Lack(f"was never built: cuDNN 8 ends at `+cuda{dotted(last)}`", "Use that build, which suits CUDA 12")
    if re.fullmatch(ONLY_FROM_AMD, install.name) and _has_no_other_source(install):
        help = "Add repo.radeon.com first, or start from a `rocm/dev-ubuntu` image"
        return Lack("is only in AMD's repository, which this image does not add", help)
    is_nvidias = install.name == "nvidia-cuda-toolkit" or re.fullmatch(_ONLY_FROM_NVIDIA, install.name)
    systems = _repositories(install) if is_nvidias and install.manager == "apt" else None
    if systems is None:
        return None
    if not systems:
        return _without_repository(install)
    if is_cudnn_8 and all(system in facts.APT_CUDA and facts.APT_CUDA[system][0] > last for system in systems):
        return _lack_of_toolkit(last, systems)
    return _lack_of_toolkit(cuda, systems) if cuda else None


def _has_no_other_source(install: Install) -> bool:
    start = install.environment
    is_plain = start and start.base and start.base.family == "plain" and start.is_system_known and start.os in PYTHONS
    return bool(is_plain) and not any(history.in_same_image(install, _adds_a_source))


def _repositories(install: Install) -> set[str] | None:
    """The systems whose repository of NVIDIA's apt reads. None if it may have other sources."""
    environment = install.environment
    family = environment.base.family if environment and environment.base else None
    adding = history.in_same_image(install, _adds_a_source)
    lines = [" ".join(command.words) for command in adding if isinstance(command, Command)]
    if environment is None or any("local" in line for line in lines):
        return None
    added = {f"{name}.04" for line in lines for name in re.findall(r"repos/(ubuntu\d\d)04", line)}
    if lines and not added:
        return None
    if family == "cuda":
        return {*added, environment.os or ""}
    return added if added or (family == "plain" and environment.is_system_known) else None


def lack_in_action(step: ActionStep, cuda: Version) -> Lack | None:
    """With `method: network`, Jimver/cuda-toolkit takes the toolkit from the repository for the runner's system."""
    if len(cuda) > 1 and not facts.was_released(cuda):
        return Lack("was never released", "Use a release that exists")
    tag = re.search(r"@v0\.2\.(\d\d?)$", step.text.chars)
    if tag and len(cuda) > 2 and () < version(newest := facts.NEWEST_IN_ACTION.get(int(tag[1]))) < cuda:
        return Lack(f"is not known to this release of the action, which ends at {newest}", "Use a newer release of it")
    method, label = step.inputs.get("method"), step.runner.chars if step.runner else ""
    system = facts.UBUNTU_LATEST if label == "ubuntu-latest" else label.replace("-", "")
    return _lack_of_toolkit(cuda, {system}) if len(cuda) > 1 and method and method.chars == "network" else None


def _lack_of_toolkit(cuda: Version, systems: set[str]) -> Lack | None:
    """Whether NVIDIA's repositories for these systems all lack that CUDA."""
    if not systems or any(facts.apt_has(system, cuda) is not False for system in systems):
        return None
    first, last = facts.APT_CUDA[min(systems)]
    having = [system for system in facts.APT_CUDA if facts.apt_has(system, cuda)]
    span = f"{dotted(first)} to {dotted(last)}" if last else f"{dotted(first)} and later"
    return Lack(
        f"is not in NVIDIA's repository for {min(systems)}, which has CUDA {span}",
        f"Use {having[-1]}, or a CUDA that this system has" if having else "Use a CUDA that this system has",
    )


def _without_repository(install: Install) -> Lack | None:
    if install.name != "nvidia-cuda-toolkit":
        help = "Install NVIDIA's `cuda-keyring` first, or start from an `nvidia/cuda` image"
        return Lack("is only in NVIDIA's repository, which this image does not add", help)
    base = install.environment.base if install.environment else None
    is_debian = base is not None and base.repository in ("python", "debian")
    words = "is in Debian's `non-free`, which this image leaves off"
    return Lack(words, "Turn `non-free` on first") if is_debian else None


def _cuda_in_name(install: Install) -> Version | None:
    match = re.fullmatch(_FOR_A_CUDA, install.name)
    return (int(match[1]), int(match[2])) if match else None


def _adds_a_source(thing: Thing) -> bool:
    if not isinstance(thing, Command):
        return False
    words = [thing.program, *thing.words, *(text.chars for text in (*thing.outputs, thing.stdin) if text)]
    return occurs(_SIGNS_OF_A_SOURCE, " ".join(words))


def writes_a_source(command: Command) -> bool:
    """Whether what it prints is a line for apt's or dnf's list of sources."""
    return bool(re.search(r"(^|\s)deb\s|baseurl=|URIs:", " ".join(command.words)))
