"""Decides a shell's tests where their values are known, and names them where not."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache

from gpulint.formats.expansion import UNREAD_PATTERN
from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.names import GPU_WORDS, NVIDIA_WORDS, ROCM_WORDS, words
from gpulint.model.text import UNKNOWN, Text

# The status of an ordinary command: `&&` goes on after it, but `||` and `if` cannot know.
USUALLY = g.free("usually")

_NUMERIC = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}


@lru_cache(maxsize=4096)
def undecided(written: str) -> Guard:
    """A test whose outcome is not known is about the hardware if its words are."""
    found = words(written)
    if found & (NVIDIA_WORDS | ROCM_WORDS | {"cuda"}):
        return g.vendor_test(written)
    return g.presence_test(written) if found & GPU_WORDS else g.free(written)


def test(values: Sequence[Text], written: str, has_patterns: bool) -> Guard:
    """The outcome of `[ values ]`. With `has_patterns`, as in `[[ ]]`, the right side of `==` is a glob."""
    outcome = _decide([value.chars for value in values], has_patterns) if len(values) < 100 else None
    return undecided(written) if outcome is None else outcome


def _decide(terms: list[str], has_patterns: bool) -> bool | None:
    if {"(", ")"} & set(terms):
        return None
    for joiners, decisive in ((("||", "-o"), True), (("&&", "-a"), False)):
        at = next((index for index, term in enumerate(terms) if term in joiners and index), None)
        if at is not None:
            sides = [_decide(side, has_patterns) for side in (terms[:at], terms[at + 1 :])]
            return decisive if decisive in sides else None if None in sides else not decisive
    if terms[:1] == ["!"]:
        inner = _decide(terms[1:], has_patterns)
        return None if inner is None else not inner
    if len(terms) == 1 or (len(terms) == 2 and terms[0] in ("-n", "-z")):
        has_text = bool(terms[-1].strip(UNKNOWN))
        return None if terms[-1] and not has_text else has_text != (terms[0] == "-z")
    if len(terms) != 3 or UNKNOWN in "".join(terms):
        return None
    left, relation, right = terms
    if has_patterns and re.search(UNREAD_PATTERN, right):
        return None
    if relation in ("=", "==", "!="):
        return (fnmatchcase(left, right) if has_patterns else left == right) == (relation != "!=")
    if relation in _NUMERIC and re.fullmatch(r"\d{1,18} \d{1,18}", f"{left} {right}"):
        return bool(_NUMERIC[relation](int(left), int(right)))
    return None
