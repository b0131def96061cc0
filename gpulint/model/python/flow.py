"""The guard under which a node of a Python file runs."""

from __future__ import annotations

import ast
import re
from bisect import bisect_left
from functools import lru_cache
from itertools import takewhile

from gpulint.model import guard as g
from gpulint.model.guard import Guard
from gpulint.model.names import scope_guard, words
from gpulint.model.options import Options
from gpulint.model.python import predicates
from gpulint.model.python.bindings import Bindings, imported_names, statements_in
from gpulint.model.python.conditions import Conditions
from gpulint.model.python.handlers import CATCHERS, handles, tries_callbacks
from gpulint.model.python.nodes import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    Definition,
    Function,
    Syntax,
    argument,
    last_name,
    start_of,
    string_of,
)

_EXITS = ("exit", "_exit", "quit", "abort", "skip", "skipTest", "xfail", "fail")
_ASSERT_TRUE = ("assertTrue", "assert_true", "assertIsNotNone")
_ASSERT_FALSE = ("assertFalse", "assertIsNone")
_CHECK_WORDS = frozenset({"require", "requires", "assert", "check", "ensure", "skip", "verify"})
_RUN_FIRST = ("__init__", "__post_init__", "setUp", "setUpClass", "setup_method", "setup_class")
_RUN_BEFORE_TESTS = ("setUpModule", "setup_module", "setup_function")
# A class with one of these methods is used only where it says yes.
_ASKED_FIRST = ("is_compatible", "is_supported", "is_available")
_BRANCHING = frozenset(
    {ast.If, ast.While, ast.IfExp, ast.BoolOp, ast.Assert, ast.For, ast.Match, ast.Try}
    | {ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.comprehension}
)
_YIELDS = (ast.Yield, ast.YieldFrom)
_MOST_HELPERS = 8
# Of a longer run of early exits, only the targets that get through are kept.
_MOST_ATOMS_KEPT = 10


class Flow:
    def __init__(self, syntax: Syntax, bindings: Bindings, options: Options) -> None:
        self.syntax = syntax
        self.bindings = bindings
        self.conditions = Conditions(syntax, bindings, options, self.branches)
        self._configured = options.guards
        self._passing: dict[ast.AST, Guard] = {}
        self._marks: dict[ast.AST, Guard] = {}
        # For a block, the guard before each of its first statements.
        self._prefixes: dict[int, list[Guard]] = {}
        self._entries: dict[tuple[object, ...], Guard] = {}
        self._callbacks_tried: dict[tuple[str, ...], bool] = {}
        self._demands: dict[ast.AST, Guard] = {}
        self._helper_depth = 0

    def guard(self, node: ast.AST, raises: tuple[str, ...] = ()) -> Guard:
        """When the node runs, whoever calls it, and no handler around it catches one of `raises`."""
        return self._from(node, raises, False)

    def guard_of_function(self, node: ast.AST) -> Guard:
        """The part of `guard` that the whole function around the node shares."""
        scope = self.syntax.scope(node)
        return self.guard_on_entry(scope) if isinstance(scope, FUNCTIONS) else True

    def guard_on_entry(self, function: Function) -> Guard:
        """It does not look at the body."""
        return self._inside(function, function, (), True)

    def _from(self, child: ast.AST, raises: tuple[str, ...], is_deferred: bool) -> Guard:
        """`is_deferred` is true on the way out of a function, whose body runs later than what is around it."""
        parent = self.syntax.parent(child)
        # Most expressions run whenever their parent does.
        while isinstance(parent, (ast.expr, ast.keyword)) and type(parent) not in _BRANCHING:
            if raises and isinstance(parent, ast.Lambda) and self._tries_callbacks(raises):
                return False
            child, parent = parent, self.syntax.parent(parent)
        if parent is None:
            return self._tests_run(child) if is_deferred else True
        if not is_deferred and raises and self._is_handled(parent, child, raises):
            return False
        own = g.all_of(self._branch(parent, child, False), self._before(child))
        if isinstance(parent, DEFINITIONS) and isinstance(child, ast.stmt):
            # A class body runs at once, but a method only once the class is used.
            return g.all_of(own, self._inside(parent, child, raises, is_deferred or isinstance(parent, FUNCTIONS)))
        # The arms of a long `elif` chain share all that lies above them.
        key = (parent, raises, is_deferred)
        if key not in self._entries:
            self._entries[key] = self._from(parent, raises, is_deferred)
        return g.all_of(own, self._entries[key])

    def _inside(self, definition: Definition, child: ast.AST, raises: tuple[str, ...], is_deferred: bool) -> Guard:
        key = (definition if isinstance(definition, FUNCTIONS) else child, definition, raises, is_deferred)
        if key not in self._entries:
            self._entries[key] = g.all_of(
                self._declared(definition, child), self._from(definition, raises, is_deferred)
            )
        return self._entries[key]

    def _is_handled(self, parent: ast.AST, child: ast.AST, raises: tuple[str, ...]) -> bool:
        if isinstance(parent, FUNCTIONS) and isinstance(child, ast.stmt):
            return any(map(self.bindings.function, parent.decorator_list)) and self._tries_callbacks(raises)
        return handles(self.bindings, parent, child, raises)

    def is_tried_as_callback(self, use: ast.AST, raises: tuple[str, ...]) -> bool:
        """Whether a function is handed on here, in a file that calls what it is handed under a handler."""
        is_listed = isinstance(self.syntax.parent(use), (ast.Tuple, ast.List, ast.Dict))
        return bool(is_listed or self.syntax.call_taking(use)) and self._tries_callbacks(raises)

    def _tries_callbacks(self, raises: tuple[str, ...]) -> bool:
        if raises not in self._callbacks_tried:
            self._callbacks_tried[raises] = tries_callbacks(self.syntax, self.bindings, raises)
        return self._callbacks_tried[raises]

    def branches(self, node: ast.AST) -> Guard:
        """Only the branches around the node, within its own function."""
        parts = []
        child = node
        for parent in self.syntax.ancestors(node):
            if isinstance(parent, FUNCTIONS):
                break
            parts.append(self._branch(parent, child, True))
            child = parent
        return g.all_of(*parts)

    def _branch(self, parent: ast.AST, child: ast.AST, try_may_fail: bool) -> Guard:
        if type(parent) not in _BRANCHING:
            return True
        truth = self.conditions.truth
        if isinstance(parent, (ast.If, ast.While)) and child is not parent.test:
            if child in parent.body:
                return truth(parent.test)
            return g.negate(truth(parent.test)) if isinstance(parent, ast.If) else True
        if isinstance(parent, ast.IfExp) and child is not parent.test:
            return truth(parent.test) if child is parent.body else g.negate(truth(parent.test))
        if isinstance(parent, ast.BoolOp) and isinstance(child, ast.expr):
            earlier = [truth(value) for value in parent.values[: parent.values.index(child)]]
            return g.all_of(*earlier) if isinstance(parent.op, ast.And) else g.negate(g.any_of(*earlier))
        if isinstance(parent, ast.Assert) and child is parent.msg:
            return g.negate(truth(parent.test))
        if isinstance(parent, ast.For) and child in parent.body:
            # A loop over the devices has no turn without one.
            over = truth(parent.iter)
            return over if g.is_about_hardware(over) else True
        if isinstance(parent, (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)):
            loops = [] if isinstance(child, ast.comprehension) else parent.generators
            over_devices = filter(g.is_about_hardware, (truth(loop.iter) for loop in loops))
            return g.all_of(*over_devices, *(truth(test) for loop in loops for test in loop.ifs))
        if isinstance(parent, ast.comprehension) and isinstance(child, ast.expr) and child in parent.ifs:
            return g.all_of(*map(truth, parent.ifs[: parent.ifs.index(child)]))
        if isinstance(parent, ast.Match) and isinstance(child, ast.match_case):
            earlier = [self._case(parent, case) for case in parent.cases[: parent.cases.index(child)]]
            return g.all_of(self._case(parent, child), g.negate(g.any_of(*earlier)))
        if isinstance(parent, ast.Try) and child not in parent.finalbody:
            if isinstance(child, ast.ExceptHandler):
                return g.negate(self._succeeds(parent))
            return self._succeeds(parent) if try_may_fail or child in parent.orelse else True
        return True

    def _case(self, match: ast.Match, case: ast.match_case) -> Guard:
        if isinstance(case.pattern, ast.MatchSingleton) and not case.guard:
            subject = self.conditions.truth(match.subject)
            return subject if case.pattern.value else g.negate(subject)
        labels = [label for node in ast.walk(case.pattern) if (label := string_of(node))]
        matched = [self.conditions.equal(match.subject, label) for label in labels]
        pattern = g.any_of(*filter(None, matched)) if any(matched) else g.free(f"case@{start_of(case.pattern)}")
        return g.all_of(pattern, self.conditions.truth(case.guard) if case.guard else True)

    def _succeeds(self, attempt: ast.Try) -> Guard:
        """A `try` around vendor code is a probe for that vendor."""
        atom = f"try@{start_of(attempt)}"
        start, end = self.syntax.extent(attempt.body[0])[0], self.syntax.extent(attempt.body[-1])[1]
        code = re.sub(r"(?m)(^|\s)#.*", "", self.syntax.code.chars[start:end])[:600]
        signs = ("from cuda", "import cuda", "libcuda", "version.cuda")
        if any(sign in code for sign in signs) or any(map(_imports_for_nvidia, attempt.body)):
            return g.vendor_test(atom)
        return predicates.by_words(code, atom) or g.free(atom)

    def _before(self, node: ast.AST) -> Guard:
        """What must hold for the earlier statements of the block to let control through."""
        return self._through(self.syntax.block_of(node), node) if isinstance(node, ast.stmt) else True

    def _through(self, block: list[ast.stmt], until: ast.stmt | None = None) -> Guard:
        known = self._prefixes.setdefault(id(block), [True])
        wanted = bisect_left(block, start_of(until), key=start_of) if until else len(block)
        while (done := len(known) - 1) < wanted:
            passes = self._passes(block[done])
            counts = passes is not True and _matters(passes)
            earlier = known[done]
            if counts and len(g.atoms(earlier)) > _MOST_ATOMS_KEPT:
                earlier = g.wherever_any([earlier])
            known[done + 1 :] = [g.all_of(earlier, passes) if counts else earlier]
        return known[wanted]

    def survives(self, statement: ast.stmt) -> Guard:
        """When the statement neither raises nor exits."""
        returns = (node for node in statements_in([statement]) if isinstance(node, ast.Return))
        return g.any_of(self._passes(statement), *map(self.branches, returns))

    def _passes(self, statement: ast.stmt) -> Guard:
        if statement not in self._passing:
            self._passing[statement] = True
            self._passing[statement] = self._work_out_passing(statement)
        return self._passing[statement]

    def _work_out_passing(self, statement: ast.stmt) -> Guard:
        if isinstance(statement, (ast.Return, ast.Raise, ast.Continue, ast.Break)):
            return False
        if isinstance(statement, ast.Assert):
            return self.conditions.truth(statement.test)
        if isinstance(statement, ast.If):
            body, orelse = self._through(statement.body), self._through(statement.orelse)
            if body == orelse:
                return body
            test = self.conditions.truth(statement.test)
            return g.any_of(g.all_of(test, body), g.all_of(g.negate(test), orelse))
        if isinstance(statement, (ast.With, ast.AsyncWith)):
            is_expected = any(last_name(item.context_expr) in CATCHERS for item in statement.items)
            return is_expected or self._through(statement.body)
        if isinstance(statement, ast.Try):
            if (recovers := g.any_of(*(self._through(handler.body) for handler in statement.handlers))) is True:
                return True
            probed = self._succeeds(statement) if statement.handlers and recovers is False else True
            return g.any_of(g.all_of(probed, self._through(statement.body), self._through(statement.orelse)), recovers)
        if _imports_for_nvidia(statement):
            return g.any_of(g.NVIDIA, predicates.IMPORT_WORKED)
        if isinstance(statement, (ast.Expr, ast.Assign)) and isinstance(statement.value, ast.Call):
            return self._call_returns(statement.value, isinstance(statement, ast.Expr))
        return True

    def _call_returns(self, call: ast.Call, is_bare: bool) -> Guard:
        name = last_name(call)
        if name == "importorskip":
            module = string_of(argument(call, 0)) or ""
            is_nvidias = module.partition(".")[0] == "cuda" or predicates.is_nvidia_package(module)
            return g.NVIDIA if is_nvidias else scope_guard(module)
        if not is_bare:
            return self.demanded_by(call)
        if name in _EXITS or (name == "error" and "parser" in last_name(getattr(call.func, "value", None))):
            return False
        if name in (*_ASSERT_TRUE, *_ASSERT_FALSE) and call.args:
            truth = self.conditions.truth(call.args[0])
            return truth if name in _ASSERT_TRUE else g.negate(truth)
        if configured := predicates.configured(name, self._configured):
            return configured
        if function := self.bindings.function(call.func):
            returns = self._comes_back(function)
            return _unless_lifted(returns) if g.is_about_hardware(returns) else True
        is_check = words(name) & _CHECK_WORDS and predicates.by_words(name, name)
        return predicates.by_decorator_name(name) if is_check else True

    def demanded_by(self, call: ast.Call) -> Guard:
        """The hardware that a function of this file insists on before it can first return a value."""
        function = self.bindings.function(call.func)
        # A decorator may catch the error, and a coroutine does not run when it is called.
        if not isinstance(function, ast.FunctionDef) or function.decorator_list or self._helper_depth > _MOST_HELPERS:
            return True
        if function not in self._demands:
            self._helper_depth += 1
            try:
                self._demands[function] = self._demands_of(function)
            finally:
                self._helper_depth -= 1
        return self._demands[function]

    def _demands_of(self, function: ast.FunctionDef) -> Guard:
        ends = (step for step in function.body if any(isinstance(s, ast.Return) for s in statements_in([step])))
        demanded = self._through(function.body, next(ends, None))
        is_run = g.is_about_hardware(demanded) and not any(isinstance(n, _YIELDS) for n in ast.walk(function))
        return _unless_lifted(demanded) if is_run else True

    def _comes_back(self, function: Function) -> Guard:
        """When a call of the function returns, rather than raises or exits."""
        ways = [self._through(function.body)]
        for statement in statements_in(function.body):
            if isinstance(statement, ast.Return):
                path = [statement, *takewhile(lambda above: above is not function, self.syntax.ancestors(statement))]
                ways.append(g.all_of(self.branches(statement), *map(self._before, path)))
        return g.any_of(*ways)

    def _declared(self, definition: Definition, child: ast.AST) -> Guard:
        """What the name and the decorators say and, in a class, the methods that run before the others."""
        siblings = self.bindings.in_scope(self.syntax.scope(definition)) if "cuda" in words(definition.name) else ()
        name = definition.name
        # `nvcc_flags()` and `nvcc_version(home)` are plain helpers, and run wherever they are called.
        if "nvcc" in words(name) and (words(name) & {"args", "flags"} or any(self.bindings.uses_of(definition))):
            name = name.lower().replace("nvcc", "")
        named = predicates.asks_for_generation(name) or scope_guard(name, siblings)
        parts = [named, *map(self._decorator, definition.decorator_list)]
        if isinstance(definition, ast.ClassDef) and isinstance(child, FUNCTIONS):
            members = self.bindings.in_scope(definition)
            parts.append(self._tests_run(definition))
            for first in (binding.node for name in _RUN_FIRST for binding in members.get(name, ())):
                if isinstance(first, FUNCTIONS) and child.name not in _RUN_FIRST:
                    parts.append(self._through(first.body) or True)
            for check in (binding.node for name in _ASKED_FIRST for binding in members.get(name, ())):
                if isinstance(check, FUNCTIONS) and child.name not in (*_RUN_FIRST, *_ASKED_FIRST):
                    parts += filter(g.is_about_hardware, [self.conditions.returned(check)])
        return g.all_of(*parts)

    def _tests_run(self, scope: ast.AST) -> Guard:
        """What `pytestmark`, and the fixtures that run unasked, say of the tests in a module or class."""
        if scope not in self._marks:
            members = self.bindings.in_scope(scope)
            parts = [self._decorator(mark.value) for mark in members.get("pytestmark", ()) if mark.value]
            for bindings in members.values():
                if isinstance(setup := bindings[-1].node, FUNCTIONS) and _runs_before_tests(setup):
                    parts += filter(g.is_about_hardware, [self._comes_back(setup)])
            self._marks[scope] = g.all_of(*parts)
        return self._marks[scope]

    def _decorator(self, written: ast.expr) -> Guard:
        node = self.bindings.value(written)
        if isinstance(node, (ast.List, ast.Tuple)):
            return g.all_of(*map(self._decorator, node.elts))
        name = last_name(node)
        if configured := predicates.configured(name, self._configured):
            return configured
        test = argument(node, 0, "condition") if isinstance(node, ast.Call) else None
        if test and name.lower().replace("_", "") in ("skipif", "xfail", "skipunless"):
            truth = self.conditions.truth(test)
            if label := string_of(test):
                truth = predicates.by_words(label, label) or g.free(label)
            return truth if "unless" in name.lower() else g.negate(truth)
        if name == "skip":
            return False
        if predicates.rents_nvidia(self.bindings.dotted(getattr(node, "func", node)), node):
            return g.NVIDIA
        return g.all_of(*map(predicates.by_decorator_name, {name, last_name(written)}))


@lru_cache(maxsize=4096)
def _matters(passes: Guard) -> bool:
    return passes is False or bool(predicates.topic_of(passes)) or predicates.can_be_decided(passes)


def _unless_lifted(demanded: Guard) -> Guard:
    return g.any_of(demanded, predicates.REFUSAL_LIFTED)


def _runs_before_tests(function: Function) -> bool:
    flags = (argument(call, None, "autouse") for call in function.decorator_list if isinstance(call, ast.Call))
    return function.name in _RUN_BEFORE_TESTS or any(getattr(flag, "value", None) is True for flag in flags)


def _imports_for_nvidia(statement: ast.AST) -> bool:
    is_import = isinstance(statement, IMPORTS)
    return is_import and any(predicates.is_for_nvidia_alone(dotted) for _, _, dotted in imported_names(statement))
