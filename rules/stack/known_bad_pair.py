from __future__ import annotations

from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding, links_to
from gpulint.engine.rule import rule
from gpulint.facts import jax_extras
from gpulint.facts.provenance import dotted
from gpulint.model.compatibility import bounds, choices
from gpulint.model.compatibility.kernel_wheels import misfit_of
from gpulint.model.compatibility.lists import serves_gpu_work
from gpulint.model.compatibility.pairings import Meeting, meetings
from gpulint.model.packages.installs import Dependency, Install
from gpulint.model.project import Project

from ._repinning import hold_below, pin_to


@rule("known-bad-pair", ERROR, fix="unsafe")
def known_bad_pair(install: Install, project: Project) -> Iterator[Finding]:
    """Two packages are installed at releases that are known not to work together."""
    for meeting in meetings(project, install):
        yield _finding(project, meeting)


@known_bad_pair.also()
def _dependency(dependency: Dependency, project: Project) -> Iterator[Finding]:
    for meeting in meetings(project, dependency):
        yield _finding(project, meeting)


def _finding(project: Project, meeting: Meeting) -> Finding:
    pair, olds, (at, named, is_required) = meeting
    name, since = pair.newer.name, dotted(pair.newer.since)
    releases = f"from {since} until {dotted(pair.newer.below)}" if pair.newer.below else f"{since} or later"
    cause = "which is installed with it" if is_required else "which nothing here keeps out"
    can_bound = not is_required and name not in ("torch", "torchvision", "torchaudio")
    related = [link for old in olds for link in links_to(old.at, f"{old.name} is chosen here")]
    return Finding(
        at if named else olds[0].at,
        f"{olds[0].words} does not work with {name} {releases}, {cause}: {pair.effect}",
        f"Require `{name}<{since}`" + f", or move to a newer {olds[0].name}" * (pair.below is not None),
        hold_below(project, name, pair.newer.since, named, olds[0].install) if can_bound else None,
        related if named else [*related[1:], *links_to(at, f"this brings {name}")],
        # What shows only in use may be got round by whoever runs it.
        ERROR if is_required and not pair.met_by else WARNING,
    )


@known_bad_pair.also()
def _refused(install: Install, project: Project) -> Iterator[Finding]:
    for demand, other, rival in bounds.refusals(project, install):
        if serves_gpu_work(install.group):
            against = choices.described(other) + (f", which requires {rival.words}" if rival else "")
            yield Finding(
                install.text if isinstance(other, Dependency) else other.text,
                f"`{install.text}` requires {demand.words}, so it cannot be installed with {against}",
                "Move one of the two" if rival else f"Require `{demand.words}`, or use another {install.name}",
                related=links_to(other.text if isinstance(other, Dependency) else install.text, "the other side"),
                severity=NOTE if install.group.has_fallback else None,
            )


@known_bad_pair.also()
def _undone(install: Install) -> Iterator[Finding]:
    for demand, other, _ in bounds.undone(install):
        if serves_gpu_work(install.group):
            yield Finding(
                other.text,
                f"`{other.text}` comes after `{install.text}`, whose import fails without {demand.words}",
                f"Require `{demand.words}`, and install both in one command",
                related=links_to(install.text, "this checks the version when it is imported"),
            )


@known_bad_pair.also()
def _kernels(install: Install, project: Project) -> Iterator[Finding]:
    if misfit := misfit_of(project, install):
        yield Finding(
            install.text,
            f"`{install.text}` {misfit.words}",
            f"Use {install.name} {misfit.instead}",
            pin_to(install, misfit.instead),
            links_to(misfit.torch_at, "torch is chosen here"),
            ERROR if misfit.is_certain else WARNING,
        )


@known_bad_pair.also()
def _jax(jax: Install) -> Iterator[Finding]:
    release = choices.exact(jax) if jax.name == "jax" and choices.is_final(jax) else None
    for jaxlib in choices.beside(jax, "jaxlib")[-1:] if release else ():
        held = choices.exact(jaxlib)
        if not (release and held and jax_extras.refuses_jaxlib(release, held)):
            return
        # In a command of its own, such a jax brings the jaxlib that it needs.
        replaces_it = jax.group is not jaxlib.group and (jax.extras or release >= jax_extras.REQUIRES_JAXLIB_FROM)
        if choices.surely_meet(jax, jaxlib) and not replaces_it:
            yield Finding(
                jax.text,
                f"`{jax.text}` does not run with `{jaxlib.text}`",
                "Give both the same version",
                pin_to(jax, jax_extras.jax_for(held)),
                links_to(jaxlib.text, "jaxlib is chosen here"),
            )
