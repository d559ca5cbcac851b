"""Loads and stores of structures, whose members go to or come from a register each."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.terms import Symbolic, join, remembered, split
from .moves import repeated
from .readers import Reader, Writer


class Structures(NamedTuple):
    """How the bytes of one access are dealt to its registers."""

    bits: int  # of an element
    members: int  # elements in a structure
    lanes: int  # elements that each register takes from memory
    copies: int = 1  # how often a load repeats a register's only element

    def size(self, registers: int) -> int:
        return registers * self.lanes * self.bits // 8


StructureAccess = Callable[[SymbolicState, Symbolic], None]
"""Makes an access at an address."""


def loading(layout: Structures, writers: Sequence[Writer], alignment: int = 1) -> StructureAccess:
    registers, element = len(writers), layout.bits // 8
    size = layout.size(registers)

    def load(state: SymbolicState, address: Symbolic) -> None:
        data = state.load(address, size, alignment, element=element)
        for write, value in zip(writers, _dealt(layout, registers, data), strict=True):
            write(state, value)

    return load


def storing(layout: Structures, readers: Sequence[Reader], alignment: int = 1) -> StructureAccess:
    size, element = layout.size(len(readers)), layout.bits // 8

    def store(state: SymbolicState, address: Symbolic) -> None:
        data = _gathered(layout, *[read(state) for read in readers])
        state.store(address, size, data, alignment, element=element)

    return store


def _places(layout: Structures, registers: int) -> list[slice]:
    """Where each register's elements lie. Spare registers take the structures that follow."""
    groups, length = registers // layout.members, layout.lanes * layout.members
    numbers = (divmod(register, groups) for register in range(registers))
    return [slice(g * length + m, (g + 1) * length, layout.members) for m, g in numbers]


@remembered
def _dealt(layout: Structures, registers: int, data: Symbolic) -> list[Symbolic]:
    bits, lanes = layout.bits, layout.lanes
    elements = split(data, bits, lanes * registers)
    vectors = [join(bits, *elements[place]) for place in _places(layout, registers)]
    return vectors if layout.copies == 1 else [repeated(bits, layout.copies, v) for v in vectors]


@remembered
def _gathered(layout: Structures, *vectors: Symbolic) -> Symbolic:
    elements: list[Symbolic] = [0] * (layout.lanes * len(vectors))
    for place, vector in zip(_places(layout, len(vectors)), vectors, strict=True):
        elements[place] = split(vector, layout.bits, layout.lanes)
    return join(layout.bits, *elements)
