"""Selection rules: from the IR's scalar operations to AArch64 instructions."""

from ...gen.backend.machine import Form, Instr
from ...gen.backend.rules import COMMON_RULES, is_not, name_key, signed
from ...gen.backend.select import Rule, Selector
from ...gen.ir.nodes import U32, Condition, Kind, Node, Op, Relation, Type
from ..arm import CONDITION_CODES, SHIFT_NAMES
from . import instructions as a

ADDRESS = Type(64, kind=Kind.ADDRESS)
_NAMES = {Op.AND: "and", Op.OR: "orr", Op.XOR: "eor", Op.ADD: "add", Op.SUB: "sub"}
_INVERTING = {Op.AND: "bic", Op.OR: "orn", Op.XOR: "eon"}


def _view(node: Node) -> str:
    return "x" if node.type.bits > 32 else "w"


def with_constant(
    op: Op, constant: int, rotation: int, view: str = "w"
) -> tuple[Form, tuple[int, ...]] | None:
    """The one instruction, if any, for `op` of a rotated register and a constant."""
    is_field = op is Op.AND and not constant & constant + 1
    if rotation:
        field = rotation, constant.bit_length()
        return (a.UBFX, field) if is_field and a.UBFX.accepts(*field) else None
    if op is Op.XOR and constant == U32.mask and view == "w":
        return a.MVN, ()
    options = [(_NAMES[op], constant)] if op in _NAMES else []
    if op in (Op.ADD, Op.SUB):
        options.append(("sub" if op is Op.ADD else "add", -constant % (1 << a.BITS[view])))
    forms = ((a.immediate(name, view), value) for name, value in options)
    return next(((form, (value,)) for form, value in forms if form.accepts(value)), None)


def _binary(selector: Selector, node: Node) -> None:
    (first, second), view, name = node.args, _view(node), _NAMES[node.op]
    if second.op is Op.CONST:
        rotated = [(first.args[0], first.amount)] if first.op is Op.ROR else []
        for source, rotation in (*rotated, (first, 0)):
            if choice := with_constant(node.op, second.value, rotation, view):
                return selector.emit(choice[0], [node], [source], *choice[1])

    def folds(operand: Node) -> bool:
        if operand.op in SHIFT_NAMES:
            return a.shifted(name, SHIFT_NAMES[operand.op], view).accepts(operand.amount)
        return node.op in _INVERTING and is_not(operand)

    if node.op is not Op.SUB and folds(first) and (not folds(second) or selector.is_wanted(second)):
        first, second = second, first
    if node.op in _INVERTING and is_not(second):
        name, second = _INVERTING[node.op], second.args[0]
    if second.op in SHIFT_NAMES and folds(second):
        form = a.shifted(name, SHIFT_NAMES[second.op], view)
        return selector.emit(form, [node], [first, second.args[0]], second.amount)
    return selector.emit(a.register(name, view), [node], [first, second])


def _constant(selector: Selector, node: Node) -> None:
    parts = {shift: node.value >> shift & 0xFFFF for shift in range(0, 64, 16)}
    parts = {shift: part for shift, part in parts.items() if part} or {0: 0}
    if len(parts) > 1 and _view(node) == "w" and a.is_bitmask(node.value):
        selector.emit(a.BITMASK, [node], [], node.value)
    else:
        selector.emit(a.constant(_view(node), tuple(parts)), [node], [], *parts.values())


def _access(selector: Selector, node: Node) -> None:
    (base, offset, *stored), size = node.args, node.access.size
    results = [] if stored else [node]
    name_key(selector, node)
    for address in ("scaled", "unscaled") if offset.op is Op.CONST else ():
        form, at = a.access(bool(stored), size, address), signed(offset.value, 64)
        if form.accepts(at):
            return selector.emit(form, results, [base, *stored], at)
    return selector.emit(a.access(bool(stored), size, "indexed"), results, node.args)


def _lookup(selector: Selector, node: Node) -> None:
    table = selector.leaf(Op.TABLE, ADDRESS, node.table)
    selector.emit(a.access(False, node.table.bits // 8, "table"), [node], [table, *node.args])


def _shift(selector: Selector, node: Node) -> None:
    selector.emit(a.immediate(SHIFT_NAMES[node.op], _view(node)), [node], node.args, node.amount)


RULES: dict[Op, Rule] = {
    **COMMON_RULES,
    **dict.fromkeys(_NAMES, _binary),
    **dict.fromkeys(SHIFT_NAMES, _shift),
    **dict.fromkeys(a.WIDE, lambda s, n: s.emit(a.WIDE[n.op], s.all_parts(n, 2), n.args)),
    **dict.fromkeys((Op.LOAD, Op.STORE), _access),
    Op.CONST: _constant,
    Op.TABLE: lambda s, n: s.emit(a.TABLE_ADDRESS, [n], [], n.table),
    Op.BUFFER: lambda s, n: s.emit(a.BUFFER_ADDRESS, [n], [], n.buffer),
    Op.REVERSE: lambda s, n: s.emit(a.REV, [n], n.args),
    Op.DOUBLE: lambda s, n: s.emit(a.BFI_DOUBLE, [n], n.args, n.amount),
    Op.RESIZE: lambda s, n: s.emit(a.EXTEND, [n], n.args),
    Op.LOOKUP: _lookup,
}


def branch(selector: Selector, condition: Condition, holds: bool) -> Instr:
    left, relation, right, _ = condition
    code, view = CONDITION_CODES.name(relation, holds), _view(left)
    if not right.ones and relation in (Relation.EQ, Relation.NE):
        return selector.instr(a.ON_ZERO[view], [], [left], "cbz" if code == "eq" else "cbnz")
    if right.op is Op.CONST and a.is_small(right.value):
        return selector.instr(a.COMPARE_IMMEDIATE[view], [], [left], code, right.value)
    return selector.instr(a.COMPARE[view], [], [left, right], code)
