"""A file's text, and the way back to its bytes."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

import webencodings

from gpulint.files.limits import Unreadable
from gpulint.files.spans import Edit, Span

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")
_MAY_DECLARE = re.compile(rb"(?:.*\n)?.*coding")


class Source:
    """Decoded text with `\\n` line ends. Edits keep the file's encoding, BOM and own line ends."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self._raw, self.encoding = _decode(path, data)
        if "\0" in self._raw:
            raise Unreadable("it holds NUL bytes, so it is not text")
        self.text = self._raw.replace("\r\n", "\n").replace("\r", "\n") if "\r" in self._raw else self._raw
        # Parsers refuse the stand-ins for bytes that are not UTF-8, so the text shows such bytes as Latin-1.
        is_clean = self.text.isascii() or self._raw.encode("utf-8", "ignore") == data
        stray = () if is_clean else set(_ESCAPED_BYTE.findall(self.text))
        self._escapes = {ord(escape) - 0xDC00: ord(escape) for escape in stray}
        if stray:
            self.text = self.text.translate({escape: byte for byte, escape in self._escapes.items()})

    @property
    def bom(self) -> bytes:
        return self.data.removesuffix(self._encoded(self._raw))

    def _encoded(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")

    @cached_property
    def _lines(self) -> list[str]:
        """Kept, so that many findings on one long line share its text."""
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self._lines[:-1]])]

    def position(self, offset: int) -> tuple[int, int]:
        """Line and column, both from 1."""
        line = bisect_right(self.line_starts, offset)
        return line, offset - self.line_starts[line - 1] + 1

    def line(self, number: int) -> str:
        return self._lines[number - 1]

    def line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end

    def indent_at(self, offset: int) -> str:
        line = self.text[self.line_start(offset) : self.line_end(offset)]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def span(self, start: int, end: int) -> Span:
        return Span(self.path, start, end)

    @cached_property
    def newline(self) -> str:
        return "\r\n" if self._raw.count("\r\n") * 2 > self._raw.count("\n") else "\n"

    def edited(self, edits: Iterable[Edit]) -> bytes:
        """The file's bytes after edits that do not overlap. Raises `Unreadable` if they cannot be encoded."""
        crlf = [match.start() - count for count, match in enumerate(re.finditer("\r\n", self._raw))]
        newline = self.newline
        parts: list[str] = []
        done = 0
        for edit in sorted(edits, key=lambda edit: edit.span):
            start, end = (offset + bisect_left(crlf, offset) for offset in edit.span[1:])
            parts += (self._raw[done:start], edit.new.replace("\n", newline).translate(self._escapes))
            done = end
        parts.append(self._raw[done:])
        try:
            if not self.data.endswith(self._encoded(self._raw)):
                raise Unreadable(f"its bytes do not survive being rewritten as {self.encoding}")
            return self.bom + self._encoded("".join(parts))
        except UnicodeError as error:
            raise Unreadable(f"the new text cannot be written as {self.encoding}") from error


def _decode(path: str, data: bytes) -> tuple[str, str]:
    declared = _coding_line(data) if path.endswith(".py") and _MAY_DECLARE.match(data) else "utf-8"
    try:
        if declared != "utf-8":
            return data.decode(declared), declared
        text, encoding = webencodings.decode(data, "utf-8", "surrogateescape")
    except LookupError as error:
        raise Unreadable(f"its coding line names `{declared}`, which is no text encoding") from error
    except UnicodeError as error:
        raise Unreadable(f"it is not valid {getattr(error, 'encoding', declared)}") from error
    return text, encoding.codec_info.name


def _coding_line(data: bytes) -> str:
    import tokenize

    # Only the name is wanted; tokenize would also refuse a stray byte in these lines.
    lines = (line.decode("ascii", "replace").encode() for line in data.split(b"\n", 2)[:2])
    try:
        return tokenize.detect_encoding(lines.__next__)[0]
    except SyntaxError as error:
        raise Unreadable(f"its coding line names an {error.msg}") from error
