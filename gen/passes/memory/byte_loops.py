"""Makes loops of work on single bytes, for short code on a core that is clumsy with them.

Without an instruction that picks a byte out of a word or puts one in, it takes up to six to move a
byte through a table. Memory does the picking for nothing: the words are stored, a loop moves the
bytes in the order that a list gives, and the new words are loaded.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.nodes import (
    BYTE,
    KNOWN_EARLY,
    U32,
    Access,
    Buffer,
    Condition,
    Data,
    Function,
    Node,
    Op,
    Region,
    Relation,
    Statement,
    Type,
    is_pure,
    post_order,
    regions,
)
from ...ir.rewriter import Rewriter
from ...ir.taint import PUBLIC

# With fewer words, the loop and its list are about as long as the straight code.
_FEWEST_LOOKED_UP, _FEWEST_MOVED = 2, 4
_MOST_WORDS = 256 // U32.size  # of sources, since an entry of the list is one byte
_FARTHEST = 1024  # statements that a layer spans, which bounds the time of the search
_WORD, _BYTE = Access(U32.size, native=True), Access(1, native=True)


class _Gathered(NamedTuple):
    """A word whose every byte is a byte of another word, perhaps after a look-up."""

    word: Node
    table: Data | None
    picks: tuple[tuple[Node, int], ...]


def loop_over_bytes(function: Function, builder: Builder, address: Type, size: Type) -> Function:
    bodies = [function.body, *(region.body for region in regions(function.body))]
    layers = [layer for body in bodies for layer in _layers(body)]
    return _ByteLoopWriter(builder, layers, address, size).run(function) if layers else function


def _gathered(word: Statement) -> _Gathered | None:
    if isinstance(word, Region) or (word.op, word.type) != (Op.SHUFFLE, U32):
        return None
    picks = [(word.args[pick[0]], pick[1]) for pick in word.picks if pick]
    tables = {byte.table if _looks_up_byte(byte) else None for byte, _ in picks}
    if len(picks) < U32.size or len(tables) > 1:
        return None
    if table := tables.pop():
        indices = (byte.args[0] for byte, _ in picks)
        picks = [(index.args[0], pick[1]) for index in indices for pick in index.picks if pick]
    elif len(word.args) < U32.size:  # shifts and masks move several bytes at once
        return None
    are_words = all(source.type == U32 and source.op not in KNOWN_EARLY for source, _ in picks)
    return _Gathered(word, table, tuple(picks)) if are_words else None


def _looks_up_byte(node: Node) -> bool:
    """Whether it reads a table of bytes, at an index that is a whole byte of some word."""
    if (node.op, node.type) != (Op.LOOKUP, BYTE) or len(node.args) > 1:
        return False
    index = node.args[0]
    is_picked = (index.op, index.type) == (Op.SHUFFLE, BYTE) and all(index.picks)
    return is_picked and (node.table.bits, node.table.size) == (BYTE.bits, BYTE.mask + 1)


def _layers(body: Sequence[Statement]) -> list[list[_Gathered]]:
    """The groups of words that one loop can make, at the place of the first."""
    waiting = {each.word: each for each in map(_gathered, body) if each}
    layers = []
    for at, first in enumerate(body):
        if isinstance(first, Node) and first in waiting:
            layer = _layer(body[at : at + _FARTHEST], waiting)
            fewest = _FEWEST_LOOKED_UP if layer[0].table else _FEWEST_MOVED
            if len(layer) >= fewest and len(_sources(layer)) <= _MOST_WORDS:
                layers.append(layer)
    return layers


def _layer(body: Sequence[Statement], waiting: dict[Node, _Gathered]) -> list[_Gathered]:
    """Takes from `waiting` the first statement, and all like it whose sources can precede it."""
    layer: list[_Gathered] = []
    late: set[Node] = set()
    for node in body:
        if isinstance(node, Region):
            break
        is_late = not is_pure(node) or not late.isdisjoint(node.args)
        if node in waiting and not is_late and (not layer or waiting[node].table == layer[0].table):
            layer.append(waiting.pop(node))
            is_late = True
        if is_late or node in waiting:
            late.add(node)
    return layer


def _sources(layer: Sequence[_Gathered]) -> list[Node]:
    return list(dict.fromkeys(source for each in layer for source, _ in each.picks))


class _ByteLoopWriter(Rewriter):
    """The buffer holds the new words and then their sources, so one pointer marks both."""

    def __init__(
        self, builder: Builder, layers: Sequence[list[_Gathered]], address: Type, size: Type
    ) -> None:
        super().__init__(builder)
        self.layers = {each.word: layer for layer in layers for each in layer}
        self.address, self.size = address, size
        words = max(len(layer) + len(_sources(layer)) for layer in layers)
        self.buffer = builder.leaf(Op.BUFFER, address, Buffer("bytes", words * U32.size))

    def translate(self, node: Node) -> Node:
        if node in self.layers and node not in self.images:
            self.write_layer(self.layers[node])
        return self.images[node] if node in self.layers else super().translate(node)

    def write_layer(self, layer: Sequence[_Gathered]) -> None:
        builder, sources = self.builder, _sources(layer)
        for at, source in enumerate(sources, len(layer)):
            for node in post_order(source, lambda node: node.args, self.images):
                self.images[node] = self.translate(node)  # it may stand later in the body
            builder.store(self.buffer, self.at(at * U32.size), self.images[source], _WORD)
        picks = (pick for each in layer for pick in each.picks)
        order = tuple(sources.index(source) * U32.size + byte for source, byte in picks)
        self.write_loop(Data(BYTE.bits, order), layer[0].table)
        for at, each in enumerate(layer):
            self.images[each.word] = builder.load(U32, self.buffer, self.at(at * U32.size), _WORD)

    def write_loop(self, order: Data, table: Data | None) -> None:
        builder, zero, one = self.builder, self.at(0), self.at(1)
        middle = builder.binary(Op.ADD, self.buffer, self.at(order.size))
        loop = builder.open([self.buffer, builder.leaf(Op.TABLE, self.address, order)])
        to, entry = loop.params
        listed = Access(1, stable=True, native=True, table=order, taint=PUBLIC)
        place = builder.load(self.size, entry, zero, listed)
        byte = builder.load(BYTE, middle, place, _BYTE)
        builder.store(to, zero, builder.unary(Op.LOOKUP, byte, table) if table else byte, _BYTE)
        nexts = [builder.binary(Op.ADD, pointer, one) for pointer in loop.params]
        builder.close(loop, nexts, again=Condition(to, Relation.NE, middle), trips=order.size)

    def at(self, offset: int) -> Node:
        return self.builder.const(self.size, offset)
