"""Whether a variable that one file leaves unset is set by another."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate

from gpulint.files.searching import Words
from gpulint.formats import registry
from gpulint.formats.expansion import Reference
from gpulint.model.project import Project
from gpulint.model.text import Text

_SETTERS = (registry.SHELL, registry.YAML, registry.MAKEFILE, registry.DOCKERFILE)
# These set a variable only through the ARG of a Dockerfile.
_BUILD_ARGUMENTS = re.compile(rb"""build-arg(?:[ =]["']?\w+|s: *\|(?:\s*\n *\w+=.*)+)""")
# A file that only passes a variable on, or gives its own default, does not set it for others.
_SETTING = re.compile(rb"""(?<![\w${])(\w++)(?: ?[?:]?=|: )(?!["']?\$\{?\1\b)""")


def unset_or_unknown(
    project: Project, path: str, can_set: Callable[[str], bool] = bool
) -> Callable[[Reference], Text | None]:
    """`${V:-x}` is `x` only where nothing else in the project sets V."""

    def on_missing(reference: Reference) -> Text | None:
        is_open = reference.has_default and any(
            map(can_set, _setters_of(project, reference.name) - {path, reference.span.path})
        )
        return Text.unknown(reference.span) if is_open else None

    return on_missing


def _setters_of(project: Project, name: str) -> set[str]:
    return project.once((_setters_of, name), lambda: project.once(_Setters, lambda: _Setters(project)).of(name))


class _Setters:
    """The files that may set variables, end to end, since few names are asked for."""

    def __init__(self, project: Project) -> None:
        dotenvs = [path for path in project.paths if path.endswith(".env")]
        self._paths = [*project.tree.of_kind(project.paths, *_SETTERS), *dotenvs]
        files = [_BUILD_ARGUMENTS.sub(b"", project.tree.peek(path)) for path in self._paths]
        self._data = b"\0".join(files)
        self._ends = list(accumulate(len(data) + 1 for data in files))

    def of(self, name: str) -> set[str]:
        word = name.encode()
        matches = (_SETTING.match(self._data, offset) for offset in Words([word]).offsets_in(self._data))
        return {self._paths[bisect_right(self._ends, match.start())] for match in matches if match and match[1] == word}
