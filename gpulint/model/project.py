"""A project's files, and everything that was found in them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from gpulint.files.limits import Unreadable
from gpulint.files.source import Source
from gpulint.files.spans import Span
from gpulint.files.tree import Tree
from gpulint.model.notices import UnreadableFile
from gpulint.model.options import Options
from gpulint.model.text import Text

T = TypeVar("T")


class Project:
    """When only some files are checked, `things` holds what can bear on them; `complete` holds everything."""

    path = ""
    guard = True

    def __init__(
        self, tree: Tree, paths: Callable[[], list[str]], options: Options, complete: Callable[[], Project] | None
    ) -> None:
        self.tree = tree
        self.options = options
        self.things: dict[type, list[Any]] = {Project: [self]}
        # The files that reading started from.
        self.entries: set[str] = set()
        # False where those only have callers in common with other Dockerfiles, which then need no reading.
        self.follows_every_build = True
        # Files that were read as part of another, and so need no reading of their own.
        self.reached: set[str] = set()
        self._paths = paths
        self._complete = complete
        # Uses that no fix has asked about yet.
        self._noted: defaultdict[Text, set[Span]] = defaultdict(set)
        self._uses: dict[str, dict[Span, set[Span]]] = {}
        self._parsed: dict[tuple[str, object], Any] = {}
        self._answers: dict[object, Any] = {}

    @property
    def paths(self) -> list[str]:
        """The project's own files: not ignored, excluded or vendored."""
        return self._paths()

    @property
    def is_complete(self) -> bool:
        return self._complete is None

    @cached_property
    def complete(self) -> Project:
        """The model of the whole project. It can be slow to build, so ask only when there is a finding in sight."""
        return self._complete() if self._complete else self

    def add(self, thing: T) -> T:
        self.things.setdefault(type(thing), []).append(thing)
        return thing

    def all(self, kind: type[T]) -> list[T]:
        return self.things.get(kind, [])

    def parsed(self, path: str, parser: Callable[[Source], T]) -> T | None:
        """A file's syntax, parsed once. If it is unreadable, that is noted and the result is None."""
        key = (path, parser)
        if key not in self._parsed:
            self._parsed[key] = None
            try:
                self._parsed[key] = syntax_of(self.tree, path, parser)
            except Unreadable as error:
                self.add(UnreadableFile.of(path, error))
        result: T | None = self._parsed[key]
        return result

    def note_cut_short(self, span: Span, cause: str) -> None:
        """Says that a part of a file was left unchecked. `cause` names the limit or the fault."""
        self.add(UnreadableFile(span, cause, is_partial=True))

    def once(self, key: object, compute: Callable[[], T]) -> T:
        """Keeps the answer to a question about the whole project."""
        if key not in self._answers:
            self._answers[key] = compute()
        answer: T = self._answers[key]
        return answer

    def mentions(self, path: str, pattern: bytes) -> bool:
        """Whether a file's bytes match. The answer is kept, since a rule may ask once for each line."""
        return self.once((path, pattern), lambda: bool(re.search(pattern, self.tree.peek(path))))

    def note_use(self, value: Text, reference: Span) -> None:
        """Records that a variable's value was used, so that no fix changes it for one use and breaks another."""
        self._noted[value].add(reference)

    def uses_of(self, span: Span) -> set[Span]:
        while self._noted:
            value, references = self._noted.popitem()
            for piece in value.pieces:
                if piece.is_literal:
                    self._uses.setdefault(piece.span.path, {}).setdefault(piece.span, set()).update(references)
        written = self._uses.get(span.path, {})
        return {use for piece, uses in written.items() if piece.overlaps(span) for use in uses}


def syntax_of(tree: Tree, path: str, parser: Callable[[Source], T]) -> T:
    """Raises `Unreadable`."""
    syntax: T = tree.ask(_parse, path, parser)
    return syntax


def _parse(tree: Tree, path: str, parser: Callable[[Source], T]) -> T:
    return parser(tree.source(path))
