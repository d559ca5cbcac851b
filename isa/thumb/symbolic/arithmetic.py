"""Moves, shifts, logic, sums and comparisons: the instructions that may set the flags."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import Symbolic, and_, field, or_, total, xor
from .decoded import WORD, DecodedThumb, EffectBuilder
from .flags import carry
from .shifter import SHIFTS, OperandReader, second_operand, shifted, shifted_by_register

_Binary = Callable[[Symbolic, Symbolic], Symbolic]


class _Adder(NamedTuple):
    carry_in: int | None  # None takes the flag
    inverts_left: bool = False
    inverts_right: bool = False


_LOGIC: dict[str, _Binary] = {
    "and": and_,
    "orr": or_,
    "eor": xor,
    "bic": lambda a, b: and_(a, xor(b, WORD)),
    "orn": lambda a, b: or_(a, xor(b, WORD)),
}
_ADDERS = {
    "add": _Adder(0),
    "adc": _Adder(None),
    "sub": _Adder(1, inverts_right=True),
    "sbc": _Adder(None, inverts_right=True),
    "rsb": _Adder(1, inverts_left=True),
}


def writing(target: str | None, compute: OperandReader, sets_flags: bool = False) -> StateChange:
    """Of the flags, this sets N and Z. Without a `target` it sets only those."""

    def plain(state: SymbolicState) -> None:
        state[result] = compute(state)

    def flagged(state: SymbolicState) -> None:
        state[result] = state["n_word"] = state["z_word"] = compute(state)

    result = target or "z_word"
    return flagged if sets_flags else plain


def _left_operand(decoded: DecodedThumb) -> str:
    """It is also the target where the instruction has only two operands."""
    has_immediate = decoded.numbers and not decoded.shift
    return decoded.registers[-1 if has_immediate else -2]


def _move(decoded: DecodedThumb, sets_flags: bool) -> StateChange:
    return writing(decoded.registers[0], second_operand(decoded, sets_flags), sets_flags)


def _move_inverse(decoded: DecodedThumb, sets_flags: bool) -> StateChange:
    read = second_operand(decoded, sets_flags)
    return writing(decoded.registers[0], lambda state: xor(read(state), WORD), sets_flags)


def _shift(kind: str, decoded: DecodedThumb, sets_flags: bool) -> StateChange:
    names = decoded.registers
    if decoded.numbers or kind == "rrx":
        read = shifted(kind, names[-1], (decoded.numbers or [1])[0], sets_flags)
    else:
        read = shifted_by_register(kind, names[-2], names[-1], sets_flags)
    return writing(names[0], read, sets_flags)


def _logic(
    combine: _Binary, decoded: DecodedThumb, sets_flags: bool, keeps: bool = True
) -> StateChange:
    left, right = _left_operand(decoded), second_operand(decoded, sets_flags)
    target = decoded.registers[0] if keeps else None
    return writing(target, lambda state: combine(state[left], right(state)), sets_flags)


def _sum(adder: _Adder, decoded: DecodedThumb, sets_flags: bool, keeps: bool = True) -> StateChange:
    left, right = _left_operand(decoded), second_operand(decoded)
    target = decoded.registers[0] if keeps else "v_sum"
    carry_in, inverts_left, inverts_right = adder

    def effect(state: SymbolicState) -> None:
        a = xor(state[left], WORD) if inverts_left else state[left]
        b = xor(right(state), WORD) if inverts_right else right(state)
        whole = total(a, b, carry(state) if carry_in is None else carry_in)
        state[target] = result = field(whole, 0, 32)
        if sets_flags:
            state["n_word"] = state["z_word"] = state["v_sum"] = result
            state["c_word"], state["c_at"] = whole, 32
            state["v_left"], state["v_right"] = a, b

    return effect


_WITH_OPTIONAL_FLAGS: dict[str, Callable[..., StateChange]] = {
    "mov": _move,
    "mvn": _move_inverse,
    **{kind: partial(_shift, kind) for kind in (*SHIFTS, "rrx")},
    **{name: partial(_logic, combine) for name, combine in _LOGIC.items()},
    **{name: partial(_sum, adder) for name, adder in _ADDERS.items()},
}
BUILDERS: dict[str, EffectBuilder] = {
    **{
        name + suffix: partial(build, sets_flags=bool(suffix))
        for name, build in _WITH_OPTIONAL_FLAGS.items()
        for suffix in ("", "s")
    },
    "movw": partial(_move, sets_flags=False),
    "addw": partial(_sum, _ADDERS["add"], sets_flags=False),
    "subw": partial(_sum, _ADDERS["sub"], sets_flags=False),
    "tst": partial(_logic, and_, sets_flags=True, keeps=False),
    "teq": partial(_logic, xor, sets_flags=True, keeps=False),
    "cmn": partial(_sum, _ADDERS["add"], sets_flags=True, keeps=False),
    "cmp": partial(_sum, _ADDERS["sub"], sets_flags=True, keeps=False),
    "nop": lambda decoded: lambda state: None,
}
