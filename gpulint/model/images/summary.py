"""What each environment ends up with, for `gpulint stack` and the summary of a check."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gpulint.files.spans import Span
from gpulint.model.environments import Environment, Fact, History, Torch
from gpulint.model.images.references import AMD, NVIDIA
from gpulint.model.project import Project
from gpulint.model.things import Setting, Thing

KNOWN = "known"
# It was so, and a later command that could not be understood may have changed it.
ASSUMED = "assumed"
FLOATS = "floats"
UNKNOWN = "unknown"
ABSENT = "absent"

COMPONENTS = ("cuda", "cudnn", "rocm", "torch", "python")
_ARCHITECTURE_LISTS = (
    r"(TORCH_)?CUDA_ARCH_LIST|PYTORCH_ROCM_ARCH|CUDAARCHS|(CMAKE_)?(CUDA|HIP)_ARCHITECTURES|(AMD)?GPU_(TARGETS|ARCHS)"
    r"|(TF_)?CUDA_COMPUTE_CAPABILITIES"
)
_GPU_PACKAGES = r"(py)?torch|jax(lib)?|tensorflow|(cupy|nvidia|cuda|tensorrt|rocm)(-.*)?|cudatoolkit|.*-(gpu|rocm)"


class Component(NamedTuple):
    state: str
    version: str | None = None
    source: Span | None = None
    # For torch, the build: "cuda 12.4", "rocm 6.3" or "cpu".
    build: str | None = None
    # For a version that is not known, the line that made it so.
    cause: Span | None = None


class Summary(NamedTuple):
    history: History
    environment: Environment
    components: dict[str, Component]
    # Each architecture, with where it is first named.
    architectures: dict[str, Span]

    @property
    def is_image(self) -> bool:
        return self.history.kind == "image"


class Coverage(NamedTuple):
    """How many environments hold GPU software, and how many of their toolkits and torches have no known release."""

    environments: int
    unknown_versions: int


def summarize(project: Project, all_stages: bool) -> list[Summary]:
    """Every image, and each other environment that holds GPU software."""
    return [
        Summary(history, end, {name: _component(history, end, name) for name in COMPONENTS}, _architectures(history))
        for history, end in _ends(project, all_stages)
        if history.kind == "image" or holds_gpu_software(end)
    ]


def coverage(project: Project, is_checked: Callable[[str], bool]) -> Coverage:
    ends = [(one, end) for one, end in _ends(project, False) if is_checked(one.path) and holds_gpu_software(end)]
    states = [_component(history, end, name).state for history, end in ends for name in _expected(end)]
    return Coverage(len(ends), sum(state not in (KNOWN, ABSENT) for state in states))


def holds_gpu_software(environment: Environment) -> bool:
    names = (*environment.python_packages, *environment.system_packages)
    is_gpu_image = environment.base is not None and environment.base.is_for_gpus
    return bool(_expected(environment)) or is_gpu_image or any(map(re.compile(_GPU_PACKAGES).fullmatch, names))


def is_for_gpu_work(thing: Thing) -> bool:
    """Whether its environment ends up with GPU software."""
    end = thing.environment.history.environment if thing.environment and thing.environment.history else None
    return end is not None and holds_gpu_software(end)


def _expected(environment: Environment) -> list[str]:
    """The toolkit and torch, if it is known to have them."""
    toolkit = ["rocm"] if environment.is_for(AMD) else ["cuda"] if environment.is_for(NVIDIA) else []
    has_torch = environment.last_torch
    return [*toolkit, "torch"] if has_torch else toolkit


def _ends(project: Project, all_stages: bool) -> Iterator[tuple[History, Environment]]:
    for history in project.all(History):
        if history.environment and (all_stages or not history.built or history.built.is_final):
            yield history, history.environment


def _architectures(history: History) -> dict[str, Span]:
    settings = (
        thing for step in reversed(history.built.feeding() if history.built else [history]) for thing in step.things
    )
    latest = {s.name: s for s in settings if isinstance(s, Setting) and re.fullmatch(_ARCHITECTURE_LISTS, s.name)}
    architectures: dict[str, Span] = {}
    for setting in latest.values():
        for name in re.findall(r"(?:gfx|sm_)?\d[\w.+:-]*|native|all(?:-major)?", setting.text.chars):
            architectures.setdefault(name, setting.text.span)
    return architectures


def _component(history: History, environment: Environment, name: str) -> Component:
    value, cause = getattr(environment, name), None
    if value is None and name in environment.assumed:
        value, cause = environment.assumed[name]
    state = ASSUMED if cause else KNOWN
    if isinstance(value, Fact):
        return Component(state, value.value, value.at.span, cause=cause)
    if isinstance(value, Torch):
        build = " ".join(filter(None, (value.build, value.toolkit))) or None
        if value.version:
            return Component(state, value.version, value.at.span, build, cause)
        return Component(FLOATS if _floats(environment, value) else UNKNOWN, None, value.at.span, build, value.at.span)
    if _is_absent(environment, name):
        return Component(ABSENT)
    start = environment.base.text.span if environment.base else history.text.span
    is_of_base = name in ("cuda", "cudnn", "rocm") and environment.vendor is not None
    floats = is_of_base and environment.base is not None and environment.base.is_rolling
    return Component(
        FLOATS if floats else UNKNOWN, source=start if is_of_base else None, cause=start if floats else cause or start
    )


def _is_absent(environment: Environment, name: str) -> bool:
    if name in ("torch", "python"):
        return name == "torch" and environment.is_python_known
    if not environment.is_for(AMD if name == "rocm" else NVIDIA):
        return bool(environment.vendor) or environment.is_system_known
    is_only_given_a_gpu = (
        environment.is_system_known and environment.base is not None and environment.base.family == "plain"
    )
    return (name == "cudnn" and environment.has_cudnn is False) or (name == "cuda" and is_only_given_a_gpu)


def _floats(environment: Environment, torch: Torch) -> bool:
    if torch.is_from_base:
        return environment.base is not None and environment.base.is_rolling
    install = environment.python_packages.get("torch")
    if environment.base and environment.base.family == "other" and not (install and install.is_upgraded):
        # The base image may have one, which an open requirement leaves in place.
        return False
    return install.is_floating if install else torch.at.chars == "torch"
