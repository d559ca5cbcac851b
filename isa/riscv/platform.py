"""RV32I as the checks see it: the base instructions, the ILP32 ABI, and aligned accesses only."""

import capstone
import unicorn
from unicorn import riscv_const as riscv

from ...gen.simulation.emulator import Convention, Instruction
from ...gen.simulation.fault_core import Faultable
from .faults import FAULT_CORE

# By Capstone's names, which include the assembler's aliases.
_WRITES_FIRST_OPERAND = {
    *("lui", "auipc", "jal", "jalr", "lb", "lbu", "lh", "lhu", "lw"),
    *("addi", "slti", "sltiu", "xori", "ori", "andi", "slli", "srli", "srai"),
    *("add", "sub", "slt", "sltu", "xor", "or", "and", "sll", "srl", "sra"),
    *("li", "mv", "not", "neg", "seqz", "snez", "sltz", "sgtz"),
}
_WRITES_NO_OPERAND = {
    *("sb", "sh", "sw", "j", "jr", "ret", "nop"),
    *("beq", "bne", "blt", "bge", "bltu", "bgeu", "beqz", "bnez", "blez", "bgez", "bltz", "bgtz"),
    *("ebreak", "unimp"),  # traps
}
_ACCESS_BYTES = {"lw": 4, "sw": 4, "lh": 2, "lhu": 2, "sh": 2}


def _numbered(*names: str) -> dict[str, int]:
    return {name: getattr(riscv, f"UC_RISCV_REG_{name.upper()}") for name in names}


class RiscvPlatform(Faultable):
    name = "rv32i"
    fault_core = FAULT_CORE
    clang_flags = ("--target=riscv32-none-elf", "-march=rv32i", "-mabi=ilp32")
    pointer_bytes = 4
    alignment = 4
    stack_alignment = 16
    engine = (unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
    # It has extensions too, so `objection` must refuse them.
    model = riscv.UC_CPU_RISCV32_SIFIVE_E31
    decoder = (capstone.CS_ARCH_RISCV, capstone.CS_MODE_RISCV32 | capstone.CS_MODE_RISCVC)
    registers = Convention(
        arguments=tuple(_numbered(*(f"a{number}" for number in range(8))).values()),
        scratch=tuple(_numbered(*(f"t{number}" for number in range(7))).values()),
        preserved=_numbered("gp", "tp", *(f"s{number}" for number in range(12))),
        stack=riscv.UC_RISCV_REG_SP,
        link=riscv.UC_RISCV_REG_RA,
        counter=riscv.UC_RISCV_REG_PC,
    )

    def objection(self, instruction: Instruction) -> str | None:
        if instruction.size == 4 and instruction.mnemonic in _WRITES_NO_OPERAND:
            return None
        if instruction.size != 4 or instruction.mnemonic not in _WRITES_FIRST_OPERAND:
            return "is not one of RV32I's computing instructions"
        written = instruction.operands.split(",")[0]
        if written in ("gp", "tp"):
            return f"writes {written}, which an interrupt handler may need at any moment"
        return None

    def required_alignment(self, instruction: Instruction) -> int:
        return _ACCESS_BYTES.get(instruction.mnemonic, 1)
