"""The Thumb-2 instructions in use: syntax, operand ranges, cost and meaning."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from ...gen.backend.machine import Form
from ...gen.ir.nodes import U32, LaneSum, Op
from ...gen.ir.semantics import evaluate, ror
from ..arm import SHIFTS

LR, PC = 14, 15
REGISTER_NAMES = (*(f"r{number}" for number in range(13)), "sp", "lr", "pc")
ARGUMENT_REGISTERS = (0, 1, 2, 3)
CALL_CLOBBERS = frozenset({*ARGUMENT_REGISTERS, 12, LR})
MAX_OFFSET = 4095
LOOKED_UP = "table entry"  # a role

Fits = Callable[[Sequence[int], Sequence[int], Sequence[Any]], bool]


@dataclass(frozen=True, eq=False)
class ThumbForm(Form):
    """A form that may also have a short encoding.

    `narrow` is a 16-bit spelling that sets flags, for low registers for which `fits` holds.
    """

    narrow: str = ""
    fits: Fits = lambda defs, uses, immediates: True
    reads_carry: bool = False
    needs_dsp: bool = False


@cache
def is_encodable(value: int) -> bool:
    """Whether a data-processing instruction can hold `value`."""
    byte = value & 255 or value >> 8 & 255
    if value in (byte, byte * 0x10001, byte * 0x1000100, byte * 0x1010101):
        return True
    return value >> (value & -value).bit_length() - 1 < 256


def _within(low: int, high: int) -> Callable[[int], bool]:
    return lambda value: low <= value <= high


def _in_place(defs: Sequence[int], uses: Sequence[int], _: Sequence[Any]) -> bool:
    return defs[0] == uses[0]


def small_sum(defs: Sequence[int], uses: Sequence[int], immediates: Sequence[Any]) -> bool:
    return bool(immediates[0] < (256 if defs[0] == uses[0] else 8))


@dataclass(frozen=True)
class Family:
    """An operation whose second operand is a register, a shifted register or a constant."""

    register: ThumbForm
    shifted: ThumbForm
    immediate: ThumbForm


def _family(name: str, compute: Callable[[int, int], int]) -> Family:
    start, sums = f"{name} {{d[0]}}, {{s[0]}}", name in ("add", "sub")
    narrow = f"{name}s {{d[0]}}, {{s[0]}}"
    return Family(
        ThumbForm(
            start + ", {s[1]}",
            compute,
            narrow=narrow + ", {s[1]}" if name not in ("rsb", "orn") else "",
            fits=ThumbForm.fits if sums else _in_place,
            commutes=name in ("and", "orr", "eor", "add"),
        ),
        ThumbForm(
            start + ", {s[1]}, {i[0]} #{i[1]}",
            lambda a, b, shift, amount: compute(a, SHIFTS[shift](b, amount)),
            lambda shift, amount: shift in SHIFTS and 1 <= amount <= 31,
        ),
        ThumbForm(
            start + ", #{i[0]:#x}",
            compute,
            is_encodable,
            narrow=narrow + ", #{i[0]}" if sums else "",
            fits=small_sum,
        ),
    )


def _carrying(name: str, compute: Callable[[int, int], int] | None = None) -> dict[bool, ThumbForm]:
    """A link of a carry chain, by whether its operand is shifted. Only the first can `compute`."""
    plain = ThumbForm(
        f"{name} {{d[0]}}, {{s[0]}}, {{s[1]}}", compute, pinned=True, reads_carry=not compute
    )
    shifted = _family(name, compute or operator.add).shifted
    meaning = shifted.meaning if compute else None
    return {
        False: plain,
        True: replace(shifted, meaning=meaning, pinned=True, reads_carry=not compute),
    }


AND = _family("and", operator.and_)
BIC = _family("bic", lambda a, b: a & ~b)
ORR = _family("orr", operator.or_)
ORN = _family("orn", lambda a, b: a | ~b)
EOR = _family("eor", operator.xor)
ADD = _family("add", operator.add)
SUB = _family("sub", operator.sub)
RSB = _family("rsb", lambda a, b: b - a)

ADDW = ThumbForm("addw {d[0]}, {s[0]}, #{i[0]}", operator.add, _within(0, MAX_OFFSET))
SUBW = ThumbForm("subw {d[0]}, {s[0]}, #{i[0]}", operator.sub, _within(0, MAX_OFFSET))
ADDS, ADC = _carrying("adds", operator.add), _carrying("adc")
SUBS, SBC = _carrying("subs", operator.sub), _carrying("sbc")

SHIFT = {
    name: ThumbForm(
        f"{name} {{d[0]}}, {{s[0]}}, #{{i[0]}}",
        compute,
        _within(1, 31),
        narrow=f"{name}s {{d[0]}}, {{s[0]}}, #{{i[0]}}" if name != "ror" else "",
    )
    for name, compute in SHIFTS.items()
}
ROTATE_BY = ThumbForm(
    "ror {d[0]}, {s[0]}, {s[1]}", ror, narrow="rors {d[0]}, {s[1]}", fits=_in_place
)
MUL = ThumbForm("mul {d[0]}, {s[0]}, {s[1]}", operator.mul)
# Every ARMv7-M core has these two, but only those with DSP instructions give them a fixed time.
UMULL = ThumbForm("umull {d[0]}, {d[1]}, {s[0]}, {s[1]}")
UMLAL = ThumbForm("umlal {d[0]}, {d[1]}, {s[2]}, {s[3]}", tied=2)
UMAAL = ThumbForm("umaal {d[0]}, {d[1]}, {s[2]}, {s[3]}", tied=2, needs_dsp=True)
SHIFT_BY = ThumbForm("lsr {d[0]}, {s[0]}, {s[1]}", lambda a, b: a >> (b & 255))
SPREAD = ThumbForm(
    "sbfx {d[0]}, {s[0]}, #{i[0]}, #1", lambda a, bit: -(a >> bit & 1), _within(0, 31)
)
MOV = ThumbForm("mov {d[0]}, {s[0]}", lambda a: a)
TRAP = "udf #0"
MVN = ThumbForm("mvn {d[0]}, {s[0]}", operator.invert, narrow="mvns {d[0]}, {s[0]}")
MVN_SHIFTED = ThumbForm(
    "mvn {d[0]}, {s[0]}, {i[0]} #{i[1]}",
    lambda a, shift, amount: ~SHIFTS[shift](a, amount),
    AND.shifted.accepts,
)

MOV_IMMEDIATE = ThumbForm(
    "mov.w {d[0]}, #{i[0]:#x}",
    lambda value: value,
    is_encodable,
    narrow="movs {d[0]}, #{i[0]}",
    fits=lambda defs, uses, immediates: bool(immediates[0] < 256),
)
MVN_IMMEDIATE = ThumbForm("mvn {d[0]}, #{i[0]:#x}", operator.invert, is_encodable)
MOVW = ThumbForm("movw {d[0]}, #{i[0]:#x}", lambda value: value, _within(0, 0xFFFF))
MOVW_MOVT = ThumbForm(
    "movw {d[0]}, #{i[0]:#x}\nmovt {d[0]}, #{i[1]:#x}",
    lambda low, high: high << 16 | low,
    lambda low, high: 0 <= low <= 0xFFFF and 0 <= high <= 0xFFFF,
    cycles=2,
)
TABLE_ADDRESS = ThumbForm("movw {d[0]}, #:lower16:{i[0]}\nmovt {d[0]}, #:upper16:{i[0]}", cycles=2)
BUFFER_ADDRESS = ThumbForm("add {d[0]}, sp, #{i[0]}")

UBFX = ThumbForm(
    "ubfx {d[0]}, {s[0]}, #{i[0]}, #{i[1]}",
    lambda a, low, width: a >> low & (1 << width) - 1,
    lambda low, width: low >= 0 and width >= 1 and low + width <= 32,
)
EXTEND = {
    0xFF: ThumbForm("uxtb {d[0]}, {s[0]}", lambda a: a & 0xFF),
    0xFFFF: ThumbForm("uxth {d[0]}, {s[0]}", lambda a: a & 0xFFFF),
}
UXTB16 = ThumbForm(
    "uxtb16 {d[0]}, {s[0]}, ror #{i[0]}",
    lambda a, amount: ror(a, amount) & 0xFF00FF,
    lambda amount: amount in (8, 16, 24),
    needs_dsp=True,
)
BFI_DOUBLE = ThumbForm(
    "bfi {d[0]}, {s[0]}, #{i[0]}, #{i[0]}",
    lambda a, bits: evaluate(Op.DOUBLE, U32, bits, [a]),
    _within(1, 16),
    tied=1,
)
REV = ThumbForm("rev {d[0]}, {s[0]}", lambda a: evaluate(Op.REVERSE, U32, None, [a]))
PKHBT = ThumbForm(
    "pkhbt {d[0]}, {s[0]}, {s[1]}, lsl #{i[0]}",
    lambda a, b, amount: a & 0xFFFF | b << amount & 0xFFFF0000,
    _within(0, 31),
    needs_dsp=True,
)
PKHTB = ThumbForm(
    "pkhtb {d[0]}, {s[0]}, {s[1]}, asr #{i[0]}",
    lambda a, b, amount: a & 0xFFFF0000 | b >> amount & 0xFFFF,
    _within(1, 16),
    needs_dsp=True,
)


def _lanewise(name: str, op: Op, bits: int) -> ThumbForm:
    return ThumbForm(
        f"{name}{bits} {{d[0]}}, {{s[0]}}, {{s[1]}}",
        lambda a, b: evaluate(op, U32, LaneSum(bits), [a, b]),
        needs_dsp=True,
    )


LANEWISE = {
    (op, bits): _lanewise(name, op, bits)
    for name, op in (("uadd", Op.LANE_ADD), ("usub", Op.LANE_SUB))
    for bits in (8, 16)
}

_SUFFIXES = {1: "b", 2: "h", 4: ""}
_OFFSET = _within(-255, MAX_OFFSET)


def _by_size(syntax: str, **traits: Any) -> dict[int, ThumbForm]:
    """The forms for each size of access. In `syntax`, `*` stands for the size's suffix."""
    return {size: ThumbForm(syntax.replace("*", s), **traits) for size, s in _SUFFIXES.items()}


_loads = partial(_by_size, cycles=2, loads=True)
LOAD = _loads("ldr* {d[0]}, [{s[0]}, #{i[0]}]", accepts=_OFFSET)
LOAD_SIGNED = ThumbForm("ldrsb {d[0]}, [{s[0]}, #{i[0]}]", None, _OFFSET, 2, loads=True)
LOAD_SIGNED_INDEXED = ThumbForm("ldrsb {d[0]}, [{s[0]}, {s[1]}]", cycles=2, loads=True)
LOAD_INDEXED = _loads("ldr* {d[0]}, [{s[0]}, {s[1]}]")
LOAD_SCALED = _loads("ldr* {d[0]}, [{s[0]}, {s[1]}, lsl #{i[0]}]", accepts=_within(1, 3))
LOAD_ADVANCING = _loads("ldr* {d[1]}, [{s[0]}], #{i[0]}", accepts=_within(-255, 255), tied=1)
LOAD_LOCAL = _by_size("ldr* {d[0]}, [sp, #{i[0]}]", loads=True)
STORE = _by_size("str* {s[1]}, [{s[0]}, #{i[0]}]", accepts=_OFFSET, pinned=True)
STORE_INDEXED = _by_size("str* {s[2]}, [{s[0]}, {s[1]}]", cycles=2, pinned=True)
STORE_LOCAL = _by_size("str* {s[0]}, [sp, #{i[0]}]", pinned=True)
LOAD_MULTIPLE = {
    count: ThumbForm(
        "ldm {s[0]}!, {{" + ", ".join(f"{{d[{at + 1}]}}" for at in range(count)) + "}}",
        cycles=1 + count,
        loads=True,
        tied=1,
        ascending=True,
    )
    for count in range(2, 13)
}

SCRATCH_CLEARING = ("movs r1, #0", "movs r2, #0", "movs r3, #0", "mov r12, r1", "cmp r1, r1")
CALL = ThumbForm(
    "bl {i[0]}",
    cycles=3,
    pinned=True,
    operand_registers=ARGUMENT_REGISTERS,
    result_registers=(0,),
    clobbers=CALL_CLOBBERS,
)
RETURN = ThumbForm("bx lr", cycles=3, pinned=True, returns=True, operand_registers=(0,))

# The immediates of a branch are its condition code and, if it has one, the constant.
COMPARE = ThumbForm("cmp {s[0]}, {s[1]}")
COMPARE_IMMEDIATE = ThumbForm("cmp {s[0]}, #{i[1]}", None, lambda _, value: is_encodable(value))
