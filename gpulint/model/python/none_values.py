"""Follows a value that is None on ROCm to the places where None raises."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gpulint.files.spans import Link
from gpulint.model.guard import Guard, all_of
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import start_of
from gpulint.model.python.truthiness import is_tested
from gpulint.model.python.variables import Variable, calls_returning, parameter_taking, variable_taking

# The errors that None causes at a node, if any.
Errors = Callable[[Module, ast.expr], tuple[str, ...]]


class Failure(NamedTuple):
    node: ast.expr
    guard: Guard
    related: tuple[Link, ...] = ()


def failures(module: Module, node: ast.expr, errors_at: Errors, hops: int = 3) -> Iterator[Failure]:
    """At the node, at the reads of a variable that takes it, or across a call of a function in this file."""
    if errors := errors_at(module, node):
        yield Failure(node, module.guard_at(node, errors))
    elif isinstance(choice := module.parent(node), ast.IfExp) and choice.test is not node:
        for found in failures(module, choice, errors_at, hops):
            yield found._replace(guard=all_of(found.guard, module.guard_at(node)))
    elif hops and (variable := variable_taking(module, node)) and not _is_replaced(module, variable, node):
        origin = Link(module.span(node), f"`{variable.name}` gets its value here")
        for found in (found for read in variable.reads for found in failures(module, read, errors_at, hops - 1)):
            yield Failure(found.node, all_of(found.guard, module.guard_at(node)), (*found.related, origin))
    elif hops and (calls := calls_returning(module, node)):
        origin = Link(module.span(node), "It is returned here")
        for found in (found for call in calls for found in failures(module, call, errors_at, hops - 1)):
            yield Failure(found.node, all_of(found.guard, module.guard_at(node)), (*found.related, origin))
    elif (parameter := parameter_taking(module, node)) and not _is_checked(module, parameter):
        for read in parameter.reads:
            if errors := errors_at(module, read):
                guard = all_of(module.guard_at(node, errors), module.guard_at(read, errors))
                yield Failure(node, guard, (Link(module.span(read), f"`{parameter.name}` is None here"),))


def errors_of_operators(module: Module, node: ast.expr) -> tuple[str, ...]:
    """For what Python itself refuses to do with None."""
    parent = module.parent(node)
    if isinstance(parent, ast.Attribute):
        return () if parent.attr.startswith("__") else ("AttributeError",)
    if isinstance(parent, ast.Subscript):
        is_refused = parent.value is node
    elif isinstance(parent, (ast.BinOp, ast.AugAssign)):
        is_refused = isinstance(parent.op, (ast.Add, ast.Div))
    elif isinstance(parent, ast.Compare):
        is_searched = isinstance(parent.ops[0], (ast.In, ast.NotIn)) and parent.comparators[0] is node
        is_refused = is_searched or isinstance(parent.ops[0], (ast.Lt, ast.LtE, ast.Gt, ast.GtE))
    else:
        is_refused = False
    return ("TypeError",) if is_refused else ()


def _is_replaced(module: Module, variable: Variable, node: ast.expr) -> bool:
    """Whether a read may see a later value, which a test for None may have put there."""
    names = [read for read in variable.reads if isinstance(read, ast.Name)]
    if len(names) < len(variable.reads):
        return bool(variable.others)
    for bindings in (module.bindings.reaching(name.id, name) for name in names):
        # Functions that assign a global may run in any order.
        if start_of(bindings[-1].node) > start_of(node) or len({module.scope(b.node) for b in bindings}) > 1:
            return True
    return False


def _is_checked(module: Module, parameter: Variable) -> bool:
    def is_check(read: ast.expr) -> bool:
        parent = module.parent(read)
        is_asked = isinstance(parent, ast.Compare) or (isinstance(parent, ast.Call) and is_tested(module, parent))
        return is_tested(module, read) or (is_asked and not errors_of_operators(module, read))

    return any(map(is_check, parameter.reads))
