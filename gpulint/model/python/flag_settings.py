"""Compiler flags that a Python file lists, as settings, so that rules see them beside the rest of the project."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from gpulint.model.python.module import Module
from gpulint.model.python.nodes import FUNCTIONS, last_name, string_of
from gpulint.model.things import Context, Setting

XLA_TABLE = "xla_flags_per_platform"


def per_platform_flags(module: Module, lines: list[int] | None) -> Iterator[Setting]:
    """The entries of Orbax's `{"cuda": ["--name=value"]}` tables."""
    if XLA_TABLE not in module.code.chars and XLA_TABLE.upper() not in module.code.chars:
        return
    for key, value in (pair for node in module.nodes(ast.AST, lines) for pair in _named_values(node)):
        name = key.arg if isinstance(key, ast.keyword) else string_of(key) or last_name(key)
        if name not in (XLA_TABLE, XLA_TABLE.upper()) or _tests_a_refusal(module, key):
            continue
        for platform, listed in _named_values(module.bindings.value(value), keywords=True):
            label = platform.arg if isinstance(platform, ast.keyword) else module.text_of(platform).value
            for entry in getattr(module.bindings.value(listed), "elts", ()):
                context, text = Context(module.guard_at(entry)), module.text_of(entry)
                yield Setting(context, text, XLA_TABLE, module.span(key), "table", platform=(label or "").lower())


def _named_values(node: ast.AST, keywords: bool = False) -> list[tuple[ast.AST, ast.expr]]:
    if isinstance(node, ast.Dict):
        return [(key, value) for key, value in zip(node.keys, node.values, strict=True) if key]
    if isinstance(node, ast.Call) and (not keywords or last_name(node) == "dict"):
        return [(keyword, keyword.value) for keyword in node.keywords]
    if isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        return [(target.slice if isinstance(target, ast.Subscript) else target, node.value)]
    return []


def _tests_a_refusal(module: Module, node: ast.AST) -> bool:
    function = next((above for above in module.ancestors(node) if isinstance(above, FUNCTIONS)), None)
    return bool(function and re.search(r"assertRaises|\braises\(", module.written(function).chars))
