from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator

from gpulint.engine.finding import WARNING, Finding, links_to
from gpulint.engine.rule import rule
from gpulint.facts import toolkit_libraries
from gpulint.facts.distributions import GLIBC, GLIBC_BREAKS
from gpulint.facts.provenance import dotted
from gpulint.model.compatibility.supplies import CUDA, may_be_supplied
from gpulint.model.earlier_steps import commands_matching
from gpulint.model.images import linking
from gpulint.model.images.native_code import is_python_environment
from gpulint.model.images.stages import BuiltStage, StageCopy
from gpulint.model.images.summary import holds_gpu_software
from gpulint.model.images.system_packages import distribution_of
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command, Setting, Thing

_LIBRARY = r"\.so(\.|\*|$)"
# A program or a folder: its name has no extension.
_PROGRAM = r"/[^./]+$"
_DATA = (
    r"(?i)/(include|share|docs?|data(sets?)?|models?|weights|checkpoints?|assets|static|configs?|scripts|etc|\.?cache"
    r"|samples|examples|resources|templates|public|wheels?|wheelhouse|dist|licen[cs]es?|notice|readme|version)(/|$)"
    r"|python|env(/|$)|conda"
)
# nvcc links the runtime statically, so its output needs nothing of the image unless it is told to.
_LINKS_A_LIBRARY = r"(^| )-l ?(cu(?!da\b|dadevrt)|nv(?!idia-ml)|npp|nccl)[^_ ]*( |$)|cudart[ =]shared"
_WITHOUT_CUDA = r"(?i)CUDA\w*(:BOOL)?=(off|0|false|no)\b|STATIC\w*=(on|1)\b"
_NEEDS_NO_GLIBC = r"(?i)-static\b|musl|crt-static|zig|sysroot|conda|CGO_ENABLED=0|patchelf"


@rule("stage-cuda-mismatch", WARNING)
def stage_cuda_mismatch(copy: StageCopy) -> Iterator[Finding]:
    """Binaries are copied onto a stage with another CUDA, without their libraries, or with an older glibc."""
    here, there = copy.environment.cuda if copy.environment else None, copy.origin.cuda
    if not (here and there and copy.origin.built and copy.origin.has_nvcc) or here.version[:1] == there.version[:1]:
        return
    commands = list(copy.origin.built.history(Command))
    binary = next((source for source in copy.sources if source.is_known and _is_built(source.chars, commands)), None)
    if binary and not may_be_supplied(copy, CUDA, there.version[0]) and not _gathers_libraries(commands):
        yield Finding(
            here.at,
            f"`{binary}` is built on CUDA {there.value}, but copied onto CUDA {here.value}, which lacks its libraries",
            f"Use CUDA {there.version[0]} in both stages",
            related=[*links_to(binary, "copied here"), *links_to(there.at, "built on this")],
        )


@stage_cuda_mismatch.also()
def _without_a_library(built: BuiltStage, project: Project) -> Iterator[Finding]:
    end = built.environment
    # A plain stage that starts nothing may only carry the files.
    if not (built.is_final and end and end.base and (built.command or end.base.is_for_gpus)):
        return
    for copy in built.history(StageCopy):
        for binary, at, library in _libraries_needed(copy, project):
            if linking.lacks_library(end, built.history(Thing), library):
                name = toolkit_libraries.NAMES[library]
                image = (
                    "a `-complete` image of ROCm"
                    if library in toolkit_libraries.OF_ROCM
                    else "a `runtime` image of CUDA"
                )
                yield Finding(
                    end.base.text,
                    f"this image has no {name}, so what is copied from `{binary}` does not load unless that is mounted",
                    f"Use {'a `cudnn` image of CUDA' if library == 'cudnn' else image}, or install {name}",
                    related=[*links_to(binary, "copied here"), *links_to(at, f"this links {name}")],
                )
                return


def _libraries_needed(copy: StageCopy, project: Project) -> Iterator[tuple[Text, Text, str]]:
    origin = copy.origin.built
    commands = list(origin.history(Command)) if origin else []
    if origin is None or _gathers_libraries(commands):
        return
    for source in (source for source in copy.sources if source.is_known):
        compiler = _compiler_of(source.chars, commands)
        if compiler:
            links = list(linking.linked_by(compiler))
        elif _is_built(source.chars, commands):
            links = [link for command in commands if _is_a_build(command) for link in linking.linked_by(command)]
            links += [link for build in linking.builds_in(project, origin) for link in linking.linked_in(build)]
        else:
            installs = commands_matching(commands, r"-cpp-python") if is_python_environment(source.chars) else ()
            links = [link for command in installs for link in linking.linked_by(command)]
        yield from ((source, at, library) for at, library in links)


@stage_cuda_mismatch.also()
def _onto_an_older_glibc(copy: StageCopy) -> Iterator[Finding]:
    here, there = copy.environment, copy.origin
    if not (here and here.base and here.ships and there.base and there.built):
        return
    old, new = (GLIBC.get(distribution_of(one)) for one in (here, there))
    if not (old and new and any(old < step <= new for step in GLIBC_BREAKS)):
        return
    commands = list(there.built.history(Command))
    settings = (f"{one.name}={one.text}" for one in there.built.history(Setting))
    is_freed = any(commands_matching(commands, _NEEDS_NO_GLIBC)) or any(re.search(_NEEDS_NO_GLIBC, s) for s in settings)
    if is_freed or _gathers_libraries(commands) or not (holds_gpu_software(here) or holds_gpu_software(there)):
        return
    sources = (source for source in copy.sources if source.is_known)
    if binary := next(
        (one for one in sources if _compiler_of(one.chars, commands) or _is_built(one.chars, commands)), None
    ):
        yield Finding(
            here.base.text,
            f"`{binary}` is built with glibc {dotted(new)}, but copied onto glibc {dotted(old)}, "
            "where it does not load unless it calls none of the newer functions",
            f"Build it on {distribution_of(here)} too",
            related=[*links_to(binary, "copied here"), *links_to(there.base.text, "built on this")],
        )


def _compiler_of(source: str, commands: list[Command]) -> Command | None:
    path = _normal(source)
    outputs = {command: command.option("-o") for command in commands if command.program in ("nvcc", "hipcc")}
    for command, output in outputs.items():
        made = posixpath.normpath(output.chars) if output else "a.out"
        if path.endswith(f"/{made.lstrip('/')}") or made.startswith(f"{path}/"):
            return command
    return None


def _is_built(source: str, commands: list[Command]) -> bool:
    if compiler := _compiler_of(source, commands):
        return bool(re.search(_LINKS_A_LIBRARY, " ".join(compiler.words)))
    path = _normal(source)
    builds = [" ".join(command.words) for command in commands if _is_a_build(command)]
    if not builds or any(re.search(_WITHOUT_CUDA, line) for line in builds) or _is_fetched(path, commands):
        return False
    prefixes = re.findall(r"(?:PREFIX(?::PATH)?=|--prefix[ =]|DESTDIR=)(\S+)", " ".join(builds))
    return path in prefixes or bool(re.search(f"{_LIBRARY}|{_PROGRAM}", path) and not re.search(_DATA, path))


def _normal(source: str) -> str:
    return posixpath.normpath(f"/{source.rstrip('*').lstrip('/')}")


def _is_a_build(command: Command) -> bool:
    if command.program in ("cargo", "go"):
        return any(re.search("cuda|cublas", word) for word in command.words)
    return command.program in ("cmake", "make", "ninja", "meson", "bazel")


def _is_fetched(path: str, commands: list[Command]) -> bool:
    fetchers = (command for command in commands if command.program in ("wget", "curl", "hf", "huggingface-cli", "ADD"))
    return any(path == word.rstrip("/") for command in fetchers for word in command.words)


def _gathers_libraries(commands: list[Command]) -> bool:
    """The builder may put the libraries beside the binary, to be copied with it."""
    movers = (command for command in commands if command.program in ("cp", "ldd", "install", "rsync", "find", "tar"))
    return any(
        command.program == "ldd" or re.search(r"libcu|/cuda|/rocm", " ".join(command.words)) for command in movers
    )
