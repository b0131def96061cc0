import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, Finding, Fix, safe_fix, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import torch_api as facts
from gpulint.files.spans import Link
from gpulint.formats import registry
from gpulint.model import guard as g
from gpulint.model.cpp.bearing import bears_on_extensions
from gpulint.model.cpp.files import CppFile, Site
from gpulint.model.cpp.python_values import is_in_version_branch
from gpulint.model.cpp.units import Unit
from gpulint.model.project import Project
from gpulint.model.python.sites import Import, Reference

from ._releases import BUILDS, Removal, always, joins_from, judged, releases_from, removed_in, severity_under

_JOINS = (
    *BUILDS,
    *joins_from(rb"torch", ("THC", "TH/", "AT_CHECK", "AT_DISPATCH"), when=bears_on_extensions),
    *joins_from(rb"torch", ("._six", "import _six", "utils.ffi"), (registry.PYTHON,), bears_on_extensions),
)
_TRIGGERS = ("torch._six", "import _six", "torch.utils.ffi")


@rule("torch-api-removed", ERROR, fix="safe", joins=_JOINS)
def torch_api_removed(file: CppFile, project: Project) -> Iterator[Finding]:
    """An extension uses a header, macro or module that torch removed."""
    yield from judged(_removals(file), "torch", project)


def _removals(file: CppFile) -> Iterator[Removal]:
    for site in file.uses({"AT_CHECK"}):
        fix = safe_fix("Write `TORCH_CHECK`", site.text.replace_with("TORCH_CHECK"))
        yield Removal(site, facts.AT_CHECK_UNTIL, "`AT_CHECK`", "Write `TORCH_CHECK`", fix, _is_torchs)
    for macro in file.matches(r"AT_DISPATCH_\w+") if file.holds("AT_DISPATCH_") and "type" in file.words else ():
        for argument in macro.arguments[:-1]:
            for site in file.matches(r"(?:\.|->)\s*(type)\s*\(\s*\)$", argument.start, argument.end):
                fix = safe_fix("Write `scalar_type`", site.text.replace_with("scalar_type"))
                what = "dispatch on a tensor's `.type()`"
                yield Removal(site, facts.DISPATCH_ON_TYPE_UNTIL, what, "Write `.scalar_type()`", fix, always)
    yield from _thc(file)


def _is_torchs(unit: Unit, site: Site) -> bool:
    uses_torch = any(header.startswith(("torch/", "ATen/", "c10/", "TH/", "THC/")) for header in unit.headers)
    return (uses_torch or unit.compilation.is_torch_extension) and not unit.defines(site)


def _thc(file: CppFile) -> Iterator[Removal]:
    """What a removed header declared is part of that header's fault."""
    headers = file.includes(lambda name: re.match(r"THC?/TH", name) and name not in facts.THC_HEADERS_LEFT)
    names = file.uses(facts.THC_NAMES.keys())
    related = [Link(name.span, f"write `{facts.THC_NAMES[name.chars]}` here") for name in names]
    for site in headers:
        advice = "Use ATen's and c10's headers, such as <ATen/cuda/CUDAContext.h>"
        yield Removal(site, facts.THC_UNTIL, f"<{site.chars}>", advice, _without_thc(site, names), always, related)
    for site in names if not headers else ():
        yield Removal(
            site, facts.THC_UNTIL, f"`{site.chars}`", f"Use `{facts.THC_NAMES[site.chars]}`", None, _is_torchs
        )


def _without_thc(header: Site, names: list[Site]) -> Fix | None:
    """Only for a source that needs no more of THC than its check of errors."""
    others = (word for word in header.file.words if re.match(r"THC?[A-Za-z]*[a-z]", word) and word != "THCudaCheck")
    if header.chars != "THC/THC.h" or any(header.file.uses({word}) for word in others):
        return None
    renames = (name.text.replace_with("C10_CUDA_CHECK") for name in names)
    return unsafe_fix("Use ATen's header", header.text.replace_with("ATen/cuda/CUDAContext.h"), *renames)


@torch_api_removed.also(triggers=_TRIGGERS)
def _imported(site: Import, project: Project) -> Iterator[Finding]:
    yield from _in_python(site, project, ("ModuleNotFoundError", "ImportError"))


@torch_api_removed.also(triggers=_TRIGGERS[:1])
def _referred_to(site: Reference, project: Project) -> Iterator[Finding]:
    if site.name.count(".") == 2 and "torch._six" in site.module.written(site.node).chars:
        yield from _in_python(site, project, ("AttributeError",))


def _in_python(site: Import | Reference, project: Project, raises: tuple[str, ...]) -> Iterator[Finding]:
    name = next((name for name in facts.REMOVED_MODULES if f"{site.name}.".startswith(f"{name}.")), None)
    if (
        name
        and g.can_hold(site.module.guard_at(site.node, raises))
        and not is_in_version_branch(site.module, site.node)
    ):
        since, instead = facts.REMOVED_MODULES[name]
        for release in releases_from(project, "torch", since, None)[:1]:
            message = removed_in(release, since, f"`{name}`")
            yield Finding(site.span, message, f"Use {instead}", None, release.links, severity_under(release))
