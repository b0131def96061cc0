import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gpulint.engine.finding import ERROR, SEVERITIES, Finding, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import cuda_api, torch_api
from gpulint.facts.provenance import Version, dotted
from gpulint.model import guard as g
from gpulint.model.cmake.commands import CMakeProject
from gpulint.model.cpp.bearing import bears_on_extensions
from gpulint.model.cpp.builds import builds_of
from gpulint.model.cpp.compilations import CUDA, Compilation
from gpulint.model.cpp.entries import Entry
from gpulint.model.cpp.files import files_of
from gpulint.model.cpp.units import units_of
from gpulint.model.project import Project
from gpulint.model.python.module import Module
from gpulint.model.things import Command
from gpulint.model.toolchains import Basis, Release

from ._releases import BUILD_FORMATS, joins_from, meeting, releases_from, severity_under


class _Need(NamedTuple):
    component: str
    since: Version
    year: int
    headers_of: str
    headers: tuple[str, ...]


_NEEDS = (
    *(
        _Need("torch", *pair, "The headers of torch", torch_api.CHECK_THE_STANDARD)
        for pair in torch_api.STANDARDS.items()
    ),
    _Need(CUDA, cuda_api.CUB_NEEDS_CXX17, 17, "CUB and Thrust of CUDA", ("cub/", "thrust/")),
)
_YEARS = {"98": 3, "03": 3, "0x": 11, "1y": 14, "1z": 17, "2a": 20, "2b": 23}
_NAME_A_STANDARD = ("-std=", "-std ", "CXX_STANDARD", "CUDA_STANDARD", "HIP_STANDARD")
_JOINS = joins_from(rb"torch|cuda|nvidia", _NAME_A_STANDARD, BUILD_FORMATS, bears_on_extensions)


@rule("cxx-standard-too-old", ERROR, fix="unsafe", triggers=["cpp_extension"], joins=_JOINS)
def cxx_standard_too_old(module: Module, project: Project) -> Iterator[Finding]:
    """A build asks for an older C++ than the headers of torch or CUB need."""
    if "std=" in module.code.chars and _has_a_need(project):
        yield from _judged(builds_of(project).of_script(module.path), project)


@cxx_standard_too_old.also()
def _in_cmake(run: CMakeProject, project: Project) -> Iterator[Finding]:
    if (run.mentions("_STANDARD") or run.mentions("std=")) and _has_a_need(project):
        yield from _judged(builds_of(project).of_cmake(run.path), project)


@cxx_standard_too_old.also(triggers=["std=", " c++"])
def _in_a_command(command: Command, project: Project) -> Iterator[Finding]:
    if _has_a_need(project):
        yield from _judged(builds_of(project).of_command(command), project)


def _has_a_need(project: Project) -> bool:
    headers = files_of(project).headers
    return project.once(_has_a_need, lambda: any(name.startswith(need.headers) for need in _NEEDS for name in headers))


def _judged(compilations: Iterable[Compilation], project: Project) -> Iterator[Finding]:
    reported = set()
    for compilation in compilations:
        chosen = _chosen(compilation.standards) if compilation.is_described else []
        key = tuple(entry.text.span for entry in chosen), id(compilation.environment)
        unmet = list(_unmet(compilation, max(map(_year, chosen)), project)) if chosen and key not in reported else []
        if not unmet:
            continue
        reported.add(key)
        need, release = min(unmet, key=lambda pair: SEVERITIES.index(severity_under(pair[1])))
        # A release that nothing names only gives a note, and is no reason to ask for more.
        wanted = max(other.year for other, met in unmet if other is need or met.basis is not Basis.CURRENT)
        for text, _ in chosen:
            message = f"{need.headers_of} {dotted(need.since)} and later refuse C++{text}{meeting(release)}"
            fix = unsafe_fix(f"Ask for C++{wanted}", text.replace_with(str(wanted)))
            related = [*compilation.links, *release.links]
            yield Finding(text, message, f"Ask for C++{wanted}", fix, related, severity_under(release))


def _unmet(compilation: Compilation, year: int, project: Project) -> Iterator[tuple[_Need, Release]]:
    for need in _NEEDS:
        if year < need.year and need.component in ("torch", compilation.vendor):
            for release in releases_from(project, need.component, need.since, compilation)[:1]:
                units = units_of(project, compilation, **{need.component: release.version})
                if any(unit.includes(*need.headers) for unit in units):
                    yield need, release


def _chosen(standards: list[Entry]) -> list[Entry]:
    """The last that is surely given, and those that may follow it. None, if a version decides or one is not known."""
    sure = [index for index, entry in enumerate(standards) if entry.guard is True]
    chosen = standards[sure[-1] if sure else 0 :]
    is_open = any(re.search(r"(?i)version|major|minor", atom) for entry in chosen for atom in g.atoms(entry.guard))
    return [] if is_open or not all(map(_year, chosen)) else chosen


def _year(entry: Entry) -> int:
    chars = entry.text.chars
    return _YEARS.get(chars) or (int(chars) if chars.isascii() and chars.isdigit() and len(chars) == 2 else 0)
