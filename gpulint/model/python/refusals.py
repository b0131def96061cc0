"""The tests that make code raise on ROCm before it gets to some place."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from operator import is_not

from gpulint.model import guard as g
from gpulint.model.python.module import Module


def refusals_before(module: Module, node: ast.AST) -> Iterator[tuple[ast.Call | None, ast.expr]]:
    """Each test in the node's function, or in a helper, with the call in that function that leads to it."""
    around = takewhile(lambda above: above is not module.scope(node), module.ancestors(node))
    for above in (above for above in around if isinstance(above, ast.stmt)):
        for statement in takewhile(partial(is_not, above), module.block_of(above)):
            yield from ((_call_in(statement), test) for test in _refusing_tests(module, statement))


def _refusing_tests(module: Module, first: ast.stmt) -> Iterator[ast.expr]:
    pending = [first]
    for statement in pending:
        if g.can_run(module.flow.survives(statement), "rocm"):
            continue
        if isinstance(statement, (ast.Assert, ast.If)):
            yield statement.test
        elif (call := _call_in(statement)) and (function := module.bindings.function(call.func)):
            pending += [inner for inner in function.body if inner not in pending]


def _call_in(statement: ast.stmt) -> ast.Call | None:
    value = getattr(statement, "value", None)
    return value if isinstance(value, ast.Call) else None
