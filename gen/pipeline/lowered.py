"""A function whose IR is finished."""

from typing import NamedTuple

from ..abi.signatures import Signature
from ..ir.nodes import RANDOM, Function, Op, nodes
from .context import Context


class Lowered(NamedTuple):
    """One function in its last IR form, and the context in which it will be finished."""

    signature: Signature
    function: Function
    context: Context

    @property
    def callees(self) -> list[str]:
        called = (node.callee for node in nodes(self.function.body) if node.op is Op.CALL)
        return [name for name in dict.fromkeys(called) if name != RANDOM]
