"""The instructions that pick, extend, reorder and count the bits of a word."""

from collections.abc import Callable
from functools import partial

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import (
    Symbolic,
    add,
    and_,
    field,
    join,
    mask,
    or_,
    shift_left,
    sign_extend,
    split,
)
from ....gen.symbolic.words import leading_zeros, reversed_bits
from .arithmetic import writing
from .decoded import WORD, DecodedThumb, EffectBuilder
from .shifter import second_operand


def _reordered(a: Symbolic, *order: int) -> Symbolic:
    data = split(a, 8, 4)
    return join(8, *(data[at] for at in order))


_UNARY: dict[str, Callable[[Symbolic], Symbolic]] = {
    "rev": lambda a: _reordered(a, 3, 2, 1, 0),
    "rev16": lambda a: _reordered(a, 1, 0, 3, 2),
    "revsh": lambda a: sign_extend(_reordered(a, 1, 0), 16, 32),
    "rbit": lambda a: reversed_bits(a, 32),
    "clz": lambda a: leading_zeros(a, 32),
}


def _unary(decoded: DecodedThumb) -> StateChange:
    compute, (target, source) = _UNARY[decoded.name], decoded.registers
    return writing(target, lambda state: compute(state[source]))


def _extend(is_signed: bool, bits: int, lane_bits: int, decoded: DecodedThumb) -> StateChange:
    """Widens the low `bits` of each lane. A third register is added, lane by lane."""
    target, *addends, _ = decoded.registers
    read, lows = second_operand(decoded), range(0, 32, lane_bits)

    def lane(state: SymbolicState, low: int) -> Symbolic:
        value = field(read(state), low, bits)
        if is_signed:
            value = sign_extend(value, bits, lane_bits)
        return add(field(state[addends[0]], low, lane_bits), value, lane_bits) if addends else value

    if lane_bits == 32:
        return writing(target, lambda state: lane(state, 0))
    return writing(target, lambda state: join(lane_bits, *(lane(state, low) for low in lows)))


def _extract(decoded: DecodedThumb) -> StateChange | None:
    (target, source), (low, bits) = decoded.registers, decoded.numbers
    if low + bits > 32:
        return None
    if decoded.name == "ubfx":
        return writing(target, lambda state: field(state[source], low, bits))
    return writing(target, lambda state: sign_extend(field(state[source], low, bits), bits, 32))


def _insert(decoded: DecodedThumb) -> StateChange:
    (target, *sources), (low, bits) = decoded.registers, decoded.numbers
    kept = WORD ^ mask(bits) << low

    def compute(state: SymbolicState) -> Symbolic:
        inserted = field(state[sources[0]], 0, bits) if sources else 0
        return or_(and_(state[target], kept), shift_left(inserted, low))

    return writing(target, compute)


def _move_top(decoded: DecodedThumb) -> StateChange:
    [target], [top] = decoded.registers, decoded.numbers
    return writing(target, lambda state: join(16, field(state[target], 0, 16), top))


def _pack_halves(decoded: DecodedThumb) -> StateChange:
    (target, first, _), second = decoded.registers, second_operand(decoded)
    step = 1 if decoded.name == "pkhbt" else -1

    def compute(state: SymbolicState) -> Symbolic:
        bottom, top = (state[first], second(state))[::step]
        return join(16, field(bottom, 0, 16), field(top, 16, 16))

    return writing(target, compute)


BUILDERS: dict[str, EffectBuilder] = {
    **dict.fromkeys(_UNARY, _unary),
    **{
        f"{sign}xt{adds}{shape}": partial(_extend, sign == "s", bits, lane_bits)
        for sign in "us"
        for adds in ("", "a")
        for shape, bits, lane_bits in (("b", 8, 32), ("h", 16, 32), ("b16", 8, 16))
    },
    **dict.fromkeys(("ubfx", "sbfx"), _extract),
    **dict.fromkeys(("bfi", "bfc"), _insert),
    **dict.fromkeys(("pkhbt", "pkhtb"), _pack_halves),
    "movt": _move_top,
}
