"""Gates, and the gadgets made of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class GateKind(NamedTuple):
    spelling: str
    compute: Callable[..., Any]  # on integers or arrays of them


KINDS = {
    "xor": GateKind("{} ^ {}", lambda a, b: a ^ b),
    "and": GateKind("{} & {}", lambda a, b: a & b),
    "or": GateKind("{} | {}", lambda a, b: a | b),
    "and-not": GateKind("{} & ~{}", lambda a, b: a & ~b),
    "or-not": GateKind("{} | ~{}", lambda a, b: a | ~b),
    "nand": GateKind("~({} & {})", lambda a, b: ~(a & b)),
    "nor": GateKind("~({} | {})", lambda a, b: ~(a | b)),
    "not": GateKind("~{}", lambda a: ~a),
}
DEFAULT_GATES = ("xor", "and", "or", "and-not", "or-not")


@dataclass(frozen=True)
class Gate:
    wire: str  # that it drives
    kind: str
    operands: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.wire} = {KINDS[self.kind].spelling.format(*self.operands)}"


@dataclass(frozen=True, kw_only=True)
class Gadget:
    """A circuit on two shares, with no randomness. The input `a` arrives on `a0` and `a1`."""

    inputs: tuple[str, ...]
    gates: tuple[Gate, ...]
    outputs: Mapping[str, tuple[str, str]]  # the wires of each one's shares
    jointly_uniform: bool = False  # the outputs' masks are also independent of each other
