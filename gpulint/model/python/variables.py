"""Follows a value forward: the variable that takes it, and the places that read it there."""

from __future__ import annotations

import ast
from typing import NamedTuple

from gpulint.model.python.bindings import Binding
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import FUNCTIONS, Function, argument, last_name, string_of

# Objects whose attributes are taken to be the options or fields of that name.
_SETTINGS = ("self", "cls", "args", "opt", "opts", "options", "cfg", "config", "flags", "params", "settings")


class Variable(NamedTuple):
    """A name, attribute, parameter or command-line option. `others` give it another value, before or after."""

    name: str
    reads: list[ast.expr]
    others: list[Binding]


def variable_taking(module: Module, value: ast.expr) -> Variable | None:
    """The variable that is assigned the expression, or has it as its default."""
    parent = module.parent(value)
    if isinstance(parent, ast.arguments):
        return variable_at(module, next(given for given, default in defaults(parent).items() if default is value))
    if isinstance(parent, ast.keyword) and parent.arg == "default":
        return _option(module, parent)
    if isinstance(parent, ast.Tuple) and isinstance(unpacking := module.parent(parent), ast.Assign):
        targets = getattr(unpacking.targets[0], "elts", ())
        is_paired = parent is unpacking.value and len(targets) == len(parent.elts)
        return variable_at(module, targets[parent.elts.index(value)]) if is_paired else None
    if isinstance(parent, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) and parent.value is value:
        return variable_at(module, parent.targets[-1] if isinstance(parent, ast.Assign) else parent.target)
    return None


def variable_at(module: Module, target: ast.AST) -> Variable | None:
    """The variable that a parameter, or the target of an assignment, names."""
    if isinstance(target, ast.Attribute):
        return _attribute(module, target.attr, last_name(target.value), target)
    if isinstance(target, ast.arg):
        name, node = target.arg, target
        scope = next(above for above in module.ancestors(target) if isinstance(above, (*FUNCTIONS, ast.Lambda)))
        return _name(module, name, node, scope)
    if not isinstance(target, ast.Name) or (owner := module.bindings.owner(target.id, target)) is None:
        return None
    walrus = module.parent(target)
    named = _name(module, target.id, walrus if isinstance(walrus, ast.NamedExpr) else module.statement(target), owner)
    if not isinstance(owner, ast.ClassDef):
        return named
    field = _attribute(module, target.id, owner.name)
    return Variable(target.id, named.reads + field.reads, named.others + field.others)


def parameter_taking(module: Module, value: ast.expr) -> Variable | None:
    """The parameter that receives an argument, if the function that is called is in this file."""
    parameter = _parameter_for(module, value)
    return variable_at(module, parameter) if parameter else None


def arguments_for(module: Module, parameter: ast.arg) -> list[ast.expr]:
    """What this file's calls of a function give to one of its parameters."""
    function = next(above for above in module.ancestors(parameter) if isinstance(above, (*FUNCTIONS, ast.Lambda)))
    calls = _calls_of(module, function) if isinstance(function, FUNCTIONS) else []
    given = (value for call in calls for value in (*call.args, *(keyword.value for keyword in call.keywords)))
    return [value for value in given if _parameter_for(module, value) is parameter]


def _parameter_for(module: Module, value: ast.expr) -> ast.arg | None:
    call, place = module.call_taking(value) or (None, 0)
    function = module.bindings.function(call.func) if call else None
    return parameter_at(function, call, place) if call and function else None


def parameter_at(function: Function, call: ast.Call, place: int | str) -> ast.arg | None:
    """The parameter that takes a call's argument at a position or keyword."""
    positional = [*function.args.posonlyargs, *function.args.args]
    if isinstance(place, str):
        found = [given for given in (*positional, *function.args.kwonlyargs) if given.arg == place]
    else:
        skipped = isinstance(call.func, ast.Attribute) and bool(positional) and positional[0].arg in ("self", "cls")
        found = positional[place + skipped :]
    return found[0] if found else None


def calls_returning(module: Module, value: ast.expr) -> list[ast.Call]:
    """If the expression is returned, this file's calls of its function."""
    function = module.scope(value)
    is_returned = isinstance(module.parent(value), ast.Return)
    return _calls_of(module, function) if is_returned and isinstance(function, FUNCTIONS) else []


def _calls_of(module: Module, function: Function) -> list[ast.Call]:
    uses = (use for use in module.named(function.name) if module.bindings.function(use) is function)
    return [call for use in uses if isinstance(call := module.parent(use), ast.Call) and call.func is use]


def keyword_given(module: Module, call: ast.Call, keyword: str) -> ast.expr | None:
    """A keyword argument, also one in a dictionary that is passed with `**`."""
    for table in (module.bindings.value(given.value) for given in call.keywords if given.arg is None):
        if isinstance(table, ast.Call) and last_name(table) == "dict" and (found := argument(table, None, keyword)):
            return found
        if isinstance(table, ast.Dict) and keyword in (keys := list(map(string_of, table.keys))):
            return table.values[keys.index(keyword)]
    return argument(call, None, keyword)


def defaults(given: ast.arguments) -> dict[ast.arg, ast.expr | None]:
    positional = zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1], strict=False)
    return {**dict(positional), **dict(zip(given.kwonlyargs, given.kw_defaults, strict=True))}


def _name(module: Module, name: str, node: ast.AST, scope: ast.AST) -> Variable:
    others = [binding for binding in module.bindings.in_scope(scope).get(name, ()) if binding.node is not node]
    return Variable(name, list(module.bindings.uses(name, node)), others)


def _attribute(module: Module, name: str, receiver: str, own: ast.AST | None = None) -> Variable:
    variable = Variable(name, [], [])
    for node in module.named(name):
        if isinstance(node, ast.Attribute) and node is not own and last_name(node.value) in (receiver, *_SETTINGS):
            if isinstance(node.ctx, ast.Load):
                variable.reads.append(node)
            else:
                statement = module.statement(node)
                variable.others.append(Binding(statement, getattr(statement, "value", None)))
    return variable


def _option(module: Module, default: ast.keyword) -> Variable | None:
    call = module.parent(default)
    if not isinstance(call, ast.Call):
        return None
    if last_name(call) in ("add_argument", "add_option", "option"):
        flag = max((string_of(given) or "" for given in call.args), key=len, default="")
        return _attribute(module, flag.lstrip("-").replace("-", "_"), "args") if flag.strip("-") else None
    return variable_taking(module, call) if last_name(call).lower() == "field" else None
