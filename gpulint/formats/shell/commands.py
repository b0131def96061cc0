"""Runs one simple command: a builtin, a function, another script, or a program."""

from __future__ import annotations

import re

from gpulint.files.searching import occurs
from gpulint.formats.shell import conditions, programs
from gpulint.formats.shell import syntax as shell
from gpulint.formats.shell.calls import Calls
from gpulint.formats.shell.conditions import USUALLY
from gpulint.formats.shell.process import Process
from gpulint.formats.shell.release_tests import refined
from gpulint.formats.shell.variables import Variables
from gpulint.formats.shell.wrappers import MAY_LAUNCH, program_name, unwrap, without_python
from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.images.file_map import absolute
from gpulint.model.packages.installs import LostBound
from gpulint.model.text import Text
from gpulint.model.things import LIST_ENTRY, Command

_DECLARATIONS = ("export", "declare", "local", "readonly", "typeset")
_STARTS_A_LIST = f"^{LIST_ENTRY}"
_PROBES = ("command", "which", "type", "hash", "grep", "egrep", "lspci", "lsmod", "dpkg-query")
_VENDOR_TOOLS = {"nvidia-smi": g.NVIDIA, "nvcc": g.NVIDIA, "rocm-smi": g.ROCM, "rocminfo": g.ROCM, "hipcc": g.ROCM}
# Nothing that these run sees the environment, so a setting is still unread after them.
_INERT = ("echo", "printf", "mkdir", "cd", "set", "true", ":", "rm", "cp", "mv", "date", "sleep")


class Commands:
    def __init__(self, interpreter: Process) -> None:
        self._shell = interpreter
        self.variables = Variables(interpreter)
        self.calls = Calls(interpreter, self.variables)

    def run(self, node: shell.Simple) -> Guard:
        variables = self.variables
        first = node.words[0].chars if node.words else ""
        if first in ("[", "[[", "test") or first.startswith("(("):
            # What a test lets through is an override on purpose, also where the test is decided.
            self._shell.state.unread = {}
            terms = variables.tested(node.words[1:] if first == "test" else node.words[1:-1])
            written = " ".join(word.chars for word in node.words)
            if first[0] == "(" and re.search(r"\+\+|--|(?<![=!<>])=(?!=)", written):
                variables.forget_counted(node.words)
            outcome = (
                conditions.undecided(written) if first[0] == "(" else conditions.test(terms, written, first == "[[")
            )
            return refined(self._shell.project, self._shell.state, node.words[0], written, outcome)
        if not node.words or first in _DECLARATIONS:
            self._declare(node, first)
            return USUALLY
        words = variables.fields(node.words)
        prefix = {}
        for assignment in node.assignments:
            prefix[assignment.name.chars] = value = variables.value_of(assignment)
            variables.emit(assignment.name, value, "prefix")
        outputs, stdin = [], None
        for operator, target, expands in node.redirects:
            if operator.startswith("<<"):
                stdin = (
                    variables.word(target) if operator == "<<<" else variables.heredoc(target) if expands else target
                )
            elif operator in (">", ">>", "&>", "&>>", ">|", "1>"):
                outputs.append(variables.word(target))
        if not words:
            return USUALLY
        status = self.execute(words, prefix, outputs, stdin, node.cut_off)
        if node.redirects:
            self._note_lost_bounds(node)
        return status

    def _note_lost_bounds(self, node: shell.Simple) -> None:
        interpreter, command = self._shell, self._shell.last_command
        if not (command and command.program in ("pip", "uv", "conda")):
            return
        for operator, target, _ in node.redirects:
            if operator in ("<", ">") and re.fullmatch(r"=\d[\w.,*+]*|\d+(\.\d+)*,?", target.chars):
                interpreter.state.emit(interpreter.project, LostBound(command.context, target, operator))

    def _declare(self, node: shell.Simple, keyword: str) -> None:
        state = self._shell.state
        flags = "".join([word.chars for word in node.words[1:] if occurs(r"^-\w+\Z", word.chars)])
        exports, is_global = keyword == "export" or "x" in flags, "g" in flags
        if self.calls.hidden and keyword in ("local", "declare", "typeset") and not is_global:
            for name in (*node.words[1:], *(assignment.name for assignment in node.assignments)):
                self.calls.hidden[-1].setdefault(name.chars, state.variables.get(name.chars))
                state.unread.pop(name.chars, None)
            for name in node.words[1:]:
                state.variables.pop(name.chars, None)
        for assignment in node.assignments:
            self.variables.assign(assignment, exports)
        for word in node.words[1:]:
            name, value = self.variables.word(word).partition("=")
            if value and name.chars.isidentifier():
                state.variables[name.chars] = value
                self.variables.emit(name, value, "export" if exports else "shell")
            if exports:
                self.variables.export(name.chars)

    def execute(
        self,
        words: list[Text],
        prefix: dict[str, Text],
        outputs: list[Text],
        stdin: Text | None,
        cut_off: Text | None = None,
    ) -> Guard:
        interpreter, state = self._shell, self._shell.state
        if words[0].chars in state.functions and words[0].chars not in _INERT:
            return self.calls.call(words[0].chars, words[0].use, words[1:], prefix)
        if occurs(_STARTS_A_LIST, words[0].chars):
            # No program: it is the rest of a list that an unquoted `;` cut short.
            state.lose_track(words[0].use)
            return USUALLY
        program, wrapper, launcher = program_name(words[0]), None, None
        if program in MAY_LAUNCH:
            launched, assignments = unwrap(words)
            wrapper = None if launched is words else words[0]
            words = without_python(launched)
            program, launcher = program_name(words[0]), None if words is launched else launched[0]
            for name, value in (assignment.partition("=") for assignment in assignments):
                if value:
                    prefix[name.chars] = self.variables.emit(name, value, "prefix").text
        if program == "tee":
            outputs += [word for word in words[1:] if not word.chars.startswith("-")]
        variables = state.exported_variables()
        variables |= prefix
        command = Command(
            state.context(), words[0], program, tuple(words[1:]), variables, interpreter.may_fail,
            tuple(outputs), stdin, interpreter.piped_from, cut_off, interpreter.is_tested, launcher, state.whereabouts,
            wrapper,
        )  # fmt: skip
        state.emit(interpreter.project, command)
        if program not in _INERT:
            state.unread = {}
        if outputs:
            state.note_overwritten(outputs)
            state.note_written(outputs)
        status = self._builtin(command)
        if status is None and not (programs.is_harmless(words[0].chars) or self.calls.follow(command)):
            programs.run(interpreter.project, state, command)
        interpreter.last_command = command
        return USUALLY if status is None else status

    def _builtin(self, command: Command) -> Guard | None:
        state, program, words = self._shell.state, command.program, command.words
        if program in ("true", ":", "false"):
            return program != "false"
        if program in _PROBES or (program in _VENDOR_TOOLS and command.may_fail):
            tools = [_VENDOR_TOOLS[name] for name in (program, *words) if name in _VENDOR_TOOLS]
            return tools[0] if tools else conditions.undecided(" ".join([program, *words]))
        if program in ("exit", "return", "break", "continue"):
            state.left_by = program
            if program == "exit" and words and words[0].isdigit() and words != ["0"]:
                # A build that comes here stops, so nothing can be said of its later steps.
                state.lose_track(command.text.use)
        elif program in ("cd", "pushd", "popd"):
            self._change_folder(command)
        elif program in ("unset", "read", "getopts", "mapfile", "readarray"):
            for name in words:
                state.unread.pop(name, None)
                state.arrays.pop(name, None)
                state.variables[name] = Text.unknown(command.text.use)
                if program == "unset":
                    del state.variables[name]
        elif program == "let" or (program == "printf" and words[:1] == ["-v"]):
            self.variables.forget_counted(command.arguments if program == "let" else command.arguments[1:2])
        elif program == "set" and re.search(r"^[-+][a-z]*a[a-z]*\b|allexport", " ".join(words)) and "--" not in words:
            state.exports_all = words[0].startswith("-")
        elif program == "shift" or (program == "set" and "--" in words):
            count = int(words[0]) if words and words[0].isdecimal() else None if words else 1
            state.arguments = state.arguments[count:] if state.arguments and count else [Text.unknown(command.text.use)]
        else:
            return None
        return USUALLY

    def _change_folder(self, command: Command) -> None:
        state = self._shell.state
        target = command.arguments[-1].value if command.arguments and command.program != "popd" else None
        state.folder, state.other_folder = (
            absolute(folder, target) if target and target != "-" else None
            for folder in (state.folder, state.other_folder)
        )
