"""Selection rules: from the IR's operations on bytes to AVR instructions."""

from collections.abc import Sequence

from ...gen.backend.machine import ALIAS, Instr, Value
from ...gen.backend.rules import COMMON_RULES, emit_call, name_key, signed
from ...gen.backend.select import NodeOrValue, Rule, Selector
from ...gen.backend.writer import Local
from ...gen.ir.nodes import (
    BYTE,
    MOVES,
    Buffer,
    Condition,
    Node,
    Op,
    Relation,
    is_mask,
    rotation_amounts,
)
from . import instructions as a
from .key_rules import select_round_key, sum_with_key, with_key
from .mixes import Move, plan_mix
from .pairs import paired

_WITHOUT_CONSTANT = {(Op.SUB, 1): a.DEC, (Op.SUB, 255): a.INC, (Op.XOR, 255): a.COM}


def _literal(selector: Selector, value: int) -> Value:
    return selector.leaf(Op.CONST, BYTE, value)


def _bytes(selector: Selector, whole: Node) -> list[Value]:
    """The bytes of an address or an argument, which the passes leave joined; the lowest first."""
    if whole.op is Op.CONST:
        return [
            _literal(selector, byte) for byte in whole.value.to_bytes(whole.type.size, "little")
        ]
    return [selector.value(whole.args[p[0]]) if p else _literal(selector, 0) for p in whole.picks]


def _binary(selector: Selector, node: Node) -> None:
    (left, right), op = node.args, node.op
    if op is Op.SUB and not left.ones:
        return selector.emit(a.NEG, [node], [right])
    if with_key(selector, node):
        return None
    if right.op is Op.CONST:
        op, constant = (Op.SUB, -right.value & 255) if op is Op.ADD else (op, right.value)
        if (op, constant) in _WITHOUT_CONSTANT:
            return selector.emit(_WITHOUT_CONSTANT[op, constant], [node], [left])
        if op in a.IMMEDIATE:
            return selector.emit(a.IMMEDIATE[op], [node], [left], constant)
    return selector.emit(a.REGISTER[node.op], [node], [left, right])


def _source_bit(byte: Node) -> tuple[Node, int]:
    """Where the one bit that `byte` may have set comes from, before any shifts and masks."""
    bit = byte.ones.bit_length() - 1
    while True:
        if byte.op in MOVES:
            bit = (bit + (-byte.amount if byte.op is Op.SHL else byte.amount)) % 8
        elif not is_mask(byte):
            return byte, bit
        byte = byte.args[0]


def _join(selector: Selector, node: Node) -> None:
    """An OR or an XOR. One that puts a single bit in a gap needs no shift and no mask."""
    for rest, single in (node.args, node.args[::-1]):
        if single.ones.bit_count() != 1 or single.ones & rest.ones or rest.op is Op.CONST:
            continue
        source, bit = _source_bit(single)
        if source is not single and not selector.is_wanted(single):
            mask = rest.args[1] if rest.op is Op.AND else rest
            only_makes_gap = mask.op is Op.CONST and mask.value | single.ones == BYTE.mask
            operands = [rest.args[0] if only_makes_gap else rest, source]
            return selector.emit(a.MOVE_BIT, [node], operands, single.ones.bit_length() - 1, bit)
    return _binary(selector, node)


def _constant(selector: Selector, node: Node) -> None:
    if node.value:
        selector.emit(a.LDI, [node], [], node.value)
    else:
        selector.emit(a.CLR, [node], [])


def _shift(selector: Selector, node: Node) -> None:
    value: NodeOrValue = node.args[0]
    for _ in range(node.amount):
        value = selector.temporary(a.shift(1, node.op is Op.SHR), [value])
    selector.emit(ALIAS, [node], [value])


def _mix(selector: Selector, node: Node) -> None:
    amounts, (source,) = rotation_amounts(node), node.args
    value: NodeOrValue = source
    for move, amount in plan_mix(amounts, selector.processor.features.multiplies):
        if move is Move.MULTIPLY:
            halves = [Value(), Value()]
            selector.emit(a.MUL, halves, [value, _literal(selector, 1 << amount)])
            value = selector.temporary(a.REGISTER[Op.XOR], halves)
        elif move is Move.ADD_SOURCE:
            value = selector.temporary(a.REGISTER[Op.XOR], [value, source])
        elif move is Move.LEFT:
            value = selector.temporary(a.rotate(1, False), [value, _literal(selector, 0)])
        else:
            value = selector.temporary(a.SWAP if move is Move.SWAP else a.rotate(1, True), [value])
    selector.emit(ALIAS, [node], [value])


def _whole(parts: Sequence[Node]) -> Node | None:
    """The value that they are all parts of, if there is one."""
    wholes = {part.args[0] if part.op is Op.PART else None for part in parts}
    return wholes.pop() if len(wholes) == 1 else None


def _wide_sum(selector: Selector, node: Node) -> None:
    count = max(selector.parts[node]) + 1
    results, half = selector.all_parts(node, count), len(node.args) // 2
    left, right = node.args[:count], node.args[half : half + count]
    is_short = count <= 4  # longer sums would crowd the upper registers
    if is_short and sum_with_key(selector, node, results, left, right):
        return
    if is_short and all(part.op is Op.CONST for part in right):
        constant = int.from_bytes(bytes(part.value for part in right), "little")
        constant = (-constant if node.op is Op.WIDE_ADD else constant) % 256**count
        if (whole := _whole(left)) and whole.op is Op.TABLE:
            offset = whole.table.offset + signed(-constant % 65536, 16)
            for form, result in zip(a.ADDRESS_BYTE, results, strict=False):
                selector.emit(form, [result], [], whole.table, offset)
        else:
            amount = constant.to_bytes(count, "little")
            selector.emit(a.subtract_constant(count), results, left, *amount)
    else:
        # A zero here then shares its register with the one that rotations take.
        terms = [_literal(selector, n.value) if n.op is Op.CONST else n for n in (*left, *right)]
        selector.emit(a.wide_sum(node.op, count), results, terms)


def _wide_move(selector: Selector, node: Node) -> None:
    count, right = len(node.args), node.step > 0
    paired([selector.value(arg) for arg in node.args if arg.op is not Op.CONST])
    form = a.shift(count, right) if node.op is Op.WIDE_SHIFT else a.rotate(count, right)
    zero = [_literal(selector, 0)] if node.op is Op.WIDE_ROR and not right else []
    selector.emit(form, selector.all_parts(node, count), [*node.args, *zero])


def _product(selector: Selector, node: Node) -> None:
    selector.emit(a.MUL, selector.all_parts(node, 2), node.args)


def _part(selector: Selector, node: Node) -> None:
    whole = node.args[0]
    if whole.op is Op.TABLE:
        selector.emit(a.ADDRESS_BYTE[node.part], [node], [], whole.table, whole.table.offset)
    elif whole.op is Op.BUFFER:
        selector.emit(a.BUFFER_BYTE[node.part], [node], [], whole.buffer)
    else:
        selector.part(node)


def _buffer_at(address: Node) -> Buffer | None:
    """The buffer that starts there, if any does."""
    whole = _whole(address.args)
    return whole.buffer if whole and whole.op is Op.BUFFER else None


def _access(selector: Selector, node: Node) -> None:
    (base, offset, *stored), access = node.args, node.access
    at = signed(offset.value, 16)
    if buffer := _buffer_at(base):
        form, loaded = (a.STORE_LOCAL, []) if stored else (a.LOAD_LOCAL, [node])
        return selector.emit(form, loaded, stored, Local(buffer, at))
    halves = paired(_bytes(selector, base))
    if stored:
        return selector.emit(a.STORE_AT, [], [*halves, *stored], at, None)
    name_key(selector, node)
    return selector.emit(a.LOAD_AT, [node], halves, at, access.table)


def _lookup(selector: Selector, node: Node) -> None:
    table = node.table
    if len(node.args) == 1:
        return selector.emit(a.LOOK_UP, [node], node.args, table.offset, table)
    address = [Value(), Value()]
    selector.emit(a.ADD_ADDRESS, address, node.args, table, table.offset)
    return selector.emit(a.LOAD_AT, [node], address, 0, table)


def select_call(selector: Selector, node: Node, far: bool) -> None:
    form = a.call(tuple(each.type.size for each in node.args), node.type.size, far)
    passed = [byte for argument in node.args for byte in _bytes(selector, argument)]
    emit_call(selector, form, node.callee, selector.all_parts(node, node.type.size), passed)


RULES: dict[Op, Rule] = {
    **COMMON_RULES,
    **dict.fromkeys(a.REGISTER, _binary),
    **dict.fromkeys((Op.OR, Op.XOR), _join),
    **dict.fromkeys((Op.SHL, Op.SHR), _shift),
    **dict.fromkeys((Op.WIDE_ADD, Op.WIDE_SUB), _wide_sum),
    **dict.fromkeys((Op.WIDE_ROR, Op.WIDE_SHIFT), _wide_move),
    **dict.fromkeys((Op.LOAD, Op.STORE), _access),
    Op.CONST: _constant,
    Op.EARLY: select_round_key,
    **dict.fromkeys((Op.ROR, Op.MIX), _mix),
    Op.GF_DOUBLE: lambda s, n: s.emit(a.GF_DOUBLE, [n], [*n.args, _literal(s, n.polynomial)]),
    Op.WIDE_MUL: _product,
    Op.PART: _part,
    Op.LOOKUP: _lookup,
}


def branch(selector: Selector, condition: Condition, holds: bool) -> Instr:
    name, pairs = a.BRANCHES.name(condition.relation, holds), condition.pairs
    is_equality = condition.relation in (Relation.EQ, Relation.NE)
    if is_equality and len(pairs) == 1 and not condition.right.ones:
        return selector.instr(a.TEST, [], [condition.left], name)
    return selector.instr(a.compare(len(pairs)), [], [n for pair in pairs for n in pair], name)
