"""Which of the project's files an import names, and which files may import a name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.files.tree import Tree, join, searchable
from gpulint.formats import registry

# A statement from `import` on.
_IMPORT = rb"import[ \t]*+(?:\([^()]*+\)|(?:[^\n\\]++|\\\r?\n?)*+)"


def file_named(tree: Tree, importer: str, dotted: str) -> tuple[str, list[str]] | None:
    """The file of the longest module in a dotted name, and the names that follow the module's."""
    return tree.ask(_file_named, importer, dotted)


def _file_named(tree: Tree, importer: str, dotted: str) -> tuple[str, list[str]] | None:
    modules, tops = tree.ask(_modules), tree.ask(_top_folders)
    parts = dotted.lstrip(".").split(".")
    folder = importer.rpartition("/")[0]
    if level := len(dotted) - len(dotted.lstrip(".")):
        package = join(folder, "../" * (level - 1)) if level > 1 else folder
        roots = [] if package is None else [package]
    else:
        # A script finds its neighbours. Any other folder that is no package may be on the module path.
        nearest = sorted(tops.get(parts[0], ()), key=lambda top: (not folder.startswith(top), -len(top), top))
        roots = [folder, *nearest]
    for root in roots:
        for count in range(len(parts), -1 if level else 0, -1):
            path = modules.get("/".join([root, *parts[:count]]).strip("/"))
            if path and (level or root != folder or path != importer):
                return path, parts[count:]
    return None


def module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]


def files_importing(tree: Tree, path: str, member: str = "") -> Iterator[str]:
    """The files that may import a module, or for a package anything in it. None is parsed for this."""
    index, inside = tree.ask(_Index), path.removesuffix("__init__.py")
    # `from . import member` does not spell its package's name out.
    names = list(filter(None, (member, module_name(path))))
    candidates = (file for name in names for file in index.files_by_word.get(name.encode("utf-8", "replace"), ()))
    for importer in dict.fromkeys(candidates):
        by_part = index.names_imported(importer)
        files = (file_named(tree, importer, dotted) for name in names for dotted in by_part.get(name, ()))
        if importer != path and any(found and found[0].startswith(inside) for found in files):
            yield importer


class _Index:
    """The import statements of each file, found by a search that may also take prose for one."""

    def __init__(self, tree: Tree) -> None:
        self.files_by_word: dict[bytes, list[str]] = {}
        self._statements: dict[str, bytes] = {}
        self._names: dict[str, dict[str, list[str]]] = {}
        for path, data in tree.scan(*registry.PYTHON_KINDS):
            code = searchable(data).replace(b"\\n", b"\n") if tree.kind(path) == registry.NOTEBOOK else searchable(data)
            lines = [code[code.rfind(b"\n", 0, at.start()) + 1 : at.end()] for at in re.finditer(_IMPORT, code)]
            self._statements[path] = statements = b"\n".join(lines)
            for word in set(re.findall(rb"[\w\x80-\xff]+", statements)):
                self.files_by_word.setdefault(word, []).append(path)

    def names_imported(self, path: str) -> dict[str, list[str]]:
        """The dotted names, under each of their parts."""
        if path not in self._names:
            by_part = self._names[path] = {}
            for dotted in dict.fromkeys(self._read_names(re.sub(rb"#.*", b"", self._statements[path]))):
                for part in dotted.split("."):
                    by_part.setdefault(part, []).append(dotted)
        return self._names[path]

    @staticmethod
    def _read_names(statements: bytes) -> Iterator[str]:
        for package, names in re.findall(rb"(?:from\s*([\w.\x80-\xff]+)\s*)?(" + _IMPORT + b")", statements):
            prefix = package if package.endswith(b".") or not package else package + b"."
            for name in re.findall(rb"(?:^import|,)[\s(\\]*([\w.*\x80-\xff]+)", names):
                yield (prefix + name).decode("utf-8", "replace")


def _modules(tree: Tree) -> dict[str, str]:
    """The file of each module or package, by its path with no suffix."""
    files = sorted(path for path in (*tree.paths, *tree.overlay) if path.endswith(".py"))
    return {f"/{path}".removesuffix(".py").removesuffix("/__init__")[1:]: path for path in files}


def _top_folders(tree: Tree) -> dict[str, set[str]]:
    """For the name of a module or package, the folders that hold one and are no package themselves."""
    modules = tree.ask(_modules)
    folders: dict[str, set[str]] = {}
    for module in {*modules, *(module.rpartition("/")[0] for module in modules)}:
        folder, _, name = module.rpartition("/")
        if not folder or not modules.get(folder, "").endswith("__init__.py"):
            folders.setdefault(name, set()).add(folder)
    return folders
