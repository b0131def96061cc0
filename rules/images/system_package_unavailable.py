import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, Finding, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import distributions as facts
from gpulint.facts.provenance import version
from gpulint.model.earlier_steps import before, commands_before
from gpulint.model.images.summary import is_for_gpu_work
from gpulint.model.images.system_packages import added_sources, distribution_of, has_stock_sources, lacks
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.things import Command

# NVIDIA's and AMD's repositories hold none of the distribution's packages.
_VENDORS_OWN = r"nvidia|cuda|radeon|rocm"
_UPDATES = r"^\S*apt\S* (.* )?update|add-apt-repository|apt-add-repository"
_BRINGS_LISTS = r"/var/lib/apt|\.deb|--update| -U"


@rule("system-package-unavailable", ERROR, fix="unsafe")
def system_package_unavailable(group: InstallGroup) -> Iterator[Finding]:
    """apt or yum cannot find a package in the distribution of a GPU image."""
    environment, command = group.environment, group.command
    if group.manager not in ("apt", "dnf") or not (command and environment and environment.base):
        return
    if group.has_fallback or not (environment.is_certain and has_stock_sources(environment) and is_for_gpu_work(group)):
        return
    system = distribution_of(environment)
    sources = [added.line for added in added_sources(command) if not re.search(_VENDORS_OWN, added.line)]
    related = links_to(environment.base.text, f"this image is {system}")
    if removal := _removal_of_lists(command):
        message = "apt's lists of packages were removed, and not fetched again, so it finds no new package"
        yield Finding(group.text, message, "Run `apt-get update` first", related=links_to(removal.text, "removed here"))
    elif _has_no_lists(group, command):
        message = "the base image comes without apt's lists of packages, and no step fetches them"
        yield Finding(group.text, message, "Run `apt-get update` first")
    elif system in facts.ARCHIVED and not sources and environment.is_system_known:
        message = f"the packages of {system} have left the addresses that this image names"
        yield Finding(group.text, message, f"Use a newer base image, or {facts.ARCHIVED[system]}", related=related)
    elif environment.is_system_known:
        yield from (finding._replace(related=related) for finding in _absent(group, system, sources))


def _removal_of_lists(command: Command) -> Command | None:
    last = commands_before(command, rf"{_UPDATES}|^rm .*/var/lib/apt/lists")[-1:]
    environment = command.environment
    is_followed = environment and environment.is_system_known and not re.search(r"\.deb|--update| -U", command.line)
    return last[0] if last and last[0].program == "rm" and is_followed else None


def _has_no_lists(group: InstallGroup, command: Command) -> bool:
    """A package that is there already needs no list."""
    environment, fetches = command.environment, rf"{_UPDATES}|{_BRINGS_LISTS}"
    if not (environment and environment.built) or commands_before(command, fetches) or re.search(fetches, command.line):
        return False
    is_mounted = any("/var/lib" in flag.chars for step in environment.built.body for flag in step.flags)
    return not is_mounted and any(lacks(environment, before(command), install.name) for install in group.installs)


def _absent(group: InstallGroup, system: str, sources: list[str]) -> Iterator[Finding]:
    if any("deadsnakes" not in source for source in sources):
        return
    for install in group.installs:
        if (dropped := facts.DROPPED.get(install.name)) and _is_dropped(dropped, system) and not sources:
            instead = dropped.instead
            yield Finding(
                install.text,
                f"{system} has no package `{install.name}`",
                f"Use `{instead}`" if instead else "Leave it out",
                unsafe_fix(f"Use {instead}", install.text.replace_with(instead)) if instead else None,
            )
        elif system and group.manager == "apt" and (way_out := _never_packaged(install.name)):
            yield Finding(install.text, f"neither {system} nor deadsnakes has a package `{install.name}`", way_out)
    python = next((install for install in group.installs if _is_another_python(install, system)), None)
    if python and (not sources or system in facts.WITHOUT_DEADSNAKES):
        reason = ", and the deadsnakes archive has deleted its packages for that release" * bool(sources)
        yield Finding(
            python.text,
            f"{system} has no package `{python.name}`{reason}",
            f"Use Python {' or '.join(facts.PYTHONS[system])}, another base image, or a Python from uv or conda",
        )


def _is_dropped(dropped: facts.Dropped, system: str) -> bool:
    name = system.rstrip("0123456789.")
    since = {"ubuntu": dropped.ubuntu, "debian": dropped.debian}.get(name)
    return since is not None and version(system.removeprefix(name)) >= version(since)


def _is_another_python(install: Install, system: str) -> bool:
    named = re.fullmatch(r"(?:lib)?python(3\.\d+)(-dev|-venv|-full)?", install.name)
    return bool(named and system in facts.PYTHONS and named[1] not in facts.PYTHONS[system])


def _never_packaged(name: str) -> str | None:
    """What to do instead, for a part of a Python that neither the distributions nor deadsnakes have."""
    named = re.fullmatch(r"python(3\.\d+)-(pip|distutils)", name)
    if named and named[2] == "pip":
        return f"Install `python{named[1]}-venv`, and use the pip of a virtual environment"
    is_gone = named and version(named[1]) >= facts.WITHOUT_DISTUTILS
    return "Leave it out: Python 3.12 removed distutils, and setuptools has a copy" if is_gone else None
