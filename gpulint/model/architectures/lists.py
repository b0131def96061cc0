"""Finds lists of GPU architectures in settings and on command lines."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from gpulint.files.searching import occurs
from gpulint.files.tree import Tree
from gpulint.formats import registry
from gpulint.model.architectures.routes import holds_only_architectures, routes_of
from gpulint.model.architectures.spelling import CMAKE, NVCC, OWN, ROCM, TORCH, dialect_of, sm_name
from gpulint.model.cmake.commands import CMakeCommand, CMakeProject, setter_of
from gpulint.model.cmake.routes import Route, trims_after
from gpulint.model.images.references import AMD
from gpulint.model.project import Project
from gpulint.model.text import Text
from gpulint.model.things import Command, Setting, Thing

# CMake takes these from `-D`, and never from the environment.
_ONLY_DEFINED = ("CMAKE_CUDA_ARCHITECTURES", "CUDA_ARCH_BIN")
_READS_THE_ENVIRONMENT = (
    ((registry.CMAKE,), rb"ENV\{"),
    ((registry.PYTHON, registry.PYPROJECT), rb"env\w*\W+(get\W+)?"),
    ((registry.SHELL, registry.MAKEFILE, registry.YAML), rb"\$[{(]?"),
)
TRIGGER_WORDS = ("CUDA_ARCH", "CUDAARCHS", "ROCM_ARCH", "CMAKE_ARGS")

_GPU_COMPILERS = ("nvcc", "hipcc", "amdclang++")
_BUILDERS = ("pip", "uv", "python")
# The programs whose commands may hold a list. "" is one whose name is not known.
TAKE_LISTS = ("", *_GPU_COMPILERS, *_BUILDERS)
_MAY_BUILD = (
    rb"\.(py|sh)\b|\b(c?make|pytest|docker|cibuildwheel|uv|tox|conda|poetry|pdm|hatch|pixi)\b|python[\d.]* |uses: \./"
    rb"|pip3? (wheel|install(?!( torch\S*)+\s*\n))"
)

# A variable that holds nvcc's flags. One with a digit in its name is most often one choice of several.
_FLAG_VARIABLES = r"^([A-Za-z_]*(FLAGS|OPTIONS|OPTS)(_[A-Z]+)?|[A-Z_]*(GENCODE|ARCH)S?|--gpu-architecture)\Z"
_NVCC_OPTION = (
    r"(?<![\w-])(?:(-arch|--gpu-architecture|-code|--gpu-code)[= ;]|(arch|code)=)"
    r"""[\\"'\[]*((?:(?:sm|compute|lto)_[^\s,;\\"'\]>]+,?)+|native\b|all\b)"""
)


class ArchList(NamedTuple):
    name: str
    dialect: str
    text: Text
    # For a variable that no tool reads, the way by which it gets to one.
    route: Route = Route()

    @property
    def entries(self) -> list[Text]:
        """Those that are wholly known."""
        return [entry for entry in self.text.find_all(r"""[^\s;,"']+""") if entry.is_known]

    @property
    def targets(self) -> Iterator[tuple[Text, str]]:
        """Each entry that names an architecture, with that name: "sm_86" or "gfx90a"."""
        for entry in self.entries:
            if match := re.fullmatch(r"(gfx\d[\da-f]{2,3})(:.*)?", entry.chars):
                yield entry, match[1]
            elif self.dialect != ROCM and (name := sm_name(entry.chars)):
                # In `sm_${x}`, the place to mend is where the number is written.
                yield (entry.search(r"\d[\d.]*") if len(entry.pieces) > 1 else None) or entry, f"sm_{name}"

    @property
    def codes(self) -> frozenset[str] | None:
        """The cubins, PTX and gfx targets that it makes. None if an entry is not known, or is a word such as `all`."""
        targets = list(self.targets)
        if not self.text.is_known or len(targets) != len(self.entries) or not targets:
            return None
        if self.dialect == TORCH and not all(entry.chars[0].isdigit() for entry in self.entries):
            return None
        made: set[str] = set()
        for entry, (_, name) in zip(self.entries, targets, strict=True):
            is_virtual = entry.chars.startswith("compute_") or entry.chars.endswith("-virtual")
            adds_ptx = (
                "PTX" in entry.chars or self.name == "-arch" or (self.dialect == CMAKE and "-" not in entry.chars)
            )
            made.update([name] * (not is_virtual), [name.replace("sm_", "compute_")] * (is_virtual or adds_ptx))
        # In `-gencode`, `arch=` only names what `code=` is made from.
        return frozenset(() if self.name == "arch" else made)


def lists_in_setting(setting: Setting, project: Project) -> Iterator[ArchList]:
    name, text = setting.name, setting.text
    if dialect := dialect_of(name):
        setter = setter_of(setting, project)
        if setter and name == "CUDA_ARCHITECTURES" and "propert" in setter.name:
            dialect = CMAKE
        is_bypassed = setter and name == "CMAKE_CUDA_ARCHITECTURES" and _is_bypassed(setter)
        if not is_bypassed and not _is_only_passed_on(setting, project):
            yield ArchList(
                name, dialect, text, Route(True, trims_after(setter.run, name, setter.index) if setter else ())
            )
    elif setting.origin in ("cmake", "define", "shell", "make") and holds_only_architectures(text):
        yield from (ArchList(name, OWN, text, route) for route in routes_of(setting, project))
    elif name == "CMAKE_ARGS":
        yield from lists_in_cmake_args(text)
    elif occurs(_FLAG_VARIABLES, name) and re.search("arch|code|-target", text.chars):
        yield from _nvcc_flags([text]) if setting.origin != "shell" or setting.reaches_programs else ()


def lists_in_command(command: Command) -> Iterator[ArchList]:
    # Whatever a Makefile finds as its compiler, only nvcc takes these flags.
    is_unnamed = not command.program and any(re.match(r"-gencode|-arch=sm_", word) for word in command.words)
    if command.program in _GPU_COMPILERS or is_unnamed:
        yield from _nvcc_flags(command.arguments)
    elif command.program in _BUILDERS:
        for argument in command.arguments:
            if "CUDA_ARCH" in argument.chars:
                yield from _defines(argument, r"((?:(?!;-)[^\s])*)")


def lists_made_by(setting: Setting, project: Project) -> list[ArchList]:
    """With those of the lines that add to the same variable. The first of them has them all."""
    if setting.origin not in ("cmake", "make") or not any(lists_in_setting(setting, project)):
        return list(lists_in_setting(setting, project))
    parts = [part for part in namesakes(setting, project) if part.context == setting.context]
    found = [(part, each) for part in parts for each in lists_in_setting(part, project)]
    return [each for _, each in found] if found[0][0] is setting else []


def namesakes(setting: Setting, project: Project) -> list[Setting]:
    """The settings of that name in its file, with itself."""

    def index() -> dict[tuple[str, str], list[Setting]]:
        found: dict[tuple[str, str], list[Setting]] = {}
        for each in project.all(Setting):
            found.setdefault((each.name, each.name_span.path), []).append(each)
        return found

    return project.once(namesakes, index).get((setting.name, setting.name_span.path), [setting])


def lists_in_cmake_args(text: Text) -> list[ArchList]:
    return list(_defines(text, r"""["']?([^\s"']*)"""))


def all_lists(project: Project) -> Iterator[tuple[Thing, ArchList]]:
    """Those of the build files. Python files are read apart from them."""
    yield from ((setting, found) for setting in project.all(Setting) for found in lists_in_setting(setting, project))
    yield from ((command, found) for command in project.all(Command) for found in lists_in_command(command))


def joined(words: Sequence[Text]) -> Text:
    return Text.join(part for word in words for part in (word, Text.derived(" ", word.use.at_end())))


def _defines(text: Text, value: str) -> Iterator[ArchList]:
    for found in text.find_all(rf"(?:-D|cmake\.define\.)CMAKE_CUDA_ARCHITECTURES(?::STRING)?={value}", 1):
        yield ArchList("CMAKE_CUDA_ARCHITECTURES", CMAKE, found)


def _nvcc_flags(words: Sequence[Text]) -> Iterator[ArchList]:
    # A generator expression may test the compiler's version.
    if words and not re.search(r"\$<.*_VERSION", (line := joined(words)).chars):
        for match in re.finditer(_NVCC_OPTION, line.chars):
            option = (match[1] or match[2]).replace("--gpu-architecture", "-arch")
            yield ArchList(option, NVCC, line.group(match, 3))
        offloads = line.find_all(r"--(?:offload-arch|amdgpu-target)=([^\s;>]+)", 1)
        yield from (ArchList("--offload-arch", ROCM, found) for found in offloads)


def _is_bypassed(setter: CMakeCommand) -> bool:
    """Whether it comes after CMake's test of the compiler, in a tree whose targets do not read it."""
    run = setter.run
    if any(enabling.index > setter.index for enabling in run.languages.get("CUDA", ())[:1]):
        return False
    is_late = bool(run.named("add_library", "add_executable")) and setter.index > _last_that_may_add_a_target(run)
    return run.compiles_through_findcuda or (is_late and "CACHE" not in setter.words)


@lru_cache(maxsize=16)
def _last_that_may_add_a_target(run: CMakeProject) -> int:
    return max((one.index for one in run.commands if re.search("add_|include$|fetch", one.name)), default=-1)


def _is_only_passed_on(setting: Setting, project: Project) -> bool:
    """No tool reads this variable itself, so it is judged where it is used, after whatever is done to it."""
    is_read_by_a_tool = setting.origin in ("define", "cmake") or setting.name not in _ONLY_DEFINED
    if is_read_by_a_tool and (setting.origin != "shell" or setting.reaches_programs):
        return False
    return any(project.uses_of(piece.span) for piece in setting.text.pieces)


def is_idle(setting: Setting, project: Project) -> bool:
    """Whether nothing is seen to read a list.

    CMake ignores some names in the environment, and torch reads its own only to build an extension with nvcc.
    """
    if setting.name in _ONLY_DEFINED:
        return setting.origin in ("env", "export") and not project.tree.ask(_is_handed_on, setting.name)
    if dialect_of(setting.name) != TORCH:
        return False
    built = setting.environment.built if setting.environment else None
    if built is None and setting.path.startswith(".github/workflows/"):
        return project.mentions(setting.path, rb"\brun:") and not project.mentions(setting.path, _MAY_BUILD)
    environment = built.environment if built and not built.children else None
    return environment is not None and not environment.is_for(AMD) and environment.has_nvcc is False


def is_yaml_number(setting: Setting, project: Project) -> bool:
    """Whether the value is a plain YAML scalar, also one that comes to an image as a build argument."""
    at = setting.text.span
    if setting.is_plain_yaml or setting.origin not in ("arg", "env") or project.tree.kind(at.path) != registry.YAML:
        return setting.is_plain_yaml
    source = project.tree.source(at.path)
    line = source.text[source.line_start(at.start) : source.line_end(at.end)]
    return bool(re.fullmatch(r"\s*\w+: +\d+\.0\s*(#.*)?", line))


def _is_handed_on(tree: Tree, variable: str) -> bool:
    name = variable.encode()
    return any(
        name in code and re.search(prefix + name, code)
        for readers, prefix in _READS_THE_ENVIRONMENT
        for _, code in tree.scan(*readers)
    )
