"""Turns a Python test into a guard."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.names import ROCM_WORDS, words
from gpulint.model.options import Options
from gpulint.model.python import predicates
from gpulint.model.python.bindings import Binding, Bindings, statements_in
from gpulint.model.python.decidable_tests import asked_by_call, asked_by_comparison
from gpulint.model.python.nodes import Function, Syntax, last_name, start_of, string_of

# True in a script that is run, and false in a module that is imported.
MAIN = g.free("__main__")

_TRUTH: dict[str, Guard] = {
    "typing.TYPE_CHECKING": False,
    "typing_extensions.TYPE_CHECKING": False,
    "TYPE_CHECKING": False,
    "torch.version.cuda": g.NVIDIA,
    "torch.version.hip": g.ROCM,
    "torch.utils.cpp_extension.CUDA_HOME": g.NVIDIA,
    "torch.utils.cpp_extension.ROCM_HOME": g.ROCM,
    # Never called, so always true.
    "torch.cuda.is_available": True,
}
_CALL_TRUTH: dict[str, Guard] = {
    "torch.cuda.is_available": g.GPU,
    "torch.cuda.device_count": g.GPU,
    "torch.backends.mps.is_available": g.MPS,
    "torch.mps.is_available": g.MPS,
    "torch.xpu.is_available": g.XPU,
    "numba.cuda.is_available": g.NVIDIA,
    "tensorflow.test.is_built_with_cuda": g.NVIDIA,
    "GPUtil.getGPUs": g.NVIDIA,
}
# A search for anything named cuda on disk or among the modules finds NVIDIA's software.
_SEARCHES = ("which", "find_library", "find_spec", "exists", "isdir", "isfile", "find_executable", "glob")
_CUDA_FILES = frozenset({"cuda", "cudart", "libcuda", "libcudart"})
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_POSITIVE: dict[type[ast.cmpop], type[ast.cmpop]] = {ast.NotEq: ast.Eq, ast.IsNot: ast.Is, ast.NotIn: ast.In}
_STAND_FOR_SOMETHING = (ast.Name, ast.Attribute, ast.Call)
_CYCLE = g.free("cycle@")
_MOST_DEPTH = 40


class Conditions:
    def __init__(
        self, syntax: Syntax, bindings: Bindings, options: Options, branch_guard: Callable[[ast.AST], Guard]
    ) -> None:
        self._syntax = syntax
        self._bindings = bindings
        self._configured = options.guards
        self._branch_guard = branch_guard
        self._known: dict[ast.AST, Guard] = {}
        self._atoms: dict[ast.AST, str] = {}
        self._shapes: dict[tuple[object, ...], str] = {}
        self._topics: dict[ast.AST, int] = {}
        self._names_vendor: dict[str, bool] = {}
        self._depth = 0

    def truth(self, node: ast.expr) -> Guard:
        """When the expression is true."""
        if node not in self._known:
            if self._depth > _MOST_DEPTH:
                return g.TOO_LARGE
            # Stands while the answer is worked out, in case the expression leads back to itself.
            self._known[node] = f"{_CYCLE}{node.lineno}:{node.col_offset}"
            self._depth += 1
            try:
                self._known[node] = self._truth(node)
            finally:
                self._depth -= 1
        return self._known[node]

    def _truth(self, node: ast.expr) -> Guard:
        if isinstance(node, ast.Constant):
            return bool(node.value)
        if isinstance(node, ast.BoolOp):
            return (g.all_of if isinstance(node.op, ast.And) else g.any_of)(*map(self.truth, node.values))
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return g.negate(self.truth(node.operand))
        if isinstance(node, ast.IfExp):
            return _choose(self.truth(node.test), self.truth(node.body), self.truth(node.orelse))
        if isinstance(node, ast.NamedExpr):
            return self.truth(node.value)
        found = None
        if isinstance(node, ast.Compare) and len(node.ops) == 1:
            found = self._comparison(node.left, type(node.ops[0]), node.comparators[0])
        elif isinstance(node, ast.Call):
            found = self._call(node)
        elif isinstance(node, (ast.Name, ast.Attribute)):
            found = self._flag(node)
        return f"{self._undecided(node)}{asked_by_call(self._bindings, node)}" if found is None else found

    def _atom(self, *nodes: ast.AST) -> str:
        """The same text gives the same atom, until one of its variables is assigned again."""
        return " ".join([self._atoms.get(node) or self._number(node) for node in nodes])

    def _number(self, node: ast.AST) -> str:
        shape: tuple[object, ...]
        if isinstance(node, ast.Name):
            bindings = self._bindings.reaching(node.id, node)
            shape = (node.id, bindings[-1].node if bindings else None)
        elif isinstance(node, ast.Constant):
            shape = (repr(node.value),)
        else:
            shape = (type(node), last_name(node), self._atom(*ast.iter_child_nodes(node)))
        self._atoms[node] = number = self._shapes.setdefault(shape, f"{last_name(node)}#{len(self._shapes)}")
        return number

    def _undecided(self, *nodes: ast.expr) -> Guard:
        """A test that cannot be followed is still about hardware if anything in it is."""
        topic = self._topic_within(nodes[0]) if len(nodes) == 1 else max(map(self._topic, nodes))
        return predicates.undecided(topic, self._atom(*nodes))

    def _topic(self, node: ast.AST) -> int:
        """What the node is about, with what it stands for."""
        if not node._fields:
            # An operator, or what tells a read from a write.
            return predicates.NO_HARDWARE
        if node not in self._topics:
            topic = self._topic_within(node)
            if isinstance(node, _STAND_FOR_SOMETHING) and not self._places_a_tensor(node):
                topic = max(topic, predicates.topic_of(self.truth(node)))
            self._topics[node] = topic
        return self._topics[node]

    def _topic_within(self, node: ast.AST) -> int:
        topic = predicates.topic_of_words(string_of(node) or last_name(node))
        if topic and self._places_a_tensor(node):
            topic = predicates.NO_HARDWARE
        elif isinstance(node, ast.Name):
            return max(topic, predicates.topic_of_words(string_of(self._bindings.value(node)) or ""))
        return max([topic, *map(self._topic, ast.iter_child_nodes(node))])

    def _places_a_tensor(self, node: ast.AST) -> bool:
        """`x.cuda()` and `device="cuda"` name the hardware, but ask nothing about it."""
        if string_of(node):
            call, place = self._syntax.call_taking(node) or (None, 0)
            return place == "device" or last_name(call) == "to"
        if last_name(node) != "cuda":
            return False
        return isinstance(node, ast.Call) or getattr(self._syntax.parent(node), "func", None) is node

    def _by_configuration(self, node: ast.expr) -> Guard | None:
        if not self._configured:
            return None
        names = (self._bindings.dotted(node), self._syntax.written(node).chars)
        return next((found for name in names if (found := predicates.configured(name, self._configured))), None)

    def _flag(self, node: ast.Name | ast.Attribute) -> Guard | None:
        dotted = self._bindings.dotted(node)
        if dotted in _TRUTH:
            return _TRUTH[dotted]
        if configured := self._by_configuration(node):
            return configured
        followed = self._assigned(self._bindings.of_variable(node), node)
        if isinstance(node, ast.Attribute) and (method := self._bindings.function(node)):
            followed = self.returned(method)
        return self._best(followed, predicates.by_name(last_name(node), False, self._atom(node)), dotted)

    def _best(self, followed: Guard | None, named: Guard | None, dotted: str) -> Guard | None:
        """What the code does outranks its name, unless only the name is about the vendor."""
        named = named or (predicates.by_name(dotted.rpartition(".")[2], False, dotted) if dotted else None)
        if followed is None or not g.is_about_hardware(followed):
            return followed if named is None and followed and predicates.can_be_decided(followed) else named
        # `IS_NVIDIA = device == "cuda"` is named by someone who knows more about `device`.
        if named in (g.NVIDIA, g.ROCM) and not predicates.is_about_vendor(followed) and followed != g.GPU:
            return named
        is_vague = all(atom.startswith(("presence:", "free:")) for atom in g.atoms(followed))
        return named if is_vague and named is not None else followed

    def _assigned(self, bindings: list[Binding], use: ast.expr) -> Guard | None:
        if not any(binding.value for binding in bindings):
            return None
        result: Guard = False
        for index, binding in enumerate(bindings):
            value = self.truth(binding.value) if binding.value else g.free(f"{last_name(use)}@{start_of(binding.node)}")
            if isinstance(binding.node, ast.AugAssign):
                value = (g.all_of if isinstance(binding.node.op, ast.BitAnd) else g.any_of)(result, value)
            # The first value stands wherever no later one replaces it; otherwise the name would be unbound.
            result = _choose(self._branch_guard(binding.node), value, result) if index else value
        return result

    def returned(self, function: Function) -> Guard:
        """When the function's result is true."""
        if function not in self._known:
            result: Guard = False
            for node in reversed(list(statements_in(function.body))):
                if isinstance(node, ast.Return):
                    result = _choose(self._branch_guard(node), self.truth(node.value) if node.value else False, result)
            self._known[function] = result
        return self._known[function]

    def _call(self, call: ast.Call) -> Guard | None:
        dotted, name = self._bindings.dotted(self._bindings.value(call.func)), last_name(call)
        label = string_of(call.args[0]) if call.args else None
        if self._places_a_tensor(call):
            return None
        if dotted in _CALL_TRUTH:
            return _CALL_TRUTH[dotted]
        if configured := self._by_configuration(call.func):
            return configured
        if dotted in ("bool", "int", "triton.language.constexpr") and len(call.args) == 1:
            return self.truth(call.args[0])
        if dotted == "getattr" and len(call.args) > 1:
            return _TRUTH.get(f"{self._bindings.dotted(call.args[0])}.{string_of(call.args[1])}")
        if name in _SEARCHES and label and (words(label) & _CUDA_FILES or predicates.is_nvidia_package(label)):
            return g.vendor_test(self._atom(call))
        if name == "startswith" and label and isinstance(call.func, ast.Attribute):
            return self.equal(call.func.value, label)
        function = self._bindings.function(call.func)
        followed = self.returned(function) if function else None
        return self._best(followed, predicates.by_name(name, True, self._atom(call)), dotted)

    def _comparison(self, left: ast.expr, test: type[ast.cmpop], right: ast.expr) -> Guard:
        if test in _POSITIVE:
            return g.negate(self._comparison(left, _POSITIVE[test], right))
        found = self._positive_comparison(left, test, right)
        if found is not None:
            return found
        undecided = self._undecided(left, right)
        return f"{undecided} {test.__name__}{asked_by_comparison(self._bindings, left, test, right)}"

    def _positive_comparison(self, left: ast.expr, test: type[ast.cmpop], right: ast.expr) -> Guard | None:
        if isinstance(left, ast.Constant) and test in (ast.Eq, ast.Is, ast.In):
            left, right = right, left
        if isinstance(left, ast.Name) and left.id == "__name__":
            return MAIN
        other = self._bindings.value(right)
        if isinstance(other, (ast.Tuple, ast.List, ast.Set)) and test is ast.In:
            choices = [self.equal(left, label) if (label := string_of(item)) else None for item in other.elts]
            unmatched = g.free(self._atom(left, right)) if None in choices else False
            return g.any_of(*filter(None, choices), unmatched) if any(choices) else None
        if isinstance(other, ast.Call) and last_name(other) == "device" and other.args:
            label = string_of(other.args[0])
            return predicates.equal_to(label, True, self._atom(left, right)) if label else None
        if not isinstance(other, ast.Constant):
            return None
        if isinstance(other.value, str):
            return self.equal(left, other.value) if test in (ast.Eq, ast.In) else None
        subject = self.truth(left)
        if not g.is_about_hardware(subject):
            return None
        if other.value is None or isinstance(other.value, bool):
            return subject if other.value else g.negate(subject)
        if subject == g.GPU and isinstance(other.value, int) and test in _COMPARISONS:
            # A count of devices: zero without a GPU, and one or more with.
            with_gpu = {_COMPARISONS[test](count, other.value) for count in (1, other.value or 1, other.value + 1)}
            with_one: Guard = with_gpu.pop() if len(with_gpu) == 1 else g.free(self._atom(left, right))
            return _choose(g.GPU, with_one, _COMPARISONS[test](0, other.value))
        return None

    def equal(self, value: ast.expr, label: str) -> Guard | None:
        """When `value` is the string `label`, if that says anything about the hardware."""
        atom = f"{self._atom(value)} is {label}"
        chosen = self._bindings.value(value)
        if isinstance(chosen, ast.IfExp) and None not in (labels := (string_of(chosen.body), string_of(chosen.orelse))):
            test = self.truth(chosen.test)
            if g.is_about_hardware(test):
                return _choose(test, *(str(option).startswith(label) for option in labels))
        names = [last_name(inner) for node in {value, chosen} for inner in ast.walk(node)]
        is_device = any(words(name) & {"device", "dev"} or name == "type" for name in names)
        is_device = is_device and not words(last_name(value)) & {"platform", "vendor", "backend"}
        assigned = self._bindings.reaching(value.id, value) if isinstance(value, ast.Name) else ()
        others = {string_of(binding.value) for binding in assigned}
        is_device = is_device or bool(others & {"cpu", "mps"} and not others & ROCM_WORDS)
        return predicates.equal_to(label, is_device and not self._may_be_rocm(last_name(value)), atom)

    def _may_be_rocm(self, name: str) -> bool:
        """No torch device is "hip" or "rocm", so a value that the file compares with those names the vendor."""
        if name not in self._names_vendor:
            pattern = rf"""{re.escape(name)} *(?:[=!]=|in) *[^\n:]{{0,40}}["'](?:hip|rocm)["']"""
            self._names_vendor[name] = name not in ("", "type") and bool(re.search(pattern, self._syntax.code.chars))
        return self._names_vendor[name]


def _choose(test: Guard, when_true: Guard = True, when_false: Guard = False) -> Guard:
    if test is True:
        return when_true
    return g.any_of(g.all_of(test, when_true), g.all_of(g.negate(test), when_false))
