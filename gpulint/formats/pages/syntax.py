"""Finds a page's blocks of code."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from gpulint.files.source import Source
from gpulint.files.spans import Span

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_RST_BLOCK = (
    r"(?m)^(?P<indent>[ \t]*+)(?:\.\. +(?:code|code-block|sourcecode)::[ \t]*(?P<language>\S*).*|(?!\.\. ).*::[ \t]*)\n"
    r"(?:(?P=indent)[ \t]+:[\w-]+:.*\n)*+(?:[ \t]*\n)++(?P<code>(?:(?:(?P=indent)[ \t]+\S.*|[ \t]*)(?:\n|\Z))++)"
)
_BARE_FENCE = r"\n {0,3}```+\n"
# Prose and the plainest fences, up to a line that starts at the margin after an empty one. No list is open there.
_PLAIN_FENCE = r"```[^`\n]*+\n(?:(?![ \t]*```).*+\n)*+```\n"
_CLOSED_PARTS = rf"(?:(?:{_PLAIN_FENCE}|(?!.*(?:```|~~~)).++\n|\n++(?=\s))*+\n++(?=\S))*+"
_INDENTED_FENCE = r"(?m)^[ \t]+(```+|~~~+)(.*)\n((?:.*\n)*?)[ \t]+\1"


class Block(NamedTuple):
    """`span` is its whole lines. `language` is in lower case, and "" if none is given."""

    language: str
    span: Span


def parse(source: Source, wanted: Sequence[int] = ()) -> list[Block]:
    """With `wanted` offsets, in order, the blocks before the first and after the last may be left out."""
    if source.path.lower().endswith(".rst"):
        return list(_in_rst(source))
    # The text may be cut where no block goes on, since what lies beyond does not change a block of Markdown.
    closed = re.compile(_CLOSED_PARTS).match(source.text, 0, wanted[0]) if wanted else None
    fence = re.compile(_BARE_FENCE).search(source.text, wanted[-1]) if wanted else None
    begin, cut = closed.end() if closed else 0, fence.end() if fence else len(source.text)
    blocks = list(_in_markdown(source, begin, cut))
    if fence and any(end >= cut for _, _, end in blocks):
        blocks = list(_in_markdown(source, begin, len(source.text)))
    return [block for info, start, end in blocks for block in _unwrapped(info, source, start, end)]


def _in_rst(source: Source) -> Iterator[Block]:
    for match in re.finditer(_RST_BLOCK, source.text):
        yield Block((match["language"] or "").lower(), source.span(*match.span("code")))


@cache
def _markdown() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # With HTML off, a fence right under `<details>` or a component of MDX is still a fence.
    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join"])


def _in_markdown(source: Source, begin: int, cut: int) -> Iterator[tuple[str, int, int]]:
    """Of each block between two starts of lines: what follows its fence, its start and its end."""
    starts = [*source.line_starts[source.position(begin)[0] - 1 :], len(source.text)]
    comments = [match.span() for match in re.finditer(r"(?s)<!--.*?(?:-->|\Z)", source.text)]
    for token in _markdown().parse(source.text[begin:cut]):
        if token.type not in ("fence", "code_block") or not token.map:
            continue
        first = token.map[0] + (token.type == "fence")
        start, end = starts[first], starts[first + len(re.findall(r".*\n|.+", token.content))]
        if not any(opened < start < closed for opened, closed in comments):
            yield token.info, start, end


def _unwrapped(info: str, source: Source, start: int, end: int) -> Iterator[Block]:
    """MkDocs indents the fences under a tab, which makes one literal block of them."""
    inner = list(re.compile(_INDENTED_FENCE).finditer(source.text, start, end)) if not info else []
    for match in inner:
        yield Block(_language(match[2]), source.span(*match.span(3)))
    if not inner:
        yield Block(_language(info), source.span(start, end))


def _language(info: str) -> str:
    named = re.search(r"(?!code)\b[a-z][\w-]*", info.lower().replace("{code-block}", ""))
    return named[0] if named else ""
