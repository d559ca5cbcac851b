"""The operations that only move bits about, whatever stands for each bit."""

from collections.abc import Callable

from ...symbolic.terms import TermOp, WordTerm, remembered
from .forms import ONE, Bits


@remembered
def constant_bits(value: int) -> Bits:
    return tuple(ONE * (value >> at & 1) for at in range(value.bit_length()))


def padded(bits: Bits, width: int) -> Bits:
    """Cut, or extended with zeros."""
    return bits[:width] if len(bits) >= width else bits + (0,) * (width - len(bits))


def _rotated(term: WordTerm, a: Bits) -> Bits:
    by, width = term.attr
    a = padded(a, width)
    return a[by:] + a[:by]


MOVES: dict[TermOp, Callable[..., Bits]] = {
    TermOp.FIELD: lambda term, a: a[term.attr[0] : term.attr[0] + term.attr[1]],
    TermOp.SHIFT: lambda term, a: (0,) * term.attr + a,
    TermOp.ROTATE: _rotated,
    TermOp.JOIN: lambda term, *parts: sum((padded(p, term.attr) for p in parts), ()),
    TermOp.SPREAD: lambda term, bit: padded(bit, 1) * term.attr,
}
