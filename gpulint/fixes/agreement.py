"""Withholds a fix unless it is right for everything that reads the text it changes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from gpulint.engine.finding import Result
from gpulint.engine.verdicts import Verdicts
from gpulint.files.spans import Edit, Span
from gpulint.model.text import Piece
from gpulint.model.things import Setting, Thing


class _Reader(NamedTuple):
    """One piece of a thing's text, and the edits that the thing asks for."""

    piece: Piece
    proposed: set[tuple[Span, str]]
    is_setting: bool

    def objects_to(self, edit: Edit) -> bool:
        # A variable on the way to the reader that asks for the edit only passes the text on.
        is_on_the_way = self.is_setting and {link.span for link in self.piece.via} < edit.uses
        return self.piece.span.overlaps(edit.span) and edit[:2] not in self.proposed and not is_on_the_way


def agreed(checks: list[Verdicts], uses_of: Callable[[Span], Iterable[Span]]) -> Iterator[Result]:
    """The results of one rule's checks. `uses_of` gives the references, aliases and hashes that rest on a span."""
    claims: dict[tuple[Span, str], set[Span]] = {}
    for edit in _edits(result for verdicts in checks for result in verdicts.results):
        claims.setdefault(edit[:2], set()).update(edit.uses)
    unclaimed = {edit for edit, uses in claims.items() if not uses.issuperset(uses_of(edit[0]))}
    for verdicts in checks:
        readers = _readers(verdicts) if any(_edits(verdicts.results)) else {}
        for result in verdicts.results:
            is_disputed = any(edit[:2] in unclaimed or _is_objected_to(edit, readers) for edit in _edits([result]))
            yield result._replace(fix=None) if is_disputed else result


def _is_objected_to(edit: Edit, readers: dict[tuple[str, int], list[_Reader]]) -> bool:
    return any(reader.objects_to(edit) for block in blocks(edit.span) for reader in readers.get(block, ()))


def _edits(results: Iterable[Result]) -> Iterator[Edit]:
    return (edit for result in results if result.fix for edit in result.fix.edits)


def _readers(verdicts: Verdicts) -> dict[tuple[str, int], list[_Reader]]:
    readers: dict[tuple[str, int], list[_Reader]] = {}
    edited = {block for edit in _edits(verdicts.results) for block in blocks(edit.span)}
    paths = {path for path, _ in edited}
    for position, thing in enumerate(verdicts.things):
        for piece in thing.text.pieces if isinstance(thing, Thing) else ():
            for block in edited.intersection(blocks(piece.span)) if piece.span.path in paths else ():
                proposed = {(edit.span, edit.new) for edit in _edits(verdicts.said.get(position, ()))}
                readers.setdefault(block, []).append(_Reader(piece, proposed, isinstance(thing, Setting)))
    return readers


def blocks(span: Span) -> Iterator[tuple[str, int]]:
    """Keys under which to index a span, so that overlapping spans share one."""
    return ((span.path, block) for block in range(span.start // 256, span.end // 256 + 1))
