"""The answers about a formula, against trying every value of its atoms."""

from itertools import pairwise, product

from hypothesis import given, settings
from hypothesis import strategies as st

from gpulint.model import guard as g

ATOMS = [g.free(name) for name in "abcde"]
formulas = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: st.builds(g.negate, inner) | st.builds(g.all_of, inner, inner) | st.builds(g.any_of, inner, inner),
)


def rows(guard):
    every = product((False, True), repeat=len(ATOMS))
    return {row for row in every if g.assume(guard, dict(zip(ATOMS, row, strict=True)))}


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(formulas, formulas)
def test_what_can_hold_and_what_follows(one, other):
    assert (g.can_hold(one), g.implies(one, other)) == (bool(rows(one)), rows(one) <= rows(other))


def test_more_atoms_than_a_table_has_columns():
    atoms = [g.free(str(number)) for number in range(14)]
    chain = g.all_of(*(g.any_of(g.negate(one), other) for one, other in pairwise(atoms)))
    assert g.implies(g.all_of(atoms[0], chain), atoms[-1])
    assert not g.implies(g.all_of(atoms[-1], chain), atoms[0])
