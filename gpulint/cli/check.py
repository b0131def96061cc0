"""`gpulint check`."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from gpulint.cli import terminal
from gpulint.cli.selection import add_selection_flags, overrides_from, repeated_flags
from gpulint.config.errors import UsageError
from gpulint.config.scope import BASELINE, Scope, find_scopes
from gpulint.config.sources import shown_path
from gpulint.engine.check import Outcome, check
from gpulint.files import git
from gpulint.files.tree import Tree
from gpulint.reports.report import Locator, Report
from gpulint.reports.text import TextReport

if TYPE_CHECKING:
    from gpulint.engine.baseline import Entry
    from gpulint.engine.finding import Result
    from gpulint.fixes.planning import Plan

_LEVELS = ("error", "warning", "note", "never")
_MOST_PATHS_SHOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [options] [PATH ...]"
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="files or folders; `-` reads standard input (default: .)")
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff, also the fixes that need a review")
    add("--diff", action="store_true", help="print the fixes as a patch and change nothing")
    add_selection_flags(parser)
    add("--fail-on", choices=_LEVELS, default="warning", help="the lowest severity that gives exit code 1")
    add("--format", choices=("text", "concise", "json", "sarif", "github", "gitlab"), default="text")
    add("--output", metavar="FILE", help="write the report to FILE; text still goes to the terminal")
    add("--show-notes", action="store_true", help="list the notes instead of counting them")
    add("--statistics", action="store_true", help="count the findings of each rule instead of listing them")
    add("--no-baseline", action="store_true", help="also report what .gpulint-baseline.json lists")
    add("--stdin-filename", metavar="PATH", help="the path of the text on standard input")
    add("--no-shortcuts", action="store_true", help="read every file in full; slower, with the same findings")


def run(options: argparse.Namespace) -> int:
    if options.statistics and options.format in ("sarif", "github", "gitlab"):
        raise UsageError(f"--statistics does not go with --format {options.format}; use text or json")
    if options.output == "-":
        options.output = None
    session = _Run(options, _scopes(options))
    if options.output:
        from gpulint.cli.output_file import check_output_file

        check_output_file(options.output, session.scopes)
    for scope in session.scopes:
        session.check_project(scope)
    session.print_report()
    for problem in dict.fromkeys(session.problems):
        terminal.complain(problem)
    failing = _LEVELS[: _LEVELS.index(options.fail_on) + 1] if options.fail_on != "never" else ()
    return 2 if session.has_failed else int(any(map(session.report.count, failing)))


def _scopes(options: argparse.Namespace) -> list[Scope]:
    name = options.stdin_filename
    if name is None and "-" in options.paths and not terminal.in_hook():
        raise UsageError("`-` needs --stdin-filename PATH, which tells what kind of file it is")
    if name is None:
        return find_scopes(options.paths or ["."], overrides_from(options), widens=True)
    if options.paths not in ([], ["-"]):
        raise UsageError("--stdin-filename goes with `-` alone, not with other paths")
    if os.path.isdir(name or "."):
        raise UsageError(f"--stdin-filename needs the path of a file, and `{name}` is a folder")
    if options.fix and not options.diff:
        raise UsageError("--fix cannot write to standard input; use --diff to get the fixes as a patch")
    return find_scopes([name], overrides_from(options), {name: sys.stdin.buffer.read()})


def _notes_command(options: argparse.Namespace) -> str | None:
    """None if the notes are wanted now."""
    if options.show_notes or options.select or options.fail_on == "note" or options.stdin_filename:
        return None
    paths = options.paths if 0 < len(options.paths) <= _MOST_PATHS_SHOWN else ["."]
    return shlex.join(["gpulint", "check", *paths, *repeated_flags(options), *["--no-baseline"] * options.no_baseline])


class _Run:
    def __init__(self, options: argparse.Namespace, scopes: list[Scope]) -> None:
        self.options = options
        self.scopes = scopes
        self.report = Report()
        self.problems: list[str] = []
        self.has_failed = False
        self._known: Counter[Entry] | None = None
        self._outcome = Outcome([], [], 0)

    def check_project(self, scope: Scope) -> None:
        self._known = None
        if not self.options.no_baseline and os.path.lexists(scope.tree.absolute(BASELINE)):
            from gpulint.engine.baseline import read_baseline

            self._known = read_baseline(scope.tree)
        for link in filter(scope.tree.is_alias, scope.named_files):
            target = shown_path(os.path.realpath(scope.tree.absolute(link)))
            self.problems.append(f"{link} is a link to {target}, which is checked under its own name")
        results = self._results(scope)
        outcome = self._outcome
        if (self.options.fix or self.options.diff) and any(result.fix for result in results):
            from gpulint.fixes.planning import Planner

            may_move = self.options.diff or not terminal.in_hook()
            plan = Planner(scope, self._results, self.options.unsafe_fixes, may_move).plan(results)
            if fixed := self._carry_out(scope, plan):
                scope, results = fixed, self._results(fixed)
                outcome = self._outcome
        elif self.options.diff and results:
            terminal.tell("No finding has a fix; run without --diff to see them.")
        self.report.add(Locator(scope, self.scopes), results)
        self.report.files_checked += outcome.files_checked
        self.report.baselined += len(outcome.results) - len(results)
        self.report.environments += outcome.coverage[0]
        self.report.unknown_versions += outcome.coverage[1]

    def _results(self, scope: Scope) -> list[Result]:
        with terminal.ProgressBar() as progress:
            outcome = check(scope, not self.options.no_shortcuts, progress)
        for crash in outcome.crashes:
            self._fail(str(crash))
        results = outcome.results
        if self._known:
            from gpulint.engine.baseline import new_results

            results = new_results(scope.tree, results, self._known)
        self._outcome = outcome
        return results

    def _fail(self, problem: str) -> None:
        self.problems.append(problem)
        self.has_failed = True

    def _carry_out(self, scope: Scope, plan: Plan) -> Scope | None:
        """The project as it is after the fixes, or None if nothing was written."""
        from gpulint.engine.baseline import following
        from gpulint.files.writing import CannotWrite
        from gpulint.fixes.applying import apply_plan, move_command
        from gpulint.reports import diff

        if plan.rewrites or plan.moves:
            plan = plan._replace(rewrites=plan.rewrites | following(scope.tree, plan.rewrites, plan.moves))
        self.problems += plan.refused + plan.renewals
        for crash in plan.crashes:
            self._fail(str(crash))
        for move in plan.manual_moves:
            self.problems.append(f"a hook moves no files; run `{move_command(scope.tree, move)}` and update references")
        if self.options.diff:
            # `git apply` reads paths from the top level, wherever it is run.
            shown = partial(Locator(scope, self.scopes).shown, base=git.top_level(scope.tree.root))
            terminal.show_patch(diff.render(plan.rewrites, plan.moves, shown))
            terminal.tell(f"{plan.fixed} of the findings would be fixed.")
        if self.options.diff or not (plan.rewrites or plan.moves):
            return None
        try:
            apply_plan(scope.tree, plan)
        except CannotWrite as error:
            self._fail(f"cannot write {error.path}: {error.cause}; no file was changed")
            return None
        self.report.fixed += plan.fixed
        new_names = dict(plan.moves)
        return Scope(Tree(scope.tree.root), scope.config, [new_names.get(path, path) for path in scope.named])

    def print_report(self) -> None:
        options = self.options
        if options.output:
            from gpulint.files.writing import CannotWrite, write_file

            try:
                write_file(options.output, self._render(options.format, to_terminal=False).encode("utf-8", "replace"))
            except CannotWrite as error:
                self._fail(f"cannot write {error.path}: {error.cause}")
        if not options.diff:
            is_for_people = options.format == "concise" or not options.output
            terminal.show(self._render(options.format if is_for_people else "text", to_terminal=True))

    def _render(self, style: str, to_terminal: bool) -> str:
        if style in ("text", "concise"):
            colour, in_hook = to_terminal and terminal.wants_colour(), to_terminal and terminal.in_hook()
            text = TextReport(self.report, colour, in_hook, _notes_command(self.options))
            return text.statistics() if self.options.statistics else text.full() if style == "text" else text.concise()
        if style == "json":
            from gpulint.reports import json

            return json.render_statistics(self.report) if self.options.statistics else json.render(self.report)
        from gpulint.reports import github, gitlab, sarif

        return {"sarif": sarif.render, "github": github.render, "gitlab": gitlab.render}[style](self.report)
