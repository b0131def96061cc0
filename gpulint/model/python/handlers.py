"""Tells whether a `try` or a `with` deals with an error."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

from gpulint.model.python.bindings import Binding, Bindings, statements_in
from gpulint.model.python.nodes import FUNCTIONS, Syntax, last_name

CATCHERS = ("suppress", "raises", "assertRaises", "assertRaisesRegex")


def handles(bindings: Bindings, parent: ast.AST, child: ast.AST, raises: tuple[str, ...]) -> bool:
    """Whether `parent` deals with one of these errors when `child` raises it."""
    caught: list[ast.expr | None] = []
    if isinstance(parent, (ast.Try, ast.TryStar)) and child in parent.body:
        caught = [handler.type for handler in parent.handlers if not _passes_it_on(handler)]
    elif isinstance(parent, ast.With) and isinstance(child, ast.stmt):
        for call in (item.context_expr for item in parent.items if isinstance(item.context_expr, ast.Call)):
            if last_name(call) in CATCHERS:
                caught += call.args if last_name(call) == "suppress" else call.args[:1]
    return any(_catches(name, error) for kind in caught for name in _error_names(bindings, kind) for error in raises)


def tries_callbacks(syntax: Syntax, bindings: Bindings, raises: tuple[str, ...]) -> bool:
    """Whether the file calls a parameter or a loop's variable under a handler, as a table of checks is run."""
    for attempt in syntax.nodes(ast.Try, syntax.lines_with("try")):
        if handles(bindings, attempt, attempt.body[0], raises):
            calls = (node for statement in attempt.body for node in ast.walk(statement) if isinstance(node, ast.Call))
            names = (call.func for call in calls if isinstance(call.func, ast.Name))
            if any(_is_given(found) for name in names for found in bindings.reaching(name.id, name)):
                return True
    return False


def _passes_it_on(handler: ast.ExceptHandler) -> bool:
    """Whether it always ends by raising the same error again."""
    last = handler.body[-1]
    if not isinstance(last, ast.Raise) or (last.exc and last_name(last.exc) != handler.name):
        return False
    return not any(isinstance(step, (ast.Return, ast.Continue, ast.Break)) for step in statements_in(handler.body))


def _is_given(binding: Binding) -> bool:
    return not isinstance(binding.node, (*FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign))


def _error_names(bindings: Bindings, kind: ast.AST | None) -> Iterator[str]:
    value = bindings.value(kind) if kind else None
    if isinstance(value, ast.Tuple):
        yield from (last_name(item) for item in value.elts)
    else:
        name = last_name(value)
        # A handler that is bare, or whose type is not a plain class, may catch anything.
        yield name if name[:1].isupper() and not name.isupper() else "BaseException"


def _catches(handler: str, error: str) -> bool:
    if handler in (error, "Exception", "BaseException"):
        return True
    general, specific = getattr(builtins, handler, None), getattr(builtins, error, None)
    if isinstance(general, type) and isinstance(specific, type):
        return issubclass(specific, general)
    # Libraries name an error's subclasses after it: NVMLError_LibraryNotFound.
    return handler.startswith(error)
