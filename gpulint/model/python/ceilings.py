"""The most that a whole number can be, and the branches that this rules out."""

from __future__ import annotations

import ast
import math
import operator

from gpulint.model.python.module import Module
from gpulint.model.python.nodes import FUNCTIONS, argument, last_name

_ARITHMETIC = {ast.Mult: operator.mul, ast.FloorDiv: operator.floordiv}
_MOST_STEPS = 6


def is_ruled_out(module: Module, node: ast.AST) -> bool:
    """Whether it stands under a test such as `size >= 32768`, of a value that is capped below that."""
    child = node
    for parent in module.ancestors(node):
        test = parent.test if isinstance(parent, ast.If) and child in parent.body else None
        if isinstance(test, ast.Compare) and isinstance(test.ops[0], (ast.Gt, ast.GtE)):
            least = _constant(module, test.comparators[0])
            if least is not None and _ceiling(module, test.left) < least + isinstance(test.ops[0], ast.Gt):
                return True
        child = parent
    return False


def _constant(module: Module, node: ast.AST, steps: int = _MOST_STEPS) -> int | None:
    value = module.bindings.value(node)
    if isinstance(value, ast.BinOp) and type(value.op) in _ARITHMETIC and steps:
        left, right = (_constant(module, side, steps - 1) for side in (value.left, value.right))
        return _ARITHMETIC[type(value.op)](left, right) if left and right else None
    return value.value if isinstance(value, ast.Constant) and isinstance(value.value, int) else None


def _ceiling(module: Module, node: ast.AST | None, steps: int = _MOST_STEPS) -> float:
    if node is None or not steps:
        return math.inf
    value = module.bindings.value(node)
    if isinstance(value, ast.Call) and last_name(value) == "min" and len(value.args) > 1:
        return min(_ceiling(module, given, steps - 1) for given in value.args)
    if isinstance(value, ast.Name):
        return max((_ceiling(module, given, steps - 1) for given in _passed_for(module, value)), default=math.inf)
    constant = _constant(module, value)
    return math.inf if constant is None else constant


def _passed_for(module: Module, name: ast.Name) -> list[ast.expr | None]:
    """What this file's calls pass for a parameter of a plain function that is never assigned to."""
    function = module.bindings.owner(name.id, name)
    if not isinstance(function, FUNCTIONS) or not isinstance(module.parent(function), ast.Module):
        return []
    parameters = [parameter.arg for parameter in function.args.args]
    if name.id not in parameters or len(module.bindings.in_scope(function)[name.id]) > 1:
        return []
    calls = [(use, module.parent(use)) for use in module.bindings.uses_of(function)]
    return [
        argument(call, parameters.index(name.id), name.id) if isinstance(call, ast.Call) and call.func is use else None
        for use, call in calls
    ]
