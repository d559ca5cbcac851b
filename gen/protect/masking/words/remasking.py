"""Puts a secret under another mask, and remembers each version of it that has been made."""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager

from ....ir.nodes import MOVES, U32, Mark, Node, Op
from .linear import NO_ROWS, BitRows, LinearMap, MaskedSum
from .palette import Palette
from .values import Blended, HeldWord, Hidden, Masked, Stored, Unmasked
from .wires import Cover, WireWriter, WordWire


class Remasker:
    """The only maker of `Masked` words. It checks that each one is safe."""

    def __init__(self, writer: WireWriter, palette: Palette) -> None:
        self.writer, self.palette = writer, palette
        self._remasked = ChainMap[Hidden, tuple[Masked, ...]]()  # the newest first

    @contextmanager
    def region(self) -> Iterator[None]:
        """A version that is made in a loop or a conditional cannot serve after it."""
        self._remasked = self._remasked.new_child()
        yield
        self._remasked = self._remasked.parents

    def masked(self, word: Node, sum: MaskedSum) -> Masked:
        assert sum.is_safe
        self.writer.note(word, Cover.PALETTE, sum)
        return Masked(self.writer.as_share(word) if word.origin.mark else word, sum)

    def new(self, word: Node, mask: BitRows) -> Masked:
        """A word of which only the mask is known. That must be uniform."""
        return self.masked(word, MaskedSum.of_new_secret(mask))

    def mapped(self, operation: LinearMap, a: Masked) -> Masked:
        is_view = operation.op in MOVES
        a = a if is_view else self.versions(a)[0]
        self.palette.mapped(operation, a.sum.mask)
        made = self.masked(self.writer.apply(operation, a.word), a.sum.mapped(operation))
        return Masked(made.word, made.sum, (a, operation)) if is_view else made

    def inverted(self, a: Masked) -> Masked:
        if a.view and not a.view[1]:
            return a.view[0]
        return Masked(self.writer.inverted(a.word), a.sum, (a, None))

    def viewed(self, a: Masked, root: Masked) -> Masked:
        """The same view of another version of its root."""
        if not a.view:
            return root
        if a.root is root:
            return a
        inner, operation = self.viewed(a.view[0], root), a.view[1]
        return self.mapped(operation, inner) if operation else self.inverted(inner)

    def versions(self, a: Hidden) -> list[Masked]:
        """All that hold this secret under the palette's masks, the newest first."""
        found = list(self._remasked.get(a, ()))
        if isinstance(a, Masked):
            roots = self._remasked.get(a.root, ()) if a.view else ()
            found += [*(self.viewed(a, root) for root in roots), a]
        return found

    def newest(self, a: Hidden) -> Hidden:
        """The version that is likeliest to be in a register still."""
        return next(iter(self.versions(a)), a)

    def colour_of(self, a: HeldWord) -> BitRows | None:
        """A colour that it has at no cost."""
        masks = () if isinstance(a, Node) else (each.sum.mask for each in self.versions(a))
        return next((mask for mask in masks if mask in self.palette.colours), None)

    def mask_of(self, a: Masked | Stored) -> Node:
        if isinstance(a, Stored):
            return a.mask
        if a.sum.mask == NO_ROWS:
            return self.writer.builder.const(U32, 0)
        return self.palette.node(a.sum.mask)

    def under(self, a: HeldWord, colour: BitRows) -> Masked:
        """The same secret under this mask. The two masks are joined first, so it is never bare."""
        writer, palette = self.writer, self.palette
        if isinstance(a, Node):
            return self.new(writer.make(Op.XOR, palette.node(colour), a), colour)
        versions = self.versions(a)
        if found := next((each for each in versions if each.sum.mask == colour), None):
            return found
        if versions:
            old = versions[0]
            change = palette.node(palette.added(old.sum.mask, colour))
            word = writer.make(Op.XOR, change, old.word)
            made = self.masked(word, MaskedSum(colour, old.sum.secrets))
        elif isinstance(a, Stored):
            made = self.exchanged(a.word, a.mask, colour)
        elif isinstance(a, Blended):
            made = self.absorbed(self.under(a.stored, colour), a.plain)
        else:
            word = writer.marked(Mark.MASKING, Op.XOR, palette.node(colour), a.word)
            made = self.new(word, colour)
        self._remasked[a] = made, *self._remasked.get(a, ())
        return made

    def exchanged(self, word: Node, mask: Node, colour: BitRows) -> Masked:
        """Put a colour in place of a mask that the palette does not know."""
        change = self.writer.make(Op.XOR, self.palette.node(colour), mask)
        if isinstance(wire := mask.origin.wire, WordWire) and wire.cover is Cover.MEMORY:
            self.writer.note(change, Cover.PALETTE, MaskedSum.of_new_secret(colour), is_mask=True)
        else:
            self.writer.note(change, Cover.OTHER)
        return self.new(self.writer.make(Op.XOR, change, word), colour)

    def absorbed(self, a: Masked, b: Hidden) -> Masked:
        """The XOR of `a`, whose uniform mask hides every step, and a word with no palette mask."""
        writer, mask = self.writer, a.sum.mask
        if isinstance(b, Blended):
            return self.absorbed(self.absorbed(a, b.stored), b.plain)
        if isinstance(b, Unmasked):
            return self.new(writer.marked(Mark.MASKING, Op.XOR, a.word, b.word), mask)
        assert isinstance(b, Stored)
        half = self.new(writer.make(Op.XOR, a.word, b.word), mask)
        return self.new(writer.make(Op.XOR, half.word, b.mask), mask)
