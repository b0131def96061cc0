"""What the names and strings in a Python test say, when the test itself cannot be followed."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from functools import lru_cache

from gpulint.facts import nvidia_modules
from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.names import GPU_WORDS, NVIDIA_WORDS, ROCM_WORDS, words
from gpulint.model.python.nodes import argument, last_name

# What a test is about. Each says more than the one before.
NO_HARDWARE, PRESENCE, VENDOR = range(3)

# Words that do not change the sense of `is_rocm`.
_NEUTRAL = frozenset(
    {"is", "use", "using", "with", "has", "have", "on", "running", "test", "available", "enabled", "built", "build"}
    | {"torch", "pytorch", "platform", "backend", "system", "extension", "gpu", "device", "env", "for", "compiled"}
)
_ACCELERATOR_WORDS = frozenset({"accelerator", "cpu", "mps", "xpu", "npu", "hpu", "tpu", "mlu", "musa"})
_QUESTIONS = frozenset({"is", "has", "have", "supports", "use", "can", "should", "check", "later", "newer"})
_NVIDIA_MODELS = (
    r"(?i:\b([ahbv]100|[hb][28]00|gb?[23]00|gb10|l40s?|[345]090|rtx|gtx|geforce|tesla|quadro)\b)|\b(T4|L4|A10G?)\b"
)
_AMD_NAMES = r"\b(gfx\w*|mi\d{3}\w?|radeon|instinct|kfd|rocminfo|amdsmi|hipconfig)\b"
_HOSTING = ("function", "cls", "endpoint", "task_queue")
_SENSES: dict[str, Guard] = {"nvidia": g.NVIDIA, "rocm": g.ROCM, "gpu": g.GPU}
_NVIDIA_PACKAGES = tuple(f"{name}." for name in nvidia_modules.MODULES)
# Stands for an import of such a package having worked anyway, so that the next one can still be reported.
IMPORT_WORKED = str(g.vendor_test("import"))
# The same for a function of the file that raises on ROCm having returned anyway.
REFUSAL_LIFTED = str(g.vendor_test("refusal"))
ON_WINDOWS = str(g.free("windows"))
IMPORT_ERRORS = ("ModuleNotFoundError",)


def is_nvidia_package(dotted: str) -> bool:
    return f"{dotted}.".startswith(_NVIDIA_PACKAGES)


@lru_cache(maxsize=4096)
def is_for_nvidia_alone(dotted: str) -> bool:
    """Also the NVIDIA part of a package that has one for each vendor, and those of hosted notebooks."""
    is_hosted = f"{dotted}.".startswith(("google.colab.", "kaggle_secrets."))
    return is_nvidia_package(dotted) or is_hosted or ".language.nvidia." in f"{dotted}."


def rents_nvidia(dotted: str, decorator: ast.AST) -> bool:
    """Whether a decorator runs its function on a hosted GPU: `@spaces.GPU`, or `gpu=` at Modal and Beam."""
    takes_a_gpu = isinstance(decorator, ast.Call) and argument(decorator, None, "gpu") is not None
    return dotted == "spaces.GPU" or (takes_a_gpu and last_name(decorator) in _HOSTING)


def configured(dotted: str, guards: Mapping[str, str]) -> Guard | None:
    """What the `guards` setting says of a name. An entry matches the end of the name."""
    for listed, sense in guards.items():
        listed = listed.removesuffix("()")
        if f".{dotted}".endswith(f".{listed}"):
            return _SENSES.get(sense, g.vendor_test(listed))
    return None


def by_name(name: str, is_call: bool, atom: str) -> Guard | None:
    """What it means that a flag or function of this name is true, if its name speaks of hardware."""
    if not topic_of_words(name):
        return ON_WINDOWS if words(name) - _NEUTRAL == {"windows"} else None
    found = words(name)
    sense = found - _NEUTRAL
    if name.strip("_").lower() == "is_cuda_alike" or (name == "is_cuda" and not is_call):
        return g.all_of(g.GPU, g.free(atom))
    if sense and sense <= ROCM_WORDS:
        return g.ROCM
    if sense == {"nvidia"} or (name.strip("_") == "is_cuda" and is_call):
        return g.NVIDIA
    # vLLM and its kin keep the result of `is_cuda()` in `_is_cuda`.
    if name in ("_is_cuda", "IS_CUDA", "_IS_CUDA"):
        return g.vendor_test(atom)
    return by_words(name, atom)


def by_words(text: str, atom: str) -> Guard | None:
    """An undecided test that is about the vendor, or about having a GPU, if these words say so."""
    topic = topic_of_words(text)
    return undecided(topic, atom) if topic else None


def undecided(topic: int, atom: str) -> Guard:
    return (g.free, g.presence_test, g.vendor_test)[topic](atom)


@lru_cache(maxsize=16384)
def topic_of_words(text: str) -> int:
    found = words(text)
    if found & (ROCM_WORDS | NVIDIA_WORDS) or re.search(f"{_NVIDIA_MODELS}|{_AMD_NAMES}", text):
        return VENDOR
    # Whatever a card's name is compared with, only one vendor's cards may have it.
    if text == "get_device_name":
        return VENDOR
    # `bare_metal_version` is apex's much-copied name for what nvcc reports.
    if (
        "ptx" in found
        or found >= {"bare", "metal"}
        or ("cuda" in found and found & {"version", "home", "toolkit", "path", "force"})
    ):
        return VENDOR
    return PRESENCE if found & (GPU_WORDS | _ACCELERATOR_WORDS | {"ngpu", "ngpus", "darwin"}) else NO_HARDWARE


def topic_of(guard: Guard) -> int:
    if isinstance(guard, tuple):
        return max(map(topic_of, guard[1]))
    if isinstance(guard, bool) or guard.startswith(("free:", "version:")):
        return NO_HARDWARE
    return VENDOR if guard in (g.NVIDIA, g.ROCM) or guard.startswith("vendor:") else PRESENCE


def equal_to(label: str, is_device: bool, atom: str) -> Guard | None:
    """What it means that an unknown value is, or starts with, this string."""
    label = label.lower().partition(":")[0]
    chosen = g.free(atom)
    if label == "cuda" and not is_device:
        return g.NVIDIA
    if label in ("cuda", "gpu", "nccl"):
        return g.all_of(g.GPU, chosen)
    if label in ROCM_WORDS:
        return g.ROCM
    if label in ("nvidia", "+cu"):
        return g.NVIDIA
    if is_nvidia_package(label) or label == "cudaexecutionprovider" or re.fullmatch(r"\+?cu\d+", label):
        return g.all_of(g.NVIDIA, chosen)
    if label in ("win", "win32", "windows", "nt"):
        return ON_WINDOWS
    if label in ("cpu", "gloo"):
        return g.any_of(g.negate(g.GPU), chosen)
    return {"mps": g.MPS, "xpu": g.XPU}.get(label) or by_words(label, atom)


def can_be_decided(guard: Guard) -> bool:
    """Whether it asks for a system, a release or a variable, which a build may tell."""
    return any(atom == ON_WINDOWS or atom.endswith("]") for atom in g.atoms(guard))


def is_about_vendor(guard: Guard) -> bool:
    return topic_of(guard) == VENDOR


def asks_for_generation(name: str) -> bool:
    """Whether a function is named like `is_hopper`. It asks about the hardware, so it is called on any."""
    generation = r"(?i)hopper|blackwell|ampere|(?<![a-z])sm_?\d{2}"
    return bool(words(name) & _QUESTIONS and re.search(generation, name) and "nvidia" not in name.lower())


@lru_cache(maxsize=1024)
def by_decorator_name(name: str) -> Guard:
    """What a decorator such as `require_gpu` or `skipIfRocm` says about where its function runs."""
    found = words(name)
    is_skip = any(word.startswith(("skip", "xfail", "expected")) for word in found)
    excludes = is_skip != bool(found & {"not", "no", "non", "unless", "without"})
    if found & ROCM_WORDS:
        return g.negate(g.ROCM) if excludes else g.ROCM
    if found & NVIDIA_WORDS:
        return g.negate(g.NVIDIA) if excludes else g.NVIDIA
    if found & (GPU_WORDS | _ACCELERATOR_WORDS) or is_skip or found & {"require", "requires", "needs"}:
        # What an unknown requirement needs is anyone's guess, and it is often a GPU.
        return g.presence_test(name)
    return True
