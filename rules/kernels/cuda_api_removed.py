import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, Finding, safe_fix, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import cuda_api as facts
from gpulint.model.cpp.files import CppFile, Site
from gpulint.model.cpp.units import Unit
from gpulint.model.project import Project

from ._releases import BUILDS, Removal, always, is_not_own, joins_from, judged

_JOINS = (*BUILDS, *joins_from(rb"cuda|nvidia|nvcr"))
_PLAIN_NAMES = {name for name in facts.REMOVED_NAMES if "::" not in name}
_MEMBERS = frozenset(name.partition("::")[2] for name in facts.REMOVED_NAMES)


@rule("cuda-api-removed", ERROR, fix="safe", joins=_JOINS)
def cuda_api_removed(file: CppFile, project: Project) -> Iterator[Finding]:
    """A source uses a name, member, header or signature that CUDA, CUB or Thrust removed."""
    for removals in (_names, _members, _calls):
        yield from judged(removals(file), "cuda", project)


def _names(file: CppFile) -> Iterator[Removal]:
    for site in file.includes(facts.REMOVED_HEADERS.__contains__):
        yield _removal(site, site.chars, f"<{site.chars}>")._replace(applies=always)
    for site in file.uses(_PLAIN_NAMES):
        yield _removal(site, site.chars, f"`{site.chars}`")
    for library in file.words & {"cub", "thrust"} if file.words & _MEMBERS else ():
        for site in file.matches(rf"{library}(?<!\w{library})\s*::\s*\w+"):
            if (name := "".join(site.blanked.split())) in facts.REMOVED_NAMES and not re.search(r"\w::$", site.before):
                yield _removal(site, name, f"`{name}`")._replace(applies=_is_the_toolkits)
    for kind in file.words & {"texture", "surface"}:
        for site in file.matches(rf"({kind})(?<![\w:]{kind})\s*<[^;(){{}}]*>\s*\w+\s*;"):
            what, advice = f"{kind} references", facts.ADVICE[kind.title()]
            yield Removal(site, facts.TEXTURE_REFERENCES_UNTIL, what, advice, None, _is_a_reference)


def _removal(site: Site, name: str, what: str) -> Removal:
    since = facts.REMOVED_NAMES.get(name) or facts.REMOVED_HEADERS[name]
    if new := facts.RENAMED.get(name):
        return Removal(site, since, what, f"Write `{new}`", safe_fix(f"Write `{new}`", site.text.replace_with(new)))
    if new := facts.SUCCESSORS.get(name):
        written = new.removeprefix("::") if site.before.endswith("::") else new
        fix = unsafe_fix(f"Write `{new}`", site.text.replace_with(written))
        return Removal(site, since, what, f"Write `{new}`, from <cuda/functional>, which older toolkits may lack", fix)
    advice = (advice for part, advice in facts.ADVICE.items() if part.lower() in name.lower())
    return Removal(site, since, what, next(advice, "Replace it, or keep it behind a test of `CUDART_VERSION`"))


def _is_the_toolkits(unit: Unit, site: Site) -> bool:
    """A project may bring its own CUB or Thrust, or add what it misses to theirs."""
    library, name = re.findall(r"\w+", site.blanked)
    adds = (
        file for file in unit.files if name in file.words and any(file.matches(rf"namespace\s+{library}\b\s*[{{=]"))
    )
    has_copy = any(f"/{library}/" in f"/{file.path}" for file in unit.files[1:])
    return not has_copy and not unit.definers(library) and not any(adds)


def _is_a_reference(unit: Unit, site: Site) -> bool:
    return unit.compilation.has_device_code and not any(
        re.search(r"\b(class|struct)$", use.before) for use in unit.named(site.chars)
    )


def _members(file: CppFile) -> Iterator[Removal]:
    for name in file.words & facts.REMOVED_PROPERTIES.keys():
        attribute = facts.REMOVED_PROPERTIES[name]
        advice = f"Ask `cudaDeviceGetAttribute` for `{attribute}`" if attribute else "Remove it"
        for site in file.named(name):
            what = f"`cudaDeviceProp::{name}`"
            yield Removal(
                site, facts.PROPERTIES_UNTIL, what, advice, None, lambda unit, at: unit.owner_of(at) == "cudaDeviceProp"
            )


def _calls(file: CppFile) -> Iterator[Removal]:
    for site in file.uses(facts.CHANGED_ARGUMENT_COUNTS.keys()):
        count, added = facts.CHANGED_ARGUMENT_COUNTS[site.chars]
        if len(site.arguments) == count:
            yield Removal(site, facts.SIGNATURES_UNTIL, f"`{site.chars}` of {count} arguments", f"Give it {added}")
    for site in file.uses(facts.LOCATION_ARGUMENTS.keys()):
        what = f"`{site.chars}` that takes a device's number"
        advice = "Give it a `cudaMemLocation`, behind `#if CUDART_VERSION >= 13000` if older toolkits must build it"
        yield Removal(site, facts.SIGNATURES_UNTIL, what, advice, None, _is_given_a_number)
    has_device_code = "__global__" in file.words or "__device__" in file.words
    for site in file.uses({"cudaDeviceSynchronize"}) if has_device_code else ():
        if site.function and site.function.is_device_code and "__host__" not in site.function.head:
            what, advice = "`cudaDeviceSynchronize` in device code", "Launch what follows in `cudaStreamTailLaunch`"
            yield Removal(site, facts.DEVICE_SIDE_SYNC_UNTIL, what, advice, None, _lacks_the_old_launches)


def _is_given_a_number(unit: Unit, site: Site) -> bool:
    arguments, position = site.arguments, facts.LOCATION_ARGUMENTS[site.chars]
    if not position < len(arguments) <= 4 or not is_not_own(unit, site):
        return False
    device = arguments[position]
    declared = unit.declaration(device.blanked, device)
    is_number = device.blanked == "cudaCpuDeviceId" or unit.constant(device.blanked, device) is not None
    last = unit.declaration(arguments[-1].blanked, arguments[-1])
    lacks_flags = len(arguments) == 3 or bool(last and last.type == "cudaStream_t")
    return is_number or lacks_flags or bool(declared and declared.is_32_bit)


def _lacks_the_old_launches(unit: Unit, site: Site) -> bool:
    return not unit.compilation.may_define("CUDA_FORCE_CDP1_IF_SUPPORTED") and is_not_own(unit, site)
