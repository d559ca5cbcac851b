"""Writes the tests of a mode's lengths. One that fails sets the function's status, and goes on."""

from collections.abc import Sequence

from ...abi.module import STATUS_BAD_LENGTH, STATUS_OK, STATUS_TOO_LONG
from ...ir.nodes import BYTE, U32, Node, Op, Relation
from ...program.program import Operand, Program, Var
from .plan import ModePlan


def refuse_if(
    program: Program, value: Node, relation: Relation, limit: Operand, status: int
) -> None:
    with program.when((Var(value), relation, limit), program.result):
        program.result.node = program.node(status, U32)


def refuse_above(program: Program, length: Node, most: int, status: int = STATUS_TOO_LONG) -> None:
    if most < program.setting.size.mask:
        # A C compiler's size_t may be too narrow for the limit.
        wide = (
            program.setting.longest
            if program.setting.longest.bits == length.type.bits
            else length.type
        )
        refuse_if(program, program.resize(length, wide), Relation.GE, most + 1, status)


def refuse_long_messages(plan: ModePlan, program: Program, length: Node) -> None:
    """The limit may depend on the length of the nonce, to which the key is bound."""
    construction, (least, most) = plan.construction, plan.bounds["nonce"]
    if not callable(getattr(construction.mode, "longest", None)) or least == most:
        refuse_above(program, length, construction.longest(least))
        return
    nonce_length = Var(plan.bound_length(program, "nonce"))
    for each in construction.nonce_lengths:
        if construction.longest(each) < program.setting.size.mask:
            with program.when((nonce_length, Relation.EQ, each), program.result):
                refuse_above(program, length, construction.longest(each))


def refuse_unless_among(program: Program, length: Node, allowed: Sequence[int]) -> None:
    least, most = allowed[0], allowed[-1]
    if least == most:
        refuse_if(program, length, Relation.NE, least, STATUS_BAD_LENGTH)
        return
    if most <= BYTE.mask:  # a shorter length wraps round, and is then too long
        beyond = program.compute(Op.SUB, length, least)
        refuse_if(program, beyond, Relation.GE, most - least + 1, STATUS_BAD_LENGTH)
    else:
        if least:
            refuse_if(program, length, Relation.LT, least, STATUS_BAD_LENGTH)
        refuse_above(program, length, most, STATUS_BAD_LENGTH)
    # Within those ends, a mask finds the gaps of an even step, and a table finds any others.
    step = allowed[1] - least
    is_even = isinstance(allowed, range) or list(allowed) == list(range(least, most + 1, step))
    if is_even and step.bit_count() == 1:
        if step > 1:
            odd = program.compute(Op.AND, length, step - 1)
            refuse_if(program, odd, Relation.NE, least % step, STATUS_BAD_LENGTH)
    else:
        with program.when((program.result, Relation.EQ, STATUS_OK), program.result):
            is_allowed = program.table_byte(
                bytes(each in allowed for each in range(most + 1)), length
            )
            refuse_if(
                program, program.resize(is_allowed, length.type), Relation.EQ, 0, STATUS_BAD_LENGTH
            )
