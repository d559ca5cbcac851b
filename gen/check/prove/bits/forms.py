"""Bits as XORs of atoms. An atom is an unknown bit, or the result of one nonlinear gate.

A **form** is a Python int, and the XOR of two bits is that of their forms. From the top, it has:

| Field | Of an atom | Serves |
| --- | --- | --- |
| hints | Which cell it lies in, and whether it is a stray | Only to guide the search |
| tag | Random bits | The proof: equal forms are the same XOR of atoms |
| samples | Its value on some sample inputs | Only to guide the search |

A **stray** is a gate that the code needs and the description does not.
"""

import hashlib
import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import count, product
from typing import NamedTuple

SAMPLES = 256
_TAG_BYTES = 32
HINTS = SAMPLES + 8 * _TAG_BYTES  # where that field starts
STRAY_BITS = 32  # the lowest hints. A XOR of strays is seldom zero there

ONE = (1 << SAMPLES) - 1
"""The form of the constant. That of zero is 0, and every other form is greater than both."""

Bits = tuple[int, ...]
"""The forms of a number, lowest first."""

MAJORITY = 0b11101000
_STRAY_FIELD = (1 << STRAY_BITS) - 1 << HINTS
_ATOMS_A_DRAW = 1024


class AtomGate(NamedTuple):
    """Bit i of `table` is the result when the operands, lowest first, spell i."""

    table: int
    operands: Bits


Derivation = AtomGate | Bits
"""How a form was made: by a gate, or as the XOR of some forms. An unknown is a gate of nothing."""

UNKNOWN_BIT = AtomGate(0, ())


def upright(form: int) -> int:
    """The form or its complement, whichever is zero on the first sample. This map is linear."""
    return form ^ ONE if form & 1 else form


def has_stray(form: int) -> bool:
    return bool(form & _STRAY_FIELD)


def has_hint(form: int) -> bool:
    """Whether it holds a stray, or an atom that the code has added to a cell."""
    return form.bit_length() > HINTS


def xor_all(forms: Iterable[int]) -> int:
    return reduce(operator.xor, forms, 0)


class Forms:
    """Makes atoms and gates. The tags come from `seed`, so the code under test must go into that.

    `history` says how each form was made, oldest first. Its items are lazy, since few are read.
    """

    def __init__(self, seed: bytes) -> None:
        self.history: list[Iterable[tuple[int, Derivation]]] = []
        self.is_in_code = False  # and no longer in the description, so that new gates are strays
        self.has_cells = False
        self.atoms = self.strays = 0
        self.seed, self._tags = seed, random_tags(seed)
        self._products: dict[tuple[int, int], tuple[int, int, int]] = {}

    def atom(self, samples: int, gate: AtomGate, hint: int = 0) -> int:
        self.atoms += 1
        form = (hint << HINTS) | next(self._tags) << SAMPLES | samples
        self.history.append(((form, gate),))
        return form

    def new_gate(self, samples: int, gate: AtomGate) -> int:
        if not self.is_in_code:
            return self.atom(samples, gate)
        self.strays += 1
        return self.atom(samples, gate, next(self._tags) >> 8 * _TAG_BYTES - STRAY_BITS)

    def xor(self, *operands: Sequence[int]) -> Bits:
        """Bit by bit, of numbers that are equally long."""
        result = tuple(map(operator.xor, operands[0], operands[1]))
        for further in operands[2:]:
            result = tuple(map(operator.xor, result, further))
        self.history.append(zip(result, zip(*operands, strict=True), strict=True))
        return result

    def sum_of(self, parts: Bits) -> int:
        """The XOR of single bits."""
        form = xor_all(parts)
        self.history.append(((form, parts),))
        return form

    def majority(self, a: int, b: int, c: int) -> int:
        """The one nonlinear gate. With a constant operand it is AND or OR.

        It is c ^ (u & v), where u = a ^ c and v = b ^ c. The product of any two of u, v and u ^ v,
        complemented or not, differs from that only by a linear part. So all share one atom.
        """
        u, v = (a ^ c, b ^ c) if c else (a, b)  # even an XOR with zero makes a copy
        if u <= ONE:
            return b if u else c
        if v <= ONE:
            return a if v else c
        if (w := u ^ v) <= ONE:
            return c if w else a
        linear = c
        if u & 1:
            u, w, linear = u ^ ONE, w ^ ONE, linear ^ v
        if v & 1:
            v, w, linear = v ^ ONE, w ^ ONE, linear ^ u
        if u > v:
            u, v = v, u
        if w < v:  # then u & v = u & w ^ u
            u, v, linear = (u, w, linear ^ u) if u < w else (w, u, linear ^ u)
        if known := self._products.get((u, v)):
            if self.has_cells and min(a, b, c) <= ONE:
                self.note_known_and(a, b, c)
            result, atom = known[0] ^ linear, known[1]
            if result != atom:
                self.history.append(_explained(result, atom, (known[2], a, b, c)))
            return result
        if (result := self.in_cell(a, b, c)) >= 0:
            return result  # the cell remembers it, in less memory
        result = self.new_gate((u & v ^ linear) & ONE, AtomGate(MAJORITY, (a, b, c)))
        self._products[u, v] = result ^ linear, result, c
        return result

    def in_cell(self, a: int, b: int, c: int) -> int:
        """The majority if all three depend on one small set of bits alone, and else -1."""
        return -1

    def note_known_and(self, a: int, b: int, c: int) -> None:
        """An AND or an OR has an atom already, and so no cell is asked for it."""


def _explained(result: int, atom: int, others: Bits) -> Iterator[tuple[int, Bits]]:
    """The result, as the XOR of the atom and some of the others."""
    for taken in product((False, True), repeat=len(others)):
        parts = (atom, *(form for form, is_taken in zip(others, taken, strict=True) if is_taken))
        if xor_all(parts) ^ result <= ONE:
            yield result, parts
            return


def random_tags(seed: bytes) -> Iterator[int]:
    """From a hash, because the XORs of a linear generator's outputs would cancel."""
    for draw in count():
        data = hashlib.shake_128(seed + draw.to_bytes(8)).digest(_ATOMS_A_DRAW * _TAG_BYTES)
        for at in range(0, len(data), _TAG_BYTES):
            yield int.from_bytes(data[at : at + _TAG_BYTES])
