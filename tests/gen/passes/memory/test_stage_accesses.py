"""A run of words that may be misaligned goes through the stack if it is."""

import pytest

from roundsmith.gen.ir.builder import Builder, bytes_of, words_of
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import U32, Access, Op, Type, nodes
from roundsmith.gen.ir.taint import PUBLIC
from roundsmith.gen.ir.validator import validate
from roundsmith.gen.passes.memory.stage_accesses import stage_accesses, stage_long_runs
from support.kernels import loops

DATA = bytes(range(1, 41))


def copier(reads, writes, size=4, interleaved=False):
    """Loads from some offsets of its second argument, and stores to others of its first."""
    builder = Builder()
    out, source = (builder.param(U32, PUBLIC) for _ in range(2))
    loaded = (builder.load(U32, source, builder.const(U32, at), Access(size)) for at in reads)
    for at, word in zip(writes, loaded if interleaved else list(loaded), strict=True):
        builder.store(out, builder.const(U32, at), word, Access(size))
    return builder.finish()


def memory_after(function, out, source):
    machine = Interpreter()
    start = machine.place(DATA)
    machine.call(function, [start + out, start + source])
    return [machine.memory[start + at] for at in range(len(DATA))]


def unstaged(function):
    accesses = (node for node in nodes(function.body) if node.op in (Op.LOAD, Op.STORE))
    return sum(node.access.size > 1 and not node.access.native for node in accesses)


@pytest.mark.parametrize(
    ("shape", "copies", "left"),
    [
        (([0, 4, 8], [8, 4, 0]), 2, 0),
        (([5, 1], [3, 7]), 2, 0),
        (([0, 2, 4, 6], [6, 4, 2, 0], 2), 2, 0),
        (([0, 4], [0, 8]), 1, 2),
        (([0, 4], [4, 4]), 1, 2),
        (([0], [0]), 0, 2),
        (([0, 4, 8], [4, 8, 12], 4, True), 0, 6),
    ],
    ids=["words", "odd-offsets", "halves", "gap", "overlap", "short", "interleaved"],
)
def test_whole_runs_are_staged_and_move_the_same_bytes(shape, copies, left):
    staged = stage_accesses(copier(*shape), Builder())
    validate(staged)
    assert (len(loops(staged)), unstaged(staged)) == (copies, left)
    for places in [(0, 0), (1, 1), (16, 2), (19, 0), (18, 3)]:
        assert memory_after(staged, *places) == memory_after(copier(*shape), *places)


def mover(bits, count, order):
    """Copies words, with their bytes in the order that a function of the list of them gives."""
    builder, type = Builder(), Type(bits)
    out, source = (builder.param(U32, PUBLIC) for _ in range(2))
    places = [builder.const(U32, type.size * at) for at in range(count)]
    loaded = [builder.load(type, source, place, Access(type.size)) for place in places]
    for place, word in zip(places, words_of(builder, type, order(bytes_of(loaded))), strict=True):
        builder.store(out, place, word, Access(type.size))
    return builder.finish()


@pytest.mark.parametrize(
    ("shape", "copies"),
    [
        ((32, 4, list), 2),
        ((64, 2, list), 2),
        ((32, 4, lambda row: row[::-1]), 2),
        ((32, 2, list), 1),
        ((16, 4, list), 0),
        ((32, 4, lambda row: row[::2] + row[1::2]), 0),
    ],
    ids=["words", "long-words", "reversed", "only-loads", "halves", "regrouped"],
)
def test_a_run_stays_to_be_split_where_that_is_shorter(shape, copies):
    staged = stage_long_runs(mover(*shape), Builder())
    validate(staged)
    assert len(loops(staged)) == copies
    for places in [(0, 0), (1, 1), (16, 2), (19, 0)]:
        assert memory_after(staged, *places) == memory_after(mover(*shape), *places)
