"""What the commands around a thing say."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

from gpulint.model import guard as g
from gpulint.model.packages import history
from gpulint.model.project import Project
from gpulint.model.text import UNKNOWN, Text
from gpulint.model.things import Command, Thing

T = TypeVar("T")

# These look for, or take away, the text that they are given.
_SEARCHERS = ("sed", "grep", "egrep", "awk", "perl", "rm")
_MOST_WRITES = 6


def ask_around(question: Callable[[list[Command]], T], thing: Thing, project: Project) -> T:
    """Asks about the commands around a thing, once for all the things of a stage or script."""
    place = (thing.environment and thing.environment.built) or _scripts_of(thing)
    return project.once((question, place), lambda: question(commands_around(thing, project)))


def _scripts_of(thing: Thing) -> tuple[str, ...]:
    return tuple(dict.fromkeys([thing.path, *(link.span.path for link in thing.context.trail)]))


def commands_around(thing: Thing, project: Project) -> list[Command]:
    """In order: the commands of its stage with the stages before and after, or else those of its script."""
    built = thing.environment.built if thing.environment else None
    if built is None:
        by_path = project.once(commands_around, lambda: _by_path(project))
        return [command for path in _scripts_of(thing) for command in by_path.get(path, ())]
    commands = list(built.history(Command))
    later = list(built.children)
    while later:
        stage = later.pop(0)
        commands += (found for found in stage.things if isinstance(found, Command))
        later += stage.children
    return commands


def _by_path(project: Project) -> dict[str, list[Command]]:
    """A script's commands, with those of the scripts that it runs."""
    by_path: dict[str, list[Command]] = {}
    for command in project.all(Command):
        for path in {command.path, *(link.span.path for link in command.context.trail)}:
            by_path.setdefault(path, []).append(command)
    return by_path


def texts_used_by(command: Command) -> list[Text]:
    """What a command fetches, writes or passes on. A message for the terminal is none of these."""
    is_message = command.program in ("echo", "printf", "cat") and not command.outputs and not command.may_fail
    if is_message or command.program in _SEARCHERS or command.words[:1] in (["del"], ["--remove"]):
        return []
    return [*command.arguments, *filter(None, [command.stdin])]


def is_overwritten_unread(command: Command, project: Project) -> bool:
    """Whether the file that it writes is replaced by the next few commands, which do nothing but write text."""
    files = set(_files_written(command, project))
    for later in islice(history.after(command, isinstance, Command), _MOST_WRITES):
        is_same_stage = (later.environment and later.environment.built) is (
            command.environment and command.environment.built
        )
        if not (isinstance(later, Command) and later.program in ("echo", "printf", "tee") and is_same_stage):
            return False
        written = _files_written(later, project)
        if later.piped_from is command:
            files.update(written)
        elif any(written.get(file) for file in files if UNKNOWN not in file):
            return g.implies(command.guard, later.guard)
    return False


def _files_written(command: Command, project: Project) -> dict[str, bool]:
    """Each with whether its earlier content is lost."""
    if command.program == "tee":
        appends = any(re.match(r"-\w*a|--append", word) for word in command.words)
        return {word: not appends for word in command.words if not word.startswith("-")}

    def is_appended_to(output: Text) -> bool:
        at = output.use
        return bool(re.search(r""">>[\s\\"']*$""", project.tree.source(at.path).text[max(0, at.start - 40) : at.start]))

    return {output.chars: not is_appended_to(output) for output in command.outputs}


def mentions(commands: list[Command], pattern: str) -> Iterator[Text]:
    """Each match in what the commands use, or in the names of the files that they write."""
    texts = (text for command in commands for text in (*texts_used_by(command), *command.outputs))
    return (found for text in texts if re.search(pattern, text.chars) for found in text.find_all(pattern))
