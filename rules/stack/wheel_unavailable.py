from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import link_pages
from gpulint.facts import torch as torch_facts
from gpulint.facts.provenance import dotted
from gpulint.model.compatibility import availability, choices
from gpulint.model.compatibility.lists import serves_gpu_work
from gpulint.model.compatibility.prebuilt import prebuilt
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.packages.markers import surely_applies_on_linux
from gpulint.model.project import Project

from ._repinning import pin_to
from ._torch import add_option

_QUESTIONS = (
    availability.wrong_tag,
    availability.missing_release,
    availability.never_on_pypi,
    availability.contradiction,
    availability.missing_python,
    availability.unsupported_python,
)


@rule("wheel-unavailable", ERROR, fix="unsafe")
def wheel_unavailable(install: Install) -> Iterator[Finding]:
    """The index has no wheel of a GPU package for this release, Python or platform."""
    if not install.is_python:
        return
    lack = next(filter(None, (question(install) for question in _QUESTIONS)), None)
    if lack and surely_applies_on_linux(install) and (install.url or not choices.may_be_satisfied(install)):
        yield Finding(
            install.text,
            f"`{install.text}` {lack.words}",
            lack.help,
            pin_to(install, lack.nearest) if install.pin else None,
            links_to(lack.cause, "this stands against it") if lack.cause else (),
            NOTE if install.group.has_fallback else ERROR if lack.is_certain else WARNING,
        )


@wheel_unavailable.also()
def _outlived(install: Install, project: Project) -> Iterator[Finding]:
    if lack := availability.refused_by_pip(project, install) or availability.abandoned(project, install):
        severity = NOTE if install.group.has_fallback else ERROR if lack.is_certain else WARNING
        yield Finding(install.text, f"`{install.text}` {lack.words}", lack.help, severity=severity)


@wheel_unavailable.also()
def _page_of_links(install: Install) -> Iterator[Finding]:
    built = prebuilt(install) if install.group.indexes.find_links else None
    if built and built.page and built.page.last_torch and built.torch > built.page.last_torch:
        yield Finding(
            built.at,
            f"{install.name} has no page of wheels for torch {dotted(built.torch)}",
            f"Use torch {dotted(built.page.last_torch)} or older, or build it from source with `--no-build-isolation`",
            severity=WARNING if built.page.has_source else ERROR,
        )


@wheel_unavailable.also()
def _not_on_pypi(install: Install, project: Project) -> Iterator[Finding]:
    written, command = install.text.chars.lower().replace(" ", ""), install.group.command
    for row in link_pages.NOT_ON_PYPI if install.is_python and install.pin else ():
        if not (re.fullmatch(row.pattern, written) and choices.newest(install) < row.below):
            continue
        if (
            choices.is_from_an_index(install)
            and choices.is_only_from_pypi(install)
            and not choices.may_be_satisfied(install)
        ):
            yield Finding(
                install.text,
                f"`{install.text}` needs {row.lacking} that is not on PyPI"
                + ("" if command else ", unless whoever installs this file says where to find it"),
                f"Add `{row.option}`",
                unsafe_fix("Say where to find it", add_option(project, install, row.option)),
                severity=WARNING if not command else NOTE if install.group.has_fallback else ERROR,
            )


@wheel_unavailable.also()
def _only_pytorch_index(group: InstallGroup) -> Iterator[Finding]:
    """`--index-url` replaces PyPI, and PyTorch's indexes have little but torch and what it needs."""
    index = group.indexes.primary
    if not (
        index and group.indexes.is_known and len(group.indexes.all) == 1 and index.chars.startswith(torch_facts.INDEX)
    ):
        return
    wanted = (one for one in group.installs if one.name in torch_facts.NOT_ON_INDEX and not one.sources)
    lacking = [one for one in wanted if choices.is_from_an_index(one) and not choices.may_be_there(one)]
    if lacking:
        yield Finding(
            index,
            f"this index replaces PyPI, and does not have {lacking[0].name}",
            "Install torch in a command of its own, or pin it with its build and use `--extra-index-url`",
            related=[link for one in lacking for link in links_to(one.text, "not on that index")],
            severity=NOTE if group.has_fallback else None,
        )


@wheel_unavailable.also()
def _own_project(group: InstallGroup) -> Iterator[Finding]:
    """Unlike uv and Poetry, pip looks for no other Python."""
    python = group.environment.python if group.environment and group.manager == "pip" else None
    if not (python and group.pythons and group.local_projects) or "--ignore-requires-python" in group.flags:
        return
    if (3, 6) <= python.version[:2] not in group.pythons and serves_gpu_work(group):
        yield Finding(
            group.local_projects[0].text,
            f"the project's `requires-python` rules out Python {python.value}, which this environment has",
            f"Use Python {dotted(group.pythons[0])}",
            related=links_to(python.at, "this sets the Python"),
            severity=NOTE if group.has_fallback else None,
        )
