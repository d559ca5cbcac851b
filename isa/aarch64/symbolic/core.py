"""Decodes AArch64, and states its calling convention."""

import re

import capstone

from ....gen.symbolic.core import LinkRegisterCore, Meaning, StateChange
from ....gen.symbolic.stops import Breach, Unmodelled
from ...neon.symbolic.operands import separated
from ...neon.symbolic.readers import UnknownForm
from .control import LINK, control_effect
from .flags import FLAGS
from .integer import integer_effect
from .memory import STACK_ALIGNMENT, memory_effect
from .operands import is_vector
from .vectors import vector_effect


def _numbered(bank: str, first: int, end: int) -> list[str]:
    return [f"{bank}{number}" for number in range(first, end)]


class Arm64Core(LinkRegisterCore):
    stack, link, stack_alignment = "sp", LINK, STACK_ALIGNMENT
    arguments = _numbered("x", 0, 8)
    preserved = dict.fromkeys([*_numbered("x", 18, 30), *_numbered("v", 8, 16)], 64)
    scratch = (*_numbered("x", 0, 18), *_numbered("v", 0, 8), *_numbered("v", 16, 32), *FLAGS)
    registers = (
        dict.fromkeys([*_numbered("x", 0, 31), "sp"], 64)
        | dict.fromkeys(_numbered("v", 0, 32), 128)
        | dict.fromkeys(FLAGS, 1)
    )

    def __init__(self) -> None:
        self._decoder = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)

    def decode(self, code: bytes, address: int) -> Meaning:
        found = next(self._decoder.disasm_lite(code, address, 1), None)
        if found is None:
            raise Unmodelled("is no instruction")
        _, size, name, listed = found
        text = f"{name} {listed}".strip()
        if re.search(r"\b[wx]18\b", listed):
            raise Breach(f"is `{text}`, and x18 belongs to the platform")
        try:
            return Meaning(size, text, _effect(name, separated(listed), address + size))
        except UnknownForm:
            raise Unmodelled(f"is `{text}`, which the prover does not know") from None


def _effect(name: str, operands: list[str], following: int) -> StateChange:
    if effect := control_effect(name, operands, following):
        return effect
    if not operands:
        raise UnknownForm
    if name.startswith(("ld", "st")):
        return memory_effect(name, operands)
    return (vector_effect if any(map(is_vector, operands)) else integer_effect)(name, operands)
