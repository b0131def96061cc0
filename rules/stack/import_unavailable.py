from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from gpulint.engine.finding import ERROR, WARNING, Finding
from gpulint.engine.rule import Join, rule
from gpulint.facts.library_api import LIBRARIES
from gpulint.facts.provenance import dotted
from gpulint.files.spans import Link
from gpulint.formats import registry
from gpulint.model.compatibility.library_uses import LISTS, gap_of, marks_a_project
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project

from ._repinning import hold_below


def _joins() -> Iterator[Join]:
    for package, library in LIBRARIES.items():
        names, join = (package, package.replace("-", "_")), partial(Join, library.may_be_used_in)
        yield join(names, LISTS, registry.PYTHON_KINDS)
        yield join(names, (registry.YAML, registry.DOCKERFILE), registry.PYTHON_KINDS, admits=marks_a_project)
        yield join(("install_requires",), (registry.PYTHON,), registry.PYTHON_KINDS, admits=marks_a_project)


@rule("import-unavailable", ERROR, fix="unsafe", joins=list(_joins()))
def import_unavailable(install: Install, project: Project) -> Iterator[Finding]:
    """The code uses a module or a name that the required release of a library does not have."""
    if not (gap := gap_of(project, install)):
        return
    name, release = gap.use.what, dotted(gap.release)
    if gap.lacking:
        yield Finding(
            install.text,
            f"the code uses `{name}`, which needs {gap.lacking} from {release} on, and `{install.text}` takes such a "
            "release, so it fails unless another package brings that",
            f"Require `{gap.lacking}` too, or `{install.name}<{release}`",
            related=[Link(gap.use.span, "the first use")],
            severity=WARNING,
        )
        return
    if gap.is_removed:
        gets = "requires" if gap.is_required else "admits"
        message = f"the code uses `{name}`, which is gone from {release} on, and `{install.text}` {gets} such a release"
        help = f"Require `{install.name}<{release}`, or port the code"
    else:
        message = f"the code uses `{name}`, which came in {release}, but `{install.text}` is older"
        help = f"Require `{install.name}>={release}`"
    can_bound = not gap.is_required and not install.name.startswith("torch")
    yield Finding(
        install.text,
        message,
        help,
        hold_below(project, install.name, gap.release, install, install) if can_bound else None,
        [Link(gap.use.span, "the first use")],
        ERROR if gap.is_required else WARNING,
    )
