"""Look-ups in a table that lies in registers: TBL and TBX."""

from ....gen.symbolic.terms import (
    Entries,
    Symbolic,
    SymbolicBytes,
    TermOp,
    WordTerm,
    entries,
    field,
    is_less,
    join,
    lookup,
    ones,
    remembered,
    select,
    split,
)
from .moves import shuffled

_IDENTITY = bytes(range(256))


@remembered
def looked_up(
    count: int, size: int, indices: Symbolic, old: Symbolic, *table: Symbolic
) -> Symbolic:
    """Looks up `count` bytes, in registers of `size` bytes. A miss keeps the byte of `old`."""
    end, picks = size * len(table), split(indices, 8, count)
    if isinstance(indices, int):
        known = field(indices, 0, 8 * count)
        assert isinstance(known, int)
        places = known.to_bytes(count, "little")
        if max(places) < end:
            return shuffled(places, size, *table)
    values = tuple(byte for register in table for byte in split(register, 8, size))
    if all(isinstance(register, int) for register in table):
        constants = bytes(map(ones, values))
        lanes = zip(picks, split(old, 8, count), strict=True)
        return join(8, *[_in_constants(constants, index, kept) for index, kept in lanes])
    lanes = zip(picks, split(old, 8, count), strict=True)
    return join(8, *[_in_terms(values, index, kept) for index, kept in lanes])


def _in_terms(values: SymbolicBytes, index: Symbolic, old: Symbolic) -> Symbolic:
    if isinstance(index, int):
        return values[index] if index < len(values) else old
    bits = index.ones.bit_length()
    choices = (*values, *[old] * 256)[: 1 << bits]
    for bit in split(index, 1, bits):
        pairs = zip(choices[::2], choices[1::2], strict=True)
        choices = tuple(select(bit, odd, even) for even, odd in pairs)
    return choices[0]


@remembered
def _in_constants(table: bytes, index: Symbolic, old: Symbolic) -> Symbolic:
    if isinstance(index, int):
        return table[index] if index < len(table) else old
    if isinstance(old, int) or index.ones < len(table):
        return lookup(_filled(table, ones(old), index.ones.bit_length()), index)
    # A chain that covers a long table, by offsets from one index, becomes one look-up.
    if old.op is TermOp.LOOKUP and isinstance(first := old.args[0], WordTerm) and first.ones < 256:
        (origin, firsts), (same, indices) = _offsets(first), _offsets(index)
        if origin is same:
            return lookup(_extended(old.attr, firsts, table, indices), first)
    return select(is_less(index, len(table), 8), _in_constants(table, index, 0), old)


@remembered
def _filled(table: bytes, filler: int, bits: int) -> Entries:
    return entries((*table, *[filler] * 256)[: 1 << bits])


@remembered
def _extended(old: Entries, firsts: bytes, table: bytes, indices: bytes) -> Entries:
    """By the first index of a chain. `firsts` and `indices` give both indices by their origin."""
    later = dict(zip(firsts, indices, strict=True))
    values = enumerate(old.values)
    return entries(tuple(table[later[at]] if later[at] < len(table) else v for at, v in values))


def _offsets(index: WordTerm) -> tuple[WordTerm, bytes]:
    """The byte from which constants lead to `index`, and the one-to-one map that they make."""
    if index.op is TermOp.XOR:
        match index.args:
            case (WordTerm() as inner, int(flips)) if inner.ones < 256:
                origin, values = _offsets(inner)
                return origin, bytes(value ^ flips for value in values)
    whole = index.args[0] if index.op is TermOp.FIELD and index.attr == (0, 8) else index
    if isinstance(whole, WordTerm) and whole.op is TermOp.SUM:
        match whole.args:
            case (WordTerm() as inner, int(addend), int(carry)) if inner.ones < 256:
                origin, values = _offsets(inner)
                return origin, bytes((value + addend + carry) % 256 for value in values)
    return index, _IDENTITY
