import ast

import pytest

from gpulint.model.python import sites
from gpulint.model.python.variables import variable_taking


def probed(module):
    """The argument of `probe(...)`."""
    return module.parent(module.named("probe")[0]).args[0]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import torch as t\nprobe(t.cuda.init)", "torch.cuda.init"),
        ("import torch.cuda\nprobe(torch.version)", "torch.version"),
        ("from torch import cuda as c\nprobe(c.init)", "torch.cuda.init"),
        ("import torch\nc = torch.cuda\nprobe(c.init)", "torch.cuda.init"),
        ("try: import torch\nexcept ImportError: torch = None\nprobe(torch.cuda)", "torch.cuda"),
        ("t = pytest.importorskip('torch')\nprobe(t.cuda)", "torch.cuda"),
        ("from . import torch\nprobe(torch.cuda)", ".torch.cuda"),
        ("import torch\ndef f(torch): probe(torch.cuda)", ""),
        ("import torch\n[probe(torch.cuda) for torch in fakes]", ""),
        ("import torch\ntorch = fake()\nprobe(torch.cuda)", ""),
        ("import torch\nclass A:\n  torch = 1\n  def f(self): probe(torch.cuda)", "torch.cuda"),
    ],
)
def test_dotted_names(read, code, expected):
    module = read(code)
    assert module.dotted(probed(module)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (r"probe('a\tb' r'\t')", "a\tb\\t"),
        ("a = 'x'\nprobe(f'{a}-{b}-{{}}')", "x-…-{}"),
        ("a = 'x'\na += 'y'\nprobe(a + 'z')", "xyz"),
        ("a = 'x'\nif c: a += 'y'\nprobe(a)", "x…"),
        ("a = 'x'\nif c: a = 'y'\nprobe(a)", "…"),
        ("probe(' '.join(['a', b]))", "a …"),
        ("probe('a%d' % n)", "a…"),
        ("probe('a{}'.format(n))", "a…"),
        ("def f(a='x'): probe(a)", "…"),
        ("def f(): probe(a)\na = a + 'x'", "…x"),
    ],
)
def test_values(read, code, expected):
    module = read(code)
    assert str(module.text_of(probed(module))) == expected


def test_a_value_points_to_where_it_is_written(read):
    code = "größe = 'ä'; flag = 'abc'\nprobe(flag)"
    module = read(code)
    span = module.text_of(probed(module)).span
    assert code[span.start : span.end] == "abc"


@pytest.mark.parametrize(
    ("code", "name", "read_lines"),
    [
        ("a = 7\nf(a)\na = 1\nf(a)", "a", [2]),
        ("b, a = 1, 7\nf(b)\nf(a)", "a", [3]),
        ("def f(b, a=7, *, c=1):\n  return a", "a", [2]),
        ("class A:\n  a = 7\n  def f(self): return self.a, other.a", "a", [3]),
        ("self.a = 7\nf(self.a)", "a", [2]),
        ("p.add_argument('-x', '--an-option', default=7)\nf(args.an_option)", "an_option", [2]),
    ],
)
def test_the_variable_that_takes_a_value(read, code, name, read_lines):
    module = read(code)
    variable = variable_taking(module, next(node for node in module.nodes(ast.Constant) if node.value == 7))
    assert (variable.name, [node.lineno for node in variable.reads]) == (name, read_lines)


def test_a_trigger_reaches_the_uses_of_what_its_line_renames(read):
    module = read("from torch import cuda as c\nd = c\nother()\nd.init()\n")
    assert module.lines_reached([1]) == [1, 2, 4]


def test_docstrings_are_no_strings(read):
    module = read('"""cuda"""\nx = "cpu"')
    assert [string.value.chars for string in sites.SUBJECTS[sites.String](module, None)] == ["cpu"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("probe(1)", True),
        ("class A:\n  def f(self, a=probe(1)): pass", True),
        ("@probe(1)\ndef f(): pass", True),
        ("def f():\n  def g(a=probe(1)): pass", False),
        ("f = lambda: probe(1)", False),
        ("if __name__ == '__main__': probe(1)", False),
    ],
)
def test_what_runs_on_import(read, code, expected):
    module = read(code)
    assert module.runs_on_import(probed(module)) is expected
