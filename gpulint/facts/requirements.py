"""What the releases of common packages require of Python and of one another.

A row of requirements.tsv stands for the releases from `first` to `last`. It leaves out requirements with a marker, and
those on packages that are seldom pinned. Where sources differ, it has the weaker bound.
"""

from __future__ import annotations

import os
import re
from functools import cache, lru_cache
from typing import NamedTuple

from gpulint.facts.provenance import OPEN, Provenance, Version, ceiling, floor, padded, version
from gpulint.facts.renamed import TENSORFLOW_GPU_STUB

PROVENANCE = Provenance(
    source="each project's requirements at its tags; for the frameworks and the numerical packages also "
    "the recipes of conda-forge and Spack, wheel metadata, and pip's errors as public reports quote them",
    date="2026-12-31",
    known_up_to="each package's last row",
)

TABLE = os.path.join(os.path.dirname(__file__), "requirements.tsv")
_ALIKE = {"tensorflow-gpu": "tensorflow", "tensorflow-cpu": "tensorflow"}
# The requirements that a package tests again when it is imported.
CHECKED_ON_IMPORT = {"transformers": ("huggingface-hub", "numpy", "safetensors", "tokenizers")}
# From each release up to the second, its metadata, or that of the omegaconf that it needs, has a bound like `>=1.8.*`.
INVALID_METADATA: dict[str, tuple[Version, Version]] = {
    "pytorch-lightning": ((1, 5, 4), (1, 8, 4)),
    "omegaconf": ((2, 0, 2), (2, 1)),
    "fairseq": ((0, 12, 2), (0, 13)),
}
PIP_REFUSES_INVALID_METADATA = (24, 1)


class Range(NamedTuple):
    """Both ends are admitted."""

    oldest: Version = ()
    newest: Version = OPEN

    def meets(self, other: Range) -> bool:
        return self.oldest <= other.newest and other.oldest <= self.newest


class Row(NamedTuple):
    releases: Range
    python: Version
    # The specifier for each package.
    requires: dict[str, str]

    def range_of(self, name: str) -> Range:
        return range_in(self.requires.get(name, ""))


@cache
def range_in(specifier: str) -> Range:
    limits = re.findall(r"([<>=~!]+)([^,]+)", specifier)
    floors, ceilings = [floor(*limit) for limit in limits], [ceiling(*limit) for limit in limits]
    return Range(max(floors, default=()), min(ceilings, default=OPEN))


@cache
def _table() -> dict[str, list[Row]]:
    table: dict[str, list[Row]] = {}
    with open(TABLE, encoding="utf-8") as stream:
        lines = [line.rstrip("\n").split("\t") for line in stream][1:]
    for name, first, last, python, requires in lines:
        releases = Range(padded(version(first)), padded(version(last)))
        specifiers = dict(re.findall(r"([a-z][\w-]+)([<>=~]\S+)", requires))
        table.setdefault(name, []).append(Row(releases, version(python), specifiers))
    return table


def packages() -> list[str]:
    return [*_table(), *_ALIKE]


@cache
def requiring(name: str) -> list[str]:
    return [one for one in packages() if any(name in row.requires for row in rows_of(one))]


@lru_cache(maxsize=1024)
def rows_of(name: str) -> list[Row]:
    """Oldest first."""
    rows = _table().get(_ALIKE.get(name, name), [])
    return [row for row in rows if name != "tensorflow-gpu" or row.releases.oldest < version(TENSORFLOW_GPU_STUB)]


def rows_up_to(name: str, top: Version) -> list[Row]:
    """A release between two rows may be like either. Past the last row, only its lower bounds are taken to last."""
    rows = rows_of(name)
    found = [row for row in rows if row.releases.oldest <= top]
    if not found or _reaches(found[-1].releases.newest, top):
        return found
    return [*found, rows[len(found)] if len(found) < len(rows) else _without_ceilings(rows[-1])]


def rows_for(name: str, asked: Range) -> list[Row]:
    """The rows that the releases in a range may have. None if it starts outside the table."""
    rows = rows_of(name)
    if not rows or not rows[0].releases.oldest <= asked.oldest <= min(rows[-1].releases.newest, asked.newest):
        return []
    start = max(at for at, row in enumerate(rows) if row.releases.oldest <= asked.oldest)
    return rows_up_to(name, asked.newest)[start:]


def _reaches(last: Version, top: Version) -> bool:
    """The top of a series, as in `<0.34`, is the last release that the table has of it."""
    return last >= top or (len(top) > 1 and (*last[: len(top) - 1], *OPEN) == top)


def _without_ceilings(row: Row) -> Row:
    floors = {name: re.match(r"(>=?|==|~=)([\d.]*\d)", specifier) for name, specifier in row.requires.items()}
    requires = {name: f">={match[2]}" for name, match in floors.items() if match}
    return Row(Range(row.releases.newest), row.python, requires)
