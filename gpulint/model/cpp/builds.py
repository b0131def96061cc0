"""Finds the builds that compile a source, or a source that includes a header."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain

from gpulint.formats import registry
from gpulint.model.cmake.commands import CMakeBuild, CMakeProject
from gpulint.model.cpp.cmake_builds import CMakeTargets
from gpulint.model.cpp.command_builds import COMPILERS, command_compilations
from gpulint.model.cpp.compilations import CUDA, ROCM, Compilation
from gpulint.model.cpp.files import CppFile
from gpulint.model.cpp.source_paths import DEVICE_SUFFIXES
from gpulint.model.cpp.torch_builds import is_named_only_for_nvidia, torch_compilations
from gpulint.model.project import Project
from gpulint.model.python.rare_words import files_with
from gpulint.model.things import Command
from gpulint.model.toolchains import held_by

# A header is judged in this many of the sources that one target compiles, nearest first.
_MOST_INCLUDERS = 4
_ASKS_THE_VENDOR = (b"rocm", b"ROCM", b".hip", b"version.cuda")


class Builds:
    """Nothing is read until a source is asked about."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._of_file: dict[CppFile, list[Compilation]] = {}
        self._assumed: dict[CppFile, list[Compilation]] = {}

    @cached_property
    def _scripts(self) -> dict[str, bool]:
        """The Python files that may name a source, and whether each uses torch to build."""
        tree = self._project.tree
        scripts = tree.of_kind(self._project.paths, registry.PYTHON)
        naming = files_with(tree, scripts, (b"cpp_extension", b'.cu"', b".cu'"))
        return {path: b"cpp_extension" in data for path, data in naming}

    @property
    def torch_scripts(self) -> list[str]:
        return [script for script, uses_torch in self._scripts.items() if uses_torch]

    @cached_property
    def _by_source(self) -> dict[str, list[Compilation]]:
        project = self._project.complete
        tops = dict.fromkeys(run.path for run in project.all(CMakeProject))
        found = chain(
            *map(self.of_script, self.torch_scripts),
            *map(self.of_cmake, tops),
            *(self.of_command(command) for command in project.all(Command) if COMPILERS.fullmatch(command.program)),
        )
        by_source: dict[str, list[Compilation]] = {}
        for compilation in found:
            by_source.setdefault(compilation.path, []).append(compilation)
        return by_source

    @cached_property
    def _rocm_folders(self) -> set[str]:
        every = (compilation for compilations in self._by_source.values() for compilation in compilations)
        return {f"{c.folder}/".lstrip("/") for c in every if c.vendor == ROCM and c.is_described}

    @property
    def are_none(self) -> bool:
        """Whether the project is not seen to compile anything, nor to have a script or a CMake tree that may."""
        return not (self._scripts or self._by_source or self._project.complete.all(CMakeProject))

    def of_source(self, path: str) -> list[Compilation]:
        return self._by_source.get(path, [])

    def of_script(self, path: str) -> list[Compilation]:
        return self._project.once((Builds, path), lambda: torch_compilations(self._project.complete, path))

    def of_cmake(self, top: str) -> list[Compilation]:
        """A target that is seen to be built with a known toolkit stands for the same target on its own."""

        def read() -> list[Compilation]:
            project = self._project.complete
            runs = [run for run in (*project.all(CMakeProject), *project.all(CMakeBuild)) if run.path == top]
            found = [compilation for run in runs for compilation in CMakeTargets(project.tree, run).compilations()]
            placed = {(one.path, one.vendor) for one in found if held_by(one.environment, one.vendor)}
            return [one for one in found if one.environment or (one.path, one.vendor) not in placed]

        return self._project.once((Builds, top), read)

    def of_command(self, command: Command) -> list[Compilation]:
        return list(command_compilations(self._project, command))

    def of(self, file: CppFile) -> list[Compilation]:
        """With those that a port to ROCm would add. A file of no known build is taken as compiled with no flags."""
        if file not in self._of_file:
            known = self.of_source(file.path) or [
                c for other in file.with_includers for c in self.of_source(other.path)
            ]
            self._of_file[file] = _first_few([*known, *self._ported(known)] if known else self._unbuilt(file))
        return self._of_file[file]

    def _has_rocm_build(self, path: str) -> bool:
        return path.startswith(tuple(self._rocm_folders))

    def _ported(self, known: list[Compilation]) -> list[Compilation]:
        """Not of a source that a build can do without, nor of one that a ROCm build leaves out."""
        if any(one.vendor == ROCM for one in known):
            return []
        optional = {one.path for one in known if one.is_optional or self._has_rocm_build(one.path)}
        return [
            replace(one, vendor=ROCM, environment=None, is_described=False) for one in known if one.path not in optional
        ]

    def _unbuilt(self, file: CppFile) -> list[Compilation]:
        outermost = [other for other in file.with_includers if other not in file.files.includers]
        roots = sorted(outermost, key=lambda root: not root.path.endswith((".cu", ".hip")))[:2] or [file]
        for root in roots:
            if root not in self._assumed:
                self._assumed[root] = list(self._assume(root))
        return [compilation for root in roots for compilation in self._assumed[root]]

    def _assume(self, root: CppFile) -> Iterator[Compilation]:
        has_kernels = root.path.endswith(DEVICE_SUFFIXES) or root.holds("__global__") or root.holds("__device__")
        is_hip = root.path.endswith(".hip") or any(header.startswith("hip/") for header in root.headers)
        uses_torch = any(name.startswith(("torch/", "ATen/")) for file in root.with_headers for name in file.headers)
        compilation = Compilation(root.path, CUDA, has_device_code=has_kernels, is_torch_extension=uses_torch)
        if not root.path.endswith(".hip"):
            yield compilation
        is_left_out = self._has_rocm_build(root.path) and not is_hip
        if not is_left_out and not is_named_only_for_nvidia(self._project, self._vendor_scripts, root.path):
            yield replace(compilation, vendor=ROCM, is_described=False)

    @cached_property
    def _vendor_scripts(self) -> list[str]:
        peek = self._project.tree.peek
        return [path for path in self._scripts if any(word in peek(path) for word in _ASKS_THE_VENDOR)]


def builds_of(project: Project) -> Builds:
    return project.once(Builds, lambda: Builds(project))


def _first_few(compilations: Iterable[Compilation]) -> list[Compilation]:
    counts: Counter[object] = Counter()
    kept = []
    for compilation in compilations:
        build = compilation.vendor, compilation.build, id(compilation.environment)
        counts[build] += 1
        if counts[build] <= _MOST_INCLUDERS:
            kept.append(compilation)
    return kept
