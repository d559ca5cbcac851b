"""A loop that keeps the key in registers, adds its constants in lanes, and turns it each trip."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...ir.builder import ByteRef, bytes_of
from ...ir.nodes import BITWISE, Node, Op, Region, Type
from .assemble import assemble_together
from .motion import successors
from .records import RecordArray, TermColumn
from .writer import SetterWriter

_MOST_REGISTERS = 8  # of key words; more would spill

KeyRegisters = Mapping[int, Node]
"""The registers that hold key words, by their number. A place is one lane of them."""


class _LaneOperation(NamedTuple):
    """One operation on a register of key words, and the column that each of its lanes serves."""

    op: Op
    register: int
    columns: dict[int, TermColumn]


def turning_loops(array: RecordArray, lanes: int) -> Iterator["TurningLoop"]:
    """The likely ones. They are short only if words that share a slot start in one register."""
    if not successors(array.columns):
        return
    for ordered in (array, array.backward()):
        following = successors(ordered.columns) or {}
        if 0 < len({position // lanes for position in following}) <= _MOST_REGISTERS:
            yield TurningLoop(ordered, following, lanes, turns_first=False)
            if set(following) == set(following.values()):
                yield TurningLoop(ordered, following, lanes, turns_first=True)


class TurningLoop:
    """Fills an array in which each record picks the words `following` the last one's.

    A loop that `turns_first` starts from the key as one trip would leave it.
    """

    def __init__(
        self, array: RecordArray, following: Mapping[int, int], lanes: int, turns_first: bool
    ) -> None:
        self.array, self.following, self.lanes = array, following, lanes
        self.turns_first = turns_first
        self.numbers = sorted({at // lanes for pair in following.items() for at in pair})
        self.places = [place for number in self.numbers for place in self._places(number)]
        self.turning = [
            number
            for number in self.numbers
            if any(self._after(1, place) != place for place in self._places(number))
        ]
        start = {self._after(turns_first, place): place for place in self.places}
        self.place_of = {column: start[column.positions[0]] for column in array.columns}

    def write(self, writer: SetterWriter) -> None:
        registers = {number: writer.load_group(number) for number in self.numbers}
        inits = [registers[number] for number in self.turning]
        inits = self._turned(writer, registers) if self.turns_first else inits
        loop = writer.open_loop(self.array, inits)
        registers.update(zip(self.turning, loop.params, strict=False))
        self._store_record(writer, loop, registers)
        results = writer.close_loop(loop, self.array, self._turned(writer, registers))
        registers.update(zip(self.turning, results, strict=True))
        turns, words = self.array.trips + self.turns_first, self._words(writer, registers)
        writer.held = {self._after(turns, place): word for place, word in words.items()}

    def _places(self, number: int) -> range:
        return range(number * self.lanes, (number + 1) * self.lanes)

    def _after(self, turns: int, place: int) -> int:
        """The position of the key word that is in this place after so many turns."""
        for _ in range(turns):
            place = self.following.get(place, place)
        return place

    def _words(self, writer: SetterWriter, registers: KeyRegisters) -> dict[int, Sequence[ByteRef]]:
        lanes = (lane for number in self.numbers for lane in writer.lanes_of(registers[number]))
        return dict(zip(self.places, lanes, strict=True))

    def _turned(self, writer: SetterWriter, registers: KeyRegisters) -> list[Node]:
        words = self._words(writer, registers)
        turned = [
            [byte for place in self._places(number) for byte in words[self._after(1, place)]]
            for number in self.turning
        ]
        return assemble_together(writer.builder, turned)

    def _store_record(self, writer: SetterWriter, loop: Region, registers: KeyRegisters) -> None:
        """Each operation waits for the first slot that needs it, which keeps few values alive."""
        words, waiting = self._words(writer, registers), self._operations()
        values = {column: words[place] for column, place in self.place_of.items()}
        for field in self.array.fields:
            for due in [each for each in waiting if set(each.columns.values()) & {*field.columns}]:
                waiting.remove(due)
                made = writer.lanes_of(self._perform(writer, due, registers[due.register]))
                values.update((column, made[lane]) for lane, column in due.columns.items())
            writer.store_field(loop, self.array, field, values)

    def _operations(self) -> list[_LaneOperation]:
        """A word that a record picks twice is in two of them."""
        found: list[_LaneOperation] = []
        for column, place in self.place_of.items():
            number, lane = divmod(place, self.lanes)
            for op in column.operations:
                alike = (each.columns for each in found if (each.op, each.register) == (op, number))
                if free := [columns for columns in alike if lane not in columns]:
                    free[0][lane] = column
                else:
                    found.append(_LaneOperation(op, number, {lane: column}))
        return found

    def _perform(self, writer: SetterWriter, operation: _LaneOperation, register: Node) -> Node:
        builder, bits, (op, _, columns) = writer.builder, writer.word.bits, operation
        type = register.type if op in BITWISE else Type(bits, self.lanes)
        constants = [
            sum(column.constants[trip] << bits * lane for lane, column in columns.items())
            for trip in range(self.array.trips)
        ]
        in_lanes = builder.shuffle(type, bytes_of([register]))
        made = builder.binary(op, in_lanes, writer.each_trip(type, constants))
        # A rotation that moved into the operation would want a second, rotated table.
        return builder.opaque(made, "unrotated")
