"""Fills slots whose bits are just bits of the key, one bit at a time.

Slicing moves each round's bits in another way, so the operations do not repeat. The bits do: if one
round has key bit i at some place, the next has bit `following[i]` there. Such a run is a chain.
"""

from collections import Counter, defaultdict
from typing import NamedTuple

from ...ir.builder import Builder, part_of
from ...ir.gf2 import ONE, BitForms, constant_forms, is_linear, linear_forms
from ...ir.nodes import BYTE, Access, Condition, Data, Node, Op, Relation, Type
from ...ir.rewriter import prune
from ...ir.taint import PUBLIC
from .costs import CoreTraits
from .counted_loop import AccessWalk, CountedLoop
from .records import NumberColumn, widened
from .straight import PartialSetter, StraightSetter

_MOST_STRIDES = 64
_BITS = BYTE.bits


class _Chain(NamedTuple):
    place: int  # of its first bit in the structure
    source: int  # the number of that bit in the key
    length: int


class _ChainPlan(NamedTuple):
    stride: int  # in bytes
    following: dict[int, int]
    chains: list[_Chain]


def in_bit_chains(setter: StraightSetter, core: CoreTraits) -> PartialSetter | None:
    """A setter of the slots that only pick bits and add constants, if most do."""
    picked = _picked_bits(setter)
    forms = {
        _BITS * store.args[1].value + at: form
        for store in sorted(picked, key=lambda store: store.args[1].value)
        for at, form in enumerate(picked[store])
    }
    sources = {place: form.bit_length() - 2 for place, form in forms.items() if form > ONE}
    if 2 * len(picked) <= len(setter.stores) or max(sources.values(), default=256) > BYTE.mask:
        return None
    unit = min(store.access.size for store in picked)
    strides = range(unit, len(forms) // _BITS + 1, unit)[:_MOST_STRIDES]
    plan = min((_chains(sources, each) for each in strides), key=lambda plan: len(plan.chains))
    constants: dict[int, int] = defaultdict(int)
    for place, form in forms.items():
        constants[place // _BITS] |= (form & ONE) << place % _BITS
    writer = _ChainWriter(setter, core, plan)
    writer.fill(constants)
    writer.add_bits()
    left = [store for store in setter.stores.values() if store not in picked]
    return PartialSetter(prune(writer.builder.finish()), left)


def _picked_bits(setter: StraightSetter) -> dict[Node, BitForms]:
    """The stores in which each bit depends on one bit of the key at most."""
    forms: dict[Node, BitForms] = {}
    picked = {}
    for node in setter.body:
        operands = node.args[2:] if node.op is Op.STORE else node.args
        args = [
            constant_forms(arg.value, _BITS * arg.type.size)
            if arg.op is Op.CONST
            else forms.get(arg)
            for arg in operands
        ]
        known = [arg for arg in args if arg]
        if node.op is Op.LOAD:
            first = _BITS * node.args[1].value
            forms[node] = [2 << first + at for at in range(node.type.bits)]
        elif len(known) < len(args):
            continue
        elif node.op is Op.STORE:
            stored = known[0][: _BITS * node.access.size]
            if all((form & ~ONE).bit_count() <= 1 for form in stored):
                picked[node] = stored
        elif node.type.lanes == 1 and is_linear(node):
            forms[node] = linear_forms(node, known)
    return picked


def _chains(sources: dict[int, int], stride: int) -> _ChainPlan:
    step = _BITS * stride
    pairs = Counter(
        (bit, sources[at + step]) for at, bit in sources.items() if at + step in sources
    )
    following = dict(pair for pair, _ in reversed(pairs.most_common()))
    chains: list[_Chain] = []
    waiting = dict(sources)
    for place, source in sources.items():
        length, bit = 0, source
        while length < BYTE.mask and waiting.get(place + length * step) == bit:
            del waiting[place + length * step]
            length, bit = length + 1, following.get(bit, -1)
        chains += [_Chain(place, source, length)] if length else []
    return _ChainPlan(stride, following, chains)


class _ChainWriter:
    def __init__(self, setter: StraightSetter, core: CoreTraits, plan: _ChainPlan) -> None:
        self.core, self.plan, self.builder = core, plan, Builder()
        self.structure, self.key = self.builder.params_like(setter.function.params)
        bits = range(max(*(chain.source for chain in plan.chains), 0, *plan.following.values()) + 1)
        # The mask of each bit of a byte, and then the bit that follows each of the key's.
        masks = [1 << at for at in range(_BITS)]
        self.table = Data(_BITS, (*masks, *(plan.following.get(bit, 0) for bit in bits)))

    def size(self, number: int) -> Node:
        return self.builder.const(self.core.size, number)

    def fill(self, constants: dict[int, int]) -> None:
        column = NumberColumn(BYTE, tuple(constants.values()))
        walk = AccessWalk(self.structure, NumberColumn(self.core.size, tuple(constants)))
        loop = CountedLoop(self.builder, self.core, len(constants), [], [column], [walk])
        self.builder.store(*loop.place(walk), loop.number(column), Access(1, native=True))
        loop.close([])

    def add_bits(self) -> None:
        builder, chains, size = self.builder, self.plan.chains, self.core.size
        columns = [
            NumberColumn(size, tuple(chain.place // _BITS for chain in chains)),
            NumberColumn(BYTE, tuple(1 << chain.place % _BITS for chain in chains)),
            NumberColumn(size, tuple(chain.source for chain in chains)),
            NumberColumn(self.core.features.register, tuple(chain.length for chain in chains)),
        ]
        outer = CountedLoop(builder, self.core, len(chains), [], columns, [])
        offset, mask, *first = map(outer.number, columns)
        inner = builder.open([builder.binary(Op.ADD, self.structure, offset), *first])
        place, source, left = inner.params
        access = Access(1, native=True)
        old = builder.load(BYTE, place, self.size(0), access)
        added = builder.binary(Op.AND, self.spread(source), mask)
        builder.store(place, self.size(0), builder.binary(Op.XOR, old, added), access)
        nexts = [
            builder.binary(Op.ADD, place, self.size(self.plan.stride)),
            widened(builder, self.entry(builder.binary(Op.ADD, source, _BITS)), size),
            builder.binary(Op.ADD, left, -1),
        ]
        builder.close(inner, nexts, again=Condition(left, Relation.NE, builder.const(left.type, 0)))
        outer.close([])

    def entry(self, at: Node) -> Node:
        start = self.builder.leaf(Op.TABLE, self.core.address, self.table)
        return self.builder.load(BYTE, start, at, Access(1, True, table=self.table, taint=PUBLIC))

    def spread(self, source: Node) -> Node:
        """A byte that is all ones if that bit of the key is set: the borrow from 0 less the bit."""
        builder = self.builder
        byte = builder.load(BYTE, self.key, builder.unary(Op.SHR, source, 3), Access(1, True))
        bit = builder.binary(Op.AND, byte, self.entry(builder.binary(Op.AND, source, _BITS - 1)))
        wide = widened(builder, bit, max(self.core.features.register, Type(16)))
        negated = builder.binary(Op.SUB, builder.const(wide.type, 0), wide)
        return part_of(builder, negated, BYTE, 1)
