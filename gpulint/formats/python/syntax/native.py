"""Python as the running interpreter reads it."""

from __future__ import annotations

import ast
import symtable
import warnings
from contextlib import suppress

from gpulint.files.limits import Unreadable


def parse_exactly(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (RecursionError, MemoryError) as error:
        raise Unreadable("an expression is past Python's limit on nesting and chain length") from error
    except ValueError as error:
        raise Unreadable(f"it is not valid Python: {error}") from error


def is_valid(text: str) -> bool:
    """True only if it parses. A table of symbols takes half the time of a tree, and refuses a little more."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
        return bool(symtable.symtable(text, "", "exec"))
    return False
