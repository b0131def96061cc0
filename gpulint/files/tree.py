"""A project's files, read once each."""

from __future__ import annotations

import os
import posixpath
import stat
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

from gpulint.files import discovery, git, limits
from gpulint.files.limits import Unreadable, too_large
from gpulint.formats import registry

if TYPE_CHECKING:
    from gpulint.files.source import Source

T = TypeVar("T")
# Without O_NONBLOCK, opening a FIFO waits for a writer.
_TO_READ = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_UNASKED: Any = object()


class Tree:
    """Files by their path from the root, with `/`. `overlay` holds contents that are not on disk."""

    def __init__(self, root: str, overlay: Mapping[str, bytes] | None = None, listed: list[str] | None = None) -> None:
        self.root = root
        self.overlay = dict(overlay or {})
        self._listed = listed
        self._data: dict[str, bytes] = {}
        self._sources: dict[str, Source] = {}
        # Those that were found to be regular files, and no links, as they were read.
        self._regular_files: set[str] = set()
        self._kinds: dict[str, registry.Format | None] = {}
        self.answers: dict[object, Any] = {}

    def with_overlay(self, overlay: Mapping[str, bytes]) -> Tree:
        changed = Tree(self.root, {**self.overlay, **overlay}, self._listed)
        changed._data = self._data
        changed._kinds = self._kinds
        changed._sources = {path: source for path, source in self._sources.items() if path not in overlay}
        return changed

    @property
    def paths(self) -> list[str]:
        """Every file that git does not ignore, vendored and excluded ones too."""
        if self._listed is None:
            self._listed = discovery.list_files(self.root)
        return self._listed

    @cached_property
    def _path_set(self) -> frozenset[str]:
        return frozenset((*self.paths, *self.overlay))

    @cached_property
    def _children(self) -> dict[str, set[str]]:
        children: dict[str, set[str]] = {"": set()}
        for path in self._path_set:
            while path:
                folder, _, name = path.rpartition("/")
                is_known = folder in children
                children.setdefault(folder, set()).add(name)
                path = "" if is_known else folder
        return children

    @cached_property
    def _names(self) -> set[str]:
        return set().union(*self._children.values())

    @cached_property
    def tracked(self) -> frozenset[str]:
        return frozenset(git.list_files(self.root, "--cached") or ())

    def ask(self, question: Callable[..., T], *arguments: Hashable) -> T:
        """Calls `question(self, *arguments)` once, and keeps the answer."""
        answer: T = self.answers.get((question, arguments), _UNASKED)
        if answer is _UNASKED:
            answer = self.answers[question, arguments] = question(self, *arguments)
        return answer

    def has(self, path: str) -> bool:
        if path in self.overlay:
            return True
        return path in self._path_set and (path in self._regular_files or self.ask(_is_file, path))

    def has_folder(self, path: str) -> bool:
        """The root is the folder ""."""
        return path in self._children

    def has_name(self, name: str) -> bool:
        """Whether any file or folder has it."""
        return name in self._names

    def names_in(self, folder: str) -> list[str]:
        return sorted(self._children.get(folder, ()))

    def absolute(self, path: str) -> str:
        return os.path.join(self.root, path)

    def kind(self, path: str) -> registry.Format | None:
        if path not in self._kinds:
            kind = registry.kind_of(path)
            if kind is None and registry.is_told_by_shebang(path):
                kind = registry.kind_of_script(self.head(path, 100))
            self._kinds[path] = kind
        return self._kinds[path]

    def of_kind(self, paths: Iterable[str], *wanted: registry.Format) -> list[str]:
        names, known = {kind.name for kind in wanted}, self._kinds
        return [path for path in paths if (kind := known.get(path) or self.kind(path)) and kind.name in names]

    def head(self, path: str, size: int) -> bytes:
        """A file's first bytes, or none if it cannot be read."""
        try:
            return self.overlay[path][:size] if path in self.overlay else self._read_inside(path, size)
        except Unreadable:
            return b""

    def read(self, path: str, keep: bool = True, limit: int = 0) -> bytes:
        """A file's bytes; a missing file is empty. Raises `Unreadable`."""
        data = self.overlay.get(path, self._data.get(path))
        kind = self.kind(path)
        limit = limit or (kind.size_limit if kind else limits.PYTHON_BYTES)
        if data is None:
            data = self._read_inside(path, limit + 1)
            if keep:
                self._data[path] = data
        if len(data) > limit:
            raise too_large(limit)
        return data

    def _read_inside(self, path: str, size: int) -> bytes:
        file, folder = self.absolute(path), path.rpartition("/")[0]
        if hasattr(os, "O_NOFOLLOW") and not self.ask(_is_linked, folder):
            # Nearly no file is a link, and this spares asking each.
            try:
                data = _read(file, size, os.O_NOFOLLOW)
            except Unreadable:
                pass
            else:
                if data:
                    self._regular_files.add(path)
                return data
        if (os.path.islink(file) or self.ask(_is_linked, folder)) and not self._holds(os.path.realpath(file)):
            raise Unreadable("it is a link to a place outside the project")
        return _read(file, size)

    def _holds(self, file: str) -> bool:
        """A subproject may link to the rest of its repository, but not to git's own files."""
        top = os.path.join(os.path.realpath(git.top_level(self.root) or self.root), "")
        return file.startswith(top) and ".git" not in file.removeprefix(top).split(os.sep)

    def remember(self, path: str, data: bytes) -> bool:
        """Keeps bytes that another process read. False if this one has read others, so the file has changed."""
        return path in self.overlay or self._data.setdefault(path, data) == data

    def peek(self, path: str) -> bytes:
        """Bytes to search for ASCII words, whatever the encoding; none if the file cannot be read."""
        try:
            return searchable(self.read(path))
        except Unreadable:
            return b""

    def scan(self, *wanted: registry.Format, among: Iterable[str] | None = None) -> Iterator[tuple[str, bytes]]:
        """Each readable file of these kinds, with its bytes, which are not kept."""
        for path in self.of_kind(self.paths if among is None else among, *wanted):
            try:
                data = self.read(path, keep=False)
            except Unreadable:
                continue
            yield path, data

    def source(self, path: str) -> Source:
        """Raises `Unreadable`."""
        if path not in self._sources:
            # A commit with no GPU file decodes nothing.
            from gpulint.files.source import Source

            self._sources[path] = Source(path, self.read(path))
        return self._sources[path]

    def is_alias(self, path: str) -> bool:
        """Whether this is a link to a file that is checked under its own name. Unsaved text is its own file."""
        if path in self.overlay or path in self._regular_files or not os.path.islink(self.absolute(path)):
            return False
        target = os.path.realpath(self.absolute(path))
        inside = os.path.relpath(target, os.path.realpath(self.root)).replace(os.sep, "/")
        return inside != path and self.has(inside) and self.kind(inside) is not None


def _is_file(tree: Tree, path: str) -> bool:
    return os.path.isfile(tree.absolute(path))


def _is_linked(tree: Tree, folder: str) -> bool:
    return bool(folder) and (os.path.islink(tree.absolute(folder)) or tree.ask(_is_linked, folder.rpartition("/")[0]))


@lru_cache(maxsize=4096)
def join(folder: str, path: str) -> str | None:
    """`path` as seen from a folder of the tree, or None if it leaves the tree."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    if joined == ".." or joined.startswith(("../", "/")):
        return None
    return "" if joined == "." else joined


def searchable(data: bytes) -> bytes:
    """UTF-16 as UTF-8, so that ASCII words can be found in it."""
    if b"\0" not in data[:8]:
        return data
    import webencodings

    text: str = webencodings.decode(data, "utf-8")[0]
    return text.encode()


def _read(file: str, size: int, flags: int = 0) -> bytes:
    try:
        descriptor = os.open(file, _TO_READ | flags)
        try:
            status = os.fstat(descriptor)
            if stat.S_ISDIR(status.st_mode):
                return b""
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable("it is not a regular file")
            data, wanted = b"", min(size, status.st_size or size)
            while len(data) < wanted and (more := os.read(descriptor, wanted - len(data))):
                data += more
            return data
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError):
        return b""
    except OSError as error:
        raise Unreadable((error.strerror or str(error)).lower()) from error
