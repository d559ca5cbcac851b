"""Runs the like parts of rolled rounds one at a time, for 8-bit processors.

A state that fits the registers stays there, as a queue. A wider one lies in memory, and a table
says where each part finds its words. Its results take their places, so no word is moved.
"""

from collections.abc import Sequence

from ...ir.builder import Builder
from ...ir.nodes import (
    BYTE,
    Access,
    Data,
    Function,
    Node,
    Op,
    Region,
    Type,
)
from ...ir.taint import PUBLIC
from ..loops.state_in_memory import StateInMemory, pure_rounds
from .column_loops import ByteMachine
from .part_queue import is_one_layer, run_in_queue
from .parts import PartRoute, RoundPart, like_parts, run_each_part, shortest_route

# In operations on bytes. All are judgements.
_LEAST_WORK = 3  # of a part, for each byte that it takes; with less, moving them takes most time
_SAVING_IN_QUEUE = 3  # for each byte of the state; two moves of it are the price
_SAVING_IN_MEMORY = 64  # the table, the frame and the addressing take about as much
_BESIDE_A_QUEUE = 10  # registers, for pointers, counters and a part's own values


def loop_over_parts(function: Function, builder: Builder, machine: ByteMachine) -> Function:
    return _PartLooper(function, builder, machine).run(function)


def _saving(parts: Sequence[RoundPart]) -> int:
    """The operations on bytes that a loop saves, or 0 if it would be too slow."""
    work = sum(node.type.size for node in parts[0].members)
    taken = sum(word.type.size for word in parts[0].inputs)
    return work * (len(parts) - 1) if work >= _LEAST_WORK * taken else 0


def _table(route: PartRoute, word: Type) -> list[int]:
    """For each visit, the offsets of its words, and then that of the next visit's record."""
    count, length = len(route.visits), len(route.heirs) + 1
    return [
        entry
        for at, visit in enumerate(route.visits, 1)
        for entry in (*(cell * word.size for cell in visit), at % count * length)
    ]


class _PartLooper(StateInMemory):
    def __init__(self, function: Function, builder: Builder, machine: ByteMachine) -> None:
        super().__init__(function, builder, machine.address, machine.size)
        self.registers = machine.registers

    def region(self, old: Region) -> None:
        parts = like_parts(old, body) if (body := pure_rounds(old)) else None
        if not parts or len({word.type for word in (*old.params, *parts[0].outputs)}) > 1:
            return super().region(old)
        word, saving = old.params[0].type, _saving(parts)
        state_bytes = word.size * len(old.params)
        if state_bytes + _BESIDE_A_QUEUE <= self.registers:
            if is_one_layer(old, parts) and saving >= _SAVING_IN_QUEUE * state_bytes:
                return self.in_queue(old, parts)
        elif saving >= _SAVING_IN_MEMORY:
            route = shortest_route(old, parts, self.homes(old))
            if max(_table(route, word)) <= BYTE.mask:
                with self.in_memory(old, route.ends, len(old.params)) as state:
                    return self.rounds(old, parts, route, state)
        return super().region(old)

    def in_queue(self, old: Region, parts: Sequence[RoundPart]) -> None:
        results = run_in_queue(self.builder, old, parts, [self.image(init) for init in old.inits])
        self.images.update(zip(old.results, results, strict=True))

    def rounds(
        self, old: Region, parts: Sequence[RoundPart], route: PartRoute, state: Node
    ) -> None:
        builder, word = self.builder, old.params[0].type
        loop = builder.open([builder.const(BYTE, 0)], [BYTE.mask])
        table = Data(BYTE.bits, tuple(_table(route, word)))
        *offsets, following = self.record(table, loop.params[0], route)
        pointers, words = [], []
        for offset in offsets:
            pointers.append(self.beyond(state, offset))
            words.append(self.load(pointers[-1], [0], word))
        for output, at in zip(run_each_part(builder, old, parts, words), route.heirs, strict=True):
            self.store(pointers[at], [0], output)
        builder.close(loop, [following], trips=(old.trips or 0) * len(parts))

    def record(self, table: Data, at: Node, route: PartRoute) -> list[Node]:
        builder, access = self.builder, Access(1, table=table, taint=PUBLIC)
        base = self.beyond(builder.leaf(Op.TABLE, self.address, table), at)
        fields = (builder.const(self.size, field) for field in range(len(route.heirs) + 1))
        return [builder.load(BYTE, base, field, access) for field in fields]

    def beyond(self, base: Node, offset: Node) -> Node:
        return self.builder.binary(Op.ADD, base, self.builder.make(Op.RESIZE, self.size, [offset]))
