"""What must be set for a case that was not proved to go wrong. These are only guesses."""

from collections.abc import Iterator
from itertools import islice

from ...symbolic.stops import Exposed, Steered, Stop
from ...symbolic.terms import Symbolic, is_less, mask, subtract, xor
from ..traces import declared_tables
from .algebra import Algebra, Diverged
from .bits.forms import HINTS, ONE, SAMPLES, AtomGate, upright
from .cones import forms_behind
from .symbolic_caller import ProofContext, Unequal

_MOST_BITS = 4  # of an address
_RARE = SAMPLES // 16  # a bit that is set in fewer samples looks like too many others

Goal = tuple[int, ...]
"""Some forms, whose XOR is to be a one."""


def goals(context: ProofContext, stop: Stop) -> list[Goal]:
    """The likeliest come first."""
    algebra = context.algebra
    match stop:
        case Unequal(mismatch=mismatch) if mismatch.shows_in_samples:
            return [mismatch]
        case Unequal(mismatch=mismatch):
            return [*partings(algebra, stop), mismatch]
        case Diverged():
            return partings(algebra, stop)
        case Exposed(when=when):
            return [algebra.blaster.bits(when, 1)]
        case Steered(value=value):
            bits = algebra.blaster.bits(value, 8 * context.program.platform.pointer_bytes)
            usual = sum((bit & 1) << at for at, bit in enumerate(bits))
            strayed = (algebra.blaster.bits(each, 1) for each in _outside(context, value, usual))
            unusual = ((_rarely_set(bit),) for bit in dict.fromkeys(bits) if bit > ONE)
            return [*strayed, *islice(unusual, _MOST_BITS)]
    return []


def partings(algebra: Algebra, stop: Stop) -> list[Goal]:
    """Early bits of the code that have the samples of the description's, but other forms.

    The very first may lie inside a comparison, and do no harm. Those that lead straight to the
    first such gate on another such bit have reached the cipher's state.
    """
    last = stop.mismatch if isinstance(stop, Unequal) else algebra.misses[-1]
    forms = forms_behind(algebra, last)
    described = {form & ONE: form for form in forms if not form >> HINTS}
    pairs: dict[int, Goal] = {}  # by their difference
    parted: set[int] = set()
    for form in forms:
        samples = form & ONE
        if form >> HINTS and samples in described and _RARE < samples.bit_count() < SAMPLES - _RARE:
            pairs.setdefault(form ^ described[samples], (form, described[samples]))
            parted.add(form)
            gate = algebra.derivations.of(form)[0]
            if isinstance(gate, AtomGate) and not parted.isdisjoint(map(upright, gate.operands)):
                break
    found = list(pairs.values())
    return list(dict.fromkeys([*found[-2:-1], *found[:1], *found[-1:], *found[1:2]]))


def _rarely_set(bit: int) -> int:
    """The bit or its complement."""
    return bit ^ ONE if 2 * (bit & ONE).bit_count() > SAMPLES else bit


def _outside(context: ProofContext, address: Symbolic, usual: int) -> Iterator[Symbolic]:
    """Whether an address leaves the declared table in which it usually lies."""
    bits = 8 * context.program.platform.pointer_bytes
    for start, size in declared_tables(context.program):
        if 0 <= usual - (start & mask(bits)) < size:  # higher bits only name an address space
            yield xor(is_less(subtract(address, start & mask(bits), bits), size, bits), 1)
