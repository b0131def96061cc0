"""Which file of the project a path inside an image, or on the host, stands for."""

from __future__ import annotations

import posixpath
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from gpulint.files.spans import Link
from gpulint.files.tree import Tree, join
from gpulint.model.text import Text

# Where the project lies for commands that run outside an image.
HOST_ROOT = "/checkout"


class Mount(NamedTuple):
    """`source` is a file or folder of the project, or None for content that is not known."""

    target: str
    source: str | None
    link: Link | None = None
    # Whether `.dockerignore` keeps a file of the project out.
    leaves_out: Callable[[str], bool] | None = None


class Found(NamedTuple):
    path: str
    links: tuple[Link, ...]


FileMap = tuple[Mount, ...]
ON_HOST: FileMap = (Mount(HOST_ROOT, ""),)


class Whereabouts(NamedTuple):
    """The files that a command sees, and the folders that it may be run in."""

    files: FileMap = ()
    folders: tuple[str | None, ...] = ()

    def find(self, tree: Tree, path: Text | str) -> Found | None:
        """The file or folder of the project that a path names here."""
        chars = path if isinstance(path, str) else path.value
        if not (chars and self.files) or not self._may_hold(tree, chars.rpartition("/")[2]):
            return None
        for at in dict.fromkeys([absolute(folder, chars) for folder in self.folders]):
            if at and (found := find(tree, self.files, at)):
                return found
        return None

    def _may_hold(self, tree: Tree, name: str) -> bool:
        """Most names that are looked for are nothing's in the project. A mount may give its source another."""
        is_named = tree.has_name(name) or name in ("", ".", "..", "~")
        return is_named or name in " ".join([mount.target for mount in self.files])

    def holds(self, path: str) -> bool:
        """Whether a file of the project is among them."""
        mounts = (mount for mount in self.files if mount.source is not None)
        inside = (mount for mount in mounts if mount.source in ("", path) or path.startswith(f"{mount.source}/"))
        return any(not (mount.leaves_out and mount.leaves_out(path)) for mount in inside)


@lru_cache(maxsize=4096)
def absolute(folder: str | None, path: str) -> str | None:
    if path.startswith("~"):
        path = f"/root{path[1:]}"
    if not path.startswith("/") and folder is None:
        return None
    return "/" + posixpath.normpath(posixpath.join(folder or "/", path)).lstrip("/")


def find(tree: Tree, files: FileMap, path: str) -> Found | None:
    """The file or folder behind an absolute path. The latest mount that has it wins."""
    for mount in reversed(files):
        prefix = mount.target.rstrip("/") + "/"
        if path != mount.target and not path.startswith(prefix):
            continue
        if mount.source is None:
            return None
        source = join(mount.source, path[len(prefix) :] or ".")
        if source and mount.leaves_out and tree.has(source) and mount.leaves_out(source):
            continue
        if source is not None and (tree.has(source) or tree.has_folder(source)):
            return Found(source, (mount.link,) if mount.link else ())
    return None
