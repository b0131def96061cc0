"""Where a table comes from, and how far it reaches."""

import re
from functools import lru_cache
from typing import NamedTuple

Version = tuple[int, ...]

# Larger than any part of a version: (2, 1, _LAST) stands for the last 2.1.x.
_LAST = 10**9
OPEN: Version = (_LAST,)


@lru_cache(maxsize=4096)
def version(text: str | None) -> Version:
    """The leading numbers: (12, 4, 1) for "12.4.1-devel", and () if there are none. 7.14 is newer than 7.2."""
    numbers = re.match(r"\d{1,9}(\.\d{1,9})*", text or "")
    return tuple(map(int, numbers[0].split("."))) if numbers else ()


@lru_cache(maxsize=4096)
def dotted(numbers: Version) -> str:
    return ".".join(map(str, numbers))


def padded(numbers: Version) -> Version:
    return numbers + (0,) * (3 - len(numbers))


def floor(operator: str, text: str) -> Version:
    """The bottom of what a limit such as `>=2.1` admits."""
    return () if operator in ("<", "<=", "!=") else padded(version(text))


@lru_cache(maxsize=4096)
def ceiling(operator: str, text: str) -> Version:
    """The top of what a limit such as `<2.1` admits."""
    numbers = version(text)
    if not numbers or operator in (">", ">=", "!="):
        return OPEN
    if operator == "<":
        while len(numbers) > 1 and numbers[-1] == 0:
            numbers = numbers[:-1]
        return (*numbers[:-1], numbers[-1] - 1, _LAST)
    if operator == "~=":
        return (*numbers[:-1], _LAST)
    is_series = text.endswith("*") or (operator == "=" and len(numbers) < 3)
    return (*numbers, _LAST) if is_series else padded(numbers)


class Provenance(NamedTuple):
    """A version past `known_up_to` gives no finding. Facts that could not be verified are left out of the tables."""

    source: str
    date: str
    known_up_to: str

    def covers(self, asked: Version) -> bool:
        bound = version(self.known_up_to)
        return bool(asked) and asked[: len(bound)] <= bound
