"""On which machines a requirement applies, and whether two can be installed together."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import product

from gpulint.model.packages.installs import Install, InstallGroup

_PLATFORM_KEYS = ("sys_platform", "platform_system", "os_name", "platform_machine")
_LINUX = ("linux", "Linux", "posix", "x86_64")
_ARM_LINUX = ("linux", "Linux", "posix", "aarch64")
_PLATFORMS = (
    _LINUX,
    _ARM_LINUX,
    ("darwin", "Darwin", "posix", "arm64"),
    ("darwin", "Darwin", "posix", "x86_64"),
    ("win32", "Windows", "nt", "AMD64"),
)
_PYTHON_MINORS = range(7, 17)
# Where the Python is not known, a marker has to hold for all of these.
_USUAL_MINORS = range(10, 14)

_Platform = tuple[str, ...]


@lru_cache(maxsize=1024)
def _parsed(marker: str) -> Callable[[dict[str, str]], bool]:
    from packaging.markers import Marker

    return Marker(marker).evaluate


@lru_cache(maxsize=8192)
def _holds(marker: str, platform: _Platform, minor: int) -> bool | None:
    """None if it cannot be evaluated."""
    if not marker:
        return True
    if any(name in marker for name in ("extra", "platform_release", "platform_version")):
        return None
    if "_version" not in marker and minor != _USUAL_MINORS[0]:
        return _holds(marker, platform, _USUAL_MINORS[0])
    machine = {
        **dict(zip(_PLATFORM_KEYS, platform, strict=True)),
        **dict.fromkeys(("python_full_version", "implementation_version"), f"3.{minor}.5"),
        "python_version": f"3.{minor}",
        "implementation_name": "cpython",
        "platform_python_implementation": "CPython",
    }
    try:
        return _parsed(marker)(machine)
    except (ValueError, KeyError, RecursionError):
        return None


@lru_cache(maxsize=1024)
def holds_on_linux(marker: str) -> bool | None:
    """True if it holds on a usual Linux machine, False if on no Linux machine, else None."""
    if all(_holds(marker, _LINUX, minor) for minor in _USUAL_MINORS):
        return True
    machines = product((_LINUX, _ARM_LINUX), _PYTHON_MINORS)
    return False if all(_holds(marker, *machine) is False for machine in machines) else None


def holds_for(marker: str, group: InstallGroup, extras: Collection[str] = ()) -> bool | None:
    """Whether it holds where the group installs, with these extras chosen. None if that depends on the Python.

    Unless the environment says otherwise, that is x86-64 Linux with a usual Python that the project admits.
    """
    if not marker:
        return True
    environment = group.environment
    platform = _ARM_LINUX if environment and environment.machine == "aarch64" else _LINUX
    minors: Collection[int] = [python[1] for python in group.pythons] or _USUAL_MINORS
    if environment and environment.python:
        minors = environment.python.version[1:2]
    marker = _with_extras_decided(marker, frozenset(extra for extra in extras if extra in marker))
    verdicts = {_holds(marker, platform, minor) for minor in minors}
    return verdicts.pop() if len(verdicts) == 1 else None


@lru_cache(maxsize=1024)
def _with_extras_decided(marker: str, extras: frozenset[str]) -> str:
    """`packaging` takes one extra at a time, so each test of them becomes one that is always or never true."""

    def decided(test: re.Match[str]) -> str:
        return "os_name != ''" if (test[2] in extras) == (test[1] == "==") else "os_name == ''"

    return re.sub(r"""\bextra\s*([=!]=)\s*["']([^"']*)["']""", decided, marker)


def applies(install: Install) -> bool | None:
    return holds_for(_marker(install), install.group)


def _marker(install: Install) -> str:
    return install.marker.chars if install.marker else ""


def may_apply_on_linux(install: Install) -> bool:
    marker = _marker(install)
    # Most markers in a lock file are only about Python, and need no evaluating here.
    return ("platform" not in marker and "os_name" not in marker) or holds_on_linux(marker) is not False


def surely_applies_on_linux(install: Install) -> bool:
    return holds_on_linux(_marker(install)) is True


def go_together(one: Install, other: Install) -> bool:
    """Whether some machine surely gets both. Two extras of a project may be alternatives."""
    sections = {one.section, other.section}
    if one.group.command is None and len(sections) > 1 and ("" not in sections or "build" in sections):
        return False
    return _hold_together(_marker(one), _marker(other))


@lru_cache(maxsize=1024)
def _hold_together(*markers: str) -> bool:
    return any(all(_holds(marker, *machine) for marker in markers) for machine in product(_PLATFORMS, _PYTHON_MINORS))
