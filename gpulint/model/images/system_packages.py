"""Which of a distribution's packages an image surely lacks, and which its sources cannot give."""

from __future__ import annotations

import re

from gpulint.facts import distributions as facts
from gpulint.facts.base_images import PYTORCH_WITHOUT_CONDA, within
from gpulint.facts.provenance import version
from gpulint.model.earlier_steps import commands_before, commands_matching
from gpulint.model.environments import Environment
from gpulint.model.images.references import Image
from gpulint.model.images.stages import StageCopy
from gpulint.model.packages.installs import Install
from gpulint.model.text import UNKNOWN
from gpulint.model.things import Command, Setting, Thing

_OF_PYTHON = {"python3", "python3-pip", "python-is-python3", "python3-dev", "python3-venv"}
_OF_A_COMPILER = {"gcc", "g++", "make", "libgomp1"}
_NOT_IN_PYTORCH = frozenset(
    {"aria2", "git", "git-lfs", "rsync", "software-properties-common", "sudo", "unzip", "wget", *facts.OPENCV_LIBRARIES}
)
_NOT_IN_ROCM = frozenset({"aria2", "ffmpeg", "git", "git-lfs", "software-properties-common", "wget"})
_PLAIN_FOLDER = r"(/usr(/local)?)?/s?bin|.*(cuda|nvidia|rocm|cargo|\.local|mpi|/go/).*|.$"
# How a step that is no package of the distribution may name what it brings.
_SIGNS = {
    "libgl1": r"libgl(?!ib)|opengl|mesa",
    "libglib2.0-0": "glib",
    "libgomp1": "gomp",
    "ninja-build": r"ninja[-_.]",
    "python-is-python3": r"python|venv|\buv\b",
    "python3": r"python|venv|\buv\b",
    "python3-pip": r"pip|python|venv|\buv\b",
}
_BRINGS_A_SYSTEM = r"conda|mamba|forge|pyenv|pixi|spack|\.deb\b|build-dep|^(make|ninja|cmake) .*install"
_CHANGES_SOURCES = r"/etc/(apt|yum)|sources\.list|add-apt-repository|apt-add-repository|\.deb\b"


def lacks(environment: Environment, things: list[Thing], package: str) -> bool:
    """Whether the package is absent after these things. False also if that is not known."""
    if not (environment.base and environment.is_system_known and package in _absent_from(environment.base)):
        return False
    has_copies = any(isinstance(thing, StageCopy) and not _is_uv(thing) for thing in things)
    search_path = "LD_LIBRARY_PATH" if package in facts.LIBRARIES else "PATH"
    paths = (thing.text.chars for thing in things if isinstance(thing, Setting) and thing.name == search_path)
    if has_copies and any(has_own_folder(path) for path in paths) and package != "libgomp1":
        return False
    return not any(_may_bring(thing, package) for thing in things)


def has_own_folder(search_path: str) -> bool:
    """Whether it names a folder other than the system's and the toolkits'."""
    return any(not re.fullmatch(_PLAIN_FOLDER, folder) for folder in search_path.split(":") if folder)


def _absent_from(base: Image) -> frozenset[str]:
    tag, every = base.tag.chars if base.tag else "", facts.WATCHED
    if base.family == "cuda" and "ubuntu" in tag:
        return every if base.flavour else every - _OF_A_COMPILER
    if base.family == "pytorch" and version(tag) >= (1, 11):
        has_no_compiler = base.flavour and version(tag) < PYTORCH_WITHOUT_CONDA[0]
        return _NOT_IN_PYTORCH | ({"gcc", "g++"} if has_no_compiler else set())
    if base.family == "pytorch":
        return frozenset({"libgl1"})
    if base.repository.startswith("rocm/dev-ubuntu"):
        return _NOT_IN_ROCM
    if base.family != "plain":
        return frozenset()
    if base.repository == "python" and "alpine" not in tag:
        return every - _OF_PYTHON if "slim" in tag else frozenset({"ffmpeg", "libgl1", "sudo"})
    return every if base.repository in ("ubuntu", "debian") else frozenset()


def may_install(install: Install, package: str) -> bool:
    """Whether a package of the system may be the watched one, or bring it."""
    name, command = install.name, install.group.command
    if versioned := re.fullmatch(r"(?:lib)?python3\.\d+(-dev|-venv|-distutils|-tk)?", name):
        return package in ("python3", f"python3{versioned[1]}")
    if re.fullmatch(r"(gcc|g\+\+)-\d+", name):
        return package in _OF_A_COMPILER
    brought = facts.dependencies().get(name) if install.manager == "apt" else None
    if brought is None:
        return not re.fullmatch(r"lib(cudnn|nccl).*", name)
    return package in brought.needed or (package in brought.advised and takes_recommendations(command))


def takes_recommendations(command: Command | None) -> bool:
    return command is None or "--no-install-recommends" not in command.words


def _may_bring(thing: Thing, package: str) -> bool:
    if isinstance(thing, Install):
        is_on_pypi = thing.name == package or package == "ninja-build"
        return is_on_pypi if thing.is_python else may_install(thing, package)
    if isinstance(thing, StageCopy):
        return _may_copy(thing, package)
    if isinstance(thing, Setting):
        if thing.name == "PATH":
            return package in _OF_PYTHON and bool(re.search("env|python", thing.text.chars))
        return thing.name in ("CC", "CXX") and package in ("gcc", "g++")
    if not isinstance(thing, Command):
        return False
    if re.search(_BRINGS_A_SYSTEM, thing.line.lower()):
        return True
    if thing.program in ("COPY", "ADD") and not thing.option("--from") and _is_of_the_system(thing.outputs[0].chars):
        return len(thing.outputs[0].chars) > 1
    words = " ".join([*thing.words, *(text.chars for text in thing.outputs)]).lower()
    sign = _SIGNS.get(package, rf"(?<![a-z]){re.escape(package)}(?![a-z])")
    is_an_install = thing.program in ("apt", "pip") or (thing.program == "uv" and package not in _OF_PYTHON)
    return not is_an_install and bool(re.search(sign, words))


def _is_of_the_system(path: str) -> bool:
    return bool(re.match(r"/(usr/?(local/?)?)?(s?bin|lib|$)", path))


def _is_uv(copy: StageCopy) -> bool:
    return all(re.fullmatch(r".*/uvx?", source.chars) for source in copy.sources)


def _may_copy(copy: StageCopy, package: str) -> bool:
    if _is_uv(copy):
        return package in _OF_PYTHON
    if package != "libgomp1":
        return not copy.destination.is_known or _is_of_the_system(copy.destination.chars)
    # A stage that gathers the libraries of its programs asks `ldd` for them.
    gathers = copy.origin.built is None or any(commands_matching(copy.origin.things(Command), r"\bldd\b|gomp"))
    is_of_libraries = (re.match(rf"/(usr/?$|(usr/)?lib(?!/python)|$)|.*{UNKNOWN}", one.chars) for one in copy.sources)
    return gathers or any(is_of_libraries)


def added_sources(thing: Thing) -> list[Command]:
    """The earlier steps that may have changed where the system's packages come from."""
    return commands_before(thing, _CHANGES_SOURCES)


def has_stock_sources(environment: Environment) -> bool:
    """Whether the base image names no archive but its distribution's and its GPU vendor's."""
    return environment.base_is_bare or (environment.base is not None and environment.base.family == "pytorch")


def distribution_of(environment: Environment) -> str:
    """Such as "ubuntu22.04", also where the tag does not say. "" if it is not known."""
    tag = environment.base.tag if environment.base and environment.base.family == "pytorch" else None
    return environment.os or (tag and within(facts.UBUNTU_OF_PYTORCH, version(tag.chars))) or ""
