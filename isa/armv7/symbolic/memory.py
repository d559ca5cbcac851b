"""NEON's loads and stores."""

from operator import itemgetter

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import Symbolic, add, mask
from ...neon.symbolic.operands import VectorRegister, immediate, matched
from ...neon.symbolic.readers import Reader, UnknownForm, Writer, constant
from ...neon.symbolic.structures import StructureAccess, Structures, loading, storing
from .operands import listed, vector

_WORD_BYTES = 4  # the alignment that all but the structures need


def memory_effect(name: str, kind: str, operands: list[str]) -> StateChange:
    loads = name.startswith(("ld", "pop"))
    match name, kind, operands:
        case "ldr" | "str", "", [register, address]:
            found = matched(r"\[(\w+)(?:, (#-?\w+))?\]", address)
            transfer, _ = _whole_registers(loads, [register])
            return _at_offset(transfer, found[1], immediate(found[2] or "#0"))
        case "push" | "pop", "", [registers]:
            return _multiple(loads, not loads, "sp!", registers)
        case "ldmia" | "stmia" | "ldmdb" | "stmdb", "", [base, registers]:
            return _multiple(loads, name.endswith("db"), base, registers)
        case _, "8" | "16" | "32" | "64", [registers, address, *index]:
            members = int(matched(r"(?:ld|st)([1-4])", name)[1])
            found = matched(r"\[(\w+)(?::(\w+))?\](!?)", address)
            alignment = int(found[2] or "8", 0) // 8
            transfer, size = _structures(loads, members, int(kind), listed(registers), alignment)
            if index:
                return _moving_after(transfer, found[1], itemgetter(index[0]))
            return _moving_after(transfer, found[1], constant(size if found[3] else 0))
    raise UnknownForm


def _transfer(
    loads: bool, layout: Structures, registers: list[VectorRegister], alignment: int
) -> tuple[StructureAccess, int]:
    """With its size."""
    size = layout.size(len(registers))
    if loads:
        return loading(layout, [each.write for each in registers], alignment), size
    return storing(layout, [each.read for each in registers], alignment), size


def _whole_registers(loads: bool, names: list[str]) -> tuple[StructureAccess, int]:
    registers = _merged([vector(name) for name in names])
    return _transfer(loads, Structures(8, 1, registers[0].width // 8), registers, _WORD_BYTES)


def _merged(registers: list[VectorRegister]) -> list[VectorRegister]:
    """As Q registers, if they are the halves of some. That saves steps."""
    quads = [VectorRegister(each.name, 128, 1) for each in registers[::2]]
    halves = [VectorRegister(each.name, 64, 1, half) for each in quads for half in (0, 1)]
    return quads if halves == registers else registers


def _structures(
    loads: bool, members: int, bits: int, names: list[str], alignment: int
) -> tuple[StructureAccess, int]:
    registers = [vector(name.removesuffix("[]"), bits) for name in names]
    if members == 1:
        registers = _merged(registers)
    lanes = registers[0].width // bits
    if not names[0].endswith("[]"):
        return _transfer(loads, Structures(bits, members, lanes), registers, alignment)
    layout, writers = Structures(bits, members, 1, lanes), [each.write for each in registers]
    if len(writers) > members:
        writers = [_to_both(*writers)]
    return loading(layout, writers, alignment), layout.size(members)


def _to_both(first: Writer, second: Writer) -> Writer:
    def write(state: SymbolicState, value: Symbolic) -> None:
        first(state, value)
        second(state, value)

    return write


def _multiple(loads: bool, descends: bool, base: str, registers: str) -> StateChange:
    transfer, size = _whole_registers(loads, listed(registers))
    name = base.removesuffix("!")
    if not descends:
        return _moving_after(transfer, name, constant(0 if name == base else size))

    def effect(state: SymbolicState) -> None:
        state[name] = add(state[name], -size & mask(32), 32)  # first, to claim a push's space
        transfer(state, state[name])

    return effect


def _at_offset(transfer: StructureAccess, base: str, offset: int) -> StateChange:
    offset &= mask(32)
    return lambda state: transfer(state, add(state[base], offset, 32))


def _moving_after(transfer: StructureAccess, base: str, step: Reader) -> StateChange:
    def effect(state: SymbolicState) -> None:
        transfer(state, state[base])
        state[base] = add(state[base], step(state), 32)

    return effect
