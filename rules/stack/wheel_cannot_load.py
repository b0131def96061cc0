from __future__ import annotations

from collections.abc import Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding, links_to
from gpulint.engine.rule import rule
from gpulint.model.compatibility import choices, loading
from gpulint.model.packages.installs import InstallGroup


@rule("wheel-cannot-load", ERROR)
def wheel_cannot_load(group: InstallGroup) -> Iterator[Finding]:
    """A GPU wheel installs, but cannot load one of its libraries."""
    for install in (one for name in loading.JUDGED for one in group.distinct(name) if one.is_python):
        if failure := loading.failure_of(install):
            yield Finding(
                install.text,
                f"{choices.described(install)} {failure.words}",
                failure.help,
                related=links_to(failure.cause, "the image is chosen here") if failure.cause else (),
                severity=ERROR if failure.is_certain else WARNING,
            )
