"""The targets on which something calls a function, uses a class or imports a module."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, Protocol

from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.python.flow import Flow
from gpulint.model.python.nodes import DEFINITIONS, FUNCTIONS, Definition, is_special
from gpulint.model.python.predicates import IMPORT_ERRORS, IMPORT_WORKED, REFUSAL_LIFTED


class Entry(NamedTuple):
    """A function or class, or with none the module's body, and the errors that come out of it."""

    flow: Flow
    definition: Definition | None
    raises: tuple[str, ...]


class Use(NamedTuple):
    """A place that names an entry. `guard` is what it needs beyond its own place."""

    flow: Flow
    node: ast.AST
    guard: Guard = True


class OtherFiles(Protocol):
    def uses(self, entry: Entry) -> Iterable[Use]: ...


class Callers:
    """Code is excused on a target only if it has callers, and each is kept from that target or handles the error."""

    def __init__(self, flow: Flow, targets: Iterable[str] = g.TARGETS, other_files: OtherFiles | None = None) -> None:
        self._flow = flow
        self.targets = frozenset(targets)
        self._other_files = other_files
        self._excused: dict[Entry, set[str]] = {}

    def guard(self, node: ast.AST, raises: tuple[str, ...]) -> Guard:
        """It is exact on the targets that were asked for. The cheapest part that rules them all out is enough."""
        if not may_pass(guard := self._flow.guard_of_function(node), self.targets):
            return guard
        guard = self._flow.guard(node, raises)
        entry: Entry | None = _entry_around(self._flow, node, raises)
        excused: set[str] = set()
        while entry and may_pass(guard, self.targets - excused):
            if entry not in self._excused:
                self._excused[entry] = self._search(entry)
            excused |= self._excused[entry]
            entry = _container(entry)
        return g.all_of(guard, g.on_targets(set(g.TARGETS) - excused))

    def _search(self, start: Entry) -> set[str]:
        """The targets on which each way to the entry is barred. It stops at the first that is open on all."""
        reached: set[str] = set()
        barred: set[str] = set()
        seen = {start: set(self.targets)}
        pending = [(self._ways_in(start), start.raises, set(self.targets))]
        while pending:
            ways, raises, targets = pending[-1]
            if targets <= reached or (way := next(ways, None)) is None:
                pending.pop()
                continue
            guard, origin = way
            passing = self._passing(guard, raises, targets)
            barred |= targets - passing
            if origin is None:
                reached |= passing
            elif fresh := passing - seen.setdefault(origin, set()):
                seen[origin] |= fresh
                pending.append((self._ways_in(origin), origin.raises, fresh))
        return barred - reached

    def _ways_in(self, entry: Entry) -> Iterator[tuple[Guard, Entry | None]]:
        """The guard of each use, and the code that it stands in. None is the world outside."""
        is_used = False
        for flow, node, guard in self._uses(entry):
            is_used = True
            if guard is False or (entry.raises and entry.definition and flow.is_tried_as_callback(node, entry.raises)):
                yield False, None
            else:
                yield g.all_of(guard, flow.guard(node, entry.raises)), _entry_around(flow, node, entry.raises)
        if not is_used:
            yield True, _container(entry)

    def _uses(self, entry: Entry) -> Iterator[Use]:
        if entry.definition:
            yield from (Use(entry.flow, node) for node in entry.flow.bindings.uses_of(entry.definition))
        if self._other_files:
            yield from self._other_files.uses(entry)

    @staticmethod
    def _passing(guard: Guard, raises: tuple[str, ...], targets: Iterable[str]) -> set[str]:
        # Each import that fails has to be mended, not only the first.
        guard = g.assume(guard, {IMPORT_WORKED: True}) if raises == IMPORT_ERRORS else guard
        return {target for target in targets if g.can_run(guard, target)}


@lru_cache(maxsize=1024)
def may_pass(guard: Guard, targets: frozenset[str]) -> bool:
    lifted = g.assume(guard, {IMPORT_WORKED: True, REFUSAL_LIFTED: True})
    return any(g.can_run(lifted, target) or g.is_past_the_limits(lifted, target) for target in targets)


def _entry_around(flow: Flow, node: ast.AST, raises: tuple[str, ...]) -> Entry:
    """A class body and a lambda belong to the code around them."""
    scope = flow.syntax.scope(node)
    while not isinstance(scope, (*FUNCTIONS, ast.Module)):
        scope = flow.syntax.scope(scope)
    return Entry(flow, None if isinstance(scope, ast.Module) else scope, raises)


def _container(entry: Entry) -> Entry | None:
    """A handler around making an object catches what its special methods raise, and no other's errors."""
    if entry.definition is None:
        return None
    scope = entry.flow.syntax.scope(entry.definition)
    raises = entry.raises if is_special(entry.definition) and isinstance(scope, ast.ClassDef) else ()
    return Entry(entry.flow, scope if isinstance(scope, DEFINITIONS) else None, raises)
