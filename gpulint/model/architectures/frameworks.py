"""The framework that an environment most likely ends up with, where its build is not certain."""

from __future__ import annotations

import re
from typing import NamedTuple

from gpulint.facts import cards, wheels
from gpulint.facts import torch as torch_facts
from gpulint.facts.architectures import FIRST_CARDS, libraries_fail_on, runs_on, sm_range
from gpulint.facts.companions import pinned_by
from gpulint.facts.provenance import Version, dotted, version
from gpulint.facts.torch_architectures import LAST_CONDA_BUILD, wheel_codes
from gpulint.model.architectures.coverage import with_sources
from gpulint.model.environments import Environment, Torch
from gpulint.model.packages.installs import Install
from gpulint.model.packages.markers import applies
from gpulint.model.packages.torch_choice import DEFAULT, choose, offers, torch_release
from gpulint.model.project import Project
from gpulint.model.text import Text

_FRAMEWORKS = r"(py)?torch|(tensorflow|pytorch|paddlepaddle|mxnet)-gpu|tensorflow"


class LikelyWheel(NamedTuple):
    """A torch that lacks a card unless something steps in."""

    at: Text
    name: str
    release: Version
    codes: frozenset[str]
    # What may step in. Empty if nothing can.
    unless: str = ""

    def serves(self, target: str) -> bool | None:
        return None if target in cards.JETSONS else runs_on(self.codes, target)


class OldLibraries(NamedTuple):
    """A framework's own PTX may reach a card on which the cuBLAS and cuDNN under it fail."""

    at: Text
    name: str
    release: Version

    def serves(self, target: str) -> bool | None:
        return False if libraries_fail_on(self.release, target) else None


class Minimum(NamedTuple):
    """A package whose kernels start at a generation of cards."""

    at: Text
    name: str
    first: int

    def serves(self, target: str) -> bool | None:
        return False if 0 < _number(target) < self.first else None


class OldCompiler(NamedTuple):
    """Without a list, torch has nvcc compile for the card that it sees, or for its own newest if that is older."""

    at: Text
    release: Version
    newest_of_torch: int

    def serves(self, target: str) -> bool | None:
        first, _ = sm_range(str(min(_number(target), self.newest_of_torch))) or ((), ())
        return False if self.release[:2] < first else None


def _number(target: str) -> int:
    """0 for AMD's targets."""
    found = re.match(r"sm_(\d+)", target)
    return int(found[1]) if found else 0


def minimums(environment: Environment) -> list[Minimum]:
    installs = {one.name: one for one in environment.things(Install) if one.name in FIRST_CARDS and applies(one)}
    return [
        Minimum(one.text, f"{name} {FIRST_CARDS[name][0]}", FIRST_CARDS[name][1])
        for name, one in installs.items()
        if not one.section and not one.url and (one.is_floating or version(one.version) >= (FIRST_CARDS[name][0],))
    ]


def old_compiler(environment: Environment, codes: frozenset[str], project: Project) -> OldCompiler | None:
    variables = environment.history.variables if environment.history else {}
    cuda = environment.last_cuda
    if not (environment.has_nvcc and cuda and len(cuda.version) > 1) or "TORCH_CUDA_ARCH_LIST" in variables:
        return None
    scripts = (path for path in project.paths if path.rpartition("/")[2] == "setup.py")
    if not any(project.mentions(path, rb"CUDAExtension\(") for path in scripts):
        return None
    return OldCompiler(cuda.at, cuda.version, max(map(_number, codes)))


def torch_request(environment: Environment) -> Install | None:
    """The last install that asks for torch."""
    asked = (one for one in environment.things(Install) if one.name in ("torch", "pytorch"))
    return next((one for one in reversed(list(asked)) if applies(one) is not False), None)


def likely_wheel(environment: Environment) -> LikelyWheel | None:
    torch, base = environment.last_torch, environment.base
    if (base and base.is_for_jetson) or environment.machine == "aarch64":
        return None
    if torch is None:
        return _of_image(environment)
    if (torch.is_from_base and not (base and base.family == "pytorch")) or torch.build not in (None, "cuda"):
        return None
    if torch.index_url and re.search("/(nightly|test)/", torch.index_url.chars):
        return None
    histories = with_sources(environment.history) if environment.history else []
    install = next((one for each in histories for one in each.history(Install) if one.text is torch.at), None)
    if install and install.manager == "conda":
        found = _of_conda(install, torch)
    elif torch.version and torch.toolkit and not torch.is_from_base:
        found = _of_builds(torch.at, [(version(torch.version), torch_facts.cuda_variant(version(torch.toolkit)))])
    elif torch.is_from_base:
        found = _of_release(torch.at, version(torch.version)) if version(torch.toolkit) >= (12,) else None
    else:
        found = _of_requirement(install, install.environment or environment) if install else None
    is_lost = environment.torch is None
    return found._replace(unless="a later step replaces it") if found and is_lost else found


def _of_builds(at: Text, builds: list[tuple[Version, str]], name: str = "", unless: str = "") -> LikelyWheel | None:
    """It has what any of the builds has."""
    known = [codes for release, variant in builds if (codes := wheel_codes(release, variant))]
    if not known:
        return None
    release, variant = builds[-1]
    return LikelyWheel(at, name or f"torch {dotted(release)}+{variant}", release, frozenset().union(*known), unless)


def _of_release(at: Text, release: Version, name: str = "") -> LikelyWheel | None:
    row = torch_facts.release(dotted(release))
    builds = [(release, variant) for variant in (row.builds.split() if row else ()) if variant.startswith("cu")]
    return _of_builds(at, builds, name or f"torch {dotted(release)}", "it is built from source")


def _of_image(environment: Environment) -> LikelyWheel | None:
    """Images that install one of PyTorch's wheels, and whose tag tells which release."""
    base = environment.base
    if not (base and base.tag and base.tag.is_known) or torch_request(environment):
        return None
    release: Version | None = None
    if base.repository == "vllm/vllm-openai" and "vllm" not in environment.python_packages:
        found = re.fullmatch(r"v([\d.]+(post\d)?)", base.tag.chars)
        release = pinned_by("vllm", found[1]) if found else None
    elif base.repository == "runpod/pytorch" and re.match(r"[\d.]+-py3", base.tag.chars):
        release = version(base.tag.chars)
    wheel = _of_release(base.text, release, f"The image's torch {dotted(release)}") if release else None
    return wheel._replace(unless="a later step replaces it") if wheel else None


def _of_requirement(install: Install, environment: Environment) -> LikelyWheel | None:
    found, release = offers(install), torch_release(install)
    variants = {offer.variant for offer in found}
    is_elsewhere = any(variant and variant != DEFAULT and not variant.startswith("cu") for variant in variants)
    if install.url or is_elsewhere or any(offer.is_prerelease for offer in found) or not install.is_version_known:
        return None
    is_fresh = environment.is_host or environment.base_is_bare
    if install.pin or (release and not is_fresh):
        chosen = choose(install) if is_fresh else None
        if chosen and chosen.version and chosen.toolkit:
            build = version(chosen.version), torch_facts.cuda_variant(version(chosen.toolkit))
            return _of_builds(install.text, [build], unless="another build of it is there already")
        return _of_release(install.text, release) if release and "+" not in str(install.pin or "") else None
    special = variants - {DEFAULT}
    if (
        len(special) > 1
        or None in special
        or not install.group.indexes.is_known
        or install.is_left_to_a_lock
        or not is_fresh
    ):
        return None
    if any(other.name in torch_facts.PIN_TORCH for other in install.group.installs) and not release:
        return None
    allowed = [one for one in install.allowed(torch_facts.releases()) if not release or one <= release]
    builds = [(one, variant) for one in allowed for variant in _builds_on(one, variants)]
    if install.group.pythons and max(install.group.pythons) < (3, 10):
        return None
    newest = [build for build in builds if build[0] == builds[-1][0]]
    name = f"torch {dotted(newest[0][0])}+{newest[0][1]}, the newest that this admits," if newest else ""
    has_choice = len({wheel_codes(*build) for build in builds}) > 1
    return _of_builds(install.text, newest, name, "the installer is held to another" if has_choice else "")


def _builds_on(release: Version, indexes: set[str | None]) -> list[str]:
    """Of equal releases, the one with a local part wins."""
    row = torch_facts.release(dotted(release))
    special = [variant for variant in indexes if variant and row and row.has_build(variant)]
    return special or ([torch_facts.cuda_variant(version(row.default_cuda))] if row and DEFAULT in indexes else [])


def _of_conda(install: Install, torch: Torch) -> LikelyWheel | None:
    """The `pytorch` channel's builds for CUDA 12 have no PTX, and its last release is known."""
    is_official = "pytorch" in (str(install.channel or ""), *install.group.channels[:1])
    if is_official and not torch.toolkit and (2, 1) <= version(torch.version)[:2] <= LAST_CONDA_BUILD:
        return _of_release(install.text, version(torch.version))
    if version(torch.toolkit) < (12,) or not (is_official or install.group.named("pytorch-cuda")):
        return None
    release = version(torch.version) or LAST_CONDA_BUILD
    return _of_builds(install.text, [(release, torch_facts.cuda_variant(version(torch.toolkit)))])


def old_libraries(environment: Environment) -> OldLibraries | None:
    packages = {**environment.system_packages, **environment.python_packages}
    torch, base = environment.last_torch, environment.base
    if torch and torch.build not in (None, "cuda"):
        return None
    if torch and torch.toolkit:
        return OldLibraries(torch.at, "torch", version(torch.toolkit))
    frameworks = [one for name, one in packages.items() if re.fullmatch(_FRAMEWORKS, name)]
    toolkit = packages.get("cudatoolkit")
    if toolkit and toolkit.version and any(one.manager == "conda" for one in frameworks) and "torch" not in packages:
        return OldLibraries(toolkit.text, "The framework", version(toolkit.version))
    if install := packages.get("torch") or packages.get("pytorch"):
        row = torch_facts.release(install.version)
        newest = max(torch_facts.toolkit_of(one) for one in row.builds.split() if one.startswith("cu")) if row else None
        is_older = install.version is not None and version(install.version) < min(torch_facts.RELEASES)
        return OldLibraries(install.text, "torch", (10,) if is_older else newest or ()) if row or is_older else None
    for one in frameworks:
        is_for_a_gpu = one.is_python or one.name.endswith("-gpu")
        builds = wheels.BUILDS.get(one.name, ()) if one.version and is_for_a_gpu else ()
        if build := next((build for build in builds if build.holds(version(one.version))), None):
            return OldLibraries(one.text, "TensorFlow", (build.cuda or 0,))
    if base and base.family == "tensorflow" and base.vendor and base.tag and (release := version(base.tag.chars)):
        build = next((build for build in wheels.BUILDS["tensorflow-gpu"] if build.holds(release)), None)
        return OldLibraries(base.text, "TensorFlow", (build.cuda or 0,)) if build and not frameworks else None
    return None


def libtorch_in(words: list[Text]) -> LikelyWheel | None:
    """PyTorch's prebuilt archive has the kernels of the wheel of the same release."""
    pattern = r"download\.pytorch\.org/libtorch/(cu\d+)/libtorch-[a-z\d-]*?deps-(\d+\.\d+\.\d+)"
    for word in reversed(words):
        if found := re.search(pattern, word.chars):
            return _of_builds(word, [(version(found[2]), found[1])], f"libtorch {found[2]}+{found[1]}")
    return None
