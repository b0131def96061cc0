"""Tests of a variable that holds the version of CUDA or ROCm, such as `[[ $CUDA_VERSION == 12.* ]]`."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

from gpulint.facts.provenance import version
from gpulint.files.searching import occurs
from gpulint.formats.shell.state import State
from gpulint.model import guard as g
from gpulint.model.decidable import ReleaseTest, asks_of_variable, asks_release, at_release, component_named
from gpulint.model.guard import Guard
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.toolchains import Basis, releases_met

_SIGNS = {"-eq": "=", "-ne": "<>", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">=", "==": "=", "!=": "<>", "=~": "="}
_COMPARISON = (
    r"\$?\{?(?P<name>\w+)(?P<major>%%\.\*|:0:2)?\}? ?(?P<sign>-(?:eq|ne|[lg][te])|[=!<>]=|=~|[<>=]) ?"
    r"\^?(?P<bound>\d+(?:\.\d+)*)(?P<glob>[.*]*)"
)


def refined(project: Project, state: State, at: Text, written: str, outcome: Guard) -> Guard:
    """The outcome of a test, by the release that the project declares or moves to, or else in words that ask for it."""
    if not occurs(r"(?i)cuda|nvcc|rocm|hip", written) or not (asked := _parsed(written)):
        return outcome
    for component in ("cuda", "rocm"):
        releases = releases_met(project, component, state.environment)
        bases = (Basis.UPGRADE,) if isinstance(outcome, bool) else (Basis.UPGRADE, Basis.PINS)
        if len(releases) == 1 and releases[0].basis in bases:
            asked = at_release(asked, component, releases[0].version)
    result = outcome if isinstance(outcome, bool) and not isinstance(asked, bool) else asked
    if isinstance(result, bool):
        component = "cuda" if re.search("(?i)cuda|nvcc", written) else "rocm"
        state.emit(project, ReleaseTest(state.context(), at, component))
    return result


def arm_of_case(project: Project, state: State, word: Text, value: Text, labels: list[Text]) -> Guard | None:
    written = " || ".join(f"{word.chars} == {label.chars}" for label in labels)
    if any(label.chars == "*" for label in labels):
        return True
    if (asked := _parsed(written)) is None:
        return None
    outcome = any(fnmatchcase(value.chars, label.chars) for label in labels) if value.is_known else asked
    return refined(project, state, word, written, outcome)


def _parsed(written: str) -> Guard | None:
    plain = re.sub(r"""^(\[\[?|\(\(|test) ?| ?(\]\]?|\)\))$|["'\\]""", "", written)
    choices = [
        [_comparison(part) for part in re.split(" && | -a ", choice)] for choice in re.split(r" \|\| | -o ", plain)
    ]
    if any(None in choice for choice in choices):
        return None
    return g.any_of(*(g.all_of(*filter(None, choice)) for choice in choices))


def _comparison(written: str) -> Guard | None:
    match = re.fullmatch(_COMPARISON, written.strip())
    component = match and component_named(match["name"])
    if not match or component not in ("cuda", "rocm"):
        return None
    name, signs = match["name"] + "_major" * bool(match["major"]), _SIGNS.get(match["sign"], match["sign"])
    asked = asks_of_variable(name, signs, match["bound"])
    if asked and "." not in match["bound"] and len(match["bound"]) < 3 and (match["glob"] or match["sign"] == "=~"):
        asked = asks_release(component, signs, version(match["bound"]))
    return g.vendor_test(written + asked) if asked else None
