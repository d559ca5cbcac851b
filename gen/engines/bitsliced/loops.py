"""Writes steps as loops over slices, in IR that no later pass touches."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.nodes import (
    LEAVES,
    RANDOM,
    U32,
    VOID,
    Access,
    Buffer,
    Condition,
    Function,
    Node,
    Op,
    Origin,
    Relation,
)
from ...ir.rewriter import prune
from ...protect.masking.wires import MOST_VARIABLES, UNKNOWN, Space, Wire
from .gates import Bit, Gates, Shares
from .steps import SLICE_BYTES, Array, Gate, Item, Loop, Step, Term, all_steps

_WORD = Access(SLICE_BYTES, native=True)
_UNROLLED_SUM, _UNROLLED = 4, 8  # slices in a trip, within rolled rounds


class Shape(NamedTuple):
    shares: int
    groups: int  # words of one block that lie side by side in the lanes
    loaded_plane: int = 0  # how far a loaded key word's second share lies from its first
    stored_plane: int = 0
    wanted_at: int = 0  # the slice of the work area that says which lanes of byte 0 are wanted
    random_at: int | None = None  # the first slice of the work area that is free for random bits


@dataclass
class Sliced:
    function: Function
    work_slices: int
    wires: dict[Node, Wire] = field(default_factory=dict)
    replaced: dict[Node, Wire] = field(default_factory=dict)  # what a stored value overwrites


def write_loops(
    items: Sequence[Item], pointers: Sequence[Node], places: int, shape: Shape
) -> Sliced:
    """The function takes `pointers`, and then the work area if `shape` has one."""
    return _Writer(items, pointers, places, shape).write(items)


class _Writer:
    def __init__(
        self, items: Sequence[Item], pointers: Sequence[Node], places: int, shape: Shape
    ) -> None:
        self.builder, self.shape = Builder(), shape
        self.scalars = {pointer: self.builder.param(U32) for pointer in pointers}
        self.wires: dict[Node, Wire] = {}
        self.replaced: dict[Node, Wire] = {}
        steps = list(all_steps(items))
        arrays = [array for step in steps for array, _ in step.outputs]
        self.plane = SLICE_BYTES * max(array.bits for array in arrays) if arrays else 0
        drawn = max((len(s.span) * sum(t.refreshed for t in s.terms) for s in steps), default=0)
        keys = max((sum(term.is_key for term in step.terms) for step in steps), default=0)
        # The frame holds the arrays, the first carry's mask, and the masks for key words.
        self.carry_at = places * shape.shares * self.plane
        size = self.carry_at + SLICE_BYTES * (1 + keys)
        self.random_at = size if shape.random_at is None else SLICE_BYTES * shape.random_at
        size += SLICE_BYTES * drawn * (shape.random_at is None)
        self.size = size + -size % (SLICE_BYTES * _UNROLLED)
        self.frame = self.builder.leaf(Op.BUFFER, U32, Buffer("slices", self.size))
        self.work = self.frame if shape.random_at is None else self.builder.param(U32)
        self.work_slices = (shape.random_at or 0) + drawn

    def const(self, value: int) -> Node:
        return self.builder.const(U32, value)

    def draw(self, base: Node, offset: int, size: int) -> None:
        place = self.builder.binary(Op.ADD, base, offset)
        self.builder.make(Op.CALL, VOID, [place, self.const(size)], RANDOM)

    def fence(self, mark: str) -> None:
        """It opens a marked stretch, or closes one."""
        self.builder.origin = Origin(mark=mark)
        self.builder.make(Op.FENCE, VOID, [])
        self.builder.origin = Origin()

    def write(self, items: Sequence[Item]) -> Sliced:
        builder = self.builder
        if self.shape.shares > 1:
            self.draw(self.frame, self.carry_at, SLICE_BYTES)
        self.items(items, is_hot=False)
        if self.shape.shares > 1:
            region = builder.open([self.const(0)])
            place = builder.binary(Op.ADD, self.frame, region.params[0])
            for at in range(_UNROLLED):
                builder.store(place, self.const(SLICE_BYTES * at), self.const(0), _WORD)
            following = builder.binary(Op.ADD, region.params[0], SLICE_BYTES * _UNROLLED)
            builder.close(
                region,
                [following],
                again=Condition(region.params[0], Relation.NE, self.const(self.size)),
            )
        return Sliced(prune(builder.finish()), self.work_slices, self.wires, self.replaced)

    def scalar(self, node: Node) -> Node:
        """Narrow words go in whole registers, with junk above them."""
        if node.op in LEAVES:
            return (
                self.const(node.attr)
                if node.op is Op.CONST
                else self.builder.leaf(node.op, U32, node.attr)
            )
        return self.scalars[node]

    def items(self, items: Sequence[Item], is_hot: bool) -> None:
        for item in items:
            if isinstance(item, Step):
                _StepWriter(self, item, is_hot).write()
            elif isinstance(item, Loop):
                self.loop(item)
            else:
                self.scalars[item] = self.builder.make(
                    item.op, U32, [*map(self.scalar, item.args)], item.attr
                )

    def loop(self, loop: Loop) -> None:
        old = loop.region
        assert old.again
        self.items(loop.entry, is_hot=False)
        new = self.builder.open([self.scalar(old.inits[at]) for at in loop.public])
        self.scalars.update(zip([old.params[at] for at in loop.public], new.params, strict=True))
        again = Condition(
            self.scalar(old.again.left), old.again.relation, self.scalar(old.again.right)
        )
        self.items([*loop.body, *loop.edge], is_hot=True)
        nexts = [self.scalar(old.nexts[at]) for at in loop.public]
        results = self.builder.close(new, nexts, again=again, trips=old.trips)
        self.scalars.update(zip([old.results[at] for at in loop.public], results, strict=True))


class _StepWriter:
    def __init__(self, writer: _Writer, step: Step, is_hot: bool) -> None:
        self.writer, self.step, self.builder, self.shape = (
            writer,
            step,
            writer.builder,
            writer.shape,
        )
        self.terms = step.terms
        self.adds = any(term.gate in (Gate.ADD, Gate.SUB) for term in self.terms)
        most = _UNROLLED_SUM if self.adds or len(self.terms) > 4 else _UNROLLED
        self.unrolled = most if is_hot and not step.store else 1
        self.refreshed = [term for term in self.terms if term.refreshed]
        self.words: dict[Term, list[Node]] = {}
        self.index = writer.const(SLICE_BYTES * step.span.start)  # in bytes

    def secret(self, node: Node) -> Node:
        if self.shape.shares > 1 and node.op is not Op.CONST:
            self.writer.wires[node] = UNKNOWN
        return node

    def write(self) -> None:
        writer, builder, step, shares = self.writer, self.builder, self.step, self.shape.shares
        keys = [term for term in self.terms if term.is_key] if shares > 1 else []
        if self.refreshed:
            writer.draw(
                writer.work, writer.random_at, SLICE_BYTES * len(step.span) * len(self.refreshed)
            )
        if keys:
            writer.draw(writer.frame, writer.carry_at + SLICE_BYTES, SLICE_BYTES * len(keys))
        if step.mark:
            writer.fence(step.mark)
        builder.origin = Origin(label=step.label)
        self.words = {term: self.word(term, keys) for term in self.terms if term.word}
        carried = [writer.const(0)] * shares * (self.adds + bool(step.store))
        if self.adds and shares > 1:  # zero, in two shares
            first = builder.load(U32, writer.frame, writer.const(writer.carry_at), _WORD)
            carried[:shares] = [self.secret(first)] * shares
        carried = self.repeat(carried)
        if step.store:
            self.store(step.store[0], carried[-shares:])
        builder.origin = Origin()
        if step.mark:
            writer.fence("")

    def word(self, term: Term, keys: Sequence[Term]) -> list[Node]:
        """A key word is masked afresh as it is loaded."""
        writer, builder = self.writer, self.builder
        assert term.word
        if not term.is_key:
            return [writer.scalar(term.word)]
        base, offset = map(writer.scalar, term.word.args)
        access, shares = term.word.attr._replace(stable=False, native=True), []
        for plane in range(self.shape.shares):
            place = builder.binary(Op.ADD, offset, plane * self.shape.loaded_plane)
            shares.append(self.secret(builder.load(U32, base, place, access)))
            if keys:
                at = writer.const(writer.carry_at + SLICE_BYTES * (1 + keys.index(term)))
                mask = self.secret(builder.load(U32, writer.frame, at, _WORD))
                shares[-1] = self.secret(builder.binary(Op.XOR, shares[-1], mask))
        return shares

    def store(self, old: Node, shares: Sequence[Node]) -> None:
        builder, (base, offset) = self.builder, map(self.writer.scalar, old.args[:2])
        for plane, share in enumerate(shares):
            word = self.secret(builder.unary(Op.SHR, share, U32.bits - len(self.step.span)))
            builder.store(
                base,
                builder.binary(Op.ADD, offset, plane * self.shape.stored_plane),
                word,
                old.attr,
            )

    def repeat(self, carried: list[Node]) -> list[Node]:
        builder, span = self.builder, self.step.span
        if len(span) == self.unrolled:
            return self.trip(carried)
        region = builder.open([self.index, *carried])
        self.index, *params = region.params
        nexts = self.trip([self.secret(param) for param in params])
        following = builder.binary(Op.ADD, self.index, SLICE_BYTES * self.unrolled)
        again = Condition(self.index, Relation.NE, self.writer.const(SLICE_BYTES * span.stop))
        results = builder.close(
            region, [following, *nexts], again=again, trips=len(span) // self.unrolled
        )
        return [self.secret(result) for result in results[1:]]

    def space(self) -> Space | None:
        secrets = sum(term.gate in (Gate.READ, Gate.TURN) for term in self.terms) + self.adds
        masks = secrets + len(self.refreshed)
        others = secrets + sum(term.is_public + 2 * term.is_key for term in self.terms)
        is_known = self.shape.shares > 1 and not self.step.entangled and not self.step.mark
        fits = masks + others <= MOST_VARIABLES
        return Space(self.step, masks, others) if is_known and fits else None

    def trip(self, carried: list[Node]) -> list[Node]:
        shares, related = self.shape.shares, frozenset[object]({"carry"})
        for at in range(self.unrolled):
            one = _Slice(self, at)
            if self.adds:
                one.carry = one.gates.shared(carried[:shares], related)
            one.run()
            if self.adds:
                carried[:shares] = [bit.node for bit in one.carry]
                related = one.carry[-1].masks
            if self.step.store:
                lowest = [bit.node for bit in one.values[self.step.store[1]]]
                carried[-shares:] = map(self.shift_in, carried[-shares:], lowest)
        return carried

    def shift_in(self, word: Node, lanes: Node) -> Node:
        halves = (
            self.builder.unary(Op.SHR, word, 1),
            self.builder.unary(Op.SHL, lanes, U32.bits - 1),
        )
        return self.secret(self.builder.binary(Op.OR, *map(self.secret, halves)))

    def address(self, base: Node, start: int, bits: int, ahead: int) -> tuple[Node, Node]:
        """Of slice j + `ahead`, modulo `bits`. The slices of one trip share a pointer, or two."""
        builder, near = self.builder, ahead % self.unrolled
        index = builder.binary(Op.ADD, self.index, SLICE_BYTES * (ahead % bits - near))
        if ahead % bits - near + self.step.span.stop > bits:
            index = builder.binary(Op.AND, index, SLICE_BYTES * bits - 1)
        start += SLICE_BYTES * near
        if index.op is Op.CONST:
            return base, self.writer.const(start + index.attr)
        return builder.binary(Op.ADD, base, index), self.writer.const(start)

    def places(self, array: Array, ahead: int) -> list[tuple[Node, Node]]:
        writer, shares = self.writer, self.shape.shares
        if array.plain_at is not None:
            return [self.address(writer.work, SLICE_BYTES * array.plain_at, array.bits, ahead)]
        starts = ((array.place * shares + plane) * writer.plane for plane in range(shares))
        return [self.address(writer.frame, start, array.bits, ahead) for start in starts]


class _Slice:
    """The gates of slice `at` of a trip. All loads come first, where they pipeline."""

    def __init__(self, outer: _StepWriter, at: int) -> None:
        self.outer, self.at, self.builder = outer, at, outer.builder
        self.gates = Gates(outer.builder, outer.writer.wires, outer.space())
        self.carry: Shares = ()
        self.values: dict[Term, Shares] = {}
        self.loaded: dict[tuple[Array, int], Shares] = {}
        self.zeros = [self.gates.public(outer.writer.const(0))] * (outer.shape.shares - 1)

    def run(self) -> None:
        outer, gates, step = self.outer, self.gates, self.outer.step
        reads = dict.fromkeys((term.array, term.offset) for term in outer.terms if term.array)
        places = {each: outer.places(each[0], each[1] + self.at) for each in reads}
        for (array, offset), shares in places.items():
            nodes = [self.builder.load(U32, *place, _WORD) for place in shares]
            element = frozenset({(array, (offset + self.at) % array.bits)})
            is_plain = array.plain_at is not None
            if is_plain and step.mark:
                outer.secret(*nodes)
            self.loaded[array, offset] = (
                [*self.zeros, gates.public(*nodes)] if is_plain else gates.shared(nodes, element)
            )
        for term in outer.terms:
            self.values[term] = value = self.compute(term, [self.values[t] for t in term.operands])
            if term.refreshed:
                self.values[term] = gates.xor(value, [self.fresh(term)] * 2)
        for array, term in step.outputs:
            self.store(array, self.values[term])

    def fresh(self, term: Term) -> Bit:
        outer, span = self.outer, self.outer.step.span
        start = outer.writer.random_at + SLICE_BYTES * (
            outer.refreshed.index(term) * len(span) - span.start
        )
        place = outer.address(outer.writer.work, start, span.stop + outer.unrolled, self.at)
        return self.gates.random(self.builder.load(U32, *place, _WORD), (term, self.at))

    def store(self, array: Array, shares: Shares) -> None:
        writer = self.outer.writer
        if array.plain_at is not None and len(shares) > 1:
            shares = [self.gates.gate(Op.XOR, *shares)]  # the only place where shares meet
        same = (
            old
            for (a, offset), old in self.loaded.items()
            if not offset and a.place == array.place >= 0
        )
        before = next(same, [None] * len(shares))
        for place, bit, old in zip(self.outer.places(array, self.at), shares, before, strict=True):
            if old is None or old.node is not bit.node:
                self.builder.store(*place, bit.node, _WORD)
                known = old and bit.node not in writer.replaced and writer.wires.get(old.node)
                writer.replaced[bit.node] = known or UNKNOWN

    def compute(self, term: Term, operands: Sequence[Shares]) -> Shares:
        gates = self.gates
        if term.array:
            return self.loaded[term.array, term.offset]
        if term.gate is Gate.SCALAR:
            nodes = [self.spread(word, term.is_key) for word in self.outer.words[term]]
            return (
                gates.key(nodes, frozenset({term}))
                if term.is_key
                else [*self.zeros, gates.public(*nodes)]
            )
        if term.gate is Gate.WANTED:
            return [*self.zeros, gates.public(self.wanted_lanes(term.offset))]
        if term.gate is Gate.TURN:
            nodes = [self.builder.ror(bit.node, term.offset) for bit in operands[0]]
            if not all(bit.is_secret for bit in operands[0]):
                return [*self.zeros, gates.public(nodes[-1])]
            return gates.shared(nodes, operands[0][-1].masks, turned=operands[0])
        if term.gate is Gate.XOR:
            return gates.xor(*operands)
        if term.gate is Gate.AND:
            if term.is_gadget:
                return gates.product(*operands)
            return [gates.gate(Op.AND, bit, operands[1][-1]) for bit in operands[0]]
        adder = gates.add if term.gate is Gate.ADD else gates.subtract
        total, self.carry = adder(operands[0], operands[1], self.carry)
        return total

    def wanted_lanes(self, first_byte: int) -> Node:
        outer, builder = self.outer, self.builder
        index = builder.binary(Op.ADD, outer.index, SLICE_BYTES * self.at)
        entry = builder.unary(Op.SHL, builder.unary(Op.SHR, index, 5), 2)  # one for 8 slices
        table = outer.writer.const(SLICE_BYTES * (outer.shape.wanted_at + first_byte))
        return builder.load(U32, builder.binary(Op.ADD, outer.writer.work, entry), table, _WORD)

    def spread(self, word: Node, is_key: bool) -> Node:
        """The word's bit for this slice in all lanes, or each byte's in a group of lanes."""
        outer, builder, span = self.outer, self.builder, self.outer.step.span
        note = outer.secret if is_key else lambda node: node
        if (
            word.op is Op.CONST
            and outer.shape.groups == 1
            and word.attr % 2 ** len(span) in (0, 2 ** len(span) - 1)
        ):
            return builder.const(U32, -(word.attr & 1))
        number = builder.unary(
            Op.SHR, builder.binary(Op.SUB, outer.index, SLICE_BYTES * span.start), 2
        )
        if number.op is not Op.CONST:
            word = note(builder.binary(Op.SHIFT_BY, word, number))
        if outer.shape.groups == 1:
            return builder.unary(Op.SPREAD, word, self.at)
        bits = note(builder.binary(Op.AND, note(builder.unary(Op.SHR, word, self.at)), 0x01010101))
        return builder.binary(Op.SUB, note(builder.unary(Op.SHL, bits, 8)), bits)
