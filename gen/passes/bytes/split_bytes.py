"""Cuts values into bytes, lowest first, with carry chains between them, for 8-bit processors."""

import itertools
from collections.abc import Collection, Mapping, Sequence

from ...ir.builder import Builder, bytes_of, words_of
from ...ir.nodes import (
    BYTE,
    KNOWN_EARLY,
    LEAVES,
    Function,
    Kind,
    Node,
    Op,
    Type,
    operands,
    statements,
)
from ...ir.rewriter import Splitter, prune
from ...ir.uses import use_counts
from ..demanded_bits import demanded_bits
from .shifts import ByteNodes, add_products, chain, moved

_CHAINS = frozenset({Op.WIDE_ADD, Op.WIDE_SUB, Op.WIDE_SHIFT, Op.PART})
_BY_DEMAND = frozenset({Op.AND, Op.ROR, Op.SHL, Op.SHR})


def split_bytes(
    function: Function, builder: Builder, kinds: Collection[Kind], multiplies: bool = False
) -> Function:
    """Cut the values of these kinds. An address or an argument stays whole, as a SHUFFLE."""
    splitter = _ByteSplitter(function, builder, kinds, multiplies)
    for param in function.params:
        types = [BYTE] * param.type.size if splitter.splits(param.type) else [param.type]
        splitter.images[param] = [builder.param(type, param.taint) for type in types]
    for leaf in operands(function.body):
        if leaf.op in (Op.BUFFER, Op.TABLE):  # their bytes are operations, which all regions share
            splitter.image(leaf)
    splitter.walk(function.body)
    return prune(builder.finish([p for result in function.results for p in splitter.image(result)]))


def _added_rotations(function: Function, demand: Mapping[Node, int]) -> dict[Node, Node]:
    """Each XOR that alone reads the rotation just before it, which needs no word of its own."""
    uses = use_counts(function)
    return {
        node: before
        for before, node in itertools.pairwise(statements(function.body))
        if isinstance(before, Node) and before.op is Op.ROR and uses[before] == 1
        if isinstance(node, Node) and node.op is Op.XOR and before in node.args
        if node.type.size > 1 and demand[before] == before.args[0].ones == node.type.mask
    }


class _ByteSplitter(Splitter):
    def __init__(
        self, function: Function, builder: Builder, kinds: Collection[Kind], multiplies: bool
    ) -> None:
        super().__init__(builder)
        self.kinds, self.multiplies, self.zero = kinds, multiplies, builder.const(BYTE, 0)
        self.demand = demanded_bits(function) if Kind.WORD in kinds else {}
        self.added = _added_rotations(function, self.demand) if multiplies else {}
        self.postponed = set(self.added.values())

    def splits(self, type: Type) -> bool:
        return type.kind in self.kinds and type.size > 1

    def bytes(self, node: Node) -> ByteNodes:
        return words_of(self.builder, BYTE, bytes_of(self.image(node)))

    def held(self, type: Type, parts: ByteNodes) -> ByteNodes:
        """The image of a value with these low bytes."""
        parts = (parts + [self.zero] * type.size)[: type.size]
        return parts if self.splits(type) else [self.builder.shuffle(type, bytes_of(parts))]

    def wanted(self, node: Node) -> int:
        return self.demand.get(node, node.type.mask)

    def translate(self, node: Node) -> ByteNodes:
        builder, type = self.builder, node.type
        if node.op in LEAVES:
            leaf = builder.copy(node)
            if not self.splits(type):
                return [leaf]
            if node.op in KNOWN_EARLY:
                return words_of(builder, BYTE, bytes_of([leaf]))
            return builder.parts(BYTE, leaf, range(type.size))
        if node.op is Op.CALL:
            return self.call(node)
        if node in self.postponed:
            return []
        if rotation := self.added.get(node):
            (other,) = (arg for arg in node.args if arg is not rotation)
            return add_products(
                builder, self.bytes(other), self.bytes(*rotation.args), rotation.amount
            )
        flat = [part for arg in node.args for part in self.image(arg)]
        is_chain = node.op in _CHAINS or (node.op is Op.WIDE_ROR and len(node.args) > 1)
        untouched = len(flat) == len(node.args) and not self.splits(type)
        may_shrink = node.op in _BY_DEMAND and type == BYTE and node in self.demand
        if is_chain or (untouched and node.op is not Op.RESIZE and not may_shrink):
            return [builder.copy(node, flat)]
        if node.op in (Op.LOAD, Op.STORE):
            return self.access(node)
        return self.held(type, self.compute(node, [self.bytes(arg) for arg in node.args]))

    def compute(self, node: Node, args: Sequence[ByteNodes]) -> ByteNodes:
        builder, first, wanted = self.builder, args[0], self.wanted(node)
        match node.op:
            case Op.XOR | Op.AND | Op.OR:
                columns = enumerate(zip(*args, strict=True))
                return [self.bitwise(node.op, a, b, wanted >> 8 * at) for at, (a, b) in columns]
            case Op.OPAQUE:
                return [builder.unary(Op.OPAQUE, part, node.attr) for part in first]
            case Op.ADD | Op.SUB:
                return self.sum(node.op, *args)
            case Op.WIDE_MUL:
                return chain(builder, Op.WIDE_MUL, [*first, *args[1]], 2)
            case Op.WIDE_ROR:
                return chain(self.builder, Op.WIDE_ROR, first, len(first), node.step)
            case Op.ROR | Op.SHL | Op.SHR:
                return moved(builder, node.op, first, node.amount, wanted, self.multiplies)
            case Op.SHUFFLE:
                return [args[pick[0]][pick[1]] if pick else self.zero for pick in node.picks]
            case Op.LOOKUP:
                index = first[: 1 + (len(node.table.values) > 256)]
                tables = node.table.columns(BYTE.bits, node.type.size)
                return [builder.make(Op.LOOKUP, BYTE, index, table) for table in tables]
        assert node.op is Op.RESIZE
        return first

    def sum(self, op: Op, a: ByteNodes, b: ByteNodes) -> ByteNodes:
        if not b[0].ones and len(b) > 1:
            return [a[0], *self.sum(op, a[1:], b[1:])]
        if len(a) == 1:
            return [self.builder.binary(op, a[0], b[0])]
        return chain(self.builder, Op.WIDE_ADD if op is Op.ADD else Op.WIDE_SUB, a + b, len(a))

    def bitwise(self, op: Op, a: Node, b: Node, wanted: int) -> Node:
        """One byte. Masks that change no wanted bit go, as do the XORs of a swap of whole bytes."""
        if op is Op.AND and b.op is Op.CONST and not wanted & a.ones & ~b.value:
            return a
        for inner, other in ((a, b), (b, a)) if op is Op.XOR else ():
            if inner.op is Op.XOR and other in inner.args:
                return inner.args[inner.args[0] is other]
        return self.builder.binary(op, a, b)

    def call(self, node: Node) -> ByteNodes:
        builder, args = self.builder, []
        for arg in node.args:
            parts = self.image(arg)
            picks = tuple((at, 0) for at in range(len(parts)))
            whole = builder.append(Op.SHUFFLE, arg.type, parts, picks) if parts[1:] else parts[0]
            args.append(whole)
        if self.splits(node.type):
            return chain(self.builder, Op.CALL, args, node.type.size, node.callee)
        return [builder.copy(node, args)]

    def access(self, node: Node) -> ByteNodes:
        builder, (base, offset, *stored) = self.builder, node.args
        if self.splits(base.type):
            parts, fixed = self.bytes(base), offset.op is Op.CONST
            parts = parts if fixed else self.sum(Op.ADD, parts, self.bytes(offset))
            base = builder.shuffle(base.type, bytes_of(parts))
            offset = builder.const(offset.type, offset.value if fixed else 0)
        else:
            base, offset = self.single(base), self.single(offset)
        if stored:
            return builder.access_parts(BYTE, base, offset, node.access, self.bytes(stored[0]))
        return self.held(node.type, builder.access_parts(BYTE, base, offset, node.access, None))
