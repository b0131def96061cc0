"""The oldest CUDA that a build can meet, where no environment runs it and no pin names one."""

from __future__ import annotations

import posixpath

from gpulint.facts import torch as torch_facts
from gpulint.facts.provenance import Version, dotted, version
from gpulint.formats import registry
from gpulint.model.architectures.coverage import finished_environments, torch_of
from gpulint.model.environments import Environment
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project
from gpulint.model.things import Command, Thing
from gpulint.model.toolchains import Basis, Release, oldest_for_cards

_COMPILERS = ("cuda", "cuda-toolkit", "cuda-nvcc")
_BOUND_THE_TOOLKIT = (*_COMPILERS, "cuda-version", "cudatoolkit", "pytorch-cuda")


def oldest_toolkit(thing: Thing, project: Project) -> Release | None:
    """torch refuses to build an extension with an nvcc of another major than its own."""
    whole = project.complete
    is_extension = thing.path.endswith(".py") and project.mentions(thing.path, rb"cpp_extension")
    finder = _of_torch if is_extension else _of_compilers
    found = [whole.once(finder, lambda: finder(whole))]
    found += [_of_make(thing, whole), oldest_for_cards(project, "cuda")]
    return max(filter(None, found), key=lambda release: release.version, default=None)


def admitted_compiler(project: Project, since: Version) -> Release | None:
    """A toolkit so new that a conda file or a page asks for by version, where nothing beside it names another."""
    installs = project.complete.all(Install)
    for install in project.once(admitted_compiler, lambda: [one for one in installs if one.name in _COMPILERS]):
        group, environment = install.group, install.environment
        if not (group.manager == "conda" and install.limits and environment):
            continue
        others = (one for one in group.installs if one.name in _BOUND_THE_TOOLKIT and one.limits)
        release = max(version(install.version)[:2], since)
        is_free = _is_a_guide(environment) and not any("label" in channel for channel in group.channels)
        if is_free and all(one.allows(dotted(release)) or version(one.version)[:2] == release for one in others):
            return Release("cuda", release, Basis.RANGE, install.text)
    return None


def _of_make(thing: Thing, project: Project) -> Release | None:
    """A `make` that is given variables may be given the architectures."""
    if project.tree.kind(thing.path) != registry.MAKEFILE:
        return None
    found = []
    for command in project.all(Command):
        cuda = command.environment.cuda if command.program == "make" and command.environment else None
        folder = cuda and command.whereabouts.find(project.tree, command.option("-C", "--directory") or ".")
        if cuda and folder and folder.path == posixpath.dirname(thing.path):
            is_told = any("=" in word for word in command.words) or getattr(thing, "name", "") in command.variables
            found += [] if is_told else [Release("cuda", cuda.version, Basis.PROJECT, cuda.at)]
    return min(found, key=lambda release: release.version, default=None)


def _of_compilers(project: Project) -> Release | None:
    toolkits = [each.cuda for each in finished_environments(project) if each.has_nvcc and _is_a_guide(each)]
    known = [Release("cuda", fact.version, Basis.PROJECT, fact.at) for fact in toolkits if fact]
    return min(known, key=lambda release: release.version) if known and all(toolkits) else None


def is_a_job(environment: Environment | None) -> bool:
    return bool(environment and environment.history and environment.history.kind == "job")


def _is_a_guide(environment: Environment) -> bool:
    """An image or a job that does not run a build tells nothing of it."""
    return environment.history is not None and environment.history.kind in ("conda", "page")


def _of_torch(project: Project) -> Release | None:
    """An open requirement gets the newest torch only if nothing else chooses one."""
    for_users = (each for each in finished_environments(project) if not is_a_job(each))
    environments = [each for each in for_users if each.torch and each.torch.build != "cpu"]
    chosen = [release for each in environments if (release := _chosen(each))]
    if chosen or not environments:
        return min(chosen, key=lambda release: release.version, default=None)
    torches = [torch_of(each) for each in environments]
    if not all(torch and torch.build == "cuda" and not torch.version and not torch.is_from_base for torch in torches):
        return None
    newest = torch_facts.release(dotted(torch_facts.releases()[-1]))
    return Release("cuda", version(newest.default_cuda), Basis.RANGE, torches[0].at) if newest and torches[0] else None


def _chosen(environment: Environment) -> Release | None:
    torch = torch_of(environment)
    if torch is None or torch.build == "rocm":
        return None
    toolkit = environment.system_packages.get("cudatoolkit")
    named = version(torch.toolkit or (toolkit.version if toolkit else None))
    row = torch_facts.release(torch.version)
    built = [torch_facts.toolkit_of(one) for one in (row.builds.split() if row else ()) if one.startswith("cu")]
    return Release("cuda", named or min(built), Basis.TORCH, torch.at) if named or built else None
