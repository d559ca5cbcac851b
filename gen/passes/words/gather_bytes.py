"""Builds a register from bytes of others. A transposition of 32-bit words shares its work."""

from collections.abc import Mapping

from ...ir.builder import Builder, ByteRef
from ...ir.nodes import U32, U64, Node, Op, Type
from ...ir.semantics import ror

Wanted = Mapping[int, tuple[Node, int]]


def gather_bytes(builder: Builder, wanted: Mapping[int, ByteRef], has_halves: bool) -> Node:
    """A word with the `wanted` bytes. Its other bytes may hold anything."""
    live = _live(wanted)
    if not live:
        return builder.const(U32, 0)
    merged = _merge(builder, live, has_halves)
    if merged.ones & _mask(wanted) & ~_mask(live):
        return builder.binary(Op.AND, merged, _mask(live))
    return merged


def gather_long_bytes(builder: Builder, wanted: Mapping[int, ByteRef]) -> Node:
    """As `gather_bytes`, for a 64-bit register. The sources may have either width."""
    live, terms = _live(wanted), list[Node]()
    for source in dict.fromkeys(node for node, _ in live.values()):
        own = {at: ref for at, ref in live.items() if ref[0] is source}
        mirrored = {at: (source, source.type.size - 1 - byte) for at, (_, byte) in own.items()}
        if len(_rotations(mirrored, U64)) < len(_rotations(own, U64)):
            own, source = mirrored, builder.unary(Op.REVERSE, source)
        long = builder.make(Op.RESIZE, U64, [source])
        for (_, amount), mask in _rotations(own, U64).items():
            term = builder.ror(long, amount)
            spills = term.ones & _mask(wanted) & ~mask
            terms.append(builder.binary(Op.AND, term, mask) if spills else term)
    merged = builder.const(U64, 0)
    for term in sorted(terms, key=lambda term: term.op is Op.ROR):  # an OR can take those in
        merged = builder.binary(Op.OR, merged, term)
    return merged


def _live(wanted: Mapping[int, ByteRef]) -> Wanted:
    """The bytes that are not always zero."""
    return {at: ref for at, ref in wanted.items() if ref and ref[0].ones >> 8 * ref[1] & 255}


def _mask(positions: Mapping[int, object]) -> int:
    return sum(255 << 8 * at for at in positions)


def _rotations(wanted: Wanted, type: Type = U32) -> dict[tuple[Node, int], int]:
    """Give each rotated source, with the mask of the bytes that it supplies."""
    found: dict[tuple[Node, int], int] = {}
    for at, (node, byte) in wanted.items():
        key = node, (byte - at) * 8 % type.bits
        found[key] = found.get(key, 0) | 255 << 8 * at
    return found


def _merge(builder: Builder, wanted: Wanted, has_halves: bool) -> Node:
    rotations = _rotations(wanted)
    if len(rotations) == 1:
        return builder.ror(*next(iter(rotations)))
    mirrored = _rotations({at: (node, 3 - byte) for at, (node, byte) in wanted.items()})
    if len(mirrored) == 1:
        source, amount = next(iter(mirrored))
        return builder.ror(builder.unary(Op.REVERSE, source), amount)

    low = {at: ref for at, ref in wanted.items() if at < 2}
    high = {at: ref for at, ref in wanted.items() if at >= 2}
    spilling = [
        (node, amount)
        for (node, amount), mask in rotations.items()
        if ror(node.ones, amount) & _mask(wanted) & ~mask
    ]
    one_instruction = has_halves and len(_rotations(low)) == len(_rotations(high)) == 1
    if len(spilling) <= (0 if one_instruction else 1):
        merged = builder.const(U32, 0)
        for key, mask in sorted(rotations.items(), key=lambda item: item[0] not in spilling):
            term = builder.ror(*key)
            term = builder.binary(Op.AND, term, mask) if key in spilling else term
            merged = builder.binary(Op.OR, merged, term)
        return merged
    if not low or not high:
        (a, _), (b, mask) = sorted(rotations.items(), key=lambda item: item[1])
        return _blend(builder, builder.ror(*a), builder.ror(*b), mask | ror(mask, 16))
    if set(wanted) in ({0, 2}, {1, 3}) and all(amount % 16 for _, amount in rotations):
        # Keep the bytes where their halves have them, and move both afterwards.
        neighbours = _merge(builder, {at ^ 1: ref for at, ref in wanted.items()}, has_halves)
        return builder.ror(neighbours, 8 if 0 in wanted else 24)
    halves = _merge(builder, low, has_halves), _merge(builder, high, has_halves)
    if halves[0] is halves[1]:
        return halves[0]
    return builder.make(Op.HALVES, U32, halves) if has_halves else _blend(builder, *halves, -65536)


def _blend(builder: Builder, a: Node, b: Node, from_b: int) -> Node:
    """Take `b` under the mask and `a` elsewhere. The opposite choice costs one more operation."""
    amount = a.amount if a.op is Op.ROR else 0
    a, b = builder.ror(a, -amount), builder.ror(b, -amount)
    mask = ror(from_b & U32.mask, -amount)
    # Either mask would do. With this one, each result is aligned as its first operand is.
    shared = 0xFF00FF00 if mask in (0xFF00FF00, 0x00FF00FF) else mask if mask & 1 else ~mask
    difference = builder.binary(Op.AND, builder.binary(Op.XOR, a, b), shared)
    return builder.ror(builder.binary(Op.XOR, a if shared == mask else b, difference), amount)
