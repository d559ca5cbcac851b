"""Branches, and the hints that guard them."""

from ....gen.symbolic.core import Jump, StateChange
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.stops import Breach
from ....gen.symbolic.terms import InputKind, Symbolic, field, is_zero, join, unknown, xor
from ...neon.symbolic.operands import immediate
from ...neon.symbolic.readers import Reader, applied, bits_of, constant
from .flags import condition
from .operands import general, modified

LINK = "x30"
_ADDRESS_BITS = 48  # a signature lies above them


def control_effect(name: str, operands: list[str], following: int) -> StateChange | None:
    """None if the instruction is of another kind."""
    match name, operands:
        case "nop" | "bti" | "csdb", _:
            return lambda state: None
        case "paciasp" | "pacibsp" | "autiasp" | "autibsp", []:
            return _signing(name[4]) if name[0] == "p" else _authenticating(name[4])
        case "b" | "br" | "ret", _:
            target = modified(64, *operands or [LINK])
            return lambda state: Jump(target(state))
        case "bl" | "blr", [where]:
            return _calling(modified(64, where), following)
        case "cbz" | "cbnz", [register, where]:
            holds = applied(is_zero, general(register).read)
            return _branching(where, holds if name == "cbz" else applied(xor, holds, constant(1)))
        case "tbz" | "tbnz", [register, at, where]:
            bit = bits_of(general(register).read, immediate(at), 1)
            return _branching(where, bit if name == "tbnz" else applied(xor, bit, constant(1)))
        case _, [where] if name.startswith("b."):
            return _branching(where, condition(name[2:]))
    return None


def _branching(where: str, is_taken: Reader) -> StateChange:
    target = immediate(where)
    return lambda state: Jump(target, is_taken(state))


def _calling(target: Reader, following: int) -> StateChange:
    def effect(state: SymbolicState) -> Jump:
        jump, state[LINK] = Jump(target(state)), following
        return jump

    return effect


def _signature(state: SymbolicState, key: str, address: Symbolic) -> Symbolic:
    """Nothing is known of it, except that the same key, address and stack give it again."""
    signed = [state.known(each, "signs an address chosen") for each in (address, state["sp"])]
    return unknown(f"signature {key} {signed}", 0, 64 - _ADDRESS_BITS, InputKind.NOISE)


def _signing(key: str) -> StateChange:
    def effect(state: SymbolicState) -> None:
        address = state[LINK]
        if field(address, _ADDRESS_BITS, 64) != 0:
            raise Breach("signs what is no plain address")
        state[LINK] = join(_ADDRESS_BITS, address, _signature(state, key, address))

    return effect


def _authenticating(key: str) -> StateChange:
    def effect(state: SymbolicState) -> None:
        address = field(state[LINK], 0, _ADDRESS_BITS)
        if field(state[LINK], _ADDRESS_BITS, 64 - _ADDRESS_BITS) != _signature(state, key, address):
            raise Breach("finds no signature of its key and stack pointer")
        state[LINK] = address

    return effect
