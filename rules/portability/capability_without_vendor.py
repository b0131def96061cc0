import ast
from collections.abc import Iterator

from gpulint.engine.finding import NOTE, Finding
from gpulint.engine.rule import Trigger, rule
from gpulint.files.spans import Link
from gpulint.model import guard as g
from gpulint.model.python.capability import PAIR, PROPERTIES, comparisons
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import last_name
from gpulint.model.python.predicates import is_about_vendor
from gpulint.model.python.sites import Call
from gpulint.model.python.torch_cuda import cuda_function, lines_naming
from gpulint.model.python.variables import calls_returning, variable_taking

_FORMS = {"get_device_capability": PAIR, "get_device_properties": PROPERTIES}
# Every AMD GPU that ROCm supports reports 9.0 or more, and has what NVIDIA's 8.0 stands for, such as bfloat16.
_FIRST_MISLEADING = 8.9
_LOGGERS = ("debug", "info", "warn", "warning", "info_once", "warning_once")


@rule("capability-without-vendor", NOTE, breaks=("rocm",), triggers=[Trigger("cuda", lines_naming(tuple(_FORMS)))])
def capability_without_vendor(call: Call) -> Iterator[Finding]:
    """Compute capability is taken for an NVIDIA generation, but AMD GPUs report their gfx number there."""
    module, form = call.module, _FORMS.get(cuda_function(call))
    for comparison, threshold in comparisons(module, call.node, form) if form is not None else ():
        if threshold >= _FIRST_MISLEADING and not _is_only_logged(module, comparison):
            yield Finding(
                module.span(comparison),
                f"This test is for NVIDIA's compute capability {threshold:.1f}, but on ROCm the value is the gfx "
                "number: an MI250 reports 9.0, an MI300 9.4 and a Radeon 10.3 or more",
                "Test `torch.version.hip` first, and decide for AMD GPUs by `gcnArchName`",
                related=[Link(call.span, "The capability is read here")],
                guard=g.all_of(call.guard, _where_it_decides(module, comparison)),
            )


def _is_only_logged(module: Module, comparison: ast.Compare) -> bool:
    """Whether the answer goes into a message, or decides only whether to log one."""
    statement = module.statement(comparison)
    if isinstance(statement, ast.If):
        return all(_called_by(inner) in _LOGGERS for inner in (*statement.body, *statement.orelse))
    return _called_by(statement) in (*_LOGGERS, "print")


def _called_by(statement: ast.stmt) -> str:
    return last_name(statement.value) if isinstance(statement, ast.Expr) else ""


def _where_it_decides(module: Module, answer: ast.expr, hops: int = 2) -> g.Guard:
    """The vendor may also be tested after the comparison: beside it, just inside its `if`, or where it is used."""
    node, guard = answer, module.guard_at(answer)
    beside: list[ast.expr] = []
    while isinstance(parent := module.parent(node), (ast.BoolOp, ast.UnaryOp)):
        beside += [value for value in getattr(parent, "values", ()) if value is not node]
        node = parent
    if isinstance(parent, ast.If) and isinstance(parent.body[0], ast.If) and len(parent.body) == 1:
        beside.append(parent.body[0].test)
    if any(is_about_vendor(module.flow.conditions.truth(test)) for test in beside):
        return False
    variable = variable_taking(module, node)
    uses = variable.reads if variable else list(calls_returning(module, node))
    if not uses or not hops:
        return guard
    return g.all_of(guard, g.wherever_any(_where_it_decides(module, use, hops - 1) for use in uses))
