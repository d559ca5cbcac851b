"""The flags. Few are ever read, so the state holds their ingredients and each is derived on use."""

from collections.abc import Callable

from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import Symbolic, and_, field, is_zero, moved_by, xor

LANE_SUMS = ("ge0", "ge1", "ge2", "ge3")  # the top bit of each is a GE flag
INGREDIENTS = {
    "n_word": 32,
    "z_word": 32,
    "c_word": 33,
    "c_at": 8,  # which bit of that word is C
    "v_left": 32,  # V is the overflow of this sum
    "v_right": 32,
    "v_sum": 32,
    **dict.fromkeys(LANE_SUMS, 9),
}
FlagTest = Callable[[SymbolicState], Symbolic]


def negative(state: SymbolicState) -> Symbolic:
    return field(state["n_word"], 31, 1)


def zero(state: SymbolicState) -> Symbolic:
    return is_zero(state["z_word"])


def carry(state: SymbolicState) -> Symbolic:
    word, at = state["c_word"], state["c_at"]
    if isinstance(at, int):
        return field(word, at, 1)
    return field(moved_by(word, at, lambda a, by: field(a, by, 33)), 0, 1)


def overflow(state: SymbolicState) -> Symbolic:
    left, right, result = (field(state[name], 31, 1) for name in ("v_left", "v_right", "v_sum"))
    return and_(xor(left, result), xor(right, result))


def lane_flags(state: SymbolicState) -> list[Symbolic]:
    return [field(state[name], 8, 1) for name in LANE_SUMS]


def _less(state: SymbolicState) -> Symbolic:
    return xor(negative(state), overflow(state))


def _opposite(condition: FlagTest) -> FlagTest:
    return lambda state: xor(condition(state), 1)


_PAIRS: dict[tuple[str, str], FlagTest] = {
    ("eq", "ne"): zero,
    ("hs", "lo"): carry,
    ("mi", "pl"): negative,
    ("vs", "vc"): overflow,
    ("hi", "ls"): lambda state: and_(carry(state), xor(zero(state), 1)),
    ("ge", "lt"): _opposite(_less),
    ("gt", "le"): lambda state: and_(xor(_less(state), 1), xor(zero(state), 1)),
}
CONDITIONS = {  # in the order of their encodings
    name: condition
    for names, holds in _PAIRS.items()
    for name, condition in zip(names, (holds, _opposite(holds)), strict=True)
}
