"""RISC-V as the checks see it: the base instructions, the ABI, and aligned accesses only."""

import re

import capstone
import unicorn
from unicorn import riscv_const as riscv

from ...gen.simulation.emulator import Convention, Instruction
from ...gen.simulation.fault_core import Faultable
from ...gen.symbolic.core import Provable, SymbolicCore
from .faults import RV32EC_FAULTS, RV32I_FAULTS
from .symbolic import RiscvCore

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
_COMPRESSED_WRITES_FIRST_OPERAND = {
    *("c.li", "c.lui", "c.mv", "c.lw", "c.lwsp", "c.addi", "c.addi16sp", "c.addi4spn"),
    *("c.andi", "c.slli", "c.srli", "c.srai", "c.add", "c.sub", "c.xor", "c.or", "c.and"),
}
_COMPRESSED_WRITES_NO_OPERAND = {
    *("c.sw", "c.swsp", "c.j", "c.jr", "c.jal", "c.jalr", "c.beqz", "c.bnez", "c.nop"),
    *("c.ebreak", "c.unimp"),  # traps
}
_ACCESS_BYTES = {
    **dict.fromkeys(("lw", "sw", "c.lw", "c.sw", "c.lwsp", "c.swsp"), 4),
    **dict.fromkeys(("lh", "lhu", "sh"), 2),
}
_UPPER_REGISTER = re.compile(r"\b(a[67]|s[2-9]|s1[01]|t[3-6])\b")  # x16 to x31


def _numbered(*names: str) -> dict[str, int]:
    return {name: getattr(riscv, f"UC_RISCV_REG_{name.upper()}") for name in names}


def _convention(arguments: int, temporaries: int, saved: int) -> Convention:
    return Convention(
        arguments=tuple(_numbered(*(f"a{number}" for number in range(arguments))).values()),
        scratch=tuple(_numbered(*(f"t{number}" for number in range(temporaries))).values()),
        preserved=_numbered("gp", "tp", *(f"s{number}" for number in range(saved))),
        stack=riscv.UC_RISCV_REG_SP,
        link=riscv.UC_RISCV_REG_RA,
        counter=riscv.UC_RISCV_REG_PC,
    )


class RiscvPlatform(Faultable, Provable):
    name = "rv32i"
    fault_core = RV32I_FAULTS
    clang_flags = ("--target=riscv32-none-elf", "-march=rv32i", "-mabi=ilp32")
    pointer_bytes = 4
    alignment = 4
    stack_alignment = 16
    engine = (unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
    # It has extensions too, so `objection` must refuse them.
    model = riscv.UC_CPU_RISCV32_SIFIVE_E31
    decoder = (capstone.CS_ARCH_RISCV, capstone.CS_MODE_RISCV32 | capstone.CS_MODE_RISCVC)
    registers = _convention(arguments=8, temporaries=7, saved=12)
    writes_first_operand, writes_no_operand = _WRITES_FIRST_OPERAND, _WRITES_NO_OPERAND

    def objection(self, instruction: Instruction) -> str | None:
        if instruction.mnemonic in self.writes_no_operand:
            return None
        if instruction.mnemonic not in self.writes_first_operand:
            return f"is not one of {self.name.upper()}'s computing instructions"
        written = instruction.operands.split(",")[0]
        if written in ("gp", "tp"):
            return f"writes {written}, which an interrupt handler may need at any moment"
        return None

    def required_alignment(self, instruction: Instruction) -> int:
        return _ACCESS_BYTES.get(instruction.mnemonic, 1)

    def may_move_stack(self, instruction: Instruction) -> bool:
        return instruction.operands.startswith("sp")

    def symbolic_core(self) -> SymbolicCore:
        return RiscvCore(arguments=8, temporaries=7, saved=12, stack_alignment=16, compressed=False)


class EmbeddedRiscvPlatform(RiscvPlatform):
    """RV32E with compression, as its chips have it, and the ILP32E ABI."""

    name = "rv32e"
    fault_core = RV32EC_FAULTS
    clang_flags = ("--target=riscv32-none-elf", "-march=rv32ec", "-mabi=ilp32e")
    stack_alignment = 4
    registers = _convention(arguments=6, temporaries=3, saved=2)
    writes_first_operand = _WRITES_FIRST_OPERAND | _COMPRESSED_WRITES_FIRST_OPERAND
    writes_no_operand = _WRITES_NO_OPERAND | _COMPRESSED_WRITES_NO_OPERAND

    def objection(self, instruction: Instruction) -> str | None:
        if absent := _UPPER_REGISTER.search(instruction.operands):  # Unicorn has all 32
            return f"uses {absent[0]}, a register that RV32E lacks"
        return super().objection(instruction)

    def symbolic_core(self) -> SymbolicCore:
        return RiscvCore(arguments=6, temporaries=3, saved=2, stack_alignment=4, compressed=True)
