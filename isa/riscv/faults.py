"""RISC-V as the fault simulator sees it."""

import re
from dataclasses import replace

from unicorn import riscv_const

from ...gen.simulation.emulator import Instruction
from ...gen.simulation.fault_core import FaultCore, RegisterUse

_NAMES = (
    *("ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{number}" for number in range(8)),
    *(f"s{number}" for number in range(2, 12)),
    *(f"t{number}" for number in range(3, 7)),
)
_REPLACES = re.compile(
    r"(add|and|or|xor|sll|srl|sra|slt)i?|sub|slti?u|lui|auipc|l[bh]u?|lw|mv|li|not|neg|s(eq|ne)z"
    r"|c\.(mv|li|lui|lw|lwsp|addi4spn)"  # other compressed instructions read what they write
)


def _usage(instruction: Instruction) -> RegisterUse:
    mnemonic, words = instruction.mnemonic, re.findall(r"\w+", instruction.operands)
    implied = ["ra"] if mnemonic in ("ret", "jal", "jalr", "c.jal", "c.jalr") else []
    return RegisterUse.of(words + implied, bool(_REPLACES.fullmatch(mnemonic)))


RV32I_FAULTS = FaultCore(
    registers={name: riscv_const.UC_RISCV_REG_X1 + at for at, name in enumerate(_NAMES)},
    result="a0",
    nop=bytes.fromhex("13000000"),
    size_at=lambda half: 4,
    usage=_usage,
)
RV32EC_FAULTS = replace(
    RV32I_FAULTS,
    registers={name: RV32I_FAULTS.registers[name] for name in _NAMES[:15]},
    nop=bytes.fromhex("0100"),
    size_at=lambda half: 4 if half & 3 == 3 else 2,
)
