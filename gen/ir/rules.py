"""Local rewrites. Each returns a simpler node, or None to leave the operation as it is."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from .nodes import KNOWN_EARLY, Node, Op, is_not
from .taint import ANY_SHARE

if TYPE_CHECKING:
    from .builder import Builder, ByteRef

RewriteRule = Callable[["Builder", Node], Node | None]


def _rotation(builder: Builder, node: Node) -> Node | None:
    (a,) = node.args
    if node.amount == 0:
        return a
    return builder.ror(a.args[0], node.amount + a.amount) if a.op is Op.ROR else None


def _through_shuffle(ref: ByteRef) -> ByteRef:
    if ref is None or ref[0].op is not Op.SHUFFLE:
        return ref
    pick = ref[0].picks[ref[1]]
    return pick and (ref[0].args[pick[0]], pick[1])


def _shuffle(builder: Builder, node: Node) -> Node | None:
    type, args, picks = node.type, node.args, node.picks
    if any(arg.op is Op.SHUFFLE for arg in args) or len(set(args)) < len(args):
        refs = [_through_shuffle(pick and (args[pick[0]], pick[1])) for pick in picks]
        return builder.shuffle(type, refs)
    if args[0].type == type and picks == tuple((0, at) for at in range(type.size)):
        return args[0]
    return None


def _resize(builder: Builder, node: Node) -> Node | None:
    return node.args[0] if node.args[0].type == node.type else None


def _shift(builder: Builder, node: Node) -> Node | None:
    return node.args[0] if node.amount == 0 else None


def _gather_early(builder: Builder, op: Op, a: Node, b: Node) -> Node | None:
    """Rewrite (x op k) op l as x op (k op l), whose second half is computed ahead of time.

    Not if k or l is a share: the two might be those of one secret, or l the mask that hides k.
    """
    if b.op not in KNOWN_EARLY or a.op is not op or a.attr is not None:
        return None
    x, k = a.args
    if k.op not in KNOWN_EARLY or (k.taint | b.taint) & ANY_SHARE:
        return None
    if k.op is b.op is Op.EARLY and builder.schedule and builder.schedule.keeps_keys_apart:
        return None
    return builder.binary(op, x, builder.binary(op, k, b))


def _xor(builder: Builder, node: Node) -> Node | None:
    a, b = node.args
    if a is b:
        return builder.const(node.type, 0)
    if not a.ones or not b.ones:
        return a if a.ones else b
    if is_not(node) and not is_not(a):  # an AND may absorb it, while another user needs `a`
        return None
    return _gather_early(builder, Op.XOR, a, b)


def _add(builder: Builder, node: Node) -> Node | None:
    a, b = node.args
    if not b.ones:
        return a
    return None if node.offsets else _gather_early(builder, Op.ADD, a, b)


def _sub(builder: Builder, node: Node) -> Node | None:
    return None if node.args[1].ones else node.args[0]


def _and(builder: Builder, node: Node) -> Node | None:
    a, b = node.args
    if not a.ones & b.ones:
        return builder.const(node.type, 0)
    if a is b or (b.op is Op.CONST and not a.ones & ~b.value):
        return a
    return _gather_early(builder, Op.AND, a, b)


def _or(builder: Builder, node: Node) -> Node | None:
    a, b = node.args
    if a is b or not b.ones:
        return a
    if not a.ones or (b.op is Op.CONST and not a.ones & ~b.value):
        return b
    return None


STRUCTURE: dict[Op, RewriteRule] = {
    Op.ROR: _rotation,
    Op.SHL: _shift,
    Op.SHR: _shift,
    Op.SHUFFLE: _shuffle,
    Op.RESIZE: _resize,
}
ALGEBRA: dict[Op, RewriteRule] = {
    Op.XOR: _xor,
    Op.ADD: _add,
    Op.SUB: _sub,
    Op.AND: _and,
    Op.OR: _or,
}
