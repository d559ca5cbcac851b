"""Writes steps as IR: loops over slices, on whatever parts the representation holds them in."""

from collections.abc import Sequence

from ...ir.nodes import LEAVES, U32, VOID, Access, Buffer, Condition, Function, Node, Op, Relation
from ...ir.rewriter import prune
from ...ir.taint import PUBLIC, Taint
from ...program.logic import Parts
from ...program.representation import Representation, SliceIndex, WrittenSlice
from ...program.steps import (
    SLICE_BYTES,
    SUMS,
    Array,
    Loop,
    PlanItem,
    SliceOp,
    Step,
    StepPlan,
    Term,
    all_steps,
)

# Slices in a trip, within rolled rounds: fewer for a sum or for many terms, whose code is long.
_UNROLLED, _UNROLLED_LONG, _FEW_TERMS = 8, 4, 4


def write_loops(plan: StepPlan, places: int, representation: Representation) -> Function:
    """Write a plan whose arrays take so many `places` in the frame."""
    writer = _PlanWriter(plan, places, representation)
    with representation.routine(plan, writer.work):
        writer.items([*plan.items, *plan.results], is_hot=False)
    return prune(writer.builder.finish())


class _PlanWriter:
    def __init__(self, plan: StepPlan, places: int, representation: Representation) -> None:
        self.representation, self.groups = representation, plan.groups
        self.builder, self.logic = representation.builder, representation.logic
        self.scalars = {pointer: self.builder.param(U32, PUBLIC) for pointer in plan.pointers}
        self.work = self.builder.param(U32, PUBLIC)
        widths = (array.bits for step in all_steps(plan.items) for array, _ in step.outputs)
        self.part_bytes = SLICE_BYTES * max(widths, default=0)
        size = places * representation.parts * self.part_bytes
        self.frame = self.builder.leaf(Op.BUFFER, U32, Buffer("slices", size))

    def const(self, value: int) -> Node:
        return self.builder.const(U32, value)

    def scalar(self, node: Node) -> Node:
        """Find a scalar's register. A narrow word has junk above it there."""
        if node.op is Op.CONST:
            return self.const(node.value)
        if node.op in LEAVES:
            return self.builder.leaf(node.op, U32, node.attr)
        return self.scalars[node]

    def items(self, items: Sequence[PlanItem], is_hot: bool) -> None:
        for item in items:
            if isinstance(item, Step):
                with self.representation.step(item):
                    _StepWriter(self, item, is_hot).write()
            elif isinstance(item, Loop):
                self.loop(item)
            else:
                operands = [self.scalar(arg) for arg in item.args]
                self.scalars[item] = self.builder.make(item.op, U32, operands, item.attr)

    def loop(self, loop: Loop) -> None:
        old = loop.region
        assert old.again
        self.items(loop.entry, is_hot=False)
        new = self.builder.open([self.scalar(old.inits[at]) for at in loop.scalars])
        self.scalars.update(zip([old.params[at] for at in loop.scalars], new.params, strict=True))
        left, right = self.scalar(old.again.left), self.scalar(old.again.right)
        self.items([*loop.body, *loop.edge], is_hot=True)
        nexts = [self.scalar(old.nexts[at]) for at in loop.scalars]
        again = Condition(left, old.again.relation, right)
        results = self.builder.close(new, nexts, again=again, trips=old.trips)
        self.scalars.update(zip([old.results[at] for at in loop.scalars], results, strict=True))


class _StepWriter:
    def __init__(self, outer: _PlanWriter, step: Step, is_hot: bool) -> None:
        self.outer, self.step, self.terms = outer, step, step.terms
        self.builder, self.logic = outer.builder, outer.logic
        self.representation, self.const = outer.representation, outer.const
        self.adds = any(term.gate in SUMS for term in self.terms)
        most = _UNROLLED_LONG if self.adds or len(self.terms) > _FEW_TERMS else _UNROLLED
        self.unrolled = most if is_hot else 1
        self.index = self.const(SLICE_BYTES * step.span.start)  # in bytes
        self.words: dict[Term, Parts] = {}
        self.carry: Parts = ()  # from each slice to the next

    def write(self) -> None:
        builder, step, outside = self.builder, self.step, self.builder.origin
        builder.origin = outside._replace(label=step.label)
        self.words = {term: self.word(term.word) for term in self.terms if term.word}
        self.carry = self.representation.no_carry() if self.adds else ()
        if len(step.span) == self.unrolled:
            self.trip()
        else:
            self.loop()
        builder.origin = outside

    def word(self, word: Node) -> Parts:
        if word.taint == PUBLIC:
            return self.logic.parts(self.outer.scalar(word))
        base, offset = map(self.outer.scalar, word.args)
        access = word.access._replace(stable=False, native=True)
        return self.representation.load_key(base, offset, access)

    def loop(self) -> None:
        builder, span = self.builder, self.step.span

        def bind(values: Sequence[Node]) -> None:
            self.index, *self.carry = values

        region = builder.open([self.index, *self.carry])
        bind(region.params)
        self.trip()
        following = builder.binary(Op.ADD, self.index, SLICE_BYTES * self.unrolled)
        again = Condition(self.index, Relation.NE, self.const(SLICE_BYTES * span.stop))
        nexts, trips = [following, *self.carry], len(span) // self.unrolled
        bind(builder.close(region, nexts, again=again, trips=trips))

    def trip(self) -> None:
        for ahead in range(self.unrolled):
            self.slice(ahead)

    def slice(self, ahead: int) -> None:
        """Write the gates of one slice. All its loads come first, where they pipeline."""
        reads = dict.fromkeys((term.array, term.offset) for term in self.terms if term.array)
        places = {(array, offset): self.places(array, offset + ahead) for array, offset in reads}
        loaded = {
            read: [self.builder.load(U32, *place) for place in parts]
            for read, parts in places.items()
        }
        carry, values = self.carry, dict[Term, Parts]()
        for term in self.terms:
            if term.array:
                parts = loaded[term.array, term.offset]
                values[term] = parts if term.array.work_at is None else self.logic.parts(*parts)
            else:
                values[term] = self.compute(term, [values[each] for each in term.operands], ahead)
        held = {array.place: parts for (array, offset), parts in loaded.items() if not offset}
        overwritten: dict[Node, Node] = {}
        for array, term in self.step.outputs:
            before = held.get(array.place, ()) if array.work_at is None else ()
            overwritten |= self.store(array, values[term], before, ahead)
        written = WrittenSlice(ahead, values, (carry, self.carry), overwritten)
        self.representation.review(self.step, written)

    def store(self, array: Array, value: Parts, before: Parts, ahead: int) -> dict[Node, Node]:
        """Store each part that its cell does not hold already. Returns what each replaces."""
        overwritten: dict[Node, Node] = {}
        for at, (base, offset, access) in enumerate(self.places(array, ahead)):
            if not before or before[at] is not value[at]:
                store = self.builder.make(Op.STORE, VOID, (base, offset, value[at]), access)
                overwritten |= {store: before[at]} if before else {}
        return overwritten

    def compute(self, term: Term, operands: Sequence[Parts], ahead: int) -> Parts:
        logic = self.logic
        match term.gate:
            case SliceOp.SCALAR:
                return [self.spread(word, ahead) for word in self.words[term]]
            case SliceOp.ROTATE:
                return [self.builder.ror(part, term.offset) for part in operands[0]]
            case SliceOp.XOR:
                return logic.xor(*operands)
            case SliceOp.AND:
                return logic.and_(*operands)
            case SliceOp.ADD | SliceOp.SUB:
                adder = logic.add if term.gate is SliceOp.ADD else logic.subtract
                total, self.carry = adder(operands[0], operands[1], self.carry)
                return total
        return self.representation.apply(term, operands[0], SliceIndex(self.index, ahead))

    def spread(self, word: Node, ahead: int) -> Node:
        """Copy the word's bit for this slice to all lanes, or each byte's to a group of lanes."""
        builder, span, is_grouped = self.builder, self.step.span, self.outer.groups > 1
        ones = 2 ** len(span) - 1
        if word.op is Op.CONST and (
            not word.value or (not is_grouped and word.value & ones in (0, ones))
        ):
            return self.const(-(word.value & 1))
        passed = builder.binary(Op.SUB, self.index, SLICE_BYTES * span.start)
        number = builder.unary(Op.SHR, passed, 2)
        if number.op is not Op.CONST:
            word = builder.binary(Op.SHIFT_BY, word, number)
        if not is_grouped:
            return builder.unary(Op.SPREAD, word, ahead)
        bits = builder.binary(Op.AND, builder.unary(Op.SHR, word, ahead), 0x01010101)
        return builder.binary(Op.SUB, builder.unary(Op.SHL, bits, 8), bits)

    def places(self, array: Array, ahead: int) -> list[tuple[Node, Node, Access]]:
        """Find each part of slice j + `ahead`. The slices of one trip share a pointer, or two."""
        builder, outer, near = self.builder, self.outer, ahead % self.unrolled
        far = ahead % array.bits - near
        index = builder.binary(Op.ADD, self.index, SLICE_BYTES * far)
        if far + self.step.span.stop > array.bits:
            index = builder.binary(Op.AND, index, SLICE_BYTES * array.bits - 1)

        def place(base: Node, start: int, taint: Taint) -> tuple[Node, Node, Access]:
            start, access = (
                start + SLICE_BYTES * near,
                Access(SLICE_BYTES, native=True, taint=taint),
            )
            if index.op is Op.CONST:
                return base, self.const(start + index.value), access
            return builder.binary(Op.ADD, base, index), self.const(start), access

        if array.work_at is not None:
            return [place(outer.work, SLICE_BYTES * array.work_at, array.taint)]
        first = array.place * self.representation.parts
        return [
            place(outer.frame, at * outer.part_bytes, taint)
            for at, taint in enumerate(self.logic.taints, first)
        ]
