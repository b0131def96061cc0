"""What happens in one environment and its ancestors, in order."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable

from gpulint.model.things import Thing

Test = Callable[..., object]


class Timeline:
    """Each selection is worked out once, so a rule that asks for each thing does not read everything each time."""

    def __init__(self, things: Iterable[Thing]) -> None:
        self.things = list(things)
        self._positions = {thing: position for position, thing in reversed(list(enumerate(self.things)))}
        self._selections: dict[object, list[Thing]] = {}
        self._groups: dict[Test, dict[object, list[Thing]]] = {}

    def position_of(self, thing: Thing) -> int:
        """The end, for a thing that does not happen here."""
        return self._positions.get(thing, len(self.things))

    def selected(self, test: Test, *arguments: Hashable) -> list[Thing]:
        """What passes `test(thing, *arguments)`."""
        if (test, arguments) not in self._selections:
            self._selections[test, arguments] = [thing for thing in self.things if test(thing, *arguments)]
        return self._selections[test, arguments]

    def keyed(self, key: Test, values: tuple[Hashable, ...], test: Test, *arguments: Hashable) -> list[Thing]:
        """The same, among the things for which `key` gives one of the values."""
        if key not in self._groups:
            self._groups[key] = {}
            for thing in self.things:
                self._groups[key].setdefault(key(thing), []).append(thing)
        groups, asked = self._groups[key], (key, values, test, arguments)
        if not (present := groups.keys() & values):
            return []
        if asked not in self._selections:
            found = [thing for value in present for thing in groups[value] if test(thing, *arguments)]
            self._selections[asked] = sorted(found, key=self.position_of)
        return self._selections[asked]

    def before(self, thing: Thing, selection: list[Thing]) -> list[Thing]:
        return selection[: bisect_left(selection, self.position_of(thing), key=self.position_of)]

    def after(self, thing: Thing, selection: list[Thing]) -> Iterable[Thing]:
        start = bisect_right(selection, self.position_of(thing), key=self.position_of)
        return map(selection.__getitem__, range(start, len(selection)))
