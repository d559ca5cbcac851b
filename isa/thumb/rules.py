"""Selection rules: from the IR's operations to Thumb-2 instructions."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ...gen.backend.machine import Form, Instr, Value
from ...gen.backend.rules import COMMON_RULES, name_key, signed
from ...gen.backend.select import NodeOrValue, Rule, Selector
from ...gen.backend.writer import Local
from ...gen.ir.nodes import U32, Condition, Node, Op, is_not
from ..arm import CONDITION_CODES, SHIFT_NAMES
from ..arm.any_alignment import Dialect, select_at_any_alignment
from . import instructions as t
from .instructions import is_encodable

_FAMILIES = {Op.AND: t.AND, Op.OR: t.ORR, Op.XOR: t.EOR, Op.ADD: t.ADD, Op.SUB: t.SUB}
_INVERTING = {Op.AND: t.BIC, Op.OR: t.ORN}
_THUMB = Dialect("", "beq", t.ADD.register)

FormAndOperands = tuple[Form, tuple[object, ...]]


def with_constant(op: Op, constant: int, rotation: int, dsp: bool) -> FormAndOperands | None:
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


def _operand(node: Node, may_invert: bool) -> _Shifted:
    inverted = may_invert and is_not(node)
    node = node.args[0] if inverted else node
    if node.op not in SHIFT_NAMES:
        return _Shifted(node, None, inverted)
    source, shift = node.args[0], (SHIFT_NAMES[node.op], node.amount)
    if may_invert and not inverted and node.op is Op.ROR and is_not(source):
        return _Shifted(source.args[0], shift, True)
    return _Shifted(source, shift, inverted)


def _rotation(node: Node) -> tuple[Node, int]:
    return (node.args[0], node.amount) if node.op is Op.ROR else (node, 0)


def _binary(selector: Selector, node: Node) -> None:
    a, b = node.args
    if b.op is Op.CONST:
        dsp = selector.processor.features.lane_arithmetic
        for source, rotation in (_rotation(a), (a, 0)):
            choice = with_constant(node.op, b.value, rotation, dsp)
            if choice:
                return selector.emit(choice[0], [node], [source], *choice[1])
            if a.op in SHIFT_NAMES and not selector.is_wanted(a):
                break  # a rematerialized constant is cheaper than a shift
    if a.op is Op.CONST and node.op is Op.SUB and is_encodable(a.value):
        return selector.emit(t.RSB.immediate, [node], [b], a.value)

    def saving(order: tuple[Node, Node]) -> int:
        folded = _operand(order[1], node.op in _INVERTING).source is not order[1]
        return folded * (2 - selector.is_wanted(order[1]))

    first, second = max((a, b), (b, a), key=saving)
    operand = _operand(second, node.op in _INVERTING)
    family = _INVERTING[node.op] if operand.inverted else _FAMILIES[node.op]
    if node.op is Op.SUB and first is not a:
        family = t.RSB
    if operand.shift:
        return selector.emit(family.shifted, [node], [first, operand.source], *operand.shift)
    return selector.emit(family.register, [node], [first, operand.source])


def _constant(selector: Selector, node: Node) -> None:
    value = node.value
    inverse = ~value & U32.mask
    for form, held in ((t.MOV_IMMEDIATE, value), (t.MVN_IMMEDIATE, inverse), (t.MOVW, value)):
        if form.accepts(held):
            return selector.emit(form, [node], [], held)
    return selector.emit(t.MOVW_MOVT, [node], [], value & 0xFFFF, value >> 16)


def _halves(selector: Selector, node: Node) -> None:
    low, high = node.args
    (low_source, down), (high_source, up) = _rotation(low), _rotation(high)
    if up >= 16:
        selector.emit(t.PKHBT, [node], [low, high_source], 32 - up)
    elif t.PKHTB.accepts(down):
        selector.emit(t.PKHTB, [node], [high, low_source], down)
    else:
        selector.emit(t.PKHBT, [node], [low, high], 0)


def _double(selector: Selector, node: Node) -> None:
    if selector.processor.features.halves and node.amount == 16:
        selector.emit(t.PKHBT, [node], node.args * 2, 16)
    else:
        selector.emit(t.BFI_DOUBLE, [node], node.args, node.amount)


def _made_by(selector: Selector, op: Op, halves: Sequence[Node]) -> Node | None:
    """The operation of that kind whose halves these are, unless something else needs them."""
    low, high = halves
    if not all(half.op is Op.PART and not selector.is_wanted(half) for half in halves):
        return None
    is_whole = low.args == high.args and (low.part, high.part) == (0, 1)
    return low.args[0] if is_whole and low.args[0].op is op else None


def _two_words(selector: Selector, halves: Sequence[Node]) -> Sequence[Node] | None:
    """The two words whose sum has these halves, if it is such a sum."""
    total = _made_by(selector, Op.WIDE_ADD, halves)
    return total.args[::2] if total and not any(high.ones for high in total.args[1::2]) else None


def _accumulation(selector: Selector, node: Node) -> tuple[Form, list[NodeOrValue]] | None:
    """The long multiplication, if any, that makes a 64-bit sum by itself; with its operands."""
    for start, added in itertools.permutations((node.args[:2], node.args[2:])):
        words = _two_words(selector, start)
        if product := _made_by(selector, Op.WIDE_MUL, added):
            return t.UMAAL if words else t.UMLAL, [*(words or start), *product.args]
        if words and not added[1].ones:
            return t.UMAAL, [*words, added[0], selector.leaf(Op.CONST, U32, 1)]
    return None


def _wide(selector: Selector, node: Node) -> None:
    may_accumulate = node.op is Op.WIDE_ADD and selector.processor.features.products.adds_two
    if may_accumulate and (found := _accumulation(selector, node)):
        return selector.emit(found[0], selector.all_parts(node, 2), found[1])
    parts, (a_low, a_high, b_low, b_high) = selector.parts[node], node.args
    first, second = (t.ADDS, t.ADC) if node.op is Op.WIDE_ADD else (t.SUBS, t.SBC)
    links = [(first, parts.get(0) or Value(), a_low, b_low)]
    links += [(second, parts[1], a_high, b_high)] if 1 in parts else []
    for forms, result, a, b in links:
        source, shift, _ = _operand(b, may_invert=False)
        selector.emit(forms[bool(shift)], [result], [a, source], *shift or ())
    return None


def _access(selector: Selector, node: Node) -> None:
    (base, offset, *stored), access = node.args, node.access
    results, size = [] if stored else [node], access.size
    name_key(selector, node)
    if access.strict:
        select_at_any_alignment(selector, node, _THUMB)
    elif Local.serves(node):
        forms = t.STORE_LOCAL if stored else t.LOAD_LOCAL
        selector.emit(forms[size], results, stored, Local.of(node))
    elif offset.op is Op.CONST and t.LOAD[size].accepts(signed(offset.value)):
        form = t.STORE[size] if stored else t.LOAD_SIGNED if access.signed else t.LOAD[size]
        selector.emit(form, results, [base, *stored], signed(offset.value))
    else:
        load = t.LOAD_SIGNED_INDEXED if access.signed else t.LOAD_INDEXED[size]
        selector.emit(t.STORE_INDEXED[size] if stored else load, results, node.args)


def _lookup(selector: Selector, node: Node) -> None:
    uses: list[NodeOrValue] = [selector.leaf(Op.TABLE, U32, node.table), *node.args]
    size, selector.value(node).role = node.table.bits // 8, t.LOOKED_UP
    if size == 1:
        selector.emit(t.LOAD_INDEXED[1], [node], uses)
    else:
        selector.emit(t.LOAD_SCALED[size], [node], uses, size // 2)


def _shift(selector: Selector, node: Node) -> None:
    selector.emit(t.SHIFT[SHIFT_NAMES[node.op]], [node], node.args, node.amount)


def _lanewise(selector: Selector, node: Node) -> None:
    selector.emit(t.LANEWISE[node.op, node.lane_sum[0]], [node], node.args)


RULES: dict[Op, Rule] = {
    **COMMON_RULES,
    **dict.fromkeys(_FAMILIES, _binary),
    **dict.fromkeys(SHIFT_NAMES, _shift),
    **dict.fromkeys((Op.LANE_ADD, Op.LANE_SUB), _lanewise),
    **dict.fromkeys((Op.WIDE_ADD, Op.WIDE_SUB), _wide),
    **dict.fromkeys((Op.LOAD, Op.STORE), _access),
    Op.CONST: _constant,
    Op.TABLE: lambda s, n: s.emit(t.TABLE_ADDRESS, [n], [], n.table),
    Op.BUFFER: lambda s, n: s.emit(t.BUFFER_ADDRESS, [n], [], n.buffer),
    Op.REVERSE: lambda s, n: s.emit(t.REV, [n], n.args),
    Op.SHIFT_BY: lambda s, n: s.emit(t.SHIFT_BY, [n], n.args),
    Op.SPREAD: lambda s, n: s.emit(t.SPREAD, [n], n.args, n.amount),
    Op.ROR_BY: lambda s, n: s.emit(t.ROTATE_BY, [n], n.args),
    Op.MUL: lambda s, n: s.emit(t.MUL, [n], n.args),
    Op.WIDE_MUL: lambda s, n: s.emit(t.UMULL, s.all_parts(n, 2), n.args),
    Op.HALVES: _halves,
    Op.DOUBLE: _double,
    Op.LOOKUP: _lookup,
}


def branch(selector: Selector, condition: Condition, holds: bool) -> Instr:
    left, relation, right = condition.unsplit()
    code = CONDITION_CODES.name(relation, holds)
    if right.op is Op.CONST and is_encodable(right.value):
        return selector.instr(t.COMPARE_IMMEDIATE, [], [left], code, right.value)
    return selector.instr(t.COMPARE, [], [left, right], code)
