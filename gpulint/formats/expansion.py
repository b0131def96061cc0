"""Variables and quotes in a word, as a shell, a Dockerfile and Compose expand them."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from gpulint.files import limits
from gpulint.files.spans import Link, Span, made
from gpulint.model.text import Text


class Reference(NamedTuple):
    name: str
    span: Span
    has_default: bool


class Dialect(NamedTuple):
    escape: str = "\\"
    has_quotes: bool = True
    # Compose writes a literal dollar as `$$`.
    doubles_dollar: bool = False


SHELL = Dialect()
HEREDOC = Dialect(has_quotes=False)
COMPOSE = Dialect("", has_quotes=False, doubles_dollar=True)

# Parts of a shell pattern that `fnmatch` would misread: extended globs, `[^a]` and `[[:digit:]]`.
UNREAD_PATTERN = r"[@+!?*]\(|\[\^|\[:"
_SIGNS = re.compile(r"""[(){}"'`\\]""")
_NO_SIGNS = r"""[^(){}"'`\\]*+"""
_BRACKETS = rf"\({_NO_SIGNS}\)|\{{{_NO_SIGNS}\}}"
_PLAIN_ENCLOSURE = re.compile(rf"""{_BRACKETS}|'[^']*+'|"(?:[^"\\`$]++|\$(?:{_BRACKETS}|(?![({{])))*+\"""")
_ANY_REFERENCE = re.compile(r"\$(\{[#!]?)?(\w+)")
_QUOTED_OPERAND = re.compile(r"""\$\{\w+:?([-=+])("[^"]*"|'[^']*')\}""")
_ONE_FIELD = re.compile(r"\S+")
_IN_BRACES = re.compile(r"([A-Za-z_]\w*|\d+|[@*])(?:\[[@*0]\])?(:?[-=+?]|##?|%%?|//?|\^\^|,,|:|$)")
_TOKENS = re.compile(r"\s+|\S+")
_PLAIN_REFERENCE = re.compile(r"\{([A-Za-z_]\w*)\}|[A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!]")

# A part of a word, and whether a shell splits it at spaces.
_Part = tuple[Text, bool]


class Expander:
    """`lookup` gives a variable's value, or None if nothing sets it. An unset variable is unknown, never empty.

    `substitute` gives the output of `$(code)`. `assign` is told of `${name:=value}`.
    """

    def __init__(
        self,
        lookup: Callable[[Reference], Text | None],
        note_use: Callable[[Text, Span], None],
        dialect: Dialect = SHELL,
        substitute: Callable[[Text], Text | None] | None = None,
        assign: Callable[[str, Text], None] | None = None,
    ) -> None:
        self._lookup = lookup
        self._note_use = note_use
        self._dialect = dialect
        self._substitute = substitute
        self._assign = assign
        self._special = _any_of("$" + dialect.escape + "\"'" * dialect.has_quotes + "`" * bool(substitute))
        self._depth = 0

    def word(self, written: Text) -> Text:
        """The value, not split. Raises `Unreadable` past a limit."""
        if not self._special.search(written.chars):
            return written
        return self._joined(written).bounded()

    def fields(self, written: Text) -> list[Text]:
        """The arguments that a shell makes of one word."""
        if not self._special.search(written.chars):
            return [written]
        fields: list[list[Text]] = [[]]
        is_quoted = written.chars[0] in "\"'" or written.chars[-1] in "\"'"
        for part, is_split in self._parts(written, False):
            if not is_split or _ONE_FIELD.fullmatch(part.chars):
                if part.chars or is_quoted:
                    fields[-1].append(part)
                continue
            for token in _TOKENS.finditer(part.chars):
                if token[0].isspace():
                    fields.append([])
                else:
                    fields[-1].append(part.group(token))
        return [Text.join(field, is_last=True).bounded() for field in fields if field]

    def _joined(self, written: Text) -> Text:
        return Text.join([part for part, _ in self._parts(written, False)])

    def _parts(self, written: Text, in_quotes: bool) -> list[_Part]:
        chars, search = written.chars, self._special.search
        if not (match := search(chars)):
            return [(written, False)]
        self._depth += 1
        try:
            if self._depth > limits.NESTING // 2:
                raise limits.too_deep(written.use.start)
            parts: list[_Part] = []
            at = length = 0
            while match:
                start, known = match.start(), len(parts)
                if start > at:
                    parts.append((written.part(at, start), False))
                at = self._add_special(parts, written, start, in_quotes)
                if (match := search(chars, at)) and (length := length + _length(parts[known:])) > limits.VALUE_CHARS:
                    Text.join([part for part, _ in parts]).bounded()
            if at < len(chars):
                parts.append((written.part(at, len(chars)), False))
            return parts
        finally:
            self._depth -= 1

    def _add_special(self, parts: list[_Part], written: Text, at: int, in_quotes: bool) -> int:
        """Gives the index at which plain text goes on."""
        chars = written.chars
        char, following = chars[at], chars[at + 1 : at + 2]
        if char == "$":
            value, end = self._dollar(written, at, in_quotes)
            is_whole = in_quotes or following == "'" or _is_quoted_operand(written, at, end, value)
            parts.append((value, not is_whole))
            return end
        if char == self._dialect.escape:
            is_literal = (in_quotes or not self._dialect.has_quotes) and following not in f'$`"\n{char}'
            start, end = (at, at + 1) if is_literal or not following else (at + 1 + (following == "\n"), at + 2)
            parts.append((written.part(start, end), False))
            return end
        if char == "'" and in_quotes:
            parts.append((written.part(at, at + 1), False))
            return at + 1
        end = _closing(chars, at, self._dialect.escape)
        inner = written.part(at + 1, end)
        if char == "`":
            parts.append((self._output(inner, written.part(at, end + 1)), not in_quotes))
        else:
            parts += [(inner, False)] if char == "'" else self._parts(inner, True)
        return end + 1

    def _dollar(self, written: Text, at: int, in_quotes: bool) -> tuple[Text, int]:
        chars = written.chars
        following = chars[at + 1 : at + 2]
        if following == "$" and self._dialect.doubles_dollar:
            return written[at + 1 : at + 2], at + 2
        if name := _PLAIN_REFERENCE.match(chars, at + 1):
            span = written.part(at, end := name.end()).use
            return self._value(name[1] or name[0], span, False) or Text.unknown(span), end
        if following == "{" or (following == "(" and not self._dialect.doubles_dollar):
            end = _closing(chars, at + 1, self._dialect.escape)
            whole, inner = written.part(at, end + 1), written.part(at + 2, end)
            return self._braces(inner, whole.use) if following == "{" else self._output(inner, whole), end + 1
        if following == "'" and self._substitute and not in_quotes:
            quoted = re.compile(r"(?s)'(?:[^'\\]|\\.)*+").match(chars, at + 1)
            end = quoted.end() if quoted else len(chars)
            inner = written[at + 2 : end]
            return inner.rewritten(inner.chars.replace("\\n", "\n").replace("\\t", "\t").replace("\\'", "'")), end + 1
        return written[at : at + 1], at + 1

    def _output(self, code: Text, whole: Text) -> Text:
        is_arithmetic = code.chars.startswith("(") and code.chars.endswith(")")
        for name in re.findall(r"[A-Za-z_]\w*", code.chars) if is_arithmetic else ():
            self._value(name, whole.use, True)
        output = self._substitute(code) if self._substitute and not is_arithmetic else None
        return output or Text.unknown(whole.use)

    def _value(self, name: str, span: Span, has_default: bool) -> Text | None:
        value = self._lookup(made(Reference, (name, span, has_default)))
        if value is None:
            return None
        self._note_use(value, span)
        return value.through(made(Link, (span, f"`{name}` is used here")))

    def _braces(self, inner: Text, whole: Span) -> Text:
        unknown = Text.unknown(whole)
        match = _IN_BRACES.match(inner.chars)
        if not match:
            other = re.match(r"[#!]?([A-Za-z_]\w*)", inner.chars)
            value = self._value(other[1], whole, False) if other else None
            is_length = value and value.is_known and re.fullmatch(r"#\w+", inner.chars)
            return Text.derived(str(len(value.chars)), whole) if value and is_length else unknown
        name, operator = match[1], match[2]
        action = operator.lstrip(":")
        value = self._value(name, whole, action in ("-", "="))

        def operand() -> Text:
            return self._joined(inner[match.end() :])

        is_unset = value is None or (operator[:1] == ":" and value.chars == "")
        if action in ("-", "=") and is_unset:
            default = operand()
            if action == "=" and self._assign:
                self._assign(name, default)
            return default
        if value is None:
            return unknown
        if action == "+":
            return value if is_unset else operand() if value.chars.strip(unknown.chars) or value.is_known else unknown
        if action in ("-", "=", "?") or not operator:
            return value
        argument = operand()
        return (
            _transform(value, operator, argument.chars) if value.is_known and argument.is_known else None
        ) or unknown


def _length(parts: list[_Part]) -> int:
    return sum([len(part.chars) for part, _ in parts])


@cache
def _any_of(signs: str) -> re.Pattern[str]:
    return re.compile(f"[{re.escape(signs)}]")


def note_uses(written: Text, variables: Mapping[str, Text], note_use: Callable[[Text, Span], None]) -> None:
    """For text that is not followed: a fix must still know which values it reads."""
    for match in _ANY_REFERENCE.finditer(written.chars):
        if value := variables.get(match[2]):
            end = _closing(written.chars, match.start() + 1, "\\") + 1 if match[1] else match.end()
            note_use(value, written[match.start() : end].use)


def _is_quoted_operand(written: Text, start: int, end: int, value: Text) -> bool:
    """Whether the value is the `"a b"` of `${name:-"a b"}` or `${name:+"a b"}`, which is not split."""
    match = _QUOTED_OPERAND.fullmatch(written.chars, start, end)
    return match is not None and (match[1] == "+" or value.use != written[start:end].use)


def _transform(value: Text, operator: str, argument: str) -> Text | None:
    chars = value.chars
    if len(chars) > 500 or argument.count("*") > 4:
        return None
    if re.search(UNREAD_PATTERN, argument) or (operator[0] != "/" and "\\" in argument):
        return None
    if operator[0] in "#%":
        lengths = range(len(chars), -1, -1) if len(operator) == 2 else range(len(chars) + 1)
        if operator[0] == "#":
            return next((value[n:] for n in lengths if fnmatchcase(chars[:n], argument)), value)
        return next((value[: len(chars) - n] for n in lengths if fnmatchcase(chars[len(chars) - n :], argument)), value)
    if operator[0] == "/":
        old, _, new = argument.partition("/")
        is_plain = old and not re.search(r"[*?[]|^[#%]", old)
        return value.rewritten(chars.replace(old, new, -1 if operator == "//" else 1)) if is_plain else None
    if operator == ":":
        bounds = re.fullmatch(r"(\d{1,4})(?::(\d{1,4}))?", argument)
        return value[int(bounds[1]) :][: int(bounds[2]) if bounds[2] else None] if bounds else None
    return value.rewritten(chars.upper() if operator == "^^" else chars.lower())


def _closing(chars: str, at: int, escape: str) -> int:
    """The index of what closes the quote or bracket at `at`, or the length if nothing does."""
    if plain := _PLAIN_ENCLOSURE.match(chars, at):
        return plain.end() - 1
    closers = {"(": ")", "{": "}"}
    stack = [closers.get(chars[at], chars[at])]
    index = at + 1
    while sign := _SIGNS.search(chars, index):
        index = sign.start()
        char, waiting = sign[0], stack[-1]
        if char == waiting:
            stack.pop()
            if not stack:
                return index
        elif waiting == "'":
            pass
        elif char == escape:
            index += 1
        elif char in closers and (chars[index - 1] == "$" or (char, waiting) == ("(", ")")):
            stack.append(closers[char])
        elif char in "\"'" and waiting in ")}":
            stack.append(char)
        index += 1
    return len(chars)
