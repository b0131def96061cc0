"""What a file runs when it is started as a script."""

from __future__ import annotations

import ast

from gpulint.files.spans import Span
from gpulint.model import guard as g
from gpulint.model.project import Project
from gpulint.model.python.conditions import MAIN
from gpulint.model.python.module import read_module
from gpulint.model.python.nodes import DEFINITIONS
from gpulint.model.python.usage import Use


def surely_runs(project: Project, use: Use, is_inline: bool) -> bool:
    """Whether nothing guards it, and it stands at the top of its file or in a function that the top calls."""
    return g.assume(use.guard, {str(MAIN): True}) is True and (is_inline or _is_reached(project, use.span))


def _is_reached(project: Project, span: Span) -> bool:
    module = read_module(project.tree, project.options, span.path)
    if module is None:
        return False
    around = [
        node for node in ast.walk(module.root) if isinstance(node, DEFINITIONS) and module.span(node).overlaps(span)
    ]
    top = (node for node in ast.iter_child_nodes(module.root) if not isinstance(node, DEFINITIONS))
    calls = (node.func for statement in top for node in ast.walk(statement) if isinstance(node, ast.Call))
    called = {name.id for name in calls if isinstance(name, ast.Name)}
    return not around or (len(around) == 1 and around[0].name in called)
