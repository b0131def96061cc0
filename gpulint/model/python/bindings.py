"""What a name in a Python file stands for."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from gpulint.files.spans import made
from gpulint.model.python.nodes import (
    FUNCTIONS,
    Definition,
    Function,
    Syntax,
    end_of,
    is_special,
    last_name,
    start_of,
    string_of,
)

_OPEN_A_SCOPE = (*FUNCTIONS, ast.Lambda, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_NAMED = (*FUNCTIONS, ast.ClassDef, ast.ExceptHandler)
_ASSIGNMENTS = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.NamedExpr)
# Comments on GPU code often speak of global memory.
_GLOBAL = r"global [ \t]*+[^\s,;#\\]*+[ \t]*+(?![^\n,;#\\])"
_HOLD_BLOCKS = frozenset(
    {ast.If, ast.For, ast.AsyncFor, ast.While, ast.With, ast.AsyncWith, ast.Try, ast.TryStar, ast.ExceptHandler}
    | {ast.Match, ast.match_case}
)


class Binding(NamedTuple):
    """`node` gives the name a value: a statement, a parameter or a `:=`."""

    node: ast.AST
    # What is assigned, if it is one expression. For `+=`, what is added.
    value: ast.expr | None = None
    # The dotted name, if this is an import.
    imported: str | None = None


class _Place(NamedTuple):
    """What is around a node."""

    scope: ast.AST
    comprehension_variables: frozenset[str] = frozenset()
    in_class: ast.ClassDef | None = None


class Bindings:
    """Each scope's statements are read once, when a name in it is first asked about."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._tables: dict[ast.AST, dict[str, list[Binding]]] = {}
        self._reaching: dict[tuple[str, ast.AST], list[Binding]] = {}
        self._dotted: dict[ast.AST, str] = {}
        self._places: dict[ast.AST, _Place] = {syntax.root: _Place(syntax.root)}

    def _place(self, node: ast.AST) -> _Place:
        """Most nodes share their parent's, so the way to the root is gone only once."""
        path = []
        while (place := self._places.get(node)) is None:
            path.append(node)
            node = self._syntax.parent(node) or self._syntax.root
        for child in reversed(path):
            if isinstance(node, _OPEN_A_SCOPE):
                place = _inside(place, node, child)
            self._places[child], node = place, child
        return place

    def in_scope(self, scope: ast.AST) -> dict[str, list[Binding]]:
        if scope not in self._tables:
            table = self._tables[scope] = {}
            for name, binding in self._read_scope(scope):
                table.setdefault(name, []).append(binding)
            for bindings in table.values():
                if len(bindings) > 1:
                    bindings.sort(key=lambda binding: start_of(binding.node))
        return self._tables[scope]

    def owner(self, name: str, at: ast.AST) -> ast.AST | None:
        """The scope whose `name` is meant at a node."""
        scope = innermost = self._place(at).scope
        while True:
            is_visible = scope is innermost or not isinstance(scope, ast.ClassDef)
            if is_visible and name in self.in_scope(scope):
                return scope
            if scope is self._syntax.root:
                return None
            scope = self._place(scope).scope

    def reaching(self, name: str, at: ast.AST) -> list[Binding]:
        """The bindings that may give the name its value at a node, in order."""
        if (name, at) not in self._reaching:
            self._reaching[name, at] = self._find_reaching(name, at)
        return self._reaching[name, at]

    def _find_reaching(self, name: str, at: ast.AST) -> list[Binding]:
        scope, place = self.owner(name, at), self._place(at)
        if scope is None or name in place.comprehension_variables:
            return []
        bindings = self.in_scope(scope)[name]
        if scope is place.scope:
            start = start_of(at)
            bindings = [binding for binding in bindings if _takes_effect(binding.node) <= start]
        # A plain assignment in a block around the node hides all that came before it.
        around = {scope, *self._syntax.ancestors(at)} if len(bindings) > 1 else set()
        for index in range(len(bindings) - 1, 0, -1):
            node = bindings[index].node
            parent = self._syntax.parent(node)
            is_plain = isinstance(node, (ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom))
            if is_plain and parent in around and (parent is scope or _shares_block(parent, node, at)):
                return bindings[index:]
        return bindings

    def value(self, node: ast.AST) -> ast.AST:
        """The expression behind a name that is assigned once; any other node as it is."""
        for _ in range(10):
            bindings = self.reaching(node.id, node) if isinstance(node, ast.Name) else []
            if len(bindings) != 1 or bindings[0].value is None or isinstance(bindings[0].node, ast.AugAssign):
                break
            node = bindings[0].value
        return node

    def dotted(self, node: ast.AST) -> str:
        """The imported name behind an expression, such as "torch.cuda.is_available"; a builtin's own; else ""."""
        if node not in self._dotted:
            self._dotted[node] = self._find_dotted(node)
        return self._dotted[node]

    def _find_dotted(self, node: ast.AST) -> str:
        parts: list[str] = []
        for _ in range(50):
            if isinstance(node, ast.Attribute):
                parts.append(node.attr)
                node = node.value
            elif isinstance(node, ast.Name):
                bindings = self.reaching(node.id, node)
                imports = {binding.imported for binding in bindings if binding.imported}
                # `try: import torch` with `except ImportError: torch = None` is still torch.
                if len(imports) == 1 and all(binding.imported or self._is_stand_in(binding) for binding in bindings):
                    return ".".join([*imports, *reversed(parts)])
                if not bindings and self.owner(node.id, node) is None:
                    return ".".join([node.id, *reversed(parts)])
                if not parts or (value := self.value(node)) is node:
                    break
                node = value
            elif isinstance(node, ast.Call) and node.args and (module := string_of(node.args[0])):
                is_import = self.dotted(node.func) in ("pytest.importorskip", "importlib.import_module", "__import__")
                return ".".join([module, *reversed(parts)]) if is_import else ""
            else:
                break
        return ""

    def _is_stand_in(self, binding: Binding) -> bool:
        is_fallback = isinstance(self._syntax.parent(binding.node), ast.ExceptHandler)
        return is_fallback or isinstance(binding.value, ast.Constant)

    def uses(self, name: str, binding_node: ast.AST) -> list[ast.Name]:
        """The places that may read the value which `binding_node` gave to `name`."""
        is_parameter = isinstance(binding_node, ast.arg)
        within = self._syntax.statement(binding_node) if is_parameter else self._place(binding_node).scope
        is_local = isinstance(within, FUNCTIONS) and name in self.in_scope(within)
        return [
            node
            for node in self._syntax.named(name, within if is_local else None)
            if isinstance(node, ast.Name)
            and isinstance(node.ctx, ast.Load)
            and any(binding.node is binding_node for binding in self.reaching(name, node))
        ]

    def uses_of(self, definition: Definition) -> Iterator[ast.AST]:
        """Where this file calls a function or class, or hands it on."""
        is_member = isinstance(self._syntax.scope(definition), ast.ClassDef)
        if is_special(definition):
            return
        # Tests and entry points are named only where they are defined.
        if self._syntax.code.chars.count(definition.name) == 1:
            return
        if any(last_name(decorator) == "fixture" for decorator in definition.decorator_list):
            # pytest calls a fixture for each function that has a parameter of its name.
            for given in self._syntax.nodes(ast.arg, self._syntax.lines_with(definition.name)):
                taker = self._syntax.statement(given)
                if given.arg == definition.name and isinstance(taker, FUNCTIONS) and taker is not definition:
                    yield taker.body[0]
        for use in self._syntax.named(definition.name):
            is_only_compared = isinstance(self._syntax.parent(use), ast.Compare)
            if not isinstance(use.ctx, ast.Load) or is_only_compared or definition in self._syntax.ancestors(use):
                continue
            if isinstance(use, ast.Name):
                if any(binding.node is definition for binding in self.reaching(use.id, use)):
                    yield use
            elif is_member and not self.dotted(use) and last_name(use.value) != "super":
                yield use

    def function(self, called: ast.AST) -> Function | None:
        """The function in this file that `f` or `self.f` names."""
        bindings: list[Binding] = []
        if isinstance(called, ast.Name):
            bindings = self.reaching(called.id, called)
        elif isinstance(called, ast.Attribute) and (owner := self.class_of_self(called)):
            bindings = self.in_scope(owner).get(called.attr, [])
        return bindings[0].node if len(bindings) == 1 and isinstance(bindings[0].node, FUNCTIONS) else None

    def class_of_self(self, attribute: ast.Attribute) -> ast.ClassDef | None:
        if not (isinstance(attribute.value, ast.Name) and attribute.value.id in ("self", "cls")):
            return None
        return self._place(attribute).in_class

    def of_variable(self, node: ast.Name | ast.Attribute) -> list[Binding]:
        """The bindings that may give its value to `x`, `self.x` or `Name.x`."""
        if isinstance(node, ast.Name):
            return self.reaching(node.id, node)
        owner = self._class_of(node)
        return self._of_attribute(owner, node.attr) if owner else []

    def _class_of(self, attribute: ast.Attribute) -> ast.ClassDef | None:
        """The class in this file that `self.x` or `Name.x` belongs to."""
        receiver = attribute.value
        bindings = self.reaching(receiver.id, receiver) if isinstance(receiver, ast.Name) else []
        if len(bindings) == 1 and isinstance(bindings[0].node, ast.ClassDef):
            return bindings[0].node
        return self.class_of_self(attribute)

    def _of_attribute(self, owner: ast.ClassDef, name: str) -> list[Binding]:
        """What a class gives to `self.name`, in its body and in its methods."""
        lines = self._attribute_lines.get(name)
        stores = [
            Binding(statement, statement.value)
            for statement in (self._syntax.nodes(ast.stmt, lines) if lines else ())
            if isinstance(statement, (ast.Assign, ast.AnnAssign))
            for target in (statement.targets if isinstance(statement, ast.Assign) else [statement.target])
            if isinstance(target, ast.Attribute) and target.attr == name and self.class_of_self(target) is owner
        ]
        return [*self.in_scope(owner).get(name, ()), *stores]

    @cached_property
    def _attribute_lines(self) -> dict[str, list[int]]:
        """The lines that may assign each attribute. Looking at its reads too would have most of a class parsed."""
        lines: dict[str, list[int]] = {}
        for match in re.finditer(r"\.(\w++) *+(?::|=(?!=))", self._syntax.code.chars):
            lines.setdefault(match[1], []).append(self._syntax.line_of(match.start()))
        return lines

    @cached_property
    def _walrus_lines(self) -> list[int]:
        return self._syntax.lines_holding(":=")

    def _walruses_in(self, scope: Any) -> list[ast.NamedExpr]:
        """No other function is parsed for this."""
        syntax, lines = self._syntax, self._walrus_lines
        if scope is not syntax.root:
            lines = lines[bisect_left(lines, scope.lineno) : bisect_right(lines, scope.end_lineno)]
        if scope is syntax.root or (lines and isinstance(scope, ast.ClassDef) and syntax.parent(scope) is syntax.root):
            lines = [line for line in lines if not syntax.function_with(line)]
        found = syntax.nodes(ast.NamedExpr, lines) if lines else ()
        return [walrus for walrus in found if self._place(walrus).scope is scope]

    def _read_scope(self, scope: ast.AST) -> Iterator[tuple[str, Binding]]:
        syntax = self._syntax
        if isinstance(scope, (*FUNCTIONS, ast.Lambda)):
            given = scope.args
            for parameter in (*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg):
                if parameter:
                    yield parameter.arg, made(Binding, (parameter, None, None))
        body = getattr(scope, "body", None)
        statements = list(statements_in(body)) if isinstance(body, list) else []
        outer = {name for node in statements if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names}
        for statement in statements:
            for pair in _bound_by(statement):
                if pair[0] not in outer or scope is syntax.root:
                    yield pair
        for walrus in self._walruses_in(scope):
            yield walrus.target.id, Binding(walrus, walrus.value)
        if scope is syntax.root:
            lines = [syntax.line_of(found.start()) for found in re.finditer(_GLOBAL, syntax.code.chars)]
            for declaration in syntax.nodes(ast.Global, lines):
                function = syntax.scope(declaration)
                for statement in statements_in(function.body) if isinstance(function, FUNCTIONS) else ():
                    yield from (pair for pair in _bound_by(statement) if pair[0] in declaration.names)


def _inside(place: _Place, parent: ast.AST, child: ast.AST) -> _Place:
    """Defaults, decorators and base classes run outside their function or class."""
    if loops := getattr(parent, "generators", None):
        bound = {name for loop in loops for name, _ in _targets(loop.target, None)}
        return place._replace(comprehension_variables=place.comprehension_variables | bound)
    is_in_body = child is parent.body if isinstance(parent, ast.Lambda) else isinstance(child, ast.stmt)
    in_class = parent if isinstance(parent, ast.ClassDef) else place.in_class
    return _Place(parent if is_in_body else place.scope, place.comprehension_variables, in_class)


def statements_in(body: list[ast.stmt]) -> Iterator[ast.AST]:
    """The statements and handlers of a block and its inner blocks, but not of inner functions and classes."""
    pending: list[ast.AST] = list(reversed(body))
    while pending:
        statement = pending.pop()
        yield statement
        if type(statement) in _HOLD_BLOCKS:
            for field in ("finalbody", "orelse", "handlers", "cases", "body"):
                pending += reversed(getattr(statement, field, ()))


def imported_names(statement: ast.AST) -> Iterator[tuple[ast.alias, str, str]]:
    """For an import: each alias, the name that it binds, and the dotted name that it imports."""
    if not isinstance(statement, (ast.Import, ast.ImportFrom)):
        return
    for alias in statement.names:
        if isinstance(statement, ast.Import):
            yield alias, alias.asname or alias.name.partition(".")[0], alias.name
        else:
            package = "." * statement.level + (f"{statement.module}." if statement.module else "")
            yield alias, alias.asname or alias.name, package + alias.name


def _bound_by(statement: ast.AST) -> list[tuple[str, Binding]]:
    pairs: Iterable[tuple[str, ast.expr | None]] = ()
    if isinstance(statement, (ast.Expr, ast.If, ast.Return)):
        return []
    if isinstance(statement, ast.Assign):
        pairs = [pair for target in statement.targets for pair in _targets(target, statement.value)]
    elif isinstance(statement, _NAMED) and statement.name:
        return [(statement.name, Binding(statement))]
    elif isinstance(statement, ast.Import):
        names = imported_names(statement)
        return [(name, Binding(statement, None, dotted if alias.asname else name)) for alias, name, dotted in names]
    elif isinstance(statement, ast.ImportFrom):
        return [(name, Binding(statement, None, dotted)) for _, name, dotted in imported_names(statement)]
    elif isinstance(statement, (ast.AnnAssign, ast.AugAssign)) and statement.value:
        pairs = _targets(statement.target, statement.value)
    elif isinstance(statement, (ast.For, ast.AsyncFor)):
        pairs = _targets(statement.target, None)
    elif isinstance(statement, (ast.With, ast.AsyncWith)):
        pairs = [pair for item in statement.items if item.optional_vars for pair in _targets(item.optional_vars, None)]
    return [(name, made(Binding, (statement, value, None))) for name, value in pairs]


def _targets(target: ast.expr, value: ast.expr | None) -> Iterator[tuple[str, ast.expr | None]]:
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Starred):
        yield from _targets(target.value, None)
    elif isinstance(target, (ast.Tuple, ast.List)):
        values = (
            value.elts if isinstance(value, (ast.Tuple, ast.List)) and len(value.elts) == len(target.elts) else None
        )
        for index, element in enumerate(target.elts):
            yield from _targets(element, values[index] if values else None)


def _takes_effect(node: ast.AST) -> tuple[int, int]:
    return end_of(node) if isinstance(node, _ASSIGNMENTS) else start_of(node)


def _shares_block(parent: ast.AST | None, statement: ast.AST, later: ast.AST) -> bool:
    blocks: list[list[ast.AST]] = [getattr(parent, field, []) for field in ("body", "orelse", "finalbody")]
    return any(statement in block and start_of(later) < end_of(block[-1]) for block in blocks)
