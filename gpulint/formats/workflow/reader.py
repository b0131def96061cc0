"""GitHub workflows and composite actions: which legs of which jobs are worth running."""

from __future__ import annotations

import re
from collections.abc import Mapping

from gpulint.files.limits import Unreadable
from gpulint.files.tree import join
from gpulint.formats import registry
from gpulint.formats.workflow import values
from gpulint.formats.workflow.actions import FOLLOWED
from gpulint.formats.workflow.job import Job
from gpulint.formats.workflow.matrix import Leg, fields_of, legs_of
from gpulint.formats.workflow.values import Value
from gpulint.formats.yaml.documents import documents_of
from gpulint.formats.yaml.syntax import Node
from gpulint.model.project import Project
from gpulint.model.text import Text

_FOLDER = ".github/workflows"
# GitHub's own limit.
_MOST_NESTED_WORKFLOWS = 10
_GPU_VERSION = r"(?i)(cuda|cudnn|rocm|torch|nvidia).*\d|\bcu\d"


def read_workflow(project: Project, path: str) -> None:
    if path in project.reached:
        return
    project.reached.add(path)
    for workflow in documents_of(project, path):
        _run_jobs(project, workflow, list(workflow["jobs"].fields.values()) or [workflow["runs"]], {}, ())
    if b"workflow_call" in project.tree.peek(path):
        # Its findings depend on its callers, also when it is the only file that is checked.
        for other in project.once(_workflows, lambda: _workflows(project)):
            if f"./{path}".encode() in project.tree.peek(other):
                read_workflow(project, other)


def _workflows(project: Project) -> list[str]:
    return [path for path in project.paths if path.rpartition("/")[0] == _FOLDER]


def _run_jobs(
    project: Project, workflow: Node, jobs: list[Node], inputs: Mapping[str, Value], callers: tuple[str, ...]
) -> None:
    for node in jobs:
        name = node.key or Text.unknown(node.span)
        for leg in _distinct_legs(project, node):
            shown = ", ".join(f"{key}={value.string}" for key, value in (leg or {}).items() if value.string)
            label = f"{workflow.source.path}, job {name}" + (f" ({shown[:120]})" if shown else "")
            job = Job(project, workflow, node, leg, inputs)
            if node["uses"]:
                _call(project, node["uses"].string or "", job.given(node), (*callers, label))
            else:
                job.run(name, ", ".join([*callers[:1], label]), callers[0] if callers else label if shown else "")


def _call(project: Project, target: str, given: dict[str, Value], callers: tuple[str, ...]) -> None:
    """A reusable workflow is also read on its own, so a call adds only the jobs that it gives a GPU version."""
    telling = [re.escape(name) for name, value in given.items() if re.search(_GPU_VERSION, f"{name} {value.text}")]
    if not telling or not target.startswith("./") or len(callers) > _MOST_NESTED_WORKFLOWS:
        return
    done: set[object] = project.once(_call, set)
    key = (target, *((name, value.text.chars, value.text.span) for name, value in given.items()))
    for workflow in documents_of(project, join("", target) or "") if key not in done else ():
        done.add(key)
        use = rf"inputs\.({'|'.join(telling)})\b"
        jobs = [job for job in workflow["jobs"].fields.values() if re.search(use, _text_of(job, workflow["env"]))]
        declared = fields_of(workflow["on"]["workflow_call"]["inputs"])
        defaults = {name: values.value_of(node["default"]) for name, node in declared.items()}
        _run_jobs(project, workflow, jobs, defaults | given, callers)


def _text_of(*nodes: Node) -> str:
    return " ".join([inner.string or "" for node in nodes if node for inner in node.walk()]).lower()


def _distinct_legs(project: Project, job: Node) -> list[Leg | None]:
    """Legs that differ in nothing that is read are one, in which the other values are unknown."""
    try:
        legs = legs_of(job["strategy"]["matrix"], project.note_use)
    except Unreadable as error:
        project.note_cut_short(job["strategy"]["matrix"].span.at_start(), error.cause)
        legs = None
    if not legs:
        return [None]
    read = _keys_read(job, legs) if any(legs) else set()
    unread = Node(job.source, job.span)
    others = {key: unread for leg in legs for key in leg if key not in read}
    distinct = {frozenset((key, value.span) for key, value in leg.items() if key in read): leg for leg in legs}
    return [leg | others for leg in distinct.values()]


def _keys_read(job: Node, legs: list[Leg]) -> set[str]:
    def keys_in(*nodes: Node) -> set[str]:
        return set(re.findall(r"matrix(?:\.|\[')([\w-]+)", _text_of(*nodes)))

    def matters(text: str) -> bool:
        return "github_env" in text or registry.SHELL.may_matter(text.encode("ascii", "replace"))

    read = keys_in(*(job[key] for key in ("runs-on", "container", "services", "env", "defaults", "with")))
    for step in job["steps"]:
        read |= keys_in(step["if"], step["env"], step["shell"], step["working-directory"])
        read |= keys_in(step["with"]) if re.match(FOLLOWED, step["uses"].string or "") else set()
        keys = keys_in(step["run"])
        given = (leg[key] for leg in legs for key in sorted(keys) if key in leg)
        if keys - read and matters(_text_of(step["run"], *given)):
            read |= keys
    return read
