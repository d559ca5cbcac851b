"""The gadget for the AND or the OR of two secret words. It needs no randomness of its own.

Its operands x and y get two different colours, m and n. It takes four products, each of a part of
x (the word or m) and a part of y (the word or n). Those parts are independent, so each product is
safe. The products with the word x sum to a value under n, and so do those with m. In the XOR of
those two sums n cancels, and the result is left under m.
"""

from itertools import permutations, product
from typing import NamedTuple

from ....ir.nodes import Node, Op
from .linear import BitRows
from .remasking import Remasker
from .values import Hidden, Masked
from .wires import Cover, GadgetHalf, pair


class PartialProduct(NamedTuple):
    """One of the four products."""

    op: Op
    inverts: bool = False  # its second operand


# In order: x with y, x with n, m with y, and m with n.
TERMS = {
    Op.AND: (
        PartialProduct(Op.AND),
        PartialProduct(Op.OR, True),
        PartialProduct(Op.AND, True),
        PartialProduct(Op.OR, True),
    ),
    Op.OR: (
        PartialProduct(Op.OR),
        PartialProduct(Op.AND),
        PartialProduct(Op.AND, True),
        PartialProduct(Op.OR),
    ),
}
_REUSED_WITHIN = 32  # operations; an older product is made again, which is cheaper than a spill


class _Colouring(NamedTuple):
    """Which operand is x, and the colours of the two."""

    x: Hidden
    y: Hidden
    m: BitRows
    n: BitRows


class ProductGadget:
    def __init__(self, masks: Remasker) -> None:
        self._masks, self._writer = masks, masks.writer
        self._made: dict[tuple[object, ...], tuple[Node, int]] = {}  # with the time of making

    def forget(self) -> None:
        """Reuse no product, as none can cross the edge of a loop or a conditional."""
        self._made.clear()

    def multiply(self, op: Op, a: Hidden, b: Hidden) -> Masked:
        """Only y may be shifted on its way in. Where that empties n, y is a constant."""
        masks = self._masks
        colourings = (
            _Colouring(*operands, *colours)
            for operands in ((a, b), (b, a))
            for colours in permutations(masks.palette.colours, 2)
        )
        first, second, m, n = min(colourings, key=self._cost)
        x, root = masks.under(first, m), masks.under(_root_of(second), n)
        y = masks.viewed(second, root) if isinstance(second, Masked) else root
        self._made["masks", m, n] = x.word, self._writer.count
        return masks.new(self._sum_of_terms(op, x, y), m)

    def _cost(self, choice: _Colouring) -> float:
        """Roughly, the instructions that it takes beyond the gadget's own."""
        x, y, m, n = choice
        shares_last_term = self._recent(("masks", m, n)) is not None
        is_view = isinstance(x, Masked) and bool(x.view)
        changes = self._cost_of_colour(x, m) + self._cost_of_colour(_root_of(y), n)
        return changes + is_view / 2 - shares_last_term / 4

    def _cost_of_colour(self, value: Hidden, colour: BitRows) -> float:
        held = [each.sum.mask for each in self._masks.versions(value)]
        if colour in held:
            return held.index(colour) / 8  # an older version may be dead otherwise
        needs_one_anyway = held and held[0] not in self._masks.palette.colours
        return 0.9 if needs_one_anyway else 1

    def _sum_of_terms(self, op: Op, x: Masked, y: Masked) -> Node:
        writer, masks = self._writer, self._masks
        m, n = masks.mask_of(x), masks.mask_of(y)
        parts_of_y = (y.word, y.root.word), (n, masks.mask_of(y.root))
        operands = zip(TERMS[op], product((x.word, m), parts_of_y), strict=True)
        terms = (
            self._term(term, left, right, unshifted, is_mask=left is m and right is n)
            for term, (left, (right, unshifted)) in operands
        )
        half = GadgetHalf(y.sum.mask, x.sum.mask)
        halves = [
            writer.note(writer.make(Op.XOR, next(terms), next(terms)), Cover.PALETTE, half=half)
            for _ in range(2)
        ]
        return writer.make(Op.XOR, *halves)

    def _term(
        self, term: PartialProduct, left: Node, right: Node, unshifted: Node, is_mask: bool
    ) -> Node:
        writer = self._writer
        if not (made := self._recent(key := (term, left, right))):
            made = writer.make(term.op, left, writer.inverted(right) if term.inverts else right)
            writer.note(made, Cover.PALETTE, is_mask=is_mask)
            pair(made, left, right)
            pair(made, unshifted)
            self._made[key] = made, writer.count
        return made

    def _recent(self, key: tuple[object, ...]) -> Node | None:
        node, made = self._made.get(key, (None, 0))
        return node if self._writer.count - made <= _REUSED_WITHIN else None


def _root_of(value: Hidden) -> Hidden:
    return value.root if isinstance(value, Masked) else value
