"""What a shell knows at one point of a script."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TypeVar

from gpulint.files.searching import occurs
from gpulint.files.spans import Link, Span, made
from gpulint.files.tree import Tree
from gpulint.formats.shell.syntax import Node
from gpulint.model.environments import Environment
from gpulint.model.guard import Guard
from gpulint.model.images import file_map
from gpulint.model.images.file_map import FileMap, Found, Mount, Whereabouts
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Context, Setting, Thing

T = TypeVar("T", bound=Thing)


@dataclass(eq=False, repr=False, slots=True)
class State:
    environment: Environment | None
    files: FileMap
    folder: str | None
    variables: dict[str, Text] = field(default_factory=dict)
    exported: set[str] = field(default_factory=set)
    arrays: dict[str, list[Text]] = field(default_factory=dict)
    # Settings that nothing has read or run under since they were made.
    unread: dict[str, Setting] = field(default_factory=dict)
    # Replaced, never changed, so that forks can share it.
    functions: Mapping[str, Node] = field(default_factory=dict)
    # A script may be run from the project's root or from its own folder, so both are tried.
    other_folder: str | None = None
    # `$1` and so on, or None if they are not known.
    arguments: list[Text] | None = None
    guard: Guard = True
    trail: tuple[Link, ...] = ()
    configuration: str = ""
    is_undecided: bool = False
    has_pip_config: bool = False
    # After `set -a`.
    exports_all: bool = False
    # "exit", "return", "break" or "continue", once control has left.
    left_by: str | None = None
    # The last environment that was hidden in a branch, and what stands for it there.
    _in_a_branch: tuple[Environment, Environment] | None = None

    @property
    def is_in_image(self) -> bool:
        return self.environment is not None and not self.environment.is_host

    @property
    def whereabouts(self) -> Whereabouts:
        return made(Whereabouts, (self.files, (self.folder, self.other_folder)))

    def start_in(self, environment: Environment) -> None:
        """For a job that turns out to run in a container."""
        self.environment = environment._replace(history=self.environment.history if self.environment else None)

    def end(self) -> None:
        """Gives the history its last state. A later call replaces it."""
        if self.environment and self.environment.history:
            self.environment.history.end(self.environment)
            self.environment.history.variables = self.exported_variables()

    def fork(self) -> State:
        other = State(*_fields_of(self))
        other.variables, other.exported = self.variables.copy(), self.exported.copy()
        other.arrays, other.unread = self.arrays.copy(), self.unread.copy()
        return other

    def merge(self, other: State, cause: Span) -> None:
        """Keeps what also holds in `other`, the state after another branch."""
        for name in dict(self.variables.items() ^ other.variables.items()) if self.variables != other.variables else ():
            mine, theirs = self.variables.get(name), other.variables.get(name)
            if not (mine and theirs and mine.chars == theirs.chars):
                self.variables[name] = _common_start(mine, theirs, cause)
        for name in self.arrays.keys() | other.arrays.keys():
            one, two = self.arrays.get(name, []), other.arrays.get(name, [])
            if one is not two:
                self.arrays[name] = [*(a for a, b in zip(one, two, strict=False) if a is b), Text.unknown(cause)]
        self.exported |= other.exported
        self.has_pip_config |= other.has_pip_config
        if self.functions is not other.functions:
            self.functions = {**other.functions, **self.functions}
        self.unread = {name: setting for name, setting in self.unread.items() if other.unread.get(name) is setting}
        self.folder = self.folder if self.folder == other.folder else None
        self.arguments = self.arguments if self.arguments is other.arguments else None
        if self.files is not other.files:
            self.files += tuple(mount for mount in other.files if mount not in self.files)
        if self.environment and other.environment:
            self.environment = self.environment.merged(other.environment, cause)

    def context(self, *links: Link) -> Context:
        environment = self.environment
        if environment and self.is_undecided:
            if self._in_a_branch is None or self._in_a_branch[0] is not environment:
                self._in_a_branch = environment, environment.as_seen_in_a_branch()
            environment = self._in_a_branch[1]
        return made(Context, (self.guard, environment, links + self.trail, self.configuration))

    def emit(self, project: Project, thing: T) -> T:
        if self.environment:
            self.environment.record(thing)
        return project.add(thing)

    def exported_variables(self) -> dict[str, Text]:
        variables = self.variables
        if self.exported.issuperset(variables):
            return variables.copy()
        return {name: variables[name] for name in self.exported if name in variables}

    def find(self, tree: Tree, path: Text | str) -> Found | None:
        """The file or folder of the project that a path names here."""
        return self.whereabouts.find(tree, path)

    def lose_track(self, cause: Span) -> None:
        """After code that could not be read. It may install anything, but is not taken to replace the toolkit."""
        if self.environment:
            self.environment = self.environment.with_python_unknown(cause).with_system_open(cause)

    def lose_track_of_python(self, cause: Span) -> None:
        if self.environment:
            self.environment = self.environment.with_python_unknown(cause)

    def note_overwritten(self, paths: Iterable[Text]) -> None:
        """These files no longer hold what the project's do."""
        for path in paths:
            at = file_map.absolute(self.folder, path.chars) if path.is_known else None
            if at and not at.startswith(("/dev/", "/etc/")):
                self.files += (Mount(at, None),)

    def note_written(self, paths: Iterable[Text]) -> None:
        """A written pip or uv configuration may name an index, so the default one can no longer be assumed."""
        for path in paths:
            if occurs(r"pip\.(conf|ini)|uv\.toml|\.pip\b|\.config/pip", path.chars):
                self.has_pip_config = True


_fields_of = attrgetter(*State.__slots__)


def _common_start(one: Text | None, other: Text | None, cause: Span) -> Text:
    """A value that one branch only extends keeps its start."""
    shorter, longer = sorted((one, other), key=lambda text: len(text.chars) if text else 0)
    is_extended = shorter and longer and shorter.chars and longer.chars.startswith(shorter.chars)
    return shorter + Text.unknown(cause) if shorter and is_extended else Text.unknown(cause)
