"""Judges what a release of CUDA, ROCm or torch removed by the releases that a source's builds meet."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gpulint.engine.finding import ERROR, NOTE, SEVERITIES, WARNING, Finding, Fix
from gpulint.engine.rule import Join
from gpulint.facts.provenance import Version, dotted
from gpulint.files.spans import Link
from gpulint.formats import registry
from gpulint.model.architectures.implied import admitted_compiler, is_a_job
from gpulint.model.cmake.admitted import search_of
from gpulint.model.cpp.bearing import IsNamed, bears_on_sources
from gpulint.model.cpp.builds import builds_of
from gpulint.model.cpp.compilations import Compilation
from gpulint.model.cpp.files import Site
from gpulint.model.cpp.units import Stage, Unit, units_of
from gpulint.model.project import Project
from gpulint.model.toolchains import Basis, Release, oldest_for_cards, releases_met

BUILD_FORMATS = tuple(kind for kind in registry.FORMATS if kind.readers and kind != registry.CPP)
# These declare their builds. Of the others, only the model tells whether they take part in one.
_DECLARING = (registry.CMAKE, registry.CMAKE_PRESETS, registry.PYTHON)
_OTHERS = tuple(kind for kind in BUILD_FORMATS if kind not in _DECLARING)
_COMPILES = rb"add_\w*(library|executable|module)|nvcc|hipcc|clang|gcc|[gc]\+\+"


def joins_from(
    named: bytes,
    words: tuple[str, ...] = (),
    formats: tuple[registry.Format, ...] = (registry.CPP,),
    when: Callable[[Project, IsNamed], bool] = bears_on_sources,
) -> tuple[Join, Join]:
    """A finding names the build that compiles its source, and the place that gives that build its release."""
    join = Join(b"(?i)" + named, words, formats, _DECLARING, is_from_builds=True)
    return join, join._replace(named_formats=_OTHERS, when=when)


BUILDS = (Join(rb"cpp_extension", (), (registry.CPP,), (registry.PYTHON,)), *joins_from(_COMPILES))


def always(unit: Unit, site: Site) -> bool:
    return True


def is_not_own(unit: Unit, site: Site) -> bool:
    return not unit.defines(site)


class Removal(NamedTuple):
    """`what` is the object of "removed". `applies` tells whether the place means that thing in a unit."""

    site: Site
    since: Version
    what: str
    help: str
    fix: Fix | None = None
    applies: Callable[[Unit, Site], bool] = is_not_own
    related: Sequence[Link] = ()


def releases_from(project: Project, component: str, since: Version, build: Compilation | None) -> list[Release]:
    """The releases met that are so new, oldest first. If nothing tells which are met, the first that is."""
    environment = build.environment if build else None
    met = releases_met(project, component, environment)
    is_a_page = environment and environment.history and environment.history.kind == "page"
    if is_a_page and met and not _from(met, since) and not project.options.upgrade:
        # A page shows one way to build, and binds nobody to its release.
        met = [one for one in releases_met(project, component) if not _is_in_a_page(one)]
        if any(one.basis is Basis.ENVIRONMENT for one in met):
            return []
    if met:
        return _from(met, since)
    oldest = oldest_for_cards(project, component)
    if oldest and oldest.version >= since:
        return [oldest]
    is_anyones = environment is None or (environment.is_host and not is_a_job(environment))
    search = search_of(build.tree, component) if build and build.tree and is_anyones else None
    admitted = search.first_from(since) if search else None
    if component == "cuda" and not search and build and build.build and is_anyones:
        admitted = admitted_compiler(project, since)
    return [admitted or Release(component, since, Basis.CURRENT)]


def _from(releases: list[Release], since: Version) -> list[Release]:
    return sorted((one for one in releases if (*one.version, 0)[:2] >= since), key=lambda found: found.version)


def _is_in_a_page(release: Release) -> bool:
    return release.at is not None and release.at.use.path.endswith((".md", ".rst"))


def severity_under(release: Release) -> str:
    return ERROR if release.is_certain else NOTE if release.basis is Basis.CURRENT else WARNING


def meeting(release: Release) -> str:
    """The end of a message."""
    if release.basis is Basis.CURRENT:
        return ""
    if release.basis is Basis.RANGE:
        return ", and the requirements admit such a release"
    return f", and this meets {release.described.rstrip(',')}"


def removed_in(release: Release, since: Version, what: str) -> str:
    title = str(release).split()[0]
    return f"{title} {dotted(since)} and later have no {what}{meeting(release)}"


def judged(removals: Iterator[Removal], component: str, project: Project) -> Iterator[Finding]:
    for removal in removals:
        findings = list(_under_each_build(removal, component, project))
        if findings:
            worst = min(findings, key=lambda finding: SEVERITIES.index(finding.severity or NOTE))
            yield from (finding for finding in findings if finding.severity == worst.severity)


def _under_each_build(removal: Removal, component: str, project: Project) -> Iterator[Finding]:
    site = removal.site
    compilations = [one for one in builds_of(project).of(site.file) if _is_judged(one, component, project)]
    # Where one build names its release, another that does not is no reason for a note.
    named = [one for one in compilations if releases_met(project, component, one.environment)]
    for compilation in named or compilations:
        releases = releases_from(project, component, removal.since, compilation)
        # A test of the version may leave out the oldest or the newest.
        for release in sorted(releases[:1] + releases[1:][-1:], key=lambda release: not release.is_certain):
            units = units_of(project, compilation, **{component: release.version})
            if any(unit.compiles(site, Stage.PARSED) and removal.applies(unit, site) for unit in units):
                message = removed_in(release, removal.since, removal.what)
                related = [*removal.related, *compilation.links, *release.links]
                yield Finding(site.span, message, removal.help, removal.fix, related, severity_under(release))
                break


def _is_judged(compilation: Compilation, component: str, project: Project) -> bool:
    if component == "torch":
        return compilation.is_described
    is_target = component == "cuda" or "rocm" in (project.options.targets or ("rocm",))
    return compilation.vendor == component and is_target
