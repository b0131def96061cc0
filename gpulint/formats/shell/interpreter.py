"""Follows a shell's control flow. Decided branches are taken; undecided ones are all read, then merged."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial

from gpulint.files import limits
from gpulint.formats.expansion import UNREAD_PATTERN, Reference
from gpulint.formats.shell import conditions
from gpulint.formats.shell import syntax as shell
from gpulint.formats.shell.commands import Commands
from gpulint.formats.shell.conditions import USUALLY
from gpulint.formats.shell.process import Process
from gpulint.formats.shell.release_tests import arm_of_case
from gpulint.formats.shell.state import State
from gpulint.model import guard as g
from gpulint.model.decidable import component_named
from gpulint.model.guard import Guard
from gpulint.model.project import Project
from gpulint.model.text import UNKNOWN, Text

_MOST_TURNS = 8


class Interpreter(Process):
    def __init__(self, project: Project, state: State, on_missing: Callable[[Reference], Text | None]) -> None:
        super().__init__(project, state, on_missing)
        self.commands = Commands(self)
        self._depth = 0
        self._at = Text.written("", "", 0)

    def run_words(self, words: Sequence[Text]) -> None:
        """Runs a command that no shell has expanded."""
        self.commands.execute(list(words), {}, [], None)

    def run_uncalled_functions(self, script: shell.Node) -> None:
        """For a file that others may source: what its own functions would do, for any arguments."""
        own = {node.name for node in shell.parts_of(script) if isinstance(node, shell.Function)}
        for name in list(self.state.functions):
            if name in own and name not in self.commands.calls.counts:
                outer = self.state
                self.state = outer.fork()
                self.state.left_by, self.state.is_undecided, self.state.unread = None, True, {}
                self.commands.calls.call(name, self._at.use, None)
                self.state = outer

    def finish(self) -> None:
        self.commands.variables.finish()
        self.state.end()

    def run(self, node: shell.Node) -> Guard:
        if self.state.left_by:
            return True
        self.spend(1)
        self._depth += 1
        try:
            if self._depth > limits.NESTING:
                raise limits.too_deep()
            return self._run(node)
        finally:
            self._depth -= 1

    def _run(self, node: shell.Node) -> Guard:
        if isinstance(node, shell.Simple):
            if node.words or node.assignments:
                self._at = node.words[0] if node.words else node.assignments[0].name
            return self.commands.run(node)
        if isinstance(node, shell.Sequence):
            return self.in_subshell(lambda: self._all(node.items)) if node.is_subshell else self._all(node.items)
        if isinstance(node, shell.Chain):
            return self._chain(node)
        if isinstance(node, shell.Pipeline):
            return self._pipeline(node)
        if isinstance(node, shell.Negation):
            return g.negate(self._tested(node.item))
        if isinstance(node, shell.If):
            self._if(node)
        elif isinstance(node, shell.Case):
            self._case(node)
        elif isinstance(node, shell.For):
            self._for(node)
        elif isinstance(node, shell.Function):
            self.state.functions = {**self.state.functions, node.name: node.body}
        else:
            self.state.lose_track(node.span)
            self.state.unread = {}
        return USUALLY

    def _all(self, items: Sequence[shell.Node]) -> Guard:
        status: Guard = True
        for item in items:
            status = self.run(item)
        return status

    def _with_failure_handled(self, node: shell.Node, is_handled: bool, by_a_pipe: bool = False) -> Guard:
        if not is_handled:
            return self.run(node)
        before = self.may_fail, self.is_tested
        self.may_fail = True
        self.is_tested |= not by_a_pipe
        try:
            return self.run(node)
        finally:
            self.may_fail, self.is_tested = before

    def _tested(self, node: shell.Node) -> Guard:
        return self._fresh(self._with_failure_handled(node, True))

    def _fresh(self, status: Guard) -> Guard:
        return g.assume(status, {str(USUALLY): g.free(f"status {self._steps}")})

    def _chain(self, chain: shell.Chain) -> Guard:
        # `cmd || exit 1` does not handle a failure; it only words it.
        handlers = [n for n, (operator, link) in enumerate(chain.links) if operator == "||" and not _only_fails(link)]
        last_handler = handlers[-1] if handlers else -1
        status = self._with_failure_handled(chain.first, last_handler >= 0)
        for index, (operator, link) in enumerate(chain.links):
            outcome: list[Guard] = []
            step = partial(self._run_link, link, index < last_handler, outcome)
            if operator == "&&":
                self.branch(g.assume(status, {str(USUALLY): True}), step)
                status = g.all_of(status, *outcome)
            else:
                status = self._fresh(status)
                self.branch(g.negate(status), step)
                status = g.any_of(status, *outcome)
                # A chain of fallbacks is as likely to succeed as a single command.
                if USUALLY in outcome:
                    status = USUALLY
            if not outcome:
                self.commands.variables.note_skipped(link)
        return status

    def _run_link(self, link: shell.Node, is_handled: bool, outcome: list[Guard]) -> None:
        outcome.append(self._with_failure_handled(link, is_handled))

    def _pipeline(self, pipeline: shell.Pipeline) -> Guard:
        status: Guard = USUALLY
        outer = self.piped_from
        programs: list[str] = []
        for index, item in enumerate(pipeline.items):
            self.last_command = None
            status = self._with_failure_handled(item, index < len(pipeline.items) - 1, by_a_pipe=True)
            self.piped_from = self.last_command
            programs += [self.last_command.program, *self.last_command.words] if self.last_command else []
        self.piped_from = outer
        return status if status == USUALLY else conditions.undecided(" ".join(programs))

    def branch(
        self, condition: Guard, then: Callable[[], object], otherwise: Callable[[], object] | None = None
    ) -> None:
        if isinstance(condition, bool):
            if action := then if condition else otherwise:
                action()
            return
        start, cause = self.state, self._at.use
        ends = []
        for guard, action in ((condition, then), (g.negate(condition), otherwise)):
            self.state = start.fork()
            self.state.guard, self.state.is_undecided, self.state.unread = g.all_of(start.guard, guard), True, {}
            if action:
                action()
            ends.append(self.state)
        going_on = [end for end in ends if not end.left_by] or ends
        self.state = going_on[0]
        for other in ends:
            if other is not self.state and (other in going_on or other.left_by != "exit"):
                self.state.merge(other, cause)
        # After an early exit that turns on the hardware, the rest is still one branch of that test.
        if len(going_on) == 2 or not g.is_about_hardware(condition):
            self.state.guard, self.state.is_undecided = start.guard, start.is_undecided

    def _if(self, node: shell.If) -> None:
        condition = self._tested(node.condition)
        if not node.repeats:
            if isinstance(condition, bool):
                self.commands.variables.note_skipped(node.otherwise if condition else node.body)
            self.branch(condition, lambda: self.run(node.body), lambda: self.run(node.otherwise))
            return
        # A loop over the arguments is followed for as long as each turn takes some away.
        while condition is True and (before := self.state.arguments) and self._turn(node.body):
            is_shorter = self.state.arguments is not None and len(self.state.arguments) < len(before)
            condition = self._tested(node.condition) if is_shorter else USUALLY
        if condition is not False and not self.state.left_by:
            self.commands.variables.forget_assigned(node.body)
            self._loop_once(node.body)

    def _turn(self, body: shell.Node) -> bool:
        """Runs the body of a loop, and tells whether the loop goes on."""
        self.run(body)
        left_by = self.state.left_by
        self.state.left_by = None if left_by in ("break", "continue") else left_by
        return left_by in (None, "continue")

    def _loop_once(self, body: shell.Node) -> None:
        self.branch(g.free(f"loop {self._steps}"), lambda: self._turn(body))

    def _case(self, node: shell.Case) -> None:
        variables = self.commands.variables
        self._at = node.word
        [value] = variables.tested([node.word])
        self.state.unread = {}
        arms = [([variables.word(pattern) for pattern in patterns], body) for patterns, body in node.arms]
        labels = " ".join(pattern.chars for patterns, _ in arms for pattern in patterns)
        if asked := self._release_case(node, value, arms):
            self._first_of(asked)
            return
        if value.is_known and UNKNOWN not in labels and not re.search(UNREAD_PATTERN, labels):
            chosen = (body for patterns, body in arms if any(fnmatchcase(value.chars, p.chars) for p in patterns))
            taken = next(chosen, shell.Sequence([]))
            for body in (body for _, body in arms if body is not taken):
                variables.note_skipped(body)
            self.run(taken)
            return

        # Halving keeps the recursion shallow however many arms there are.
        def among(choices: list[shell.Node]) -> None:
            if len(choices) == 1:
                self.run(choices[0])
            else:
                half = len(choices) // 2
                condition = conditions.undecided(f"{node.word.chars} {labels} {len(choices)} {self._steps}")
                self.branch(condition, lambda: among(choices[:half]), lambda: among(choices[half:]))

        has_default = any(pattern.chars == "*" for patterns, _ in arms for pattern in patterns)
        among([body for _, body in arms] + [shell.Sequence([])] * (not has_default or len(arms) == 1))

    def _release_case(
        self, node: shell.Case, value: Text, arms: list[tuple[list[Text], shell.Node]]
    ) -> list[tuple[Guard, shell.Node]]:
        """Each arm with its condition, if they all test the version of a toolkit."""
        found = [(arm_of_case(self.project, self.state, node.word, value, labels), body) for labels, body in arms[:20]]
        asked = [(condition, body) for condition, body in found if condition is not None]
        return asked if len(asked) == len(arms) and component_named(node.word.chars) else []

    def _first_of(self, arms: list[tuple[Guard, shell.Node]]) -> None:
        if arms:
            self.branch(arms[0][0], lambda: self.run(arms[0][1]), lambda: self._first_of(arms[1:]))

    def _for(self, node: shell.For) -> None:
        items = self.commands.variables.fields(node.words)
        is_known = all(item.is_known and not re.search(r"[*?{]", item.chars) for item in items)
        if not is_known or len(items) > _MOST_TURNS or self._steps > limits.STEPS // 10:
            self.state.variables[node.name] = Text.unknown(node.words[0].use)
            self.commands.variables.forget_assigned(node.body)
            self._loop_once(node.body)
            return
        for item in items:
            self.state.variables[node.name] = item
            self.state.unread = {}
            if not self._turn(node.body):
                return


def _only_fails(node: shell.Node) -> bool:
    if isinstance(node, shell.Sequence):
        return bool(node.items) and _only_fails(node.items[-1])
    if isinstance(node, shell.Chain):
        return _only_fails(node.links[-1][1] if node.links else node.first)
    words = [word.chars for word in node.words] if isinstance(node, shell.Simple) else []
    return words == ["false"] or (words[:1] == ["exit"] and words[1:] != ["0"])
