"""Gates, and the gadgets made of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Kind(NamedTuple):
    spelling: str
    compute: Callable[..., Any]  # on integers or arrays of them


KINDS = {
    "xor": Kind("{} ^ {}", lambda a, b: a ^ b),
    "and": Kind("{} & {}", lambda a, b: a & b),
    "or": Kind("{} | {}", lambda a, b: a | b),
    "and-not": Kind("{} & ~{}", lambda a, b: a & ~b),
    "or-not": Kind("{} | ~{}", lambda a, b: a | ~b),
    "nand": Kind("~({} & {})", lambda a, b: ~(a & b)),
    "nor": Kind("~({} | {})", lambda a, b: ~(a | b)),
    "not": Kind("~{}", lambda a: ~a),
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
