"""The prover's meanings of RISC-V's instructions, against Unicorn."""

import random

import pytest
from unicorn import riscv_const as riscv

from roundsmith.gen.symbolic import terms
from roundsmith.gen.symbolic.stops import Breach, Unmodelled
from roundsmith.isa.riscv import symbolic
from support.building import module
from support.platforms import PLATFORMS
from support.semantics import CODE, Bench, assembled, generated, register

TARGETS = ("rv32i", "rv32e")
OPCODES = (0x03, 0x13, 0x13, 0x17, 0x23, 0x33, 0x33, 0x37, 0x63, 0x67, 0x6F)
COMPUTING = ("add", "sub", "xor", "or", "and", "sll", "srl", "sra", "slt", "sltu")
BRANCHES = ("beq", "bne", "blt", "bge", "bltu", "bgeu")
OPERANDS = ("a1, a2", "a0, a1", "a1, zero", "zero, a1", "a1, a1")
LISTED = [
    *(f"{name} a0, {operands}" for name in COMPUTING for operands in OPERANDS),
    *(f"{name} {operands}, -64" for name in BRANCHES for operands in OPERANDS),
    *(
        f"{name} a0, {source}, {number}"
        for name in ("addi", "xori", "ori", "andi", "slti", "sltiu")
        for source in ("a0", "a1", "zero")
        for number in (-2048, -32, -1, 0, 1, 31, 2047)
    ),
    *(f"{n} a0, a{r}, {by}" for n in ("slli", "srli", "srai") for r in (0, 1) for by in (1, 31)),
    *(
        f"{name} a0, {place}"
        for name in ("lb", "lbu", "lh", "lhu", "lw", "sb", "sh", "sw")
        for place in ("0(a1)", "-2048(a1)", "124(a0)", "252(sp)")
    ),
    *(f"{name} a0, {number}" for name in ("lui", "auipc") for number in (1, 0xFFFE0, 0x80000)),
    *("addi sp, sp, -512", "addi a0, sp, 1020", "add zero, a0, a1", "sw zero, 4(a0)", "nop"),
    *("j 64", "jal -64", "jal t0, 64", "ret", "jr a0", "jalr a0", "jalr ra"),
    *("jalr a0, 8(a0)", "jalr zero, -4(a1)", "jalr ra, 4(a1)"),
]


def bench(target):
    platform = PLATFORMS[target]
    numbers = {
        name: getattr(riscv, f"UC_RISCV_REG_{name.upper()}")
        for name in platform.symbolic_core().registers
    }
    return Bench(platform, {name: register(name, number, 32) for name, number in numbers.items()})


def random_word(generator):
    word = generator.getrandbits(25) << 7 | generator.choice(OPCODES)
    if generator.randrange(2):
        word &= 0x41FF_FFFF  # the top bits that shifts and sums of registers allow
    return word.to_bytes(4, "little")


@pytest.mark.parametrize("target", TARGETS)
def test_listed_instructions_agree_with_unicorn(target):
    assert not bench(target).disagreements(assembled(PLATFORMS[target], LISTED))


@pytest.mark.parametrize("target", TARGETS)
def test_generated_instructions_agree_with_unicorn(target):
    assert not bench(target).disagreements(generated(PLATFORMS[target], module("hight", target)))


@pytest.mark.parametrize("count", [600, pytest.param(20_000, marks=pytest.mark.exhaustive)])
def test_random_words_agree_with_unicorn(count):
    generator = random.Random(0)
    faults, compared = bench("rv32i").survey(random_word(generator) for _ in range(count))
    assert not faults
    assert len(compared) > 30


@pytest.mark.parametrize("step", [61, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_compressed_encodings_agree_with_unicorn(step):
    halves = (half.to_bytes(2, "little") for half in range(0, 1 << 16, step) if half & 3 != 3)
    faults, compared = bench("rv32e").survey(halves)
    assert not faults
    assert len(compared) > 15


def test_a_wrong_meaning_is_caught(monkeypatch):
    monkeypatch.setitem(symbolic._COMPUTED, "slt", lambda a, b: terms.is_less(a, b, 32))
    assert bench("rv32i").disagreements(assembled(PLATFORMS["rv32i"], ["slt a0, a1, a2"]), 32)


@pytest.mark.parametrize(
    ("target", "encoding", "offset", "stop"),
    [
        ("rv32i", "2e95", 0, Unmodelled),  # c.add a0, a1
        ("rv32i", "3305b500", 2, Unmodelled),  # add a0, a0, a1, off a word's boundary
        ("rv32i", "3305b502", 0, Unmodelled),  # mul a0, a0, a1
        ("rv32i", "13144702", 0, Unmodelled),  # slli s0, a4, 36
        ("rv32e", "8167", 0, Unmodelled),  # c.lui a5, 0
        ("rv32e", "33050501", 0, Unmodelled),  # add a0, a0, a6
        ("rv32i", "93010500", 0, Breach),  # mv gp, a0
    ],
)
def test_what_the_core_or_the_abi_forbids_is_refused(target, encoding, offset, stop):
    with pytest.raises(stop):
        PLATFORMS[target].symbolic_core().decode(bytes.fromhex(encoding), CODE.start + offset)
