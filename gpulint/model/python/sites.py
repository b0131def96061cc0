"""The places in a Python file that a rule can ask to be shown."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

from gpulint.files.spans import Span
from gpulint.model.guard import Guard
from gpulint.model.python.bindings import imported_names
from gpulint.model.python.imports import file_named
from gpulint.model.python.module import Module
from gpulint.model.text import Text

N = TypeVar("N", bound=ast.AST)


class Site(Generic[N]):
    def __init__(self, module: Module, node: N) -> None:
        self.module = module
        self.node = node
        self.path = module.path

    @property
    def span(self) -> Span:
        return self.module.span(self.node)

    @cached_property
    def guard(self) -> Guard:
        return self.module.guard_at(self.node)


class Call(Site[ast.Call]):
    @cached_property
    def name(self) -> str:
        """The imported name of what is called, such as "torch.cuda.synchronize", or "" if it has none."""
        return self.module.dotted(self.node.func)


class Reference(Site[ast.Name | ast.Attribute]):
    """A name or attribute that is read. `a.b.c` is three references."""

    @cached_property
    def name(self) -> str:
        return self.module.dotted(self.node)


class Import(Site[ast.Import | ast.ImportFrom]):
    """One imported name: "cuda.bindings.runtime" for `from cuda.bindings import runtime`."""

    def __init__(self, module: Module, node: ast.Import | ast.ImportFrom, alias: ast.alias, name: str) -> None:
        super().__init__(module, node)
        self.alias = alias
        self.name = name

    def is_from(self, packages: tuple[str, ...]) -> bool:
        """Whether this is in one of the packages, and the project has no such module of its own."""
        is_named = f"{self.name}.".startswith(tuple(f"{package}." for package in packages))
        return is_named and not file_named(self.module.tree, self.path, self.name)


class String(Site[ast.Constant | ast.JoinedStr]):
    """A string literal that is not a docstring."""

    @cached_property
    def value(self) -> Text:
        return self.module.text_of(self.node)


def _calls(module: Module, lines: list[int] | None) -> list[Call]:
    return [Call(module, node) for node in module.nodes(ast.Call, lines)]


def _references(module: Module, lines: list[int] | None) -> list[Reference]:
    nodes = (node for node in module.nodes(ast.expr, lines) if isinstance(node, (ast.Name, ast.Attribute)))
    return [Reference(module, node) for node in nodes if isinstance(node.ctx, ast.Load)]


def _imports(module: Module, lines: list[int] | None) -> list[Import]:
    nodes = (node for node in module.nodes(ast.stmt, lines) if isinstance(node, (ast.Import, ast.ImportFrom)))
    return [Import(module, node, alias, name) for node in nodes for alias, _, name in imported_names(node)]


def imports_from(module: Module, word: str) -> list[Import]:
    """Those whose dotted name starts with the word."""
    names = ((node, alias, name) for node in module.imports_naming(word) for alias, _, name in imported_names(node))
    return [Import(module, node, alias, name) for node, alias, name in names if name.partition(".")[0] == word]


def _strings(module: Module, lines: list[int] | None) -> list[String]:
    return [
        String(module, node)
        for node in module.nodes(ast.expr, lines)
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str))
        if not isinstance(module.parent(node), (ast.Expr, ast.JoinedStr))
    ]


# For each kind of thing, how to find those that cover given lines. None stands for every line.
SUBJECTS: dict[type, Callable[[Module, list[int] | None], Sequence[Any]]] = {
    Module: lambda module, lines: [module],
    Call: _calls,
    Reference: _references,
    Import: _imports,
    String: _strings,
}
