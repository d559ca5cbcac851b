"""What each pure operation computes, and which bits of its result can be set."""

import operator
from collections.abc import Callable, Sequence
from functools import cache, reduce

from .nodes import Across, Attribute, BitStep, Node, Op, Type
from .simd import across


def ror(value: int, amount: int, bits: int = 32) -> int:
    amount %= bits
    return (value >> amount | value << bits - amount) & (1 << bits) - 1


def gf_multiply(a: int, b: int, polynomial: int) -> int:
    """The product of two bytes, modulo x^8 plus `polynomial`."""
    product = 0
    while b:
        product ^= a * (b & 1)
        a, b = a << 1 & 255 ^ polynomial * (a >> 7), b >> 1
    return product


_BITWISE: dict[Op, Callable[[int, int], int]] = {
    Op.XOR: operator.xor,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
}
_PER_LANE: dict[Op, Callable[..., int]] = {
    Op.ADD: lambda node, a, b: a + b,
    Op.SUB: lambda node, a, b: a - b,
    Op.MUL: lambda node, a, b: a * b,
    Op.ROR: lambda node, a: ror(a, node.amount, node.type.bits),
    Op.SHL: lambda node, a: a << node.amount,
    Op.SHR: lambda node, a: a >> node.amount,
    Op.MIX: lambda node, a: reduce(operator.xor, (ror(a, n, node.type.bits) for n in node.amounts)),
    Op.GF_DOUBLE: lambda node, a: gf_multiply(a, 2, node.polynomial),
    Op.LOOKUP: lambda node, low, high=0: node.table.values[high << 8 | low],
}


def _per_lane(node: Node, values: Sequence[int]) -> int:
    type, compute = node.type, _PER_LANE[node.op]
    lane = (1 << type.bits) - 1
    if type.lanes == 1:
        return compute(node, *values) & lane
    return sum(
        (compute(node, *(value >> at & lane for value in values)) & lane) << at
        for at in range(0, type.bits * type.lanes, type.bits)
    )


def evaluate(op: Op, type: Type, attr: Attribute, values: Sequence[int]) -> int:
    """The result of an operation that is in no function."""
    return result_of(Node(op, type, (), attr), values)


@cache
def evaluate_each(
    op: Op, type: Type, attr: Attribute, operands: tuple[tuple[int, ...], ...]
) -> tuple[int, ...]:
    """The results for a row of values of each operand. Like rounds share the work."""
    node = Node(op, type, (), attr)
    return tuple(result_of(node, values) for values in zip(*operands, strict=True))


def result_of(node: Node, values: Sequence[int]) -> int:
    """The result of a pure operation, if its operands have these values."""
    op, type = node.op, node.type
    if op in _BITWISE:
        return _BITWISE[op](*values)
    if op in _PER_LANE:
        return _per_lane(node, values)
    match op:
        case Op.SHUFFLE:
            picked = (values[pick[0]] >> 8 * pick[1] & 255 if pick else 0 for pick in node.picks)
            return int.from_bytes(bytes(picked), "little")
        case Op.GATHER:
            return sum((values[p[0]] >> p[1] & 1) << at for at, p in enumerate(node.picks) if p)
        case Op.RESIZE | Op.OPAQUE:
            return values[0] & type.mask
        case Op.LANE_ADD | Op.LANE_SUB:
            lanes = Type(node.lane_sum.bits, type.bits // node.lane_sum.bits)
            return evaluate(Op.ADD if op is Op.LANE_ADD else Op.SUB, lanes, None, values)
        case Op.HALVES:
            low = (1 << type.bits // 2) - 1
            return values[0] & low | values[1] & ~low
        case Op.ROR_BY | Op.ROL_BY:
            right = values[1] if op is Op.ROR_BY else -values[1]
            return ror(values[0], right, type.bits * type.lanes)
        case Op.SHIFT_BY:
            return values[0] >> values[1]
        case Op.SPREAD:
            return (values[0] >> node.amount & 1) * type.mask
        case Op.REVERSE:
            return int.from_bytes(values[0].to_bytes(type.size, "little"), "big")
        case Op.DOUBLE:
            field = (1 << node.amount) - 1
            return values[0] & ~(field << node.amount) | (values[0] & field) << node.amount
        case Op.WIDE_ADD | Op.WIDE_SUB:
            count = len(values) // 2
            a, b = (
                sum(part << at * type.bits // count for at, part in enumerate(parts))
                for parts in (values[:count], values[count:])
            )
            return (a + b if op is Op.WIDE_ADD else a - b) & type.mask
        case Op.WIDE_ROR | Op.WIDE_SHIFT:
            whole = sum(part << 8 * at for at, part in enumerate(values))
            if op is Op.WIDE_ROR:
                return ror(whole, node.step, type.bits)
            return (whole >> 1 if node.step is BitStep.RIGHT else whole << 1) & type.mask
        case Op.WIDE_MUL:
            return values[0] * values[1]
        case Op.PART:
            return values[0] >> node.part * 8 * type.size & type.mask
        case Op.SIMD:
            kind, amount = node.simd
            if isinstance(kind, Across) or kind is Op.REVERSE:
                return across(kind, type, values, amount)
            return evaluate(kind, type, amount, values)
    raise ValueError(f"{op} is not a pure operation")


_MOVES_BITS = frozenset(
    {Op.AND, Op.OR, Op.ROR, Op.SHL, Op.SHR, Op.SHUFFLE, Op.RESIZE, Op.HALVES, Op.REVERSE, Op.DOUBLE}
)


def possible_ones(node: Node) -> int:
    """The bits of the result that can be set, given those of the operands."""
    op, type, args = node.op, node.type, node.args
    if op in _MOVES_BITS or op is Op.GATHER:
        return result_of(node, [arg.ones for arg in args])
    if op is Op.OPAQUE:
        return args[0].ones
    if op is Op.XOR or (op is Op.ADD and not args[0].ones & args[1].ones):
        return args[0].ones | args[1].ones
    if op is Op.ADD and type.lanes == 1:
        return (1 << (args[0].ones + args[1].ones).bit_length()) - 1 & type.mask
    if op is Op.MUL and type.lanes == 1:
        return (1 << (args[0].ones * args[1].ones).bit_length()) - 1 & type.mask
    if op is Op.LOOKUP:
        return reduce(operator.or_, node.table.values)
    if op is Op.LOAD and not node.access.signed:
        return (1 << 8 * node.access.size) - 1
    return type.mask
