"""The scalar AArch64 instructions in use. Those that serve sizes too take a view: "w" or "x"."""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

from ...gen.backend.machine import Form
from ...gen.ir.nodes import U32, Op
from ...gen.ir.semantics import evaluate, ror
from ..arm import SHIFTS
from .registers import ARGUMENTS, CALL_CLOBBERS

BITS = {"w": 32, "x": 64}
MEANINGS: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_,
    "orr": operator.or_,
    "eor": operator.xor,
    "bic": lambda a, b: a & ~b,
    "orn": lambda a, b: a | ~b,
    "eon": lambda a, b: a ^ ~b,
    "add": operator.add,
    "sub": operator.sub,
    **SHIFTS,
}


@cache
def is_bitmask(value: int, bits: int = 32) -> bool:
    """Whether it repeats a rotated run of ones, as a logical instruction's constant must."""
    while bits > 2 and value >> bits // 2 == value & (1 << bits // 2) - 1:
        bits //= 2
        value >>= bits
    return (value ^ ror(value, 1, bits)).bit_count() == 2


def is_small(value: int) -> bool:
    return 0 <= value < 4096


def _form(syntax: str, view: str, meaning: Callable[..., int] | None = None, **rest: Any) -> Form:
    """A form whose registers are all seen in one view.

    In `syntax`, D is the result, and A and B are the operands.
    """
    for letter, field in (("D", "d[0]"), ("A", "s[0]"), ("B", "s[1]")):
        syntax = syntax.replace(letter, f"{{{field}.{view}}}")
    return Form(syntax, meaning, **rest)


@cache
def register(name: str, view: str) -> Form:
    return _form(f"{name} D, A, B", view, MEANINGS[name])


@cache
def shifted(name: str, shift: str, view: str) -> Form:
    return _form(
        f"{name} D, A, B, {shift} #{{i[0]}}",
        view,
        lambda a, b, amount: MEANINGS[name](a, MEANINGS[shift](b, amount)),
        accepts=lambda n: 0 < n < BITS[view] and (shift != "ror" or name not in ("add", "sub")),
    )


@cache
def immediate(name: str, view: str) -> Form:
    def accepts(value: int) -> bool:
        if name in ("ror", "lsl", "lsr"):
            return 0 < value < BITS[view]
        return is_small(value) if name in ("add", "sub") else is_bitmask(value, BITS[view])

    return _form(f"{name} D, A, #{{i[0]:#x}}", view, MEANINGS[name], accepts=accepts)


@cache
def constant(view: str, shifts: tuple[int, ...]) -> Form:
    """The form that builds a constant sixteen bits at a time, at these shifts."""
    lines = [
        f"{'movk' if at else 'movz'} D, #{{i[{at}]:#x}}" + (f", lsl #{shift}" if shift else "")
        for at, shift in enumerate(shifts)
    ]
    return _form(
        "\n".join(lines),
        view,
        lambda *parts: sum(map(operator.lshift, parts, shifts)),
        accepts=lambda *parts: all(0 <= part <= 0xFFFF for part in parts),
        cycles=len(shifts),
    )


BITMASK = _form("mov D, #{i[0]:#x}", "w", lambda value: value, accepts=is_bitmask)
MVN = _form("mvn D, A", "w", operator.invert)
REV = _form("rev D, A", "w", lambda a: evaluate(Op.REVERSE, U32, None, [a]))
UBFX = _form(
    "ubfx D, A, #{i[0]}, #{i[1]}",
    "w",
    lambda a, low, width: a >> low & (1 << width) - 1,
    accepts=lambda low, width: low >= 0 and width >= 1 and low + width <= 32,
)
BFI_DOUBLE = _form(
    "bfi D, A, #{i[0]}, #{i[0]}",
    "w",
    lambda a, bits: evaluate(Op.DOUBLE, U32, bits, [a]),
    accepts=lambda bits: 1 <= bits <= 16,
    tied=1,
)
EXTEND = _form("mov D, A", "w", lambda a: a)
WIDE = {
    op: Form(
        f"{first} {{d[0].w}}, {{s[0].w}}, {{s[2].w}}\n{second} {{d[1].w}}, {{s[1].w}}, {{s[3].w}}",
        cycles=2,
        early=True,
    )
    for op, first, second in ((Op.WIDE_ADD, "adds", "adc"), (Op.WIDE_SUB, "subs", "sbc"))
}

# The macros spell a symbol for ELF or for Mach-O.
TABLE_ADDRESS = _form("adrp D, page_of({i[0]})\nadd D, D, in_page({i[0]})", "x", cycles=2)
BUFFER_ADDRESS = _form("add D, sp, #{i[0]}", "x")
_VIEWS = {1: ("b", "w"), 2: ("h", "w"), 4: ("", "w"), 8: ("", "x"), 16: ("", "q")}


@cache
def access(stores: bool, size: int, address: str) -> Form:
    """A load or a store.

    `address` is "scaled" or "unscaled" for an offset, "indexed", or "table".
    """
    suffix, view = _VIEWS[size]
    verb = ("st" if stores else "ld") + ("ur" if address == "unscaled" else "r") + suffix
    second, accepts = {
        "scaled": ("#{i[0]}", lambda at: not at % size and is_small(at // size)),
        "unscaled": ("#{i[0]}", lambda at: -256 <= at < 256),
        "indexed": ("{s[1]}", Form.accepts),
        "table": (f"{{s[1].w}}, uxtw #{size.bit_length() - 1}", Form.accepts),
    }[address]
    data = f"s[{1 + (address == 'indexed')}]" if stores else "d[0]"
    syntax = f"{verb} {{{data}.{view}}}, [{{s[0]}}, {second}]"
    return Form(syntax, None, accepts, loads=not stores, pinned=stores, latency=4)


CALL = Form(
    "bl symbol({i[0]})",
    pinned=True,
    operand_registers=ARGUMENTS,
    result_registers=(0,),
    clobbers=CALL_CLOBBERS,
)
RETURN = Form("ret", pinned=True, returns=True, operand_registers=(0,))
LANDING_PAD = "hint #34 /* bti c */"

# The immediates of a branch are its condition code and, if it has one, the constant.
COMPARE = {view: _form("cmp A, B\nb.{i[0]} ", view) for view in BITS}
COMPARE_IMMEDIATE = {
    view: _form("cmp A, #{i[1]}\nb.{i[0]} ", view, accepts=lambda _, value: is_small(value))
    for view in BITS
}
ON_ZERO = {view: _form("{i[0]} A, ", view) for view in BITS}
