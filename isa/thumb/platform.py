"""Thumb cores as the checks see them: build flags, core model, ABI and access rules."""

import random
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import unicorn
from unicorn import arm_const as arm

from ...gen.simulation.emulator import Convention, EmulatedPlatform, Instruction
from ...gen.simulation.fault_core import Faultable
from ...gen.symbolic.core import Provable, SymbolicCore
from . import timing
from .disassembly import DECODER
from .faults import FAULT_CORE
from .symbolic.core import ThumbCore
from .symbolic.profiles import PROFILES

if TYPE_CHECKING:
    from ...gen.check.leakage.recorder import Core, Recorder

_CORES = {  # the architecture that Clang is told, and Unicorn's model
    "cortex-m0plus": ("thumbv6m", arm.UC_CPU_ARM_CORTEX_M0),
    "cortex-m3": ("thumbv7m", arm.UC_CPU_ARM_CORTEX_M3),
    "cortex-m4": ("thumbv7em", arm.UC_CPU_ARM_CORTEX_M4),
    "cortex-a9": ("thumbv7a", arm.UC_CPU_ARM_CORTEX_A9),
}
_THUMB_STATE = 1 << 24
_FLAGS = 0xF80F_0000  # N, Z, C, V, Q and the four GE bits
_NEEDS_WORD_ALIGNMENT = re.compile(r"ldm|stm|ldrd|strd|push|pop")
_PUSH = re.compile(r"push.*|stmdb\S* sp!.*|str.*\[sp, #-\w+\]!")
_MOVES_STACK = re.compile(r"push|pop|msr|sp")
_READS_SP = re.compile(r"\[sp(, [^]]*)?\]$|(?<=, )sp(, #\w+)?$")  # as a plain base, or as a source
_LONG_PRODUCTS = ("umull", "umlal", "umaal")
_FORBIDDEN = {
    r"v.*": "uses the FPU",
    r"cps.*|msr": "changes the processor's state",
    r"it[te]*": "makes instructions conditional, which a trace cannot see",
    r"[us]div|[us]m(ul|la)l|umaal": "can take a time that depends on its operands",
}


class ThumbPlatform(EmulatedPlatform):
    pointer_bytes = 4
    alignment = 4
    unit = "cycles"
    cycle_basis = "modelled"
    code_bit = 1
    # UC_MODE_MCLASS would force a Cortex-M33, whatever the model.
    engine = (unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
    decoder = DECODER
    registers = Convention(
        arguments=tuple(arm.UC_ARM_REG_R0 + number for number in range(4)),
        scratch=(arm.UC_ARM_REG_R12,),
        preserved={f"r{number}": arm.UC_ARM_REG_R0 + number for number in range(4, 12)},
        stack=arm.UC_ARM_REG_SP,
        link=arm.UC_ARM_REG_LR,
        counter=arm.UC_ARM_REG_PC,
        others={"the flags": arm.UC_ARM_REG_CPSR},
    )

    def __init__(self, name: str) -> None:
        self.name, (architecture, self.model) = name, _CORES[name]
        triple = f"--target={architecture}-none-eabi"
        self.clang_flags = (triple, f"-mcpu={name}", "-mfloat-abi=soft")

    def reset(self, cpu: Any, junk: random.Random) -> None:
        cpu.reg_write(arm.UC_ARM_REG_XPSR_NZCVQG, junk.getrandbits(32) & _FLAGS | _THUMB_STATE)

    def upsets_hooks(self, instruction: Instruction) -> bool:
        return instruction.mnemonic.startswith("it")

    def repair(self, cpu: Any) -> None:
        # A hook inside an IT block makes Unicorn store the block's state, which nothing clears,
        # so later code would run conditionally. The running code has that state compiled in.
        cpu.reg_write(arm.UC_ARM_REG_EPSR, _THUMB_STATE)

    def objection(self, instruction: Instruction) -> str | None:
        for pattern, reason in _FORBIDDEN.items():
            if re.fullmatch(pattern, instruction.mnemonic):
                return reason
        return None

    def required_alignment(self, instruction: Instruction) -> int:
        return 4 if _NEEDS_WORD_ALIGNMENT.match(instruction.mnemonic) else 1

    def pushes(self, instruction: Instruction) -> bool:
        return bool(_PUSH.fullmatch(f"{instruction.mnemonic} {instruction.operands}"))

    def may_move_stack(self, instruction: Instruction) -> bool:
        operands = _READS_SP.sub("", instruction.operands)
        return bool(_MOVES_STACK.search(f"{instruction.mnemonic} {operands}"))

    def cycles(self, executed: Iterable[Instruction]) -> int:
        return timing.cycles(executed)


class CortexMPlatform(ThumbPlatform, Faultable, Provable):
    """A Cortex-M with its models of faults and leakage, which hold for assembly only."""

    fault_core = FAULT_CORE

    def objection(self, instruction: Instruction) -> str | None:
        is_fixed_here = self.name == "cortex-m4" and instruction.mnemonic in _LONG_PRODUCTS
        return None if is_fixed_here else super().objection(instruction)

    def symbolic_core(self) -> SymbolicCore:
        return ThumbCore(PROFILES[self.name])

    def interpreter(self, recorder: "Recorder") -> "Core":
        from .interpreter import ThumbInterpreter  # it loads numpy

        return ThumbInterpreter(recorder)
