"""The allocator's state: which value each register and stack slot holds."""

import heapq
from collections.abc import Collection, Iterable, Mapping
from functools import partial

from .liveness import Liveness
from .machine import Copy, Location, NeedsFrame, Registers, Slot, Value
from .parallel_copy import parallel_copy


class RegisterFile:
    """The registers and slots at one point of the code.

    A value is stored at most once, right where it is born, so later evictions are free.
    """

    def __init__(self, registers: Registers, life: Liveness) -> None:
        self.banks, self.paired, self.life = registers.banks, registers.paired, life
        self.now, self.has_frame = 0, registers.has_frame
        self.holder: dict[int, Value] = {}
        self.last_holder: dict[int, Value] = {}
        self.register: dict[Value, int] = {}
        self.slot: dict[Value, Slot] = {}
        self.stores: dict[Value, Copy] = {}  # with the register of its birth as the source
        self.heirs: dict[Value, Slot] = {}  # the slot in which a loop will want the value
        self._birth_register: dict[Value, int] = {}
        self._busy_until: dict[Slot, int] = {}
        self._slots: list[Slot] = []

    def bind(self, value: Value, register: int) -> None:
        self.release(value)
        self.holder[register], self.register[value] = value, register
        self.last_holder[register] = value
        self._birth_register.setdefault(value, register)

    def release(self, value: Value) -> None:
        if value in self.register:
            del self.holder[self.register.pop(value)]

    def release_dead(self, values: Iterable[Value]) -> None:
        for value in list(values):
            if self.life.last_use(value) <= self.now:
                self.release(value)

    def reset(self, registers: Mapping[Value, int]) -> None:
        self.holder, self.register = {}, {}
        for value, register in registers.items():
            self.bind(value, register)

    def location(self, value: Value) -> Location:
        return self.register[value] if value in self.register else self.slot[value]

    def free(self, bank: int, locked: Collection[int] = ()) -> list[int]:
        return [r for r in self.banks[bank] if r not in self.holder and r not in locked]

    def new_slot(self, bank: int) -> Slot:
        if not self.has_frame:
            raise NeedsFrame
        self._slots.append(Slot(self.now, self.now, bank=bank))
        return self._slots[-1]

    def lodge(self, value: Value, slot: Slot) -> None:
        """Record that `slot` holds `value` all its life."""
        self.slot[value] = slot
        self._busy_until[slot] = max(self.life.last_use(value), self._busy_until.get(slot, 0))
        slot.start = min(slot.start, self.life.born[value])
        slot.end = max(slot.end, self.life.last_use(value))

    def is_vacant(self, slot: Slot, position: int) -> bool:
        return self._busy_until[slot] <= position

    def spill(self, value: Value) -> None:
        if value not in self.slot:
            slot = self.heirs.get(value)
            if not slot or not self.is_vacant(slot, self.life.born[value]):
                slot = self.new_slot(value.bank)
            self.lodge(value, slot)
            self.stores[value] = Copy(slot, self._birth_register[value])

    def needed_last(self, registers: Iterable[int]) -> Value:
        """The value to evict, by Belady's rule: the one whose next use is farthest."""
        return max(
            (self.holder[register] for register in registers),
            key=lambda value: (self.life.next_use(value, self.now), value in self.slot),
        )

    def evict(self, value: Value) -> int:
        """Sends a value to the stack, and returns the register that it held."""
        register = self.register[value]
        self.spill(value)
        self.release(value)
        return register

    def arrange(self, wanted: Mapping[Location, Value]) -> list[Copy]:
        """Copies that put these values in these places. Any other register may be overwritten."""
        copies = []
        for bank, registers in enumerate(self.banks):
            sources = {
                to: to if self.slot.get(value) is to else self.location(value)
                for to, value in wanted.items()
                if value.bank == bank
            }
            copies += parallel_copy(sources, registers, partial(self.new_slot, bank), self.paired)
        return copies

    def number_slots(self) -> tuple[int, ...]:
        """Let slots whose lives do not meet share a place; return how many each bank takes."""
        banks = range(len(self.banks))
        return tuple(_number([s for s in self._slots if s.bank == bank]) for bank in banks)


def _number(slots: Iterable[Slot]) -> int:
    free: list[int] = []
    active: list[tuple[int, int]] = []
    for slot in sorted(slots, key=lambda slot: slot.start):
        while active and active[0][0] < slot.start:
            heapq.heappush(free, heapq.heappop(active)[1])
        slot.number = heapq.heappop(free) if free else len(active)
        heapq.heappush(active, (slot.end, slot.number))
    return len(free) + len(active)
