"""Output that suits a terminal or a pipe."""

from __future__ import annotations

import contextlib
import os
import sys
import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress

_PROGRESS_DELAY = 0.5
_PROGRESS_INTERVAL = 0.1


def stand_in_for_closed_streams() -> None:
    """Python leaves None for a stream that the caller closed, as in `gpulint check . >&-`."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115


def wants_colour() -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def in_hook() -> bool:
    return bool(os.environ.get("PRE_COMMIT"))


def show(text: str | bytes) -> None:
    """Writes to standard output. A reader that has gone, such as `head`, does not change the exit code."""
    data = text.encode(sys.stdout.encoding or "utf-8", "backslashreplace") if isinstance(text, str) else text
    try:
        sys.stdout.flush()
        if hasattr(sys.stdout, "buffer"):
            sys.stdout.buffer.write(data)
        else:
            sys.stdout.write(data.decode("utf-8", "replace"))
        sys.stdout.flush()
    except BrokenPipeError:
        flush_or_discard()


def show_patch(patch: bytes) -> None:
    """Exact bytes for a pipe; for a terminal, with control characters made visible."""
    from gpulint.reports.report import printable

    if not sys.stdout.isatty():
        show(patch)
        return
    lines = patch.decode("utf-8", "replace").replace("\r\n", "\n").expandtabs(4).split("\n")
    show("\n".join(map(printable, lines)))


def flush_or_discard() -> None:
    """Writes what is left of standard output, or if that fails, keeps it from failing again."""
    with contextlib.suppress(OSError, ValueError):
        try:
            sys.stdout.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def tell(message: str) -> None:
    from gpulint.reports.report import printable

    print(printable(message), file=sys.stderr)


def complain(message: str) -> None:
    tell(f"gpulint: {message}")


def console() -> Console:
    """For tables and Markdown. Strings are never read as markup, and lines in a pipe are not squeezed."""
    from rich.console import Console

    colour = wants_colour()
    return Console(
        markup=False,
        emoji=False,
        highlight=False,
        force_terminal=colour,
        color_system="auto" if colour else None,
        width=None if sys.stdout.isatty() else 400,
    )


class ProgressBar:
    """Appears on a terminal once a run has lasted a while, and leaves nothing behind."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _PROGRESS_DELAY
        self._bar: Progress | None = None

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *error: Any) -> None:
        if self._bar:
            self._bar.stop()

    def __call__(self, done: int, total: int) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + _PROGRESS_INTERVAL
        if self._bar is None:
            if not sys.stderr.isatty() or in_hook():
                return
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(console=Console(stderr=True), transient=True, auto_refresh=False)
            self._bar.add_task("Checking")
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total, refresh=True)
