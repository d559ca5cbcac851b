"""Selection rules: from the IR's operations on bytes to AVR instructions."""

from collections.abc import Callable, Sequence

from ...gen.backend.calls import STACK_ARGUMENT
from ...gen.backend.machine import Form, Instr, Value
from ...gen.backend.select import Selector
from ...gen.backend.writer import Callee, Outgoing
from ...gen.ir.nodes import BYTE, Condition, Node, Op, Relation
from . import instructions as a
from .devices import Device
from .mixes import Move, plan_mix

Operand = Node | Value
_WITHOUT_CONSTANT = {(Op.SUB, 1): a.DEC, (Op.SUB, 255): a.INC, (Op.XOR, 255): a.COM}


def _literal(selector: Selector, value: int) -> Value:
    return selector.leaf(Op.CONST, BYTE, value)


def _step(selector: Selector, form: Form, uses: Sequence[Operand], *imm: object) -> Value:
    value = Value()
    selector.emit(form, [value], uses, *imm)
    return value


def _finish(selector: Selector, node: Node, last: Operand) -> None:
    selector.emit(a.ALIAS, [node], [last])


def _paired(values: Sequence[Value]) -> Sequence[Value]:
    for low, high in zip(values[::2], values[1::2], strict=False):
        low.pairs_with, high.pairs_with = (high, 0), (low, 1)
    return values


def _bytes(selector: Selector, whole: Node) -> list[Value]:
    """The bytes of an address or an argument, which the passes leave joined; the lowest first."""
    if whole.op is Op.CONST:
        return [
            _literal(selector, byte) for byte in whole.value.to_bytes(whole.type.size, "little")
        ]
    return [selector.value(whole.args[p[0]]) if p else _literal(selector, 0) for p in whole.picks]


def _binary(selector: Selector, node: Node, device: Device) -> None:
    (left, right), op = node.args, node.op
    if op is Op.SUB and not left.ones:
        return selector.emit(a.NEG, [node], [right])
    if right.op is Op.CONST:
        op, constant = (Op.SUB, -right.value & 255) if op is Op.ADD else (op, right.value)
        if (op, constant) in _WITHOUT_CONSTANT:
            return selector.emit(_WITHOUT_CONSTANT[op, constant], [node], [left])
        if op in a.IMMEDIATE:
            return selector.emit(a.IMMEDIATE[op], [node], [left], constant)
    return selector.emit(a.REGISTER[node.op], [node], [left, right])


def _constant(selector: Selector, node: Node, device: Device) -> None:
    selector.value(node).role = "constant"
    if node.value:
        selector.emit(a.LDI, [node], [], node.value)
    else:
        selector.emit(a.CLR, [node], [])


def _shift(selector: Selector, node: Node, device: Device) -> None:
    right, amount = node.op is Op.SHR, node.amount
    value: Operand = node.args[0]
    if amount < 4:
        for _ in range(amount):
            value = _step(selector, a.shift(1, right), [value])
        return _finish(selector, node, value)
    rotated = _mixed(selector, value, (amount if right else 8 - amount,), multiplies=False)
    mask = 255 >> amount if right else 255 << amount & 255
    return selector.emit(a.IMMEDIATE[Op.AND], [node], [rotated], mask)


def _mixed(
    selector: Selector, source: Operand, amounts: tuple[int, ...], multiplies: bool
) -> Operand:
    value = source
    for move, amount in plan_mix(amounts, multiplies):
        if move is Move.MULTIPLY:
            halves = [Value(), Value()]
            selector.emit(a.MUL, halves, [value, _literal(selector, 1 << amount)])
            value = _step(selector, a.REGISTER[Op.XOR], halves)
        elif move is Move.ADD_SOURCE:
            value = _step(selector, a.REGISTER[Op.XOR], [value, source])
        elif move is Move.LEFT:
            value = _step(selector, a.rotate(1, False), [value, _literal(selector, 0)])
        else:
            value = _step(selector, a.SWAP if move is Move.SWAP else a.rotate(1, True), [value])
    return value


def _mix(selector: Selector, node: Node, device: Device) -> None:
    _finish(selector, node, _mixed(selector, node.args[0], node.amounts, device.has_mul))


def _wide_sum(selector: Selector, node: Node, device: Device) -> None:
    count = max(selector.parts[node]) + 1
    results, half = selector.all_parts(node, count), len(node.args) // 2
    left, right = node.args[:count], node.args[half : half + count]
    # Longer sums would crowd the upper registers.
    if count <= 4 and all(part.op is Op.CONST for part in right):
        constant = int.from_bytes(bytes(part.value for part in right), "little")
        constant = (-constant if node.op is Op.WIDE_ADD else constant) % 256**count
        selector.emit(
            a.subtract_constant(count), results, left, *constant.to_bytes(count, "little")
        )
    else:
        selector.emit(a.wide_sum(node.op, count), results, [*left, *right])


def _wide_move(selector: Selector, node: Node, device: Device) -> None:
    count, right = len(node.args), node.step > 0
    _paired([selector.value(arg) for arg in node.args if arg.op is not Op.CONST])
    form = a.shift(count, right) if node.op is Op.WIDE_SHIFT else a.rotate(count, right)
    zero = [_literal(selector, 0)] if node.op is Op.WIDE_ROR and not right else []
    selector.emit(form, selector.all_parts(node, count), [*node.args, *zero])


def _product(selector: Selector, node: Node, device: Device) -> None:
    selector.emit(a.MUL, selector.all_parts(node, 2), [*node.args, _literal(selector, node.factor)])


def _part(selector: Selector, node: Node, device: Device) -> None:
    whole = node.args[0]
    if whole.op is Op.TABLE:
        selector.emit(a.ADDRESS_BYTE[node.part], [node], [], whole.table, whole.table.offset)
    elif whole.op is Op.BUFFER:
        selector.emit(a.BUFFER_BYTE[node.part], [node], [], whole.buffer)
    else:
        selector.part(node)


def _access(selector: Selector, node: Node, device: Device) -> None:
    (base, offset, *stored), access = node.args, node.access
    halves = _paired(_bytes(selector, base))
    at = offset.value - (offset.value >> 15 << 16)
    if stored:
        return selector.emit(a.STORE_AT, [], [*halves, *stored], at, None)
    if access.stable:
        selector.value(node).role = "precomputed" if access.native else "key"
    return selector.emit(a.LOAD_AT, [node], halves, at, access.table)


def _lookup(selector: Selector, node: Node, device: Device) -> None:
    table = node.table
    if len(node.args) == 1:
        return selector.emit(a.LOOK_UP, [node], node.args, table.offset, table)
    address = [Value(), Value()]
    selector.emit(a.ADD_ADDRESS, address, node.args, table, table.offset)
    return selector.emit(a.LOAD_AT, [node], address, 0, table)


def _call(selector: Selector, node: Node, device: Device) -> None:
    form = a.call(tuple(each.type.size for each in node.args), node.type.size, device.has_jmp)
    passed = [byte for argument in node.args for byte in _bytes(selector, argument)]
    count = len(form.operand_registers)
    for number, byte in enumerate(passed[count:]):
        selector.emit(STACK_ARGUMENT, [], [byte], Outgoing(node.callee, number))
    results = selector.all_parts(node, node.type.size)
    selector.emit(form, results, passed[:count], Callee(node.callee))


RULES: dict[Op, Callable[[Selector, Node, Device], None]] = {
    **dict.fromkeys(a.REGISTER, _binary),
    **dict.fromkeys((Op.SHL, Op.SHR), _shift),
    **dict.fromkeys((Op.WIDE_ADD, Op.WIDE_SUB), _wide_sum),
    **dict.fromkeys((Op.WIDE_ROR, Op.WIDE_SHIFT), _wide_move),
    **dict.fromkeys((Op.LOAD, Op.STORE), _access),
    Op.CONST: _constant,
    Op.MIX: _mix,
    Op.GF_DOUBLE: lambda s, n, _: s.emit(a.GF_DOUBLE, [n], [*n.args, _literal(s, n.polynomial)]),
    Op.OPAQUE: lambda s, n, _: _finish(s, n, n.args[0]),
    Op.WIDE_MUL: _product,
    Op.PART: _part,
    Op.LOOKUP: _lookup,
    Op.CALL: _call,
}


def branch(selector: Selector, condition: Condition, holds: bool) -> Instr:
    name, pairs = a.BRANCHES[condition.relation][holds], condition.pairs
    is_equality = condition.relation in (Relation.EQ, Relation.NE)
    if is_equality and len(pairs) == 1 and not condition.right.ones:
        return selector.instr(a.TEST, [], [condition.left], name)
    return selector.instr(a.compare(len(pairs)), [], [n for pair in pairs for n in pair], name)
