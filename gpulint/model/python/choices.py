"""A literal that picks a device or a backend, followed through the variable that holds it."""

from __future__ import annotations

import ast
from collections.abc import Collection

from gpulint.files.spans import Link
from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.python.bindings import Binding
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import FUNCTIONS, last_name, start_of, string_of
from gpulint.model.python.variables import Variable

WITHOUT_GPU = ("cpu", "mps", "xpu")
# A build of torch without CUDA raises the first, and a CUDA build on a machine without a GPU the second.
NO_GPU_ERRORS = ("AssertionError", "RuntimeError")

_ONLY_SHOW = ("print", "debug", "info", "warning", "isinstance")


def as_default(module: Module, node: ast.expr) -> ast.expr:
    """The `given or node` or `table.get(key, node)` that the node is the default of, else the node."""
    parent = module.parent(node)
    if isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.Or) and parent.values[-1] is node:
        return parent
    if isinstance(parent, ast.Call) and last_name(parent) in ("get", "getenv", "pop"):
        return parent if node in parent.args[1:][-1:] else node
    return node


def first_use(module: Module, variable: Variable | None, uses: list[ast.expr]) -> list[Link]:
    return [Link(module.span(uses[0]), f"`{variable.name}` is used here")] if variable and uses else []


def guard_of_choice(module: Module, node: ast.expr, variable: Variable | None, alternatives: Collection[str]) -> Guard:
    """Where the choice takes effect. Nowhere, if the code may put one of `alternatives` in its place."""
    guard = module.guard_at(node, NO_GPU_ERRORS)
    if variable is None:
        return guard
    if any(_is_way_out(module, node, variable, other, alternatives) for other in variable.others):
        return False
    uses = [read for read in variable.reads if not _is_looked_at(module, read)]
    if uses:
        guards = (module.guard_at(use, NO_GPU_ERRORS) for use in uses)
        return module.may_break(guard) and g.all_of(guard, g.wherever_any(guards))
    if any(isinstance(module.parent(read), ast.Compare) for read in variable.reads):
        return False
    owner = module.statement(node)
    return module.guard_at(owner.body[-1]) if isinstance(owner, FUNCTIONS) else guard


def _is_way_out(
    module: Module, node: ast.expr, variable: Variable, other: Binding, alternatives: Collection[str]
) -> bool:
    statement = module.statement(node)
    is_replaced = start_of(other.node) < start_of(node) and module.parent(statement) is module.scope(other.node)
    if other.value is None or is_replaced:
        return False
    if g.is_about_hardware(module.flow.branches(other.node)):
        return True
    inner = list(ast.walk(other.value))
    is_checked = last_name(other.value) not in ("device", "str") and any(read in inner for read in variable.reads)
    return is_checked or any(string_of(part) in alternatives for part in inner)


def _is_looked_at(module: Module, read: ast.expr) -> bool:
    parent = module.parent(read)
    is_shown = isinstance(parent, ast.Call) and last_name(parent) in _ONLY_SHOW
    return is_shown or isinstance(parent, (ast.Compare, ast.FormattedValue, ast.Attribute))
