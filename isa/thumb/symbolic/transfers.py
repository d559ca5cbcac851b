"""Loads and stores."""

from collections.abc import Sequence
from functools import partial

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import Symbolic, add, sign_extend
from .decoded import WORD, DecodedThumb, EffectBuilder
from .shifter import OperandReader, second_operand

_SIZES = {"": 4, "b": 1, "h": 2, "sb": 1, "sh": 2}


def _plus(address: Symbolic, offset: int) -> Symbolic:
    return address + offset & WORD if isinstance(address, int) else add(address, offset & WORD, 32)


def _at(base: str, offset: int) -> OperandReader:
    return lambda state: _plus(state[base], offset)


def _single(
    data: str, place: OperandReader, is_load: bool, kind: str, is_strict: bool
) -> StateChange:
    size = _SIZES[kind]
    alignment = size if is_strict or data == "pc" else 1

    def load(state: SymbolicState) -> None:
        state[data] = state.load(place(state), size, alignment)

    def load_signed(state: SymbolicState) -> None:
        state[data] = sign_extend(state.load(place(state), size, alignment), 8 * size, 32)

    def store(state: SymbolicState) -> None:
        state.store(place(state), size, state[data], alignment)

    if not is_load:
        return store
    return load_signed if kind.startswith("s") else load


def _words(data: Sequence[str], place: OperandReader, is_load: bool) -> StateChange:
    slots = [(name, 4 * at) for at, name in enumerate(data)]

    def load(state: SymbolicState) -> None:
        start = place(state)
        for name, offset in slots:
            state[name] = state.load(_plus(start, offset), 4, 4)

    def store(state: SymbolicState) -> None:
        start = place(state)
        for name, offset in slots:
            state.store(_plus(start, offset), 4, state[name], 4)

    return load if is_load else store


def _moving(base: str, step: int, access: StateChange, moves_first: bool) -> StateChange:
    """The order matters to the stack: a push claims its space before it writes there."""

    def before(state: SymbolicState) -> None:
        state[base] = _plus(state[base], step)
        access(state)

    def after(state: SymbolicState) -> None:
        access(state)
        state[base] = _plus(state[base], step)

    return before if moves_first else after


def _indexed(is_strict: bool, decoded: DecodedThumb) -> StateChange | None:
    is_load, kind = decoded.name.startswith("ldr"), decoded.name[3:]
    count = 2 if kind == "d" else 1
    data, (base, *index) = decoded.registers[:count], decoded.registers[count:]
    offset = (decoded.numbers or [0])[0]
    moves_first, moves = decoded.operands.endswith("!"), not decoded.operands.endswith("]")
    if (moves and base in data) or (is_load and len({*data}) < count):
        return None
    place = _by_register(base, decoded) if index else _at(base, 0 if moves else offset)
    if kind == "d":
        access = _words(data, place, is_load)
    else:
        access = _single(data[0], place, is_load, kind, is_strict)
    return _moving(base, offset, access, moves_first) if moves else access


def _by_register(base: str, decoded: DecodedThumb) -> OperandReader:
    index = second_operand(decoded)
    return lambda state: add(state[base], index(state), 32)


def _multiple(decoded: DecodedThumb) -> StateChange | None:
    name, is_stack = decoded.name, decoded.name in ("push", "pop")
    base, *data = ["sp", *decoded.registers] if is_stack else decoded.registers
    is_load, descends = name.startswith(("ldm", "pop")), name.endswith(("db", "push"))
    moves, size = is_stack or "!" in decoded.operands, 4 * len(data)
    stores_own_base = decoded.size == 2 and data[:1] == [base]  # as it was, if it comes first
    if len(data) < decoded.size // 2 or (moves and base in data and not stores_own_base):
        return None
    if not moves:
        return _words(data, _at(base, -size if descends else 0), is_load)
    access = _words(data, _at(base, 0), is_load)
    return _moving(base, -size if descends else size, access, descends)


def builders(is_strict: bool) -> dict[str, EffectBuilder]:
    """A strict core traps every misaligned access. The others trap those of several words."""
    singles = (*(f"ldr{kind}" for kind in _SIZES), "str", "strb", "strh")
    return {
        **dict.fromkeys((*singles, "ldrd", "strd"), partial(_indexed, is_strict)),
        **dict.fromkeys(("ldm", "ldmdb", "stm", "stmdb", "push", "pop"), _multiple),
    }
