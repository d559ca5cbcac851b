"""The rank check: shows that each gadget's masks are independent, or refreshes an operand.

Masks evolve linearly, since a sum keeps its first operand's. So each slice's mask is a vector over
the random bits, for each group of lanes. The key's own masks are the same in all lanes and are not
counted on. Groups are judged together, since they share a register: a word whose lanes have related
masks leaks through its variance. A refresh only adds new variables, so it never undoes an earlier
finding.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...circuits.vectors import LinearSpan
from ...ir.nodes import Op
from ...program.steps import (
    LANES,
    SUMS,
    Array,
    Loop,
    SliceOp,
    Step,
    StepPlan,
    Term,
    all_steps,
    read,
)
from .boundary import MaskOp, put_in_array, refreshed

Masks = list[list[int]]  # by group of lanes, then by slice


def refresh_where_needed(plan: StepPlan) -> set[Step]:
    """Add refreshes to a plan. Returns the steps in which each operand has a mask of its own."""
    checker = _RankChecker(plan.groups)
    for step in all_steps(plan.items):
        for term in step.terms:
            if _scrambles_masks(term, plan.groups):
                term.gate, term.operands = MaskOp.REFRESH, (replace(term),)
    for item in list(plan.items):
        if isinstance(item, Step):
            checker.step(item)
        elif isinstance(item, Loop):
            checker.enter(item, plan)
            checker.loop(item)
    return {step for step, entangled in checker.entangled.items() if not entangled}


def are_independent(vectors: Iterable[int]) -> bool:
    return all(map(LinearSpan().add, vectors))


def _flat(*words: Masks) -> Iterator[int]:
    return (mask for masks in words for row in masks for mask in row)


def _scrambles_masks(term: Term, groups: int) -> bool:
    """Whether it is a product whose mask cannot be followed, so that it is always refreshed."""
    if term.gate is not SliceOp.AND:
        return False
    word = term.operands[1].word
    return not (word and word.op is Op.CONST and groups == 1)


class _RankChecker:
    def __init__(self, groups: int) -> None:
        self.groups, self.variables = range(groups), itertools.count()
        self.arrays: dict[Array, Masks] = {}
        self.entangled: dict[Step, bool] = {}

    def enter(self, loop: Loop, plan: StepPlan) -> None:
        """Refresh before the rounds, where that is needed, as it is cheaper than in each."""
        if not any(term.is_nonlinear for step in all_steps(loop.body) for term in step.terms):
            return
        vectors = list[int]()
        for at, carried in enumerate(loop.carried):
            init = carried.init
            if not are_independent(itertools.chain(vectors, *self.of(init))):
                fresh = put_in_array(plan, refreshed(read(init)), plan.items.index(loop))
                loop.carried[at] = carried._replace(init=fresh)
                self.arrays[fresh] = self.refresh(self.of(init))
            vectors += itertools.chain(*self.of(loop.carried[at].init))

    def loop(self, loop: Loop) -> None:
        self.arrays |= {each.param: self.of(each.init) for each in loop.carried}
        for _ in range(loop.region.trips or 1):
            for step in all_steps(loop.body):
                self.step(step)
            self.arrays |= {each.param: self.of(each.following) for each in loop.carried}

    def of(self, array: Array) -> Masks:
        return self.arrays.get(array) or [[0] * array.bits for _ in self.groups]

    def refresh(self, masks: Masks) -> Masks:
        return [[mask ^ 1 << next(self.variables) for mask in row] for row in masks]

    def step(self, step: Step) -> None:
        while (found := self.attempt(step)) is None:
            pass
        self.entangled[step] = self.entangled.get(step) or self.is_entangled(step, found)
        for array, term in step.outputs:
            self.arrays[array] = masks = [list(row) for row in self.of(array)]
            for row, new in zip(masks, found[term], strict=True):
                row[step.span.start : step.span.stop] = new

    def is_entangled(self, step: Step, found: dict[Term, Masks]) -> bool:
        """Whether its reads, rotations and carry cannot each be taken to have a mask of its own."""
        shared = [self.of(array) for array in step.reads if array.work_at is None]
        rotated = [found[term.operands[0]] for term in found if term.gate is SliceOp.ROTATE]
        offsets = Counter(array for array, _ in {(term.array, term.offset) for term in found})
        # A carry's mask comes from the kept operand's last slice, which another offset may read.
        sums = [term for term in found if term.gate in SUMS]
        kept = [each.array for term in sums for each in term.operands[0].walk() if each.array]
        return (
            not are_independent(_flat(*shared))
            or not all(are_independent(_flat(masks)) for masks in rotated)
            or any(offsets[array] > 1 for array in kept)
        )

    def attempt(self, step: Step) -> dict[Term, Masks] | None:
        """Find the masks of a step's terms, or else refresh one operand and return None."""
        found: dict[Term, Masks] = {}
        for term in step.terms:
            if step not in self.entangled:  # the order is settled in the first round
                self.lead_with_masks(term, found)
            operands = [found[each] for each in term.operands]
            if (weak := self.weak_operand(term, operands)) is not None:
                assert term.operands[weak].gate is not MaskOp.REFRESH
                term.operands = tuple(
                    refreshed(each) if at == weak else each for at, each in enumerate(term.operands)
                )
                return None
            found[term] = self.masks(term, operands, step.span)
        return found

    @staticmethod
    def lead_with_masks(term: Term, found: dict[Term, Masks]) -> None:
        """Put first an operand that has masks, since a sum keeps that one's."""
        if term.gate in (SliceOp.ADD, SliceOp.AND, SliceOp.XOR):
            first, second = (any(_flat(found[each])) for each in term.operands)
            if second and not first:
                term.operands = term.operands[::-1]

    def weak_operand(self, term: Term, operands: Sequence[Masks]) -> int | None:
        """Tell which operand must be refreshed, if any."""
        if term.is_nonlinear:
            if not are_independent(_flat(operands[0])):
                return 0
            if not are_independent(_flat(*operands)):
                return 1
        elif term.gate is SliceOp.XOR:
            for left, right in zip(*(zip(*each, strict=True) for each in operands), strict=True):
                if not are_independent(a ^ b for a, b in zip(left, right, strict=True) if a or b):
                    return 1  # the masks of one slice would cancel
        return None

    def masks(self, term: Term, operands: Sequence[Masks], span: range) -> Masks:
        if term.array:
            rows = self.of(term.array)
            return [[row[(at + term.offset) % len(row)] for at in span] for row in rows]
        if term.word or _scrambles_masks(term, len(self.groups)):
            return [[0] * len(span) for _ in self.groups]
        match term.gate:
            case MaskOp.REFRESH:
                return self.refresh(operands[0])
            case SliceOp.ROTATE:
                by = term.offset * len(self.groups) // LANES
                return operands[0][by:] + operands[0][:by]
            case SliceOp.XOR:
                return [list(map(int.__xor__, a, b)) for a, b in zip(*operands, strict=True)]
            case SliceOp.AND if constant := term.operands[1].word:
                return [
                    [mask * (constant.value >> at & 1) for at, mask in enumerate(operands[0][0])]
                ]
        return operands[0]
