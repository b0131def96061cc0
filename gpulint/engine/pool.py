"""Starts worker processes that end with their parent and leave signals to it."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from gpulint.files.tree import Tree

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

T = TypeVar("T")

# What a fork is to do. It need not be picklable.
_inherited: Callable[[], Any]
# Some sandboxes have no semaphores or refuse new processes.
REFUSALS = (OSError, NotImplementedError, RuntimeError)


def available_cpus() -> int:
    """The CPUs that this process may use: its affinity, capped by a container's quota."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")):
        numbers = b" ".join(Tree("/sys/fs/cgroup").head(file, 100) for file in files).split()
        if len(numbers) == 2 and all(number.isdigit() for number in numbers):
            count = min(count, -(-int(numbers[0]) // int(numbers[1])))
    return max(1, min(count, 16))


def start_method() -> str:
    """A process with other threads, such as the language server, is never forked."""
    import multiprocessing
    import threading

    can_fork = sys.platform == "linux" and threading.active_count() == 1
    return "fork" if can_fork and multiprocessing.get_start_method(allow_none=True) in (None, "fork") else "spawn"


def start(workers: int, prepare: Callable[[], None] | None = None) -> ProcessPoolExecutor:
    """Each worker calls `prepare` first."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    return ProcessPoolExecutor(workers, multiprocessing.get_context(start_method()), _begin, (prepare,))


def shared_with_forks(work: Callable[[int], T], count: int, workers: int) -> dict[int, T]:
    """What `work` gives for the numbers below `count`. Those that a worker lost are missing, and all if none can fork.

    Workers take numbers from the front and this process from the back, until they meet.
    """
    import pickle

    done: dict[int, T] = {}
    with suppress(*REFUSALS):
        if start_method() != "fork":
            return done
        taken = flags(count)
        with start(workers, partial(_inherit, partial(_take, work, taken, count))) as executor:
            try:
                futures = [executor.submit(_call_inherited) for _ in range(workers)]
                done = {number: work(number) for number in claimed(taken, reversed(range(count)))}
            finally:
                taken[:] = b"\1" * count
            for future in futures:
                done |= {} if future.exception() else {at: pickle.loads(data) for at, data in future.result().items()}
    return done


def _take(work: Callable[[int], object], taken: Any, count: int) -> dict[int, bytes]:
    """What cannot be sent, such as a fix that holds the project, is left to the main process."""
    import pickle

    sent = {}
    for number in claimed(taken, range(count)):
        with suppress(Exception):
            sent[number] = pickle.dumps(work(number))
    return sent


def flags(count: int) -> Any:
    """Bytes that the workers which are started next share with this process."""
    if start_method() == "fork":
        import mmap

        return mmap.mmap(-1, count)
    from multiprocessing.sharedctypes import RawArray

    return RawArray("b", count)


def claimed(taken: Any, numbers: Iterable[int]) -> Iterator[int]:
    """All processes see the same flags. They need no lock: if two take a number at once, both give the same."""
    for number in numbers:
        if not taken[number]:
            taken[number] = True
            yield number


def _inherit(task: Callable[[], Any]) -> None:
    global _inherited
    _inherited = task


def _call_inherited() -> Any:
    return _inherited()


def _begin(prepare: Callable[[], None] | None) -> None:
    import signal
    import threading

    # Ctrl-C reaches the whole process group. The parent handles it, and cancels what is queued.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.disable()
    if prepare:
        prepare()


def _end_with_parent() -> None:
    """A worker that outlived a killed parent would hold its output open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
