"""What a variable that holds a list or a table has been given by the time that it is read."""

from __future__ import annotations

import ast
from typing import NamedTuple

from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.python.bindings import Binding
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import end_of, last_name, start_of, string_of

Keys = tuple[str | int, ...]


class Held(NamedTuple):
    """A value or a parameter, and what is still to be picked from it."""

    value: ast.expr | ast.arg
    keys: Keys
    guard: Guard = True


class _Change(NamedTuple):
    at: ast.AST
    put_in: Held | None
    replaces: bool


def held_by(module: Module, variable: ast.Name | ast.Attribute, keys: Keys) -> list[Held]:
    """Each part, for as long as nothing later replaces it. `keys` are picked from the variable."""
    bindings = module.bindings.of_variable(variable)
    changes = [_bound(binding, last_name(variable), keys) for binding in bindings]
    for read in _other_reads(module, variable, bindings):
        found = _changes_at(module, read, keys)
        if found and (
            module.scope(read) is not module.scope(variable) or end_of(module.statement(read)) <= start_of(variable)
        ):
            changes += found
    held: list[Held] = []
    for change in sorted(changes, key=lambda change: start_of(change.at)):
        if change.replaces:
            kept = g.negate(module.flow.branches(change.at))
            held = [part._replace(guard=g.all_of(part.guard, kept)) for part in held]
        held += [change.put_in] if change.put_in else []
    return held


def _other_reads(module: Module, variable: ast.Name | ast.Attribute, bindings: list[Binding]) -> set[ast.expr]:
    if isinstance(variable, ast.Name):
        return {read for binding in bindings for read in module.bindings.uses(variable.id, binding.node)}
    namesakes = module.named(variable.attr) if bindings else ()
    is_read = (ast.Attribute, ast.Subscript, ast.AugAssign)
    return {
        node
        for node in namesakes
        if isinstance(module.parent(node), is_read) and module.bindings.of_variable(node) == bindings
    }


def _bound(binding: Binding, name: str, keys: Keys) -> _Change:
    node, value = binding.node, binding.value
    put_in = Held(value, keys) if value else Held(node, keys) if isinstance(node, ast.arg) else None
    if put_in is None and isinstance(node, ast.Assign):
        names = [last_name(target) for target in getattr(node.targets[0], "elts", ())]
        put_in = Held(node.value, (names.index(name), *keys)) if name in names else None
    return _Change(node, put_in, not isinstance(node, ast.AugAssign))


def _changes_at(module: Module, target: ast.AST, keys: Keys) -> list[_Change]:
    while keys and _picks(entry := module.parent(target), keys[0]) and entry:
        target, keys = entry, keys[1:]
    parent = module.parent(target)
    if isinstance(parent, (ast.Assign, ast.AugAssign)) and parent.value is not target:
        return [_Change(parent, Held(parent.value, keys), isinstance(parent, ast.Assign))]
    if isinstance(parent, ast.Attribute) and isinstance(call := module.parent(parent), ast.Call):
        if parent.attr in ("append", "extend", "insert") and call.args:
            return [_Change(call, Held(call.args[-1], keys), False)]
        if parent.attr == "update" and call.args and isinstance(table := call.args[0], ast.Dict):
            return [_Change(call, Held(table, keys), True)] if set(keys[:1]) & set(map(string_of, table.keys)) else []
        if parent.attr in ("remove", "clear", "pop", "update"):
            return [_Change(call, None, True)]
    return []


def _picks(node: ast.AST | None, key: str | int) -> bool:
    return key == (string_of(node.slice) if isinstance(node, ast.Subscript) else getattr(node, "attr", None))
