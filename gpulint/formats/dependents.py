"""Finds the build files that can bear on given ones, by searching bytes and parsing nothing."""

from __future__ import annotations

import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Set
from functools import partial

from gpulint.files.tree import Tree, searchable
from gpulint.formats import registry
from gpulint.formats.dockerfile.neighbours import tied_by_name
from gpulint.formats.registry import Format

BUILD_KINDS = tuple(kind for kind in registry.FORMATS if kind.readers)
# A file whose name does not tell its kind may be either of these.
_UNTOLD = (registry.SHELL, registry.REQUIREMENTS)
# A line of a requirements file, a script or a Dockerfile.
_BUILD_LINE = (
    rb"(?im)^(?:\xef\xbb\xbf)?[ \t]*+(?:-[-\w]|(?:FROM|export|source|\.|bash|sh|cd|uv|conda|apt\S*|python\S*) "
    rb"|[\w.-]++(?:\[|[ \t]*+[=<>~;@]))|pip3? +install|cud[an]|rocm|nvidia|torch|tensor|gpu|jax"
)
# Past this many build files, the whole project is read.
MANY = 48
_HEAD_BYTES = 16_384
# A folder with more files of no known kind than this holds data.
_DATA_FOLDER = 200
_BUILD_COMMAND = rb"(?:docker|podman|(?i:docker|engine)\w*[)}]?)\"? +(?:\\\s+)?(?:buildx +|image +|builder +)?build\Z"
_COMMAND_REACH = 200


class _TooMany(Exception):
    """The search would go on for longer than it takes to read the project."""


class _ByKind:
    """Files of no known kind are opened only if a search comes to them."""

    def __init__(self, tree: Tree, paths: list[str]) -> None:
        self._tree = tree
        self._paths: dict[Format | None, list[str]] = {}
        for path in paths:
            self._paths.setdefault(tree.kind(path), []).append(path)
        self._matches: dict[tuple[Format | None, bytes], list[str]] = {}
        self._leading: dict[Format | None, list[tuple[str, bytes]]] = {}
        self._unknown = self._paths.pop(None, [])
        self._found: set[str] = set()

    def count(self, path: str) -> None:
        """Raises `_TooMany`."""
        self._found.update(build_files(self._tree, [path]))
        if len(self._found) > MANY:
            raise _TooMany

    def get(self, kind: Format | None) -> list[str]:
        if kind is None and None not in self._paths:
            self._paths[None] = includable(self._tree, self._unknown)
        paths = self._paths.get(kind, [])
        # Of Python's files only setup.py refers to others, and its name tells it.
        return [path for path in paths if kind.declares(path, b"")] if kind and kind.declares else paths

    def readers_matching(self, kind: Format | None, pattern: bytes) -> list[str]:
        """The files that match, of those that can lead to a file of this kind."""
        if (kind, pattern) not in self._matches:
            search = re.compile(pattern).search
            self._matches[kind, pattern] = [path for path, data in self._readers(kind) if search(data)]
        return self._matches[kind, pattern]

    def _readers(self, kind: Format | None) -> list[tuple[str, bytes]]:
        if kind not in self._leading:
            tree, paths = self._tree, (path for reader in _readers_of(kind) for path in self.get(reader))
            wanted = (path for path in paths if kind != registry.DOCKERFILE or _builds_images(tree, path))
            self._leading[kind] = [(path, tree.peek(path)) for path in wanted]
        return self._leading[kind]


def with_dependents(tree: Tree, paths: list[str], seeds: Set[str]) -> list[str] | None:
    """The seeds, and every build file that may lead to one of them, directly or through others. None if many do."""
    try:
        return build_files(tree, sorted(_dependents(tree, paths, seeds)))
    except _TooMany:
        return None


def _dependents(tree: Tree, paths: list[str], seeds: Set[str]) -> set[str]:
    by_kind = _ByKind(tree, paths)
    cmake = tree.of_kind(seeds, registry.CMAKE)
    found = _leading_to(tree, by_kind, set(seeds).difference(cmake))
    while tied := tied_by_name(tree, paths, found, partial(_builds_images, tree)) - found:
        found |= _leading_to(tree, by_kind, tied)
    if cmake:
        # CMake files reach one another in too many ways to search for. A `cmake` command matters only with a toolkit.
        runners = _leading_to(tree, by_kind, set(cmake))
        images = {path for path in runners if tree.kind(path) == registry.DOCKERFILE or _may_give_a_toolkit(tree, path)}
        found |= {*cmake, *by_kind.get(registry.CMAKE), *_leading_to(tree, by_kind, images)}
    return found


def build_files(tree: Tree, paths: Iterable[str]) -> list[str]:
    """Those that a reader may have a use for."""
    kinds = ((path, tree.kind(path)) for path in paths)
    read = ((path, kind.declares) for path, kind in kinds if kind and kind.readers)
    return [path for path, declares in read if not declares or declares(path, searchable(tree.head(path, _HEAD_BYTES)))]


def includable(tree: Tree, paths: Iterable[str]) -> list[str]:
    """The files of no known kind that read like something a build could use, such as `deps/gpu.txt`."""
    unknown = [path for path in paths if tree.kind(path) is None and registry.may_be_included(path)]
    sizes = Counter(posixpath.dirname(path) for path in unknown)
    return [path for path in unknown if sizes[posixpath.dirname(path)] <= _DATA_FOLDER and _has_build_line(tree, path)]


def _has_build_line(tree: Tree, path: str) -> bool:
    head = searchable(tree.head(path, _HEAD_BYTES))
    return b"\0" not in head and bool(re.search(_BUILD_LINE, head))


def runs_image_build(tree: Tree, path: str) -> bool:
    return tree.ask(_runs_image_build, path)


def _runs_image_build(tree: Tree, path: str) -> bool:
    data = tree.peek(path)
    # A pattern that starts with a literal is searched for much faster.
    ends = (found.end() for found in re.finditer(rb"build\b(?<=\sbuild)", data))
    return any(re.search(_BUILD_COMMAND, data[max(0, end - _COMMAND_REACH) : end]) for end in ends)


def _builds_images(tree: Tree, path: str) -> bool:
    data = tree.peek(path)
    is_compose = b"services" in data and b"build" in data and b"jobs:" not in data
    is_for_builds = tree.kind(path) in (registry.BAKE, registry.DEVCONTAINER)
    return is_for_builds or is_compose or b"build-push-action" in data or runs_image_build(tree, path)


def _may_give_a_toolkit(tree: Tree, path: str) -> bool:
    return bool(re.search(rb"container:|image:|docker run|(?i:cuda|rocm)[-/=]", tree.peek(path)))


def _readers_of(kind: Format | None) -> list[Format | None]:
    """The formats that can lead to a file of this one. None is a file whose name does not tell."""
    readers = [
        reader
        for reader in registry.FORMATS
        for target in ((kind,) if kind else _UNTOLD)
        if target.name in reader.refers_to or (reader.runs_commands and target.is_used_by_commands)
    ]
    return [*dict.fromkeys(readers), *[None] * (kind in (*_UNTOLD, None))]


def _leading_to(tree: Tree, by_kind: _ByKind, seeds: set[str]) -> set[str]:
    found = set(seeds)
    pending = sorted(seeds)
    while pending:
        path = pending.pop()
        kind = tree.kind(path)
        if kind is None and re.search(rb"(?m)^FROM \S+( (AS|as) \S+)?\s*$", tree.peek(path)):
            kind = registry.DOCKERFILE
        if kind == registry.YAML and b"dependencies" not in tree.peek(path):
            # Only a conda environment is read from another file.
            continue
        name = os.fsencode(posixpath.basename(path))
        implied = [pattern for one in ((kind,) if kind else _UNTOLD) for pattern in one.implied_by]
        for pattern in filter(None, (re.escape(name), *implied, b"." * (name == b"Dockerfile"))):
            for other in by_kind.readers_matching(kind, pattern):
                if other not in found and not _means_its_own(tree, by_kind, other, path):
                    pending.append(other)
                    found.add(other)
                    by_kind.count(other)
    return found


def _means_its_own(tree: Tree, by_kind: _ByKind, reader: str, path: str) -> bool:
    """In a monorepo, each service has files of the same names, and reads another's only if something says so."""
    (folder, name), own_folder = posixpath.split(path), posixpath.dirname(reader)
    is_apart = folder and own_folder and not f"{folder}/".startswith(f"{own_folder}/")
    if not is_apart or own_folder.startswith(f"{folder}/") or not tree.has(f"{own_folder}/{name}"):
        return False
    word = re.escape(os.fsencode(posixpath.basename(folder)))
    naming = by_kind.readers_matching(tree.kind(path), rb"%b\b(?<!\w%b)" % (word, word))
    called = os.fsencode("/".join(reader.split("/")[-2:]))
    return not any(other == reader or called in tree.peek(other) for other in naming)
