"""What the project's Python imports and uses: in files, notebooks and `python -c` commands.

Each question is answered lazily, so a caller that takes the first use has only the files up to that one parsed.
`within` narrows the files. `code` is Python to search in place of the project's, such as that of a CMD.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from copy import copy
from functools import partial
from itertools import tee
from typing import NamedTuple

from gpulint.files.limits import Unreadable
from gpulint.files.searching import Words
from gpulint.files.spans import Span
from gpulint.formats import registry
from gpulint.formats.python.syntax.folding import FoldedWrongly
from gpulint.model.guard import Guard, all_of, can_hold
from gpulint.model.project import Project
from gpulint.model.python import sites
from gpulint.model.python.devices import chosen_device, is_cuda_method
from gpulint.model.python.module import Module, read_module
from gpulint.model.python.nodes import Code, argument, last_name, string_of
from gpulint.model.python.predicates import IMPORT_ERRORS
from gpulint.model.python.rare_words import files_with
from gpulint.model.python.torch_cuda import raising_name
from gpulint.model.python.variables import defaults
from gpulint.model.text import Text
from gpulint.model.things import Command

Within = Callable[[str], bool] | None
Inline = Iterable[Text] | None

_GPU_PROVIDERS = ("CUDAExecutionProvider", "TensorrtExecutionProvider")
_COMPILERS = ("torch.compile", "triton.jit")


class Use(NamedTuple):
    """`what` is a clause for a message. `command` is the `python -c` that holds it, if one does."""

    span: Span
    what: str
    guard: Guard
    command: Command | None = None


def has_code(project: Project, within: Within = None) -> bool:
    return any(not within or within(path) for path in project.tree.of_kind(project.paths, *registry.PYTHON_KINDS))


def imports(project: Project, name: str, within: Within = None, code: Inline = None) -> Iterator[Use]:
    """Of a module or anything in it. An import whose failure is handled is none."""
    return _search(project, _Question(_imports, (name,), (name.partition(".")[0],)), within, code)


def calls(project: Project, *names: str, within: Within = None, code: Inline = None) -> Iterator[Use]:
    """Of these dotted names, also as decorators."""
    words = tuple(name.rpartition(".")[2] for name in names)
    return _search(project, _Question(_calls, names, words), within, code)


def strings(project: Project, *words: str, within: Within = None, code: Inline = None) -> Iterator[Use]:
    """The literals that hold one of the words, other than docstrings. `what` is that word."""
    return _search(project, _Question(_strings, words, words), within, code)


def needs(project: Project, paths: Iterable[str], *names: str, spelled: str = "") -> Iterator[Use]:
    """The imports and uses of these dotted names in some files, where nothing guards them. `what` is the name.

    A name that those files set has none. `spelled` is what stands before a name's last part, as in `np.float`.
    """
    words = tuple(spelled + name.rpartition(".")[2] for name in names)
    patterns = [re.escape(word).encode() + rb"\b" for word in words]
    holding = [path for path in paths if any(project.mentions(path, pattern) for pattern in patterns)]
    question = _Question(_needs, names, words)
    for path in holding:
        for use in project.once((question, path), partial(_in_file, project, question, path)):
            is_set = rf"\.{use.what.rpartition('.')[2]} *=[^=]|modules\[.{re.escape(use.what)}".encode()
            if not any(project.mentions(other, is_set) for other in holding):
                yield use


def gpu_requests(project: Project, within: Within = None, code: Inline = None) -> Iterator[Use]:
    """One that can run on the target "cpu" insists on a GPU. The others use one if it is there."""
    return _search(project, _Question(_gpu_requests, (), ("cuda", *_GPU_PROVIDERS)), within, code)


def compilations(project: Project, within: Within = None, code: Inline = None) -> Iterator[Use]:
    """What compiles kernels as it runs, and so needs a C compiler."""
    return _search(project, _Question(_compilations, (), ("torch.compile", "import compile", "triton")), within, code)


def loader_workers(project: Project, within: Within = None, code: Inline = None) -> Iterator[Use]:
    """A DataLoader that surely has worker processes, which pass batches through shared memory."""
    return _search(project, _Question(_loader_workers, (), ("num_workers",)), within, code)


_Found = Iterator[tuple[ast.AST, str]]


class _Question(NamedTuple):
    """Only code that holds one of `words` is parsed."""

    find: Callable[..., _Found]
    arguments: tuple[str, ...]
    words: tuple[str, ...]

    def asked_of(self, module: Module | None) -> list[Use]:
        if module is None:
            return []
        raises = IMPORT_ERRORS if self.find is _imports else ()
        found = self.find(module, *self.arguments)
        uses = (Use(module.span(node), what, module.guard_at(node, raises)) for node, what in found)
        return [use for use in uses if can_hold(use.guard)]


def _search(project: Project, question: _Question, within: Within, code: Inline) -> Iterator[Use]:
    if code is not None:
        yield from (use for text in code for use in _in_text(project, question, text))
        return
    for path in _files_with(project, question.words):
        if not within or within(path):
            yield from project.once((question, path), partial(_in_file, project, question, path))
    may_be_inline = project.once((_may_be_inline, question.words), partial(_may_be_inline, project, question.words))
    for command in project.once(_python_commands, partial(_python_commands, project)) if may_be_inline else ():
        text = command.option("-c") or command.stdin
        if text and (not within or within(command.path)):
            for use in project.once((question, command), partial(_in_text, project, question, text)):
                yield use._replace(guard=all_of(command.guard, use.guard), command=command)


def _files_with(project: Project, words: tuple[str, ...]) -> Iterator[str]:
    """Files are opened only as far as some caller reads on."""

    def search() -> Iterator[str]:
        files = files_with(project.tree, project.paths, [word.encode() for word in words])
        return tee((path for path, _ in files), 1)[0]

    return copy(project.once((_files_with, words), search))


def _may_be_inline(project: Project, words: tuple[str, ...]) -> bool:
    """Spares a run on a few files the reading of every other one."""
    if project.is_complete:
        return True
    wanted = Words(word.encode() for word in words)
    paths = project.tree.of_kind(project.paths, *registry.COMMAND_KINDS)
    return any(wanted.occur_in(project.tree.peek(path)) for path in paths)


def _python_commands(project: Project) -> list[Command]:
    return [command for command in project.complete.all(Command) if command.program == "python"]


def _in_file(project: Project, question: _Question, path: str) -> list[Use]:
    with suppress(FoldedWrongly):
        return question.asked_of(read_module(project.tree, project.options, path, not project.options.reads_everything))
    return question.asked_of(read_module(project.tree, project.options, path))


def _in_text(project: Project, question: _Question, text: Text) -> list[Use]:
    if not any(word in text.chars for word in question.words):
        return []
    try:
        return question.asked_of(Module(Code(text.use.path, text.strip()), project.tree, project.options))
    except Unreadable:
        return []


def _imports(module: Module, name: str) -> _Found:
    statements = {
        site.node: None for site in sites.imports_from(module, name.partition(".")[0]) if site.is_from((name,))
    }
    return ((statement, f"`{name}` is imported") for statement in statements)


def _needs(module: Module, *names: str) -> _Found:
    from gpulint.model.cpp.python_values import is_in_version_branch

    for name in names:
        lines = module.lines_with(name.rpartition(".")[2])
        imported = (site for site in sites.SUBJECTS[sites.Import](module, lines) if site.is_from((name,)))
        referred = (site for site in sites.SUBJECTS[sites.Reference](module, lines) if site.name == name)
        found = [(site.node, IMPORT_ERRORS) for site in imported]
        found += [(site.node, ("AttributeError",)) for site in referred if isinstance(site.node, ast.Attribute)]
        for node, raises in found:
            is_fallback = any(isinstance(above, ast.ExceptHandler) for above in module.ancestors(node))
            if not is_fallback and can_hold(module.guard_at(node, raises)) and not is_in_version_branch(module, node):
                yield node, name


def _calls(module: Module, *names: str) -> _Found:
    for name in names:
        lines = module.lines_using(name.rpartition(".")[2])
        for site in sites.SUBJECTS[sites.Reference](module, lines):
            parent = module.parent(site.node)
            is_called = getattr(parent, "func", None) is site.node or site.node in getattr(parent, "decorator_list", ())
            if is_called and site.name == name:
                yield site.node, f"`{name}` is called"


def _compilations(module: Module) -> _Found:
    for node, what in _calls(module, *_COMPILERS):
        call = module.parent(node)
        backend = argument(call, None, "backend") if isinstance(call, ast.Call) else None
        if backend is None or string_of(backend) == "inductor":
            yield node, what


def _strings(module: Module, *words: str) -> _Found:
    for word in words:
        found = sites.SUBJECTS[sites.String](module, module.lines_holding(word))
        yield from ((site.node, word) for site in found if word in site.value.chars)


def _gpu_requests(module: Module) -> _Found:
    lines = module.lines_with("cuda")
    for call in sites.SUBJECTS[sites.Call](module, lines):
        if name := ".cuda()" if is_cuda_method(module, call.node) else raising_name(call):
            yield call.node, f"`{name}` asks for the GPU"
    for string in sites.SUBJECTS[sites.String](module, lines):
        if chosen_device(string, or_another=True):
            yield string.node, f"the device `{string.value}` is asked for"
    for node, provider in _strings(module, *_GPU_PROVIDERS):
        if not isinstance(module.parent(node), ast.Compare):
            yield node, f"`{provider}` is asked for"


def _loader_workers(module: Module) -> _Found:
    for call in module.nodes(ast.Call, module.lines_with("num_workers")):
        given = argument(call, None, "num_workers") if last_name(call).endswith("DataLoader") else None
        if given and isinstance(count := _default_of(module, given), int) and count > 0:
            yield call, f"a DataLoader starts {count} worker{'s' * (count > 1)}"


def _default_of(module: Module, node: ast.AST) -> object:
    """The constant behind a variable, or the default of a parameter or of a command-line option."""
    value: ast.AST | None = module.bindings.value(node)
    bindings = module.bindings.reaching(value.id, value) if isinstance(value, ast.Name) else []
    if len(bindings) == 1 and isinstance(given := bindings[0].node, ast.arg):
        signature = module.parent(given)
        value = defaults(signature).get(given) if isinstance(signature, ast.arguments) else None
    elif isinstance(value, ast.Attribute):
        options = (call for call in module.nodes(ast.Call, module.lines_with("add_argument")) if call.args)
        named = (call for call in options if value.attr in map(_option_name, call.args))
        value = next((argument(call, None, "default") for call in named), None)
    return value.value if isinstance(value, ast.Constant) else None


def _option_name(flag: ast.expr) -> str:
    return (string_of(flag) or "").lstrip("-").replace("-", "_")
