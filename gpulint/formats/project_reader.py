"""Reads a project's build files into its model, callers before what they call."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence, Set
from contextlib import AbstractContextManager, nullcontext

from gpulint.files import limits
from gpulint.files.limits import Unreadable
from gpulint.files.tree import Tree
from gpulint.formats import registry
from gpulint.formats.dependents import BUILD_KINDS, MANY, build_files, with_dependents
from gpulint.model.notices import UnreadableFile
from gpulint.model.options import Options
from gpulint.model.project import Project
from gpulint.model.python.rare_words import without_plain

OnCrash = Callable[[str, Exception], None]
# Called with the number of files done and the number in all.
Progress = Callable[[int, int], None]
# Reading part of a project may have to be repeated with more of it, which pays only while the part is small.
# Its weight is counted in bytes.
_WEIGHT_OF_A_FILE, _LIGHT = 8_000, 72_000
_WEIGHTY = (
    *(registry.YAML, registry.MAKEFILE, registry.DOCKERFILE, registry.SHELL),
    *(registry.REQUIREMENTS, registry.PYPROJECT, registry.CMAKE),
)
_START_NO_BUILD = (registry.DOCKERFILE, registry.REQUIREMENTS, registry.PYPROJECT, registry.LOCK, registry.CPP)


class ProjectReader:
    """The whole project is read at most once, however many parts are asked for."""

    def __init__(
        self,
        tree: Tree,
        paths: Callable[[], list[str]],
        options: Options,
        on_crash: OnCrash,
        progress: Progress | None = None,
        while_reading: Callable[[list[str]], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """`while_reading` is given the files that are about to be read."""
        self._tree = tree
        self._paths = paths
        self._options = options
        self._on_crash = on_crash
        self._progress = progress
        self._while_reading = while_reading
        self._whole: Project | None = None
        self._by_seeds: dict[frozenset[str], Project] = {}
        self._parts: dict[object, Project] = {}

    def whole(self, also: Sequence[str] = ()) -> Project:
        """`also` are files that need not be the project's own."""
        if self._whole is None or not self._whole.entries.issuperset(also):
            own = build_files(self._tree, _without_plain_code(self._tree, self._paths()))
            self._whole = self._read(sorted({*also, *own}), None)
        return self._whole

    def bearing_on(self, seeds: Set[str]) -> Project:
        """Only the files that can bear on these are read, unless that is much of the project anyway."""
        if (key := frozenset(seeds)) not in self._by_seeds:
            self._by_seeds[key] = self._part_for(key)
        return self._by_seeds[key]

    def _part_for(self, seeds: Set[str]) -> Project:
        entries = build_files(self._tree, sorted(seeds))
        found = None if len(entries) > MANY else with_dependents(self._tree, self._paths(), seeds) if seeds else []
        if found is None or _is_much_of_the_project(found, self._tree, self._paths):
            return self.whole(entries)
        key = tuple(found), any(self._tree.kind(path) not in _START_NO_BUILD for path in seeds)
        if key not in self._parts:
            self._parts[key] = self._read(found, self.whole, follows_every_build=key[1])
        return self._parts[key]

    def _read(
        self, entries: list[str], complete: Callable[[], Project] | None, follows_every_build: bool = True
    ) -> Project:
        project = Project(self._tree, self._paths, self._options, complete)
        project.entries.update(entries)
        project.follows_every_build = follows_every_build
        paths = [path for path in entries if _is_worth_reading(project, path)]
        with self._while_reading(paths):
            _read_files(project, paths, self._on_crash, self._progress)
        return project


def _without_plain_code(tree: Tree, paths: list[str]) -> list[str]:
    """Python declares packages in setup.py, or in a block that starts with a rare word."""
    named = [path for path in paths if path.endswith("setup.py")]
    return [*without_plain(tree, paths), *named, *tree.of_kind(paths, registry.NOTEBOOK)]


def _is_much_of_the_project(part: list[str], tree: Tree, paths: Callable[[], list[str]]) -> bool:
    def weight(files: list[str]) -> int:
        return sum(_WEIGHT_OF_A_FILE + len(tree.peek(path)) for path in tree.of_kind(files, *_WEIGHTY))

    return len(part) > MANY or ((own := weight(part)) > _LIGHT and own * 5 > weight(paths()))


def _is_worth_reading(project: Project, path: str) -> bool:
    tree, kind = project.tree, project.tree.kind(path)
    is_readable = _is_readable(project, path) and not tree.is_alias(path)
    return bool(kind and is_readable and (project.options.reads_everything or kind.may_matter(tree.peek(path))))


def _read_files(project: Project, paths: list[str], on_crash: OnCrash, progress: Progress | None) -> None:
    by_kind = {kind: project.tree.of_kind(paths, kind) for kind in BUILD_KINDS}
    done = 0
    readers = [(reader, files) for kind, files in by_kind.items() for reader in kind.readers]
    for reader, files in sorted(readers, key=lambda entry: entry[0].turn):
        for path in registry.load(reader.files)(project, files) if reader.files else files:
            if progress:
                progress(min(done, len(paths)), len(paths))
            done += 1
            try:
                registry.load(reader.read)(project, path)
            except Unreadable as error:
                # The limit may have been met in another file, so the offset is not used.
                project.add(UnreadableFile.of(path, Unreadable(error.cause)))
            except RecursionError:
                project.add(UnreadableFile.of(path, limits.too_deep()))
            except Exception as error:
                on_crash(path, error)


def _is_readable(project: Project, path: str) -> bool:
    try:
        if b"\0" in project.tree.read(path):
            # UTF-16 has such bytes too, so only decoding can tell.
            project.tree.source(path)
    except Unreadable as error:
        if not ("size limit" in error.cause and _is_yaml_data(project.tree, path)):
            project.add(UnreadableFile.of(path, error))
        return False
    return True


def _is_yaml_data(tree: Tree, path: str) -> bool:
    """A large YAML file is most often a lock file, a schema or a recording."""
    if tree.kind(path) != registry.YAML or registry.is_named_as_build_yaml(path) or ".github/workflows/" in path:
        return False
    head = tree.head(path, limits.YAML_DATA_BYTES + 1)
    signs = re.search(rb"nvidia|rocm|services:", head[: limits.BUILD_FILE_BYTES].lower())
    return len(head) <= limits.YAML_DATA_BYTES and not signs
