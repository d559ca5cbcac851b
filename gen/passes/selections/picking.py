"""A loop that loads each key word from memory, at an offset that it counts or reads."""

from collections.abc import Iterator

from ...ir.builder import ByteRef, bytes_of
from ...ir.nodes import BYTE, Node, Op, Type
from .motion import CountedBits, counted_bits, even_step
from .records import RecordArray, TermColumn
from .shift_register import ShiftRegister, shift_register
from .writer import SetterWriter

_FEWEST_COUNTED = 12  # trips; a shorter table takes less flash than a counter's code
_FEWEST_SHIFTED = 32  # likewise, for a shift register's


class PickingLoop:
    """Fills any array. Tables cost flash, so counters replace them where they can.

    If it `may_shift`, so do shift registers, which are slower than a table of constants.
    """

    def __init__(self, array: RecordArray, word: Type, may_shift: bool = False) -> None:
        self.array, self.word = array, word
        self.counted = {column: self._counted(column) for column in array.columns}
        self.starts: dict[tuple[Type, int], int] = {}  # columns share a counter with their step
        for type, step, start in self._counters():
            self.starts.setdefault((type, step), start)
        self.registers: dict[TermColumn, ShiftRegister] = {}
        for column in array.columns if may_shift and array.trips >= _FEWEST_SHIFTED else ():
            is_tabled = column.operations and self._constant_step(column) is None
            if is_tabled and (register := shift_register(column.constants)):
                self.registers[column] = register

    def _offsets(self, column: TermColumn) -> list[int]:
        return [position * self.word.size for position in column.positions]

    def _counted(self, column: TermColumn) -> list[CountedBits]:
        offsets = self._offsets(column)
        if len(offsets) < _FEWEST_COUNTED or even_step(offsets) is not None:
            return []
        return counted_bits(offsets) or []

    def _constant_step(self, column: TermColumn) -> int | None:
        return even_step(column.constants, self.word.mask)

    def _counters(self) -> Iterator[tuple[Type, int, int]]:
        for column, counted in self.counted.items():
            yield from ((BYTE, bits.step, bits.start) for bits in counted)
            if step := self._constant_step(column):
                yield self.word, step, column.constants[0]

    def write(self, writer: SetterWriter) -> None:
        builder, array = writer.builder, self.array
        inits = [builder.const(type, start) for (type, _), start in self.starts.items()]
        inits += [builder.const(self.word, column.constants[0]) for column in self.registers]
        writer.held = {}  # it would keep registers from the loop
        loop = writer.open_loop(array, inits)
        self.counters = dict(zip(self.starts, loop.params, strict=False))
        self.states = dict(zip(self.registers, loop.params[len(self.starts) : -1], strict=True))
        values: dict[TermColumn, list[ByteRef]] = {}
        for field in array.fields:
            for column in field.columns:
                values[column] = values.get(column) or bytes_of([self._term(writer, column)])
            writer.store_field(loop, array, field, values)
        nexts = [builder.binary(Op.ADD, now, step) for (_, step), now in self.counters.items()]
        nexts += [
            self.registers[each].write_step(builder, now) for each, now in self.states.items()
        ]
        writer.close_loop(loop, array, nexts)

    def _counter(self, writer: SetterWriter, type: Type, step: int, start: int) -> Node:
        ahead = start - self.starts[type, step]
        return writer.builder.binary(Op.ADD, self.counters[type, step], ahead)

    def _term(self, writer: SetterWriter, column: TermColumn) -> Node:
        value = writer.apply(column.formula, self._key_word(writer, column))
        for op in column.operations:
            if step := self._constant_step(column):
                constant = self._counter(writer, self.word, step, column.constants[0])
            elif column in self.states:
                constant = self.states[column]
            else:
                constant = writer.each_trip(self.word, column.constants)
            value = writer.builder.binary(op, value, constant)
        return value

    def _key_word(self, writer: SetterWriter, column: TermColumn) -> Node:
        builder, size, offsets = writer.builder, writer.setting.size, self._offsets(column)
        if even_step(offsets) is not None:
            return writer.load_word(writer.key, writer.each_trip(size, offsets))
        if not self.counted[column]:
            return self._load_at(writer, writer.each_trip(size, offsets), 0)
        offset, fixed = builder.const(BYTE, 0), offsets[0]
        for start, step, shift, mask in self.counted[column]:
            shifted = builder.unary(Op.SHR, self._counter(writer, BYTE, step, start), shift)
            offset = builder.binary(Op.OR, offset, builder.binary(Op.AND, shifted, mask))
            fixed &= ~mask
        return self._load_at(writer, builder.make(Op.RESIZE, size, [offset]), fixed)

    def _load_at(self, writer: SetterWriter, offset: Node, fixed: int) -> Node:
        if not fixed and (self.word == BYTE or writer.setting.loads_words):
            return writer.load_word(writer.key, offset)
        # One address serves all the loads, where a word takes several.
        address = writer.builder.binary(Op.ADD, writer.key, offset)
        return writer.load_word(address, writer.size(fixed))
