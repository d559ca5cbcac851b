"""Selection rules: from the IR's scalar operations to AArch64 instructions."""

from collections.abc import Iterator
from typing import NamedTuple

from ...gen.backend.machine import Form, Instr
from ...gen.backend.rules import COMMON_RULES, name_key, signed
from ...gen.backend.select import Rule, Selector
from ...gen.ir.nodes import Condition, Kind, Node, Op, Relation, Type, is_not
from ..arm import CONDITION_CODES, SHIFT_NAMES
from . import instructions as a

ADDRESS = Type(64, kind=Kind.ADDRESS)
_VIEWS = {32: "w", 64: "x"}
_NAMES = {Op.AND: "and", Op.OR: "orr", Op.XOR: "eor", Op.ADD: "add", Op.SUB: "sub"}
_INVERTING = {Op.AND: "bic", Op.OR: "orn", Op.XOR: "eon"}
# These may leave anything in the upper half of a register. An instruction leaves zeros there.
_PASSED_ON = frozenset({Op.PARAM, Op.CALL, Op.OPAQUE, Op.PART, Op.RESIZE})

_Selected = tuple[Form, tuple[int, ...]]  # with its immediates


def _view(node: Node) -> str:
    return "x" if node.type.bits > 32 else "w"


def resizes_in_place(node: Node) -> bool:
    (source,) = node.args
    return source.type.bits >= node.type.bits or source.op not in _PASSED_ON


def _field(mask: int, rotation: int, bits: int) -> _Selected | None:
    """The one instruction, if any, that masks a rotated register."""
    low, width = (mask & -mask).bit_length() - 1, mask.bit_count()
    if not mask or mask >> low != (1 << width) - 1:
        return None
    form = a.field("ubfiz" if low else "ubfx", _VIEWS[bits])
    fits = low + rotation == bits if low else form.accepts(rotation, width)
    return (form, (low or rotation, width)) if fits else None


def with_constant(op: Op, constant: int, rotation: int, bits: int = 32) -> _Selected | None:
    """The one instruction, if any, for `op` of a rotated register and a constant."""
    view = _VIEWS[bits]
    if op is Op.XOR and constant == (1 << bits) - 1:
        return (a.shifted_not("ror", view), (rotation,)) if rotation else (a.MVN[view], ())
    if rotation:
        return _field(constant, rotation, bits) if op is Op.AND else None
    options = [(_NAMES[op], constant)] if op in _NAMES else []
    if op in (Op.ADD, Op.SUB):
        options.append(("sub" if op is Op.ADD else "add", -constant % (1 << bits)))
    forms = ((a.immediate(name, view), value) for name, value in options)
    return next(((form, (value,)) for form, value in forms if form.accepts(value)), None)


def _with_immediate(node: Node) -> tuple[_Selected, Node] | None:
    """The one instruction, if any, for an operation with a constant; and the operand to give it."""
    first, constant = node.args[0], node.args[1].value
    is_cut = node.op is Op.AND and first.op is Op.RESIZE and first.type.bits == 32
    moved = first.args[0] if is_cut else first
    if moved.op is Op.ROR or (moved.op in SHIFT_NAMES and node.op is Op.AND):
        bits, amount = moved.type.bits, moved.amount
        kept = {Op.SHL: moved.type.mask << amount, Op.SHR: moved.type.mask >> amount}
        rotation = bits - amount if moved.op is Op.SHL else amount
        if choice := with_constant(node.op, constant & kept.get(moved.op, -1), rotation, bits):
            return choice, moved.args[0]
    choice = with_constant(node.op, constant, 0, a.BITS[_view(node)])
    return choice and (choice, first)


class _SecondOperand(NamedTuple):
    """A second operand, with what the instruction itself does to it."""

    source: Node
    shift: Node | None = None
    inverted: bool = False

    @property
    def folded(self) -> int:
        return bool(self.shift) + self.inverted


def _as_second(op: Op, node: Node) -> _SecondOperand:
    is_logic = op in _INVERTING
    inverted = is_logic and is_not(node)
    node = node.args[0] if inverted else node
    if node.op not in SHIFT_NAMES or (node.op is Op.ROR and not is_logic):
        return _SecondOperand(node, None, inverted)
    (source,) = node.args
    if node.op is Op.ROR and is_not(source):
        return _SecondOperand(source.args[0], node, not inverted)
    return _SecondOperand(source, node, inverted)


def _binary(selector: Selector, node: Node) -> None:
    op, (first, second), view = node.op, node.args, _view(node)
    for product, start in ((second, first), (first, second)) if op is Op.ADD else ():
        if product.op is Op.WIDE_MUL and not selector.is_wanted(product):
            return selector.emit(a.UMADDL, [node], [*product.args, start])
    negates = is_not(node) and first.op is Op.XOR and not selector.is_wanted(first)
    if negates:
        first, second = first.args
    elif second.op is Op.CONST and (found := _with_immediate(node)):
        (form, immediates), source = found
        return selector.emit(form, [node], [source], *immediates)

    def saving(operand: Node) -> tuple[bool, int]:
        folded = _as_second(op, operand).folded
        return bool(folded) and not selector.is_wanted(operand), folded

    if op is not Op.SUB and saving(first) > saving(second):
        first, second = second, first
    source, shift, inverted = _as_second(op, second)
    if op is Op.XOR and is_not(first):
        first, inverted = first.args[0], not inverted
    name = _INVERTING[op] if inverted != negates else _NAMES[op]
    if shift:
        form = a.shifted(name, SHIFT_NAMES[shift.op], view)
        return selector.emit(form, [node], [first, source], shift.amount)
    return selector.emit(a.register(name, view), [node], [first, source])


def _ways_to_make(value: int, view: str) -> Iterator[_Selected]:
    for inverts in (False, True):
        parts = {by: value >> by & 0xFFFF for by in range(0, a.BITS[view], 16)}
        parts = {by: part for by, part in parts.items() if part != 0xFFFF * inverts}
        first, *others = parts.values() or [0xFFFF * inverts]
        yield a.constant(view, tuple(parts) or (0,), inverts), (first ^ 0xFFFF * inverts, *others)
    if a.is_bitmask(value, a.BITS[view]):
        yield a.bitmask(view), (value,)


def _constant(selector: Selector, node: Node) -> None:
    views = [view for view in (_view(node), "w") if not node.value >> a.BITS[view]]
    ways = (way for view in views for way in _ways_to_make(node.value, view))
    form, immediates = min(ways, key=lambda way: way[0].cycles)
    selector.emit(form, [node], [], *immediates)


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
    selector.emit(a.shift(SHIFT_NAMES[node.op], _view(node)), [node], node.args, node.amount)


RULES: dict[Op, Rule] = {
    **COMMON_RULES,
    **dict.fromkeys(_NAMES, _binary),
    **dict.fromkeys(SHIFT_NAMES, _shift),
    **dict.fromkeys((Op.LOAD, Op.STORE), _access),
    Op.CONST: _constant,
    Op.TABLE: lambda s, n: s.emit(a.TABLE_ADDRESS, [n], [], n.table),
    Op.BUFFER: lambda s, n: s.emit(a.BUFFER_ADDRESS, [n], [], n.buffer),
    Op.REVERSE: lambda s, n: s.emit(a.reverse(_view(n)), [n], n.args),
    Op.DOUBLE: lambda s, n: s.emit(a.BFI_DOUBLE, [n], n.args, n.amount),
    Op.RESIZE: lambda s, n: s.emit(a.EXTEND, [n], n.args),
    Op.ROR_BY: lambda s, n: s.emit(a.ROTATE_BY[_view(n)], [n], n.args),
    Op.MUL: lambda s, n: s.emit(a.MUL, [n], n.args),
    Op.WIDE_MUL: lambda s, n: s.emit(a.UMULL, [n], n.args),
    Op.LOOKUP: _lookup,
}


def branch(selector: Selector, condition: Condition, holds: bool) -> Instr:
    left, relation, right = condition.unsplit()
    code, view = CONDITION_CODES.name(relation, holds), _view(left)
    if not right.ones and relation in (Relation.EQ, Relation.NE):
        return selector.instr(a.ON_ZERO[view], [], [left], "cbz" if code == "eq" else "cbnz")
    if right.op is Op.CONST and a.is_small(right.value):
        return selector.instr(a.COMPARE_IMMEDIATE[view], [], [left], code, right.value)
    return selector.instr(a.COMPARE[view], [], [left, right], code)
