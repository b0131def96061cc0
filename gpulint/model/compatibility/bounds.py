"""What packages require of one another, set against the other requirements of an environment."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gpulint.facts import requirements
from gpulint.facts.provenance import OPEN, Version
from gpulint.facts.requirements import Range, Row
from gpulint.model.compatibility import choices
from gpulint.model.packages import history
from gpulint.model.packages.installs import Dependency, Install
from gpulint.model.packages.markers import applies, go_together
from gpulint.model.packages.pythons import may_predate
from gpulint.model.project import Project


class Demand(NamedTuple):
    """What every release that `by` admits requires of the package `name`, at least."""

    by: Install
    name: str
    admitted: Range
    # For a message, such as "numpy>=1.22,<2".
    words: str


class Refusal(NamedTuple):
    """`other` is a requirement on the demanded package, or one whose own demand, `rival`, stands against it."""

    demand: Demand
    other: Install
    rival: Demand | None = None


def range_of(install: Install) -> Range:
    return Range(choices.oldest(install), choices.newest(install))


def rows_for(install: Install) -> list[Row]:
    """Empty unless it asks an index for releases that the table has."""
    is_judged = requirements.rows_of(install.name) and _is_plain(install)
    return requirements.rows_for(install.name, range_of(install)) if is_judged else []


def _is_plain(install: Install) -> bool:
    """An installer may take an older parent to get another release of a dependency."""
    is_soft = isinstance(install, Dependency) and install.brought_by is not None and not install.brought_by.pin
    is_prerelease = install.pin is not None and install.version is None
    is_readable = install.is_python and install.url is None and install.is_version_known
    return is_readable and not (is_soft or is_prerelease) and applies(install) is not False


def demands(install: Install) -> Iterator[Demand]:
    rows = rows_for(install)
    for name in rows[0].requires if rows else ():
        lowest = min(rows, key=lambda row: row.range_of(name).oldest)
        highest = max(rows, key=lambda row: row.range_of(name).newest)
        admitted = Range(lowest.range_of(name).oldest, highest.range_of(name).newest)
        if admitted != Range():
            yield Demand(install, name, admitted, name + _specifier(lowest, highest, name))


def _specifier(lowest: Row, highest: Row, name: str) -> str:
    low, high = lowest.requires.get(name, ""), highest.requires.get(name, "")
    floors = [f">={numbers}" for numbers in re.findall(r"(?:>=?|==|~=)([\d.]*\d)", low)]
    return low if low == high else ",".join(floors + re.findall(r"<[^,]+", high.replace("==", "<=")))


def refusals(project: Project, install: Install) -> Iterator[Refusal]:
    """The requirements of the same command that a resolver cannot take together with this one."""
    group = install.group
    found = list(demands(install))
    if not found or not _is_resolved(project, install):
        return
    earlier = [one for name in requirements.packages() for one in group.distinct(name) if name < install.name]
    rivals = [rival for one in earlier if go_together(install, one) for rival in demands(one)]
    for demand in found:
        named = [one for one in group.distinct(demand.name) if _is_plain(one) and go_together(install, one)]
        if refused := [one for one in named if not demand.admitted.meets(range_of(one))]:
            yield from (Refusal(demand, one) for one in refused)
        elif not any(one.pin for one in named):
            against = (one for one in rivals if one.name == demand.name and not demand.admitted.meets(one.admitted))
            yield from (Refusal(demand, one.by, one) for one in against)


def _is_resolved(project: Project, install: Install) -> bool:
    """pip only warned of a conflict before 20.3, and an old image has such a pip."""
    group = install.group
    is_legacy = group.command is not None and any("legacy-resolver" in word for word in group.command.words)
    if group.has_overrides or group.is_locked or "--no-deps" in group.flags or is_legacy:
        return False
    base = install.environment.base if install.environment else None
    if group.manager != "pip" or install.is_on_host or (base and base.repository == "python"):
        return True
    return not may_predate((3, 9), install, project) or bool(choices.pips_before(group))


def undone(install: Install) -> Iterator[Refusal]:
    """The later commands that put in a release which the package refuses when it is imported."""
    checked = requirements.CHECKED_ON_IMPORT.get(install.name, ())
    for demand in demands(install) if checked and choices.is_final(install) else ():
        later = history.installs_after(install, demand.name) if demand.name in checked else ()
        for other in (one for one in later if _is_plain(one) and not demand.admitted.meets(range_of(one))):
            is_last = choices.is_final(other) and not any(choices.groups_after(other.group))
            if is_last and choices.is_from_an_index(other) and choices.surely_meet(install, other):
                yield Refusal(demand, other)


def release_taken(project: Project, source: Install, name: str, top: Version) -> Version:
    """The newest release up to `top` that suits the Python and the other requirements of the command of `source`.

    That is `top` itself where the table does not tell, and () if it is older than the table.
    """
    python = min(choices.possible_pythons(project, source), default=OPEN)
    rows = requirements.rows_up_to(name, top)
    fitting = [row for row in rows if row.python <= python and not _is_refused(row, source)]
    return min(top, fitting[-1].releases.newest) if fitting else () if rows else top


def _is_refused(row: Row, source: Install) -> bool:
    others = ((name, one) for name in row.requires for one in source.group.distinct(name) if _is_plain(one))
    return any(go_together(source, one) and not row.range_of(name).meets(range_of(one)) for name, one in others)


def ceiling_from_others(project: Project, source: Install, name: str) -> Version:
    """The newest release of a package that the packages beside `source` leave open."""
    ceilings = [OPEN]
    for other in choices.beside(source, *requirements.requiring(name)):
        taken = release_taken(project, other, other.name, choices.newest(other))
        ceilings += (row.range_of(name).newest for row in requirements.rows_up_to(other.name, taken)[-1:])
    return min(ceilings)
