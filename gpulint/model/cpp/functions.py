"""The function definitions of a source, found by their braces."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

from gpulint.formats.cpp.syntax import Code

_ENDS_A_SIGNATURE = re.compile(r"\)(?:\s|const\b|noexcept\b|override\b|final\b|&)*+(?:->[^(){}]*)?$")
_ATTRIBUTES = re.compile(r"__(launch_bounds|attribute|cluster_dims|maxnreg)__|decltype|noexcept|requires|alignas")
_LONGEST_HEAD = 4000
_BRACE = re.compile(r"[^{}]*+([{}])")
# It passes over pairs that are nested up to six deep.
_UNPAIRED_BRACE = re.compile(r"(?:[^{}]++|\{" * 6 + r"[^{}]*+" + r"\})*+" * 6 + r"([{}])")


@dataclass(eq=False, repr=False)
class Function:
    """`head` is what stands before its brace, from `start`. `owner` holds the heads of the blocks around it."""

    head: str
    owner: str
    start: int
    body: int
    end: int

    @cached_property
    def name(self) -> str:
        """An operator goes by the name of its class, which is what its users write."""
        if re.search(r"\boperator\b", self.head):
            return next(reversed(re.findall(r"\b(?:struct|class)\s+(\w+)", self.owner)), "")
        flat, count = self.head, 1
        while count:
            flat, count = re.subn(r"\([^()]*\)", "@", flat)
        signature = re.split(r"(?<=@)\s*:(?!:)", flat)[0]
        names: list[str] = re.findall(r"\b(?!template\b)(\w++)\s*(?:<[^@]*>\s*)?@", signature)
        return next((name for name in reversed(names) if not _ATTRIBUTES.fullmatch(name)), "")

    @property
    def is_kernel(self) -> bool:
        return "__global__" in self.head

    @property
    def is_device_code(self) -> bool:
        return self.is_kernel or "__device__" in self.head

    @cached_property
    def is_template(self) -> bool:
        return bool(re.search(r"\btemplate\s*<\s*[^\s>]", self.owner + self.head))

    @cached_property
    def is_inline(self) -> bool:
        """Whether it gives no code unless it is called."""
        is_member = re.search(r"\b(struct|class)\b", self.owner)
        return not self.is_kernel and bool(is_member or re.search(r"(?i:inline)|\b(static|constexpr)\b", self.head))


def find_functions(code: Code) -> list[Function]:
    """In order. Each arm of an `#if` starts from the same open braces, since arms often open or close the same one."""
    text = code.statements
    found: dict[int, Function] = {}
    blocks: tuple[Function | str, ...] = ()
    depth = at = 0
    saved: list[tuple[tuple[Function | str, ...], int]] = []
    arms = [(line.start, line.name) for line in code.directives if line.name.startswith(("if", "el", "endif"))]
    for limit, keyword in (*arms, (len(text), "")):
        while True:
            function = blocks[-1] if blocks and isinstance(blocks[-1], Function) else None
            if not (brace := (_UNPAIRED_BRACE if function else _BRACE).match(text, at, limit)):
                break
            at = brace.end()
            if brace[1] == "{" and function:
                depth += 1
            elif brace[1] == "{":
                blocks += (_block(text, at - 1, blocks),)
            elif depth:
                depth -= 1
            else:
                blocks = blocks[:-1]
                if function:
                    function.end = at - 1
                    found[function.start] = function
        at = limit
        if keyword.startswith("if"):
            saved.append((blocks, depth))
        elif keyword.startswith("el") and saved:
            blocks, depth = saved[-1]
        elif keyword == "endif" and saved:
            saved.pop()
    return [found[start] for start in sorted(found)]


def _block(text: str, brace: int, outer: tuple[Function | str, ...]) -> Function | str:
    """A function, or the head of a namespace, class or initialiser."""
    start = max(0, brace - _LONGEST_HEAD)
    for sign in "};{":
        start = max(start, text.rfind(sign, start, brace) + 1)
    head = text[start:brace].lstrip()
    if not _ENDS_A_SIGNATURE.search(head):
        return head
    owner = " ".join([block for block in outer[-8:] if isinstance(block, str)])
    return Function(head, owner, brace - len(head), brace + 1, len(text))
