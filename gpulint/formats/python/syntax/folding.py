"""Parses a function's body only when it is first looked at. Most of a large file never is."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gpulint.files.limits import Unreadable
from gpulint.formats.python.syntax.native import parse_exactly
from gpulint.formats.python.syntax.parsing import parse
from gpulint.formats.python.syntax.tokens import PYTHON_STRING

_CODE = rf"""[^\n"'#\\]++|{PYTHON_STRING}|\#[^\n]*+|\\\n"""
_PARAMETERS = rf"""\((?:[^()"'#]++|{PYTHON_STRING}|\#[^\n]*+|\([^()"'#]*+\))*+\)"""
# Strings and comments are matched too, so that a `def` inside one is passed over.
_FUNCTION = (
    rf"""(?s)\n(?P<indent> *+)def\ \w++{_PARAMETERS}[^\n"'#:]*+:\n"""
    rf"""(?P<body>(?:(?:[ ]*+(?:\#[^\n]*+)?\n)*+(?P=indent)[ ](?:{_CODE})*+\n)++)(?![ \t]*[)\]}}])"""
    rf"""|{PYTHON_STRING}|\#[^\n]*+"""
)
_SHORTEST_BODY = 120


class FoldedWrongly(BaseException):
    """The text was not split where Python splits it, so the file must be parsed whole.

    Raised from deep inside a rule, it must pass the handlers that catch a rule's own faults.
    """


class _Body(NamedTuple):
    text: str
    first_line: int


class FunctionDef(ast.FunctionDef):
    """Has the name of its base, since visitors dispatch on that."""

    folded: _Body

    def __getattr__(self, name: str) -> Any:
        if name != "body":
            raise AttributeError(name)
        text, first_line = self.folded
        try:
            [wrapper] = parse("\n" * (first_line - 2) + "def _():\n" + text)[0].body
        except (Unreadable, ValueError) as error:
            raise FoldedWrongly from error
        assert isinstance(wrapper, ast.FunctionDef)
        self.body, self.end_lineno, self.end_col_offset = wrapper.body, wrapper.end_lineno, wrapper.end_col_offset
        return self.body


def parse_folded(text: str, wanted: Sequence[int]) -> ast.Module:
    """Bodies that hold none of the sorted offsets in `wanted` are left for later. Raises `FoldedWrongly`."""
    parts = []
    bodies: dict[int, _Body] = {}
    done, line = 0, 1
    for start, end, indent in _bodies(text) if len(wanted) < len(text) else ():
        at = bisect_left(wanted, start)
        if end - start >= _SHORTEST_BODY and (at == len(wanted) or wanted[at] >= end):
            line += text.count("\n", done, start)
            height = text.count("\n", start, end)
            # A stand-in on the body's last line keeps every line number, and the extent of what is around it.
            parts += [text[done:start], "\n" * (height - 1), indent, " pass\n"]
            bodies[line + height - 1] = _Body(text[start:end], line)
            done, line = end, line + height
    try:
        root = parse_exactly("".join([*parts, text[done:]]))
    except (SyntaxError, Unreadable) as error:
        raise FoldedWrongly from error
    for function in _functions(root) if bodies else ():
        if len(function.body) == 1 and (body := bodies.pop(function.body[0].lineno, None)):
            function.__class__ = FunctionDef
            function.folded = body  # type: ignore[attr-defined]
            del function.body
    if bodies:
        raise FoldedWrongly
    return root


def _bodies(text: str) -> Iterator[tuple[int, int, str]]:
    search = re.compile(_FUNCTION).search
    at = 0
    while match := search(text, at):
        at = match.end()
        if match.lastgroup:
            yield match.start("body"), at, match["indent"]
            # The body's last line break may also be the one before the next `def`.
            at -= 1


def _functions(root: ast.Module) -> list[ast.FunctionDef]:
    """The functions whose body may be a stand-in."""
    functions = []
    pending: list[Any] = list(root.body)
    while pending:
        node = pending.pop()
        if type(node) is ast.FunctionDef and type(node.body[0]) is ast.Pass:
            functions.append(node)
        elif hasattr(node, "body") or hasattr(node, "cases"):
            for field in ("body", "orelse", "handlers", "finalbody", "cases"):
                pending += getattr(node, field, ())
    return functions
