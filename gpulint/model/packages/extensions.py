"""Which installs compile a CUDA extension of PyTorch."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from gpulint.facts import source_only
from gpulint.facts.provenance import version
from gpulint.files.limits import Unreadable
from gpulint.model import guard as g
from gpulint.model.packages import history
from gpulint.model.packages.clones import repository_behind, repository_in, repository_of
from gpulint.model.packages.installs import PYTHON_MANAGERS, Install, InstallGroup, LocalProject
from gpulint.model.packages.markers import surely_applies_on_linux
from gpulint.model.packages.torch_choice import has_only_public_indexes
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command

if TYPE_CHECKING:
    from gpulint.model.images.stages import BuiltStage
    from gpulint.model.python.module import Module

_OBEY_FORCE_CUDA = (
    r"(?i)pytorch3d|torch[-_]?(scatter|sparse|cluster|spline|points|vision)|\bvision\b|detectron|mmcv|xformers"
    r"|maskrcnn|kaolin|minkowski|monai"
)


class CompiledExtension(NamedTuple):
    """`at` is the requirement or folder. Without architectures of its own, torch asks the GPU for them."""

    at: Text
    name: str
    passes_own_architectures: bool
    # Its setup.py needs nvcc in any case, but compiles only if it finds no ready wheel to download.
    may_download: bool = False


def compiled_extensions(project: Project, group: InstallGroup) -> list[CompiledExtension]:
    """What the group surely compiles. On ROCm the same sources go to hipcc, so a caller checks the vendor."""
    if group.manager not in PYTHON_MANAGERS or "--dry-run" in group.flags:
        return []
    variables = group.command.variables if group.command else {}
    is_forced = "FORCE_CUDA" in variables and variables["FORCE_CUDA"].chars == "1"
    found = [_from_source(install, variables, is_forced) for install in group.installs]
    found += [_from_folder(project, local, is_forced, group) for local in group.local_projects]
    if not any(found) and group.command and "--cuda_ext" in " ".join(group.command.words):
        # Apex's switch. Its setup.py chooses architectures where there is no GPU.
        found += [CompiledExtension(local.text, "apex", True) for local in group.local_projects]
    return [extension for extension in found if extension]


def _from_source(install: Install, variables: Mapping[str, Text], is_forced: bool) -> CompiledExtension | None:
    name = source_only.REPOSITORIES.get(install.name, install.name)
    location = install.url.chars if install.url else ""
    if not surely_applies_on_linux(install) or not install.is_version_known:
        return None
    if known := _from_repository(install.text, repository_of(install)):
        return known
    if name not in source_only.SKIP_SWITCHES:
        is_torch_extension = location.startswith("git+") and re.search(_OBEY_FORCE_CUDA, name)
        return CompiledExtension(install.text, name, name == "xformers") if is_forced and is_torch_extension else None
    skip = {**variables, **install.group.build_variables.get(name, {})}.get(source_only.SKIP_SWITCHES[name])
    if skip and skip.chars.upper() not in ("FALSE", "0", ""):
        return None
    is_source = re.search(r"^git\+(?!.*subdirectory)|\.tar\.gz", location) if location else _finds_no_wheel(install)
    may_download = not location and not any(variable.endswith("_FORCE_BUILD") for variable in variables)
    return CompiledExtension(install.text, name, True, may_download) if is_source else None


def _from_repository(at: Text, repository: str) -> CompiledExtension | None:
    is_compiled = repository in source_only.ALWAYS_COMPILE or repository in source_only.OWN_LISTS
    return CompiledExtension(at, repository, repository in source_only.OWN_LISTS) if is_compiled else None


def _finds_no_wheel(install: Install) -> bool:
    """Any index but PyPI and PyTorch's may hold a wheel that somebody built."""
    base = install.environment.base if install.environment else None
    if "--only-binary" in install.group.flags:
        return False
    if (base and base.family == "ngc") or history.may_be_installed_already(install):
        return False
    if install.version and not source_only.PROVENANCE.covers(version(install.version)):
        return False
    return has_only_public_indexes(install)


def _may_be_a_plain_clone(project: Project, group: InstallGroup) -> bool:
    """An ENV that is meant for one package stays set for the pure Python ones that are cloned after it."""
    built = group.environment.built if group.environment else None
    if built is None or "FORCE_CUDA" not in built.variables:
        return False
    return group.command in project.once((_after_a_plain_clone, built), lambda: _after_a_plain_clone(built))


def _after_a_plain_clone(built: BuiltStage) -> set[Command]:
    found = set()
    is_plain = False
    for command in built.history(Command):
        if command.program == "git" and "clone" in command.words:
            is_plain = not re.search(_OBEY_FORCE_CUDA, " ".join(command.words))
        elif is_plain:
            found.add(command)
    return found


def _from_folder(
    project: Project, local: LocalProject, is_forced: bool, group: InstallGroup
) -> CompiledExtension | None:
    name = str(local.text)
    if local.path is None:
        repository = repository_in(name) or repository_behind(local, group, inside="/bindings/torch")
        if known := _from_repository(local.text, repository):
            return known
        is_folder = local.text.is_known and not re.search(r"\.whl|\*", name)
        is_compiled = is_forced and is_folder and not _may_be_a_plain_clone(project, group)
        return CompiledExtension(local.text, name, False) if is_compiled else None
    path = posixpath.join(local.path, "setup.py")
    script = project.tree.peek(path) if project.tree.has(path) else b""
    if b"CUDAExtension" not in script and b"FORCE_CUDA" not in script:
        return None
    is_obeyed = is_forced and b"FORCE_CUDA" in script
    has_nvcc = bool(group.environment and group.environment.has_nvcc) and b"CUDA_HOME" in script
    if not is_obeyed and not project.once(
        (_always_compiles, path, has_nvcc), lambda: _always_compiles(project, path, has_nvcc)
    ):
        return None
    return CompiledExtension(local.text, path, bool(re.search(rb"gencode|-arch\b|arch=|CUDA_ARCH_LIST", script)))


def _always_compiles(project: Project, path: str, has_nvcc: bool) -> bool:
    """A script that declares its extension under a condition may fall back to a build for the CPU."""
    from gpulint.model.architectures.python import script_at
    from gpulint.model.python import sites

    if (module := script_at(project, path)) is None:
        return False
    try:
        calls = [call for call, name in module.calls_into("torch") if name.endswith(".CUDAExtension")]
        # With a toolkit, a test of `CUDA_HOME` passes. Such a script often only picks the class there.
        uses = sites.SUBJECTS[sites.Reference](module, module.lines_using("CUDAExtension")) if has_nvcc else ()
        guards = (module.flow.guard(site.node, ("OSError",)) for site in uses if site.name.endswith(".CUDAExtension"))
        is_chosen = b"torch.version" not in project.tree.peek(path) and any(guard == g.NVIDIA for guard in guards)
        return is_chosen or any(_is_always_used(module, call) for call in calls)
    except (Unreadable, RecursionError):
        return False


def _is_always_used(module: Module, node: ast.AST) -> bool:
    """Whether the value is surely made and, if it is only given a name, surely passed on."""
    from gpulint.model.python.conditions import MAIN

    helpers = (one for one in module.root.body if isinstance(one, ast.FunctionDef) and node in ast.walk(one))
    helper = next((one for one in helpers if "cuda" in one.name.lower()), None)
    if helper and not any(isinstance(one, (ast.If, ast.IfExp, ast.Try)) for one in ast.walk(helper)):
        # Its name gives such a function a guard, but only its callers tell whether it runs.
        calls = (
            one for one in ast.walk(module.root) if isinstance(one, ast.Call) and one.lineno > (helper.end_lineno or 0)
        )
        return any(ast.unparse(call.func) == helper.name and _is_always_used(module, call) for call in calls)
    if g.assume(module.flow.guard(node, ("OSError",)), {str(MAIN): True}) is not True:
        return False
    parent = module.parent(node)
    while isinstance(parent, (ast.List, ast.Tuple, ast.ListComp)):
        parent = module.parent(parent)
    if not isinstance(parent, ast.Assign) or not isinstance(target := parent.targets[0], ast.Name):
        return True
    names = [name for name in ast.walk(module.root) if isinstance(name, ast.Name) and name.id == target.id]
    later = [name for name in names if name.lineno > (parent.end_lineno or 0)]
    is_reassigned = any(isinstance(name.ctx, ast.Store) for name in later)
    return not is_reassigned and any(_is_always_used(module, name) for name in later)


def builds_with_its_own_torch(project: Project, group: InstallGroup) -> bool:
    """An isolated build gets the torch that its pyproject.toml asks for, and not the environment's."""
    paths = (posixpath.join(local.path, "pyproject.toml") for local in group.local_projects if local.path is not None)
    return "--no-build-isolation" not in group.flags and any(
        project.tree.has(path) and re.search(rb"requires\s*=[^\]]*torch", project.tree.peek(path)) for path in paths
    )
