"""A project's YAML files, and what the tools that layer and fill in such files have in common."""

from __future__ import annotations

import re
from collections.abc import Callable

from gpulint.files.limits import Unreadable
from gpulint.formats.yaml import syntax as yaml
from gpulint.formats.yaml.syntax import Node
from gpulint.model.notices import UnreadableFile
from gpulint.model.project import Project, syntax_of
from gpulint.model.text import Text


def documents_of(project: Project, path: str) -> list[Node]:
    """Empty for a missing file and for a template. A broken file gets a note."""

    def load() -> list[Node]:
        try:
            documents = syntax_of(project.tree, path, yaml.parse)
        except Unreadable as error:
            is_template = re.search(rb"(?<!\$)\{\{|\{%", project.tree.peek(path))
            if not is_template or path.startswith(".github/workflows/"):
                project.add(UnreadableFile.of(path, error))
            return []
        for document in documents if b"&" in project.tree.peek(path) else ():
            _note_aliases(project, document, 0)
        return documents

    return project.once((documents_of, path), load) if project.tree.has(path) else []


def _note_aliases(project: Project, node: Node, noted: int) -> None:
    """Each alias is a use of its anchor's text, which a fix must not change unseen."""
    for alias in node.via if len(node.via) > noted else ():
        written = node.source.text[node.span.start : node.span.end]
        project.note_use(Text.written(written, node.span.path, node.span.start), alias.span)
    for child in (*node.fields.values(), *node):
        _note_aliases(project, child, len(node.via))


def expanded(node: Node, sign: str, expand: Callable[[Text], Text]) -> Node:
    """With `expand` applied to each value that holds `sign`."""
    if node.is_mapping:
        return node.holding({name: expanded(value, sign, expand) for name, value in node.fields.items()})
    if node.is_sequence:
        return node.holding([expanded(item, sign, expand) for item in node])
    return node.holding(expand(written)) if sign in (node.string or "") and (written := node.text) else node


def without_placeholders(node: Node) -> Node:
    """With each `{{ ... }}` that some program fills in made unknown."""

    def blank(written: Text) -> Text:
        start, end = written.chars.index("{{"), written.chars.rfind("}}") + 2
        return written[:start] + Text.unknown(written[start:end].use) + written[end:] if end > start + 2 else written

    return expanded(node, "{{", blank)


def overlaid(base: Node, over: Node) -> Node:
    """Mappings are merged key by key, and anything else is replaced."""
    if not (base.is_mapping and over.is_mapping):
        return over
    return over.holding(base.fields | {name: overlaid(base[name], value) for name, value in over.fields.items()})
