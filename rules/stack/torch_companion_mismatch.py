from __future__ import annotations

from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts.provenance import version
from gpulint.model.compatibility.torch_conflicts import Conflict, conflict_of
from gpulint.model.compatibility.torch_needs import fitting_release
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project

from ._other_builds import another_build, replaced_torch
from ._repinning import pin_to


@rule("torch-companion-mismatch", ERROR, fix="unsafe")
def torch_companion_mismatch(install: Install, project: Project) -> Iterator[Finding]:
    """A package is built for another release of torch, or another CUDA, than the one beside it."""
    group = install.group
    if group.has_overrides or not group.changes_environment:
        return
    # Nightly builds pair up differently from the releases of the same numbers.
    if "--pre" in group.flags or any("/nightly/" in index.chars for index in group.indexes.all):
        return
    conflict = conflict_of(install)
    found = _finding(conflict) if conflict else another_build(project, install) or replaced_torch(project, install)
    if found:
        yield found._replace(severity=NOTE) if group.has_fallback else found


def _finding(conflict: Conflict) -> Finding:
    first, *others = conflict.installs
    need, release = conflict.need, conflict.release
    fitting = [fitting_release(one.name, version(release)) if release else None for one in conflict.installs]
    fixes = [pin_to(one, new) if one.pin else None for one, new in zip(conflict.installs, fitting, strict=True)]
    edits = (fix.edits if fix and conflict.can_repin else None for fix in fixes)
    related = [link for one in conflict.installs if one.text is not need.at for link in links_to(one.text, "this too")]
    return Finding(
        need.at,
        f"`{need.at}` {need.words}, but {conflict.other_side}" + ", which gets replaced" * conflict.is_replaced,
        f"torch {release} goes with {first.name} {fitting[0]}" if fitting[0] else "Choose both for one torch",
        unsafe_fix(f"Use {first.name} {fitting[0]}" + ", and mend the others" * bool(others), *edits),
        [*links_to(conflict.torch_at, "torch is chosen here"), *related],
        WARNING if conflict.is_replaced else ERROR,
    )
