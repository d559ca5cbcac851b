"""ARMv7-A with NEON as the checks see it."""

import random
import re
from collections.abc import Iterable
from typing import Any

import capstone
from unicorn import arm_const as arm

from ...gen.simulation.emulator import Instruction
from ...gen.symbolic.core import Provable, SymbolicCore
from ..neon.estimate import estimate
from ..thumb.platform import ThumbPlatform
from .symbolic.core import Armv7Core

_NEON_ENABLED = 1 << 30
_IT_STATE = 0x0600_FC00


class Armv7Platform(ThumbPlatform, Provable):
    alignment = 16
    unit = "instructions"
    cycle_basis = "exact"
    decoder = (capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB)
    registers = ThumbPlatform.registers._replace(
        preserved={
            **ThumbPlatform.registers.preserved,
            **{f"d{number}": arm.UC_ARM_REG_D0 + number for number in range(8, 16)},
        },
        others={
            **ThumbPlatform.registers.others,
            **{f"d{number}": arm.UC_ARM_REG_D0 + number for number in range(32)},
        },
    )

    def __init__(self) -> None:
        super().__init__("cortex-a9")
        self.name = "armv7-neon"
        self.clang_flags = (*self.clang_flags[:2], "-mthumb", "-mfpu=neon", "-mfloat-abi=hard")

    def reset(self, cpu: Any, junk: random.Random) -> None:
        cpu.reg_write(arm.UC_ARM_REG_FPEXC, _NEON_ENABLED)
        cpu.reg_write(arm.UC_ARM_REG_APSR_NZCV, junk.getrandbits(4) << 28)
        for number in (*range(8), *range(16, 32)):
            cpu.reg_write(arm.UC_ARM_REG_D0 + number, junk.getrandbits(64))

    def repair(self, cpu: Any) -> None:
        cpu.reg_write(arm.UC_ARM_REG_CPSR, cpu.reg_read(arm.UC_ARM_REG_CPSR) & ~_IT_STATE)

    def objection(self, instruction: Instruction) -> str | None:
        return None if instruction.mnemonic.startswith("v") else super().objection(instruction)

    def required_alignment(self, instruction: Instruction) -> int:
        needs_words = re.match(r"v(ldr|str|ldm|stm|push|pop)", instruction.mnemonic)
        return 4 if needs_words else super().required_alignment(instruction)

    def element_bytes(self, instruction: Instruction, size: int) -> int:
        if structure := re.fullmatch(r"v(?:ld|st)[1-4]\.(\d+)", instruction.mnemonic):
            return int(structure[1]) // 8
        return min(size, 4)  # the others move doublewords as two words

    def pushes(self, instruction: Instruction) -> bool:
        return instruction.mnemonic == "vpush" or super().pushes(instruction)

    def cycles(self, executed: Iterable[Instruction]) -> int:
        return sum(1 for _ in executed)

    def estimates(self, executed: Iterable[Instruction]) -> dict[str, int]:
        """Asks llvm-mca. Its model lacks much of Thumb-2, so all scalar code counts as moves."""
        cores = {"cortex-a9": ["-mtriple=armv7a", "-mattr=+neon"]}
        return estimate(executed, cores, r"[^v]|v(push|pop|ldm|stm|ldr)", "mov r12, r12")

    def symbolic_core(self) -> SymbolicCore:
        return Armv7Core()
