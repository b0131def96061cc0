"""Other people's packages that an image builds from source."""

import re
from collections.abc import Iterator

from gpulint.facts import gpu_probes, source_only
from gpulint.model.compatibility import choices
from gpulint.model.earlier_steps import commands_before
from gpulint.model.packages.clones import clones_before, repository_behind, repository_in, repository_of
from gpulint.model.packages.extensions import CompiledExtension
from gpulint.model.packages.installs import InstallGroup
from gpulint.model.packages.torch_choice import has_only_public_indexes
from gpulint.model.text import Text
from gpulint.model.things import Command

# Repositories whose setup.py is known to leave the architectures to torch.
_ASK_TORCH = (*gpu_probes.PROBING, "vision", "pytorch_cluster")
_LINKS_WITHOUT_A_DRIVER = (
    r"(?i)shlib|unresolved-symbols|rpath-link|stubs|compat\b|libcuda\.so|NO_VMM|GGML_STATIC|BACKEND_DL"
    r"|(SHARED_LIBS|LLAVA_BUILD|BUILD_TOOLS)(:BOOL)?=(off|0|false)"
    r"|nvidia-(driver|utils)|libnvidia-compute|cuda-drivers|install .*\bcuda(-[\d-]+)?( |$)"
)
_WITH_CUDA = r"-D ?GGML_CUDA(:BOOL)?=(?i:on|1|true)\b"


def is_unseen_clone(extension: CompiledExtension, group: InstallGroup) -> bool:
    """Its setup.py may choose architectures by itself."""
    is_unseen = any(local.text is extension.at and local.path is None for local in group.local_projects)
    clones = clones_before(group) if is_unseen and extension.name not in source_only.ALWAYS_COMPILE else []
    return bool(clones) and repository_in(" ".join(clones[-1].words)) not in _ASK_TORCH


def built_without_kernels(group: InstallGroup) -> Iterator[tuple[Text, str]]:
    """The packages that look for a GPU while they are built, each with its name."""
    variables = group.command.variables if group.command else None
    if variables is None or any(name in variables for name in gpu_probes.SWITCHES):
        return
    sources = [(install.text, repository_of(install)) for install in group.installs if install.is_python]
    sources += [(local.text, repository_behind(local, group)) for local in group.local_projects]
    for at, repository in sources:
        name = gpu_probes.PROBING.get(repository)
        if name and not (name in gpu_probes.SETTLED_BY_A_LIST and "TORCH_CUDA_ARCH_LIST" in variables):
            yield at, name
    for install in (install for install in group.installs if install.is_python and not install.url):
        if install.name in gpu_probes.SOURCE_ON_PYPI and has_only_public_indexes(install):
            yield install.text, install.name


def llama_in(group: InstallGroup) -> Text | None:
    """A llama-cpp-python whose programs cannot be linked without a driver."""
    arguments = group.command.variables.get("CMAKE_ARGS") if group.command else None
    if not (group.command and arguments and arguments.search(_WITH_CUDA)):
        return None
    first, past = source_only.LLAMA_LINKS_PROGRAMS
    named = (one for one in group.named("llama-cpp-python") if choices.is_from_an_index(one))
    install = next((one for one in named if first <= choices.newest(one) < past and has_only_public_indexes(one)), None)
    return install.text if install and _needs_libcuda(group.command) else None


def llama_configured_by(command: Command) -> Text | None:
    """The same of a fresh clone of llama.cpp."""
    switch = next((word for word in command.arguments if word.search(_WITH_CUDA)), None)
    gits = [git.line for git in commands_before(command, r"^git ")] if switch else []
    is_fresh = not any(re.search(r"checkout|reset|--branch| -b ", line) for line in gits)
    is_llama = bool(gits) and repository_in(gits[-1]) == "llama.cpp"
    return switch if is_llama and is_fresh and _needs_libcuda(command) else None


def _needs_libcuda(command: Command) -> bool:
    environment = command.environment
    if not (environment and environment.base and environment.base.family == "cuda" and environment.has_nvcc):
        return False
    steps = [*environment.things(Command)]
    values = (value.chars for step in steps for value in step.variables.values())
    is_known = environment.is_system_known and all(word.is_known for word in command.arguments)
    return is_known and not any(
        re.search(_LINKS_WITHOUT_A_DRIVER, text) for text in {*(step.line for step in steps), *values}
    )
