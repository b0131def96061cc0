import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding
from gpulint.engine.rule import rule
from gpulint.facts.host_compilers import newest_accepted
from gpulint.model.architectures.builds import is_revised, toolkits_of
from gpulint.model.architectures.lists import joined
from gpulint.model.cmake.commands import CMakeBuild
from gpulint.model.images.default_compiler import stock_gcc
from gpulint.model.images.stages import BuiltStage
from gpulint.model.macros import words_beside
from gpulint.model.packages.extensions import compiled_extensions
from gpulint.model.packages.installs import InstallGroup
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command, Setting, Thing

_VARIABLES = ("CUDAHOSTCXX", "CMAKE_CUDA_HOST_COMPILER", "CUDA_HOST_COMPILER", "NVCC_CCBIN")
_OPTION = r"""(?:-ccbin|--compiler-bindir|-DCMAKE_CUDA_HOST_COMPILER)[= ;]["']?([^\s;"']+)"""
_WAYS_OUT = r"allow-unsupported-compiler|host_config\.h"
_VERSIONED = r"(?:^|[/-])(gcc|g\+\+|clang|clang\+\+)-(\d\d?)(?:\.\d+)*$|/(gcc-toolset|devtoolset|llvm)-(\d\d?)/"


@rule("host-compiler-too-new", ERROR)
def host_compiler_too_new(setting: Setting, project: Project) -> Iterator[Finding]:
    """nvcc is given a host compiler that is newer than it accepts."""
    if setting.environment is None or not setting.reaches_programs:
        return
    is_flags = "FLAGS" in setting.name or "CMAKE_ARGS" in setting.name
    compiler = setting.text if setting.name in _VARIABLES else setting.text.search(_OPTION, 1) if is_flags else None
    if compiler and not is_revised(setting, project):
        yield from _too_new(compiler, setting, project)


@host_compiler_too_new.also(programs=("nvcc",))
def given_to_nvcc(command: Command, project: Project) -> Iterator[Finding]:
    if not command.may_fail and any(word.endswith(".cu") for word in command.words):
        named = joined(command.arguments).search(_OPTION, 1)
        if compiler := named or _default_compiler(command, project):
            yield from _too_new(compiler, command, project)


@host_compiler_too_new.also()
def given_by_torch(group: InstallGroup, project: Project) -> Iterator[Finding]:
    """torch hands CC to nvcc."""
    if group.command and not all(extension.may_download for extension in compiled_extensions(project, group)):
        compiler = group.command.variables.get("CC") or _default_compiler(group.command, project)
        yield from _too_new(compiler, group, project) if compiler else ()


@host_compiler_too_new.also()
def left_to_nvcc_by_cmake(build: CMakeBuild, project: Project) -> Iterator[Finding]:
    """CMake does not hand CXX to nvcc."""
    call = build.call
    if call is None or call.has_unknown_defines or not any(c.branches is True for c in build.languages.get("CUDA", ())):
        return
    given = [*call.command.words, *call.command.variables, *(command.source for command in build.commands)]
    is_chosen = re.search(
        "HOSTCXX|HOST_COMPILER|ccbin|compiler-bindir|CUDA_COMPILER=|unsupported-comp", " ".join(given)
    )
    if not is_chosen and (compiler := _default_compiler(call.command, project)):
        yield from _too_new(compiler, call.command, project)


def _too_new(compiler: Text, thing: Thing, project: Project) -> Iterator[Finding]:
    if not (match := re.search(_VERSIONED, compiler.chars)):
        return
    kind = "Clang" if (match[1] or match[3]).startswith(("clang", "llvm")) else "GCC"
    for release, _, is_sure in toolkits_of(thing, "cuda", project):
        given, newest = int(match[2] or match[4]), newest_accepted(kind, release.version)
        if release.is_certain and newest and given > newest and not _is_check_off(thing, project):
            yield Finding(
                compiler,
                f"the nvcc of {release.described} accepts {kind} up to {newest}, and is given {kind} {given}",
                f"Give it {kind} {newest} or older, or use a newer toolkit",
                related=release.links,
                severity=ERROR if is_sure else WARNING,
            )


def _default_compiler(command: Command, project: Project) -> Text | None:
    """The compiler that earlier commands have made `gcc`, which nvcc runs unless it is told another."""
    built = command.environment.built if command.environment else None
    if any("CCBIN" in name or "-ccbin" in value.chars for name, value in command.variables.items()):
        return None
    if built is None:
        return stock_gcc(command)
    path = command.variables.get("PATH")
    if path and (toolset := path.search(r"^(?:[^:]*cuda[^:]*:)*(/opt/rh/(?:gcc-|dev)toolset-\d+/root/usr/bin)", 1)):
        return toolset
    return project.once((_gcc_by_command, built), lambda: _gcc_by_command(built)).get(command) or stock_gcc(command)


def _gcc_by_command(built: BuiltStage) -> dict[Command, Text]:
    found = {}
    chosen: list[Text] = []
    for earlier in built.history(Command):
        if len(chosen) == 1:
            found[earlier] = chosen[0]
        words = [argument for argument in earlier.arguments if not argument.chars.startswith("-")]
        names = [word.chars for word in words]
        if earlier.program == "ln" and len(names) == 2 and names[1].endswith("bin/gcc"):
            chosen = words[:1]
        elif earlier.program in ("update-alternatives", "alternatives") and "gcc" in names[:-1]:
            chosen = [*(chosen if "--install" in earlier.words else ()), words[names.index("gcc") + 1]]
    return found


def _is_check_off(thing: Thing, project: Project) -> bool:
    """Whether the build passes nvcc's own way out, or edits the header that holds the check."""
    built = thing.environment.built if thing.environment else None
    steps = {step.path: step for step in (thing, *(built.history(Thing) if built else ()))}
    return any(re.search(_WAYS_OUT, words_beside(step, project)) for step in steps.values())
