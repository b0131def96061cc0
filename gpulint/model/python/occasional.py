"""Code that a project's users may never run."""

from __future__ import annotations

import ast
import posixpath
import re
from functools import partial
from itertools import takewhile
from operator import is_not

from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.python.conditions import MAIN
from gpulint.model.python.handlers import handles
from gpulint.model.python.module import Module

_TRIALS = r"(?i)(^|/)(tests?|testing|experiments?|[\w-]*bench(marks?|marking)?)/"


def why_occasional(module: Module, node: ast.AST) -> str | None:
    if re.search(_TRIALS, module.path):
        return "only a test, benchmark or experiment is affected"
    if _follows_a_built_module(module, node):
        return "only after a module is imported that may not be built there"
    return "only under a condition that may never hold there" if is_conditional(module, node) else None


def _follows_a_built_module(module: Module, node: ast.AST) -> bool:
    """Whether a `try` around it first imports a module of the package that has no Python source."""
    child = node
    for parent in module.ancestors(node):
        if isinstance(parent, ast.Try) and handles(module.bindings, parent, child, ("ImportError",)):
            earlier = takewhile(partial(is_not, child), parent.body)
            if any(_is_built(module, step) for step in earlier if isinstance(step, ast.ImportFrom)):
                return True
        child = parent
    return False


def _is_built(module: Module, statement: ast.ImportFrom) -> bool:
    name, folder = statement.module or statement.names[0].name, posixpath.dirname(module.path)
    path = posixpath.join(folder, name.replace(".", "/"))
    if statement.level != 1 or name == "*" or module.tree.has(f"{path}.py") or module.tree.has_folder(path):
        return False
    defined = rb"(?m)^(def |class |from \w.* import .*)?\b%s\b(?!\.)" % re.escape(name.encode())
    return not re.search(defined, module.tree.peek(posixpath.join(folder, "__init__.py")))


def is_conditional(module: Module, node: ast.AST) -> bool:
    # A setup script has switches around everything, and they are on unless the user says otherwise.
    branches = True if module.path.endswith("setup.py") else module.flow.branches(node)
    # Beside a test for a GPU, which ROCm passes, another test is unlikely to be for the vendor.
    return g.GPU not in g.atoms(branches) and bool(open_conditions(branches))


def open_conditions(guard: Guard) -> set[str]:
    """The tests that cannot be followed."""
    return {atom for atom in g.atoms(guard) if atom != MAIN and re.match(r"free:(?!try@)", atom)}
