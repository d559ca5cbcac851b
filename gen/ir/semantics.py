"""What each pure operation computes, and which bits of its result can be set."""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from .nodes import Node, Op, Type
from .simd import Across, across


def ror(value: int, amount: int, bits: int = 32) -> int:
    amount %= bits
    return (value >> amount | value << bits - amount) & (1 << bits) - 1


def gf_multiply(a: int, b: int, polynomial: int) -> int:
    """Modulo x^8 plus `polynomial`."""
    product = 0
    while b:
        product ^= a * (b & 1)
        a, b = a << 1 & 255 ^ polynomial * (a >> 7), b >> 1
    return product


_PER_LANE: dict[Op, Callable[..., int]] = {
    Op.ADD: lambda bits, attr, a, b: a + b,
    Op.SUB: lambda bits, attr, a, b: a - b,
    Op.ROR: lambda bits, attr, a: ror(a, attr, bits),
    Op.SHL: lambda bits, attr, a: a << attr,
    Op.SHR: lambda bits, attr, a: a >> attr,
    Op.MIX: lambda bits, attr, a: reduce(operator.xor, (ror(a, n, bits) for n in attr)),
    Op.GF_DOUBLE: lambda bits, attr, a: gf_multiply(a, 2, attr),
    Op.LOOKUP: lambda bits, attr, a: attr.values[a],
}


def _per_lane(op: Op, type: Type, attr: Any, values: Sequence[int]) -> int:
    lane = (1 << type.bits) - 1
    if type.lanes == 1:
        return _PER_LANE[op](type.bits, attr, *values) & lane
    return sum(
        (_PER_LANE[op](type.bits, attr, *(value >> at & lane for value in values)) & lane) << at
        for at in range(0, type.bits * type.lanes, type.bits)
    )


def evaluate(op: Op, type: Type, attr: Any, values: Sequence[int]) -> int:
    if op in _PER_LANE:
        return _per_lane(op, type, attr, values)
    match op:
        case Op.XOR:
            return values[0] ^ values[1]
        case Op.AND:
            return values[0] & values[1]
        case Op.OR:
            return values[0] | values[1]
        case Op.SHUFFLE:
            picked = (values[pick[0]] >> 8 * pick[1] & 255 if pick else 0 for pick in attr)
            return int.from_bytes(bytes(picked), "little")
        case Op.RESIZE | Op.OPAQUE:
            return values[0] & type.mask
        case Op.LANE_ADD | Op.LANE_SUB:
            lanes = Type(attr[0], type.bits // attr[0])
            return _per_lane(Op.ADD if op is Op.LANE_ADD else Op.SUB, lanes, None, values)
        case Op.HALVES:
            low = (1 << type.bits // 2) - 1
            return values[0] & low | values[1] & ~low
        case Op.ROR_BY:
            return ror(values[0], values[1], 8 * type.size)
        case Op.SHIFT_BY:
            return values[0] >> values[1]
        case Op.SPREAD:
            return int(values[0] >> attr & 1) * type.mask
        case Op.REVERSE:
            return int.from_bytes(values[0].to_bytes(type.size, "little"), "big")
        case Op.DOUBLE:
            field = (1 << attr) - 1
            return int(values[0] & ~(field << attr) | (values[0] & field) << attr)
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
                return ror(whole, attr, type.bits)
            return (whole >> 1 if attr > 0 else whole << 1) & type.mask
        case Op.WIDE_MUL:
            return int(values[0] * attr)
        case Op.PART:
            return int(values[0] >> attr * 8 * type.size & type.mask)
        case Op.SIMD if isinstance(attr[0], Across) or attr[0] is Op.REVERSE:
            return across(attr[0], type, values)
        case Op.SIMD:
            return evaluate(attr[0], type, attr[1], values)
    raise ValueError(f"{op} is not a pure operation")


_MOVES_BITS = frozenset(
    {Op.AND, Op.OR, Op.ROR, Op.SHL, Op.SHR, Op.SHUFFLE, Op.RESIZE, Op.HALVES, Op.REVERSE, Op.DOUBLE}
)


def possible_ones(op: Op, type: Type, attr: Any, args: Sequence[Node]) -> int:
    if op in _MOVES_BITS:
        return evaluate(op, type, attr, [arg.ones for arg in args])
    if op is Op.OPAQUE:
        return args[0].ones
    if op is Op.XOR:
        return args[0].ones | args[1].ones
    if op is Op.ADD and type.lanes == 1:
        return (1 << (args[0].ones + args[1].ones).bit_length()) - 1 & type.mask
    if op is Op.LOOKUP:
        return int(reduce(operator.or_, attr.values))
    if op is Op.LOAD and not attr.signed:
        return int((1 << 8 * attr.size) - 1)
    return type.mask
