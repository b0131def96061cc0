"""Follows a path in setup.py forward, to see whether an extension is always built with it."""

import ast
import re

from gpulint.model.python.module import Module
from gpulint.model.python.nodes import last_name, string_of
from gpulint.model.python.variables import calls_returning, variable_taking

_SETTINGS = (
    r"include_dirs|(runtime_)?library_dirs|extra_(compile_args|link_args|objects|include_paths|ldflags|(cuda_)?cflags)"
    r"|CUDA_HOME|CUDA_PATH|CUDACXX|ROCM_HOME|ROCM_PATH"
)
_KEEP_THE_PATH = ("join", "Path", "str", "abspath", "realpath", "format", "list")
_SEARCHING = r"(?i)exists|is_?dir|is_?file|environ|getenv|which|home|path|root|dir"
_MOST_STEPS = 200


def reaches_the_build(module: Module, node: ast.expr) -> bool:
    seen: set[ast.AST] = set()
    pending = [node]
    while pending and len(seen) < _MOST_STEPS:
        value = pending.pop()
        if value in seen or _is_fallback(module, value):
            continue
        seen.add(value)
        if any(re.fullmatch(_SETTINGS, name) for name in _names_given(module, value)):
            return True
        pending += _next_places(module, value)
    return False


def _is_fallback(module: Module, node: ast.expr) -> bool:
    return any(
        isinstance(above, ast.ExceptHandler)
        or (isinstance(above, (ast.If, ast.IfExp)) and re.search(_SEARCHING, ast.unparse(above.test)))
        for above in module.ancestors(node)
    )


def _names_given(module: Module, value: ast.expr) -> list[str]:
    """The keyword, key or attribute that takes the value."""
    parent = module.parent(value)
    if isinstance(parent, ast.keyword):
        return [parent.arg or ""]
    if isinstance(parent, ast.Dict) and value in parent.values:
        return [(string_of(parent.keys[parent.values.index(value)]) or "").lower()]
    if isinstance(parent, ast.Assign) and parent.value is value:
        return [string_of(target.slice) or "" for target in parent.targets if isinstance(target, ast.Subscript)]
    return [value.attr] if isinstance(value, ast.Attribute) and value.attr.islower() else []


def _next_places(module: Module, value: ast.expr) -> list[ast.expr]:
    parent = module.parent(value)
    if isinstance(parent, (ast.List, ast.Tuple, ast.Dict, ast.BinOp, ast.JoinedStr, ast.FormattedValue, ast.Starred)):
        return [parent]
    if isinstance(parent, ast.Call) and last_name(parent) in _KEEP_THE_PATH:
        return [parent]
    if isinstance(parent, ast.AugAssign) and parent.value is value:
        return _later_reads(module, parent.target)
    if isinstance(parent, ast.Call) and isinstance(parent.func, ast.Attribute):
        return _later_reads(module, parent.func.value) if parent.func.attr in ("append", "extend", "insert") else []
    variable = variable_taking(module, value) if isinstance(parent, (ast.Assign, ast.AnnAssign)) else None
    if variable and all(isinstance(other.node, ast.AugAssign) for other in variable.others):
        return variable.reads
    return list(calls_returning(module, value))


def _later_reads(module: Module, holder: ast.expr) -> list[ast.expr]:
    if not isinstance(holder, ast.Name):
        return [holder]
    return [read for read in module.named(holder.id) if read.lineno > holder.lineno]
