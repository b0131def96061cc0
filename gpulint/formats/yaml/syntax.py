"""YAML as nodes that keep their places. Scalars stay text, so `12.10` is not `12.1`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from gpulint.files import limits
from gpulint.files.limits import Unreadable
from gpulint.files.searching import compiled
from gpulint.files.source import Source
from gpulint.files.spans import Link, Span, made
from gpulint.model.text import Text

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A mapping, a sequence, a scalar, or nothing: a missing key gives an empty node, so look-ups can be chained."""

    source: Source
    span: Span
    # A mapping has its `<<` merges applied. A string is a scalar that has not been located yet.
    content: dict[str, Node] | list[Node] | Text | str | None = None
    # A scalar's quote or block sign, or "flow" for a collection in braces or brackets.
    style: str = ""
    tag: str = ""
    # The key that this node is the value of.
    key_node: Node | None = None
    # The second of two equal keys in a mapping, whose value hides the first one's.
    repeated_key: Text | None = None
    # The aliases that brought it here, outermost first.
    via: tuple[Link, ...] = ()

    def __bool__(self) -> bool:
        return self.content is not None

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.content, dict)

    @property
    def is_sequence(self) -> bool:
        return isinstance(self.content, list)

    @property
    def is_flow(self) -> bool:
        return self.style == "flow"

    @property
    def is_plain(self) -> bool:
        """Whether this is a scalar without quotes or a tag, which YAML may read as a number."""
        return isinstance(self.content, (str, Text)) and not self.style and not self.tag

    @property
    def string(self) -> str | None:
        """A scalar's value. None for null, for collections and for nothing."""
        value = self.content.chars if isinstance(self.content, Text) else self.content
        if not isinstance(value, str):
            return None
        return None if value in _NULLS and self.is_plain else value

    @property
    def text(self) -> Text | None:
        if self.content is None:
            return None
        if isinstance(self.content, str):
            self.content = _locate(self.source, self.content, self.span, self.style)
        text = self.content if isinstance(self.content, Text) and self.string is not None else None
        for link in reversed(self.via):
            text = text and text.through(link)
        return text

    @property
    def key(self) -> Text | None:
        return self.key_node.text if self.key_node else None

    def __iter__(self) -> Iterator[Node]:
        """The items of a sequence."""
        return iter(self.content if isinstance(self.content, list) else ())

    @property
    def fields(self) -> dict[str, Node]:
        return self.content if isinstance(self.content, dict) else {}

    def items(self) -> list[tuple[Text, Node]]:
        return [(key, value) for value in self.fields.values() if (key := value.key)]

    def __getitem__(self, key: str) -> Node:
        found = self.content.get(key) if isinstance(self.content, dict) else None
        return _nothing_in(self.source) if found is None or found.content is None else found

    def holding(self, content: dict[str, Node] | list[Node] | Text) -> Node:
        """A node in the same place, with a computed value."""
        if isinstance(content, Text):
            return replace(self, content=content, style='"', via=())
        return replace(self, content=content)

    def walk(self) -> Iterator[Node]:
        """This node, and all the values and items below it."""
        pending = [self]
        while pending:
            yield (node := pending.pop())
            if isinstance(node.content, (dict, list)):
                pending += reversed([*node.fields.values(), *node])


@lru_cache(maxsize=1)
def _nothing_in(source: Source) -> Node:
    return Node(source, Span(source.path))


def parse(source: Source, within: Span | None = None) -> list[Node]:
    """The documents of a file, or of some whole lines of it. Raises `Unreadable`."""
    start, end = (within.start, within.end) if within else (0, len(source.text))
    return _documents(source, start, _digestible(source.text[start:end]), "YAML")


def parse_json(source: Source) -> Node:
    """JSON is YAML once its comments are blanked. Raises `Unreadable`."""
    strings_and_blanks = r'("(?:[^"\\\n]|\\.)*+"?)|//.*|/\*[\s\S]*?(?:\*/|\Z)|\t'
    text = re.sub(strings_and_blanks, lambda found: found[1] or " " * len(found[0]), source.text)
    documents = _documents(source, 0, _digestible(text), "JSON")
    if len(documents) != 1 or not (documents[0].is_mapping and documents[0].is_flow):
        raise Unreadable("it is not a JSON object")
    return documents[0]


def _documents(source: Source, offset: int, text: str, language: str) -> list[Node]:
    from ruamel.yaml import YAML
    from ruamel.yaml.cyaml import CBaseLoader
    from ruamel.yaml.error import YAMLError

    if len(text) > limits.YAML_BYTES:
        raise limits.too_large(limits.YAML_BYTES)
    # The C parser is forty times faster, but refuses some valid YAML, such as `[80:80]`.
    with suppress(YAMLError):
        return _Composer(source, offset, iter(CBaseLoader(text).get_event, None)).documents()
    try:
        return _Composer(source, offset, YAML(typ="safe", pure=True).parse(text)).documents()
    except (YAMLError, ValueError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        at = offset + min(mark.index if mark else 0, len(text))
        raise Unreadable(f"it is not valid {language}: {problem}", at) from error


def _digestible(text: str) -> str:
    """Replaces, one for one, what only ruamel.yaml trips over: undecoded bytes, and tabs that are no indentation."""
    if "\t" in text:
        text = re.sub(r"(?m)(?<=\S).*|^[ \t]+(?=#|$)", lambda part: part[0].replace("\t", " "), text)
    return text if text.isascii() else re.sub("[\x80-\x9f\ud800-\udfff]", "\ufffd", text)


class _Composer:
    """Builds nodes from a parser's events, since the library's own composer crashes on deep input."""

    def __init__(self, source: Source, offset: int, events: Iterator[Any]) -> None:
        from ruamel.yaml import events as kinds

        self._kinds = kinds
        self._source = source
        self._offset = offset
        self._events = events
        self._anchors: dict[str, Node] = {}
        self._copies = 0

    def documents(self) -> list[Node]:
        return [self._node(event, 0) for event in self._events if isinstance(event, self._kinds.NodeEvent)]

    def _node(self, event: Any, depth: int) -> Node:
        offset = self._offset
        span = made(Span, (self._source.path, offset + event.start_mark.index, offset + event.end_mark.index))
        if depth > limits.NESTING:
            raise limits.too_deep(span.start)
        kind = type(event)
        if kind is self._kinds.AliasEvent:
            if event.anchor not in self._anchors:
                raise Unreadable(f"it is not valid YAML: no anchor `{event.anchor}` ends before its alias", span.start)
            return self._copy(self._anchors[event.anchor], Link(span, f"`*{event.anchor}` is used here"), depth)
        tag = str(event.ctag) if event.ctag else ""
        if kind is self._kinds.ScalarEvent:
            node = Node(self._source, span, event.value, event.style or "", tag)
        else:
            children = []
            while not isinstance(inner := next(self._events), self._kinds.CollectionEndEvent):
                children.append(self._node(inner, depth + 1))
            span = Span(span.path, span.start, offset + inner.end_mark.index)
            node = Node(self._source, span, None, "flow" if event.flow_style else "", tag)
            node.content = children if kind is self._kinds.SequenceStartEvent else _pair_up(node, children)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _copy(self, node: Node, alias: Link, depth: int) -> Node:
        self._copies += 1
        if self._copies > limits.YAML_NODES:
            raise Unreadable(f"its aliases expand past the limit of {limits.YAML_NODES:,} nodes", alias.span.start)
        if depth > limits.NESTING:
            raise limits.too_deep(alias.span.start)
        copy = replace(node, via=(alias, *node.via))
        if node.is_mapping:
            copy.content = {name: self._copy(value, alias, depth + 1) for name, value in node.fields.items()}
        elif node.is_sequence:
            copy.content = [self._copy(item, alias, depth + 1) for item in node]
        return copy


def _pair_up(mapping: Node, children: list[Node]) -> dict[str, Node]:
    fields: dict[str, Node] = {}
    merged: list[Node] = []
    for key, value in zip(children[::2], children[1::2], strict=True):
        value.key_node = key
        if mapping.style == "flow" and key.is_mapping:
            raise Unreadable("it is not valid YAML: `{{` is not in quotes", mapping.span.start)
        if (name := key.string) == "<<":
            merged += value if value.is_sequence else [value]
        elif name is not None:
            if name in fields:
                mapping.repeated_key = mapping.repeated_key or key.text
            fields[name] = value
    for other in merged:
        fields |= {name: value for name, value in other.fields.items() if name not in fields}
    return fields


def _locate(source: Source, value: str, span: Span, style: str) -> Text:
    """Finds each part of a scalar's value in its written form, which may be quoted, folded or indented."""
    original = source.text[span.start : span.end]
    if original == value:
        return Text.written(value, source.path, span.start)
    written = _digestible(original)
    opening = compiled(r"""(?:[&!]\S*\s+)*(?:[|>].*|["'])?""").match(written)
    at = opening.end() if opening else 0
    if style in ("", '"', "'") and written[at : len(written) - len(style)] == value:
        return Text.written(original[at : at + len(value)], source.path, span.start + at)
    parts = []
    for part in re.findall(r"[^\S\n]*+.+\n?|.+|\n" if style == "|" else r"""[^\s"'\\]+|[\s\S]""", value):
        found = written.find(part, at)
        if found >= 0 and not written[at:found].strip(" \t\n\\'") and (found == at or not part.isspace()):
            at = found + len(part)
            parts.append(Text.written(original[found:at], source.path, span.start + found))
        else:
            parts.append(Text.derived(part, source.span(span.start + at, span.start + at)))
            at += 2 * written.startswith(("\\n", "\\t"), at)
    return Text.join(parts) if parts else Text.derived("", span)
