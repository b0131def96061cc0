import re
from collections.abc import Iterable, Iterator

from gpulint.engine.finding import Finding
from gpulint.engine.rule import Join, rule
from gpulint.facts.nvidia_modules import LIBRARIES
from gpulint.files.spans import Link, Span
from gpulint.formats import registry
from gpulint.model.guard import ROCM
from gpulint.model.python.extensions import Extension, extensions
from gpulint.model.python.lists import Item
from gpulint.model.python.module import Module

# clang 19, which hipcc drives, refuses these. It only warns of `-lineinfo`, `-Xcompiler` and `-use_fast_math`.
_NVCC_ONLY = (
    r"(--?(?:expt-relaxed-constexpr|(?:expt-)?extended-lambda|maxrregcount|fmad|ftz|prec-div|prec-sqrt"
    r"|allow-unsupported-compiler|extra-device-vectorization|default-stream|diag-suppress|split-compile)"
    r"|--(?:use_fast_math|threads|ptxas-options|compiler-options|generate-code|generate-line-info|gpu-architecture"
    r"|resource-usage|relocatable-device-code)|-(?:Xptxas|Xfatbin|Xcudafe|gencode|rdc|res-usage|ccbin)"
    r"|-arch(?==(?:sm|compute)_))(?![\w-])"
)
_LIBRARY = "|".join(LIBRARIES)
_NAMES_ONE = rf"""["' ]({_NVCC_ONLY}|(-l)?({_LIBRARY})\b)"""
_IN_ANOTHER_FILE = Join(_NAMES_ONE.encode(), ("cpp_extension",), (registry.PYTHON,), (registry.PYTHON,))


@rule("nvcc-only-flag", breaks=("rocm",), triggers=["cpp_extension"], joins=[_IN_ANOTHER_FILE])
def nvcc_only_flag(module: Module) -> Iterator[Finding]:
    """A flag or library that only NVIDIA's toolkit has is given to an extension that hipcc builds on ROCm."""
    reported: set[Span] = set()
    for extension in extensions(module):
        flags = extension.flags("nvcc") if extension.may_have_kernels else []
        for names in _lists(extension, _matching(flags, rf"(?<!\S){_NVCC_ONLY}"), reported):
            yield _finding(extension, names, "on ROCm torch passes {} to hipcc, which refuses nvcc's own flags")
        linked = [
            *_matching(extension.libraries(), f"^({_LIBRARY})$"),
            *_matching(extension.flags("linker"), rf"(?<!\S)(-l(?:{_LIBRARY}))(?!\S)"),
        ]
        for names in _lists(extension, linked, reported):
            yield _finding(extension, names, "on ROCm the extension is linked with {}, which only NVIDIA's toolkit has")


def _matching(items: Iterable[Item], pattern: str) -> list[tuple[Item, str]]:
    return [(item, found[1]) for item in items if (found := re.search(pattern, item.text.chars))]


def _lists(extension: Extension, named: list[tuple[Item, str]], reported: set[Span]) -> list[dict[Span, str]]:
    """What one function lists is one fault, however many extensions take it."""
    by_function: dict[object, dict[Span, str]] = {}
    for item, name in named:
        if (span := item.module.span(item.node)) not in reported and extension.gets_on_rocm(item):
            reported.add(span)
            by_function.setdefault(item.module.scope(item.node), {})[span] = name
    return list(by_function.values())


def _finding(extension: Extension, names: dict[Span, str], fault: str) -> Finding:
    first, *others = sorted(names)
    listed = ", ".join(dict.fromkeys(f"`{names[span]}`" for span in (first, *others)))
    related = [Link(span, f"`{names[span]}` is NVIDIA's too") for span in others]
    return Finding(
        first,
        f"The build stops: {fault.format(listed)}",
        f"Add {'them' if others else 'it'} only if `torch.version.hip is None`",
        related=[*related, Link(extension.module.span(extension.call.func), "The extension is made here")],
        guard=ROCM,
    )
