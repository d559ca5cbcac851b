"""AArch64 as the checks see it: build flags, core model, ABI and access rules."""

import random
import re
from collections.abc import Iterable
from typing import Any

import capstone
import unicorn
from unicorn import arm64_const as arm

from ...gen.simulation.emulator import Convention, EmulatedPlatform, Instruction
from ...gen.symbolic.core import Provable, SymbolicCore
from ..neon.estimate import estimate
from .symbolic.core import Arm64Core

_ELEMENT_BYTES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16}


def _numbered(view: str, numbers: Iterable[int]) -> dict[str, int]:
    return {f"{view}{n}": getattr(arm, f"UC_ARM64_REG_{view.upper()}{n}") for n in numbers}


class Arm64Platform(EmulatedPlatform, Provable):
    name = "aarch64"
    # Our assembly always has landing pads, so the C that it is measured against gets them too.
    clang_flags = ("--target=aarch64-none-elf", "-ffixed-x18", "-mbranch-protection=bti")
    pointer_bytes = 8
    alignment = 16
    engine = (unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
    model = arm.UC_CPU_ARM64_A53
    decoder = (capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
    registers = Convention(
        arguments=tuple(_numbered("x", range(8)).values()),
        scratch=tuple(_numbered("x", range(8, 18)).values()),
        preserved=_numbered("x", range(18, 30)) | _numbered("d", range(8, 16)),
        stack=arm.UC_ARM64_REG_SP,
        link=arm.UC_ARM64_REG_LR,
        counter=arm.UC_ARM64_REG_PC,
        others={"the flags": arm.UC_ARM64_REG_NZCV, **_numbered("q", range(32))},
    )

    def reset(self, cpu: Any, junk: random.Random) -> None:
        cpu.reg_write(arm.UC_ARM64_REG_NZCV, junk.getrandbits(4) << 28)
        for number in _numbered("q", (*range(8), *range(16, 32))).values():
            cpu.reg_write(number, junk.getrandbits(128))

    def objection(self, instruction: Instruction) -> str | None:
        if re.search(r"\b[wx]18\b", instruction.operands):
            return "uses x18, which belongs to the platform"
        text = f"{instruction.mnemonic} {instruction.operands}"
        if re.match(r"[us]div |([us]mulh|mul|madd|msub|mneg) x", text):
            return "can take a time that depends on its operands"
        return None

    def required_alignment(self, instruction: Instruction) -> int:
        return 1

    def element_bytes(self, instruction: Instruction, size: int) -> int:
        if shape := re.match(r"\{ ?v\d+\.\d*([bhsd])", instruction.operands):
            return _ELEMENT_BYTES[shape[1]]
        if instruction.mnemonic in ("ldp", "stp") or instruction.operands.startswith("q"):
            return _ELEMENT_BYTES[instruction.operands[0]]
        return size

    def pushes(self, instruction: Instruction) -> bool:
        return bool(re.search(r"\[sp, #-\w+\]!", instruction.operands))

    def may_move_stack(self, instruction: Instruction) -> bool:
        return bool(re.search(r"^w?sp|\[sp.*\][!,]", instruction.operands))

    def estimates(self, executed: Iterable[Instruction]) -> dict[str, int]:
        cores = {core: ["-mtriple=aarch64"] for core in ("cortex-a55", "cortex-a72")}
        return estimate(executed, cores, r"b |b\.|bl |ret|adr|cbn?z|hint|bti", "mov x17, x17")

    def symbolic_core(self) -> SymbolicCore:
        return Arm64Core()
