"""The Python function behind `roundsmith gadget`. It loads numpy only when called."""

from collections.abc import Iterable

from .. import names
from ..errors import InputError
from ..protect.gadgets.circuit import DEFAULT_GATES, KINDS, Gadget
from ..protect.gadgets.function import read_function


def gadget(*outputs: str, gates: Iterable[str] = DEFAULT_GATES, joint: bool = False) -> Gadget:
    """The smallest three-layer masking of a Boolean function, checked exhaustively.

    Each output is an expression or a truth table, such as "y = a & b" or "0001". `joint` asks
    that the outputs' masks be independent. Raises CheckError if there is no such gadget.
    """
    function = read_function(outputs)
    given = gates.replace(",", " ").split() if isinstance(gates, str) else gates
    chosen = {names.choose("gate", name, KINDS) for name in given}
    if "xor" not in chosen:
        raise InputError("the linear and collapsing layers are made of XORs; add xor to the gates")

    from ..protect.gadgets.search import search

    return search(function, [kind for kind in KINDS if kind in chosen], joint)
