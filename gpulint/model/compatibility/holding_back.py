"""What keeps an open requirement from the newest releases of its package."""

from __future__ import annotations

from gpulint.facts import pairs, releases
from gpulint.facts.pairs import Newer
from gpulint.facts.provenance import version
from gpulint.model.compatibility import bounds, choices
from gpulint.model.packages.channels import ANACONDA, channels, searches_conda_forge
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project

# What PyTorch's images hold of the packages in the pairs.
_IN_PYTORCH_IMAGES = ("numpy", "setuptools", "mkl", "torch", "torchvision", "torchaudio")


def is_held_back(project: Project, source: Install, newer: Newer) -> bool:
    """Whether anything may keep the newer releases out. `source` names the package, or depends on it."""
    groups = [source.group, *choices.groups_after(source)]
    if any(newer.name in group.constrained or group.is_locked or not group.is_complete for group in groups):
        return True
    if source.group.takes_the_lowest or _is_kept_by_openmp(source, newer):
        return True
    if _has_old_python(project, source, newer) or _is_bounded_by_another(project, source, newer):
        return True
    if source.is_on_host:
        # On somebody's machine, the project's other lists and instructions may go into the same environment.
        named = (one for one in project.complete.all(Install) if one.name == newer.name)
        return any(choices.newest(one) < newer.since for one in named)
    return _may_be_in_base(source, newer) and not (source.name == newer.name and source.is_upgraded)


def _is_kept_by_openmp(source: Install, newer: Newer) -> bool:
    if newer.name != "mkl" or not searches_conda_forge(source.group) or {*ANACONDA} & {*channels(source.group)}:
        return False
    return any(choices.oldest(one) >= pairs.PYTORCH_CAPS_OPENMP for one in source.group.named("pytorch"))


def _may_be_in_base(source: Install, newer: Newer) -> bool:
    environment = source.environment
    if environment and environment.base and environment.base.family == "pytorch":
        return newer.name in _IN_PYTORCH_IMAGES
    return not (environment and environment.base_is_bare)


def _is_bounded_by_another(project: Project, source: Install, newer: Newer) -> bool:
    known = [bound for bound in pairs.OTHER_BOUNDS if bound.other == newer.name and bound.limit <= newer.since]
    others = choices.beside(source, *sorted({bound.name for bound in known}))
    if any(bound.name == other.name and bound.holds(choices.newest(other)) for other in others for bound in known):
        return True
    top = bounds.ceiling_from_others(project, source, newer.name)
    return bounds.release_taken(project, source, newer.name, top) < newer.since


def _has_old_python(project: Project, install: Install, newer: Newer) -> bool:
    pythons = choices.possible_pythons(project, install)
    if install.manager == "conda":
        # Reports of the newest MKL from Anaconda's own channel start at Python 3.10.
        python = min([version(one.version) for one in install.group.named("python")] or pythons, default=())
        return not searches_conda_forge(install.group) and python < (3, 10)
    if pythons or install.group.pythons:
        return (min(pythons) if pythons else max(install.group.pythons)) < newer.python
    # A pinned framework may have no wheel for a Python that is new enough.
    later = [(3, minor) for minor in range(newer.python[-1], 20)]
    pinned = (choices.published(one) for one in choices.beside(install, *releases.packages()) if one.pin)
    return any(found and not any(one.has_wheel(python) for one in found for python in later) for found in pinned)
