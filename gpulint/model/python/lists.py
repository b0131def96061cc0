"""The strings that may end up in a list, such as one of sources or of compiler flags."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.python.bindings import statements_in
from gpulint.model.python.changes import held_by
from gpulint.model.python.definitions import definitions_of, functions_called
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import argument, last_name, string_of
from gpulint.model.python.variables import arguments_for, defaults, parameter_at
from gpulint.model.text import Text

_MOST_STEPS = 20_000
_MOST_DEPTH = 100
_KEEP_THE_ITEMS = ("list", "tuple", "sorted", "set", "copy", "deepcopy")


class Item(NamedTuple):
    """An expression, with the guard under which it gets into the list."""

    module: Module
    node: ast.expr
    guard: Guard = True

    @property
    def text(self) -> Text:
        return self.module.text_of(self.node)


class _Source(NamedTuple):
    module: Module
    node: ast.expr
    # What is still to be picked from the value, in order: keys, attributes or positions.
    keys: tuple[str | int, ...]
    guard: Guard = True
    # What the calls that led here gave to their parameters.
    given: Mapping[ast.AST, _Source] = {}

    def at(self, node: ast.expr, keys: tuple[str | int, ...] | None = None, guard: Guard = True) -> _Source:
        return _Source(self.module, node, self.keys if keys is None else keys, guard, self.given)


class Lists:
    """Follows a list backward through sums, variables, objects and calls. `user` is the function that uses it."""

    def __init__(self, user: ast.AST) -> None:
        self._user = user
        self._steps = 0
        self._open: set[ast.AST] = set()

    def items(self, module: Module, node: ast.expr, key: str = "") -> Iterator[Item]:
        """In a dictionary, it follows `key`. What cannot be followed is an item whose text is unknown."""
        yield from self._items(_Source(module, node, (key,) if key else ()), True)
        if self._steps > _MOST_STEPS:
            module.note_limit(
                node, f"a list is put together in more than {_MOST_STEPS:,} steps or {_MOST_DEPTH} levels"
            )

    def _items(self, source: _Source, guard: Guard) -> Iterator[Item]:
        module, node = source.module, source.node
        if node in self._open:
            return
        self._steps += 1 if len(self._open) < _MOST_DEPTH else _MOST_STEPS
        guard = g.all_of(guard, source.guard, module.guard_at(node))
        if self._steps > _MOST_STEPS or (parts := self._parts(source)) is None:
            yield Item(module, node, guard)
            return
        self._open.add(node)
        for part in parts:
            yield from self._items(part, guard)
        self._open.remove(node)

    def _parts(self, source: _Source) -> list[_Source] | None:
        module, node, keys = source[:3]
        match node:
            case ast.Name() | ast.Attribute():
                return self._held_by(source, node) or _imported(source) or _picked_from(source)
            case ast.Subscript():
                return _picked_from(source)
            case ast.List(elts=items) | ast.Tuple(elts=items) if keys and isinstance(keys[0], int):
                return [source.at(item, keys[1:]) for item in items[keys[0] : keys[0] + 1]]
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return list(map(source.at, items))
            case ast.BinOp(op=ast.Add() | ast.Mult()) if not isinstance(module.parent(node), (ast.List, ast.Tuple)):
                return list(map(source.at, _operands(node)))
            case ast.ListComp() | ast.GeneratorExp():
                return [source.at(node.generators[0].iter if _drops_only_blanks(node) else node.elt)]
            case ast.IfExp():
                return [source.at(node.body), source.at(node.orelse)]
            case ast.Starred():
                return [source.at(node.value)]
            case ast.Dict() if keys:
                entries = zip(node.keys, node.values, strict=True)
                return [source.at(value, keys[1:]) for name, value in entries if string_of(name) == keys[0]]
            case ast.Call():
                return _returned_by(source, node)
        return None

    def _held_by(self, source: _Source, variable: ast.Name | ast.Attribute) -> list[_Source]:
        parts = []
        for value, keys, guard in held_by(source.module, variable, source.keys):
            if isinstance(value, ast.expr):
                parts.append(source.at(value, keys, guard))
            elif value in source.given:
                parts.append(source.given[value]._replace(keys=keys, guard=guard))
            elif source.module.scope(variable) is self._user:
                # Only the function that uses the list gets it from every caller.
                parts += [source.at(given, keys, guard) for given in arguments_for(source.module, value)]
        return parts


def _operands(node: ast.expr) -> list[ast.expr]:
    """Iterative, because a long sum is as deep as it is long."""
    operands = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, (ast.Add, ast.Mult)):
        operands.append(node.right)
        node = node.left
    return [node, *reversed(operands)]


def _drops_only_blanks(loop: ast.ListComp | ast.GeneratorExp) -> bool:
    """As `[flag for flag in flags if len(flag) > 0]` does."""
    name = last_name(loop.generators[0].target)
    blank_tests = (name, f"len({name})", f"len({name}) > 0", f"{name} != ''", f"{name} is not None")
    is_copy = len(loop.generators) == 1 and isinstance(loop.elt, ast.Name) and loop.elt.id == name
    return is_copy and all(ast.unparse(test) in blank_tests for test in loop.generators[0].ifs)


def _picked_from(source: _Source) -> list[_Source] | None:
    node = source.node
    key = node.attr if isinstance(node, ast.Attribute) else getattr(getattr(node, "slice", None), "value", None)
    if isinstance(node, (ast.Attribute, ast.Subscript)) and isinstance(key, (str, int)):
        return [source.at(node.value, (key, *source.keys))]
    return None


def _imported(source: _Source) -> list[_Source]:
    return [
        _Source(home, value, source.keys)
        for home, statement in definitions_of(source.module, source.node)
        if home is not source.module and isinstance(value := getattr(statement, "value", None), ast.expr)
    ]


def _returned_by(source: _Source, call: ast.Call) -> list[_Source] | None:
    receiver = getattr(call.func, "value", call)
    if last_name(call) in _KEEP_THE_ITEMS:
        return [source.at(call.args[0] if call.args else receiver)]
    if last_name(call) == "split" and receiver is not call:
        return [source.at(call.args[0] if last_name(receiver) == "shlex" and call.args else receiver)]
    results = []
    for home, function in functions_called(source.module, call.func):
        given = {name: _Source(home, value, ()) for name, value in defaults(function.args).items() if value}
        places: list[tuple[int | str, ast.expr]] = [*enumerate(call.args)]
        places += [(keyword.arg or "", keyword.value) for keyword in call.keywords]
        given |= {name: source.at(value) for place, value in places if (name := parameter_at(function, call, place))}
        returned = (node.value for node in statements_in(function.body) if isinstance(node, ast.Return))
        results += [_Source(home, value, source.keys, given=dict(given.items())) for value in returned if value]
    # `dict`, `SimpleNamespace` and data classes keep each keyword under its name.
    if not results and source.keys and (field := argument(call, None, str(source.keys[0]))):
        return [source.at(field, source.keys[1:])]
    return results or ([] if last_name(call) == "dict" else None)
