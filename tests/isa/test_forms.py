"""The RV32I and AArch64 forms: Unicorn computes each one's meaning."""

import itertools
import random
import re

import pytest
import unicorn
from unicorn import arm64_const, riscv_const

from roundsmith.gen.backend.machine import Form
from roundsmith.gen.check.toolchain import workshop
from roundsmith.isa.aarch64 import instructions as a
from roundsmith.isa.aarch64.registers import NAMES
from roundsmith.isa.riscv import instructions as r
from support.platforms import PLATFORMS

NUMBERS = (
    -2049,
    -2048,
    -1,
    0,
    1,
    5,
    16,
    31,
    32,
    63,
    64,
    2047,
    2048,
    4095,
    4096,
    0xFFFF,
    0xFFFFF,
    0x3C3C3C3C,
    0x3C3C3C3C3C3C3C3C,
)
LOGIC, SHIFTS = ("and", "orr", "eor", "bic", "orn", "eon"), ("ror", "lsl", "lsr")
MACHINES = {
    "rv32i": (r.REGISTER_NAMES, riscv_const.UC_RISCV_REG_X0),
    "aarch64": (NAMES, arm64_const.UC_ARM64_REG_X0),
}


def declared(table):
    values = (
        v
        for each in vars(table).values()
        for v in (each.values() if isinstance(each, dict) else [each])
    )
    return [form for form in values if isinstance(form, Form) and form.meaning]


def in_view(view):
    return [
        *(a.register(name, view) for name in (*LOGIC, "add", "sub")),
        *(a.shifted(name, shift, view) for name in (*LOGIC, "add", "sub") for shift in SHIFTS),
        *(a.immediate(name, view) for name in (*LOGIC[:3], "add", "sub")),
        *(make(name, view) for name in SHIFTS for make in (a.shift, a.shifted_not)),
        *(a.field(name, view) for name in ("ubfx", "ubfiz")),
        *(a.constant(view, (0, 16), inverts) for inverts in (False, True)),
        a.bitmask(view),
        a.reverse(view),
    ]


FORMS = {
    "rv32i": declared(r),
    "aarch64": [
        *declared(a),
        *(form for view in a.BITS for form in in_view(view)),
        a.constant("x", (16, 32, 48)),
        a.constant("x", (0, 48), inverts=True),
    ],
}


def arity(form, letter):
    return 1 + max(map(int, re.findall(rf"{{{letter}\[(\d+)\]", form.syntax)), default=-1)


def disagreements(target, pairs):
    (names, first), platform, generator = MACHINES[target], PLATFORMS[target], random.Random(0)
    numbers = [n for n in NUMBERS if n >= 0 or target == "rv32i"]
    cases = [
        (meaning, form.syntax.format(d=[names[10]], s=names[10:], i=each), arity(form, "s"), each)
        for form, meaning in pairs
        for each in itertools.product(numbers, repeat=arity(form, "i"))
        if form.accepts(*each)
    ]
    source = "".join(f"a{at}:\n{case[1]}\n" for at, case in enumerate([*cases, (None, "nop")]))
    with workshop(platform, {"forms.S": source}) as shop:
        image = shop.compile("forms.S")
    cpu = unicorn.Uc(*platform.engine)
    cpu.mem_map(0, 1 << 20)
    cpu.mem_write(0, image.sections[".text"].data)
    for at, (meaning, text, count, immediates) in enumerate(cases):
        bits = 64 if " x10," in text else 32
        operands = [generator.getrandbits(bits) for _ in range(count)]
        for number, value in enumerate(operands):
            cpu.reg_write(first + 10 + number, value)
        cpu.emu_start(image.symbols[f"a{at}"].value, image.symbols[f"a{at + 1}"].value)
        if cpu.reg_read(first + 10) != meaning(*operands, *immediates) % 2**bits:
            yield text


@pytest.mark.parametrize("target", FORMS)
def test_unicorn_computes_each_meaning(target):
    assert list(disagreements(target, [(form, form.meaning) for form in FORMS[target]])) == []


def test_a_wrong_meaning_is_noticed():
    assert list(disagreements("aarch64", [(a.register("bic", "w"), a.MEANINGS["and"])]))


def test_a_logical_constant_is_accepted_exactly_when_the_manual_lists_it():
    """DecodeBitMasks, in the Arm Architecture Reference Manual."""
    listed = set()
    for size in (2, 4, 8, 16, 32):
        for ones, turn in itertools.product(range(1, size), range(size)):
            element = f"{(1 << ones) - 1:0{size}b}"
            listed.add(int((element[turn:] + element[:turn]) * (32 // size), 2))
    near = {value ^ 1 << bit for value in listed for bit in range(0, 32, 5)} | {0, 2**32 - 1}
    assert set(filter(a.is_bitmask, listed | near)) == listed
