"""Arithmetic that only moves bits about, as 255 * x does when x has one bit in each byte."""

from ....symbolic.terms import Symbolic, WordTerm, and_, field, set_bits, spread, substitute, xor

_MOST_BITS = 8  # of the one word from which all operands are made
_MOST_STEPS = 8  # back to that word


def linear_bits(term: WordTerm) -> tuple[Symbolic, int]:
    """Some bits of the term, written with XORs and moves alone; and which bits those are."""
    if not (source := _narrow_source(term)):
        return 0, 0

    def result(value: int) -> int:
        [found] = substitute([term], {source: value})
        assert isinstance(found, int)
        return found

    predicted = {0: (at_zero := result(0))}
    columns = {at: result(1 << at) ^ at_zero for at in set_bits(source.ones)}
    for at, column in columns.items():
        predicted |= {value | 1 << at: each ^ column for value, each in predicted.items()}
    bits = term.ones
    for value, each in predicted.items():
        bits &= ~(each ^ result(value))
    linear: Symbolic = at_zero & bits
    for at, column in columns.items():
        linear = xor(linear, and_(spread(field(source, at, 1), bits.bit_length()), column & bits))
    return linear, bits


def _narrow_source(term: WordTerm) -> WordTerm | None:
    """A word of few bits, on which alone the term depends."""
    edge = {term}
    for _ in range(_MOST_STEPS):
        if not (newest := max(edge, key=lambda each: each.serial)).args:
            return None
        edge.remove(newest)
        edge.update(arg for arg in newest.args if isinstance(arg, WordTerm))
        if len(edge) == 1 and (source := next(iter(edge))).ones.bit_count() <= _MOST_BITS:
            return source
    return None
