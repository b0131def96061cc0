"""Keeps CPython from mapping and unmapping memory for its frames.

It holds frames in blocks of 16 KiB, and frees a block as soon as it is empty. Code that calls back and forth over the
end of a block, as a script's interpreter does, pays for two system calls each time.
"""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def with_stack_room(work: Callable[[], T]) -> T:
    return work()


# A frame of half a MiB gets a block of twice its size, and the frames below it use the rest.
with_stack_room.__code__ = with_stack_room.__code__.replace(co_stacksize=1 << 16)
