"""Estimates what a setter will cost, from its IR. It is rough, but quick enough for a search."""

from collections.abc import Sequence

from ...abi.key_layout import stored_size
from ...ir.nodes import BYTE, KNOWN_EARLY, Function, Node, Op, Region, Statement, operands
from ...options import Cost
from ...target.features import Features
from .motion import even_step

# In instructions.
_LOOP_SET_UP, _LOOP_TRIP = 1, 2
_TABLE_ADDRESS = 3
_INDEXING_BY_BYTES = 3  # a copy of the pointer, and a sum of two bytes
_SUM_WITHOUT_LANES = 5
_ROTATION_BY_SHIFTS = 3
_TAKEN_BRANCH_CYCLES = 2
_DEARER = 1.25  # a setter's operations than those of rounds, which rename and fold more


def estimate(setter: Function, features: Features) -> Cost:
    return _Estimator(features).body(setter.body)


class _Estimator:
    def __init__(self, features: Features) -> None:
        self.features, self.in_bytes = features, features.register == BYTE
        self.instruction_bytes = features.operation_bytes * _DEARER

    def body(self, body: Sequence[Statement]) -> Cost:
        cycles = flash = 0.0
        for statement in body:
            if isinstance(statement, Region):
                cost = self.loop(statement)
                cycles, flash = cycles + cost.cycles, flash + cost.flash
            else:
                count = self.instructions(statement)
                cycles += count + (statement.op is Op.LOAD)
                flash += count * self.instruction_bytes
        return Cost(cycles, flash)

    def loop(self, loop: Region) -> Cost:
        varying = {leaf for leaf in operands(loop.body) if leaf.op is Op.EARLY}
        tabled = [leaf for leaf in varying if even_step([row.value for row in leaf.rows]) is None]
        table_bytes = sum(len(leaf.rows) * stored_size(leaf.rows) for leaf in tabled)
        each_trip = _LOOP_TRIP + sum(map(self.registers, varying)) + bool(tabled)
        once = _LOOP_SET_UP + sum(map(self.registers, loop.inits)) + _TABLE_ADDRESS * bool(tabled)
        inner = self.body(loop.body)
        trip_cycles = inner.cycles + each_trip + len(tabled) + _TAKEN_BRANCH_CYCLES
        code = inner.flash + (each_trip + once) * self.instruction_bytes
        return Cost(once + trip_cycles * (loop.trips or 1), code + table_bytes)

    def registers(self, node: Node) -> int:
        return -(-node.type.size // self.features.register.size)

    def instructions(self, node: Node) -> int:
        features = self.features
        match node.op:
            case Op.SHUFFLE:
                return 0 if self.in_bytes else self.shuffle(node)
            case Op.RESIZE:
                return 0
            case Op.STORE:
                return -(-node.access.size // features.register.size)
            case Op.LOAD:
                return self.load(node)
            case Op.ADD | Op.SUB if node.type.lanes > 1 and not features.lane_arithmetic:
                return _SUM_WITHOUT_LANES
            case Op.ROR if not features.rotates_operand_of:
                return self.registers(node) * _ROTATION_BY_SHIFTS
        is_long = any(arg.op is Op.CONST and arg.value > BYTE.mask for arg in node.args)
        return self.registers(node) + (is_long and not self.in_bytes)

    def load(self, node: Node) -> int:
        base, offset = node.args
        if self.in_bytes:
            is_indexed = base.op is not Op.PARAM or offset.op is not Op.CONST
            return node.access.size + _INDEXING_BY_BYTES * is_indexed
        if self.features.aligned:  # each byte is loaded, shifted and joined
            return 3 * node.access.size - 2 + (offset.op not in KNOWN_EARLY)
        return 1

    def shuffle(self, node: Node) -> int:
        """Each source is moved once for each distance, masked if it has other bytes, and joined."""
        size = self.features.register.size
        picks = [(at, pick) for at, pick in enumerate(node.picks) if pick]
        moves = {(node.args[arg], byte // size, (byte - at) % size) for at, (arg, byte) in picks}
        joins = len(moves) - self.registers(node)
        masks = sum(source.op is not Op.LOAD or source.type != BYTE for source, *_ in moves)
        shifts = sum(bool(distance) for *_, distance in moves)
        is_whole = not joins and len(picks) == len(node.picks)
        return joins + masks * (not is_whole) + shifts * (not self.features.rotates_operand_of)
