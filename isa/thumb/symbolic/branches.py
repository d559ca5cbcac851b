"""Branches, and the other uses of the program counter."""

import re

from ....gen.symbolic.core import Jump, StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.stops import Unmodelled
from ....gen.symbolic.terms import Symbolic, add, and_, is_zero, shift_left, xor
from .arithmetic import writing
from .decoded import WORD, DecodedThumb, EffectBuilder
from .flags import CONDITIONS

_GENERAL = r"(r\d+|sp|lr)"
_LITERAL = r"\[pc(, #-?\w+)?\]"
# The forms in which the architecture gives pc a meaning.
_READS_ALIGNED = re.compile(
    rf"(addw|subw) {_GENERAL}, pc, #\w+|v?ldr\w* ((?!pc)\w+, )+{_LITERAL}|ldr pc, {_LITERAL}"
)
_READS = re.compile(rf"tb[bh] \[pc, {_GENERAL}.*")
_LOADS = re.compile(
    rf"ldr pc, ({_LITERAL}|(?!.*pc).*)|(pop|ldm\w* {_GENERAL}!?,) \{{(r\d+, )*pc\}}"
)


def with_program_counter(decoded: DecodedThumb, effect: StateChange) -> StateChange | None:
    """Lets an `effect` read and write pc like any other register."""
    text, names = decoded.text, decoded.registers
    is_aligned, is_loaded = _READS_ALIGNED.fullmatch(text), _LOADS.fullmatch(text)
    is_computing = decoded.size == 2 and decoded.name in ("mov", "add") and names.count("pc") == 1
    if not (is_aligned or is_loaded or is_computing or _READS.fullmatch(text)):
        return None
    ahead = decoded.address + 4 & (~3 if is_aligned else ~0)

    def wrapped(state: SymbolicState) -> Jump | None:
        state["pc"] = ahead
        jump, counter = effect(state), state.pop("pc")
        if is_loaded:
            return _exchange(state, counter)
        return Jump(and_(counter, WORD - 1)) if is_computing and names[0] == "pc" else jump

    return wrapped


def _exchange(state: SymbolicState, target: Symbolic) -> Jump:
    address = state.known(target, "jumps to an address chosen")
    if not address & 1:
        raise Unmodelled("leaves the Thumb state")
    return Jump(address - 1)


def _branch(decoded: DecodedThumb) -> StateChange:
    [target], holds = decoded.numbers, CONDITIONS.get(decoded.name[1:], lambda state: 1)
    return lambda state: Jump(target, holds(state))


def _branch_on_zero(decoded: DecodedThumb) -> StateChange:
    [target], [tested], flip = decoded.numbers, decoded.registers, int(decoded.name == "cbnz")
    return lambda state: Jump(target, xor(is_zero(state[tested]), flip))


def _call(decoded: DecodedThumb) -> StateChange | None:
    def effect(state: SymbolicState) -> Jump:
        jump = _exchange(state, state[names[0]]) if names else Jump(decoded.numbers[0])
        state["lr"] = decoded.address + decoded.size | 1
        return jump

    names = decoded.registers
    return effect if names or decoded.name == "bl" else None  # the other form enters Arm code


def _branch_to_register(decoded: DecodedThumb) -> StateChange:
    [target] = decoded.registers
    return lambda state: _exchange(state, state[target])


def _branch_by_table(decoded: DecodedThumb) -> StateChange:
    (base, index), scale = decoded.registers, int(decoded.name == "tbh")

    def effect(state: SymbolicState) -> Jump:
        entry = state.load(add(state[base], shift_left(state[index], scale), 32), 1 << scale)
        return Jump(add(decoded.address + 4, shift_left(entry, 1), 32))

    return effect


def _address(decoded: DecodedThumb) -> StateChange:
    value = (decoded.address + 4 & ~3) + decoded.numbers[0] & WORD
    return writing(decoded.registers[0], lambda state: value)


CONDITIONAL = frozenset({"cbz", "cbnz", *(f"b{name}" for name in CONDITIONS)})
BUILDERS: dict[str, EffectBuilder] = {
    **dict.fromkeys(("b", *(f"b{name}" for name in CONDITIONS)), _branch),
    **dict.fromkeys(("cbz", "cbnz"), _branch_on_zero),
    **dict.fromkeys(("bl", "blx"), _call),
    **dict.fromkeys(("tbb", "tbh"), _branch_by_table),
    "bx": _branch_to_register,
    "adr": _address,
}
