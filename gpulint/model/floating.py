"""Whether anything decides the version of a package, on its own line or elsewhere."""

import re

from gpulint.facts.provenance import version
from gpulint.facts.torch import PIN_TORCH
from gpulint.model.guard import atoms
from gpulint.model.nearby_commands import ask_around, mentions, texts_used_by
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install, canonical
from gpulint.model.packages.locks import is_locked
from gpulint.model.project import Project
from gpulint.model.things import Command, Thing

# A repository that is downloaded as one package holds one version.
_LOCAL_REPOSITORY = r"local-repo|-repo-\S*-local|nv-tensorrt-repo|nccl-repo"
_OF_TORCH = r"nvidia-(cudnn|nccl)-cu\d+"
_ENDED = r"cudatoolkit|nvidia-(cudnn|nccl)-cu11|libcudnn[4-6](-dev)?"
# The last builds of cuDNN 8 and TensorRT 8 are for CUDA 12.
_ENDED_ON_CUDA_12 = r"libcudnn8.*|libnv[a-z-]+8"
_CONDA_TOOLKITS = ("cuda", "cudatoolkit", "cuda-version", "cuda-toolkit", "cuda-nvcc", "pytorch-cuda")
_NGC_STACKS = r"nvidia/(pytorch|tensorflow|tensorrt|tritonserver)"
_LINK_CUDNN = ("jaxlib", "tensorflow-gpu", "tensorflow", "pytorch-gpu")
_LINKED_ON_CONDA = {"cudnn": _LINK_CUDNN, "cudatoolkit": ("pytorch", *_LINK_CUDNN)}


def floats(install: Install, project: Project) -> bool:
    if not all(same.is_floating for same in install.group.distinct(install.name)):
        return False
    if install.manager in ("apt", "dnf"):
        return not is_held_by_the_system(install, project)
    if _follows_a_framework(install) or _is_there_already(install):
        return False
    if is_locked(project, install) or (install.group.is_constrained and not install.group.constrained):
        return False
    earlier = (
        install.environment.python_packages.get(install.name) if install.environment and install.is_python else None
    )
    return earlier is None or earlier.is_floating or "--upgrade" in install.group.flags


def _follows_a_framework(install: Install) -> bool:
    """A pinned torch requires its own cuDNN and NCCL wheels exactly. conda's frameworks bound what they link."""
    if install.is_python:
        names: tuple[str, ...] = ("torch", *PIN_TORCH) if re.fullmatch(_OF_TORCH, install.name) else ()
        names += tuple(other.name for other in install.group.distinct("tensorflow") if names and other.extras)
    else:
        names = _LINKED_ON_CONDA.get(install.name, ())
    frameworks = (framework for name in names for framework in install.group.distinct(name))
    return any(framework.version and framework.section in ("", install.section) for framework in frameworks)


def drifts_harmlessly(install: Install, project: Project) -> bool:
    # A library's extra leaves the version to whoever installs it.
    if re.fullmatch(_ENDED, install.name) or (install.section.startswith("extra:") and install.group.command is None):
        return True
    if install.manager == "apt":
        return _has_nothing_newer(install, project)
    return _is_fitted_by_conda(install) or _is_fitted_by_torch(install, project)


def _has_nothing_newer(install: Install, project: Project) -> bool:
    environment = install.environment
    if environment is None or environment.is_host:
        return False
    if re.fullmatch(_ENDED_ON_CUDA_12, install.name) and _is_on_cuda_12(install):
        return True
    # NVIDIA's framework images come with these libraries, and without its repository.
    base = environment.base
    is_ngc_stack = base is not None and base.family == "ngc" and bool(re.fullmatch(_NGC_STACKS, base.repository))
    is_cut_off = is_ngc_stack or ask_around(_remove_the_repository, install, project)
    return is_cut_off and not any(ask_around(_repositories, install, project))


def _is_on_cuda_12(install: Install) -> bool:
    if install.environment and install.environment.cuda:
        return install.environment.cuda.version[:1] == (12,)
    return any(history.in_same_image(install, _installs_cuda_12))


def _installs_cuda_12(thing: Thing) -> bool:
    return isinstance(thing, Install) and bool(
        re.fullmatch(r"cuda(-toolkit|-runtime|-libraries|-cudart)?-12(-\d+)?", thing.name)
    )


def _remove_the_repository(commands: list[Command]) -> bool:
    lists = (word for command in commands if command.program == "rm" for word in command.words)
    return any(re.search(r"sources\.list\.d/cuda", word) for word in lists)


def _is_fitted_by_torch(install: Install, project: Project) -> bool:
    """Whichever torch comes with it, after it or before it requires the release that it was built for."""
    if not re.fullmatch(_OF_TORCH, install.name):
        return False
    if install.group.named("torch") or any(history.installs_after(install, "torch")):
        return True
    is_kept = install.is_on_host and install.group.command is not None and not install.group.replaces_what_is_there
    return is_kept and ask_around(_install_torch, install, project)


def _install_torch(commands: list[Command]) -> bool:
    return any(
        re.match(r"torch(?![\w-])", word)
        for command in commands
        if "install" in command.words
        for word in command.words
    )


def _is_fitted_by_conda(install: Install) -> bool:
    """Its version still floats, but only among the builds for the pinned CUDA. conda remembers earlier pins."""
    if install.manager != "conda":
        return False
    toolkits = (other for name in _CONDA_TOOLKITS for other in install.group.named(name))
    if any("label/cuda-" in channel for channel in install.group.channels) or any(map(_pins_condas_cuda, toolkits)):
        return True
    is_pinned_apart = any(history.in_same_image(install, _pins_condas_cuda))
    return is_pinned_apart and not history.has_several_environments(install)


def _pins_condas_cuda(thing: Thing) -> bool:
    return isinstance(thing, Install) and thing.manager == "conda" and thing.name in _CONDA_TOOLKITS and bool(thing.pin)


def _is_there_already(install: Install) -> bool:
    """Without `--upgrade`, pip keeps what came with the image's torch, or with one of NVIDIA's images."""
    environment = install.environment
    if not (environment and install.is_python) or install.group.replaces_what_is_there:
        return False
    if install.name == "tensorrt":
        return environment.base is not None and bool(
            re.match(r"nvidia/(tensorrt|pytorch)$", environment.base.repository)
        )
    torch = environment.last_torch
    if torch and torch.build is None and environment.is_being_built and install.is_bare:
        # Which libraries came with this torch is not known.
        return bool(re.fullmatch(_OF_TORCH, install.name))
    toolkit = version(environment.torch.toolkit)[:1] if environment.torch and environment.torch.build == "cuda" else ()
    return toolkit >= (12,) and bool(re.fullmatch(_OF_TORCH, install.name)) and install.name.endswith(f"{toolkit[0]}")


def was_installed_before(install: Install) -> bool | None:
    """True if an earlier step installs it, False if one has removed it since, and None if none names it."""
    name, found = install.name.replace("pytorch", "torch"), None
    for earlier in install.environment.things(Thing) if install.environment else ():
        if earlier in (install.group, install.group.command):
            break
        if isinstance(earlier, Install) and earlier.name.replace("pytorch", "torch") == name:
            found = True
        elif isinstance(earlier, Command) and "uninstall" in earlier.words and name in map(canonical, earlier.words):
            found = False
    return found


def is_held_by_the_system(install: Install, project: Project) -> bool:
    return ask_around(_choose_versions, install, project) or comes_from_jetpack(install, project)


def _choose_versions(commands: list[Command]) -> bool:
    for command in commands:
        line = " ".join(text.chars for text in (*texts_used_by(command), *command.outputs))
        # NVIDIA's and AMD's own preferences files rank repositories, and choose no version.
        is_vendors = re.search(r"cuda-repository-pin|cuda-\w+\.pin|rocm-pin", line)
        if re.search(r"apt/preferences|versionlock", line) and not is_vendors:
            return True
    return any(mentions(commands, _LOCAL_REPOSITORY))


def comes_from_jetpack(thing: Thing, project: Project) -> bool:
    """Jetson's repository holds one version of each package for a JetPack release, and no driver in `cuda`."""
    base = thing.environment.base if thing.environment else None
    is_on_jetson = base.is_for_jetson if base else re.search("(?i)jetson|jetpack|tegra", " ".join(atoms(thing.guard)))
    has_jetsons, has_cudas = ask_around(_repositories, thing, project)
    return bool(is_on_jetson or has_jetsons) and not has_cudas


def _repositories(commands: list[Command]) -> list[bool]:
    return [
        any(mentions(commands, url))
        for url in (r"repo\.download\.nvidia\.c\w+/jetson|nvidia-jetpack", "/compute/cuda/repos/")
    ]
