"""Which Python packages are installed for. An old one holds an open requirement at an old release."""

from __future__ import annotations

import posixpath
import re

from gpulint.facts.base_images import SYSTEM_PYTHON
from gpulint.facts.provenance import Version, dotted, version
from gpulint.files.limits import Unreadable
from gpulint.files.searching import occurs
from gpulint.model.environments import Environment, Fact, History
from gpulint.model.packages.installs import Install, InstallGroup, admits
from gpulint.model.project import Project
from gpulint.model.text import UNKNOWN, Text
from gpulint.model.things import Command, Thing

_MINORS = [(3, minor) for minor in range(6, 17)]
# What puts a Python of its own before the system's.
_OTHER_PYTHON = r"(?i)(mini|ana)conda|(mini|mamba)forge|micro\.?mamba|pyenv|/python-3|/conda\b"
_DOWNLOADERS = ("wget", "curl", "bash", "sh", "git")
_LINKERS = ("ln", "update-alternatives", "alternatives")
MAY_CHOOSE = frozenset({"pyenv", "uv", "python", "", *_DOWNLOADERS, *_LINKERS})


def choosing(environment: Environment, asked: Text) -> Environment:
    """With the Python that a word such as `3.11.9`, `python3.11` or `py311` names."""
    named = re.search(r"(?<![\d.])3\.?(\d\d?)(?!\d)", asked.chars)
    if not named:
        return environment.without(asked.use, "python")
    is_same = environment.python is not None and environment.python.version[:2] == (3, int(named[1]))
    return environment if is_same else environment._replace(python=Fact(f"3.{named[1]}", asked))


def after_command(environment: Environment, command: Command) -> Environment:
    after = _after_command(environment, command) if command.program in MAY_CHOOSE else environment
    if after is environment:
        return after
    # What was installed for one Python is not there for another.
    is_left_behind = environment.python and environment.torch and after.python != environment.python
    return after.with_python_unknown(command.text.use) if is_left_behind else after


def _after_command(environment: Environment, command: Command) -> Environment:
    program, words = command.program, command.words
    if (program == "pyenv" and words[:1] in (["global"], ["local"])) or (program, *words[:2]) == (
        "uv",
        "python",
        "pin",
    ):
        return choosing(environment, command.arguments[-1])
    if (program, *words[:2]) == ("uv", "python", "install") and len(named := _versions_in(command)) == 1:
        return choosing(environment, named[0])
    if program in _LINKERS and len(named := _versions_in(command)) == 1:
        return _after_link(environment, named[0], [posixpath.basename(word) for word in words])
    if program in ("python", "") and _installs_pip(command) and re.search(r"python3\.", command.text.chars):
        return choosing(environment, command.text)
    if program in _DOWNLOADERS and (other := _other_python(command)):
        return choosing(environment, other.search(r"-py3\d+|(?i:python)-3\.\d+") or Text.unknown(other.use))
    return environment


def _after_link(environment: Environment, target: Text, names: list[str]) -> Environment:
    """pip's own script runs `python3`. If only `python` changes, it is not known which of the two is meant."""
    linked = choosing(environment, target)
    if "python3" in names:
        return linked
    return environment.without(target.use, "python") if "python" in names and linked is not environment else environment


def _versions_in(command: Command) -> list[Text]:
    return [
        word for word in command.arguments if re.search(rf"(^|python)(3\.[\d{UNKNOWN}]|{UNKNOWN})[\d.]*$", word.chars)
    ]


def _installs_pip(command: Command) -> bool:
    words = [*command.words, *(command.piped_from.words if command.piped_from else ())]
    return any(word.endswith(("get-pip.py", "ensurepip")) for word in words)


def _other_python(command: Command) -> Text | None:
    return next((word for word in (command.text, *command.arguments) if occurs(_OTHER_PYTHON, word.chars)), None)


def after_install(environment: Environment, group: InstallGroup) -> Environment:
    if group.manager == "conda":
        asked = next(iter(group.named("python")), None)
        if asked or group.makes_an_environment:
            return choosing(environment, (asked and asked.pin) or Text.unknown(group.text.use))
    elif (
        group.manager == "apt"
        and environment.base_is_bare
        and environment.base
        and environment.base.repository != "python"
    ):
        return _after_apt(environment, group)
    return environment


def fitting(environment: Environment, requires_python: Text | None) -> Environment:
    """uv and Poetry look for another Python if the project refuses the one that is there."""
    admitted = admitted_pythons(requires_python)
    if not (requires_python and admitted) or (environment.python and environment.python.version[:2] in admitted):
        return environment
    if len(admitted) == 1:
        return environment._replace(python=Fact(dotted(admitted[0]), requires_python))
    return environment.without(requires_python.use, "python")


def _after_apt(environment: Environment, group: InstallGroup) -> Environment:
    asked = next((install for install in group.installs if _is_systems_python(install)), None)
    if asked is None or any(_other_python(command) for command in environment.things(Command)):
        return environment
    earlier = _from_apt(environment, list(environment.system_packages.values()))
    found = _from_apt(environment, [*environment.system_packages.values(), *group.installs])
    if found and found == earlier:
        return environment
    if len(found) != 1:
        return environment.without(asked.text.use, "python")
    return environment._replace(python=Fact(dotted(min(found)), asked.text))


def _is_systems_python(install: Install) -> bool:
    return install.manager == "apt" and re.match(rf"python[3{UNKNOWN}]", install.name) is not None


def _of_system(environment: Environment) -> Version:
    return version(SYSTEM_PYTHON.get(environment.os or ""))


def _from_apt(environment: Environment, installs: list[Install]) -> frozenset[Version]:
    named = {version(install.name.removeprefix("python"))[:2] for install in installs if _is_systems_python(install)}
    found = {_of_system(environment) if numbers == (3,) else numbers for numbers in named}
    return frozenset() if () in found else frozenset(found)


def named_python(install: Install) -> Fact | None:
    """The one that `python3.8 -m pip` or `pip3.8` installs for, where the environment's own is another."""
    command, own = install.group.command, install.environment.python if install.environment else None
    if not (command and own and command.program == "pip"):
        return None
    named = (command.launcher or command.text).search(r"(?:^|/)(?:python|pip)(3\.\d+)$", 1)
    return Fact(named.chars, named) if named and version(named.chars) != own.version[:2] else None


def pythons_for(install: Install) -> frozenset[Version]:
    """The versions that its environment has, one of which gets the package. Empty if that is not known."""
    environment = install.environment
    if environment and environment.python:
        return frozenset({(named_python(install) or environment.python).version[:2]})
    if not (environment and environment.base_is_bare) or _has_another_python(environment):
        return frozenset()
    return _from_apt(environment, list(environment.system_packages.values()))


def _has_another_python(environment: Environment) -> bool:
    return bool(environment.history and environment.history.timeline.selected(_brings_a_python))


def _brings_a_python(thing: Thing) -> bool:
    return isinstance(thing, Command) and _other_python(thing) is not None


def may_predate(needed: Version, install: Install, project: Project) -> bool:
    """Whether the Python may be older than that. Where it is not known, an old system or an old CUDA is a sign."""
    environment = install.environment
    if environment is None or environment.is_host:
        return min(pythons_for(install) or declared_pythons(project), default=needed) < needed
    if pythons := pythons_for(install):
        return min(pythons) < needed
    is_old_system = environment.os == "centos7" or () < _of_system(environment) < needed
    return is_old_system or (environment.cuda is not None and environment.cuda.version < (11,))


def declared_pythons(project: Project) -> frozenset[Version]:
    """The versions that the project sets up outside its images."""

    def gather() -> frozenset[Version]:
        ends = [history.environment for history in project.complete.all(History)]
        found = [end.python for end in ends if end and end.is_host] + [pinned_python(project, "")]
        return frozenset(python.version[:2] for python in found if python)

    return project.once(declared_pythons, gather)


def admitted_pythons(specifier: Text | None) -> tuple[Version, ...]:
    """What a `requires-python` admits. Nothing if there is none."""
    if specifier is None or not specifier.is_known:
        return ()
    patches = {minor: {0, 99, *map(int, re.findall(r"\d\.\d+\.(\d{1,3})", specifier.chars))} for minor in _MINORS}
    return tuple(
        minor for minor in _MINORS if any(admits(specifier.chars, dotted((*minor, patch))) for patch in patches[minor])
    )


def pinned_python(project: Project, path: str) -> Fact | None:
    """What the `.python-version` beside a file says, which pyenv and uv obey. A folder below may have its own needs."""
    folder = re.sub(r"(^|/)(requirements|reqs)$", "", posixpath.dirname(path))
    asked = written_in(project, posixpath.join(folder, ".python-version"))
    return choosing(Environment(), asked).python if asked else None


def written_in(project: Project, path: str) -> Text | None:
    """The first version in a `.python-version`."""
    try:
        source = project.tree.source(path) if project.tree.has(path) else None
    except Unreadable:
        return None
    return Text.written(source.text, path, 0).search(r"(?m)^[ \t]*([^\s#]+)", 1) if source else None
