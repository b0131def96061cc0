"""The architectures that a Python build script lists, as settings, so that rules see them beside the rest."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from gpulint.facts.architectures import sm_range
from gpulint.files.limits import Unreadable
from gpulint.model import guard as g
from gpulint.model.architectures.lists import joined
from gpulint.model.architectures.spelling import sm_name
from gpulint.model.decidable import asks_about
from gpulint.model.guard import Guard
from gpulint.model.project import Project
from gpulint.model.python.bindings import statements_in
from gpulint.model.python.lists import Lists
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import last_name, read_code, string_of
from gpulint.model.text import Text
from gpulint.model.things import Context, Setting

_NVCC_OPTION = "--gpu-architecture"
_COMPUTES = r"(sm|compute)_(?!\d)|arch_flags"
_CMAKE_VARIABLE = "CMAKE_CUDA_ARCHITECTURES"


def architecture_settings(module: Module, lines: list[int] | None) -> Iterator[Setting]:
    """Flags that stand under one condition are one setting."""
    if not is_build_script(module):
        return
    flags: dict[tuple[ast.AST, Guard], list[Text]] = {}
    templates = []
    for node in module.nodes(ast.Constant, lines):
        value, parent = string_of(node) or "", module.parent(node)
        if re.search(r"(sm|compute)_($|\{\w*\}|%[sd])", value):
            templates.append(node)
        if not (isinstance(parent, (ast.List, ast.Tuple)) or last_name(parent) in ("append", "split")):
            continue
        if re.search(r"arch(itecture)?[= ](sm|compute)_\d", value) and not _is_looked_up(module, node):
            flags.setdefault((module.scope(node), module.guard_at(node)), []).append(module.text_of(node))
        elif re.fullmatch(r"sm_\d+", value) and (option := _option_before(parent, node)):
            if not _is_looked_up(module, node):
                texts = flags.setdefault((module.scope(node), module.guard_at(node)), [])
                texts += [module.text_of(option), module.text_of(node)]
        elif re.fullmatch(rf"-D{_CMAKE_VARIABLE}=[\w.;+-]+", value):
            text = module.text_of(node)[len(f"-D{_CMAKE_VARIABLE}=") :]
            yield Setting(Context(module.guard_at(node)), text, _CMAKE_VARIABLE, module.span(node), "flag")
    for (_, guard), texts in flags.items():
        texts.sort(key=lambda text: text.use)
        yield Setting(Context(guard), joined(texts), _NVCC_OPTION, texts[0].use, "flag")
    yield from _number_settings(module, templates)


def _option_before(items: ast.AST | None, node: ast.Constant) -> ast.expr | None:
    pairs = pairwise(items.elts) if isinstance(items, (ast.List, ast.Tuple)) else ()
    return next((one for one, other in pairs if other is node and string_of(one) in ("-arch", _NVCC_OPTION)), None)


def _number_settings(module: Module, templates: list[ast.Constant]) -> Iterator[Setting]:
    """Numbers that are put into such flags, and those that a function gives for each release of CUDA."""
    numbers: dict[Guard, dict[ast.AST, Text]] = {}
    items = [item for template in templates for item in _filling(module, template)]
    for node, guard in [*items, *(_by_release(module) if templates else ())]:
        if isinstance(node, ast.Constant) and sm_range(sm_name(str(node.value)) or ""):
            numbers.setdefault(guard, {})[node] = module.text_of(node) if string_of(node) else module.written(node)
    for guard, by_node in numbers.items():
        texts = sorted(by_node.values(), key=lambda text: text.use)
        yield Setting(Context(guard), joined(texts), "CUDA_ARCH_LIST", texts[0].use, "flag")


def _filling(module: Module, template: ast.Constant) -> Iterator[tuple[ast.AST, Guard]]:
    """The items of the loop around a flag, if the flag takes each of them."""
    for above in module.ancestors(template):
        loops = above.generators if isinstance(above, (ast.ListComp, ast.GeneratorExp)) else [above]
        for loop in (each for each in loops if isinstance(each, (ast.For, ast.comprehension))):
            is_used = any(last_name(node) == last_name(loop.target) for node in ast.walk(module.statement(template)))
            is_filtered = any(isinstance(node, ast.If) or getattr(node, "ifs", None) for node in ast.walk(loop))
            if is_used and not is_filtered and re.search(r"arch(itecture)?=", ast.unparse(above)):
                items = Lists(module.scope(loop.iter)).items(module, loop.iter)
                yield from ((item.node, item.guard) for item in items if item.module is module)


def _by_release(module: Module) -> Iterator[tuple[ast.AST, Guard]]:
    """Such a number is a bound or a fallback, which a build need not come to."""
    for function in (node for node in module.root.body if isinstance(node, ast.FunctionDef)):
        results = [node.value for node in statements_in(function.body) if isinstance(node, ast.Return)]
        if all(isinstance(node, ast.Constant) and sm_range(str(node.value)) for node in results):
            for node, guard in ((node, module.guard_at(node)) for node in results if node):
                if any(asks_about(atom, "cuda") for atom in g.atoms(guard)):
                    yield node, g.all_of(guard, g.free("the number is used"))


def is_build_script(module: Module) -> bool:
    """The builder's name must stand in code. A test or a generator may hold it in a string."""
    if module.path.rpartition("/")[2] == "setup.py" and re.search(r"(?i)cuda|nvcc|rocm", module.code.chars):
        return True
    imports = module.nodes((ast.Import, ast.ImportFrom), module.lines_with("cpp_extension"))
    return bool(imports or module.named("cpp_extension"))


def _is_looked_up(module: Module, node: ast.AST) -> bool:
    """Whether it stands in a table of choices, a comparison or a list that is then filtered."""
    for above in module.ancestors(node):
        if isinstance(above, ast.Dict) and not {"nvcc", "extra_compile_args"} & set(map(string_of, above.keys)):
            return True
        if isinstance(above, (ast.Compare, ast.comprehension)):
            return True
        if isinstance(above, ast.For) and above.iter in (node, *module.ancestors(node)):
            return True
    return False


def script_at(project: Project, path: str) -> Module | None:
    def read() -> Module | None:
        try:
            return Module(read_code(path, project.tree.peek(path)), project.tree, project.options)
        except (Unreadable, RecursionError):
            return None

    return project.once((script_at, path), read)


def _settings_unless(pattern: str, module: Module | None) -> list[Setting]:
    try:
        return list(architecture_settings(module, None)) if module and not re.search(pattern, module.code.chars) else []
    except (Unreadable, RecursionError):
        return []


def setup_script_settings(project: Project, path: str) -> list[Setting]:
    """Nothing if the script also puts flags together, since those may add any architecture."""
    return project.once((setup_script_settings, path), lambda: _settings_unless(_COMPUTES, script_at(project, path)))


def fallback_settings(project: Project, path: str) -> list[Setting]:
    """The fixed flags of a script whose only other flags are for the card that it sees."""
    module = script_at(project, path)
    if module is None or "get_device_capability" not in module.code.chars:
        return []
    return _settings_unless(r"arch_flags|(environ|getenv)\W+(get\W+)?\w*(ARCH|CAPAB|SM)", module)
