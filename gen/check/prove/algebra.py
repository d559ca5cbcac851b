"""Decides whether terms are equal, for all values of their unknowns.

Most have equal forms. Where the code has strays, it is **swept**: each result that has the same
samples as one of the description's is shown equal to it in a window, and replaced by it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from ...symbolic.stops import Stop
from ...symbolic.terms import Symbolic, TermOp, WordTerm, ones
from .bits.forms import HINTS, ONE, SAMPLES, AtomGate, Bits, has_hint, has_stray, upright
from .blasting import Blaster
from .cascades import Cascade
from .derivations import Derivations
from .factoring import FactoringForms
from .few_inputs import FewInputs
from .pruning import Pruner, Pruning
from .rare_bits import RareBits, has_rare_bits
from .regrouping import RegroupedSums
from .rotations import SecretRotations
from .windows import Window

_MOST_CANDIDATES = 4
_SWEEP_WIDENING = 64  # a match of samples is often chance, so it gets less effort than a result
_FIRST_MISSES, _FIRST_WIDENING = 2, 256  # but one miss brings others, so the first get more
_RARE_WIDENING = 4  # and less if no sample sets either bit
_RARE_ATOMS = 16  # in the difference of two such bits, which are mostly unrelated
_MOST_WASTED = 100_000  # forms in failed windows: after one true difference, they grow and all fail
_RARE = SAMPLES // 16  # a bit that is set in fewer samples may look like a constant by chance


class Mismatch(NamedTuple):
    """Two bits that should be equal, and were not shown to be."""

    found: int
    wanted: int

    @property
    def shows_in_samples(self) -> bool:
        return bool((self.found ^ self.wanted) & ONE)


class Diverged(Stop):
    """The code has left the description, as far as the prover can tell."""


class Algebra:
    def __init__(
        self, seed: bytes, tick: Callable[[], None], pruning: Pruning = Pruning.NOTHING
    ) -> None:
        self.forms = FactoringForms(seed)
        self.blaster = Blaster(self.forms, self._settle, tick)
        self.pruner = Pruner(self.blaster.done, pruning)
        self.derivations = Derivations(self.forms)
        self.misses: list[Mismatch] = []  # by the sweep, oldest first
        self._tick, self._wasted = tick, 0
        self._rare_bits = RareBits(self.derivations)
        self._rotations = SecretRotations(self.derivations, self.blaster.done)
        self._sums = RegroupedSums(self.blaster.bits)
        self._few_inputs = FewInputs(self.derivations, tick)
        self._cascade = Cascade(self.derivations)
        self._unindexed: list[Bits] = []
        self._described: dict[int, list[int]] = {0: [0]}  # upright forms, by their samples
        self._zeros: set[int] = set()  # differences of results, which are shown never to be set
        self._swept: dict[int, int] = {}
        self._chances: set[int] = set()  # differences of sums that are only close
        self._is_in_sum = False
        self._word_is_foreign = False  # a sum, of which a lower bit is like no described one
        self._word_has_chance = False
        self._word_is_regrouped = False  # so that its carry out is not the description's
        self._index_bits, self._cells_overlap = set[int](), False
        self._look_ups: dict[int, int] = {}  # a number for the one that gave each upright form
        self._differences: set[int] = set()  # that no sample shows, and no window ruled out

    def describe(self, values: Iterable[Symbolic]) -> None:
        """Take in what the description gives. This comes before the code that should give it."""
        self.forms.is_in_code, self._wasted = False, 0
        self.blaster.blast(values)
        self.forms.is_in_code = True

    def likely_bits(self, value: Symbolic, width: int) -> Bits:
        """Its forms, to guide a search. No proof may rest on them."""
        return self.blaster.bits(value, width)

    def constant(self, term: WordTerm) -> int | None:
        bits = self.blaster.bits(self.pruner.pruned([term])[0], term.ones.bit_length())
        if all(self._is(bit, ONE * (bit & 1)) for bit in bits):
            return sum((bit & 1) << at for at, bit in enumerate(bits))
        return None

    def mismatch(
        self, found: Sequence[Symbolic], wanted: Sequence[Symbolic], width: int
    ) -> tuple[int, Mismatch] | None:
        """The first of these numbers, with a bit of it, that is not shown to be as wanted."""
        places = [at for at, (a, b) in enumerate(zip(found, wanted, strict=True)) if a != b]
        # What is wanted may come from other code, with junk of its own.
        kept = self.pruner.pruned([each[at] for at in places for each in (found, wanted)])
        triples = zip(places, kept[::2], kept[1::2], strict=True)
        pairs = [(at, a, b) for at, a, b in triples if a != b]
        self.blaster.blast(a for _, a, _ in pairs)
        for at, a, b in pairs:
            bits = self.blaster.bits(a, width), self.blaster.bits(b, width)
            for x, y in zip(*bits, strict=True) if bits[0] != bits[1] else ():
                if not self._is(x, y):
                    return at, Mismatch(x, y)
        return None

    def _is(self, a: int, b: int) -> bool:
        if a == b or (a ^ b) & ONE:
            return a == b
        self._tick()
        self.derivations.catch_up()
        if is_equal := (
            a ^ b in self._zeros
            or self._few_inputs.shows_equal(upright(a), upright(b))
            or self._is_by_sums(a, b)
            or Window(self.derivations).shows_equal(a, b)
        ):
            self._zeros.add(a ^ b)
        return is_equal

    def _is_by_sums(self, found: int, wanted: int) -> bool:
        """Code that skips a sum and its undoing has no stray. A mode may XOR data into both."""
        self._index()
        for part in map(upright, (wanted, *self.derivations.operands(upright(wanted)))):
            other = part ^ found ^ wanted
            if self._sums.compare(other, part) or self._sums.undone(part, self._described) == other:
                return True
        return False

    def _settle(self, term: WordTerm, bits: Bits) -> Bits:
        if term.op is TermOp.SUM:
            self._sums.note(term, bits)
        if not self.forms.is_in_code:
            self._unindexed.append(bits)
            if has_rare_bits(term):
                operand = self.blaster.bits(term.args[0], ones(term.args[0]).bit_length())
                self._rare_bits.describe(operand, bits)
            elif term.op is TermOp.SELECT:
                self._rotations.describe(term, bits)
            elif term.op is TermOp.LOOKUP and not self._cells_overlap:
                self._note_index(self.blaster.bits(term.args[0], term.attr.bits), bits)
            return bits
        # Double forms arise in the circuit for a look-up, which has no sums.
        sweeps_all = self.forms.has_double_forms and term.op is not TermOp.SUM
        if sweeps_all or (bits and max(bits) >> HINTS and self._may_stray(reduce(or_, bits))):
            self._index()
            self._word_has_chance = self._word_is_regrouped = self._word_is_foreign = False
            self._is_in_sum = term.op is TermOp.SUM
            swept = tuple(self._sweep(x) if sweeps_all or self._may_stray(x) else x for x in bits)
            if term.op is TermOp.SUM and swept != bits:
                self._sums.note(term, swept)
            return swept
        return bits

    def _note_index(self, index: Bits, result: Bits) -> None:
        """Cells overlap if part of an index is from another, or is several bits of one result."""
        forms = set(map(upright, index)) - {0}
        sources = Counter(self._look_ups[form] for form in forms if form in self._look_ups)
        self._cells_overlap = 0 < len(forms & self._index_bits) < len(forms) or any(
            1 < count < len(forms) for count in sources.values()
        )
        self._index_bits |= forms
        self._look_ups.update(dict.fromkeys(map(upright, result), len(self._look_ups)))

    def _may_stray(self, form: int) -> bool:
        """A gate on bits that two cells share joins only one, and is foreign to the other."""
        return has_stray(form) or (self._cells_overlap and has_hint(form))

    def _index(self) -> None:
        described = self._described
        for bits in self._unindexed:
            for form in map(upright, bits):
                alike = described.setdefault(form & ONE, [form])
                if form not in alike[-_MOST_CANDIDATES:] and form != alike[0]:
                    alike.append(form)
        self._unindexed.clear()

    def _sweep(self, bit: int) -> int:
        form = upright(bit)
        if not (alike := self._described.get(form & ONE)):
            self._word_is_foreign = self._is_in_sum
            return bit
        if form not in self._swept:
            candidates = dict.fromkeys([alike[0], *alike[: -_MOST_CANDIDATES - 1 : -1]])
            self._swept[form] = form if form in alike else self._match(form, [*candidates])
        return self._swept[form] ^ bit ^ form

    def _match(self, form: int, candidates: list[int]) -> int:
        """A candidate that is shown to equal the form, or else the form itself."""
        self._tick()
        self.derivations.catch_up()
        unlikely = []
        for candidate in candidates:
            if form ^ candidate not in self._chances:
                if is_equal := self._sums.compare(form, candidate):
                    self._word_is_regrouped = True
                    return candidate
                if is_equal is False or self._word_is_foreign:
                    unlikely.append(candidate)
        if (addend := self._sums.undone(form, self._described)) is not None:
            self._word_is_regrouped = True
            return addend
        if self._word_is_regrouped and self._sums.is_carry_out(form):
            return form
        for candidate in unlikely:
            # The lowest such bit of a word may be equal all the same.
            if not self._word_has_chance and Window(self.derivations).shows_equal(
                form, candidate, _SWEEP_WIDENING
            ):
                return candidate
            self._word_has_chance = True
            self._chances.add(form ^ candidate)
        if self._few_inputs.shows_equal(form, candidates[0]):
            return candidates[0]
        if (matched := self._rare_bits.match(form)) is not None:
            return matched
        if not (candidates := [each for each in candidates if form ^ each not in self._chances]):
            return form
        opened = 0
        for candidate in candidates:
            if is_rotated_alike := self._rotations.compare(form, candidate):
                return candidate
            if is_rotated_alike is None and not self._extends_a_miss(form ^ candidate):
                if form & ONE or not candidate:
                    window, widening = Window(self.derivations), _SWEEP_WIDENING
                else:
                    window, widening = Window(self.derivations, _RARE_ATOMS), _RARE_WIDENING
                if window.shows_equal(form, candidate, widening):
                    return candidate
                opened = len(window)
            self._differences.add(form ^ candidate)
        if _RARE < (form & ONE).bit_count() < SAMPLES - _RARE:
            if len(self.misses) < _FIRST_MISSES and Window(self.derivations).shows_equal(
                form, candidates[0], _FIRST_WIDENING
            ):
                return candidates[0]
            self.misses.append(Mismatch(form, candidates[0]))
            self._wasted += opened
            if self._wasted > _MOST_WASTED or self._cascade.is_hopeless(form):
                raise Diverged("computes values that were not shown to be the description's")
        return form

    def _extends_a_miss(self, difference: int) -> bool:
        """Whether it looks like a long carry: an AND with a shorter one, which has missed."""
        if difference not in self.derivations:
            return False
        gate = self.derivations.of(difference)[0]
        is_and = isinstance(gate, AtomGate) and any(each <= ONE for each in gate.operands)
        operands = map(upright, self.derivations.operands(difference))
        return is_and and not self._differences.isdisjoint(operands)
