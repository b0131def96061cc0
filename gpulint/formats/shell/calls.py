"""Follows a command into a function, another shell or a script of the project."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Callable

from gpulint.files import limits
from gpulint.files.spans import Link, Span
from gpulint.formats import registry
from gpulint.formats.shell import conditions, programs
from gpulint.formats.shell import syntax as shell
from gpulint.formats.shell.conditions import USUALLY
from gpulint.formats.shell.idle import idleness
from gpulint.formats.shell.process import Process
from gpulint.formats.shell.variables import Variables
from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.images.file_map import Found, absolute
from gpulint.model.names import scope_guard
from gpulint.model.text import Text
from gpulint.model.things import Command

_SHELLS = ("sh", "bash", "dash", "zsh")
_OPTIONS = ("pipefail", "errexit", "nounset", "xtrace", "extglob")
# Outside an image, a helper such as `log` is followed only this often.
_MOST_CALLS = 2


def _names_tool(body: shell.Node) -> bool:
    """Whether a function itself builds or installs, or runs what it is given, so that each call counts."""
    words = (word.chars for node in shell.parts_of(body) if isinstance(node, shell.Simple) for word in node.words[:2])
    return any(word.strip('"') in ("docker", "podman", "install", "pip", "cmake", "nvcc", "$@") for word in words)


class Calls:
    def __init__(self, interpreter: Process, variables: Variables) -> None:
        self._shell = interpreter
        self._variables = variables
        self._active: list[str] = []
        # How often each function was called.
        self.counts: Counter[str] = Counter()
        # For each running function, the values that its local variables hide.
        self.hidden: list[dict[str, Text | None]] = []

    def call(self, name: str, at: Span, arguments: list[Text] | None, prefix: dict[str, Text] | None = None) -> Guard:
        interpreter, body = self._shell, self._shell.state.functions[name]
        self.counts[name] += 1
        if name in self._active or self._is_too_deep(at):
            return USUALLY
        if not interpreter.state.is_in_image and self.counts[name] > _MOST_CALLS and not _names_tool(body):
            self._variables.note_skipped(body)
            self._variables.forget_assigned(body)
            interpreter.state.unread = {}
            return self._status_of(name)
        outer_arguments, outer_guard = interpreter.state.arguments, interpreter.state.guard
        interpreter.state.arguments = arguments
        interpreter.state.guard = g.all_of(outer_guard, scope_guard(name, interpreter.state.functions))
        was_undecided = interpreter.state.is_undecided
        self._with_locals(prefix or {}, lambda: self._run_active(name, body))
        state = interpreter.state
        state.arguments, state.guard, state.is_undecided = outer_arguments, outer_guard, was_undecided
        return self._status_of(name)

    def _is_too_deep(self, at: Span) -> bool:
        if len(self._active) <= limits.INCLUDE_DEPTH:
            return False
        cause = f"scripts and functions call one another deeper than the limit of {limits.INCLUDE_DEPTH} levels"
        self._shell.project.note_cut_short(at, cause)
        self._shell.state.lose_track(at)
        return True

    def _status_of(self, function: str) -> Guard:
        """A test of the hardware, if the function's name is."""
        named = conditions.undecided(function)
        return named if self._shell.may_fail and g.is_about_hardware(named) else USUALLY

    def _with_locals(self, prefix: dict[str, Text], action: Callable[[], None]) -> None:
        """A function's local variables, and those set before its name, end with it."""
        state = self._shell.state
        self.hidden.append({name: state.variables.get(name) for name in prefix})
        lent = prefix.keys() - state.exported
        state.variables |= prefix
        state.exported |= lent
        action()
        state = self._shell.state
        state.exported -= lent
        for name, value in self.hidden.pop().items():
            state.unread.pop(name, None)
            state.variables.pop(name, None)
            state.variables |= {name: value} if value else {}

    def _run_active(self, name: str, body: shell.Node) -> None:
        self._active.append(name)
        try:
            self._shell.run(body)
        finally:
            self._active.pop()
        if self._shell.state.left_by != "exit":
            self._shell.state.left_by = None

    def follow(self, command: Command) -> bool:
        """Runs the shell code or the project's own script that the command names, if it names one."""
        interpreter, program = self._shell, command.program
        arguments = list(command.arguments)
        if program in _SHELLS:
            flags = [argument.chars for argument in arguments if argument.chars.startswith(("-", "+"))]
            while arguments and (arguments[0].chars.startswith(("-", "+")) or arguments[0].chars in _OPTIONS):
                arguments.pop(0)
            has_code = any(re.fullmatch(r"-[a-z]*c[a-z]*", flag) for flag in flags) and arguments
            if code := arguments[0] if has_code else None if arguments else command.stdin:
                self._as_child(command, arguments[2:], lambda: interpreter.run_code(code))
                return True
        elif programs.is_well_known(program) and "/" not in command.text.chars:
            return False
        elif program not in ("source", "."):
            arguments.insert(0, command.text)
        found = self._script(arguments[0], is_direct=arguments[0] is command.text) if arguments else None
        script = interpreter.project.parsed(found.path, shell.parse_script) if found else None
        if not found or not script:
            return False
        interpreter.project.reached.add(found.path)
        interpreter.note_error(script, interpreter.project.tree.source(found.path).text)
        if program not in ("source", ".") and self._skip_idle(found.path, script):
            return True
        if found.path in self._active or self._is_too_deep(command.text.use):
            return True

        def run_script() -> None:
            state = interpreter.state
            trail, source = state.trail, state.variables.get("BASH_SOURCE")
            state.trail = (Link(arguments[0].use, "the script is run here"), *found.links, *trail)
            own_path = Text.derived(absolute(state.folder, arguments[0].chars) or "", arguments[0].use)
            state.variables["BASH_SOURCE"] = own_path
            state.variables.setdefault("0", own_path)
            self._run_active(found.path, script.body)
            interpreter.state.trail = trail
            interpreter.state.variables["BASH_SOURCE"] = source or own_path

        if program in ("source", "."):
            outer_arguments = interpreter.state.arguments
            interpreter.state.arguments = arguments[1:] or outer_arguments
            run_script()
            interpreter.state.arguments = outer_arguments
        else:
            self._as_child(command, arguments[1:], run_script)
        return True

    def _skip_idle(self, path: str, script: shell.Script) -> bool:
        """Only its first caller follows a script that does nothing of interest."""
        project, state = self._shell.project, self._shell.state
        followed: set[str] = project.once(idleness, set)
        if path not in followed or project.options.reads_everything:
            followed.add(path)
            return False
        idle = project.once((idleness, path), lambda: idleness(script))
        if idle is None or any(state.find(project.tree, file) for file in idle.sourced):
            return False
        if idle.starts_python and state.is_in_image:
            return False
        self._variables.note_skipped(script.body)
        return True

    def _script(self, word: Text, is_direct: bool) -> Found | None:
        state, tree = self._shell.state, self._shell.project.tree
        if not word.is_known:
            return None
        paths = [word.chars]
        if is_direct and "/" not in word.chars:
            search = state.variables["PATH"].chars.split(":") if "PATH" in state.variables else []
            is_in_image = state.environment is not None and state.environment.is_being_built
            paths = [posixpath.join(f, word.chars) for f in (*search, "/usr/local/bin", "/usr/bin") if is_in_image]
        found = next(filter(None, (state.find(tree, path) for path in paths)), None)
        if not found or not tree.has(found.path):
            return None
        return found if tree.kind(found.path) in ((registry.SHELL,) if is_direct else (registry.SHELL, None)) else None

    def _as_child(self, command: Command, arguments: list[Text], action: Callable[[], object]) -> None:
        """Another shell process: it sees only the environment."""
        interpreter = self._shell

        def run() -> Guard:
            state = interpreter.state
            state.variables, state.exported = dict(command.variables), set(command.variables)
            state.arrays, state.functions, state.arguments, state.exports_all = {}, {}, arguments, False
            action()
            return USUALLY

        piped_from, interpreter.piped_from = interpreter.piped_from, None
        interpreter.in_subshell(run)
        interpreter.piped_from = piped_from
