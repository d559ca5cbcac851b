"""Operations on SIMD registers. To the passes for scalar words, each is one opaque Op.SIMD."""

from collections.abc import Sequence
from functools import reduce
from operator import xor

from .nodes import Across, Op, Type

SIMD_BYTES = 16


def simd_type(bits: int, count: int = 1) -> Type:
    return Type(bits, count * SIMD_BYTES * 8 // bits)


def is_simd(type: Type) -> bool:
    return type.size >= SIMD_BYTES and type.lanes > 1


def across(kind: Op | Across, type: Type, values: Sequence[int], byte: int | None = None) -> int:
    """The result of an operation that moves data between lanes."""
    if kind is Across.SPLAT:
        word = sum(value << 32 * at for at, value in enumerate(values))
        return type.splat(word & (1 << type.bits) - 1)
    if kind is Across.REPEAT:
        assert byte is not None
        return type.splat(values[0] >> 8 * byte & 255)
    if kind in (Across.LOW_PRODUCTS, Across.HIGH_PRODUCTS):
        first = type.lanes if kind is Across.HIGH_PRODUCTS else 0
        a, b = (value.to_bytes(SIMD_BYTES, "little")[first:] for value in values)
        return sum(_carryless(a[at], b[at]) << type.bits * at for at in range(type.lanes))
    size = 1 if kind in (Across.PERMUTE, Op.REVERSE) else type.bits // 8
    data = b"".join(value.to_bytes(SIMD_BYTES, "little") for value in values)
    lanes = [data[at : at + size] for at in range(0, len(data), size)]
    half = len(lanes) // 2
    if kind is Op.REVERSE:
        lanes = [lanes[at ^ type.bits // 8 - 1] for at in range(len(lanes))]
    elif kind is Across.PERMUTE:
        lanes = [lanes[half + at] if at < half else b"\0" for at in data[:half]]
    elif kind is Across.ZIP:
        lanes = [lanes[at // 2 + at % 2 * half] for at in range(len(lanes))]
    else:
        lanes = lanes[::2] + lanes[1::2]
    return int.from_bytes(b"".join(lanes), "little")


def _carryless(a: int, b: int) -> int:
    return reduce(xor, (a * (b & 1 << bit) for bit in range(8)))
