"""`${{ }}` in a GitHub workflow, as far as the matrix, `env` and `inputs` decide it.

An expression is parsed once, into a function that each leg of a matrix calls.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple

from gpulint.files.searching import compiled
from gpulint.files.spans import Link, Span
from gpulint.formats.workflow.values import Value, boolean, compare, literal, null, string, unknown
from gpulint.model.text import Text

# Gives the value of a path such as ("matrix", "cuda"), which is in lower case.
Lookup = Callable[[tuple[str, ...], Span], Value]
_Expression = Callable[[Lookup], Value]

_TOKEN = r"'(?:[^']|'')*'|(?:[\w.*-]|\['[\w-]+'\])+|[=!<>]=|&&|\|\||\S"
_MOST_TOKENS = 200
_TESTS: dict[str, Callable[[str, str], bool]] = {
    "contains": str.__contains__,
    "startswith": str.startswith,
    "endswith": str.endswith,
}


class _Placeholder(NamedTuple):
    start: int
    end: int
    link: Link
    expression: _Expression


def expand(lookup: Lookup, written: Text) -> Text:
    return evaluate(lookup, written).text if "${{" in written.chars else written


def evaluate(lookup: Lookup, written: Text) -> Value:
    """An expression that stands alone keeps its type."""
    parts = []
    done = 0
    for start, end, link, expression in _placeholders(written):
        value = expression(lookup)
        text = unknown(link.span).text if value.truth is None else value.text.through(link)
        if end - start == len(written.chars):
            return Value(text, value.data)
        parts += [written.part(done, start), text]
        done = end
    return string(Text.join([*parts, written[done:]]).bounded() if parts else written)


def holds(lookup: Lookup, written: Text) -> bool | None:
    """The outcome of an `if`, or None if it cannot be known."""
    return _condition(written)(lookup).truth


@lru_cache(maxsize=4096)
def _condition(written: Text) -> _Expression:
    return _Parser(written.search(r"(?s)^\s*\$\{\{(.*)\}\}\s*$", 1) or written, written.span).whole()


@lru_cache(maxsize=4096)
def _placeholders(written: Text) -> list[_Placeholder]:
    found = []
    for match in re.finditer(r"(?s)\$\{\{(.{0,1000}?)\}\}", written.chars):
        link = Link(written.group(match).span, f"`{' '.join(match[1].split())[:60]}` is used here")
        found.append(_Placeholder(*match.span(), link, _Parser(written.group(match, 1), link.span).whole()))
    return found


class _Parser:
    """Every operand is evaluated, also where an earlier one decides, since a fix must know of each use."""

    def __init__(self, code: Text, at: Span) -> None:
        self._code = code
        self._at = at
        self._tokens = list(compiled(_TOKEN).finditer(code.chars))[::-1]

    def whole(self) -> _Expression:
        if len(self._tokens) >= _MOST_TOKENS:
            return _constant(unknown(self._at))
        expression = self._either()
        return partial(_call, "", [expression], self._at) if self._tokens else expression

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop()[0] if self._tokens and self._tokens[-1][0] in wanted else None

    def _either(self) -> _Expression:
        operands = [self._both()]
        while self._take("||"):
            operands.append(self._both())
        return partial(_either, operands) if operands[1:] else operands[0]

    def _both(self) -> _Expression:
        operands = [self._comparison()]
        while self._take("&&"):
            operands.append(self._comparison())
        return partial(_both, operands) if operands[1:] else operands[0]

    def _comparison(self) -> _Expression:
        expression = self._operand()
        while relation := self._take("==", "!=", "<", ">", "<=", ">="):
            expression = partial(_compared, expression, relation, self._operand(), self._at)
        return expression

    def _operand(self) -> _Expression:
        at = self._at
        if self._take("!"):
            return partial(_negated, self._operand(), at)
        if self._take("("):
            expression = self._either()
            return expression if self._take(")") else partial(_call, "", [expression], at)
        if not self._tokens:
            return _constant(unknown(at))
        token = self._tokens.pop()
        if self._take("("):
            return partial(_call, token[0].lower(), self._arguments(), at)
        if token[0].startswith("'"):
            quoted = self._code[token.start() + 1 : token.end() - 1]
            return _constant(string(quoted.rewritten(quoted.chars.replace("''", "'"))))
        if token[0].lstrip("-")[:1].isdigit() or token[0] in ("true", "false", "null"):
            return _constant(null(at) if token[0] == "null" else literal(self._code.group(token)))
        path = tuple(token[0].lower().replace("['", ".").replace("']", "").split("."))
        return lambda lookup: lookup(path, at)

    def _arguments(self) -> list[_Expression]:
        arguments = []
        while self._tokens and not self._take(")"):
            arguments.append(self._either())
            self._take(",")
        return arguments


def _constant(value: Value) -> _Expression:
    return lambda lookup: value


def _either(operands: list[_Expression], lookup: Lookup) -> Value:
    values = [operand(lookup) for operand in operands]
    return next((value for value in values if value.truth is not False), values[-1])


def _both(operands: list[_Expression], lookup: Lookup) -> Value:
    value, *others = [operand(lookup) for operand in operands]
    for other in others:
        if (truth := value.truth) is False:
            break
        value = other if truth or other.truth is False else value
    return value


def _compared(left: _Expression, relation: str, right: _Expression, at: Span, lookup: Lookup) -> Value:
    return boolean(compare(left(lookup), relation, right(lookup)), at)


def _negated(operand: _Expression, at: Span, lookup: Lookup) -> Value:
    truth = operand(lookup).truth
    return boolean(None if truth is None else not truth, at)


def _call(name: str, given: list[_Expression], at: Span, lookup: Lookup) -> Value:
    """A function that is not known gives an unknown value, and so does broken code, whose name is empty."""
    arguments = [argument(lookup).text for argument in given]
    if name == "format" and arguments:
        return string(_formatted(*arguments))
    if name in _TESTS and len(arguments) == 2 and all(argument.is_known for argument in arguments):
        return boolean(_TESTS[name](*(argument.chars.lower() for argument in arguments)), at)
    return boolean(True if name in ("always", "success") else None, at)


def _formatted(template: Text, *values: Text) -> Text:
    parts = [template[:0]]
    for part in template.find_all(r"\{\{|\}\}|\{\d\}|[^{}]+"):
        if part.chars[0] == "{" and part.chars[1].isdigit():
            index = int(part.chars[1])
            parts.append(values[index] if index < len(values) else Text.unknown(part.span))
        else:
            parts.append(part[:1] if part.chars[0] in "{}" else part)
    return Text.join(parts).bounded()
