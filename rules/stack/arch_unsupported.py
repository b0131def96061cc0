from collections.abc import Iterable, Iterator

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding, unsafe_fix
from gpulint.engine.rule import Trigger, rule
from gpulint.files.spans import Link
from gpulint.fixes.arch_edits import without
from gpulint.model.architectures.lists import (
    TAKE_LISTS,
    TRIGGER_WORDS,
    ArchList,
    is_idle,
    lists_in_command,
    lists_made_by,
)
from gpulint.model.architectures.refusals import refusals
from gpulint.model.project import Project
from gpulint.model.things import Command, Setting, Thing
from gpulint.model.toolchains import Basis


@rule("arch-unsupported", ERROR, fix="unsafe", triggers=[*TRIGGER_WORDS, Trigger("arch", r"(sm|compute)_")])
def arch_unsupported(setting: Setting, project: Project) -> Iterator[Finding]:
    """A build asks for a GPU architecture that its toolkit does not have."""
    for finding in _judge(setting, lists_made_by(setting, project), project):
        yield finding._replace(severity=NOTE) if is_idle(setting, project) else finding


@arch_unsupported.also(programs=TAKE_LISTS)
def on_a_command_line(command: Command, project: Project) -> Iterator[Finding]:
    if not command.may_fail:
        yield from _judge(command, lists_in_command(command), project)


def _judge(thing: Thing, lists: Iterable[ArchList], project: Project) -> Iterator[Finding]:
    for toolkit, refused in refusals(thing, lists, project):
        release, first, names = toolkit.release, refused[0], ", ".join(dict.fromkeys(each.name for each in refused))
        related = [Link(other.entry.span, f"{other.name} is refused too") for other in refused[1:]]
        edits = without([each.entry for each in refused], release.version, project.tree) if release.is_certain else None
        yield Finding(
            first.entry,
            f"{toolkit.described(thing)} cannot compile for {first.name}: {first.reason}",
            f"Remove {names}, or ask for {'them' if ',' in names else 'it'} only from the toolkits that can",
            unsafe_fix(f"Remove {names}", edits),
            [*related, *(release.links if toolkit.builder is thing and release.is_certain else ())],
            NOTE if release.basis is Basis.CURRENT else ERROR if toolkit.is_sure and release.is_certain else WARNING,
        )
