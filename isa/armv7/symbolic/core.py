"""Adds NEON, and the rules for its registers, to the Thumb core."""

import re

from ....gen.symbolic.core import StateChange
from ....gen.symbolic.stops import Unmodelled
from ...neon.symbolic.operands import separated
from ...neon.symbolic.readers import UnknownForm
from ...thumb.symbolic.core import ThumbCore
from ...thumb.symbolic.decoded import DecodedThumb
from ...thumb.symbolic.profiles import PROFILES
from .memory import memory_effect
from .vectors import vector_effect


class Armv7Core(ThumbCore):
    """The state holds the Q registers, of which D and S registers are parts."""

    def __init__(self) -> None:
        super().__init__(PROFILES["cortex-a9"])
        quads = {f"q{number}": 128 for number in range(16)}
        saved = {f"q{number}": 128 for number in range(4, 8)}
        self.registers = {**self.registers, **quads}
        self.preserved = {**self.preserved, **saved}
        self.scratch = [*self.scratch, *(name for name in quads if name not in saved)]

    def effect(self, decoded: DecodedThumb) -> StateChange | None:
        if not decoded.name.startswith("v"):
            return super().effect(decoded)
        name, _, kind = decoded.name[1:].partition(".")
        is_access = name.startswith(("ld", "st", "push", "pop"))
        build = memory_effect if is_access else vector_effect
        try:
            return build(name, kind, separated(decoded.operands))
        except UnknownForm:
            return None

    def _parse(self, encoding: bytes, address: int) -> DecodedThumb:
        decoded = super()._parse(encoding, address)
        if decoded.name.startswith(("vldm", "vstm", "vpush", "vpop")):
            # Capstone shortens a list that is too long, and lengthens an empty one.
            singles, doubles = (len(re.findall(rf"{k}\d", decoded.operands)) for k in "sd")
            if encoding[2] != singles + 2 * doubles:
                raise Unmodelled("is no instruction")
        return decoded
