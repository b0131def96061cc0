from __future__ import annotations

from collections.abc import Iterator

from gpulint.engine.finding import WARNING, Finding, Fix, links_to, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts import jax_extras, wheels
from gpulint.facts.provenance import dotted
from gpulint.facts.torch import INDEX
from gpulint.fixes.word_edits import appended
from gpulint.model.compatibility import choices, conda
from gpulint.model.compatibility.gpu_users import is_cpu_build, uses_the_gpu
from gpulint.model.environments import Environment
from gpulint.model.packages import history
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.project import Project

from ._torch import nearest_build, switch_build


@rule("cpu-build-installed", WARNING, fix="unsafe")
def cpu_build_installed(install: Install, project: Project) -> Iterator[Finding]:
    """An environment is meant for a GPU, but its only framework is a build for the CPU."""
    environment = install.environment
    if not (environment and environment.vendor and environment.ships and is_cpu_build(install)):
        return
    if not choices.is_final(install) or any(history.in_same_image(install, uses_the_gpu)):
        return
    has_torch_in_base = environment.torch and environment.torch.is_from_base
    if not (environment.base_is_bare or (has_torch_in_base and install.name.startswith("torch"))):
        return
    if not _is_a_cpu_variant(project, install):
        help, fix = _way_out(project, install, environment)
        yield Finding(
            install.text,
            f"`{install.text}` gives a build for the CPU, so nothing in this GPU image uses the GPU",
            help,
            fix,
            links_to(environment.vendor.at, "the image is for a GPU"),
        )


def _is_a_cpu_variant(project: Project, install: Install) -> bool:
    """Whether another configuration of the same Dockerfile gets a GPU build at this place."""
    twins = (other for other in project.complete.all(Install) if other.text.use == install.text.use)
    return not all(map(is_cpu_build, twins))


def _way_out(project: Project, install: Install, environment: Environment) -> tuple[str, Fix | None]:
    toolkit = environment.cuda or environment.rocm
    if install.name.startswith("torch"):
        kind = "cu" if environment.cuda else "rocm"
        variant = (
            nearest_build(install.version if install.name == "torch" else None, kind, toolkit.version)
            if toolkit
            else None
        )
        return f"Install it from `{INDEX}/{variant or kind + '…'}`", switch_build(project, install, variant)
    if install.name == "jax" and environment.cuda:
        extra, release = f"cuda{environment.cuda.version[0]}", min(choices.newest(install), jax_extras.releases()[-1])
        first = jax_extras.FIRST_WITH_PLUGIN.get(environment.cuda.version[0], ())
        if release < first:
            return f"Use `jax[{extra}]`, at {dotted(first)} or later", None
        can_add = jax_extras.has_extra(extra, release) and not install.extras
        return f"Use `jax[{extra}]`", unsafe_fix(
            f"Use jax[{extra}]", appended(install.name_text, f"[{extra}]") if can_add else None
        )
    instead = wheels.GPU_BUILD_OF.get(install.name) if environment.cuda else None
    is_same_release = install.name != "tensorflow-cpu" or choices.newest(install) >= wheels.TENSORFLOW_HAS_CUDA_FROM
    fix = unsafe_fix(f"Use {instead}", install.name_text.replace_with(instead)) if instead and is_same_release else None
    return f"Use `{instead}`" if instead else "Use its build for the GPU", fix


@cpu_build_installed.also()
def _conda(group: InstallGroup) -> Iterator[Finding]:
    cuda = conda.cuda_request(group) if group.manager == "conda" else None
    for install in group.named("pytorch"):
        if not cuda or any(history.installs_after(install, "pytorch", "torch")):
            continue
        verb, reason = "takes", conda.why_cpu_build(install, cuda)
        if not reason and (last := conda.unbuilt_end_of_series(install, cuda)):
            verb, reason = "may take", f"`{cuda.text}` admits CUDA {dotted(last)}, for which it was never built"
        if reason:
            yield Finding(
                install.text,
                f"conda {verb} the CPU build of {choices.described(install)}, because {reason}",
                "Ask for a CUDA build by name, as in `pytorch=*=*cuda*`, so that a solve without one fails",
                related=links_to(cuda.text, "CUDA is asked for here"),
            )
