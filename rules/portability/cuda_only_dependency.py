from __future__ import annotations

import re
from collections.abc import Iterator

from gpulint.engine.finding import WARNING, Finding, links_to
from gpulint.engine.rule import rule
from gpulint.model.compatibility import choices
from gpulint.model.compatibility.lists import NVIDIA_LIBRARY, is_cuda_only, is_general, is_general_file, is_shared
from gpulint.model.images.references import AMD
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.packages.markers import may_apply_on_linux
from gpulint.model.packages.torch_choice import choose, local_variant, variant_of_index
from gpulint.model.project import Project

_HELP = "Move it to an extra, or to a requirements file named for CUDA"


@rule("cuda-only-dependency", WARNING)
def cuda_only_dependency(group: InstallGroup, project: Project) -> Iterator[Finding]:
    """ROCm is a target, but the shared requirements hold something that works only with CUDA."""
    if "rocm" not in project.options.targets or (group.environment and group.environment.is_for(AMD)):
        return
    shared = [install for install in group.installs if is_general(project, install) and may_apply_on_linux(install)]
    indexes = [*group.indexes.all, *(one.sources[0] for one in shared if len(one.sources) == 1)]
    cuda_indexes = [url for url in indexes if (variant_of_index(url) or "").startswith("cu")]
    for url in cuda_indexes:
        if is_general_file(project, url.span.path) and is_shared(project, url.span.path):
            yield Finding(url, f"`{url}` has only CUDA builds, but ROCm is a target", _HELP)
    for install in shared:
        is_cuda_build = not cuda_indexes and str(local_variant(install)).startswith("cu")
        if (is_cuda_only(install) or is_cuda_build) and is_shared(project, install.text.span.path):
            yield Finding(install.text, f"`{install.text}` works only with CUDA, but ROCm is a target", _HELP)


@cuda_only_dependency.also()
def _beside_rocm_torch(install: Install, project: Project) -> Iterator[Finding]:
    """With no declared target, an environment that may get torch for ROCm shows that ROCm is one."""
    environment = install.environment
    if "rocm" in project.options.targets or not (environment and is_cuda_only(install)) or environment.is_for(AMD):
        return
    if re.fullmatch(NVIDIA_LIBRARY, install.name) or not (
        choices.is_from_an_index(install) and choices.is_certain(install)
    ):
        return
    torch = next((one for one in choices.beside(install, "torch") if choose(one).build == "rocm"), None)
    if torch and choices.is_final(install) and not history.has_several_environments(install):
        yield Finding(
            install.text,
            f"`{install.text}` works only with CUDA, but it is also installed where torch is for ROCm",
            _HELP,
            related=links_to(torch.text, "torch for ROCm"),
        )
