"""Whether some build files take part in how a source is compiled, and so can be named by a finding in one."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Iterable, Iterator

from gpulint.facts.torch import COMPANIONS
from gpulint.model.cpp.builds import builds_of
from gpulint.model.cpp.command_builds import COMPILERS
from gpulint.model.environments import Environment
from gpulint.model.images.stages import BuiltStage
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command

IsNamed = Callable[[str], bool]


def bears_on_sources(project: Project, is_named: IsNamed) -> bool:
    """`project` holds at least all that reads the named files."""
    commands = [
        one for one in project.all(Command) if one.program in ("make", "cmake") or COMPILERS.fullmatch(one.program)
    ]
    commands += [group.command for group in project.all(InstallGroup) if group.command and _compiles(project, group)]
    given = (text for one in commands for text in (one.text, *one.arguments, *one.variables.values()))
    held = (text for one in commands for text in _releases_in(one.environment))
    # A conda file or a page may give its compiler to the builds that no environment runs.
    compilers = (one.text for one in project.all(Install) if one.manager == "conda" and one.name.startswith("cuda"))
    is_named_in = (_is_from(texts, is_named) for texts in (given, held, compilers))
    return any(is_named_in) or any(_may_load(project, image, is_named) for image in project.all(BuiltStage))


def bears_on_extensions(project: Project, is_named: IsNamed) -> bool:
    """A torch that is required anywhere stands for that of a build that has none of its own."""
    torches = (one.text for one in project.all(Install) if one.name in ("torch", "pytorch", *COMPANIONS))
    return _is_from(torches, is_named) or bears_on_sources(project, is_named)


def _compiles(project: Project, group: InstallGroup) -> bool:
    scripts = (posixpath.join(local.path, "setup.py") for local in group.local_projects if local.path is not None)
    return any(project.mentions(script, rb"cpp_extension") for script in scripts)


def _may_load(project: Project, image: BuiltStage, is_named: IsNamed) -> bool:
    """torch's `load` compiles in the images that hold its file."""
    if not (image.is_final and _is_from([*_releases_in(image.environment), *image.variables.values()], is_named)):
        return False
    return any(map(image.whereabouts.holds, builds_of(project).torch_scripts))


def _releases_in(environment: Environment | None) -> Iterator[Text]:
    facts = (environment.vendor, environment.cuda, environment.rocm, environment.torch) if environment else ()
    return (fact.at for fact in facts if fact)


def _is_from(texts: Iterable[Text], is_named: IsNamed) -> bool:
    pieces = (piece for text in texts for piece in text.pieces)
    return any(
        map(is_named, {span.path for piece in pieces for span in (piece.span, *(link.span for link in piece.via))})
    )
