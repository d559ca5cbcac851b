"""The scheduler for in-order cores: while an instruction waits for an operand, a later one goes.

The given order is taken to be frugal with registers. Nothing moves up if that would spill.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence

from .machine import Block, Instr, Item, Value, operands

_LOOK_AHEAD = 64  # instructions; it bounds the time that scheduling takes


def hide_latency(body: list[Item], bank: int, registers: int, ends: Sequence[Value] = ()) -> None:
    """Reorders `body` in place.

    `registers` are those of `bank` that no form claims for its results.
    """
    later, ordered = set(ends), list[list[Item]]()
    runs = [list(run) for _, run in itertools.groupby(body, _is_barrier)]
    for run in reversed(runs):
        for block in (item for item in run if isinstance(item, Block)):
            hide_latency(block.body, bank, registers, block.nexts)
        plain = [item for item in run if isinstance(item, Instr) and not _is_barrier(item)]
        is_worth_it = any(value.bank == bank for instr in plain for value in instr.defs)
        ordered.append([*_Scheduler(plain, bank, registers, later).run()] if is_worth_it else run)
        later.update(value for item in run for value in operands(item))
    body[:] = [item for run in reversed(ordered) for item in run]


def _is_barrier(item: Item) -> bool:
    return isinstance(item, Block) or bool(item.form.operand_registers)


class _Scheduler:
    def __init__(self, run: list[Instr], bank: int, registers: int, later: set[Value]) -> None:
        self.pending, self.registers = run, registers
        self.after: dict[Instr, list[Instr]] = defaultdict(list)
        self.readers = Counter(value for instr in run for value in set(instr.uses))
        makers = {value: instr for instr in run for value in instr.defs}
        apart = {value for instr in run if any(instr.form.def_choices) for value in instr.defs}
        self.counted = {v for v in (*makers, *self.readers) if v.bank == bank and v not in apart}
        self.readers.update(
            value for value in self.counted if value in later or not self.readers[value]
        )
        self.link(makers)
        # After each instruction. A value from outside may be needed again, by the next trip.
        live = sum(value not in makers for value in self.counted)
        left, self.pressure = self.readers.copy(), list[int]()
        for instr in run:
            live += self.growth(instr, left)
            left.subtract(set(instr.uses))
            self.pressure.append(live)

    def link(self, makers: dict[Value, Instr]) -> None:
        """Records which instructions wait for which.

        Besides its operands, each waits for memory, and for registers that its form claims.
        """
        memory: list[Instr] = []  # the last pinned instruction, and the loads since
        window: list[Instr] = []  # those that read the claimed registers
        for instr in self.pending:
            self.after[instr] += [makers[value] for value in instr.uses if value in makers]
            if instr.form.pinned:
                self.after[instr] += memory
                memory = [instr]
            elif instr.form.loads and not instr.form.tied:
                self.after[instr] += [each for each in memory[:1] if each.form.pinned]
                memory.append(instr)
            if any(instr.form.def_choices):
                self.after[instr] += window
                window = []
            elif any(v in makers and any(makers[v].form.def_choices) for v in instr.uses):
                window.append(instr)

    def growth(self, instr: Instr, readers: Counter[Value]) -> int:
        freed = sum(value in self.counted and readers[value] == 1 for value in set(instr.uses))
        return sum(value in self.counted for value in instr.defs) - freed

    def run(self) -> list[Instr]:
        issued: dict[Instr, int] = {}
        available: dict[Value, int] = defaultdict(int)
        now = written = 0

        def start(instr: Instr) -> int:
            """Give the cycle at which an instruction can start.

            Results are written in order, so a quick instruction also waits for a slow one.
            """
            in_order = written - instr.form.latency if instr.defs else 0
            return max(now, in_order, *(available[value] for value in instr.uses))

        while self.pending:
            best, soonest, crowd = 0, (1 << 30, 0), 0
            for at, instr in enumerate(self.pending[:_LOOK_AHEAD]):
                if all(each in issued for each in self.after[instr]):
                    # A load goes as early as it may. Of the rest, quick ones go while they can.
                    ready = start(instr) - instr.form.loads, instr.form.latency
                    if ready < soonest and self.fits(instr, at, crowd):
                        best, soonest = at, ready
                crowd = max(crowd, self.pressure[at])
            instr = self.pending.pop(best)
            del self.pressure[best]
            growth = self.growth(instr, self.readers)
            self.pressure[:best] = [live + growth for live in self.pressure[:best]]
            self.readers.subtract(set(instr.uses))
            issued[instr] = now = start(instr)
            written = now + instr.form.latency
            available.update(dict.fromkeys(instr.defs, now + instr.form.latency))
            available.update(
                dict.fromkeys(instr.defs[: instr.form.loads * instr.form.tied], now + 2)
            )
            now += instr.form.cycles
        return list(issued)

    def fits(self, instr: Instr, at: int, crowd: int) -> bool:
        growth = self.growth(instr, self.readers)
        return not at or growth <= 0 or crowd + growth <= self.registers
