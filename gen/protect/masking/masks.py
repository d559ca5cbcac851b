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

from ...engines.bitsliced.steps import LANES, Array, Gate, Item, Loop, Step, Term, all_steps, read
from ...ir.nodes import Op

Masks = list[list[int]]  # by group of lanes, then by slice


def refresh_where_needed(items: list[Item], groups: int) -> None:
    _Checker(groups).run(items)


def are_independent(vectors: Iterable[int]) -> bool:
    pivots: dict[int, int] = {}
    for vector in vectors:
        while vector.bit_length() in pivots:
            vector ^= pivots[vector.bit_length()]
        if not vector:
            return False
        pivots[vector.bit_length()] = vector
    return True


def _flat(*words: Masks) -> Iterator[int]:
    return (mask for masks in words for row in masks for mask in row)


class _Checker:
    def __init__(self, groups: int) -> None:
        self.groups, self.variables = range(groups), 0
        self.arrays: dict[Array, Masks] = {}

    def run(self, items: list[Item]) -> None:
        for item in list(items):
            if isinstance(item, Step):
                self.step(item)
            elif isinstance(item, Loop):
                at = items.index(item)
                items[at:at] = self.enter(item)
                self.arrays |= {each.param: self.of(each.init) for each in item.carried}
                for _ in range(item.region.trips or 1):
                    self.run(item.body)
                    self.arrays |= {each.param: self.of(each.following) for each in item.carried}

    def enter(self, loop: Loop) -> list[Step]:
        """One refresh before the rounds is cheaper than one in each."""
        steps, vectors = list[Step](), list[int]()
        has_gadgets = any(term.is_gadget for step in all_steps(loop.body) for term in step.terms)
        for at, (init, _, _) in enumerate(loop.carried if has_gadgets else ()):
            if not are_independent(itertools.chain(vectors, *self.of(init))):
                fresh, term = replace(init), replace(read(init), refreshed=True)
                loop.carried[at] = loop.carried[at]._replace(init=fresh)
                steps.append(Step(range(init.bits), [(fresh, term)]))
                self.step(steps[-1])
            vectors += itertools.chain(*self.of(loop.carried[at].init))
        return steps

    def of(self, array: Array) -> Masks:
        return self.arrays.get(array) or [[0] * array.bits for _ in self.groups]

    def refresh(self, masks: Masks) -> Masks:
        first, count = self.variables, len(masks[0])
        self.variables += count * len(masks)
        return [
            [mask ^ 1 << first + group * count + at for at, mask in enumerate(row)]
            for group, row in enumerate(masks)
        ]

    def step(self, step: Step) -> None:
        while (found := self.attempt(step)) is None:
            pass
        step.entangled = step.entangled or self.is_entangled(step, found)
        for array, term in step.outputs:
            self.arrays[array] = masks = [list(row) for row in self.of(array)]
            for row, new in zip(masks, found[term], strict=True):
                row[step.span.start : step.span.stop] = new

    def is_entangled(self, step: Step, found: dict[Term, Masks]) -> bool:
        """Whether its reads, turns and carry cannot each be taken to have a mask of its own."""
        shared = [self.of(array) for array in step.reads if array.plain_at is None]
        turned = [found[term.operands[0]] for term in step.terms if term.gate is Gate.TURN]
        offsets = Counter(array for array, _ in {(t.array, t.offset) for t in step.terms})
        # A carry's mask comes from the kept operand's last slice, which another offset may read.
        sums = [term for term in step.terms if term.gate in (Gate.ADD, Gate.SUB)]
        kept = [each.array for term in sums for each in term.operands[0].walk() if each.array]
        return (
            not are_independent(_flat(*shared))
            or not all(are_independent(_flat(masks)) for masks in turned)
            or any(offsets[array] > 1 for array in kept)
        )

    def attempt(self, step: Step) -> dict[Term, Masks] | None:
        """None if an operand had to be refreshed."""
        found: dict[Term, Masks] = {}
        for term in step.terms:
            operands = [found[each] for each in term.operands]
            if weak := self.weak_operand(term, operands):
                assert not weak.refreshed
                weak.refreshed = True
                return None
            masks = self.masks(term, operands, step.span)
            found[term] = self.refresh(masks) if term.refreshed else masks
        if step.store and not are_independent(filter(None, _flat(found[step.store[1]]))):
            step.store[1].refreshed = True  # its slices are about to share one word
            return None
        return found

    def weak_operand(self, term: Term, operands: Sequence[Masks]) -> Term | None:
        if term.is_gadget:
            if not are_independent(_flat(operands[0])):
                return term.operands[0]
            if not are_independent(_flat(*operands)):
                return term.operands[bool(not term.operands[1].refreshed)]
        elif term.gate is Gate.XOR:
            for left, right in zip(*(zip(*each, strict=True) for each in operands), strict=True):
                if not are_independent(a ^ b for a, b in zip(left, right, strict=True) if a or b):
                    return term.operands[1]  # the masks of one slice would cancel
        return None

    def masks(self, term: Term, operands: Sequence[Masks], span: range) -> Masks:
        nothing = [[0] * len(span) for _ in self.groups]
        if term.array:
            return [
                [row[(at + term.offset) % len(row)] for at in span] for row in self.of(term.array)
            ]
        if term.gate in (Gate.SCALAR, Gate.WANTED):
            return nothing
        if term.gate is Gate.TURN:
            by = term.offset * len(self.groups) // LANES
            return operands[0][by:] + operands[0][:by]
        if term.gate is Gate.XOR:
            return [list(map(int.__xor__, a, b)) for a, b in zip(*operands, strict=True)]
        if term.gate is not Gate.AND or term.operands[1].gate is Gate.WANTED:
            return operands[0]
        word = term.operands[1].word
        if (
            word
            and word.op is Op.CONST
            and not term.operands[1].refreshed
            and len(self.groups) == 1
        ):
            return [[mask * (word.attr >> at & 1) for at, mask in enumerate(operands[0][0])]]
        term.refreshed = True  # a product's mask is not linear in its operands'
        return nothing
