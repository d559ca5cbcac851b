"""The scalar AArch64 instructions in use. Those for either width take a view: "w" or "x"."""

import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from ...gen.backend.machine import Form
from ...gen.ir.nodes import U32, Op, Type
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
    if value >> bits:
        return False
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


def _shift(name: str, value: int, amount: int, view: str) -> int:
    return ror(value, amount, BITS[view]) if name == "ror" else MEANINGS[name](value, amount)


@cache
def register(name: str, view: str) -> Form:
    return _form(f"{name} D, A, B", view, MEANINGS[name])


@cache
def shifted(name: str, shift: str, view: str) -> Form:
    return _form(
        f"{name} D, A, B, {shift} #{{i[0]}}",
        view,
        lambda a, b, amount: MEANINGS[name](a, _shift(shift, b, amount, view)),
        accepts=lambda n: 0 < n < BITS[view] and (shift != "ror" or name not in ("add", "sub")),
    )


@cache
def immediate(name: str, view: str) -> Form:
    def accepts(value: int) -> bool:
        return is_small(value) if name in ("add", "sub") else is_bitmask(value, BITS[view])

    return _form(f"{name} D, A, #{{i[0]:#x}}", view, MEANINGS[name], accepts=accepts)


@cache
def shift(name: str, view: str) -> Form:
    return _form(
        f"{name} D, A, #{{i[0]:#x}}",
        view,
        lambda a, amount: _shift(name, a, amount, view),
        accepts=lambda amount: 0 < amount < BITS[view],
    )


@cache
def shifted_not(name: str, view: str) -> Form:
    return _form(
        f"mvn D, A, {name} #{{i[0]}}",
        view,
        lambda a, amount: ~_shift(name, a, amount, view),
        accepts=lambda amount: 0 < amount < BITS[view],
    )


@cache
def constant(view: str, shifts: tuple[int, ...], inverts: bool = False) -> Form:
    """The form that builds a constant sixteen bits at a time, at these shifts.

    The other bits are zeros or, if it `inverts`, ones. It then takes the first part inverted.
    """
    verbs = ["movn" if inverts else "movz", *["movk"] * (len(shifts) - 1)]
    lines = [
        f"{verb} D, #{{i[{at}]:#x}}" + (f", lsl #{by}" if by else "")
        for at, (verb, by) in enumerate(zip(verbs, shifts, strict=True))
    ]

    def meaning(first: int, *others: int) -> int:
        value = first << shifts[0] ^ -inverts
        for part, by in zip(others, shifts[1:], strict=True):
            value = value & ~(0xFFFF << by) | part << by
        return value

    return _form(
        "\n".join(lines),
        view,
        meaning,
        accepts=lambda *parts: all(0 <= part <= 0xFFFF for part in parts),
        cycles=len(shifts),
    )


_FIELD_MOVES: dict[str, Callable[[int, int, int], int]] = {
    "ubfx": lambda a, low, width: a >> low & (1 << width) - 1,
    "ubfiz": lambda a, low, width: (a & (1 << width) - 1) << low,
}


@cache
def field(name: str, view: str) -> Form:
    """A move of a run of bits to or from the bottom of a register, with zeros around it."""
    return _form(
        f"{name} D, A, #{{i[0]}}, #{{i[1]}}",
        view,
        _FIELD_MOVES[name],
        accepts=lambda low, width: low >= 0 and width >= 1 and low + width <= BITS[view],
    )


@cache
def bitmask(view: str) -> Form:
    accepts = partial(is_bitmask, bits=BITS[view])
    return _form("mov D, #{i[0]:#x}", view, lambda value: value, accepts=accepts)


@cache
def reverse(view: str) -> Form:
    return _form("rev D, A", view, lambda a: evaluate(Op.REVERSE, Type(BITS[view]), None, [a]))


MVN = {view: _form("mvn D, A", view, operator.invert) for view in BITS}
BFI_DOUBLE = _form(
    "bfi D, A, #{i[0]}, #{i[0]}",
    "w",
    lambda a, bits: evaluate(Op.DOUBLE, U32, bits, [a]),
    accepts=lambda bits: 1 <= bits <= 16,
    tied=1,
)
ROTATE_BY = {view: _form("ror D, A, B", view, partial(ror, bits=BITS[view])) for view in BITS}
MUL = _form("mul D, A, B", "w", operator.mul, latency=3)
UMULL = Form(
    "umull {d[0].x}, {s[0].w}, {s[1].w}", lambda a, b: (a & U32.mask) * (b & U32.mask), latency=3
)
UMADDL = Form(
    "umaddl {d[0].x}, {s[0].w}, {s[1].w}, {s[2].x}",
    lambda a, b, start: (a & U32.mask) * (b & U32.mask) + start,
    latency=3,
)
EXTEND = _form("mov D, A", "w", lambda a: a)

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


PAIR_REACH = 64  # words, to either side of the base


@cache
def pair(stores: bool, size: int) -> Form:
    """A load or a store of two neighbouring words."""
    view = _VIEWS[size][1]
    fields = ("s[1]", "s[2]") if stores else ("d[0]", "d[1]")
    first, second = (f"{{{each}.{view}}}" for each in fields)
    return Form(
        f"{'stp' if stores else 'ldp'} {first}, {second}, [{{s[0]}}, #{{i[0]}}]",
        accepts=lambda at: not at % size and -PAIR_REACH <= at // size < PAIR_REACH,
        loads=not stores,
        pinned=stores,
        latency=4,
    )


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
