"""Packages that get installed, and the commands or files that install them together."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from gpulint.facts.provenance import Version, dotted, version
from gpulint.model.environments import Environment
from gpulint.model.project import Project
from gpulint.model.text import UNKNOWN, Text
from gpulint.model.things import Command, Thing

PYTHON_MANAGERS = ("pip", "uv", "poetry")

_ByName = dict[str, list["Install"]]


@lru_cache(maxsize=4096)
def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


class Constraint(NamedTuple):
    operator: str
    version: Text


class Indexes(NamedTuple):
    """Where pip or uv looks. No `primary` means PyPI."""

    primary: Text | None = None
    extra: tuple[Text, ...] = ()
    find_links: tuple[Text, ...] = ()
    # uv's `--index-strategy` and `--torch-backend`.
    strategy: str | None = None
    torch_backend: Text | None = None
    # False if an index may come from somewhere that was not read.
    is_known: bool = True

    @property
    def all(self) -> tuple[Text, ...]:
        return (*([self.primary] if self.primary else []), *self.extra, *self.find_links)


class LocalProject(NamedTuple):
    """A folder that is built and installed. `path` is its place in the project, if it was copied from there."""

    text: Text
    path: str | None


@dataclass(eq=False, repr=False)
class InstallGroup(Thing):
    """What is resolved together: one command with the files that it names, or one file read on its own.

    `text` is the command's name, or the start of the file. `manager` is "apt", "dnf", "conda", or one of
    `PYTHON_MANAGERS`.
    """

    manager: str
    command: Command | None = None
    installs: list[Install] = field(default_factory=list)
    dependencies: list[Dependency] = field(default_factory=list)
    # Its environment once it is done.
    after: Environment | None = None
    indexes: Indexes = field(default_factory=Indexes)
    local_projects: list[LocalProject] = field(default_factory=list)
    # The requirements files that were read into it.
    files: set[str] = field(default_factory=set)
    # What `-c` files say, by name. They are not shown to rules as installs.
    constrained: dict[str, Install] = field(default_factory=dict)
    # A constraints or lock file decides versions, whether or not it could be read.
    is_constrained: bool = False
    # False if it also installs something that could not be read.
    is_complete: bool = True
    # What could not be read is only a project that is compiled against the torch that is there, or admits it.
    keeps_torch: bool = False
    # A lock was read and is obeyed, so it names every package.
    is_locked: bool = False
    # It is resolved without regard to what is installed, as `uv sync` and `poetry install` are.
    is_fresh: bool = False
    # It uninstalls what it does not ask for, as `uv sync` does.
    removes_the_rest: bool = False
    # The Pythons that the project's `requires-python` admits, if it has one.
    pythons: tuple[Version, ...] = ()
    # Its switches, in their long form where that is known: "--no-deps", "--upgrade", "--no-build-isolation".
    flags: set[str] = field(default_factory=set)
    channels: list[str] = field(default_factory=list)
    # conda's solver is told that there is a driver: by CONDA_OVERRIDE_CUDA, or pixi's system requirements.
    assumes_a_driver: bool = False
    # `pip wheel`, which builds and downloads but installs nothing.
    only_builds: bool = False
    # uv's overrides replace what packages ask of one another.
    has_overrides: bool = False
    # uv's `resolution = "lowest"`.
    takes_the_lowest: bool = False
    # uv's `extra-build-variables`, by package.
    build_variables: dict[str, dict[str, Text]] = field(default_factory=dict)
    # The packages that uv builds without isolation, or with extra build dependencies.
    built_with_torch: set[str] = field(default_factory=set)
    # The look-ups by name, with the number of installs that they were made for.
    _indexed: tuple[int, _ByName, _ByName] = field(default=(0, {}, {}), init=False)

    def take_the_lowest(self) -> None:
        """Lower bounds then decide as a lock would, so nothing floats."""
        self.takes_the_lowest = self.is_constrained = True

    @property
    def packages(self) -> list[Install]:
        """What it names, and what is known to come with that."""
        return [*self.installs, *self.dependencies]

    @property
    def changes_environment(self) -> bool:
        return not self.only_builds and "--dry-run" not in self.flags

    @property
    def makes_an_environment(self) -> bool:
        """Whether conda, or pixi, starts a new one."""
        return self.command is not None and ("create" in self.command.words or self.command.program == "pixi")

    @property
    def replaces_what_is_there(self) -> bool:
        return self.is_fresh or bool(self.flags & {"--upgrade", "--force-reinstall"})

    @property
    def has_fallback(self) -> bool:
        """Whether the script goes on if this install fails."""
        return self.command is not None and self.command.is_tested

    def publish(self, project: Project) -> None:
        """Shows the finished group, and its installs, to the rules."""
        for install in self.installs:
            for digest in install.hashes:
                project.note_use(install.text, digest.span)
        for thing in (self, *self.packages):
            project.add(thing)
            if self.environment:
                self.environment.record(thing)

    def named(self, name: str) -> list[Install]:
        return self._index()[0].get(name, [])

    def distinct(self, name: str) -> list[Install]:
        """Those with that name, without the ones that only repeat an earlier one."""
        return self._index()[1].get(name, [])

    def _index(self) -> tuple[_ByName, _ByName]:
        count = len(self.installs) + len(self.dependencies)
        if self._indexed[0] != count:
            every: _ByName = {}
            firsts: dict[object, Install] = {}
            for install in self.packages:
                every.setdefault(install.name, []).append(install)
                firsts.setdefault((install.name, install.text.chars, str(install.marker), install.section), install)
            distinct: _ByName = {}
            for install in firsts.values():
                distinct.setdefault(install.name, []).append(install)
            self._indexed = (count, every, distinct)
        return self._indexed[1:]


@dataclass(eq=False, repr=False)
class Install(Thing):
    """One package; `text` is its name with its extras and version."""

    group: InstallGroup
    # In lower case, and for Python with `-` as the separator. It may hold unknown pieces.
    name: str
    name_text: Text
    constraints: tuple[Constraint, ...] = ()
    extras: tuple[Text, ...] = ()
    # A wheel, archive or repository that it comes from instead of an index.
    url: Text | None = None
    marker: Text | None = None
    # In a project's manifest: "" for the dependencies, else "extra:NAME", "group:NAME" or "build".
    section: str = ""
    # The indexes that the project or its lock gives for this package; several if they depend on markers or extras.
    sources: tuple[Text, ...] = ()
    # The values of its `--hash` options. They hold only for the release that is written.
    hashes: tuple[Text, ...] = ()
    # The indexes and pages of links on its own line of a requirements file, which pip ignores.
    ignored_indexes: tuple[Text, ...] = ()
    # An override, or a lock's entry, whose constraints take the place of its own.
    decided_by: Install | None = None
    # What the other packages of its group ask of it.
    bounds: tuple[Constraint, ...] = ()
    # conda's `channel::name=version=build`.
    channel: Text | None = None
    build: Text | None = None

    @property
    def manager(self) -> str:
        return self.group.manager

    @property
    def is_python(self) -> bool:
        return self.group.manager in PYTHON_MANAGERS

    @property
    def limits(self) -> tuple[Constraint, ...]:
        """All that holds its version: its own constraints, a `-c` file's and other packages', unless overruled."""
        if self.decided_by:
            return self.decided_by.constraints
        from_file = self.group.constrained.get(self.name)
        return self.constraints + (from_file.constraints if from_file else ()) + self.bounds

    @property
    def is_upgraded(self) -> bool:
        command = self.group.command
        named = command.options("--upgrade-package", "-P") if command else ()
        return "--upgrade" in self.group.flags or any(canonical(name.chars) == self.name for name in named)

    @property
    def is_left_to_a_lock(self) -> bool:
        """Whether a lock file, or constraints that could not be read, may choose its version."""
        return self.group.is_constrained and not self.group.constrained and self.pin is None

    @property
    def is_version_known(self) -> bool:
        """False if a variable or a command may supply the version."""
        for limit in self.limits:
            if UNKNOWN in limit.version.chars:
                return False
        return not self.name.endswith(UNKNOWN)

    @property
    def is_bare(self) -> bool:
        return not (self.constraints or self.decided_by) and self.url is None and self.is_version_known

    @property
    def is_floating(self) -> bool:
        """Whether nothing bounds it from above."""
        is_open = all(limit.operator in (">", ">=", "!=") or limit.version.chars == "*" for limit in self.limits)
        return is_open and self.url is None and self.is_version_known

    @property
    def pin(self) -> Text | None:
        """The version after `==` or `=`, as written. It may end in `*`, a local part or an unknown piece."""
        for operator, written in self.limits:
            if operator in ("==", "===", "="):
                return written
        return None

    @property
    def version(self) -> str | None:
        """The numbers of the pin: "2.4.1" for `==2.4.1+cu121`, "2.4" for `==2.4.*`. None for a pre-release."""
        pin = self.pin
        numbers = re.match(r"(\d+(?:\.\d+)*)(?:\.?\*|\.post\d+|[+%=-].*)?$", pin.chars) if pin else None
        return numbers[1] if numbers else None

    @property
    def specifier(self) -> str | None:
        """Its limits as `packaging` takes them, without local parts. None if they are not known."""
        return ",".join(map(_specifier, self.limits)) if self.is_version_known else None

    def allows(self, release: str) -> bool | None:
        """Whether it admits a release, whatever its local part. None if that cannot be told."""
        return None if (specifier := self.specifier) is None else admits(specifier, release)

    def allowed(self, releases: Iterable[Version]) -> list[Version]:
        """Those of the releases that it surely admits. A post-release counts as its release."""
        if self.is_python and self.version and self.pin and "*" not in self.pin.chars:
            pinned = (*version(self.version), 0, 0)[:3]
            return [release for release in releases if release == pinned]
        specifier = self.specifier
        return [] if specifier is None else [release for release in releases if admits(specifier, dotted(release))]


@dataclass(eq=False, repr=False)
class Dependency(Install):
    """A package that nobody names. Its text, which cannot be edited, stands in a lock or at what brings it."""

    brought_by: Install | None = None


@dataclass(eq=False, repr=False)
class LostBound(Thing):
    """The shell took the `<` or `>` of an unquoted requirement for a redirection; `text` is the rest of the bound."""

    operator: str


def _specifier(limit: Constraint) -> str:
    bound = limit.version.chars.partition("+")[0].partition("%2B")[0]
    if bound == "*":
        return ">=0"
    # conda's `=0.4` takes every 0.4.x.
    return f"=={bound.rstrip('.*')}.*" if limit.operator == "=" else limit.operator + bound


@lru_cache(maxsize=4096)
def admits(specifier: str, release: str) -> bool | None:
    if not specifier:
        return True
    try:
        return _parsed(specifier)(release)
    except ValueError:
        return None


@lru_cache(maxsize=1024)
def _parsed(specifier: str) -> Callable[[str], bool]:
    from packaging.specifiers import SpecifierSet

    return SpecifierSet(specifier).contains
