"""What a program does to the image that it runs in. It forgets only what it can change."""

from __future__ import annotations

import re

from gpulint.files.searching import occurs
from gpulint.formats import docker_cli
from gpulint.formats.cmake.command_line import run_cmake
from gpulint.formats.installers import programs as installers
from gpulint.formats.shell import modules
from gpulint.formats.shell.state import State
from gpulint.model.environments import Environment, Fact
from gpulint.model.images.file_map import absolute
from gpulint.model.packages import pythons
from gpulint.model.project import Project
from gpulint.model.text import UNKNOWN
from gpulint.model.things import Command, Setting

_HARMLESS = frozenset(
    """
    addgroup adduser alias alternatives amdclang amdclang++ apt-cache apt-key apt-mark add-apt-repository ar arch awk
    base64 basename bunzip2 c++ cargo cat cc ccache chgrp chmod chown chpasswd chsh clang clang++ corepack crb ctest
    curl cut date debconf-set-selections df diff dirname dirs dos2unix dpkg-reconfigure du echo env find free g++ gcc
    getconf getent git git-lfs go gpg groupadd groupmod gunzip gzip head hipcc hostname id install jq ld ldconfig ldd
    less ln locale locale-gen localedef ls lsb_release lscpu md5sum mkdir mktemp node npm nproc nvcc nvidia-smi passwd
    patchelf pkg-config pnpm printenv printf protoc pwd readlink realpath rm rmdir rocm-smi rocminfo rustc rustup
    sccache seq set sha1sum sha256sum sha512sum shopt sleep sort ssh-keygen ssh-keyscan stat strip sync tail tee touch
    tr trap ulimit umask uname uniq update-alternatives update-ca-certificates update-locale useradd userdel usermod
    wait wc wget whoami xz yarn yes yum-config-manager zip aria2c apk hf huggingface-cli jupyter deactivate
    ffmpeg ffprobe readelf cuobjdump objdump nm file tree rename gdown unrar 7z bzip2 zstd
    """.split()  # noqa: SIM905
)
# These may install Python packages, but no toolkit.
_BUILDERS = frozenset(
    {"python", "make", "ninja", "meson", "bazel", "poetry", "pdm", "pipenv", "pipx", "pyenv", "configure"}
)
_FILE_MOVERS = ("cp", "mv", "tar", "unzip", "rsync", "dpkg", "rpm")
# Installers of tools that bring no GPU software.
_TOOL_INSTALLERS = (
    r"(?i)miniconda|miniforge|mambaforge|anaconda|micro\.?mamba|rustup|astral\.sh|nodesource|get-pip|cmake-"
)
_ACTIVATIONS = r"activate$|conda\.sh$|/env$|rc$|profile$|os-release$|lsb-release$|/enable$"
# These run code that could not be read. "" is a program whose name is not known.
_RUN_CODE = ("", "sh", "bash", "dash", "zsh", "source", ".", "eval", "su", "runuser", "ansible-playbook")
_SCRIPT = r"^\.|\.(sh|bash|py|run)$"
_INSTALLS = r"(?i)install(?!ed)|setup|(?<!\S)(add|sync|update|upgrade|in|-S\w*)(?!\S)"
_TOOLKITS = r"(?i)cuda|cudnn|nvcc|nvhpc|rocm"
_PYTHON_INSTALLERS = r"torch|pip|conda|mamba|\b(uv|hatch|rye|pixi|mim|spack|just|task|nox|tox)\b"
_RUNS_AN_INSTALLER = rb"(?i)\b(pip3?|uv|conda|mamba|poetry|setuptools|include)\b|setup\.py|\.sh\b|\$[({]MAKE"
_STARTS_PROGRAMS = r"pip|subprocess|system"
_QUERIES = r"-[lLsSq]|--(print|list|get|add-arch)"
_ANY_PACKAGE = r"\*|^(?!.*\.(deb|rpm))\S+ -[iU]"
_RUNFILE = r"cuda_(\d+\.\d+\.\d+)_[\d.]+_linux"


def run(project: Project, state: State, command: Command) -> None:
    before = state.environment
    if not installers.run(project, state, command):
        _run_other(project, state, command)
    after = state.environment
    if before and after and before.torch and after.torch is before.torch and before.python and after.python:
        # torch stays with the Python that it was installed for.
        is_same = before.python.version[:2] == after.python.version[:2]
        state.environment = after if is_same else after.with_python_unknown(command.text.use)


def _run_other(project: Project, state: State, command: Command) -> None:
    program = command.program
    line = " ".join([command.text.chars, *command.words])
    if program == "cmake":
        run_cmake(project, state, command)
    elif program == "docker":
        docker_cli.run(project, state, command)
    elif program in ("sed", "patch", "perl"):
        if any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in command.words):
            state.note_overwritten(word for word in command.arguments if state.find(project.tree, word))
    elif program in _FILE_MOVERS:
        _move_files(state, command, line)
    elif program in _BUILDERS:
        _build(project, state, command, line)
    elif program in ("module", "ml"):
        modules.run(state, command)
    elif program not in _HARMLESS and not _is_known_script(command, line) and state.environment:
        state.environment = _after_unknown(state.environment, command, line)


def is_harmless(name: str) -> bool:
    return name in _HARMLESS and name not in pythons.MAY_CHOOSE


def is_well_known(program: str) -> bool:
    """No script of a project is taken to stand in for such a program."""
    return (
        program in _HARMLESS or program in _BUILDERS or program in ("pip", "uv", "apt", "cmake", "sed", *_FILE_MOVERS)
    )


def _after_unknown(environment: Environment, command: Command, line: str) -> Environment:
    cause, piped = command.text.use, command.piped_from.words if command.piped_from else []
    for word in (command.text, *command.arguments[:1]):
        if (release := word.search(_RUNFILE, 1)) and "--toolkit" in command.words:
            return environment.with_toolkit(Fact(release.chars, release))
    is_code = command.program in _RUN_CODE or occurs(_SCRIPT, command.text.chars)
    installs = occurs(_INSTALLS, line)
    if (is_code or installs) and occurs(_TOOLKITS, " ".join([line, *piped])):
        environment = environment.with_system_unknown(cause)
    if is_code or (installs and occurs(_PYTHON_INSTALLERS, line)):
        environment = environment.with_python_unknown(cause)
    return environment.with_python_open(cause).with_system_open(cause)


def _is_known_script(command: Command, line: str) -> bool:
    if command.program in ("source", ".") and command.arguments and occurs(_ACTIVATIONS, command.words[0]):
        return True
    if command.program in ("sh", "bash") and not (command.arguments or command.piped_from or command.stdin):
        return True
    # conda's installers are known by their options, under whatever name they were saved.
    if occurs(r"\.sh( -[a-z]+)* -[a-z]*b[a-z]*( -[a-z]+)* -p ", line):
        return True
    downloaded = command.piped_from.words if command.piped_from else []
    return occurs(_TOOL_INSTALLERS, " ".join([line, *downloaded]))


def _move_files(state: State, command: Command, line: str) -> None:
    state.note_written(command.arguments[-1:])
    if command.program in ("cp", "mv"):
        state.note_overwritten(word for word in command.arguments[-1:] if occurs(r"\.\w+$", word.chars))
    sources = " ".join([line, *(command.piped_from.words if command.piped_from else [])])
    sources = re.sub(r"\S*(keyring|cuda-repo|amdgpu-install|stubs)\S*", "", sources)
    is_package_tool = command.program in ("dpkg", "rpm")
    if not state.environment or (is_package_tool and re.match(_QUERIES, " ".join(command.words))):
        return
    if occurs(r"(?i)cuda|cudnn|nvcc|rocm", sources) and (is_package_tool or _writes_to_the_system(command)):
        state.environment = state.environment.with_system_unknown(command.text.use)
    elif occurs(r"(?i)cuda|nvcc|cudnn", sources) or (
        is_package_tool and sources == line and occurs(_ANY_PACKAGE, line)
    ):
        state.environment = state.environment.with_system_open(command.text.use)


def _writes_to_the_system(command: Command) -> bool:
    """Whether the files may land where a toolkit is looked for."""
    target = command.arguments[-1:] if command.program in ("cp", "mv", "rsync") else command.options("-C", "-d")
    path = absolute(command.whereabouts.folders[0], target[-1].chars if target else ".")
    return path is None or UNKNOWN in path or path == "/" or path.startswith(("/usr", "/opt", "/lib"))


def _build(project: Project, state: State, command: Command, line: str) -> None:
    if command.program == "make":
        for name, value in (argument.partition("=") for argument in command.arguments):
            if value and name.chars.isidentifier():
                state.emit(project, Setting(state.context(), value, name.chars, name.use, "make"))
    if not state.environment or occurs(_TOOL_INSTALLERS, line):
        return
    installs = _installs_packages(project, state, command, line)
    if installs:
        state.lose_track_of_python(command.text.use)
    elif installs is None:
        state.environment = state.environment.with_python_open(command.text.use)


def _installs_packages(project: Project, state: State, command: Command, line: str) -> bool | None:
    """None if it may add some, but has no reason to replace any."""
    if command.program in ("ninja", "meson", "bazel", "configure", "pipx"):
        return None
    if command.program == "make":
        folder = command.option("-C", "--directory")
        file = command.option("-f", "--file")
        found = state.find(project.tree, f"{folder.chars if folder else '.'}/{file.chars if file else 'Makefile'}")
        targets = [word for word in command.words if re.fullmatch(r"[a-z][\w-]*", word)]
        is_plain = set(targets) <= {"all", "install", "altinstall", "clean"}
        return (project.mentions(found.path, _RUNS_AN_INSTALLER) if found else not is_plain) or None
    if command.program != "python":
        return True
    if command.words[:1] in (["-c"], ["--version"], ["-V"]):
        return occurs(_STARTS_PROGRAMS, line)
    if command.stdin and command.stdin.is_known and command.words[:1] in ([], ["-"]):
        return occurs(_STARTS_PROGRAMS, command.stdin.chars)
    script = next((word for word in command.arguments if not word.chars.startswith("-")), None)
    if script and script.chars.endswith("setup.py") and not {"install", "develop"} & set(command.words):
        return False
    if command.words[:2] == ["-m", "build"]:
        return False
    if found := state.find(project.tree, script) if script else None:
        return project.mentions(found.path, _RUNS_AN_INSTALLER) or None
    return not (script and script.is_known) or occurs(rf"{_INSTALLS}|launch|prepare|build", line) or None
