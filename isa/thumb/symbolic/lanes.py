"""Sums of the bytes or halves of a word, side by side, and the selection by their flags."""

from functools import partial

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import Symbolic, field, join, mask, select, split, total, xor
from .arithmetic import writing
from .decoded import DecodedThumb, EffectBuilder
from .flags import LANE_SUMS, lane_flags


def _lane_sums(kind: str, subtracts: bool, bits: int, decoded: DecodedThumb) -> StateChange:
    """The `kind` is the mnemonic's prefix: unsigned, signed, saturating or halving."""
    target, left, right = decoded.registers
    count, carry_in = 32 // bits, int(subtracts)
    # With both signs flipped, a signed result is at least zero just if the unsigned sum carries.
    left_flip = 1 << bits - 1 if kind == "s" else 0
    right_flip = left_flip ^ (mask(bits) if subtracts else 0)

    def result(whole: Symbolic) -> Symbolic:
        if kind == "uh":
            return xor(field(whole, 1, bits), carry_in << bits - 1)
        low = field(whole, 0, bits)
        if kind != "uq":
            return low
        carried = field(whole, bits, 1)
        return select(carried, low, 0) if subtracts else select(carried, mask(bits), low)

    def effect(state: SymbolicState) -> None:
        pairs = zip(split(state[left], bits, count), split(state[right], bits, count), strict=True)
        sums = [total(xor(a, left_flip), xor(b, right_flip), carry_in) for a, b in pairs]
        state[target] = join(bits, *map(result, sums))
        if kind in ("u", "s"):
            tops = sums if bits == 8 else [field(sums[at // 2], 8, 9) for at in range(4)]
            state.update(zip(LANE_SUMS, tops, strict=True))

    return effect


def _select_bytes(decoded: DecodedThumb) -> StateChange:
    target, *sources = decoded.registers

    def compute(state: SymbolicState) -> Symbolic:
        if_set, if_clear = (split(state[source], 8, 4) for source in sources)
        return join(8, *map(select, lane_flags(state), if_set, if_clear))

    return writing(target, compute)


BUILDERS: dict[str, EffectBuilder] = {
    **{
        f"{kind}{name}{bits}": partial(_lane_sums, kind, name == "sub", bits)
        for kind in ("u", "s", "uq", "uh")
        for name in ("add", "sub")
        for bits in (8, 16)
    },
    "sel": _select_bytes,
}
