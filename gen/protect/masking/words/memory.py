"""Memory that holds secrets in shares: each byte lies XORed with a mask, a fixed distance on.

The masks are drawn once, when the memory is first used. A store then changes only the first half.
"""

from dataclasses import dataclass, replace
from functools import partial

from ....ir.nodes import RANDOM, U32, VOID, Access, Mark, Node, Op
from ....ir.taint import SHARES, Crossing, Taint
from .gates import MaskedGates
from .values import Blended, HeldWord, Hidden, Masked, Stored, Unmasked
from .wires import Cover


@dataclass(frozen=True)
class SharedPointer:
    """It points `offset` bytes past `base`, and the masks lie so far `apart` from there."""

    base: Node
    apart: Node
    offset: int = 0

    @property
    def has_one_mask(self) -> bool:
        """Whether no masks lie in memory, since each word is under the palette's first colour."""
        return self.apart.op is Op.CONST and not self.apart.value


class SharedMemory:
    """The loads and stores of one function."""

    def __init__(self, gates: MaskedGates) -> None:
        self._gates, self._writer, self._builder = gates, gates.writer, gates.writer.builder
        self.begin_era()

    def begin_era(self) -> None:
        """Memory may have changed, so a new load may bring an old mask on another secret."""
        self._era = object()
        self._mask_bases: dict[tuple[Node, Node], Node] = {}

    def address(self, pointer: SharedPointer) -> Node:
        base, offset = pointer.base, pointer.offset
        return self._builder.binary(Op.ADD, base, offset) if offset else base

    def moved(self, pointer: SharedPointer, op: Op, by: Node) -> SharedPointer:
        if by.op is Op.CONST and pointer.base.op is Op.BUFFER:
            distance = by.value if op is Op.ADD else -by.value
            return replace(pointer, offset=pointer.offset + distance & U32.mask)
        return replace(pointer, base=self._builder.binary(op, pointer.base, by))

    def draw_masks(self, pointer: SharedPointer) -> None:
        start = self._builder.binary(Op.ADD, self.address(pointer), pointer.apart)
        self._builder.make(Op.CALL, VOID, [start, pointer.apart], RANDOM)

    def load(self, pointer: SharedPointer, index: Node, access: Access) -> HeldWord:
        word = self._load(*self._place(pointer, index), access, SHARES[1])
        if pointer.has_one_mask:
            return self._gates.masks.new(word, self._gates.palette.colours[0])
        mask = self._load(*self._mask_place(pointer, index), access, SHARES[0])
        held = self._gates.stored(word, mask, None if access.stable else self._era)
        return held if access.taint else self._gates.declassified(held)

    def store(self, pointer: SharedPointer, index: Node, value: HeldWord, access: Access) -> None:
        if pointer.has_one_mask:
            word = self._gates.masks.under(value, self._gates.palette.colours[0]).word
            self._builder.store(*self._place(pointer, index), self._writer.as_share(word), access)
            return
        mask = self._load(*self._mask_place(pointer, index), access, SHARES[0])
        self._writer.note(mask, Cover.MEMORY, is_mask=True)
        word = self._under(self._cut(value, access), mask)
        self._builder.store(*self._place(pointer, index), self._writer.as_share(word), access)
        self._era = object()

    def load_plain(self, base: Node, index: Node, access: Access) -> HeldWord:
        if not access.taint:
            return self._builder.load(U32, base, index, access)
        once = access._replace(stable=False)  # a load that the back end repeats has no mark
        return Unmasked(self._writer.marked(Mark.MASKING, Op.LOAD, base, index, attr=once))

    def store_plain(self, base: Node, index: Node, value: HeldWord, access: Access) -> None:
        """Reveal just the bytes that are stored."""
        if isinstance(value, Masked | Stored | Blended):
            value = self._cut(value, access)
        if isinstance(value, Node):
            self._builder.store(base, index, value, access)
            return
        word = self._revealed(value)
        stored = self._builder.append(Op.STORE, VOID, (base, index, word), access)
        stored.origin = stored.origin._replace(mark=word.origin.mark)

    def _under(self, value: HeldWord, mask: Node) -> Node:
        """The word under a mask from memory. That goes on before any other mask comes off."""
        writer = self._writer
        match value:
            case Node() if not value.ones:
                return mask
            case Node():
                word = writer.make(Op.XOR, mask, value)
            case Unmasked():
                word = writer.marked(Mark.MASKING, Op.XOR, mask, value.word)
            case Blended():
                word = self._under(value.stored, mask)
                word = writer.marked(Mark.MASKING, Op.XOR, word, value.plain.word)
            case _:
                change = writer.make(Op.XOR, mask, self._gates.masks.mask_of(value))
                cover = Cover.MEMORY if isinstance(value, Stored) else Cover.OTHER
                word = writer.make(Op.XOR, writer.note(change, cover, is_mask=True), value.word)
        return writer.note(word, Cover.MEMORY, era=object())

    def _revealed(self, value: Hidden) -> Node:
        if isinstance(value, Unmasked):
            return value.word
        marked = partial(self._writer.marked, Mark.REVEALED)
        if isinstance(value, Blended):
            word, mask = marked(Op.XOR, value.stored.word, value.plain.word), value.stored.mask
        else:
            word, mask = value.word, self._gates.masks.mask_of(value)
        return marked(Op.OPAQUE, marked(Op.XOR, word, mask), attr=Crossing.REVEAL)

    def _cut(self, value: HeldWord, access: Access) -> HeldWord:
        """Without the bits above those that are stored, which would otherwise lose their mask."""
        if isinstance(value, Node):
            return value
        value = value if isinstance(value, Unmasked) else self._gates.masks.newest(value)
        kept = (1 << 8 * access.size) - 1
        return self._gates.linear(Op.AND, value, kept) if _ones(value) & ~kept else value

    def _load(self, base: Node, index: Node, access: Access, taint: Taint) -> Node:
        return self._builder.append(Op.LOAD, U32, (base, index), access._replace(taint=taint))

    def _place(self, pointer: SharedPointer, index: Node) -> tuple[Node, Node]:
        if index.op is Op.CONST:
            return pointer.base, self._builder.const(U32, pointer.offset + index.value)
        return self.address(pointer), index

    def _mask_place(self, pointer: SharedPointer, index: Node) -> tuple[Node, Node]:
        base, apart = pointer.base, pointer.apart
        if apart.op is Op.CONST:
            return self._place(replace(pointer, offset=pointer.offset + apart.value), index)
        if index.op is Op.CONST and not index.value and not pointer.offset:
            return base, apart
        if (base, apart) not in self._mask_bases:
            self._mask_bases[base, apart] = self._builder.binary(Op.ADD, base, apart)
        return self._place(replace(pointer, base=self._mask_bases[base, apart]), index)


def _ones(value: Hidden) -> int:
    """The bits that any of its parts may have set."""
    if isinstance(value, Blended):
        return _ones(value.stored) | _ones(value.plain)
    return value.word.ones | (value.mask.ones if isinstance(value, Stored) else 0)
