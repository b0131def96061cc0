"""Flags that are gathered in a variable bit by bit before it becomes a setting."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from gpulint.model.python.module import Module
from gpulint.model.python.nodes import last_name, string_of


def gathered_parts(module: Module, value: ast.expr) -> Iterator[ast.expr]:
    """The strings that `+=`, `append` or `extend` may put in `flags` or in `" ".join(flags)`."""
    if isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        if value.func.attr == "strip":
            yield from gathered_parts(module, value.func.value)
        elif value.func.attr == "join" and string_of(value.func.value) == " " and value.args:
            yield from gathered_parts(module, value.args[0])
    if not isinstance(value, ast.Name):
        return
    bindings = module.bindings.reaching(value.id, value)
    if not bindings or not all(isinstance(binding.node, ast.AugAssign) for binding in bindings[1:]):
        return
    added = [binding.value for binding in bindings if binding.value]
    for use in module.bindings.uses(value.id, bindings[0].node):
        method = module.parent(use)
        call = module.parent(method) if isinstance(method, ast.Attribute) and use.lineno < value.lineno else None
        if isinstance(call, ast.Call) and last_name(call) in ("remove", "pop", "clear"):
            return
        if isinstance(call, ast.Call) and last_name(call) in ("append", "extend"):
            added += call.args
    for part in added:
        yield from part.elts if isinstance(part, (ast.List, ast.Tuple)) else [part]
