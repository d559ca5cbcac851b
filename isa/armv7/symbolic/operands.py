"""NEON's registers, as Capstone spells them. Anything else raises UnknownForm."""

import re

from ...neon.symbolic.operands import VectorRegister, matched
from ...neon.symbolic.readers import UnknownForm

_BITS = {"s": 32, "d": 64, "q": 128}


def is_general(text: str) -> bool:
    return bool(re.fullmatch(r"r\d+|sp|lr|pc", text))


def vector(text: str, element_bits: int = 0) -> VectorRegister:
    """A register, or one of its elements, as a part of a Q register."""
    found = matched(r"([sdq])(\d+)(?:\[(\d)\])?", text)
    bits = _BITS[found[1]]
    quad, low = divmod(int(found[2]) * bits, 128)
    if quad >= 16 or (found[3] and not element_bits):
        raise UnknownForm
    if found[3]:
        bits, low = element_bits, low + int(found[3]) * element_bits
    return VectorRegister(f"q{quad}", bits, 1, None if bits == 128 else low // bits)


def listed(text: str) -> list[str]:
    """The members of a list of registers, which may not wrap around."""
    members = matched(r"\{(.+)\}", text)[1].split(", ")
    numbers = [int(matched(r"[sd](\d+)(\[\d?\])?", each)[1]) for each in members]
    if numbers != sorted(set(numbers)):
        raise UnknownForm
    return members
