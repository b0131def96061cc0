"""One running shell, as its commands and its variables see it."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable

from gpulint.files import limits
from gpulint.files.limits import Unreadable
from gpulint.formats.expansion import Reference
from gpulint.formats.shell import syntax as shell
from gpulint.formats.shell.state import State
from gpulint.model.guard import Guard
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command

_ABOUT_GPUS = r"(?i)cuda|rocm|nvidia|xla_flags|torch"


class Process(ABC):
    """`on_missing` is told of each variable that is used and not set."""

    def __init__(self, project: Project, state: State, on_missing: Callable[[Reference], Text | None]) -> None:
        self.project = project
        self.state = state
        self.on_missing = on_missing
        self.may_fail = False
        self.is_tested = False
        self.piped_from: Command | None = None
        self.last_command: Command | None = None
        self._steps = 0

    @abstractmethod
    def run(self, node: shell.Node) -> Guard:
        """Gives the condition under which the node succeeds."""

    def run_code(self, code: Text) -> Guard:
        script = shell.script_of(self.project.tree, code)
        self.note_error(script, code.chars)
        return self.run(script.body)

    def note_error(self, script: shell.Script, code: str) -> None:
        """Code that does not parse gets a note, if it or its image has to do with GPUs. A page may show an excerpt."""
        environment = self.state.environment
        if environment and environment.history and environment.history.kind == "page":
            return
        if script.error and ((environment and environment.vendor) or re.search(_ABOUT_GPUS, code)):
            self.project.note_cut_short(script.error.at_start(), shell.syntax_error(script.error).cause)

    def spend(self, steps: int) -> None:
        """Raises `Unreadable` once the script has taken too much work."""
        self._steps += steps
        if self._steps > limits.STEPS:
            raise Unreadable(f"following it takes more than the limit of {limits.STEPS:,} steps")

    def in_subshell(self, action: Callable[[], Guard]) -> Guard:
        """Only what it does to the image outlasts a subshell."""
        outer = self.state
        self.state = outer.fork()
        try:
            return action()
        finally:
            inner, self.state = self.state, outer
            outer.environment, outer.files, outer.has_pip_config = inner.environment, inner.files, inner.has_pip_config
            outer.unread = {
                name: setting for name, setting in outer.unread.items() if inner.unread.get(name) is setting
            }
