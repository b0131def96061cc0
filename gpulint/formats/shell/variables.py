"""A shell's variables: expanding them and assigning them."""

from __future__ import annotations

import re
from collections.abc import Iterable

from gpulint.files.searching import occurs
from gpulint.files.spans import Link
from gpulint.formats.expansion import HEREDOC, Expander, Reference, note_uses
from gpulint.formats.shell.outputs import output_of
from gpulint.formats.shell.process import Process
from gpulint.formats.shell.syntax import Assignment, Node, Simple, parts_of
from gpulint.model.text import Text
from gpulint.model.things import Command, Setting

_EXPANDS = re.compile(r"""[$\\"'`{]""")


class Variables:
    def __init__(self, shell: Process) -> None:
        self._shell = shell
        note_use = shell.project.note_use
        self._expander = Expander(self._lookup, note_use, substitute=self._substitute, assign=self._store)
        self.word = self._expander.word
        self._unexported: list[Setting] = []
        self._ever_exported: set[str] = set()
        self._ever_read: set[str] = set()
        self._is_assigning = self._is_testing = False
        # The commands whose output each variable holds.
        self._producers: dict[str, list[Command]] = {}

    def heredoc(self, body: Text) -> Text:
        return Expander(self._lookup, self._shell.project.note_use, HEREDOC, self._substitute).word(body)

    def tested(self, written: Iterable[Text]) -> list[Text]:
        """The words of a test."""
        before, self._is_testing = self._is_testing, True
        values = [self.word(word) for word in written]
        self._is_testing = before
        return values

    def fields(self, written: Iterable[Text]) -> list[Text]:
        fields = []
        for word in written:
            if not _EXPANDS.search(word.chars):
                fields.append(word)
            else:
                for choice in _brace_choices(word) if "," in word.chars else (word,):
                    fields += self._fields(choice)
        return fields

    def _fields(self, word: Text) -> list[Text]:
        state = self._shell.state
        array = re.fullmatch(r'"?\$(?:@|\{@\}|\{(\w+)\[@\]\})"?', word.chars) if "@" in word.chars else None
        if not array:
            return self._expander.fields(word)
        items = state.arrays.get(array[1]) if array[1] else state.arguments
        self._shell.spend(len(items or ()))
        link = Link(word.use, f"`{array[1] or '$@'}` is used here")
        for item in items or ():
            self._shell.project.note_use(item, link.span)
        return [Text.unknown(word.use)] if items is None else [item.through(link) for item in items]

    def _lookup(self, reference: Reference) -> Text | None:
        state, name = self._shell.state, reference.name
        state.unread.pop(name, None)
        self._ever_read.add(name)
        for command in self._producers.get(name, ()) if self._is_testing or reference.has_default else ():
            command.is_tested = command.may_fail
        if (value := state.variables.get(name)) is not None:
            self._shell.spend(len(value.pieces) // 4 + len(value.chars) // 1000)
            return value
        if name.isdigit() and name != "0":
            if state.arguments is None:
                # A script's own `${1:-default}` is what it does when run plainly.
                return None if not state.is_undecided else Text.unknown(reference.span)
            is_shifted = any(not argument.is_known for argument in state.arguments[: int(name)])
            return Text.unknown(reference.span) if is_shifted else next(iter(state.arguments[int(name) - 1 :]), None)
        if name == "#" and state.arguments is not None and all(argument.is_known for argument in state.arguments):
            return Text.derived(str(len(state.arguments)), reference.span)
        if name == "PWD" and state.folder:
            return Text.derived(state.folder, reference.span)
        if name in state.arrays or not name[0].isalpha():
            return Text.unknown(reference.span)
        return self._shell.on_missing(reference)

    def _store(self, name: str, value: Text) -> None:
        self._shell.state.variables[name] = value

    def _substitute(self, code: Text) -> Text | None:
        shell = self._shell
        outputs: list[Text | None] = []
        outer = shell.piped_from, shell.last_command, shell.may_fail, shell.is_tested

        def run() -> bool:
            # The command around a substitution does not fail with it.
            shell.piped_from, shell.last_command, shell.may_fail = None, None, shell.may_fail or not self._is_assigning
            shell.is_tested |= self._is_testing
            shell.run_code(code)
            is_straight = not occurs(r"\|\||;|\n", code.chars) and ("&&" not in code.chars or "pwd" in code.chars)
            outputs.append(
                output_of(shell.last_command, shell.state.folder) if shell.last_command and is_straight else None
            )
            return True

        shell.in_subshell(run)
        shell.piped_from, shell.last_command, shell.may_fail, shell.is_tested = outer
        return outputs[0]

    def value_of(self, assignment: Assignment) -> Text:
        before, self._is_assigning = self._is_assigning, True
        try:
            value = self.word(assignment.value)
        finally:
            self._is_assigning = before
        if not assignment.is_addition:
            return value
        earlier = self._lookup(Reference(assignment.name.chars, assignment.name.use, False))
        if earlier is None:
            return (Text.unknown(assignment.name.use) + value).bounded()
        self._shell.project.note_use(earlier, assignment.name.use)
        return (earlier.through(Link(assignment.name.use, "it is extended here")) + value).bounded()

    def assign(self, assignment: Assignment, exports: bool) -> None:
        state, name = self._shell.state, assignment.name.chars
        if assignment.items is not None:
            earlier = state.arrays.get(name, [Text.unknown(assignment.name.use)]) if assignment.is_addition else []
            items = [*earlier, *self.fields(assignment.items)]
            state.arrays[name] = items if len(items) < 1000 else [Text.unknown(assignment.name.use)]
            state.variables.pop(name, None)
            return
        if not name.isidentifier():
            state.arrays.pop(name.partition("[")[0], None)
            return
        known = len(self._shell.project.all(Command))
        value = self.value_of(assignment)
        self._producers[name] = self._shell.project.all(Command)[known:]
        if exports or state.exports_all:
            self.export(name)
        origin = "export" if name in state.exported else "shell"
        state.unread[name] = self.emit(assignment.name, value, origin, assignment.cut_off, state.unread.get(name))
        state.variables[name] = value

    def emit(
        self, name: Text, value: Text, origin: str, cut_off: Text | None = None, replaces: Setting | None = None
    ) -> Setting:
        state = self._shell.state
        setting = Setting(state.context(), value, name.chars, name.use, origin, replaces=replaces, cut_off=cut_off)
        if origin == "shell":
            self._unexported.append(setting)
        elif origin == "prefix":
            self._ever_exported.add(name.chars)
        return state.emit(self._shell.project, setting)

    def forget_assigned(self, body: Node) -> None:
        """For a loop, whose body sees what its earlier turns assigned, and for a call that is not followed."""
        for node in parts_of(body):
            for assignment in node.assignments if isinstance(node, Simple) else ():
                if assignment.name.chars in self._shell.state.variables and not assignment.is_addition:
                    self._store(assignment.name.chars, Text.unknown(assignment.name.use))
            if isinstance(node, Simple) and node.words and node.words[0].chars.startswith(("((", "let")):
                self.forget_counted(node.words)

    def note_skipped(self, code: Node) -> None:
        """Another run may take this code, so its uses of variables count for a fix."""
        project = self._shell.project
        # The node is kept with the answer, so that its id is not given to another.
        _, words, names = project.once((_with_variables, id(code)), lambda: (code, *_with_variables(code)))
        variables = self._shell.state.variables
        for word in words if not variables.keys().isdisjoint(names) else ():
            note_uses(word, variables, project.note_use)

    def forget_counted(self, words: Iterable[Text]) -> None:
        """Arithmetic is not followed, so what it assigns becomes unknown."""
        for word in words:
            for name in word.find_all(r"(?<![\w$])[A-Za-z_]\w*"):
                if name.chars in self._shell.state.variables:
                    self._store(name.chars, Text.unknown(name.use))

    def export(self, name: str) -> None:
        self._shell.state.exported.add(name)
        self._ever_exported.add(name)

    def finish(self) -> None:
        """A variable that the script reads itself and never exports is only a step on the way to something else."""
        for setting in self._unexported:
            setting.reaches_programs = setting.name in self._ever_exported or setting.name not in self._ever_read


def _with_variables(code: Node) -> tuple[list[Text], set[str]]:
    words: list[Text] = []
    for node in parts_of(code):
        if isinstance(node, Simple):
            words += (*node.words, *(given.value for given in node.assignments), *(to.target for to in node.redirects))
    words = [word for word in words if "$" in word.chars]
    return words, set(re.findall(r"\w+", " ".join([word.chars for word in words])))


def _brace_choices(word: Text) -> list[Text]:
    """`a{b,c}` is two words. Only one plain group is expanded."""
    match = re.fullmatch(r"""([^{}"'\\`(]*+)(?<!\$)\{([\w.=+/-]*+(?:,[\w.=+/-]*+)++)\}([^{}]*)""", word.chars)
    if not match:
        return [word]
    choices = word.group(match, 2).find_all(r"(?:^|(?<=,))[^,]*")
    return [Text.join([word.group(match, 1), choice, word.group(match, 3)]) for choice in choices]
