import ast
import re
from collections.abc import Iterator

from gpulint.engine.finding import Finding
from gpulint.engine.rule import rule
from gpulint.files.spans import Link
from gpulint.model import guard as g
from gpulint.model.python.ceilings import is_ruled_out
from gpulint.model.python.choices import first_use
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import argument, last_name, start_of
from gpulint.model.python.variables import variable_taking

# A block has at most 1,024 threads, and a wavefront of an Instinct GPU has 64.
_MOST_WARPS = 16


@rule("triton-too-many-warps", breaks=("rocm",), triggers=["num_warps"])
def triton_too_many_warps(module: Module) -> Iterator[Finding]:
    """A Triton kernel asks for more warps than fit in a block on AMD Instinct GPUs."""
    mentions = re.finditer("warps|WARPS", module.code.chars) if module.lines_with("triton") else ()
    lines = [module.line_of(mention.start()) for mention in mentions]
    for node in module.nodes((ast.Name, ast.Constant), lines):
        if (warps := _too_many(module, node)) and (guard := _where_launched(module, node)) is not False:
            if is_ruled_out(module, node):
                continue
            yield Finding(
                module.span(node),
                f"{warps} warps are {warps * 64:,} threads on AMD Instinct GPUs, which allow 1,024 in a block",
                f"Use at most {_MOST_WARPS} warps on ROCm",
                related=_other_end(module, node),
                guard=g.all_of(
                    module.guard_at(node, ("OutOfResources",)), module.guard_at(module.bindings.value(node)), guard
                ),
            )


def _too_many(module: Module, node: ast.AST | None) -> int | None:
    # A variable called `num_warps` is reported where it is set.
    if node is None or last_name(node) == "num_warps":
        return None
    value = getattr(module.bindings.value(node), "value", None)
    return value if isinstance(value, int) and value > _MOST_WARPS else None


def _other_end(module: Module, node: ast.expr) -> list[Link]:
    """Where a name gets the number, or where the variable that takes the number goes to a launch."""
    if isinstance(node, ast.Name):
        return [Link(module.span(module.bindings.value(node)), f"`{node.id}` is set here")]
    variable = variable_taking(module, node)
    launches = [read for read in variable.reads if module.call_taking(read)] if variable else []
    return first_use(module, variable, [read for read in launches if _is_handed_on(module, read)])


def _where_launched(module: Module, node: ast.expr) -> g.Guard:
    while isinstance(parent := module.parent(node), ast.IfExp) and parent.test is not node:
        node = parent
    call, place = module.call_taking(node) or (None, "")
    if call and place == "num_warps":
        return _is_only_choice(module, call) if last_name(call) == "Config" else isinstance(call.func, ast.Subscript)
    variable = variable_taking(module, node)
    # A variable of another name with only this value is reported where it is used.
    if variable is None or not (variable.name == "num_warps" or variable.others):
        return False
    for later in (other for other in variable.others if start_of(other.node) > start_of(node)):
        is_capped = any(read in ast.walk(later.node) for read in variable.reads) or isinstance(
            later.node, ast.AugAssign
        )
        if is_capped or g.is_about_hardware(module.flow.branches(later.node)):
            return False
    uses = (read for read in variable.reads if _is_handed_on(module, read))
    return g.wherever_any(module.guard_at(use) for use in uses)


def _is_handed_on(module: Module, read: ast.expr) -> bool:
    """Whether the variable goes unchanged to a launch, or back to the caller."""
    parent = module.parent(read)
    is_returned = isinstance(module.parent(parent) if isinstance(parent, ast.Tuple) else parent, ast.Return)
    if is_returned:
        return last_name(read) == "num_warps"
    return isinstance(parent, ast.keyword) and _where_launched(module, read) is True


def _is_only_choice(module: Module, config: ast.Call) -> bool:
    """The autotuner passes over a configuration that does not fit, as long as another does."""
    choices = module.parent(config)
    if not isinstance(choices, (ast.List, ast.Tuple)):
        return False
    variable = variable_taking(module, choices)
    places = variable.reads if variable else [choices]
    if not places or not all(last_name((module.call_taking(place) or [None])[0]) == "autotune" for place in places):
        return False
    return all(
        isinstance(other, ast.Call) and _too_many(module, argument(other, 1, "num_warps")) for other in choices.elts
    )
