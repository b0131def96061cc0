"""Finds the commands that a check asks for, without showing it the thousands of others."""

from __future__ import annotations

from collections.abc import Sequence

from gpulint.engine.rule import Check
from gpulint.model.things import Command


class CommandIndex:
    def __init__(self, commands: Sequence[Command]) -> None:
        self._lines = [command.line for command in commands]
        self._by_program: dict[str, list[int]] = {}
        for position, command in enumerate(commands):
            self._by_program.setdefault(command.program, []).append(position)

    def shown_to(self, check: Check) -> list[int] | None:
        """Their positions, or None for a check that asks for everything of its kind."""
        if check.programs:
            return sorted(position for name in {*check.programs} for position in self._by_program.get(name, ()))
        if check.subject is not Command or not check.triggers:
            return None
        words = [trigger.word for trigger in check.triggers]
        return sorted({position for word in words for position, line in enumerate(self._lines) if word in line})
