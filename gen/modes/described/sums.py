"""Adds two strings as numbers, in a time that does not depend on them."""

from ...ir.builder import ByteRef, bytes_of
from ...ir.nodes import U32, U64, Op, Type
from ...program.workspace import Held, Workspace, in_values

_WORD_SIZES = (1, 2, 4, 8)


def wrapping_sum(space: Workspace, a: Held, b: Held, order: str) -> Held:
    size, habits = len(a), space.habits
    is_word = size in _WORD_SIZES and (habits.in_registers or size <= habits.word_bytes)
    if is_word or (habits.in_registers and habits.word_bytes > 1):
        step = 1 if order == "little" else -1
        total = _in_registers(space, space.registers(a)[::step], space.registers(b)[::step])
        return in_values(total[::step])
    a, b = space.gathered(a, aligned=False), space.gathered(b, aligned=False)
    target = space.reusable(a) or space.reusable(b) or space.fresh(size)
    space.bytes.add(order, *map(space.address, (target, a, b)), size)
    return target


def _in_registers(space: Workspace, a: list[ByteRef], b: list[ByteRef]) -> list[ByteRef]:
    """The sum of two little-endian numbers."""
    program, size = space.program, len(a)
    if size in _WORD_SIZES:
        return bytes_of([program.compute(Op.ADD, *(space.word(Type(8 * size), e) for e in (a, b)))])
    digits: list[ByteRef] = []
    total = program.node(0, U64)
    for at in range(0, size, U32.size):
        total = program.builder.unary(Op.SHR, total, U32.bits)
        for term in (a, b):
            limb = [*term[at : at + U32.size], *[None] * U64.size]
            total = program.compute(Op.ADD, total, space.word(U64, limb[: U64.size]))
        digits += bytes_of([total])[: U32.size]
    return digits[:size]
