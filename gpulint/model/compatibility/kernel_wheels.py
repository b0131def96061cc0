"""Whether bitsandbytes and flash-attn get compiled code that suits the torch beside them."""

from __future__ import annotations

from typing import NamedTuple

from gpulint.facts import companions, link_pages
from gpulint.facts import kernel_wheels as facts
from gpulint.facts import torch as torch_facts
from gpulint.facts.pairs import Newer
from gpulint.facts.provenance import dotted, padded, version
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.pairings import arrival_of
from gpulint.model.packages.installs import Install
from gpulint.model.packages.torch_choice import has_only_public_indexes
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Setting


class Misfit(NamedTuple):
    """`words` continue a sentence that starts with the requirement. `instead` is a release that fits."""

    words: str
    instead: str
    torch_at: Text
    is_certain: bool


def misfit_of(project: Project, install: Install) -> Misfit | None:
    question = {"bitsandbytes": _missing_library, "flash-attn": _bad_wheel}.get(install.name)
    if not (question and install.is_python and choices.is_from_an_index(install) and has_only_public_indexes(install)):
        return None
    return question(project, install) if choices.is_final(install) else None


def _is_set(project: Project, name: str) -> bool:
    return any(setting.name == name for setting in project.complete.all(Setting))


def _missing_library(project: Project, install: Install) -> Misfit | None:
    release, torch = choices.newest(install), choices.final_torch_build(install)
    if not torch or torch.build != "cuda" or release < facts.BITSANDBYTES_FOLLOWS_TORCH:
        return None
    cuda = version(torch.toolkit)[:2]
    if not cuda and not torch.version:
        latest = torch_facts.RELEASES[max(torch_facts.RELEASES)].default_cuda
        since = min(minor for minor, row in torch_facts.RELEASES.items() if row.default_cuda == latest)
        cuda = version(latest) if arrival_of(project, install, Newer("torch", since, (3, 10))) else ()
    first = companions.BITSANDBYTES_FOR.get(torch_facts.cuda_variant(cuda), ())
    # 0.45.0 has the library for CUDA 12.6, and a pair of its own.
    if release >= first or (release, cuda) == ((0, 45, 0), (12, 6)) or _is_set(project, "BNB_CUDA_VERSION"):
        return None
    whose = "the torch beside it" if torch.toolkit else "the newest torch"
    locked = f"is locked at {install.version}, which " if install.decided_by and install.version else ""
    words = f"{locked}has no library for CUDA {dotted(cuda)}, which {whose} is built for"
    return Misfit(words, dotted(first), torch.at, bool(torch.toolkit) and not install.is_on_host)


def _bad_wheel(project: Project, install: Install) -> Misfit | None:
    torch, release = choices.final_torch_build(install), choices.newest(install)
    if not (torch and torch.version and torch.toolkit and torch.build == "cuda"):
        return None
    base = install.environment.base if install.environment else None
    if torch.is_from_base and not (base and base.family == "pytorch"):
        return None
    held = padded(version(torch.version))
    for row in facts.BAD_FLASH_ATTN:
        if not row.holds(release, held):
            continue
        if row.only_with_old_abi and link_pages.has_new_abi(held, version(torch.toolkit)[:2]):
            continue
        if not (_is_set(project, "FLASH_ATTENTION_FORCE_BUILD") or choices.may_be_satisfied(install)):
            words = f"downloads a wheel that fails to import beside torch {torch.version}, with an undefined symbol"
            return Misfit(words, row.instead, torch.at, install.pin is not None and not install.is_on_host)
    return None
