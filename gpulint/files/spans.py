"""Places in files, and changes to them."""

from __future__ import annotations

from typing import NamedTuple

# `made(Span, (path, 0, 1))` takes half the time of the constructor. It is for what a run makes by the ten thousand.
made = tuple.__new__


class Span(NamedTuple):
    """Code points `start` to `end` of a file's text. An empty span at 0 stands for the whole file."""

    path: str
    start: int = 0
    end: int = 0

    @property
    def is_whole_file(self) -> bool:
        return self.end == 0

    def overlaps(self, other: Span) -> bool:
        """Whether the two share text. An empty span overlaps what it touches."""
        if self.path != other.path:
            return False
        if self.start == self.end or other.start == other.end:
            return self.start <= other.end and other.start <= self.end
        return self.start < other.end and other.start < self.end

    def at_start(self) -> Span:
        return Span(self.path, self.start, self.start)

    def at_end(self) -> Span:
        return Span(self.path, self.end, self.end)


class Link(NamedTuple):
    """A related place, and what it has to do with a finding."""

    span: Span
    message: str


class Edit(NamedTuple):
    """Replaces a span. `uses` are the variable references for which the new text is known to be right."""

    span: Span
    new: str
    uses: frozenset[Span] = frozenset()


class Move(NamedTuple):
    old: str
    new: str
