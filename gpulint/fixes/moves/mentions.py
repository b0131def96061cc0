"""Finds where a text names a file: in full, or by a glob or a variable."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gpulint.files.source import Source
from gpulint.formats import registry
from gpulint.model.text import UNKNOWN

# What stands for other text in shell, Make, workflows, templates, format strings and globs.
_VARIABLE = (
    r"""\$?\{\{.*?\}\}|"?\$\{[^}\n]*\}(?:"(?=[\w./-]))?|"?\$\((?:[^()\n]|\([^()\n]*\))*\)(?:"(?=[\w./-]))?"""
    r"""|"?\$+(?:\w+|[*@<])(?:"(?=[\w./-]))?|\{[^{}\s]*\}|%\w+%|%\(\w+\)s|%s?|["'] *\+ *[\w.]+(?: *\+ *["'])?"""
)
_HOLE = rf"{_VARIABLE}|\*+|\?|\[[\w!^-]+\](?!\()"
_WORD = rf"(?:{_HOLE}|://|\\(?![ntr])|[\w.+/-])+"
_LITERAL = re.compile(r"[\w.+-]+/?")
# How far from a hit a word may reach. It keeps a minified file linear.
_REACH = 300


class CannotMove(Exception):
    """Something would break that no edit can mend."""


class Mention(NamedTuple):
    """A file's name at `start`. `prefix` is the folder written before it, with `UNKNOWN` for each variable."""

    source: Source
    start: int
    name: str
    prefix: str

    @property
    def before(self) -> str:
        """The line up to the name."""
        return self.source.text[max(self.source.line_start(self.start), self.start - _REACH) : self.start]


def is_prose(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    is_document = name.endswith((".md", ".mdx", ".rst", ".adoc", ".html")) or name.startswith("readme")
    return is_document or (name.endswith(".txt") and registry.kind_of(path) is None)


def mentions(source: Source, name: str) -> Iterator[Mention]:
    """Longer names that contain this one are left out."""
    text = source.text
    if is_prose(source.path) and name.isascii():
        # Chinese and Japanese put no space around a name.
        text = re.sub("[\u2e80-\ud7ff](?!/)", " ", text)
    for match in re.finditer(rf"{re.escape(name)}(?![\w+~/-]|\.\w)", text):
        before = text[max(0, match.start() - _REACH) : match.start()].rpartition("\n")[2]
        # The letter keeps the last word going up to where the name starts.
        word = _masked(re.findall(_WORD, before + "x")[-1])
        if not word.endswith("x") or before.endswith("${"):
            continue
        prefix = word[:-1].replace("\\", "/")
        prefix = _without_flag(prefix, before[: len(before) - len(prefix)])
        if is_prose(source.path) and before.endswith("*"):
            prefix = prefix.removeprefix(UNKNOWN)
        # What ends in a variable is a pattern, and what ends in a letter is another name.
        if not prefix or prefix.endswith("/"):
            yield Mention(source, match.start(), name, prefix)


def patterns(source: Source, name: str, is_build_file: bool) -> Iterator[str]:
    """The folder of each glob or computed name that can stand for `name`, as in `Mention.prefix`."""
    parts = re.findall(r"[^\W\d_]+", name) or [name]
    stem = name.rpartition(".")[0] if name.endswith((".sh", ".txt", ".in")) else name
    needles = {part for part in parts if is_build_file or part in stem}
    # A pattern that starts with a literal is searched for much faster.
    needle = "|".join(rf"{part}(?<![a-z]{part})(?![a-z])" for part in sorted(needles))
    done = 0
    for hit in re.finditer(needle, source.text):
        # What a pattern spells out has to be a part of the name.
        spelled = _LITERAL.match(source.text, hit.start(), hit.start() + _REACH)
        if hit.start() < done or (spelled and spelled[0] not in name):
            continue
        before = source.text[max(0, hit.start() - _REACH) : hit.start()].rpartition("\n")[2]
        after = source.text[hit.start() : hit.start() + _REACH].partition("\n")[0]
        done = hit.start() + (len(after) if len(after) < _REACH else _REACH // 2)
        line = before + after
        if is_prose(source.path):
            # Emphasis and questions are no globs.
            line = re.sub(r"\*\*(?!/)|\?", " ", re.sub(r"(?<![\w./*])\*([\w.-]+)\*", r"\1", line))
        elif line.lstrip().startswith("#"):
            continue
        # `find -name` looks at every depth.
        for word in _words(re.sub(r"-i?name +\S+", "", line)):
            folder, slash, last = _without_flag(word, "").rpartition("/")
            literal = last.replace(UNKNOWN, "")
            if UNKNOWN in last and any(part in literal for part in needles) and _can_be(last, name):
                yield folder + slash


def is_put_together(source: Source, name: str) -> bool:
    """Whether code may build the name from its stem and its suffix, or pick the file by how its name starts."""
    if is_prose(source.path):
        return False
    stem, _, suffix = map(re.escape, name.rpartition("."))
    has_stem = stem and re.search(rf"{stem}(?<![\w.-]{stem})(?![\w.-])", source.text)
    has_suffix = has_stem and re.search(rf"""(?:{_VARIABLE}|["'])\.{suffix}\b|["']\.["']\.join""", source.text)
    starts = re.findall(r"""\((?i:(?<=startswith\()|(?<=starts_with\())\(*["']([\w.-]{4,})""", source.text)
    return bool(has_suffix) or name.startswith(tuple(starts))


def _words(line: str) -> Iterator[str]:
    for word in re.findall(_WORD, line):
        # `**/` matches at any depth, so it still matches afterwards.
        if not word.startswith("**/") and re.search(_HOLE, word):
            yield _masked(word)
            for inner in re.findall(r"\$[({](.*)", word):
                yield from _words(inner)


def _masked(word: str) -> str:
    return re.sub(f"(?:{_HOLE})+", UNKNOWN, word)


def _without_flag(word: str, before: str) -> str:
    """Drops the `-r` of `-rrequirements.txt`, the `-` of `${V:-name}` and the `n` of an escaped line break."""
    return re.sub(r"^[ntr]" if before.endswith("\\") else r"^-[frc]?", "", word)


def _can_be(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, pattern.split(UNKNOWN, 5))), name))
