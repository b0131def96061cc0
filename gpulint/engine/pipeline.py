"""Runs the rules over a project's model and keeps what the user asked for."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import Any

from gpulint.config.errors import suggestion
from gpulint.config.scope import Scope
from gpulint.engine import catalogue
from gpulint.engine.finding import Crash, Result
from gpulint.engine.joins import joined_files
from gpulint.engine.parsing_ahead import parsing_ahead
from gpulint.engine.rule import Rule
from gpulint.engine.running_rules import run_rules, with_fix_built, workers_for
from gpulint.engine.suppressions import Suppressions
from gpulint.engine.verdicts import merge
from gpulint.engine.workers import PythonRun
from gpulint.files.discovery import is_vendored, matcher
from gpulint.formats import registry
from gpulint.formats.dependents import build_files, includable
from gpulint.formats.project_reader import Progress, ProjectReader
from gpulint.model.cpp.files import CppFile
from gpulint.model.images.stages import BuildCall
from gpulint.model.images.summary import Coverage, coverage
from gpulint.model.notices import UnreadableFile, UnusedSuppression
from gpulint.model.project import Project
from gpulint.model.python.sites import SUBJECTS


def read_model(scope: Scope, crashes: list[Crash]) -> Project:
    """A project's model without any rule, for the commands that describe it."""
    reader = ProjectReader(scope.tree, lambda: scope.own_paths, scope.config.options, partial(_fail, crashes))
    return reader.whole() if scope.is_whole_project else reader.bearing_on(set(scope.selected_paths))


def _fail(crashes: list[Crash], path: str, error: Exception) -> None:
    crashes.append(Crash.of("the reader", path, error))


class Pipeline:
    def __init__(self, scope: Scope, shortcuts: bool, progress: Progress | None) -> None:
        self.scope = scope
        self.tree = scope.tree
        self.config = scope.config
        self.shortcuts = shortcuts
        self.progress = progress
        self.selected = [path for path in scope.selected_paths if self.tree.kind(path)]
        self.crashes: list[Crash] = []
        self.unread: set[str] = set()
        self.coverage = Coverage(0, 0)
        self._built: set[str] = set()
        self._needs_all_files = scope.is_whole_project or not shortcuts
        options = self.config.options if shortcuts else self.config.options._replace(reads_everything=True)
        self._python: PythonRun | None = None
        self._reader = ProjectReader(
            self.tree, lambda: scope.own_paths, options, partial(_fail, self.crashes), progress, self._while_reading
        )

    @cached_property
    def rules(self) -> list[Rule]:
        """A whole run loads them once its workers are forked, which is cheaper for a small process."""
        return catalogue.active_rules(self.config)

    def _while_reading(self, paths: list[str]) -> AbstractContextManager[None]:
        has_workers = self._python and self._python.pool
        return parsing_ahead(self.tree, paths if self.shortcuts and not has_workers else [])

    def results(self) -> list[Result]:
        seeds = self._seeds(self.selected)
        is_whole = self.scope.is_whole_project
        joined = {} if is_whole else joined_files(self.scope, self.rules, self.selected, partial(self._read, seeds))
        python_paths = self.tree.of_kind(sorted({*self.selected}.union(*joined.values())), *registry.PYTHON_KINDS)
        brought = self._seeds(sorted({path for rule in joined if _reads_builds(rule) for path in joined[rule]}))
        # The files that are joined to the named ones concern only the rules that join them.
        is_narrowed = joined and self.shortcuts
        only = list(joined) if is_narrowed and not any(map(self.scope.is_named, python_paths)) else None
        with PythonRun(self.scope, only, python_paths, self.shortcuts) as self._python:
            joining = list(joined) if is_narrowed else self.rules
            others = [rule for rule in self.rules if rule not in joining]
            is_apart = others and not self._read(seeds).is_complete
            results = self._check_build_files(seeds, others)[1] if is_apart else []
            project, found = self._check_build_files(seeds | brought, joining if is_apart else self.rules)
            results += found
            reports = self._python.collect(self.progress)
        if any(report.wants_project for report in reports):
            from gpulint.engine.source_files import check_with_project

            named = [report for report in reports if self.scope.is_named(report.path)]
            unnamed = [report for report in reports if not self.scope.is_named(report.path)]
            reports += check_with_project(named, self.rules, project, self.shortcuts)
            reports += check_with_project(unnamed, joining, project, self.shortcuts)
        for report in reports:
            is_current = report.data is None or self.tree.remember(report.path, report.data)
            results += report.results if is_current else [result._replace(fix=None) for result in report.results]
            self.crashes += report.crashes
        results += self._run(self.rules, project, _by_kind(thing for report in reports for thing in report.things))

        suppressions = Suppressions(self.tree)
        results = [result for result in merge(results) if self._is_wanted(result) and not suppressions.silence(result)]
        self.coverage = coverage(project, self._is_checked)
        if self.scope.is_whole_project:
            commented = [*sorted(seeds), *(report.path for report in reports if report.has_suppressions)]
            unused = self._run(self.rules, project, _by_kind(self._unused(suppressions, commented)))
            results += [result for result in unused if not suppressions.silence(result)]
        return [self._finish(result) for result in self._without_per_file_ignores(results)]

    def _seeds(self, paths: list[str]) -> set[str]:
        """The files that reading starts from."""
        python_paths = self.tree.of_kind(paths, *registry.PYTHON_KINDS)
        seeds = set(paths).difference(python_paths)
        if not self.scope.is_whole_project:
            seeds.update(includable(self.tree, self.scope.selected_paths), self.scope.named_vendored)
            seeds.update(build_files(self.tree, python_paths))
        return seeds

    def _read(self, seeds: set[str]) -> Project:
        return self._reader.whole() if self._needs_all_files else self._reader.bearing_on(seeds)

    def _check_build_files(self, seeds: set[str], rules: Sequence[Rule]) -> tuple[Project, list[Result]]:
        project = self._read(seeds)
        self._built |= {call.dockerfile for call in project.all(BuildCall)}
        # A source is judged only if it is named or joined, also where the whole project had to be read.
        sources = [file for file in project.all(CppFile) if self._needs_all_files or file.path in seeds]
        results = self._run(rules, project, ChainMap({CppFile: sources}, project.things))
        # Whatever else reads the text of a finding has a say in its severity, its links and its fix.
        wanted = [] if project.is_complete else filter(self._is_wanted, results)
        beyond = [(result.rule, path) for result in wanted for path in _paths_touched(result) - seeds]
        seeds = seeds | {path for _, path in beyond}
        if self._read(seeds) is project:
            return project, results
        unsettled = {rule for rule, _ in beyond}
        project, again = self._check_build_files(seeds, [rule for rule in rules if rule.name in unsettled])
        return project, [*(result for result in results if result.rule not in unsettled), *again]

    def _run(self, rules: Sequence[Rule], project: Project, things: Mapping[type, list[Any]]) -> list[Result]:
        self.unread.update(file.path for file in things.get(UnreadableFile, ()))
        workers = workers_for(project, things) if self.shortcuts else 0
        if workers and self._python and not self._python.makes_way(self.progress):
            workers = 0
        judgements = run_rules(rules, project, things, workers, self._is_wanted)
        self.crashes += [crash for judgement in judgements for crash in judgement.crashes]
        return [result for judgement in judgements for result in judgement.results]

    def _is_checked(self, path: str) -> bool:
        return self.scope.is_named(path) and not self.scope.matches_exclude(path)

    def _is_wanted(self, result: Result) -> bool:
        path = result.span.path
        if self.scope.matches_exclude(path) or not any(self.scope.is_named(span.path) for span in result.spans):
            return False
        if self._is_exempt(path, result.rule):
            return False
        # A fault in a vendored folder is the project's too, if one of its own images meets it.
        is_in_an_image = result.configurations and not all(is_vendored(span.path) for span in result.spans)
        return not is_vendored(path) or bool(is_in_an_image) or any(span.path in self._built for span in result.spans)

    def _is_exempt(self, path: str, rule: str) -> bool:
        kind = self.tree.kind(path)
        return bool(kind and kind.exempt_from and {rule, self.config.families().get(rule)} & {*kind.exempt_from})

    def _unused(self, suppressions: Suppressions, paths: list[str]) -> Iterator[UnusedSuppression]:
        known = self.config.families()
        active = {rule.name for rule in self.rules} - {"unused-suppression"}
        for suppression in suppressions.unused(path for path in paths if path not in self.unread):
            if suppression.rule not in known:
                yield UnusedSuppression(suppression, suggestion(suppression.rule, known))
            # A block in a page is there to be copied into a file where the rule does apply.
            elif suppression.rule in active and not self._is_exempt(suppression.span.path, suppression.rule):
                yield UnusedSuppression(suppression, None)

    def _without_per_file_ignores(self, results: Sequence[Result]) -> Sequence[Result]:
        for pattern, rules in self.config.per_file_ignores.items():
            if any(result.rule in rules for result in results):
                matches = matcher([pattern])
                results = [result for result in results if not (result.rule in rules and matches(result.span.path))]
        return results

    def _finish(self, result: Result) -> Result:
        severity = self.config.severity.get(result.rule, result.severity)
        return with_fix_built(result, self.tree, self.crashes)._replace(severity=severity)


def _paths_touched(result: Result) -> set[str]:
    edits = result.fix.edits if result.fix else ()
    return set() if result.span.is_whole_file else {result.span.path, *(edit.span.path for edit in edits)}


def _reads_builds(rule: Rule) -> bool:
    return any(check.wants_project or check.subject not in SUBJECTS for check in rule.checks)


def _by_kind(things: Iterable[Any]) -> dict[type, list[Any]]:
    grouped: dict[type, list[Any]] = {}
    for thing in things:
        grouped.setdefault(type(thing), []).append(thing)
    return grouped
