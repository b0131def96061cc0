"""Has a worker parse build files while the main process follows those before them.

Nothing waits for the worker. What it has not delivered in time, or could not parse, is parsed where it is needed.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from gpulint.engine import pool
from gpulint.files.tree import Tree
from gpulint.formats import registry

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

# In bytes. Starting a worker for less takes longer than it saves.
_WORTH_A_WORKER = 400_000
_BATCHES = 32

# A path, its bytes, and its format's function.
_File = tuple[str, bytes, str]


@contextmanager
def parsing_ahead(running: Executor | None, tree: Tree, paths: list[str]) -> Iterator[None]:
    """In a pool that is running, these files wait behind its other work, and so take only time that is spare."""
    kinds = ((path, tree.kind(path)) for path in paths)
    files = [(path, tree.read(path), kind.parses_ahead) for path, kind in kinds if kind and kind.parses_ahead]
    with ExitStack() as ending:
        with suppress(*pool.REFUSALS):
            if executor := running or _own_pool(files, ending):
                size = 1 + len(files) // _BATCHES
                for at in range(0, len(files), size):
                    future = executor.submit(_parse, files[at : at + size])
                    future.add_done_callback(partial(_deliver, tree))
                    ending.callback(future.cancel)
        yield


def _own_pool(files: list[_File], ending: ExitStack) -> Executor | None:
    if sum(len(data) for _, data, _ in files) < _WORTH_A_WORKER or pool.available_cpus() == 1:
        return None
    return ending.enter_context(pool.start(1)) if pool.start_method() == "fork" else None


def _parse(files: list[_File]) -> dict[object, Any]:
    """The bytes are the main process's, so that a file that changes meanwhile cannot shift a fix."""
    tree = Tree("", {path: data for path, data, _ in files}, [])
    for path, _, parse in files:
        with suppress(Exception):
            registry.load(parse)(tree, path)
    return tree.answers


def _deliver(tree: Tree, future: Future[dict[object, Any]]) -> None:
    if not future.cancelled() and future.exception() is None:
        for key, answer in future.result().items():
            tree.answers.setdefault(key, answer)
