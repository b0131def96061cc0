from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from gpulint.engine.finding import WARNING, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import wheels
from gpulint.files.spans import Edit, Span
from gpulint.model.compatibility.gpu_users import is_cpu_build
from gpulint.model.compatibility.uses import may_be_used
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install
from gpulint.model.packages.markers import go_together
from gpulint.model.project import Project


@rule("cpu-package-shadows-gpu", WARNING, fix="unsafe")
def cpu_package_shadows_gpu(install: Install, project: Project) -> Iterator[Finding]:
    """A package for the CPU is installed beside its GPU build, and both write the same files."""
    builds = wheels.shadowed_by(install.name)
    if not (builds and install.is_python and install.group.changes_environment):
        return
    if install.name == "tensorflow" and not is_cpu_build(install):
        return
    present = install.environment.python_packages if install.environment else {}
    others = [other for name in builds for other in install.group.distinct(name)]
    others += [present[name] for name in builds if name in present]
    later = (
        other
        for other in history.installs_after(install, *builds)
        if other.environment
        and other.environment.python_packages.get(install.name) is install
        and other.group.changes_environment
    )
    gpu = next((other for other in chain(others, later) if go_together(install, other)), None)
    if gpu and gpu.group is not install.group and history.has_several_environments(install):
        return
    if gpu and may_be_used(project, gpu) and not any(history.is_uninstalled_later(one) for one in (install, gpu)):
        is_for_cpu = install.name in wheels.SHADOWS
        yield Finding(
            install.text,
            f"`{install.text}` and `{gpu.text}` write the same files, so "
            + ("the CPU build may replace the GPU build" if is_for_cpu else "each damages the other"),
            f"Keep only {gpu.name}, which also runs on the CPU" if is_for_cpu else "Keep only the one for your CUDA",
            unsafe_fix(f"Remove {install.name}", _removal(project, install, gpu) if is_for_cpu else None),
            links_to(gpu.text, "the GPU build" if is_for_cpu else "the other build"),
        )


def _removal(project: Project, install: Install, gpu: Install) -> list[Edit] | None:
    """Only where the GPU build stands in the same list, so that every reader of that list still gets one."""
    span = install.text.span
    is_same_list = (gpu.group, gpu.text.span.path, gpu.section) == (install.group, span.path, install.section)
    if not is_same_list or install.marker or gpu.marker or install.text.links:
        return None
    source = project.tree.source(span.path)
    start, end = source.line_start(span.start), source.line_end(span.end)
    before, rest = source.text[start : span.start], source.text[span.end : end]
    is_continued = source.text[:start].rstrip().endswith("\\")
    if re.fullmatch(r"""\s*(- )?["']?""", before):
        # A line of its own goes whole, unless that would join or cut a command.
        ending = r"""["']?\s*\\""" if is_continued else r"""["']?,?\s*(#.*)?"""
        is_alone = re.fullmatch(ending, rest.rstrip())
        return [Edit(Span(span.path, start, min(end + 1, len(source.text))), "")] if is_alone else None
    opening, closing = re.search(r""" ?(["']?)$""", before), re.match(r"""["']?,?""", rest)
    if not opening or not closing or opening[1] != closing[0].rstrip(","):
        return None
    return [Edit(Span(span.path, span.start - len(opening[0]), span.end + len(closing[0])), "")]
