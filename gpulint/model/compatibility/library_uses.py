"""Whether the code that a list of requirements serves uses something that the release it gets does not have."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from gpulint.facts import requirements
from gpulint.facts.library_api import LIBRARIES, Library
from gpulint.facts.pairs import Newer
from gpulint.facts.provenance import OPEN, Version
from gpulint.formats import registry
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.lists import serves_gpu_work
from gpulint.model.compatibility.pairings import arrival_of
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project

if TYPE_CHECKING:
    from gpulint.model.python.usage import Use

LISTS = (registry.REQUIREMENTS, registry.PYPROJECT, registry.SETUP_CFG)
_MARKS_A_PROJECT = r"requirements.*\.txt|pyproject\.toml|setup\.(py|cfg)|environment.*\.ya?ml|Dockerfile"


class Gap(NamedTuple):
    """`use.what` is the dotted name. It was removed in `release`, or else added in it."""

    use: Use
    release: Version
    is_removed: bool
    # False if releases that have it are admitted too.
    is_required: bool
    # The name is still there, but needs this package.
    lacking: str | None = None


def gap_of(project: Project, install: Install) -> Gap | None:
    """The one that asks for the oldest release, or else for the newest."""
    library = LIBRARIES.get(install.name)
    if not (library and install.is_python and not install.section and choices.is_from_an_index(install)):
        return None
    folder = _folder_served(project, install)
    if folder is None or not choices.is_final(install) or (install.pin and not install.version):
        return None
    if library.is_general and not serves_gpu_work(install.group):
        return None
    if library.module in project.once(_own_modules, partial(_own_modules, project)):
        return None
    return next(_gaps(project, install, library, folder), None)


def _gaps(project: Project, install: Install, library: Library, folder: str) -> Iterator[Gap]:
    from gpulint.model.python import usage

    paths = project.once((_code_naming, folder, library.module), partial(_code_naming, project, folder, library.module))

    def first_use(names: str) -> Use | None:
        dotted_names = [f"{library.module}.{name}" for name in names.split()]
        uses = usage.needs(project, paths, *dotted_names, spelled=library.spelled)
        return project.once((_gaps, folder, *dotted_names), lambda: next(uses, None))

    def tops() -> list[Version]:
        """Another list may be the one that the code is run with. A repository may hold any release."""
        every = [one for one in project.complete.all(Install) if one.name == install.name]
        return [*map(choices.newest, every), *(top for one in every if one.url for top in ((), OPEN))]

    changes = [(release, names, False) for release, names in library.removed.items()]
    if library.delegated and not _may_be_supplied(project, install, library):
        changes += [(release, names, True) for release, names in library.delegated.items()]
    for release, names, is_delegated in changes:
        if choices.newest(install) >= release and (use := first_use(names)) and min(tops()) >= release:
            rows = [row for row in requirements.rows_of(install.name) if row.releases.newest >= release]
            python = max(library.python, rows[0].python if rows else ())
            if arrival := arrival_of(project, install, Newer(install.name, release, python)):
                yield Gap(use, release, True, arrival.is_required, library.supplied_by[0] if is_delegated else None)
    for release, names in reversed((library.added or {}).items()):
        if choices.newest(install) < release and (use := first_use(names)) and max(tops()) < release:
            yield Gap(use, release, False, True)


def _may_be_supplied(project: Project, install: Install, library: Library) -> bool:
    def names_of(installs: Iterable[Install]) -> set[str]:
        return {one.name + extra for one in installs for extra in ("", *(f"[{extra}]" for extra in one.extras))}

    anywhere = project.once(_may_be_supplied, lambda: names_of(project.complete.all(Install)))
    is_named = any(
        not names.isdisjoint(library.supplied_by) for names in (anywhere, names_of(install.group.dependencies))
    )
    return is_named or any(one.url for one in install.group.installs)


def _folder_served(project: Project, install: Install) -> str | None:
    """None for a command in a script or a page, which may prepare for any part of the code, or for none."""
    path = install.text.span.path
    is_list = project.tree.kind(path) in LISTS or marks_a_project(path)
    is_for_a_tool = re.search(r"(?i)(^|[-_./])(dev|docs?|lint|tests?|constraints?)[-_.]", posixpath.basename(path))
    return re.sub(r"(^|/)(requirements|reqs)$", "", posixpath.dirname(path)) if is_list and not is_for_a_tool else None


def marks_a_project(path: str) -> bool:
    return bool(re.fullmatch(_MARKS_A_PROJECT, path.rpartition("/")[2]))


def _code_naming(project: Project, folder: str, module: str) -> list[str]:
    served = project.once(_code_by_folder, partial(_code_by_folder, project)).get(folder, ())
    return [path for path in served if module.encode() in project.tree.peek(path)]


def _code_by_folder(project: Project) -> dict[str, list[str]]:
    """Each Python file, under the nearest folder above it that has requirements."""
    lists = filter(marks_a_project, project.tree.paths)
    folders = {"", *map(posixpath.dirname, lists)}
    found: dict[str, list[str]] = {}
    for path in project.tree.of_kind(project.paths, *registry.PYTHON_KINDS):
        above = path.rpartition("/")[0]
        while above not in folders:
            above = above.rpartition("/")[0]
        found.setdefault(above, []).append(path)
    return found


def _own_modules(project: Project) -> set[str]:
    """A project may be the library, or hold a copy of it."""
    packages = (posixpath.dirname(path) for path in project.tree.paths if path.endswith("/__init__.py"))
    outermost = (one for one in packages if not project.tree.has(posixpath.join(posixpath.dirname(one), "__init__.py")))
    return set(map(posixpath.basename, outermost))
