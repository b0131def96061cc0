from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding, links_to
from gpulint.engine.rule import Join, rule
from gpulint.facts import wheels
from gpulint.facts.provenance import dotted, version
from gpulint.files.spans import Link
from gpulint.formats import registry
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.libraries import admitted_builds, first_clash, lack_in_base, misfit_of_nvidias_wheel
from gpulint.model.compatibility.supplies import CUDA, may_be_supplied, suppliers
from gpulint.model.compatibility.uses import gpu_request, is_imported, may_be_used, may_find_nvidias_wheels
from gpulint.model.environments import Environment
from gpulint.model.images.linking import lacks_library
from gpulint.model.images.stages import StageCopy
from gpulint.model.packages import history
from gpulint.model.packages.installs import Dependency, Install
from gpulint.model.packages.markers import surely_applies_on_linux
from gpulint.model.packages.torch_choice import has_only_public_indexes
from gpulint.model.project import Project
from gpulint.model.things import Thing

from ._wheel_builds import way_out

# Packages whose releases each bound the version of the wheel.
_DEPENDENTS = {"ctranslate2": "faster-whisper|whisperx", "tensorflow": "tensorflow-text|tf-keras|tf-models-official"}
_JOINS = [
    Join(request, wheel, (registry.DOCKERFILE, registry.REQUIREMENTS, registry.PYPROJECT), registry.PYTHON_KINDS)
    for request, wheel in (
        (rb"CUDAExecutionProvider", ("onnxruntime-gpu", "onnxruntime_gpu")),
        (rb"cupy", ("cupy",)),
        (rb"cuda", ("ctranslate2", "faster-whisper", "faster_whisper", "whisperx")),
    )
]


@rule("wheel-cuda-mismatch", ERROR, fix="unsafe", joins=_JOINS)
def wheel_cuda_mismatch(install: Install, project: Project) -> Iterator[Finding]:
    """A wheel needs a CUDA or cuDNN that the environment does not have."""
    yield from _check(install, project)


@wheel_cuda_mismatch.also()
def _dependency(dependency: Dependency, project: Project) -> Iterator[Finding]:
    yield from _check(dependency, project)


@wheel_cuda_mismatch.also()
def _beside_torch(install: Install, project: Project) -> Iterator[Finding]:
    """Where nothing else tells the machine's CUDA, torch's is the one that is surely there."""
    torch, environment = choices.final_torch_build(install), install.environment
    if not (torch and torch.build == "cuda" and torch.toolkit and environment and install.is_on_host):
        return
    is_judged = install.name in wheels.RUN_BESIDE_TORCH and install.is_python and not environment.cuda
    builds = admitted_builds(install) if is_judged and choices.is_from_an_index(install) else []
    needed = {build.cuda for build in builds}
    if len(needed) != 1 or not (cuda := needed.pop()) or cuda == version(torch.toolkit)[0]:
        return
    if _may_be_another_build(install, environment, True) or may_be_supplied(install, CUDA, cuda):
        return
    if may_be_used(project, install) and not _goes_elsewhere(project, install, CUDA, cuda):
        yield Finding(
            install.text,
            f"`{install.text}` needs CUDA {cuda}, but the torch beside it brings CUDA {torch.toolkit}, "
            f"so it uses the GPU only where the machine has CUDA {cuda} too",
            "Choose both for one major version of CUDA",
            related=links_to(torch.at, "torch is chosen here"),
            severity=WARNING,
        )


@wheel_cuda_mismatch.also()
def _off_the_path(install: Install, project: Project) -> Iterator[Finding]:
    """CTranslate2 does not look in NVIDIA's wheels. Beside torch it finds what torch has loaded."""
    built = install.environment.built if install.environment and install.environment.ships else None
    end = built.environment if built and install.name.startswith("nvidia-cublas") else None
    if not (built and end and end.is_python_known and not end.torch and choices.is_certain(install)):
        return
    others = [one for one in built.history(Thing) if not (isinstance(one, Install) and one.name.startswith("nvidia-"))]
    users = [one for one in others if isinstance(one, Install) and one.name in ("faster-whisper", "ctranslate2")]
    if users and lacks_library(end, others, "cublas") and not project.tree.ask(may_find_nvidias_wheels):
        yield Finding(
            install.text,
            f"`{install.name}` puts cuBLAS where `{users[0].name}` does not look, "
            "unless whoever starts the image sets LD_LIBRARY_PATH",
            "Add the `lib` folders under `site-packages/nvidia` to LD_LIBRARY_PATH",
            severity=WARNING,
        )


@wheel_cuda_mismatch.also()
def _from_nvidias_wheels(wheel: Install) -> Iterator[Finding]:
    """With no toolkit and no torch, these wheels are all the cuBLAS and cuDNN that CTranslate2 is given."""
    environment = wheel.environment if wheel.name.startswith(("nvidia-cublas", "nvidia-cudnn")) else None
    end = environment.history.environment if environment and environment.history else None
    if not (end and end.is_python_known and (end.is_host or (end.ships and end.base_is_bare))) or end.cuda or end.torch:
        return
    for user in choices.beside(wheel, "ctranslate2")[-1:]:
        misfit = misfit_of_nvidias_wheel(wheel, admitted_builds(user)) if choices.is_from_an_index(user) else None
        if not (misfit and choices.is_final(wheel) and choices.surely_meet(wheel, user)):
            return
        library, major = misfit
        if all(other is wheel for other in suppliers(wheel, library, major)):
            yield Finding(
                user.text,
                f"{choices.described(user)} needs {library} {major}, but `{wheel.text}` gives another, "
                f"so it uses the GPU only where {library} {major} comes from elsewhere",
                f"Use NVIDIA's wheels for {library} {major}",
                related=links_to(wheel.text, "the library comes from here"),
                severity=WARNING,
            )


def _check(install: Install, project: Project) -> Iterator[Finding]:
    environment = install.environment
    builds = admitted_builds(install) if install.is_python and install.group.changes_environment else []
    clash = first_clash(builds[-1], environment) if builds and environment else None
    clash = clash or (lack_in_base(install, builds[-1]) if builds else None)
    if not (clash and environment and surely_applies_on_linux(install)):
        return
    always = all(first_clash(build, environment) or lack_in_base(install, build) for build in builds)
    if _may_be_another_build(install, environment, always):
        return
    library, needed, held = clash
    if may_be_supplied(install, library, *needed) or _goes_elsewhere(project, install, library, needed[0]):
        return
    # An image without the library may be meant for the CPU, and `tensorflow` is the name for that too.
    request = None if environment.cuda else gpu_request(project, install)
    if not (environment.cuda or request) or not may_be_used(project, install):
        return
    if held is None and install.name == "tensorflow" and not is_imported(project, "tensorflow"):
        return
    has = f"has {library} {held.value}" if held else f"has no {library}"
    where = held.at if held else environment.base.text if environment.base else install.text
    needs = "needs" if always else "admits newer releases that need"
    help, fix = way_out(install, environment, clash)
    yield Finding(
        install.text,
        f"{choices.described(install)} {needs} {library} {dotted(needed)}, "
        f"but the environment {has}" + ", so it works only where the machine has that too" * install.is_on_host,
        help,
        fix,
        [
            *links_to(where, f"the environment {has}"),
            *([Link(request.span, "the GPU is asked for here")] if request else []),
        ],
        ERROR if always and environment.cuda and not install.is_on_host else WARNING,
    )


def _may_be_another_build(install: Install, environment: Environment, always: bool) -> bool:
    """Whether something other than its own limits may decide which wheel it is."""
    is_named_for_cuda = install.name.startswith("cupy")
    if not is_named_for_cuda and (install.url or not has_only_public_indexes(install)):
        return True
    if not always and (install.is_left_to_a_lock or history.may_be_installed_already(install)):
        return True
    # An image this old has an old Python, which holds an open requirement at a release that the tables may lack.
    is_old = environment.cuda is not None and environment.cuda.version < (11,)
    return (not always and _is_held_by_a_sibling(install)) or (install.is_floating and not is_named_for_cuda and is_old)


def _is_held_by_a_sibling(install: Install) -> bool:
    pattern = _DEPENDENTS.get(install.name)
    return any(pattern and other.pin and re.fullmatch(pattern, other.name) for other in install.group.installs)


def _goes_elsewhere(project: Project, install: Install, library: str, needed: int) -> bool:
    """Whether the wheel is removed again, or is only put together here for an image that may suit it."""
    if history.is_uninstalled_later(install):
        return True
    if any(_differs(other, install) for other in history.installs_after(install, install.name)):
        return True
    for copy in project.all(StageCopy) if install.environment and not install.environment.ships else ():
        origin = copy.origin.built
        held = copy.environment and (copy.environment.cuda if library == CUDA else copy.environment.cudnn)
        if origin and install in origin.history(Install) and (not held or held.version[0] == needed):
            return True
    return False


def _differs(later: Install, first: Install) -> bool:
    if "--force-reinstall" in later.group.flags and later.group.indexes.all:
        return True
    is_chosen = later.limits or later.url or later.group.indexes.all or "--upgrade" in later.group.flags
    return later.text.chars != first.text.chars and bool(is_chosen)
