import ast
from collections.abc import Iterator

from gpulint.engine.finding import Finding, Fix, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.files.spans import Link
from gpulint.model import guard as g
from gpulint.model.python.extensions import extensions
from gpulint.model.python.module import Module
from gpulint.model.python.variables import variable_taking

_TESTS_FOR_ROCM = ("ROCM_HOME", "IS_HIP_EXTENSION", "hip")


@rule("kernels-skipped-on-rocm", breaks=("rocm",), fix="unsafe", triggers=["CUDA_HOME"])
def kernels_skipped_on_rocm(module: Module) -> Iterator[Finding]:
    """A build compiles its kernels only if torch's `CUDA_HOME` is set, and so leaves them out on ROCm."""
    choices = [choice for extension in extensions(module) if not extension.is_loaded for choice in extension.choices]
    is_built_there = any(g.can_run(module.guard_at(choice), "rocm") for choice in choices)
    if is_built_there or any(map(module.named, _TESTS_FOR_ROCM)):
        return
    for home in module.named("CUDA_HOME") if choices else ():
        branch = _branch_decided_by(module, home)
        if branch is None or module.dotted(home) != "torch.utils.cpp_extension.CUDA_HOME":
            continue
        if choice := next((choice for choice in choices if _is_skipped_by(module, branch, choice)), None):
            yield Finding(
                module.span(home),
                "The kernels are built only if `CUDA_HOME` is set, so on ROCm the build succeeds without them",
                "Accept `ROCM_HOME` too: torch builds a `CUDAExtension` with hipcc there",
                _accept_rocm(module, home),
                [Link(module.span(choice), "The kernels are built here")],
                guard=module.guard_at(branch),
            )
            return


def _branch_decided_by(module: Module, node: ast.expr, hops: int = 2) -> ast.If | ast.IfExp | None:
    """Also through a variable that holds the answer."""
    while isinstance(parent := module.parent(node), (ast.BoolOp, ast.UnaryOp, ast.Compare)):
        node = parent
    if isinstance(parent, (ast.If, ast.IfExp)):
        return parent if parent.test is node else None
    variable = variable_taking(module, node) if hops else None
    branches = (_branch_decided_by(module, read, hops - 1) for read in (variable.reads if variable else ()))
    return next(filter(None, branches), None)


def _is_skipped_by(module: Module, branch: ast.If | ast.IfExp, choice: ast.AST) -> bool:
    """A build that stops on ROCm, at the branch or after it, hides nothing."""
    test = module.flow.conditions.truth(branch.test)
    needed = [side for side in (test, g.negate(test)) if g.implies(module.flow.guard(choice), side)]
    if not needed or g.can_run(needed[0], "rocm") or module.scope(branch) not in module.ancestors(choice):
        return False
    statement = module.statement(branch)
    rest = [other for other in module.block_of(statement) if other.lineno >= statement.lineno]
    return all(g.can_hold(g.all_of(g.negate(needed[0]), module.flow.survives(other))) for other in rest)


def _accept_rocm(module: Module, home: ast.Name | ast.Attribute) -> Fix | None:
    written = module.written(home).chars
    edits = [module.edit(*module.extent(home), f"({written} or {written.replace('CUDA_HOME', 'ROCM_HOME')})")]
    for binding in module.bindings.reaching(home.id, home) if isinstance(home, ast.Name) else ():
        aliases = (alias for alias in getattr(binding.node, "names", ()) if alias.name == "CUDA_HOME")
        edits += [module.edit(*module.extent(alias), "CUDA_HOME, ROCM_HOME") for alias in aliases]
    # Any other use of `CUDA_HOME`, as in a path, would then get None.
    return unsafe_fix("Accept `ROCM_HOME` too", edits) if len(module.named("CUDA_HOME")) == 1 else None
