"""Multiplies an element of a binary field by x."""

from ..abi.signatures import local
from ..constructions.fields import BinaryField
from ..ir.nodes import BYTE, Op, Relation
from ..program.program import Program
from ..program.workspace import Held, Workspace
from .masks import spread


def doubled(space: Workspace, field: BinaryField, element: Held) -> Held:
    def body(routine: Program) -> None:
        _double_in_place(routine, field)

    name = f"double_{field.bits}_{field.low_terms:x}_{field.order}"
    signature = local(name, f"Multiplies {field.size} bytes by x, in place.", "element")
    target = space.writable(element)
    space.routines.call(space.program, signature, body, space.address(target))
    return target


def _double_in_place(routine: Program, field: BinaryField) -> None:
    (element,), builder = routine.arguments, routine.builder
    up, down = (Op.SHR, Op.SHL) if field.order == "reflected" else (Op.SHL, Op.SHR)
    lowest, step = (field.size - 1, -1) if field.order == "big" else (0, 1)
    carry, left = routine.var(0, BYTE), routine.var(field.size)
    at = routine.var(lowest)
    with routine.repeat_while((left, Relation.NE, 0), carry, left, at):
        byte = routine.load(BYTE, element, at)
        routine.store(element, at, routine.compute(Op.OR, builder.unary(up, byte, 1), carry))
        carry.node = builder.unary(down, byte, 7)
        routine.add(at, step)
        routine.subtract(left, 1)
    mask = spread(routine, carry.node, 7 if field.order == "reflected" else 0)
    for place, terms in enumerate(field._string(field.low_terms)):
        if terms:
            reduction = routine.compute(Op.AND, mask, terms)
            byte = routine.load(BYTE, element, place)
            routine.store(element, place, routine.compute(Op.XOR, byte, reduction))
