"""Imports point one way, and rules ask the model, as docs/architecture.md says."""

import ast
import graphlib
import re

import pytest

from gpulint.formats import registry
from support import ROOT

# The first pattern that a module matches gives its layer. A module imports only from its own layer and lower ones.
LAYERS = {
    r"files|facts|formats\.registry": 0,
    r"model|formats\.\w+\.syntax\w*": 1,
    r"formats": 2,
    r"config": 3,
    r"engine\.(finding|rule|verdicts)": 4,
    # These check what their edits lead to.
    r"fixes\.(harm|planning|offers|applying|upgrade\.(upgrading|trial|left))": 8,
    r"fixes": 5,
    r"rules": 6,
    r"engine": 7,
    r"reports": 9,
    r"lsp": 10,
    r"cli|__main__": 11,
}
FOR_RULES = r"model|facts|fixes|files\.(spans|source|tree)|formats\.registry|engine\.(finding|rule)"
FILES = {
    ".".join(file.relative_to(base).with_suffix("").parts): file
    for base, folder in ((ROOT / "gpulint", "."), (ROOT, "rules"))
    for file in sorted((base / folder).rglob("*.py"))
    if file.name != "__init__.py"
}
RULES = [module for module in FILES if module.startswith("rules.")]


def is_in(pattern, module):
    return re.match(rf"({pattern})(\.|$)", module)


def layer_of(module):
    return next(layer for pattern, layer in LAYERS.items() if is_in(pattern, module))


def imported_by(module):
    """Also what a function imports, but not what only a type checker does."""
    pending, found = [ast.parse(FILES[module].read_text(encoding="utf-8"))], set()
    for node in pending:
        if isinstance(node, ast.ImportFrom):
            package = module.split(".")[: -node.level] if node.level else []
            origin = ".".join([*package, *filter(None, [node.module])]).removeprefix("gpulint.")
            found |= {origin, *(f"{origin}.{alias.name}" for alias in node.names)}
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            pending += ast.iter_child_nodes(node)
    return found & FILES.keys()


@pytest.fixture(scope="module")
def imports():
    return {module: imported_by(module) for module in FILES}


def test_no_layer_imports_one_above_it(imports):
    assert sum(map(len, imports.values())) > 1000
    assert [
        (module, other) for module in FILES for other in imports[module] if layer_of(other) > layer_of(module)
    ] == []


def test_there_is_no_import_circle(imports):
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(FILES)


def test_rules_import_only_the_model_and_their_own_family_s_helpers(imports):
    allowed = {rule: rf"{FOR_RULES}|rules\.{rule.split('.')[1]}\._\w+" for rule in RULES}
    assert [(rule, other) for rule in RULES for other in imports[rule] if not is_in(allowed[rule], other)] == []


def test_rules_search_no_raw_text_and_walk_no_tree():
    raw = r"tree\.(peek|read|head|scan|paths|names_in|of_kind)\b|project\.(paths|mentions)\b"
    assert [(rule, found[0]) for rule in RULES if (found := re.search(raw, FILES[rule].read_text("utf-8")))] == []


@pytest.mark.parametrize("kind", registry.FORMATS, ids=lambda kind: kind.name)
def test_what_a_format_names_exists(kind):
    functions = [kind.parser, kind.parses_ahead, kind.comments]
    functions += [name for reader in kind.readers for name in (reader.read, reader.files)]
    assert all(callable(registry.load(name)) for name in functions if name)
    assert set(kind.refers_to) <= {other.name for other in registry.FORMATS}
