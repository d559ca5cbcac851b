"""Logic on masked words. It chooses each mask, and changes one where a word would be unsafe."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import permutations, product

from ....ir.nodes import MOVES, U32, Attribute, Mark, Node, Op
from ....ir.taint import Crossing
from .linear import NO_ROWS, BitRows, LinearMap, MaskedSum, added, is_uniform
from .palette import Palette
from .values import HeldWord, Hidden, Masked, Stored, Unmasked
from .wires import Cover, WireWriter, WordWire, are_coeval, pair

# A gadget's four products: of the words x and y, of x and y's mask, of x's mask and y, and of both
# masks. Each is an operation, and whether its second operand is inverted. The first two sum to
# x & y under the mask of y, and the others to what turns that into the result, under the mask of x.
_GADGETS = {
    Op.AND: ((Op.AND, False), (Op.OR, True), (Op.AND, True), (Op.OR, True)),
    Op.OR: ((Op.OR, False), (Op.AND, False), (Op.AND, True), (Op.OR, False)),
}
_REUSED_WITHIN = 32  # operations; an older product is made again, which is cheaper than a spill


class MaskedGates:
    def __init__(self, writer: WireWriter, palette: Palette) -> None:
        self.writer, self.palette = writer, palette
        self._remasked = ChainMap[Hidden, tuple[Masked, ...]]()  # the newest first
        self._products: dict[tuple[object, ...], tuple[Node, int]] = {}
        self._turn = -1  # of the colours, for words that have none yet

    @contextmanager
    def region(self) -> Iterator[None]:
        """What is made in one cannot serve after it."""
        self._remasked = self._remasked.new_child()
        self._products.clear()
        yield
        self._remasked = self._remasked.parents
        self._products.clear()

    def new(self, word: Node, mask: BitRows) -> Masked:
        return self._masked(word, MaskedSum.of_new_secret(mask))

    def constant(self, value: int) -> Node:
        return self.writer.builder.const(U32, value)

    def linear(self, op: Op, a: HeldWord, attr: Attribute = None) -> HeldWord:
        operation, writer = LinearMap(op, attr), self.writer
        match a:
            case Masked():
                return self._mapped(operation, a)
            case Stored():
                word, mask = (writer.apply(operation, x) for x in (a.word, a.mask))
                return self.stored(word, mask, a.era)
            case Unmasked():
                return Unmasked(writer.bare(writer.apply(operation, a.word), Mark.MASKING))
        if a.op is Op.CONST:
            return self.constant(operation(a.value))
        return writer.apply(operation, a)

    def stored(self, word: Node, mask: Node, era: object) -> Stored:
        self.writer.note(word, Cover.MEMORY, era=era)
        self.writer.note(mask, Cover.MEMORY, is_mask=True)
        return Stored(word, mask, era)

    def with_public(self, op: Op, a: Hidden, public: Node) -> Hidden:
        """An operation that is linear in `a`, by a public word that is not known yet."""
        writer = self.writer
        if isinstance(a, Unmasked):
            return Unmasked(writer.marked(Mark.MASKING, op, a.word, public))
        if isinstance(a, Stored):
            word, mask = (writer.make(op, x, public) for x in (a.word, a.mask))
            return self.stored(word, mask, a.era)
        word = writer.note(writer.make(op, a.word, public), Cover.PALETTE)
        mask = writer.make(op, self.mask_of(a), public)
        return self._exchanged(word, writer.note(mask, Cover.PALETTE, is_mask=True))

    def xor(self, a: HeldWord, b: HeldWord) -> HeldWord:
        if isinstance(b, Node):
            return self._plus_public(a, b)
        if isinstance(a, Node):
            return self._plus_public(b, a)
        if isinstance(a, Stored) and isinstance(b, Stored) and are_coeval(a.era, b.era):
            word = self.writer.make(Op.XOR, a.word, b.word)
            return self.stored(word, self.writer.make(Op.XOR, a.mask, b.mask), a.era or b.era)
        for x, y in ((a, b), (b, a)):
            # A key's masks are the same in each call, so they hide no data.
            if isinstance(x, Stored) and x.era and isinstance(y, Unmasked):
                word = self.writer.marked(Mark.MASKING, Op.XOR, x.word, y.word)
                self.writer.note(word, Cover.MEMORY, era=(era := object()))
                return Stored(self.writer.as_share(word), x.mask, era)
        return self._sum(a, b)

    def product(self, op: Op, a: HeldWord, b: HeldWord) -> HeldWord:
        """An AND or an OR."""
        a, b = (b, a) if isinstance(a, Node) and not isinstance(b, Node) else (a, b)
        if isinstance(a, Node):
            assert isinstance(b, Node)
            return self.writer.builder.binary(op, a, b)
        if not isinstance(b, Node):
            return self._gadget(op, a, b)
        kept = b if op is Op.AND else self.writer.builder.binary(Op.XOR, b, -1)
        if not kept.ones:
            return b
        if kept.op is Op.CONST:
            cut = self.linear(Op.AND, a, kept.value)
        else:
            cut = self.with_public(Op.AND, a, kept)
        return cut if op is Op.AND else self.xor(cut, b)

    def under(self, a: HeldWord, colour: BitRows) -> Masked:
        """The same secret under this mask. The two masks are joined first, so it is never bare."""
        writer, palette = self.writer, self.palette
        if isinstance(a, Node):
            return self.new(writer.make(Op.XOR, palette.node(colour), a), colour)
        versions = self._versions(a)
        if found := next((each for each in versions if each.sum.mask == colour), None):
            return found
        if versions:
            old = versions[0]
            change = palette.node(palette.added(old.sum.mask, colour))
            sum = MaskedSum(colour, old.sum.secrets)
            made = self._masked(writer.make(Op.XOR, change, old.word), sum)
        elif isinstance(a, Stored):
            made = self._exchanged(a.word, a.mask, colour)
        else:
            word = writer.marked(Mark.MASKING, Op.XOR, palette.node(colour), a.word)
            made = self.new(word, colour)
        self._remasked[a] = made, *self._remasked.get(a, ())
        return made

    def colour_of(self, a: HeldWord) -> BitRows | None:
        """One that it has at no cost."""
        masks = () if isinstance(a, Node) else (each.sum.mask for each in self._versions(a))
        return next((mask for mask in masks if mask in self.palette.colours), None)

    def mask_of(self, a: Masked | Stored) -> Node:
        if isinstance(a, Stored):
            return a.mask
        return self.constant(0) if a.sum.mask == NO_ROWS else self.palette.node(a.sum.mask)

    def newest(self, a: Masked | Stored) -> Masked | Stored:
        return next(iter(self._versions(a)), a)

    def declassified(self, a: Masked | Stored) -> Node:
        joined = self.writer.make(Op.XOR, a.word, self.mask_of(a))
        return self.writer.make(Op.OPAQUE, joined, attr=Crossing.DECLASSIFY)

    def _masked(self, word: Node, sum: MaskedSum) -> Masked:
        assert sum.is_safe
        self.writer.note(word, Cover.PALETTE, sum)
        return Masked(self.writer.as_share(word) if word.origin.mark else word, sum)

    def _mapped(self, operation: LinearMap, a: Masked) -> Masked:
        if operation.op not in MOVES:
            a = self._versions(a)[0]
        self.palette.mapped(operation, a.sum.mask)
        made = self._masked(self.writer.apply(operation, a.word), a.sum.mapped(operation))
        return Masked(made.word, made.sum, (a, operation)) if operation.op in MOVES else made

    def _viewed(self, a: Masked, root: Masked) -> Masked:
        """The same view of another version of its root."""
        if not a.view:
            return root
        if a.root is root:
            return a
        inner, operation = self._viewed(a.view[0], root), a.view[1]
        return self._mapped(operation, inner) if operation else self._inverted(inner)

    def _inverted(self, a: Masked) -> Masked:
        if a.view and not a.view[1]:
            return a.view[0]
        return Masked(self.writer.inverted(a.word), a.sum, (a, None))

    def _versions(self, a: Hidden) -> list[Masked]:
        """All that hold this secret under the palette's masks, the newest first."""
        found = list(self._remasked.get(a, ()))
        if isinstance(a, Masked):
            roots = self._remasked.get(a.root, ()) if a.view else ()
            found += [*(self._viewed(a, root) for root in roots), a]
        return found

    def _plus_public(self, a: HeldWord, public: Node) -> HeldWord:
        writer = self.writer
        if not public.ones:
            return a
        match a:
            case Masked() if public is self.constant(-1):
                return self._inverted(a)
            case Masked():
                a = self._versions(a)[0]
                return self._masked(writer.make(Op.XOR, a.word, public), a.sum)
            case Stored():
                word = writer.like(writer.make(Op.XOR, a.word, public), a.word)
                return Stored(word, a.mask, a.era)
            case Unmasked():
                return Unmasked(writer.marked(Mark.MASKING, Op.XOR, a.word, public))
        return writer.builder.binary(Op.XOR, a, public)

    def _exchanged(self, word: Node, mask: Node, colour: BitRows | None = None) -> Masked:
        """Put a colour in place of a mask that the palette does not know."""
        colour = colour or self.palette.colours[0]
        change = self.writer.make(Op.XOR, self.palette.node(colour), mask)
        is_memory = isinstance(wire := mask.origin.wire, WordWire) and wire.cover is Cover.MEMORY
        sum = MaskedSum.of_new_secret(colour) if is_memory else None
        self.writer.note(change, Cover.PALETTE, sum, is_mask=True)
        return self.new(self.writer.make(Op.XOR, change, word), colour)

    def _sum(self, a: Hidden, b: Hidden) -> Masked:
        colours, lefts, rights = self.palette.colours, self._versions(a), self._versions(b)
        if not lefts:
            a, b, lefts, rights = b, a, rights, lefts
        if not lefts:
            lefts = [self.under(a, self._next_colour())]
        if not rights and (x := next((x for x in lefts if is_uniform(x.sum.mask)), None)):
            return self._absorbed(x, b)
        safe = [(x, y) for x, y in product(lefts, rights) if (x.sum ^ y.sum).is_safe]
        if safe:
            x, y = min(safe, key=lambda xy: added(xy[0].sum.mask, xy[1].sum.mask) not in colours)
        else:
            x, y = self._made_apart(a, b, lefts, rights)
        self.palette.added(x.sum.mask, y.sum.mask)
        return self._masked(self.writer.make(Op.XOR, x.word, y.word), (x.sum ^ y.sum).shortened())

    def _next_colour(self) -> BitRows:
        self._turn += 1
        return self.palette.colours[self._turn % len(self.palette.colours)]

    def _made_apart(
        self, a: Hidden, b: Hidden, lefts: list[Masked], rights: list[Masked]
    ) -> tuple[Masked, Masked]:
        """Versions whose XOR is uniform. Only one changes masks, if that can be enough."""
        colours = self.palette.colours
        choices = [
            (added(kept.sum.mask, colour) not in colours, at, kept, other, colour)
            for at, (versions, other) in enumerate(((lefts, b), (rights, a)))
            for kept in versions
            for colour in colours
            if is_uniform(added(kept.sum.mask, colour))
        ]
        if not choices:
            return self.under(a, colours[0]), self.under(b, colours[1])
        *_, kept, other, colour = min(choices, key=lambda choice: choice[:2])
        return kept, self.under(other, colour)

    def _absorbed(self, a: Masked, b: Hidden) -> Masked:
        """The XOR of a word with a uniform mask, and one that keeps none of the palette's."""
        writer, mask = self.writer, a.sum.mask
        if isinstance(b, Unmasked):
            return self.new(writer.marked(Mark.MASKING, Op.XOR, a.word, b.word), mask)
        assert isinstance(b, Stored)
        half = self.new(writer.make(Op.XOR, a.word, b.word), mask)
        return self.new(writer.make(Op.XOR, half.word, b.mask), mask)

    def _gadget(self, op: Op, a: Hidden, b: Hidden) -> Masked:
        """Its operands take two colours. Only the second may be shifted on its way in."""

        def root_of(value: Hidden) -> Hidden:
            return value.root if isinstance(value, Masked) else value

        def changes(value: Hidden, colour: BitRows) -> float:
            masks = [each.sum.mask for each in self._versions(value)]
            if colour not in masks:
                return 1 if not masks or masks[0] in colours else 0.9  # it will need one anyway
            return masks.index(colour) / 8  # an older version may be dead otherwise

        def cost(choice: tuple[tuple[Hidden, Hidden], tuple[BitRows, BitRows]]) -> float:
            (x, y), (own, other) = choice
            is_shared = self._recent(("masks", own, other)) is not None
            is_inverted = isinstance(x, Masked) and bool(x.view)
            return changes(x, own) + changes(root_of(y), other) + is_inverted / 2 - is_shared / 4

        colours = self.palette.colours
        pairs = [(a, b), (b, a)]
        choices = product(pairs, ((m, n) for m, n in permutations(colours, 2)))
        (first, second), (own, other) = min(choices, key=cost)
        x, root = self.under(first, own), self.under(root_of(second), other)
        y = self._viewed(second, root) if isinstance(second, Masked) else root
        self._products["masks", own, other] = x.word, self.writer.count
        return self.new(self._multiplied(op, x, y), own)

    def _multiplied(self, op: Op, x: Masked, y: Masked) -> Node:
        """The masks of x and of y's root are independent, so each product of two parts is safe."""
        writer = self.writer
        own, other = self.mask_of(x), self.mask_of(y)
        operands = product((x.word, own), (y.word, other))
        terms = []
        for (gate, inverts), (left, right) in zip(_GADGETS[op], operands, strict=True):
            if not (term := self._recent(key := (gate, inverts, left, right))):
                term = writer.make(gate, left, writer.inverted(right) if inverts else right)
                writer.note(term, Cover.PALETTE, is_mask=left is own and right is other)
                pair(term, left, right)
                pair(term, y.root.word if right is y.word else self.mask_of(y.root))
                self._products[key] = term, writer.count
            terms.append(term)
            if not len(terms) % 2:
                terms[-2:] = [writer.note(writer.make(Op.XOR, *terms[-2:]), Cover.PALETTE)] * 2
        return writer.make(Op.XOR, terms[0], terms[2])

    def _recent(self, key: tuple[object, ...]) -> Node | None:
        node, made = self._products.get(key, (None, 0))
        return node if self.writer.count - made <= _REUSED_WITHIN else None
