import ast
import re
from collections.abc import Iterator

from gpulint.engine.finding import Finding
from gpulint.engine.rule import rule
from gpulint.files.spans import Link
from gpulint.model.python.extensions import extensions
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import last_name, string_of
from gpulint.model.python.none_values import errors_of_operators, failures
from gpulint.model.python.refusals import refusals_before
from gpulint.model.python.sites import Reference

_CUDA_HOME = "torch.utils.cpp_extension.CUDA_HOME"
_NEED_A_PATH = ("os.path.", "pathlib.", "os.fspath", "os.scandir", "os.walk")


@rule("cuda-home-none", breaks=("rocm",), triggers=["CUDA_HOME"])
def cuda_home_none(reference: Reference) -> Iterator[Finding]:
    """torch's `CUDA_HOME` is used as a path, but it is None on ROCm."""
    if reference.name != _CUDA_HOME:
        return
    for failure in failures(reference.module, reference.node, _errors):
        yield Finding(
            reference.module.span(failure.node),
            "torch's `CUDA_HOME` is used as a path, but it is None on ROCm",
            "Test `CUDA_HOME is not None` first, and use `ROCM_HOME` on ROCm",
            related=failure.related,
            guard=failure.guard,
        )


@cuda_home_none.also(triggers=["CUDA_HOME"])
def demanded(module: Module) -> Iterator[Finding]:
    """A refusal is taken for the author's choice, unless ROCm is a target."""
    for extension in extensions(module) if "rocm" in module.options.targets else ():
        for call, test in refusals_before(module, extension.call):
            homes = (node for node in ast.walk(test) if module.dotted(module.bindings.value(node)) == _CUDA_HOME)
            if home := next(homes, None):
                yield Finding(
                    module.span(call or test),
                    "The build stops here unless torch's `CUDA_HOME` is set, but it is None on ROCm",
                    "Ask for the CUDA toolkit only if `torch.version.hip is None`",
                    related=[Link(module.span(home), "`CUDA_HOME` is demanded here")],
                    guard=module.guard_at(call or test, ("Exception",)),
                )


def _errors(module: Module, node: ast.expr) -> tuple[str, ...]:
    call, _ = module.call_taking(node) or (None, 0)
    if call and module.dotted(call.func).startswith(_NEED_A_PATH):
        return ("TypeError",)
    # `f"{CUDA_HOME}/bin/nvcc"` raises nothing, and names a folder called None.
    field = module.parent(node)
    if isinstance(field, ast.FormattedValue) and isinstance(string := module.parent(field), ast.JoinedStr):
        following = string.values[string.values.index(field) + 1 :]
        is_shown = isinstance(module.statement(node), (ast.Raise, ast.Assert)) or _has_prose(string)
        taker, _ = module.call_taking(string) or (None, 0)
        is_shown = is_shown or last_name(taker) in ("exists", "isdir", "isfile")
        if following and str(getattr(following[0], "value", "")).startswith("/") and not is_shown:
            return ("FileNotFoundError",)
    if re.match(r"\S*(\{0?\}|%s)/", _template_taking(module, node)):
        return ("FileNotFoundError",)
    return errors_of_operators(module, node)


def _template_taking(module: Module, node: ast.expr) -> str:
    """The string in `"..." % node` or `"...".format(node)`."""
    parent = module.parent(node)
    if isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Mod):
        return string_of(parent.left) or ""
    if isinstance(parent, ast.Call) and last_name(parent) == "format" and parent.args == [node]:
        return string_of(getattr(parent.func, "value", None)) or ""
    return ""


def _has_prose(string: ast.JoinedStr) -> bool:
    first = string.values[0]
    return isinstance(first, ast.Constant) and " " in str(first.value)
