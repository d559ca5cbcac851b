"""NEON's operations keep the terms that make proofs quick, and those have the right values."""

import random

import pytest

from roundsmith.gen.symbolic import terms
from roundsmith.gen.symbolic.terms import InputKind, TermOp, join, rotate_right, split, unknown
from roundsmith.isa.neon.symbolic.arithmetic import computed, in_each_lane
from roundsmith.isa.neon.symbolic.moves import paired
from roundsmith.isa.neon.symbolic.readers import constant
from roundsmith.isa.neon.symbolic.tables import looked_up


def unknowns(name, bits):
    return [unknown(name, at, bits, InputKind.SECRET) for at in range(128 // bits)]


def result(name, bits, *sources, old=0):
    """An int stands for an immediate."""
    count = 128 // bits
    readers = [in_each_lane(a, bits, count) if isinstance(a, int) else constant(a) for a in sources]
    return computed(name, bits, count, constant(old), readers)(None)


def vector_of(data):
    return int.from_bytes(data, "little")


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
def test_logic_keeps_the_lanes_of_its_operands_through_memory(bits):
    a, b = unknowns("a", bits), unknowns("b", bits)
    reloaded = join(8, *split(join(bits, *a), 8, 16))
    by_halves = paired(*split(join(bits, *b), 64, 2))
    assert result("eor", 8, reloaded, by_halves) is join(bits, *map(terms.xor, a, b))


def test_every_way_to_rotate_gives_one_term():
    lanes = unknowns("a", 32)
    a, wanted = join(32, *lanes), join(32, *(rotate_right(lane, 8, 32) for lane in lanes))
    picks = vector_of(bytes(at & ~3 | at + 1 & 3 for at in range(16)))
    assert result("sri", 32, a, 8, old=result("shl", 32, a, 24)) is wanted
    assert result("sli", 32, a, 24, old=result("ushr", 32, a, 8)) is wanted
    assert looked_up(16, 16, picks, 0, a) is wanted


@pytest.mark.parametrize(
    ("step", "is_fused"),
    [
        (lambda first, last, part: result("sub", 8, last, 64), True),
        (lambda first, last, part: result("add", 8, first, 256 - 64 * part), True),
        (lambda first, last, part: result("eor", 8, first, 64 * part), True),
        (lambda first, last, part: result("mul", 8, last, 3), False),
    ],
)
def test_a_chain_of_look_ups_is_one_if_its_indices_are_offsets(step, is_fused):
    table, lanes = random.Random(1).randbytes(256), unknowns("a", 8)
    rows = [vector_of(table[at : at + 16]) for at in range(0, 256, 16)]
    indices = [result("eor", 8, join(8, *lanes), 0x63)]
    found = looked_up(16, 16, indices[0], 0, *rows[:4])
    for part in (1, 2, 3):
        indices.append(step(indices[0], indices[-1], part))
        found = looked_up(16, 16, indices[-1], found, *rows[4 * part : 4 * part + 4])
    lane, *steps = (split(each, 8, 1)[0] for each in (found, *indices))
    assert (lane.op is TermOp.LOOKUP) == is_fused
    for value in range(256):
        byte, *places = terms.substitute([lane, *steps], {lanes[0]: value})
        hits = [table[64 * part + at] for part, at in enumerate(places) if at < 64]
        assert byte == [0, *hits][-1]
