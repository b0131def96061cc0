"""Whether a requirement on a GPU package has anything to install."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import NamedTuple

from gpulint.facts import python_support, releases, requirements
from gpulint.facts import torch as torch_facts
from gpulint.facts.pairs import Newer
from gpulint.facts.provenance import Version, dotted
from gpulint.model.compatibility import bounds, choices
from gpulint.model.compatibility.holding_back import is_held_back
from gpulint.model.compatibility.lists import is_gpu_package, serves_gpu_work
from gpulint.model.compatibility.prebuilt import wheel_tags
from gpulint.model.packages.installs import Install
from gpulint.model.packages.markers import go_together
from gpulint.model.packages.pythons import named_python, pythons_for
from gpulint.model.packages.torch_choice import has_only_public_indexes
from gpulint.model.project import Project
from gpulint.model.text import Text

_PYTHONS = [(2, 7), *((3, minor) for minor in range(3, 20))]
_BUILD_FOLDER = r"file:///+(tmp/build|croot|opt/conda/conda-bld|home/conda/feedstock_root|[A-Z]:/(ci|b))"


class Lack(NamedTuple):
    """`words` continue a sentence that starts with the requirement. `cause` is the other side of the fault."""

    words: str
    help: str
    nearest: str | None = None
    cause: Text | None = None
    is_certain: bool = True


def wrong_tag(install: Install) -> Lack | None:
    tags, environment = wheel_tags(install), install.environment
    if not (tags and environment and (is_gpu_package(install) or environment.vendor)):
        return None
    if not install.is_on_host and tags.platform.startswith(("win", "macosx")):
        return Lack(f"is for {tags.platform}, but the image is Linux", "Use the wheel for Linux, or add a marker")
    python = _python(install)
    if python is None or tags.suits(python):
        return None
    words = f"is for {tags.python}, but the environment has Python {dotted(python)}"
    return Lack(words, f"Use the wheel for cp{python[0]}{python[1]}", cause=_python_place(install))


def missing_release(install: Install) -> Lack | None:
    listed = releases.of(install.name)
    if not (listed and choices.is_from_an_index(install) and has_only_public_indexes(install)):
        return None
    if install.name in releases.ENDED and choices.oldest(install) > listed[-1].numbers:
        return Lack(f"does not exist: the last release is {listed[-1].text}", releases.ENDED[install.name])
    if not install.pin:
        return None
    if install.version is None:
        return _missing_prerelease(install, install.pin.chars)
    asked = choices.newest(install)
    is_listed = choices.published(install) or any(release.numbers == asked for release in listed)
    if is_listed or asked > listed[-1].numbers or not _is_list_complete(install, asked, listed):
        return None
    same_series = [one.text for one in listed if one.numbers[:2] == asked[:2] and not one.is_yanked]
    later = next(one.text for one in listed if one.numbers > asked and not one.is_yanked)
    nearest = same_series[-1] if same_series and asked[:2] != (0, 0) else later
    is_removed = asked < listed[0].numbers or install.name in releases.PRUNED
    words = "is no longer on PyPI" if is_removed else "is not among the published releases"
    return Lack(words, f"The nearest release is {nearest}", nearest if same_series else None)


def _is_list_complete(install: Install, asked: Version, listed: list[releases.Release]) -> bool:
    if install.name in releases.PRUNED and asked > listed[0].numbers:
        return False
    if choices.is_only_from_pypi(install):
        return install.pin is not None and "+" not in install.pin.chars
    # PyTorch's indexes have more releases of the companions than PyPI, and more old ones of torch.
    return (
        install.name == "torch"
        and asked > torch_facts.releases()[0]
        and asked not in torch_facts.releases_with_companions()
    )


def _missing_prerelease(install: Install, pin: str) -> Lack | None:
    if not install.name.startswith("torch"):
        return None
    nightly = re.search(r"\.dev(\d{8})", pin)
    if nightly and nightly[1] < torch_facts.NIGHTLIES_GONE_BEFORE:
        return Lack("is a nightly build, which the index keeps for only about two months", "Pin a release")
    if re.search(r"\da0(\+|$)", pin):
        words = "was built from source or came with an image, and is on no index; it installs only where it is already"
        return Lack(words, "Pin a release", is_certain=False)
    return None


def never_on_pypi(install: Install) -> Lack | None:
    """What `pip freeze` writes for a package that came from somewhere else. torch's builds have a rule of their own."""
    if install.url and re.match(_BUILD_FOLDER, install.url.chars) and serves_gpu_work(install.group):
        first = next(one for one in install.group.installs if one.url and re.match(_BUILD_FOLDER, one.url.chars))
        words = "names a folder of the machine that built a conda package"
        return Lack(words, "Write the list with `pip list --format=freeze`") if first is install else None
    pin = install.pin.chars if install.pin else ""
    is_left_out = re.fullmatch(releases.ONLY_ON_ITS_OWN_INDEX.get(install.name, "(?!)"), pin)
    is_a_build = is_left_out or re.search(r"\+(cu|pt|torch|rocm)\d", pin)
    if not is_a_build or install.name in ("torch", "jaxlib", *torch_facts.COMPANIONS):
        return None
    if not (choices.is_from_an_index(install) and choices.is_only_from_pypi(install)):
        return None
    command = install.group.command
    words = "is looked for on PyPI, which " + ("lacks it" if is_left_out else "takes no version with a `+`")
    words += "" if command else ", unless whoever installs this file says where to find it"
    return Lack(
        words, "Name its maker's index, or its page of wheels with `--find-links`", is_certain=command is not None
    )


def unsupported_python(install: Install) -> Lack | None:
    """A common package that does not go with the Python of a GPU environment."""
    python = _python(install) if requirements.rows_of(install.name) else None
    if not (python and choices.is_from_an_index(install) and serves_gpu_work(install.group)):
        return None
    has, cause = f"the environment has Python {dotted(python)}", _python_place(install)
    needed = min((row.python for row in bounds.rows_for(install)), default=())
    if python < needed and "--ignore-requires-python" not in install.group.flags:
        return Lack(f"needs Python {dotted(needed)}, but {has}", "Use an older release, or a newer Python", cause=cause)
    first = python_support.FIRST_FOR_3_12.get(install.name, ())
    if python >= (3, 12) and choices.newest(install) < first:
        words = f"has no wheel, since {has}, and fails unless its source can be built there"
        return Lack(words, f"Use {dotted(first)} or later, or an older Python", cause=cause, is_certain=False)
    return None


def refused_by_pip(project: Project, install: Install) -> Lack | None:
    """uv and Poetry mend such metadata as they read it."""
    first, below = requirements.INVALID_METADATA.get(install.name, ((), ()))
    if not (first <= choices.oldest(install) and choices.newest(install) < below and install.manager == "pip"):
        return None
    if not (choices.is_from_an_index(install) and serves_gpu_work(install.group)):
        return None
    new_pip = Newer("pip", requirements.PIP_REFUSES_INVALID_METADATA, (3, 8))
    pips = choices.pips_before(install.group)
    is_new = bool(pips) and pips[-1].is_version_known and choices.newest(pips[-1]) >= new_pip.since
    if is_new and (pythons := pythons_for(install)):
        is_refused = min(pythons) >= new_pip.python
    else:
        is_refused, is_new = install.is_on_host and not is_held_back(project, install, new_pip), False
    if not is_refused or choices.may_be_satisfied(install):
        return None
    since = dotted(new_pip.since)
    words = f"needs metadata that pip refuses as invalid from {since} on"
    return Lack(words, f"Use a newer {install.name}, or install `pip<{since}` first", is_certain=is_new)


def contradiction(install: Install) -> Lack | None:
    """An earlier pin of the same command or file that asks for another release."""
    release, group = choices.exact(install), install.group
    if not (release and releases.of(install.name)) or group.has_overrides or group.is_locked:
        return None
    for other in takewhile(lambda one: one is not install, group.named(install.name)):
        if choices.exact(other) not in (None, release) and go_together(install, other):
            return Lack(f"cannot be installed together with `{other.text}`", "Keep one of the two", cause=other.text)
    return None


def missing_python(install: Install) -> Lack | None:
    if not releases.of(install.name) or not choices.is_from_an_index(install):
        return None
    # The other indexes follow PyPI's Pythons only for torch itself.
    if not (choices.is_only_from_pypi(install) or (install.name == "torch" and has_only_public_indexes(install))):
        return None
    pythons = _pythons_with_wheels(install)
    if pythons is None:
        return None
    if not pythons:
        is_judged = _processor(install) == releases.ARM and choices.is_only_from_pypi(install)
        return Lack(f"has no wheel for {releases.ARM} on PyPI", "Use another release or index") if is_judged else None
    has = f"has wheels only for Python {dotted(pythons[0])} to {dotted(pythons[-1])}"
    if python := _python(install):
        if python in pythons:
            return None
        fitting = [
            one for one in releases.of(install.name) if one.has_wheel(python, _processor(install)) and not one.is_yanked
        ]
        nearest = fitting[0 if python > pythons[-1] else -1].text if fitting else None
        help = f"Use Python {dotted(pythons[-1])}" + (f", or {install.name} {nearest}" if nearest else "")
        return Lack(f"{has}, but the environment has {dotted(python)}", help, nearest, _python_place(install))
    if (admitted := install.group.pythons) and set(admitted).isdisjoint(pythons):
        return Lack(f"{has}, which the project's `requires-python` rules out", "Use a release for the project's Python")
    for other in (other for name in releases.packages() for other in install.group.distinct(name)):
        theirs = _pythons_with_wheels(other) if go_together(install, other) and other.url is None else []
        if theirs and pythons[-1] < theirs[0]:
            words = f"{has}, but `{other.text}` needs {dotted(theirs[0])} or later"
            return Lack(words, "Choose releases that share a Python", cause=other.text)
    return None


def abandoned(project: Project, install: Install) -> Lack | None:
    """An open requirement whose last release needs a Python that has ended, where nothing asks for such a Python."""
    if not (install.name in releases.ENDED and install.is_floating and install.is_on_host and install.is_python):
        return None
    is_from_pypi = choices.is_from_an_index(install) and choices.is_only_from_pypi(install)
    pythons = _pythons_with_wheels(install) if is_from_pypi else None
    if not pythons or pythons[-1] >= releases.OLDEST_SUPPORTED_PYTHON:
        return None
    is_old = any(one.pin for name in releases.packages() for one in install.group.distinct(name))
    if is_old or install.group.pythons or choices.possible_pythons(project, install):
        return None
    words = f"gets no more releases, and installs only on Python {dotted(pythons[-1])} or older"
    return Lack(words, releases.ENDED[install.name], is_certain=False)


def _pythons_with_wheels(install: Install) -> list[Version] | None:
    """None if a release that it admits can be built from source, or may be newer than the table."""
    found = choices.published(install)
    if (
        not found
        or any(one.has_source for one in found)
        or (releases.of(install.name)[-1] in found and not install.pin and install.name not in releases.ENDED)
    ):
        return None
    return [python for python in _PYTHONS if any(one.has_wheel(python, _processor(install)) for one in found)]


def _processor(install: Install) -> str:
    is_arm = install.environment is not None and install.environment.machine == releases.ARM
    return releases.ARM if is_arm else releases.X86


def _python(install: Install) -> Version | None:
    pythons = pythons_for(install)
    return min(pythons) if len(pythons) == 1 else None


def _python_place(install: Install) -> Text | None:
    python = named_python(install) or (install.environment.python if install.environment else None)
    return python.at if python else None
