"""The text that a Python expression gives, as far as it can be known without running it."""

from __future__ import annotations

import ast
import re

from gpulint.files.spans import Link
from gpulint.formats.python.syntax.strings import literal_value
from gpulint.model.python.bindings import Bindings
from gpulint.model.python.nodes import Syntax, last_name
from gpulint.model.text import Text

_MOST_STEPS = 500


class Values:
    def __init__(self, syntax: Syntax, bindings: Bindings) -> None:
        self._syntax = syntax
        self._bindings = bindings
        self._steps = 0

    def text(self, node: ast.AST) -> Text:
        """Follows literals, f-strings, `+`, `join` and names. Anything else is an unknown piece."""
        self._steps = 0
        return self._text(node)

    def _unknown(self, node: ast.AST) -> Text:
        return Text.unknown(self._syntax.span(node))

    def _text(self, node: ast.AST) -> Text:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            return self._unknown(node)
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            if self._syntax.f_string_around(node):
                value = node.value if isinstance(node, ast.Constant) else None
                return Text.derived(value, self._syntax.span(node)) if isinstance(value, str) else self._unknown(node)
            return literal_value(self._syntax.written(node), lambda field: self._field(field, node))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return Text.join(map(self._text, _addends(node)))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
            return _with_holes(self._text(node.left), r"%(\(\w+\))?[-\d.]*[a-z]")
        if isinstance(node, ast.Name):
            return self._variable(node.id, node, self._syntax.written(node))
        if isinstance(node, ast.Call) and last_name(node) == "constexpr" and node.args:
            return self._text(node.args[0])
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            return self._method(node, node.func.value)
        return self._unknown(node)

    def _method(self, call: ast.Call, receiver: ast.expr) -> Text:
        method = last_name(call)
        if method == "strip" and not call.args:
            return self._text(receiver).strip()
        if method == "format":
            return _with_holes(self._text(receiver), r"\{[^{}]*\}")
        items = self._bindings.value(call.args[0]) if method == "join" and len(call.args) == 1 else None
        if not isinstance(items, (ast.List, ast.Tuple)) or not items.elts:
            return self._unknown(call)
        separator = self._text(receiver)
        separator = Text.derived(separator.chars, separator.span)
        return Text.join([part for item in items.elts for part in (separator, self._text(item))][1:])

    def _field(self, field: Text, at: ast.AST) -> Text:
        name = field.chars[1:-1].strip()
        return self._variable(name, at, field) if name.isidentifier() else Text.unknown(field.span)

    def _variable(self, name: str, at: ast.AST, written: Text) -> Text:
        """One assignment, then any `+=`. One in a branch of its own may not happen, so it is unknown."""
        bindings = self._bindings.reaching(name, at)
        values = [binding.value for binding in bindings if binding.value is not None]
        additions = [isinstance(binding.node, ast.AugAssign) for binding in bindings]
        if not bindings or len(values) < len(bindings) or additions[0] or not all(additions[1:]):
            return Text.unknown(written.span)
        block = self._syntax.parent(bindings[0].node)
        parts = [
            self._text(value) if self._syntax.parent(binding.node) is block else self._unknown(value)
            for binding, value in zip(bindings, values, strict=True)
        ]
        return Text.join(parts).through(Link(written.span, f"`{name}` is used here"))


def _addends(node: ast.expr) -> list[ast.expr]:
    """Iterative, because a long sum is as deep as it is long."""
    addends = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        addends.append(node.right)
        node = node.left
    return [node, *reversed(addends)]


def _with_holes(template: Text, hole: str) -> Text:
    parts: list[Text] = []
    done = 0
    for match in re.finditer(hole, template.chars):
        parts += (template[done : match.start()], Text.unknown(template.group(match).span))
        done = match.end()
    return Text.join([*parts, template[done:]])
