"""Writes a setter's straight code, and the parts that both kinds of loop share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ...ir.builder import Builder, ByteRef, bytes_of, words_of
from ...ir.nodes import BYTE, U32, Access, Function, Node, Op, Region, Type, post_order
from ...ir.rewriter import Rewriter, prune
from ...ir.taint import PUBLIC
from ...target.features import Features
from .assemble import assemble
from .records import ColumnByte, ReadSlot, RecordArray, RecordField, TermColumn
from .terms import KEY_WORD, Formula, SlotBytes, TermByte

_NEAR = 32  # a store within so many of its own size from its pointer has a short form

ColumnBytes = Mapping[TermColumn, Sequence[ByteRef]]
"""The value of each column's term in one trip of a loop, lowest byte first."""


class SetterSetting(NamedTuple):
    """What a setter is written for."""

    key_words: list[Node]  # the params of the key schedule
    order: str  # of the bytes in a key word
    address: Type
    size: Type
    features: Features | None  # None for a language, which has no registers
    constants: Builder  # holds the rows of the EARLY leaves in loops
    compact: bool = False

    @property
    def word(self) -> Type:
        return self.key_words[0].type

    @property
    def in_words(self) -> bool:
        return self.features is not None and self.features.register == U32

    @property
    def loads_words(self) -> bool:
        """Whether one load brings a whole register of the key, which may be misaligned."""
        return self.in_words and self.features is not None and not self.features.aligned

    @property
    def lanes(self) -> int:
        """How many key words share a register, where several do."""
        return max(U32.size // self.word.size, 1) if self.in_words else 1


class SetterWriter:
    """Makes a function of the key structure and the key."""

    def __init__(self, setting: SetterSetting) -> None:
        self.setting, self.word = setting, setting.word
        self.builder = builder = Builder(schedule=setting.constants)
        self.structure, self.key = (builder.param(setting.address, PUBLIC) for _ in range(2))
        self.out, self.out_offset = self.structure, 0  # a pointer, and where it is in the structure
        self.held: dict[int, Sequence[ByteRef]] = {}  # the key words that a loop left in registers
        self.copier = Rewriter(builder)

    def finish(self) -> Function:
        return prune(self.builder.finish())

    def fill(self, slots: Sequence[ReadSlot]) -> None:
        """Fill the slots one by one."""
        for (offset, size, value), selection in slots:
            made = self._selected(selection) if selection else self._copied(value)
            gap = self._gap_to(offset)
            self._store(self.out, gap, made, size)

    def _gap_to(self, offset: int) -> int:
        """How far `offset` lies past `out`, which goes back to the start if it is too far on."""
        if offset < self.out_offset:
            self.out, self.out_offset = self.structure, 0
        return offset - self.out_offset

    def _selected(self, selection: SlotBytes) -> Node:
        terms = {part.term for part in selection.parts if isinstance(part, TermByte)}
        plain = {term.position for term in terms if term.formula == KEY_WORD and not term.op}
        together = self._together(plain)

        def byte(part: TermByte | int) -> ByteRef:
            if isinstance(part, int):
                return (self.builder.const(BYTE, part), 0) if part else None
            formula, position, op, constant = part.term
            value = self.apply(formula, self._key_word(position, together))
            return self.builder.binary(op, value, constant) if op else value, part.byte

        return assemble(self.builder, list(map(byte, selection.parts)), selection.finish)

    def _together(self, positions: set[int]) -> bool:
        """Whether these key words are several, and one load brings them all."""
        groups = {position // self.setting.lanes for position in positions}
        return self.setting.loads_words and len(positions) > len(groups) == 1

    def _copied(self, value: Node) -> Node:
        images = self.copier.images
        if not images:
            images.update((p, self._key_word(at)) for at, p in enumerate(self.setting.key_words))
        for node in post_order(value, lambda node: node.args, images):
            self.copier.image(node)
        return self.copier.image(value)

    def _key_word(self, position: int, with_neighbours: bool = False) -> Node:
        if position in self.held:
            return self.builder.shuffle(self.word, self.held[position])
        if with_neighbours:
            group, lane = divmod(position, self.setting.lanes)
            return self.builder.shuffle(self.word, self.lanes_of(self.load_group(group))[lane])
        return self.load_word(self.key, self.size(position * self.word.size))

    def load_word(self, base: Node, offset: Node) -> Node:
        loaded = self.builder.load(self.word, base, offset, Access(self.word.size, stable=True))
        return words_of(self.builder, self.word, bytes_of([loaded]), self.setting.order)[0]

    def load_group(self, group: int) -> Node:
        """A register of neighbouring key words. Lanes past the key's end are zero."""
        lanes, builder = self.setting.lanes, self.builder
        type = Type(self.word.bits * lanes)
        positions = range(len(self.setting.key_words))[group * lanes :][:lanes]
        if len(positions) < lanes:
            data = bytes_of([self._key_word(position) for position in positions])
            return builder.shuffle(type, [*data, *[None] * (type.size - len(data))])
        access = Access(type.size, stable=True)
        loaded = builder.load(type, self.key, self.size(group * type.size), access)
        words = words_of(builder, self.word, bytes_of([loaded]), self.setting.order)
        return builder.shuffle(type, bytes_of(words))

    def lanes_of(self, register: Node) -> list[list[ByteRef]]:
        data, size = bytes_of([register]), self.word.size
        return [data[at : at + size] for at in range(0, len(data), size)]

    def apply(self, formula: Formula, word: Node) -> Node:
        if formula.op is Op.PARAM:
            return word
        if formula.op is Op.CONST:
            assert isinstance(formula.attr, int)
            return self.builder.const(word.type, formula.attr)
        args = [self.apply(arg, word) for arg in formula.args]
        return self.builder.make(formula.op, word.type, args, formula.attr)

    def size(self, value: int) -> Node:
        return self.builder.const(self.setting.size, value)

    def each_trip(self, type: Type, values: Sequence[int]) -> Node:
        """The leaf that has these values in turn."""
        return self.builder.early([self.setting.constants.const(type, value) for value in values])

    def open_loop(self, array: RecordArray, carried: Sequence[Node]) -> Region:
        """Start the loop over an array. Its last param is the pointer to the records."""
        gap = self._gap_to(array.start)
        if not all(gap + field.offset < _NEAR * field.size for field in array.fields):
            self.out = self.builder.binary(Op.ADD, self.out, self.size(gap))
            self.out_offset = array.start
        return self.builder.open([*carried, self.out])

    def store_field(
        self, loop: Region, array: RecordArray, field: RecordField, columns: ColumnBytes
    ) -> None:
        def byte(part: ColumnByte | tuple[int, ...]) -> ByteRef:
            if isinstance(part, ColumnByte):
                return columns[part.column][part.byte]
            return (self.each_trip(BYTE, part), 0) if any(part) else None

        value = assemble(self.builder, list(map(byte, field.parts)), field.finish)
        self._store(
            loop.params[-1], array.start - self.out_offset + field.offset, value, field.size
        )

    def close_loop(self, loop: Region, array: RecordArray, nexts: Sequence[Node]) -> list[Node]:
        advanced = self.builder.binary(Op.ADD, loop.params[-1], self.size(array.stride))
        *results, self.out = self.builder.close(loop, [*nexts, advanced], trips=array.trips)
        self.out_offset += array.trips * array.stride
        return results

    def _store(self, base: Node, offset: int, value: Node, size: int) -> None:
        self.builder.store(base, self.size(offset), value, Access(size, native=True))
