"""Which of a toolkit's libraries a build links, and which of them an image lacks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from gpulint.facts import toolkit_libraries as facts
from gpulint.model.cmake.commands import CMakeBuild
from gpulint.model.environments import Environment
from gpulint.model.images.stages import BuiltStage, StageCopy
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command, Thing

_LINKS_NONE = r"(?i)STATIC\w*(:BOOL)?=(on|1|true)\b|BACKEND_DL|-static\b"
# What may hold the libraries, whether it is installed, copied or unpacked.
_OF_A_TOOLKIT = (
    r"(?i)libcu(?!rl|ps|dart)|libnv|nccl|cudnn|cublas|/cuda[\d.-]*(/|$| )|/rocm|libhip|libroc|libamd|amdgpu-install"
    r"|(^| )(/usr(/local)?(/lib(64)?)?|/opt|\S*linux-gnu|)/?\*?( |$)"
)
_BRINGS_LIBRARIES = (
    r"cuda(?!-(cudart|compat|keyring))|^lib(cu(?!rl|ps)|nv|nccl)|nvidia|torch|tensorrt|^(lib)?(roc|hip|amd|mi[og]|rccl)"
)


def linked_by(command: Command) -> Iterator[tuple[Text, str]]:
    """The libraries that a command line surely links, each with the word that says so."""
    words = [*command.arguments, *filter(None, [command.variables.get("CMAKE_ARGS")])]
    is_ggml = command.program in ("cmake", "make") or any("-cpp-python" in word for word in command.words)
    if command.may_fail or any(re.search(_LINKS_NONE, word.chars) for word in words):
        return
    for word in words:
        if (
            command.program in ("nvcc", "hipcc")
            and word.chars.startswith("-l")
            and word.chars[2:].lower() in facts.NAMES
        ):
            yield word, word.chars[2:].lower()
        for switch, library in facts.SWITCHES.items() if is_ggml else ():
            if found := word.search(rf"(?:^|-D ?)((?:{switch})(:BOOL)?=(?i:on|1|true))\b", 1):
                yield found, library


def linked_in(build: CMakeBuild) -> Iterator[tuple[Text, str]]:
    for command in build.named("target_link_libraries"):
        names = (word.search(r"^(?:CUDA|roc|hip)::(\w+)$", 1) for word in command.arguments if command.guard is True)
        yield from ((name, name.chars.lower()) for name in names if name and name.chars.lower() in facts.NAMES)


def builds_in(project: Project, stage: BuiltStage) -> Iterator[CMakeBuild]:
    return (one for one in project.all(CMakeBuild) if one.environment and one.environment.built in stage.lineage())


def lacks_library(environment: Environment, things: Iterable[Thing], library: str) -> bool:
    """Whether it is absent after these things. False also if that is not known."""
    return (
        environment.is_system_known and _is_absent_from_base(environment, library) and not any(map(_may_bring, things))
    )


def _is_absent_from_base(environment: Environment, library: str) -> bool:
    base = environment.base
    if base is None or base.is_for_jetson:
        return False
    if base.family == "plain":
        return base.repository in ("ubuntu", "debian", "python") and not (environment.cuda or environment.rocm)
    if library in facts.OF_ROCM:
        is_small = base.is_bare_rocm and base.tag is not None and re.fullmatch(r"[\d.]+", base.tag.chars)
        return bool(is_small and environment.rocm and environment.rocm.version < facts.ROCM_REPACKAGED)
    if library == "cudnn":
        return base.family == "cuda" and environment.has_cudnn is False
    return base.family == "cuda" and base.flavour is not None and base.flavour.chars == "base"


def _may_bring(thing: Thing) -> bool:
    if isinstance(thing, Install):
        return bool(re.search(_BRINGS_LIBRARIES, thing.name)) and not thing.name.startswith("cupy")
    if isinstance(thing, StageCopy):
        packages = (
            thing.origin.things(Install) if re.search("env|-packages|local|install", str(thing.sources[0])) else ()
        )
        is_named = any(not source.is_known or re.search(_OF_A_TOOLKIT, source.chars) for source in thing.sources)
        return is_named or any(one.manager != "apt" and _may_bring(one) for one in packages)
    if not isinstance(thing, Command) or thing.option("--from"):
        return False
    is_by_hand = thing.program in ("COPY", "ADD", "cp", "tar", "dpkg", "rpm", "amdgpu-install")
    is_built = thing.program == "git" and re.search(r"(?i)rocm|nvidia", thing.line)
    return bool(is_built or (is_by_hand and re.search(r"(?i)libcu|cudnn|nccl|rocm|\.so\b|amdgpu", thing.line)))
