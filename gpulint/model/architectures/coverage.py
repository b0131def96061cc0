"""Which cards an environment, or a build from source, has kernels for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from gpulint.facts import cards
from gpulint.facts.architectures import CUDA, runs_on, sm_range
from gpulint.facts.provenance import Version, version
from gpulint.facts.torch import cuda_variant
from gpulint.facts.torch_architectures import LAST_CONDA_BUILD, wheel_codes
from gpulint.model.architectures.compiled import Compiled, compiled_in
from gpulint.model.environments import Environment, History, Torch
from gpulint.model.images.references import AMD, NVIDIA
from gpulint.model.images.stages import StageCopy
from gpulint.model.packages.torch_choice import choose
from gpulint.model.project import Project
from gpulint.model.text import Text

# Packages that bring kernels, and perhaps a CUDA, of their own.
_BRING_KERNELS = r"jax|tensorflow|cupy|paddle|nvidia-|.*-(gpu|cu\d+|rocm)"


class Wheel(NamedTuple):
    """An official build of torch."""

    at: Text
    release: Version
    variant: str
    codes: frozenset[str]

    def serves(self, target: str) -> bool | None:
        return None if target in cards.JETSONS else runs_on(self.codes, target)


class Libraries(NamedTuple):
    """A CUDA toolkit with nothing known on top of it. PTX may take it to cards that it has no target for."""

    at: Text
    release: Version

    def serves(self, target: str) -> bool | None:
        _, last = sm_range(target.removeprefix("sm_")) or ((), ())
        return False if last and self.release[:2] > last and CUDA.covers(self.release) else None


Part = Wheel | Compiled | Libraries


class Coverage(NamedTuple):
    """All of the parts must have kernels for a card. With no parts, nothing is known."""

    component: str
    parts: tuple[Part, ...] = ()

    def lacking(self, target: str) -> list[Part]:
        return [part for part in self.parts if part.serves(target) is False]


def coverage_of(project: Project, environment: Environment) -> Coverage | None:
    """None if it is for no GPU."""
    component = component_of(environment)
    if component is None:
        return None
    if component == "rocm" and environment.history and "HSA_OVERRIDE_GFX_VERSION" in environment.history.variables:
        return Coverage(component)
    histories = with_sources(environment.history) if environment.history else []
    parts: list[Part] = [part for part in compiled_in(project, histories) if part.component == component]
    if wheel := _wheel(environment):
        parts.insert(0, wheel)
    elif component == "cuda" and environment.cuda and not environment.torch and not parts:
        is_bare = not any(re.match(_BRING_KERNELS, name) for name in environment.python_packages)
        parts += [Libraries(environment.cuda.at, environment.cuda.version)] * (is_bare and environment.is_python_known)
    return Coverage(component, tuple(parts))


def torch_of(environment: Environment) -> Torch | None:
    """Somebody's machine may hold another build already, but a command is judged by what it installs."""
    torch, install = environment.torch, environment.python_packages.get("torch")
    is_asked_for = torch and not torch.build and environment.is_host and install and install.text is torch.at
    return choose(install) if install and is_asked_for else torch


def component_of(environment: Environment) -> str | None:
    """ "cuda" or "rocm". A torch whose build is not known is most likely PyPI's, which is for CUDA."""
    torch = torch_of(environment)
    if torch and torch.build in ("cuda", "rocm"):
        return torch.build
    if environment.rocm or environment.is_for(AMD) or (environment.base and environment.base.vendor == AMD):
        return "rocm"
    is_nvidia = environment.cuda or environment.is_for(NVIDIA) or (environment.base and environment.base.vendor)
    may_have_torch = torch.build is None if torch else "torch" in environment.assumed
    has_others = any(re.match(_BRING_KERNELS, name) for name in environment.python_packages)
    return "cuda" if is_nvidia or may_have_torch or has_others else None


def _wheel(environment: Environment) -> Wheel | None:
    torch, base = torch_of(environment), environment.base
    if not torch or not torch.version or not torch.toolkit or (base and base.is_for_jetson):
        return None
    if torch.index_url and re.search("/(nightly|test)/", torch.index_url.chars):
        return None
    packages = {**environment.system_packages, **environment.python_packages}
    is_conda = any(install.manager == "conda" for name, install in packages.items() if name in ("torch", "pytorch"))
    # NGC, AMD and conda-forge compile torch themselves, with lists of their own.
    if (torch.is_from_base and not (base and base.family == "pytorch")) or (
        is_conda and "pytorch-cuda" not in packages
    ):
        return None
    release, toolkit = version(torch.version), version(torch.toolkit)
    variant = cuda_variant(toolkit) if torch.build == "cuda" else f"rocm{torch.toolkit}"
    codes = wheel_codes(release, variant)
    if codes and (is_conda or torch.is_from_base) and release[:2] <= LAST_CONDA_BUILD and toolkit < (12,):
        codes |= {"compute_37"}
    return Wheel(torch.at, release, variant, codes) if codes else None


def with_sources(history: History) -> list[History]:
    """With the stages that it copies from."""
    found = [history]
    for each in found:
        origins = (copy.origin.history for copy in each.history(StageCopy))
        found += [origin for origin in dict.fromkeys(origins) if origin and origin not in found]
    return found


def finished_environments(project: Project) -> Iterator[Environment]:
    """Those that something may be run in: not the stages that only lead to another."""
    sources = {copy.origin.history for copy in project.all(StageCopy)}
    for history in project.all(History):
        is_a_step = history.built and not history.built.is_final and (history.children or history in sources)
        if history.environment and not is_a_step:
            yield history.environment


def targets_run(project: Project, environment: Environment) -> list[str] | None:
    """The targets of the known cards that it runs on, or None if that is not known."""
    coverage = coverage_of(project, environment)
    if coverage is None or not coverage.parts or isinstance(coverage.parts[0], Libraries):
        return None
    if environment.torch and not isinstance(coverage.parts[0], Wheel):
        return None
    return [target for target in cards.NAMES if all(part.serves(target) for part in coverage.parts)]
