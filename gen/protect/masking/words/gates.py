"""Logic on words, however each is held. It changes a mask wherever a result would be unsafe."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product

from ....ir.nodes import U32, Attribute, Mark, Node, Op
from ....ir.taint import Crossing
from .linear import NO_ROWS, BitRows, LinearMap, MaskedSum, added, is_uniform
from .palette import Palette
from .products import ProductGadget
from .remasking import Remasker
from .values import Blended, HeldWord, Hidden, Masked, Stored, Unmasked
from .wires import Cover, WireWriter, are_coeval


class MaskedGates:
    def __init__(self, writer: WireWriter, palette: Palette) -> None:
        self.writer, self.palette = writer, palette
        self.masks = Remasker(writer, palette)
        self._gadget = ProductGadget(self.masks)
        self._turn = -1  # of the colours, for words that have none yet

    @contextmanager
    def region(self) -> Iterator[None]:
        """What is made in a loop or a conditional cannot serve after it."""
        self._gadget.forget()
        with self.masks.region():
            yield
        self._gadget.forget()

    def constant(self, value: int) -> Node:
        return self.writer.builder.const(U32, value)

    def stored(self, word: Node, mask: Node, era: object) -> Stored:
        self.writer.note(word, Cover.MEMORY, era=era)
        self.writer.note(mask, Cover.MEMORY, is_mask=True)
        return Stored(word, mask, era)

    def linear(self, op: Op, a: HeldWord, attr: Attribute = None) -> HeldWord:
        """A shift, a rotation, a cut or the like. What it makes of a safe word is safe."""
        operation = LinearMap(op, attr)
        match a:
            case Masked():
                return self.masks.mapped(operation, a)
            case Stored():
                return self._mapped_stored(operation, a)
            case Unmasked():
                return self._mapped_plain(operation, a)
            case Blended():
                stored = self._mapped_stored(operation, a.stored)
                return Blended(stored, self._mapped_plain(operation, a.plain))
        if a.op is Op.CONST:
            return self.constant(operation(a.value))
        return self.writer.apply(operation, a)

    def with_public(self, op: Op, a: Hidden, public: Node) -> Hidden:
        """An operation that is linear in `a`, by a public word that is not known yet."""
        writer = self.writer
        if isinstance(a, Unmasked):
            return Unmasked(writer.marked(Mark.MASKING, op, a.word, public))
        a = a if isinstance(a, Masked) else self._under_palette(a)
        word, mask = (  # each may show something of the public word
            writer.note(writer.make(op, each, public), Cover.OTHER)
            for each in (a.word, self.masks.mask_of(a))
        )
        return self.masks.exchanged(word, mask, self.palette.colours[0])

    def xor(self, a: HeldWord, b: HeldWord) -> HeldWord:
        match a, b:
            case (held, Node() as public) | (Node() as public, held):
                return self._plus_public(held, public)
            case Stored() as x, Stored() as y if are_coeval(x.era, y.era):
                word = self.writer.make(Op.XOR, x.word, y.word)
                return self.stored(word, self.writer.make(Op.XOR, x.mask, y.mask), x.era or y.era)
            case (Stored() as stored, Unmasked() as plain) | (
                Unmasked() as plain,
                Stored() as stored,
            ):
                return Blended(stored, plain)
        assert not isinstance(a, Node)
        assert not isinstance(b, Node)
        return self._sum(a, b)

    def product(self, op: Op, a: HeldWord, b: HeldWord) -> HeldWord:
        """An AND or an OR. With a public operand, it is linear in the other."""
        a, b = (b, a) if isinstance(a, Node) and not isinstance(b, Node) else (a, b)
        if isinstance(a, Node):
            assert isinstance(b, Node)
            return self.writer.builder.binary(op, a, b)
        if not isinstance(b, Node):
            return self._gadget.multiply(op, a, b)
        kept = b if op is Op.AND else self.writer.builder.binary(Op.XOR, b, -1)
        if not kept.ones:
            return b
        if kept.op is Op.CONST:
            cut = self.linear(Op.AND, a, kept.value)
        else:
            cut = self.with_public(Op.AND, a, kept)
        return cut if op is Op.AND else self.xor(cut, b)

    def declassified(self, a: Hidden) -> Node:
        """Join the shares of a word that is no secret, in unmarked code."""
        held = self.masks.newest(a)
        held = held if isinstance(held, Masked | Stored) else self._coloured(held)
        joined = self.writer.make(Op.XOR, held.word, self.masks.mask_of(held))
        return self.writer.make(Op.OPAQUE, joined, attr=Crossing.DECLASSIFY)

    def _mapped_stored(self, operation: LinearMap, a: Stored) -> Stored:
        word, mask = (self.writer.apply(operation, x) for x in (a.word, a.mask))
        return self.stored(word, mask, a.era)

    def _mapped_plain(self, operation: LinearMap, a: Unmasked) -> Unmasked:
        return Unmasked(self.writer.bare(self.writer.apply(operation, a.word), Mark.MASKING))

    def _plus_public(self, a: HeldWord, public: Node) -> HeldWord:
        writer = self.writer
        if not public.ones:
            return a
        match a:
            case Masked() if public is self.constant(-1):
                return self.masks.inverted(a)
            case Stored() if public.op is Op.CONST:
                word = writer.like(writer.make(Op.XOR, a.word, public), a.word)
                return Stored(word, a.mask, a.era)
            case Blended():
                return Blended(a.stored, self._plain_plus(a.plain, public))
            case Masked() | Stored():
                return self._masked_plus(self._under_palette(a), public)
            case Unmasked():
                return self._plain_plus(a, public)
        return writer.builder.binary(Op.XOR, a, public)

    def _masked_plus(self, a: Masked, public: Node) -> Masked:
        """A public word that varies is hidden like a secret, since a key's share may follow."""
        sum = a.sum
        if public.op is not Op.CONST:
            varying = MaskedSum.of_new_secret(NO_ROWS).mapped(LinearMap(Op.AND, public.ones))
            if not (a.sum ^ varying).is_safe:
                a = self._coloured(a)
            sum = (a.sum ^ varying).shortened()
        return self.masks.masked(self.writer.make(Op.XOR, a.word, public), sum)

    def _plain_plus(self, a: Unmasked, public: Node) -> Unmasked:
        return Unmasked(self.writer.marked(Mark.MASKING, Op.XOR, a.word, public))

    def _under_palette(self, a: Hidden) -> Masked:
        """A key's shares never change, so a public word that varies must not meet one alone."""
        return next(iter(self.masks.versions(a)), None) or self._coloured(a)

    def _sum(self, a: Hidden, b: Hidden) -> Masked:
        """The XOR under the palette's masks: of two versions that exist, if any pair is safe."""
        masks, colours = self.masks, self.palette.colours
        lefts, rights = masks.versions(a), masks.versions(b)
        if not lefts:
            a, b, lefts, rights = b, a, rights, lefts
        if not lefts:
            lefts = [self._coloured(a)]
        if not rights and (x := next((x for x in lefts if is_uniform(x.sum.mask)), None)):
            return masks.absorbed(x, b)
        safe = [(x, y) for x, y in product(lefts, rights) if (x.sum ^ y.sum).is_safe]
        if safe:  # a sum that has a colour is ready for a gadget
            x, y = min(safe, key=lambda xy: added(xy[0].sum.mask, xy[1].sum.mask) not in colours)
        else:
            x, y = self._made_apart(a, b, lefts, rights)
        self.palette.added(x.sum.mask, y.sum.mask)
        return masks.masked(self.writer.make(Op.XOR, x.word, y.word), (x.sum ^ y.sum).shortened())

    def _coloured(self, a: Hidden) -> Masked:
        """Words take the colours in turn, since those that meet in a gadget must differ."""
        self._turn += 1
        return self.masks.under(a, self.palette.colours[self._turn % len(self.palette.colours)])

    def _made_apart(
        self, a: Hidden, b: Hidden, lefts: list[Masked], rights: list[Masked]
    ) -> tuple[Masked, Masked]:
        """Versions whose XOR has a uniform mask. Only one changes masks, if that can be enough."""
        masks, colours = self.masks, self.palette.colours
        choices: list[tuple[Masked, Hidden, BitRows]] = [
            (kept, other, colour)
            for versions, other in ((lefts, b), (rights, a))
            for kept in versions
            for colour in colours
            if is_uniform(added(kept.sum.mask, colour))
        ]
        if not choices:
            return masks.under(a, colours[0]), masks.under(b, colours[1])
        kept, other, colour = min(choices, key=lambda c: added(c[0].sum.mask, c[2]) not in colours)
        return kept, masks.under(other, colour)
