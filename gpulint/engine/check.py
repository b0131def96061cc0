"""Checks one project: from its files to its results."""

from collections.abc import Set
from typing import TYPE_CHECKING, NamedTuple

from gpulint.config.scope import Scope
from gpulint.facts import library_api
from gpulint.files.limits import Unreadable, looks_unreadable
from gpulint.formats import registry
from gpulint.model.artifacts import artifact_named
from gpulint.model.python.gate import may_matter

if TYPE_CHECKING:
    from gpulint.engine.finding import Crash, Result
    from gpulint.formats.project_reader import Progress


class Outcome(NamedTuple):
    results: list["Result"]
    crashes: list["Crash"]
    files_checked: int
    # The files that could not be read, whether or not that is reported.
    unread: Set[str] = frozenset()
    # How many environments hold GPU software, and how many of their versions are unknown.
    coverage: tuple[int, int] = (0, 0)


def check(scope: Scope, shortcuts: bool = True, progress: "Progress | None" = None) -> Outcome:
    """Without `shortcuts`, every file is read in full. The results are the same, only later."""
    names_only_files = len(scope.named_files) == len(scope.named)
    if shortcuts and names_only_files and not any(_may_matter(scope, path) for path in scope.named):
        return Outcome([], [], sum(scope.tree.kind(path) is not None for path in scope.named))
    # Imported here so that a commit with no GPU file loads no parser and no rule.
    from gpulint.engine.pipeline import Pipeline
    from gpulint.engine.stack_room import with_stack_room

    pipeline = Pipeline(scope, shortcuts, progress)
    results = with_stack_room(pipeline.results)
    return Outcome(results, sorted(set(pipeline.crashes)), len(pipeline.selected), pipeline.unread, pipeline.coverage)


def _may_matter(scope: Scope, path: str) -> bool:
    kind = scope.tree.kind(path)
    # These can clutter the root, whatever they hold.
    if "/" not in path and (kind == registry.SHELL or artifact_named(path)):
        return True
    if kind is None:
        return registry.may_be_included(path) and _is_led_to(scope, path)
    if scope.config.house_rules:
        return True
    try:
        data = scope.tree.read(path)
        is_read = kind.declares(path, data) if kind.declares else kind.may_matter(data)
        is_code = kind in registry.PYTHON_KINDS and (may_matter(data) or library_api.may_be_used_in(data))
        return is_read or is_code or looks_unreadable(data)
    except Unreadable:
        return True


def _is_led_to(scope: Scope, path: str) -> bool:
    from gpulint.formats.dependents import includable, with_dependents

    return bool(includable(scope.tree, [path]) and with_dependents(scope.tree, scope.own_paths, {path}) != [])
