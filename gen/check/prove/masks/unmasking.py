"""Finds the plain term that a masked one equals, whatever the random bytes.

A gadget's gates make new masks, so its two results seem to have different ones. But their samples
change alike with the random bytes. That suggests a pair of shares, and if the gates in which they
differ are shown to add up to a plain value, the second becomes the first XOR that value. So the
masks cancel where the code joins two shares, and what remains is the unmasked circuit.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice
from typing import cast

from ....symbolic.terms import InputKind, Symbolic, TermOp, WordTerm, and_
from ..bits.spans import LabelledSpan
from .crossed_gates import ALL_BITS, CrossedGates, crossed_gates
from .linear_bits import linear_bits
from .short_cuts import with_short_cuts
from .words import FOLLOWED_OPS, GATE_OPS, PartedWord, PartedWords, on_plain_parts

_MOST_GATES = 12  # in which two shares differ. It bounds the chance of a false XOR of tags too
_MOST_STEPS = 64  # back from two shares, to find those gates
_MOST_PARTNERS = 4
_TERMS_A_TICK = 2048


class Unmasker:
    """The tags come from `seed`, so the code under test must go into that."""

    def __init__(self, seed: bytes, tick: Callable[[], None]) -> None:
        self._words, self._tick = PartedWords(seed), tick
        self._plain: dict[WordTerm, Symbolic | None] = {}  # None: it has a mask
        self._parted: dict[WordTerm, PartedWord] = {}  # those with masks, and their neighbours
        self._by_changes: dict[int, list[WordTerm]] = {}  # the first with each mask, newest first
        self._firsts: dict[
            WordTerm, WordTerm
        ] = {}  # for a term with a mask, an earlier one with the same

    def __len__(self) -> int:
        """How many words it holds, each of about a kilobyte."""
        return len(self._parted)

    def plain(self, value: Symbolic) -> Symbolic | None:
        """An equal term without random bytes, if one is found."""
        self._take_in([value])
        return self.known_plain(value)

    def without_common_masks(
        self, found: Sequence[Symbolic], wanted: Sequence[Symbolic]
    ) -> list[tuple[Symbolic, Symbolic] | None]:
        """For each pair, two plain terms that have the same XOR, if they are found."""
        self._take_in([*found, *wanted])
        return list(map(self._without_common_mask, found, wanted))

    def known_plain(self, value: Symbolic) -> Symbolic | None:
        """The same, for a term that it has already met."""
        return value if isinstance(value, int) else self._plain[value]

    def _without_common_mask(self, a: Symbolic, b: Symbolic) -> tuple[Symbolic, Symbolic] | None:
        x, y = self.known_plain(a), self.known_plain(b)
        if x is not None and y is not None:
            return x, y
        one, other = self._part(a), self._part(b)
        return (one.plain, other.plain) if one.masks == other.masks else None

    def _take_in(self, roots: Sequence[Symbolic]) -> None:
        plain, parted = self._plain, self._parted
        for number, (term, crossed) in enumerate(with_short_cuts(roots, plain, crossed_gates)):
            if not number % _TERMS_A_TICK:
                self._tick()
            if term in plain:  # an earlier term has needed it
                continue
            if not (word := crossed and self._product(term, crossed)):
                if crossed:
                    self._take_in(term.args)
                known = [a if isinstance(a, int) else plain[a] for a in term.args]
                if None not in known and (known or term.attr.secrecy is not InputKind.RANDOM):
                    plain[term] = on_plain_parts(term, cast("list[Symbolic]", known))
                    continue
                word = self._result(term)
            parted[term] = word
            if word.masks:
                self._seek_partner(term, word)
                word = parted[term]
            plain[term] = None if word.masks else and_(word.plain, term.ones)

    def _product(self, term: WordTerm, crossed: CrossedGates) -> PartedWord | None:
        """Their sum, if the masks of each pair cancel, in some bits at least.

        What is linear in both words of a pair inverts the other factor, as plain code would.
        """
        words, factors, are_linear, masks = self._words, [], [], []
        for pair in crossed.pairs:
            share, mask = pair if isinstance(self._part(pair[1]).plain, int) else pair[::-1]
            factors.append(words.xor(self._part(share), self._part(mask)))
            are_linear.append(share in crossed.linear)
            if are_linear[-1] != (mask in crossed.linear):
                masks.append(self._part(mask))
        for at, is_linear in enumerate(are_linear[::-1]):
            if is_linear:
                factors[at] = words.xor(factors[at], words.of_plain(ALL_BITS))
        if constant := crossed.constant ^ ALL_BITS * all(are_linear):
            masks.append(words.of_plain(constant))
        product = words.partly_plain_product(term, *factors)
        return product and reduce(words.xor, masks, product)

    def _result(self, term: WordTerm) -> PartedWord:
        words = self._words
        word = words.result(term, list(map(self._part, term.args)))
        if term.op in FOLLOWED_OPS or not term.args:
            return word
        linear, bits = linear_bits(term)
        self._take_in([linear])
        return words.xor(self._part(linear), words.kept(word, term.ones & ~bits))

    def _seek_partner(self, term: WordTerm, word: PartedWord) -> None:
        if not word.changes:
            self._pair(term, 0)
            return
        partners = self._by_changes.setdefault(word.changes, [])
        parted = self._parted
        alike = (each for each in partners if parted[each].masks == word.masks)
        paired = (each for each in partners if self._pair(term, each))
        if first := next(alike, None) or next(paired, None):
            self._firsts[term] = first
            masks, _, _, _, changes = parted[first]  # one copy of these long numbers serves both
            parted[term] = PartedWord(masks, *parted[term][1:4], changes)
        else:
            partners[:] = term, *partners[: _MOST_PARTNERS - 1]

    def _pair(self, term: WordTerm, partner: Symbolic) -> bool:
        """Rewrite the term as its partner XOR a plain value, if it is shown to be that."""
        words, word, other = self._words, self._parted[term], self._part(partner)
        rest, operands, are_ors = words.xor(word, other), list[PartedWord](), []
        masks = LabelledSpan()
        for gate in islice(self._gates_between(term, partner), _MOST_GATES):
            rest = words.xor(rest, self._parted[gate])
            operands += map(self._part, gate.args)
            are_ors.append(gate.op is TermOp.OR)
            for operand in operands[-2:]:
                masks.add(operand.masks, 0)
            if masks.label_of(rest.masks) is None:  # these gates cannot cancel the rest
                continue
            if difference := words.plain_sum([*operands, rest], are_ors):
                self._parted[term] = words.xor(other, difference)._replace(samples=word.samples)
                return True
        return False

    def _gates_between(self, term: WordTerm, partner: Symbolic) -> Iterator[WordTerm]:
        """The gates in the XOR of the two, newest first. They are only a guess."""
        odd: set[WordTerm] = set()

        def toggle(*values: Symbolic) -> None:
            for each in values:
                if each in self._parted and self._plain.get(each) is None:
                    odd.symmetric_difference_update([self._firsts.get(each, each)])

        toggle(term, partner)
        for _ in range(_MOST_STEPS):
            if not odd:
                return
            odd.remove(newest := max(odd, key=lambda each: each.serial))
            if newest.op is TermOp.XOR:
                toggle(*newest.args)
            elif newest.op in GATE_OPS and isinstance(newest.args[1], WordTerm):
                yield newest

    def _part(self, value: Symbolic) -> PartedWord:
        """A plain value is taken apart only now, down to what it XORs."""
        if isinstance(value, int):
            return self._words.of_plain(value)
        if word := self._parted.get(value):
            return word
        parted, path = self._parted, [value]
        while value not in parted:
            term = path[-1]
            if term.op is not TermOp.XOR:
                plain = self._plain[term]
                assert plain is not None
                parted[path.pop()] = self._words.of_plain(plain)
            elif missing := [a for a in term.args if isinstance(a, WordTerm) and a not in parted]:
                path.append(missing[0])
            else:
                parted[path.pop()] = self._words.xor(*map(self._part, term.args))
        return parted[value]
