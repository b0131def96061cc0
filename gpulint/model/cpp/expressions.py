"""Works out the integer expressions of `#if` and of constants. None is unknown."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from functools import lru_cache

from gpulint.files import limits

_TOKEN = re.compile(r"\w[\w']*(?:::\w+)*|&&|\|\||<<|>>|[<>=!]=|\S")
_NUMBER = re.compile(r"(?i)(0x[\da-f]{1,16}|0b[01]{1,64}|\d{1,20})[ul]*")
# From the loosest to the tightest.
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS, 1) for symbol in symbols.split()}
_OPERATIONS: dict[str, Callable[[int, int], int | None]] = {
    "|": operator.or_, "^": operator.xor, "&": operator.and_, "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
    "+": operator.add, "-": operator.sub, "*": lambda a, b: a * b if abs(a * b) < 2**64 else None,
    "<<": lambda a, b: a << b if 0 <= b < 64 else None, ">>": lambda a, b: a >> b if b >= 0 else None,
    "/": lambda a, b: a // b if b else None, "%": lambda a, b: a % b if b else None,
}  # fmt: skip
_PREFIXES: dict[str, Callable[[int], int]] = {"!": operator.not_, "-": operator.neg, "+": int, "~": operator.invert}


def evaluate(
    text: str, value_of: Callable[[str], int | None], is_defined: Callable[[str], bool | None] = lambda name: None
) -> int | None:
    parser = _Parser(text, value_of, is_defined)
    try:
        value = parser.expression(0, 0)
    except (IndexError, ValueError):
        return None
    return None if parser.tokens else value


@lru_cache(maxsize=4096)
def _tokens(text: str) -> list[str]:
    """Last first."""
    return _TOKEN.findall(text)[::-1]


class _Parser:
    """Raises `IndexError` or `ValueError` on what is no expression."""

    def __init__(
        self, text: str, value_of: Callable[[str], int | None], is_defined: Callable[[str], bool | None]
    ) -> None:
        self.tokens: list[str] = list(_tokens(text))
        self._value_of = value_of
        self._is_defined = is_defined

    def _take(self, symbol: str) -> bool:
        return self.tokens[-1:] == [symbol] and bool(self.tokens.pop())

    def expression(self, level: int, depth: int) -> int | None:
        left = self._operand(depth)
        while self.tokens and _PRECEDENCE.get(self.tokens[-1], 0) > level:
            symbol = self.tokens.pop()
            left = _apply(symbol, left, self.expression(_PRECEDENCE[symbol], depth + 1))
        return left

    def _operand(self, depth: int) -> int | None:
        token = self.tokens.pop()
        if depth > limits.NESTING:
            raise ValueError(token)
        if token in _PREFIXES:
            value = self._operand(depth + 1)
            return None if value is None else _PREFIXES[token](value)
        if token == "(":
            value = self.expression(0, depth + 1)
            if not self._take(")"):
                raise ValueError(token)
            return value
        if token == "defined":
            is_bracketed = self._take("(")
            name = self.tokens.pop()
            return self._is_defined(name) if not is_bracketed or self._take(")") else None
        if token[0].isdigit() and (number := _NUMBER.fullmatch(token.replace("'", ""))):
            return int(number[1], 8 if number[1][0] == "0" and number[1].isdigit() else 0)
        if self._take("("):
            return self._skip_call()
        return {"true": 1, "false": 0}[token] if token in ("true", "false") else self._value_of(token)

    def _skip_call(self) -> int | None:
        depth = 1
        while depth:
            depth += {"(": 1, ")": -1}.get(self.tokens.pop(), 0)
        return None


def _apply(symbol: str, left: int | None, right: int | None) -> int | None:
    if symbol == "||" and (left or right):
        return 1
    if symbol == "&&" and 0 in (left, right):
        return 0
    if left is None or right is None:
        return None
    return _OPERATIONS[symbol](left, right) if symbol in _OPERATIONS else int(symbol == "&&")
