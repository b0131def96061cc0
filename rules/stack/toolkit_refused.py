import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, Finding
from gpulint.engine.rule import Trigger, rule
from gpulint.facts.provenance import dotted, version
from gpulint.files.spans import Link, Span
from gpulint.model.architectures.builds import toolkits_of
from gpulint.model.architectures.python import is_build_script
from gpulint.model.cmake.commands import CMakeBuild, CMakeCommand
from gpulint.model.project import Project
from gpulint.model.python.module import Module
from gpulint.model.release_checks import stops_in, toolkits_stopped_by
from gpulint.model.things import Command, Thing
from gpulint.model.toolchains import Basis

_STOPPING = ("message", "find_package")
_PLACES = ("CUDAToolkit_ROOT", "CUDA_TOOLKIT_ROOT_DIR", "/nvcc")


@rule("toolkit-refused", ERROR)
def toolkit_refused(command: CMakeCommand, project: Project) -> Iterator[Finding]:
    """A build script's own test refuses the CUDA or ROCm that it is given."""
    if command.name in _STOPPING:
        yield from _in_cmake(command, project)


@toolkit_refused.also()
def in_a_cmake_build(build: CMakeBuild, project: Project) -> Iterator[Finding]:
    for command in build.named(*_STOPPING):
        yield from _in_cmake(command, project)


@toolkit_refused.also(programs=("exit",))
def in_shell(command: Command, project: Project) -> Iterator[Finding]:
    if command.words not in ([], ["0"]):
        yield from _refused(command, command.text.use, project, [])


@toolkit_refused.also(triggers=["cpp_extension", Trigger("setup", r"\bsetup\(")])
def in_python(module: Module, project: Project) -> Iterator[Finding]:
    for stop in stops_in(module) if module.path.endswith("setup.py") and is_build_script(module) else ():
        yield from _refused(stop, stop.text.span, project, [])


def _in_cmake(command: CMakeCommand, project: Project) -> Iterator[Finding]:
    if command.words[:1] in (["FATAL_ERROR"], ["SEND_ERROR"]):
        tests = [opener.span for opener, _ in command.blocks[-1].clauses] if command.blocks else []
        before = [Link(test, "The release is tested here") for test in tests if test.start < command.span.start]
        yield from _refused(command, command.span, project, [*before[-1:], *command.context.trail])
    elif command.finds("CUDAToolkit", "CUDA") and "REQUIRED" in command.words:
        yield from _not_found(command, project)


def _not_found(search: CMakeCommand, project: Project) -> Iterator[Finding]:
    """A search for one release, or for a newer one. A tree that says where to look may mean another toolkit."""
    asked = version(search.words[1])[:2] if re.fullmatch(r"[\d.]+", search.words[1]) else ()
    is_exact, is_directed = "EXACT" in search.words, any(map(search.run.mentions, _PLACES))
    for toolkit in toolkits_of(search, "cuda", project) if asked else ():
        release = toolkit.release
        held = release.version[: len(asked)]
        is_told = release.basis is Basis.UPGRADE or (release.is_certain and not is_directed)
        if toolkit.is_sure and is_told and (held < asked[: len(held)] or (is_exact and held > asked)):
            yield Finding(
                search.arguments[1],
                f"CMake stops at {release}, since this needs {'exactly' if is_exact else 'at least'} {dotted(asked)}",
                "Ask for that release once the code builds with it, or build with the one that is asked for",
                related=[*search.context.trail, *release.links],
            )


def _refused(stop: Thing, at: Span, project: Project, related: list[Link]) -> Iterator[Finding]:
    for toolkit in toolkits_stopped_by(stop, project):
        release = toolkit.release
        yield Finding(
            at,
            f"{toolkit.described(stop)} fails this script's own test of the release, so the build stops here",
            "Let the test take that release once the code builds with it, or build with one that it takes",
            related=[*related, *(release.links if toolkit.builder is stop else ())],
            severity=NOTE if release.basis is Basis.CURRENT else ERROR,
        )
