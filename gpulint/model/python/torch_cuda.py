"""The parts of `torch.cuda` that raise without a GPU, as measured on the CPU build of torch 2.13."""

from __future__ import annotations

import ast

from gpulint.model.python.nodes import last_name, string_of
from gpulint.model.python.sites import Call

QUERIES = (
    *("current_device", "get_device_capability", "get_device_name", "get_device_properties", "mem_get_info"),
    *("current_stream", "default_stream", "can_device_access_peer"),
)
_ACTIONS = (
    *("synchronize", "set_device", "init", "ipc_collect", "set_per_process_memory_fraction", "get_rng_state"),
    *("reset_peak_memory_stats", "reset_max_memory_allocated", "reset_max_memory_cached", "memory_summary"),
    *("reset_accumulated_memory_stats", "initial_seed", "Stream", "Event", "CUDAGraph", "graph_pool_handle"),
    *("FloatTensor", "DoubleTensor", "HalfTensor", "BFloat16Tensor", "LongTensor", "IntTensor", "ShortTensor"),
    *("ByteTensor", "CharTensor", "BoolTensor"),
)


def lines_naming(functions: tuple[str, ...]) -> str:
    """A pattern for lines that name one of the functions, or that import or rename `torch.cuda`."""
    return rf"cuda(\.(\w+\.)?({'|'.join(functions)})\b|(?<!\wcuda)(\.\w+)? (as|import) |(?<=\.cuda)\s*(#|$))"


RAISING_LINES = lines_naming((*QUERIES, *_ACTIONS, r"device\(\d+"))


def cuda_function(call: Call) -> str:
    """`synchronize` for a call of `torch.cuda.synchronize`; empty for anything outside `torch.cuda`."""
    return call.name.rpartition(".")[2] if call.name.startswith("torch.cuda.") else ""


def raising_name(call: Call) -> str | None:
    """What makes the call raise without a GPU, if anything does."""
    first = call.node.args[0] if call.node.args else None
    if last_name(call.node) in ("type", "set_default_tensor_type") and isinstance(call.node.func, ast.Attribute):
        kind = (string_of(first) or call.module.dotted(first)) if first else ""
        return kind if kind.startswith("torch.cuda.") and kind.removeprefix("torch.cuda.") in _ACTIONS else None
    # `torch.cuda.device(index)` does nothing for None or a negative index.
    selects_gpu = cuda_function(call) == "device" and isinstance(first, ast.Constant) and isinstance(first.value, int)
    return f"{call.name}()" if selects_gpu or cuda_function(call) in (*QUERIES, *_ACTIONS) else None


def is_import_time_query(call: Call) -> bool:
    return cuda_function(call) in QUERIES and call.module.runs_on_import(call.node)
