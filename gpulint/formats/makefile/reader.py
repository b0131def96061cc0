"""Makefiles: their variables are settings, and their recipes are shell code."""

from __future__ import annotations

import posixpath
import re

from gpulint.files import limits
from gpulint.files.spans import Link
from gpulint.formats.makefile import syntax as makefile
from gpulint.formats.makefile.syntax import Recipe, Variable
from gpulint.formats.shell import conditions
from gpulint.formats.shell.interpreter import Interpreter
from gpulint.formats.shell.state import State
from gpulint.formats.shell.unset_variables import unset_or_unknown
from gpulint.model import guard as g
from gpulint.model.environments import Environment, begin
from gpulint.model.images.file_map import HOST_ROOT, ON_HOST
from gpulint.model.names import path_guard, scope_guard
from gpulint.model.project import Project
from gpulint.model.text import UNKNOWN, Text
from gpulint.model.things import Setting


def read_makefile(project: Project, path: str) -> None:
    if parsed := project.parsed(path, makefile.parse):
        reader = _Makefile(project, path)
        for variable in parsed.variables:
            reader.define(variable)
        for variable in parsed.variables:
            reader.report(variable)
        targets = [recipe.targets.chars for recipe in parsed.recipes]
        for recipe in parsed.recipes:
            reader.run(recipe, targets)


class _Makefile:
    def __init__(self, project: Project, path: str) -> None:
        self._project = project
        self._path = path
        self._state = State(None, ON_HOST, posixpath.join(HOST_ROOT, posixpath.dirname(path)).rstrip("/"))
        self._state.guard = path_guard(project.tree, path)
        self._written: dict[str, Text] = {}
        self._automatic: dict[str, Text] = {}
        self._values: dict[str, Text] = {}
        self._branches: dict[str, dict[str, Text]] = {}
        self._in_branch: dict[str, Text] = {}

    def define(self, variable: Variable) -> None:
        name, value = variable.name.chars, variable.value
        earlier = self._written.get(name)
        if variable.conditions or variable.operator == "!=":
            value = Text.unknown(value.span)
        elif variable.operator.startswith(":"):
            value = self._expand(value, 0)
            self._values.clear()
        if variable.operator == "+=":
            value = (
                (earlier or Text.unknown(variable.name.span)) + Text.derived(" ", value.span.at_start()) + value
            ).bounded()
        if not (variable.operator == "?=" and earlier):
            self._written[name] = value

    def report(self, variable: Variable) -> None:
        state = self._state.fork()
        if variable.conditions:
            state.guard = g.all_of(state.guard, conditions.undecided(variable.conditions))
        name, value = variable.name, self._in_its_branch(variable)
        if variable.operator == "+=":
            value = Text.unknown(name.span) + Text.derived(" ", name.span) + value
        if variable.operator != "!=":
            self._project.add(Setting(state.context(), value, name.chars, name.span, "make", variable.operator == "?="))
        if variable.is_exported:
            self._state.variables[name.chars] = self._value(name, 0)
            self._state.exported.add(name.chars)

    def _in_its_branch(self, variable: Variable) -> Text:
        """What a branch sets is known to the later lines of that branch."""
        if not variable.conditions:
            return self._expand(variable.value, 0)
        branch = self._branches.setdefault(variable.conditions, {})
        self._in_branch = branch
        value = self._expand(variable.value, 0)
        self._in_branch = {}
        if variable.operator in ("=", ":="):
            branch[variable.name.chars] = value
        else:
            branch.pop(variable.name.chars, None)
        return value

    def run(self, recipe: Recipe, targets: list[str]) -> None:
        if not recipe.lines:
            return
        name = recipe.targets
        environment = begin(self._project, "recipe", name.chars, name, Environment(is_host=True))
        guard = g.all_of(self._state.guard, scope_guard(name.chars, targets))
        self._automatic = self._automatic_variables(recipe)
        for line, condition in zip(recipe.lines, recipe.conditions, strict=True):
            state = self._state.fork()
            state.environment = environment
            state.guard = g.all_of(guard, conditions.undecided(condition) if condition else True)
            prefix = len(line.chars) - len(line.chars.lstrip("@+- \t"))
            interpreter = Interpreter(self._project, state, unset_or_unknown(self._project, self._path))
            interpreter.may_fail = "-" in line.chars[:prefix]
            interpreter.run_code(self._expand(line[prefix:], 0))
            after = interpreter.state.environment or environment
            environment = after.merged(environment, line.use) if condition else after
            interpreter.state.environment = environment
            interpreter.finish()

    def _automatic_variables(self, recipe: Recipe) -> dict[str, Text]:
        """In a pattern rule they are globs."""
        target, needed = (self._expand(text, 0) for text in (recipe.targets, recipe.prerequisites))
        target, needed = (text.rewritten(text.chars.replace("%", "*")) for text in (target, needed))
        first = needed.search(r"\S+")
        values = {"$<": first, "$^": first and needed, "$@": target if len(target.chars.split()) == 1 else None}
        return {name: value for name, value in values.items() if value}

    def _value(self, name: Text, depth: int) -> Text:
        if name.chars in ("CURDIR", "PWD") and self._state.folder:
            return Text.derived(self._state.folder, name.span)
        if depth == 0 and name.chars in self._in_branch:
            return self._in_branch[name.chars]
        if name.chars not in self._values:
            # Stands meanwhile, for a variable that refers to itself.
            self._values[name.chars] = Text.unknown(name.span)
            if name.chars in self._written and depth < limits.NESTING:
                self._values[name.chars] = self._expand(self._written[name.chars], depth + 1)
        return self._values[name.chars]

    def _expand(self, written: Text, depth: int) -> Text:
        parts = []
        at = 0
        while (start := written.chars.find("$", at)) >= 0:
            end = _reference_end(written.chars, start)
            whole = written[start:end]
            value = whole[1:] if whole.chars == "$$" else Text.unknown(whole.use)
            if whole.chars in self._automatic:
                value = Text.derived(self._automatic[whole.chars].chars, whole.use)
            elif pattern := whole.search(r"(?s)^\$\(wildcard (.*)\)$", 1):
                value = self._expand(pattern, depth + 1) if depth < limits.NESTING else value
            elif name := whole.search(r"^\$[({]([\w.-]+)[)}]$", 1):
                value = self._value(name, depth)
                self._project.note_use(value, whole.use)
                value = (
                    value.through(Link(whole.use, f"`{name}` is used here"))
                    if value.chars != UNKNOWN
                    else Text.unknown(whole.use)
                )
            else:
                # A function is not followed, but it reads the variables inside it.
                for inner in whole[2:].find_all(r"(?:^|\$[({])([\w.-]+)[:)}]", 1):
                    self._project.note_use(self._value(inner, depth), whole.use)
            parts += [written[at:start], value]
            at = end
        return Text.join([*parts, written[at:]]).bounded()


def _reference_end(chars: str, start: int) -> int:
    if chars[start + 1 : start + 2] not in ("(", "{"):
        return start + 2
    depth = 0
    for bracket in re.compile(r"[(){}]").finditer(chars, start):
        depth += 1 if bracket[0] in "({" else -1
        if depth == 0:
            return bracket.end()
    return len(chars)
