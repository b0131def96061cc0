"""A project's C++ sources, the places in them, and which includes which."""

from __future__ import annotations

import contextlib
import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cached_property
from typing import NamedTuple

from gpulint.files.limits import Unreadable
from gpulint.files.searching import compiled
from gpulint.files.spans import Span, made
from gpulint.files.tree import join
from gpulint.formats import registry
from gpulint.formats.cpp.syntax import Code, Macro, arguments_at
from gpulint.model.cpp.functions import Function, find_functions
from gpulint.model.project import Project
from gpulint.model.text import Text

_ONLY_WORDS = bytes(byte if re.match(rb"\w", bytes([byte])) else 32 for byte in range(256))
_IN_A_WORD = re.compile(r"\w").match
_LOOK_AROUND = 300


class CppFile:
    """`words`, `headers` and `macro_words` come from the bytes, comments and all. They tell what is worth lexing."""

    guard = True

    def __init__(self, files: Files, path: str) -> None:
        self.files = files
        self.project = files.project
        self.path = path
        self._named: dict[str, list[Site]] = {}

    @cached_property
    def _data(self) -> bytes:
        return self.project.tree.peek(self.path)

    def holds(self, text: str) -> bool:
        return text.encode() in self._data

    @cached_property
    def words(self) -> set[str]:
        return _words_in(self._data)

    @cached_property
    def headers(self) -> list[str]:
        found = re.findall(rb"""#[ \t]*include[ \t]*[<"]([^>"\n]+)""", self._data)
        return [header.decode("utf-8", "surrogateescape") for header in found]

    @cached_property
    def macro_words(self) -> dict[str, set[str]]:
        """Each macro that it may define or undefine, with the words of its bodies."""
        words: dict[str, set[str]] = {}
        for name, body in re.findall(rb"#[ \t]*(?:define|undef)[ \t]+(\w+)((?:[^\n\\]++|\\\r?\n?)*+)", self._data):
            words.setdefault(name.decode(), set()).update(_words_in(body))
        return words

    @cached_property
    def tested_names(self) -> set[str]:
        lines = b" ".join(re.findall(rb"#[ \t]*(?:el)?if(.*)", self._data))
        return _words_in(lines)

    @cached_property
    def included(self) -> list[CppFile]:
        """The project's files that it names in an `#include`."""
        return [found for header in self.headers if (found := self.files.resolve(header, self.path))]

    @cached_property
    def with_headers(self) -> list[CppFile]:
        """This file and all that it may include, nearest first."""
        return _spread(self, lambda file: file.included)

    @cached_property
    def with_includers(self) -> list[CppFile]:
        """This file and all that may include it, nearest first."""
        return _spread(self, lambda file: self.files.includers.get(file, ()))

    @cached_property
    def code(self) -> Code:
        with contextlib.suppress(Unreadable):
            return Code(self.project.tree.source(self.path).text)
        return Code("")

    @cached_property
    def functions(self) -> list[Function]:
        return find_functions(self.code)

    def named(self, name: str) -> list[Site]:
        """Where a word stands outside comments and literals."""
        if name not in self.words:
            return []
        if name not in self._named:
            self._named[name] = list(self._occurrences(name))
        return self._named[name]

    def _occurrences(self, name: str) -> Iterator[Site]:
        """Without a pattern, since compiling one for each name takes longer than the search."""
        blanked = self.code.blanked
        at = blanked.find(name)
        while at >= 0:
            end = at + len(name)
            if not (at and _IN_A_WORD(blanked, at - 1)) and not _IN_A_WORD(blanked, end):
                yield made(Site, (self, at, end))
            at = blanked.find(name, end)

    def uses(self, names: Set[str]) -> list[Site]:
        """Where these names stand in code or in a macro's body, other than as members."""
        sites = (site for name in self.words & names for site in self.named(name))
        return sorted((site for site in sites if site.is_use), key=lambda site: site.start)

    def matches(self, pattern: str, start: int = 0, end: int | None = None) -> Iterator[Site]:
        """At the first group, if the pattern has one."""
        blanked = self.code.blanked
        for match in compiled(pattern).finditer(blanked, start, len(blanked) if end is None else end):
            yield Site(self, *match.span(1 if match.re.groups else 0))

    def includes(self, is_wanted: Callable[[str], object]) -> list[Site]:
        """Where it includes such headers, unless the project has its own of that name."""
        wanted = {header for header in self.headers if is_wanted(header) and not self.files.resolve(header, self.path)}
        found = self.code.includes if wanted else ()
        return [Site(self, start, start + len(header)) for header, start in found if header in wanted]


class Site(NamedTuple):
    """A stretch of a source."""

    file: CppFile
    start: int
    end: int

    @property
    def chars(self) -> str:
        return self.file.code.text[self.start : self.end]

    @property
    def blanked(self) -> str:
        return self.file.code.blanked[self.start : self.end]

    @property
    def text(self) -> Text:
        return Text.written(self.chars, self.file.path, self.start)

    @property
    def span(self) -> Span:
        return Span(self.file.path, self.start, self.end)

    @property
    def _surroundings(self) -> str:
        code = self.file.code
        return code.blanked if code.directive_at(self.start) else code.statements

    @property
    def before(self) -> str:
        """The code just before it, without the space between. In a directive, only that directive's."""
        directive = self.file.code.directive_at(self.start)
        earliest = max(self.start - _LOOK_AROUND, directive.rest if directive else 0)
        return self._surroundings[earliest : self.start].rstrip(" \t\n\\")

    @property
    def after(self) -> str:
        directive = self.file.code.directive_at(self.start)
        latest = min(self.end + _LOOK_AROUND, directive.end) if directive else self.end + _LOOK_AROUND
        return self._surroundings[self.end : latest].lstrip(" \t\n\\")

    @property
    def is_use(self) -> bool:
        is_in_directive = self.file.code.directive_at(self.start) is not None
        before = self.before
        return not before.endswith((".", "->")) and (not is_in_directive or bool(before and self.macro))

    @property
    def macro(self) -> Macro | None:
        """The `#define` that it stands in."""
        directive = self.file.code.directive_at(self.start)
        return self.file.code.macro_of(directive) if directive else None

    @property
    def function(self) -> Function | None:
        """The definition in whose head or body it stands."""
        functions = self.file.functions
        index = bisect_right(functions, self.start, key=lambda function: function.start) - 1
        return functions[index] if index >= 0 and self.start < functions[index].end else None

    @property
    def arguments(self) -> list[Site]:
        """Those of the call that it names."""
        found = self._bracket()
        return [Site(self.file, *extent) for extent in found[0]] if found else []

    @property
    def call(self) -> Site | None:
        """The name with its bracket."""
        found = self._bracket()
        return Site(self.file, self.start, found[1]) if found else None

    def _bracket(self) -> tuple[list[tuple[int, int]], int] | None:
        return self.file.project.once((arguments_at, self), lambda: arguments_at(self._surroundings, self.end))


class Files:
    """Headers are looked for among all files, since a vendored or excluded one still defines its macros."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._files: dict[str, CppFile] = {}
        self._resolved: dict[tuple[str, str], CppFile | None] = {}

    def get(self, path: str) -> CppFile:
        if path not in self._files:
            self._files[path] = CppFile(self, path)
        return self._files[path]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in sorted({*self.project.tree.paths, *self.project.tree.overlay}):
            if self.project.tree.kind(path) == registry.CPP:
                by_name.setdefault(posixpath.basename(path), []).append(path)
        return by_name

    def resolve(self, header: str, includer: str) -> CppFile | None:
        """The file beside the includer, or else the nearest whose path ends so. Include paths are so often computed."""
        folder = posixpath.dirname(includer)
        if (header, folder) not in self._resolved:
            namesakes = self._by_name.get(posixpath.basename(header), [])
            path = join(folder, header) if namesakes else None
            if path not in namesakes:
                ending = "/" + re.sub(r"^(\.\.?/)+", "", header)
                fitting = (other for other in namesakes if f"/{other}".endswith(ending))
                path = max(fitting, key=lambda other: len(posixpath.commonprefix([other, folder])), default=None)
            self._resolved[header, folder] = self.get(path) if path else None
        return self._resolved[header, folder]

    @cached_property
    def headers(self) -> set[str]:
        """All that the project's own sources include."""
        return {header for file in self._own for header in file.headers}

    @cached_property
    def _own(self) -> list[CppFile]:
        return [self.get(path) for path in self.project.tree.of_kind(self.project.paths, registry.CPP)]

    @cached_property
    def includers(self) -> dict[CppFile, list[CppFile]]:
        includers: dict[CppFile, list[CppFile]] = {}
        for file in self._own:
            for header in file.included:
                includers.setdefault(header, []).append(file)
        return includers


def files_of(project: Project) -> Files:
    return project.once(Files, lambda: Files(project))


def _words_in(data: bytes) -> set[str]:
    return set(data.translate(_ONLY_WORDS).decode().split())


def _spread(start: CppFile, neighbours: Callable[[CppFile], Iterable[CppFile]]) -> list[CppFile]:
    found, seen = [start], {start}
    for file in found:
        for other in neighbours(file):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found
