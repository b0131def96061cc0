"""Whether an environment ends up with both sides of a pair from the facts."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from gpulint.facts import companions, pairs
from gpulint.facts import torch as torch_facts
from gpulint.facts.pairs import Newer, Pair
from gpulint.facts.provenance import OPEN, version
from gpulint.formats import registry
from gpulint.model.compatibility import bounds, choices, conda
from gpulint.model.compatibility.holding_back import is_held_back
from gpulint.model.compatibility.lists import serves_gpu_work
from gpulint.model.packages.installs import Dependency, Install
from gpulint.model.packages.markers import may_apply_on_linux
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command

_TORCH_FAMILY = ("torch", *torch_facts.COMPANIONS)
# conda may have installed these already, at a release that pip then keeps.
_COME_WITH_CONDA = ("numpy", "setuptools")


class Old(NamedTuple):
    """The old side. For a base image's torch, or conda's, `install` is only what brought the question up."""

    name: str
    at: Text
    words: str
    install: Install


class Arrival(NamedTuple):
    """How the newer side gets there. `named` is the requirement for it, and None if `at` only leads to it."""

    at: Text
    named: Install | None
    # False if older releases are admitted too, and it is only the installer that prefers the newer ones.
    is_required: bool


class Meeting(NamedTuple):
    pair: Pair
    olds: list[Old]
    arrival: Arrival


def meetings(project: Project, install: Install) -> Iterator[Meeting]:
    """The pairs that it is a side of. Each side gives the same meeting."""
    for pair in pairs.with_side(install.name):
        olds = _old_sides(install, pair)
        asked = (olds[0].install, pair.newer) if olds else None
        arrival = asked and project.once((arrival_of, asked), partial(arrival_of, project, *asked))
        if arrival and _has_extra(pair, olds[0], arrival) and _shows(project, pair, olds[0].install):
            yield Meeting(pair, olds, arrival)


def _has_extra(pair: Pair, old: Old, arrival: Arrival) -> bool:
    """Where the pair is about extras, one resolver has to be given both, and no older release to go back to."""
    named, group = arrival.named, old.install.group
    if not (pair.extras and named):
        return not pair.extras
    is_resolved = named.group is group and not (group.has_overrides or group.is_locked or "--no-deps" in group.flags)
    is_forced = arrival.is_required and old.install.name in pair.names
    return is_resolved and is_forced and any(extra.chars in pair.extras for extra in named.extras)


def _stays_old(install: Install, pair: Pair) -> bool:
    return (
        pair.holds(choices.newest(install))
        and (conda.is_from_pytorch_channel(install) if pair.manager == "conda" else install.is_python)
        and choices.is_from_an_index(install)
        and (not pair.is_only_of_pypi or choices.is_only_from_pypi(install))
        and choices.is_final(install)
    )


def _old_sides(install: Install, pair: Pair) -> list[Old]:
    olds = choices.beside_passing(install, pair.names, _stays_old, pair)
    found = [Old(one.name, one.text, choices.described(one), one) for one in olds if choices.surely_meet(install, one)]
    torch = choices.final_torch(install) if "torch" in pair.names and install.is_python else None
    if not found and torch and torch.is_from_base and torch.version and pair.holds(version(torch.version)):
        return [Old("torch", torch.at, f"the image's torch {torch.version}", install)]
    if found or not (torch and len(version(torch.version)) > 1 and pair.holds(version(torch.version))):
        return found
    requests = choices.beside(install, *_TORCH_FAMILY)
    if request := next((one for one in requests if one.text is torch.at and one.is_python), None):
        # A companion, an index or the Python has chosen the release.
        is_judged = _is_chosen_for_all(request) and choices.surely_meet(install, request)
        is_judged = is_judged and (not pair.is_only_of_pypi or choices.is_only_from_pypi(request))
        words = f"the torch {torch.version} that `{request.text}` gives here"
        return [Old("torch", request.text, words, request)] if is_judged and choices.is_final(request) else []
    condas = (one for one in choices.beside(install, "pytorch") if one.text is torch.at)
    is_new_here = (
        install.name not in _COME_WITH_CONDA or install.is_upgraded or choices.oldest(install) >= pair.newer.since
    )
    return [
        Old("pytorch", one.text, choices.described(one), install)
        for one in condas
        if is_new_here and one.manager == "conda" and choices.surely_meet(install, one)
    ]


def _is_chosen_for_all(request: Install) -> bool:
    """A companion that is pinned only for another system, or in an extra, does not decide for everybody."""
    group = request.group
    pinned = [one for name in torch_facts.COMPANIONS for one in group.distinct(name) if one.pin]
    is_shared = group.command is not None or all(one.section in ("", request.section) for one in pinned)
    return is_shared and all(map(choices.is_from_an_index, (request, *pinned)))


def arrival_of(project: Project, install: Install, newer: Newer) -> Arrival | None:
    """None unless the environment of `install` gets the newer releases, as far as the project tells."""
    named = [other for other in choices.beside(install, newer.name) if may_apply_on_linux(other)]
    deciding = next((one for one in reversed(named) if one.limits or one.url or one.is_upgraded), None)
    if deciding and not (choices.is_from_an_index(deciding) and choices.newest(deciding) >= newer.since):
        return None
    top = choices.newest(deciding) if deciding else OPEN
    if newer.below and bounds.release_taken(project, deciding or install, newer.name, top) >= newer.below:
        return None
    if deciding and choices.oldest(deciding) >= newer.since:
        return _from(deciding, newer, True) if choices.surely_meet(install, deciding) else None
    bringers = (
        one
        for one in choices.beside(install, *newer.brought_by)
        if "--no-deps" not in one.group.flags and one.is_python == install.is_python
    )
    sources = [deciding] if deciding else named or bringers
    source = next((one for one in sources if choices.surely_meet(install, one)), None)
    if newer.name in _TORCH_FAMILY:
        return _with_torch(project, install, newer, source)
    is_open = source and choices.is_from_an_index(source) and not is_held_back(project, source, newer)
    return _from(source, newer, False) if source and is_open else None


def _from(source: Install, newer: Newer, is_required: bool) -> Arrival:
    is_named = source.name == newer.name and not isinstance(source, Dependency)
    return Arrival(source.text, source if is_named else None, is_required)


def _with_torch(project: Project, install: Install, newer: Newer, source: Install | None) -> Arrival | None:
    """A package of torch's family is as new as the torch that the environment ends up with."""
    torch = choices.final_torch(install)
    if torch and torch.version:
        numbers = (*version(torch.version), 0)[:3]
        release = numbers if newer.name == "torch" else torch_facts.companions_for(newer.name, numbers)[0]
        is_there = source or torch.is_from_base or newer.name == "torch"
        return Arrival(torch.at, None, True) if is_there and release >= newer.since else None
    family = choices.beside(install, "torch", "pytorch", *companions.BUILT_FOR_TORCH, *torch_facts.PIN_TORCH)
    is_free = all(one.is_floating and one.is_python and choices.is_only_from_pypi(one) for one in family)
    is_open = source and is_free and not is_held_back(project, source, newer)
    return _from(source, newer, False) if source and is_open else None


def _shows(project: Project, pair: Pair, old: Install) -> bool:
    """Whether the fault is met: nothing patches it, and the build that it needs takes place."""
    from gpulint.model.python import usage

    if pair.is_general and not serves_gpu_work(old.group):
        return False
    checked = [name for name in (*pair.names, pair.newer.name) if name in pairs.CHECKED_BY_MIM]
    if any(_is_by_mim(one) for one in choices.beside(old, *checked)):
        return False
    if not all(arrival_of(project, old, other) for other in pair.together_with):
        return False
    if pair.met_by and not is_written(project, pair.met_by, *registry.PYTHON_KINDS):
        return False
    if pair.avoided_by and is_written(project, pair.avoided_by, *registry.PYTHON_KINDS, *registry.COMMAND_KINDS):
        return False
    if pair.needs_a_build:
        return any("--no-build-isolation" in later.flags for later in choices.groups_after(old))
    if (word := pair.patched_by) is None:
        return True
    commands = (command for command in project.complete.all(Command) if command.program not in ("pip", "uv"))
    return not any(word in " ".join(command.words) for command in commands) and not any(usage.strings(project, word))


def is_written(project: Project, pattern: bytes, *kinds: registry.Format) -> bool:
    return any(project.mentions(path, pattern) for path in project.tree.of_kind(project.paths, *kinds))


def _is_by_mim(install: Install) -> bool:
    command = install.group.command
    return command is not None and command.text.chars.endswith("mim")
