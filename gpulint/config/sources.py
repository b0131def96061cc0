"""Finds a project's configuration file and reads it into plain data."""

import os
import re
from typing import Any, NamedTuple

from gpulint.config.errors import UsageError
from gpulint.config.validation import Keys, as_list
from gpulint.files.limits import Unreadable
from gpulint.files.tree import Tree

YAML_NAMES = (".gpulint.yaml", ".gpulint.yml")
NAMES = (*YAML_NAMES, "pyproject.toml")


class RawConfig(NamedTuple):
    """`lines` gives the line of each key or item whose place is known."""

    file: str
    data: Any
    lines: dict[Keys, int]

    def error(self, keys: Keys, problem: str) -> UsageError:
        line = next((self.lines[keys[:n]] for n in range(len(keys), -1, -1) if keys[:n] in self.lines), None)
        key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in keys).lstrip(".")
        return UsageError(f"{self.file}{f':{line}' if line else ''}: {f'{key}: ' if key else ''}{problem}")


def config_name(folder: str) -> str | None:
    """The name of the file that configures gpulint in this folder. `.gpulint.yaml` wins over pyproject.toml."""
    for name in YAML_NAMES:
        if os.path.lexists(os.path.join(folder, name)):
            return name
    data = Tree(folder).peek("pyproject.toml")
    if b"gpulint" not in data:
        return None
    from gpulint.files.source import Source
    from gpulint.formats.toml import syntax as toml

    try:
        tools = toml.parse(Source("pyproject.toml", data).text).get("tool")
    except Unreadable:
        # It is taken, so that the mistake is reported.
        return "pyproject.toml" if re.search(rb"\btool\W+gpulint\b", data) else None
    return "pyproject.toml" if isinstance(tools, dict) and "gpulint" in tools else None


def read_chain(tree: Tree, name: str, extenders: tuple[str, ...] = ()) -> list[RawConfig]:
    """A file, after all that it extends. Raises `UsageError`."""
    raw = read_raw(tree, name)
    chain = (*extenders, raw.file)
    found: dict[str, RawConfig] = {}
    for path in as_list(raw.data.get("extends") if isinstance(raw.data, dict) else None):
        if not isinstance(path, str):
            raise raw.error(("extends",), "expected a path, or a list of paths")
        file = os.path.normpath(os.path.join(os.path.dirname(tree.absolute(name)), path))
        is_circle = os.path.realpath(file) in map(os.path.realpath, chain)
        if is_circle or not os.path.isfile(file):
            problem = "these files extend one another" if is_circle else "the last file does not exist"
            raise raw.error(("extends",), f"{' -> '.join((*chain, shown_path(file)))}: {problem}")
        for base in read_chain(Tree(os.path.dirname(file)), os.path.basename(file), chain):
            found.setdefault(base.file, base)
    return [*found.values(), raw]


def read_policy(file: str) -> list[RawConfig]:
    """The user named this file, so it may be a link to anywhere."""
    if not os.path.isfile(file):
        raise UsageError(f"--config {file}: no such file")
    folder, name = os.path.split(os.path.realpath(file))
    return read_chain(Tree(folder), name)


def path_from(root: str, file: str) -> str:
    return os.path.abspath(file).removeprefix(os.path.join(root, "")).replace(os.sep, "/")


def read_raw(tree: Tree, name: str) -> RawConfig:
    file = shown_path(tree.absolute(name))
    text = ""
    try:
        text = tree.source(name).text
        return _read_toml(file, text) if name.endswith(".toml") else _read_yaml(file, tree, name)
    except Unreadable as error:
        line = text.count("\n", 0, error.offset) + 1
        raise UsageError(f"{file}{f':{line}' if error.offset else ''}: {error.cause}") from error


def shown_path(file: str) -> str:
    try:
        relative = os.path.relpath(file)
    except ValueError:
        return file
    return file if relative.startswith(os.path.join("..", "..", "..")) else relative


def _read_yaml(file: str, tree: Tree, name: str) -> RawConfig:
    from gpulint.formats.yaml import syntax as yaml

    source = tree.source(name)
    lines: dict[Keys, int] = {}

    # Scalars stay text, so that the pin 12.10 is not read as 12.1.
    def plain(node: yaml.Node, keys: Keys) -> Any:
        lines.setdefault(keys, source.position(node.span.start)[0])
        if repeated := node.repeated_key:
            raise Unreadable(f"`{repeated.chars}` is given twice; join the two", repeated.span.start)
        if node.is_mapping:
            lines.update({(*keys, key.chars): source.position(key.span.start)[0] for key, _ in node.items()})
            return {key.chars: plain(value, (*keys, key.chars)) for key, value in node.items()}
        if node.is_sequence:
            return [plain(item, (*keys, index)) for index, item in enumerate(node)]
        return node.string

    documents = yaml.parse(source)
    if second := next((document for document in documents[1:] if document.items() or document.is_sequence), None):
        raise Unreadable("a second YAML document starts here; remove the `---` above it", second.span.start)
    data = plain(documents[0], ()) if documents else None
    return RawConfig(file, {} if data is None else data, lines)


def _read_toml(file: str, text: str) -> RawConfig:
    from gpulint.formats.toml import syntax as toml

    document = toml.parse(text)
    # A policy file of its own may leave out the table's header.
    if "tool" not in document and not file.endswith("pyproject.toml"):
        return RawConfig(file, document, toml.key_lines(text, ()))
    tools = document.get("tool")
    data = tools.get("gpulint", {}) if isinstance(tools, dict) else {}
    return RawConfig(file, data, toml.key_lines(text, ("tool", "gpulint")))
