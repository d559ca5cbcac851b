"""Moves lanes, within and between vectors. A `count` is of lanes, and a `size` is in bytes."""

from collections.abc import Sequence
from functools import cache, partial

from ....gen.symbolic.terms import (
    Symbolic,
    TermOp,
    WordTerm,
    field,
    join,
    remembered,
    rotate_right,
    split,
)
from .readers import Reader, applied

PERMUTATIONS = ("zip", "uzp", "trn")


@remembered
def grain(vector: Symbolic) -> int:
    """The bits of the lanes that a vector was made from, even if it has since been in memory.

    It only guides how work is cut up: any answer gives the right values.
    """
    if isinstance(vector, int) or vector.op is not TermOp.JOIN or vector.attr not in (8, 16, 32):
        return 64
    first, width = vector.args[0], int(vector.attr)
    bits = width
    if (
        isinstance(first, WordTerm) and first.op is TermOp.FIELD
    ):  # it may be a piece of a wider lane
        for part in vector.args[1 : 64 // width]:
            if part != field(first.args[0], first.attr[0] + bits, width):
                break
            bits += width
    return 1 << bits.bit_length() - 1


@remembered
def repeated(bits: int, count: int, value: Symbolic) -> Symbolic:
    return join(bits, *[field(value, 0, bits)] * count)


@remembered
def paired(low: Symbolic, high: Symbolic) -> Symbolic:
    """The vector whose halves are the low 64 bits of these."""
    low, high = field(low, 0, 64), field(high, 0, 64)
    bits = min(grain(low), grain(high))
    return join(bits, *split(low, bits, 64 // bits), *split(high, bits, 64 // bits))


@remembered
def replaced(bits: int, index: int, vector: Symbolic, value: Symbolic) -> Symbolic:
    """A vector of 128 bits, with a new value in one lane."""
    lanes = list(split(vector, bits, 128 // bits))
    lanes[index] = field(value, 0, bits)
    return paired(*lanes) if bits == 64 else join(bits, *lanes)


def permuted(name: str, half: int, bits: int, count: int, a: Reader, b: Reader) -> Reader:
    """The first or the second `half` of the result of one of the PERMUTATIONS."""
    picks = {
        "zip": [(half * count + at) // 2 + at % 2 * count for at in range(count)],
        "uzp": [2 * at + half for at in range(count)],
        "trn": [at - at % 2 + half + at % 2 * count for at in range(count)],
    }
    return applied(partial(_picked, bytes(picks[name]), bits), a, b)


@remembered
def _picked(picks: bytes, bits: int, a: Symbolic, b: Symbolic) -> Symbolic:
    lanes = split(a, bits, len(picks)) + split(b, bits, len(picks))
    return join(bits, *map(lanes.__getitem__, picks))


def reversed_within(container: int, bits: int, size: int, a: Reader) -> Reader:
    """Reverses the order of the elements of `bits` in each `container` of more bits."""
    picks = bytes(at ^ (container - bits) // 8 for at in range(size))
    return applied(partial(shuffled, picks, size), a)


def extracted(start: int, size: int, low: Reader, high: Reader) -> Reader:
    return applied(partial(shuffled, bytes(range(start, start + size)), size), low, high)


@remembered
def shuffled(picks: bytes, size: int, *sources: Symbolic) -> Symbolic:
    """The bytes at these places, if the sources stand side by side. Rotations stay rotations."""
    bits = min(size * 8, *map(grain, sources))
    if not _rotations(picks, bits // 8):
        bits = 8
    lanes = [lane for source in sources for lane in split(source, bits, 8 * size // bits)]
    turns = _rotations(picks, bits // 8)
    return join(bits, *(rotate_right(lanes[lane], 8 * by, bits) for lane, by in turns))


@cache
def _rotations(picks: bytes, size: int) -> Sequence[tuple[int, int]]:
    """For each lane, its source and the bytes by which it turns. Empty if one does otherwise."""
    turns = [divmod(first, size) for first in picks[::size]]
    expected = (lane * size + (by + at) % size for lane, by in turns for at in range(size))
    return turns if bytes(expected) == picks else []
