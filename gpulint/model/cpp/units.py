"""A source with its headers, as one run of a compiler sees them."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

from gpulint.facts.provenance import Version
from gpulint.formats.cpp.syntax import Macro
from gpulint.model.cpp.compilations import ROCM, Compilation
from gpulint.model.cpp.declarations import Declaration, declarations_in, definitions_in
from gpulint.model.cpp.expressions import evaluate
from gpulint.model.cpp.files import CppFile, Files, Site, files_of
from gpulint.model.cpp.functions import Function
from gpulint.model.cpp.predefined import Pass
from gpulint.model.cpp.preprocessor import Preprocessor
from gpulint.model.project import Project
from gpulint.model.toolchains import releases_met

_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl")
_CLASS = r"\b(?:struct|class)\s+(\w+)\s*(?:<.*>\s*)?(?::(?!:).*)?$"
_POINTER_TO_A_NUMBER = r"((?:c10|at)::(?:Half|BFloat16)|double|float[24]?|(?:__)?(?:half|nv_bfloat16)2?)\s*\*"
_IN_A_BODY = re.compile(r"if\s+constexpr|[{};]")
_MOST_CALLERS = 200
_MOST_EXPANSIONS = 8


class Stage(Enum):
    """How far the compiler must take code for a fault in it to show."""

    PARSED = 1
    INSTANTIATED = 2
    EMITTED = 3


class Call(NamedTuple):
    """A call as it is after a macro that only passes it on. `arguments` are text, and `site` is the name as written."""

    site: Site
    name: str
    arguments: list[str]


class Unit(Preprocessor):
    def __init__(self, files: Files, run: Pass) -> None:
        super().__init__(files, run)
        self._own_names: dict[str, bool] = {}
        self._callers_known: dict[tuple[object, Stage], bool] = {}

    @property
    def compilation(self) -> Compilation:
        return self.run.compilation

    @cached_property
    def headers(self) -> set[str]:
        """All that its files may include."""
        return {header for file in self.files for header in file.headers}

    def includes(self, *prefixes: str) -> bool:
        """Whether it surely includes such a header from outside the project."""
        return any(
            self.is_live(site) for file in self.files for site in file.includes(lambda h: h.startswith(prefixes))
        )

    def named(self, name: str) -> Iterator[Site]:
        return (site for file in self.files if name in file.words for site in file.named(name))

    def compiles(self, site: Site, stage: Stage = Stage.INSTANTIATED) -> bool:
        """Whether the place is live and, if it is in a macro, a template or an inline function, that is used."""
        if not self.is_live(site):
            return False
        key = site.macro or site.function, stage
        if key not in self._callers_known:
            self._callers_known[key] = self._is_used(site, stage)
        return self._callers_known[key] and (stage is Stage.PARSED or not _may_be_discarded(site))

    def _is_used(self, site: Site, stage: Stage) -> bool:
        if self.compilation.path.endswith(_HEADERS):
            # A header that no source includes is a library, whose users are elsewhere.
            return True
        pending = [site]
        seen: set[str] = set()
        for place in pending:
            name = _name_to_use(place, stage)
            if name is None:
                return True
            if name and name not in seen and len(seen) < _MOST_CALLERS and self._is_class_named(place):
                seen.add(name)
                is_macro = place.macro is not None
                uses = (use for use in self.named(name) if _is_reference(use, is_macro))
                for use in (use for use in uses if self.is_live(use) and not _may_be_discarded(use)):
                    if _name_to_use(use, stage) is None:
                        return True
                    pending.append(use)
        return False

    def _is_class_named(self, site: Site) -> bool:
        """Nothing can call a member of a class that no live code names, whatever else has the member's name."""
        owners = re.findall(_CLASS, site.function.owner) if site.function and not site.macro else []
        uses = (use for owner in owners[-1:] for use in self.named(owner) if self.is_live(use))
        return not owners or any(not re.search(r"\b(struct|class)\s*$", use.before) for use in uses)

    def defines(self, site: Site) -> bool:
        """Whether the name may be the project's own: a macro, a function, a type or a variable."""
        name = site.chars
        if self.compilation.may_define(name) or (
            self.definers(name) and self.meaning(name, site).is_defined is not False
        ):
            return True
        if name not in self._own_names:
            places = (other for file in self.files for other in definitions_in(file, name))
            self._own_names[name] = any(self.guard_at(other.name) is not False for other in places)
        return self._own_names[name]

    def declaration(self, name: str, at: Site) -> Declaration | None:
        """The nearest one before a place in its function, or else one outside every function."""
        function = at.function
        own = [found for found in reversed(declarations_in(at.file, name)) if found.name.start < at.end]
        local = (found for found in own if function and found.name.start >= function.start)
        everywhere = chain(own, (found for file in self.files for found in declarations_in(file, name)))
        for found in chain(local, (found for found in everywhere if found.is_visible_elsewhere)):
            if (guard := self.guard_at(found.name)) is not False:
                return found if guard is True else None
        return None

    def type_of(self, expressions: Sequence[Site]) -> str:
        """The type of a simple expression, or of what it points to, without CUDA's underscores. "" is unknown."""
        for site in expressions:
            cast = re.match(r"\(\s*(?:const\s+)?([\w:]+)\s*\*\s*\)|\w+_cast\s*<\s*(?:const\s+)?([\w:]+)", site.blanked)
            name = re.fullmatch(r"&?\s*\(?(\w+)(?:\s*\[(?:[^][]|\[[^][]*\])*\])*\)?(?:\s*\+.*)?", site.blanked)
            declared = self.declaration(name[1], site) if name and not cast else None
            return ((cast[1] or cast[2]) if cast else declared.type if declared else "").lstrip("_")
        return ""

    def possible_code(self, stretch: Site) -> str:
        """Its statements, without the branches that are surely not taken."""
        file, parts, done = stretch.file, [], stretch.start
        for branch in file.code.branches:
            if done <= branch.directive.start < stretch.end and self.is_taken(file, branch) is False:
                parts.append(file.code.statements[done : branch.directive.start])
                done = branch.end
        return " ".join([*parts, file.code.statements[done : stretch.end]])

    def owner_of(self, member: Site) -> str:
        """The type that a member is read from, or "" if that is not known."""
        receiver = re.search(r"(\w+)\s*(\[[^][]*\]|\((?:[^()]|\([^()]*\))*\))?\s*(?:\.|->)$", member.before)
        declared = self.declaration(receiver[1], member) if receiver else None
        value = declared.value if declared and declared.type == "auto" else None
        given = value.blanked if value else receiver[0] if receiver else ""
        if re.search(r"\bget(Current)?DeviceProperties\s*\(", given):
            return "cudaDeviceProp"
        # Of a container, the type that it holds.
        return self._unaliased(declared.type.split()[-1], member) if declared and declared.type else ""

    def _unaliased(self, name: str, at: Site) -> str:
        """The type behind a macro, a `using` or a `typedef`, if there is only one that it can be."""
        for _ in range(_MOST_EXPANSIONS):
            name = self.expanded(name, at)
            aliases = (
                [(use, found) for use in self.named(name) if (found := _aliased(use))] if name.isidentifier() else []
            )
            possible = [(use, found) for use, found in aliases if self.guard_at(use) is not False]
            if len({found for _, found in possible}) != 1 or not any(self.is_live(use) for use, _ in possible):
                break
            name = possible[0][1]
        return name

    def overloads(self, call: Site, kind: str) -> bool:
        """Whether the project's own meaning of a name may take a pointer to this type as its first argument."""
        if not self.defines(call):
            return False
        if self.compilation.may_define(call.chars) or self.definers(call.chars):
            return True
        own = (found.name for file in self.files for found in definitions_in(file, call.chars))
        firsts = (name.arguments[:1] for name in own if self.guard_at(name) is not False)
        taken = (re.match(_POINTER_TO_A_NUMBER, first[0].blanked) if first else None for first in firsts)
        return any(not match or match[1].lstrip("_") == kind for match in taken)

    def expanded(self, chars: str, at: Site) -> str:
        """An expression without its outer brackets, and if it is a macro's name, what that stands for."""
        for _ in range(_MOST_EXPANSIONS):
            chars = re.sub(r"^\(([^()]*|[^()]*\([^()]*\)[^()]*)\)$", r"\1", chars.strip()).strip()
            macro = self.meaning(chars, at).macro if chars.isidentifier() else None
            if macro is None or macro.parameters is not None or not macro.body:
                break
            chars = macro.body
        return chars

    def leads_to(self, name: str, wanted: str, at: Site, depth: int = 0) -> bool:
        """Whether a name is another, or a macro in whose expansion that surely stands."""
        macro = self.meaning(name, at).macro if name != wanted and depth < _MOST_EXPANSIONS // 2 else None
        inner = re.findall(r"(?<![.>\w])[A-Za-z_]\w*", macro.body or "") if macro and macro.parameters is None else []
        return name == wanted or any(self.leads_to(word, wanted, at, depth + 1) for word in inner)

    def constant(self, chars: str, at: Site, depth: int = 0) -> int | None:
        """The value of an expression of numbers, macros and constants."""

        def value_of(name: str) -> int | None:
            if depth > _MOST_EXPANSIONS // 2:
                return None
            if (body := self.expanded(name, at)) != name:
                return self.constant(body, at, depth + 1)
            declared = self.declaration(name, at)
            value = declared.value if declared and "const" in declared.written else None
            return self.constant(value.blanked, value, depth + 1) if value else None

        return evaluate(chars, value_of)

    def call_at(self, site: Site) -> Call | None:
        """None if it is no call, or if the project gives the name a meaning that is not followed."""
        name, arguments = site.chars, [argument.blanked for argument in site.arguments]
        for _ in range(_MOST_EXPANSIONS if site.call else 0):
            macro = self.meaning(name, site).macro if self.definers(name) else None
            if macro is None:
                return None if name == site.chars and self.defines(site) else Call(site, name, arguments)
            if macro.parameters is None:
                name = macro.body or ""
                continue
            passed = _passed_on(macro)
            if passed is None:
                break
            values = {parameter: [value] for parameter, value in zip(macro.parameters, arguments, strict=False)}
            values["__VA_ARGS__"] = arguments[max(len(macro.parameters) - 1, 0) :]
            parts = [part.strip() for part in passed[2].split(",") if part.strip()]
            name, arguments = passed[1], [value for part in parts for value in values.get(part.strip("()"), [part])]
        return None

    def calls(self, file: CppFile, names: frozenset[str]) -> Iterator[Call]:
        """The compiled calls of these functions in a file, also through macros."""
        for site in file.uses(names | macros_naming(file, names)):
            call = self.call_at(site) if not _passed_on(site.macro) and self.is_live(site) else None
            if call and call.name in names and self.compiles(site):
                yield call


def macros_naming(file: CppFile, names: frozenset[str]) -> frozenset[str]:
    """The macros that a file uses and that may lead to one of the names, directly or through one other."""

    def defined_in(header: CppFile, wanted: frozenset[str]) -> set[str]:
        present = header.words & wanted
        return {name for name, words in header.macro_words.items() if not present.isdisjoint(words)}

    def naming(wanted: frozenset[str]) -> frozenset[str]:
        headers = (header for header in file.with_headers if not wanted.isdisjoint(header.words))
        return frozenset().union(*(once((header, wanted), partial(defined_in, header, wanted)) for header in headers))

    once = file.project.once
    return once((macros_naming, file, names), lambda: naming(names | naming(names)) & file.words)


def _aliased(name: Site) -> str | None:
    """The plain type that a name is declared for here, or its whole text if that is not plain."""
    if name.after.startswith("=") and re.search(r"\busing$", name.before):
        return name.after[1:].partition(";")[0].strip().removeprefix("struct ").removeprefix("::")
    declared = re.search(r"\btypedef\s+(?:struct\s+)?([^;{}]+)$", name.before) if name.after.startswith(";") else None
    return declared[1] if declared else None


def _passed_on(macro: Macro | None) -> re.Match[str] | None:
    """The name and the arguments of the one call that a macro's body is."""
    if macro is None or macro.parameters is None:
        return None
    return re.fullmatch(r"\(?\s*(\w+)\s*\(((?:[^()]|\([^()]*\))*)\)\s*\)?", macro.body or "")


def _name_to_use(site: Site, stage: Stage) -> str | None:
    """The name that must be used for the place to be compiled, if there is one."""
    if macro := site.macro:
        return macro.name
    function = site.function
    if function is None or stage is Stage.PARSED:
        return None
    return function.name if function.is_template or (function.is_inline and stage is Stage.EMITTED) else None


def _is_reference(site: Site, is_macro: bool) -> bool:
    if site.file.code.directive_at(site.start):
        return bool(site.before and site.macro)
    function = site.function
    if is_macro or (function and site.start >= function.body):
        return True
    return "template" in site.before and bool(re.search(r"(^|[;{}])\s*template\b(?!\s*<)[^;{}]*$", site.before))


def _may_be_discarded(site: Site) -> bool:
    """Whether it is in an arm of `if constexpr` in a template."""
    function = site.function
    if function is None or not function.is_template:
        return False
    changes = site.file.project.once(
        (_discardable, function), partial(_discardable, site.file.code.statements, function)
    )
    return bisect_right(changes, site.start) % 2 == 1


def _discardable(statements: str, function: Function) -> list[int]:
    """The offsets at which such arms start and end, in turn."""
    if statements.find("constexpr", function.body, function.end) < 0:
        return []
    changes: list[int] = []
    blocks = [False]
    for token in _IN_A_BODY.finditer(statements, function.body, function.end):
        if token[0] == "{":
            blocks.append(False)
        elif token[0] == "}":
            del blocks[max(len(blocks) - 1, 1) :]
        else:
            blocks[-1] = token[0] != ";"
        if any(blocks) != len(changes) % 2:
            changes.append(token.end())
    return changes


def unit_of(project: Project, run: Pass) -> Unit:
    return project.once(run, lambda: Unit(files_of(project), run))


def pass_of(project: Project, compilation: Compilation, architecture: str, **chosen: Version) -> Pass:
    """With the releases that are chosen, and the others that the build surely meets."""
    releases = dict(chosen)
    for component in {compilation.vendor, "torch"} - chosen.keys():
        met = releases_met(project, component, compilation.environment)
        if len({release.version for release in met}) == 1 and met[0].is_certain:
            releases[component] = met[0].version
    return Pass(compilation, architecture, tuple(sorted(releases.items())))


def units_of(project: Project, compilation: Compilation, **chosen: Version) -> list[Unit]:
    """Enough passes to see what is compiled: on CUDA the host's, and those for the oldest and newest architecture."""
    listed = sorted((text.chars for text, _ in compilation.architectures), key=lambda name: (len(name), name))
    if compilation.vendor == ROCM:
        architectures = listed[:1] or ["gfx"]
    else:
        architectures = [
            "",
            *(dict.fromkeys(listed[:1] + listed[-1:] or ["80"]) if compilation.has_device_code else ()),
        ]
    return [unit_of(project, pass_of(project, compilation, name, **chosen)) for name in architectures]
