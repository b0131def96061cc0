"""The ways in which a project is installed or built, and why none of them serves a card."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from gpulint.facts.cards import Card
from gpulint.facts.provenance import Version, dotted, version
from gpulint.model.architectures.compiled import Compiled, compiled_by_sources, compiled_in
from gpulint.model.architectures.coverage import Libraries, Part, Wheel, coverage_of, finished_environments
from gpulint.model.architectures.frameworks import (
    LikelyWheel,
    Minimum,
    OldCompiler,
    OldLibraries,
    libtorch_in,
    likely_wheel,
    minimums,
    old_compiler,
    old_libraries,
    torch_request,
)
from gpulint.model.architectures.spelling import TORCH
from gpulint.model.container_contents import contents_of
from gpulint.model.containers import Container
from gpulint.model.environments import Environment
from gpulint.model.packages.installs import Install
from gpulint.model.packages.torch_choice import DEFAULT, offers
from gpulint.model.project import Project
from gpulint.model.things import Command

Cause = Part | LikelyWheel | OldLibraries | OldCompiler | Minimum


class Way(NamedTuple):
    """All of the parts must have kernels for a card."""

    component: str
    parts: tuple[Cause, ...] = ()
    # It chooses no kernels, or is not for users, so it is no alternative to a way that lacks the card.
    is_aside: bool = False
    # A requirement that leaves in place whichever torch it admits.
    accepts: Install | None = None
    is_image: bool = False
    # For an image that starts bare and in which no framework is seen, its CUDA, or () if it has none.
    bare_toolkit: Version | None = None

    def lacking(self, target: str) -> list[Cause]:
        found = [part for part in self.parts if part.serves(target) is False]
        return [part for part in found if not isinstance(part, (OldLibraries, OldCompiler))] or found[:1]


class Verdict(NamedTuple):
    causes: Sequence[Cause] = ()
    # False if something that is aside may serve the card.
    is_sure: bool = True


def way_of(project: Project, environment: Environment) -> Way | None:
    coverage = coverage_of(project, environment)
    parts: list[Cause] = list(coverage.parts) if coverage else []
    if coverage is None and environment.history and environment.history.kind in ("script", "page"):
        parts += [part for part in compiled_in(project, [environment.history]) if part.lists[0].dialect == TORCH]
    if coverage is None or coverage.component == "cuda":
        has_wheel = any(isinstance(part, Wheel) for part in parts)
        words = [word for command in environment.things(Command) for word in command.arguments]
        wheel = None if has_wheel else likely_wheel(environment) or libtorch_in(words)
        parts += [part for part in (wheel, old_libraries(environment)) if part]
        if environment.base and environment.base.family == "ngc" and environment.cuda:
            is_ngcs = environment.torch is not None and environment.torch.is_from_base
            parts += [Libraries(environment.cuda.at, environment.cuda.version)] * is_ngcs
        codes = next((part.codes for part in parts if isinstance(part, (Wheel, LikelyWheel))), None)
        compiler = old_compiler(environment, codes, project) if codes else None
        parts += [*minimums(environment), *([compiler] if compiler else [])]
    if coverage is None and not parts:
        return None
    request, kind = torch_request(environment), environment.history.kind if environment.history else ""
    is_open = request and request.is_floating and all(offer.variant == DEFAULT for offer in offers(request))
    is_silent = request is None and environment.last_torch is None
    is_notebook = environment.history is not None and environment.history.path.endswith(".ipynb")
    is_aside = kind == "job" or is_notebook or (environment.is_host and is_silent and not parts)
    is_bare = is_silent and environment.base_is_bare and all(isinstance(part, Libraries) for part in parts)
    toolkit = environment.last_cuda
    return Way(
        coverage.component if coverage else "cuda",
        tuple(parts),
        is_aside,
        request if is_open and environment.is_host else None,
        not environment.is_host,
        (toolkit.version if toolkit else ()) if is_bare else None,
    )


def ways_to_install(project: Project) -> list[Way]:
    """A project that has no environment of its own for a GPU may still start an image from elsewhere."""
    ways = [way for each in finished_environments(project) if (way := way_of(project, each))]
    if any(not way.is_aside for way in ways):
        return ways
    started = (contents_of(each, project).environment for each in project.all(Container) if not each.build)
    return ways + [way for each in started if (way := way_of(project, each))]


def ways_to_build(project: Project) -> list[Way]:
    """A build with no list that is known does not make up for another's."""
    builds = compiled_by_sources(project)
    return [Way(parts[0].component if parts else "cuda", tuple(parts[:1]), not parts) for parts in builds]


def verdict(ways: Sequence[Way], card: Card) -> Verdict:
    own = [(way, way.lacking(card.target)) for way in ways if way.component == card.component]
    is_all_aside = all(way.is_aside for way, _ in own)
    causes = [cause for way, lacking in own if is_all_aside or not way.is_aside for cause in lacking[:1]]
    others = [way for way, lacking in own if not lacking]
    is_of_an_image = any(way.is_image and lacking for way, lacking in own if not way.is_aside)
    if any(is_all_aside or _may_stand_in(way, card, causes, is_of_an_image) for way in others):
        return Verdict()
    causes += [cause for way, lacking in own if lacking[:1] and lacking[0] in causes for cause in lacking[1:]]
    return Verdict(sorted(causes, key=lambda cause: bool(doubt(cause))), not others)


def _may_stand_in(way: Way, card: Card, causes: Sequence[Cause], is_for_an_image: bool) -> bool:
    """Whether a way that does not lack the card may be the one that is meant for it."""
    if way.is_aside or _takes_any(way.accepts, causes):
        return False
    if way.bare_toolkit is not None and card.component == "cuda":
        return way.bare_toolkit >= card.first_toolkit
    is_known = any(part.serves(card.target) and not doubt(part) for part in way.parts)
    return way.is_image or is_known or not is_for_an_image


def _takes_any(request: Install | None, causes: Sequence[Cause]) -> bool:
    """Whether an open requirement is content with a torch that lacks the card."""
    if request is None:
        return False
    wheels = [cause.release for cause in causes if isinstance(cause, (Wheel, LikelyWheel))]
    if wheels:
        return any(request.allows(dotted((*release, 0)[:3])) for release in wheels)
    return all(version(limit.version.chars) < (1, 7) for limit in request.limits) and not any(
        isinstance(cause, (Compiled, Libraries)) for cause in causes
    )


def doubt(cause: Cause) -> str:
    """The end of a message, if something may yet make it run."""
    if isinstance(cause, Minimum):
        return ", so the code must do without it there"
    if isinstance(cause, OldCompiler):
        return ", and refuses to build the project's extensions on that card, unless TORCH_CUDA_ARCH_LIST is set"
    if isinstance(cause, OldLibraries):
        return ", and builds of that age fail or hang there in spite of their PTX"
    return f", unless {cause.unless}" if isinstance(cause, (LikelyWheel, Compiled)) and cause.unless else ""
