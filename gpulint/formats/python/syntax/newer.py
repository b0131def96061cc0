"""Blanks out syntax that the running interpreter does not know, keeping every offset."""

from __future__ import annotations

import re
from itertools import accumulate

from gpulint.formats.python.syntax.cst import parse_module
from gpulint.formats.python.syntax.native import parse_exactly

_MASKED_IF_REFUSED = ("FormattedString", "TemplatedString", "ConcatenatedString", "TypeAlias")
_COMPREHENSIONS = ("ListComp", "SetComp", "GeneratorExp", "StarredDictComp")


def mask_new_syntax(text: str) -> str | None:
    """None if libcst cannot read the text either."""
    text = re.sub(r"(?m)^([ \t]*)lazy (import|from) ", r"\1\2      ", text)
    module = parse_module(text)
    if module is None:
        return None
    import libcst
    from libcst.metadata import MetadataWrapper, PositionProvider

    line_starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    chars = list(text)

    def extent(node: libcst.CSTNode) -> tuple[int, int]:
        start, end = positions[node].start, positions[node].end
        return line_starts[start.line - 1] + start.column, line_starts[end.line - 1] + end.column

    def blank(start: int, end: int, opening: str, closing: str) -> None:
        chars[start:end] = [char if char == "\n" else " " for char in chars[start:end]]
        chars[start : start + len(opening)] = opening
        chars[end - len(closing) : end] = closing

    class Masker(libcst.CSTVisitor):
        def on_visit(self, node: libcst.CSTNode) -> bool:
            kind = type(node).__name__
            if isinstance(node, libcst.TypeParameters):
                # `def f[T](x)` becomes `def f(   x)`, and `class C[T]:` becomes `class C( ):`.
                start, end = extent(node.lbracket)[0], extent(node.rbracket)[1]
                parenthesis = re.compile(r"\s*\(").match(text, end)
                blank(start, parenthesis.end() if parenthesis else end, "(", "" if parenthesis else ")")
                return False
            is_bare_tuple = isinstance(node, (libcst.ExceptHandler, libcst.ExceptStarHandler)) and (
                isinstance(node.type, libcst.Tuple) and not node.type.lpar
            )
            if is_bare_tuple:
                blank(*extent(node.type), "(_", ")")  # type: ignore[attr-defined]
            is_starred = kind in _COMPREHENSIONS and "*" in text[slice(*extent(node))][:8]
            if (kind in _MASKED_IF_REFUSED or is_starred) and not _is_accepted(text[slice(*extent(node))]):
                start, end = extent(node)
                blank(start, end, "(_" if text[start + 1] != "\n" else "(", ")")
                return False
            return True

    try:
        positions = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
        module.visit(Masker())
    except RecursionError:
        return None
    return "".join(chars)


def _is_accepted(expression: str) -> bool:
    try:
        parse_exactly(f"({expression})")
    except SyntaxError:
        return False
    return True
