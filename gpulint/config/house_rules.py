"""House rules as the configuration declares them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gpulint.config.validation import Keys, Mistake, as_list

FAMILY = "house"
SUBJECTS = ("image", "install", "setting", "call", "import", "cmake")
# A key that narrows the match, and the subject that it goes with.
NARROWERS = {"version": "install", "manager": "install", "value": "setting", "argument": "cmake"}


class HouseRule(NamedTuple):
    name: str
    message: str
    help: str | None
    severity: str
    subject: str
    patterns: tuple[str, ...]
    narrowers: dict[str, tuple[str, ...]]
    paths: tuple[str, ...]
    exclude: tuple[str, ...]
    replacement: str | None


def read_house_rule(entry: dict[str, Any], keys: Keys) -> HouseRule:
    """`entry` fits the schema. Raises `Mistake`."""
    subjects = [subject for subject in SUBJECTS if subject in entry]
    if len(subjects) != 1:
        raise Mistake((*keys, *subjects[1:2]), f"a rule needs exactly one of {', '.join(SUBJECTS)}")
    subject = subjects[0]
    narrowers = {key: as_list(entry[key]) for key in NARROWERS if key in entry}
    if stray := next((key for key in narrowers if NARROWERS[key] != subject), None):
        raise Mistake((*keys, stray), f"this key goes with `{NARROWERS[stray]}`, not with `{subject}`")
    for pattern in (one for some in split_exceptions(narrowers.get("version", ())) for one in some if is_range(one)):
        _check_range(pattern, (*keys, "version"))
    return HouseRule(
        entry["name"],
        entry["message"],
        entry.get("help"),
        entry.get("severity", "warning"),
        subject,
        as_list(entry[subject]),
        narrowers,
        as_list(entry.get("paths")),
        as_list(entry.get("exclude")),
        entry.get("replacement"),
    )


def split_exceptions(patterns: Sequence[str]) -> tuple[list[str], list[str]]:
    """The patterns that must match, and those written with `!` that must not. `!=` starts a range."""
    excepted = [pattern for pattern in patterns if pattern.startswith("!") and not pattern.startswith("!=")]
    return [pattern for pattern in patterns if pattern not in excepted] or ["*"], [pattern[1:] for pattern in excepted]


def is_range(pattern: str) -> bool:
    return pattern.lstrip().startswith(("<", ">", "=", "!=", "~="))


def _check_range(pattern: str, keys: Keys) -> None:
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        SpecifierSet(pattern)
    except InvalidSpecifier as error:
        raise Mistake(keys, f'`{pattern}` is no version range; write it as pip does, such as ">=2.4,<2.6"') from error
