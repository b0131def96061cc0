"""Dockerfile instructions, with the place of every character."""

from __future__ import annotations

import io
import json
import re
from functools import cache
from typing import NamedTuple

from gpulint.files.limits import Unreadable
from gpulint.files.source import Source
from gpulint.files.spans import Span
from gpulint.model.text import Text

KEYWORDS = frozenset(
    {"FROM", "RUN", "CMD", "LABEL", "MAINTAINER", "EXPOSE", "ENV", "ADD", "COPY", "ENTRYPOINT", "VOLUME", "USER"}
    | {"WORKDIR", "ARG", "ONBUILD", "STOPSIGNAL", "HEALTHCHECK", "SHELL"}
)
_HEAD = re.compile(r"""(\S*)\s*((?:--\w(?:"[^"]*"|'[^']*'|\S)*+\s*)*+)""")
_TEMPLATE = r"\{\{|\{%|<%|^#include|^INCLUDE|^\s*[$@%]"


class Heredoc(NamedTuple):
    name: str
    body: Text
    expands: bool


class Instruction(NamedTuple):
    """`arguments` has its continuations joined and the comments between them removed."""

    keyword: str
    span: Span
    flags: list[Text]
    arguments: Text
    heredocs: list[Heredoc]

    @property
    def extent(self) -> Span:
        """The instruction with the bodies of its heredocs."""
        return self.span._replace(end=self.heredocs[-1].body.span.end) if self.heredocs else self.span

    @property
    def trigger(self) -> Instruction:
        """The instruction that follows ONBUILD."""
        return _instruction(self.arguments, self.heredocs)

    def exec_form(self) -> list[Text] | None:
        """The strings of `["a", "b"]`, or None for the shell form."""
        try:
            values = json.loads(self.arguments.chars) if self.arguments.chars.startswith("[") else None
        except (ValueError, RecursionError):
            return None
        if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
            return None
        written = self.arguments.find_all(r'"((?:[^"\\]|\\.)*)"', 1)
        return [text.rewritten(value) for text, value in zip(written, values, strict=True)]


class Dockerfile(NamedTuple):
    escape: str
    instructions: list[Instruction]


def parse(source: Source) -> Dockerfile:
    """Raises `Unreadable`."""
    from dockerfile_parse import DockerfileParser

    lines = source.text.split("\n")
    escape = _escape_character(lines)
    continuation = re.compile(rf"(?<!{re.escape(escape)}){re.escape(escape)}[ \t]*$")
    contents = [None if _is_skipped(line) else continuation.sub("", line) if escape in line else line for line in lines]
    plain, heredocs = _simplify(source, lines, contents)
    instructions = []
    for entry in DockerfileParser(fileobj=io.BytesIO("\n".join(plain).encode("utf-8", "replace"))).structure:
        numbers = range(entry["startline"], min(entry["endline"] + 1, len(lines)))
        text = Text.join(
            Text.written(content, source.path, source.line_starts[number])
            for number in numbers
            if (content := contents[number]) is not None
        ).strip()
        instruction = _instruction(text, heredocs.get(entry["startline"], []))
        if instruction.keyword not in KEYWORDS and not re.search(_TEMPLATE, source.text, re.MULTILINE):
            raise Unreadable(f"`{instruction.keyword[:40]}` is not a Dockerfile instruction", instruction.span.start)
        instructions.append(instruction)
    return Dockerfile(escape, instructions)


def split_words(text: Text, escape: str) -> list[Text]:
    """Splits at spaces outside quotes and `${}`. Quotes and escapes stay in the words."""
    return list(text.find_all(_word(escape)))


@cache
def _word(escape: str) -> str:
    mark = re.escape(escape)
    return rf"""(?:{mark}.|"(?:[^"{mark}]|{mark}.)*+"|'[^']*+'|\$\{{[^{{}}]*+\}}|\S)++"""


def shell_form(run: Instruction) -> Text:
    """What a RUN hands to its shell, with its heredocs."""
    parts = [_with_heredoc_last(run.arguments), Text.derived("\n", run.span.at_end())]
    for heredoc in run.heredocs:
        parts += (heredoc.body, Text.derived(f"{heredoc.name}\n", heredoc.body.span.at_end()))
    return Text.join(parts)


def _with_heredoc_last(line: Text) -> Text:
    """`<<EOF bash -e` as `bash -e <<EOF`, which is the order that the shell's grammar knows."""
    match = re.match(r"(<<\S+)(\s+)([^|&;<]+)", line.chars)
    return Text.join([*(line.group(match, part) for part in (3, 2, 1, 2)), line[match.end() :]]) if match else line


def _escape_character(lines: list[str]) -> str:
    for line in lines:
        directive = re.fullmatch(r"(?i)\s*#\s*(syntax|escape|check)\s*=\s*(\S.*)", line)
        if not directive:
            break
        if directive[1].lower() == "escape":
            return "`" if directive[2].strip() == "`" else "\\"
    return "\\"


def _is_skipped(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _simplify(
    source: Source, lines: list[str], contents: list[str | None]
) -> tuple[list[str], dict[int, list[Heredoc]]]:
    """The same number of lines, in the subset that dockerfile-parse reads as BuildKit does, and the heredocs.

    It knows no heredocs, ends an instruction at a blank line, and drops one that is continued on the last line.
    `contents` are the lines without their continuation signs, and None for comments and blank lines.
    """
    plain: list[str] = []
    heredocs = {}
    open_parts: list[str] = []
    first = 0
    # Where each text stands last, so that a `<<` that is no heredoc costs no search.
    last_seen = {line.strip(): number for number, line in enumerate(lines)}
    while len(plain) < len(lines):
        line, content = lines[len(plain)], contents[len(plain)]
        if content is None:
            plain.append("\\" if open_parts else "")
            continue
        first = first if open_parts else len(plain)
        open_parts.append(content)
        plain.append("_ _" if content == line else "_ \\")
        if content == line:
            heredocs[first] = _read_heredocs(source, lines, plain, "".join(open_parts), last_seen)
            open_parts = []
    return [*plain, "_" if open_parts else "", ""], heredocs


def _read_heredocs(
    source: Source, lines: list[str], plain: list[str], instruction: str, last_seen: dict[str, int]
) -> list[Heredoc]:
    if "<<" not in instruction or not re.match(r"(?i)\s*(ONBUILD\s+)?(RUN|COPY|ADD)\s", instruction):
        return []
    heredocs = []
    for word in re.findall(r"""(?:\\.|"(?:[^"\\]|\\.)*+"|'[^']*+'|<<-?\s+(?=["'A-Za-z_])|\S)++""", instruction):
        marker = re.fullmatch(r"""\d*<<(-?)\s*(["']?)\\?([^<\s"']+)\2""", word)
        if not marker:
            continue
        start = len(plain)
        rest = range(start, last_seen.get(marker[3], 0) + 1)
        ends = (n for n in rest if (lines[n].lstrip("\t") if marker[1] else lines[n]) == marker[3])
        end = next(ends, None)
        if end is None:
            # Trailing spaces are invisible, so what the author meant is read.
            end = next((n for n in rest if lines[n].strip() == marker[3]), None)
        if end is None and re.search(r"\(\(|<<\s", instruction):
            continue
        if end is None:
            raise Unreadable(f"the heredoc `{marker[3]}` is never closed", source.line_starts[start - 1])
        offset = source.line_starts[start]
        body = Text.written(source.text[offset : source.line_starts[end]], source.path, offset)
        heredocs.append(Heredoc(marker[3], body, not marker[2] and "\\" not in word))
        plain += [""] * (end + 1 - start)
    return heredocs


def _instruction(text: Text, heredocs: list[Heredoc]) -> Instruction:
    head = _HEAD.match(text.chars)
    assert head
    flags = split_words(text.group(head, 2), "\\") if head[2] else []
    return Instruction(head[1].upper(), text.span, flags, text[head.end() :], heredocs)
