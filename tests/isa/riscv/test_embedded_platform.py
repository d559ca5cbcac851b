"""The checks on RV32E and its ABI, each with a fault planted in generated code."""

from dataclasses import replace

import pytest

from roundsmith import Options
from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.simulation.emulator import Instruction
from roundsmith.isa.riscv.faults import RV32EC_FAULTS
from roundsmith.isa.riscv.instructions import REGISTER_NAMES
from support.building import module
from support.platforms import PLATFORMS
from support.toy import failure

PLATFORM = PLATFORMS["rv32e"]
NOT_BASE = "is not one of RV32E's computing instructions"


def speck():
    return module("speck-64-128", "rv32e", options=Options(only=("encrypt",)))


def planted(code):
    """The module, with `code` at the start of `encrypt`."""
    made, start = speck(), "\np_encrypt:\n"
    assert made.source.count(start) == 1
    return replace(made, source=made.source.replace(start, f"{start}{code}\n"))


def test_temporaries_are_free_and_the_stack_is_aligned_only_to_four_bytes():
    code = "li t0, 0; li t1, 0; li t2, 0; li a5, 0; andi a3, sp, 4; bnez a3, 9f; unimp; 9:"
    assert verify_module(planted(code), quick=True)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("li a6, 0", "does not build cleanly"),
        (".insn 4, 0x00000813", "uses a6, a register that RV32E lacks"),  # li a6, 0
        (".insn 2, 0x82fe", "uses t6, a register that RV32E lacks"),  # c.mv t0, t6
        (".option arch, +m; mul t1, t1, t1", NOT_BASE),
        (".insn 2, 0x6114", NOT_BASE),  # c.flw fa3, 0(a0)
        ("mv t1, gp; li gp, 0; mv gp, t1", "writes gp"),
        ("li s0, 0", "does not restore s0"),
        ("li s1, 0", "does not restore s1"),
        ("addi sp, sp, -4", "does not restore the stack pointer"),
        ("addi sp, sp, -2; sw t0, 0(sp); addi sp, sp, 2", "`c.swsp t0, 0(sp)`"),
        ("lw a3, 0(a2)", "`c.lw a3, 0(a2)` at p_encrypt+0x0 is misaligned"),
        ("lw t0, 0(sp)", "reads outside its buffers"),
    ],
)
def test_faults_are_caught(code, message):
    assert message in failure(planted(code), quick=True)


@pytest.mark.parametrize("number", range(1, 32))
def test_exactly_the_upper_registers_are_refused(number):
    store = Instruction(0, 4, "sb", f"{REGISTER_NAMES[number]}, 0xa6(a0)")
    assert bool(PLATFORM.objection(store)) == (number >= 16)


def test_sizes_are_those_of_compressed_code():
    codes = ("", "add a3, a3, a4", "add a3, a4, a5")
    plain, short, long = (measure_module(planted(code))["encrypt"].code_bytes for code in codes)
    assert (short - plain, long - plain) == (2, 4)


def test_faults_strike_the_registers_that_exist_and_skip_whole_instructions():
    assert tuple(RV32EC_FAULTS.registers) == REGISTER_NAMES[1:16]
    for code in ("addi a0, a0, 1", "lw a0, 0(a1)", "mv a0, a1", "xori a0, a0, 1"):
        with workshop(PLATFORM, {"one.S": code}) as shop:
            data = shop.compile("one.S").sections[".text"].data
        assert RV32EC_FAULTS.size_at(int.from_bytes(data[:2], "little")) == len(data)


@pytest.mark.parametrize(
    ("mnemonic", "operands", "read"),
    [("c.xor", "a0, a1", "a0 a1"), ("c.mv", "a0, a1", "a1"), ("c.sw", "a0, 0(a1)", "a0 a1")],
)
def test_a_compressed_instruction_may_read_its_destination(mnemonic, operands, read):
    usage = RV32EC_FAULTS.usage(Instruction(0, 2, mnemonic, operands))
    assert usage.read & {"a0", "a1"} == set(read.split())
