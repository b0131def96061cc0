"""Variables of any name whose numbers end up in a list of architectures."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice

from gpulint.facts.architectures import sm_range
from gpulint.model import guard as g
from gpulint.model.architectures.spelling import dialect_of, sm_name
from gpulint.model.cmake.commands import CMakeProject, setter_of
from gpulint.model.cmake.routes import Route, route_to_the_compiler
from gpulint.model.project import Project
from gpulint.model.text import UNKNOWN, Text
from gpulint.model.things import Command, Setting, Thing

_LONGEST_LIST = 200


def holds_only_architectures(value: Text) -> bool:
    chars = value.chars.strip(f"{UNKNOWN};") if len(value.chars) < _LONGEST_LIST else ""
    if not chars[:1].isdigit():
        return False
    entries = re.split("[; ]", chars)
    return all(entry[:1].isdigit() and sm_range(sm_name(entry) or "") for entry in entries)


def routes_of(setting: Setting, project: Project) -> list[Route]:
    """At most one."""
    if setter := setter_of(setting, project):
        route = route_to_the_compiler(setter.run, setting.name, setter.index)
        return [route] if route else []
    if setting.origin == "make":
        loop = rf"foreach +(\w+) *, *\$[({{]{re.escape(setting.name)}[)}}] *,.*compute_\$[({{]\1"
        return [Route()] if project.mentions(setting.name_span.path, loop.encode()) else []
    if setting.origin == "shell":
        return [Route()] if _is_given_to_a_list(setting, project) else []
    return _from_the_command_line(setting.name, project)


def _from_the_command_line(name: str, project: Project) -> list[Route]:
    """A command line has chosen the tree's options, so the branches on the way do not count."""
    runs = [] if name.startswith("CMAKE_") else project.complete.all(CMakeProject)
    found = (route for run in runs if (route := route_to_the_compiler(run, name, -1)))
    return [route._replace(guard=True) for route in islice(found, 1)]


def _is_given_to_a_list(setting: Setting, project: Project) -> bool:
    """A shell variable that branches set in several ways is unknown where it is used, so each value is judged."""
    things = setting.environment.history.things if setting.environment and setting.environment.history else []
    for later in things[things.index(setting) + 1 :] if setting in things else ():
        if isinstance(later, Setting) and later.name == setting.name and g.implies(setting.guard, later.guard):
            return False
        for name, at in _given_unknown_values(later):
            is_read = re.fullmatch(
                rf"\W*{setting.name}\W*", project.tree.source(at.use.path).text[at.use.start : at.use.end]
            )
            if is_read and (dialect_of(name) or _from_the_command_line(name, project)):
                return True
    return False


def _given_unknown_values(thing: Thing) -> Iterator[tuple[str, Text]]:
    """A `-D` may also stand in a script for another shell, as after `docker run`."""
    if isinstance(thing, Setting) and thing.text.chars == UNKNOWN and dialect_of(thing.name):
        yield thing.name, thing.text
    for argument in thing.arguments if isinstance(thing, Command) and "-D" in thing.line else ():
        for match in re.finditer(rf"""-D(\w+)(?::\w+)?=["']?({UNKNOWN})""", argument.chars):
            yield match[1], argument.group(match, 2)
