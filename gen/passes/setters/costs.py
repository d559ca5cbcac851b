"""Estimates a setter's flash and cycles from its IR, so that many forms can be compared quickly."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

from ...ir.nodes import (
    BITWISE,
    BYTE,
    MOVES,
    SECRET_ROTATIONS,
    Function,
    Node,
    Op,
    Region,
    Statement,
    Type,
    operands,
    regions,
)
from ...options import Cost
from ...target.features import Features
from ..demanded_bits import demanded_bits

# Costs are in instructions.
_CIRCUIT = 1.2  # for each entry of a table that is computed
_STAGE = 4  # for each bit of a rotation's amount, where no instruction rotates by a register
_LOOP = 2  # a comparison and a branch
_STEERED = 8  # for each byte of a table that says what to run next
_SPILL = 2
_CARRIED_BYTES, _CARRIED_WORDS = 24, 10  # so many stay in registers
_SHORT_CONSTANTS = 256


class CoreTraits(NamedTuple):
    """What a setter's form depends on."""

    address: Type
    size: Type
    features: Features = Features()
    is_processor: bool = False  # as opposed to a language, whose byte order is not known
    computes_tables: bool = False

    @property
    def in_bytes(self) -> bool:
        return self.features.register == BYTE

    @property
    def instruction_bytes(self) -> int:
        return 2 if self.in_bytes else 3  # the others have instructions of 2 and of 4

    def parts(self, type: Type) -> int:
        return -(-type.size // self.features.register_for(type).size)


def estimate(function: Function, core: CoreTraits) -> Cost:
    """The flash includes the tables that drive loops. The RAM is that of scratch buffers."""
    leaves = set(operands(function.body))
    tables = sum(leaf.table.size for leaf in leaves if leaf.op is Op.TABLE)
    scratch = sum(leaf.buffer.size for leaf in leaves if leaf.op is Op.BUFFER)
    tables += sum(_column_bytes(leaf) for leaf in leaves if leaf.op is Op.EARLY)
    written, run = _count(function.body, core, demanded_bits(function))
    if any(region.again and not region.trips for region in regions(function.body)):
        run += _STEERED * tables
    return Cost(run, written * core.instruction_bytes + tables, scratch)


def _column_bytes(leaf: Node) -> int:
    values = [row.value for row in leaf.rows]
    rises_evenly = len({b - a for a, b in itertools.pairwise(values)}) <= 1
    return 0 if rises_evenly else 4 + len(values) * -(-leaf.ones.bit_length() // 8)


def _count(
    body: list[Statement], core: CoreTraits, demand: Mapping[Node, int]
) -> tuple[float, float]:
    """How many instructions are written, and how many are run."""
    written = run = 0.0
    for statement in body:
        if isinstance(statement, Node):
            count = _instructions(statement, core, demand[statement])
            written, run = written + count, run + count
        else:
            inner, inner_run = _count(statement.body, core, demand)
            entry, each_trip = _carrying(statement, core)
            written += entry + each_trip + inner
            run += entry + (each_trip + inner_run + _LOOP) * (statement.trips or 1)
    return written, run


def _carrying(region: Region, core: CoreTraits) -> tuple[float, float]:
    """What a region adds to its body: once, and in each trip."""
    held = sum(core.parts(param.type) for param in region.params)
    pairs = zip(region.params, region.nexts, strict=True)
    moved = sum(core.parts(p.type) for p, end in pairs if end is not p and end.op is Op.PARAM)
    set_up = sum(core.parts(init.type) for init in region.inits if not init.args)
    spilled = max(held - (_CARRIED_BYTES if core.in_bytes else _CARRIED_WORDS), 0)
    counters = 1.5 if region.trips and not region.again else 0  # which a later pass adds
    return set_up + spilled + counters, _LOOP + moved + _SPILL * spilled + counters


def _instructions(node: Node, core: CoreTraits, wanted: int) -> float:
    """About how many instructions an operation takes."""
    parts = core.parts(node.args[2].type if node.op is Op.STORE else node.type)
    if parts > 1 and node.op in (*MOVES, *BITWISE):
        changed = node.ones if node.op in MOVES else _changed_bits(node)
        parts = _parts_with(changed & wanted, core)
    if node.op in MOVES:
        return _move(node, core, parts)
    if node.op is Op.SHUFFLE:
        return _shuffle(node, core)
    if node.op is Op.LOOKUP:
        return _CIRCUIT * len(node.table.values) if core.computes_tables else 1 + core.in_bytes
    if node.op in SECRET_ROTATIONS:
        stages = min(node.args[1].ones, node.type.bits - 1).bit_count()
        return parts**2 if core.features.rotates_by_secret else _STAGE * stages * parts
    if node.op is Op.RESIZE:
        return 0
    if node.op in (Op.LOAD, Op.STORE):
        is_split = core.features.aligned and not core.in_bytes and not node.access.native
        return 3 * node.access.size - 2 if is_split else parts
    constant = node.args[-1]
    if constant.op is Op.CONST and not constant.value and node.op is not Op.AND:
        return 0
    is_long = constant.op is Op.CONST and constant.value >= _SHORT_CONSTANTS and not core.in_bytes
    return parts + (constant.op is Op.EARLY or is_long) * parts


def _changed_bits(node: Node) -> int:
    """Those in which a bitwise operation is more than a choice of one operand."""
    a, b = node.args
    if node.op is Op.AND:
        return a.ones & b.ones if b.op is not Op.CONST else a.ones & (b.value ^ b.value >> 1)
    return b.ones if b.op is Op.CONST else a.ones & b.ones or -node.ones & node.ones


def _parts_with(bits: int, core: CoreTraits) -> int:
    register = core.features.register
    return sum(
        bool(bits >> at & register.mask) for at in range(0, bits.bit_length(), register.bits)
    )


def _move(node: Node, core: CoreTraits, parts: int) -> float:
    if core.in_bytes:
        return parts * (0.5 + min(node.amount % 8, -node.amount % 8))
    if core.features.rotates_operand_of:
        return parts if node.op is Op.ROR or parts > 1 else 0.5
    return parts * (3 if node.op is Op.ROR else parts)


def _shuffle(node: Node, core: CoreTraits) -> float:
    """A piece is the bytes that go from one register to another by one shift."""
    if core.in_bytes:
        return 0
    width = core.features.register_for(node.type).size
    pieces = {
        (at // width, pick[0], pick[1] // width, (pick[1] - at) % width)
        for at, pick in enumerate(node.picks)
        if pick
    }
    is_whole = node.type.size >= width and len(pieces) == core.parts(node.type)
    if is_whole and not any(turn for *_, turn in pieces):
        return 0
    return len(pieces) * (1 if core.features.rotates_operand_of else 2)
