"""Adds two strings as numbers, in a time that does not depend on them."""

from ...program.sums import little_endian_sum
from ...program.workspace import Held, Workspace, in_values

_WORD_SIZES = (1, 2, 4, 8)


def wrapping_sum(space: Workspace, a: Held, b: Held, order: str) -> Held:
    size, habits = len(a), space.habits
    is_word = size in _WORD_SIZES and (habits.in_registers or size <= habits.word_bytes)
    if is_word or (habits.in_registers and habits.word_bytes > 1):
        step = 1 if order == "little" else -1
        terms = space.registers(a)[::step], space.registers(b)[::step]
        return in_values(little_endian_sum(space.program, *terms)[::step])
    a, b = space.gathered(a, aligned=False), space.gathered(b, aligned=False)
    target = space.reusable(a) or space.reusable(b) or space.fresh(size)
    space.bytes.add(order, space.address(target), space.address(a), space.address(b), size)
    return target
