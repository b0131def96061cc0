"""How apt, dnf and conda change an environment."""

from __future__ import annotations

import re

from gpulint.facts.provenance import dotted, version
from gpulint.facts.torch import toolkit_of
from gpulint.files.searching import occurs
from gpulint.model.environments import Environment, Fact, Torch
from gpulint.model.images.references import AMD, NVIDIA
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.text import UNKNOWN, Text
from gpulint.model.things import Command

# Packages that are named for CUDA or ROCm, but hold no part of the toolkit.
NO_TOOLKIT = r"keyring|repo|compat|driver"
_WITH_NVCC = r"(cuda|cuda-(toolkit|nvcc|compiler|minimal-build)|nvidia-cuda-toolkit|cudatoolkit-dev|nvhpc)([\d_-].*)?"
_CUDA_PART = r"(?:cuda|libcu(?!dnn)[a-z]+|libn[a-z]+)(?:-[a-z]+)*-(\d\d)-(\d)"
_ROCM_PART = r"(rocm|hip|amdgpu|miopen|rocblas|rccl)(-.*)?"
_OF_A_VENDOR = rf"^(tensorrt|libnvinfer|deepstream|(lib)?cudnn|cuda|{_WITH_NVCC}|{_CUDA_PART}|{_ROCM_PART})"
_CONDA_COMPILERS = r"cuda|cuda-(toolkit|nvcc|compiler|minimal-build)(_.*)?|cudatoolkit-dev"
_CONDA_RUNTIMES = r"cudatoolkit|pytorch-cuda|cuda-version|cuda-(runtime|cudart|libraries)"
_CONDA_TORCH = r"pytorch(-gpu|-cpu)?"


def after_system_install(environment: Environment, group: InstallGroup) -> Environment:
    cause = group.text.use
    if not group.is_complete:
        environment = environment.with_system_unknown(cause)
    for install in group.installs:
        environment = _after_package(environment, install)
    return environment._replace(system_packages={**environment.system_packages, **{i.name: i for i in group.installs}})


def _after_package(environment: Environment, install: Install) -> Environment:
    name = install.name
    if not occurs(_OF_A_VENDOR, name) or re.search(NO_TOOLKIT, name):
        return environment
    cause = install.text.use
    if re.fullmatch(r"tensorrt(-dev)?|libnvinfer.*-dev(el)?|deepstream.*", name):
        # Some releases of these depend on the compiler.
        return environment._replace(has_nvcc=environment.has_nvcc or None)
    if cudnn := re.match(r"(?:lib)?cudnn(\d?)", name):
        release = install.version or cudnn[1]
        is_second = environment.cudnn is not None and environment.cudnn.value[:1] != release[:1]
        if is_second or not release:
            return environment.without(cause, "cudnn")._replace(has_cudnn=True)
        is_kept = environment.cudnn is not None and install.version is None
        return environment._replace(has_cudnn=True, cudnn=environment.cudnn if is_kept else Fact(release, install.text))
    has_nvcc = re.fullmatch(_WITH_NVCC, name)
    part = re.fullmatch(_CUDA_PART, name)
    if has_nvcc or part or (name.startswith("cuda") and re.search(f"[*{UNKNOWN}]", name)):
        release = f"{part[1]}.{part[2]}" if part else None
        has_nvidias_base = environment.base is not None and environment.base.vendor == NVIDIA
        if release and environment.cuda is None and environment.is_system_known and not has_nvidias_base:
            environment = environment._replace(cuda=Fact(release, install.text))
        elif not (release and environment.cuda and environment.cuda.version[:2] == Fact(release, install.text).version):
            environment = environment.without(cause, "cuda")._replace(is_system_known=False)
        is_unsure = UNKNOWN in name.rstrip(f"-{UNKNOWN}") or "*" in name
        environment = environment._replace(
            has_nvcc=True if has_nvcc else environment.has_nvcc or (None if is_unsure else environment.has_nvcc)
        )
        return _with_vendor(environment, NVIDIA, install.text)
    if re.fullmatch(_ROCM_PART, name) and not name.startswith(("rocm-smi", "amdgpu")):
        return _with_vendor(
            environment._replace(rocm=environment.rocm or _rocm_of_repository(environment)), AMD, install.text
        )
    return environment


def _with_vendor(environment: Environment, vendor: str, at: Text) -> Environment:
    """A stage with both vendors' toolkits is neither's."""
    if environment.vendor is None:
        has_both = environment.cuda is not None if vendor == AMD else environment.rocm is not None
        return (
            environment
            if has_both or "vendor" in environment.assumed
            else environment._replace(vendor=Fact(vendor, at))
        )
    return environment if environment.is_for(vendor) else environment.without(at.use, "vendor")


def _rocm_of_repository(environment: Environment) -> Fact | None:
    pattern = r"repo\.radeon\.com/(?:rocm/\w+|amdgpu-install)/(\d+\.\d+(?:\.\d+)?)(?=[/\s]|$)"
    for command in reversed(list(environment.built.history(Command))) if environment.built else ():
        for text in filter(None, (*command.arguments, command.stdin)):
            if found := text.search(pattern, 1):
                return Fact(found.chars, found)
    return None


def after_conda_install(environment: Environment, group: InstallGroup) -> Environment:
    """conda's libraries may be the ones that get loaded, but only its compiler takes the place of the toolkit."""
    cause = group.text.use
    names = " ".join(install.name for install in group.installs)
    if not group.is_complete or (group.makes_an_environment and environment.torch) or "torch" in names:
        environment = environment.with_python_unknown(cause)
    environment = _with_condas_toolkit(environment, group)
    if not group.is_complete or re.search(r"cud|nvcc|torch|cupy|tensorflow|jax|gpu|rocm", names):
        environment = environment.without(cause, "cudnn")._replace(
            is_system_known=False, has_cudnn=environment.has_cudnn or None
        )
    if cudnn := next((install for install in group.named("cudnn") if install.version), None):
        environment = environment._replace(cudnn=Fact(cudnn.version or "", cudnn.text), has_cudnn=True)
    if torch := _first(group, _CONDA_TORCH):
        environment = environment._replace(torch=_condas_torch(torch))
    return environment._replace(system_packages={**environment.system_packages, **{i.name: i for i in group.packages}})


def _first(group: InstallGroup, pattern: str) -> Install | None:
    """A pinned one, if there is one."""
    named = [install for install in group.packages if re.fullmatch(pattern, install.name)]
    return max(named, key=lambda install: install.version is not None, default=None)


def _with_condas_toolkit(environment: Environment, group: InstallGroup) -> Environment:
    compiler, runtime = _first(group, _CONDA_COMPILERS), _first(group, _CONDA_RUNTIMES)
    if not group.is_complete:
        return environment.without(group.text.use, "cuda")._replace(has_nvcc=environment.has_nvcc or None)
    has_no_other = environment.cuda is None and (environment.is_system_known or group.command is None)
    source = compiler or (runtime if has_no_other else None)
    if source is None:
        return environment
    labels = " ".join([str(source.channel or ""), *group.channels])
    label = re.search(r"label/cuda-(\d+\.\d+)", labels)
    beside = _first(group, "cuda-version")
    release = source.version or (beside and beside.version) or (label and label[1])
    environment = _with_vendor(
        environment._replace(has_nvcc=bool(compiler) or environment.has_nvcc), NVIDIA, source.text
    )
    if release and len(version(release)) > 1:
        return environment._replace(cuda=Fact(dotted(version(release)[:2]), source.text))
    return environment.without(source.text.use, "cuda")


def _condas_torch(install: Install) -> Torch:
    """Unless the file says which build it is, the solver may fall back to the one for the CPU."""
    torch, group, build = Torch(install.text, install.version), install.group, str(install.build or "")
    if "cpu" in build or install.name == "pytorch-cpu" or group.named("cpuonly"):
        return torch._replace(build="cpu")
    if named := re.search(r"cuda(\d+\.\d|\d{3})", build):
        return torch._replace(build="cuda", toolkit=dotted(toolkit_of(f"cu{named[1].replace('.', '')}")))
    if selector := _first(group, "pytorch-cuda"):
        return torch._replace(build="cuda", toolkit=selector.version)
    return torch._replace(build="cuda") if "cuda" in build or _first(group, "pytorch-gpu") else torch
