"""The targets `rv32i` and `rv32e`: the base 32-bit RISC-V instruction sets."""

from ...gen.simulation.machine import Platform
from ...gen.target.build import Guard, RustBuild, Toolchain
from .processor import EmbeddedRiscv, Riscv


def _platform() -> Platform:
    from .platform import RiscvPlatform

    return RiscvPlatform()


def _embedded_platform() -> Platform:
    from .platform import EmbeddedRiscvPlatform

    return EmbeddedRiscvPlatform()


_RV32 = "defined(__riscv) && __riscv_xlen == 32 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__"
# The ABI decides: a core with all 32 registers may be built for with ILP32E too.
_ILP32E = "(defined(__riscv_32e) || defined(__riscv_abi_rve))"

RV32I = Riscv(
    name="rv32i",
    summary="RISC-V assembly, with base instructions only",
    toolchain=Toolchain(
        "riscv64-unknown-elf-",
        "-march=rv32i -mabi=ilp32",
        rust=RustBuild(("riscv32i", "riscv32g"), assembles=True),
        frameworks=("zephyr", "esp-idf"),
    ),
    platform=_platform,
    guard=Guard(f"{_RV32} && !{_ILP32E}", precedence=1),
    cores=("RV32", "RV32IMC"),
    protections=frozenset({"none", "fault-hardened", "bitsliced"}),
)
RV32E = EmbeddedRiscv(
    name="rv32e",
    summary="RISC-V assembly for cores with 16 registers, such as the CH32V003",
    toolchain=Toolchain(
        "riscv64-unknown-elf-",
        "-march=rv32ec -mabi=ilp32e",
        rust=RustBuild(("riscv32e",), assembles=True),
        frameworks=("zephyr",),
    ),
    platform=_embedded_platform,
    guard=Guard(f"{_RV32} && {_ILP32E}", precedence=1),
    cores=("RV32E",),
    protections=RV32I.protections,
)
