"""Selection rules: from the IR's operations to ARMv6-M instructions."""

from ...gen.backend.machine import Instr, Value
from ...gen.backend.rules import COMMON_RULES, name_key, signed
from ...gen.backend.select import NodeOrValue, Rule, Selector
from ...gen.backend.writer import Local
from ...gen.ir.nodes import U32, Condition, Node, Op, is_mask, is_not
from ..arm import CONDITION_CODES
from . import instructions as t
from .unaligned import any_alignment


def is_immediate(op: Op, constant: int, rotation: int, bits: int = 32) -> bool:
    if rotation:
        return False
    if op in (Op.ADD, Op.SUB):
        return bool(t.short_sum(signed(constant)))
    return constant in {Op.AND: t.EXTEND, Op.XOR: (U32.mask,)}.get(op, ())


def _on_registers(selector: Selector, node: Node) -> None:
    selector.emit(t.BINARY[node.op], [node], node.args)


def _sum(selector: Selector, node: Node) -> None:
    a, b = node.args
    if b.op is Op.CONST:
        addend = signed(b.value if node.op is Op.ADD else -b.value)
        if form := t.short_sum(addend):
            return selector.emit(form, [node], [a], abs(addend))
    if node.op is Op.SUB and a.op is Op.CONST and not a.value:
        return selector.emit(t.NEGATE, [node], [b])
    return _on_registers(selector, node)


def _xor(selector: Selector, node: Node) -> None:
    if is_not(node):
        return selector.emit(t.MVN, [node], node.args[:1])
    return _on_registers(selector, node)


def _and(selector: Selector, node: Node) -> None:
    a, b = node.args
    if b.op is Op.CONST:
        return _mask(selector, node)
    for plain, inverted in ((a, b), (b, a)):
        if is_not(inverted):
            return selector.emit(t.BIC, [node], [plain, inverted.args[0]])
    return _on_registers(selector, node)


def _mask(selector: Selector, node: Node) -> None:
    word, mask = node.args[0], node.args[1].value
    if mask in t.EXTEND:
        return selector.emit(t.EXTEND[mask], [node], [word])
    width, inverse = mask.bit_length(), ~mask & U32.mask
    if not mask & mask + 1:  # a field, which two shifts cut out
        is_shifted = word.op is Op.SHR and word.amount + width < U32.bits
        source, low = (word.args[0], word.amount) if is_shifted else (word, 0)
        if 0 < width < U32.bits and (is_shifted or not t.is_byte(mask)):
            top = selector.temporary(t.SHIFT[Op.SHL], [source], U32.bits - low - width)
            return selector.emit(t.SHIFT[Op.SHR], [node], [top], U32.bits - width)
    if t.is_byte(inverse):
        return selector.emit(t.BIC, [node], [word, selector.leaf(Op.CONST, U32, inverse)])
    return _on_registers(selector, node)


def _or(selector: Selector, node: Node) -> None:
    """Finds a word that moves up by one, and takes in one of its own bits."""
    for moved, bit in (node.args, node.args[::-1]):
        if moved.op is Op.SHL and moved.amount == 1 and bit.ones == 1:
            top = bit.args[0] if is_mask(bit) else bit
            if top.op is Op.SHR and top.args == moved.args:
                return selector.emit(t.ROTATE_IN, [node, Value()], top.args, U32.bits - top.amount)
    return _on_registers(selector, node)


def _rotation(selector: Selector, node: Node) -> None:
    (word,) = node.args
    if word.op is Op.REVERSE and node.amount == 16:
        return selector.emit(t.REV16, [node], word.args)
    amount = selector.leaf(Op.CONST, U32, node.amount)
    return selector.emit(t.BINARY[Op.ROR_BY], [node], [word, amount])


def _spread(selector: Selector, node: Node) -> None:
    distance, word = U32.bits - 1 - node.amount, selector.value(node.args[0])
    top = selector.temporary(t.SHIFT[Op.SHL], [word], distance) if distance else word
    selector.emit(t.SPREAD_TOP, [node], [top])


def _constant(selector: Selector, node: Node) -> None:
    value = node.value
    zeros = max((value & -value).bit_length() - 1, 0)
    for form, immediates in (
        (t.MOVS, [value]),
        (t.MOVS_MVNS, [~value & U32.mask]),
        (t.MOVS_LSLS, [value >> zeros, zeros]),
    ):
        if form.accepts(*immediates):
            return selector.emit(form, [node], [], *immediates)
    return selector.emit(t.LITERAL, [node], [], value)


def _wide(selector: Selector, node: Node) -> None:
    if 1 in selector.parts[node]:
        return selector.emit(t.WIDE[node.op], selector.all_parts(node, 2), node.args)
    form = t.BINARY[Op.ADD if node.op is Op.WIDE_ADD else Op.SUB]
    return selector.emit(form, selector.all_parts(node, 1), node.args[::2])


def _access(selector: Selector, node: Node) -> None:
    (base, offset, *stored), access = node.args, node.access
    results: list[NodeOrValue] = [] if stored else [node]
    transfer = t.Transfer(bool(stored), access.size, access.signed)
    name_key(selector, node)
    if access.strict:
        return _at_any_alignment(selector, node, results)
    if base.op is Op.BUFFER and offset.op is Op.CONST and access.size == U32.size:
        form = t.STORE_LOCAL if stored else t.LOAD_LOCAL
        return selector.emit(form, results, stored, Local.of(node))
    if offset.op is not Op.CONST or signed(offset.value) < 0:
        return selector.emit(t.indexed(transfer), results, node.args)
    form = t.at_offset(transfer, offset.value)
    scratch = [Value()] if stored and form.early else []
    return selector.emit(form, results + scratch, [base, *stored], offset.value)


def _at_any_alignment(selector: Selector, node: Node, results: list[NodeOrValue]) -> None:
    (base, offset, *stored), size = node.args, node.access.size
    form, address, at = any_alignment(bool(stored), size, 1), selector.value(base), 0
    if offset.op is Op.CONST and form.accepts(offset.value):
        at = offset.value
    else:
        address = selector.temporary(t.BINARY[Op.ADD], [base, offset])
    selector.emit(form, [*results, Value()], [address, *stored], at)


def _scaled(selector: Selector, index: Node, scale: int) -> NodeOrValue:
    """An index times the size of an entry. A field is scaled as it is cut out of its word."""
    if not scale:
        return index
    if is_mask(index) and index.args[0].op is Op.SHR and index.args[0].amount > scale:
        shift, mask = index.args[0], index.args[1].value
        moved = selector.temporary(t.SHIFT[Op.SHR], shift.args, shift.amount - scale)
        kept = selector.leaf(Op.CONST, U32, mask << scale & U32.mask)
        return selector.temporary(t.BINARY[Op.AND], [moved, kept])
    return selector.temporary(t.SHIFT[Op.SHL], [index], scale)


def _lookup(selector: Selector, node: Node) -> None:
    size, base = node.table.bits // 8, selector.leaf(Op.TABLE, U32, node.table)
    index = _scaled(selector, node.args[0], size // 2)
    selector.emit(t.indexed(t.Transfer(False, size)), [node], [base, index])


RULES: dict[Op, Rule] = {
    **COMMON_RULES,
    **dict.fromkeys((Op.MUL, Op.ROR_BY, Op.SHIFT_BY), _on_registers),
    **dict.fromkeys((Op.ADD, Op.SUB), _sum),
    **dict.fromkeys(t.SHIFT, lambda s, n: s.emit(t.SHIFT[n.op], [n], n.args, n.amount)),
    **dict.fromkeys(t.WIDE, _wide),
    **dict.fromkeys((Op.LOAD, Op.STORE), _access),
    Op.XOR: _xor,
    Op.AND: _and,
    Op.OR: _or,
    Op.ROR: _rotation,
    Op.SPREAD: _spread,
    Op.CONST: _constant,
    Op.TABLE: lambda s, n: s.emit(t.TABLE_ADDRESS, [n], [], n.table),
    Op.BUFFER: lambda s, n: s.emit(t.BUFFER_ADDRESS, [n], [], n.buffer),
    Op.REVERSE: lambda s, n: s.emit(t.REV, [n], n.args),
    Op.LOOKUP: _lookup,
}


def branch(selector: Selector, condition: Condition, holds: bool) -> Instr:
    left, relation, right = condition.unsplit()
    code = CONDITION_CODES.name(relation, holds)
    if right.op is Op.CONST and t.is_byte(right.value):
        return selector.instr(t.COMPARE_IMMEDIATE, [], [left], code, right.value)
    return selector.instr(t.COMPARE, [], [left, right], code)
