"""The programs that a Python file starts, and how each start fails if the program is missing."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from gpulint.model.python.module import Module
from gpulint.model.python.nodes import argument, last_name, string_of
from gpulint.model.text import Text

_DIRECT = ("run", "call", "check_call", "check_output", "Popen", "create_subprocess_exec", "execvp", "execlp")
_THROUGH_A_SHELL = ("system", "popen", "getoutput", "getstatusoutput", "create_subprocess_shell")
_GIVE_THE_STATUS = ("system", "call", "getstatusoutput")
_PROGRAM = r"^\s*(?:cd \S+ *&& *|sudo +|\w+=\S* +)*(\S+)"
_HIDES_STATUS = r"\| *(wc|head|tail|awk|cut|sed|sort|tr)\b[^|]*$"


class Process(NamedTuple):
    call: ast.Call
    program: Text
    # A handler of any of these deals with the program's absence.
    errors: tuple[str, ...]
    remedy: str


def processes(module: Module) -> Iterator[Process]:
    """Those whose program is known, and whose exit status is not already looked at."""
    for call, dotted in (found for package in ("subprocess", "os", "asyncio") for found in module.calls_into(package)):
        function, command = dotted.rpartition(".")[2], argument(call, 0, "args")
        if command is None or function not in (*_DIRECT, *_THROUGH_A_SHELL) or dotted == "asyncio.run":
            continue
        line = _start_of_command(module, command)
        first = line.search(_PROGRAM, 1)
        if not (first and first.is_known and (program := first.search(r"([^/]+?)(\.exe)?$", 1))):
            continue
        if function in _DIRECT and not _is_on(call, "shell"):
            yield Process(call, program, ("FileNotFoundError",), "handle the `FileNotFoundError`")
        elif "||" in line.chars:
            continue
        elif (function.startswith("check_") or _is_on(call, "check")) and not re.search(_HIDES_STATUS, line.chars):
            yield Process(call, program, ("CalledProcessError", "SubprocessError"), "handle the `CalledProcessError`")
        elif not _is_status_read(module, call, function):
            # The shell raises nothing; what fails is the code that reads the output.
            yield Process(call, program, ("ValueError", "IndexError"), "look at the exit status")


def _start_of_command(module: Module, command: ast.AST) -> Text:
    for _ in range(10):
        command = module.bindings.value(command)
        if isinstance(command, (ast.List, ast.Tuple)) and command.elts:
            command = next((word for word in command.elts if string_of(word) != "sudo"), command.elts[0])
        elif isinstance(command, ast.BinOp) and isinstance(module.bindings.value(command.left), (ast.List, ast.BinOp)):
            command = command.left
        elif isinstance(command, ast.Call) and module.dotted(command.func) == "shlex.split" and command.args:
            command = command.args[0]
        elif isinstance(command, ast.Call) and last_name(command) == "split":
            command = getattr(command.func, "value", command)
        elif isinstance(command, (ast.Name, ast.Attribute)) and (first := _extended(module, command)):
            command = first
        else:
            break
    return module.text_of(command)


def _extended(module: Module, name: ast.Name | ast.Attribute) -> ast.expr | None:
    """The first value of a variable that is afterwards only added to."""
    bindings = module.bindings.of_variable(name)
    is_extended = bindings and all(isinstance(binding.node, ast.AugAssign) for binding in bindings[1:])
    return bindings[0].value if is_extended and isinstance(bindings[0].value, ast.List) else None


def _is_on(call: ast.Call, keyword: str) -> bool:
    value = argument(call, None, keyword)
    return value is not None and bool(getattr(value, "value", True))


def _is_status_read(module: Module, call: ast.Call, function: str) -> bool:
    if function in _GIVE_THE_STATUS:
        return not isinstance(module.parent(call), ast.Expr)
    return any(
        module.scope(status) is module.scope(call) for status in (*module.named("returncode"), *module.named("wait"))
    )
