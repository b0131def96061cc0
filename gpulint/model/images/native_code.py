"""What an image's build compiles."""

from __future__ import annotations

import re

from gpulint.facts.distributions import USE_OPENMP
from gpulint.facts.source_only import COMPILED_ON_INSTALL
from gpulint.model.compatibility import choices
from gpulint.model.earlier_steps import commands_matching
from gpulint.model.images.linking import builds_in
from gpulint.model.images.stages import StageCopy
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install
from gpulint.model.packages.torch_choice import has_only_public_indexes
from gpulint.model.project import Project
from gpulint.model.things import Command, Setting

_WITHOUT_GOMP = r"(?i)OPENMP\w*(:BOOL)?=(off|0|false)|NO_OPENMP|clang|icx|-static"


def compiler_for(install: Install) -> str | None:
    """The compiler that pip surely needs for a package."""
    compiler, releases = COMPILED_ON_INSTALL.get(install.name, (None, None))
    if not (compiler and install.is_python and choices.is_from_an_index(install) and choices.is_certain(install)):
        return None
    if releases and not releases[0] <= choices.newest(install) < releases[1]:
        return None
    is_source = has_only_public_indexes(install) and not history.may_be_installed_already(install)
    return compiler if is_source and "--only-binary" not in install.group.flags else None


def is_python_environment(path: str) -> bool:
    return bool(re.search(r"env\b|-packages", path))


def holds_openmp_code(project: Project, copy: StageCopy) -> bool:
    """Whether it takes programs or packages from a stage that builds them with gcc's OpenMP."""
    origin = copy.origin.built
    if origin is None or any(commands_matching(origin.history(Command), _WITHOUT_GOMP)):
        return False
    if any(re.search(_WITHOUT_GOMP, f"{one.name}={one.text.chars}") for one in origin.history(Setting)):
        return False
    sources = " ".join(source.chars for source in copy.sources)
    packages = (one for one in origin.history(Install) if re.match(USE_OPENMP, one.name))
    if is_python_environment(sources):
        return any(compiler_for(one) for one in packages)
    if not re.search(r"\b(build|bin)\b", sources):
        return False
    if any(commands_matching(origin.history(Command), rf"^git clone (?!.*(-b|--branch) b[12]\d{{3}}\b).*{USE_OPENMP}")):
        return True
    builds = builds_in(project, origin)
    # gcc has OpenMP, so a search for it succeeds.
    return any(
        any(search.finds("OpenMP") and search.guard is True for search in build.named("find_package"))
        and any("OpenMP::" in command.source for command in build.named("target_link_libraries"))
        for build in builds
    )


def builds_candle(project: Project, cargo: Command) -> bool:
    """False also if Cargo has a configuration, which may set variables for the build."""
    manifest, configuration = (cargo.whereabouts.find(project.tree, name) for name in ("Cargo.toml", ".cargo"))
    return manifest is not None and not configuration and project.mentions(manifest.path, rb"(?m)^candle-core\b")
