"""The things that CMake files give."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from gpulint.files.spans import Link, Span
from gpulint.formats.cmake.syntax import Block, Invocation
from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command, Setting, Thing

# Part of the guard in a file or function that nothing was seen to reach. It may be reached under any guard.
UNREACHED = g.vendor_test("unreached")

LOOP = "free:loop "
_MOST_SEARCHES = 12
_VARIABLE = "free:cmake:"


def variable_atom(name: str) -> Guard:
    """An option, or a variable whose value is not known, is true. `NAME==text` is a string comparison."""
    return _VARIABLE + name


def loop_atom(loop: CMakeCommand) -> Guard:
    """A loop over items that are not known has a turn."""
    return f"{LOOP}{loop.index}"


def variable_of(atom: str) -> str | None:
    return atom.removeprefix(_VARIABLE) if atom.startswith(_VARIABLE) else None


class Policy(NamedTuple):
    """`set_by` is the version, or the word NEW or OLD, that last set it."""

    is_new: Guard = False
    set_by: Text | None = None


@dataclass(eq=False, repr=False)
class CMakeCommand(Thing):
    """One run of a command; `text` is its name as written. `if` and `elseif` are commands too."""

    # In lower case.
    name: str
    # With variables expanded and unquoted lists split.
    arguments: tuple[Text, ...]
    written: Invocation
    run: CMakeProject
    # Its place in `run.commands`.
    index: int
    policies: Mapping[str, Policy]
    # The blocks around it in its own file, outermost first.
    blocks: tuple[Block, ...]
    # The project's own file that `include`, `add_subdirectory` or `find_package` leads to.
    leads_to: str | None = None
    # The folder of the CMakeLists.txt that it runs for.
    folder: str = ""
    # Its guard without the checks before it that stop with an error.
    branches: Guard = True
    # What an `if` or `elseif` tests.
    condition: Guard = True

    def __post_init__(self) -> None:
        self.words = [argument.chars for argument in self.arguments]

    @cached_property
    def source(self) -> str:
        """Its arguments as written, without quotes and comments."""
        return " ".join([argument.text.chars for argument in self.written.arguments])

    def has_new(self, policy: str) -> bool:
        return g.implies(self.branches, self.policies.get(policy, Policy()).is_new)

    @property
    def is_cache_default(self) -> bool:
        """Whether it is a `set` that an entry already in the cache wins over."""
        words = self.words
        return self.name == "set" and "CACHE" in words[1:] and words[-1] != "FORCE" and "INTERNAL" not in words

    def finds(self, *packages: str) -> bool:
        return self.name == "find_package" and bool(self.words) and self.words[0] in packages

    @property
    def span(self) -> Span:
        return self.written.span


class Option(NamedTuple):
    """`option`, `cmake_dependent_option` or a BOOL cache entry. `default` is None if it is computed."""

    name: str
    default: bool | None
    command: CMakeCommand


@dataclass(eq=False, repr=False)
class CMakeProject(Thing):
    """A tree from its top CMakeLists.txt, with every option left open; `text` is the start of that file."""

    commands: list[CMakeCommand] = field(default_factory=list)
    options: dict[str, Option] = field(default_factory=dict)
    # Each language, such as "CUDA", with the commands that enable it.
    languages: dict[str, list[CMakeCommand]] = field(default_factory=dict)

    # The settings that take effect, each with the command that makes it.
    setters: dict[Setting, CMakeCommand] = field(default_factory=dict)

    # Only rules ask these questions, so the run is complete by then.
    _named: dict[tuple[str, ...], list[CMakeCommand]] = field(default_factory=dict)
    _mentioning: dict[str, list[CMakeCommand]] = field(default_factory=dict)

    def named(self, *names: str) -> Sequence[CMakeCommand]:
        if names not in self._named:
            self._named[names] = [command for command in self.commands if command.name in names]
        return self._named[names]

    def mentioning(self, text: str) -> Sequence[CMakeCommand]:
        """The commands whose arguments, as written, hold a text."""
        if text not in self._mentioning:
            self._mentioning[text] = [command for command in self.commands if text in command.source]
        return self._mentioning[text]

    def mentions(self, text: str) -> bool:
        return bool(self.mentioning(text))

    def gpu_guard(self, component: str) -> Guard:
        """When it enables the language of "cuda" or "rocm", or else looks for that toolkit."""
        language, *packages = ("CUDA", "CUDA", "CUDAToolkit") if component == "cuda" else ("HIP", "HIP", "hip")
        searches = self.languages.get(language) or [
            each for each in self.named("find_package") if each.finds(*packages)
        ]
        return g.any_of(*(command.branches for command in searches[:_MOST_SEARCHES]))

    @cached_property
    def compiles_through_findcuda(self) -> bool:
        """FindCUDA's macros run nvcc themselves, and ignore the settings of the CUDA language."""
        targets = self.named("add_library", "add_executable", "target_sources", "pybind11_add_module")
        has_own = any(word.endswith(".cu") for target in targets for word in target.words)
        return bool(self.named("cuda_add_library", "cuda_add_executable", "cuda_compile")) and not has_own


class CMakeCall(NamedTuple):
    """A configure run of one of the project's own CMake trees."""

    path: str
    command: Command
    defines: Mapping[str, Text]
    # The environment that CMake sees, with a preset's own.
    variables: Mapping[str, Text]
    # True if a preset, a cache file or an unknown word may define more.
    has_unknown_defines: bool
    links: tuple[Link, ...]


@dataclass(eq=False, repr=False)
class CMakeBuild(CMakeProject):
    """A tree as one `cmake` command configures it, with its `-D` values and its image.

    Its commands are not shown to rules one by one. A guard of True means that the command surely runs.
    """

    call: CMakeCall | None = None


def setter_of(setting: Setting, project: Project) -> CMakeCommand | None:
    """The CMake command that makes a setting."""
    runs = (*project.all(CMakeProject), *project.all(CMakeBuild)) if setting.origin == "cmake" else ()
    return (
        project.once(setter_of, lambda: {s: c for run in runs for s, c in run.setters.items()})[setting]
        if runs
        else None
    )
