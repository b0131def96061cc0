"""Results with their lines and columns: what every format is made from."""

import contextlib
import os
import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gpulint.config.scope import Scope, is_inside, relative_to
from gpulint.files import git
from gpulint.files.limits import Unreadable
from gpulint.formats import registry

if TYPE_CHECKING:
    from gpulint.engine.finding import Result
    from gpulint.files.spans import Span
    from gpulint.formats.python.syntax.notebook import Notebook


class Place(NamedTuple):
    """Lines and columns count from 1, in code points, and the end is exclusive."""

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    # The text of `line`, or None for a whole file.
    excerpt: str | None = None
    # In a notebook, the cell and the line within it, both from 1.
    cell: tuple[int, int] | None = None


class Locator:
    """`projects` are all those of the run, whose paths must be told apart."""

    def __init__(self, scope: Scope, projects: Sequence[Scope] = ()) -> None:
        self.scope = scope
        self._notebooks: dict[str, Notebook] = {}
        root, here = scope.tree.root, os.getcwd()
        # Windows has no path that is common to two drives.
        with contextlib.suppress(ValueError):
            root = os.path.commonpath([root, *(other.tree.root for other in projects)])
        self._base = here if is_inside(here, root) or is_inside(root, here) else root

    def shown(self, path: str, base: str | None = None) -> str:
        """A path from the current folder, or from the root if the project lies elsewhere."""
        base = base or self._base
        return path if base == self.scope.tree.root else relative_to(self.scope.tree.absolute(path), base)

    def place(self, span: "Span", base: str | None = None) -> Place:
        path = self.shown(span.path, base)
        if span.is_whole_file:
            return Place(path)
        try:
            source = self.scope.tree.source(span.path)
        except Unreadable:
            return Place(path)
        start, end = (source.position(min(offset, len(source.text))) for offset in (span.start, span.end))
        return Place(path, *start, *end, source.line(start[0]), self._cell(span))

    def _cell(self, span: "Span") -> tuple[int, int] | None:
        if self.scope.tree.kind(span.path) != registry.NOTEBOOK:
            return None
        from gpulint.formats.python.syntax import notebook

        try:
            if span.path not in self._notebooks:
                self._notebooks[span.path] = notebook.parse(self.scope.tree.source(span.path))
        except Unreadable:
            return None
        return self._notebooks[span.path].cell_at(span.start)


class Item:
    """One result, located."""

    def __init__(self, result: "Result", locator: Locator) -> None:
        self.result = result
        self.locator = locator
        span = result.span
        self.order = locator.shown(span.path), span.start, span.end, result.rule

    @cached_property
    def place(self) -> Place:
        """Most notes are only counted, so their files need no decoding."""
        return self.locator.place(self.result.span)

    @cached_property
    def related(self) -> list[tuple[Place, str]]:
        return [(self.locator.place(link.span), link.message) for link in self.result.related]

    @property
    def message(self) -> str:
        """Names the configurations that fail, unless only the Dockerfile's defaults do."""
        names = self.result.configurations
        if names in ((), ("default",)):
            return self.result.message
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        return f"{self.result.message} (built as: {'; '.join(names[:3])}{more})"


class Report:
    def __init__(self) -> None:
        self.items: list[Item] = []
        self.files_checked = 0
        self.environments = 0
        self.unknown_versions = 0
        self.fixed = 0
        self.baselined = 0

    def add(self, locator: Locator, results: list["Result"]) -> None:
        # A project nested in another can be read by both.
        seen = {item.order for item in self.items}
        items = (Item(result, locator) for result in results)
        self.items += [item for item in items if item.order not in seen]
        self.items.sort(key=lambda item: item.order)

    def count(self, severity: str) -> int:
        return sum(item.result.severity == severity for item in self.items)


def top_folder(report: Report) -> str:
    """The folder that paths are given from on a code host: the git top level."""
    roots = {item.locator.scope.tree.root for item in report.items} or {os.getcwd()}
    return os.path.commonpath([git.top_level(root) or root for root in roots])


def printable(text: str) -> str:
    """Makes control characters visible, so that a file's text cannot drive the terminal."""
    if text.isprintable():
        return text
    unsafe = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
    return re.sub(unsafe, lambda match: match[0].encode("unicode_escape").decode(), text)
