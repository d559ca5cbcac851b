"""Runs the like parts of rolled rounds one at a time, for 8-bit processors.

A state that fits the registers stays there, as a queue. A wider one lies in memory, and a table
says where each part finds its words. Its results take their places, so no word is moved.
"""

from collections import defaultdict
from collections.abc import Sequence

from ...ir.builder import Builder
from ...ir.nodes import (
    BYTE,
    COMMUTATIVE,
    NOWHERE,
    Access,
    Buffer,
    Data,
    Function,
    Node,
    Op,
    Region,
    Type,
    is_pure,
    nodes,
)
from ...ir.rewriter import Rewriter
from ...ir.taint import PUBLIC
from ...ir.uses import use_counts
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


class _PartLooper(Rewriter):
    def __init__(self, function: Function, builder: Builder, machine: ByteMachine) -> None:
        super().__init__(builder)
        self.address, self.size, self.registers = machine.address, machine.size, machine.registers
        self.uses = use_counts(function)
        self.position = {node: at for at, node in enumerate(nodes(function.body))}
        self.readers: dict[Node, list[Node]] = defaultdict(list)
        for node in self.position:
            for arg in node.args:
                self.readers[arg].append(node)
        self.summed: dict[Node, Node] = {}  # the sums of a feed-forward, which are made in memory

    def translate(self, node: Node) -> Node:
        return self.summed.get(node) or super().translate(node)

    def region(self, old: Region) -> None:
        body = [each for each in old.body if isinstance(each, Node) and is_pure(each)]
        is_rounds = old.trips and not old.again and body and body == old.body
        parts = like_parts(old, body) if is_rounds else None
        if not parts or len({word.type for word in (*old.params, *parts[0].outputs)}) > 1:
            return super().region(old)
        word, saving = old.params[0].type, _saving(parts)
        state_bytes = word.size * len(old.params)
        if state_bytes + _BESIDE_A_QUEUE <= self.registers:
            if is_one_layer(old, parts) and saving >= _SAVING_IN_QUEUE * state_bytes:
                return self.in_queue(old, parts)
        elif saving >= _SAVING_IN_MEMORY:
            homes = self.homes(old)
            route = shortest_route(old, parts, homes)
            if max(_table(route, word)) <= BYTE.mask:
                return self.in_memory(old, parts, homes, route)
        return super().region(old)

    def in_queue(self, old: Region, parts: Sequence[RoundPart]) -> None:
        results = run_in_queue(self.builder, old, parts, [self.image(init) for init in old.inits])
        self.images.update(zip(old.results, results, strict=True))

    def homes(self, loop: Region) -> dict[Node, int]:
        """Number the params in the order of their making, or else of their use after the loop."""
        if all(init in self.position for init in loop.inits):
            ranks = [self.position[init] for init in loop.inits]
        else:
            ranks = [
                min(map(self.position.__getitem__, self.readers[r]), default=0)
                for r in loop.results
            ]
        order = sorted(range(len(ranks)), key=ranks.__getitem__)
        return {loop.params[at]: home for home, at in enumerate(order)}

    def in_memory(
        self, old: Region, parts: Sequence[RoundPart], homes: dict[Node, int], route: PartRoute
    ) -> None:
        word, inits = old.params[0].type, dict(zip(old.params, old.inits, strict=True))
        state, start = (self.buffer(name, word.size * len(homes)) for name in ("parts", "start"))
        sums = self.feed_forward({homes[param]: inits[param] for param in homes}, route)
        self.builder.origin = NOWHERE
        for param, home in homes.items():
            self.store(state, [home], self.image(inits[param]))
        for home in homes.values() if sums else ():
            self.store(start, [home], self.load(state, [home], word))
        self.rounds(old, parts, route, state)
        self.builder.origin = NOWHERE
        if sums:
            self.add_start(sums[0], state, start, range(len(homes)))
        for result, cell in route.ends.items():
            loaded = self.load(state, [cell], word)
            self.images[result] = self.builder.binary(Op.AND, loaded, result.ones)
            self.summed |= {self.readers[result][0]: loaded} if sums else {}

    def feed_forward(self, starts: dict[int, Node], route: PartRoute) -> list[Node]:
        """The operations that join each result with the word that began in its cell, if all do."""
        sums = [reader for result in route.ends for reader in self.readers[result]]
        is_each_joined = len(sums) == len(route.ends) and all(
            set(total.args) == {result, starts[cell]} and total.op is sums[0].op
            for total, (result, cell) in zip(sums, route.ends.items(), strict=True)
        )
        is_all_use = all(self.uses[result] == 1 for result in route.ends)
        return sums if is_each_joined and is_all_use and sums[0].op in COMMUTATIVE else []

    def add_start(self, like: Node, state: Node, start: Node, cells: Sequence[int]) -> None:
        loop = self.builder.open([])
        terms = [self.load(buffer, cells, like.type) for buffer in (state, start)]
        self.store(state, cells, self.builder.copy(like, terms))
        self.builder.close(loop, [], trips=len(cells))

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

    def buffer(self, name: str, size: int) -> Node:
        return self.builder.leaf(Op.BUFFER, self.address, Buffer(name, size))

    def beyond(self, base: Node, offset: Node) -> Node:
        return self.builder.binary(Op.ADD, base, self.builder.make(Op.RESIZE, self.size, [offset]))

    def offset(self, cells: Sequence[int], word: Type) -> Node:
        """That of one cell, or of one for each trip."""
        return self.builder.early([self.builder.const(self.size, at * word.size) for at in cells])

    def load(self, base: Node, cells: Sequence[int], word: Type) -> Node:
        return self.builder.load(
            word, base, self.offset(cells, word), Access(word.size, native=True)
        )

    def store(self, base: Node, cells: Sequence[int], value: Node) -> None:
        access = Access(value.type.size, native=True)
        self.builder.store(base, self.offset(cells, value.type), value, access)
