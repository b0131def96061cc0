"""Runs one leg of one job of a GitHub workflow."""

from __future__ import annotations

import re
from collections.abc import Mapping

from gpulint.files.spans import Span
from gpulint.formats.docker_cli import with_options
from gpulint.formats.expansion import note_uses
from gpulint.formats.jobs import export, pull, run_shell, start_job
from gpulint.formats.shell import conditions
from gpulint.formats.shell.idle import only_looks
from gpulint.formats.shell.state import State
from gpulint.formats.workflow import expressions, values
from gpulint.formats.workflow.actions import run_action
from gpulint.formats.workflow.matrix import Leg, fields_of
from gpulint.formats.workflow.powershell import as_shell
from gpulint.formats.workflow.values import Value
from gpulint.formats.yaml.entries import Entry, entries, strings
from gpulint.formats.yaml.syntax import Node
from gpulint.model import guard as g
from gpulint.model.containers import Container
from gpulint.model.images.file_map import HOST_ROOT, absolute
from gpulint.model.images.references import parse_image
from gpulint.model.jobs import ActionStep
from gpulint.model.names import scope_guard
from gpulint.model.project import Project
from gpulint.model.text import UNKNOWN, Text
from gpulint.model.things import Command, Context

_ENVIRONMENT_FILE = "/dev/github-env"


class Job:
    """`leg` is None if the matrix is not known. An input that is not among `inputs` is unknown."""

    def __init__(
        self, project: Project, workflow: Node, job: Node, leg: Leg | None, inputs: Mapping[str, Value]
    ) -> None:
        self._project = project
        self._workflow = workflow
        self._job = job
        self._leg = leg
        self._inputs = inputs
        self._variables: Mapping[str, Text] = {}
        self._defaults = job["defaults"]["run"], workflow["defaults"]["run"]
        self._label = ""
        self._runner: list[Text] = []

    def _use(self, path: tuple[str, ...], span: Span) -> Value:
        value = self._lookup(path, span)
        if value is None:
            return values.unknown(span)
        self._project.note_use(value.text, span)
        return value

    def _lookup(self, path: tuple[str, ...], span: Span) -> Value | None:
        match path:
            case ["env", name]:
                found = (values.string(value) for key, value in self._variables.items() if key.lower() == name)
                return next(found, None)
            case ["inputs", name]:
                return self._inputs.get(name)
            case ["github", "workspace"]:
                return values.string(Text.derived(HOST_ROOT, span))
            case ["matrix", name, *keys] if self._leg is not None and "*" not in keys:
                node = self._leg.get(name)
                for key in keys:
                    node = fields_of(node).get(key) if node and not values.is_computed(node) else node
                return values.null(span) if node is None else values.value_of(node)
        return None

    def _expand(self, written: Text) -> Text:
        return expressions.expand(self._use, written)

    def _text(self, node: Node) -> Text | None:
        written = node.text
        return self._expand(written) if written else None

    def given(self, owner: Node) -> dict[str, Value]:
        """What a step passes to its action, or a job to the workflow that it calls."""
        return {
            name: expressions.evaluate(self._use, written) if "${{" in written.chars else values.value_of(node)
            for name, node in fields_of(owner["with"]).items()
            if (written := node.text)
        }

    def run(self, at: Text, label: str, configuration: str) -> None:
        job, own = self._job, self._job["container"]
        if (test := job["if"].text) and expressions.holds(self._use, test) is False:
            return
        self._label, runs_on = label, job["runs-on"]
        self._runner = [self._expand(text) for node in (runs_on, *runs_on.fields.values()) for text in strings(node)]
        for service in job["services"].fields.values():
            self._start_container(service, configuration)
        image = self._start_container(own, configuration)
        state = start_job(self._project, label.rpartition(", job ")[2], at, image, configuration)
        self._variables = state.variables
        state.guard = g.all_of(state.guard, scope_guard(" ".join(text.chars for text in self._runner)))
        state.variables["GITHUB_WORKSPACE"] = Text.derived(HOST_ROOT, job.span.at_start())
        state.variables["GITHUB_ENV"] = Text.derived(_ENVIRONMENT_FILE, job.span.at_start())
        for table in (own["env"], self._workflow["env"], job["env"]):
            export(self._project, state, entries(table, self._expand))
        for step in job["steps"]:
            self._step(state, step)
        state.end()

    def _start_container(self, node: Node, configuration: str) -> Text | None:
        written = self._text(node["image"] or node)
        pull(self._project, written, configuration)
        if written and (options := self._text(node["options"])):
            context, volumes = Context(configuration=configuration), tuple(strings(node["volumes"]))
            started = Container(context, written, "workflow", parse_image(written), volumes=volumes)
            self._project.add(with_options(self._project, started, list(options.find_all(r"""[^\s"']+"""))))
        return written

    def _step(self, outer: State, step: Node) -> None:
        self._variables = outer.variables
        test = step["if"].text
        runs = expressions.holds(self._use, test) if test else True
        if runs is False:
            return
        state = outer.fork()
        self._variables = state.variables
        if runs is None and test:
            state.guard, state.is_undecided = g.all_of(state.guard, conditions.undecided(test.chars)), True
        if table := step["env"]:
            export(self._project, state, entries(table, self._expand))
        if code := self._text(step["run"]):
            state = self._run_code(outer, state, code, step)
        elif action := step["uses"].text:
            inputs = {name: value.text for name, value in self.given(step).items()}
            runner = self._runner[0] if len(self._runner) == 1 and not self._job["container"] else None
            used = state.emit(self._project, ActionStep(state.context(), action, inputs, runner))
            run_action(self._project, state, used, self._label)
        if outer.environment and state.environment:
            outer.environment = state.environment if runs else state.environment.merged(outer.environment, step.span)
        outer.files, outer.has_pip_config = state.files, state.has_pip_config

    def _setting(self, step: Node, key: str) -> str | None:
        texts = (self._text(owner[key]) for owner in (step, *self._defaults) if key in owner.fields)
        return next((text.chars for text in texts if text), None)

    def _run_code(self, outer: State, state: State, code: Text, step: Node) -> State:
        if only_looks(code.chars) and not self._project.options.reads_everything:
            note_uses(code, state.variables, self._project.note_use)
            return state
        exports = list(code.find_all(r"(\w+)(?:=|<<)", 1)) if "GITHUB_ENV" in code.chars else []
        outer.variables |= {name.chars: Text.unknown(name.use) for name in exports}
        outer.exported |= {name.chars for name in exports}
        is_windows = any("windows" in label.chars.lower() for label in self._runner)
        shell = self._setting(step, "shell") or ("pwsh" if is_windows else "bash")
        is_linux = any(label.chars.startswith("ubuntu") for label in self._runner)
        if plain := as_shell(code) if shell == "pwsh" and is_linux else None:
            code = plain
        elif not re.match(r"(ba)?sh\b", shell):
            state.lose_track(step.span)
            return state
        folder = self._setting(step, "working-directory") or "."
        state.folder = None if UNKNOWN in folder else absolute(HOST_ROOT, folder)
        known = len(self._project.all(Command))
        state = run_shell(self._project, state, [code], may_fail=step["continue-on-error"].string == "true")
        for command in self._project.all(Command)[known:] if exports else ():
            self._note_export(outer, command)
        return state

    def _note_export(self, outer: State, command: Command) -> None:
        """`echo NAME=value >> $GITHUB_ENV` sets a variable for the later steps."""
        is_export = command.program == "echo" and any(file.chars == _ENVIRONMENT_FILE for file in command.outputs)
        if is_export and len(command.arguments) == 1 and re.match(r"\w+=", command.words[0]):
            entry = Entry(*command.arguments[0].partition("="))
            entry.setting(self._project, command.context)
            is_sure = entry.value and command.guard == outer.guard
            outer.variables[entry.name.chars] = entry.value if is_sure and entry.value else Text.unknown(entry.name.use)
