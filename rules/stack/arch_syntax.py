import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, Finding, Fix, safe_fix
from gpulint.engine.rule import rule
from gpulint.files.spans import Edit, Link
from gpulint.model.architectures.lists import (
    TAKE_LISTS,
    TRIGGER_WORDS,
    ArchList,
    all_lists,
    is_idle,
    is_yaml_number,
    lists_in_command,
    lists_in_setting,
)
from gpulint.model.architectures.spelling import CMAKE, NVCC, TORCH, respelled
from gpulint.model.project import Project
from gpulint.model.quoting import kept_whole
from gpulint.model.text import Text
from gpulint.model.things import LIST_ENTRY, Command, Setting

_READERS = {TORCH: "torch", CMAKE: "CMake", NVCC: "nvcc"}
_LIST_NAMES = r"(?i)ARCH|TARGETS|CAPABILIT|COMPUTE"


@rule("arch-syntax", ERROR, fix="safe", triggers=TRIGGER_WORDS)
def arch_syntax(setting: Setting, project: Project) -> Iterator[Finding]:
    """A list of GPU architectures is written in a form that its reader refuses."""
    # A `-D` is part of a command, and is reported with it.
    if setting.cut_off and setting.origin != "define" and re.search(_LIST_NAMES, setting.name):
        yield from _cut_short(setting.name, setting.text, setting.cut_off, project)
    for found in lists_in_setting(setting, project):
        value, findings = found.text, list(_misspelled(found, project, setting))
        if found.dialect == TORCH and re.fullmatch(r"\d+\.0", value.chars) and is_yaml_number(setting, project):
            message = f"YAML reads `{value}` as a number, so torch gets `{value.chars[:-2]}`, which it refuses"
            fix = safe_fix("Add quotes", value.replace_with(f'"{value}"'))
            findings = [Finding(value, message, f'Write `"{value}"`', fix)]
        yield from (finding._replace(severity=NOTE if is_idle(setting, project) else None) for finding in findings)


@arch_syntax.also()
def on_a_command_line(command: Command, project: Project) -> Iterator[Finding]:
    if command.cut_off and command.arguments:
        name, value = command.arguments[-1].partition("=")
        if value and re.search(_LIST_NAMES, name.chars):
            yield from _cut_short(name.chars.removeprefix("-D"), value, command.cut_off, project)
    for found in lists_in_command(command) if command.program in TAKE_LISTS else ():
        yield from _misspelled(found, project, None)
    for value in command.options("-arch", "--gpu-architecture") if command.program == "nvcc" else ():
        if not value.chars.startswith(("sm_", "compute_")):
            yield from _misspelled(ArchList("nvcc", NVCC, value), project, None)


def _cut_short(name: str, value: Text, rest: Text, project: Project) -> Iterator[Finding]:
    if not re.fullmatch(f"(;{LIST_ENTRY})+", rest.chars):
        return
    whole = value.use._replace(end=rest.use.end)
    written = project.tree.source(whole.path).text[whole.start : whole.end]
    is_plain = re.fullmatch(r"[\w.+:;-]+", written) and value.use.path == rest.use.path
    program = rest[1:].partition(";")[0]
    yield Finding(
        rest,
        f"the `;` ends the command, so {name} is only `{value}` and the shell tries to run `{program}`",
        "Put the whole list in quotes",
        safe_fix("Add quotes", [Edit(whole, f'"{written}"')] if is_plain else None),
    )


def _misspelled(found: ArchList, project: Project, setting: Setting | None) -> Iterator[Finding]:
    if found.dialect not in _READERS:
        return
    reader = _READERS[found.dialect]
    wrong = [(entry, right) for entry in found.entries if (right := respelled(entry.chars, found.dialect))]
    separator = {TORCH: r" *, *", CMAKE: r" *, *|; +| +"}.get(found.dialect)
    pattern = rf"(?:(?<=[\dX])|(?<=\d[af])|(?<=real)|(?<=virtual))(?:{separator})(?=\d|sm_)"
    gaps = [(gap, ";") for gap in found.text.find_all(pattern)] if separator else []
    fix = _fix(wrong + gaps, found, project, setting)
    if wrong:
        entry, right = wrong[0]
        related = [Link(other.span, f"Write `{better}` here") for other, better in wrong[1:]]
        yield Finding(entry, f"{reader} refuses `{entry}` as an architecture", f"Write `{right}`", fix, related)
    elif gaps:
        between = "commas" if "," in gaps[0][0].chars else "spaces"
        message = f"{reader} does not split {found.name} at {between}, so it refuses `{found.text}`"
        yield Finding(found.text, message, "Separate the architectures with `;`", fix)


def _fix(changes: list[tuple[Text, str]], found: ArchList, project: Project, setting: Setting | None) -> Fix | None:
    parts = [old.replace_with(new) for old, new in changes]
    edits = [edit for part in parts for edit in part or ()]
    if not edits or None in parts or _has_another_reader(edits, found, project):
        return None
    is_whole_value = setting is not None and found.text is setting.text
    if not is_whole_value and any(new == ";" for _, new in changes):
        return None
    return safe_fix("Respell the list", kept_whole(project.tree, setting, edits) if setting else edits)


def _has_another_reader(edits: list[Edit], found: ArchList, project: Project) -> bool:
    """The text may be right for the variable that it comes from, as torch's `8.6` is when it is passed to CMake."""
    dialects = _READERS.keys() - {found.dialect}
    others = project.once(
        (_has_another_reader, found.dialect),
        lambda: [one.text for _, one in all_lists(project) if one.dialect in dialects],
    )
    return any(piece.span.overlaps(edit.span) for other in others for piece in other.pieces for edit in edits)
