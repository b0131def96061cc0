"""Files that are named, and that the project does not have."""

from __future__ import annotations

import difflib
import posixpath
import re
from dataclasses import dataclass

from gpulint.files.discovery import matcher
from gpulint.files.tree import Tree
from gpulint.formats import registry
from gpulint.model.things import Thing

# People write these and commit them. Weights, archives and programs are fetched or built.
_WRITTEN = r"\.(txt|in|py|sh|toml|cfg|lock|md|ya?ml|patch)$|(?i:dockerfile)[^/]*$"
_ONLY_READS = rb"(?i)^\s*(COPY|ADD|CMD|ENTRYPOINT|dockerfile:)|\binstall\b.* -r|^\s*-[rc] |\bbuild\b.* (-f|--file)"
_TELLS_TO_MAKE = (
    rb"(?i)>| -o|[^\t -~]|\b(cp|mv|wget|curl|touch|copy|creat|generat|download|renam|sav|export|plac|put|writ)"
)
_RUNS = rb"\b(python[\d.]*|bash|sh|chmod \S+) +\S*"


@dataclass(eq=False, repr=False)
class AbsentFile(Thing):
    """A list of requirements or a build names a file that is not there; `text` is that name."""

    # From the project's root.
    wanted: str
    # "requirements" or "Dockerfile".
    kind: str
    # Whether what names it asks for a GPU.
    has_gpu: bool = False


def nearly_named(tree: Tree, path: str) -> str | None:
    """The name of a neighbour that differs by a slip."""
    folder, name = posixpath.split(path)
    # A name that only goes on, as in `.env.example`, is a template for a file that the user makes.
    alike = [other for other in tree.names_in(folder) if posixpath.splitext(other)[1] == posixpath.splitext(name)[1]]
    fitting = [other for other in alike if len(other) <= len(name) + 2 and other != name]
    return next(iter(difflib.get_close_matches(name, fitting, 1, 0.85)), None)


def namesakes(tree: Tree, path: str) -> list[str]:
    """The files of the same name, in any folder."""
    name = posixpath.basename(path)
    return [other for other in tree.paths if other == name or other.endswith(f"/{name}")]


def has_dockerfile(tree: Tree, folder: str) -> bool:
    return any(tree.kind(posixpath.join(folder, name)) == registry.DOCKERFILE for name in tree.names_in(folder))


def may_be_made(tree: Tree, path: str) -> bool:
    """Whether a step before the build, a submodule or the reader of a page may bring an absent file."""
    folder, name = posixpath.split(path)
    if not re.search(_WRITTEN, name) or not tree.has_folder(folder) or _is_ignored(tree, path):
        return True
    stem = posixpath.splitext(name)[0]
    templates = rf"{re.escape(stem)}.*(example|sample|template|default|dist|\.in$|\.j2$|\.tm?pl$)"
    return any(re.match(templates, other) for other in tree.names_in(folder)) or tree.ask(_is_spoken_of, name)


def _is_ignored(tree: Tree, path: str) -> bool:
    parts = path.split("/")
    lists = {"/".join([*parts[:depth], ".gitignore"]): "/".join(parts[depth:]) for depth in range(len(parts))}
    return any(
        matcher(tree.peek(file).decode(errors="replace").splitlines())(inside)
        for file, inside in lists.items()
        if tree.has(file)
    )


def _is_spoken_of(tree: Tree, name: str) -> bool:
    """Whether a line names it, and may make it or tell the reader to."""
    kinds = [*registry.COMMAND_KINDS, registry.PAGE, registry.PYTHON]
    word = rb"(?<![\w.-])" + re.escape(name.encode()) + rb"(?![\w-])"
    files = ((path, data) for path, data in tree.scan(*kinds) if name.encode() in data)
    lines = ((path, line) for path, data in files for line in data.splitlines() if re.search(word, line))
    return any(
        re.search(_TELLS_TO_MAKE, line)
        if tree.kind(path) == registry.PAGE
        else not re.search(_ONLY_READS + b"|" + _RUNS + word, line)
        for path, line in lines
    )
