"""Finds the Python files that hold a word. One pass serves the rare words that nearly every run asks about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from gpulint.files.searching import Words
from gpulint.files.tree import Tree, searchable
from gpulint.formats import registry

# A word that is missing here is still found, with a pass of its own.
_RARE = (
    *(b"# /// script", b"cpp_extension", b'.cu"', b".cu'", b"-std", b"_STANDARD", b"_six", b".ffi"),
    *(b"_nvenc", b"_cuvid", b"PyNvVideoCodec", b"cv2", b"XLA_FLAGS", b"xla_flags"),
)
_FEW = 16


def files_with(tree: Tree, paths: Sequence[str], words: Sequence[bytes]) -> Iterator[tuple[str, bytes]]:
    """Each with its bytes. Files are opened only as far as the caller reads on."""
    wanted = Words(words)
    are_rare = len(paths) > _FEW and all(any(rare in word for rare in _RARE) for word in words)
    for path, data in tree.scan(*registry.PYTHON_KINDS, among=without_plain(tree, paths) if are_rare else paths):
        if wanted.occur_in(data := searchable(data)):
            yield path, data


def without_plain(tree: Tree, paths: Sequence[str]) -> list[str]:
    """Leaves out the Python files that hold no rare word."""
    plain = tree.ask(_plain_files)
    return [path for path in paths if path not in plain]


def _plain_files(tree: Tree) -> set[str]:
    rare = Words(_RARE)
    return {path for path, data in tree.scan(*registry.PYTHON_KINDS) if not rare.occur_in(searchable(data))}
