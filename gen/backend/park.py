"""Parks spilled values in registers that little else than a move can name.

A move is quicker than a store or a load. The slots that are used most for the time that they are
held go first, and a register that must be saved is used only if it repays that.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from .lifetimes import Lifetimes, LiveInterval, reads, writes
from .machine import Allocated, Code, Copy, Location, Parking, Placed, PlacedBlock, Slot, steps

_UNKNOWN_TRIPS = 8  # assumed of a loop whose count is not known


def park_spills(allocated: Allocated, registers: Sequence[Parking]) -> Allocated:
    """Works in place, on a processor with one bank. The slots that stay are numbered afresh."""
    _delay_stores(allocated.code)
    uses = Counter[Slot]()
    for slot, weight in _slot_uses(allocated.code, 1):
        uses[slot] += weight
    life, parked = Lifetimes(allocated.code), dict[Location, int]()

    def density(slot: Slot) -> float:
        return uses[slot] / (1 + sum(end - start for start, end in life.stretches[slot]))

    waiting = sorted(uses, key=density, reverse=True)
    for register, cycles in registers:
        taken = _fitting(waiting, life, life.stretches[register])
        if sum(uses[slot] for slot in taken) > cycles:
            parked |= dict.fromkeys(taken, register)
            waiting = [slot for slot in waiting if slot not in parked]
    for copy in (step for step in steps(allocated.code) if isinstance(step, Copy)):
        copy.to, copy.source = parked.get(copy.to, copy.to), parked.get(copy.source, copy.source)
    return allocated._replace(slots=(_renumber(waiting, uses),))


def _delay_stores(code: Code) -> None:
    """Moves each store down to where its register is needed, so that its slot is held less long."""
    ordered: Code = []
    waiting: list[Copy] = []
    for entry in code:
        if isinstance(entry, PlacedBlock):
            _delay_stores(entry.body)
        due = [store for store in waiting if _must_precede(store, entry)]
        ordered += due
        waiting = [store for store in waiting if store not in due]
        if isinstance(entry, Copy) and isinstance(entry.to, Slot):
            waiting.append(entry)
        else:
            ordered.append(entry)
    code[:] = ordered + waiting


def _must_precede(store: Copy, entry: Copy | Placed | PlacedBlock) -> bool:
    if isinstance(entry, PlacedBlock):
        return True
    if isinstance(entry, Placed) and (entry.instr.form.fences or entry.instr.form.returns):
        return True
    assert isinstance(store.to, Slot)
    slots = (at.number for at in (*reads(entry), *writes(entry)) if isinstance(at, Slot))
    return store.source in writes(entry) or store.to.number in slots


def _slot_uses(code: Code, weight: int) -> Iterator[tuple[Slot, int]]:
    for entry in code:
        if isinstance(entry, PlacedBlock):
            trips = entry.block.trips or (_UNKNOWN_TRIPS if entry.again else 1)
            yield from _slot_uses([*entry.body, *entry.edge], weight * trips)
        elif isinstance(entry, Copy):
            ends = (entry.to, entry.source)
            yield from ((at, weight) for at in ends if isinstance(at, Slot) and not at.incoming)


def _fitting(slots: list[Slot], life: Lifetimes, clobbered: list[LiveInterval]) -> list[Slot]:
    """The slots that can share one register, taken greedily in their order."""
    busy, taken = bytearray(len(life.position) + 1), []
    for position, _ in clobbered:
        busy[position] = 1
    for slot in slots:
        stretches = [(max(start, 0), end + 1) for start, end in life.stretches[slot]]
        if all(busy.find(1, start, stop) < 0 for start, stop in stretches):
            taken.append(slot)
            for start, stop in stretches:
                busy[start:stop] = b"\1" * (stop - start)
    return taken


def _renumber(slots: list[Slot], uses: Counter[Slot]) -> int:
    """Closes the gaps, with the busiest places lowest, where an offset reaches them best."""
    by_number = Counter[int]()
    for slot in slots:
        by_number[slot.number] += uses[slot]
    numbers = {old: new for new, (old, _) in enumerate(by_number.most_common())}
    for slot in slots:
        slot.number = numbers[slot.number]
    return len(numbers)
