"""The representation that masking gives an engine's steps: two shares of each secret."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

from ...ir.nodes import (
    RANDOM,
    U32,
    VOID,
    Access,
    Buffer,
    Mark,
    Node,
    Op,
    Origin,
)
from ...ir.taint import ANY_SHARE, PUBLIC, SHARES, Taint
from ...program.logic import Parts
from ...program.representation import Representation, SliceIndex, WrittenSlice
from ...program.steps import SLICE_BYTES, Step, StepPlan, Term, all_steps
from .boundary import MaskOp, mask_inputs, reveal_results
from .logic import MaskedLogic
from .masks import refresh_where_needed
from .wiping import wipe_buffers
from .wires import describe_wires


class TwoShares(Representation):
    """Holds each secret of one routine in two Boolean shares."""

    parts, withholds_output = 2, True
    marks: dict[Step, Mark]  # of the steps that handle a plain secret
    independent: set[Step]  # those in which each operand has a mask of its own
    masks: Node  # a buffer: the first carry's mask, and one for each key word of a step
    work: Node  # the work area
    fresh_at: int  # the first slice of `work` that is free for refreshes
    # Of the step being written.
    fresh: dict[Term, int]  # for each refresh, the slice of `work` that masks slice 0
    keys_loaded: int

    @cached_property
    def logic(self) -> MaskedLogic:
        return MaskedLogic(self.builder)

    def transform(self, plan: StepPlan) -> None:
        self.marks = mask_inputs(plan) | reveal_results(plan)
        self.independent = refresh_where_needed(plan) - self.marks.keys()

    @contextmanager
    def routine(self, plan: StepPlan, work: Node) -> Iterator[None]:
        """Make room for random words, and at the end wipe the frame."""
        steps = list(all_steps(plan.items))
        words = 1 + max((sum(term.is_key for term in step.terms) for step in steps), default=0)
        fresh = max((len(step.span) * len(_refreshes(step)) for step in steps), default=0)
        self.fresh_at = self.wanted.stop
        self.work_slices = self.fresh_at + fresh
        self.masks = self.builder.leaf(Op.BUFFER, U32, Buffer("masks", SLICE_BYTES * words))
        self.work = work
        self.draw(self.masks, 0, 1)
        yield
        wipe_buffers(self.builder)

    @contextmanager
    def step(self, step: Step) -> Iterator[None]:
        """Draw the step's random words, and mark it if it handles a plain secret."""
        self.fresh = {
            term: self.fresh_at + at * len(step.span) - step.span.start
            for at, term in enumerate(_refreshes(step))
        }
        self.draw(self.work, self.fresh_at, len(step.span) * len(self.fresh))
        self.draw(self.masks, 1, sum(term.is_key for term in step.terms))
        self.keys_loaded = 0
        if step in self.marks:
            self.fence(self.marks[step])
        yield
        if step in self.marks:
            self.fence(None)

    def load_key(self, base: Node, offset: Node, access: Access) -> Parts:
        """Load both shares of a key word, and mask it afresh."""
        builder, shares = self.builder, []
        self.keys_loaded += 1
        for at, taint in enumerate(SHARES):
            place = builder.binary(Op.ADD, offset, at * self.apart)
            share = builder.load(U32, base, place, access._replace(taint=taint))
            # The mask is loaded for each, so that it comes between them on the bus.
            shares.append(builder.binary(Op.XOR, share, self.load(self.masks, self.keys_loaded)))
        return self.logic.declared(*shares)

    def no_carry(self) -> Parts:
        mask = self.load(self.masks, 0)
        return self.logic.declared(mask, mask)

    def apply(self, term: Term, operand: Parts, index: SliceIndex) -> Parts:
        builder, logic = self.builder, self.logic
        if term.gate is MaskOp.REVEAL:
            return [logic.reveal(operand)]
        if term.gate is MaskOp.REFRESH:
            base = builder.binary(Op.ADD, self.work, index.first)
            return logic.refresh(operand, self.load(base, self.fresh[term] + index.ahead))
        place = builder.binary(Op.ADD, index.first, SLICE_BYTES * index.ahead)
        entry = builder.unary(Op.SHL, builder.unary(Op.SHR, place, 5), 2)  # one for 8 slices
        lanes = self.load(
            builder.binary(Op.ADD, self.work, entry), self.wanted[term.offset], PUBLIC
        )
        return logic.and_(operand, logic.parts(lanes))

    def review(self, step: Step, written: WrittenSlice) -> None:
        if step in self.independent:
            describe_wires(step, written)

    def load(self, base: Node, word: int, taint: Taint = ANY_SHARE) -> Node:
        """Load a word. A random one counts as both shares, since it will mask both."""
        offset = self.builder.const(U32, SLICE_BYTES * word)
        return self.builder.load(U32, base, offset, Access(SLICE_BYTES, native=True, taint=taint))

    def draw(self, base: Node, first: int, words: int) -> None:
        if words:
            place = self.builder.binary(Op.ADD, base, SLICE_BYTES * first)
            size = self.builder.const(U32, SLICE_BYTES * words)
            self.builder.make(Op.CALL, VOID, [place, size], RANDOM)

    def fence(self, mark: Mark | None) -> None:
        """Open a marked stretch, or close one."""
        self.builder.origin = Origin(mark=mark or "")
        self.builder.make(Op.FENCE, VOID, [])
        self.builder.origin = Origin()


def _refreshes(step: Step) -> Sequence[Term]:
    return [term for term in step.terms if term.gate is MaskOp.REFRESH]
