"""Calls rules on things, and settles what they report."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from gpulint.engine.finding import NOTE, SEVERITIES, WARNING, Crash, Finding, Result
from gpulint.engine.rule import Check, Rule
from gpulint.files.spans import Link, Span
from gpulint.model.guard import Guard, can_run


class Verdicts(NamedTuple):
    """The things that one check was shown, and by their positions what it said. Of most it says nothing."""

    things: Sequence[Any]
    said: dict[int, list[Result]]

    @property
    def results(self) -> list[Result]:
        return [result for results in self.said.values() for result in results]


def run_check(
    rule: Rule,
    check: Check,
    things: Sequence[Any],
    project: Any,
    targets: tuple[str, ...],
    crashes: list[Crash],
    positions: Iterable[int] | None = None,
) -> Verdicts:
    """With `positions`, the check is known to say nothing of the other things."""
    said: dict[int, list[Result]] = {}
    run, wants_project = check.run, check.wants_project
    for position in range(len(things)) if positions is None else positions:
        thing = things[position]
        try:
            for finding in run(thing, project) if wants_project else run(thing):
                if result := _settle(rule, finding, thing, targets):
                    said.setdefault(position, []).append(result)
        except Exception as error:
            crashes.append(Crash.of(f"rule {rule.name}", thing.path, error))
    return Verdicts(things, said)


def _settle(rule: Rule, finding: Finding, thing: Any, targets: tuple[str, ...]) -> Result | None:
    severity: str | None = finding.severity or rule.severity
    if rule.breaks:
        guard = thing.guard if finding.guard is None else finding.guard
        on_targets = _severity_on(targets, finding.breaks or rule.breaks, guard)
        severity = NOTE if on_targets and severity == NOTE and not targets else on_targets
    if severity is None:
        return None
    span, links = (finding.at, ()) if isinstance(finding.at, Span) else (finding.at.span, finding.at.links)
    context = getattr(thing, "context", None)
    related = _distinct(span, (*links, *finding.related, *(context.trail if context else ())))
    configurations = (context.configuration,) if context and context.configuration else ()
    return Result(rule.name, severity, finding.message, finding.help, span, related, finding.fix, configurations)


def _severity_on(targets: tuple[str, ...], breaks: tuple[str, ...], guard: Guard) -> str | None:
    broken = [target for target in breaks if (not targets or target in targets) and can_run(guard, target)]
    if not broken:
        return None
    return WARNING if targets or "rocm" in broken else NOTE


def _distinct(span: Span, links: Iterable[Link]) -> tuple[Link, ...]:
    by_span: dict[Span, Link] = {}
    for link in links:
        by_span.setdefault(link.span, link)
    by_span.pop(span, None)
    return tuple(by_span.values())


def merge(results: Iterable[Result]) -> list[Result]:
    """One result for each rule and primary span, with the highest severity and every configuration."""
    groups: dict[tuple[Span, str], list[Result]] = {}
    for result in results:
        groups.setdefault((result.span, result.rule), []).append(result)
    return [_merge_group(groups[key]) for key in sorted(groups)]


def _merge_group(group: list[Result]) -> Result:
    if len(group) == 1:
        return group[0]
    group.sort(key=lambda r: (SEVERITIES.index(r.severity), r.configurations, r.message, r.related))
    first = group[0]
    edits = {result.fix and tuple(edit[:2] for edit in result.fix.edits) for result in group}
    return first._replace(
        related=_distinct(first.span, (link for result in group for link in result.related)),
        fix=first.fix if len(edits) == 1 else None,
        configurations=tuple(sorted({name for result in group for name in result.configurations})),
    )
