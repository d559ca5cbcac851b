"""Reads operands as Capstone spells them. One that is of another kind raises UnknownForm."""

import re
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from ....gen.symbolic.terms import Symbolic, field, mask, rotate_right, sign_extend
from ...neon.symbolic.lanes import shifted_left, shifted_right_signed
from ...neon.symbolic.moves import replaced
from ...neon.symbolic.readers import Reader, UnknownForm, Writer, applied, constant, writer

ELEMENT_BITS = {"b": 8, "h": 16, "s": 32, "w": 32, "d": 64, "x": 64, "q": 128}
SHIFTS = {"lsl": shifted_left, "lsr": field, "asr": shifted_right_signed, "ror": rotate_right}


def separated(operands: str) -> list[str]:
    """A list of registers, or an address, is one operand."""
    return re.findall(r"\{[^}]*\}(?:\[\w+\])?|\[[^]]*\]!?|[^, ][^,]*", operands)


def matched(pattern: str, text: str) -> re.Match[str]:
    if not (found := re.fullmatch(pattern, text)):
        raise UnknownForm
    return found


def immediate(text: str) -> int:
    digits = matched(r"#(-?0x[0-9a-f]+|-?\d+)", text)[1]
    return int(digits, 16 if "x" in digits else 10)


def bits_of(read: Reader, low: int, bits: int) -> Reader:
    return lambda state: field(read(state), low, bits)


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


def extended(bits: int, wider: int, is_signed: bool, value: Symbolic) -> Symbolic:
    """The low `bits` of a value."""
    value = field(value, 0, bits)
    return sign_extend(value, bits, wider) if is_signed else value


class VectorRegister(NamedTuple):
    """So many `lanes` from the bottom of a register, or just the one at an `index`."""

    name: str
    bits: int
    lanes: int
    lane: int | None = None

    @property
    def width(self) -> int:
        return self.bits * self.lanes

    @property
    def whole(self) -> Reader:
        return itemgetter(self.name)

    @property
    def read(self) -> Reader:
        if self.width == 128:
            return self.whole
        return bits_of(self.whole, self.bits * (self.lane or 0), self.width)

    @property
    def write(self) -> Writer:
        """Writing a lane keeps the others. Any other write clears the rest of the register."""
        name, bits, lane, write = self.name, self.bits, self.lane, writer(self.name)
        if lane is None:
            return write
        return lambda state, value: write(state, replaced(bits, lane, state[name], value))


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
