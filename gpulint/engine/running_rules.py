"""Runs rules over a project's things. With many things and CPUs to spare, forked workers take some of the rules."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from gpulint.engine import pool
from gpulint.engine.finding import Crash, Result
from gpulint.engine.narrowing import CommandIndex
from gpulint.engine.rule import Rule
from gpulint.engine.verdicts import run_check
from gpulint.files.tree import Tree
from gpulint.fixes.agreement import agreed
from gpulint.model.cmake.commands import CMakeProject
from gpulint.model.cpp.files import CppFile
from gpulint.model.project import Project
from gpulint.model.things import Command

# A worker costs as much as judging a few hundred things, and works out again much of what the rules share.
_THINGS_PER_WORKER = 4000
_MOST_WORKERS = 3


class Judgement(NamedTuple):
    """What one rule gave. `edited` are the bytes that its fixes were worked out for."""

    results: list[Result]
    crashes: list[Crash]
    edited: dict[str, bytes]


def workers_for(project: Project, things: Mapping[type, list[Any]]) -> int:
    """Each worker would read the rest of a project that is not complete."""
    wanted = sum(map(len, things.values())) // _THINGS_PER_WORKER if project.is_complete else 0
    return wanted and min(wanted, _MOST_WORKERS, pool.available_cpus() - 1)


def run_rules(
    rules: Sequence[Rule],
    project: Project,
    things: Mapping[type, list[Any]],
    workers: int,
    is_wanted: Callable[[Result], bool],
) -> list[Judgement]:
    # Those on C++ and CMake share the most work and take the longest, so a worker starts with them.
    rules = sorted(rules, key=lambda rule: all(check.subject not in (CppFile, CMakeProject) for check in rule.checks))
    tree, commands = project.tree, CommandIndex(things.get(Command, ()))

    def judge(number: int) -> Judgement:
        rule, crashes, checks = rules[number], list[Crash](), []
        for check in rule.checks:
            asked, positions = things.get(check.subject, ()), commands.shown_to(check)
            checks.append(run_check(rule, check, asked, project, project.options.targets, crashes, positions))
        # A move has the whole tree searched, which is work to share too.
        results = [
            with_fix_built(result, tree, crashes) if result.fix and result.fix.moves and is_wanted(result) else result
            for result in agreed(checks, project.uses_of)
        ]
        paths = {edit.span.path for result in results if result.fix for edit in result.fix.edits}
        return Judgement(results, crashes, {path: tree.peek(path) for path in paths})

    def is_current(judgement: Judgement) -> bool:
        """A file may have changed since a worker read it."""
        return all(tree.peek(path) == data for path, data in judgement.edited.items())

    done = pool.shared_with_forks(judge, len(rules), workers) if workers else {}
    return [done[at] if at in done and is_current(done[at]) else judge(at) for at in range(len(rules))]


def with_fix_built(result: Result, tree: Tree, crashes: list[Crash]) -> Result:
    """A fix that may fail is built before it is offered."""
    if not (result.fix and result.fix.may_fail):
        return result
    try:
        return result._replace(fix=result.fix.built(tree))
    except Exception as error:
        crashes.append(Crash.of(f"the fix of rule {result.rule}", result.span.path, error))
        return result._replace(fix=None)
