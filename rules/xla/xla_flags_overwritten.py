import ast
import re
from collections.abc import Iterator

from gpulint.engine.finding import WARNING, Finding, unsafe_fix
from gpulint.engine.rule import rule
from gpulint.files.spans import Edit, Link, Span
from gpulint.model.project import Project
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import FUNCTIONS
from gpulint.model.python.settings import Assignment
from gpulint.model.quoting import keeping_earlier_value
from gpulint.model.text import UNKNOWN, Text
from gpulint.model.things import Setting

from ._flags import VARIABLE, flags_of, reaches_xla, words_of
from ._order import own_assignments, statements_before

_INERT_CALLS = ("print", "str", "int", "os.environ.setdefault", "os.environ.get", "os.getenv", "jax.config.update")


@rule("xla-flags-overwritten", WARNING, fix="unsafe")
def xla_flags_overwritten(setting: Setting, project: Project) -> Iterator[Finding]:
    """XLA_FLAGS is assigned again before anything has used it."""
    earlier = setting.replaces
    if earlier is None or not reaches_xla(setting, project):
        return
    # An earlier stage is an image of its own, and a sourced file serves other scripts too.
    is_same_stage = (earlier.environment and earlier.environment.built) is (
        setting.environment and setting.environment.built
    )
    if is_same_stage and earlier.path == setting.path and earlier.name_span != setting.name_span:
        edits = keeping_earlier_value(project.tree, setting)
        yield from _lost(earlier.text, earlier.name_span, setting.text, setting.name_span, edits)


@xla_flags_overwritten.also(triggers=[VARIABLE])
def in_python(module: Module) -> Iterator[Finding]:
    assignments = own_assignments(module)
    for index, second in enumerate(assignments):
        if (
            second.is_default
            or second.is_addition
            or module.written(module.statement(second.node)).chars.count(VARIABLE) > 1
        ):
            continue
        for first in (first for first in assignments[:index][-1:] if _is_unused(module, first, second)):
            old, new = module.text_of(first.value), module.text_of(second.value)
            yield from _lost(old, module.span(first.key), new, module.span(second.key), _added(module, second, new))


def _lost(old: Text, old_at: Span, new: Text, at: Span, edits: list[Edit] | None) -> Iterator[Finding]:
    words = [word.chars for word in words_of(new)]
    lost = [flag for flag in flags_of(old) if flag.text.chars not in words]
    # An empty value is a deliberate reset, and an unknown word may hold the old flags.
    if lost and words and not any(word.startswith(UNKNOWN) for word in words):
        yield Finding(
            at,
            f"this replaces XLA_FLAGS before anything has used it, so `{lost[0].text}` is lost",
            "Add to the earlier value, or remove the earlier assignment",
            unsafe_fix("Add to the earlier value", edits),
            [Link(old_at, "the earlier value is set here")],
        )


def _is_unused(module: Module, first: Assignment, second: Assignment) -> bool:
    """Whether the first stands earlier in the second's block, with nothing between that could use or save it."""
    own = module.statement(first.node)
    for statement in statements_before(module, module.statement(second.node)):
        if statement is own:
            return not first.is_default
        if not isinstance(statement, FUNCTIONS) and not _is_inert(module, statement):
            return False
    return False


def _is_inert(module: Module, statement: ast.stmt) -> bool:
    if re.search(rf"{VARIABLE}|environ\b(?![\[.])", module.written(statement).chars):
        return False
    calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    is_plain = isinstance(statement, (ast.Assign, ast.Expr, ast.Import, ast.ImportFrom))
    pauses = any(isinstance(node, (ast.Yield, ast.YieldFrom, ast.Await)) for node in ast.walk(statement))
    return is_plain and not pauses and all(module.dotted(call.func) in _INERT_CALLS for call in calls)


def _added(module: Module, assignment: Assignment, value: Text) -> list[Edit] | None:
    node = assignment.node
    if not isinstance(node, ast.Assign) or len(node.targets) > 1 or isinstance(node.value, ast.IfExp):
        return None
    sign = module.code.chars.index("=", module.extent(node.targets[0])[1])
    start = module.extent(node.value)[0]
    space = None if value.pieces[0].via else value[:1].replace_with(f" {value.chars[:1]}")
    is_literal = isinstance(node.value, (ast.Constant, ast.JoinedStr))
    return [module.edit(sign, sign, "+"), *(space if space and is_literal else [module.edit(start, start, '" " + ')])]
