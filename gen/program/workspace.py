"""Holds byte strings of a fixed size while a function is written: in registers, or in memory.

A string is a list of cells, each of which says where one byte is. So joining and cutting strings
costs nothing, and bytes move only when an operation needs them somewhere else.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ..ir.builder import ByteRef, bytes_of
from ..ir.nodes import BYTE, Access, Node, Op, Type
from .byte_routines import ByteRoutines
from .program import Operand, Program
from .routines import RELEASE, LocalRoutines

# In accesses. Past these a call is shorter than straight code, or hardly slower.
_MOST_FOR_SIZE, _MOST_BESIDE_CHEAP_ROUNDS, _MOST_FOR_SPEED = 3, 4, 16
_LOADS_TOGETHER = 4


class Habits(NamedTuple):
    """How a module's functions treat strings."""

    in_registers: bool  # straight code works on them; otherwise shared loops do, in memory
    word_bytes: int  # the widest access to aligned memory
    alignment: int  # of our own memory
    is_native: bool  # aligned accesses may use the machine's byte order, which is little-endian
    moves_words: bool  # a word at any address costs no more than an aligned one
    is_vetted: bool = False  # a protection stores the output, and keeps one copy of the rounds
    shuns_byte_loops: bool = False  # even for size, since they would cost as much as the rounds

    @property
    def most_straight(self) -> int:
        """How many accesses a string may take in straight code."""
        if self.in_registers:
            return _MOST_FOR_SPEED
        return _MOST_BESIDE_CHEAP_ROUNDS if self.shuns_byte_loops else _MOST_FOR_SIZE


@dataclass(frozen=True, eq=False)
class Area:
    """Some memory. Only if it `is_scratch` may it be overwritten once its contents are dead."""

    address: Node
    size: int
    is_aligned: bool = True
    is_scratch: bool = False
    is_stable: bool = False  # nothing writes it during the call

    def cells(self, start: int = 0, size: int | None = None) -> "Held":
        return [
            InArea(self, at) for at in range(start, self.size if size is None else start + size)
        ]


class InArea(NamedTuple):
    area: Area
    offset: int


ByteCell = int | tuple[Node, int] | InArea
"""A constant, one byte of a value, or a byte in memory."""

Held = list[ByteCell]


def start_of(held: Sequence[ByteCell]) -> InArea | None:
    """Where the string begins, if all of it lies in order in one area."""
    first = held[0]
    is_one_run = isinstance(first, InArea) and held == first.area.cells(first.offset, len(held))
    return first if isinstance(first, InArea) and is_one_run else None


def in_values(refs: Sequence[ByteRef]) -> Held:
    return [_cell(ref) for ref in refs]


def _cell(ref: ByteRef) -> ByteCell:
    if ref is None:
        return 0
    return ref[0].value >> 8 * ref[1] & 255 if ref[0].op is Op.CONST else ref


class Workspace:
    """The strings of one function.

    Memory is reused once no string in `live` lies in it. Those that one operation reads or makes
    are `pinned` as well, until its caller clears that list.

    A cell is counted once for each string in either that has it. An operation may overwrite its
    operand just if no count is left when the operand's own is taken away. So an operand must be
    listed once for this use: if it is in neither, another string's cells may pass for its own.

    Nothing here knows of regions. A string that is made or moved in a conditional one must not be
    used after it, unless it was stored in memory that was chosen before.
    """

    def __init__(self, program: Program, habits: Habits, routines: LocalRoutines) -> None:
        self.program, self.habits, self.routines = program, habits, routines
        self.bytes = ByteRoutines(program, routines, habits.moves_words)
        self.live: dict[Hashable, Held] = {}
        self.pinned: list[Held] = []
        self.scratch: list[Area] = []

    def address(self, held: Held) -> Node:
        """The address of a string that lies in one run."""
        start = start_of(held)
        assert start
        return self.program.compute(Op.ADD, start.area.address, start.offset)

    def fresh(self, size: int) -> Held:
        """Room for a string, aligned."""
        busy = {cell.area for cell in self._busy() if isinstance(cell, InArea)}
        free = [area for area in self.scratch if area.size >= size and area not in busy]
        if not free:
            rounded = size + -size % self.habits.alignment
            address = self.program.buffer(f"string{len(self.scratch)}", rounded)
            free.append(Area(address, rounded, is_scratch=True))
            self.scratch += free
        return self._pin(min(free, key=lambda area: area.size).cells(0, size))

    def gathered(self, held: Held, aligned: bool = True) -> Held:
        """The string in one run of memory, to be read."""
        start = start_of(held)
        return held if start and (not aligned or self._is_aligned(start)) else self.writable(held)

    def writable(self, held: Held) -> Held:
        """The string in one aligned run of memory, which the caller may overwrite."""
        target = self.reusable(held) or self.fresh(len(held))
        self.store(target, held)
        return target

    def reusable(self, held: Held) -> Held | None:
        """A run of scratch memory that has some of the string in place, and nothing else alive."""
        starts = Counter(
            InArea(cell.area, cell.offset - at)
            for at, cell in enumerate(held)
            if isinstance(cell, InArea) and cell.area.is_scratch
        )
        others = self._busy() - Counter(held)
        for start, _ in starts.most_common():
            target = start.area.cells(start.offset, len(held))
            fits = start.offset >= 0 and start.offset + len(held) <= start.area.size
            is_free = not any(cell in others for cell in target) and not _crosses(target, held)
            if fits and is_free and self._is_aligned(start):
                return self._pin(target)
        return None

    def copied(self, held: Held) -> Held:
        """The string in a place of its own."""
        if self.habits.in_registers and not self.is_long(len(held)):
            return in_values(self.registers(held))
        target = self.fresh(len(held))
        self.store(target, held)
        return target

    def store(self, target: Held, held: Held) -> None:
        """Put a string into one run of memory."""
        if _crosses(target, held):
            self.pinned += [target, held]
            held = self.copied(held)
        is_left = [to != cell for to, cell in zip(target, held, strict=True)]
        runs = [span for span in _runs(held) if is_left[span.start]]
        called = [span for span in runs if self._needs_call(target[span], held[span])]
        # For size, memory is copied run by run: to merge it into words takes more code.
        copied = [s for s in runs if s not in called and isinstance(held[s.start], InArea)]
        copied = [] if self.habits.in_registers else copied
        for span in (*called, *copied):
            is_left[span] = [False] * len(held[span])
        for span in (*_where(is_left), *copied):  # before the calls, which would spill values
            self._store_straight(target[span], held[span])
        for span in called:
            self._store_by_call(target[span], held[span])

    def deliver(self, out: Node, held: Held) -> None:
        """Put a string into one of the caller's buffers."""
        if self.habits.is_vetted:
            self.deliver_bytes(out, self.address(self.gathered(held, aligned=False)), len(held))
        else:
            self.store(Area(out, len(held), is_aligned=False).cells(), held)

    def deliver_bytes(self, out: Operand, source: Operand, count: Operand) -> None:
        if self.habits.is_vetted:
            self.program.call(RELEASE, out, source, count)
        else:
            self.bytes.copy(out, source, count)

    def registers(self, held: Held) -> list[ByteRef]:
        """The bytes of a string, loaded if need be."""
        refs: list[ByteRef] = []
        for span in _runs(held):
            first, run = held[span.start], held[span]
            if isinstance(first, InArea):
                pieces = self._pieces(first, len(run))
                refs += bytes_of([self._load(first.area, at, type) for at, type in pieces])
            else:
                refs += map(self._reference, run)
        return refs

    def word(self, type: Type, refs: Sequence[ByteRef]) -> Node:
        """The little-endian word of these bytes."""
        return self.program.builder.shuffle(type, refs)

    def bitwise(self, op: Op, a: Held, b: Held) -> Held:
        """The XOR, AND or OR of two strings. Where a constant decides it, nothing is computed."""
        decided = [_decided(op, *pair) for pair in zip(a, b, strict=True)]
        result = [0 if cell is None else cell for cell in decided]
        open_places = [cell is None for cell in decided]
        if self.habits.in_registers:  # a word is no dearer than a part of one
            size = self.program.setting.access_bytes
            open_places = [any(open_places[at - at % size :][:size]) for at in range(len(a))]
        for span in _where(open_places):
            result[span] = self._pin(self._computed(op, a[span], b[span]))
        return result

    def _computed(self, op: Op, a: Held, b: Held) -> Held:
        fits_registers = self.habits.in_registers and len(a) <= _MOST_FOR_SPEED * 4
        if fits_registers or not self.is_long(len(a)):
            lefts, rights = self.registers(a), self.registers(b)
            words = [
                self.program.compute(
                    op, *(self.word(type, each[at:][: type.size]) for each in (lefts, rights))
                )
                for at, type in self.program.pieces(len(a))
            ]
            return in_values(bytes_of(words))
        a, b = self.gathered(a, aligned=False), self.gathered(b, aligned=False)
        target = self.reusable(a) or self.reusable(b) or self.fresh(len(a))
        self.bytes.combine(op, self.address(target), self.address(a), self.address(b), len(a))
        return target

    def _busy(self) -> Counter[ByteCell]:
        return Counter(cell for held in (*self.live.values(), *self.pinned) for cell in held)

    def _pin(self, held: Held) -> Held:
        """Pin the cells that are not pinned yet, so that each string counts once."""
        taken = {cell for each in self.pinned for cell in each}
        self.pinned.append([cell for cell in held if cell not in taken])
        return held

    def _is_aligned(self, start: InArea) -> bool:
        return start.area.is_aligned and not start.offset % self.habits.alignment

    def is_long(self, size: int) -> bool:
        return size > self.habits.most_straight * self.habits.word_bytes

    def _needs_call(self, target: Held, run: Held) -> bool:
        to, source = target[0], run[0]
        if self.habits.in_registers or not (isinstance(to, InArea) and isinstance(source, InArea)):
            return isinstance(source, int | InArea) and self.is_long(len(run))
        stores, loads = ([t for _, t in self._pieces(each, len(run))] for each in (to, source))
        return (len(stores) if stores == loads else len(run)) > self.habits.most_straight

    def _store_by_call(self, target: Held, run: Held) -> None:
        if isinstance(run[0], InArea):
            self.bytes.copy(self.address(target), self.address(run), len(run))
        elif run[0] == 0:
            self.bytes.zero(self.address(target), len(run))
        else:
            constants = bytes(cell for cell in run if isinstance(cell, int))
            self.program.copy_table(self.address(target), constants)

    def _store_straight(self, target: Held, held: Held) -> None:
        start = start_of(target)
        assert start
        pieces = self._pieces(start, len(held))
        for first in range(0, len(pieces), _LOADS_TOGETHER):
            group = pieces[first : first + _LOADS_TOGETHER]
            begin, end = group[0][0], group[-1][0] + group[-1][1].size
            refs = self.registers(held[begin - start.offset : end - start.offset])
            for at, type in group:
                value = self.word(type, refs[at - begin :][: type.size])
                self.program.store(start.area.address, at, value, self._is_native(start.area))

    def _pieces(self, start: InArea, size: int) -> list[tuple[int, Type]]:
        """The accesses that cover a run, each with its offset in the area."""
        if not start.area.is_aligned:
            return [(start.offset + at, type) for at, type in self.program.pieces(size)]
        pieces, at, end = [], start.offset, start.offset + size
        while at < end:
            width = self.habits.word_bytes
            while at % width or at + width > end:
                width //= 2
            pieces.append((at, Type(8 * width)))
            at += width
        return pieces

    def _is_native(self, area: Area) -> bool:
        return area.is_aligned and self.habits.is_native

    def _load(self, area: Area, offset: int, type: Type) -> Node:
        access = Access(type.size, stable=area.is_stable, native=self._is_native(area))
        return self.program.builder.load(type, area.address, self.program.node(offset), access)

    def _reference(self, cell: ByteCell) -> ByteRef:
        if isinstance(cell, int):
            return (self.program.node(cell, BYTE), 0) if cell else None
        assert not isinstance(cell, InArea)
        return cell


def _decided(op: Op, a: ByteCell, b: ByteCell) -> ByteCell | None:
    if isinstance(a, int) and isinstance(b, int):
        return {Op.XOR: a ^ b, Op.AND: a & b, Op.OR: a | b}[op]
    constant, other = (a, b) if isinstance(a, int) else (b, a)
    if constant == (255 if op is Op.AND else 0):
        return other
    return constant if constant == {Op.AND: 0, Op.OR: 255}.get(op) else None


def _crosses(target: Held, held: Held) -> bool:
    """Whether filling `target` would overwrite a byte of the string that belongs elsewhere."""
    return not set(target).isdisjoint(c for to, c in zip(target, held, strict=True) if c != to)


def _runs(held: Held) -> Iterator[slice]:
    """Cut a string into runs: of neighbours in memory, of zeros, of constants or of values."""

    def kind(at: int) -> object:
        cell = held[at]
        if isinstance(cell, InArea):
            return cell.area, cell.offset - at
        return bool(cell) if isinstance(cell, int) else None

    for _, group in groupby(range(len(held)), kind):
        places = list(group)
        yield slice(places[0], places[-1] + 1)


def _where(flags: Sequence[bool]) -> Iterator[slice]:
    for flag, group in groupby(range(len(flags)), flags.__getitem__):
        if flag and (places := list(group)):
            yield slice(places[0], places[-1] + 1)
