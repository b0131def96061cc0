"""The condition under which something runs, as one formula type for Python, CMake and shell."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache, reduce
from itertools import cycle
from operator import and_, is_, or_
from typing import TypeAlias

# A constant, an atom's name, or ("not" | "and" | "or", operands).
Guard: TypeAlias = "bool | str | tuple[str, tuple[Guard, ...]]"

TARGETS = ("cuda", "rocm", "cpu", "mps", "xpu")

GPU = "gpu"  # `torch.cuda.is_available()`: true on CUDA and on ROCm
NVIDIA = "nvidia"
ROCM = "rocm"
MPS = "mps"
XPU = "xpu"
# Stands for a formula that was given up on. Like any test of the vendor, it silences both branches.
TOO_LARGE = "vendor:too large"

_TRUE_ON = {"cuda": {GPU, NVIDIA}, "rocm": {GPU, ROCM}, "cpu": set(), "mps": {MPS}, "xpu": {XPU}}
_MOST_ATOMS = 12


def free(name: str) -> Guard:
    """A condition that has nothing to do with the hardware, so may go either way on any target."""
    return f"free:{name}"


def vendor_test(name: str) -> Guard:
    """A test of the vendor whose sense is not known. Neither of its branches is reported."""
    return f"vendor:{name}"


def presence_test(name: str) -> Guard:
    """A test for a GPU whose sense is not known. Neither branch is reported for targets without one."""
    return f"presence:{name}"


def version_test(subject: str, name: str) -> Guard:
    """An undecided comparison of the version of `subject`, such as "cuda" or "cmake"."""
    return f"version:{subject}:{name}"


def negate(guard: Guard) -> Guard:
    if isinstance(guard, bool):
        return not guard
    if isinstance(guard, tuple) and guard[0] == "not":
        return guard[1][0]
    return ("not", (guard,))


def all_of(*guards: Guard) -> Guard:
    if len(guards) == 2 and (guards[0] is True or guards[1] is True):
        return guards[guards[0] is True]
    return _combine("and", guards, True)


def any_of(*guards: Guard) -> Guard:
    return _combine("or", guards, False)


def _combine(operator: str, guards: Iterable[Guard], neutral: bool) -> Guard:
    given = [guard for guard in guards if guard is not neutral]
    if len(given) <= 1:
        return given[0] if given else neutral
    operands: dict[Guard, None] = {}
    for guard in given:
        if isinstance(guard, tuple) and guard[0] == operator:
            operands.update(dict.fromkeys(guard[1]))
        else:
            operands[guard] = None
    if len(operands) <= 1:
        return next(iter(operands), neutral)
    denied = [operand[1][0] for operand in operands if type(operand) is tuple and operand[0] == "not"]
    if (not neutral) in operands or not operands.keys().isdisjoint(denied):
        return not neutral
    # Formulas built from formulas can double at each step. One this large would not be enumerated anyway.
    return (operator, tuple(operands)) if _size(operands) <= 400 else TOO_LARGE


def _size(operands: Iterable[Guard]) -> int:
    """Of a formula with these operands."""
    return 1 + sum([_known_size(operand[1]) if isinstance(operand, tuple) else 1 for operand in operands])


_known_size = lru_cache(maxsize=4096)(_size)


@lru_cache(maxsize=4096)
def atoms(guard: Guard) -> frozenset[str]:
    if isinstance(guard, tuple):
        return frozenset().union(*map(atoms, guard[1]))
    return frozenset((guard,) if isinstance(guard, str) else ())


def is_about_hardware(guard: Guard) -> bool:
    return any(not atom.startswith(("free:", "version:")) for atom in atoms(guard))


def tests_version(guard: Guard, subject: str) -> bool:
    return any(atom.startswith(f"version:{subject}:") for atom in atoms(guard))


def assume(guard: Guard, values: Mapping[str, Guard]) -> Guard:
    """The guard with some atoms replaced."""
    if isinstance(guard, bool):
        return guard
    if isinstance(guard, str):
        return values.get(guard, guard)
    operands = [values.get(one, one) if isinstance(one, str) else assume(one, values) for one in guard[1]]
    if all(map(is_, operands, guard[1])):
        return guard
    if guard[0] == "not":
        return negate(operands[0])
    return all_of(*operands) if guard[0] == "and" else any_of(*operands)


@lru_cache(maxsize=4096)
def can_run(guard: Guard, target: str) -> bool:
    """Whether the guard surely lets its code run on `target`. Too many atoms give False, which is silence."""
    rest = _on(guard, target)
    opaque = ("vendor:",) if GPU in _TRUE_ON[target] else ("vendor:", "presence:")
    return _holds_whatever(rest, sorted(atom for atom in atoms(rest) if atom.startswith(opaque)))


def _on(guard: Guard, target: str) -> Guard:
    return assume(guard, {atom: atom in _TRUE_ON[target] for atom in (GPU, NVIDIA, ROCM, MPS, XPU)})


def _holds_whatever(guard: Guard, opaque: list[str]) -> bool:
    if not opaque or isinstance(guard, bool):
        return _satisfiable(guard) is True
    if len(opaque) > _MOST_ATOMS // 2:
        return False
    return all(_holds_whatever(assume(guard, {opaque[0]: value}), opaque[1:]) for value in (False, True))


def on_targets(targets: Collection[str]) -> Guard:
    holds: dict[str, Guard] = {
        "cuda": NVIDIA,
        "rocm": ROCM,
        "cpu": negate(any_of(GPU, MPS, XPU)),
        "mps": MPS,
        "xpu": XPU,
    }
    return len(targets) == len(TARGETS) or any_of(*(holds[target] for target in sorted(targets)))


def wherever_any(guards: Iterable[Guard]) -> Guard:
    """The targets on which at least one can run. Unlike `any_of`, it stays small however many there are."""
    targets: set[str] = set()
    for guard in guards:
        targets.update(target for target in TARGETS if can_run(guard, target))
        if len(targets) == len(TARGETS):
            break
    return on_targets(targets)


def can_hold(guard: Guard) -> bool:
    """Whether some values of the atoms surely make the guard true."""
    return _satisfiable(guard) is True


@lru_cache(maxsize=4096)
def is_past_the_limits(guard: Guard, target: str) -> bool:
    """Whether `can_run` says no only because the formula is too large to decide."""
    if isinstance(guard, bool) or can_run(guard, target):
        return False
    rest = _on(guard, target)
    if TOO_LARGE in (names := atoms(rest)):
        return any(can_run(assume(rest, {TOO_LARGE: value}), target) for value in (True, False))
    return len(names) > _MOST_ATOMS and _satisfiable(rest) is None


def implies(guard: Guard, other: Guard) -> bool:
    """Whether `other` surely holds wherever `guard` does."""
    if other is True or guard == other:
        return True
    exception = all_of(guard, negate(other))
    return not _holds_in_a_table(exception) and _satisfiable(exception) is False


@lru_cache(maxsize=4096)
def _satisfiable(guard: Guard, choices: int = _MOST_ATOMS) -> bool | None:
    """None if deciding would take too many choices."""
    forced = _forced_values(guard)
    if len(atoms(guard)) - len(forced) <= choices:
        return _holds_in_a_table(guard)
    if forced:
        return _satisfiable(assume(guard, forced), choices)
    if choices == 0 or len(atoms(guard)) > 2 * _MOST_ATOMS:
        return None
    atom = min(atoms(guard))
    when_true = _satisfiable(assume(guard, {atom: True}), choices - 1)
    if when_true is not False:
        return when_true
    return _satisfiable(assume(guard, {atom: False}), choices - 1)


def _holds_in_a_table(guard: Guard) -> bool:
    """Whether a row of a truth table makes it true. Past `_MOST_ATOMS` open atoms, some share a column."""
    forced = _forced_values(guard)
    open_atoms = atoms(guard).difference(forced)
    columns = dict(zip(open_atoms, cycle(_columns(min(len(open_atoms), _MOST_ATOMS)))))
    return _rows(guard, columns | {atom: -value for atom, value in forced.items()}) != 0


@cache
def _columns(count: int) -> list[int]:
    """A truth table of so many atoms. Each column is an integer, with a bit for each row."""
    if count == 0:
        return []
    rows = 1 << count - 1
    return [*(column << rows | column for column in _columns(count - 1)), (1 << rows) - 1 << rows]


def _rows(guard: Guard, columns: Mapping[str, int]) -> int:
    """The rows in which the guard holds. The bits beyond the table repeat its first row, and -1 is all of them."""
    if not isinstance(guard, tuple):
        return columns[guard] if isinstance(guard, str) else -guard
    operands = [columns[one] if type(one) is str else _rows(one, columns) for one in guard[1]]
    return ~operands[0] if guard[0] == "not" else reduce(and_ if guard[0] == "and" else or_, operands)


def _forced_values(guard: Guard) -> dict[str, bool]:
    forced: dict[str, bool] = {}
    for operand in guard[1] if isinstance(guard, tuple) and guard[0] == "and" else (guard,):
        if isinstance(operand, str):
            forced[operand] = True
        elif isinstance(operand, tuple) and operand[0] == "not" and isinstance(operand[1][0], str):
            forced[operand[1][0]] = False
    return forced
