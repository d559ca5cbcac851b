"""Calls under the usual convention: the first arguments in registers, the rest on the stack."""

from collections.abc import Sequence

from ..abi.signatures import Signature
from ..ir.nodes import Node
from .machine import Form, Location, Slot
from .select import Selector
from .writer import Callee, Outgoing

STACK_ARGUMENT = Form("pass {s[0]}, {i[0]}", pinned=True)
"""Stores an argument for the next call. Each writer spells it as a store to the frame."""


def word_arguments(signature: Signature, registers: Sequence[int]) -> list[tuple[str, Location]]:
    """The name and place of each parameter, where each takes one register or one slot."""
    count = len(registers)
    return [
        (parameter.name, registers[at] if at < count else Slot(number=at - count, incoming=True))
        for at, parameter in enumerate(signature.parameters)
    ]


def select_call(selector: Selector, node: Node, call: Form) -> None:
    count = len(call.operand_registers)
    for number, argument in enumerate(node.args[count:]):
        selector.emit(STACK_ARGUMENT, [], [argument], Outgoing(node.callee, number))
    selector.emit(call, [node] if node.type.bits else [], node.args[:count], Callee(node.callee))
