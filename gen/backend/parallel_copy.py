"""Orders copies that must seem to happen at once."""

from collections.abc import Callable, Mapping, Sequence

from .machine import Copy, Location, Slot


def parallel_copy(
    wanted: Mapping[Location, Location],
    registers: Sequence[int],
    new_slot: Callable[[], Slot],
    paired: bool = False,
) -> list[Copy]:
    """Give each key of `wanted` what its value holds now. Other registers may serve as scratch."""
    pending = {to: source for to, source in wanted.items() if to != source}
    settled: set[Location] = {to for to in wanted if to not in pending}
    copies: list[Copy] = []

    def scratch() -> int | None:
        busy = settled | set(pending.values())
        return next((register for register in registers if register not in busy), None)

    def copy(to: Location, source: Location) -> None:
        if isinstance(to, int) or isinstance(source, int):
            copies.append(Copy(to, source))
        elif (through := scratch()) is not None:
            copies.extend((Copy(through, source), Copy(to, through)))
        else:
            through, saved = registers[0], new_slot()
            copies.extend((Copy(saved, through), Copy(through, source)))
            copies.extend((Copy(to, through), Copy(through, saved)))

    def set_aside(blocked: Location, aside: Location) -> None:
        copy(aside, blocked)
        pending.update({to: aside for to, source in pending.items() if source == blocked})

    def set_pair_aside(even: int) -> bool:
        """Sets two registers aside, so that cycles that run side by side move a pair at a time."""
        free = set(registers) - settled - set(pending.values())
        spare = next((r for r in registers if r % 2 == 0 and {r, r + 1} <= free), None)
        if spare is None or not {even, even + 1} <= set(pending):
            return False
        set_aside(even, spare)
        set_aside(even + 1, spare + 1)
        return True

    while pending:
        sources = set(pending.values())
        # Stores go first, since they free registers.
        ready = [to for to in pending if to not in sources]
        if ready:
            to = min(ready, key=lambda to: (isinstance(to, int), isinstance(pending[to], Slot)))
            copy(to, pending[to])
            del pending[to]
            settled.add(to)
        else:  # only cycles are left: set one value aside
            blocked, free = next(iter(pending)), scratch()
            if not (paired and isinstance(blocked, int) and set_pair_aside(blocked & ~1)):
                set_aside(blocked, new_slot() if free is None else free)
    return copies
