"""Has a worker parse build files while the main process follows those before them.

Nothing waits for the worker. What it has not delivered in time, or could not parse, is parsed where it is needed.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from gpulint.engine import pool
from gpulint.files.limits import Unreadable
from gpulint.files.tree import Tree
from gpulint.formats import registry

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

# In bytes. Starting a worker for less takes longer than it saves.
_WORTH_A_WORKER = 400_000
_FILES_PER_BATCH = 20


def parse_ahead(tree: Tree, paths: list[str], executor: Executor) -> None:
    """The worker is sent this process's bytes, so that a file that changes meanwhile cannot shift a fix."""
    # YAML is read first. A script is read with the Dockerfile that runs it, which is mostly beside it.
    files = sorted(_files(tree, paths), key=lambda file: tree.kind(file[0]) != registry.YAML)
    for at in range(0, len(files), _FILES_PER_BATCH):
        executor.submit(_parse, dict(files[at : at + _FILES_PER_BATCH])).add_done_callback(partial(_deliver, tree))


@contextmanager
def parsing_ahead(tree: Tree, paths: list[str]) -> Iterator[None]:
    """With a worker of its own, if that pays."""
    is_much = sum(len(data) for _, data in _files(tree, paths)) >= _WORTH_A_WORKER
    with ExitStack() as ending:
        with suppress(*pool.REFUSALS):
            if is_much and pool.available_cpus() > 1 and pool.start_method() == "fork":
                executor = pool.start(1)
                ending.callback(executor.shutdown, cancel_futures=True)
                # The reader starts on the YAML at once, so the worker takes that from the other end.
                yaml = tree.of_kind(paths, registry.YAML)
                parse_ahead(tree, list(dict.fromkeys([*yaml[::-1], *paths])), executor)
        yield


def _files(tree: Tree, paths: list[str]) -> Iterator[tuple[str, bytes]]:
    for path in paths:
        if (kind := tree.kind(path)) and kind.parses_ahead:
            with suppress(Unreadable):
                yield path, tree.read(path)


def _parse(files: dict[str, bytes]) -> dict[object, Any]:
    tree = Tree("", files, [])
    for path in files:
        with suppress(Exception):
            if (kind := tree.kind(path)) and kind.may_matter(tree.peek(path)):
                registry.load(kind.parses_ahead)(tree, path)
    return tree.answers


def _deliver(tree: Tree, future: Future[dict[object, Any]]) -> None:
    if not future.cancelled() and future.exception() is None:
        for key, answer in future.result().items():
            tree.answers.setdefault(key, answer)
