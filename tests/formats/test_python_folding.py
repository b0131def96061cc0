import ast

import pytest

from gpulint.files.tree import Tree
from gpulint.formats.python.syntax.folding import FoldedWrongly, parse_folded
from gpulint.model.options import Options
from gpulint.model.python.module import Module
from gpulint.model.python.nodes import read_code

BODY = "    total = 0\n" + "    total += 1  # counting\n" * 8
FOLDABLE = {
    "plain": f"\ndef f(x, y=(1, 2)) -> int:\n{BODY}\n\ndef g():\n{BODY}",
    "a method with a decorator": "\nclass A:\n  @property\n  def f(self):\n" + BODY + "  x = 1\n",
    "text at the margin of a string": f'\ndef f():\n{BODY}    s = """\nmargin\ndef no():\n"""\nx = 1\n',
    "a def inside a string": f'\ns = """\ndef no():\n{BODY}"""\ndef f():\n{BODY}',
    "a comment at the margin": f"\ndef f():\n{BODY}# it's here\n    return total\n",
    "a continued line": f"\ndef f():\n{BODY}    return 1 + \\\n2\n",
    "an inner function": f"\nif x:\n  def f():\n    def g():\n      return 1\n{BODY}",
    "a signature of several lines": f'\ndef f(\n  x=g(")"),  # (\n) -> tuple[\n  "A", int\n]:  # noqa: A\n{BODY}',
    "the other quotes at the margin": f"\ndef f():\n{BODY}    s = '''\nmargin\n'''\nx = 1\n",
    "a string that ends like a comment": f'\ndef f():\n{BODY}    s = """\n    # end"""\nx = 1\n',
    "quotes in a comment": f'\ndef f():\n{BODY}    s = 1  # """\nx = 1\ndef g():\n{BODY}    s = 1  # """\ny = 1\n',
    "comments after the body": f"\ndef f():\n{BODY}\n    # inside\n# outside\n\nx = 1\n",
    "wide characters": f"\ndef f():\n{BODY}    return 'größe' + x\n",
}


@pytest.mark.parametrize("kind", FOLDABLE)
def test_a_folded_tree_unfolds_to_the_real_one(kind):
    tree = parse_folded(FOLDABLE[kind])
    outer = tree.body[-1].body if kind in ("a method with a decorator", "an inner function") else tree.body
    assert any(isinstance(node, ast.FunctionDef) and "body" not in vars(node) for node in outer)
    real = ast.parse(FOLDABLE[kind])
    # `dump` leaves out an empty `returns` only where the class has a plain default for it.
    assert ast.dump(tree).replace(", returns=None", "") == ast.dump(real)
    places = [
        [(node.lineno, node.col_offset, node.end_lineno) for node in ast.walk(root) if hasattr(node, "lineno")]
        for root in (tree, real)
    ]
    assert places[0] == places[1]


def test_a_function_that_its_decorator_keeps_from_the_targets_is_never_parsed(tmp_path):
    code = f"import torch, pytest\n@pytest.mark.skipif(not torch.cuda.is_available(), reason='')\ndef f():\n{BODY}"
    module = Module(read_code("a.py", code.encode()), Tree(str(tmp_path)), Options(), folded=True)
    assert [module.may_run(5, frozenset({target})) for target in ("cpu", "rocm")] == [False, True]
    assert "body" not in vars(module.root.body[-1])


def test_a_default_runs_whatever_the_decorator_says(repo):
    skipped = "@pytest.mark.skipif(torch.version.hip, reason='')"
    code = f"import torch, pytest\n{skipped}\ndef f(\n    v=torch.version.cuda.split(),\n):\n{BODY * 40}"
    assert repo.write({"a.py": code}).places("cuda-version-none") == ["a.py:4"]


def test_a_split_inside_brackets_is_noticed():
    with pytest.raises(FoldedWrongly):
        ast.dump(parse_folded(f"\ndef f():\n{BODY}    return g(\nh(1),\n)\n"))


def test_a_guard_in_a_folded_caller_still_counts(repo):
    filler = "".join(f"def other{number}():\n{BODY}" for number in range(60))
    caller = f"def describe():\n{BODY}    if on_nvidia():\n        return major()\n"
    code = f"import torch\ndef major():\n    return torch.version.cuda.split()\n{filler}"
    assert repo.write({"a.py": code}).places("cuda-version-none") == ["a.py:3"]
    assert repo.write({"a.py": code + caller}).findings() == []
