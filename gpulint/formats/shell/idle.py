"""Tells the scripts that only look, print and start other things, so that their many callers need not follow them."""

from __future__ import annotations

import re
from typing import NamedTuple

from gpulint.files.searching import compiled
from gpulint.formats.shell import syntax as shell

_LOOKS = (
    r"(\[\[?|test|cd|set|shift|exit|return|break|continue|true|false|echo|printf|grep|dirname|basename|readlink|pwd"
    r"|ls|cat|date|sleep|local|pip3? (freeze|list|show))( |$)|(source|\.) \S*/activate$|$"
)
_PLAIN_PROGRAM = r"(?:echo|cd|ls|cat|git|pwd|df|mkdir)(?![\w-])"
_PLAIN_LINES = rf"(?:\s*+{_PLAIN_PROGRAM}(?:[^\n;&|<>`(\\]++|\|\| echo |\(pwd\))*+(?=\n|\Z))*+\s*"
_STARTS_A_MODULE = r"python3? -m (?!pip|uv|venv|virtualenv|cmake|build)[\w.]+( |$)"
_SETTINGS = r"(?i)cud|rocm|nv|xla|hsa|hip|gpu|torch|arch|flags|cmake|pip|^C(C|XX)$"


class Idle(NamedTuple):
    """The script has nothing for a rule, as long as the project has none of the files that it sources."""

    sourced: list[str]
    starts_python: bool


def only_looks(code: str) -> bool:
    """Whether each line is a plain command that changes nothing for a later shell. This parses nothing."""
    return bool(compiled(_PLAIN_LINES).fullmatch(code))


def idleness(script: shell.Script) -> Idle | None:
    """None if the script may do something that a rule asks about."""
    commands = _commands(script.body)
    if script.error or commands is None:
        return None
    idle = Idle([], False)
    for command in commands:
        line = " ".join(word.chars for word in command.words)
        writes = any(
            ">" in to.operator and not re.fullmatch(r"/dev/null|\d", to.target.chars) for to in command.redirects
        )
        if writes or any(re.search(_SETTINGS, re.sub("V?ENV", "", given.name.chars)) for given in command.assignments):
            return None
        if sourced := re.fullmatch(r"(?:source|\.) ([\w./-]+)", line):
            idle.sourced.append(sourced[1])
        elif re.match(_STARTS_A_MODULE, line):
            idle = idle._replace(starts_python=True)
        elif not re.match(_LOOKS, line):
            return None
    return idle


def _commands(code: shell.Node) -> list[shell.Simple] | None:
    """Also those inside `$(...)`. None if some cannot be seen."""
    commands = []
    for node in shell.parts_of(code):
        words = [*node.words, *(given.value for given in node.assignments)] if isinstance(node, shell.Simple) else []
        words += node.words if isinstance(node, shell.For) else [node.word] if isinstance(node, shell.Case) else []
        commands += [node] if isinstance(node, shell.Simple) else []
        for word in words:
            inner = word.search(r"(?s)\$\((.*)\)", 1)
            script = shell.parse_leniently(inner) if inner else None
            nested = [] if script is None else None if script.error else _commands(script.body)
            if nested is None or "`" in word.chars:
                return None
            commands += nested
    return commands
