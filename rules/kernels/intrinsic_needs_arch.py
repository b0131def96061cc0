import re
from collections.abc import Iterable, Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding, links_to
from gpulint.engine.rule import rule
from gpulint.facts import cuda_api as facts
from gpulint.facts.cuda_api import Need
from gpulint.model import guard as g
from gpulint.model.cpp.assembly import KEYWORDS, assembly_in
from gpulint.model.cpp.builds import builds_of
from gpulint.model.cpp.compilations import CUDA, Compilation
from gpulint.model.cpp.files import CppFile, Site
from gpulint.model.cpp.units import Stage, Unit, pass_of, unit_of
from gpulint.model.project import Project
from gpulint.model.python.conditions import MAIN

from ._releases import BUILDS, joins_from

_JOINS = (*BUILDS, *joins_from(rb"arch|sm_|compute_"))
_NAMES = {*facts.INTRINSICS, *facts.OVERLOADS, *facts.UNMASKED, *KEYWORDS}


@rule("intrinsic-needs-arch", ERROR, joins=_JOINS)
def intrinsic_needs_arch(file: CppFile, project: Project) -> Iterator[Finding]:
    """A kernel uses an intrinsic or an instruction that one of its build's architectures lacks."""
    for compilation in builds_of(project).of(file) if file.words & _NAMES else ():
        if compilation.vendor != CUDA or not compilation.has_device_code:
            continue
        seen = set()
        yield from _on_declared_cards(file, compilation, project)
        for text, guard in sorted(compilation.architectures, key=lambda entry: entry.guard is not True):
            # A default that the user may replace counts. A list that depends on anything else is not known.
            if not all(re.match(r"(?i)free:.*arch", atom) for atom in g.atoms(guard)):
                continue
            unit = unit_of(project, pass_of(project, compilation, text.chars))
            for site, what, need in _lacking(file, unit):
                if site not in seen:
                    seen.add(site)
                    message = f"The build compiles this for sm_{text}, which has no {what}"
                    related = [*links_to(text, "this architecture"), *compilation.links]
                    advice = _advice(need) if need else f"Call `{site.chars}_sync`"
                    yield Finding(site.span, message, advice, None, related, ERROR if guard is True else WARNING)


def _on_declared_cards(file: CppFile, compilation: Compilation, project: Project) -> Iterator[Finding]:
    """Without a list, torch compiles an extension for the card that it sees."""
    cards = [card for card in project.options.gpus or () if card.component == CUDA]
    if not cards or not compilation.is_torch_extension:
        return
    is_always_built = g.atoms(compilation.guard) <= {g.GPU, g.NVIDIA, str(MAIN)}
    if (
        not is_always_built
        or compilation.given("(arch|gencode)")
        or not (compilation.build or builds_of(project).are_none)
    ):
        return
    seen = set()
    for card in cards:
        unit = unit_of(project, pass_of(project, compilation, card.target.removeprefix("sm_")))
        for site, what, need in _lacking(file, unit):
            if need and not need.majors and site not in seen:
                seen.add(site)
                message = (
                    f"The declared card {card} has no {what}, so a build for it fails unless it leaves this file out"
                )
                advice = f"Keep it behind `#if __CUDA_ARCH__ >= {need.oldest}0`"
                yield Finding(site.span, message, advice, None, compilation.links, WARNING)


def _lacking(file: CppFile, unit: Unit) -> Iterator[tuple[Site, str, Need | None]]:
    """A function that newer architectures dropped has no need."""

    def is_compiled(site: Site) -> bool:
        return unit.compiles(site) and not unit.defines(site)

    for site in file.uses(facts.INTRINSICS.keys()):
        is_use = site.after.startswith("::") if site.chars == "wmma" else True
        need = _unmet(unit, [facts.INTRINSICS[site.chars]])
        if need and is_use and is_compiled(site) and (site.chars != "wmma" or "mma.h" in unit.headers):
            yield site, f"`{site.chars}`", need
    for site in file.uses(facts.OVERLOADS.keys()):
        kind = unit.type_of(site.arguments[:1])
        need = _unmet(unit, facts.OVERLOADS[site.chars].get(kind, ()))
        # torch's headers add overloads of their own.
        is_cudas = need and not unit.overloads(site, kind) and not any("Atomic" in header for header in unit.headers)
        if is_cudas and unit.compiles(site):
            yield site, f"`{site.chars}` for `{kind}`", need
    for site in file.uses(facts.UNMASKED) if _number(unit) >= facts.UNMASKED_UNTIL else ():
        if site.call and unit.compiles(site, Stage.EMITTED) and not unit.defines(site):
            yield site, f"`{site.chars}` without a mask", None
    unmet = [(pattern, need) for pattern, needs in facts.INSTRUCTIONS.items() if (need := _unmet(unit, needs))]
    for statement in assembly_in(file) if unmet else ():
        for pattern, need in unmet:
            instruction = re.search(rf"(?<![\w.]){pattern}", statement.instructions)
            if instruction and unit.compiles(statement.site, Stage.EMITTED):
                yield statement.site, f"`{instruction[0].rstrip('._')}`", need


def _number(unit: Unit) -> int:
    return int(unit.run.architecture.rstrip("af"))


def _unmet(unit: Unit, needs: Iterable[Need]) -> Need | None:
    number, release = _number(unit), unit.run.release(CUDA)
    for need in needs:
        is_specific = unit.run.architecture[-1] in "af" and number // 10 in need.majors
        if (not need.until or () < release < need.until) and (not is_specific if need.majors else number < need.oldest):
            return need
    return None


def _advice(need: Need) -> str:
    if need.majors:
        return (
            f"Keep it behind `#ifdef __CUDA_ARCH_FEAT_SM{need.oldest}_ALL`, or build this file for {need.oldest}a only"
        )
    return f"Keep it behind `#if __CUDA_ARCH__ >= {need.oldest}0`, or drop the older architectures"
