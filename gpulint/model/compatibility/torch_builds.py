"""Whether a package suits the build of torch beside it, and whether installing it leaves that build in place."""

from __future__ import annotations

from typing import NamedTuple

from gpulint.facts import companions, link_pages, releases
from gpulint.facts import torch as facts
from gpulint.facts.provenance import version
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.prebuilt import Prebuilt, prebuilt
from gpulint.model.environments import Torch
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install
from gpulint.model.packages.markers import surely_applies_on_linux
from gpulint.model.packages.torch_choice import local_variant, offers
from gpulint.model.project import Project
from gpulint.model.text import Text

# Their newest releases require a recent torch, which pip then installs too.
_BRING_A_NEW_TORCH = ("torchvision", "torchaudio", "xformers", "vllm")


class OtherBuild(NamedTuple):
    at: Text
    built_for: str
    torch: Torch
    is_from_pypi: bool = False


def other_build(project: Project, install: Install) -> OtherBuild | None:
    built = prebuilt(install) if install.is_python else None
    if not (built or (install.is_python and install.name in companions.BUILT_FOR_TORCH)):
        return None
    torch = _torch_beside(install)
    if torch is None or torch.build not in ("cuda", "rocm") or not _stays(install):
        return None
    if built:
        is_other_abi = _has_other_abi(install, built, torch)
        words = f"CUDA {built.cuda}" if _is_other_cuda(built.cuda, torch) else "the other C++ ABI" * is_other_abi
        return OtherBuild(built.at, words, torch) if words else None
    if local := local_variant(install):
        cuda = facts.toolkit_of(local.chars)[0] if local.chars.startswith("cu") else None
        is_other = _is_other_cuda(cuda, torch) or (local.chars.startswith("rocm") and torch.build == "cuda")
        return OtherBuild(install.text, local.chars, torch) if is_other and torch.at is not install.text else None
    cuda = companions.cuda_on_pypi(install.name, choices.newest(install), install.pin.chars if install.pin else "")
    if not (_is_other_cuda(cuda, torch) and choices.is_from_an_index(install) and choices.is_only_from_pypi(install)):
        return None
    is_taken = not choices.may_be_there(install) if install.pin else _takes_the_newest(project, install, torch)
    return OtherBuild(install.text, f"CUDA {cuda} on PyPI", torch, True) if is_taken else None


def _torch_beside(install: Install) -> Torch | None:
    """On their own, the newest torchaudio and torchcodec leave a torch that they accept as it is."""
    family = ("torch", *companions.BUILT_FOR_TORCH)
    is_alone = all(
        one.name in companions.CUDA_ON_PYPI or one.name not in family or (one.name == "torch" and one.is_bare)
        for one in install.group.packages
    )
    if install.name in companions.CUDA_ON_PYPI and is_alone and install.environment and not install.is_upgraded:
        return install.environment.torch
    return choices.torch_after(install.group)


def _is_other_cuda(major: int | None, torch: Torch) -> bool:
    return bool(major and (torch.build == "rocm" or (torch.toolkit and version(torch.toolkit)[0] != major)))


def _has_other_abi(install: Install, built: Prebuilt, torch: Torch) -> bool:
    base = install.environment.base if install.environment else None
    is_official = not torch.is_from_base or (base is not None and base.family == "pytorch")
    if built.has_new_abi is None or not (is_official and torch.version and torch.toolkit):
        return False
    return built.has_new_abi != link_pages.has_new_abi(version(torch.version), version(torch.toolkit))


def _takes_the_newest(project: Project, install: Install, torch: Torch) -> bool:
    """Beside a torch that its own command chooses, that is for companion-floats to tell."""
    environment = install.environment
    if not environment or environment.torch != torch or history.may_be_installed_already(install):
        return False
    # NVIDIA's images have neither torchaudio nor torchcodec.
    is_ngc = environment.base is not None and environment.base.family == "ngc"
    has_new_python = min(choices.possible_pythons(project, install), default=(3, 10)) >= (3, 10)
    is_pushed_out = install.name in _BRING_A_NEW_TORCH and () < version(torch.version) < (2, 11)
    return has_new_python and (is_ngc or not (is_pushed_out or choices.may_be_there(install)))


def torch_pushed_out(project: Project, install: Install) -> Torch | None:
    """The pinned torch that pip replaces to suit the newest release of an open requirement."""
    torch, group = install.environment.torch if install.environment else None, install.group
    if not (
        install.name in _BRING_A_NEW_TORCH and install.is_python and install.is_floating and torch and torch.version
    ):
        return None
    if (
        "--no-deps" in group.flags
        or group.is_constrained
        or not (group.is_complete and (choices.is_only_from_pypi(install) or _index_is_ahead(install, torch)))
    ):
        return None
    if any(not other.is_floating for name in ("torch", *companions.BUILT_FOR_TORCH) for other in group.named(name)):
        return None
    is_in_base = torch.is_from_base and install.name in facts.COMPANIONS and not install.is_upgraded
    if is_in_base or history.may_be_installed_already(install) or not _stays(install):
        return None
    held, python = version(torch.version), min(choices.possible_pythons(project, install), default=None)
    last = releases.newest("torch", python) if python else None
    needed = companions.torch_for(install.name, releases.of(install.name)[-1].text)
    is_newest = (
        (last and last.numbers[:2] <= held[:2]) or (needed and needed.holds(held)) or held >= facts.releases()[-1]
    )
    return None if is_newest else torch


def _index_is_ahead(install: Install, torch: Torch) -> bool:
    variants = [offer.variant for offer in offers(install)] if install.name == "xformers" else []
    return len(variants) == 1 and version(torch.version) < companions.XFORMERS_ON_INDEX.get(variants[0] or "", ())


def _stays(install: Install) -> bool:
    """Whether it and torch remain as they are after this command."""
    later = history.installs_after(install, "torch", *facts.PIN_TORCH)
    return (
        surely_applies_on_linux(install)
        and choices.is_final(install)
        and all(other.name == "torch" and other.is_floating and not other.is_upgraded for other in later)
        and not history.has_several_environments(install)
    )
