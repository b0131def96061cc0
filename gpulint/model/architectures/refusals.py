"""The entries of a list that a toolkit does not have."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from gpulint.facts.architectures import sm_range, why_cuda_rejects, why_rocm_rejects
from gpulint.files.spans import Span
from gpulint.model.architectures.builds import Toolkit, is_revised, toolkits_of
from gpulint.model.architectures.implied import admitted_compiler, oldest_toolkit
from gpulint.model.architectures.lists import ArchList, all_lists
from gpulint.model.cmake.admitted import search_of
from gpulint.model.cmake.commands import setter_of
from gpulint.model.decidable import at_release
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Setting, Thing
from gpulint.model.toolchains import Basis, Release, current_release


class Refused(NamedTuple):
    entry: Text
    # Such as "sm_70" or "gfx950".
    name: str
    reason: str


def refusals(thing: Thing, lists: Iterable[ArchList], project: Project) -> Iterator[tuple[Toolkit, list[Refused]]]:
    """Where nothing names the toolkit, the oldest that the project implies is tried before the current one."""
    if not (lists := list(lists)):
        return iter(())
    found = list(_refusals(thing, lists, project))
    is_untold = all(toolkit.release.basis is Basis.CURRENT for toolkit, _ in found)
    is_old = any((sm_range(name[3:]) or ((), ()))[1] for each in lists for _, name in each.targets)
    for release in filter(None, _implied(thing, project)) if is_untold and is_old else ():
        for toolkit, refused in _refusals(thing, lists, project, release):
            if toolkit.release is release and (dropped := [each for each in refused if _is_dropped(each, toolkit)]):
                return iter([(toolkit, dropped)])
    return iter(found)


def _implied(thing: Thing, project: Project) -> Iterator[Release | None]:
    """The oldest toolkit, and then those that a requirement or a tree's own search admits."""
    yield (oldest := oldest_toolkit(thing, project))
    yield None if oldest else admitted_compiler(project, (current_release("cuda").version[0], 0))
    setter = setter_of(thing, project) if isinstance(thing, Setting) else None
    if search := search_of(setter.run, "cuda") if setter else None:
        yield from (search.first_from(since) for since in ((), current_release("cuda").version))


def _is_dropped(refused: Refused, toolkit: Toolkit) -> bool:
    _, last = sm_range(refused.name.removeprefix("sm_")) or ((), ())
    return bool(last) and toolkit.release.version[:2] > last


def _refusals(
    thing: Thing, lists: list[ArchList], project: Project, instead: Release | None = None
) -> Iterator[tuple[Toolkit, list[Refused]]]:
    for component, prefix in (("cuda", "sm_"), ("rocm", "gfx")):
        own = [(entry, name, found) for found in lists for entry, name in found.targets if name.startswith(prefix)]
        for toolkit in toolkits_of(thing, component, project, lists[0].route.guard, instead) if own else ():
            release = toolkit.release
            kept = [(entry, name) for entry, name, found in own if not _is_taken_out(entry, found, release)]
            refused = [Refused(entry, name, why) for entry, name in kept if (why := _why(name, release))]
            if refused and (release.basis is Basis.PINS or not release.is_certain):
                settled = project.once((_settled, component), partial(_settled, project, component))
                refused = [each for each in refused if each.entry.span not in settled]
            if refused and not (isinstance(thing, Setting) and is_revised(thing, project, release)):
                yield toolkit, refused


def _is_taken_out(entry: Text, found: ArchList, release: Release) -> bool:
    for trim in found.route.trims:
        names_its_items = trim.words[0] == "REMOVE_ITEM" and all(item.is_known for item in trim.arguments)
        may_run = at_release(trim.branches, release.component, release.version) is not False
        if may_run and (not names_its_items or entry.chars in trim.words[2:]):
            return True
    return False


def _why(name: str, release: Release) -> str | None:
    # Where nothing tells the toolkit, a name that the tables lack may be newer than they are.
    if release.basis is Basis.CURRENT and not sm_range(name.removeprefix("sm_")):
        return None
    return (why_cuda_rejects if release.component == "cuda" else why_rocm_rejects)(name[3:], release.version)


def _settled(project: Project, component: str) -> set[Span]:
    """Entries that are also read where the toolkit is known, as a global ARG is inside a stage."""
    whole = project.complete
    return {
        entry.span
        for thing, found in all_lists(whole)
        if thing.environment
        and all(toolkit.release.basis is Basis.ENVIRONMENT for toolkit in toolkits_of(thing, component, whole))
        for entry, _ in found.targets
    }
