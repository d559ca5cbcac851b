"""Words that are taken apart: each is the XOR of a plain term and of some masks.

A **mask** is a random bit, or the result of a gate that random bits reach. Each has a random tag,
as an atom has. XORs and moves act on the two parts separately, so masks cancel exactly.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from ....symbolic.terms import Symbolic, TermOp, WordTerm, and_, mask, ones, remade, xor
from ..bits.forms import random_tags, xor_all
from .gadgets import fewest_products
from .slots import MOVING_OPS, SampleSlots, SlotMover

GATE_OPS = (TermOp.AND, TermOp.OR)
FOLLOWED_OPS = MOVING_OPS | {TermOp.XOR, *GATE_OPS}  # any other result is just a new mask
_TAG_BITS = 160
_TAG = mask(_TAG_BITS)
_TAGS, _SAMPLES = SampleSlots(_TAG_BITS), SampleSlots(32)


class PartedWord(NamedTuple):
    masks: int  # for each bit, the XOR of their tags
    plain: Symbolic
    vector: int  # of the plain term: a constant, and below it the tags of the terms that it XORs
    # These two only guide the search.
    samples: int
    changes: int  # in the samples, with other random bytes. Two shares of a value change alike

    @property
    def width(self) -> int:
        """Above so many bits, each part is zero."""
        plain = ones(self.plain) | self.vector >> _TAG_BITS
        return max(_TAGS.width(self.masks), plain.bit_length())


class PartedWords:
    """Computes on them. The tags come from `seed`, so the code under test must go into that."""

    def __init__(self, seed: bytes) -> None:
        self._seed = seed
        self._plain_tags = random_tags(seed + b"plain")
        self._vectors: dict[WordTerm, int] = {}
        self._by_vector: dict[int, Symbolic] = {}

    def of_plain(self, plain: Symbolic) -> PartedWord:
        """Its samples are random, since a gadget must work whatever it is given."""
        if isinstance(plain, int):
            return self._made(0, plain, _SAMPLES.constant(plain), 0)
        return self._made(0, plain, _SAMPLES.drawn(self._seed_of(plain, b"first"), plain.ones), 0)

    def result(self, term: WordTerm, operands: Sequence[PartedWord]) -> PartedWord:
        """Of a term that random bytes reach."""
        if term.op is TermOp.XOR:
            return self.xor(*operands)
        if term.op in MOVING_OPS:
            masks, plains, _, samples, changes = zip(*operands, strict=True)
            tags_moved, moved = _movers(term.op, term.attr, *map(ones, term.args))
            plain = on_plain_parts(term, plains)
            return self._made(tags_moved(*masks), plain, moved(*samples), moved(*changes))
        if term.op in GATE_OPS:
            return self._gate(term, *operands)
        seeds = (self._seed_of(term, purpose) for purpose in (b"first", b"other"))
        return self._new_mask(term, *(_SAMPLES.drawn(seed, term.ones) for seed in seeds))

    def xor(self, a: PartedWord, b: PartedWord) -> PartedWord:
        vector = a.vector ^ b.vector
        if not vector & _TAG:
            plain: Symbolic = vector >> _TAG_BITS
        elif (known := self._by_vector.get(vector)) is not None:
            plain = known
        else:
            plain = self._by_vector[vector] = xor(a.plain, b.plain)
        sampled = a.samples ^ b.samples, a.changes ^ b.changes
        return PartedWord(a.masks ^ b.masks, plain, vector, *sampled)

    def plain_sum(self, words: Sequence[PartedWord], are_ors: Sequence[bool]) -> PartedWord | None:
        """The XOR of gates on pairs of the words and of the last word, if it has no mask."""
        width = max(each.width for each in words)
        words = [self.of_plain(mask(width)), *words]
        vectors = [each.masks << width + _TAG_BITS | each.vector for each in words]
        linear, products = fewest_products(vectors, are_ors)
        for numbers in (linear, *(factor for pair in products for factor in pair)):
            if xor_all(words[at].masks for at in numbers):
                return None
        parts = [words[at] for at in linear]
        for factors in products:
            u, v = (self._sum(words[at] for at in numbers) for numbers in factors)
            parts.append(self.plain_product(u, v))
        return self._sum(parts)

    def plain_product(self, a: PartedWord, b: PartedWord) -> PartedWord:
        """Of their plain parts."""
        return self._made(0, and_(a.plain, b.plain), a.samples & b.samples, 0)

    def partly_plain_product(
        self, name: WordTerm, a: PartedWord, b: PartedWord
    ) -> PartedWord | None:
        """Their AND, unless masks reach all its bits, as they do those of a batch's idle lanes.

        Those that they reach get a new mask, which has the tags of the term with that `name`.
        """
        product = self.plain_product(a, b)
        if not (a.masks or b.masks):
            return product
        one, other = _TAGS.occupied(a.masks), _TAGS.occupied(b.masks)
        reached = one & (other | ones(b.plain)) | other & ones(a.plain)
        if not (ones(a.plain) | ones(b.plain)) & ~(one | other):
            return None
        changed = (a.samples ^ a.changes) & (b.samples ^ b.changes)
        masks = _TAGS.drawn(self._seed_of(name, b"idle lanes"), reached)
        return product._replace(masks=masks, changes=product.samples ^ changed)

    def _sum(self, words: Iterable[PartedWord]) -> PartedWord:
        return reduce(self.xor, words, PartedWord(0, 0, 0, 0, 0))

    def _gate(self, gate: WordTerm, a: PartedWord, b: PartedWord) -> PartedWord:
        for word, other in ((a, b), (b, a)):
            if isinstance(other.plain, int) and not other.masks:
                if gate.op is TermOp.AND:
                    return self.kept(word, other.plain)
                return self.xor(self.kept(word, gate.ones & ~other.plain), other)
        apply = int.__and__ if gate.op is TermOp.AND else int.__or__
        samples = apply(a.samples, b.samples)
        changed = apply(a.samples ^ a.changes, b.samples ^ b.changes)
        return self._new_mask(gate, samples, samples ^ changed)

    def kept(self, word: PartedWord, bits: int) -> PartedWord:
        """The word ANDed with a constant."""
        sampled = (each & _SAMPLES.constant(bits) for each in (word.samples, word.changes))
        return self._made(word.masks & _TAGS.constant(bits), and_(word.plain, bits), *sampled)

    def _new_mask(self, term: WordTerm, samples: int, changes: int) -> PartedWord:
        masks = _TAGS.drawn(self._seed_of(term, b"masks"), term.ones)
        return PartedWord(masks, 0, 0, samples, changes)

    def _made(self, masks: int, plain: Symbolic, samples: int, changes: int) -> PartedWord:
        if isinstance(plain, int):
            return PartedWord(masks, plain, plain << _TAG_BITS, samples, changes)
        if not (vector := self._vectors.get(plain)):
            self._vectors[plain] = vector = next(self._plain_tags) & _TAG
            self._by_vector[vector] = plain
        return PartedWord(masks, plain, vector, samples, changes)

    def _seed_of(self, term: WordTerm, purpose: bytes) -> bytes:
        return self._seed + purpose + term.serial.to_bytes(8)


@lru_cache(maxsize=4096)
def _movers(op: TermOp, attr: Any, *operand_ones: int) -> tuple[SlotMover, SlotMover]:
    return _TAGS.mover(op, attr, operand_ones), _SAMPLES.mover(op, attr, operand_ones)


def on_plain_parts(term: WordTerm, parts: Sequence[Symbolic]) -> Symbolic:
    """The same operation. A part may have bits that its whole lacks, and those are cut."""
    if tuple(parts) == term.args:
        return term
    return remade(term, [and_(a, ones(whole)) for a, whole in zip(parts, term.args, strict=True)])
