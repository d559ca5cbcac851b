"""The AVR instructions in use. A carry chain is one form, so nothing comes between its links."""

import operator
from collections.abc import Sequence
from functools import cache

from ...gen.backend.machine import Choice, Conditions, Form
from ...gen.ir.nodes import Op
from ...gen.ir.semantics import ror

REGISTER_NAMES = tuple(f"r{number}" for number in range(32))
POINTERS = {"X": 26, "Y": 28, "Z": 30}
FRAME = (28, 29)
PRESERVED = (*range(2, 18), *FRAME)
CALL_CLOBBERS = frozenset(range(32)).difference(PRESERVED)
UPPER = frozenset(range(16, 32))  # only these take an immediate
DISPLACEMENT = 63
SPL, SPH, SREG, RAMPZ = 0x3D, 0x3E, 0x3F, 0x3B


def _bytes(*values: int) -> bool:
    return all(0 <= value <= 255 for value in values)


def _pair(pointer: str) -> tuple[Choice, Choice]:
    return frozenset({POINTERS[pointer]}), frozenset({POINTERS[pointer] + 1})


REGISTER = {
    op: Form(f"{name} {{d[0]}}, {{s[1]}}", compute, tied=1, commutes=op is not Op.SUB)
    for op, name, compute in (
        (Op.ADD, "add", operator.add),
        (Op.SUB, "sub", operator.sub),
        (Op.XOR, "eor", operator.xor),
        (Op.AND, "and", operator.and_),
        (Op.OR, "or", operator.or_),
    )
}
IMMEDIATE = {
    op: Form(f"{name} {{d[0]}}, {{i[0]:#x}}", compute, _bytes, tied=1, use_choices=(UPPER,))
    for op, name, compute in (
        (Op.SUB, "subi", operator.sub),
        (Op.AND, "andi", operator.and_),
        (Op.OR, "ori", operator.or_),
    )
}
INC = Form("inc {d[0]}", lambda a: a + 1, tied=1)
DEC = Form("dec {d[0]}", lambda a: a - 1, tied=1)
COM = Form("com {d[0]}", operator.invert, tied=1)
NEG = Form("neg {d[0]}", operator.neg, tied=1)
SWAP = Form("swap {d[0]}", lambda a: ror(a, 4, 8), tied=1)
MOVE_BIT = Form("bst {s[1]}, {i[1]}\nbld {d[0]}, {i[0]}", cycles=2, tied=1)
ALIAS_PAIR = Form("", cycles=0, tied=2)
LDI = Form("ldi {d[0]}, {i[0]:#x}", lambda value: value, _bytes, def_choices=(UPPER,))
CLR = Form("clr {d[0]}", lambda: 0)
MUL = Form("mul {s[0]}, {s[1]}", cycles=2, def_choices=(frozenset({0}), frozenset({1})))
# The branch skips one instruction, so it takes two cycles either way.
GF_DOUBLE = Form("lsl {d[0]}\nbrcc 1f\neor {d[0]}, {s[1]}\n1:", cycles=3, tied=1)


def _chain(first: str, rest: str, operands: Sequence[str]) -> str:
    return "\n".join(f"{rest if at else first} {each}" for at, each in enumerate(operands))


def _results(count: int) -> list[str]:
    return [f"{{d[{at}]}}" for at in range(count)]


@cache
def wide_sum(op: Op, count: int) -> Form:
    operands = [f"{{d[{at}]}}, {{s[{count + at}]}}" for at in range(count)]
    names = ("add", "adc") if op is Op.WIDE_ADD else ("sub", "sbc")
    return Form(_chain(*names, operands), cycles=count, tied=count, commutes=op is Op.WIDE_ADD)


@cache
def subtract_constant(count: int) -> Form:
    syntax = _chain("subi", "sbci", [f"{{d[{at}]}}, {{i[{at}]:#x}}" for at in range(count)])
    return Form(syntax, None, _bytes, count, tied=count, use_choices=(UPPER,) * count)


@cache
def shift(count: int, right: bool) -> Form:
    names = _results(count)
    syntax = _chain("lsr", "ror", names[::-1]) if right else _chain("lsl", "rol", names)
    return Form(syntax, cycles=count, tied=count)


@cache
def rotate(count: int, right: bool) -> Form:
    """A rotation by one bit. To the left, it takes a further operand that is zero."""
    if right:
        syntax = f"bst {{d[0]}}, 0\n{shift(count, True).syntax}\nbld {{d[{count - 1}]}}, 7"
    else:
        syntax = f"{shift(count, False).syntax}\nadc {{d[0]}}, {{s[{count}]}}"
    return Form(syntax, cycles=count + 1 + right, tied=count)


# An address is a table and an offset into it.
ADDRESS_BYTE = [
    Form(f"ldi {{d[0]}}, {name}({{i[0]}} + {{i[1]}})", def_choices=(UPPER,))
    for name in ("lo8", "hi8")
]
BANK = Form(
    f"ldi {{d[0]}}, hh8({{i[0]}})\nout {RAMPZ:#x}, {{d[0]}}", cycles=2, def_choices=(UPPER,)
)
# For a table that may straddle two banks: an address in the upper half of one is in the first.
BANK_OF_Z = Form(
    "ldi {d[0]}, hh8({i[0]} + {i[1]})\nsbrc {s[1]}, 7\nldi {d[0]}, hh8({i[0]})\n"
    f"out {RAMPZ:#x}, {{d[0]}}",
    cycles=4,
    def_choices=(UPPER - {30, 31},),
    use_choices=_pair("Z"),
)
ADD_LOW_ADDRESS = Form("subi {d[0]}, lo8(-({i[0]} + {i[1]}))", tied=1, use_choices=(UPPER,))
ADD_ADDRESS = Form(
    ADD_LOW_ADDRESS.syntax + "\nsbci {d[1]}, hi8(-({i[0]} + {i[1]}))",
    cycles=2,
    tied=2,
    use_choices=(UPPER, UPPER),
)
# The frame pointer plus an offset, which the writer gives as its negative.
BUFFER_BYTE = [
    Form("mov {d[0]}, r28\nsubi {d[0]}, {i[0]:#x}", cycles=2, def_choices=(UPPER,)),
    Form(
        "mov {d[0]}, r29\ncpi r28, {i[0]:#x}\nsbci {d[0]}, {i[1]:#x}",
        cycles=3,
        def_choices=(UPPER,),
    ),
]
BUFFER_PAIR = Form("movw {d[0]}, r28")  # both at once; the writer makes it, and adds the offset

# Until `pointers` gives each a pointer. Their immediates are an offset and a table, or None.
LOAD_AT = Form("load", cycles=2)
STORE_AT = Form("store", cycles=2, pinned=True)
LOOK_UP = Form("look up", cycles=2)
# Of a place in one of the frame's buffers, which the writer reaches from Y.
LOAD_LOCAL = Form("load", cycles=2, pinned=True)
STORE_LOCAL = Form("store", cycles=2, pinned=True)


@cache
def access(verb: str, pointer: str, step: int = 0, displaced: bool = False) -> Form:
    """A load or a store. With a `step` of 1 or -1, it first gives the pointer after it."""
    place = {0: pointer, 1: f"{pointer}+", -1: f"-{pointer}"}[step] + (
        "+{i[0]}" if displaced else ""
    )
    data = "{s[2]}" if verb == "st" else "{d[2]}" if step else "{d[0]}"
    operands = f"{place}, {data}" if verb == "st" else f"{data}, {place}"
    return Form(
        f"{verb}{'d' if displaced else ''} {operands}",
        accepts=lambda *offsets: all(0 <= offset <= DISPLACEMENT for offset in offsets),
        cycles=2 + verb.endswith("lpm"),
        pinned=True,
        tied=2 * abs(step),
        use_choices=_pair(pointer),
    )


def argument_registers(sizes: Sequence[int]) -> tuple[int, ...]:
    """The registers for the bytes of arguments, as avr-gcc passes them.

    They run down from r25 to r8. The first that does not fit goes on the stack, with all after it.
    """
    top, registers = 26, list[int]()
    for size in sizes:
        top -= size + size % 2
        if top < 8:
            break
        registers += range(top, top + size)
    return tuple(registers)


@cache
def call(sizes: tuple[int, ...], result_bytes: int, far: bool) -> Form:
    return Form(
        "call {i[0]}" if far else "rcall {i[0]}",
        cycles=4,
        pinned=True,
        operand_registers=argument_registers(sizes),
        result_registers=argument_registers([result_bytes]),
        clobbers=CALL_CLOBBERS,
    )


@cache
def leave(result_bytes: int) -> Form:
    registers = argument_registers([result_bytes])
    return Form("ret", cycles=4, pinned=True, returns=True, operand_registers=registers)


# The first immediate of a comparison is the branch that follows it.
BRANCHES = Conditions("breq", "brne", "brlo", "brsh")
TEST = Form("tst {s[0]}")


@cache
def compare(count: int) -> Form:
    operands = [f"{{s[{2 * at}]}}, {{s[{2 * at + 1}]}}" for at in range(count)]
    return Form(_chain("cp", "cpc", operands), cycles=count)
