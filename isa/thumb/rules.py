"""Selection rules: from the IR's operations to Thumb-2 instructions."""

from collections.abc import Callable
from typing import NamedTuple

from ...gen.backend.calls import select_call
from ...gen.backend.machine import Form, Instr, Value
from ...gen.backend.select import Selector
from ...gen.backend.writer import FENCE, Local
from ...gen.ir.nodes import U32, Condition, Node, Op
from ..arm.any_alignment import Dialect, select_at_any_alignment
from . import instructions as t
from .instructions import Family, is_encodable

_SHIFT_NAMES = {Op.ROR: "ror", Op.SHL: "lsl", Op.SHR: "lsr"}
_FAMILIES = {Op.AND: t.AND, Op.OR: t.ORR, Op.XOR: t.EOR, Op.ADD: t.ADD, Op.SUB: t.SUB}
_INVERTING = {Op.AND: t.BIC, Op.OR: t.ORN}
_THUMB = Dialect("", "beq", t.ADD.register)

Choice = tuple[Form, tuple[object, ...]]


def with_constant(op: Op, constant: int, rotation: int, dsp: bool) -> Choice | None:
    """The one instruction, if any, for `op` of a rotated register and a constant."""
    inverse, negative = ~constant & U32.mask, -constant & U32.mask
    if op is Op.XOR and not inverse:
        return (t.MVN_SHIFTED, ("ror", rotation)) if rotation else (t.MVN, ())
    if op is Op.AND:
        if constant in t.EXTEND and not rotation:
            return t.EXTEND[constant], ()
        if not constant & constant + 1 and t.UBFX.accepts(rotation, constant.bit_length()):
            return t.UBFX, (rotation, constant.bit_length())
        if dsp and constant == 0xFF00FF and t.UXTB16.accepts(rotation):
            return t.UXTB16, (rotation,)
    if rotation or op not in _FAMILIES:
        return None
    options = [(_FAMILIES[op].immediate, constant)]
    if op in _INVERTING:
        options.append((_INVERTING[op].immediate, inverse))
    elif op is not Op.XOR:
        plus, minus = (constant, negative) if op is Op.ADD else (negative, constant)
        options = [(t.ADD.immediate, plus), (t.SUB.immediate, minus)]
        options = sorted([*options, (t.ADDW, plus), (t.SUBW, minus)], key=lambda pair: pair[1])
    return next(((form, (value,)) for form, value in options if form.accepts(value)), None)


class _Shifted(NamedTuple):
    """A value as the barrel shifter could supply it."""

    source: Node
    shift: tuple[str, int] | None = None
    inverted: bool = False


def _is_not(node: Node) -> bool:
    return node.op is Op.XOR and node.args[1].op is Op.CONST and node.args[1].value == U32.mask


def _operand(node: Node, may_invert: bool) -> _Shifted:
    inverted = may_invert and _is_not(node)
    node = node.args[0] if inverted else node
    if node.op not in _SHIFT_NAMES:
        return _Shifted(node, None, inverted)
    source, shift = node.args[0], (_SHIFT_NAMES[node.op], node.amount)
    if may_invert and not inverted and node.op is Op.ROR and _is_not(source):
        return _Shifted(source.args[0], shift, True)
    return _Shifted(source, shift, inverted)


def _rotation(node: Node) -> tuple[Node, int]:
    return (node.args[0], node.amount) if node.op is Op.ROR else (node, 0)


def _binary(selector: Selector, node: Node, dsp: bool) -> None:
    a, b = node.args
    if b.op is Op.CONST:
        for source, rotation in (_rotation(a), (a, 0)):
            choice = with_constant(node.op, b.value, rotation, dsp)
            if choice:
                return selector.emit(choice[0], [node], [source], *choice[1])
            if a.op in _SHIFT_NAMES and not selector.is_wanted(a):
                break  # a rematerialized constant is cheaper than a shift
    if a.op is Op.CONST and node.op is Op.SUB and is_encodable(a.value):
        return selector.emit(t.RSB.immediate, [node], [b], a.value)

    def saving(order: tuple[Node, Node]) -> int:
        folded = _operand(order[1], node.op in _INVERTING).source is not order[1]
        return folded * (2 - selector.is_wanted(order[1]))

    first, second = max((a, b), (b, a), key=saving)
    operand = _operand(second, node.op in _INVERTING)
    family: Family = _INVERTING[node.op] if operand.inverted else _FAMILIES[node.op]
    if node.op is Op.SUB and first is not a:
        family = t.RSB
    if operand.shift:
        return selector.emit(family.shifted, [node], [first, operand.source], *operand.shift)
    return selector.emit(family.register, [node], [first, operand.source])


def _constant(selector: Selector, node: Node, dsp: bool) -> None:
    value = node.value
    selector.value(node).role = "constant"
    inverse = ~value & U32.mask
    for form, held in ((t.MOV_IMMEDIATE, value), (t.MVN_IMMEDIATE, inverse), (t.MOVW, value)):
        if form.accepts(held):
            return selector.emit(form, [node], [], held)
    return selector.emit(t.MOVW_MOVT, [node], [], value & 0xFFFF, value >> 16)


def _halves(selector: Selector, node: Node, dsp: bool) -> None:
    low, high = node.args
    (low_source, down), (high_source, up) = _rotation(low), _rotation(high)
    if up >= 16:
        selector.emit(t.PKHBT, [node], [low, high_source], 32 - up)
    elif t.PKHTB.accepts(down):
        selector.emit(t.PKHTB, [node], [high, low_source], down)
    else:
        selector.emit(t.PKHBT, [node], [low, high], 0)


def _double(selector: Selector, node: Node, dsp: bool) -> None:
    if dsp and node.amount == 16:
        selector.emit(t.PKHBT, [node], node.args * 2, 16)
    else:
        selector.emit(t.BFI_DOUBLE, [node], node.args, node.amount)


def _part(selector: Selector, node: Node, dsp: bool) -> None:
    selector.part(node)


def _wide(selector: Selector, node: Node, dsp: bool) -> None:
    parts, (a_low, a_high, b_low, b_high) = selector.parts[node], node.args
    first, second = (t.ADDS, t.ADC) if node.op is Op.WIDE_ADD else (t.SUBS, t.SBC)
    selector.emit(first, [parts.get(0) or Value()], [a_low, b_low])
    if 1 in parts:
        selector.emit(second, [parts[1]], [a_high, b_high])


def _small_offset(offset: Node) -> int | None:
    if offset.op is not Op.CONST:
        return None
    signed = offset.value - (offset.value >> 31 << 32)
    return int(signed) if t.LOAD[4].accepts(signed) else None


def _load(selector: Selector, node: Node, dsp: bool) -> None:
    size, signed, offset = node.access.size, node.access.signed, _small_offset(node.args[1])
    if node.access.stable:
        selector.value(node).role = "precomputed" if node.access.native else "key"
    if node.access.strict:
        select_at_any_alignment(selector, node, _THUMB)
    elif Local.serves(node):
        selector.emit(t.LOAD_LOCAL[size], [node], [], Local.of(node))
    elif offset is None:
        selector.emit(t.LOAD_SIGNED_INDEXED if signed else t.LOAD_INDEXED[size], [node], node.args)
    else:
        selector.emit(t.LOAD_SIGNED if signed else t.LOAD[size], [node], node.args[:1], offset)


def _store(selector: Selector, node: Node, dsp: bool) -> None:
    size, offset = node.access.size, _small_offset(node.args[1])
    if node.access.strict:
        select_at_any_alignment(selector, node, _THUMB)
    elif Local.serves(node):
        selector.emit(t.STORE_LOCAL[size], [], node.args[2:], Local.of(node))
    elif offset is None:
        selector.emit(t.STORE_INDEXED[size], [], node.args)
    else:
        selector.emit(t.STORE[size], [], node.args[::2], offset)


def _lookup(selector: Selector, node: Node, dsp: bool) -> None:
    uses: list[Node | Value] = [selector.leaf(Op.TABLE, U32, node.table), *node.args]
    size, selector.value(node).role = node.table.bits // 8, t.LOOKED_UP
    if size == 1:
        selector.emit(t.LOAD_INDEXED[1], [node], uses)
    else:
        selector.emit(t.LOAD_SCALED[size], [node], uses, size // 2)


def _plain(choose: Callable[[Node], Choice]) -> Callable[[Selector, Node, bool], None]:
    def rule(selector: Selector, node: Node, dsp: bool) -> None:
        form, immediates = choose(node)
        selector.emit(form, [node] if node.type.bits else [], node.args, *immediates)

    return rule


RULES: dict[Op, Callable[[Selector, Node, bool], None]] = {
    **dict.fromkeys(_FAMILIES, _binary),
    **dict.fromkeys(_SHIFT_NAMES, _plain(lambda n: (t.SHIFT[_SHIFT_NAMES[n.op]], (n.amount,)))),
    **dict.fromkeys(
        (Op.LANE_ADD, Op.LANE_SUB), _plain(lambda n: (t.LANEWISE[n.op, n.lane_sum[0]], ()))
    ),
    Op.CONST: _constant,
    Op.TABLE: _plain(lambda node: (t.TABLE_ADDRESS, (node.table,))),
    Op.BUFFER: _plain(lambda node: (t.BUFFER_ADDRESS, (node.buffer,))),
    Op.REVERSE: _plain(lambda node: (t.REV, ())),
    Op.OPAQUE: _plain(lambda node: (t.ALIAS, ())),
    Op.CALL: lambda selector, node, _: select_call(selector, node, t.CALL),
    Op.FENCE: lambda selector, node, dsp: selector.emit(FENCE, [], []),
    Op.SHIFT_BY: _plain(lambda node: (t.SHIFT_BY, ())),
    Op.SPREAD: _plain(lambda node: (t.SPREAD, (node.amount,))),
    Op.ROR_BY: _plain(lambda node: (t.ROTATE_BY, ())),
    Op.HALVES: _halves,
    Op.DOUBLE: _double,
    Op.WIDE_ADD: _wide,
    Op.WIDE_SUB: _wide,
    Op.PART: _part,
    Op.LOAD: _load,
    Op.STORE: _store,
    Op.LOOKUP: _lookup,
}


def branch(selector: Selector, condition: Condition, holds: bool) -> Instr:
    left, relation, right, _ = condition
    code = t.CONDITION_CODES[relation][holds]
    if right.op is Op.CONST and is_encodable(right.value):
        return selector.instr(t.COMPARE_IMMEDIATE, [], [left], code, right.value)
    return selector.instr(t.COMPARE, [], [left, right], code)
