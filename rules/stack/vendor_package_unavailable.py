from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import vendor_packages as facts
from gpulint.facts.provenance import dotted, version
from gpulint.model.compatibility import apt, conda_packages
from gpulint.model.compatibility.availability import Lack
from gpulint.model.jobs import ActionStep
from gpulint.model.packages.installs import Install
from gpulint.model.things import Command

from ._repinning import pin_to


@rule("vendor-package-unavailable", ERROR, fix="unsafe")
def vendor_package_unavailable(install: Install) -> Iterator[Finding]:
    """A conda or apt package, or an address in a vendor's repository, was never published."""
    if not (lack := _lack(install)):
        return
    # A missing repository fails each of its packages.
    first, *others = [one for one in install.group.installs if one is install or _lack(one) == lack]
    yield Finding(
        first.text,
        f"`{first.text}` {lack.words}",
        lack.help,
        pin_to(first, lack.nearest),
        [link for one in others for link in links_to(one.text, "this too")],
        NOTE if install.group.has_fallback else ERROR if lack.is_certain else WARNING,
    )


def _lack(install: Install) -> Lack | None:
    if not install.is_version_known or install.url or install.is_python:
        return None
    return conda_packages.lack(install) if install.manager == "conda" else apt.lack(install)


@vendor_package_unavailable.also()
def _action(step: ActionStep) -> Iterator[Finding]:
    cuda = step.inputs.get("cuda") if step.text.chars.lower().startswith("jimver/cuda-toolkit@") else None
    if cuda and (lack := apt.lack_in_action(step, version(cuda.chars))):
        yield Finding(cuda, f"CUDA {cuda} {lack.words}", lack.help)


@vendor_package_unavailable.also(triggers=["://"])
def _address(command: Command) -> Iterator[Finding]:
    if command.is_tested:
        return
    # What is printed for a person is not fetched.
    if command.program in ("echo", "printf") and not apt.writes_a_source(command):
        return
    for text in (text for text in (*command.arguments, command.stdin) if text and "://" in text.chars):
        for missing in facts.MISSING_ADDRESSES:
            if match := re.search(missing.pattern, text.chars):
                part, new = text.group(match, 1), match.expand(missing.instead)
                fix = unsafe_fix(f"Use {new}", part.replace_with(new))
                yield Finding(part, f"there is no `{part}` at this address: {missing.why}", f"Use `{new}`", fix)
        for folder in text.find_all(r"repo\.radeon\.com/amdgpu/(\d\.\d+(?:\.\d+)?)(?=/)", 1):
            if version(folder.chars) >= facts.AMDGPU_RENUMBERED_IN:
                driver = facts.AMDGPU_FOR_ROCM.get(folder.chars)
                yield Finding(
                    folder,
                    f"AMD's amdgpu repository has no `{folder}`: from ROCm {dotted(facts.AMDGPU_RENUMBERED_IN)} on, "
                    "its folders are named for the driver",
                    f"Use `{driver}`" if driver else "Use the driver's own version, such as 30.30",
                    unsafe_fix(f"Use {driver}", folder.replace_with(driver)) if driver else None,
                )
