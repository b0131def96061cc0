"""The nearest move that works for one unit."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

from gpulint.facts import wheels
from gpulint.facts.cards import Card
from gpulint.facts.provenance import dotted
from gpulint.files.spans import Edit
from gpulint.fixes.upgrade.cards import is_served, toolkit_has
from gpulint.fixes.upgrade.changes import CannotMove, Change
from gpulint.fixes.upgrade.following import changes_for
from gpulint.fixes.upgrade.goals import TITLES, Goal, Target
from gpulint.fixes.upgrade.holdings import held_toolkit, held_torch, is_from_pypi
from gpulint.fixes.upgrade.images import new_system, rolls_with
from gpulint.fixes.upgrade.targets import targets_for
from gpulint.fixes.upgrade.units import Unit, is_on_pytorchs_channel, variants_of
from gpulint.model.images.references import AMD, NVIDIA
from gpulint.model.own_images import is_local
from gpulint.model.project import Project


class Move(NamedTuple):
    """With an `obstacle` the unit stays. With neither that nor changes, it is there already."""

    unit: Unit
    target: Target | None = None
    changes: tuple[Change, ...] = ()
    obstacle: CannotMove | None = None
    # It stays on purpose, or may be there already.
    is_no_fault: bool = False

    @property
    def title(self) -> str:
        """Such as "Dockerfile: CUDA 12.1 to 13.0, torch 2.4.1 to 2.9.1"."""
        target = self.target or Target(Goal(), "")
        steps = (
            (target.component, held_toolkit(self.unit, target.component)[:2], target.toolkit[:2]),
            ("torch", held_torch(self.unit, target.component), target.torch),
        )
        moved = (
            f"{TITLES[name]} {dotted(old)} to {dotted(new)}" for name, old, new in steps if old and new and old != new
        )
        return ": ".join(filter(None, (self.unit.title, ", ".join(moved))))

    @property
    def edits(self) -> list[Edit]:
        return [edit for change in self.changes for edit in change.edits or ()]


def move_of(unit: Unit, goal: Goal, project: Project) -> Move | None:
    """The nearest move that works, for this unit alone. None if the goal does not concern it."""
    components = _components(unit)
    card = goal.card if goal.card and goal.card.component in components else None
    component = next(filter(goal.asks_for, components), None)
    is_torch_asked = goal.torch and any(
        held_torch(unit, one) or any(map(variants_of, unit.torches)) for one in (*components, "")
    )
    if component is None and not is_torch_asked:
        return _unknown_image(unit, goal, project)
    component = component or next(iter(components), "")
    goal = goal._replace(card=card, torch=goal.torch if is_torch_asked else ())
    if card and not goal.toolkit(component) and not goal.torch and _has_kernels(unit, card, project):
        return Move(unit)
    targets = _in_order(targets_for(unit, component, goal), unit, project)
    if not targets:
        return Move(unit, obstacle=_no_torch(unit, component, goal))
    move = _first_that_works(unit, targets, project)
    # A far toolkit may work only because it brings a newer distribution, which a nearer one has too.
    far = move.target
    if far and far != targets[0] and (systems := [new for image in unit.images if (new := new_system(image, far))]):
        nearer = (target._replace(system=systems[0]) for target in targets[: targets.index(far)])
        return _first_that_works(unit, [*nearer, far], project)
    return move


def _first_that_works(unit: Unit, targets: list[Target], project: Project) -> Move:
    first = None
    for target in targets:
        try:
            return Move(unit, target, tuple(changes_for(unit, target, project)))
        except CannotMove as obstacle:
            first = first or obstacle
    return Move(unit, obstacle=first)


def _in_order(targets: Iterable[Target], unit: Unit, project: Project) -> list[Target]:
    """Last come those that lose a card which the project declares, and before them those with an older torch."""
    held = cache(partial(held_torch, unit))

    def cost(target: Target) -> tuple[bool, bool]:
        declared = (card for card in project.options.gpus if card.component == target.component)
        return not all(map(target.serves, declared)), target.torch[:2] < held(target.component)[:2]

    return sorted(targets, key=cost)


def _unknown_image(unit: Unit, goal: Goal, project: Project) -> Move | None:
    for component, vendor in (("cuda", NVIDIA), ("rocm", AMD)):
        for image in unit.images if goal.asks_for(component) else ():
            if (
                image.vendor == vendor
                and image.text.is_known
                and not image.is_a_cluster_tool
                and not is_local(project, image)
            ):
                reason = f"it is not known which {TITLES[component]} `{image.text}` holds"
                way_out = "Choose its tag by hand, or say under `images` which public image it equals"
                return Move(unit, obstacle=CannotMove(image.text, reason, way_out), is_no_fault=True)
    return None


def _components(unit: Unit) -> list[str]:
    """Whose toolkit it holds, by name or inside its wheels."""
    if any(image.is_for_jetson for image in unit.images):
        return []
    rolling = {rolls_with(image) for image in unit.images}
    if named := [component for component in ("cuda", "rocm") if unit.named(component) or component in rolling]:
        return named
    if unit.other_device or any(map(variants_of, unit.torches)) or any(image.vendor == AMD for image in unit.images):
        return []
    # Elsewhere than in an image for GPUs or a file of its own, TensorFlow is most often there for the CPU.
    frameworks = (install for install in unit.installs if install.is_python and install.name in wheels.BUILDS)
    has_framework = any("gpu" in one.name or one.extras or not one.group.command for one in frameworks)
    has_image = any(image.family == "tensorflow" and image.is_for_gpus for image in unit.images)
    return ["cuda"] if has_framework or has_image or is_from_pypi(unit, "cuda") else []


def _has_kernels(unit: Unit, card: Card, project: Project) -> bool:
    held = held_toolkit(unit, card.component)
    has_torch = unit.torches or unit.named("torch")
    return is_served(unit, card, project) or not held or (not has_torch and toolkit_has(held, card))


def _no_torch(unit: Unit, component: str, goal: Goal) -> CannotMove:
    at = unit.torches[0].text if unit.torches else unit.images[0].text if unit.images else unit.things[0].text
    torch = f"torch {dotted(goal.torch)}" if goal.torch else "torch"
    needs = [f"{TITLES[component]} {dotted(goal.toolkit(component))}"] if component and goal.toolkit(component) else []
    needs += [goal.card.name] if goal.card else []
    wanted = f" for {' and '.join(needs)}" if needs else ""
    if on_conda := [install for install in unit.torches if install.manager == "conda"]:
        is_known = all(map(is_on_pytorchs_channel, on_conda))
        reason = (
            f"conda's pytorch channel has no {torch}{wanted}" if is_known else "this channel's builds are not known"
        )
        return CannotMove(on_conda[0].text, reason, "Install torch with pip or move it by hand, and upgrade again")
    return CannotMove(at, f"no {'build' if unit.torches else 'image'} of {torch}{wanted} is known")
