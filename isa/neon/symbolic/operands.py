"""Operands as Capstone spells them. One of an unexpected kind raises UnknownForm."""

import re
from operator import itemgetter
from typing import NamedTuple

from .moves import replaced
from .readers import Reader, UnknownForm, Writer, bits_of, writer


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


class VectorRegister(NamedTuple):
    """So many `lanes` from the bottom of a register of 128 bits, or just one `lane`."""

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
