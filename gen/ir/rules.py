"""Local rewrites. Each returns a simpler node, or None to leave the operation as it is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .nodes import KNOWN_EARLY, Node, Op, Type

if TYPE_CHECKING:
    from .builder import Builder, ByteRef

Rule = Callable[["Builder", Type, Sequence[Node], Any], Node | None]


def _rotation(builder: Builder, type: Type, args: Sequence[Node], amount: int) -> Node | None:
    if amount == 0:
        return args[0]
    if args[0].op is Op.ROR:
        return builder.ror(args[0].args[0], amount + args[0].attr)
    return None


def _through_shuffle(ref: ByteRef) -> ByteRef:
    if ref is None or ref[0].op is not Op.SHUFFLE:
        return ref
    pick = ref[0].attr[ref[1]]
    return pick and (ref[0].args[pick[0]], pick[1])


def _shuffle(builder: Builder, type: Type, args: Sequence[Node], picks: Any) -> Node | None:
    if any(arg.op is Op.SHUFFLE for arg in args) or len(set(args)) < len(args):
        refs = [_through_shuffle(pick and (args[pick[0]], pick[1])) for pick in picks]
        return builder.shuffle(type, refs)
    if args[0].type == type and picks == tuple((0, at) for at in range(type.size)):
        return args[0]
    return None


def _resize(builder: Builder, type: Type, args: Sequence[Node], _: None) -> Node | None:
    return args[0] if args[0].type == type else None


def _shift(builder: Builder, type: Type, args: Sequence[Node], amount: int) -> Node | None:
    return args[0] if amount == 0 else None


def _gather_early(builder: Builder, op: Op, a: Node, b: Node) -> Node | None:
    """(x op k) op l is x op (k op l), of which the second half is computed ahead of time."""
    if b.op in KNOWN_EARLY and a.op is op and a.attr is None and a.args[1].op in KNOWN_EARLY:
        return builder.binary(op, a.args[0], builder.binary(op, a.args[1], b))
    return None


def _xor(builder: Builder, type: Type, args: Sequence[Node], _: None) -> Node | None:
    a, b = args
    if a is b:
        return builder.const(type, 0)
    if not a.ones or not b.ones:
        return a if a.ones else b
    return _gather_early(builder, Op.XOR, a, b)


def _add(builder: Builder, type: Type, args: Sequence[Node], attr: Any) -> Node | None:
    if not args[1].ones:
        return args[0]
    return None if attr else _gather_early(builder, Op.ADD, *args)


def _sub(builder: Builder, type: Type, args: Sequence[Node], _: Any) -> Node | None:
    return None if args[1].ones else args[0]


def _and(builder: Builder, type: Type, args: Sequence[Node], _: None) -> Node | None:
    a, b = args
    if not a.ones & b.ones:
        return builder.const(type, 0)
    if a is b or (b.op is Op.CONST and not a.ones & ~b.attr):
        return a
    return _gather_early(builder, Op.AND, a, b)


def _or(builder: Builder, type: Type, args: Sequence[Node], _: None) -> Node | None:
    a, b = args
    if a is b or not b.ones:
        return a
    if not a.ones or (b.op is Op.CONST and not a.ones & ~b.attr):
        return b
    return None


STRUCTURE: dict[Op, Rule] = {
    Op.ROR: _rotation,
    Op.SHL: _shift,
    Op.SHR: _shift,
    Op.SHUFFLE: _shuffle,
    Op.RESIZE: _resize,
}
ALGEBRA: dict[Op, Rule] = {Op.XOR: _xor, Op.ADD: _add, Op.SUB: _sub, Op.AND: _and, Op.OR: _or}
