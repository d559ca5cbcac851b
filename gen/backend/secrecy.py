"""What the back end knows of the secrets in a masked routine, and which may follow which."""

from typing import NamedTuple

from ..ir.nodes import LEAVES
from ..ir.taint import ANY_SHARE, SECRET, UNKNOWN, VARYING, PublicWire, Wire
from .machine import Instr, Value


class Secrecy(NamedTuple):
    """Asks that a routine leave no secret behind in a register or a stack slot."""

    mark: str = ""  # a Mark for all of it, if it handles plain secrets
    transitions: bool = False  # whether no two values may leak by following each other
    keeps_order: bool = True  # that of its gates was chosen so that few need clearing


def wire_of(value: Value) -> Wire | None:
    """Tell what is known of a value, or return None if it is public."""
    node = value.node
    if not node or not node.taint & (SECRET | ANY_SHARE):
        return None
    wire = node.origin.wire
    # A pass may make other operations on the way to the one that was described.
    return wire if wire and wire.op == node.op else UNKNOWN


def contents_of(value: Value) -> Wire | None:
    """Its wire, even if it is public. Only a constant has none."""
    return wire_of(value) or (None if value.node and value.node.op in LEAVES else VARYING)


def may_follow(old: Wire | None, new: Wire | None) -> bool:
    """Whether one value may replace another. None is a constant, and each is safe by itself."""
    if old is None or new is None:
        return True
    if isinstance(new, PublicWire):
        return old.is_fresh
    return new.is_fresh if old is VARYING else new.may_follow(old)


def clash(new: Value, old: Value) -> bool:
    return not may_follow(contents_of(old), contents_of(new))


def handles_share(instr: Instr) -> bool:
    return any(value.node and value.node.taint & ANY_SHARE for value in (*instr.defs, *instr.uses))


def keeps_place(instr: Instr) -> bool:
    """Whether it is one of a gadget's gates whose order was chosen not to leak."""
    if not handles_share(instr):
        return False
    return not any(wire and wire.may_move for wire in map(wire_of, (*instr.defs, *instr.uses)))
