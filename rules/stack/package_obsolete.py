from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding, links_to, safe_fix, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import jax_extras, releases, renamed
from gpulint.facts.provenance import Version, dotted, version
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.lists import serves_gpu_work
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install, canonical
from gpulint.model.packages.markers import holds_on_linux
from gpulint.model.packages.pythons import declared_pythons, may_predate, pythons_for
from gpulint.model.project import Project
from gpulint.model.things import Command, Thing

from ._llama import in_install, in_source_build

_ANY_MISNOMER = f"^({'|'.join(row.pattern for row in renamed.MISNOMERS)})$"


@rule("package-obsolete", ERROR, fix="safe")
def package_obsolete(install: Install, project: Project) -> Iterator[Finding]:
    """A package, extra or build switch no longer works under this name."""
    if install.name not in ("tensorflow-gpu", "jax", "llama-cpp-python") or not install.is_python:
        return
    if install.url or not install.is_version_known or install.is_left_to_a_lock or _may_be_older(install):
        return
    if not install.pin and install.name != "llama-cpp-python" and _was_pinned_earlier(install):
        return
    if install.name == "jax":
        yield from _jax(install, project)
    elif install.name == "llama-cpp-python":
        yield from in_install(install)
    elif install.allows(renamed.TENSORFLOW_GPU_STUB) and not _takes_a_wheel(install):
        others = install.group.named("tensorflow")
        yield Finding(
            install.text,
            f"`{install.text}` resolves to {renamed.TENSORFLOW_GPU_STUB}, a placeholder whose install fails",
            "Use `tensorflow`, which has GPU support built in" + (", and is listed already" if others else ""),
            None if others else safe_fix("Use tensorflow", install.name_text.replace_with("tensorflow")),
            # The last pip for Python 3.6 goes on to an older release when the placeholder fails.
            severity=NOTE if install.group.has_fallback or may_predate((3, 7), install, project) else None,
        )


@package_obsolete.also()
def _misnomer(install: Install) -> Iterator[Finding]:
    for row in renamed.MISNOMERS if install.is_python and re.match(_ANY_MISNOMER, install.name) else ():
        match = re.fullmatch(row.pattern, install.name)
        if not (match and choices.is_from_an_index(install) and choices.is_only_from_pypi(install)):
            continue
        if choices.may_be_satisfied(install) or not _is_meant(row, install):
            continue
        instead = match.expand(row.instead) if row.instead else None
        # A list that nothing installs may be meant for conda, or for a machine that has the package already.
        is_up_to_the_user = not install.group.command and not install.name.startswith("nvidia")
        yield Finding(
            install.text,
            f"`{install.name_text}` {row.what}" + ", unless it comes from elsewhere" * is_up_to_the_user,
            f"Use `{instead}`" if instead else row.advice,
            unsafe_fix(f"Use {instead}", install.name_text.replace_with(instead)) if instead else None,
            severity=NOTE if install.group.has_fallback else WARNING if is_up_to_the_user else None,
        )


def _is_meant(row: renamed.Misnomer, install: Install) -> bool:
    pin, command = install.pin.chars if install.pin else "", install.group.command
    is_allowed = command is not None and any(name.startswith("SKLEARN_ALLOW") for name in command.variables)
    has_the_pin = not row.pins or re.fullmatch(row.pins, pin)
    return bool(has_the_pin) and not (row.is_general and (is_allowed or not serves_gpu_work(install.group)))


@package_obsolete.also(programs=("cmake", "make"))
def _llama_cpp(command: Command) -> Iterator[Finding]:
    yield from in_source_build(command)


def _takes_a_wheel(install: Install) -> bool:
    """The placeholder is only source, so these options pass over it where an older release has a wheel."""
    prefers_wheels = install.group.flags & {"--prefer-binary", "--only-binary"} and not install.pin
    pythons = pythons_for(install)
    return bool(prefers_wheels) and (not pythons or any(releases.newest(install.name, python) for python in pythons))


def _was_pinned_earlier(install: Install) -> bool:
    """Without `--upgrade`, pip keeps the release that is there."""
    is_bounded = any(history.in_same_image(install, _is_bounded, install.name))
    return is_bounded and history.may_be_installed_already(install)


def _is_bounded(thing: Thing, name: str) -> bool:
    return isinstance(thing, Install) and thing.name == name and not thing.is_floating


def _may_be_older(install: Install) -> bool:
    """Whether something other than its own limits may hold an open requirement at an old release."""
    if install.pin:
        return False
    environment = install.environment
    if install.marker and "python" in install.marker.chars and not holds_on_linux(install.marker.chars):
        return True
    if (
        environment
        and environment.is_certain
        and not environment.is_host
        and (install.name in environment.python_packages or environment.base is None)
    ):
        return True
    image = environment.base.text.chars if environment and environment.base else ""
    if install.name != "jax":
        return install.name == "tensorflow-gpu" and "tensorflow" in image
    has_old_python = re.search(r"ubuntu:?(16|18|20)\.04|python:3\.[6-9]\b|jax", image)
    return bool(has_old_python) or any(other.limits for other in install.group.named("jaxlib"))


def _jax(install: Install, project: Project) -> Iterator[Finding]:
    release = _jax_release(install)
    for extra in install.extras:
        name = canonical(extra.chars)
        if not release or jax_extras.has_extra(name, release) is not False:
            continue
        if any(jax_extras.has_extra(name, older) for older in _held_back_to(install, project)):
            continue
        twin = jax_extras.EXTRAS[name].twin
        twin = twin if twin and jax_extras.has_extra(canonical(twin), release) else None
        needs_links = (
            twin and jax_extras.needs_cuda_links(canonical(twin), release) and choices.is_only_from_pypi(install)
        )
        kind = name[:4]
        present = [
            other for other in jax_extras.EXTRAS if other.startswith(kind) and jax_extras.has_extra(other, release)
        ]
        subject = "the newest jax" if install.is_floating else f"jax {dotted(release)}"
        yield Finding(
            extra,
            f"{subject} has no extra `{extra}`, so pip only warns and installs no GPU support",
            f"Use `jax[{twin}]`" + f" with `--find-links {jax_extras.CUDA_LINKS}`" * bool(needs_links)
            if twin
            else f"Pin a release that has it, or use one of: {', '.join(present) or kind}",
            safe_fix(f"Use jax[{twin}]", extra.replace_with(twin)) if twin and not needs_links else None,
            links_to(install.pin, "the release") if install.pin and install.pin.span.path != extra.span.path else (),
        )


def _jax_release(install: Install) -> Version | None:
    if install.version and install.pin and "*" not in install.pin.chars:
        return (*version(install.version), 0, 0)[:3]
    python = max(pythons_for(install), default=None)
    last = min(jax_extras.ceilings_for([python] if python else []), default=jax_extras.releases()[-1])
    return max((release for release in install.allowed(jax_extras.releases()) if release <= last), default=None)


def _held_back_to(install: Install, project: Project) -> list[Version]:
    """The releases at which an old Python, or a limit on a dependency, may stop an open requirement."""
    ceilings = jax_extras.ceilings_for(pythons_for(install) or declared_pythons(project))
    for name, needed, last in jax_extras.LAST_BELOW:
        if any(_stays_below(other, needed) for other in install.group.named(name)):
            ceilings.append(last)
    return install.allowed(ceilings)


def _stays_below(install: Install, needed: Version) -> bool:
    bounds = [(limit.operator, version(limit.version.chars)) for limit in install.limits]
    return any(
        bound <= needed if operator == "<" else bound < needed
        for operator, bound in bounds
        if operator not in (">", ">=", "!=")
    )
