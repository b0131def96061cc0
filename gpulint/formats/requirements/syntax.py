"""Requirements files, and single requirements."""

from __future__ import annotations

import re
from typing import NamedTuple

from gpulint.files.source import Source
from gpulint.model.packages.installs import Constraint
from gpulint.model.text import UNKNOWN, Text

_PLAIN = re.compile(r"([A-Za-z0-9][\w-]*+)(?:([=!~<>]=|[<>])([\d.*]++))?")


class Requirement(NamedTuple):
    """`text` runs from the name to the end of the versions or the URL; the marker is outside it."""

    text: Text
    name: Text
    extras: tuple[Text, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    url: Text | None = None
    marker: Text | None = None


def parse(source: Source) -> list[Text]:
    """The lines that say something, with continuations joined and comments removed."""
    lines: list[Text] = []
    parts: list[Text] = []
    for line in Text.written(source.text, source.path, 0).find_all(r"(?m)^.*$"):
        comment = re.search(r"(?:^|(?<=\s))#", line.chars)
        is_continued = not comment and line.chars.endswith("\\")
        parts.append(line[: comment.start()] if comment else line[:-1] if is_continued else line)
        if not is_continued:
            lines.append(Text.join(parts).strip())
            parts = []
    lines += [Text.join(parts).strip()] if parts else []
    return [line for line in lines if line.chars]


def parse_requirement(text: Text) -> Requirement | None:
    """None for a folder, or for anything else that names no package.

    Unlike `packaging`, this keeps places and takes unknown pieces.
    """
    if plain := _PLAIN.fullmatch(text.chars):
        pins = (Constraint(plain[2], text.group(plain, 3)),) if plain[2] else ()
        return Requirement(text, text.group(plain, 1), (), pins)
    text = text.strip()
    is_url = re.search(r"://|\.whl\b|\.tar\.gz\b", text.chars)
    separator = re.search(r"\s;|;\s" if is_url else ";", text.chars)
    marker = text[separator.end() :].strip() if separator else None
    text = text[: separator.start()].strip() if separator else text
    named = re.match(rf"([A-Za-z0-9{UNKNOWN}][\w.{UNKNOWN}-]*+)\s*(?:\[([^\]]*)\])?\s*", text.chars)
    rest = text[named.end() :] if named else text
    if not named or (is_url and not rest.chars.startswith("@")):
        return _from_location(text, marker)
    name = text.group(named, 1)
    extras = tuple(text.group(named, 2).find_all(r"[^\s,]+")) if named[2] else ()
    if rest.chars.startswith("@"):
        return Requirement(text, name, extras, (), rest[1:].strip(), marker)
    clause = r"(===|[=!~<>]=|[<>])\s*([^\s,()<>=]+)"
    if re.sub(rf"{clause}|[\s,(){UNKNOWN}]", "", rest.chars):
        return None
    constraints = [Constraint(match[1], rest.group(match, 2)) for match in re.finditer(clause, rest.chars)]
    if not constraints and not rest.is_known:
        constraints = [Constraint("==", rest)]
    return Requirement(text, name, extras, tuple(constraints), None, marker)


def _from_location(text: Text, marker: Text | None) -> Requirement | None:
    """A wheel, an archive or a repository, whose name can be read off its address."""
    if wheel := re.search(r"(?:^|/)([A-Za-z][\w.]*)-([^-/]*)(?:-[^/]*)?(?:\.whl|\.tar\.gz)\b", text.chars):
        version = text.group(wheel, 2)
        is_exact = re.match(r"\d[^*]*$", version.chars)
        return Requirement(
            text, text.group(wheel, 1), (), (Constraint("==", version),) if is_exact else (), text, marker
        )
    name = text.search(r"[#&]egg=([\w.-]+)", 1) or text.search(r"^git\+.*?/([\w-]+)(?:\.git)?/?(?:[@#][^@]*)?$", 1)
    return Requirement(text, name, (), (), text, marker) if name else None
