"""Orders copies that must seem to happen at once."""

from collections.abc import Callable, Mapping, Sequence

from roundsmith.gen.backend.machine import Copy, Location, Slot


def parallel_copy(
    wanted: Mapping[Location, Location],
    registers: Sequence[int],
    new_slot: Callable[[], Slot],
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
            aside = new_slot() if free is None else free
            copy(aside, blocked)
            pending.update({to: aside for to, source in pending.items() if source == blocked})
    return copies
