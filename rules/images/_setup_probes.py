"""Finds a setup.py that compiles its CUDA code only if it sees a GPU."""

import ast
import re
from collections.abc import Iterator

from gpulint.files.spans import Edit
from gpulint.model.python.module import Module
from gpulint.model.python.variables import variable_taking

_PROBES = ("torch.cuda.is_available", "torch.cuda.device_count")
_COMPILES = r"""CUDAExtension|\.cu["']|WITH_CUDA"""
_ENVIRONMENT_KEY = r"""(?:environ(?:\.get\(|\[)|getenv\()\s*["'](\w+)|["'](\w+)["'] (?:not )?in (?:os\.)?environ"""


def deciding_probes(module: Module) -> Iterator[ast.Call]:
    """The calls that ask for a GPU and alone decide whether CUDA code is built."""
    for call, name in module.calls_into("torch"):
        if name in _PROBES and _decides(module, call, True, 0) and not _has_an_override(module):
            yield call


def with_override(module: Module, probe: ast.Call) -> list[Edit] | None:
    """Lets FORCE_CUDA=1 stand in for a GPU."""
    if not module.dotted(probe.func).endswith("is_available"):
        return None
    forced = module.edit(*module.extent(probe), f'({module.written(probe)} or os.getenv("FORCE_CUDA") == "1")')
    if imports := [binding.imported for binding in module.bindings.reaching("os", probe)]:
        return [forced] if imports == ["os"] else None
    for statement in module.root.body:
        is_import = isinstance(statement, (ast.Import, ast.ImportFrom)) and statement.col_offset == 0
        if is_import and getattr(statement, "module", "") != "__future__" and statement.lineno < probe.lineno:
            start = module.extent(statement)[0]
            return [module.edit(start, start, "import os\n"), forced]
    return None


def _has_an_override(module: Module) -> bool:
    """Whether the script reads a variable that chooses the device."""
    keys = (first or second for first, second in re.findall(_ENVIRONMENT_KEY, ast.unparse(module.root)))
    return any(re.match(r"(?!.*(HOME|PATH|FLAGS|DIR|VISIBLE)).*(FORCE|CUDA|GPU|ARCH|DEVICE)", key) for key in keys)


def _decides(module: Module, node: ast.expr, with_gpu: bool, depth: int) -> bool:
    """Without a GPU, `node` is surely the opposite of `with_gpu`."""
    parent = module.parent(node)
    if isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not):
        return _decides(module, parent, not with_gpu, depth)
    if isinstance(parent, ast.BoolOp):
        return isinstance(parent.op, ast.And) == with_gpu and _decides(module, parent, with_gpu, depth)
    if isinstance(parent, ast.Compare):
        test = re.search(r"(> 0|>= 1|!= 0)$|== 0$", module.written(parent).chars)
        return test is not None and _decides(module, parent, with_gpu == bool(test[1]), depth)
    if isinstance(parent, ast.Assert):
        return with_gpu and bool(re.search(_COMPILES, ast.unparse(module.root)))
    if isinstance(parent, (ast.If, ast.IfExp)) and parent.test is node:
        return _only_one_side_compiles(module, parent, with_gpu)
    variable = variable_taking(module, node)
    if variable is None or variable.others or depth > 3:
        return False
    return any(_decides(module, read, with_gpu, depth + 1) for read in variable.reads)


def _only_one_side_compiles(module: Module, choice: ast.If | ast.IfExp, with_gpu: bool) -> bool:
    sides = [side if isinstance(side, list) else [side] for side in (choice.body, choice.orelse)]
    present, absent = sides if with_gpu else sides[::-1]
    taken, skipped = (re.search(_COMPILES, " ".join(map(ast.unparse, side))) for side in (present, absent))
    if skipped:
        return False
    if taken:
        # An earlier arm of the same `if` may already build without a GPU.
        above = module.parent(choice)
        return not (
            isinstance(above, ast.If) and choice in above.orelse and "CUDAExtension" in ast.unparse(above.body[-1])
        )
    leaves = bool(absent) and isinstance(absent[-1], (ast.Raise, ast.Return))
    scope = module.scope(choice)
    return leaves and bool(re.search(_COMPILES, ast.unparse(scope)))
