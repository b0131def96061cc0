"""Which installs run a setup.py that imports torch, and whether that build can see the environment's torch."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator
from enum import Enum
from functools import partial
from typing import NamedTuple

from gpulint.facts import source_only
from gpulint.files.limits import Unreadable
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.prebuilt import prebuilt
from gpulint.model.packages import history
from gpulint.model.packages.clones import clones_before, repository_behind
from gpulint.model.packages.installs import Install, InstallGroup, LocalProject
from gpulint.model.packages.markers import surely_applies_on_linux
from gpulint.model.packages.torch_choice import has_only_public_indexes
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command, Thing


class SourceBuild(NamedTuple):
    at: Text
    name: str
    has_pyproject: bool


class Isolation(Enum):
    ALWAYS = "always"
    WITH_A_NEW_PIP = "with a new pip"
    NO = "no"


def builds_that_import_torch(project: Project, group: InstallGroup) -> Iterator[SourceBuild]:
    for install in group.installs:
        name = source_only.REPOSITORIES.get(install.name, install.name)
        script = source_only.IMPORT_TORCH.get(name)
        if script and _is_built(install, script):
            yield SourceBuild(install.text, name, script.has_pyproject)
    for local in group.local_projects:
        if found := project.once((_own_build, local.path), partial(_own_build, project, local)):
            yield found._replace(at=local.text)
        elif (name := _outside_repository(project, local, group)) in source_only.IMPORT_TORCH:
            script = source_only.IMPORT_TORCH[name]
            # The older releases of those that have a pyproject.toml now were built in other ways.
            may_be_old = not clones_before(group) or any(history.in_same_image(group, _chooses_a_revision))
            if script.in_repository and not (script.has_pyproject and may_be_old):
                yield SourceBuild(local.text, name, script.has_pyproject)


def _chooses_a_revision(thing: Thing) -> bool:
    line = " ".join(thing.words) if isinstance(thing, Command) and thing.program == "git" else ""
    return bool(re.search(r"checkout|reset|switch|--branch|--revision| -b", line))


def _outside_repository(project: Project, local: LocalProject, group: InstallGroup) -> str:
    """The clone or the submodule that pip builds. If the submodule is checked out, its own files decide."""
    is_submodule = re.fullmatch(r"(?:-e +)?(?:\./)?((?:[\w.-]+/)*submodules/([\w-]+))/?", local.text.chars)
    if is_submodule and local.path is None:
        return "" if project.tree.has(f"{is_submodule[1]}/pyproject.toml") else is_submodule[2]
    name = repository_behind(local, group) if group.command and group.command.program in ("pip", "uv") else ""
    return source_only.REPOSITORIES.get(name, name)


def _is_built(install: Install, script: source_only.SetupScript) -> bool:
    # Whoever picks an extra of a list that nothing installs also picks the options.
    if not surely_applies_on_linux(install) or (install.section and not install.group.command):
        return False
    if install.url:
        is_old_tag = script.has_pyproject and re.search(r"[^/]@[^/]+$", install.url.chars)
        return script.in_repository and install.url.chars.startswith("git+") and not is_old_tag
    has_wheels = prebuilt(install) or install.sources or not has_only_public_indexes(install)
    is_source = script.on_pypi_below is not None and choices.newest(install) < script.on_pypi_below
    return is_source and not has_wheels and choices.is_from_an_index(install) and not choices.may_be_satisfied(install)


def _own_build(project: Project, local: LocalProject) -> SourceBuild | None:
    """The project's own folder, if its setup.py always imports torch and nothing brings torch to the build."""
    script, manifest = (posixpath.join(local.path or "", name) for name in ("setup.py", "pyproject.toml"))
    if local.path is None or not project.tree.has(script) or b"torch" not in project.tree.peek(script):
        return None
    import tomllib

    has_pyproject = project.tree.has(manifest)
    try:
        statements = ast.parse(project.tree.peek(script)).body
        system = tomllib.loads(project.tree.source(manifest).text).get("build-system", {}) if has_pyproject else {}
    except (SyntaxError, ValueError, RecursionError, Unreadable):
        return None
    modules = [alias.name for node in statements if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in statements if isinstance(node, ast.ImportFrom) and not node.level]
    is_provided = "torch" in str(system) or "setuptools" not in str(system.get("build-backend", "setuptools"))
    imports_torch = any(module.partition(".")[0] == "torch" for module in modules)
    return SourceBuild(local.text, script, has_pyproject) if imports_torch and not is_provided else None


def isolation(project: Project, group: InstallGroup, build: SourceBuild) -> Isolation:
    if "--no-build-isolation" in group.flags or "--no-use-pep517" in group.flags:
        return Isolation.NO
    if group.manager != "pip" or build.has_pyproject or "--use-pep517" in group.flags:
        return Isolation.ALWAYS
    if pips := choices.pips_before(group):
        pip = pips[-1]
        is_new = choices.newest(pip) >= source_only.PIP_ALWAYS_ISOLATES
        python = min(choices.possible_pythons(project, pip), default=(3, 9))
        return Isolation.ALWAYS if is_new and python >= (3, 9) and pip.is_version_known else Isolation.NO
    if group.environment and group.environment.python and group.environment.python.version < (3, 9):
        return Isolation.NO
    # An image's own pip is as old as the image, and has `wheel` beside it.
    is_images_own = not group.is_on_host and not any(history.in_same_image(group, _makes_python))
    return Isolation.NO if is_images_own else Isolation.WITH_A_NEW_PIP


def _makes_python(thing: Thing) -> bool:
    line = " ".join([thing.program, *thing.words[:3]]) if isinstance(thing, Command) else ""
    return bool(re.match(r"venv|virtualenv|conda (env )?create|.*get-pip\.py", line))
