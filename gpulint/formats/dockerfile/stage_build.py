"""Runs the instructions of one stage."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Mapping

from gpulint.files.spans import Link
from gpulint.files.tree import join
from gpulint.formats.dockerfile import copies
from gpulint.formats.dockerfile.arguments import GlobalArguments, pairs
from gpulint.formats.dockerfile.context import ignored_files, matching
from gpulint.formats.dockerfile.syntax import KEYWORDS, Instruction, shell_form, split_words
from gpulint.formats.expansion import HEREDOC, Dialect, Expander, Reference, note_uses
from gpulint.formats.shell.interpreter import Interpreter
from gpulint.formats.shell.state import State
from gpulint.model.environments import Environment
from gpulint.model.images.bases import environment_from, folder_of, variables_of
from gpulint.model.images.file_map import FileMap, Mount, absolute
from gpulint.model.images.references import Image, ImageRef, parse_image
from gpulint.model.images.stages import AbsentSource, BuiltStage, StageCopy, UndeclaredArg
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command, Context, Setting

# Stages that each copy the last one twice would otherwise double the list of files at every step.
_MOST_CARRIED = 200
_MACHINES = {
    "--platform=linux/amd64": "x86_64",
    "--platform=linux/arm64": "aarch64",
    "--platform=linux/arm64/v8": "aarch64",
}

_OPTIONS = r"CMAKE\w*_(ARGS|FLAGS|OPTS|OPTIONS)$"
_READS_CODE_IN = r"(^|[\s;&(])(source|\.|eval)\s+[\w/$~\"'.]"


class StageBuild:
    def __init__(
        self,
        project: Project,
        built: BuiltStage,
        start: StageBuild | Environment,
        arguments: GlobalArguments,
        earlier: Mapping[str, StageBuild],
        stage_names: Collection[str],
    ) -> None:
        self.project = project
        self.built = built
        self._arguments = arguments
        self._folder = built.call.folder or ""
        self._leaves_out = ignored_files(project, built.call.dockerfile, built.call.folder)
        self._earlier = earlier
        self._stage_names = stage_names
        self._escape = arguments.escape
        self._expand = Expander(self._lookup, project.note_use, Dialect(self._escape)).word
        self._instruction = built.instruction
        self.state: State = _first_state(start) if isinstance(start, Environment) else start.state.fork()
        self.variables: dict[str, Text] = {}
        self.has_posix_shell = True
        self.startup: dict[str, list[Text]] = {}
        self._inherited_steps: list[Instruction] = []
        if isinstance(start, StageBuild):
            self._inherit(start)
        assert self.state.environment
        self.state.environment = self._as_this_stage(self.state.environment)
        self.state.configuration = built.context.configuration
        self.state.unread = {}

    def _inherit(self, parent: StageBuild) -> None:
        self.variables, self.startup = dict(parent.variables), dict(parent.startup)
        self.has_posix_shell = parent.has_posix_shell
        self._inherited_steps = [step.trigger for step in parent.built.body if step.keyword == "ONBUILD"]
        if parent.built.call is self.built.call:
            self.built.arguments.update(parent.built.arguments)
            return
        # ARGs do not outlast a build.
        for name in parent.built.arguments - self.variables.keys():
            self.state.variables.pop(name, None)

    def _as_this_stage(self, start: Environment) -> Environment:
        built = self.built
        platforms = [self._arguments.expand(flag).chars for flag in built.instruction.flags]
        return start._replace(
            history=built,
            is_being_built=True,
            vendor=start.vendor or (built.call.vendor if built.ships else None),
            machine=next((_MACHINES[flag] for flag in platforms if flag in _MACHINES), start.machine),
        )

    def run(self) -> None:
        built = self.built
        for instruction in (*self._inherited_steps, *built.body):
            self._instruction = instruction
            self._step(instruction)
        built.context, built.variables, built.whereabouts = self.state.context(), self.variables, self.state.whereabouts
        built.command = (*self.startup.get("ENTRYPOINT", ()), *self.startup.get("CMD", ()))

    def _step(self, instruction: Instruction) -> None:
        keyword = instruction.keyword
        if keyword == "RUN":
            self._run(instruction)
        elif keyword == "ARG":
            self._declare(instruction)
        elif keyword == "ENV":
            # Every value on one line is expanded before any of them is set.
            for name, value in [(n, self._expand(v)) for n, v in pairs(instruction, self._escape) if v]:
                self.variables[name.chars] = value
                self._set(name, value, "env")
        elif keyword in ("COPY", "ADD"):
            self._copy(instruction)
        elif keyword == "WORKDIR":
            folder = self._expand(instruction.arguments)
            self.state.folder = absolute(self.state.folder, folder.chars) if folder.is_known else None
        elif keyword == "SHELL":
            self.has_posix_shell = not re.search(r"(?i)powershell|pwsh|\bcmd\b", instruction.arguments.chars)
        elif keyword in KEYWORDS:
            note_uses(instruction.arguments, self.state.variables, self.project.note_use)
            if keyword in ("CMD", "ENTRYPOINT"):
                self._set_startup(instruction)
        else:
            self.state.lose_track(instruction.span)

    def _set_startup(self, instruction: Instruction) -> None:
        has_own_cmd = any(step.keyword == "CMD" and step.span < instruction.span for step in self.built.body)
        if instruction.keyword == "ENTRYPOINT" and not has_own_cmd:
            self.startup.pop("CMD", None)
        words = instruction.exec_form()
        self.startup[instruction.keyword] = [instruction.arguments] if words is None else words

    def _lookup(self, reference: Reference) -> Text | None:
        self.state.unread.pop(reference.name, None)
        if reference.name not in self.state.variables:
            self._missing(reference)
        return self.state.variables.get(reference.name)

    def _missing(self, reference: Reference) -> None:
        name = reference.name
        declaration = self._arguments.declarations.get(name)
        if declaration and name not in self.built.arguments:
            value = self._arguments.values.get(name)
            use = Text.derived(f"${name}", reference.span)
            self.state.emit(
                self.project,
                UndeclaredArg(
                    self.state.context(), use, name, declaration, value, self._instruction, reference.has_default
                ),
            )

    def _missing_in_a_run(self, reference: Reference) -> Text | None:
        """Options that the step itself collects start empty on a bare image, unless other code is read in."""
        self._missing(reference)
        name, environment = reference.name, self.state.environment
        if reference.has_default or name in self.built.arguments or not re.search(_OPTIONS, name):
            return None
        code = self._instruction.arguments.chars
        is_own = re.search(rf"\b{name}=", code) and not re.search(_READS_CODE_IN, code)
        is_bare = environment and environment.base and environment.base.family in ("cuda", "plain")
        return Text.derived("", reference.span) if is_own and is_bare else None

    def _declare(self, instruction: Instruction) -> None:
        for name, default in pairs(instruction, self._escape):
            value = self._arguments.passed(name) or (self._expand(default) if default else None)
            if value is None and (outer := self._arguments.values.get(name.chars)):
                value = outer.through(Link(name.span, f"`{name.chars}` is taken into the stage here"))
            self.built.arguments.add(name.chars)
            earlier = self.variables.get(name.chars)
            if value and earlier and earlier.chars != value.chars:
                # BuildKit lets the later ARG win, and the classic builder the ENV.
                value = Text.unknown(name.span)
            if value:
                self._set(name, value, "arg")

    def _set(self, name: Text, value: Text, origin: str) -> None:
        state = self.state
        replaced = state.unread.get(name.chars) if origin == "env" else None
        setting = state.emit(
            self.project, Setting(state.context(), value, name.chars, name.span, origin, replaces=replaced)
        )
        state.variables[name.chars] = value
        state.exported.add(name.chars)
        if origin == "env":
            state.unread[name.chars] = setting

    def _run(self, instruction: Instruction) -> None:
        outer = self.state
        outer.unread = {}
        state = outer.fork()
        mounts = self._mount(instruction, state)
        state.files += mounts
        is_configured = state.has_pip_config
        shell = Interpreter(self.project, state, self._missing_in_a_run)
        heredocs = instruction.heredocs
        if not self.has_posix_shell or (self._escape == "`" and "\\" in instruction.arguments.chars):
            state.lose_track(instruction.span)
        elif words := instruction.exec_form():
            shell.run_words(words)
        elif heredocs and re.fullmatch(r"<<\S+", instruction.arguments.chars):
            if re.match(r"#!(?!.*sh\b)", heredocs[0].body.chars):
                state.lose_track(instruction.span)
            else:
                shell.run_code(heredocs[0].body)
        else:
            shell.run_code(self.project.once((shell_form, instruction.arguments), lambda: shell_form(instruction)))
        shell.finish()
        outer.environment = shell.state.environment
        # A configuration that was only mounted ends with the step.
        outer.has_pip_config |= shell.state.has_pip_config and not is_configured
        outer.files = tuple(mount for mount in shell.state.files if mount not in mounts)

    def _mount(self, instruction: Instruction, state: State) -> FileMap:
        mounts: list[Mount] = []
        for flag in (flag for flag in instruction.flags if flag.chars.startswith("--mount=")):
            given = (field.partition("=") for field in self._expand(flag[8:]).find_all("[^,]+"))
            fields = {name.chars: value for name, value in given if value}
            target = fields.get("target") or fields.get("dst") or fields.get("destination")
            at = absolute(self.state.folder, target.chars) if target else None
            state.note_written([target] if target else [])
            if variable := fields.get("env"):
                state.variables[variable.chars] = Text.unknown(flag.span)
                state.exported.add(variable.chars)
            if at is None or ("type" in fields and fields["type"].chars != "bind"):
                continue
            if re.search("cuda|rocm", at) and ("from" in fields or at.startswith(("/usr/", "/opt/"))):
                state.environment = state.environment and state.environment.with_system_unknown(flag.span)
            source = fields.get("source") or fields.get("src") or flag.rewritten(".")
            if origin := fields.get("from"):
                self._pulled(origin)
                mounts += (Mount(at, None), *self._carried_over(origin, [source], at, False))
            else:
                path = join(self._folder, source.chars.lstrip("/"))
                mounts.append(Mount(at, path, Link(flag.span, "mounted here"), self._leaves_out))
        return tuple(mounts)

    def _copy(self, instruction: Instruction) -> None:
        state = self.state
        words = [self._expand(w) for w in instruction.exec_form() or split_words(instruction.arguments, self._escape)]
        if len(words) < 2:
            return
        *sources, destination = words
        flags = [self._expand(flag) for flag in instruction.flags]
        if origin := next((flag[7:] for flag in flags if flag.chars.startswith("--from=")), None):
            self._copy_from(origin, sources, destination)
        stdin = None
        for heredoc in instruction.heredocs:
            expand = Expander(self._lookup, self.project.note_use, HEREDOC).word
            stdin = expand(heredoc.body) if heredoc.expands else heredoc.body
        keyword = Text.derived(
            instruction.keyword, instruction.span._replace(end=instruction.span.start + len(instruction.keyword))
        )
        arguments = (*flags, *words)
        state.emit(
            self.project,
            Command(
                state.context(), keyword, keyword.chars, arguments, {}, False, (destination,), stdin,
                whereabouts=state.whereabouts,
            ),
        )  # fmt: skip
        target = absolute(state.folder, destination.chars) if destination.is_known else None
        is_folder = destination.chars.endswith(("/", ".")) or len(sources) > 1
        if target and origin:
            state.files += self._carried_over(origin, sources, target, is_folder)
        elif target and any(flag.chars.startswith("--parents") for flag in flags):
            link = Link(instruction.span, "copied into the image here")
            state.files += (Mount(target, self._folder, link, self._leaves_out),)
        elif target:
            mounts = copies.copied(self.project.tree, self._folder, sources, target, is_folder)
            state.files += tuple(mount._replace(leaves_out=self._leaves_out) for mount in mounts)
        if target and re.match(r"/(usr|opt)/.*(cuda|nvcc)", target) and state.environment:
            state.environment = state.environment._replace(has_nvcc=state.environment.has_nvcc or None)
        if not origin:
            state.note_written([destination, *sources])
            self._note_absent(sources if not instruction.heredocs else [])

    def _note_absent(self, sources: list[Text]) -> None:
        tree, state = self.project.tree, self.state
        for source in sources if self.built.call.folder is not None else ():
            # A source cannot leave the context: `../a` is `a`.
            name = posixpath.normpath(f"/{source.value or ''}").lstrip("/")
            path = join(self._folder, name) if name else None
            if path and tree.has(path) and self._leaves_out and self._leaves_out(path):
                state.emit(self.project, AbsentSource(state.context(), source, path, is_ignored=True))
            elif path and not re.search(r"[*?[:]", name) and not matching(tree, self._folder, name):
                state.emit(self.project, AbsentSource(state.context(), source, path))

    def _carried_over(self, name: Text, sources: list[Text], target: str, is_folder: bool) -> FileMap:
        earlier = self._earlier.get(name.chars.lower())
        files = earlier.state.files if earlier else ()
        found = (copies.carried_over(self.project.tree, files, source, target, is_folder) for source in sources)
        return tuple(mount for mounts in found for mount in mounts)[-_MOST_CARRIED:]

    def _pulled(self, name: Text) -> Image | None:
        """The image that a `from` names, unless it names a stage."""
        is_stage = name.chars.lower() in self._stage_names or not re.search("[/:]", name.chars)
        image = None if is_stage else parse_image(name)
        if image:
            self.state.emit(
                self.project, ImageRef(Context(configuration=self.state.configuration), name, image, "copy")
            )
        return image

    def _copy_from(self, name: Text, sources: list[Text], destination: Text) -> None:
        state = self.state
        earlier = self._earlier.get(name.chars.lower())
        origin = (earlier and earlier.state.environment) or environment_from(
            self._pulled(name), self.project.options.images
        )
        copy = state.emit(self.project, StageCopy(state.context(), name, origin, tuple(sources), destination))
        assert state.environment
        state.environment = copies.after_copy(state.environment, copy)


def _first_state(environment: Environment) -> State:
    state = State(environment, files=(), folder=folder_of(environment))
    state.variables.update(variables_of(environment))
    state.exported.update(state.variables)
    return state
