"""The target `rv32i`: the base 32-bit RISC-V instruction set."""

from ...gen.simulation.machine import Platform
from ...gen.target.build import Guard, Toolchain
from .processor import Riscv


def _platform() -> Platform:
    from .platform import RiscvPlatform

    return RiscvPlatform()


RV32I = Riscv(
    name="rv32i",
    summary="RISC-V assembly, with base instructions only",
    toolchain=Toolchain("riscv64-unknown-elf-", "-march=rv32i -mabi=ilp32"),
    platform=_platform,
    guard=Guard(
        "defined(__riscv) && __riscv_xlen == 32 && !defined(__riscv_32e)"
        " && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__",
        precedence=1,
    ),
    cores=("RV32", "RV32IMC"),
    protections=frozenset({"none", "fault-hardened", "bitsliced"}),
)
