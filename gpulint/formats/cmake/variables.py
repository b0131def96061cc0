"""CMake variables. Each assignment keeps its guard, so a value is known wherever the guards decide it."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

from gpulint.files import limits
from gpulint.files.searching import compiled
from gpulint.files.spans import Link, Span
from gpulint.formats.cmake.syntax import Argument
from gpulint.model import guard as g
from gpulint.model.cmake.commands import variable_atom
from gpulint.model.guard import Guard
from gpulint.model.text import Text

_MOST_ASSIGNMENTS = 12
_MOST_ATOMS = 8


class Value(NamedTuple):
    # None if the variable is unset.
    text: Text | None
    truth: Guard
    # False for a cache entry, whose text is only a default that the user may change.
    is_fixed: bool = True
    # False if it is set in some branches only, or by a command that may leave it unset.
    is_certain: bool = True


def unknown(name: str, at: Span) -> Value:
    return Value(Text.unknown(at), variable_atom(name), False, False)


# A normal variable with this value lets the cache entry of its name show.
UNSET = Value(None, False)


class _Assignment(NamedTuple):
    value: Value
    when: tuple[Guard, ...]
    earlier: _Assignment | None


@lru_cache(maxsize=1024)
def constant_truth(chars: str) -> bool | None:
    upper = chars.upper()
    if upper in ("ON", "YES", "TRUE", "Y") or re.fullmatch(r"0*[1-9]\d*", upper):
        return True
    return (
        False if upper in ("", "0", "OFF", "NO", "FALSE", "N", "IGNORE") or f"-{upper}".endswith("-NOTFOUND") else None
    )


def fixed(name: str, text: Text) -> Value:
    return Value(text, constant_truth(text.chars) is not False if text.is_known else variable_atom(name))


class Scope:
    """A directory's or a function's variables. `when` is the list of conditions that hold at the moment."""

    def __init__(self, parent: Scope | None = None, is_block: bool = False) -> None:
        self.parent = parent
        self.is_block = is_block
        self._own: dict[str, _Assignment] = dict(parent._own) if parent else {}
        # The cache and the environment belong to the whole run.
        self._shared: dict[str, _Assignment] = parent._shared if parent else {}

    def __contains__(self, name: str) -> bool:
        return name in self._own or name in self._shared

    def has_own(self, name: str) -> bool:
        return name in self._own

    def set(self, name: str, value: Value, when: tuple[Guard, ...]) -> None:
        held = self._shared if name.startswith("ENV{") else self._own
        held[name] = _Assignment(value, when, held.get(name))

    def set_cached(self, name: str, value: Value, when: tuple[Guard, ...]) -> None:
        self._shared[name] = _Assignment(value, when, self._shared.get(name))

    def up_to_the_caller(self) -> list[Scope]:
        """The scopes that `return(PROPAGATE)` writes to."""
        return [self.parent, *(self.parent.up_to_the_caller() if self.is_block else ())] if self.parent else []

    @contextmanager
    def keeping(self, names: Iterable[str]) -> Iterator[None]:
        """Gives these variables their values back afterwards."""
        before = {name: self._own.get(name) for name in names}
        yield
        for name, assignment in before.items():
            self._own.pop(name, None)
            if assignment:
                self._own[name] = assignment

    def get(self, name: str, holding: Collection[Guard], at: Span, wants_truth: bool = True) -> Value | None:
        """None if nothing was seen to set it. Its truth is costly, and may be left open."""
        cached = self.cached(
            name.removeprefix("CACHE{").removesuffix("}" * ("CACHE{" in name)), holding, at, wants_truth
        )
        return _resolved(name, self._own.get(name), cached, holding, at, wants_truth)

    def cached(self, name: str, holding: Collection[Guard], at: Span, wants_truth: bool = True) -> Value | None:
        return _resolved(name, self._shared.get(name), None, holding, at, wants_truth)


def _resolved(
    name: str,
    assignment: _Assignment | None,
    beneath: Value | None,
    holding: Collection[Guard],
    at: Span,
    wants_truth: bool,
) -> Value | None:
    undecided: list[tuple[list[Guard], Value]] = []
    result = beneath
    while assignment:
        open_conditions = [condition for condition in assignment.when if condition not in holding]
        value = beneath if beneath and assignment.value is UNSET else assignment.value
        if not open_conditions:
            result = value
            break
        if not any(g.negate(condition) in holding for condition in open_conditions):
            undecided.append((open_conditions, value))
            if not wants_truth or len(undecided) > _MOST_ASSIGNMENTS:
                return unknown(name, at)
        assignment = assignment.earlier
    if not undecided:
        return result
    truth = result.truth if result else variable_atom(name)
    for conditions, value in reversed(undecided):
        condition = g.all_of(*conditions)
        truth = g.any_of(g.all_of(condition, value.truth), g.all_of(g.negate(condition), truth))
        if len(g.atoms(truth)) > _MOST_ATOMS:
            return unknown(name, at)
    return unknown(name, at)._replace(truth=truth)


def expand(argument: Argument, lookup: Callable[[str, Span], Text | None]) -> Text:
    """`${A}`, `${A_${B}}` and `$ENV{A}`; `lookup` gets the last as "ENV{A}", and `$CACHE{A}` likewise."""
    written = argument.text
    if argument.style == "bracket" or ("$" not in written.chars and "\\" not in written.chars):
        return written
    if plain := compiled(r"\$\{(\w+)\}").fullmatch(written.chars):
        return _reference(plain[1], written.span, lookup)
    stack: list[tuple[re.Match[str] | None, list[Text]]] = [(None, [])]
    done = 0
    for match in re.finditer(r"(?s)\\[^;]|\$(ENV|CACHE)?\{|\}", written.chars):
        if done < match.start() or match[0] == "}":
            stack[-1][1].append(written[done : match.start()])
        done = match.end()
        opener = stack[-1][0]
        if match[0][0] == "\\":
            stack[-1][1].append(written[match.start() + 1 + (match[0][1] == "\n") : done])
        elif match[0] != "}":
            stack.append((match, []))
            if len(stack) > limits.NESTING:
                raise limits.too_deep(argument.span.start)
        elif opener is None:
            stack[-1][1].append(written.group(match))
        else:
            name, span = Text.join(stack.pop()[1]).chars, written[opener.start() : done].span
            stack[-1][1].append(_reference(f"{opener[1]}{{{name}}}" if opener[1] else name, span, lookup))
    return Text.join([*stack[0][1], written[done:]]).bounded() if len(stack) == 1 else Text.unknown(argument.span)


def _reference(name: str, span: Span, lookup: Callable[[str, Span], Text | None]) -> Text:
    value = lookup(name, span)
    return value.through(Link(span, f"`{name}` is used here")) if value else Text.unknown(span)


def items_of(text: Text) -> list[Text]:
    """The elements of a list."""
    return list(text.find_all(r"(?:\\;|[^;])+")) if ";" in text.chars or not text.chars else [text]


def as_list(items: list[Text], at: Span) -> Text:
    if len(items) == 1:
        return items[0].bounded()
    separator = Text.derived(";", at)
    parts = [part for item in items for part in (Text.derived(";", item.use.at_start()), item)]
    return Text.join(parts[1:]).bounded() if items else separator[:0]
