"""One Python file or notebook, as rules see it."""

from __future__ import annotations

import ast
import contextlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from gpulint.files.limits import Unreadable
from gpulint.files.tree import Tree
from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.names import path_guard
from gpulint.model.options import Options
from gpulint.model.python.bindings import Bindings, imported_names
from gpulint.model.python.callers import Callers, may_pass
from gpulint.model.python.conditions import MAIN
from gpulint.model.python.flow import Flow
from gpulint.model.python.imports import file_named
from gpulint.model.python.nodes import FUNCTIONS, Code, Syntax, read_code
from gpulint.model.python.values import Values
from gpulint.model.text import Text


class Imported(NamedTuple):
    """What a statement imports from one of the project's files. With no `names`, it is the module itself."""

    statement: ast.AST
    path: str
    names: list[str]


class Module(Syntax):
    """Everything is worked out on demand, so a rule pays only for what it asks. Raises `Unreadable`."""

    def __init__(
        self, code: Code, tree: Tree, options: Options, folded: bool = False, folds_others: bool = False
    ) -> None:
        super().__init__(code, folded and code.cells is None)
        self.tree = tree
        self._folds_others = folds_others
        self.options = options
        self.bindings = Bindings(self)
        self.flow = Flow(self, self.bindings, options)
        self.callers = Callers(self.flow)
        self._values = Values(self, self.bindings)

    def release(self) -> None:
        """Frees the tree at once. Its parts refer to one another, and the cycle collector is off."""
        for part in (self.flow.conditions, self.flow, self):
            vars(part).clear()

    def other(self, path: str) -> Module | None:
        """Another file of the project."""
        return self if path == self.path else read_module(self.tree, self.options, path, self._folds_others)

    @cached_property
    def guard(self) -> Guard:
        """What the names of the file and its folders say."""
        return path_guard(self.tree, self.path)

    def guard_at(self, node: ast.AST, raises: tuple[str, ...] = ()) -> Guard:
        """When the node runs. With `raises`, the names of the errors it would raise, a handler counts as a guard."""
        try:
            guard = g.all_of(self.guard, self.callers.guard(node, raises))
        except RecursionError:
            guard = g.TOO_LARGE
        if any(g.is_past_the_limits(guard, target) for target in self.callers.targets):
            self.note_limit(node, "the conditions around this line are past the limit on their size and depth")
        return guard

    def may_break(self, guard: Guard) -> bool:
        """Whether a finding of the running rule would stand under this guard."""
        return any(g.can_run(guard, target) for target in self.callers.targets)

    def runs_on_import(self, node: ast.AST) -> bool:
        """Whether the node is outside every function body and every `__main__` test."""
        scope = self.scope(node)
        while isinstance(scope, ast.ClassDef):
            scope = self.scope(scope)
        if isinstance(scope, (*FUNCTIONS, ast.Lambda)):
            return False
        return g.assume(self.flow.branches(node), {str(MAIN): False}) is not False

    def dotted(self, node: ast.AST) -> str:
        return self.bindings.dotted(node)

    def imports_of(self, name: str, at: ast.AST | None = None, rest: str = "") -> Iterator[Imported]:
        """The imports from the project that may give a name its value, at a node or for other files."""
        bindings = self.bindings.reaching(name, at) if at else self.bindings.in_scope(self.root).get(name, [])
        imports = [(binding.node, binding.imported) for binding in bindings if binding.imported]
        for star in () if bindings else self.bindings.in_scope(self.root).get("*", ()):
            imports.append((star.node, str(star.imported).replace("*", name)))
        for statement, dotted in imports:
            if found := file_named(self.tree, self.path, dotted + rest):
                yield Imported(statement, *found)

    def imports_behind(self, node: ast.AST) -> Iterator[Imported]:
        """The same for `name` or `name.attribute`."""
        rest = ""
        while isinstance(node, ast.Attribute):
            rest, node = f".{node.attr}{rest}", node.value
        return self.imports_of(node.id, node, rest) if isinstance(node, ast.Name) else iter(())

    def text_of(self, node: ast.AST) -> Text:
        try:
            return self._values.text(node).bounded()
        except (RecursionError, Unreadable):
            return Text.unknown(self.span(node))

    def lines_reached(self, lines: Iterable[int]) -> list[int]:
        """These lines and, where one imports or renames something, the lines that use the new name."""
        return self._with_uses(set(lines))

    def may_run(self, line: int, targets: frozenset[str]) -> bool:
        """False if the function around a line is kept from these targets before its body starts."""
        function = self.function_with(line)
        try:
            return function is None or may_pass(self.flow.guard_on_entry(function), targets)
        except RecursionError:
            return True

    def lines_using(self, word: str) -> list[int]:
        return self._with_uses(set(self.lines_with(word)))

    def calls_into(self, package: str, word: str = "") -> list[tuple[ast.Call, str]]:
        """The calls of anything from a package, each with its dotted name. A `word` of that name narrows the search."""
        calls = self.nodes(ast.Call, self.lines_using(word or package))
        names = ((call, self.dotted(call.func)) for call in calls)
        return [(call, name) for call, name in names if name.startswith(f"{package}.") and word in name]

    def _with_uses(self, lines: set[int]) -> list[int]:
        followed: set[str] = set()
        fresh = lines
        while names := {name for node in self.nodes(ast.stmt, fresh) for name in self._aliases(node)} - followed:
            followed |= names
            fresh = {line for name in names for line in self.lines_with(name)} - lines
            lines = lines | fresh
        return sorted(lines)

    def _aliases(self, statement: ast.stmt) -> list[str]:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            # `import torch.cuda` binds `torch`, whose uses spell the rest out anyway.
            return [name for alias, name, _ in imported_names(statement) if alias.asname or name == alias.name]
        if isinstance(statement, ast.Assign) and self.dotted(statement.value):
            return [target.id for target in statement.targets if isinstance(target, ast.Name)]
        return []


def read_module(tree: Tree, options: Options, path: str, folded: bool = False) -> Module | None:
    """Parsed once for a tree. None if it cannot be read, which the check of that file reports."""
    modules = tree.ask(_modules)
    if (path, folded) not in modules:
        modules[path, folded] = None
        with contextlib.suppress(Unreadable):
            code = read_code(path, tree.read(path, keep=False))
            modules[path, folded] = Module(code, tree, options, folded, folded)
    return modules[path, folded]


def _modules(tree: Tree) -> dict[tuple[str, bool], Module | None]:
    return {}
