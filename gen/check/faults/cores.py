"""What fault injection needs of an instruction set, beyond its platform."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from unicorn import arm_const, riscv_const

from ..emulator import Instruction


class Usage(NamedTuple):
    """In doubt a register counts as read, which costs time but never changes an outcome."""

    read: frozenset[str]
    replaced: frozenset[str]  # written whole, whatever it held


@dataclass(frozen=True, kw_only=True)
class Core:
    registers: Mapping[str, int]  # those that take faults, with Unicorn's numbers
    result: str
    nop: bytes
    size_at: Callable[[int], int]  # of an instruction, from its first 16 bits
    usage: Callable[[Instruction], Usage]
    absent_bits: Mapping[str, int] = field(default_factory=dict)  # wired to zero


def _usage(mentioned: list[str], replaces_first: bool, implied: Usage) -> Usage:
    first = int(replaces_first)
    return Usage(implied.read.union(mentioned[first:]), implied.replaced.union(mentioned[:first]))


def _reads(*names: str) -> Usage:
    return Usage(frozenset(names), frozenset())


def _replaces(*names: str) -> Usage:
    return Usage(frozenset(), frozenset(names))


_THUMB_REGISTERS = {f"r{number}": arm_const.UC_ARM_REG_R0 + number for number in range(13)} | {
    "sp": arm_const.UC_ARM_REG_SP,
    "lr": arm_const.UC_ARM_REG_LR,
}
_THUMB_ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
_THUMB_MOVES = re.compile(r"movs?|mvns?|movw|ldr[bh]?|[us]xt[bh]|uxtb16|rev|ubfx")
_THUMB_COMPUTES = re.compile(  # with only two operands, these also read the first
    r"(add|sub|rsb|adc|sbc|and|orr|orn|eor|bic|lsl|lsr|asr|ror)s?|addw|subw|pkh..|u(add|sub)(8|16)"
)
_THUMB_IMPLIED = {"push": _reads("sp"), "pop": _reads("sp"), "bl": _replaces("lr")}


def _thumb_usage(instruction: Instruction) -> Usage:
    mnemonic, operands = instruction.mnemonic.removesuffix(".w"), instruction.operands
    words = [_THUMB_ALIASES.get(word, word) for word in re.findall(r"\w+", operands)]
    computes = _THUMB_COMPUTES.fullmatch(mnemonic) and operands.count(",") >= 2
    replaces = bool(computes or _THUMB_MOVES.fullmatch(mnemonic))
    return _usage(words, replaces, _THUMB_IMPLIED.get(mnemonic, _reads()))


_RISCV_NAMES = (
    *("ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{number}" for number in range(8)),
    *(f"s{number}" for number in range(2, 12)),
    *(f"t{number}" for number in range(3, 7)),
)
_RISCV_REPLACES = re.compile(
    r"(add|and|or|xor|sll|srl|sra|slt)i?|sub|slti?u|lui|auipc|l[bh]u?|lw|mv|li|not|neg|s(eq|ne)z"
)


def _riscv_usage(instruction: Instruction) -> Usage:
    mnemonic, words = instruction.mnemonic, re.findall(r"\w+", instruction.operands)
    implied = _reads("ra") if mnemonic in ("ret", "jal", "jalr") else _reads()
    return _usage(words, bool(_RISCV_REPLACES.fullmatch(mnemonic)), implied)


_THUMB = Core(
    registers=_THUMB_REGISTERS,
    result="r0",
    nop=bytes.fromhex("00bf"),
    size_at=lambda half: 4 if half >= 0xE800 else 2,
    usage=_thumb_usage,
    absent_bits={"sp": 3},
)
_RISCV = Core(
    registers={name: riscv_const.UC_RISCV_REG_X1 + at for at, name in enumerate(_RISCV_NAMES)},
    result="a0",
    nop=bytes.fromhex("13000000"),
    size_at=lambda half: 4,
    usage=_riscv_usage,
)
CORES = {"cortex-m3": _THUMB, "cortex-m4": _THUMB, "rv32i": _RISCV}
