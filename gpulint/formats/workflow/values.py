"""The values of a workflow, which have types, and how GitHub compares them.

They are kept, since each leg of a matrix asks for the same ones.
"""

from __future__ import annotations

import math
import re
from functools import lru_cache
from typing import NamedTuple

from gpulint.files.spans import Span
from gpulint.formats.yaml.syntax import Node
from gpulint.model.text import UNKNOWN, Text

_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"


class Value(NamedTuple):
    """`data` is None for null. A string may have unknown pieces."""

    text: Text
    data: str | float | bool | None

    @property
    def truth(self) -> bool | None:
        chars = self.text.chars
        return None if chars and not chars.strip(UNKNOWN) else bool(self.data)

    @property
    def number(self) -> float:
        if not isinstance(self.data, str):
            return float(self.data or 0)
        written = self.data.strip() or "0"
        return float(written) if re.fullmatch(_NUMBER, written) else math.nan


def string(text: Text) -> Value:
    return Value(text, text.chars)


@lru_cache(maxsize=4096)
def unknown(span: Span) -> Value:
    return string(Text.unknown(span))


@lru_cache(maxsize=4096)
def null(span: Span) -> Value:
    return Value(Text.derived("", span), None)


@lru_cache(maxsize=4096)
def boolean(truth: bool | None, span: Span) -> Value:
    return unknown(span) if truth is None else Value(Text.derived(str(truth).lower(), span), truth)


def literal(written: Text) -> Value:
    """A word without quotes. A number loses its last zeros, so `3.10` is `3.1`."""
    if re.fullmatch(_NUMBER, written.chars):
        short = written.chars.rstrip("0").rstrip(".") if re.fullmatch(r"\d+\.\d*", written.chars) else written.chars
        return Value(written.rewritten(short or "0"), float(written.chars))
    is_boolean = written.chars.lower() in ("true", "false")
    return boolean(written.chars.lower() == "true", written.span) if is_boolean else string(written)


@lru_cache(maxsize=4096)
def value_of(node: Node) -> Value:
    """Unknown for a collection, an expression and an empty node."""
    written = node.text
    if written is None or "${{" in written.chars:
        return null(node.span) if node.is_plain and written is None else unknown(node.span)
    return literal(written) if node.is_plain else string(written)


def compare(left: Value, relation: str, right: Value) -> bool | None:
    """Two strings are compared without regard to case, and anything else as numbers."""
    if not (left.text.is_known and right.text.is_known):
        return None
    if isinstance(left.data, str) and isinstance(right.data, str):
        is_less, is_equal = left.data.upper() < right.data.upper(), left.data.upper() == right.data.upper()
    elif math.isnan(left.number) or math.isnan(right.number):
        return relation == "!="
    else:
        is_less, is_equal = left.number < right.number, left.number == right.number
    return relation in (("==", "<=", ">=") if is_equal else ("!=", "<", "<=") if is_less else ("!=", ">", ">="))


def is_computed(node: Node) -> bool:
    return "${{" in (node.string or "")
