"""The paths and flags that a build script's lists may hold, with globs, joins and f-strings worked out."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, product

from gpulint.model import guard as g
from gpulint.model.cpp.entries import Entry, under, without
from gpulint.model.cpp.source_paths import matching
from gpulint.model.guard import Guard
from gpulint.model.images.file_map import HOST_ROOT
from gpulint.model.python.lists import Item, Lists
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import last_name, start_of, string_of
from gpulint.model.python.variables import arguments_for
from gpulint.model.text import Text

_SAME_PATH = ("str", "fspath", "abspath", "realpath", "normpath", "relpath", "resolve", "absolute", "as_posix")
_NAMES_A_VERSION = r"(?i)_version|version_|major|minor|^hasattr$"
_MOST_STEPS = 20_000
_MOST_VALUES = 3000


class ScriptValues:
    """`folder` is where the script is taken to run. The module may be one that it imports."""

    def __init__(self, module: Module, folder: str) -> None:
        self._module = module
        self._folder = folder
        self._open: set[ast.AST] = set()
        self._steps = 0

    def of_items(self, items: Iterable[Item]) -> list[Entry]:
        entries = []
        for (module, node), guard in {(item.module, _whole_string(item)): _unfiltered(item) for item in items}.items():
            values = self if module is self._module else ScriptValues(module, self._folder)
            entries += under(values._at(node), guard)
        return entries

    def _of_list(self, node: ast.expr) -> list[Entry]:
        return self.of_items(Lists(self._module.scope(node)).items(self._module, node))

    def _at(self, node: ast.expr) -> list[Entry]:
        """Under the branches around the node. One on any version is marked as such."""
        branches = _unfiltered(Item(self._module, node, self._module.flow.branches(node)))
        version = (
            g.version_test("any", str(start_of(self._module.statement(node))))
            if is_in_version_branch(self._module, node)
            else True
        )
        return under(self._of(node), g.all_of(branches, version))

    def _of(self, node: ast.expr) -> list[Entry]:
        self._steps += 1
        found = None
        if node not in self._open and self._steps < _MOST_STEPS:
            self._open.add(node)
            found = self._expression(node)
            self._open.remove(node)
        return [Entry(self._module.text_of(node))] if found is None else found[:_MOST_VALUES]

    def _computed(self, chars: str, node: ast.AST) -> list[Entry]:
        return [Entry(Text.derived(chars, self._module.span(node)))]

    def _expression(self, node: ast.expr) -> list[Entry] | None:
        match node:
            case ast.Constant(value=int()):
                return [Entry(self._module.written(node))]
            case ast.JoinedStr() if not self._module.text_of(node).is_known:
                return _joined([self._of(part) for part in node.values])
            case ast.FormattedValue():
                return self._of(node.value)
            case ast.IfExp():
                return [*self._at(node.body), *self._at(node.orelse)]
            case ast.BinOp(op=ast.Add() | ast.Div()):
                return _joined([self._of(node.left), self._of(node.right)], "/" * isinstance(node.op, ast.Div))
            case ast.Starred(value=ast.Call(func=ast.Attribute(attr="split", value=whole), args=[separator])):
                return _changed(self._of(whole), lambda chars: chars.replace(string_of(separator) or " ", "/"))
            case ast.Name(id="__file__"):
                return self._computed(posixpath.join(HOST_ROOT, self._module.path), node)
            case ast.Attribute(attr="parent"):
                return _changed(self._of(node.value), posixpath.dirname)
            case ast.Name() | ast.Attribute():
                return self._variable(node)
            case ast.Call():
                return self._call(node)
        return None

    def _variable(self, node: ast.Name | ast.Attribute) -> list[Entry] | None:
        module, name = self._module, last_name(node)
        for loop in (loop for above in module.ancestors(node) for loop in getattr(above, "generators", ())):
            if isinstance(node, ast.Name) and last_name(loop.target) == name:
                items, tests = self._of_list(loop.iter), [test for test in loop.ifs if _reads(test, loop.target)]
                return [kept for item in items for kept in under([item], _passes(tests, name, item.text))]
        entries: list[Entry] = []
        for place, value, _ in module.bindings.of_variable(node):
            if isinstance(place, ast.For):
                entries += self._of_list(place.iter)
            elif isinstance(place, ast.arg):
                entries += [entry for given in arguments_for(module, place) for entry in self._at(given)]
            elif value and not isinstance(place, ast.AugAssign):
                entries = [*under(entries, g.negate(module.flow.branches(place))), *self._at(value)]
            else:
                return None
        return entries or None

    def _call(self, call: ast.Call) -> list[Entry] | None:
        name, operands = last_name(call), list(call.args)
        is_method = isinstance(call.func, ast.Attribute) and not self._module.dotted(call.func)
        if is_method and isinstance(call.func, ast.Attribute):
            operands.insert(0, call.func.value)
        if not operands:
            return self._computed(".", call) if name in ("getcwd", "cwd", "Path") else None
        if name in ("sorted", "set", "list"):
            return self._of_list(operands[0])
        if name in _SAME_PATH:
            return self._of(operands[0])
        if name in ("Path", "joinpath") or (name in ("join", "pjoin") and not is_method):
            return _joined([self._of(operand) for operand in operands], "/")
        if name == "dirname":
            return _changed(self._of(operands[0]), posixpath.dirname)
        return self._listed(call, operands) if name in ("glob", "iglob", "rglob", "listdir") else None

    def _listed(self, call: ast.Call, operands: list[ast.expr]) -> list[Entry]:
        parts = [self._of(operand) for operand in operands]
        if wildcard := {"rglob": "**", "listdir": "*"}.get(last_name(call)):
            parts.insert(1, self._computed(wildcard, call))
        found = []
        for pattern, guard in _joined(parts, "/"):
            for path in matching(self._module.tree, self._folder, pattern.chars):
                chars = posixpath.basename(path) if wildcard == "*" else posixpath.join(HOST_ROOT, path)
                found.append(Entry(pattern.rewritten(chars), guard))
        return found


def is_in_version_branch(module: Module, node: ast.AST) -> bool:
    tests = [above.test for above in module.ancestors(node) if isinstance(above, (ast.If, ast.IfExp))]
    tested = (part for test in tests for name in ast.walk(test) for part in ast.walk(module.bindings.value(name)))
    return any(re.search(_NAMES_A_VERSION, last_name(part)) for part in tested)


def _unfiltered(item: Item) -> Guard:
    """Its guard without the filters of its comprehension, which are worked out for each value."""
    loops = getattr(item.module.parent(item.node), "generators", ())
    tests = (
        item.module.flow.conditions.truth(test) for loop in loops for test in loop.ifs if _reads(test, loop.target)
    )
    return without(item.guard, g.all_of(*tests))


def _reads(test: ast.expr, variable: ast.expr) -> bool:
    return any(isinstance(part, ast.Name) and part.id == last_name(variable) for part in ast.walk(test))


def _whole_string(item: Item) -> ast.expr:
    """The parts of a path come as if they were those of a sum of lists."""
    node = item.node
    while isinstance(parent := item.module.parent(node), ast.BinOp) and _is_string(parent):
        node = parent
    return node


def _is_string(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp):
        return not isinstance(node.op, ast.Add) or _is_string(node.right) or _is_string(node.left)
    return isinstance(node, (ast.Constant, ast.JoinedStr))


def _passes(tests: Sequence[ast.expr], name: str, item: Text) -> Guard:
    """Whether a comprehension's filters keep an item."""

    def passes(test: ast.expr) -> Guard:
        match test:
            case ast.UnaryOp(op=ast.Not()):
                return g.negate(passes(test.operand))
            case ast.BoolOp():
                return (g.all_of if isinstance(test.op, ast.And) else g.any_of)(*map(passes, test.values))
            case ast.Compare(left=ast.Constant(value=str() as part), ops=[ast.In() | ast.NotIn() as relation]):
                if last_name(test.comparators[0]) == name:
                    return (part in item.chars) == isinstance(relation, ast.In)
            case ast.Call(func=ast.Attribute(attr="endswith", value=tested), args=[ends]) if last_name(tested) == name:
                return item.chars.endswith(tuple(filter(None, map(string_of, getattr(ends, "elts", [ends])))))
        return g.vendor_test(f"filter {start_of(test)}")

    return g.all_of(*map(passes, tests))


def _changed(entries: list[Entry], change: Callable[[str], str]) -> list[Entry]:
    return [Entry(text.rewritten(change(text.chars)) if text.is_known else text, guard) for text, guard in entries]


def _joined(parts: Sequence[list[Entry]], separator: str = "") -> list[Entry]:
    """Each way to put one value of each part together. In a path, an absolute part drops those before it."""
    found = []
    for choice in islice(product(*parts), _MOST_VALUES if parts else 0):
        whole = choice[0].text
        for text, _ in choice[1:]:
            glue = Text.derived(separator if whole.chars else "", text.use.at_start())
            whole = text if separator and text.chars.startswith("/") else Text.join((whole, glue, text))
        found += under([Entry(whole)], g.all_of(*(guard for _, guard in choice)))
    return found
