"""Which release an installer takes for a requirement, and what ends up beside it."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import lru_cache

from gpulint.facts import releases
from gpulint.facts.provenance import OPEN, Version, ceiling, floor
from gpulint.model.environments import Torch
from gpulint.model.packages import history
from gpulint.model.packages.installs import Dependency, Install, InstallGroup, admits
from gpulint.model.packages.markers import go_together, surely_applies_on_linux
from gpulint.model.packages.pythons import declared_pythons, pythons_for
from gpulint.model.packages.torch_choice import DEFAULT, choose, offers
from gpulint.model.project import Project
from gpulint.model.things import Thing
from gpulint.model.timeline import Test


def newest(install: Install) -> Version:
    """The top of its range, which is what an installer tries first. OPEN if nothing bounds it."""
    return min([ceiling(operator, bound.chars) for operator, bound in install.limits], default=OPEN)


def oldest(install: Install) -> Version:
    return max((floor(limit.operator, limit.version.chars) for limit in install.limits), default=())


def exact(install: Install) -> Version | None:
    """The one release that a Python requirement admits."""
    return newest(install) if install.is_python and install.version and oldest(install) == newest(install) else None


def described(install: Install) -> str:
    """For a message: the requirement, or the package that a lock or another requirement brings."""
    if not isinstance(install, Dependency):
        return f"`{install.text}`"
    package = f"{install.name} {install.version}" if install.version else install.name
    return f"the {package} that `{install.brought_by.text}` brings" if install.brought_by else f"the locked {package}"


def is_from_an_index(install: Install) -> bool:
    """Whether its own limits, which are all known, choose among the releases of an index on Linux."""
    is_chosen_here = install.url is None and install.is_version_known and not install.is_left_to_a_lock
    return is_chosen_here and install.group.changes_environment and surely_applies_on_linux(install)


def is_only_from_pypi(install: Install) -> bool:
    return install.group.indexes.is_known and all(offer.variant == DEFAULT for offer in offers(install))


def searches_pypi(install: Install) -> bool:
    """Whether PyPI competes for it, so that a newer release there wins."""
    return install.group.indexes.is_known and any(offer.variant == DEFAULT for offer in offers(install))


def published(install: Install) -> list[releases.Release]:
    """The releases on PyPI that it admits."""
    specifier = install.specifier
    return [] if specifier is None else _published(install.name, specifier)


@lru_cache(maxsize=1024)
def _published(name: str, specifier: str) -> list[releases.Release]:
    return [one for one in releases.of(name) if admits(specifier, one.text)]


def possible_pythons(project: Project, install: Install) -> frozenset[Version]:
    """The environment's Python, or on a machine that is not described, those that the project sets up elsewhere."""
    return pythons_for(install) or (declared_pythons(project) if install.is_on_host else frozenset())


def is_certain(thing: Thing) -> bool:
    """False in a branch that may not be taken."""
    return thing.environment is None or not thing.environment.is_in_branch


def beside(install: Install, *names: str) -> list[Install]:
    """The installs of these packages, in order, that may end up in one environment with it."""
    return beside_passing(install, names, bool)


def beside_passing(install: Install, names: tuple[str, ...], test: Test, *arguments: Hashable) -> list[Install]:
    """Those that pass `test(other, *arguments)`, which is asked once however many installs an image has."""
    own = [other for name in names for other in install.group.distinct(name) if go_together(install, other)]
    own = [other for other in own if test(other, *arguments)]
    in_the_image = dict.fromkeys(history.installs_beside(install, names, test, *arguments))
    found = [
        one for one in in_the_image if one.group.changes_environment and (one.group is not install.group or one in own)
    ]
    return found + [other for other in own if other not in found]


def surely_meet(one: Install, other: Install) -> bool:
    """Whether both get installed, and into the same environment."""
    if one.group is other.group:
        return True
    return is_certain(one) and is_certain(other) and not history.has_several_environments(one)


def is_final(install: Install) -> bool:
    """Whether no later step removes the package or chooses it anew."""
    is_replaced = any(history.installs_after(install, install.name, only=_chooses_anew))
    return not is_replaced and not history.is_uninstalled_later(install)


def _chooses_anew(install: Install) -> bool:
    return not install.is_bare or install.group.replaces_what_is_there


def may_be_there(install: Install) -> bool:
    """Whether the base image or an earlier step may have the package, so that pip would not look for it."""
    environment = install.environment
    has_full_base = not install.is_on_host and not (environment and environment.base_is_bare)
    is_kept = has_full_base and not install.group.replaces_what_is_there
    return is_kept or history.may_be_installed_already(install)


def may_be_satisfied(install: Install) -> bool:
    """As `may_be_there`, for a package that PyTorch's images lack or hold at a release that is known."""
    environment = install.environment
    torch = environment.torch if environment else None
    if torch and install.name == "torch" and torch.version:
        return install.allows(torch.version) is not False
    is_pytorch_image = environment and environment.base and environment.base.family == "pytorch"
    if is_pytorch_image and not install.name.startswith(("torch", "triton")):
        return history.may_be_installed_already(install)
    return may_be_there(install) or (torch is not None and install.name == "torch")


def torch_after(group: InstallGroup) -> Torch | None:
    return group.after.torch if group.after else None


def final_torch(thing: Thing) -> Torch | None:
    """The torch that its environment ends up with."""
    end = thing.environment.history.environment if thing.environment and thing.environment.history else None
    return end.torch if end else None


def final_torch_build(thing: Thing) -> Torch | None:
    """As `final_torch`, on a machine that had no torch before."""
    torch = final_torch(thing)
    end = thing.environment.history.environment if thing.environment and thing.environment.history else None
    request = end.python_packages.get("torch") if end and end.is_host else None
    return choose(request) if torch and not torch.build and request and request.text is torch.at else torch


def groups_after(thing: Thing) -> Iterator[InstallGroup]:
    later = history.after(thing, isinstance, InstallGroup)
    return (group for group in later if isinstance(group, InstallGroup))


def pips_before(group: InstallGroup) -> list[Install]:
    """The earlier installs that choose a release of pip itself."""
    later = set(history.after(group, _chooses_pip))
    pips = (one for one in history.in_same_image(group, _chooses_pip) if one not in later)
    return [one for one in pips if isinstance(one, Install) and one.group is not group]


def _chooses_pip(thing: Thing) -> bool:
    return (
        isinstance(thing, Install) and thing.name == "pip" and bool(thing.limits or thing.group.replaces_what_is_there)
    )
