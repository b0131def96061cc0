"""What a compiler's command line compiles, in a script, an image or a Makefile."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from gpulint.facts.cuda_api import DEFAULT_ARCHITECTURES
from gpulint.files.spans import Link
from gpulint.files.tree import Tree
from gpulint.formats import registry
from gpulint.model.cpp.compilations import CUDA, ROCM, Compilation, vendor_of
from gpulint.model.cpp.entries import Entry, Flags
from gpulint.model.cpp.source_paths import SOURCE_SUFFIXES, matching
from gpulint.model.environments import Environment
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command
from gpulint.model.toolchains import releases_met

COMPILERS = re.compile(r"nvcc|hipcc|(amd)?clang(\+\+)?(-\d+)?|(gcc|g\+\+)(-\d+)?|c\+\+|cc")
_AS_DEVICE_CODE = r"(^| )-x[ =]?(cu|hip)"
_FOR_HIP = r"(^| )(-x ?hip|--offload-arch=gfx\w+|-D ?__HIP_PLATFORM_AMD__)\b"


def command_compilations(project: Project, command: Command) -> Iterator[Compilation]:
    if not COMPILERS.fullmatch(command.program) or command.guard is False:
        return
    line = " ".join(command.words)
    platform = command.variables.get("HIP_PLATFORM")
    is_hipcc = command.program == "hipcc" and not (platform and platform.chars != "amd")
    is_hip = is_hipcc or bool(re.search(_FOR_HIP, line))
    for path in _sources(project.tree, command):
        vendor = ROCM if is_hip or path.endswith(".hip") else CUDA
        made_in = [environment for environment in _made_in(project, command) if vendor_of(environment) == vendor]
        for environment in made_in or (command.environment,):
            yield Compilation(
                path,
                vendor,
                Link(command.text.use, "compiled here"),
                Flags(partial(_flags, project, command, environment)),
                environment=environment,
                has_device_code=is_hipcc or path.endswith((".cu", ".hip")) or bool(re.search(_AS_DEVICE_CODE, line)),
                folder=posixpath.dirname(command.path),
            )


def _flags(project: Project, command: Command, environment: Environment | None) -> list[Entry]:
    flags = [Entry(argument) for argument in command.arguments]
    may_name_one = any(
        not text.is_known or re.search("arch|gencode|-optf|options-file", text.chars) for text, _ in flags
    )
    if (
        command.program == "nvcc"
        and not may_name_one
        and not any(name.startswith("NVCC_") for name in command.variables)
    ):
        defaults = (DEFAULT_ARCHITECTURES.get(met.version[0]) for met in releases_met(project, CUDA, environment))
        flags += [Entry(Text.derived(f"-arch=sm_{name}", command.text.use)) for name in defaults if name]
    return flags


def _sources(tree: Tree, command: Command) -> Iterator[str]:
    for word in (word for word in command.arguments if word.chars.endswith(SOURCE_SUFFIXES)):
        folder, name = posixpath.split(word.chars)
        if found := command.whereabouts.find(tree, word):
            yield found.path
        elif word.is_known and (found := command.whereabouts.find(tree, folder or ".")):
            yield from matching(tree, found.path, name)


def _made_in(project: Project, command: Command) -> list[Environment]:
    """The environments in which `make` is run on the Makefile that holds a command."""
    if project.tree.kind(command.path) != registry.MAKEFILE:
        return []
    return project.once(_made_in, lambda: _makes(project)).get(posixpath.dirname(command.path), [])


def _makes(project: Project) -> dict[str, list[Environment]]:
    by_folder: dict[str, list[Environment]] = {}
    for command in project.complete.all(Command):
        if command.program == "make" and command.environment and (command.environment.cuda or command.environment.rocm):
            found = command.whereabouts.find(project.tree, command.option("-C", "--directory") or ".")
            if found:
                by_folder.setdefault(found.path, []).append(command.environment)
    return by_folder
