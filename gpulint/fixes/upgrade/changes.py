"""One step of a move, and the edits that make a text read another version."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from gpulint.facts.provenance import Version, dotted, version
from gpulint.files.spans import Edit, Span
from gpulint.model.packages.installs import Constraint, Install
from gpulint.model.text import Text

_RELEASE = r"^\d+(\.\d+)*(\.post\d+|(a|b|rc|\.dev)\d+)?"


class CannotMove(Exception):
    """What keeps an environment as it is. `way_out` is what a person can do about it."""

    def __init__(self, at: Text | Span, reason: str, way_out: str = "Move it by hand, and upgrade again") -> None:
        super().__init__(reason)
        self.at = at if isinstance(at, Span) else at.span
        self.reason = reason
        self.way_out = way_out


class Change(NamedTuple):
    """`edits` is None for a computed text, which can only follow the value that it is made from."""

    at: Text
    edits: list[Edit] | None
    reason: str
    # What a lock has to be told, such as "torch==2.9.1".
    requirement: str = ""


def change(text: Text, new: str, reason: str) -> Iterator[Change]:
    if text.chars != new:
        yield Change(text, _by_numbers(text, new) or text.replace_with(new), reason)


def _by_numbers(text: Text, new: str) -> list[Edit] | None:
    """Each number gets an edit of its own, so that `${CUDA}.1` and `cuda-${CUDA}` ask the same of their variable."""
    old_parts, new_parts = (re.findall(r"\d+|\D+", chars) for chars in (text.chars, new))
    if len(old_parts) != len(new_parts):
        return None
    edits: list[Edit] = []
    for old, part, end in zip(old_parts, new_parts, accumulate(map(len, old_parts)), strict=True):
        made = _by_pieces(text[end - len(old) : end], part) if old != part else []
        if made is None:
            return None
        edits += made
    return edits


def _by_pieces(text: Text, new: str) -> list[Edit] | None:
    """For the `121` of `cu${MAJOR}${MINOR}`."""
    first = text.pieces[0].length
    if len(text.pieces) == 1 or len(new) != len(text.chars):
        return text.replace_with(new)
    head, rest = _by_numbers(text[:first], new[:first]), _by_numbers(text[first:], new[first:])
    return None if head is None or rest is None else head + rest


def requiring(install: Install, release: str, reason: str, floor: Version = ()) -> Iterator[Change]:
    """Moves each bound that keeps a release out, in the manner in which it is written, and a lower one to `floor`."""
    found = ((bound, bound.version.search(_RELEASE)) for bound in written_bounds(install) if bound.operator != "!=")
    moved = {text: (bound, _admitting(bound, text.chars, release, install)) for bound, text in found if text}
    # Poetry's `~2.4.1` is one text for two bounds, and the upper one follows the lower.
    is_tied = any(
        new != text.chars and not text.pieces[0].is_literal and one.operator == "<"
        for text, (one, new) in moved.items()
    )
    # Poetry cannot be told a release, and keeps a locked one that the range still admits.
    raises_floor = is_tied or (install.manager == "poetry" and install.decided_by is not None)
    for text, (bound, new) in moved.items():
        is_raised = raises_floor and bound.operator == ">="
        written = dotted(version(release)[: len(version(text.chars))]) if is_raised else new
        written = dotted(floor) if bound.operator in (">", ">=") and version(written) < floor else written
        yield from (one._replace(requirement=f"{install.name}=={release}") for one in change(text, written, reason))


def ending_at(install: Install, release: Version, reason: str) -> Iterator[Change]:
    """Lowers each upper bound that would let an installer take a later series."""
    for bound in install.constraints if not install.pin else ():
        old = version(bound.version.chars)
        new = {"<": _after(release, max(len(old), 2)), "<=": dotted(release)}.get(bound.operator)
        if new and version(new) < old:
            yield from change(bound.version, new, reason)


def _admitting(bound: Constraint, written: str, release: str, install: Install) -> str:
    old, wanted = version(written), version(release)
    if bound.operator in ("==", "===", "=", ""):
        if "*" in bound.version.chars or (install.manager == "conda" and len(old) < len(wanted)):
            return dotted(wanted[: len(old)])
        return written if _padded(old) == _padded(wanted) and "post" not in release + written else release
    if bound.operator == "<":
        return written if _padded(wanted) < _padded(old) else _after(wanted, len(old))
    if bound.operator == "<=":
        return written if _padded(wanted) <= _padded(old) else release
    is_admitted = _padded(wanted) >= _padded(old) and (bound.operator != "~=" or wanted[: len(old) - 1] == old[:-1])
    return written if is_admitted else dotted(wanted[: len(old)])


def written_bounds(install: Install) -> list[Constraint]:
    """Its own, and those of a constraints file, an override or a lock. What other packages ask of it follows them."""
    others = (install.group.constrained.get(install.name), install.decided_by)
    return [bound for one in (install, *others) if one for bound in one.constraints]


def _padded(numbers: Version) -> Version:
    return (*numbers, 0, 0, 0)[:4]


def _after(release: Version, parts: int) -> str:
    """The next series, such as 2.10 for 2.9.1, or 0.0.33 for 0.0.32."""
    place = 0 if parts == 1 else 2 if release[:2] == (0, 0) else 1
    return dotted((*release[:place], release[place] + 1, 0, 0)[: max(parts, place + 1)])


def unpinned(install: Install, reason: str) -> Iterator[Change]:
    """Takes the version off a package whose name, or whose framework, decides it."""
    if install.constraints:
        end = max(
            install.text.chars.find("]") + 1, install.text.chars.find(install.name_text.chars) + len(install.name)
        )
        bounds = install.text[end:].search(r"^[^;]*?(?=\s*(;|$))") or install.text[end:]
        yield Change(bounds, bounds.replace_with("") or _written_over(install, bounds), reason)


def _written_over(install: Install, bounds: Text) -> list[Edit] | None:
    """For `=${VERSION}`, which goes as it is written."""
    first, last = bounds.pieces[0], bounds.pieces[-1]
    is_here = first.is_literal and not first.via and bounds.use.path == install.text.use.path
    return [Edit(bounds.use, "")] if is_here and last.via else None
