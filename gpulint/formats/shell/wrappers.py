"""Finds the real program behind `sudo`, `env`, `python -m` and their like."""

from __future__ import annotations

import re
from functools import lru_cache

from gpulint.model.text import UNKNOWN, Text

# Each wrapper, with its options that take a value.
_WRAPPERS = {
    "sudo": ("-u", "-g", "--user", "--group"),
    "env": ("-u", "-C"),
    "time": (),
    "nohup": (),
    "exec": (),
    "command": (),
    "eatmydata": (),
    "nice": ("-n",),
    "timeout": ("-s", "-k"),
    "retry": (),
    "gosu": (),
    "stdbuf": ("-i", "-o", "-e"),
    "ionice": ("-c", "-n"),
    "conda run": ("-n", "--name", "-p", "--prefix"),
    "poetry run": (),
}
MAY_LAUNCH = frozenset({"", "python", *(wrapper.split()[0] for wrapper in _WRAPPERS)})
_ALIASES = {"apt-get": "apt", "aptitude": "apt", "apt-fast": "apt", "yum": "dnf", "microdnf": "dnf", "tdnf": "dnf"}
_ALIASES |= {"mamba": "conda", "micromamba": "conda", "podman": "docker", "nvidia-docker": "docker", "cmake3": "cmake"}
# OpenMMLab's installer takes the arguments of pip, and runs it.
_ALIASES |= {"mim": "pip"}


def program_name(word: Text) -> str:
    """The base name without its version: "pip" for `/usr/bin/pip3.11`. "" if it is not known."""
    return _program_name(word.chars)


@lru_cache(maxsize=4096)
def _program_name(path: str) -> str:
    name = path.rpartition("/")[2]
    if versioned := re.fullmatch(rf"(python|pip)[\d.{UNKNOWN}]*", name):
        return versioned[1]
    return "" if UNKNOWN in name else _ALIASES.get(name, name)


def unwrap(words: list[Text]) -> tuple[list[Text], list[Text]]:
    """The command itself, and the `NAME=value` words that its wrappers set."""
    assignments = []
    while len(words) > 1:
        name = program_name(words[0])
        wrapper = f"{name} run" if words[1].chars == "run" and f"{name} run" in _WRAPPERS else name
        if wrapper not in _WRAPPERS or (name == "command" and words[1].chars in ("-v", "-V")):
            break
        at = 2 if wrapper.endswith(" run") or wrapper == "gosu" else 1
        while at < len(words) and re.match(r"-|\w+=|\d+[smh]?$", words[at].chars):
            if words[at].chars[0] != "-" and "=" in words[at].chars:
                assignments.append(words[at])
            at += 2 if words[at].chars in _WRAPPERS[wrapper] else 1
        if at >= len(words):
            break
        words = words[at:]
    return words, assignments


def without_python(words: list[Text]) -> list[Text]:
    """`python -m pip` as `pip`."""
    if program_name(words[0]) not in ("python", ""):
        return words
    for at, word in enumerate(words[1:4], 1):
        module = words[at + 1 : at + 2] if word.chars == "-m" else [word[2:]] if word.chars.startswith("-m") else []
        if module and module[0].chars in ("pip", "uv", "venv", "virtualenv", "cmake"):
            return [*module, *words[at + (2 if word.chars == "-m" else 1) :]]
    return words
