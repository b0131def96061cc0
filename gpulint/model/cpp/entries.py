"""Lists of sources and flags, whose items are there under a guard."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.text import Text

_TAKE_A_VALUE = ("-D", "-include", "-std", "--std", "-arch", "--gpu-architecture")


class Entry(NamedTuple):
    """An item of a list of sources or flags, and when it is in the list."""

    text: Text
    guard: Guard = True


class Flags:
    """A compiler's arguments, which many sources share. They are read when first asked about."""

    def __init__(self, read: Callable[[], Sequence[Entry]] = tuple) -> None:
        self.read = read
        self._matches: dict[tuple[str, Guard], list[Entry]] = {}

    @cached_property
    def _words(self) -> list[Entry]:
        words: list[Entry] = []
        for text, guard in self.read():
            for word in text.find_all(r"[^\s;]+"):
                if words and words[-1].text.chars in _TAKE_A_VALUE:
                    word = Text.join((words.pop().text, Text.derived("=", word.use.at_start()), word))
                words.append(Entry(word, guard))
        return words

    @cached_property
    def macro_names(self) -> set[str]:
        return {name.chars for text, _ in self._words if (name := text.search(r"^-D=?(\w+)", 1))}

    def matching(self, pattern: str, holding: Guard) -> list[Entry]:
        """What a pattern's group captures. A guard becomes a constant wherever `holding` decides it."""
        if (pattern, holding) not in self._matches:
            found = ((text.search(pattern, 1), guard) for text, guard in self._words)
            self._matches[pattern, holding] = [Entry(text, _settled(guard, holding)) for text, guard in found if text]
        return self._matches[pattern, holding]


def under(entries: Iterable[Entry], condition: Guard) -> list[Entry]:
    narrowed: list[Entry] = []
    # Neighbours mostly share one guard, which can be large.
    for _, same in groupby(entries, key=lambda entry: id(entry.guard)):
        group = list(same)
        if (guard := g.all_of(group[0].guard, condition)) is not False:
            narrowed += [Entry(text, guard) for text, _ in group]
    return narrowed


def as_flags(prefix: str, entries: Iterable[Entry]) -> list[Entry]:
    return [Entry(Text.derived(prefix, text.use.at_start()) + text, guard) for text, guard in entries]


def without(guard: Guard, known: Guard) -> Guard:
    """The conditions of a guard that are not among those of another."""
    dropped = set(_conditions(known))
    return g.all_of(*(condition for condition in _conditions(guard) if condition not in dropped))


def is_within(guard: Guard, other: Guard) -> bool:
    """A guard does not settle a condition that it shares no atom with, which spares a search."""
    known, other = g.atoms(guard), without(other, guard)
    is_spoken_of = other is True or not any(known.isdisjoint(g.atoms(one)) for one in _conditions(other))
    return is_spoken_of and g.implies(guard, other)


@lru_cache(maxsize=4096)
def _settled(guard: Guard, holding: Guard) -> Guard:
    """What is left of a guard where another holds. Most share their outer conditions, which spares a search."""
    guard = without(guard, holding)
    if g.atoms(guard).isdisjoint(g.atoms(holding)):
        return guard
    if g.implies(holding, guard):
        return True
    return False if g.implies(holding, g.negate(guard)) else guard


def _conditions(guard: Guard) -> tuple[Guard, ...]:
    return guard[1] if isinstance(guard, tuple) and guard[0] == "and" else (guard,)
