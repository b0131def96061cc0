"""What else happens in the image that something is installed into."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from itertools import takewhile
from typing import cast

from gpulint.files.searching import occurs
from gpulint.model.images.stages import StageCopy
from gpulint.model.packages.installs import Install, canonical
from gpulint.model.things import Command, Thing
from gpulint.model.timeline import Test, Timeline

_BATCH = r"\*\.whl$|wheel\w*/\*$|(-packages|venv|conda)/?$"


def _timelines(thing: Thing) -> list[Timeline]:
    """The history of the thing's environment, and of each that starts from it."""
    environment = thing.environment
    stages = [environment.history] if environment and environment.history else []
    for stage in stages:
        stages += stage.children
    return [stage.timeline for stage in stages]


def in_same_image(thing: Thing, test: Test, *arguments: Hashable) -> Iterator[Thing]:
    """What passes `test(other, *arguments)`, before or after it, also in the stages that start from its own."""
    return (other for timeline in _timelines(thing) for other in timeline.selected(test, *arguments))


def after(thing: Thing, test: Test, *arguments: Hashable) -> Iterator[Thing]:
    for timeline in _timelines(thing):
        yield from timeline.after(thing, timeline.selected(test, *arguments))


def installs_beside(thing: Thing, names: tuple[str, ...], test: Test, *arguments: Hashable) -> list[Install]:
    """The installs of these packages in the same image that pass `test(install, *arguments)`."""
    found = [other for timeline in _timelines(thing) for other in timeline.keyed(_package, names, test, *arguments)]
    return cast("list[Install]", found)


def installs_after(install: Install, *names: str, only: Test = bool) -> Iterator[Install]:
    """The later installs of these packages by other commands."""
    later = (other for line in _timelines(install) for other in line.after(install, line.keyed(_package, names, only)))
    return (other for other in later if isinstance(other, Install) and other.group is not install.group)


def _package(thing: Thing) -> str | None:
    return thing.name if isinstance(thing, Install) else None


def has_several_environments(thing: Thing) -> bool:
    """If so, two commands may not install into the same one."""
    return len(set(in_same_image(thing, _creates_an_environment))) > 1


def _creates_an_environment(thing: Thing) -> bool:
    if not isinstance(thing, Command):
        return False
    return occurs(r"^(venv|virtualenv|uv venv|conda (env )?create)", " ".join([thing.program, *thing.words[:2]]))


def may_be_installed_already(install: Install) -> bool:
    """Whether it was named before, or may have come in a batch of wheels or a copied environment."""
    if install.group.replaces_what_is_there:
        return False
    sources = in_same_image(install, _may_bring, install.name)
    earlier = takewhile(lambda other: other is not install, sources)
    return any(not isinstance(other, Install) or other.group is not install.group for other in earlier)


def _may_bring(thing: Thing, name: str) -> bool:
    if isinstance(thing, StageCopy):
        origin = thing.origin.built
        return origin is not None and any(earlier.name == name for earlier in origin.history(Install))
    words = thing.words if isinstance(thing, Command) and thing.program in ("pip", "uv", "COPY") else []
    return _package(thing) == name or any(occurs(_BATCH, word) for word in words[1:] if words[0] != "venv")


def is_uninstalled_later(install: Install) -> bool:
    """An uninstall of something that is not known counts too."""
    removals = cast("Iterator[Command]", after(install, _removes))
    return any(_may_remove(command, install.name) for command in removals)


def _removes(thing: Thing) -> bool:
    words = thing.words if isinstance(thing, Command) and thing.program in ("pip", "uv", "xargs") else ()
    return "uninstall" in words or "remove" in words


def _may_remove(command: Command, name: str) -> bool:
    is_unknown = command.piped_from or not all(argument.is_known for argument in command.arguments)
    return bool(is_unknown) or name in map(canonical, command.words)
