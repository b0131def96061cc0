import re
from collections.abc import Iterable, Iterator

from gpulint.engine.finding import WARNING, Finding, unsafe_fix
from gpulint.engine.rule import Trigger, rule
from gpulint.facts.provenance import dotted
from gpulint.facts.source_only import COMPILING_MODULES, OWN_LISTS
from gpulint.files.spans import Edit, Link
from gpulint.model import guard as g
from gpulint.model.architectures.builds import is_revised, later_compilers
from gpulint.model.architectures.lists import TAKE_LISTS, ArchList, lists_in_command, lists_in_setting
from gpulint.model.architectures.spelling import CMAKE, NVCC
from gpulint.model.cmake.commands import CMakeBuild, CMakeProject, setter_of
from gpulint.model.cmake.installed import under_its_tools
from gpulint.model.environments import Environment
from gpulint.model.images.bases import environment_from
from gpulint.model.images.native_code import builds_candle
from gpulint.model.images.references import NVIDIA
from gpulint.model.packages import history
from gpulint.model.packages.extensions import compiled_extensions
from gpulint.model.packages.installs import Install, InstallGroup
from gpulint.model.project import Project
from gpulint.model.python.module import Module
from gpulint.model.text import Text
from gpulint.model.things import Command, Setting, Thing

from ._conda_solves import needs_a_driver
from ._setup_probes import deciding_probes, with_override
from ._source_builds import built_without_kernels, is_unseen_clone, llama_configured_by, llama_in

_NO_GPU = "`docker build` has no GPU"


@rule("gpu-needed-at-build", WARNING, fix="unsafe", programs=("nvidia-smi", "cmake", *TAKE_LISTS))
def gpu_needed_at_build(command: Command) -> Iterator[Finding]:
    """A step of an image's build needs a GPU, which a build does not have."""
    if command.program == "nvidia-smi" and _stops_the_step(command) and _has_no_gpu(command):
        way_out = "Run it when the container starts, or let it fail with `|| true`"
        yield Finding(command.text, f"{_NO_GPU} and no driver, so `nvidia-smi` fails here", way_out)
    if command.is_in_image_build and not command.may_fail:
        yield from _native(command, lists_in_command(command))
        yield from _unlinked(command, llama_configured_by(command) if command.program == "cmake" else None)


@gpu_needed_at_build.also(programs=("python",))
def in_python_code(command: Command, project: Project) -> Iterator[Finding]:
    """Such as a script that loads a model onto the GPU, to have it downloaded."""
    if command.may_fail or not command.words or not _has_no_gpu(command):
        return
    base = command.environment.base if command.environment else None
    if base is None or base.family == "other":
        # It may be a Jetson's, whose builds have the GPU.
        return
    code = command.option("-c") if command.words[0] == "-c" else None
    script = command.whereabouts.find(project.tree, command.arguments[0]) if len(command.words) == 1 else None
    if not (code or (script and not script.path.endswith("setup.py"))):
        return
    from gpulint.model.python import usage
    from gpulint.model.python.script_start import surely_runs

    uses = usage.gpu_requests(project, script.path.__eq__ if script else None, [code] if code else None)
    if use := next((use for use in uses if surely_runs(project, use, is_inline=not script)), None):
        yield Finding(
            command.text,
            f"{_NO_GPU}, but in this step {use.what}",
            "Use the CPU while the image is built",
            related=[Link(use.span, "asked for here")] if script else [],
        )


@gpu_needed_at_build.also(programs=("cargo",))
def in_a_cargo_build(command: Command, project: Project) -> Iterator[Finding]:
    """Candle's kernels are built for the GPU that `nvidia-smi` names."""
    if "build" not in command.words or command.may_fail or not _has_no_gpu(command):
        return
    feature = next(filter(None, (one.search(r"\b(cuda|cudnn)\b") for one in command.options("--features", "-F"))), None)
    built = command.environment.built if command.environment else None
    if not (feature and built) or "CUDA_COMPUTE_CAP" in (*command.variables, *built.arguments):
        return
    if builds_candle(project, command):
        message = f"{_NO_GPU} and no `nvidia-smi`, so Candle cannot detect an architecture, and stops"
        yield Finding(feature, message, "Set CUDA_COMPUTE_CAP to the GPU that the image is for")


def _unlinked(thing: Thing, llama: Text | None) -> Iterator[Finding]:
    if llama and _has_no_gpu(thing):
        message = f"{_NO_GPU} and no libcuda.so.1, so llama.cpp's programs cannot be linked"
        yield Finding(llama, message, "Give CMake `-DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined`")


def _stops_the_step(command: Command) -> bool:
    """A pipe hides the failure, but the empty output then breaks the step, unless the step tests for it."""
    if not command.may_fail or command.is_tested:
        return not command.may_fail
    commands = command.environment.things(Command) if command.environment else ()
    is_searched = any(step.piped_from is command and step.program == "grep" and not step.may_fail for step in commands)
    return is_searched or any("compute_cap" in word for word in command.words)


@gpu_needed_at_build.also()
def native_architecture(setting: Setting, project: Project) -> Iterator[Finding]:
    if "native" not in setting.text.chars:
        return
    if setting.origin == "cmake" and setting.guard is not True:
        if configuring := _configuring_into(setting, project):
            yield from _native(configuring, lists_in_setting(setting, project))
        return
    # A variable that no step of the build uses is there for the running container.
    steps = (step for step in later_compilers(setting) if step.program == "cmake" or "CMAKE_ARGS" in step.variables)
    is_used = setting.origin in ("define", "cmake", "prefix") or any(
        not any("CMAKE_CUDA_ARCHITECTURES" in word for word in step.words) and "--build" not in step.words
        for step in steps
    )
    if is_used and not is_revised(setting, project) and not _is_built_without_cuda(setting, project):
        yield from _native(setting, lists_in_setting(setting, project))


def _configuring_into(setting: Setting, project: Project) -> Command | None:
    """The `cmake` of a CUDA build whose tools surely take it into the branch that a setting stands in."""
    setter = setter_of(setting, project)
    call = setter.run.call if setter and isinstance(setter.run, CMakeBuild) and "CUDA" in setter.run.languages else None
    is_sure = call and not call.has_unknown_defines and under_its_tools(setting.guard, call.command.environment) is True
    return call.command if call and is_sure and not call.command.may_fail else None


def _is_built_without_cuda(setting: Setting, project: Project) -> bool:
    """Whether this build's options turn off each place where the project enables CUDA."""
    if setting.origin != "cmake":
        return False
    builds = [build for build in project.all(CMakeBuild) if build.environment is setting.environment]
    if not builds or any("CUDA" in build.languages for build in builds):
        return False
    # A second run of CMake on the same folder may turn it on.
    if len(set(history.in_same_image(setting, _configures))) > len(builds):
        return False
    return any("CUDA" in run.languages for run in project.complete.all(CMakeProject) if run.path == builds[0].path)


def _configures(thing: Thing) -> bool:
    words = thing.words if isinstance(thing, Command) and thing.program == "cmake" else []
    return bool(words) and words[0] not in ("--build", "--install", "--version", "-E")


@gpu_needed_at_build.also()
def in_a_conda_solve(group: InstallGroup, project: Project) -> Iterator[Finding]:
    command, install = group.command, needs_a_driver(group)
    if command and install and not command.may_fail and _has_no_gpu(group):
        cuda = group.environment.cuda if group.environment else None
        edits = cuda and _with_variable(command, f"CONDA_OVERRIDE_CUDA={dotted(cuda.version[:2])}", project)
        yield Finding(
            install.text,
            f"{_NO_GPU}, so conda finds no driver and cannot choose a CUDA build of `{install.name}`",
            "Set CONDA_OVERRIDE_CUDA to the CUDA version for this command",
            unsafe_fix("Set CONDA_OVERRIDE_CUDA", edits or None),
        )


def _with_variable(command: Command, assignment: str, project: Project) -> list[Edit] | None:
    at = (command.launcher or command.text).use
    before = project.tree.source(at.path).text[max(0, at.start - 80) : at.start]
    return [Edit(at.at_start(), f"{assignment} ")] if re.search(r"(RUN|&&|;|\\\n)\s*$", before) else None


def _sets_no_list(environment: Environment) -> bool:
    """NGC images set an architecture list of their own, and an unknown image may."""
    return environment.base is not None and environment.base.family in ("cuda", "pytorch", "plain")


def _has_no_list(command: Command, environment: Environment) -> bool:
    """An ARG with no default leaves the list to whoever builds the image."""
    given = command.variables.get("TORCH_CUDA_ARCH_LIST")
    is_asked_for = environment.built is not None and "TORCH_CUDA_ARCH_LIST" in environment.built.arguments
    return given.chars in ("", "native") if given else _sets_no_list(environment) and not is_asked_for


@gpu_needed_at_build.also(programs=("python",))
def in_a_module_that_compiles(command: Command) -> Iterator[Finding]:
    module, environment = command.option("-m"), command.environment
    package = COMPILING_MODULES.get(module.chars) if module else None
    if not (module and package and environment and environment.has_nvcc) or command.may_fail:
        return
    is_for_cuda = environment.torch is not None and environment.torch.build == "cuda"
    is_there = any(install.name == package for install in environment.things(Install))
    if is_for_cuda and is_there and _has_no_gpu(command) and _has_no_list(command, environment):
        message = f"{_NO_GPU}, so torch cannot detect an architecture for the extensions of `{package}`"
        yield Finding(module, message, "Set TORCH_CUDA_ARCH_LIST to the GPUs that the image is for")


@gpu_needed_at_build.also()
def in_an_extension(group: InstallGroup, project: Project) -> Iterator[Finding]:
    command, environment = group.command, group.environment
    if not (command and environment and environment.is_for(NVIDIA)) or command.may_fail or not _has_no_gpu(group):
        return
    yield from _unlinked(group, llama_in(group))
    for extension in compiled_extensions(project, group) if environment.has_nvcc else ():
        own_list = OWN_LISTS.get(extension.name)
        is_asked_for = environment.built is not None and own_list in environment.built.arguments
        if own_list and own_list not in command.variables and not is_asked_for:
            message = f"{_NO_GPU}, so `{extension.name}` cannot detect an architecture, and stops"
            yield Finding(extension.at, message, f"Set {own_list} to the GPUs that the image is for")
    sets_no_list, is_unset = _sets_no_list(environment), _has_no_list(command, environment)
    # The torch releases for CUDA 9.0 and before left the architecture to nvcc.
    base_cuda = environment_from(environment.base).cuda
    detects = base_cuda is None or base_cuda.version >= (9, 2)
    if is_unset and detects and environment.has_nvcc is not False:
        for extension in compiled_extensions(project, group):
            if not extension.passes_own_architectures and not is_unseen_clone(extension, group):
                message = f"{_NO_GPU}, so torch cannot detect an architecture for the extension in `{extension.name}`"
                yield Finding(extension.at, message, "Set TORCH_CUDA_ARCH_LIST to the GPUs that the image is for")
    is_left_open = environment.built and "FORCE_CUDA" in environment.built.arguments
    is_cpu_torch = environment.torch and environment.torch.build == "cpu"
    for at, name in built_without_kernels(group) if sets_no_list and not is_left_open and not is_cpu_torch else ():
        edits = _with_variable(command, "FORCE_CUDA=1", project) if environment.has_nvcc and not is_unset else None
        yield Finding(
            at,
            f"{_NO_GPU}, so `{name}` is built without its CUDA kernels, and fails when it is given a GPU tensor",
            "Build it on a devel image, with FORCE_CUDA=1 and TORCH_CUDA_ARCH_LIST",
            unsafe_fix("Set FORCE_CUDA=1", edits),
        )


@gpu_needed_at_build.also(
    triggers=[Trigger(word, beside=("Extension", r"\.cu\b", "WITH_CUDA")) for word in ("is_available", "device_count")]
)
def in_a_setup_script(module: Module) -> Iterator[Finding]:
    if module.path.rpartition("/")[2] != "setup.py":
        return
    for probe in deciding_probes(module):
        yield Finding(
            module.span(probe),
            "the CUDA code is compiled only if a GPU is visible, and none is during `docker build` or on most CI",
            "Test for the toolkit (`CUDA_HOME`) instead, or let a variable such as FORCE_CUDA override the test",
            unsafe_fix("Let FORCE_CUDA=1 override it", with_override(module, probe)),
        )


def _native(thing: Thing, lists: Iterable[ArchList]) -> Iterator[Finding]:
    for entry in (entry for found in lists if found.dialect in (CMAKE, NVCC) for entry in found.entries):
        if entry.chars == "native" and _has_no_gpu(thing):
            yield Finding(
                entry,
                f"{_NO_GPU}, so `native` finds no architecture, and the build fails or takes a default",
                "List the architectures that the image is for, or use `all-major`",
                unsafe_fix("Use `all-major`", entry.replace_with("all-major")),
            )


def _has_no_gpu(thing: Thing) -> bool:
    """Whether this surely runs in a build. Jetson builds have the GPU, and so has `RUN --device`."""
    environment = thing.environment
    if environment is None or environment.built is None or not environment.is_being_built or not environment.is_certain:
        return False
    if g.is_about_hardware(thing.guard) and not g.can_run(thing.guard, "cpu"):
        return False
    own = environment.built.instruction_of(thing)
    steps = [own] if own and own.keyword == "RUN" else environment.built.body
    has_device = any(flag.chars.startswith("--device") for step in steps for flag in step.flags)
    return not has_device and not (environment.base and environment.base.is_for_jetson)
