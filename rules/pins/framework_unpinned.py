import re
from collections.abc import Iterator

from gpulint.engine.finding import NOTE, Finding
from gpulint.engine.rule import rule
from gpulint.model.floating import floats, was_installed_before
from gpulint.model.packages.history import installs_after
from gpulint.model.packages.installs import Install
from gpulint.model.project import Project

# Within a family, each release asks for matching releases of the others, so one pin decides them all.
_FAMILIES = (("torch", "pytorch", "torchvision", "torchaudio"), ("jax", "jaxlib"), ("tensorflow", "tensorflow-rocm"))
_COMPILED = (
    r"xformers|flash-attn|flashinfer-python|vllm|sglang|mamba-ssm|causal-conv1d|sageattention|natten|triton|torchao"
    r"|torch-(scatter|sparse|cluster|spline-conv|tensorrt)|torchcodec|torchtext|fbgemm-gpu|pyg-lib|mmcv(-full)?"
    r"|transformer-engine(-torch|-jax)?|pytorch3d|kaolin|nvdiffrast|tiny-?cuda-?nn|gsplat|auto-gptq|autoawq|exllamav2"
    r"|tensorflow-(text|addons)|jax-(cuda|rocm)\d+-(plugin|pjrt)"
)


@rule("framework-unpinned", NOTE)
def framework_unpinned(install: Install, project: Project) -> Iterator[Finding]:
    """A framework, or a package compiled against one, is installed into a GPU image without a version."""
    environment, group = install.environment, install.group
    family = next((names for names in _FAMILIES if install.name in names), ())
    if not (family or re.fullmatch(_COMPILED, install.name)) or install.manager in ("apt", "dnf"):
        return
    if not (install.is_bare and environment and environment.built) or group.is_constrained:
        return
    if not (environment.vendor or (environment.base and environment.base.is_for_gpus)) or not floats(install, project):
        return
    if _is_there_already(install, family) or any(later.pin for later in installs_after(install, install.name)):
        return
    # What could not be read may hold a pin.
    relatives = (other for name in family for other in group.named(name))
    if (family and not group.is_complete) or not all(other.is_floating for other in relatives):
        return
    risk = "be built for another CUDA or ROCm than this image has" if family else "not fit, or replace, the framework"
    yield Finding(
        install.text, f"`{install.name_text}` installs its newest release, which may {risk}", "Give it a version"
    )


def _is_there_already(install: Install, family: tuple[str, ...]) -> bool:
    """Whether the installer may keep one that the image has, or that torch brings."""
    environment = install.environment
    assert environment
    if install.name == "triton" and (install.group.named("torch") or environment.torch):
        return not install.group.replaces_what_is_there or bool(install.group.named("torch"))
    if install.group.replaces_what_is_there:
        return False
    if (last := was_installed_before(install)) is not None:
        return last
    base = environment.base
    if base is None or base.family == "ngc" or install.name in base.repository:
        return True
    return family == _FAMILIES[0] if base.family == "pytorch" else bool(family) and not environment.base_is_bare
