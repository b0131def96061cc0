import ast
import re
from collections.abc import Iterator

from gpulint.engine.finding import ERROR, NOTE, WARNING, Finding, safe_fix, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.facts.cmake import HCC_MACRO_REMOVED, NVTOOLSEXT_REMOVED
from gpulint.files.tree import Tree
from gpulint.model import guard as g
from gpulint.model.architectures.builds import toolkits_of
from gpulint.model.cmake.commands import UNREACHED, CMakeCommand
from gpulint.model.cmake.order import LOOKING, adds_unseen_code
from gpulint.model.decidable import at_release
from gpulint.model.macros import is_tested_in_sources, words_beside
from gpulint.model.project import Project
from gpulint.model.python.sites import String
from gpulint.model.text import Text
from gpulint.model.things import Command, Setting
from gpulint.model.toolchains import releases_met

_OLD, _NEW = "__HIP_PLATFORM_HCC__", "__HIP_PLATFORM_AMD__"
_FLAG = rf"(?<![\w-])-D ?({_OLD})\b"
_TARGET = "CUDA::nvToolsExt"
_SUPPLIERS = ("hipcc", "hip::host", "hip::device", "roc::")


@rule("vendor-name-removed", WARNING, fix="safe")
def vendor_name_removed(command: CMakeCommand, project: Project) -> Iterator[Finding]:
    """The build uses a target or macro that newer CUDA or ROCm no longer has."""
    if _OLD not in command.source and _TARGET not in command.source:
        return
    first_word = command.source.partition(" ")[0]
    if command.name in (*LOOKING, "remove_definitions") or first_word in ("REMOVE_ITEM", "FILTER", "REPLACE", "REGEX"):
        return
    for text in (argument.text for argument in command.written.arguments):
        if (target := text.search(rf"{_TARGET}\b")) and not _is_provided_for(command):
            yield Finding(
                target,
                f"`{_TARGET}` does not exist from CUDA 12.9 on",
                "Link `CUDA::nvtx3` (CMake 3.25) and include <nvtx3/nvToolsExt.h>",
                severity=ERROR if _meets_a_toolkit_without_it(command, project) else WARNING,
            )
        if (macro := text.search(rf"(?:^|[\s;:]|[-/]D)({_OLD})\b", 1)) and not command.run.mentions(_NEW):
            yield from _old_macro([macro], command.branches, project.tree, _may_be_supplied(command))


@vendor_name_removed.also()
def in_setting(setting: Setting, project: Project) -> Iterator[Finding]:
    if _OLD in setting.text.chars and setting.origin not in ("cmake", "python", "child"):
        yield from _in_flags(setting.text, setting, project)


@vendor_name_removed.also(triggers=[_OLD])
def in_command(command: Command, project: Project) -> Iterator[Finding]:
    for argument in command.arguments:
        if _OLD in argument.chars and command.program not in ("sed", "grep", "perl", "awk", "echo", "printf"):
            yield from _in_flags(argument, command, project)


@vendor_name_removed.also(triggers=[_OLD])
def in_python(string: String) -> Iterator[Finding]:
    module = string.module
    parent = module.parent(string.node)
    # `define_macros` takes pairs of a name and a value.
    is_pair = isinstance(parent, ast.Tuple) and len(parent.elts) == 2 and module.path.endswith("setup.py")
    macro = string.value.search(rf"^({_OLD})$" if is_pair and string.value.chars == _OLD else _FLAG, 1)
    # torch's extension builder defines the new macro by itself.
    if macro and not isinstance(parent, ast.Compare) and not module.named("cpp_extension"):
        imports = module.nodes((ast.Import, ast.ImportFrom), module.lines_with("cpp_extension"))
        if not imports and not module.nodes(
            ast.Constant, sorted([*module.lines_with(_NEW), *module.lines_with(f"D{_NEW}")])
        ):
            yield from _old_macro([macro], string.guard, module.tree)


def _may_be_supplied(command: CMakeCommand) -> bool:
    """A file that no build was seen to reach, and code from elsewhere, may link HIP's targets too."""
    run = command.run
    if (
        "HIP" in run.languages
        or run.named("hip_add_library", "hip_add_executable")
        or any(map(run.mentions, _SUPPLIERS))
    ):
        return True
    is_for_hipcc = any(re.fullmatch(r"HIP\w*_FLAGS", word) for word in command.words[:2])
    return is_for_hipcc or UNREACHED in g.atoms(command.guard) or any(map(adds_unseen_code, run.commands))


def _meets_a_toolkit_without_it(command: CMakeCommand, project: Project) -> bool:
    met = (toolkit.release for toolkit in toolkits_of(command, "cuda", project) if toolkit.is_sure)
    return any(release.is_certain and release.version >= NVTOOLSEXT_REMOVED for release in met)


def _is_provided_for(command: CMakeCommand) -> bool:
    run, guard = command.run, command.branches
    if g.tests_version(guard, "cuda") or g.tests_version(guard, "cmake") or "$<TARGET_" in command.source:
        return True
    if any(re.search(r"(?i)TARGET CUDA::nv|nvToolsExt|nvtx3", atom) for atom in g.atoms(command.guard)):
        return True
    is_capped = any(search.finds("CUDAToolkit") for word in ("EXACT", "...") for search in run.mentioning(word))
    if is_capped or at_release(command.guard, "cuda", NVTOOLSEXT_REMOVED) is False:
        return True
    if run.mentions(f"{_TARGET} ALIAS") or any(other.words[:1] == [_TARGET] for other in run.mentioning("IMPORTED")):
        return True
    # A variable may be tested, or given the new name, before it is linked.
    is_tested = run.mentions(f"TARGET {_TARGET}")
    return command.name in ("set", "list", "foreach") and (is_tested or run.mentions("nvtx3"))


def _in_flags(text: Text, thing: Setting | Command, project: Project) -> Iterator[Finding]:
    macros, beside = list(text.find_all(_FLAG, 1)), words_beside(thing, project)
    releases = releases_met(project, "rocm", thing.environment)
    if _NEW not in beside and not (releases and all(release.version < HCC_MACRO_REMOVED for release in releases)):
        is_for_hipcc = thing.program == "hipcc" if isinstance(thing, Command) else "hipcc" in beside
        yield from _old_macro(macros, thing.guard, project.tree, is_for_hipcc)


def _old_macro(macros: list[Text], guard: g.Guard, tree: Tree, is_supplied: bool = False) -> Iterator[Finding]:
    """With `is_supplied`, HIP's own compiler or targets define the new macro, so the old one is only dead."""
    for macro in () if g.tests_version(guard, "rocm") else macros:
        # Sources that test the old name would take another branch once it is renamed.
        is_tested = tree.ask(is_tested_in_sources, _OLD)
        yield Finding(
            macro,
            f"From ROCm 6 on, HIP's headers ignore `{_OLD}` and need `{_NEW}`",
            f"Define `{_NEW}`" + (", and rename the tests of the old macro in the sources" if is_tested else ""),
            (unsafe_fix if is_tested else safe_fix)(f"Rename it to `{_NEW}`", macro.replace_with(_NEW)),
            severity=NOTE if is_supplied else WARNING,
        )
