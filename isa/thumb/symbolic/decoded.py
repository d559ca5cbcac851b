"""One instruction, taken from Capstone's text."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.terms import mask

WORD = mask(32)
_REGISTER = re.compile(r"\b(?:r\d+|sp|lr|pc)\b")
_NUMBER = re.compile(r"#(-?\w+)")
_SHIFT = re.compile(r"lsl|lsr|asr|ror|rrx")


class DecodedThumb(NamedTuple):
    name: str  # the mnemonic, without `.w`
    operands: str
    address: int
    size: int
    registers: list[str]  # r0 to r12, sp, lr and pc, as they stand in the operands
    numbers: list[int]  # modulo 2^32
    shift: str  # of the last register. Its distance is the last number

    @property
    def text(self) -> str:
        return f"{self.name} {self.operands}".rstrip()


EffectBuilder = Callable[[DecodedThumb], StateChange | None]
"""Gives None for operands with which the architecture leaves the result open."""


def parse(address: int, size: int, mnemonic: str, operands: str) -> DecodedThumb:
    shift = _SHIFT.search(operands)
    return DecodedThumb(
        mnemonic.removesuffix(".w"),
        operands,
        address,
        size,
        _REGISTER.findall(operands),
        [int(each, 0) & WORD for each in _NUMBER.findall(operands)],
        shift[0] if shift else "",
    )
