"""Which of the Pythons from apt a program's name leads to, through links, alternatives and virtual environments."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple

from gpulint.facts.base_images import SYSTEM_PYTHON
from gpulint.files.searching import occurs
from gpulint.model.earlier_steps import earlier
from gpulint.model.environments import Environment
from gpulint.model.images.file_map import absolute
from gpulint.model.images.stages import StageCopy
from gpulint.model.images.system_packages import has_own_folder, may_install
from gpulint.model.packages.installs import Install
from gpulint.model.text import Text
from gpulint.model.things import Command, Thing

_BRINGS_ANOTHER = (
    r"(?i)conda|mamba|forge|pyenv|/python-3|^\S*uv (python|venv|sync|tool)|virtualenv|poetry|pipenv|pixi"
    r"|activate.*(rc|profile)|/etc/environment|^(cp|mv|sed|COPY|ADD) .*bin/(python|pip)|^apt.* (remove|purge) .*python"
)
_MAY_CHANGE = f"{_BRINGS_ANOTHER}|get-pip|ensurepip"
_ARRANGE_PYTHONS = ("source", ".", "venv", "ln", "update-alternatives")
_MOST_LINKS = 8


class Python(NamedTuple):
    # Such as "3.10".
    version: str
    # The folder of its virtual environment, or "".
    venv: str = ""


class Interpreters:
    """The Pythons of an image after some things. Where they are not known, no name leads to one."""

    def __init__(self, environment: Environment, things: list[Thing]) -> None:
        base = environment.base
        self._system = SYSTEM_PYTHON.get(environment.os or "", "")
        is_bare = base is not None and (base.family == "cuda" or base.repository in ("ubuntu", "debian"))
        self.is_known = bool(is_bare and self._system and environment.is_system_known)
        self._packages: list[Install] = []
        self._venvs: dict[str, str] = {}
        self._priorities: dict[str, float] = {}
        # A script of pip's counts as a link to the Python in its first line.
        self._links = {"/usr/bin/python3": f"/usr/bin/python{self._system}"}
        self.has_pip_from_apt = self.has_own_pip = False
        self._is_activated = False
        for thing in things:
            if self.is_known:
                self._follow(thing)

    def behind(self, program: Text, variables: Mapping[str, Text]) -> Python | None:
        path = self._path_of(program, variables)
        for _ in range(_MOST_LINKS):
            if self._venvs and (venv := posixpath.dirname(posixpath.dirname(path))) in self._venvs:
                return Python(self._venvs[venv], venv)
            path = self._links.get(path, path)
        named = re.fullmatch(r"/usr/bin/python(3\.\d+)", path)
        return Python(named[1]) if named and self.is_known and self._packages else None

    def lacks(self, python: Python, part: str) -> bool:
        """Whether apt has surely not installed the `dev` or `venv` part of a Python."""
        own = rf"(lib)?python{re.escape(python.version)}-({part}|full|dbg)"
        others = (install for install in self._packages if not re.match(r"(lib)?python3\.", install.name))
        if any(re.fullmatch(own, install.name) or not install.name_text.is_known for install in self._packages):
            return False
        return python.version != self._system or not any(may_install(one, f"python3-{part}") for one in others)

    def _path_of(self, program: Text, variables: Mapping[str, Text]) -> str:
        if not self.is_known or not program.is_known:
            return ""
        if "/" in program.chars:
            return program.chars
        for folder in variables["PATH"].chars.split(":") if "PATH" in variables else ():
            if posixpath.dirname(folder.rstrip("/")) in self._venvs:
                return posixpath.join(folder, program.chars)
            if has_own_folder(folder):
                return ""
        local = f"/usr/local/bin/{program}"
        return "" if self._is_activated else local if local in self._links else f"/usr/bin/{program}"

    def _follow(self, thing: Thing) -> None:
        if isinstance(thing, Install):
            self._install(thing)
        elif isinstance(thing, StageCopy):
            self.is_known = all(re.fullmatch(r".*/uvx?", source.chars) for source in thing.sources)
        elif isinstance(thing, Command):
            self._run(thing)

    def _install(self, install: Install) -> None:
        command = install.group.command
        if install.manager == "apt":
            self._packages.append(install)
            if install.name.endswith("is-python3"):
                self._links["/usr/bin/python"] = "/usr/bin/python3"
            if install.name == "python3-pip":
                self.has_pip_from_apt = True
                self._links |= dict.fromkeys(("/usr/bin/pip", "/usr/bin/pip3"), "/usr/bin/python3")
        elif install.name == "pip" and command:
            self._give_pip(command)

    def _run(self, command: Command) -> None:
        line, words = command.line, command.words
        piped = " ".join(command.piped_from.words) if command.piped_from else ""
        if occurs(_BRINGS_ANOTHER, line):
            self.is_known = False
        elif command.program in ("source", "."):
            self._is_activated |= "activate" in line
        elif command.program == "venv":
            python = self.behind(command.launcher or command.text, command.variables)
            folder = next((word.value for word in command.arguments if not word.chars.startswith("-")), None)
            at = absolute(command.whereabouts.folders[0], folder) if folder else None
            self.is_known &= bool(python and at)
            self._venvs |= {at: python.version} if python and at else {}
        elif command.program in ("python", "") and re.search(r"get-pip|ensurepip", f"{line} {piped}"):
            self._give_pip(command)
        elif command.program in ("ln", "update-alternatives") and re.search("python|pip", line):
            is_sure = all(word.is_known for word in command.arguments) and not command.may_fail
            self.is_known &= bool(is_sure and command.environment and command.environment.is_certain)
            self._link(command, [word for word in words if not word.startswith("-")])

    def _give_pip(self, command: Command) -> None:
        """The new scripts start the Python by the name that it was started with."""
        name = command.launcher or command.text
        path, python = self._path_of(name, command.variables), self.behind(name, command.variables)
        self.is_known &= python is not None or bool(self._venvs)
        if python and not python.venv:
            path = self._links[path] if "pip" in posixpath.basename(path) else path
            self._links |= dict.fromkeys(("/usr/local/bin/pip", "/usr/local/bin/pip3"), path)
            self.has_own_pip = True

    def _link(self, command: Command, words: list[str]) -> None:
        if command.program == "ln" and len(words) == 2:
            link = absolute(command.whereabouts.folders[0], words[1]) or ""
            self._links[link] = posixpath.normpath(posixpath.join(posixpath.dirname(link), words[0]))
            self.is_known &= bool(re.match("python|pip", posixpath.basename(link)))
        elif command.words[:1] == ["--install"] and len(words) == 4 and words[3].isdecimal():
            if int(words[3]) > self._priorities.get(words[0], -1):
                self._links[words[0]], self._priorities[words[0]] = words[2], int(words[3])
        elif command.words[:1] == ["--set"] and len(words) == 2:
            link = f"/usr/bin/{words[0]}"
            self.is_known &= link in self._priorities
            self._links[link], self._priorities[link] = words[1], float("inf")
        else:
            self.is_known = False


def _may_change_a_python(thing: Thing) -> bool:
    if isinstance(thing, Install):
        return thing.name == "pip" or thing.manager == "apt"
    if isinstance(thing, Command):
        line = f"{thing.line} {thing.piped_from.line if thing.piped_from else ''}"
        return thing.program in _ARRANGE_PYTHONS or occurs(_MAY_CHANGE, line)
    return isinstance(thing, StageCopy)


def python_of(command: Command) -> tuple[Interpreters, Python] | None:
    """The Pythons as a command finds them, and the one that runs it."""
    if not (command.environment and command.environment.is_certain):
        return None
    pythons = Interpreters(command.environment, earlier(command, _may_change_a_python))
    python = pythons.behind(command.launcher or command.text, command.variables)
    return (pythons, python) if python else None
