"""Environment variables that a Python file sets, and the compiler flags that it lists."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gpulint.files.spans import Link
from gpulint.model.architectures.python import architecture_settings
from gpulint.model.python.accumulated_flags import gathered_parts
from gpulint.model.python.flag_settings import per_platform_flags
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import last_name, string_of
from gpulint.model.text import Text
from gpulint.model.things import Context, Setting


class Assignment(NamedTuple):
    """`node` is the statement, call or dictionary; `key` is where the name is written."""

    node: ast.AST
    key: ast.AST
    name: str
    value: ast.expr
    is_own_process: bool
    is_default: bool = False

    @property
    def is_addition(self) -> bool:
        return isinstance(self.node, ast.AugAssign)


def find_settings(module: Module, lines: list[int] | None) -> Iterator[Setting]:
    yield from _variables(module, lines)
    yield from per_platform_flags(module, lines)
    yield from architecture_settings(module, lines)
    if module.is_notebook:
        yield from _magics(module)


def _magics(module: Module) -> Iterator[Setting]:
    """The quotes of `%env NAME=value` stay in the value."""
    for magic in module.magics:
        if match := re.fullmatch(r"%(?:set_)?env +([A-Z_]+)[= ]([^$\{]+)", magic.chars):
            yield Setting(Context(), magic.group(match, 2), match[1], magic.group(match, 1).span, "python")


def _variables(module: Module, lines: list[int] | None) -> Iterator[Setting]:
    last: dict[str, tuple[Assignment, Text]] = {}
    for found in find_assignments(module, lines):
        value = module.bindings.value(found.value)
        earlier, start = last.pop(found.name, (None, None))
        for branch in (value.body, value.orelse) if isinstance(value, ast.IfExp) else (found.value,):
            text = module.text_of(branch)
            if found.is_addition:
                key = module.span(found.key)
                is_next = earlier and _follows(module, earlier, found) and start and len(start.chars) < 10_000
                text = (
                    start.through(Link(key, "it is extended here")) if start and is_next else Text.unknown(key)
                ) + text
            if branch is found.value:
                last[found.name] = found, text
            origin = "python" if found.is_own_process else "child"
            context = Context(module.guard_at(found.node))
            yield Setting(context, text, found.name, module.span(found.key), origin, found.is_default)
        if found.name == "XLA_FLAGS":
            yield from _optional_flags(module, found)


def _optional_flags(module: Module, found: Assignment) -> Iterator[Setting]:
    """Each part that the whole value does not show, after an unknown start and under its own guard."""
    shown = [piece.span for piece in module.text_of(found.value).pieces if piece.is_literal]
    key = module.span(found.key)
    for part in gathered_parts(module, found.value):
        text = module.text_of(part)
        if "--" in text.chars and not any(piece.span.overlaps(span) for piece in text.pieces for span in shown):
            start = Text.unknown(text.use.at_start()) + Text.derived(" ", text.use.at_start())
            origin = "python" if found.is_own_process else "child"
            yield Setting(Context(module.guard_at(part)), start + text, found.name, key, origin, found.is_default)


def _follows(module: Module, first: Assignment, second: Assignment) -> bool:
    """Whether both set the environment in neighbouring statements, so that nothing can change it in between."""
    block = getattr(module.parent(first.node), "body", [])
    is_own = first.is_own_process and second.is_own_process
    return is_own and isinstance(block, list) and (first.node, second.node) in pairwise(block)


def find_assignments(module: Module, lines: list[int] | None) -> Iterator[Assignment]:
    """In the order written. Only upper-case names count."""
    for node in module.nodes(ast.AST, lines):
        if isinstance(node, (ast.Assign, ast.AugAssign)):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                if isinstance(target, ast.Subscript) and (name := _name(target.slice)):
                    is_own = _is_environ(module, target.value)
                    if is_own or _is_named_environment(target.value):
                        yield Assignment(node, target.slice, name, node.value, is_own)
        elif isinstance(node, ast.Call):
            yield from _in_call(module, node)
        elif isinstance(node, ast.Dict) and (user := _environment_user(module, node)):
            is_own = isinstance(user, ast.Call) and _updates_environ(module, user)
            for key, value in zip(node.keys, node.values, strict=True):
                if key and (name := _name(key)):
                    yield Assignment(node, key, name, value, is_own)


def _in_call(module: Module, call: ast.Call) -> Iterator[Assignment]:
    method, receiver = last_name(call), getattr(call.func, "value", call)
    if method in ("setdefault", "putenv") and len(call.args) == 2 and (name := _name(call.args[0])):
        is_own = method != "setdefault" or _is_environ(module, receiver)
        if is_own or _is_named_environment(receiver):
            yield Assignment(call, call.args[0], name, call.args[1], is_own, method == "setdefault")
    elif method in ("update", "dict"):
        is_own = _updates_environ(module, call)
        if is_own or _is_named_environment(receiver) or any(_is_environ(module, given) for given in call.args):
            for keyword in call.keywords:
                if keyword.arg and keyword.arg.isupper():
                    yield Assignment(call, keyword, keyword.arg, keyword.value, is_own)


def _environment_user(module: Module, table: ast.Dict) -> ast.AST | None:
    """What shows that a dictionary is an environment: `env=`, a name like `env`, or `os.environ.update`."""
    parent = module.parent(table)
    if isinstance(parent, ast.keyword):
        return parent if "env" in (parent.arg or "") else None
    if isinstance(parent, ast.Assign):
        return parent if _is_named_environment(parent.targets[0]) else None
    if isinstance(parent, ast.Call) and last_name(parent) in ("update", "dict"):
        receivers = (getattr(parent.func, "value", parent), *parent.args[:1])
        return parent if any(map(_is_named_environment, receivers)) else None
    return None


def _name(key: ast.AST) -> str | None:
    name = string_of(key)
    return name if name and name.isupper() else None


def _is_environ(module: Module, node: ast.AST) -> bool:
    return module.dotted(node) == "os.environ"


def _updates_environ(module: Module, call: ast.Call) -> bool:
    return module.dotted(call.func) == "os.environ.update"


def _is_named_environment(node: ast.AST) -> bool:
    return "env" in last_name(node).lower()
