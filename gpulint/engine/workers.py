"""Spreads Python files over processes, when there is enough work to pay for it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, MutableSequence, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from gpulint.config.loading import Config
from gpulint.config.scope import Scope
from gpulint.engine import catalogue, pool
from gpulint.engine.finding import Crash
from gpulint.engine.parsing_ahead import parse_ahead
from gpulint.engine.rule import Rule
from gpulint.engine.stack_room import with_stack_room
from gpulint.files.limits import MIB
from gpulint.files.tree import Tree
from gpulint.formats.project_reader import Progress

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

    from gpulint.engine.source_files import FileReport, PythonChecker

# Work is counted in bytes of source. Opening a file and setting out to check it is worth some too.
_WORK_PER_WORKER = MIB
# With less, a worker is done before the build files are read, and so has the time to parse them ahead.
_KEEPS_A_WORKER_BUSY = 12 * MIB
_WORK_PER_FILE = 4096
_FEWEST_FILES_PER_WORKER = 8
_BATCHES_PER_WORKER = 24

# By the number of the file. Most files have nothing to report.
_Reports = dict[int, "FileReport | None"]


class _Share(NamedTuple):
    """What one process needs to check files. `taken` has a flag for each path."""

    checker: PythonChecker
    paths: list[str]
    taken: MutableSequence[int]

    def check(self, numbers: Iterable[int]) -> Iterator[tuple[int, FileReport | None]]:
        return ((number, self.checker.check(self.paths[number])) for number in pool.claimed(self.taken, numbers))


_worker_share: Callable[[], _Share]


class PythonRun:
    """Workers start on entry, so the caller can read the build files meanwhile. It keeps one CPU for that."""

    def __init__(self, scope: Scope, only: Sequence[Rule] | None, paths: list[str], shortcuts: bool) -> None:
        """With `only`, the other rules need not be run."""
        self._scope = scope
        self._only = only
        self._paths = paths
        self._shortcuts = shortcuts
        self._taken: Any = bytearray(len(paths))
        self.pool: ProcessPoolExecutor | None = None
        self._reports: list[FileReport] | None = None
        self._batches: dict[range, Future[_Reports]] = {}

    def __enter__(self) -> PythonRun:
        most = len(self._paths) // _FEWEST_FILES_PER_WORKER
        most = most and min(most, pool.available_cpus() - 1)
        work = _work_in(self._scope.tree, self._paths, most * _KEEPS_A_WORKER_BUSY)
        if workers := min(most, work // _WORK_PER_WORKER):
            with contextlib.suppress(*pool.REFUSALS):
                self._hand_out(workers, parses_ahead=self._shortcuts and work < workers * _KEEPS_A_WORKER_BUSY)
        return self

    def __exit__(self, *error: Any) -> None:
        self._stop()

    def _stop(self) -> None:
        if self.pool:
            self._taken[:] = b"\1" * len(self._paths)
            self.pool.shutdown(cancel_futures=True)
            self.pool = None

    def makes_way(self, progress: Progress | None) -> bool:
        """Whether the other CPUs are free. If the workers are past half way, this process helps them to their end."""
        if self.pool and bytes(self._taken).count(False) * 2 <= len(self._paths):
            self.collect(progress)
        return self.pool is None

    def collect(self, progress: Progress | None) -> list[FileReport]:
        """Reports in the order of the paths, whoever checked them and when."""
        if self._reports is None:
            self._reports = self._finish(progress) if self._paths else []
            self._stop()
        return list(self._reports)

    def _finish(self, progress: Progress | None) -> list[FileReport]:
        checker = _checker(self._scope.tree, self._scope.config, self._only, self._shortcuts)
        reports: _Reports = {}
        # Workers take files from the front. This process takes them from the back, until the two meet.
        numbers = range(1 if self._batches else 0, len(self._paths))
        for number, report in _Share(checker, self._paths, self._taken).check(reversed(numbers)):
            reports[number] = report
            if progress:
                progress(bytes(self._taken).count(True), len(self._paths))
        for batch, future in self._batches.items():
            if not all(number in reports for number in batch) and future.exception() is None:
                reports |= future.result()
        # A worker that dies takes the pool with it. Each missing file is retried alone, to find the one at fault.
        found = (reports[number] if number in reports else self._retry(number) for number in range(len(self._paths)))
        return [report for report in found if report]

    def _hand_out(self, workers: int, parses_ahead: bool) -> None:
        numbers = range(len(self._paths))
        size = -(-len(numbers) // (workers * _BATCHES_PER_WORKER))
        self._taken = pool.flags(len(numbers))
        self.pool = self._start(workers)
        if parses_ahead:
            parse_ahead(self._scope.tree, self._scope.selected_paths, self.pool)
        for batch in (numbers[at : at + size] for at in numbers[::size]):
            self._batches[batch] = self.pool.submit(_check_in_worker, batch)

    def _start(self, workers: int) -> ProcessPoolExecutor:
        tree = self._scope.tree
        project = (tree.root, tree.overlay, tree.paths, self._scope.config)
        return pool.start(workers, partial(_start_worker, project, self._shortcuts, self._paths, self._taken))

    def _retry(self, number: int) -> FileReport | None:
        from gpulint.engine.source_files import FileReport

        assert self.pool
        self._taken[number] = False
        try:
            try:
                future = self.pool.submit(_check_in_worker, [number])
            except RuntimeError:
                self.pool.shutdown()
                self.pool = self._start(1)
                future = self.pool.submit(_check_in_worker, [number])
            return future.result()[number]
        except Exception as error:
            path = self._paths[number]
            return FileReport(path, crashes=[Crash.of("a worker process", path, error)])


def _work_in(tree: Tree, paths: list[str], enough: int) -> int:
    work = 0
    for path in paths:
        if work >= enough:
            break
        with contextlib.suppress(OSError):
            work += _WORK_PER_FILE + os.path.getsize(tree.absolute(path))
    return work


def _checker(tree: Tree, config: Config, only: Sequence[Rule] | None, shortcuts: bool) -> PythonChecker:
    from gpulint.engine.source_files import PythonChecker

    return PythonChecker(tree, config.options, only or catalogue.active_rules(config), shortcuts)


def _start_worker(
    project: tuple[str, dict[str, bytes], list[str], Config], shortcuts: bool, paths: list[str], taken: Any
) -> None:
    global _worker_share
    root, overlay, listed, config = project
    # The rules are loaded after the files that are parsed ahead.
    _worker_share = cache(lambda: _Share(_checker(Tree(root, overlay, listed), config, None, shortcuts), paths, taken))


def _check_in_worker(numbers: Iterable[int]) -> _Reports:
    return with_stack_room(partial(dict, _worker_share().check(numbers)))
