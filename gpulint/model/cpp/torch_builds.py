"""What `torch.utils.cpp_extension` compiles: the extensions of a setup.py, and `load`."""

from __future__ import annotations

import ast
import contextlib
import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from gpulint.files.limits import Unreadable
from gpulint.files.spans import Link
from gpulint.model import guard as g
from gpulint.model.architectures.spelling import sm_name
from gpulint.model.cpp.compilations import CUDA, ROCM, Compilation, vendor_of
from gpulint.model.cpp.entries import Entry, Flags, as_flags
from gpulint.model.cpp.python_values import ScriptValues
from gpulint.model.cpp.source_paths import DEVICE_SUFFIXES, as_written, sources_in
from gpulint.model.decidable import with_variables
from gpulint.model.environments import Environment
from gpulint.model.guard import Guard
from gpulint.model.images.stages import BuiltStage
from gpulint.model.packages.installs import InstallGroup
from gpulint.model.project import Project
from gpulint.model.python.extensions import Extension, extensions
from gpulint.model.python.module import Module, read_module
from gpulint.model.python.nodes import last_name, read_code
from gpulint.model.text import UNKNOWN, Text

_ON_VENDOR: dict[str, dict[str, Guard]] = {
    CUDA: {g.NVIDIA: True, g.ROCM: False, g.GPU: True},
    ROCM: {g.NVIDIA: False, g.ROCM: True, g.GPU: True},
}


class _Run(NamedTuple):
    environment: Environment | None
    variables: Mapping[str, Text]


def torch_compilations(project: Project, script: str) -> list[Compilation]:
    """A script that cannot be parsed gives none. The Python pipeline says why."""
    with contextlib.suppress(Unreadable, RecursionError):
        module = Module(read_code(script, project.tree.read(script)), project.tree, project.options)
        calls = (call for call, name in module.calls_into("torch") if name.endswith(".CppExtension"))
        declared = (*extensions(module), *(Extension(module, call) for call in calls))
        return [found for extension in declared for found in _compilations(extension, _runs(project, extension))]
    return []


def is_named_only_for_nvidia(project: Project, scripts: Sequence[str], path: str) -> bool:
    """Whether these scripts, which build in a way that is not followed, name a source, but never on ROCm."""
    name = posixpath.basename(path)
    guards: list[Guard] = []
    for script in (script for script in scripts if name.encode() in project.tree.peek(script)):
        if module := read_module(project.tree, project.options, script):
            strings = module.nodes(ast.Constant, module.lines_with(name))
            guards += [module.guard_at(node) for node in strings if f"/{node.value!s}".endswith(f"/{name}")]
    return bool(guards) and not any(g.can_run(guard, ROCM) for guard in guards)


def _runs(project: Project, extension: Extension) -> list[_Run]:
    """A setup.py runs where its folder is installed, and `load` in the images that hold its file."""
    script = extension.module.path
    if extension.is_loaded:
        images = (stage for stage in project.all(BuiltStage) if stage.is_final and stage.whereabouts.holds(script))
        return [_Run(image.environment, image.variables) for image in images if image.environment]
    folder, name = posixpath.split(script)
    return [
        _Run(group.environment, group.command.variables)
        for group in (project.all(InstallGroup) if name == "setup.py" else ())
        if group.command and group.environment and any(local.path == folder for local in group.local_projects)
    ]


def _compilations(extension: Extension, runs: Sequence[_Run]) -> Iterator[Compilation]:
    module = extension.module
    folder = posixpath.dirname(module.path)
    values = ScriptValues(module, folder)
    by_guard: dict[Guard, list[str]] = {}
    for path, listed in sources_in(module.tree, folder, values.of_items(extension.sources())).items():
        by_guard.setdefault(listed, []).append(as_written(module.tree, path))
    build = Link(module.span(extension.call.func), "compiled here")
    written = cache(partial(_written_flags, extension, values))
    for vendor, declared in _guards(extension).items() if by_guard else ():
        for run in [run for run in runs if vendor_of(run.environment) == vendor] or [_Run(None, {})]:
            flags = {name: Flags(partial(_flags, written, name, vendor, run)) for name in ("cxx", "nvcc")}
            for listed, paths in by_guard.items():
                guard = g.all_of(declared, listed)
                is_only_for_rocm = g.assume(guard, _ON_VENDOR[CUDA]) is False
                holding = _holding(guard, vendor, run)
                for path in paths if holding is not False else ():
                    yield Compilation(
                        path,
                        vendor,
                        build,
                        flags["nvcc" if path.endswith(DEVICE_SUFFIXES) else "cxx"],
                        holding,
                        run.environment,
                        has_device_code=path.endswith(DEVICE_SUFFIXES),
                        is_torch_extension=True,
                        is_described=vendor == CUDA or run.environment is not None or is_only_for_rocm,
                        is_optional=True,
                        folder=folder,
                    )


def _guards(extension: Extension) -> dict[str, Guard]:
    """When it is built, for each vendor that it may be built for. A failure that is handled on ROCm keeps it out."""
    module, call = extension.module, extension.call
    if last_name(call) == "CppExtension" or (extension.is_loaded and not extension.may_have_kernels):
        return {CUDA: module.guard_at(call)}
    bindings = module.bindings.reaching(call.func.id, call.func) if isinstance(call.func, ast.Name) else ()
    classes = (node for binding in bindings if binding.value for node in ast.walk(binding.value))
    if choices := [module.guard_at(node) for node in classes if last_name(node) == "CUDAExtension"]:
        return dict.fromkeys((CUDA, ROCM), g.all_of(module.guard_at(call), g.any_of(*choices)))
    return {CUDA: module.guard_at(call), ROCM: extension.guard}


def _holding(guard: Guard, vendor: str, run: _Run) -> Guard:
    """What is left open of a guard in one run, or False. On ROCm, a test whose sense is not known is False."""
    guard = g.assume(guard, _ON_VENDOR[vendor])
    decided = with_variables(guard, run.variables)
    # Where no run is known, the user may set a variable that the build asks for.
    guard = decided if decided is not False or run.environment else guard
    return guard if vendor == CUDA or g.can_run(guard, ROCM) else False


def _written_flags(extension: Extension, values: ScriptValues, compiler: str) -> list[Entry]:
    return [*as_flags("-D", _defined(extension, values)), *values.of_items(extension.flags(compiler))]


def _flags(written: Callable[[str], list[Entry]], compiler: str, vendor: str, run: _Run) -> list[Entry]:
    flags = [Entry(text, g.assume(guard, _ON_VENDOR[vendor])) for text, guard in written(compiler)]
    flags = [Entry(text, with_variables(guard, run.variables)) for text, guard in flags]
    names_architectures = any("arch" in text.chars for text, guard in flags if guard is not False)
    return flags if compiler == "cxx" or names_architectures else [*flags, *_architectures(vendor, run.variables)]


def _defined(extension: Extension, values: ScriptValues) -> Iterator[Entry]:
    """The entries of `define_macros`, whose pairs come taken apart."""
    for item in extension.listed(extension.argument("define_macros")):
        pair = item.module.parent(item.node)
        if isinstance(pair, ast.Tuple) and len(pair.elts) == 2 and pair.elts[0] is item.node:
            value = pair.elts[1]
            is_bare = isinstance(value, ast.Constant) and value.value is None
            given = str(value.value) if isinstance(value, ast.Constant) else UNKNOWN
            for text, guard in values.of_items([item]):
                yield Entry(text if is_bare else text.rewritten(f"{text.chars}={given}"), guard)


def _architectures(vendor: str, variables: Mapping[str, Text]) -> list[Entry]:
    """torch reads these variables unless the flags name an architecture."""
    listed = variables.get("TORCH_CUDA_ARCH_LIST" if vendor == CUDA else "PYTORCH_ROCM_ARCH")
    items = listed.find_all(r"[^\s;,]+") if listed else ()
    return [Entry(item if vendor == ROCM else item.rewritten(f"-arch=sm_{sm_name(item.chars)}")) for item in items]
