import ast
import re
from collections.abc import Iterator

from gpulint.engine.finding import WARNING, Finding
from gpulint.engine.rule import rule
from gpulint.facts.xla_flags import ARRAY_CALLS, DEVICE_CALLS
from gpulint.files.spans import Link
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import FUNCTIONS, start_of
from gpulint.model.python.settings import Assignment

from ._flags import VARIABLE
from ._order import own_assignments, statements_before

# A process that is started afterwards, or a backend that is made anew, still gets the flags.
_STARTS_AFRESH = (
    r"^(subprocess|multiprocessing|submitit|joblib)\.|^os\.(system|exec|spawn|popen)|^ray\.init$"
    r"|\b(Popen|Process|ProcessPoolExecutor|Pool|spawn\w*|clear_backends|cache_clear)$"
)
_GETS_BACKEND = ("jax.extend.backend.get_backend", "jax.lib.xla_bridge.get_backend")


@rule("xla-flags-set-too-late", WARNING, triggers=[VARIABLE])
def xla_flags_set_too_late(module: Module) -> Iterator[Finding]:
    """XLA_FLAGS is set after JAX has read it."""
    for assignment in own_assignments(module):
        # A value with no flag in sight is most often a saved one that is being put back.
        use = _earlier_use(module, assignment) if "--" in module.text_of(assignment.value).chars else None
        if use and not _starts_afresh(module, assignment):
            yield Finding(
                module.span(assignment.node),
                f"JAX has already read XLA_FLAGS at `{module.written(use.func)}`, so these flags are ignored",
                "Set XLA_FLAGS before the first array, key or device call",
                related=[Link(module.span(use), "JAX starts its backend here")],
            )


def _starts_afresh(module: Module, assignment: Assignment) -> bool:
    *_, whole_file = module.ancestors(assignment.node)
    called = (node.func for node in ast.walk(whole_file) if isinstance(node, ast.Call))
    return any(re.search(_STARTS_AFRESH, module.dotted(name) or module.written(name).chars) for name in called)


def _earlier_use(module: Module, assignment: Assignment) -> ast.Call | None:
    """What stands above a function's definition has run by the time that its body does."""
    places = (assignment.node, *module.ancestors(assignment.node))
    earlier = [statement for place in places for statement in statements_before(module, place)]
    tests = [place.test for place in places if isinstance(place, ast.If)]
    seen: set[ast.AST] = set()
    uses = (use for node in sorted([*earlier, *tests], key=start_of) for use in _uses(module, node, seen))
    return next(uses, None)


def _uses(module: Module, start: ast.AST, seen: set[ast.AST]) -> Iterator[ast.Call]:
    """The calls that start the backend and surely run with a node, also in the file's own functions."""
    pending = [start]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Call):
            if _starts_backend(module.dotted(node.func)):
                yield node
            function = module.bindings.function(node.func)
            if isinstance(function, ast.FunctionDef) and function not in seen:
                seen.add(function)
                pending += reversed(_straight_part(function))
        pending += reversed(_sure_children(node))


def _sure_children(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, (ast.If, ast.IfExp, ast.While)):
        return [node.test]
    if isinstance(node, ast.BoolOp):
        return [node.values[0]]
    if isinstance(node, ast.For):
        return [node.iter]
    if isinstance(node, (*FUNCTIONS, ast.Lambda, ast.GeneratorExp, ast.Match, ast.ExceptHandler)):
        return []
    return list(ast.iter_child_nodes(node))


def _straight_part(function: ast.FunctionDef) -> list[ast.stmt]:
    """The statements up to the first that may leave."""
    for index, statement in enumerate(function.body):
        if any(isinstance(node, (ast.Return, ast.Yield)) for node in ast.walk(statement)):
            return function.body[: index + 1]
    return function.body


def _starts_backend(name: str) -> bool:
    if name.startswith("jax.numpy."):
        return name.removeprefix("jax.numpy.") in ARRAY_CALLS.split()
    return name in _GETS_BACKEND or (name.startswith("jax.") and name.removeprefix("jax.") in DEVICE_CALLS.split())
