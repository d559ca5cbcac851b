"""The RISC-V instructions in use: syntax, operand ranges, cost and meaning."""

import operator
from collections.abc import Callable
from functools import cache

from ...gen.backend.any_alignment import AnyAlignment
from ...gen.backend.machine import Conditions, Form
from ...gen.ir.nodes import Op

REGISTER_NAMES = (
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{number}" for number in range(8)),
    *(f"s{number}" for number in range(2, 12)),
    *(f"t{number}" for number in range(3, 7)),
)
RA, A0 = 1, 10
POPULAR = range(8, 16)  # the only registers that most 16-bit encodings can name
REACH = 2048


def is_short(value: int) -> bool:
    return -REACH <= value < REACH


_OPERATIONS: dict[Op, tuple[str, Callable[[int, int], int]]] = {
    Op.ADD: ("add", operator.add),
    Op.SUB: ("sub", operator.sub),
    Op.XOR: ("xor", operator.xor),
    Op.AND: ("and", operator.and_),
    Op.OR: ("or", operator.or_),
}
REGISTER = {
    op: Form(f"{name} {{d[0]}}, {{s[0]}}, {{s[1]}}", compute)
    for op, (name, compute) in _OPERATIONS.items()
}
IMMEDIATE: dict[Op, Form] = {
    op: Form(f"{name}i {{d[0]}}, {{s[0]}}, {{i[0]}}", compute, is_short)
    for op, (name, compute) in _OPERATIONS.items()
    if op is not Op.SUB
}
SHIFT = {
    op: Form(f"{name} {{d[0]}}, {{s[0]}}, {{i[0]}}", compute, lambda amount: 0 < amount < 32)
    for op, name, compute in ((Op.SHL, "slli", operator.lshift), (Op.SHR, "srli", operator.rshift))
}
SHIFT_BY = Form("srl {d[0]}, {s[0]}, {s[1]}", lambda a, b: a >> b % 32)
SPREAD = Form(
    "slli {d[0]}, {s[0]}, {i[0]}\nsrai {d[0]}, {d[0]}, 31",
    lambda a, amount: -(a << amount >> 31 & 1),
    lambda amount: 0 <= amount < 32,
    cycles=2,
)
SPREAD_TOP = Form("srai {d[0]}, {s[0]}, 31", lambda a: -(a >> 31))
BELOW = Form("sltu {d[0]}, {s[0]}, {s[1]}", lambda a, b: int(a < b))
CONSTANT = Form("li {d[0]}, {i[0]}", lambda value: value, is_short)
UPPER = Form("lui {d[0]}, {i[0]:#x}", lambda value: value << 12, lambda value: 0 <= value < 1 << 20)
LONG_CONSTANT = Form(
    "lui {d[0]}, {i[0]:#x}\naddi {d[0]}, {d[0]}, {i[1]}",
    lambda high, low: (high << 12) + low,
    lambda high, low: UPPER.accepts(high) and is_short(low),
    cycles=2,
)
TABLE_ADDRESS = Form("lla {d[0]}, {i[0]} + {i[1]}", cycles=2)
BUFFER_ADDRESS = Form("addi {d[0]}, sp, {i[0]}")

_LOADS, _STORES = {1: "lbu", 2: "lhu", 4: "lw"}, {1: "sb", 2: "sh", 4: "sw"}
LOAD = {
    n: Form(f"{name} {{d[0]}}, {{i[0]}}({{s[0]}})", None, is_short) for n, name in _LOADS.items()
}
LOAD_SIGNED = Form("lb {d[0]}, {i[0]}({s[0]})", None, is_short)
BUFFER_LOAD = {size: Form(form.syntax, None, is_short, pinned=True) for size, form in LOAD.items()}
STORE = {
    size: Form(f"{name} {{s[1]}}, {{i[0]}}({{s[0]}})", None, is_short, pinned=True)
    for size, name in _STORES.items()
}
LOAD_LOCAL = {size: Form(name, pinned=True) for size, name in _LOADS.items()}
STORE_LOCAL = {size: Form(name, pinned=True) for size, name in _STORES.items()}


@cache
def any_alignment(stores: bool, size: int, count: int) -> AnyAlignment:
    return AnyAlignment(
        f"{count} {(_STORES if stores else _LOADS)[size]} at any alignment",
        accepts=lambda *offsets: all(is_short(at) and is_short(at + size) for at in offsets),
        cycles=2 + count,
        pinned=True,
        early=True,
        stores=stores,
        size=size,
        for_offsets=lambda offsets: any_alignment(stores, size, len(offsets)),
    )


RETURN = Form("ret", pinned=True, returns=True, operand_registers=(A0,))
TRAP = "unimp"

# The immediate of a branch is its mnemonic.
BRANCHES = Conditions("beq", "bne", "bltu", "bgeu")
BRANCH = Form("{i[0]} {s[0]}, {s[1]}, ")
BRANCH_ON_ZERO = Form("{i[0]} {s[0]}, zero, ")
