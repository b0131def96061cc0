"""Where other files import a module, or use one of its functions or classes."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from itertools import groupby

from gpulint.model import guard as g
from gpulint.model.python.bindings import imported_names
from gpulint.model.python.callers import Entry, Use
from gpulint.model.python.imports import file_named, files_importing, module_name
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import Definition, is_special
from gpulint.model.python.predicates import IMPORT_ERRORS


class Users:
    """Files are parsed one by one as their uses are asked for, so the first open use ends the search."""

    def __init__(self, module: Module) -> None:
        self._module = module

    def uses(self, entry: Entry) -> Iterator[Use]:
        syntax, definition = entry.flow.syntax, entry.definition
        if definition is None:
            if not syntax.is_script:
                yield from self._imports(syntax.path, entry.raises)
        elif (scope := syntax.scope(definition)) is syntax.root:
            for user, node, statement in self.references(syntax.path, definition.name):
                yield Use(user.flow, node, g.all_of(user.guard, user.flow.guard(statement)))
        elif isinstance(scope, ast.ClassDef) and not is_special(definition):
            yield from self._method_uses(syntax.path, scope, definition)

    def _importers(self, path: str, naming: str = "") -> Iterator[Module]:
        tree = self._module.tree
        for other in files_importing(tree, path, naming):
            if (not naming or naming.encode() in tree.peek(other)) and (user := self._module.other(other)):
                yield user

    def _imports(self, path: str, raises: tuple[str, ...]) -> Iterator[Use]:
        """Whatever imports a part of a package runs its `__init__.py` first."""
        name, inside = module_name(path), path.removesuffix("__init__.py")
        for user in self._importers(path):
            for statement in () if user.path.startswith(inside) else user.imports_naming(name):
                files = (file_named(user.tree, user.path, dotted) for _, _, dotted in imported_names(statement))
                if any(found and found[0].startswith(inside) for found in files):
                    # An import that fails is mended by putting it off until it is needed.
                    is_put_off = raises == IMPORT_ERRORS and not user.runs_on_import(statement)
                    yield Use(user.flow, statement, not is_put_off and user.guard)

    def references(self, path: str, name: str) -> Iterator[tuple[Module, ast.expr, ast.AST]]:
        """Each with the import behind it: under any name, and through the files that pass it on."""
        offered = [(path, name)]
        for origin, name in offered:
            for user in self._importers(origin, name):
                renamed = [
                    alias.asname for one in user.imports_naming(name) for alias in one.names if alias.name == name
                ]
                for local in dict.fromkeys([name, *filter(None, renamed)]):
                    for node in user.named(local):
                        for found in () if isinstance(user.parent(node), ast.Compare) else user.imports_behind(node):
                            if found[1:] == (origin, [name]):
                                yield user, node, found.statement
                    is_passed_on = any(found[1:] == (origin, [name]) for found in user.imports_of(local))
                    if is_passed_on and (user.path, local) not in offered:
                        offered.append((user.path, local))

    def _method_uses(self, path: str, owner: ast.ClassDef, method: Definition) -> Iterator[Use]:
        """Objects are not followed: any attribute of that name counts, in a file that uses the class."""
        for user, _ in groupby(user for user, _, _ in self.references(path, owner.name)):
            attributes = (node for node in user.named(method.name) if isinstance(node, ast.Attribute))
            yield from (Use(user.flow, node, user.guard) for node in attributes)
