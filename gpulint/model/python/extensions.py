"""The CUDA extensions that a Python file has torch build. On ROCm, torch builds them with hipcc."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cached_property

from gpulint.facts.torch import releases
from gpulint.model import guard as g
from gpulint.model.decidable import at_release
from gpulint.model.guard import Guard
from gpulint.model.python.lists import Item, Lists
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import argument, last_name
from gpulint.model.python.predicates import ON_WINDOWS, REFUSAL_LIFTED
from gpulint.model.python.variables import keyword_given, variable_taking

# What torch raises when the compiler fails.
_BUILD_ERRORS = ("RuntimeError",)
_RUN_THE_BUILD = ("setup", "run", "build_extension", "build_extensions")
_KEYWORDS_OF_LOAD = {"nvcc": "extra_cuda_cflags", "cxx": "extra_cflags", "linker": "extra_ldflags"}


class Extension:
    """A call of `CUDAExtension`, `load` or `load_inline`."""

    def __init__(self, module: Module, call: ast.Call) -> None:
        self.module = module
        self.call = call
        self.is_loaded = module.dotted(call.func).startswith("torch.utils.cpp_extension.load")

    @cached_property
    def guard(self) -> Guard:
        """Where it is built, with nothing to catch a failure."""
        module, call = self.module, self.call
        parts = [module.guard_at(call, _BUILD_ERRORS if self.is_loaded else ())]
        # One that is made on any machine may still be listed only on some.
        if not self.is_loaded and (variable := variable_taking(module, call)) and variable.reads:
            parts.append(g.wherever_any(map(module.guard_at, variable.reads)))
        if choices := _choices_of_the_class(module, call):
            parts.append(g.wherever_any(map(module.guard_at, choices)))
        parts += map(module.flow.demanded_by, _calls_sure_to_run(call))
        return (self.is_loaded or not _goes_on_after_a_failure(module)) and g.all_of(*parts)

    def sources(self) -> list[Item]:
        return self.listed(argument(self.call, 1) or self.argument("sources"))

    def flags(self, compiler: str) -> list[Item]:
        """`compiler` is "nvcc", "cxx" or "linker"."""
        keyword = "extra_link_args" if compiler == "linker" else "extra_compile_args"
        return self.listed(self.argument(_KEYWORDS_OF_LOAD[compiler] if self.is_loaded else keyword), compiler)

    def libraries(self) -> list[Item]:
        return self.listed(self.argument("libraries"))

    def gets_on_rocm(self, item: Item) -> bool:
        """On Linux. If ROCm is a target, a helper that refuses it is only the first thing to mend."""
        known: dict[str, Guard] = {ON_WINDOWS: False, REFUSAL_LIFTED: "rocm" in self.module.options.targets}
        guard = g.assume(g.all_of(self.guard, item.guard), known)
        return any(g.can_run(decided, "rocm") for decided in {at_release(guard, "torch", one) for one in releases()})

    @property
    def choices(self) -> list[ast.AST]:
        """Where CUDAExtension is picked: the call itself, unless the class is in a variable."""
        return _choices_of_the_class(self.module, self.call) or [self.call.func]

    def listed(self, given: ast.expr | None, key: str = "") -> list[Item]:
        return list(Lists(self.module.scope(self.call)).items(self.module, given, key)) if given else []

    def argument(self, keyword: str) -> ast.expr | None:
        return keyword_given(self.module, self.call, keyword)

    @property
    def may_have_kernels(self) -> bool:
        """Only CUDA sources get the flags for nvcc."""
        names = [source.text.chars for source in self.sources()]
        is_inline = last_name(self.call) == "load_inline"
        return is_inline or not names or not all(name.endswith((".cpp", ".cc", ".cxx", ".c")) for name in names)


def extensions(module: Module) -> Iterator[Extension]:
    called = {call: name.rpartition(".")[2] for call, name in module.calls_into("torch", "cpp_extension")}
    for choice in module.named("CUDAExtension"):
        statement = module.statement(choice)
        variable = variable_taking(module, statement.value) if isinstance(statement, ast.Assign) else None
        for read in variable.reads if variable else ():
            if isinstance(call := module.parent(read), ast.Call) and choice in _choices_of_the_class(module, call):
                called[call] = "CUDAExtension"
    return (
        Extension(module, call) for call, name in called.items() if name in ("CUDAExtension", "load", "load_inline")
    )


def _choices_of_the_class(module: Module, call: ast.Call) -> list[ast.AST]:
    """The class may be in a variable, chosen beside CppExtension."""
    bindings = module.bindings.reaching(call.func.id, call.func) if isinstance(call.func, ast.Name) else ()
    classes = (inner for binding in bindings if binding.value for inner in ast.walk(binding.value))
    return [node for node in classes if last_name(node) == "CUDAExtension"]


def _calls_sure_to_run(node: ast.AST) -> Iterator[ast.Call]:
    """A helper that works out an argument may refuse ROCm, and then no extension is made."""
    parts = [node]
    for part in parts:
        if isinstance(part, (ast.Call, ast.keyword, ast.Dict, ast.List, ast.Starred, ast.BinOp)):
            parts += ast.iter_child_nodes(part)
    return (part for part in parts if isinstance(part, ast.Call))


def _goes_on_after_a_failure(module: Module) -> bool:
    """Whether `setup()`, or the base class's step of a build command, runs under a handler."""
    steps = (node for name in _RUN_THE_BUILD for node in module.named(name))
    builds = (node for node in steps if not module.dotted(node).startswith(("subprocess.", "asyncio.")))
    return any(module.flow.guard(node, _BUILD_ERRORS) is False for node in builds)
