import pytest

from gpulint.formats.cpp.syntax import Code
from gpulint.model.cpp.functions import find_functions

BODIES = {
    "plain": "{ if (a) { b(); } }",
    "nested more deeply than one match reaches": "{" * 15 + "b();" + "}" * 15,
    "two arms that open one brace": "{\n#if A\nif (a) {\n#else\nif (b) {\n#endif\n{ c(); } } }",
    "a brace in a directive": "{\n#define OPEN {\nb(); }",
}


@pytest.mark.parametrize("kind", BODIES)
def test_a_function_ends_at_its_own_brace(kind):
    text = f"namespace n {{ void f() {BODIES[kind]}\nint g() {{ }} }}"
    found = [(function.name, text[function.body - 1 : function.end + 1]) for function in find_functions(Code(text))]
    assert found == [("f", BODIES[kind]), ("g", "{ }")]
