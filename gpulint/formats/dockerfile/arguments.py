"""ARG values: their defaults, what a caller passes, and the scope before the first FROM."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.files.spans import Link, Span
from gpulint.formats.dockerfile.syntax import Dockerfile, Instruction, split_words
from gpulint.formats.expansion import Dialect, Expander, Reference
from gpulint.model.images.stages import BuildCall
from gpulint.model.project import Project
from gpulint.model.text import Text


def pairs(instruction: Instruction, escape: str) -> Iterator[tuple[Text, Text | None]]:
    """The names of an ARG or ENV, each with its value as written."""
    words = split_words(instruction.arguments, escape)
    if instruction.keyword == "ENV" and words and "=" not in words[0].chars:
        yield words[0], instruction.arguments[len(words[0].chars) :].strip()
    else:
        yield from (word.partition("=") for word in words)


def arguments_declared(dockerfile: Dockerfile) -> frozenset[str]:
    steps = (step for step in dockerfile.instructions if step.keyword == "ARG")
    return frozenset(name.chars for step in steps for name, _ in pairs(step, dockerfile.escape))


def is_default(dockerfile: Dockerfile, name: str, value: Text) -> bool:
    """Whether passing this value is the same as passing none."""
    steps = (step for step in dockerfile.instructions if step.keyword == "ARG")
    written = (default for step in steps for given, default in pairs(step, dockerfile.escape) if given.chars == name)
    return {default.chars.strip("\"'") for default in written if default is not None} == {value.chars}


def arguments_read(dockerfile: Dockerfile) -> frozenset[str]:
    """The ARGs that can change a build. One that only fills a LABEL cannot."""
    names: dict[str, set[str]] = {"LABEL": set(), "other": set()}
    for step in dockerfile.instructions:
        written = " ".join(text.chars for text in (*step.flags, step.arguments, *(doc.body for doc in step.heredocs)))
        names["LABEL" if step.keyword == "LABEL" else "other"].update(re.findall(r"\$\{?(\w+)", written))
    # Programs see an ARG without naming it, and act on those that are about GPUs.
    only_shown = {name for name in names["LABEL"] - names["other"] if not re.search("CUDA|ROCM|TORCH|ARCH|GPU", name)}
    return arguments_declared(dockerfile) - only_shown


def is_set_by_docker(name: str) -> bool:
    return bool(re.fullmatch(r"(TARGET|BUILD)(PLATFORM|OS|ARCH|VARIANT)|(?i:(https?|ftp|no|all)_proxy)", name))


class GlobalArguments:
    def __init__(self, project: Project, call: BuildCall, escape: str) -> None:
        self.call = call
        self.escape = escape
        self.values: dict[str, Text] = {}
        self.declarations: dict[str, Span] = {}
        self.expand = Expander(self._lookup, project.note_use, Dialect(escape)).word

    def _lookup(self, reference: Reference) -> Text | None:
        return Text.unknown(reference.span) if is_set_by_docker(reference.name) else self.values.get(reference.name)

    def declare(self, instruction: Instruction) -> None:
        for name, default in pairs(instruction, self.escape):
            self.declarations[name.chars] = name.span
            if value := self.passed(name) or (self.expand(default) if default else None):
                self.values[name.chars] = value

    def passed(self, name: Text) -> Text | None:
        """What the caller gives for an ARG, if anything."""
        if value := self.call.arguments.get(name.chars):
            return value.through(Link(name.span, f"`{name.chars}` takes the build argument"))
        return Text.unknown(name.span) if self.call.has_unknown_arguments or is_set_by_docker(name.chars) else None
