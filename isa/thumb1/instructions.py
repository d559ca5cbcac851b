"""The ARMv6-M instructions in use: syntax, operand ranges, cost and meaning.

Nearly all of them write the flags. So no flag passes from one form to another: a carry chain is
one form, and a comparison is written together with its branch.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ...gen.backend.machine import Form
from ...gen.ir.nodes import U32, Op
from ...gen.ir.semantics import evaluate, ror

LOW_REGISTERS = tuple(range(8))  # all that most instructions can name
LONGEST_LIST = len(LOW_REGISTERS) - 1  # of an LDM, which also needs its base
MAX_IMMEDIATE = 255
MAX_STACK_OFFSET = 1020


def _within(low: int, high: int) -> Callable[[int], bool]:
    return lambda value: low <= value <= high


is_byte, _is_shift = _within(0, MAX_IMMEDIATE), _within(1, 31)


def _in_place(name: str, compute: Callable[[int, int], int], commutes: bool = True) -> Form:
    return Form(f"{name} {{d[0]}}, {{s[1]}}", compute, tied=1, commutes=commutes)


def _unary(name: str, compute: Callable[[int], int]) -> Form:
    return Form(f"{name} {{d[0]}}, {{s[0]}}", compute)


def _reversed(word: int) -> int:
    return evaluate(Op.REVERSE, U32, None, [word])


BINARY = {
    Op.AND: _in_place("ands", operator.and_),
    Op.OR: _in_place("orrs", operator.or_),
    Op.XOR: _in_place("eors", operator.xor),
    Op.ADD: Form("adds {d[0]}, {s[0]}, {s[1]}", operator.add),
    Op.SUB: Form("subs {d[0]}, {s[0]}, {s[1]}", operator.sub),
    Op.MUL: Form("muls {d[0]}, {s[1]}, {d[0]}", operator.mul, tied=1, commutes=True),
    Op.ROR_BY: _in_place("rors", lambda a, b: ror(a, b % 32), commutes=False),
    Op.SHIFT_BY: _in_place("lsrs", lambda a, b: a >> (b & 255), commutes=False),
}
BIC = _in_place("bics", lambda a, b: a & ~b, commutes=False)
WIDE = {
    Op.WIDE_ADD: Form(
        "adds {d[0]}, {d[0]}, {s[2]}\nadcs {d[1]}, {s[3]}", cycles=2, tied=2, commutes=True
    ),
    Op.WIDE_SUB: Form("subs {d[0]}, {d[0]}, {s[2]}\nsbcs {d[1]}, {s[3]}", cycles=2, tied=2),
}

# The writer drops the second register of a tiny sum in place, where assemblers would differ.
ADD_TINY = Form("adds {d[0]}, {s[0]}, #{i[0]}", operator.add, _within(0, 7))
SUB_TINY = Form("subs {d[0]}, {s[0]}, #{i[0]}", operator.sub, _within(0, 7))
ADD_BYTE = Form("adds {d[0]}, #{i[0]}", operator.add, is_byte, tied=1)
SUB_BYTE = Form("subs {d[0]}, #{i[0]}", operator.sub, is_byte, tied=1)
ADD_LONG = Form(
    "ldr {d[1]}, ={i[0]:#x}\nadds {d[0]}, {d[0]}, {d[1]}",
    operator.add,
    _within(0, U32.mask),
    cycles=3,
    tied=1,
)
SIGNS = {ADD_TINY: 1, ADD_BYTE: 1, SUB_TINY: -1, SUB_BYTE: -1}


def short_sum(addend: int) -> Form | None:
    """The form, if any, that adds a signed constant. Its immediate is the constant's size."""
    forms = (ADD_TINY, ADD_BYTE) if addend >= 0 else (SUB_TINY, SUB_BYTE)
    return next((form for form in forms if form.accepts(abs(addend))), None)


SHIFT = {
    Op.SHL: Form("lsls {d[0]}, {s[0]}, #{i[0]}", operator.lshift, _is_shift),
    Op.SHR: Form("lsrs {d[0]}, {s[0]}, #{i[0]}", operator.rshift, _is_shift),
}
SPREAD_TOP = Form("asrs {d[0]}, {s[0]}, #31", lambda a: -(a >> 31))
# Doubles a register, and takes in the bit that a shift by the immediate drops last.
ROTATE_IN = Form(
    "lsls {d[1]}, {s[0]}, #{i[0]}\nadcs {d[0]}, {d[0]}",
    lambda a, amount: a << 1 | a >> 32 - amount & 1,
    _is_shift,
    cycles=2,
    tied=1,
)
MVN = _unary("mvns", operator.invert)
NEGATE = Form("rsbs {d[0]}, {s[0]}, #0", operator.neg)
EXTEND = {0xFF: _unary("uxtb", lambda a: a & 0xFF), 0xFFFF: _unary("uxth", lambda a: a & 0xFFFF)}
REV = _unary("rev", _reversed)
REV16 = _unary("rev16", lambda a: ror(_reversed(a), 16))

MOVS = Form("movs {d[0]}, #{i[0]}", lambda value: value, is_byte)
MOVS_MVNS = Form(f"{MOVS.syntax}\nmvns {{d[0]}}, {{d[0]}}", operator.invert, is_byte, cycles=2)
MOVS_LSLS = Form(
    f"{MOVS.syntax}\nlsls {{d[0]}}, {{d[0]}}, #{{i[1]}}",
    operator.lshift,
    lambda value, amount: is_byte(value) and _is_shift(amount),
    cycles=2,
)
# `reach.py` gives each `=` a place in a pool.
LITERAL = Form("ldr {d[0]}, ={i[0]:#x}", lambda value: value, _within(0, U32.mask), cycles=2)
TABLE_ADDRESS = Form("ldr {d[0]}, ={i[0]}", cycles=2)
BUFFER_ADDRESS = Form("add {d[0]}, sp, #{i[0]}")


class Transfer(NamedTuple):
    """A kind of load or store."""

    stores: bool
    size: int
    signed: bool = False

    @property
    def mnemonic(self) -> str:
        suffix = {1: "b", 2: "h", 4: ""}[self.size]
        return f"str{suffix}" if self.stores else f"ldr{'s' * self.signed}{suffix}"

    def reaches(self, offset: int) -> bool:
        """Whether the instruction itself holds the offset."""
        return 0 <= offset < 32 * self.size and not offset % self.size


@dataclass(frozen=True, eq=False, kw_only=True)
class AtOffset(Form):
    """An access at a constant distance from its first operand. A far store's result is scratch."""

    transfer: Transfer


def at_offset(transfer: Transfer, offset: int) -> AtOffset:
    """The form for any offset that is not negative."""
    if transfer.reaches(offset):
        return _near(transfer)
    return _far(transfer, MOVS if is_byte(offset) else LITERAL)


@cache
def _near(transfer: Transfer) -> AtOffset:
    stores, _, signed = transfer
    data = "{s[1]}" if stores else "{d[0]}"
    access = f"{transfer._replace(signed=False).mnemonic} {data}, [{{s[0]}}, #{{i[0]}}]"
    return AtOffset(
        f"{access}\nsxtb {data}, {data}" if signed else access,  # LDRSB takes no immediate
        accepts=transfer.reaches,
        cycles=2 + signed,
        loads=not stores,
        pinned=stores,
        transfer=transfer,
    )


@cache
def _far(transfer: Transfer, constant: Form) -> AtOffset:
    data = "{s[1]}" if transfer.stores else "{d[0]}"
    return AtOffset(
        f"{constant.syntax}\n{transfer.mnemonic} {data}, [{{s[0]}}, {{d[0]}}]",
        accepts=constant.accepts,
        cycles=2 + constant.cycles,
        loads=not transfer.stores,
        pinned=transfer.stores,
        early=True,
        transfer=transfer,
    )


@cache
def indexed(transfer: Transfer) -> Form:
    stores = transfer.stores
    syntax = f"{transfer.mnemonic} {'{s[2]}' if stores else '{d[0]}'}, [{{s[0]}}, {{s[1]}}]"
    return Form(syntax, cycles=2, loads=not stores, pinned=stores)


LOAD_LOCAL = Form("ldr {d[0]}, [sp, #{i[0]}]", cycles=2, loads=True)
STORE_LOCAL = Form("str {s[0]}, [sp, #{i[0]}]", cycles=2, pinned=True)
STORE_ADVANCING = Form("stm {s[0]}!, {{{s[1]}}}", cycles=2, pinned=True, tied=1)
LOAD_MULTIPLE = {
    count: Form(
        "ldm {s[0]}!, {{" + ", ".join(f"{{d[{at + 1}]}}" for at in range(count)) + "}}",
        cycles=1 + count,
        loads=True,
        tied=1,
        ascending=True,
    )
    for count in range(1, LONGEST_LIST + 1)
}

# The immediates of a branch are its condition code and, if it has one, the constant.
COMPARE = Form("cmp {s[0]}, {s[1]}")
COMPARE_IMMEDIATE = Form("cmp {s[0]}, #{i[1]}", None, lambda _, value: is_byte(value))
