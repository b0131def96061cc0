"""Searches that are fast on a lot of text, or when they are asked for again and again."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from ahocorasick_rs import BytesAhoCorasick, MatchKind

_START = 2048

# For patterns that are used on every word or line: `re`'s own cache costs four times the search of a short text.
compiled: Callable[[str], re.Pattern[str]] = lru_cache(maxsize=2048)(re.compile)


class Words:
    """One pass finds them all. No word may be empty."""

    def __init__(self, words: Iterable[bytes]) -> None:
        # Only for leftmost matches does the library use vector instructions, which is ten times as fast.
        self._find = BytesAhoCorasick(sorted(set(words)), MatchKind.LeftmostFirst).find_matches_as_indexes

    def occur_in(self, data: bytes) -> bool:
        # The library finds every match, so the start of a long text is tried first.
        return bool(len(data) > _START and self._find(data[:_START])) or bool(self._find(data))

    def offsets_in(self, data: bytes) -> list[int]:
        """Where they start, in order. Of occurrences that overlap, only the first is given."""
        return [start for _, start, _ in self._find(data)]


def by_character(text: str) -> bytes:
    """One byte for each character, so that offsets stay."""
    return text.encode("ascii", "replace")


@lru_cache(maxsize=32_768)
def occurs(pattern: str, line: str) -> bool:
    """`re.search` for names and command lines, which each build of a matrix repeats."""
    return compiled(pattern).search(line) is not None
