"""What has happened in an environment before a thing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import cast

from gpulint.files.searching import occurs
from gpulint.model.things import Command, Thing
from gpulint.model.timeline import Test, Timeline


def before(thing: Thing) -> list[Thing]:
    """What has happened in its environment by then."""
    timeline = _timeline_of(thing)
    return timeline.things[: timeline.position_of(thing)]


def earlier(thing: Thing, is_wanted: Test, *arguments: str) -> list[Thing]:
    timeline = _timeline_of(thing)
    return timeline.before(thing, timeline.selected(is_wanted, *arguments))


def commands_before(thing: Thing, pattern: str) -> list[Command]:
    return cast("list[Command]", earlier(thing, _matches, pattern))


def commands_matching(things: Iterable[Thing], pattern: str) -> Iterator[Command]:
    return cast("Iterator[Command]", (thing for thing in things if _matches(thing, pattern)))


def _matches(thing: Thing, pattern: str) -> bool:
    return isinstance(thing, Command) and occurs(pattern, thing.line)


def _timeline_of(thing: Thing) -> Timeline:
    history = thing.environment.history if thing.environment else None
    return history.timeline if history else Timeline(())
