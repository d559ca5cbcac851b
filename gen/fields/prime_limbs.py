"""What the quick forms of a prime field share: an element is cut into limbs, each in a word.

Every bound is computed. A form is first tried on the greatest operands that it could be given, and
is used only if no number then outgrows its place.
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..constructions.fields import PrimeField
from ..ir.builder import Builder, ByteRef, bytes_of, words_of
from ..ir.nodes import U32, Node, Op, Type, nodes
from ..program.forms import FieldForm
from ..program.workspace import Held, Workspace, in_values
from .bounded import Bounded, BoundedArithmetic, OutOfBounds

_SLACK_BITS = 4  # a limb may pass its width by a sixteenth, so that a late carry soon stops
_MOST_LAPS = 3  # of carries around all the limbs


class SplitNumber(NamedTuple):
    limbs: list[Bounded]
    excess: Bounded  # the part from 2^n up


class LimbProduct(NamedTuple):
    """A limb of the element and one of the multiplier. Their product counts `weight` times."""

    limb: int
    multiplier_limb: int
    weight: int


def even_starts(field: PrimeField, count: int) -> list[int]:
    """The lowest bit of each of so many limbs, whose widths differ by one at most."""
    return [-(-at * field.bits // count) for at in range(count)]


class LimbForm(FieldForm):
    """Limb i counts 2^starts[i] times, and is never more than `limits[i]`."""

    in_registers = True

    def __init__(
        self, field: PrimeField, multiplier_ones: int, starts: Sequence[int], types: Sequence[Type]
    ) -> None:
        self.field, self.multiplier_ones, self.types = field, multiplier_ones, types
        self.starts = list(starts)
        self.widths = [end - start for start, end in pairwise([*starts, field.bits])]
        self.limits = [self._limit(at) for at in range(len(starts))]
        self._factor_bounds, self.operations = self._tried()
        self.prepared_size = U32.size * len(self._factor_bounds)

    @abstractmethod
    def _factors(self, math: BoundedArithmetic, multiplier: list[Bounded]) -> list[Bounded]:
        """What `_step` needs of the multiplier, given its limbs."""

    @abstractmethod
    def _step(
        self,
        math: BoundedArithmetic,
        element: list[Bounded],
        addend: SplitNumber,
        factors: list[Bounded],
    ) -> SplitNumber:
        """The sum times the multiplier. Its limbs may still be over their limits."""

    def inner_size(self, size: int) -> int:
        return U32.size * len(self.starts)

    def of_constant(self, value: bytes) -> bytes:
        number = int.from_bytes(value, "little") % self.field.modulus
        limbs = (number >> start & (1 << width) - 1 for start, width in self._places())
        return b"".join(limb.to_bytes(U32.size, "little") for limb in limbs)

    def enter(self, space: Workspace, plain: Held) -> Held:
        math = self._math(space)
        return _held(self._settled(math, self._split(math, space.registers(plain), _ones(plain))))

    def leave(self, space: Workspace, inner: Held) -> Held:
        math = self._math(space)
        limbs = self._reduced(math, _numbers(space, inner, self.limits))
        return in_values(self._joined(math.builder, limbs))

    def prepare(self, space: Workspace, multiplier: Held) -> Held:
        """The factors are stored at once, since each loop reads them from memory."""
        return space.gathered(_held(self._prepared(self._math(space), space.registers(multiplier))))

    def horner(self, space: Workspace, inner: Held, addend: Held, prepared: Held) -> Held:
        math = self._math(space)
        element = _numbers(space, inner, self.limits)
        term = self._split(math, space.registers(addend), _ones(addend))
        factors = _numbers(space, prepared, self._factor_bounds)
        return _held(self._settled(math, self._step(math, element, term, factors)))

    def _limit(self, at: int) -> int:
        mask = (1 << self.widths[at]) - 1
        return min(mask + (mask >> _SLACK_BITS), U32.mask)

    def _tried(self) -> tuple[list[int], int]:
        """Write each method for the worst case. Give the factors' bounds, and a step's length."""
        builder = Builder()
        math, ones = BoundedArithmetic(builder, self.types), (1 << 8 * self.field.size) - 1

        def unknown_string() -> list[ByteRef]:
            return bytes_of([builder.param(U32) for _ in range(0, self.field.size, U32.size)])

        element = [Bounded(builder.param(U32), limit) for limit in self.limits]
        addend = self._split(math, unknown_string(), ones)
        factors = self._prepared(math, unknown_string())
        if not factors or any(each.most > U32.mask for each in factors):
            raise OutOfBounds
        self._settled(math, addend)
        self._reduced(math, element)
        before = sum(1 for _ in nodes(builder.finish().body))
        self._settled(math, self._step(math, element, addend, factors))
        return [each.most for each in factors], sum(
            1 for _ in nodes(builder.finish().body)
        ) - before

    def _math(self, space: Workspace) -> BoundedArithmetic:
        return BoundedArithmetic(space.program.builder, self.types)

    def _places(self) -> Iterator[tuple[int, int]]:
        return zip(self.starts, self.widths, strict=True)

    def _prepared(self, math: BoundedArithmetic, multiplier: Sequence[ByteRef]) -> list[Bounded]:
        limbs = self._settled(math, self._split(math, multiplier, self.multiplier_ones))
        return self._factors(math, limbs)

    def _split(self, math: BoundedArithmetic, string: Sequence[ByteRef], ones: int) -> SplitNumber:
        """Cut up a number that has no bits but these `ones`."""
        builder = math.builder
        words = words_of(builder, U32, [*string, *[None] * (-len(string) % U32.size + U32.size)])

        def bits_from(start: int, width: int) -> Bounded:
            mask, (first, shift) = (1 << width) - 1, divmod(start, U32.bits)
            if not (most := ones >> start & mask):
                return math.zero
            word = builder.unary(Op.SHR, words[first], shift)
            if shift + most.bit_length() > U32.bits:
                upper = builder.unary(Op.SHL, words[first + 1], U32.bits - shift)
                word = builder.binary(Op.OR, word, upper)
            return Bounded(builder.binary(Op.AND, word, mask), most)

        return SplitNumber(
            [bits_from(*place) for place in self._places()], bits_from(self.field.bits, 8)
        )

    def _joined(self, builder: Builder, limbs: Sequence[Bounded]) -> list[ByteRef]:
        """The bytes of a number whose limbs keep to their widths."""
        words: list[Node] = [builder.const(U32, 0)] * (self.field.bits // U32.bits + 2)
        for limb, (start, width) in zip(limbs, self._places(), strict=True):
            first, shift = divmod(start, U32.bits)
            lower = builder.unary(Op.SHL, limb.node, shift)
            words[first] = builder.binary(Op.OR, words[first], lower)
            if shift + width > U32.bits:
                words[first + 1] = builder.unary(Op.SHR, limb.node, U32.bits - shift)
        return bytes_of(words)[: self.field.size]

    def _folded(self, math: BoundedArithmetic, number: SplitNumber) -> list[Bounded]:
        """The limbs, with the excess added in: 2^n is c."""
        lowest, *others = number.limbs
        return [math.sum(lowest, math.times(number.excess, self.field.deficit)), *others]

    def _sum(
        self, math: BoundedArithmetic, element: list[Bounded], addend: SplitNumber
    ) -> list[Bounded]:
        """The sum limb by limb, with no carries."""
        return [math.sum(*pair) for pair in zip(element, self._folded(math, addend), strict=True)]

    def _carried(self, math: BoundedArithmetic, limbs: list[Bounded], at: int) -> list[Bounded]:
        """The limbs, after one has passed on all that is beyond its width."""
        limbs, carry = list(limbs), math.high(limbs[at], self.widths[at])
        limbs[at] = math.low(limbs[at], self.widths[at])
        if at + 1 == len(limbs):
            return self._folded(math, SplitNumber(limbs, carry))
        limbs[at + 1] = math.sum(limbs[at + 1], carry)
        return limbs

    def _settled(self, math: BoundedArithmetic, number: SplitNumber) -> list[Bounded]:
        """Limbs that keep to their limits."""
        limbs = self._folded(math, number)
        for at in [*range(len(limbs))] * _MOST_LAPS:
            if limbs[at].most > self.limits[at]:
                limbs = self._carried(math, limbs, at)
        if any(limb.most > limit for limb, limit in zip(limbs, self.limits, strict=True)):
            raise OutOfBounds
        return limbs

    def _reduced(self, math: BoundedArithmetic, limbs: list[Bounded]) -> list[Bounded]:
        """The limbs of the least residue.

        Below 2p, a number plus c reaches 2^n just if it is p or more.
        """

        def is_below_twice_p() -> bool:
            most = sum(limb.most << start for limb, start in zip(limbs, self.starts, strict=True))
            return most < 2 * self.field.modulus

        if not is_below_twice_p():
            limbs = self._carried(math, limbs, len(limbs) - 1)
        if not is_below_twice_p():
            raise OutOfBounds
        is_over = self._rippled(math, limbs, math.constant(self.field.deficit)).excess
        return self._rippled(math, limbs, math.times(is_over, self.field.deficit)).limbs

    def _rippled(
        self, math: BoundedArithmetic, limbs: list[Bounded], carry: Bounded
    ) -> SplitNumber:
        """The sum with `carry`, in limbs that keep to their widths."""
        kept = []
        for limb, width in zip(limbs, self.widths, strict=True):
            total = math.sum(limb, carry)
            kept.append(math.low(total, width))
            carry = math.high(total, width)
        return SplitNumber(kept, carry)

    def _column(self, column: int) -> Iterator[LimbProduct]:
        """The products that add up to one limb of the result, if the starts are even."""
        starts, field = self.starts, self.field
        for limb, start in enumerate(starts):
            other, wraps = (column - limb) % len(starts), limb > column
            shift = start + starts[other] - starts[column] - field.bits * wraps
            yield LimbProduct(limb, other, (field.deficit if wraps else 1) << shift)


def _ones(string: Held) -> int:
    return int.from_bytes(bytes(c if isinstance(c, int) else 255 for c in string), "little")


def _numbers(space: Workspace, held: Held, bounds: Sequence[int]) -> list[Bounded]:
    words = words_of(space.program.builder, U32, space.registers(held))
    return [Bounded(*pair) for pair in zip(words, bounds, strict=True)]


def _held(numbers: Sequence[Bounded]) -> Held:
    return in_values(bytes_of([number.node for number in numbers]))
