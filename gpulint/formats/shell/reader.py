"""Shell code that runs outside an image build: scripts, workflow steps and recipes."""

from __future__ import annotations

import posixpath

from gpulint.formats.shell.interpreter import Interpreter
from gpulint.formats.shell.state import State
from gpulint.formats.shell.syntax import parse_script
from gpulint.formats.shell.unset_variables import unset_or_unknown
from gpulint.model.environments import Environment, begin
from gpulint.model.images.bases import environment_from
from gpulint.model.images.file_map import HOST_ROOT, ON_HOST
from gpulint.model.images.references import Image
from gpulint.model.names import path_guard
from gpulint.model.project import Project
from gpulint.model.text import Text


def host_state(
    project: Project,
    path: str,
    kind: str = "script",
    name: str = "",
    at: Text | None = None,
    image: Image | None = None,
) -> State:
    """A shell at the project's root, in an environment of its own, for code that is written in `path`."""
    start = environment_from(image, project.options.images) if image else Environment(is_host=True)
    state = State(begin(project, kind, name, at or Text.written("", path, 0), start), ON_HOST, HOST_ROOT)
    state.guard = path_guard(project.tree, path)
    return state


def read_script(project: Project, path: str) -> None:
    script = project.parsed(path, parse_script)
    if script is None:
        return
    text = project.tree.source(path).text
    state = host_state(project, path)
    own_path = posixpath.join(HOST_ROOT, path)
    state.other_folder = posixpath.dirname(own_path)
    state.variables["0"] = state.variables["BASH_SOURCE"] = Text.derived(own_path, project.tree.source(path).span(0, 0))
    interpreter = Interpreter(project, state, unset_or_unknown(project, path))
    interpreter.note_error(script, text)
    interpreter.run(script.body)
    interpreter.run_uncalled_functions(script.body)
    interpreter.finish()
