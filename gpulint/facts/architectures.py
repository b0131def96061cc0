"""The GPU architectures that each CUDA and ROCm release compiles for, and the cards that their code runs on."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from gpulint.facts.provenance import Provenance, Version, dotted

CUDA = Provenance("ptxas of each release from 11.7 on; before that, CMake's and Spack's tables", "2026-12-25", "13.5")
ROCM = Provenance("`llc -mcpu=help` of LLVM 22, TheRock's targets, and build logs in bug reports", "2026-12-25", "7.2")

# The names after `sm_`, with the first and last toolkit that takes them. No last one means that all since do.
SM_RANGES: tuple[tuple[str, Version, Version], ...] = (
    ("20 21", (3, 2), (8, 0)),
    ("30 32", (5, 0), (10, 2)),
    ("35 37", (6, 5), (11, 8)),
    ("50 52 53", (6, 5), (12, 9)),
    ("60 61 62", (8, 0), (12, 9)),
    ("70 72", (9, 0), (12, 9)),
    ("75", (10, 0), ()),
    ("80", (11, 0), ()),
    ("86", (11, 1), ()),
    ("87", (11, 4), ()),
    ("89 90", (11, 8), ()),
    ("90a", (12, 0), ()),
    ("100 100a 120 120a", (12, 8), ()),
    ("101 101a", (12, 8), (12, 9)),
    ("101f", (12, 9), (12, 9)),
    ("100f 120f 103 103a 103f 121 121a 121f", (12, 9), ()),
    ("88 110 110a 110f", (13, 0), ()),
    ("107 107a 107f", (13, 4), ()),
)
# The table tells nothing of toolkits before this one.
_OLDEST_CUDA = (8, 0)

# The first card on which frameworks for a CUDA major fail or hang in spite of their PTX, by the logs of users of
# torch for CUDA 11.8 on RTX 50 cards, tensorflow/tensorflow#23027 and #44832, and VinAIResearch/CPM#9.
_LIBRARIES_FAIL_FROM = {9: 75, 10: 80, 11: 100}

# Packages with the first major whose kernels start at that card, by their READMEs.
FIRST_CARDS = {"flash-attn": (2, 80)}

# The oldest architecture behind each name that TORCH_CUDA_ARCH_LIST takes.
TORCH_FAMILIES = {
    "Kepler": "35", "Kepler+Tesla": "37", "Maxwell": "50", "Maxwell+Tegra": "53", "Pascal": "60", "Volta": "70",
    "Volta+Tegra": "72", "Turing": "75", "Ampere": "80", "Ampere+Tegra": "87", "Ada": "89", "Hopper": "90",
    "Blackwell": "100",
}  # fmt: skip

_GFX_NAMES = (
    r"60[0-2]|70[0-5]|80[1235]|810|90[024689ac]|94[0-2]|950"
    r"|101[0-3]|103[0-6]|110[0-3]|115[0-3]|117[0-2]|120[01]|125[01]"
)
# The newest ROCm whose compiler was seen to refuse a name. The first that takes it may be later than the next.
_GFX_REFUSED_UP_TO = ((r"1036|110[0-3]", (5, 2)), (r"94[12]", (5, 5)), (r"950", (6, 2)))


def sm_range(name: str) -> tuple[Version, Version] | None:
    return next(((first, last) for names, first, last in SM_RANGES if name in names.split()), None)


def why_cuda_rejects(name: str, toolkit: Version) -> str | None:
    """None if the toolkit takes `sm_<name>`, or if that is not known. A bare major stands for any of its releases."""
    release = toolkit[:2]
    if not CUDA.covers(release) or release < _OLDEST_CUDA:
        return None
    if (bounds := sm_range(name)) is None:
        return "no release has such an architecture"
    first, last = bounds
    if release < first[: len(release)]:
        return f"it needs CUDA {dotted(first)} or newer"
    return f"the last release that has it is {dotted(last)}" if last and release > last else None


def libraries_fail_on(toolkit: Version, target: str) -> bool:
    card = re.fullmatch(r"sm_(\d+)", target)
    first = _LIBRARIES_FAIL_FROM.get(max(toolkit[0], min(_LIBRARIES_FAIL_FROM))) if toolkit else None
    return bool(card and first and int(card[1]) >= first)


def is_gfx_name(name: str) -> bool:
    return bool(re.fullmatch(_GFX_NAMES, name))


def why_rocm_rejects(name: str, toolkit: Version) -> str | None:
    """None if the compiler takes `gfx<name>`, with official support or without, or if that is not known."""
    if not ROCM.covers(toolkit):
        return None
    if not is_gfx_name(name):
        return "its compiler has no such architecture"
    is_early = any(re.fullmatch(names, name) and (*toolkit, 99)[:2] <= last for names, last in _GFX_REFUSED_UP_TO)
    return "it needs a newer ROCm" if is_early else None


def runs_on(codes: Iterable[str], target: str) -> bool:
    """Whether a card runs one of these: cubins such as "sm_86", PTX such as "compute_86", or gfx targets."""
    return any(_runs_on(code, target) for code in codes)


@cache
def _runs_on(code: str, target: str) -> bool:
    """By NVIDIA's compatibility guides. A gfx target covers only itself."""
    match = re.fullmatch(r"(sm|compute)_(\d+)([af]?)", code)
    if match is None or not target.startswith("sm_"):
        return code == target
    built, card = int(match[2]), int(target[3:])
    if match[3] == "a":
        return built == card
    # A cubin stays within its major, and so does PTX with a family's features.
    return built <= card and (built // 10 == card // 10 or (match[1], match[3]) == ("compute", ""))
