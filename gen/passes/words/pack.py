"""Runs several words of a block, and several blocks, in the lanes of one value."""

import itertools
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ...ir.builder import Builder, ByteRef, Folding, bytes_of
from ...ir.nodes import COMMUTATIVE, LEAVES, Function, Node, Op, Region, Statement, Type, nodes
from ...ir.rewriter import prune
from .symmetry import Classes, adds_a_key, alike_but_for_keys, alike_words

_NOT_IN_LANES = frozenset({Op.LOOKUP, Op.MUL, Op.ROR_BY, Op.ROL_BY})

Bundle = tuple[Node, ...]
FixedKeys = Mapping[int, Mapping[Node, int]]
"""For the blocks that run under a known key: the values of its schedule."""


class Packing(NamedTuple):
    within: int = 1  # words of one block in a value
    across: int = 1  # blocks in a value
    groups: int = 1  # sets of such values, interleaved so that they share their round keys
    blocks_apart: bool = False  # each block has a stretch of its own, so a rotation exchanges them

    @property
    def blocks(self) -> int:
        return self.across * self.groups


class Packer:
    """Packs one kernel. The result takes and gives the words of each block in turn.

    With `strays`, a word that alone gets a key or a constant may leave its register for that.
    """

    def __init__(self, kernel: Function, schedule: Builder, strays: bool = False) -> None:
        self.kernel, self.schedule, self.strays = kernel, schedule, strays
        body = list(nodes(kernel.body))
        self._widest = max(node.type.bits for node in (*kernel.params, *body))
        self._needs_one_lane = any(node.op in _NOT_IN_LANES for node in body)

    @cached_property
    def _classes(self) -> Classes:
        classes = alike_words(self.kernel)
        are_paired = not any(len(each) % 2 for each in classes)
        return classes if are_paired or not self.strays else alike_but_for_keys(self.kernel)

    def allows(self, packing: Packing, register_bits: int) -> bool:
        lanes = packing.within * packing.across
        if lanes > 1 and (self._needs_one_lane or self._widest * lanes > register_bits):
            return False
        return packing.within == 1 or all(
            not len(each) % packing.within or (self.strays and adds_a_key(each[0]))
            for each in self._classes
        )

    def pack(self, packing: Packing, fixed_keys: FixedKeys | None = None) -> Function:
        """The packed kernel, for a packing that `allows` has accepted."""
        if packing == Packing():
            return self.kernel
        builder = Builder(Folding.STRUCTURE, self.schedule)
        self._align_operands(packing.within)
        bundles = self._bundles(packing.within)
        return _Packed(builder, packing, bundles, fixed_keys or {}).run(self.kernel)

    def _align_operands(self, width: int) -> None:
        """Swap operands that commute, in place, until alike words have theirs in one order."""
        classes = self._classes if width > 1 else []
        numbers = {node: at for at, alike in enumerate(classes) for node in alike}
        for node in filter(adds_a_key, numbers if self.strays else ()):
            numbers[node] = numbers[node.args[0]]
        for head, *others in classes:
            for node in others if head.op in COMMUTATIVE else ():
                if numbers.get(node.args[0]) != numbers.get(head.args[0]):
                    node.args = node.args[::-1]

    def _bundles(self, width: int) -> dict[Node, Bundle]:
        """The words that share each value. Lanes follow an operand's, so few need rearranging."""
        bundles: dict[Node, Bundle] = {}

        def lane_of_operand(node: Node) -> tuple[int, int]:
            for arg in node.args:
                while arg not in bundles and adds_a_key(arg):  # a stray returns to its lane
                    arg = arg.args[0]
                if arg in bundles:
                    return bundles[arg][0].serial, bundles[arg].index(arg)
            return node.serial, 0

        for alike in self._classes if width > 1 else ():
            ordered = sorted(alike, key=lane_of_operand)
            for at in range(0, len(ordered) - width + 1, width):
                bundle = tuple(ordered[at : at + width])
                bundles.update(dict.fromkeys(bundle, bundle))
        return bundles


class _Packed:
    def __init__(
        self, builder: Builder, packing: Packing, bundles: dict[Node, Bundle], fixed_keys: FixedKeys
    ) -> None:
        self.fixed_keys = fixed_keys
        self.builder, self.packing, self.bundles = builder, packing, bundles
        self.groups = range(packing.groups)
        self.bytes: dict[Node, list[list[ByteRef]]] = {}  # of each word, in each block

    def run(self, kernel: Function) -> Function:
        builder, blocks = self.builder, range(self.packing.blocks)
        for _ in blocks:
            for param in kernel.params:
                word = builder.param(param.type, param.taint)
                self.bytes.setdefault(param, []).append(bytes_of([word]))
        self.walk(kernel.body)
        results = [builder.shuffle(r.type, self.word(r, b)) for b in blocks for r in kernel.results]
        return prune(builder.finish(results))

    def bundle(self, node: Node) -> Bundle:
        return self.bundles.get(node, (node,))

    def type(self, words: Sequence[Node]) -> Type:
        return Type(words[0].type.bits, len(words) * self.packing.across)

    def word(self, node: Node, block: int) -> list[ByteRef]:
        if node.op is Op.EARLY and block in self.fixed_keys:
            keys, schedule = self.fixed_keys[block], self.builder.schedule
            assert schedule
            values = (row.value if row.op is Op.CONST else keys[row] for row in node.rows)
            return bytes_of([self.builder.early([schedule.const(node.type, v) for v in values])])
        if node.op in LEAVES:
            return bytes_of([self.builder.copy(node)])
        if node not in self.bytes:
            self.emit(self.bundle(node))
        return self.bytes[node][block]

    def lanes(self, words: int) -> list[tuple[int, int]]:
        """Give each lane's word and block. Usually a rotation exchanges words."""
        pairs = itertools.product(range(words), range(self.packing.across))
        return sorted(pairs, key=lambda pair: pair[::-1] if self.packing.blocks_apart else pair)

    def gather(self, words: Sequence[Node], group: int) -> Node:
        first = group * self.packing.across
        lanes = (self.word(words[at], first + block) for at, block in self.lanes(len(words)))
        return self.builder.shuffle(self.type(words), [ref for lane in lanes for ref in lane])

    def scatter(self, bundle: Sequence[Node], values: Sequence[Node]) -> None:
        size, lanes = bundle[0].type.size, self.lanes(len(bundle))
        for at, word in enumerate(bundle):
            starts = [size * lane for lane, (owner, _) in enumerate(lanes) if owner == at]
            self.bytes[word] = [bytes_of([v])[s : s + size] for v in values for s in starts]

    def walk(self, body: Sequence[Statement]) -> None:
        for statement in body:
            if isinstance(statement, Region):
                self.region(statement)
            elif statement not in self.bytes:
                bundle = self.bundle(statement)
                if statement.serial == max(node.serial for node in bundle):
                    self.emit(bundle)

    def emit(self, bundle: Bundle) -> None:
        head, values = bundle[0], []
        type, attr = self.type(bundle), head.attr
        if head.op is Op.SHUFFLE:
            attr = tuple(
                pick and (pick[0], lane * head.args[pick[0]].type.size + pick[1])
                for lane in range(type.lanes)
                for pick in head.picks
            )
        for group in self.groups:
            columns = zip(*(node.args for node in bundle), strict=True)
            args = [self.gather(column, group) for column in columns]
            self.builder.origin = head.origin
            values.append(self.builder.make(head.op, type, args, attr))
        self.scatter(bundle, values)

    def region(self, old: Region) -> None:
        number = {param: at for at, param in enumerate(old.params)}
        bundles = [[number[p] for p in b] for b in dict.fromkeys(map(self.bundle, old.params))]

        def gather_all(words: list[Node]) -> list[Node]:
            return [self.gather([words[at] for at in b], g) for b in bundles for g in self.groups]

        def scatter_all(words: list[Node], values: list[Node]) -> None:
            rest = iter(values)
            for bundle in bundles:
                self.scatter([words[at] for at in bundle], [next(rest) for _ in self.groups])

        new = self.builder.open(gather_all(old.inits))
        scatter_all(old.params, new.params)
        self.walk(old.body)
        scatter_all(old.results, self.builder.close(new, gather_all(old.nexts), trips=old.trips))
