"""Other repositories that a file clones, whose paths are not the project's."""

from __future__ import annotations

import os
import posixpath
import re

from gpulint.files import git
from gpulint.files.tree import Tree
from gpulint.fixes.moves.mentions import CannotMove, Mention
from gpulint.formats import registry

_CLONE = r"""clone\b(?<!\wclone)[^\n;&|]*?(?:://|git@)\S*/([\w.-]+?)(?:\.git)?/?["']?(?=[\s;&]|$)([^\n;&|]*)"""
_CHECKOUT = r"""repository:(?<!\wrepository:) *["']?[\w.-]+/([\w.-]+)["']?(?:\n(?! *-).*)*?\n *path: *(\S+)"""
_CHANGE = r"""\b(cd|pushd|popd|WORKDIR)\b[ \t]*["']?([^\s"';&|)]*)"""
# Where a new shell starts, in the folder that the last one started in.
_NEW_SHELL = {registry.DOCKERFILE: r"(?m)^RUN\b", registry.MAKEFILE: r"(?<!\\)\n", registry.YAML: r"\brun:"}


def is_in_a_clone(tree: Tree, mention: Mention) -> bool:
    """Raises `CannotMove` if there is no telling."""
    text = mention.source.text
    clones = tree.ask(_cloned_folders, text)
    if not clones:
        return False
    if any(re.search(rf"(working-directory|context): *\S*\b{re.escape(clone)}\b", text) for clone in clones):
        raise CannotMove
    folder = _folder_at(tree, mention)
    return not clones.isdisjoint(posixpath.normpath(posixpath.join(folder, mention.prefix)).split("/"))


def _cloned_folders(tree: Tree, text: str) -> set[str]:
    """By the last part of each one's path. A page's clone of the project itself is none."""
    folders = set()
    for name, rest in re.findall(_CLONE, text.replace("\\\n", " ")) + re.findall(_CHECKOUT, text):
        if name.lower() not in tree.ask(_own_names):
            given = re.sub(r"(-b|--branch|--depth) +\S+|(?<!\S)-\S+|#.*", "", rest).split()
            folders.add(posixpath.basename(given[0].strip("\"'").rstrip("/")) if given else name)
    return folders - {"."}


def _own_names(tree: Tree) -> set[str]:
    remotes = os.fsdecode(git.run(tree.root, "remote", "-v") or b"")
    return {name.lower() for name in (os.path.basename(tree.root), *re.findall(r"([\w.-]+?)(?:\.git)?/? \(", remotes))}


def _folder_at(tree: Tree, mention: Mention) -> str:
    """Where the `cd`s before a mention lead."""
    before = mention.source.text[: mention.start]
    new_shell = _NEW_SHELL.get(tree.kind(mention.source.path) or registry.SHELL)
    shell_start = max((match.start() for match in re.finditer(new_shell, before)), default=0) if new_shell else 0
    # A subshell that has ended leaves the folder as it was.
    before = re.sub(r"\( *cd\b[^()]*\)", lambda match: " " * len(match[0]), before)
    folders = [""]
    for change in re.finditer(_CHANGE, before):
        command, target = change.groups()
        if command != "WORKDIR" and change.start() < shell_start:
            continue
        if command == "popd" or target == "-":
            folders = folders[:-1] or [""]
        else:
            folders.append(posixpath.join("" if target.startswith(("$", "~")) else folders[-1], target))
    return folders[-1]
