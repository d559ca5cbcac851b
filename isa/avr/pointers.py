"""Gives each access X or Z, and keeps track of where those point and of the table's page.

A base address moves on as it is used, so that accesses in order cost nothing for addressing.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...gen.backend.machine import Block, Form, Instr, Item, Routine, Value, instructions
from ...gen.ir.nodes import Data, Op
from . import instructions as a
from .devices import Device
from .pairs import paired

Base = tuple[Value, ...]
_ADD = a.subtract_constant(2)
_LOOK_AHEAD = 16  # accesses; it bounds the time that placing a pointer takes


class _Moved(NamedTuple):
    """A base, plus `offset`."""

    halves: Base
    offset: int = 0


class _Flash(NamedTuple):
    """How a function reads its tables in flash."""

    is_far: bool  # through RAMPZ
    changes_banks: bool


def assign_pointers(routine: Routine, device: Device) -> None:
    tables = [
        i.immediates[1] for i in instructions(routine.body) if i.form in (a.LOAD_AT, a.LOOK_UP)
    ]
    far = {table.home for table in tables if table and table.in_flash and device.has_elpm}
    is_one_bank = len(far) == 1 and all(map(_is_in_one_bank, far))
    _PointerWalk(routine.body, {}, _Flash(bool(far), bool(far) and not is_one_bank)).rewrite()
    if is_one_bank:  # it is set once, since every callee restores RAMPZ
        routine.body.insert(0, Instr(a.BANK, [Value()], [], tuple(far)))


def _is_in_one_bank(table: Data) -> bool:
    return table.home.alignment >= table.home.size


def _offset(instr: Instr) -> int:
    if instr.form is not _ADD:
        return int(instr.immediates[0])
    return -int.from_bytes(bytes(instr.immediates), "little", signed=True)


def _in_flash(instr: Instr) -> bool:
    return instr.form is not _ADD and bool(instr.immediates[1] and instr.immediates[1].in_flash)


class _PointerWalk:
    def __init__(
        self, body: list[Item], moved: dict[Base, _Moved], flash: _Flash, loops: bool = False
    ) -> None:
        self.body, self.moved, self.flash, self.loops = body, dict(moved), flash, loops
        self.done: list[Item] = []
        self.page: tuple[Data, Value] | None = None
        self.banked: Base = ()  # the address in flash whose bank RAMPZ holds
        self.to_come: dict[Base, list[Instr]] = defaultdict(list)
        places: dict[Base, list[int]] = defaultdict(list)
        self.taken: dict[str, list[int]] = {"Z": [], "X": []}
        for at, item in enumerate(body):
            if isinstance(item, Instr) and item.form in (a.LOAD_AT, a.STORE_AT, _ADD):
                self.to_come[tuple(item.uses[:2])].insert(0, item)
            if isinstance(item, Block) or item.form is _ADD:
                continue
            if item.form is a.LOOK_UP or (item.form is a.LOAD_AT and _in_flash(item)):
                self.taken["Z"].append(at)
            elif item.form in (a.LOAD_AT, a.STORE_AT):
                places[tuple(item.uses[:2])].append(at)
        self.walks_flash = loops and any(
            isinstance(item, Instr) and item.form is a.LOAD_AT and _in_flash(item) for item in body
        )
        # Moving one of these on would only make a second copy of it.
        self.added_to = {
            value
            for block in body
            if isinstance(block, Block)
            for instr in instructions(block.body)
            if instr.form is a.wide_sum(Op.WIDE_ADD, 2)
            for value in instr.uses
        }
        busiest = sorted(places, key=lambda base: -len(places[base]))
        self.pointer = {base: self.choose(places[base]) for base in busiest}

    def choose(self, places: Sequence[int]) -> str:
        """The pointer that is set least often: after other bases, or, in X's case, to jump."""
        offsets = [_offset(item) for at in places if isinstance(item := self.body[at], Instr)]
        jumps = sum(abs(later - earlier) > 1 for earlier, later in itertools.pairwise(offsets))

        def settings(pointer: str) -> int:
            interruptions = sum(places[0] < at < places[-1] for at in self.taken[pointer])
            between_trips = self.loops and len(self.taken[pointer]) > interruptions
            if self.walks_flash and len(places) == 1:  # leave Z to the walk
                return pointer == "Z"
            return interruptions + between_trips + jumps * (pointer == "X")

        pointer = min(self.taken, key=settings)
        self.taken[pointer] += places
        return pointer

    def rewrite(self) -> None:
        for item in self.body:
            if isinstance(item, Block):
                _PointerWalk(item.body, self.moved, self.flash, bool(item.again)).rewrite()
                self.done.append(item)
                self.page, self.banked = None, ()
            elif item.form in (a.LOAD_AT, a.STORE_AT):
                self.access(item)
            elif item.form is a.LOOK_UP:
                self.look_up(item)
            elif item.form is _ADD:
                self.to_come[tuple(item.uses)].pop()
                self.move(item, self.where(tuple(item.uses)), _offset(item), tuple(item.defs))
            else:
                self.done.append(item)
                if item.form.clobbers:
                    self.page = None
        self.body[:] = self.done

    def emit(self, like: Instr, form: Form, defs: Base, uses: Base, *immediates: Any) -> None:
        assert form.accepts(*immediates)
        new = replace(like, form=form, defs=list(defs), uses=list(uses), immediates=immediates)
        self.done.append(new)

    def where(self, base: Base) -> _Moved:
        return self.moved.get(base) or _Moved(base)

    def move(self, like: Instr, now: _Moved, offset: int, halves: Base) -> _Moved:
        if offset == now.offset:
            self.emit(like, a.ALIAS_PAIR, halves, now.halves)
        else:
            amount = (now.offset - offset) % 65536
            self.emit(like, _ADD, halves, now.halves, *amount.to_bytes(2, "little"))
        return _Moved(halves, offset)

    def verb(self, instr: Instr) -> str:
        if _in_flash(instr):
            return "elpm" if self.flash.is_far else "lpm"
        return "st" if instr.form is a.STORE_AT else "ld"

    def access(self, instr: Instr) -> None:
        base, data, verb = tuple(instr.uses[:2]), tuple(instr.uses[2:]), self.verb(instr)
        pointer = "Z" if _in_flash(instr) else self.pointer[base]
        self.to_come[base].pop()
        following = [_offset(each) for each in self.to_come[base][:-_LOOK_AHEAD:-1]]
        offset, now, defs = _offset(instr), self.where(base), tuple(instr.defs)
        reach = a.DISPLACEMENT if pointer == "Z" and not _in_flash(instr) else 0
        if pointer == "Z":
            self.page = None
        if offset == now.offset - 1 and not _in_flash(instr):
            step = -1
        else:
            if not 0 <= offset - now.offset <= reach:
                start = min(at for at in (offset, *following) if offset - at <= reach)
                now = self.moved[base] = self.move(instr, now, start, _new_pair())
            may_move = base[0] not in self.added_to
            onwards = following and ((min(following) > offset and may_move) or not reach)
            step = int(offset == now.offset and bool(onwards) and following[0] > offset)
        if _in_flash(instr) and self.banked != now.halves:
            self.choose_bank(instr, now.halves)
        if step:
            self.moved[base] = after = _Moved(_new_pair(), now.offset + step)
            self.banked = after.halves if _in_flash(instr) else self.banked  # Z+ carries into it
            self.emit(instr, a.access(verb, pointer, step), after.halves + defs, now.halves + data)
        else:
            distance = [offset - now.offset] if offset != now.offset else []
            form = a.access(verb, pointer, 0, bool(distance))
            self.emit(instr, form, defs, now.halves + data, *distance)

    def choose_bank(self, read: Instr, address: Base) -> None:
        table, self.banked = read.immediates[1], address
        if self.flash.changes_banks and _is_in_one_bank(table):
            self.emit(read, a.BANK, (Value(),), (), table)
        elif self.flash.changes_banks:
            self.emit(read, a.BANK_OF_Z, (Value(),), address, table, table.size - 1)

    def look_up(self, instr: Instr) -> None:
        offset, table = instr.immediates
        index = tuple(instr.uses)
        if not self.page or self.page[0] != table:
            self.page = table, Value("page")
            if table.in_flash:
                self.choose_bank(instr, ())
            self.emit(instr, a.ADDRESS_BYTE[1], self.page[1:], (), table, offset)
        if table.alignment < 256:
            index, bare = (Value(),), index
            self.emit(instr, a.ADD_LOW_ADDRESS, index, bare, table, offset)
        self.emit(instr, a.access(self.verb(instr), "Z"), tuple(instr.defs), index + self.page[1:])


def _new_pair() -> Base:
    return paired([Value("pointer"), Value("pointer")])
