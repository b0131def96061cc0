"""Follows a device's compute capability to the comparisons that test it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from gpulint.model.python.module import Module
from gpulint.model.python.nodes import last_name
from gpulint.model.python.variables import arguments_for, calls_returning, variable_at, variable_taking

# The form of a value: the properties, the pair, or else the number by which the major version is multiplied.
PROPERTIES, PAIR = -1, 0
# What AMD GPUs report: the first digits of gfx90a, gfx942, gfx950, gfx1010, gfx1030, gfx1100, gfx1151 and so on.
_ON_AMD = (9.0, 9.4, 9.5, 10.1, 10.3, 11.0, 11.5, 12.0, 12.5)
_FROM, _BELOW, _EXACTLY = range(3)


class _Bound(NamedTuple):
    value: float
    side: int


def comparisons(module: Module, source: ast.expr, form: int) -> Iterator[tuple[ast.Compare, float]]:
    """Each comparison with a constant that takes some AMD GPU for NVIDIA's, and the capability that it stands for."""
    tests = [
        (compare, bound)
        for compare, node, form in _reached(module, source, form)
        for bound in _bounds(module, compare, node, form)
    ]
    for compare, bound in tests:
        parent = module.parent(compare)
        is_joined = isinstance(parent, ast.BoolOp) and isinstance(parent.op, ast.And)
        together = [other for at, other in tests if at is compare or (is_joined and module.parent(at) is parent)]
        lowest = max((other.value for other in together if other.side == _FROM), default=None)
        limit = min((other.value for other in together if other.side == _BELOW), default=None)
        if lowest is None or limit is None:
            yield compare, bound.value
        # A range is one test, and `80 <= sm < 90` leaves AMD out as it was meant to.
        elif bound == (lowest, _FROM) and any(lowest <= reported < limit for reported in _ON_AMD):
            yield compare, lowest


def _reached(module: Module, source: ast.expr, form: int) -> Iterator[tuple[ast.Compare, ast.expr, int]]:
    pending, seen = [(source, form)], {source}
    while pending:
        node, form = pending.pop()
        parent = module.parent(node)
        if isinstance(parent, ast.Compare) and form != PROPERTIES:
            yield parent, node, form
            continue
        following = [step for step in _steps(module, node, form) if step[0] not in seen]
        seen.update(step[0] for step in following)
        pending += following


def _steps(module: Module, node: ast.expr, form: int) -> list[tuple[ast.expr, int]]:
    parent = module.parent(node)
    variable = variable_taking(module, node)
    if isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Tuple) and form == PAIR:
        variable, form = variable_at(module, parent.targets[0].elts[0]), 1
    if variable:
        return [(read, form) for read in variable.reads]
    if isinstance(parent, ast.Attribute):
        return [(parent, 1)] if form == PROPERTIES and parent.attr == "major" else []
    if isinstance(parent, ast.Subscript) and parent.value is node and form == PAIR:
        if isinstance(parent.slice, ast.Slice):
            return [] if parent.slice.lower else [(parent, PAIR)]
        return [(parent, 1)] if _number(module, parent.slice) == 0 else []
    if isinstance(parent, ast.BinOp) and form > PAIR:
        factor = _number(module, parent.right if parent.left is node else parent.left)
        if isinstance(parent.op, ast.Mult) and factor in (10, 100):
            return [(parent, form * int(factor))]
        return [(parent, form)] if isinstance(parent.op, ast.Add) and factor is None else []
    if isinstance(parent, ast.Tuple) and len(parent.elts) == 2 and parent.elts[0] is node and form == 1:
        return [(parent, PAIR)]
    if isinstance(parent, ast.FormattedValue) and form == 1:
        return _digits(module, parent)
    is_converted = isinstance(parent, ast.Call) and last_name(parent) in ("int", "float", "tuple", "list")
    if isinstance(parent, ast.expr) and (is_converted or (isinstance(parent, ast.IfExp) and parent.test is not node)):
        return [(parent, form)]
    return [(call, form) for call in calls_returning(module, node)]


def _digits(module: Module, major: ast.FormattedValue) -> list[tuple[ast.expr, int]]:
    """The number in `int(f"{major}{minor}")` or `float(f"{major}.{minor}")`."""
    string = module.parent(major)
    if not isinstance(string, ast.JoinedStr) or string.values[0] is not major:
        return []
    call = module.parent(string)
    form = {("int", 2): 10, ("float", 3): 1}.get((last_name(call), len(string.values)))
    return [(call, form)] if form and isinstance(call, ast.Call) else []


def _bounds(module: Module, comparison: ast.Compare, node: ast.expr, form: int) -> Iterator[_Bound]:
    operands = [comparison.left, *comparison.comparators]
    for left, test, right in zip(operands, comparison.ops, operands[1:], strict=False):
        if node not in (left, right):
            continue
        other = module.bindings.value(right if left is node else left)
        choices = getattr(other, "elts", []) if isinstance(test, (ast.In, ast.NotIn)) else [other]
        values = [value for choice in choices if (value := _capability(module, choice, form)) is not None]
        is_major = form == 1 and all(isinstance(_number(module, choice), int) for choice in choices)
        if isinstance(test, (ast.Eq, ast.NotEq, ast.In, ast.NotIn)):
            # No AMD GPU reports 8.9 or 10.0, so a test for exactly that does on ROCm what it was meant to.
            if is_major and (minor := _minor_beside(module, comparison)) is not None:
                values, is_major = [round(value + minor / 10, 1) for value in values], False
            reported = {int(value) if is_major else value for value in _ON_AMD}
            yield from (_Bound(value, _EXACTLY) for value in sorted(reported.intersection(values))[:1])
        elif values:
            is_strict = isinstance(test, (ast.Gt, ast.LtE) if left is node else (ast.Lt, ast.GtE))
            is_lower = isinstance(test, (ast.Gt, ast.GtE)) == (left is node)
            yield _Bound(round(values[0] + (1 if is_major else 0.1) * is_strict, 1), _FROM if is_lower else _BELOW)


def _minor_beside(module: Module, major: ast.Compare) -> float | None:
    """The 0 in `major == 10 and minor == 0`, or in `major != 10 or minor != 0`."""
    parent, test = module.parent(major), type(major.ops[0])
    if not isinstance(parent, ast.BoolOp) or test is not (ast.Eq if isinstance(parent.op, ast.And) else ast.NotEq):
        return None
    for other in parent.values:
        if isinstance(other, ast.Compare) and isinstance(other.ops[0], test):
            is_second = isinstance(other.left, ast.Subscript) and _number(module, other.left.slice) == 1
            if is_second or "minor" in last_name(other.left).lower():
                return _number(module, other.comparators[0])
    return None


def _capability(module: Module, node: ast.AST, form: int) -> float | None:
    """For a helper such as `at_least(major, minor)`, the highest that this file asks of it."""
    found = []
    for given in _given(module, node):
        parts = getattr(module.bindings.value(given), "elts", ()) if form == PAIR else [given]
        for numbers in zip(
            *([_number(module, value) for value in _given(module, part)] for part in parts), strict=False
        ):
            major, minor = (*numbers, 0)[:2]
            if major is not None and minor is not None:
                found.append(round(major + minor / 10, 1) if form == PAIR else major / form)
    return max(found, default=None)


def _given(module: Module, node: ast.AST) -> list[ast.AST]:
    """What the local callers pass, if the node is a parameter; else the node."""
    bindings = module.bindings.reaching(node.id, node) if isinstance(node, ast.Name) else []
    parameter = bindings[0].node if len(bindings) == 1 else None
    return list(arguments_for(module, parameter)) if isinstance(parameter, ast.arg) else [node]


def _number(module: Module, node: ast.AST) -> float | None:
    value = module.bindings.value(node)
    return value.value if isinstance(value, ast.Constant) and isinstance(value.value, (int, float)) else None
