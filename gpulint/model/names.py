"""What the words in a name say about the hardware."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

from gpulint.files.searching import compiled
from gpulint.files.tree import Tree
from gpulint.model.guard import GPU, NVIDIA, ROCM, Guard, all_of, vendor_test

ROCM_WORDS = frozenset({"rocm", "hip", "amd", "amdgpu", "hipcc", "cdna", "rdna"})
# Products that exist only for NVIDIA hardware count as naming the vendor.
NVIDIA_WORDS = frozenset(
    {"nvidia", "nv", "nvcc", "nvml", "pynvml", "nvrtc", "jetson", "tegra", "l4t"}
    | {"tensorrt", "trt", "trtllm", "tensorrtllm"}
    | {"hopper", "blackwell", "ampere", "cutlass", "cute", "cutedsl", "cutile", "pycuda", "nvshmem"}
)
GPU_WORDS = frozenset({"cuda", "gpu", "gpus", "cudnn", "nccl", "triton", "cublas", "multigpu"})
# Code named for one of these is NVIDIA's. A test is not: `torch.backends.cudnn` is MIOpen on ROCm.
_NVIDIA_SUBJECTS = frozenset({"cudnn", "nvfp", "deepgemm", "flashmla"})
_OTHER_VENDORS = frozenset(
    {"ascend", "npu", "hpu", "gaudi", "mlu", "cambricon", "musa", "mthreads"}
    | {"kunlunxin", "hygon", "metax", "iluvatar"}
)


@lru_cache(maxsize=32_768)
def words(name: str) -> frozenset[str]:
    """The lower-case words of a name or path. `ship` holds no `hip`, and `amd64` no `amd`."""
    name = re.sub(r"(?i)amd64|x86_64", " ", name) if "64" in name else name
    name = name.replace("ROCm", "Rocm").replace("TensorRT", "Tensorrt")
    name = name.replace("cuDNN", "Cudnn").replace("CuDNN", "Cudnn").replace("GPUs", "Gpus")
    found = {word.lower() for word in compiled(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)}
    lowered = name.lower()
    if compiled(r"sm(?<![a-z]sm)_?\d{2,3}(?!\d)|l4t(?<![a-z]l4t)").search(lowered):
        found.add("nvidia")
    if compiled(r"cu(?<![a-z]cu)\d{2,3}(?!\d)").search(lowered):
        found.add("cuda")
    return frozenset(found)


def scope_guard(name: str, siblings: Iterable[str] = ()) -> Guard:
    """What it says that a function, class, file or folder has this name, among these others."""
    found = words(name)
    for_rocm = bool(found & ROCM_WORDS)
    if found & NVIDIA_WORDS or found & _NVIDIA_SUBJECTS:
        return GPU if for_rocm else NVIDIA
    if for_rocm:
        return GPU if "cuda" in found else ROCM
    if "cuda" in found and any(map(_is_rocm_code, siblings)):
        return NVIDIA
    if found & GPU_WORDS:
        return GPU
    return vendor_test(name) if found & _OTHER_VENDORS else True


def _is_rocm_code(name: str) -> bool:
    """`is_rocm` only asks; it is no counterpart of what is named for CUDA."""
    return bool(words(name) & ROCM_WORDS) and not words(name) & {"is", "has"}


def path_guard(tree: Tree, path: str) -> Guard:
    """What the names of a file and its folders say."""
    return tree.ask(_path_guard, path)


def _path_guard(tree: Tree, path: str) -> Guard:
    parts = path.split("/")
    guards = []
    for depth, part in enumerate(parts):
        siblings = tree.names_in("/".join(parts[:depth])) if "cuda" in words(part) else ()
        guards.append(scope_guard(part, siblings))
    return all_of(*guards)
