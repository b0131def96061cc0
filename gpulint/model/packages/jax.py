"""Which releases of JAX the code at a place meets."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from gpulint.facts import jax_extras
from gpulint.facts.provenance import Version, version
from gpulint.model.packages import history
from gpulint.model.packages.installs import Dependency, Install
from gpulint.model.packages.pythons import declared_pythons, pythons_for
from gpulint.model.project import Project
from gpulint.model.things import Command, Thing

_JAX = r"jax(lib|-cuda\d+-(plugin|pjrt))?"
# These bring an XLA of their own, for which JAX's tables do not hold.
_OTHER_XLA = r"tensorflow(-gpu|-cpu|-rocm)?|torch-xla"
_DATED_IMAGE = r"(jax|tensorflow|xla|maxtext)\S*[:@+]\S*\d"


class Jax(NamedTuple):
    """The releases that it may be, and the requirement that admits the fewest, if there is one."""

    oldest: Version
    newest: Version
    request: Install | None


def jax_at(project: Project, thing: Thing) -> Jax | None:
    """None if that is not known. Where requirements disagree, it spans only what none rules out from above."""
    requests = _requests(project, thing)
    if requests is None:
        return None
    admitted = {request: request.allowed(jax_extras.releases()) for request in requests}
    if not all(releases and (request.constraints or not request.url) for request, releases in admitted.items()):
        return None
    request = max(admitted, key=lambda request: admitted[request][0], default=None)
    oldest = admitted[request][0] if request else jax_extras.releases()[0]
    newest = min((releases[-1] for releases in admitted.values()), default=jax_extras.releases()[-1])
    ceilings = [last for last in _ceilings(project, requests) if last >= oldest]
    return Jax(min(oldest, newest), min([newest, *ceilings]), request)


def _requests(project: Project, thing: Thing) -> list[Install] | None:
    """The environment's own installs, or else those of the nearest folder that has any, or else the project's."""
    environment = thing.environment
    if own := [install for install in history.in_same_image(thing, _is_jax) if isinstance(install, Install)]:
        return own
    has_dated_base = environment and environment.base and re.search(_DATED_IMAGE, environment.base.text.chars)
    if has_dated_base or any(history.in_same_image(thing, _brings_its_own)):
        return None
    installs = [*project.complete.all(Install), *project.complete.all(Dependency)]
    requests = [install for install in installs if _is_jax(install)]
    if not requests and any(re.fullmatch(_OTHER_XLA, install.name) for install in installs):
        return None
    # A command that names no release says nothing of the folder that it stands in.
    requests = [request for request in requests if not (request.group.command and request.is_bare)]
    folder = thing.path
    while folder:
        folder = posixpath.dirname(folder)
        if nearest := [request for request in requests if _folder_served(request) == folder]:
            return nearest
    return requests


def _is_jax(thing: Thing) -> bool:
    return isinstance(thing, Install) and re.fullmatch(_JAX, thing.name) is not None


def _brings_its_own(thing: Thing) -> bool:
    """A cluster's module, or a dated image that the script runs."""
    if not isinstance(thing, Command):
        return False
    pattern = "(?i)jax" if thing.program in ("module", "ml") else r"nvidia[/+]jax[:+]\S*\d\d[.-]\d\d"
    return any(re.search(pattern, word) for word in thing.words)


def _folder_served(install: Install) -> str:
    return re.sub(r"(^|/)(requirements|reqs)$", "", posixpath.dirname(install.path))


def _ceilings(project: Project, requests: list[Install]) -> list[Version]:
    """The releases at which an old Python, or a pinned dependency, stops an open requirement."""
    pythons = {python for request in requests for python in pythons_for(request)} or declared_pythons(project)
    beside = [install for request in requests for install in request.group.packages if install.pin]
    return jax_extras.ceilings_for(pythons) + [
        last
        for name, needed, last in jax_extras.LAST_BELOW
        if any(install.name == name and () < version(install.version) < needed for install in beside)
    ]
