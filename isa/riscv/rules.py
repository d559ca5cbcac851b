"""Selection rules: from the IR's operations to RISC-V instructions."""

from ...gen.backend.machine import Instr, Value
from ...gen.backend.rules import COMMON_RULES, name_key, signed
from ...gen.backend.select import NodeOrValue, Rule, Selector
from ...gen.backend.writer import Local
from ...gen.ir.nodes import U32, Condition, Data, Node, Op
from . import instructions as r


def _binary(selector: Selector, node: Node) -> None:
    (a, b), op = node.args, node.op
    if b.op is Op.CONST:
        op, constant = (Op.ADD, signed(-b.value)) if op is Op.SUB else (op, signed(b.value))
        if r.is_short(constant):
            return selector.emit(r.IMMEDIATE[op], [node], [a], constant)
    return selector.emit(r.REGISTER[node.op], [node], [a, b])


def _constant(selector: Selector, node: Node) -> None:
    low = signed(node.value, 12)
    high = (node.value - low & U32.mask) >> 12
    if not high:
        selector.emit(r.CONSTANT, [node], [], low)
    elif not low:
        selector.emit(r.UPPER, [node], [], high)
    else:
        selector.emit(r.LONG_CONSTANT, [node], [], high, low)


def _spread(selector: Selector, node: Node) -> None:
    if distance := U32.bits - 1 - node.amount:
        selector.emit(r.SPREAD, [node], node.args, distance)
    else:
        selector.emit(r.SPREAD_TOP, [node], node.args)


def _wide(selector: Selector, node: Node) -> None:
    (low, high), (a_low, a_high, b_low, b_high) = selector.all_parts(node, 2), node.args
    form = r.REGISTER[Op.ADD if node.op is Op.WIDE_ADD else Op.SUB]
    selector.emit(form, [low], [a_low, b_low])
    if 1 in selector.parts[node]:
        carry = selector.temporary(r.BELOW, [low if node.op is Op.WIDE_ADD else a_low, b_low])
        selector.emit(form, [high], [selector.temporary(form, [a_high, b_high]), carry])


def _access(selector: Selector, node: Node) -> None:
    (base, offset, *stored), access = node.args, node.access
    results = [] if stored else [node]
    if Local.serves(node):
        form = (r.STORE_LOCAL if stored else r.LOAD_LOCAL)[access.size]
        return selector.emit(form, results, stored, Local.of(node))
    start, at = selector.value(base), signed(offset.value) if offset.op is Op.CONST else r.REACH
    if not r.is_short(at) or not r.is_short(at + access.size):
        start, at = selector.temporary(r.REGISTER[Op.ADD], [start, offset]), 0
    name_key(selector, node)
    if access.size > 1 and not access.native:
        form = r.any_alignment(bool(stored), access.size, 1)
        return selector.emit(form, [*results, Value()], [start, *stored], at)
    forms = r.STORE if stored else r.LOAD if access.stable else r.BUFFER_LOAD
    return selector.emit(
        r.LOAD_SIGNED if access.signed else forms[access.size], results, [start, *stored], at
    )


def _bias(table: Data) -> int:
    """Place the base so that offsets of either sign reach all the tables merged there."""
    return r.REACH if table.within and table.within.size > r.REACH else 0


def _scaled(selector: Selector, index: Node, scale: int) -> NodeOrValue:
    """An index times the size of an entry. A field is scaled as it is cut out of its word."""
    if not scale:
        return index
    masked = index.op is Op.AND and index.args[1].op is Op.CONST
    word, mask = (index.args[0], index.args[1].value) if masked else (index, index.ones)
    if not (masked or word.op is Op.SHR) or not r.is_short(mask << scale):
        return selector.temporary(r.SHIFT[Op.SHL], [index], scale)
    source, down = (word.args[0], word.amount - scale) if word.op is Op.SHR else (word, -scale)
    shift = r.SHIFT[Op.SHR if down > 0 else Op.SHL]
    moved = selector.temporary(shift, [source], abs(down)) if down else source
    return selector.temporary(r.IMMEDIATE[Op.AND], [moved], (mask & index.ones) << scale)


def _lookup(selector: Selector, node: Node) -> None:
    table, size = node.table, node.table.bits // 8
    base = selector.leaf(Op.TABLE, U32, Data(8, (), within=table.home, offset=_bias(table)))
    index = _scaled(selector, node.args[0], size // 2)
    address = selector.temporary(r.REGISTER[Op.ADD], [base, index])
    selector.emit(r.LOAD[size], [node], [address], table.offset - _bias(table))


RULES: dict[Op, Rule] = {
    **COMMON_RULES,
    **dict.fromkeys(r.REGISTER, _binary),
    **dict.fromkeys(r.SHIFT, lambda s, n: s.emit(r.SHIFT[n.op], [n], n.args, n.amount)),
    **dict.fromkeys((Op.WIDE_ADD, Op.WIDE_SUB), _wide),
    **dict.fromkeys((Op.LOAD, Op.STORE), _access),
    Op.CONST: _constant,
    Op.TABLE: lambda s, n: s.emit(r.TABLE_ADDRESS, [n], [], n.table, n.table.offset),
    Op.BUFFER: lambda s, n: s.emit(r.BUFFER_ADDRESS, [n], [], n.buffer),
    Op.SHIFT_BY: lambda s, n: s.emit(r.SHIFT_BY, [n], n.args),
    Op.SPREAD: _spread,
    Op.LOOKUP: _lookup,
}


def branch(selector: Selector, condition: Condition, holds: bool) -> Instr:
    left, relation, right = condition.unsplit()
    if right.op is Op.CONST and not right.value:
        return selector.instr(r.BRANCH_ON_ZERO, [], [left], r.BRANCHES.name(relation, holds))
    return selector.instr(r.BRANCH, [], [left, right], r.BRANCHES.name(relation, holds))
