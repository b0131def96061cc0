from __future__ import annotations

from collections.abc import Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding, links_to
from gpulint.engine.rule import rule
from gpulint.facts.torch import INDEX
from gpulint.model.images.references import AMD
from gpulint.model.names import words
from gpulint.model.packages import history
from gpulint.model.packages.effects import after_python_install, keeps_present_torch, torch_request
from gpulint.model.packages.installs import Dependency, Install
from gpulint.model.packages.torch_choice import DEFAULT, choose, offers
from gpulint.model.project import Project

from ._torch import build_name, builds_of, nearest_build, switch_build


@rule("torch-wrong-index", ERROR, fix="unsafe")
def torch_wrong_index(install: Install, project: Project) -> Iterator[Finding]:
    """A CUDA build of torch is installed into a ROCm image, or the reverse."""
    yield from _check(install, project)


@torch_wrong_index.also()
def _dependency(dependency: Dependency, project: Project) -> Iterator[Finding]:
    yield from _check(dependency, project)


def _check(install: Install, project: Project) -> Iterator[Finding]:
    environment = install.environment
    if not (environment and environment.vendor and install.is_python and install.name.startswith("torch")):
        return
    torch = after_python_install(environment, install.group).torch if install in torch_request(install.group) else None
    is_amd = environment.is_for(AMD)
    if not torch or torch.at is not install.text or torch.build != ("cuda" if is_amd else "rocm"):
        return
    if _is_replaced_later(install):
        return
    kind, image, toolkit = ("rocm", "ROCm", environment.rocm) if is_amd else ("cu", "CUDA", environment.cuda)
    variant = nearest_build(torch.version, kind, toolkit.version) if toolkit else None
    listed = builds_of(torch.version, kind) if torch.version else []
    help = f"Install torch in a command of its own with `--index-url {INDEX}/{variant or (listed or [kind + '…'])[-1]}`"
    special = [offer.url for offer in offers(install) if offer.url and offer.variant != DEFAULT]
    source = "" if torch.index_url or (install.pin and "+" in install.pin.chars) or install.url else " from PyPI"
    if source and special:
        source += ", which wins over the other index"
    related = links_to(environment.vendor.at, f"the image is for {image}")
    related += [link for url in special for link in links_to(url, "this index is searched")]
    yield Finding(
        install.text,
        f"`{install.text}` installs the {build_name(torch)} build of torch{source}, but the image is for {image}"
        + (f" {toolkit.value}" if toolkit else ""),
        help
        + (", or keep the torch that the image has" if environment.torch and environment.torch.is_from_base else ""),
        switch_build(project, install, variant),
        related,
    )


@torch_wrong_index.also()
def _file_for_rocm(install: Install) -> Iterator[Finding]:
    """With no image to go by, the file's name and its index tell what is meant."""
    if install.name != "torch" or install.group.command or not install.is_python:
        return
    indexes = [offer.url for offer in offers(install) if offer.url and (offer.variant or "").startswith("rocm")]
    if indexes and words(install.path) & {"rocm", "amd"} and choose(install).build == "cuda":
        yield Finding(
            install.text,
            f"`{install.text}` installs the CUDA build of torch from PyPI, which wins over the ROCm index",
            "Pin a release that the ROCm index has",
            related=links_to(indexes[0], "this index is searched"),
            severity=WARNING,
        )


def _is_replaced_later(install: Install) -> bool:
    """Installing general requirements first, and then swapping torch, is common."""
    later = history.installs_after(install, "torch")
    return history.is_uninstalled_later(install) or any(
        other.environment and not keeps_present_torch(other.environment, other) for other in later
    )
