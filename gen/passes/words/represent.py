"""Fits narrow and packed words into 32-bit registers. A long word that is still whole stays so.

Lanes are spread evenly. If they fill the register they are dense, and rotations need masks.
Otherwise each has spare bits above it: junk, zeros, or a copy of the word, which turns a rotation
of the register into a rotation of the word. Junk is cleared only where it would do harm.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...ir.builder import Builder, ByteRef
from ...ir.nodes import (
    BITWISE,
    KNOWN_EARLY,
    U32,
    Data,
    Function,
    LaneSum,
    Node,
    Op,
    Region,
    Type,
    is_not,
    nodes,
    rotation_amounts,
)
from ...ir.rewriter import Translator, prune
from ...target.features import Features
from .dense_lanes import dense_arithmetic, dense_mix
from .gather_bytes import gather_bytes, gather_long_bytes

_SUMS = (Op.ADD, Op.SUB)


class _LaneValue(NamedTuple):
    node: Node
    span: int  # how many low bits of each lane's room repeat the word correctly
    clean: Node | None = None  # the same word with zeros above it, if one is at hand


def represent(
    function: Function, builder: Builder, features: Features, repeat_tables: bool = False
) -> Function:
    index_bits = features.tables.index_bits if repeat_tables else 0
    representer = _Representer(builder, features, function, index_bits)
    for param in function.params:
        register = builder.param(_held_as(param.type), param.taint)
        representer.images[param] = _LaneValue(register, param.type.bits)
    representer.walk(function.body)
    return prune(builder.finish([representer.single(result) for result in function.results]))


def _held_as(type: Type) -> Type:
    """The type of the register. Long words, addresses, carry chains and SIMD values keep theirs."""
    return U32 if 0 < type.size <= U32.size else type


def _pitch(type: Type) -> int:
    return 32 // type.lanes


def _window(type: Type, lane: int = -1) -> int:
    return Type(_pitch(type), type.lanes).splat(lane & (1 << type.bits) - 1)


def _is_spaced(type: Type) -> bool:
    return type.bits < _pitch(type)


def _physical(type: Type, byte: int) -> int:
    lane, within = divmod(byte, type.bits // 8)
    return lane * _pitch(type) // 8 + within


def lane_rotation(node: Node) -> int | None:
    """The rotation of the register that does what `node` does, if it only rotates lanes."""
    if node.op is not Op.SHUFFLE or node.args[0].type != node.type or not node.picks[0]:
        return None
    first, size = node.picks[0][1], node.type.size
    rotated = tuple((0, (first + at) % size) for at in range(size))
    whole_lanes = first * 8 % node.type.bits == 0
    offset = first * 8 // node.type.bits * _pitch(node.type)
    return offset if whole_lanes and node.picks == rotated else None


def _rotated_directly(builder: Builder, register: Node, rotation: Node) -> Node:
    """A narrow word's rotation by one to the left, or else the exchange of its two bytes."""
    if rotation.amount != rotation.type.bits - 1:
        return builder.ror(builder.unary(Op.REVERSE, register), 16)
    top = builder.binary(Op.AND, builder.unary(Op.SHR, register, rotation.amount), 1)
    return builder.binary(Op.OR, builder.unary(Op.SHL, register, 1), top)


class _Representer(Translator[_LaneValue]):
    def __init__(
        self, builder: Builder, features: Features, function: Function, index_bits: int
    ) -> None:
        super().__init__(builder)
        self.features, self.index_bits = features, index_bits
        self.lane_rotations: dict[Node, int] = {}
        self.replaced: list[tuple[Node, _LaneValue]] = []
        self.rotated: set[Node] = set()  # the words that should come doubled, if that is free
        self.added: set[Node] = set()  # those that a loop should carry with zeros above them
        for node in reversed(list(nodes(function.body))):
            if node.type.size > U32.size:
                continue
            passes_on = node in self.rotated and (node.op in BITWISE or node.op is Op.SHUFFLE)
            if node.op in (Op.ROR, Op.MIX) and not self.is_direct(node):
                self.rotated.add(node.args[0])
            elif passes_on and not any(arg.op in _SUMS for arg in node.args):
                self.rotated.update(node.args)
            elif node.op in _SUMS and self.needs_guards(node.type):
                self.added.update(node.args)

    def is_direct(self, node: Node) -> bool:
        """Whether it is a rotation for which the processor needs no doubled word."""
        is_single = node.op is Op.ROR and node.type.lanes == 1
        return is_single and (node.type.bits, node.amount) in self.features.narrow_rotations

    def needs_guards(self, type: Type) -> bool:
        return type.lanes > 1 and _is_spaced(type) and not self.features.lane_arithmetic

    def early(self, leaf: Node, doubled: bool) -> Node:
        type, picked = leaf.type, list[ByteRef]([None] * 4)
        source = self.builder.copy(leaf)
        for byte in range(type.size):
            picked[_physical(type, byte)] = source, byte
            if doubled:
                picked[_physical(type, byte) + type.bits // 8] = source, byte
        return self.builder.shuffle(U32, picked)

    def held(self, word: Node) -> _LaneValue:
        if word not in self.lane_rotations:
            return self.image(word)
        held = self.held(word.args[0])
        return _LaneValue(self.builder.ror(held.node, self.lane_rotations[word]), held.span)

    def clean(self, word: Node) -> Node:
        if word in self.lane_rotations:
            return self.builder.ror(self.clean(word.args[0]), self.lane_rotations[word])
        held = self.image(word)
        if word.type.size > U32.size:
            return held.node
        return held.clean or self.builder.binary(Op.AND, held.node, _window(word.type))

    def doubled(self, word: Node) -> _LaneValue:
        builder, bits, held = self.builder, word.type.bits, self.held(word)
        if held.span >= 2 * bits or not _is_spaced(word.type):
            return held
        if word in self.lane_rotations:
            self.doubled(word.args[0])
            return self.held(word)
        if word.op in KNOWN_EARLY:
            return _LaneValue(self.early(word, doubled=True), 2 * bits)
        if word.type.lanes == 1 and (bits == 16 or held.node.ones >> bits):
            new = _LaneValue(builder.unary(Op.DOUBLE, held.node, bits), 2 * bits)
        else:
            clean = self.clean(word)
            new = _LaneValue(
                builder.binary(Op.OR, clean, builder.ror(clean, -bits)), 2 * bits, clean
            )
        self.replaced.append((word, held))
        self.images[word] = new
        return new

    def region(self, old: Region) -> None:
        mark = len(self.replaced)
        self.added.update(node for node in old.tested if node.type.size < U32.size)
        super().region(old)
        while len(self.replaced) > mark:  # what was made inside is out of reach now
            word, self.images[word] = self.replaced.pop()

    def pass_in(self, param: Node, value: Node) -> Sequence[Node]:
        if param in self.rotated:
            return (self.doubled(value).node,)
        return (self.clean(value) if param in self.added else self.single(value),)

    def carried_ones(self, param: Node, part: Node) -> int:
        clean = param in self.added and param not in self.rotated
        return _window(param.type) if clean else part.type.mask

    def receive(self, param: Node, parts: Sequence[Node]) -> _LaneValue:
        doubled = param in self.rotated and _is_spaced(param.type)
        return _LaneValue(parts[0], param.type.bits * (1 + doubled))

    def translate(self, node: Node) -> _LaneValue:
        if node.type.size > U32.size:
            return _LaneValue(self.long_register(node), node.type.bits)
        if node.op in BITWISE:
            return self.logic(node)
        if node.op in (Op.ROR, Op.MIX):
            return self.mix(node, rotation_amounts(node))
        if (offset := lane_rotation(node)) is not None:
            self.lane_rotations[node] = offset
            return self.held(node)
        return _LaneValue(self.register(node), node.type.bits)

    def single(self, node: Node) -> Node:
        return self.held(node).node

    def parts(self, node: Node) -> Sequence[Node]:
        return (self.clean(node) if node.type.size < U32.size else self.single(node),)

    def look_up(self, table: Data, index: Node) -> Node:
        if table.size != 256 or table.bits != 8 or not self.index_bits:
            return self.builder.make(Op.LOOKUP, U32, [self.clean(index)], table)
        held = self.held(index)
        if held.node.ones >> self.index_bits:  # the clean word replaces it, and can grow again
            self.replaced.append((index, held))
            self.images[index] = held = _LaneValue(self.clean(index), index.type.bits)
        repeated = table._replace(values=table.values * (1 << self.index_bits - 8))
        return self.builder.make(Op.LOOKUP, U32, [held.node], repeated)

    def register(self, node: Node) -> Node:
        builder, type = self.builder, node.type
        match node.op:
            case Op.CONST | Op.EARLY:
                return self.early(node, doubled=False)
            case Op.BUFFER | Op.TABLE:
                return builder.leaf(node.op, U32, node.attr)
            case Op.ADD | Op.SUB if type.lanes > 1:
                return self.lane_arithmetic(node)
            case Op.SHL | Op.SHR if type.bits < 32 and (type.lanes > 1 or node.op is Op.SHR):
                amount, lane = node.amount, (1 << type.bits) - 1
                kept = lane >> amount if node.op is Op.SHR else lane << amount
                source = self.single(node.args[0])
                moved = builder.ror(source, amount if node.op is Op.SHR else -amount)
                return builder.binary(Op.AND, moved, _window(type, kept))
            case Op.SHUFFLE:
                return self.shuffle(node)
            case Op.RESIZE:
                source = node.args[0]
                if source.type.size > U32.size:
                    return builder.make(Op.RESIZE, U32, [self.single(source)])
                return self.clean(source) if source.type.bits < type.bits else self.single(source)
            case Op.LOOKUP:
                return self.look_up(node.table, node.args[0])
        args = [self.single(arg) for arg in node.args]
        return builder.make(node.op, _held_as(type), args, node.attr)

    def long_register(self, node: Node) -> Node:
        if node.op is Op.SHUFFLE:
            return self.shuffle(node)
        operand = self.clean if node.op in (Op.RESIZE, Op.LOOKUP) else self.single
        return self.builder.copy(node, list(map(operand, node.args)))

    def shuffle(self, node: Node) -> Node:
        wanted: dict[int, ByteRef] = {}
        for at, pick in enumerate(node.picks):
            wanted[_physical(node.type, at)] = pick and self.byte(node.args[pick[0]], pick[1])
        if all(word.type.size <= U32.size for word in (node, *node.args)):
            return gather_bytes(self.builder, wanted, self.features.halves)
        gathered = gather_long_bytes(self.builder, wanted)
        return self.builder.make(Op.RESIZE, _held_as(node.type), [gathered])

    def byte(self, word: Node, byte: int) -> ByteRef:
        return self.single(word), _physical(word.type, byte)

    def logic(self, node: Node) -> _LaneValue:
        a, b = map(self.held, node.args)
        if node.args[1].op in KNOWN_EARLY and node in self.rotated and a.span > node.type.bits:
            b = self.doubled(node.args[1])
        elif node.op in self.features.inverts_operand_of and node.args[1].op is not Op.CONST:
            a, b = map(self.absorbable, node.args)
        return _LaneValue(self.builder.binary(node.op, a.node, b.node), min(a.span, b.span))

    def absorbable(self, word: Node) -> _LaneValue:
        """An operand. A NOT inverts its whole register, since only that one is free."""
        if not is_not(word):
            return self.held(word)
        plain = self.held(word.args[0])
        return _LaneValue(self.builder.binary(Op.XOR, plain.node, -1), plain.span)

    def mix(self, node: Node, amounts: Sequence[int]) -> _LaneValue:
        builder, type, source = self.builder, node.type, node.args[0]
        if type.lanes > 1 and not _is_spaced(type):
            return _LaneValue(dense_mix(builder, type, self.single(source), amounts), type.bits)
        held = self.held(source)
        if held.span < type.bits + max(amounts):
            if self.is_direct(node):
                return _LaneValue(_rotated_directly(builder, held.node, node), type.bits)
            held = self.doubled(source)
        mixed = builder.xor_all([builder.ror(held.node, amount) for amount in amounts])
        return _LaneValue(mixed, 32 if held.span == 32 else held.span - max(amounts))

    def lane_arithmetic(self, node: Node) -> Node:
        builder, type, (a, b) = self.builder, node.type, node.args
        lanewise = Op.LANE_ADD if node.op is Op.ADD else Op.LANE_SUB
        aligned = tuple(range(0, 32, type.bits))
        # With zeros below one operand, no carry enters the word, wherever in its room it lies.
        room = _pitch(type)
        sliding = tuple(offset for offset in range(32) if -offset % room <= room - type.bits)
        if self.features.lane_arithmetic:
            slides = _is_spaced(type) and b.op in KNOWN_EARLY
            lanes = LaneSum(room, sliding) if slides else LaneSum(type.bits, aligned)
            return builder.binary(lanewise, self.single(a), self.single(b), lanes)
        if not _is_spaced(type):
            return dense_arithmetic(builder, node.op, type, self.single(a), self.single(b))
        if node.op is Op.ADD:
            return builder.binary(Op.ADD, self.clean(a), self.clean(b), sliding)
        lender = builder.binary(Op.OR, self.single(a), ~_window(type))
        return builder.binary(Op.SUB, lender, self.clean(b), sliding)
