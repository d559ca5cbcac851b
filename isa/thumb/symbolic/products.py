"""Multiplication and division."""

from functools import partial

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.stops import Steered, Unmodelled
from ....gen.symbolic.terms import Symbolic, add, join, product, sign_extend, split, subtract, total
from .arithmetic import writing
from .decoded import WORD, DecodedThumb, EffectBuilder

LONG_PRODUCTS = frozenset({"umull", "umlal", "umaal", "smull", "smlal"})
DIVISIONS = frozenset({"udiv", "sdiv"})


def on_known_operands(decoded: DecodedThumb, effect: StateChange) -> StateChange:
    """For an instruction that may end early."""
    sources = decoded.registers if decoded.name.endswith("al") else decoded.registers[-2:]

    def checked(state: SymbolicState) -> None:
        for source in sources:
            state[source] = _known_operand(state, source)
        effect(state)

    return checked


def _known_operand(state: SymbolicState, source: str) -> int:
    try:
        return state.known(state[source], "is timed")
    except Steered:
        reason = "can take a time that depends on its operands, and one of them may be secret"
        raise Unmodelled(reason) from None


def _multiply(decoded: DecodedThumb) -> StateChange:
    target, left, right = decoded.registers
    sets_flags = decoded.name == "muls"
    return writing(target, lambda state: product(state[left], state[right], 32), sets_flags)


def _accumulate(decoded: DecodedThumb) -> StateChange:
    target, left, right, start = decoded.registers
    combine = add if decoded.name == "mla" else subtract
    return writing(target, lambda s: combine(s[start], product(s[left], s[right], 32), 32))


def _long_product(decoded: DecodedThumb) -> StateChange | None:
    name, (low, high, left, right) = decoded.name, decoded.registers

    def effect(state: SymbolicState) -> None:
        a, b = state[left], state[right]
        if name[0] == "s":
            a, b = sign_extend(a, 32, 64), sign_extend(b, 32, 64)
        whole = product(a, b, 64)
        if name == "umaal":
            whole = total(total(whole, state[low], 0), state[high], 0)
        elif name.endswith("lal"):
            whole = total(whole, join(32, state[low], state[high]), 0)
        state[low], state[high] = split(whole, 32, 2)

    return None if low == high else effect


def _divide(is_signed: bool, decoded: DecodedThumb) -> StateChange:
    target, *sources = decoded.registers

    def compute(state: SymbolicState) -> Symbolic:
        a, b = (_known_operand(state, source) for source in sources)
        if not b:
            raise Unmodelled("divides by zero, which a core may be set to trap")
        if is_signed:
            a, b = (each - (each >> 31 << 32) for each in (a, b))
        return abs(a) // abs(b) * (-1 if a * b < 0 else 1) & WORD

    return writing(target, compute)


BUILDERS: dict[str, EffectBuilder] = {
    **dict.fromkeys(("mul", "muls"), _multiply),
    **dict.fromkeys(("mla", "mls"), _accumulate),
    **dict.fromkeys(LONG_PRODUCTS, _long_product),
    **{name: partial(_divide, name == "sdiv") for name in DIVISIONS},
}
