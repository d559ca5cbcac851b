"""Runs a kernel on one block in each lane of a SIMD register, and on several such groups at once.

What all blocks share stays scalar. Round keys and constants lie in the key structure in the order
of their use, so one load broadcasts several. A lane is as wide as the kernel's widest word, and a
narrower word lies at its bottom.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ...circuits.vectors import combination
from ...ir.builder import Builder, bytes_of
from ...ir.nodes import (
    BYTE,
    KNOWN_EARLY,
    Across,
    Function,
    Node,
    Op,
    Region,
    Statement,
    Type,
    nodes,
    regions,
)
from ...ir.rewriter import Rewriter
from ...ir.simd import SIMD_BYTES, simd_type
from ...ir.simd_builder import NO_BYTE, SimdBuilder
from ...passes.arithmetic.plain import is_arithmetic
from ...passes.linear.linear_bytes import linear_byte_functions


def can_vectorize(kernel: Function) -> bool:
    """Whether every table of the rounds fits in one SIMD register, and all else works in lanes."""
    if any(map(is_arithmetic, nodes(kernel.body))):
        return False
    tables = [node.table for node in nodes(kernel.body) if node.op is Op.LOOKUP]
    return all(table.bits == 8 and table.size <= SIMD_BYTES for table in tables)


class _KeyedStretch(NamedTuple):
    """Operations that each group runs in turn, while their keys are in registers."""

    keys: list[Node]
    steps: list[Node]


def _is_streamed(leaf: Node) -> bool:
    repeats_a_byte = leaf.op is Op.CONST and len(set(leaf.value.to_bytes(leaf.type.size))) == 1
    return leaf.op in KNOWN_EARLY and not repeats_a_byte


class SimdKernel:
    """A plan of the rounds in SIMD registers. `varying` are the params that differ by block.

    With `aligns_keys`, each key is stored as wide as the widest, so that none is misaligned.
    """

    def __init__(
        self,
        kernel: Function,
        varying: Collection[Node],
        keys_a_load: int,
        nibbles: bool,
        aligns_keys: bool = False,
    ) -> None:
        self.kernel, self.keys_a_load = kernel, keys_a_load
        self.lane = max(node.type.size for node in (*kernel.params, *nodes(kernel.body)))  # bytes
        self.lanes = SIMD_BYTES // self.lane
        self.varying = set(varying)
        for statement in kernel.body:
            if isinstance(statement, Region):
                self.varying.update(statement.params, statement.results, nodes(statement.body))
            elif not self.varying.isdisjoint(statement.args):
                self.varying.add(statement)
        forms = linear_byte_functions(kernel) if nibbles else {}
        self.forms = {node: form for node, form in forms.items() if node in self.varying}
        self.needed = {*kernel.results, *(arg for r in regions(kernel.body) for arg in r.args)}
        for node in reversed(list(nodes(kernel.body))):
            self.needed.update(self.operands(node) if node in self.needed else ())
        self.carried = 0  # the most registers that a group keeps between segments
        self.plans: dict[Region | None, list[_KeyedStretch | Region]] = {}
        self.plans[None] = self.plan(kernel.body, kernel.results)
        segments = (s for plan in self.plans.values() for s in plan if isinstance(s, _KeyedStretch))
        widths = [key.type.bits for segment in segments for key in segment.keys]
        self.least_key_bits = max(widths, default=0) if aligns_keys else 0

    def stored_type(self, key: Node) -> Type:
        return Type(self.least_key_bits) if key.type.bits < self.least_key_bits else key.type

    def operands(self, node: Node) -> Sequence[Node]:
        return list(self.forms[node].terms) if node in self.forms else node.args

    @property
    def constants(self) -> int:
        """How many registers its tables would keep."""
        matrices = {matrix for form in self.forms.values() for matrix in form.terms.values()}
        others = {n.attr for n in nodes(self.kernel.body) if n.op in (Op.LOOKUP, Op.SHUFFLE)}
        return 2 * len(matrices) + bool(matrices) + len(others)

    def cost(self) -> int:
        """About how many instructions one group takes."""
        total = 0
        for region, plan in self.plans.items():
            for keys, steps in (each for each in plan if isinstance(each, _KeyedStretch)):
                weights = (5 if n in self.forms else 1 + (n.op is Op.ROR) for n in steps)
                total += (bool(keys) + sum(weights)) * ((region and region.trips) or 1)
        return total

    def plan(self, body: Sequence[Statement], ends: Sequence[Node]) -> list[_KeyedStretch | Region]:
        work = [
            s for s in body if isinstance(s, Region) or (s in self.varying and s in self.needed)
        ]
        live, pressure = set(ends) & self.varying, {}
        for each in reversed(work):
            live.difference_update(each.results if isinstance(each, Region) else [each])
            read = each.inits if isinstance(each, Region) else self.operands(each)
            live.update(self.varying.intersection(read))
            pressure[each] = len(live)
        plan: list[_KeyedStretch | Region] = []
        current, keyless = _KeyedStretch([], []), 0  # so many of its last steps use no key
        for each in work:
            if isinstance(each, Region):
                self.plans[each] = self.plan(each.body, each.nexts)
                plan += current, each
                current, keyless = _KeyedStretch([], []), 0
                continue
            keys = [arg for arg in self.operands(each) if _is_streamed(arg)]
            for key in (key for key in keys if key not in current.keys):
                sizes = {other.type for other in (*current.keys, key)}
                if len(current.keys) == self.keys_a_load or len(sizes) > 1:
                    steps = [*current.steps, each]
                    places = range(len(steps) - 1 - keyless, len(steps))
                    cut = min(places, key=lambda at: pressure[steps[at]])
                    self.carried = max(self.carried, pressure[steps[cut]])
                    plan.append(_KeyedStretch(current.keys, steps[:cut]))
                    current = _KeyedStretch([], steps[cut:-1])
                current.keys.append(key)
            current.steps.append(each)
            keyless = 0 if keys else keyless + 1
        self.carried = max(self.carried, len(ends))
        return [*plan, current]

    def stream(self, builder: Builder, loop: Region | None = None) -> Iterator[Node]:
        """The key schedule's values, in the order in which they are loaded."""
        trips = (loop and loop.trips) or 1
        for trip in range(trips):
            for each in self.plans[loop]:
                if isinstance(each, Region):
                    yield from self.stream(builder, each)
                else:
                    for key in each.keys:
                        yield self.stored(builder, builder.rows(key, trips)[trip])

    def stored(self, builder: Builder, key: Node) -> Node:
        assert builder.schedule
        type = self.stored_type(key)
        padding = [None] * (type.size - key.type.size)
        return builder.schedule.shuffle(type, [*bytes_of([key]), *padding]) if padding else key

    def run(
        self, simd: SimdBuilder, keys: Node, groups: Sequence[Sequence[Node]]
    ) -> list[list[Node]]:
        """Write the rounds for all groups, with their keys in a stream at `keys`.

        A group has a SIMD value or a scalar for each param.
        """
        outside, rounds = simd.builder.origin, _SimdRounds(self, simd, keys, groups)
        rounds.walk(self.plans[None])
        simd.builder.origin = outside
        return [[rounds.in_lanes(r, group) for r in self.kernel.results] for group in rounds.groups]


class _SimdRounds:
    def __init__(
        self, plan: SimdKernel, simd: SimdBuilder, keys: Node, inputs: Sequence[Sequence[Node]]
    ) -> None:
        self.plan, self.simd, self.builder = plan, simd, simd.builder
        self.pointer = self.builder.opaque(keys, "stream")
        self.groups = [dict(zip(plan.kernel.params, words, strict=True)) for words in inputs]
        self.scalars = Rewriter(self.builder)
        self.scalars.images.update(self.groups[0])
        shared = (node for node in nodes(plan.kernel.body) if node not in plan.varying)
        self.scalars.walk(list(shared))

    def in_lanes(self, node: Node, group: dict[Node, Node]) -> Node:
        if node.op is Op.CONST and not _is_streamed(node):
            return self.simd.repeated(node.value & 255)
        varies = node in self.plan.varying
        return self.simd.splat(group[node] if varies else self.scalars.image(node))

    def walk(self, plan: Sequence[_KeyedStretch | Region]) -> None:
        for each in plan:
            if isinstance(each, Region):
                self.loop(each)
                continue
            keys = self.broadcast(each.keys)
            for group in self.groups:
                for node in each.steps:
                    self.builder.origin = node.origin
                    operands = self.plan.operands(node)
                    args = [keys.get(arg) or self.in_lanes(arg, group) for arg in operands]
                    group[node] = self.compute(node, args)

    def broadcast(self, keys: Sequence[Node]) -> dict[Node, Node]:
        if not keys:
            return {}
        builder, bits = self.builder, self.plan.stored_type(keys[0]).bits
        loaded = builder.make(Op.BROADCAST, simd_type(bits, 1 + len(keys)), [self.pointer])
        self.pointer = builder.make(Op.PART, self.pointer.type, [loaded], 0)
        parts = builder.parts(simd_type(bits), loaded, range(1, 1 + len(keys)))
        return dict(zip(keys, parts, strict=True))

    def loop(self, old: Region) -> None:
        def gather(values: Sequence[Node]) -> list[Node]:
            return [*(self.in_lanes(v, g) for g in self.groups for v in values), self.pointer]

        def scatter(values: Sequence[Node], made: Sequence[Node]) -> None:
            rest = iter(made)
            for group in self.groups:
                group.update({value: next(rest) for value in values})
            self.pointer = next(rest)

        new = self.builder.open(gather(old.inits))
        scatter(old.params, new.params)
        self.walk(self.plan.plans[old])
        scatter(old.results, self.builder.close(new, gather(old.nexts), trips=old.trips))

    def compute(self, node: Node, args: Sequence[Node]) -> Node:
        simd, bits = self.simd, node.type.bits
        if node in self.plan.forms:
            return self.by_nibbles(node, *args)
        if node.op is Op.LOOKUP:
            table = simd.constant(bytes(node.table.values))
            return simd.make(Across.PERMUTE, bits, [*args, table])
        if node.op is Op.SHUFFLE:
            return self.shuffle(node, args)
        if node.op is Op.OPAQUE:
            return args[0]
        return simd.make(node.op, bits, args, node.amount if len(args) == 1 else None)

    def by_nibbles(self, node: Node, source: Node) -> Node:
        """Compute a linear function of a byte as the XOR of its values on the two halves."""
        simd, form = self.simd, self.plan.forms[node]
        (matrix,) = form.terms.values()
        low = simd.make(Op.AND, BYTE.bits, [source, simd.constant(b"\x0f" * SIMD_BYTES)])
        high = simd.make(Op.SHR, BYTE.bits, [source], 4)
        halves = []
        for nibble, shift, offset in ((low, 0, form.constant), (high, 4, 0)):
            table = simd.constant(
                bytes(combination(matrix, at << shift) ^ offset for at in range(16))
            )
            halves.append(simd.make(Across.PERMUTE, BYTE.bits, [nibble, table]))
        return simd.make(Op.XOR, BYTE.bits, halves)

    def shuffle(self, node: Node, args: Sequence[Node]) -> Node:
        simd, bits, lane = self.simd, node.type.bits, self.plan.lane
        indices: dict[int, bytearray] = defaultdict(lambda: bytearray([NO_BYTE] * SIMD_BYTES))
        for at, pick in enumerate(node.picks):
            if pick:
                indices[pick[0]][at::lane] = range(pick[1], SIMD_BYTES, lane)
        total, *others = (
            simd.make(Across.PERMUTE, bits, [simd.constant(bytes(picks)), args[source]])
            for source, picks in indices.items()
        )
        for other in others:
            total = simd.make(Op.OR, bits, [total, other])
        return total
