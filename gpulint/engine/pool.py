"""Starts worker processes that end with their parent and leave signals to it."""

from __future__ import annotations

import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from gpulint.files.tree import Tree

if TYPE_CHECKING:
    from concurrent.futures import ProcessPoolExecutor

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
    import multiprocessing
    import threading

    can_fork = sys.platform == "linux" and threading.active_count() == 1
    return multiprocessing.get_start_method(allow_none=True) or ("fork" if can_fork else "spawn")


def start(workers: int, prepare: Callable[[], None] | None = None) -> ProcessPoolExecutor:
    """Each worker calls `prepare` first."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    return ProcessPoolExecutor(workers, multiprocessing.get_context(start_method()), _begin, (prepare,))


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
