"""The code cells of a Jupyter notebook as one Python text that maps back into the JSON."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from gpulint.files import limits
from gpulint.files.limits import Unreadable
from gpulint.files.source import Source
from gpulint.files.spans import Span
from gpulint.formats.python.syntax.tokens import python_tokens
from gpulint.model.text import Text

_JSON_TOKEN = r'("(?:[^"\\]++|\\.)*+")(\s*:)?|[][{}]'
_JSON_ESCAPE = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\."
_PYTHON_CELL_MAGICS = ("time", "timeit", "capture", "prun", "memit")
# `%magic`, `!shell`, `x = !shell`, `?name`, `name?`, and the commands that IPython runs without their `%`.
_MAGIC = (
    r"([ \t]*+(?:[\w, ]+=[ \t]*(?=[%!]))?)"
    r"(?:(?:%%?[A-Za-z]|![^=\n]|\?|(?:pip|conda|cd|ls) [\w./~-])(?:.*\\\n)*.*|[\w.]+\?\??$)"
)
# `%time` runs the rest of its line, which is kept if it is a simple statement.
_TIMER = r"([ \t]*+)%t(ime(?:it)? +)(?!(?:for|while|if|with|try|async)\b)(?=\w[^%!\n]*(?:\n|$))"


class Cell(NamedTuple):
    """`number` counts every cell from 1. `start` and `end` are offsets in the notebook's code."""

    number: int
    start: int
    end: int
    span: Span


class Notebook(NamedTuple):
    source: Source
    code: Text
    cells: list[Cell]
    # Each line that is no Python, with its indent, and each cell that is none.
    magics: list[Text]

    def cell_at(self, offset: int) -> tuple[int, int] | None:
        """The cell, and the line in it, of an offset in the file."""
        for cell in self.cells:
            if cell.span.start <= offset <= cell.span.end:
                return cell.number, 1 + re.findall(r"\\.", self.source.text[cell.span.start : offset]).count("\\n")
        return None


def parse(source: Source) -> Notebook:
    """Magics and shell escapes are blanked. Raises `Unreadable`."""
    document = _load(source.text)
    parts = [Text.derived("", Span(source.path))]
    cells = []
    magics: list[Text] = []
    length = 0
    if sum(_length(cell.get("source")) for cell in document["cells"] if _is_code(cell)) > limits.NOTEBOOK_CODE_BYTES:
        raise Unreadable("its code is larger than the size limit of 1 MiB")
    for index, strings in _source_strings(source.text).items() if _is_python(document) else ():
        cell = document["cells"][index] if index < len(document["cells"]) else None
        if _is_code(cell):
            code = Text.join([part for start, end in strings for part in _decode(source, start, end)])
            span = source.span(strings[0][0], strings[-1][1])
            cells.append(Cell(index + 1, length, length + len(code.chars), span))
            python, blanks = _without_magics(code.chars)
            magics += [code[blank] for blank in blanks]
            parts += (Text(python, code.pieces), Text.derived("\n\n", span.at_end()))
            length += len(code.chars) + 2
    return Notebook(source, Text.join(parts), cells, magics)


def _is_code(cell: Any) -> bool:
    return isinstance(cell, dict) and cell.get("cell_type") == "code"


def _length(source: Any) -> int:
    return sum(len(str(line)) for line in source) if isinstance(source, list) else len(str(source))


def blanked(code: str) -> str:
    return re.sub(r"[^\n]", " ", code)


def _load(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except RecursionError as error:
        raise limits.too_deep() from error
    except ValueError as error:
        raise Unreadable(f"it is not valid JSON: {getattr(error, 'msg', error)}", getattr(error, "pos", 0)) from error
    if isinstance(document, dict) and "worksheets" in document:
        raise Unreadable("it is in notebook format 3, and gpulint reads format 4")
    if not isinstance(document, dict) or not isinstance(document.get("cells"), list):
        raise Unreadable("it has no list of `cells`")
    return document


def _is_python(document: dict[str, Any]) -> bool:
    metadata = document.get("metadata")
    for table, key in (("language_info", "name"), ("kernelspec", "language")):
        entry = metadata.get(table) if isinstance(metadata, dict) else None
        if isinstance(entry, dict) and entry.get(key):
            return str(entry[key]).lower().startswith("python")
    return True


def _source_strings(text: str) -> dict[int, list[tuple[int, int]]]:
    """For each cell's index, where the strings of its `source` stand, without their quotes."""
    strings: dict[int, list[tuple[int, int]]] = {}
    keys: list[str] = []
    index = -1
    for token in re.finditer(_JSON_TOKEN, text):
        if token[2]:
            keys[-1] = token[1] if len(token[1]) < 20 else ""
        elif token[1]:
            if keys[:1] == ['"cells"'] and keys[2:3] == ['"source"']:
                strings.setdefault(index, []).append((token.start() + 1, token.end() - 1))
        elif token[0] in "[{":
            index += keys == ['"cells"', ""]
            keys.append("")
        else:
            keys.pop()
    return strings


def _decode(source: Source, start: int, end: int) -> list[Text]:
    parts = []
    for escape in re.compile(_JSON_ESCAPE).finditer(source.text, start, end):
        parts.append(Text.written(source.text[start : escape.start()], source.path, start))
        char = json.loads(f'"{escape[0]}"')
        parts.append(Text.derived(" " if char == "\r" else char, source.span(*escape.span())))
        start = escape.end()
    return [*parts, Text.written(source.text[start:end], source.path, start)]


def _without_magics(code: str) -> tuple[str, list[slice]]:
    """The code, and where its magics stood."""
    cell_magic = re.match(r"(?:\s*#.*\n)*\s*%%(\w+)", code)
    if cell_magic and cell_magic[1] not in _PYTHON_CELL_MAGICS:
        return blanked(code), [slice(cell_magic.start(1) - 2, len(code))]

    magic, timer = re.compile(_MAGIC, re.MULTILINE), re.compile(_TIMER)
    parts, blanks = [], []
    at = 0
    while at < len(code):
        # Only the start of a statement can be a magic: `%b` may also continue a bracket or a string.
        if timed := timer.match(code, at):
            parts.append(f"{timed[1]}_;{blanked(timed[2])}")
            at = timed.end()
        elif found := magic.match(code, at):
            parts.append(f"{found[1]}_{blanked(code[found.end(1) + 1 : found.end()])}")
            blanks.append(slice(*found.span()))
            at = found.end()
        breaks = (token.end() for token, depth in python_tokens(code, at) if token[0] == "\n" and depth <= 0)
        end = next(breaks, len(code))
        parts.append(code[at:end])
        at = end
    return "".join(parts), blanks
