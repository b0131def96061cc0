"""Text that remembers where each piece of it was written."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from gpulint.files.limits import VALUE_CHARS, Unreadable
from gpulint.files.searching import compiled
from gpulint.files.spans import Edit, Link, Span, made

# Stands in `Text.chars` for a piece whose value is not known. It matches no `\w`, `\d` or `\s`.
UNKNOWN = "\ue000"


class Piece(NamedTuple):
    """`length` characters written at `span`. `via` are the references that brought them here, outermost first."""

    length: int
    span: Span
    is_literal: bool
    via: tuple[Link, ...] = ()


# The pieces; or the text or the path of the file that it is a slice of; or a function that gives the pieces.
_Origin: TypeAlias = "tuple[Piece, ...] | Text | str | partial[tuple[Piece, ...]]"


class Text:
    """A value. Slices keep their origins, so a rule can point at, or replace, any part of it.

    It has no length, so `if text` asks whether there is a value, not whether it is empty.
    Few are ever asked for their origins, so those are worked out then.
    """

    __slots__ = ("_ends", "_origin", "_start", "chars")

    def __init__(self, chars: str, origin: _Origin, start: int = 0) -> None:
        self.chars = chars
        self._origin = origin
        self._start = start
        self._ends: list[int] | None = None

    def __reduce__(self) -> tuple[type[Text], tuple[object, ...]]:
        return Text, (self.chars, self._origin, self._start)

    @property
    def pieces(self) -> tuple[Piece, ...]:
        origin, start = self._origin, self._start
        if isinstance(origin, tuple):
            return origin
        if isinstance(origin, str):
            length = len(self.chars)
            return (made(Piece, (length, made(Span, (origin, start, start + length)), True, ())),)
        self._origin = origin._pieces_between(start, start + len(self.chars)) if isinstance(origin, Text) else origin()
        return self._origin

    @staticmethod
    def written(chars: str, path: str, start: int) -> Text:
        """Characters that stand in a file exactly so."""
        return Text(chars, path, start)

    @staticmethod
    def derived(chars: str, span: Span) -> Text:
        """Characters that `span` stands for, such as an escape or a computed value. They cannot be edited."""
        return Text(chars, (made(Piece, (len(chars), span, False, ())),))

    @staticmethod
    def unknown(span: Span) -> Text:
        return Text.derived(UNKNOWN, span)

    @staticmethod
    def join(parts: Iterable[Text], is_last: bool = False) -> Text:
        """The parts end to end. There must be at least one. One that `is_last` is not joined to others in turn."""
        texts = list(parts)
        if len(texts) == 1:
            return texts[0]
        return Text("".join([text.chars for text in texts]), partial(_joined, texts) if is_last else _joined(texts))

    def __add__(self, other: Text) -> Text:
        return Text.join((self, other))

    def __str__(self) -> str:
        """For messages: unknown pieces show as an ellipsis."""
        return self.chars.replace(UNKNOWN, "…")

    def __repr__(self) -> str:
        return f"Text({str(self)!r})"

    @property
    def is_known(self) -> bool:
        return UNKNOWN not in self.chars

    @property
    def value(self) -> str | None:
        return self.chars if self.is_known else None

    def __getitem__(self, where: slice) -> Text:
        start, end, _ = where.indices(len(self.chars))
        return self.part(start, end)

    def part(self, start: int, end: int) -> Text:
        """A slice, faster. `start` must lie in the text."""
        chars, origin = self.chars[start:end], self._origin
        if len(chars) == len(self.chars):
            return self
        if isinstance(origin, str) or (chars and isinstance(origin, Text)):
            return Text(chars, origin, self._start + start)
        return Text(chars, self, start)

    def _pieces_between(self, start: int, end: int) -> tuple[Piece, ...]:
        own = self.pieces
        if len(own) == 1:
            return (_cut(own[0], start, end),)
        if self._ends is None:
            self._ends = list(accumulate([piece.length for piece in own]))
        ends = self._ends
        # An empty slice sits at the end of what comes before it.
        first = bisect_right(ends, start - 1 if start == end and start else start)
        if first == len(own):
            return ()
        head = own[first]
        offset = ends[first] - head.length
        if end <= ends[first]:
            return (_cut(head, start - offset, end - offset),)
        last = bisect_left(ends, end, first, len(own) - 1)
        tail = own[last]
        tail = _cut(tail, 0, min(tail.length, end - ends[last - 1]))
        return (_cut(head, start - offset, head.length), *own[first + 1 : last], tail)

    def group(self, match: re.Match[str], group: int | str = 0) -> Text:
        """The part that a match on `chars` captured."""
        start, end = match.span(group)
        return self.part(start, end) if start >= 0 else self[-1:-1]

    def search(self, pattern: str, group: int | str = 0) -> Text | None:
        match = compiled(pattern).search(self.chars)
        return self.group(match, group) if match and match.start(group) >= 0 else None

    def find_all(self, pattern: str, group: int | str = 0) -> Iterator[Text]:
        return (self.group(match, group) for match in compiled(pattern).finditer(self.chars))

    def strip(self) -> Text:
        return self.part(len(self.chars) - len(self.chars.lstrip()), len(self.chars.rstrip()))

    def partition(self, separator: str) -> tuple[Text, Text | None]:
        at = self.chars.find(separator)
        return (self, None) if at < 0 else (self.part(0, at), self.part(at + len(separator), len(self.chars)))

    def through(self, link: Link) -> Text:
        """The same value, as seen from a place that refers to it."""
        return Text(self.chars, partial(_through, link, self.pieces))

    def rewritten(self, chars: str) -> Text:
        """A value computed from this one."""
        if chars == self.chars:
            return self
        span, route, _ = self._meeting_point()
        return Text(chars, (Piece(len(chars), span, False, route),))

    def bounded(self) -> Text:
        """Raises `Unreadable` if expansion has made the value absurdly long."""
        if len(self.chars) > VALUE_CHARS:
            raise Unreadable(f"a value grows past the expansion limit of {VALUE_CHARS:,} characters", self.use.start)
        is_short = len(self.chars) <= _MOST_PIECES or len(self.pieces) <= _MOST_PIECES
        return self if is_short else Text.derived(self.chars, self.use)

    @property
    def span(self) -> Span:
        """Where the text is written; if its pieces come from several places, where they are put together."""
        if isinstance(self._origin, str):
            return made(Span, (self._origin, self._start, self._start + len(self.chars)))
        pieces = self.pieces
        return pieces[0].span if len(pieces) == 1 else self._meeting_point()[0]

    @property
    def use(self) -> Span:
        """Where the text is finally used, before any reference is followed."""
        if isinstance(self._origin, str):
            return made(Span, (self._origin, self._start, self._start + len(self.chars)))
        pieces = self.pieces
        piece = pieces[0]
        first = piece.via[0].span if piece.via else piece.span
        if len(pieces) == 1:
            return first
        piece = pieces[-1]
        return _cover([first, piece.via[0].span if piece.via else piece.span]) or first

    @property
    def links(self) -> tuple[Link, ...]:
        """The references that lead to `span`, then the other places that pieces come from."""
        _, route, sources = self._meeting_point()
        return (*route, *sources)

    def _meeting_point(self) -> tuple[Span, tuple[Link, ...], list[Link]]:
        first = self.pieces[0]
        depth = 0
        while depth < len(first.via) and all(p.via[depth : depth + 1] == (first.via[depth],) for p in self.pieces):
            depth += 1
        spans = [piece.via[depth].span if len(piece.via) > depth else piece.span for piece in self.pieces]
        sources: list[Link] = []
        at = 0
        for piece in self.pieces:
            chars = self.chars[at : at + piece.length]
            at += piece.length
            if len(piece.via) > depth and UNKNOWN not in chars and chars.strip():
                sources += (*piece.via[depth + 1 :], Link(piece.span, f"`{chars[:60]}` comes from here"))
        return _cover(spans) or spans[0], first.via[:depth], sources

    def replace_with(self, new: str) -> list[Edit] | None:
        """Edits that make this text read `new`, or None if the part that differs is not written in one place."""
        if not self.is_known:
            return None
        if edit := self._edit(new):
            return [edit]
        old = self.chars
        start = _common_length(old, new)
        same_end = _common_length(old[start:][::-1], new[start:][::-1])
        edit = self[start : len(old) - same_end]._edit(new[start : len(new) - same_end])
        return [edit] if edit else None

    def _edit(self, new: str) -> Edit | None:
        first, last = self.pieces[0], self.pieces[-1]
        at = first.span.start
        for piece in self.pieces:
            if not piece.is_literal or piece.via != first.via or piece.span[:2] != (first.span.path, at):
                return None
            at = piece.span.end
        span = Span(first.span.path, first.span.start, last.span.end)
        return Edit(span, new, frozenset(link.span for link in first.via))

    def append(self, new: str) -> list[Edit] | None:
        """Edits that put `new` after this text."""
        return self[len(self.chars) :].replace_with(new)


# These keep a variable that is extended a thousand times from costing quadratic time and memory.
_MOST_LINKS = 16
_MOST_PIECES = 2000


def _joined(texts: list[Text]) -> tuple[Piece, ...]:
    return tuple([piece for text in texts for piece in text.pieces if piece.length]) or texts[0].pieces[:1]


def _through(link: Link, pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
    return tuple([made(Piece, (*piece[:3], (link, *piece.via[:_MOST_LINKS]))) for piece in pieces])


def _cut(piece: Piece, start: int, end: int) -> Piece:
    length, span, is_literal, via = piece
    if end - start == length:
        return piece
    if is_literal:
        path, at, _ = span
        span = made(Span, (path, at + start, at + end))
    return made(Piece, (end - start, span, is_literal, via))


def _cover(spans: list[Span]) -> Span | None:
    paths, starts, ends = zip(*spans, strict=True)
    return Span(paths[0], min(starts), max(ends)) if paths.count(paths[0]) == len(paths) else None


def _common_length(one: str, other: str) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
