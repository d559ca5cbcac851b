"""Works out what each value in a masked step is, and so which two may follow each other.

The XOR of two words leaks if its distribution, over all lanes together, depends on a secret. Within
one slice, truth tables over the secrets and masks rule that out. Values of different slices are
safe if they have no mask in common. Of anything else, the worst is assumed.
"""

import operator
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache

from ...ir.nodes import Node, Op
from ...ir.taint import ANY_SHARE, Wire
from ...program.logic import Parts
from ...program.representation import WrittenSlice
from ...program.steps import SliceOp, Step
from .boundary import MaskOp

_MOST_VARIABLES = 18  # a truth table of so many takes 32 KB
_MEANINGS = {Op.XOR: operator.xor, Op.AND: operator.and_, Op.OR: operator.or_}
Names = frozenset[Hashable]


@cache
def _variable(at: int, count: int) -> int:
    run = 1 << at
    return ((1 << (1 << count)) - 1) // ((1 << 2 * run) - 1) * ((1 << run) - 1 << run)


class Space:
    """The variables of one lane of one slice.

    The lane's own masks come first, so each assignment of the others is a run of bits. Those
    others are the secrets, and the shares of key bits: they are the same in many lanes, so they
    hide nothing from the variance of a whole word.
    """

    def __init__(self, step: Hashable, masks: int, others: int) -> None:
        self.step, self.masks, self.count = step, masks, masks + others
        self.everything = (1 << (1 << self.count)) - 1
        self._others = iter(range(masks, self.count))
        self._sources: list[frozenset[int]] = []  # for each mask, those that it is made of
        self._keys: list[frozenset[int]] = []  # the two shares of each
        self._verdicts: dict[int, bool] = {}

    def mask(self, borrowed_from: Sequence[int] = ()) -> int:
        """Make a new mask, or that of another lane of the values with these tables."""
        at = len(self._sources)
        assert at < self.masks
        lent = (self._sources[each] for table in borrowed_from for each in self._masks_of(table))
        self._sources.append(frozenset({at}).union(*lent))
        return _variable(at, self.count)

    def secret(self) -> int:
        return _variable(next(self._others), self.count)

    def key_shares(self) -> list[int]:
        shares = [next(self._others), next(self._others)]
        self._keys.append(frozenset(shares))
        return [_variable(at, self.count) for at in shares]

    def is_safe(self, table: int) -> bool:
        """Whether a word with this table in every lane is independent of the secrets."""
        if table not in self._verdicts:
            self._verdicts[table] = self._judge(table)
        return self._verdicts[table]

    def _judge(self, table: int) -> bool:
        masks = self._masks_of(table)
        users = Counter(source for at in masks for source in self._sources[at])
        own = [at for at in masks if all(users[source] == 1 for source in self._sources[at])]
        if any(self._flips(table, at).bit_count() == 1 << self.count - 1 for at in own):
            return True  # one mask makes it uniform
        if own != masks:  # it mixes a lane's mask with a neighbour's, which ties the lanes together
            return False
        steering = _steering(table, self.masks, self.count)
        return all(any(shares & steering == {at} for shares in self._keys) for at in steering)

    def _flips(self, table: int, at: int) -> int:
        """Find the assignments with variable `at` set, at which clearing it changes the value."""
        return (table ^ table << (1 << at)) & _variable(at, self.count)

    def _masks_of(self, table: int) -> list[int]:
        return [at for at in range(len(self._sources)) if self._flips(table, at)]


@cache
def _steering(table: int, masks: int, count: int) -> frozenset[int]:
    """Find the variables past the first `masks` on which the mean depends."""
    digits, run = f"{table:0{1 << count}b}", 1 << masks
    means = [digits.count("1", at, at + run) for at in range(0, len(digits), run)]
    return frozenset(
        masks + bit
        for bit in range(count - masks)
        if any(mean != means[at ^ 1 << bit] for at, mean in enumerate(means))
    )


@dataclass(frozen=True, eq=False)
class TruthTable(Wire):
    """A value of one slice, as a function of that slice's variables."""

    space: Space
    table: int
    masks: Names  # the elements whose masks it may depend on

    def may_follow(self, old: Wire) -> bool:
        if not isinstance(old, TruthTable) or old.space.step is not self.space.step:
            return False
        if old.space is self.space:
            return self.space.is_safe(old.table ^ self.table)
        return old.masks.isdisjoint(self.masks)

    @property
    def is_fresh(self) -> bool:
        return True  # a key word is masked afresh before any gate sees it


class WireTracer:
    """Follows gates from their sources, and leaves each one's truth table on its origin."""

    def __init__(self, space: Space) -> None:
        self.space = space
        self.wires: dict[Node, TruthTable] = {}

    def source(self, node: Node, table: int, masks: Names = frozenset()) -> TruthTable:
        wire = self.wires[node] = TruthTable(node.op, self.space, table, masks)
        if node.taint & ANY_SHARE and not node.origin.wire:  # else an earlier slice made it
            node.origin = node.origin._replace(wire=wire)
        return wire

    def shared(self, shares: Parts, masks: Names, lenders: Sequence[TruthTable] = ()) -> None:
        """Take a secret with a mask in each lane. Its lanes may be those of `lenders`, rotated."""
        mask = self.space.mask(borrowed_from=[wire.table for wire in lenders])
        self.source(shares[0], mask, masks)
        self.source(shares[1], mask ^ self.space.secret(), masks)

    def trace(self, node: Node) -> TruthTable:
        space = self.space
        if node in self.wires:
            return self.wires[node]
        if node.op is Op.OPAQUE:
            inner = self.trace(node.args[0])
            return self.source(node, inner.table, inner.masks)
        if node.op in _MEANINGS:
            a, b = map(self.trace, node.args)
            return self.source(node, _MEANINGS[node.op](a.table, b.table), a.masks | b.masks)
        if node.op is Op.CONST and node.value in (0, node.type.mask):
            return self.source(node, space.everything if node.value else 0)
        if not node.taint & ANY_SHARE:  # it is known, so no mean may depend on it either
            return self.source(node, space.secret())
        assert node.taint == ANY_SHARE, "each share comes from a source, but for a fresh mask"
        return self.source(node, space.mask(), frozenset({node}))


def describe_wires(step: Step, written: WrittenSlice) -> None:
    """Give truth tables to one slice of a step whose operands have independent masks."""
    ahead, values, (carry, carry_out), overwritten = written
    gates = Counter(term.gate for term in values)
    secrets = gates[SliceOp.READ] + gates[SliceOp.ROTATE] + bool(carry)
    known = gates[MaskOp.SELECT] + sum(term.is_public + 2 * term.is_key for term in values)
    masks = secrets + gates[MaskOp.REFRESH]
    if masks + secrets + known > _MOST_VARIABLES:
        return
    tracer = WireTracer(Space(step, masks, secrets + known))
    if carry:
        earlier = carry[-1].origin.wire
        tracer.shared(
            carry, earlier.masks if isinstance(earlier, TruthTable) else frozenset({"carry"})
        )
    for term, shares in values.items():
        if shares[-1].taint & ANY_SHARE and shares[-1] not in tracer.wires:
            if term.array:
                element = term.array, (term.offset + ahead) % term.array.bits
                tracer.shared(shares, frozenset({element}))
            elif term.is_key:
                for share, table in zip(shares, tracer.space.key_shares(), strict=True):
                    tracer.source(share, table, frozenset({term}))
            elif term.gate is SliceOp.ROTATE:
                lenders = [tracer.trace(share) for share in values[term.operands[0]]]
                tracer.shared(shares, lenders[-1].masks, lenders)
        for share in shares:
            tracer.trace(share)
    for share in carry_out:
        tracer.trace(share)
    for store, load in overwritten.items():
        store.origin = store.origin._replace(wire=load.origin.wire)
