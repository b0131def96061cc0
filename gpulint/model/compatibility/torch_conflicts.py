"""Whether a package meets a release of torch that it does not go with."""

from __future__ import annotations

from typing import NamedTuple

from gpulint.facts import companions
from gpulint.facts import torch as facts
from gpulint.facts.dependencies import NEEDS
from gpulint.facts.provenance import version
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.torch_needs import Need, need_of, torch_releases
from gpulint.model.packages import history
from gpulint.model.packages.installs import Dependency, Install
from gpulint.model.packages.markers import go_together, surely_applies_on_linux
from gpulint.model.packages.torch_choice import choose
from gpulint.model.text import Text


class Conflict(NamedTuple):
    """`installs` all have the one fault, and `need` is the first one's. `other_side` is a clause for a message."""

    installs: list[Install]
    need: Need
    torch_at: Text
    release: str | None
    other_side: str
    # The installer does not refuse, but puts another torch in the place of this one.
    is_replaced: bool = False
    can_repin: bool = True


def conflict_of(install: Install) -> Conflict | None:
    need = need_of(install)
    if need is None or (need.is_only_metadata and "--no-deps" in install.group.flags):
        return None
    named = install.group.distinct("torch" if install.is_python else "pytorch")
    torches = [one for one in named if one.limits and not isinstance(one, Dependency) and go_together(install, one)]
    if torches and all(_clashes(torch, install, need) for torch in torches):
        return _with_named(install, need, torches[0])
    found = None if torches else _with_another_companion(install, need)
    return found or (None if need.is_only_metadata else _across_commands(install, need))


def _clashes(torch: Install, install: Install, need: Need) -> bool:
    releases = torch_releases(torch)
    if "conda-forge" in install.group.channels:
        # conda-forge builds a companion for a whole minor release of torch.
        releases = [one for one in facts.releases() if any(one[:2] == release[:2] for release in releases)]
    is_past_the_table = facts.releases()[-1] in releases and not torch.pin and not install.pin
    if not releases or is_past_the_table or any(map(need.may_fit, releases)):
        return False
    if not need.is_only_metadata:
        return True
    # Every CUDA build pins the same triton, but the table has only the NVIDIA wheels of PyPI's.
    return choose(torch).build == "cuda" and (
        install.name == "triton" or (choices.is_only_from_pypi(torch) and "+" not in torch.text.chars)
    )


def _with_named(install: Install, need: Need, torch: Install) -> Conflict:
    """A frozen list has a dozen wheels that torch pins, and they go wrong together."""
    needs = {one: need_of(one) for one in install.group.installs} if need.is_only_metadata else {install: need}
    alike = {
        one: its
        for one, its in needs.items()
        if its
        and its.is_only_metadata == need.is_only_metadata
        and go_together(one, torch)
        and _clashes(torch, one, its)
    } or {install: need}
    first = next(iter(alike.values()))
    words = f"it is installed with `{torch.text}`"
    return Conflict(
        list(alike),
        first,
        torch.text,
        torch.version,
        words,
        can_repin=bool(choices.exact(torch)) or not torch.is_python,
    )


def _with_another_companion(install: Install, need: Need) -> Conflict | None:
    """With torch left open, an earlier requirement that pins it decides."""
    group = install.group
    for other in group.installs[: group.installs.index(install)]:
        is_bound = other.name in companions.BUILT_FOR_TORCH and other.pin and go_together(install, other)
        its = need_of(other) if is_bound else None
        releases = list(filter(its.may_fit, facts.releases_with_companions())) if its and its.is_declared else []
        is_closed = releases and facts.releases()[-1] not in releases and not need.is_only_metadata
        if its and is_closed and not any(map(need.may_fit, releases)):
            return Conflict([install], need, other.text, None, f"`{other.text}` {its.words}")
    return None


def _across_commands(install: Install, need: Need) -> Conflict | None:
    if not (install.environment and install.is_python and surely_applies_on_linux(install)):
        return None
    dependents = (name for name in NEEDS if install.name in " ".join(row.requirements for row in NEEDS[name]))
    if any(history.installs_after(install, install.name, *facts.PIN_TORCH, *dependents)):
        return None
    if history.is_uninstalled_later(install) or history.has_several_environments(install):
        return None
    named = [one for one in install.group.named("torch") if not isinstance(one, Dependency)]
    if later := [one for one in history.installs_after(install, "torch") if one.pin or one.is_upgraded]:
        # pip does not hold torch back for a package that is installed already.
        last = later[-1]
        is_left = last.environment and last.environment.python_packages.get(install.name) is install
        if (
            is_left
            and last.group.is_complete
            and last.pin
            and surely_applies_on_linux(last)
            and _clashes(last, install, need)
        ):
            return Conflict(
                [install],
                need,
                last.text,
                last.version,
                f"{choices.described(last)} is installed after it",
                can_repin=not named,
            )
        return None
    torch = None if any(one.limits for one in named) else install.environment.torch
    held = version(torch.version) if torch else ()
    releases = [one for one in facts.releases() if held and one[: len(held)] == held]
    if not (torch and releases) or any(map(need.may_fit, releases)):
        return None
    is_replaced = need.is_declared and "--no-deps" not in install.group.flags
    return Conflict([install], need, torch.at, torch.version, f"the environment has torch {torch.version}", is_replaced)
