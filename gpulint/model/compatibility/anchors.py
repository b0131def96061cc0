"""The pin that an open requirement has to match, although the installer does not know that."""

from __future__ import annotations

import re
from typing import NamedTuple

from gpulint.facts import companions, jax_extras, releases, vendor_packages
from gpulint.facts.provenance import Version, dotted
from gpulint.facts.torch import PIN_TORCH
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.prebuilt import prebuilt
from gpulint.model.compatibility.torch_needs import fitting_release
from gpulint.model.packages.installs import Install
from gpulint.model.packages.markers import go_together, surely_applies_on_linux
from gpulint.model.project import Project
from gpulint.model.text import Text


class Anchor(NamedTuple):
    """`fitting` is the version to give the open requirement, if one is known to exist."""

    at: Text
    fitting: str | None


def anchor_of(project: Project, install: Install) -> Anchor | None:
    if install.manager == "apt":
        return _apt_twin(install) if install.is_bare else None
    finder = _FINDERS.get(install.name)
    if not (finder and install.is_python and install.is_floating and choices.is_from_an_index(install)):
        return None
    if choices.may_be_there(install) or not choices.is_final(install):
        return None
    return finder(install, min(choices.possible_pythons(project, install), default=None))


def pin_upgraded_away(project: Project, jax: Install) -> Install | None:
    """The earlier pin of jax that an image loses when it gets its GPU build with `--upgrade`."""
    environment = jax.environment if jax.name == "jax" and jax.extras and jax.is_upgraded else None
    if not (environment and environment.ships and jax.is_floating and choices.is_from_an_index(jax)):
        return None
    earlier = environment.python_packages.get("jax")
    pinned = choices.exact(earlier) if earlier else None
    # The table does not tell where a Python before 3.8 stops.
    python = min(choices.possible_pythons(project, jax), default=())
    latest = min(jax_extras.ceilings_for([python]), default=jax_extras.releases()[-1]) if python >= (3, 8) else ()
    halves = (other for name in ("jax", "jaxlib") for other in jax.group.named(name))
    is_free = jax.group.is_complete and all(other.is_floating for other in halves)
    return earlier if pinned and pinned < latest and is_free and choices.is_final(jax) else None


def _apt_twin(install: Install) -> Anchor | None:
    """apt takes the newest version of each package, even where that cannot fit."""
    for other in install.group.installs if install.name.startswith(("libcudnn", "libnccl")) else ():
        if other.pin and _library_of(other.name) == _library_of(install.name) and other.name != install.name:
            return Anchor(other.text, other.pin.value)
    return None


def _library_of(name: str) -> str:
    twins = vendor_packages.APT_TWINS.items()
    return next((match.expand(library) for headers, library in twins if (match := re.fullmatch(headers, name))), name)


def _other_half_of_jax(install: Install, python: Version | None) -> Anchor | None:
    """Old releases of jax require no jaxlib, so the resolver sees no conflict."""
    others = choices.beside(install, "jaxlib" if install.name == "jax" else "jax")
    pinned = choices.exact(others[-1]) if others else None
    if not pinned or install.extras or others[-1].extras or not choices.surely_meet(install, others[-1]):
        return None
    latest = min(jax_extras.ceilings_for([python] if python else []), default=jax_extras.releases()[-1])
    if install.name == "jax":
        taken = min(latest, jax_extras.LAST_WITHOUT_JAXLIB)
        is_refused = pinned < taken and jax_extras.refuses_jaxlib(taken, pinned)
        return Anchor(others[-1].text, jax_extras.jax_for(pinned)) if is_refused else None
    is_refused = pinned < jax_extras.REQUIRES_JAXLIB_FROM and jax_extras.refuses_jaxlib(pinned, latest)
    is_listed = any(release.numbers == pinned for release in releases.of("jaxlib"))
    return Anchor(others[-1].text, dotted(pinned) if is_listed else None) if is_refused else None


def _older_torch(install: Install, python: Version | None) -> Anchor | None:
    """The newest torchaudio and torchcodec require no torch, and are built for CUDA 13."""
    group = install.group
    torches = [torch for torch in group.distinct("torch") if go_together(install, torch)]
    # Each of these may pin torchaudio itself.
    is_pinned_by_another = any(group.named(name) for name in PIN_TORCH if name != "xformers")
    if len(torches) != 1 or is_pinned_by_another or not group.is_complete or not choices.searches_pypi(install):
        return None
    release = choices.exact(torches[0])
    if (python or (3, 10)) < (3, 10) or not (1, 11) <= choices.newest(torches[0]) < (2, 11):
        return None
    return Anchor(torches[0].text, fitting_release(install.name, release) if release else None)


def _prebuilt_wheel(torch: Install, python: Version | None) -> Anchor | None:
    final = choices.final_torch(torch)
    if not (final and final.at is torch.text and not final.version and choices.is_only_from_pypi(torch)):
        return None
    latest = releases.newest("torch", python) if python else releases.of("torch")[-1]
    groups = [torch.group, *choices.groups_after(torch)]
    for other in (other for group in groups for other in group.installs):
        built = prebuilt(other) if other.is_python and choices.surely_meet(torch, other) else None
        if built and latest and built.torch < latest.numbers[:2] and surely_applies_on_linux(other):
            return Anchor(built.at, f"{dotted(built.torch)}.*")
    return None


_FINDERS = {
    **dict.fromkeys(("jax", "jaxlib"), _other_half_of_jax),
    **dict.fromkeys(companions.CUDA_ON_PYPI, _older_torch),
    "torch": _prebuilt_wheel,
}
