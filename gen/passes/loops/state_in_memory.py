"""Moves the state of rolled rounds to memory, for loops that work on a part of it at a time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ...ir.builder import Builder
from ...ir.nodes import (
    COMMUTATIVE,
    NOWHERE,
    Access,
    Buffer,
    Function,
    Node,
    Op,
    Region,
    Type,
    is_pure,
    nodes,
)
from ...ir.rewriter import Rewriter
from ...ir.uses import use_counts


def pure_rounds(loop: Region) -> list[Node]:
    """The body, if the loop is rolled rounds that only compute. Otherwise nothing."""
    body = [each for each in loop.body if isinstance(each, Node) and is_pure(each)]
    return body if loop.trips and not loop.again and body == loop.body else []


class StateInMemory(Rewriter):
    def __init__(self, function: Function, builder: Builder, address: Type, size: Type) -> None:
        super().__init__(builder)
        self.address, self.size = address, size
        self.uses = use_counts(function)
        self.position = {node: at for at, node in enumerate(nodes(function.body))}
        self.readers: dict[Node, list[Node]] = defaultdict(list)
        for node in self.position:
            for arg in node.args:
                self.readers[arg].append(node)
        self.summed: dict[Node, Node] = {}  # the sums of a feed-forward, which are made in memory

    def translate(self, node: Node) -> Node:
        return self.summed.get(node) or super().translate(node)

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

    @contextmanager
    def in_memory(self, old: Region, ends: Mapping[Node, int], cells: int) -> Iterator[Node]:
        """Give a buffer with the params in their homes, to leave the results in their `ends`."""
        word, inits = old.params[0].type, dict(zip(old.params, old.inits, strict=True))
        homes = self.homes(old)
        state, start = (self.buffer(name, word.size * cells) for name in ("parts", "start"))
        sums = self.feed_forward({homes[param]: inits[param] for param in homes}, ends)
        self.builder.origin = NOWHERE
        for param, home in homes.items():
            self.store(state, [home], self.image(inits[param]))
        for home in homes.values() if sums else ():
            self.store(start, [home], self.load(state, [home], word))
        yield state
        self.builder.origin = NOWHERE
        if sums:
            self.add_start(sums[0], state, start, range(len(homes)))
        for result, cell in ends.items():
            loaded = self.load(state, [cell], word)
            self.images[result] = self.builder.binary(Op.AND, loaded, result.ones)
            self.summed |= {self.readers[result][0]: loaded} if sums else {}

    def feed_forward(self, starts: dict[int, Node], ends: Mapping[Node, int]) -> list[Node]:
        """The operations that join each result with the word that began in its cell, if all do."""
        sums = [reader for result in ends for reader in self.readers[result]]
        is_each_joined = len(sums) == len(ends) and all(
            set(total.args) == {result, starts.get(cell)} and total.op is sums[0].op
            for total, (result, cell) in zip(sums, ends.items(), strict=True)
        )
        is_all_use = all(self.uses[result] == 1 for result in ends)
        return sums if is_each_joined and is_all_use and sums[0].op in COMMUTATIVE else []

    def add_start(self, like: Node, state: Node, start: Node, cells: Sequence[int]) -> None:
        loop = self.builder.open([])
        terms = [self.load(buffer, cells, like.type) for buffer in (state, start)]
        self.store(state, cells, self.builder.copy(like, terms))
        self.builder.close(loop, [], trips=len(cells))

    def buffer(self, name: str, size: int) -> Node:
        return self.builder.leaf(Op.BUFFER, self.address, Buffer(name, size))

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
