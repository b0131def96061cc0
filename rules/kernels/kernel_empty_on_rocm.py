import re
from collections.abc import Iterator

from gpulint.engine.finding import WARNING, Finding, Fix, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.files.spans import Link
from gpulint.model.cpp.arch_tests import ArchTest, arch_tests, may_test_arch
from gpulint.model.cpp.declarations import definitions_in
from gpulint.model.cpp.files import CppFile, Site
from gpulint.model.cpp.functions import Function
from gpulint.model.cpp.units import Stage, Unit

from ._rocm import JOINS, on_rocm

_WHY = "HIP does not define `__CUDA_ARCH__`, so on ROCm"
# Statements with no effect: declarations, casts to void and early returns.
_IDLE = re.compile(
    r"(?:\s*+(?:[{};]|\(void\)[^;]*;|if\s*\([^;{}]*\)[\s{]*return\s*;"
    r"|(?!return|else|asm|do\b)\w[\w:]*+(?:<[^;=]*>)?(?:[\s*&]++\w[\w:]*+)++(?:\[[^;]*\])?\s*(?:=[^;]*)?;))*+"
    r"\s*(?:return\s*;|\Z)"
)
_BARE_ASSEMBLY = re.compile(r'\s*asm\s+(volatile\s*)?\(" *"\);\s*')


@rule("kernel-empty-on-rocm", WARNING, fix="unsafe", joins=JOINS)
def kernel_empty_on_rocm(file: CppFile) -> Iterator[Finding]:
    """A test of `__CUDA_ARCH__` removes a kernel's body, or a definition that is needed, under HIP."""
    if may_test_arch(file):
        yield from on_rocm(file, _find)


def _find(file: CppFile, unit: Unit) -> Iterator[Finding]:
    for test in arch_tests(file, unit) if unit.compilation.has_device_code else ():
        function = test.line.function
        if function is None or test.line.start < function.body:
            yield from _lost_definitions(test, unit)
            yield from _stand_ins(test, unit)
        elif function.is_device_code and unit.compiles(Site(file, function.body - 1, function.body)):
            yield from _emptied(test, function, unit)
            yield from _host_calls(test, unit)


def _emptied(test: ArchTest, function: Function, unit: Unit) -> Iterator[Finding]:
    body = Site(test.line.file, function.body, function.end)
    on_cuda = test.feigned.possible_code(body)
    is_bare = not test.added and all(_BARE_ASSEMBLY.fullmatch(test.feigned.possible_code(arm)) for arm in test.removed)
    if is_bare and not _IDLE.match(_BARE_ASSEMBLY.sub("", on_cuda)):
        # The work lies elsewhere, so the finding belongs to the test that takes that away.
        return
    # A device function of assembly or hints alone is meant to do nothing elsewhere.
    does_work = function.is_kernel or (re.search(r"[]\w)]\s*[-+*/]?=[^=]", on_cuda) and "asm" not in on_cuda)
    if does_work and _IDLE.match(unit.possible_code(body)) and not _IDLE.match(on_cuda):
        fix = _widened(test, "__HIP_PLATFORM_AMD__") if "asm" not in on_cuda else None
        message = f"{_WHY} `{function.name}` compiles without a word and does nothing"
        yield Finding(test.line.span, message, "Let the test pass under `__HIP_PLATFORM_AMD__` too", fix, (), WARNING)


def _stand_ins(test: ArchTest, unit: Unit) -> Iterator[Finding]:
    """An empty kernel that is meant for old cards, in the place of the real one."""
    file = test.line.file
    lost = {function.name for function in file.functions if test.removes(function.start)}
    for kernel in (function for function in file.functions if function.is_kernel and function.name in lost):
        body = Site(file, kernel.body, kernel.end)
        if unit.compiles(body) and _IDLE.match(unit.possible_code(body)):
            message = f"{_WHY} the empty `{kernel.name}` is compiled, which does nothing"
            yield Finding(test.line.span, message, "Keep the stand-in from HIP, or port the kernel", severity=WARNING)
            return


def _lost_definitions(test: ArchTest, unit: Unit) -> Iterator[Finding]:
    file = test.line.file
    for function in (function for function in file.functions if function.name and test.removes(function.start)):
        # HIP has most of what a project supplies for old cards under CUDA's own names, but no `atomicAdd` of halves.
        is_half_add = function.name == "atomicAdd" and re.search(r"\(\s*(__)?half\s*\*", function.head)
        if is_half_add or not function.name.startswith(("__", "atomic")):
            uses = (use for use in unit.named(function.name) if use.function and use.start >= use.function.body)
            use = next((use for use in uses if use.is_use and unit.compiles(use)), None)
            if use and not unit.defines(use):
                message = f"{_WHY} `{function.name}` is not defined, though it is used"
                advice, fix = "Define it under `__HIP_PLATFORM_AMD__` too", _widened(test, "__HIP_PLATFORM_AMD__")
                # Which overload a call needs is not known.
                related = [Link(use.span, "used here")] if use.file is file else []
                yield Finding(test.line.span, message, advice, fix, related, WARNING if is_half_add else None)
                return


def _host_calls(test: ArchTest, unit: Unit) -> Iterator[Finding]:
    for arm in test.added:
        for call in arm.file.matches(r"\b(?<![.>:])(\w++)\s*\(", arm.start, arm.end):
            heads = [found.written for file in unit.files for found in definitions_in(file, call.chars)]
            is_for_host = heads and not any(re.search(r"__|constexpr|[A-Z]{3}", head) for head in heads)
            if is_for_host and not unit.definers(call.chars) and unit.compiles(call, Stage.EMITTED):
                message = f"{_WHY} device code takes the host's branch and calls `{call.chars}`"
                fix = _widened(test, "__HIP_DEVICE_COMPILE__")
                yield Finding(
                    test.line.span, message, "Test `__HIP_DEVICE_COMPILE__` too", fix, [Link(call.span, "called here")]
                )
                return


def _widened(test: ArchTest, macro: str) -> Fix | None:
    if not test.removes(test.line.end):
        return None
    new = f"#{'elif' if 'el' in test.branch.directive.name else 'if'} {test.branch.condition} || defined({macro})"
    return unsafe_fix(f"Test `{macro}` too", test.line.text.replace_with(new))
