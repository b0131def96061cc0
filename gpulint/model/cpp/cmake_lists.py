"""The items of CMake's lists, each with the guard under which it is there.

The interpreter forgets a variable that is changed in a branch, and lists of sources nearly always are.
"""

from __future__ import annotations

import contextlib
import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from gpulint.files.spans import Span
from gpulint.files.tree import Tree
from gpulint.model import guard as g
from gpulint.model.cmake.commands import CMakeCommand
from gpulint.model.cpp.entries import Entry, is_within, under
from gpulint.model.cpp.source_paths import matching, project_path
from gpulint.model.guard import Guard
from gpulint.model.images.file_map import HOST_ROOT
from gpulint.model.text import Text

Variables = dict[str, list[Entry]]

_MOST_ITEMS = 5000
_MOST_GUARDS = 24


class Lists:
    """Is shown the commands of a run in order."""

    def __init__(self, tree: Tree, defined: Variables) -> None:
        self._tree = tree
        self._defined = defined
        self._folders: dict[str, Variables] = {}
        self._parents: dict[str, str] = {}
        self._calls: dict[Span, tuple[CMakeCommand, list[Entry]]] = {}

    def variables(self, folder: str) -> Variables:
        if folder not in self._folders:
            self._folders[folder] = dict(self._defined)
        return self._folders[folder]

    def arguments(self, command: CMakeCommand) -> list[Entry]:
        """Expanded, and under the command's guard."""
        if all(argument.is_known for argument in command.arguments):
            return [Entry(argument, command.branches) for argument in command.arguments]
        entries: list[Entry] = []
        for written in command.written.arguments:
            parts = [argument for argument in command.arguments if argument.use.overlaps(written.span)]
            if not all(part.is_known for part in parts):
                names = re.findall(r"(?<![^\s;])\$\{(\w+)\}(?![^\s;])", written.text.chars)
                listed = [entry for name in names for entry in self._value(name, command)]
                entries += listed
                parts = [] if listed and written.text.chars == f"${{{names[0]}}}" else parts
            entries += map(Entry, parts)
        return under(entries[:_MOST_ITEMS], command.branches)

    def _value(self, name: str, command: CMakeCommand) -> list[Entry]:
        """A function's parameter may hold any argument of the call."""
        if name in self.variables(command.folder):
            return self.variables(command.folder)[name]
        trail = command.context.trail
        return self._calls[trail[0].span][1][1:] if trail and trail[0].span in self._calls else []

    def follow(self, command: CMakeCommand, functions: set[str]) -> None:
        words, variables = command.words, self.variables(command.folder)
        if command.name in functions:
            self._calls[command.span] = command, self.arguments(command)
        elif command.name == "add_subdirectory" and command.leads_to:
            folder = posixpath.dirname(command.leads_to)
            self._folders[folder], self._parents[folder] = dict(variables), command.folder
        elif command.name in ("set", "unset") and words:
            self._set(command)
        elif command.name in ("list", "string") and len(words) > 2:
            self._change(command, variables)
        elif command.name == "file" and words[:1] in (["GLOB"], ["GLOB_RECURSE"]) and len(words) > 2:
            self._assign(words[1], self._globbed(command, self.arguments(command)[2:]), command)
        elif command.name == "aux_source_directory" and len(words) == 2:
            pattern = Entry(command.arguments[0].rewritten(f"{words[0]}/*"), command.branches)
            variables[words[1]] = [*variables.get(words[1], ()), *self._globbed(command, [pattern])]

    def _assign(self, name: str, entries: list[Entry], command: CMakeCommand) -> None:
        variables = self.variables(command.folder)
        variables[name] = [*_without(variables.get(name, ()), command.branches), *entries]

    def _set(self, command: CMakeCommand) -> None:
        name, entries = command.words[0], self.arguments(command)[1:]
        end = next((at for at, entry in enumerate(entries) if entry.text.chars in ("CACHE", "PARENT_SCOPE")), None)
        if command.is_cache_default and name in self.variables(command.folder):
            return
        self._assign(name, entries[:end], command)
        if command.words[-1] == "PARENT_SCOPE" and command.folder in self._parents:
            self.variables(self._parents[command.folder])[name] = self.variables(command.folder)[name]

    def _change(self, command: CMakeCommand, variables: Variables) -> None:
        action, name, *rest = command.words
        old = variables.get(name, [])
        if action in ("APPEND", "PREPEND", "INSERT"):
            variables[name] = [*old, *self.arguments(command)[2:]][:_MOST_ITEMS]
        elif action == "REMOVE_ITEM":
            gone = {project_path(command.folder, entry.text.chars) for entry in self.arguments(command)[2:]}
            self._drop(
                name, [entry for entry in old if project_path(command.folder, entry.text.chars) in gone], command
            )
        elif action == "FILTER" and len(rest) == 3:
            with contextlib.suppress(re.error):
                unwanted = [e for e in old if bool(re.search(rest[2], e.text.chars)) == (rest[0] == "EXCLUDE")]
                self._drop(name, unwanted, command)
        elif action == "TRANSFORM" and rest[0] == "PREPEND" and len(rest) == 2:
            prefixed = [Entry(command.arguments[3] + text, guard) for text, guard in old]
            self._assign(name, under(prefixed, command.branches), command)
        elif action == "TRANSFORM" and rest[0] == "REPLACE" and len(rest) == 3:
            with contextlib.suppress(re.error):
                renamed = [Entry(text.rewritten(re.sub(rest[1], rest[2], text.chars)), guard) for text, guard in old]
                self._assign(name, under(renamed, command.branches), command)

    def _drop(self, name: str, unwanted: Sequence[Entry], command: CMakeCommand) -> None:
        variables, dropped = self.variables(command.folder), set(unwanted)
        kept = [entry for entry in variables.get(name, ()) if entry not in dropped]
        variables[name] = [*kept, *_without(unwanted, command.branches)]

    def _globbed(self, command: CMakeCommand, patterns: Iterable[Entry]) -> list[Entry]:
        found = []
        for text, guard in patterns:
            folder, name = posixpath.split(text.chars)
            pattern = posixpath.join(folder, "**", name) if command.words[0] == "GLOB_RECURSE" else text.chars
            paths = matching(self._tree, command.folder, pattern)
            found += [Entry(Text.derived(posixpath.join(HOST_ROOT, path), text.use), guard) for path in paths]
        return found


def _without(entries: Iterable[Entry], guard: Guard) -> list[Entry]:
    """The entries, where the guard does not hold. A variable that is set again and again keeps its latest values."""
    groups = [list(same) for _, same in groupby(entries, key=lambda entry: id(entry.guard))][-_MOST_GUARDS:]
    kept = (entry for group in groups if not is_within(group[0].guard, guard) for entry in group)
    return under(kept, g.negate(guard))
