"""Loads and stores."""

import re
from functools import partial

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.stops import Breach
from ....gen.symbolic.terms import Symbolic, add
from ...neon.symbolic.lanes import extended
from ...neon.symbolic.operands import VectorRegister, matched, separated
from ...neon.symbolic.readers import Reader, UnknownForm, Writer, constant, writer
from ...neon.symbolic.structures import StructureAccess, Structures, loading, storing
from .operands import (
    ELEMENT_BITS,
    GeneralRegister,
    general,
    is_vector,
    modified,
    vector,
    vector_list,
)

STACK_ALIGNMENT = 16


def memory_effect(name: str, operands: list[str]) -> StateChange:
    if found := re.fullmatch(r"(ld|st)([1-4])(r?)", name):
        vectors = vector_list(operands[0])
        transfer = _structures(found[1] == "ld", int(found[2]), bool(found[3]), vectors)
        return _addressing(transfer, [], *operands[1:])
    found = matched(r"(ld|st)(u?r|n?p)(s?)([bhw]?)", name)
    loads, count = found[1] == "ld", 2 if found[2].endswith("p") else 1
    registers = [vector(each) if is_vector(each) else general(each) for each in operands[:count]]
    names = [register.name for register in registers]
    if loads and len(set(names)) < count:
        raise UnknownForm  # the architecture leaves the result open
    bits = ELEMENT_BITS[found[4]] if found[4] else registers[0].bits
    transfer = _whole_registers(loads, bits, bool(found[3]), registers)
    return _addressing(transfer, names, *operands[count:])


def _structures(
    loads: bool, members: int, replicates: bool, registers: list[VectorRegister]
) -> StructureAccess:
    _, bits, lanes, _ = registers[0]
    layout = Structures(bits, members, *((1, lanes) if replicates else (lanes, 1)))
    if loads:
        return loading(layout, [register.write for register in registers])
    return storing(layout, [register.read for register in registers])


def _whole_registers(
    loads: bool, bits: int, is_signed: bool, registers: list[GeneralRegister | VectorRegister]
) -> StructureAccess:
    """One access for each register, since joining two would mix their terms."""
    size = bits // 8
    readers = [(size * at, register.read) for at, register in enumerate(registers)]
    writers = [(size * at, _loaded(each, bits, is_signed)) for at, each in enumerate(registers)]

    def load(state: SymbolicState, address: Symbolic) -> None:
        for offset, write in writers:
            write(state, state.load(add(address, offset, 64) if offset else address, size))

    def store(state: SymbolicState, address: Symbolic) -> None:
        for offset, read in readers:
            state.store(add(address, offset, 64) if offset else address, size, read(state))

    return load if loads else store


def _loaded(register: GeneralRegister | VectorRegister, bits: int, is_signed: bool) -> Writer:
    write, extend = writer(register.name), partial(extended, bits, register.bits, True)
    return (lambda state, value: write(state, extend(value))) if is_signed else write


def _addressing(
    transfer: StructureAccess, data: list[str], address: str, step: str = ""
) -> StateChange:
    """Makes the access, and moves its base before it or by a `step` after it."""
    if address[0] == "#":
        literal = modified(64, address)
        return lambda state: transfer(state, literal(state))
    found = matched(r"\[(.*)\](!?)", address)
    first, *rest = separated(found[1])
    base, moves_first = general(first).name, bool(found[2])
    offset: Reader = modified(64, *rest or [step]) if rest or step else constant(0)
    if (step or moves_first) and base in data:
        raise UnknownForm  # the architecture leaves the result open

    def effect(state: SymbolicState) -> None:
        start = state[base]
        if base == "sp" and state.known(start, "moves the stack") % STACK_ALIGNMENT:
            raise Breach("uses a misaligned stack pointer")
        moved = add(start, offset(state), 64)
        if moves_first:
            state[base] = moved
        transfer(state, start if step else moved)
        if step:
            state[base] = moved

    return effect
