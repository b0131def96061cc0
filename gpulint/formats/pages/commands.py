"""A block of shell commands in a page."""

from __future__ import annotations

import posixpath
import re

from gpulint.files.source import Source
from gpulint.files.spans import Span
from gpulint.formats import registry
from gpulint.formats.pages.placeholders import with_unknowns
from gpulint.formats.shell import syntax as shell
from gpulint.formats.shell.interpreter import Interpreter
from gpulint.formats.shell.reader import host_state
from gpulint.formats.shell.state import State
from gpulint.model.environments import begin
from gpulint.model.images.file_map import HOST_ROOT, Mount
from gpulint.model.packages.pythons import choosing
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command

_PROMPT = r"(?:\([\w.-]+\) ?)?(?:[\w.-]+@\S*)?[$%] +"
_CONTINUED_LINE = r"(?:.*\\\n)*.*\n?"
_GETS_TORCH = (r"pytorch\.org", r"install .*torch", r"pip config")
# Each starts with fixed text, which is found fast.
_MAKE_AN_ENVIRONMENT = (
    *(r"conda (?:env )?create", r"mamba (?:env )?create", r"-m venv", r"uv (?:venv|sync)"),
    *(r"virtualenv", r"docker (?:run|exec)"),
)
_INSTALLS_TORCH = r"install (?:.|(?<=\\)\n)*?(?<![\w/.-])(?<!-c )(?:py)?torch(?![\w-])"
_INSTALLS_A_LIST = r"install .*-r "
_ONLY_SETS_UP = r"(?:conda|mamba) create [^\n`]*python==?(3\.[\d.]+)(?=[^`]*activate)(?:(?!install)[^`]){0,400}```"
_READ_ON_THEIR_OWN = (registry.SHELL, registry.CMAKE, registry.MAKEFILE)


def read_commands(project: Project, source: Source, span: Span, sees_dockerfiles: bool = False) -> None:
    block = Text.written(source.text[span.start : span.end], source.path, span.start)
    script = shell.parse_leniently(with_unknowns(_typed(block)))
    # The state after the first of the two steps that make the page's one environment.
    halfway: list[State] = project.once((read_commands, source.path), list)
    is_a_step = _is_one_of_two_steps(project, source, span)
    state = halfway.pop() if is_a_step and halfway else host_state(project, source.path, "page", at=block.strip()[:0])
    is_continued = any(state.environment.things(Command)) if state.environment else False
    hidden = _READ_ON_THEIR_OWN if sees_dockerfiles else (*_READ_ON_THEIR_OWN, registry.DOCKERFILE)
    state.files = (Mount(HOST_ROOT, "", leaves_out=lambda path: project.tree.kind(path) in hidden),)
    state.folder, state.other_folder = posixpath.dirname(f"{HOST_ROOT}/{source.path}"), HOST_ROOT
    # A page that tells elsewhere how to get torch may mean that to be done first.
    rest = source.text[: span.start] + source.text[span.end :]
    state.has_pip_config = "pytorch.org" not in block.chars and any(re.search(way, rest) for way in _GETS_TORCH)
    if state.environment and not is_continued and (python := _python_set_up(source, span)):
        state.environment = choosing(state.environment, python)
    interpreter = Interpreter(project, state, lambda reference: None)
    # For each package, the state before it was installed.
    before: dict[str, State] = {}
    has_alternatives = False
    for statement in script.body.items if isinstance(script.body, shell.Sequence) else [script.body]:
        packages = _packages(statement)
        if repeated := next((name for name in before if name in packages), None):
            # A block that installs one package twice offers alternatives.
            interpreter.state.end()
            interpreter.state = _branch(project, before[repeated], packages[repeated])
            before, has_alternatives = {}, True
        before |= {name: interpreter.state.fork() for name in packages if name not in before}
        interpreter.state.unread = {}
        interpreter.run(statement)
    interpreter.finish()
    if is_a_step and not is_continued and not has_alternatives and not interpreter.state.left_by:
        halfway.append(interpreter.state.fork())


def _is_one_of_two_steps(project: Project, source: Source, span: Span) -> bool:
    """Whether it holds the page's only install of torch, or its only install of a list that leaves torch to that."""
    steps = [
        [found.start() for found in re.finditer(step, source.text)] for step in (_INSTALLS_TORCH, _INSTALLS_A_LIST)
    ]
    if any(len(starts) != 1 for starts in steps) or _environments_made(source) > 1:
        return False
    lists = project.tree.of_kind(project.paths, registry.REQUIREMENTS)
    is_one = sum(span.start <= starts[0] < span.end for starts in steps) == 1
    return is_one and not any(project.mentions(path, rb"(?m)^torch\w* *(==|~=|<|@)") for path in lists)


def _python_set_up(source: Source, span: Span) -> Text | None:
    """The Python of the page's only environment, if an earlier block does nothing but make and enter that."""
    if " create " not in source.text or _environments_made(source) != 1:
        return None
    made = re.search(_ONLY_SETS_UP, source.text[: span.start])
    return Text.written(made[1], source.path, made.start(1)) if made else None


def _environments_made(source: Source) -> int:
    return sum(len(re.findall(way, source.text)) for way in _MAKE_AN_ENVIRONMENT)


def _typed(block: Text) -> Text:
    """Where lines have prompts, the others are output."""
    prompt = _PROMPT if re.search(rf"(?m)^[ \t>]*{_PROMPT}\w", block.chars) else "[!%]?"
    return Text.join([block[:0], *block.find_all(rf"(?m)^[ \t>]*{prompt}({_CONTINUED_LINE})", 1)])


def _packages(statement: shell.Node) -> dict[str, Text]:
    """What it installs, by the name that all builds of a package share."""
    found = {}
    for command in (node for node in shell.parts_of(statement) if isinstance(node, shell.Simple)):
        words = [word.chars for word in command.words]
        verb = next((at for at, word in enumerate(words) if word in ("install", "add", "create", "sync")), len(words))
        for word in command.words[verb + 1 :] if words[verb : verb + 1] != ["sync"] else command.words[verb:]:
            name = re.match(r"""["']?(?:py(?=torch))?([A-Za-z.]\w*|\.)""", word.chars)
            if name:
                found[name[1].lower()] = word
    return found


def _branch(project: Project, start: State, at: Text) -> State:
    state = start.fork()
    assert state.environment
    state.environment = begin(project, "page", "", at, state.environment)
    return state
