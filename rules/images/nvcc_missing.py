from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts.provenance import version
from gpulint.facts.source_only import NEED_CUDA_HEADERS
from gpulint.model.cmake.commands import CMakeBuild, CMakeCall
from gpulint.model.compatibility import choices
from gpulint.model.earlier_steps import commands_matching
from gpulint.model.images.native_code import compiler_for
from gpulint.model.images.references import AMD
from gpulint.model.packages import history
from gpulint.model.packages.extensions import compiled_extensions
from gpulint.model.packages.installs import InstallGroup
from gpulint.model.packages.torch_choice import has_only_public_indexes
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command, Setting, Thing

_SWITCH = r"(?:^|-D ?)((?:\w+_)?(?:CUDA|CUDA_ENABLED?)|LLAMA_CUBLAS|WHISPER_CUBLAS)(?::BOOL)?=(?i:on|1|true|yes)\b"
_CUDA_SETTING = r"-D ?(CMAKE_CUDA_(?:ARCHITECTURES|COMPILER))(?::\w+)?=."
_TURNED_OFF = r"(?i)CUDA(:BOOL)?=(?!on\b|1\b|true\b|yes\b)"
_NEGATED = r"(^|_)(NO|DISABLE|WITHOUT|SKIP|DLOPEN|DYNAMIC)_"
_NAME_A_TOOLKIT = ("CUDA_HOME", "CUDA_PATH", "CUDACXX")
# Source packages that hand CMAKE_ARGS to a CMake build.
_CMAKE_PACKAGES = ("llama-cpp-python", "stable-diffusion-cpp-python")


@rule("nvcc-missing", ERROR, fix="unsafe", programs=("nvcc", "cmake", "make"))
def nvcc_missing(command: Command, project: Project) -> Iterator[Finding]:
    """CUDA code is compiled in an image that has no nvcc."""
    if not _lacks_nvcc(command):
        return
    if command.program == "nvcc":
        if re.fullmatch(r"(/usr/(local/cuda[\d.-]*/)?bin/)?nvcc", command.text.chars):
            yield _finding(command, command.text, "nvcc is run")
    elif not any(call.command is command for call in project.all(CMakeCall)) and (switch := _switch(command.arguments)):
        yield _finding(command, command.text, f"`{switch}` asks for a CUDA build")


@nvcc_missing.also()
def _cmake_project(build: CMakeBuild) -> Iterator[Finding]:
    enabling = next((command for command in build.languages.get("CUDA", ()) if command.guard is True), None)
    command = build.call.command if build.call else None
    if enabling and command and _lacks_nvcc(command) and not _uses_clang(command.arguments):
        found = _finding(command, command.text, "this CMake project enables the CUDA language")
        yield found._replace(related=[*found.related, *links_to(enabling.text, "CUDA is enabled here")])


@nvcc_missing.also()
def _python_package(group: InstallGroup, project: Project) -> Iterator[Finding]:
    command = group.command
    if not command or not _lacks_nvcc(command) or any("nvcc" in other.name for other in group.installs):
        return
    for extension in compiled_extensions(project, group):
        yield _finding(command, extension.at, f"`{extension.at}` is built from CUDA source")
    packages = group.environment.system_packages if group.environment else {}
    has_headers = any(re.search("cuda.*-dev", name) for name in packages)
    for install in group.installs if not has_headers else ():
        if install.name in NEED_CUDA_HEADERS and compiler_for(install):
            yield _finding(command, install.text, f"`{install.text}` is compiled against CUDA's toolkit")
    arguments = command.variables.get("CMAKE_ARGS")
    for install in group.installs:
        is_source = install.name in _CMAKE_PACKAGES and not install.url and has_only_public_indexes(install)
        switch = _switch([arguments]) if is_source and arguments else None
        if switch and not history.may_be_installed_already(install):
            yield _finding(command, install.text, f"`{install.text}` is built from source with `{switch}`")


@nvcc_missing.also()
def _other_folder(setting: Setting) -> Iterator[Finding]:
    is_read = setting.name in _NAME_A_TOOLKIT or (
        setting.name == "CUDA_TOOLKIT_ROOT_DIR" and setting.origin == "define"
    )
    folder = setting.text.search(r"^/usr/local/cuda-(\d+\.\d+)(/|$)", 1) if is_read else None
    history = setting.environment.history if folder and setting.environment and choices.is_certain(setting) else None
    end = history.environment if history else None
    if not (folder and end and end.base and end.base.family == "cuda" and end.cuda and end.is_system_known):
        return
    is_made = any(commands_matching(end.things(Command), rf"^(ln|mv|cp|COPY) .*cuda-{folder}"))
    if version(folder.chars) != end.cuda.version[:2] and not is_made:
        yield Finding(
            folder,
            f"{setting.name} names the folder of CUDA {folder}, but the image has {end.cuda.value}, "
            "so a build that reads it finds no nvcc",
            "Use /usr/local/cuda",
            related=links_to(end.cuda.at, "the image's CUDA"),
            severity=WARNING,
        )


def _lacks_nvcc(command: Command) -> bool:
    environment = command.environment
    if not (environment and environment.base and environment.has_nvcc is False) or command.may_fail:
        return False
    is_for_rocm = (
        environment.is_for(AMD) or environment.rocm or (environment.torch and environment.torch.build == "rocm")
    )
    return not is_for_rocm and not any(history.in_same_image(command, _points_to_rocm))


def _points_to_rocm(thing: Thing) -> bool:
    """ROCm may be built from source, or unpacked, where no install shows it."""
    return isinstance(thing, Setting) and thing.origin == "env" and thing.name in ("ROCM_HOME", "ROCM_PATH")


def _switch(arguments: Iterable[Text]) -> str | None:
    arguments = list(arguments)
    is_off = any(re.search(_TURNED_OFF, argument.chars) for argument in arguments)
    patterns = [_SWITCH] if is_off else [_SWITCH, _CUDA_SETTING]
    names = (name.chars for pattern in patterns for argument in arguments for name in argument.find_all(pattern, 1))
    return None if _uses_clang(arguments) else next((name for name in names if not re.search(_NEGATED, name)), None)


def _uses_clang(arguments: Iterable[Text]) -> bool:
    return any(re.search(r"CUDA_COMPILER\S*clang", argument.chars) for argument in arguments)


def _finding(command: Command, at: Text, cause: str) -> Finding:
    assert command.environment and command.environment.base
    base = command.environment.base
    flavour = base.flavour
    return Finding(
        at,
        f"{cause}, but `{base.text}` has no nvcc",
        "Build on the `devel` image"
        if flavour
        else "Build on an `nvidia/cuda` devel image, or install the toolkit first",
        unsafe_fix("Use the devel image", flavour.replace_with("devel")) if flavour else None,
        links_to(flavour or base.text, "this image has no nvcc"),
    )
