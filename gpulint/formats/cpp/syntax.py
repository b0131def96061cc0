"""Blanks the comments and literals of a C++ source, and finds its directives. Any text is accepted."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gpulint.files.searching import compiled

COMMENT_OR_LITERAL = re.compile(
    r"""//(?:[^\n\\]++|\\[ \t]*\n|\\)*+"""
    r"""|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?"""
    r"""|"(?:(?<=\bR")|(?<=\b[LuU]R")|(?<=\bu8R"))([^\s()\\]{0,16})\((?s:.*?)(?:\)\1"|\Z)"""
    r"""|"(?:[^"\\\n]++|\\(?s:.))*+"?"""
    # An apostrophe also separates digits, and stands alone in the prose under `#if 0`.
    r"""|'(?<!\d')(?:\\.[^'\n]{0,8}|[^'\\\n]{1,4})'"""
)
_DIRECTIVE = re.compile(r"#[ \t]*+(\w*+)((?:[^\n\\]++|\\[ \t]*\n|\\)*+)")
_OPENERS = {"if": "{}", "ifdef": "defined({})", "ifndef": "!defined({})"}
_ALTERNATIVES = {"elif": "{}", "elifdef": "defined({})", "elifndef": "!defined({})", "else": "1"}
# No argument list of interest is longer, and an unclosed bracket must not cost the rest of the file each time.
_LONGEST_CALL = 8000


class Directive(NamedTuple):
    """`rest` is where the text after its name starts."""

    name: str
    start: int
    rest: int
    end: int


@dataclass(eq=False, repr=False)
class Branch:
    """One arm of an `#if`. It is taken if its condition holds and that of no earlier arm does."""

    directive: Directive
    condition: str
    earlier: Branch | None
    outer: Branch | None
    end: int


class Macro(NamedTuple):
    """A `#define`, or an `#undef`, which has no body."""

    name: str
    parameters: tuple[str, ...] | None
    body: str | None
    start: int = 0
    end: int = 0


class Include(NamedTuple):
    header: str
    start: int


class Code:
    """`blanked` is the text with spaces for its comments and for what its literals hold, so offsets agree."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.blanked = COMMENT_OR_LITERAL.sub(_blank, text)
        self.directives = [
            Directive(match[1], match.start(), match.start(2), match.end())
            for match in _DIRECTIVE.finditer(self.blanked)
            if not self.blanked[self.blanked.rfind("\n", 0, match.start()) + 1 : match.start()].strip()
        ]
        self._starts = [directive.start for directive in self.directives]
        self.branches: list[Branch] = []
        # Each offset at which the innermost branch changes, and the branch from there on.
        self._changes: list[int] = [0]
        self._innermost: list[Branch | None] = [None]
        for directive in self.directives:
            self._follow(directive)

    def _follow(self, directive: Directive) -> None:
        current = self._innermost[-1]
        if directive.name in _OPENERS:
            current = self._branch(directive, _OPENERS, None, current)
        elif current and directive.name in (*_ALTERNATIVES, "endif"):
            current.end = directive.start
            is_last = directive.name == "endif"
            current = current.outer if is_last else self._branch(directive, _ALTERNATIVES, current, current.outer)
        else:
            return
        self._changes.append(directive.end)
        self._innermost.append(current)

    def _branch(
        self, directive: Directive, forms: dict[str, str], earlier: Branch | None, outer: Branch | None
    ) -> Branch:
        condition = forms[directive.name].format(self._rest(directive).strip())
        self.branches.append(Branch(directive, condition, earlier, outer, len(self.text)))
        return self.branches[-1]

    def _rest(self, directive: Directive) -> str:
        return self.blanked[directive.rest : directive.end].replace("\\", " ")

    def branch_at(self, offset: int) -> Branch | None:
        """The innermost one. The line of an `#elif` counts to what is around the whole `#if`."""
        branch = self._innermost[bisect_right(self._changes, offset) - 1]
        return branch.outer if branch and offset >= branch.end else branch

    def directive_at(self, offset: int) -> Directive | None:
        index = bisect_right(self._starts, offset) - 1
        return self.directives[index] if index >= 0 and offset < self.directives[index].end else None

    @cached_property
    def statements(self) -> str:
        """`blanked`, without the directives too."""
        parts: list[str] = []
        done = 0
        for directive in self.directives:
            parts += (self.blanked[done : directive.start], " " * (directive.end - directive.start))
            done = directive.end
        return "".join([*parts, self.blanked[done:]])

    @cached_property
    def macros(self) -> dict[str, list[Macro]]:
        found: dict[str, list[Macro]] = {}
        for macro in filter(None, map(self.macro_of, self.directives)):
            found.setdefault(macro.name, []).append(macro)
        return found

    def macro_of(self, directive: Directive) -> Macro | None:
        is_macro = directive.name in ("define", "undef")
        match = re.match(r"(?s)\s*(\w+)(?:\(([^)]*)\))?(.*)", self._rest(directive)) if is_macro else None
        if match is None:
            return None
        parameters = None if match[2] is None else tuple(re.findall(r"[\w.]+", match[2]))
        body = match[3].strip() if directive.name == "define" else None
        return Macro(match[1], parameters, body, directive.start, directive.end)

    @cached_property
    def includes(self) -> list[Include]:
        header = re.compile(r"""\s*[<"]([^>"\n]+)""")
        found = (header.match(self.text, line.rest, line.end) for line in self.directives if line.name == "include")
        return [Include(match[1], match.start(1)) for match in found if match]


def _blank(match: re.Match[str]) -> str:
    text = match[0]
    return " " * len(text) if text[0] == "/" or len(text) < 2 else f'"{" " * (len(text) - 2)}"'


def arguments_at(blanked: str, start: int) -> tuple[list[tuple[int, int]], int] | None:
    """If a bracket opens at `start`: the extents of its arguments, and the offset after it."""
    opening = compiled(r"\s*\(").match(blanked, start)
    if opening is None:
        return None
    extents = []
    begin, depth = opening.end(), 1
    # The commas of a short list of template arguments part nothing.
    for token in compiled(r"[][(){},]|<[\w\s:*,]*>(?=\s*[(:{])").finditer(blanked, begin, begin + _LONGEST_CALL):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0 or (depth == 1 and token[0] == ","):
            argument = blanked[begin : token.start()]
            if stripped := argument.strip(" \t\n\\"):
                begin += argument.index(stripped)
                extents.append((begin, begin + len(stripped)))
            begin = token.end()
        if depth == 0:
            return extents, token.end()
    return None
