"""The output of the few commands that scripts use to compute versions and paths."""

from __future__ import annotations

import posixpath
import re

from gpulint.model.images.file_map import HOST_ROOT, absolute
from gpulint.model.text import Text
from gpulint.model.things import Command


def output_of(command: Command, folder: str | None) -> Text | None:
    """None if it cannot be known."""
    program, arguments, words = command.program, command.arguments, command.words
    if program == "echo" and arguments and not words[0].startswith("-"):
        space = Text.derived(" ", command.text.use)
        return Text.join([part for argument in arguments for part in (space, argument)][1:])
    if program == "pwd" and folder:
        return Text.derived(folder, command.text.use)
    if program == "git" and words == ["rev-parse", "--show-toplevel"] and not command.is_in_image_build:
        return Text.derived(HOST_ROOT, command.text.use)
    if not all(argument.is_known for argument in arguments):
        return None
    if program == "ls" and len(words) == 1 and re.search(r"\*.*\.(whl|tar\.gz)$", words[0]):
        # The pattern stands for the archives that it matches.
        return arguments[0]
    if program in ("dirname", "realpath", "readlink") and arguments:
        path = (posixpath.dirname(words[-1]) or ".") if program == "dirname" else absolute(folder, words[-1])
        return Text.derived(path, command.text.use) if path else None
    given = command.stdin or (command.piped_from and output_of(command.piped_from, folder))
    filtered = _filter(command, given.chars) if given and given.is_known and "\n" not in given.chars else None
    return given.rewritten(filtered) if given and filtered is not None else None


def _filter(command: Command, line: str) -> str | None:
    program, words = command.program, command.words
    if program == "tr" and len(words) == 2:
        if words[0] == "-d" and len(words[1]) == 1:
            return line.replace(words[1], "")
        return line.replace(words[0], words[1]) if len(words[0]) == len(words[1]) == 1 else None
    if program == "cut":
        delimiter, fields = command.option("-d"), command.option("-f")
        if not (
            delimiter and fields and len(delimiter.chars) == 1 and re.fullmatch(r"[1-9]([,-][1-9])*", fields.chars)
        ):
            return None
        wanted = [n for part in fields.chars.split(",") for n in range(int(part[0]), int(part[-1]) + 1)]
        parts = line.split(delimiter.chars)
        return delimiter.chars.join(part for n, part in enumerate(parts, 1) if n in wanted or len(parts) == 1)
    swap = re.fullmatch(r"s/(\\\.|[_-])/([\w.-]?)/(g?)", words[-1]) if program == "sed" and len(words) == 1 else None
    return line.replace(swap[1][-1], swap[2], -1 if swap[3] else 1) if swap else None
