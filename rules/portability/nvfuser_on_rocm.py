import ast
from collections.abc import Iterator

from gpulint.engine.finding import Finding, Fix
from gpulint.engine.rule import Trigger, rule
from gpulint.fixes.python import rewriting
from gpulint.fixes.python.torch_import import in_quotes_of, torch_at
from gpulint.model import guard as g
from gpulint.model.project import Project
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import argument, last_name, string_of
from gpulint.model.python.predicates import IMPORT_ERRORS
from gpulint.model.python.sites import Call, Import
from gpulint.model.toolchains import releases_met

_MESSAGE = "nvFuser is turned on here, but it compiles only for NVIDIA GPUs and this also runs on ROCm"
_HELP = "Use it only if `torch.version.hip is None`; `torch.cuda.is_available()` is true on ROCm too"
_TITLE = "Keep nvFuser off on ROCm"
_IGNORED_FROM = (2, 2)
_PACKAGES = ("nvfuser", "nvfuser_direct", "torch._C._nvfuser")


@rule("nvfuser-on-rocm", breaks=("rocm",), fix="unsafe", triggers=[Trigger("fuser", "nvfuser|fuser2")])
def nvfuser_on_rocm(call: Call, project: Project) -> Iterator[Finding]:
    """nvFuser is enabled or imported without a test of the vendor."""
    module, first = call.module, argument(call.node, 0, "name")
    backend = string_of(argument(call.node, None, "backend") or (first if last_name(call.node) == "optimize" else None))
    guard: g.Guard = True
    fix = None
    if first and call.name.endswith("_jit_set_nvfuser_enabled"):
        guard = module.flow.conditions.truth(first)
        # A value that cannot be followed is most often the earlier state, being restored.
        if not g.atoms(guard) <= {g.GPU, g.NVIDIA, g.ROCM}:
            return
        fix = _only_on_nvidia(module, first, "False")
    elif first and call.name == "torch.jit.fuser" and string_of(first) == "fuser2":
        fix = _only_on_nvidia(module, first, in_quotes_of(module.written(first).chars, '"fuser1"'))
    elif not (call.name.startswith("torch") and "nvfuser" in (backend or "")):
        return
    guard = g.all_of(guard, module.guard_at(call.node, ("RuntimeError",)))
    if backend or not _ignores_the_switches(project):
        yield Finding(call.span, _MESSAGE, _HELP, fix, guard=guard)


def _ignores_the_switches(project: Project) -> bool:
    releases = releases_met(project, "torch")
    return bool(releases) and all(release.version >= _IGNORED_FROM for release in releases)


@nvfuser_on_rocm.also(triggers=["nvfuser"])
def imported(name: Import) -> Iterator[Finding]:
    if name.is_from(_PACKAGES):
        message = "nvFuser has no ROCm build, so this import fails there"
        yield Finding(name.span, message, _HELP, guard=name.module.guard_at(name.node, IMPORT_ERRORS))


def _only_on_nvidia(module: Module, value: ast.expr, otherwise: str) -> Fix | None:
    torch = torch_at(module, value)
    if torch is None or not isinstance(value, (ast.Constant, ast.Name, ast.Attribute, ast.Call)):
        return None
    test = f"{torch.name}.version.hip is None"
    if isinstance(value, ast.Constant) and value.value is True:
        return rewriting.replace(_TITLE, module, value, test, torch.setup)
    return rewriting.make_conditional(_TITLE, module, value, test, otherwise, torch.setup)
