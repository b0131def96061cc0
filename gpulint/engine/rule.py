"""How a rule is declared."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gpulint.engine.finding import WARNING, Finding
from gpulint.formats.registry import Format

if TYPE_CHECKING:
    from gpulint.model.project import Project

CheckFunction = Callable[..., Iterable[Finding]]


class Trigger(NamedTuple):
    """A word that a line of Python, or a command, must hold for a check to be worth running there.

    In Python, `line` is a pattern that the line must also match.
    It must not miss what is split over several lines.
    """

    word: str
    line: str | None = None
    # Patterns of which the file must match one somewhere. One that starts with fixed text is found fast.
    beside: tuple[str, ...] = ("",)


class Join(NamedTuple):
    """A rule's findings may have places in two files of which neither refers to the other.

    When a named file matches `named`, a pattern or a test, the files of these formats that hold one of `words` are
    checked with it. With no words, all of them are. Case counts only in Python files.
    """

    named: bytes | Callable[[bytes], bool]
    words: tuple[str, ...]
    formats: tuple[Format, ...]
    # The formats that the named file may have, if not any.
    named_formats: tuple[Format, ...] = ()
    # Whether a named Python file counts only if it declares packages, as setup.py does.
    is_from_builds: bool = False
    # Narrows the other files by their path.
    admits: Callable[[str], bool] = bool
    # A further test, of the model of the named files. It is also given a test of whether a file is named.
    when: Callable[[Project, Callable[[str], bool]], bool] | None = None


class Check(NamedTuple):
    """A function that is called for each thing of one kind, named by the annotation of its first parameter."""

    subject: type
    run: CheckFunction
    triggers: tuple[Trigger, ...] = ()
    wants_project: bool = False
    # A check of commands is called only for these programs, if it names any.
    programs: Collection[str] = ()


class Rule:
    def __init__(self, name: str, severity: str, summary: str, family: str) -> None:
        self.name = name
        self.severity = severity
        self.summary = summary
        self.family = family
        self.breaks: tuple[str, ...] = ()
        self.fix: str | None = None
        self.checks: list[Check] = []
        self.joins: Sequence[Join] = ()
        self.page_file: str | None = None
        self.page_text = ""

    def also(
        self, *, triggers: Sequence[str | Trigger] = (), programs: Collection[str] = ()
    ) -> Callable[[CheckFunction], CheckFunction]:
        """Adds a check of another kind of thing to this rule."""

        def add(function: CheckFunction) -> CheckFunction:
            code = function.__code__
            annotation = function.__annotations__[code.co_varnames[0]]
            subject = function.__globals__[annotation] if isinstance(annotation, str) else annotation
            words = tuple(Trigger(trigger) if isinstance(trigger, str) else trigger for trigger in triggers)
            self.checks.append(Check(subject, function, words, code.co_argcount > 1, programs))
            return function

        return add

    def page(self) -> str:
        if self.page_file is None:
            return self.page_text
        with open(self.page_file, encoding="utf-8") as stream:
            return stream.read()

    def description(self) -> str:
        """The first paragraph of the page."""
        paragraphs = (part for part in self.page().split("\n\n") if part.strip() and not part.startswith("#"))
        return " ".join(next(paragraphs, self.summary).split())


def rule(
    name: str,
    severity: str = WARNING,
    *,
    breaks: tuple[str, ...] = (),
    fix: str | None = None,
    triggers: Sequence[str | Trigger] = (),
    programs: Collection[str] = (),
    joins: Sequence[Join] = (),
) -> Callable[[CheckFunction], Rule]:
    """Declares a rule. The function's docstring is its summary, and a second parameter receives the project.

    A rule with `breaks` follows the targets. `fix` is "safe" or "unsafe", for the safest fix that it offers.
    """

    def declare(function: CheckFunction) -> Rule:
        file = function.__globals__["__file__"]
        summary = (function.__doc__ or name).strip().partition("\n")[0]
        declared = Rule(name, severity, summary, os.path.basename(os.path.dirname(file)))
        declared.breaks = breaks
        declared.fix = fix
        declared.joins = joins
        declared.page_file = os.path.splitext(file)[0] + ".md"
        declared.also(triggers=triggers, programs=programs)(function)
        return declared

    return declare
