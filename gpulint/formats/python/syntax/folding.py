"""Parses a function only when it is first looked into. Most of a large file never is."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from gpulint.files.limits import Unreadable
from gpulint.files.searching import compiled
from gpulint.formats.python.syntax.native import parse_exactly
from gpulint.formats.python.syntax.parsing import parse
from gpulint.formats.python.syntax.tokens import PYTHON_STRING

_CODE = rf"""[^\n"'#\\]++|{PYTHON_STRING}|\#[^\n]*+|\\\n"""
_PARAMETERS = rf"""[^()"'#]++|{PYTHON_STRING}|\#[^\n]*+"""
_SIGNATURE = (
    rf"""\((?:{_PARAMETERS}|\((?:{_PARAMETERS})*+\))*+\)(?:[^\n#:\[]++|\[[^#:]{{0,2000}}\])*+:[ ]*+(?:\#[^\n]*+)?\n"""
)
# Strings and comments are matched too, so that a `def` inside one is passed over.
_HEAD = rf"(?s)\n(?P<indent> *+)def\ \w++(?P<signature>{_SIGNATURE})|{PYTHON_STRING}|\#[^\n]*+"
_WITHOUT_CODE = r"[ ]*+(?:\#[^\n]*+)?\n"
_SHORTEST = 120


class FoldedWrongly(BaseException):
    """The text was not split where Python splits it, so the file must be parsed whole.

    Raised from deep inside a rule, it must pass the handlers that catch a rule's own faults.
    """


class FunctionDef(ast.FunctionDef):
    """Has its name, its decorators and its lines from the start. It is named as its base, for visitors' sake."""

    # Its lines from `def` on.
    text: str
    body_line: int

    @cached_property
    def _whole(self) -> ast.FunctionDef:
        try:
            # An indented function needs a block around it.
            [whole] = parse("\n" * (self.lineno - 2) + ("if 1:\n" if self.col_offset else "\n") + self.text)[0].body
        except (Unreadable, ValueError) as error:
            raise FoldedWrongly from error
        whole = whole.body[0] if isinstance(whole, ast.If) else whole
        assert isinstance(whole, ast.FunctionDef)
        self.end_lineno, self.end_col_offset = whole.end_lineno, whole.end_col_offset
        return whole

    args: Any = cached_property(lambda self: self._whole.args)
    returns: Any = cached_property(lambda self: self._whole.returns)
    body: Any = cached_property(lambda self: self._whole.body)


def parse_folded(text: str) -> ast.Module:
    """Raises `FoldedWrongly`."""
    parts = []
    folded: dict[int, tuple[str, int]] = {}
    done, line = 0, 1
    for match, end in _function_texts(text):
        start, body = match.span("signature")
        line += text.count("\n", done, start)
        height = text.count("\n", start, end)
        # A stand-in on the body's last line keeps every line number, and the extent of what is around it.
        parts += [text[done:start], "():", "\n" * (height - 1), match["indent"], " pass\n"]
        folded[line] = text[match.start() + 1 : end], line + text.count("\n", start, body)
        done, line = end, line + height
    try:
        root = parse_exactly("".join([*parts, text[done:]]))
    except (SyntaxError, Unreadable) as error:
        raise FoldedWrongly from error
    for function in _functions(root) if folded else ():
        if len(function.body) == 1 and function.lineno in folded:
            del function.args, function.returns, function.body
            function.__class__ = FunctionDef
            function.text, function.body_line = folded.pop(function.lineno)
    if folded:
        raise FoldedWrongly
    return root


def _function_texts(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """The head of each function that is worth folding, and where its body ends."""
    search, closes = compiled(_HEAD).search, compiled(r"[ \t]*[)\]}]").match
    at = 0
    while head := search(text, at):
        at = head.end()
        if head.lastgroup:
            end = _end_of_body(text, at, len(head["indent"]))
            if end > at and not closes(text, end):
                if end - head.start() >= _SHORTEST:
                    yield head, end
                at = end
            # The last line break may also be the one before the next `def`.
            at -= 1


def _end_of_body(text: str, start: int, indent: int) -> int:
    """Indentation tells, unless a string or a continued line may stand at the margin. Then each line is lexed."""
    if beyond := compiled(rf"\n {{0,{indent}}}[^ \n#]").search(text, start - 1):
        end = beyond.start() + 1
        while end > start and compiled(_WITHOUT_CODE).match(text, line := text.rfind("\n", 0, end - 1) + 1):
            end = line
        if text.count('"""', start, end) % 2 == 0 and text.find("'''", start, end) < 0 and text[end - 2] != "\\":
            return end
    body = compiled(rf"(?s)(?:(?:{_WITHOUT_CODE})*+ {{{indent + 1}}}(?:{_CODE})*+\n)*+").match(text, start)
    return body.end() if body else start


def _functions(root: ast.Module) -> list[Any]:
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
