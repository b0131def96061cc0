"""Finds the lines of source code that hold the words that rules wait for."""

from __future__ import annotations

from collections.abc import Iterable

from gpulint.engine.rule import Trigger
from gpulint.files.searching import Words, by_character, compiled


class TriggerSearch:
    def __init__(self, triggers: Iterable[Trigger]) -> None:
        self._by_word: dict[str, list[Trigger]] = {}
        for trigger in set(triggers):
            self._by_word.setdefault(trigger.word, []).append(trigger)
        # A trigger with no word fires on every line.
        self._words = Words(by_character(word or "\n") for word in self._by_word)

    def offsets(self, code: str) -> dict[Trigger, list[int]]:
        """For each trigger that fires, where the lines that hold it start."""
        lines = self._lines(code)
        joined = "\n".join([line for _, line in lines])
        found = {}
        for word in [word for word in self._by_word if word in joined] if lines else ():
            holding = [(at, line) for at, line in lines if word in line]
            for trigger in self._by_word[word]:
                matches = compiled(trigger.line or "").search
                starts = [at for at, line in holding if matches(line)]
                if starts and any(compiled(pattern).search(code) for pattern in trigger.beside):
                    found[trigger] = starts
        return found

    def _lines(self, code: str) -> list[tuple[int, str]]:
        lines = []
        end = -1
        for at in self._words.offsets_in(by_character(code + "\n")):
            if at > end:
                start, end = code.rfind("\n", 0, at) + 1, code.find("\n", at)
                end = len(code) if end < 0 else end
                lines.append((start, code[start:end]))
        return [(at, line) for at, line in lines if not line.lstrip().startswith(("#", ">>> "))]
