"""Checks one Python file or notebook. It needs no model of the project, so it can run in a worker."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from gpulint.config import house_rules
from gpulint.engine.finding import NOTE, Crash, Result
from gpulint.engine.rule import Check, Rule, Trigger
from gpulint.engine.suppressions import MARKER
from gpulint.engine.triggers import TriggerSearch
from gpulint.engine.verdicts import run_check
from gpulint.files.limits import MIB, Unreadable, looks_unreadable
from gpulint.files.tree import Tree
from gpulint.formats.python.syntax.folding import FoldedWrongly
from gpulint.formats.python.syntax.native import is_valid
from gpulint.model.guard import TARGETS, can_run
from gpulint.model.names import path_guard
from gpulint.model.notices import UnreadableFile
from gpulint.model.options import Options
from gpulint.model.project import Project
from gpulint.model.python import gate, sites
from gpulint.model.python.callers import Callers
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import read_code
from gpulint.model.python.settings import find_settings
from gpulint.model.python.users import Users
from gpulint.model.things import Setting

# A file this small is parsed whole if it has anything to do with GPUs, so that a syntax error in it is noted.
_SMALL_FILE = 8192


class FileReport(NamedTuple):
    """`things` are for rules that need the rest of the project."""

    path: str
    results: Sequence[Result] = ()
    things: Sequence[Any] = ()
    crashes: Sequence[Crash] = ()
    wants_project: bool = False
    has_suppressions: bool = False
    # What was checked, so that a fix is never applied to a later version of the file.
    data: bytes | None = None


class _Plan(NamedTuple):
    """The checks for the files that can run on some targets."""

    checks: list[tuple[Rule, Check]]
    search: TriggerSearch


class PythonChecker:
    """With a project, it runs only the checks that take one. Without, it runs the others."""

    def __init__(
        self, tree: Tree, options: Options, rules: Sequence[Rule], shortcuts: bool, project: Project | None = None
    ) -> None:
        self.tree = tree
        self.options = options
        self.shortcuts = shortcuts
        self.project = project
        checks = [(rule, check) for rule in rules for check in rule.checks if check.wants_project or not project]
        self.checks = [(rule, check) for rule, check in checks if check.subject in sites.SUBJECTS]
        self.setting_triggers = [
            trigger for _, check in checks if check.subject is Setting for trigger in check.triggers
        ]
        self._plans: dict[frozenset[str], _Plan] = {}
        self.extra_words = gate.words_past_the_gate(
            trigger.word for rule, check in checks if rule.family == house_rules.FAMILY for trigger in check.triggers
        )

    def check(self, path: str) -> FileReport | None:
        try:
            data = self.tree.read(path, keep=False)
            is_gated = gate.may_matter(data, self.extra_words) or looks_unreadable(data)
            if (self.shortcuts and not is_gated) or self.tree.is_alias(path):
                return None
            report = None if self.shortcuts else self._check_whole(path, data)
            report = report or (self._check_triggered(path, data) if is_gated else FileReport(path))
            is_needed = report.results or report.things
            return report._replace(has_suppressions=MARKER.encode() in data, data=data if is_needed else None)
        except Unreadable as error:
            return FileReport(path, things=[UnreadableFile.of(path, error)])
        except Exception as error:
            return FileReport(path, crashes=[Crash.of("the Python reader", path, error)])

    def _check_whole(self, path: str, data: bytes) -> FileReport | None:
        """None for a file that does not parse. Whether that matters depends on its triggers."""
        try:
            return self._run_rules(Module(read_code(path, data), self.tree, self.options), None)
        except Unreadable:
            return None

    def _check_triggered(self, path: str, data: bytes) -> FileReport:
        code = read_code(path, data)
        plan = self._plan_for(path)
        offsets = plan.search.offsets(code.text.chars)
        is_large = len(data) >= (MIB if looks_unreadable(data) else _SMALL_FILE)
        if not offsets and (is_large or (code.cells is None and is_valid(code.text.chars))):
            return FileReport(path)
        with contextlib.suppress(FoldedWrongly):
            return self._run_rules(Module(code, self.tree, self.options, folded=is_large, folds_others=True), offsets)
        return self._run_rules(Module(code, self.tree, self.options), offsets)

    def _run_rules(self, module: Module, offsets: dict[Trigger, list[int]] | None) -> FileReport:
        def lines_of(triggers: Sequence[Trigger], subject: type, targets: Sequence[str] = ()) -> list[int] | None:
            if offsets is None:
                return None
            lines = [module.line_of(offset) for trigger in triggers for offset in offsets.get(trigger, ())]
            if subject is Module:
                return lines
            lines = [line for line in lines if not targets or module.may_run(line, frozenset(targets))]
            return module.lines_reached(lines) if lines else []

        results: list[Result] = []
        crashes: list[Crash] = []
        wants_project = False
        anywhere = module.callers
        for rule, check in self._plan_for(module.path).checks:
            if offsets is not None and offsets.keys().isdisjoint(check.triggers):
                continue
            things = _things(module, check, lines_of(check.triggers, check.subject, self._targets_of(rule)))
            if check.wants_project and self.project is None:
                wants_project = wants_project or bool(things)
            elif things:
                module.callers = self._callers(module, rule) if rule.breaks else anywhere
                results += run_check(rule, check, things, self.project, self.options.targets, crashes).results
        module.callers, unchecked = anywhere, list(module.unchecked)
        words = {trigger.word for trigger in self.setting_triggers}
        settings = find_settings(module, lines_of(self.setting_triggers, Setting))
        wanted = [setting for setting in settings if any(word in setting.name for word in words)]
        report = FileReport(module.path, results, [*wanted, *unchecked], crashes, wants_project)
        module.release()
        return report

    def _plan_for(self, path: str) -> _Plan:
        """A file that is named for one vendor cannot break on another's targets."""
        guard = path_guard(self.tree, path)
        reached = frozenset([target for target in self.options.targets or TARGETS if can_run(guard, target)])
        if reached not in self._plans:
            checks = [(rule, check) for rule, check in self.checks if not rule.breaks or reached & {*rule.breaks}]
            self._plans[reached] = _Plan(checks, TriggerSearch(self._triggers_of(checks)))
        return self._plans[reached]

    def _triggers_of(self, checks: list[tuple[Rule, Check]]) -> list[Trigger]:
        return [*self.setting_triggers, *(trigger for _, check in checks for trigger in check.triggers)]

    def _targets_of(self, rule: Rule) -> list[str]:
        return [target for target in rule.breaks if target in (self.options.targets or TARGETS)]

    def _callers(self, module: Module, rule: Rule) -> Callers:
        """Other files are searched only if a warning hangs on them."""
        warns = self.options.targets or ("rocm" in rule.breaks and rule.severity != NOTE)
        return Callers(module.flow, self._targets_of(rule), Users(module) if warns else None)


def check_with_project(
    reports: Sequence[FileReport], rules: Sequence[Rule], project: Project, shortcuts: bool
) -> list[FileReport]:
    """What the checks that take the project say of the files that they have asked for."""
    checker = PythonChecker(project.tree, project.options, rules, shortcuts, project)
    checked = (checker.check(report.path) for report in reports if report.wants_project)
    return [report._replace(things=(), has_suppressions=False) for report in checked if report]


def _things(module: Module, check: Check, lines: list[int] | None) -> Sequence[Any]:
    return () if lines == [] else sites.SUBJECTS[check.subject](module, lines)
