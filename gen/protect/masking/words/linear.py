"""Follows masks and secrets through linear operations, bit by bit, and tells when a word is safe.

A word is **safe** if its distribution, all bits together, is the same whatever the secrets. So no
statistic of it can leak: neither its mean, nor its variance, nor a single bit.
"""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from operator import xor
from typing import NamedTuple

from ....circuits.vectors import LinearSpan, combination
from ....ir.nodes import U32, Attribute, Op
from ....ir.semantics import evaluate

BitRows = tuple[int, ...]
"""For each bit of a word, the variables whose XOR it is."""

NO_ROWS: BitRows = (0,) * U32.bits
_REMEMBERED = 1 << 12


class LinearMap(NamedTuple):
    """An operation on one word that XOR passes through. An AND has its constant as `attr`."""

    op: Op
    attr: Attribute

    def __call__(self, value: int) -> int:
        if self.op is Op.AND:
            assert isinstance(self.attr, int)
            return value & self.attr
        return evaluate(self.op, U32, self.attr, [value])


def variables(word: int = 0) -> BitRows:
    """The bits of the random word with this number, or of one secret word."""
    return tuple(1 << U32.bits * word + at for at in range(U32.bits))


@lru_cache(_REMEMBERED)
def _sources(operation: LinearMap) -> BitRows:
    images = [operation(1 << at) for at in range(U32.bits)]
    return tuple(
        sum((image >> bit & 1) << at for at, image in enumerate(images)) for bit in range(U32.bits)
    )


@lru_cache(_REMEMBERED)
def mapped(operation: LinearMap, rows: BitRows) -> BitRows:
    return tuple(combination(rows, each) for each in _sources(operation))


def added(a: BitRows, b: BitRows) -> BitRows:
    return tuple(map(xor, a, b))


@lru_cache(_REMEMBERED)
def is_uniform(mask: BitRows) -> bool:
    """Whether its bits are independent, so that it hides any word."""
    return all(map(LinearSpan().add, mask))


@lru_cache(_REMEMBERED)
def _hides(mask: BitRows, secrets: frozenset[BitRows]) -> bool:
    """Whether each XOR of bits in which the masks cancel has no secret left either."""
    span, kept = LinearSpan(), list[int]()
    for at, row in enumerate(mask):
        rest, form = span.reduce(row)
        if rest:
            span.add(row)
            kept.append(1 << at)
        elif any(combination(rows, combination(kept, form) | 1 << at) for rows in secrets):
            return False
    return True


class MaskedSum(NamedTuple):
    """What a word holds: a `mask`, XOR a linear function of each of some secret words.

    Those count as unrelated, which errs on the safe side. Constants are left out.
    """

    mask: BitRows
    secrets: Mapping[Hashable, BitRows]

    @classmethod
    def of_new_secret(cls, mask: BitRows) -> "MaskedSum":
        return cls(mask, {object(): variables()})

    @property
    def is_safe(self) -> bool:
        return is_uniform(self.mask) or _hides(self.mask, frozenset(self.secrets.values()))

    def mapped(self, operation: LinearMap) -> "MaskedSum":
        secrets = {name: mapped(operation, rows) for name, rows in self.secrets.items()}
        return MaskedSum(mapped(operation, self.mask), secrets)

    def __xor__(self, other: "MaskedSum") -> "MaskedSum":
        secrets = dict(self.secrets)
        for name, rows in other.secrets.items():
            secrets[name] = added(secrets[name], rows) if name in secrets else rows
        return MaskedSum(added(self.mask, other.mask), secrets)

    def shortened(self) -> "MaskedSum":
        """The same word. What a uniform mask hides need not be known, so sums stay short."""
        is_long = len(self.secrets) > 1 and is_uniform(self.mask)
        return MaskedSum.of_new_secret(self.mask) if is_long else self
