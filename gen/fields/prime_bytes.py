"""Multiplies in a prime field on an 8-bit processor, with each row of products in straight code."""

from collections.abc import Iterator

from ..ir.builder import bytes_of
from ..ir.nodes import BYTE, U32, Node, Relation, Type
from ..program.program import Operand, Program, Var
from ..program.workspace import Workspace
from .bounded import Bounded, BoundedArithmetic
from .prime_rows import RowForm


class ByteProductForm(RowForm):
    """Makes the whole product from its low end, and folds it once.

    The sum is below 2^(n + 2) and the multiplier below 2^(8 size). So the folded product is below
    2^(8 size + 8), and the bytes that it does not store are zero.
    """

    def _horner(self, space: Workspace) -> None:
        routine, field = space.program, self.field
        element, addend, multiplier = routine.arguments
        math = BoundedArithmetic(routine.builder, (BYTE, Type(16), U32))
        count = field.bits // 8 + 1
        factor = space.address(space.fresh(count))
        for at, summed in enumerate(self._shortened_sum(routine, math, element, addend)):
            routine.store(factor, at, summed)
        upper = [routine.var(0, BYTE) for _ in range(count)]
        lower, left = Var(element.node), routine.var(self.prepared_size, BYTE)
        with routine.repeat_while((left, Relation.NE, 0), left, lower, multiplier, *upper):
            digit, carry, row = _byte_at(routine, multiplier, 0), math.zero, []
            for at, byte in enumerate(upper):
                so_far = Bounded(byte.node, BYTE.mask)
                total = math.multiply_add(_byte_at(routine, factor, at), digit, so_far, carry)
                row.append(math.low(total, 8))
                carry = math.high(total, 8)
                if not at:
                    routine.store(lower, 0, row.pop().node)
            for byte, value in zip(upper, [*row, carry], strict=True):
                byte.node = value.node
            routine.add(lower, 1)
            routine.add(multiplier, 1)
            routine.subtract(left, 1)
        self._store_folded(routine, math, element, [Bounded(b.node, BYTE.mask) for b in upper])

    def _shortened_sum(
        self, routine: Program, math: BoundedArithmetic, element: Var, addend: Var
    ) -> Iterator[Node]:
        """The bytes of the sum, with its top folded in the same chain of carries."""
        whole, kept = divmod(self.field.bits, 8)
        tops = [routine.load(BYTE, element, at) for at in (whole, whole + 1)]
        top = math.sum(
            Bounded(routine.builder.shuffle(Type(16), bytes_of(tops)), 0xFFFF),
            _byte_at(routine, addend, whole),
        )
        carry = math.times(math.high(top, kept), self.field.deficit)
        for at in range(whole):
            total = math.sum(_byte_at(routine, element, at), _byte_at(routine, addend, at), carry)
            yield math.low(total, 8).node
            carry = math.high(total, 8)
        last = math.sum(math.low(top, kept), carry)
        assert last.most < 4 << kept
        yield last.node

    def _store_folded(
        self, routine: Program, math: BoundedArithmetic, element: Var, upper: list[Bounded]
    ) -> None:
        """The product's lower bytes are in the element already."""
        size, carry = self.field.size, math.zero
        weight = self.field.deficit << 8 * size - self.field.bits

        def product_byte(at: int) -> Bounded:
            if at < self.prepared_size:
                return _byte_at(routine, element, at)
            return (
                upper[at - self.prepared_size]
                if at - self.prepared_size < len(upper)
                else math.zero
            )

        for at in range(self.size):
            own = product_byte(at) if at < size else math.zero
            total = math.sum(math.times(product_byte(size + at), weight), own, carry)
            routine.store(element, at, math.low(total, 8).node)
            carry = math.high(total, 8)


def _byte_at(routine: Program, number: Operand, at: int) -> Bounded:
    return Bounded(routine.load(BYTE, number, at), BYTE.mask)
