"""The operations that only move bits about, whatever stands for each bit."""

from collections.abc import Callable

from ....symbolic.terms import TermOp, WordTerm, remembered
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


def _field(term: WordTerm, a: Bits) -> Bits:
    low, width = term.attr
    return a[low : low + width]


def _shifted(term: WordTerm, a: Bits) -> Bits:
    by: int = term.attr
    return (0,) * by + a


def _joined(term: WordTerm, *parts: Bits) -> Bits:
    return sum((padded(part, term.attr) for part in parts), ())


def _spread(term: WordTerm, bit: Bits) -> Bits:
    width: int = term.attr
    return padded(bit, 1) * width


MOVES: dict[TermOp, Callable[..., Bits]] = {
    TermOp.FIELD: _field,
    TermOp.SHIFT: _shifted,
    TermOp.ROTATE: _rotated,
    TermOp.JOIN: _joined,
    TermOp.SPREAD: _spread,
}
