"""`.env` and `env_file`, as Compose reads them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from gpulint.files.limits import Unreadable
from gpulint.files.source import Source
from gpulint.formats.expansion import Dialect, Expander
from gpulint.formats.yaml.entries import Entry
from gpulint.model.project import Project
from gpulint.model.text import Text

_LINE = r"""(?x) \s*+ (?: \#.* | \Z | (?:export[ \t]+)? (?P<name>[\w.\[\]-]++) [ \t]*+ (?: (?=\n|\Z) | [=:] [ \t]*+
    (?: '(?P<literal>(?:[^'\\]|\\[\s\S])*+)' | "(?P<quoted>(?:[^"\\]|\\[\s\S])*+)" | (?P<plain>(?!["']).*+) ) ) )"""


def parse(source: Source) -> list[tuple[Entry, str]]:
    """Each entry, with "literal", "quoted" or "plain" for how its value is written. Raises `Unreadable`."""
    text = Text.written(source.text, source.path, 0)
    lines, at = [], 0
    while at < len(text.chars):
        match = re.compile(_LINE).match(text.chars, at)
        if match is None:
            raise Unreadable("a line is not `NAME=value`, or its quote is never closed", text[at:].strip().span.start)
        at, style = match.end(), match.lastgroup or ""
        if match["name"]:
            value = None if style == "name" else text.group(match, style)
            value = value.partition(" #")[0].strip() if value and style == "plain" else value
            lines.append((Entry(text.group(match, "name"), value), style))
    return lines


def read_dotenv(project: Project, path: str, outer: Mapping[str, Text]) -> Iterator[Entry]:
    """The entries that have a value. `outer` holds the variables that a value may use beside the file's own."""
    own: dict[str, Text] = {}
    lines = project.parsed(path, parse) if project.tree.has(path) else None
    for (name, value, _), style in lines or ():
        dialect = Dialect("\\" if style == "quoted" else "", has_quotes=False, doubles_dollar=True)
        expander = Expander(lambda used: outer.get(used.name) or own.get(used.name), project.note_use, dialect)
        value = outer.get(name.chars) if value is None else value if style == "literal" else expander.word(value)
        if value:
            own[name.chars] = value
            yield Entry(name, value)
