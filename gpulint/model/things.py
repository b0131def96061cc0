"""The things that rules ask about, whichever kind of file they were written in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from gpulint.files.spans import Link, Span
from gpulint.model.guard import Guard
from gpulint.model.images.file_map import Whereabouts
from gpulint.model.text import Text

if TYPE_CHECKING:
    from gpulint.model.environments import Environment

# An entry of a list of GPU architectures, in any tool's spelling.
LIST_ENTRY = r"(?:(?:sm_|compute_)?\d+(?:\.\d)?[af]?(?:\+PTX|-real|-virtual)?|gfx\d[\w:+-]*)(?![^;])"


class Context(NamedTuple):
    """Where and when a thing happens."""

    guard: Guard = True
    # The image as it is just before, if this happens while one is built or inside a known container.
    environment: Environment | None = None
    # The COPY, `-r`, build argument or `add_subdirectory` that led here. They become related places.
    trail: tuple[Link, ...] = ()
    # The name of the build that this belongs to: "default", a Compose service, a matrix leg.
    configuration: str = ""


@dataclass(eq=False, repr=False)
class Thing:
    """A fix that edits `text` is offered only if every thing that reads that text proposes the same edit."""

    context: Context
    text: Text

    @property
    def path(self) -> str:
        return self.text.use.path

    @property
    def guard(self) -> Guard:
        return self.context.guard

    @property
    def environment(self) -> Environment | None:
        return self.context.environment

    @property
    def is_on_host(self) -> bool:
        """Whether it happens outside any image."""
        environment = self.context.environment
        return environment is None or environment.is_host


@dataclass(eq=False, repr=False)
class Setting(Thing):
    """A name given a value; `text` is the value.

    `origin` is one of:
      "env", "arg"        a Dockerfile's ENV and ARG
      "export", "prefix"  a shell variable that programs see: exported, or set before one command
      "shell"             a shell variable that is not exported
      "define"            `-DNAME=value` on a CMake command line
      "cmake"             CMake's `set`, `list(APPEND)` or a target property
      "make"              a Makefile variable
      "yaml"              an environment entry in Compose, a workflow, Kubernetes or conda
      "python"            `os.environ`, for this process
      "child"             a Python dictionary that serves as another process's environment
      "table"             one entry of a literal `xla_flags_per_platform` table in Python
      "flag"              a string among nvcc's flags in a Python build script that names an architecture
    """

    name: str
    name_span: Span
    origin: str
    # Set only if it has no value yet: `setdefault`, `?=`, a cache entry without FORCE.
    is_default: bool = False
    # The earlier setting that this one wipes out, if nothing read it or ran in between.
    replaces: Setting | None = None
    # The value is a YAML scalar without quotes, so `9.0` is a number.
    is_plain_yaml: bool = False
    # What follows an unquoted `;` that cuts the value short in a shell: `;9.0` in `A=8.0;9.0 make`.
    cut_off: Text | None = None
    # For "shell": whether a program may still get it, by a later `export` or because it was exported before.
    reaches_programs: bool = True
    # For "table": the key that the entry stands under, in lower case, or "" if it is not known.
    platform: str = ""


@dataclass(eq=False, repr=False)
class Command(Thing):
    """A program that a shell runs; `text` is its name as written. Wrappers such as `sudo` and `env` are taken off.

    A Dockerfile's COPY and ADD are commands too, with those program names and the destination as their output.
    """

    # The base name, or "" if unknown. `python -m pip` is "pip", apt-get is "apt", yum is "dnf", mamba is "conda".
    program: str
    arguments: tuple[Text, ...]
    # What the program sees: exported variables and its own prefix.
    variables: Mapping[str, Text]
    # Whether failure is handled: before `||`, as a condition, after `!`, or piped into another command.
    may_fail: bool = False
    # The files that its output is redirected to.
    outputs: tuple[Text, ...] = ()
    # A heredoc or here-string on its input.
    stdin: Text | None = None
    # The command whose output is piped into this one.
    piped_from: Command | None = None
    # What follows an unquoted `;` that touches its last word.
    cut_off: Text | None = None
    # Whether its status is looked at: as `may_fail`, but a pipe or `$(...)` alone does not count.
    is_tested: bool = False
    # The `python` of `python -m pip`.
    launcher: Text | None = None
    whereabouts: Whereabouts = field(default_factory=Whereabouts)
    # The first of the wrappers that were taken off.
    wrapper: Text | None = None

    def __post_init__(self) -> None:
        self.words = [argument.chars for argument in self.arguments]
        # For a search: its name as written, its words, the files that it writes, and its input.
        self.line = " ".join([self.text.chars, *self.words])
        for text in (*self.outputs, self.stdin) if self.stdin else self.outputs:
            self.line += f" {text.chars}"

    @property
    def is_in_image_build(self) -> bool:
        environment = self.context.environment
        return environment is not None and environment.is_being_built

    def option(self, *flags: str) -> Text | None:
        """The value of the last `--flag value`, `--flag=value` or `-fvalue`."""
        values = self.options(*flags)
        return values[-1] if values else None

    def options(self, *flags: str) -> list[Text]:
        values: list[Text] = []
        for index, argument in enumerate(self.arguments):
            for flag in flags:
                if argument.chars == flag:
                    values += self.arguments[index + 1 : index + 2]
                elif argument.chars.startswith(f"{flag}="):
                    values.append(argument[len(flag) + 1 :])
                elif len(flag) == 2 and argument.chars.startswith(flag):
                    values.append(argument[2:])
        return values
