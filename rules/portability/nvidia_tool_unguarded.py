import ast
import re
from collections.abc import Iterator

from gpulint.engine.finding import Finding
from gpulint.engine.rule import Trigger, rule
from gpulint.files.spans import Link
from gpulint.formats import registry
from gpulint.model.images.references import AMD
from gpulint.model.project import Project
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import argument, last_name
from gpulint.model.python.processes import processes
from gpulint.model.python.sites import Call
from gpulint.model.text import Text
from gpulint.model.things import Command

_TOOLS = ("nvidia-smi", "nvcc")
_AMD_TOOLS = ("rocm-smi", "amd-smi", "rocminfo", "hipcc")
_AS_A_PROGRAM = r"""(^|["'/]|&&|sudo |=\S* )\s*(nvidia-smi|nvcc)\b"""
_LOADERS = ("CDLL", "PyDLL", "WinDLL", "LoadLibrary")
_LIBRARY = r"(?:.*/)?((?:libcuda|libcudart|libnvidia-ml)(?=\.so)|nvcuda(?=\.dll))\.(?:so[.\d]*|dll)"


@rule("nvidia-tool-unguarded", breaks=("rocm",), triggers=[Trigger(tool, _AS_A_PROGRAM) for tool in _TOOLS])
def nvidia_tool_unguarded(module: Module) -> Iterator[Finding]:
    """A program or library of NVIDIA's is used without a test that it is there."""
    for process in processes(module):
        if process.program.chars in _TOOLS:
            yield Finding(
                module.span(process.call),
                f"`{process.program}` is run here, but a ROCm machine does not have it",
                f'Test `shutil.which("{process.program}")` first, or {process.remedy}',
                related=_named_elsewhere(module, process.call, process.program),
                guard=module.guard_at(process.call, process.errors),
            )


@nvidia_tool_unguarded.also(triggers=[Trigger("cuda", "libcuda|nvcuda"), "libnvidia-ml"])
def library_loaded(module: Module) -> Iterator[Finding]:
    for call, name in module.calls_into("ctypes"):
        given = argument(call, 0, "name") if name.endswith(_LOADERS) else None
        if given and (library := re.fullmatch(_LIBRARY, module.text_of(given).value or "")):
            yield Finding(
                module.span(call),
                f"`{library[1]}` is loaded here, but a ROCm machine does not have it",
                "Handle the `OSError`, or test the vendor first",
                related=_named_elsewhere(module, call, module.text_of(given)),
                guard=module.guard_at(call, ("OSError",)),
            )


@nvidia_tool_unguarded.also(triggers=["nvmlInit"])
def nvml_started(call: Call) -> Iterator[Finding]:
    name = call.name.rpartition(".")[2] or last_name(call.node)
    is_own = isinstance(call.module.bindings.function(call.node.func), ast.FunctionDef)
    # Through ctypes it only gives a status, and it is loading the library that raises.
    is_raw = not call.name and "libnvidia-ml" in call.module.code.chars
    if name in ("nvmlInit", "nvmlInitWithFlags", "nvmlInit_v2") and not is_own and not is_raw:
        yield Finding(
            call.span,
            f"`{name}()` needs NVIDIA's driver, so it raises on ROCm",
            "Handle the `NVMLError`, or test the vendor first",
            guard=call.module.guard_at(call.node, ("NVMLError",)),
        )


@nvidia_tool_unguarded.also(programs=_TOOLS)
def run_by_a_script(command: Command, project: Project) -> Iterator[Finding]:
    if "rocm" not in project.options.targets or _is_a_probe(command, project):
        return
    # A Makefile target or a workflow job is chosen for its machine, and an image says which vendor it is for.
    is_in_script = project.tree.kind(command.path) == registry.SHELL and not command.is_in_image_build
    if (
        is_in_script
        and command.text.is_known
        and (not command.environment or command.is_on_host or command.environment.is_for(AMD))
    ):
        yield Finding(
            command.text,
            f"`{command.program}` is run here, but ROCm is a target and its machines do not have it",
            f"Test `command -v {command.program}` first",
        )


def _is_a_probe(command: Command, project: Project) -> bool:
    """A pipe hides the failure. That is meant only if the error is hidden too, or AMD's tool is tried as well."""
    if command.is_tested or not command.may_fail:
        return command.is_tested
    others = (other for other in project.all(Command) if other.path == command.path)
    source, end = project.tree.source(command.path), command.text.use.end
    is_silenced = bool(re.search("[2&]>", source.text[end : source.line_end(end)].partition("|")[0]))
    return is_silenced or any(word in _AMD_TOOLS for other in others for word in (other.program, *other.words))


def _named_elsewhere(module: Module, call: ast.Call, name: Text) -> list[Link]:
    return [] if name.span.overlaps(module.span(call)) else [Link(name.span, "It is named here")]
