from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import torch as facts
from gpulint.facts.provenance import Version, dotted, version
from gpulint.model.packages import history
from gpulint.model.packages.effects import keeps_present_torch, torch_request
from gpulint.model.packages.installs import Install
from gpulint.model.packages.markers import may_apply_on_linux
from gpulint.model.packages.torch_choice import (
    DEFAULT,
    has_only_public_indexes,
    local_variant,
    offers,
    torch_release,
    variant_of_index,
)
from gpulint.model.project import Project
from gpulint.model.things import Thing

from ._indexes import not_an_index
from ._torch import add_option, builds_of, nearest_build, switch_build


@rule("torch-build-missing", ERROR, fix="unsafe")
def torch_build_missing(install: Install, project: Project) -> Iterator[Finding]:
    """The index does not have the build of torch that is asked for."""
    if not install.is_python or not install.name.startswith("torch") or not _chooses_the_build(install):
        return
    found = offers(install)
    if install.url or _may_be_present(install):
        return
    if lacking := not_an_index(project, install):
        yield lacking
        return
    if not has_only_public_indexes(install) or any(offer.is_prerelease for offer in found):
        return
    local = local_variant(install)
    variants = {offer.variant for offer in found}
    variant = local.chars if local else found[0].variant if len(variants) == 1 else None
    if variant in (None, DEFAULT) or not install.is_version_known or _may_be_from_amd(install, variant):
        return
    related = [link for offer in found if offer.url for link in links_to(offer.url, "this index is searched")]
    tried = NOTE if install.group.has_fallback else None
    if releases := _never_built(install, variant):
        yield _missing_release(project, install, variant, releases[0])._replace(related=related, severity=tried)
    elif local and install.name == "torch" and _was_untagged(install, variant):
        yield Finding(
            install.text,
            f"`{install.text}` does not exist: that release's build for {variant} has no local part",
            f"Use `torch=={install.version}`",
            unsafe_fix(
                "Leave out the local part", install.pin.replace_with(install.version or "") if install.pin else None
            ),
            severity=tried,
        )
    elif local and not {variant, None} & variants and facts.PROVENANCE.covers(version(install.version)):
        is_up_to_the_caller = variants == {DEFAULT} and not install.group.command
        option = f"--extra-index-url {facts.INDEX}/{variant}"
        searched = " and ".join(sorted("PyPI" if name == DEFAULT else f"the {name} index" for name in variants))
        yield Finding(
            install.text,
            f"`{install.text}` is only on PyTorch's {variant} index, but is looked for on {searched}"
            + ", unless whoever installs this file names that index" * is_up_to_the_caller,
            f"Name that index: `{option}`",
            switch_build(project, install, variant)
            if install.group.indexes.all or install.sources
            else unsafe_fix(f"Add the {variant} index", add_option(project, install, option)),
            related,
            WARNING if is_up_to_the_caller else tried,
        )


def _chooses_the_build(install: Install) -> bool:
    """torch does, or else a companion that alone names a build."""
    requests = torch_request(install.group)
    is_alone = install.name in facts.COMPANIONS and local_variant(install) and not any(map(local_variant, requests))
    return install in requests or bool(is_alone and not install.group.indexes.all and may_apply_on_linux(install))


def _was_untagged(install: Install, variant: str) -> bool:
    row = facts.release(install.version)
    is_default = row is not None and facts.toolkit_of(variant) == version(row.default_cuda)
    return is_default and version(install.version) <= facts.LAST_UNTAGGED


def _may_be_from_amd(install: Install, variant: str | None) -> bool:
    """AMD publishes builds of its own, as `+rocm7.2.2` or `+rocm7.2.2.lw.git…`, for releases that PyTorch has not."""
    if not (variant and variant.startswith("rocm")) or (not install.is_on_host and install.group.indexes.all):
        return False
    if install.pin and re.search(r"\+rocm[\d.]+\.[a-z]", install.pin.chars):
        return True
    has_no_index = not install.group.indexes.all and not install.sources
    return has_no_index and variant.count(".") > 1 and facts.was_built(version(install.version), variant) is False


def _may_be_present(install: Install) -> bool:
    """A requirement that is already satisfied is not looked for."""
    if install.environment and not install.is_on_host:
        return keeps_present_torch(install.environment, install) is not False and (
            install.environment.torch is not None or not install.group.indexes.all
        )
    local = local_variant(install)
    others = history.in_same_image(install, _searches, local.chars) if local else ()
    return any(other not in install.group.installs for other in others)


def _searches(thing: Thing, variant: str) -> bool:
    return isinstance(thing, Install) and variant in map(variant_of_index, thing.group.indexes.all)


def _never_built(install: Install, variant: str) -> list[Version]:
    """The releases that the requirement admits, if surely none of them has this variant."""
    if install.name != "torch":
        releases = list(filter(None, [torch_release(install)]))
    elif install.pin or (facts.is_retired(variant) and install.allows("1.3.1") is False):
        releases = install.allowed(facts.releases())
    else:
        return []
    return releases if all(facts.was_built(release, variant) is False for release in releases) else []


def _missing_release(project: Project, install: Install, variant: str, release: Version) -> Finding:
    kind = "cu" if variant.startswith("cu") else "rocm"
    builds = builds_of(dotted(release), kind)
    having = [row.newest_patch for row in facts.RELEASES.values() if row.has_build(variant)]
    help = f"Use a build that torch {dotted(release)} has: {', '.join(builds)}"
    nearest = nearest_build(dotted(release), kind, facts.toolkit_of(variant))
    return Finding(
        install.text,
        f"`{install.text}` was never built for {variant}, so the install fails",
        help + (f"; the newest torch for {variant} is {having[-1]}" if having else ""),
        switch_build(project, install, nearest),
    )
