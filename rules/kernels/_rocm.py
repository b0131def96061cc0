"""Judges a source by the ROCm builds that compile it, or that a port would add."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding
from gpulint.files.spans import Link, Span
from gpulint.model.cpp.builds import builds_of
from gpulint.model.cpp.compilations import ROCM
from gpulint.model.cpp.files import CppFile
from gpulint.model.cpp.units import Unit, units_of

from ._releases import BUILDS, joins_from

JOINS = (*BUILDS, *joins_from(rb"rocm"))
_MOST_NOTES = 4


def on_rocm(file: CppFile, find: Callable[[CppFile, Unit], Iterable[Finding]]) -> Iterator[Finding]:
    """`find` gives the severity WARNING to what compiles to wrong code. The first notes of a file are one finding."""
    project = file.project
    targets = project.options.targets
    if targets and ROCM not in targets:
        return
    notes: dict[Span, Finding] = {}
    graver = set()
    for compilation in builds_of(project).of(file):
        if compilation.vendor != ROCM:
            continue
        environment = compilation.environment
        chosen = environment and (environment.rocm or environment.vendor)
        links = [*compilation.links, *([Link(chosen.at.span, "built for ROCm here")] if chosen else [])]
        findings = (found for unit in units_of(project, compilation) for found in find(file, unit))
        is_grave = compilation.is_described or bool(targets)
        for finding in findings if is_grave else islice(findings, max(_MOST_NOTES - len(notes), 0)):
            finding = finding._replace(related=[*finding.related, *links])
            span = finding.at if isinstance(finding.at, Span) else finding.at.span
            if is_grave:
                graver.add(span)
                yield finding._replace(severity=(finding.severity or ERROR) if compilation.is_described else WARNING)
            else:
                notes.setdefault(span, finding)
    if places := sorted(notes.keys() - graver):
        first = notes[places[0]]
        others = [Link(span, notes[span].message) for span in places[1:]]
        yield first._replace(severity=NOTE, related=[*others, *first.related])
