"""A Python file's tree, walked only where a question leads."""

from __future__ import annotations

import ast
import json
import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

from gpulint.files.limits import Unreadable
from gpulint.files.source import Source
from gpulint.files.spans import Edit, Span
from gpulint.formats.python.syntax import folding
from gpulint.formats.python.syntax import parsing as python
from gpulint.model.notices import UnreadableFile
from gpulint.model.python.gate import may_matter
from gpulint.model.text import Text

N = TypeVar("N", bound=ast.AST)

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Definition: TypeAlias = Function | ast.ClassDef


class Code(NamedTuple):
    """The Python in a file. For a notebook, `cells` gives each code cell's start and end in `text`."""

    path: str
    text: Text
    cells: Sequence[tuple[int, int]] | None = None
    magics: Sequence[Text] = ()

    def edit(self, start: int, end: int, new: str) -> Edit:
        """Replaces offsets `start` to `end` of the text."""
        if self.cells is None:
            return Edit(Span(self.path, start, end), new)
        # An escape such as `\"` is one character of the code, and no edit may split it.
        before, after = self.text[max(0, start - 1) : start], self.text[start : max(end, start + 1)]
        span = after.span
        if start == end:
            span = span.at_start() if before.chars in ("", "\n") else before.span.at_end()
        return Edit(span, json.dumps(new, ensure_ascii=False)[1:-1])


def read_code(path: str, data: bytes) -> Code:
    """Raises `Unreadable`."""
    source = Source(path, data)
    if not path.lower().endswith(".ipynb"):
        return Code(path, Text.written(source.text, path, 0))
    from gpulint.formats.python.syntax import notebook

    parsed = notebook.parse(source)
    return Code(path, parsed.code, [(cell.start, cell.end) for cell in parsed.cells], parsed.magics)


class Syntax:
    """Offsets are in `code`, which for a notebook is not the file's text; spans are always in the file.

    If it is `folded`, functions are parsed only if they are looked into.
    """

    def __init__(self, code: Code, folded: bool = False) -> None:
        self.path = code.path
        self.code = code.text
        self._whole = code
        self.magics = code.magics
        self.is_notebook = code.cells is not None
        self.unchecked: list[UnreadableFile] = []
        text = self._without_broken_cells(code)
        self.root, self._parsed_text = (folding.parse_folded(text), text) if folded else python.parse(text)
        self._parents: dict[ast.AST, ast.AST] = {}
        self._last_asked: ast.AST | None = None
        self._scopes: dict[ast.AST, ast.AST] = {}
        self._children: dict[ast.AST, list[tuple[int, int, ast.AST]]] = {}
        self._walks: dict[tuple[int, ...] | None, list[ast.AST]] = {}
        self._lines_by_word: dict[str, list[int]] = {}
        self._named: dict[tuple[str, ast.AST | None], list[ast.Name | ast.Attribute]] = {}

    def _without_broken_cells(self, code: Code) -> str:
        """Cells run one by one, so a broken one does not stop the others."""
        text = code.text.chars
        for start, end in code.cells or ():
            try:
                python.parse(text[start:end])
            except Unreadable as error:
                if may_matter(text[start:end].encode("utf-8", "replace")):
                    at = code.text[start + error.offset : start + error.offset].span
                    self.unchecked.append(UnreadableFile(at, f"one cell was skipped, because {error.cause}", True))
                text = text[:start] + re.sub(r"[^\n]", " ", text[start:end]) + text[end:]
        return text

    @cached_property
    def is_script(self) -> bool:
        code = self.code.chars
        return ("__main__" in code or "setup(" in code) and bool(re.search(_SCRIPT, "\n" + code))

    def note_limit(self, node: ast.AST, cause: str) -> None:
        """Only the first place that meets a limit is noted."""
        if all(noted.cause != cause for noted in self.unchecked):
            self.unchecked.append(UnreadableFile(self.span(node).at_start(), cause, is_partial=True))

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate([len(line) + 1 for line in self._parsed_text.split("\n")], initial=0))

    def line_of(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def _offset(self, line: int, utf8_column: int) -> int:
        start = self._line_starts[line - 1]
        text = "" if self._parsed_text.isascii() else self._parsed_text[start : self._line_starts[line] - 1]
        return start + (utf8_column if text.isascii() else len(text.encode()[:utf8_column].decode(errors="ignore")))

    def extent(self, node: Any) -> tuple[int, int]:
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def written(self, node: ast.AST) -> Text:
        """The node's source text."""
        return self.code[slice(*self.extent(node))]

    def span(self, node: ast.AST) -> Span:
        # Python 3.11 misplaces what stands in an f-string that has several lines or parts.
        outer = self.f_string_around(node)
        is_misplaced = outer and isinstance(node, ast.expr) and not self._is_well_placed(node)
        return self.written(outer if outer and is_misplaced else node).span

    def f_string_around(self, node: ast.AST) -> ast.JoinedStr | None:
        """The outermost one."""
        return next((above for above in [*self.ancestors(node)][::-1] if isinstance(above, ast.JoinedStr)), None)

    def _is_well_placed(self, node: ast.expr) -> bool:
        try:
            return ast.dump(ast.parse(f"({self.written(node).chars})", mode="eval").body) == ast.dump(node)
        except (SyntaxError, ValueError, IndexError):
            return False

    def edit(self, start: int, end: int, new: str) -> Edit:
        """Replaces offsets `start` to `end` of the code."""
        return self._whole.edit(start, end, new)

    def nodes(self, kind: type[N] | tuple[type[N], ...], lines: Iterable[int] | None = None) -> list[N]:
        """The nodes of a kind that cover any of these lines, outer before inner. No lines means all, which is slow."""
        key = None if lines is None else tuple(sorted(set(lines)))
        if key not in self._walks:
            self._walks[key] = self._walk(key)
        return [node for node in self._walks[key] if isinstance(node, kind)]

    def _walk(self, lines: Sequence[int] | None, until: ast.AST | None = None, start: Any = None) -> list[ast.AST]:
        """From the root, or from `start`. It may stop once the parent of `until` is known."""
        if lines is not None and not lines:
            return []
        found = []
        pending: list[ast.AST] = [start or self.root]
        lowest, highest = (lines[0], lines[-1]) if lines else (0, sys.maxsize)
        known = self._children
        while pending:
            found.append(node := pending.pop())
            if type(node) in _LEAVES:
                continue
            if (children := known.get(node)) is None:
                if until in self._parents:
                    break
                if isinstance(node, folding.FunctionDef) and highest < node.lineno:
                    children = self._read_children(node, ["decorator_list"])
                else:
                    children = known[node] = self._read_children(node, _with_nodes(node._fields))
            for first, last, child in children:
                if first <= highest and last >= lowest and (not lines or lines[bisect_left(lines, first)] <= last):
                    pending.append(child)
        return found

    def _read_children(self, node: ast.AST, fields: list[str]) -> list[tuple[int, int, ast.AST]]:
        """Each child with its first and last line, the last child first. Many walks pass the same way."""
        children: list[tuple[int, int, ast.AST]] = []
        parents = self._parents
        has_true_lines = type(node) not in _F_STRING
        for field in fields:
            value: Any = getattr(node, field)
            for child in value if type(value) is list else (value,):
                kind = type(child)
                if kind in _WITH_LINES and has_true_lines:
                    children.append((child.lineno, child.end_lineno, child))
                elif isinstance(child, DEFINITIONS):
                    children.append((first_line(child), child.end_lineno or 0, child))
                elif isinstance(child, ast.AST):
                    children.append((0, sys.maxsize, child))
                else:
                    continue
                parents[child] = node
        children.reverse()
        return children

    def parent(self, node: ast.AST) -> ast.AST | None:
        if (known := self._parents.get(node)) or node is self.root:
            return known
        line = getattr(node, "lineno", None)
        if line := line or next((inner.lineno for inner in ast.walk(node) if hasattr(inner, "lineno")), None):
            self._walk([line], node, self._statement_near(line))
            if node not in self._parents:
                self._walk([line], node)
        if node not in self._parents:
            self._walk(None)
        self._last_asked = node
        return self._parents.get(node)

    def _statement_near(self, line: int) -> ast.AST | None:
        """One with that line, around the node that was last asked about. The next is mostly close to it."""
        near = self._last_asked
        while near and not (isinstance(near, ast.stmt) and near.lineno <= line <= (near.end_lineno or 0)):
            near = self._parents.get(near)
        return near

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while parent := self.parent(node):
            yield parent
            node = parent

    def statement(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            parent = self.parent(node)
            assert parent
            node = parent
        return node

    def function_with(self, line: int) -> Function | None:
        """The function or method whose body has that line, unless it is a nested one. Nothing is parsed for this."""
        node: ast.AST = self.root
        while isinstance(node, (ast.Module, ast.ClassDef)) and (at := bisect_right(node.body, line, key=first_line)):
            node = node.body[at - 1]
        if not isinstance(node, FUNCTIONS):
            return None
        first = node.body_line if isinstance(node, folding.FunctionDef) else node.body[0].lineno + 1
        return node if first <= line <= (node.end_lineno or 0) else None

    def block_of(self, statement: ast.AST) -> list[ast.stmt]:
        """The statements that it stands among."""
        parent = self.parent(statement)
        block: list[ast.stmt] = []
        for field in ("body", "orelse", "finalbody"):
            if (block := getattr(parent, field, [])) and start_of(statement) <= start_of(block[-1]):
                break
        return block

    def call_taking(self, node: ast.AST) -> tuple[ast.Call, int | str] | None:
        """The call that has the node as an argument, and the argument's position or keyword."""
        parent = self.parent(node)
        if isinstance(parent, ast.keyword) and isinstance(call := self.parent(parent), ast.Call):
            return call, parent.arg or "**"
        if isinstance(parent, ast.Call) and isinstance(node, ast.expr) and node in parent.args:
            return parent, parent.args.index(node)
        return None

    def scope(self, node: ast.AST) -> ast.AST:
        """The function, lambda, class or module whose body runs the node. Defaults and decorators run outside."""
        if node not in self._scopes:
            self._scopes[node] = self._find_scope(node)
        return self._scopes[node]

    def _find_scope(self, node: ast.AST) -> ast.AST:
        child = node
        while above := self._parents.get(child) or self.parent(child):
            if isinstance(above, ast.Lambda) and child is above.body:
                return above
            if isinstance(above, DEFINITIONS) and isinstance(child, ast.stmt):
                return above
            child = above
        return self.root

    def lines_holding(self, chars: str) -> list[int]:
        return [self.line_of(found.start()) for found in re.finditer(re.escape(chars), self.code.chars)]

    def lines_with(self, word: str) -> list[int]:
        """The lines that hold an identifier."""
        if word in self._lines_by_word:
            return self._lines_by_word[word]
        text, lines = self._parsed_text, self._lines_by_word.setdefault(word, [])
        at = text.find(word)
        while at >= 0:
            end = at + len(word)
            if (
                not f"x{text[at - 1 : at] or ' '}".isidentifier()
                and not f"x{text[end : end + 1] or ' '}".isidentifier()
            ):
                lines.append(self.line_of(at))
            at = text.find(word, end + 1)
        return lines

    def imports_naming(self, word: str) -> list[ast.Import | ast.ImportFrom]:
        """The import statements that may hold an identifier. Its other uses have no function parsed."""
        return self.nodes(IMPORTS, (self.line_of(at) for at, statement in self._import_texts if word in statement))

    @cached_property
    def _import_texts(self) -> list[tuple[int, str]]:
        """Each `import`, with the text of its statement. Some are in comments and strings."""
        text, found = self._parsed_text, []
        for match in re.finditer(_IMPORTED, text):
            start = text.rfind("\n", 0, match.start())
            while start > 0 and text[start - 1] == "\\":
                start = text.rfind("\n", 0, start)
            found.append((match.start(), text[start + 1 : match.end(1)]))
        return found

    def named(self, word: str, within: Any = None) -> list[ast.Name | ast.Attribute]:
        """Every `word` and `something.word` in order, or those on the lines of a definition."""
        if (word, within) not in self._named:
            lines = self.lines_with(word)
            if within:
                lines = lines[bisect_left(lines, first_line(within)) : bisect_right(lines, within.end_lineno)]
            self._named[word, within] = [
                node
                for node in self._walk(lines)
                if (isinstance(node, ast.Name) and node.id == word)
                or (isinstance(node, ast.Attribute) and node.attr == word)
            ]
        return self._named[word, within]


_SCRIPT = r"""\n(if __name__ *== *["']__main__|(\w++\.)?setup\()"""
_F_STRING = (ast.JoinedStr, ast.FormattedValue)
_WITH_LINES = frozenset(
    kind for kind in vars(ast).values() if "lineno" in getattr(kind, "_attributes", ()) and kind not in DEFINITIONS
)
_LEAVES = frozenset({ast.Name, ast.Constant})
# Operators and the like are nodes too, but one object stands for all of a kind.
_NEVER_WALKED = frozenset({"ctx", "op", "ops", "attr", "arg", "type_comment"})
# The rest of a statement after `import`.
_IMPORTED = r"import(?=([ \t]*+\((?:[^()#]++|#.*+)*+\)|(?:[^\n\\]++|\\\n?)*+))"


@cache
def _with_nodes(fields: tuple[str, ...]) -> list[str]:
    return [field for field in fields if field not in _NEVER_WALKED]


def first_line(node: Any) -> int:
    line: int = node.decorator_list[0].lineno if getattr(node, "decorator_list", None) else node.lineno
    return line


start_of: Callable[[Any], tuple[int, int]] = attrgetter("lineno", "col_offset")
end_of: Callable[[Any], tuple[int, int]] = attrgetter("end_lineno", "end_col_offset")


def is_special(definition: Definition) -> bool:
    """Whether Python calls it by itself, as it does `__init__`."""
    return definition.name.startswith("__") and definition.name.endswith("__")


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c`, `c` and `a.b.c()`; otherwise empty."""
    if isinstance(node, ast.Call):
        node = node.func
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def string_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def argument(call: ast.Call, position: int | None, keyword: str | None = None) -> ast.expr | None:
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((given.value for given in call.keywords if keyword and given.arg == keyword), None)
