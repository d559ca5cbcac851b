"""AArch64's registers and shifts, as Capstone spells them. Anything else raises UnknownForm."""

import re
from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from ....gen.symbolic.terms import Symbolic, field, mask, rotate_right
from ....gen.symbolic.words import shifted_left, shifted_right_signed
from ...neon.symbolic.lanes import extended
from ...neon.symbolic.operands import VectorRegister, immediate, matched
from ...neon.symbolic.readers import Reader, UnknownForm, applied, constant

ELEMENT_BITS = {"b": 8, "h": 16, "s": 32, "w": 32, "d": 64, "x": 64, "q": 128}
SHIFTS: dict[str, Callable[[Symbolic, int, int], Symbolic]] = {
    "lsl": shifted_left,
    "lsr": field,
    "asr": shifted_right_signed,
    "ror": rotate_right,
}


class GeneralRegister(NamedTuple):
    name: str  # in the state. Nothing reads what is written to xzr
    bits: int

    @property
    def read(self) -> Reader:
        name = self.name
        if name == "xzr":
            return constant(0)
        return itemgetter(name) if self.bits == 64 else lambda state: field(state[name], 0, 32)


def is_general(text: str) -> bool:
    return bool(re.fullmatch(r"[wx](\d+|zr)|w?sp", text))


def general(text: str) -> GeneralRegister:
    if not is_general(text):
        raise UnknownForm
    name = "sp" if text.endswith("sp") else f"x{text[1:]}"
    return GeneralRegister(name, 32 if text[0] == "w" else 64)


def modified(bits: int, text: str, modifier: str = "lsl #0") -> Reader:
    """A register or an immediate, after a shift or an extension to `bits`."""
    found = matched(r"(lsl|lsr|asr|ror|([us])xt([bhwx]))(?: (#\w+))?", modifier)
    shift, by = SHIFTS.get(found[1], shifted_left), immediate(found[4] or "#0")
    if text[0] == "#":
        return constant(shift(immediate(text) & mask(bits), by, bits))
    read = general(text).read
    if found[2]:
        own = min(bits, ELEMENT_BITS[found[3]])
        read = applied(partial(extended, own, bits, found[2] == "s"), read)
    return (lambda state: shift(read(state), by, bits)) if by else read


def is_vector(text: str) -> bool:
    return bool(re.match(r"[vbhsdq]\d", text))


def vector(text: str) -> VectorRegister:
    if found := re.fullmatch(r"([bhsdq])(\d+)", text):
        return VectorRegister(f"v{found[2]}", ELEMENT_BITS[found[1]], 1)
    if found := re.fullmatch(r"(v\d+)\.([bhsd])\[(\w+)\]", text):
        return VectorRegister(found[1], ELEMENT_BITS[found[2]], 1, int(found[3], 0))
    found = matched(r"(v\d+)\.(\d+)([bhsd])", text)
    return VectorRegister(found[1], ELEMENT_BITS[found[3]], int(found[2]))


def vector_list(text: str) -> list[VectorRegister]:
    found = matched(r"\{(.*)\}(\[\w+\])?", text)
    return [vector(each.strip() + (found[2] or "")) for each in found[1].split(",")]
