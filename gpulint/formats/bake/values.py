"""Fills Bake's variables into a parsed file's values."""

from __future__ import annotations

import re
from typing import Any

from gpulint.files.spans import Link
from gpulint.model.project import Project
from gpulint.model.text import Text

# Defaults may refer to one another, and so double at every step.
_LONGEST_VALUE = 1000


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def texts(value: Any) -> list[Text]:
    return [item for item in value if isinstance(item, Text)] if isinstance(value, list) else []


class Scope:
    """`${name}` and `${name.field}` are followed. Any other expression is unknown."""

    def __init__(self, project: Project, written: dict[str, Any]) -> None:
        self._project = project
        self._written = written
        self._values: dict[str, Any] = {}

    def with_values(self, values: dict[str, Any]) -> Scope:
        inner = Scope(self._project, self._written)
        inner._values = self._values | values
        return inner

    def evaluate(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.evaluate(field) for key, field in value.items()}
        if isinstance(value, list):
            return [self.evaluate(item) for item in value]
        return self._expand(value) if isinstance(value, Text) else value

    def _expand(self, text: Text) -> Any:
        parts: list[Text] = []
        end = 0
        for match in re.finditer(r"[$%]\{\s*+([^{}]*+)\}?", text.chars):
            use, name = text.group(match).span, match[1].strip()
            value = self._lookup(name, Text.unknown(use))
            if not isinstance(value, Text) and match[0] == text.chars:
                return value
            if isinstance(value, Text) and value.is_known and len(value.chars) <= _LONGEST_VALUE:
                self._project.note_use(value, use)
                parts += (text[end : match.start()], value.through(Link(use, f"`{name}` is used here")))
            else:
                parts += (text[end : match.start()], Text.unknown(use))
            end = match.end()
        # What stands between `%{ if }` and `%{ endif }` may be left out.
        return Text.unknown(text.span) if "%{" in text.chars else Text.join([*parts, text[end:]]) if parts else text

    def _lookup(self, path: str, unknown: Text) -> Any:
        name, *keys = path.split(".")
        if name not in self._values:
            # A value that refers to itself finds it unknown.
            self._values[name] = unknown
            self._values[name] = self.evaluate(self._written.get(name, unknown))
        value = self._values[name]
        for key in keys:
            value = table(value).get(key, unknown)
        return value
