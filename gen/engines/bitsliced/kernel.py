"""Prepares a kernel for slicing, and runs the passes of this package on it."""

from collections.abc import Sequence
from typing import NamedTuple

from ...abi.key_layout import KeyLayout
from ...ir.builder import Builder, Folding
from ...ir.nodes import KNOWN_EARLY, U32, Access, Function, Kind, Node, Op, Region, Type, nodes
from ...ir.rewriter import Rewriter, prune
from ...ir.taint import PUBLIC
from ...passes.keys.fetch_early import fetch_early
from ...passes.loops.roll import Unrolling, roll
from ...passes.words.pack import Packer, Packing
from ...passes.words.represent import lane_rotation
from ...program.representation import Representation
from ...program.steps import LANES
from .arrays import place_arrays
from .loops import write_loops
from .plan import in_parts, plan_steps

_ADDRESS = Type(U32.bits, kind=Kind.ADDRESS)
_GROUPS = 4
_LARGE_STATE = 32  # bytes; past this, 32 blocks at once would take too much stack
_LONGEST_TRIP = 64  # operations, each of which may become a loop
Position = tuple[int, int] | None  # a word of the block, and one of its bytes


class Rows(NamedTuple):
    """The 32-bit rows that are transposed: for each matrix, then each group of lanes, its bytes."""

    inputs: list[list[list[Position]]]
    outputs: list[list[list[Position]]]

    @property
    def groups(self) -> int:
        return len(self.outputs[0])

    @property
    def wanted_lanes(self) -> range:
        """The slices of the work area, past the input, that say which lanes the caller gets."""
        first = LANES * len(self.inputs)
        return range(first, first + U32.size * len(self.outputs))


def plain_rows(kernel: Function) -> Rows:
    def rows(words: Sequence[Node]) -> list[list[list[Position]]]:
        flat: list[Position] = [
            (at, b) for at, word in enumerate(words) for b in range(word.type.size)
        ]
        flat += [None] * (-len(flat) % U32.size)
        return [[flat[at : at + U32.size]] for at in range(0, len(flat), U32.size)]

    return Rows(rows(kernel.params), rows(kernel.results))


def rolled_for_slices(kernel: Function, schedule: Builder, rounds: int | None) -> Function:
    """Roll the rounds into trips that need no renaming at the edge, which copies whole arrays."""
    if rounds is not None:
        return roll(kernel, schedule, Unrolling(rounds)) if rounds else kernel
    tries = (roll(kernel, schedule, Unrolling(count)) for count in (1, 2, 4, 8))
    shortest = next(tries)
    for each in (shortest, *tries) if _renames(shortest) else ():
        loops = [loop for loop in each.body if isinstance(loop, Region)]
        if loops and not _renames(each) and all(len(loop.body) <= _LONGEST_TRIP for loop in loops):
            return each
    return shortest


def _renames(kernel: Function) -> bool:
    loops = [loop for loop in kernel.body if isinstance(loop, Region)]
    return any(
        a in loop.params and a is not b
        for loop in loops
        for a, b in zip(loop.nexts, loop.params, strict=True)
    )


def side_by_side(kernel: Function, schedule: Builder) -> tuple[Function, Rows]:
    """Give each block four groups of lanes, if it is large and its words are treated alike."""
    packer = Packer(kernel, schedule)
    words = {node.type for node in (*kernel.params, *nodes(kernel.body))}
    is_large = U32.size * len(kernel.results) > _LARGE_STATE and words == {U32}
    if not is_large or not packer.allows(Packing(_GROUPS), _GROUPS * U32.bits):
        return kernel, plain_rows(kernel)
    packed = packer.pack(Packing(_GROUPS))
    shuffles = [n for n in nodes(packed.body) if n.op is Op.SHUFFLE and n not in packed.results]
    outside_loops = set(packed.body)  # only those can become params
    inputs = [n for n in shuffles if n in outside_loops and set(n.args) <= set(packed.params)]
    is_regular = all(lane_rotation(node) is not None for node in shuffles if node not in inputs)
    if not is_regular or any(result.op is not Op.SHUFFLE for result in packed.results):
        return kernel, plain_rows(kernel)

    def row(word: int) -> list[Position]:
        return [(word, byte) for byte in range(U32.size)]

    outputs: dict[Node, list[list[Position]]] = {r.args[0]: [[]] * _GROUPS for r in packed.results}
    for at, result in enumerate(packed.results):
        ((_, byte), *_) = filter(None, result.picks)
        outputs[result.args[0]][byte // U32.size] = row(at)
    rows = Rows(
        [
            [row(packed.params.index(n.args[p[0]])) for p in n.picks[:: U32.size] if p]
            for n in inputs
        ],
        list(outputs.values()),
    )
    filled = [bool(each) for matrix in rows.outputs for each in matrix]
    if not all(filled) or len(filled) < len(packed.results):
        return kernel, plain_rows(kernel)
    body = [each for each in packed.body if each not in inputs and each not in packed.results]
    return Function(inputs, body, list(outputs)), rows


class _ShortScalars(Rewriter):
    """Cuts constants and keys into words that one register holds."""

    def image(self, node: Node) -> Node:
        if node.op in KNOWN_EARLY and node.type.size > U32.size:
            return in_parts(self.builder, self.builder.copy(node))
        return super().image(node)

    def translate(self, node: Node) -> Node:
        if node.op is Op.OPAQUE:  # a word of the key, which the rounds work on themselves
            word = self.image(node.args[0])
            return self.builder.unary(Op.RUNS, word) if word.op in KNOWN_EARLY else word
        if node.op is not Op.LOAD or node.type.size <= U32.size:
            return super().translate(node)
        builder, (base, offset) = self.builder, map(self.image, node.args)
        places = (builder.binary(Op.ADD, offset, at) for at in range(0, node.type.size, U32.size))
        access = Access(U32.size, stable=True, taint=node.access.taint)
        parts = [builder.load(U32, base, at, access) for at in places]
        return builder.make(Op.RUNS, node.type, parts)


def with_fetches(function: Function, schedule: Builder, layout: KeyLayout) -> Function:
    """Load the keys and constants in 32-bit words. A new first param points to the keys."""
    rewriter = _ShortScalars(Builder(Folding.STRUCTURE, schedule))
    builder = rewriter.builder
    builder.param(_ADDRESS, PUBLIC)
    results = rewriter.inline(function, builder.params_like(function.params))
    return fetch_early(prune(builder.finish(results)), layout, _ADDRESS, U32)


def slice_function(function: Function, representation: Representation, groups: int = 1) -> Function:
    """Make a routine that runs `function` on slices. `plan_steps` says what it takes."""
    plan = plan_steps(function, groups)
    representation.transform(plan)
    return write_loops(plan, place_arrays([*plan.items, *plan.results]), representation)
