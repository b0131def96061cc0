from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, WARNING, Finding, links_to
from gpulint.engine.rule import rule
from gpulint.facts.torch import INDEX, PIN_TORCH
from gpulint.model.environments import Environment
from gpulint.model.packages import history
from gpulint.model.packages.effects import after_python_install
from gpulint.model.packages.extensions import builds_with_its_own_torch, compiled_extensions
from gpulint.model.packages.installs import PYTHON_MANAGERS, Install, InstallGroup
from gpulint.model.packages.pythons import pythons_for
from gpulint.model.project import Project

from ._torch import nearest_build, switch_build


@rule("torch-toolkit-mismatch", ERROR, fix="unsafe")
def torch_toolkit_mismatch(group: InstallGroup, project: Project) -> Iterator[Finding]:
    """An extension is compiled with an nvcc of another major version than torch's CUDA."""
    environment = group.environment
    if not (environment and environment.has_nvcc and environment.cuda and group.manager in PYTHON_MANAGERS):
        return
    # A package is built before anything that its own command names is installed.
    torch = environment.torch or (
        after_python_install(environment, group).torch if environment.is_python_known else None
    )
    if not (torch and torch.build == "cuda") or not group.command or group.command.may_fail:
        return
    installs = environment.built.history(Install) if environment.built else environment.python_packages.values()
    install = next((install for install in installs if install.text is torch.at), None)
    toolkit = torch.toolkit or ("12 or later" if install and _is_past_cuda_11(install, environment) else None)
    if toolkit is None or toolkit.startswith(f"{environment.cuda.version[0]}."):
        return
    home = group.command.variables.get("CUDA_HOME")
    if home and not re.fullmatch(rf"/usr/local/cuda(-{environment.cuda.version[0]}[\d.]*)?/?", home.chars):
        return
    extensions = compiled_extensions(project, group)
    if not extensions or builds_with_its_own_torch(project, group):
        return
    if history.has_several_environments(group):
        return
    # Their set-up first looks for a ready wheel, by torch's CUDA. The newest torch often has none yet.
    may_download = torch.version is not None and all(extension.may_download for extension in extensions)
    variant = nearest_build(torch.version, "cu", environment.cuda.version)
    other_image = f"se an image with CUDA {toolkit.partition('.')[0]}"
    yield Finding(
        torch.at,
        f"this torch is built for CUDA {toolkit}, but `{extensions[0].at}` is compiled against it "
        f"with the nvcc of CUDA {environment.cuda.value}" + ", unless it finds a ready wheel" * may_download,
        f"Install torch with `--index-url {INDEX}/{variant}`, or u{other_image}" if variant else f"U{other_image}",
        switch_build(project, install, variant) if install else None,
        [*links_to(extensions[0].at, "compiled here"), *links_to(environment.cuda.at, "nvcc comes from here")],
        WARNING if may_download else ERROR,
    )


def _is_past_cuda_11(install: Install, environment: Environment) -> bool:
    """From Python 3.8 on, PyPI's newest torch is for CUDA 12 or later. Which of those depends on the Python."""
    is_old_nvcc = environment.cuda is not None and environment.cuda.version < (12,)
    pythons = pythons_for(install)
    has_python = min(pythons) >= (3, 8) if pythons else (environment.os or "").startswith(("ubuntu22", "ubuntu24"))
    group = install.group
    # On Python 3.8 every index ends at the same release, and then the `+cu118` build wins.
    if group.indexes.all and (3, 8) in pythons:
        return False
    is_free = all(other.is_floating and other.name not in PIN_TORCH for other in group.installs)
    return is_old_nvcc and has_python and is_free and group.is_complete and not group.is_constrained
