"""Thumb-2 as the fault simulator sees it."""

import re

from unicorn import arm_const

from ...gen.simulation.emulator import Instruction
from ...gen.simulation.fault_core import FaultCore, Usage

_REGISTERS = {f"r{number}": arm_const.UC_ARM_REG_R0 + number for number in range(13)} | {
    "sp": arm_const.UC_ARM_REG_SP,
    "lr": arm_const.UC_ARM_REG_LR,
}
_ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
_MOVES = re.compile(r"movs?|mvns?|movw|ldr[bh]?|[us]xt[bh]|uxtb16|rev|ubfx")
_COMPUTES = re.compile(  # with only two operands, these also read the first
    r"(add|sub|rsb|adc|sbc|and|orr|orn|eor|bic|lsl|lsr|asr|ror)s?|addw|subw|pkh..|u(add|sub)(8|16)"
)


def _usage(instruction: Instruction) -> Usage:
    mnemonic, operands = instruction.mnemonic.removesuffix(".w"), instruction.operands
    words = [_ALIASES.get(word, word) for word in re.findall(r"\w+", operands)]
    computes = _COMPUTES.fullmatch(mnemonic) and operands.count(",") >= 2
    replaces = bool(computes or _MOVES.fullmatch(mnemonic))
    if mnemonic == "bl":
        return Usage.of(["lr", *words], replaces_first=True)
    return Usage.of([*words, "sp"] if mnemonic in ("push", "pop") else words, replaces)


FAULT_CORE = FaultCore(
    registers=_REGISTERS,
    result="r0",
    nop=bytes.fromhex("00bf"),
    size_at=lambda half: 4 if half >= 0xE800 else 2,
    usage=_usage,
    absent_bits={"sp": 3},
)
