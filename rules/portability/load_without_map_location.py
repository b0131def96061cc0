import ast
from collections.abc import Iterator

from gpulint.engine.finding import Finding
from gpulint.engine.rule import Trigger, rule
from gpulint.files.spans import Link
from gpulint.fixes.python.devices import fix_load
from gpulint.model.python.choices import NO_GPU_ERRORS, WITHOUT_GPU
from gpulint.model.python.devices import fallback_device
from gpulint.model.python.nodes import argument
from gpulint.model.python.sites import Call

_LOADS = Trigger(".load(", r"(torch|jit)\.load\(", beside=("cuda", "gpu", r"import[\w\s,(]*(device|DEVICE)"))


@rule("load-without-map-location", breaks=WITHOUT_GPU, fix="unsafe", triggers=[_LOADS])
def load_without_map_location(call: Call) -> Iterator[Finding]:
    """Code that can run without a GPU loads a checkpoint onto the device that it was saved from."""
    is_load = call.name in ("torch.load", "torch.jit.load") and call.name == call.module.written(call.node.func).chars
    if not is_load or not _has_no_location(call.node) or _is_saved_here(call):
        return
    if fallback := fallback_device(call.module):
        yield Finding(
            call.span,
            f"This code also runs without a GPU, but there `{call.name}` raises for a file that was saved from one",
            "Pass the device in use as `map_location`",
            fix_load(call.module, call.node),
            [Link(fallback, "The device for a machine without a GPU is chosen here")],
            guard=call.module.guard_at(call.node, NO_GPU_ERRORS),
        )


def _has_no_location(call: ast.Call) -> bool:
    is_unpacked = any(isinstance(given, ast.Starred) for given in call.args) or not all(k.arg for k in call.keywords)
    return not is_unpacked and argument(call, 1, "map_location") is None


def _is_saved_here(call: Call) -> bool:
    """A file that the same code writes holds the devices of the same machine."""
    source = argument(call.node, 0, "f")
    saved = (
        argument(other, 1, "f") for other, name in call.module.calls_into("torch", "save") if name.endswith(".save")
    )
    return source is not None and any(ast.dump(source) == ast.dump(target) for target in saved if target)
