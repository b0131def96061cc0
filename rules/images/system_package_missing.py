import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding, links_to
from gpulint.engine.rule import Join, rule
from gpulint.facts import distributions as facts
from gpulint.facts import toolkit_libraries
from gpulint.facts.source_only import NEED_NO_HEADERS
from gpulint.formats import registry
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.uses import is_imported
from gpulint.model.container_contents import stage_of
from gpulint.model.containers import Container, words_in
from gpulint.model.earlier_steps import before
from gpulint.model.images import linking
from gpulint.model.images.interpreters import python_of
from gpulint.model.images.native_code import compiler_for, holds_openmp_code
from gpulint.model.images.stages import BuiltStage, StageCopy
from gpulint.model.images.summary import holds_gpu_software, is_for_gpu_work
from gpulint.model.images.system_packages import lacks
from gpulint.model.packages.extensions import compiled_extensions
from gpulint.model.packages.history import is_uninstalled_later
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command, Thing

_JOINS = [Join(rb"\bcv2\b", ("pip", "uv", "poetry"), (registry.DOCKERFILE,))]


@rule("system-package-missing", ERROR, joins=_JOINS)
def system_package_missing(built: BuiltStage) -> Iterator[Finding]:
    """A GPU image lacks a program that its build runs, or a library that a wheel loads."""
    end = built.environment
    if not (end and end.base and holds_gpu_software(end)) or _is_a_template(built):
        return
    first_uses: dict[str, tuple[Thing, Text, str]] = {}
    for thing in built.things:
        for at, program in _programs_needed(thing):
            if program in facts.PACKAGE_OF_PROGRAM:
                first_uses.setdefault(facts.PACKAGE_OF_PROGRAM[program], (thing, at, program))
    for package, (thing, at, program) in first_uses.items():
        if thing.environment and lacks(thing.environment, before(thing), package):
            yield Finding(
                at,
                f"this step needs `{program}`, which the base image lacks and no earlier step installs",
                "Leave it out: a build runs as root" if program == "sudo" else f"Install `{package}` first",
                related=links_to(end.base.text, f"this image has no `{program}`"),
            )


def _is_a_template(built: BuiltStage) -> bool:
    """A file that installs nothing with apt is often one, unless it names an image that has Python already."""
    base = built.environment.base if built.environment else None
    is_complete = (
        base and (base.family == "pytorch" or base.repository == "python") and not built.lineage()[0].text.links
    )
    return not is_complete and not any(install.manager == "apt" for install in built.history(Install))


def _programs_needed(thing: Thing) -> Iterator[tuple[Text, str]]:
    if isinstance(thing, Command) and not thing.is_tested:
        names = filter(None, (thing.wrapper, thing.launcher or thing.text))
        yield from ((name, name.chars) for name in names)
        if thing.program == "git" and thing.words[:1] == ["lfs"]:
            yield thing.text, "git-lfs"
    elif isinstance(thing, Install) and not thing.group.has_fallback:
        if thing.url and thing.url.chars.startswith("git+"):
            yield thing.text, "git"
        if compiler := compiler_for(thing):
            yield thing.text, compiler


@system_package_missing.also()
def _at_the_start(built: BuiltStage) -> Iterator[Finding]:
    end = built.environment
    if not (built.is_final and end and end.base and holds_gpu_software(end)) or _is_a_template(built):
        return
    for program in words_in(built.command)[:1]:
        if package := _package_wanted(built, program.chars):
            way_out = "Write `python3`, or install" if program.chars == "python" else "Install"
            yield Finding(
                program,
                f"the container starts `{program}`, which the base image lacks and no step installs",
                f"{way_out} `{package}`",
                related=links_to(end.base.text, f"this image has no `{program}`"),
            )
    checks = (step.arguments for step in built.body if step.keyword == "HEALTHCHECK")
    for check in checks:
        yield from _unhealthy(built, check.search(r"""\bCMD[\s\\["]+(\w+)(?!.*\|\| *(?!exit)\w)""", 1))


@system_package_missing.also()
def _checked_by_compose(container: Container, project: Project) -> Iterator[Finding]:
    words = container.health_check
    built = stage_of(container, project) if words and container.build else None
    has_fallback = re.search(r"\|\| *(?!exit)\w", " ".join(word.chars for word in words))
    if built and built.environment and holds_gpu_software(built.environment) and not has_fallback:
        yield from _unhealthy(built, words[0])


def _package_wanted(built: BuiltStage, program: str) -> str | None:
    package, end = facts.PACKAGE_OF_PROGRAM.get(program), built.environment
    return package if package and end and lacks(end, list(built.history(Thing)), package) else None


def _unhealthy(built: BuiltStage, program: Text | None) -> Iterator[Finding]:
    if program and (package := _package_wanted(built, program.chars)):
        message = f"the health check runs `{program}`, which the image lacks, so it fails unless it is replaced"
        yield Finding(program, message, f"Install `{package}`", severity=WARNING)


@system_package_missing.also(programs=("venv",))
def _part_of_python(command: Command) -> Iterator[Finding]:
    """Debian and Ubuntu keep `ensurepip` in a package of its own."""
    if command.is_tested or "--without-pip" in command.words:
        return
    found = python_of(command) if is_for_gpu_work(command) else None
    if found and found[0].lacks(found[1], "venv"):
        package = f"python{found[1].version}-venv"
        yield Finding(command.text, f"`venv` stops for want of ensurepip, which is in `{package}`", "Install it first")


@system_package_missing.also()
def _headers_of_python(group: InstallGroup, project: Project) -> Iterator[Finding]:
    if not (group.command and group.command.is_in_image_build and group.manager == "pip") or group.has_fallback:
        return
    compiled = [one.text for one in group.installs if compiler_for(one) and one.name not in NEED_NO_HEADERS]
    compiled += [extension.at for extension in compiled_extensions(project, group) if not extension.may_download]
    found = python_of(group.command) if compiled and is_for_gpu_work(group) else None
    if found and found[0].lacks(found[1], "dev"):
        message = f"`{compiled[0]}` is compiled here, but the image has no Python.h"
        yield Finding(compiled[0], message, f"Install `python{found[1].version}-dev` first")


@system_package_missing.also()
def _library_of_the_toolkit(built: BuiltStage, project: Project) -> Iterator[Finding]:
    base = built.environment.base if built.environment else None
    # Elsewhere the compiler is missing too, which is the fault to report.
    if not (base and (base.is_bare_rocm or (base.family == "cuda" and not base.flavour))):
        return
    commands = [thing for thing in built.things if isinstance(thing, Command)]
    links = [(command, *link) for command in commands for link in linking.linked_by(command)]
    builds = (build for build in linking.builds_in(project, built) if build.call and build.call.command in commands)
    links += [(build.call.command, *link) for build in builds if build.call for link in linking.linked_in(build)]
    for command, at, library in links:
        environment, name = command.environment, toolkit_libraries.NAMES[library]
        if environment and environment.is_certain and linking.lacks_library(environment, before(command), library):
            yield Finding(
                at,
                f"this build links {name}, which the base image lacks and no earlier step installs",
                f"Use the image with `{'-complete' if base.is_bare_rocm else 'cudnn'}` in its tag, or install {name}",
                related=links_to(base.text, f"this image has no {name}"),
            )
            return


@system_package_missing.also()
def _openmp(built: BuiltStage, project: Project) -> Iterator[Finding]:
    end = built.environment
    if not (built.is_final and end and end.base and holds_gpu_software(end)):
        return
    copy = next((copy for copy in built.history(StageCopy) if holds_openmp_code(project, copy)), None)
    if copy and lacks(end, list(built.history(Thing)), "libgomp1"):
        yield Finding(
            copy.sources[0],
            "this was built with OpenMP, and does not start for want of libgomp.so.1 unless that is added later",
            "Install `libgomp1` in this stage",
            related=links_to(end.base.text, "this image lacks it"),
            severity=WARNING,
        )


@system_package_missing.also()
def _ffmpeg(built: BuiltStage, project: Project) -> Iterator[Finding]:
    end = built.environment
    if not (built.is_final and end and end.base and holds_gpu_software(end)) or _is_a_template(built):
        return
    wheels = [install for install in built.history(Install) if re.search("ffmpeg|whisper", install.name)]
    user = next((one for one in wheels if one.name in ("ffmpeg-python", "openai-whisper", "whisperx")), None)
    has_own = any(re.fullmatch(r"static-ffmpeg|ffmpeg-(downloader|binaries)", one.name) for one in wheels)
    if user and not has_own and lacks(end, list(built.history(Thing)), "ffmpeg"):
        from gpulint.model.python import usage

        if any(usage.calls(project, *facts.RUN_FFMPEG, within=built.whereabouts.holds)):
            message = f"the code runs `ffmpeg` through `{user.name}`, and fails unless that is mounted or added later"
            related = links_to(end.base.text, "this image lacks it")
            yield Finding(user.text, message, "Install `ffmpeg`", related=related, severity=WARNING)


@system_package_missing.also()
def _opencv(built: BuiltStage, project: Project) -> Iterator[Finding]:
    end = built.environment
    if not (built.is_final and end and end.base and holds_gpu_software(end)):
        return
    wheels = [install for install in built.history(Install) if install.is_python]
    user = next((install for install in wheels if _loads_opencv(install, project)), None)
    if user is None or any(install.name.startswith("opencv") and not _has_windows(install) for install in wheels):
        return
    if absent := [name for name in facts.OPENCV_LIBRARIES if lacks(end, list(built.history(Thing)), name)]:
        yield Finding(
            user.text,
            f"with `{user.text}`, importing cv2 fails for want of {facts.LIBRARIES[absent[0]]}, "
            "unless that is mounted or added later",
            f"Install `{'` and `'.join(absent)}`, or use `opencv-python-headless`",
            related=links_to(end.base.text, "this image lacks it"),
            severity=WARNING,
        )


def _has_windows(install: Install) -> bool:
    return install.name in facts.OPENCV_WITH_WINDOWS and choices.newest(install) >= facts.OPENCV_LOADS_GL_FROM


def _loads_opencv(install: Install, project: Project) -> bool:
    from gpulint.model.python import usage

    is_brought = install.name in facts.IMPORT_OPENCV and "--no-deps" not in install.group.flags
    if not ((is_brought or _has_windows(install)) and choices.is_from_an_index(install)):
        return False
    is_used = is_brought or not usage.has_code(project) or is_imported(project, "cv2")
    return is_used and choices.is_certain(install) and not is_uninstalled_later(install)
