"""The emulator refuses instructions that the target does not promise."""

from types import SimpleNamespace

import pytest

from roundsmith.isa import TARGETS


def objection(text):
    mnemonic, operands = text.split(" ", 1)
    instruction = SimpleNamespace(mnemonic=mnemonic, operands=operands)
    return TARGETS["aarch64"].platform().objection(instruction)


@pytest.mark.parametrize(
    "text", ["udiv w0, w1, w2", "mul x0, x1, x2", "umulh x0, x1, x2", "madd x0, x1, x2, x3"]
)
def test_an_instruction_whose_time_may_vary_is_refused(text):
    assert "depends on its operands" in objection(text)


def test_the_register_of_the_platform_is_refused():
    assert "x18" in objection("add x0, x18, #1")


@pytest.mark.parametrize("text", ["mul w0, w1, w2", "umull x0, w1, w2", "mul v0.4s, v1.4s, v2.4s"])
def test_products_of_32_bit_operands_are_allowed(text):
    assert objection(text) is None


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        *((text, True) for text in ("sub sp, sp, #0x20", "mov sp, x29", "ldr x0, [sp, #8]!")),
        *((text, True) for text in ("ldp x29, x30, [sp], #0x10", "ld1 {v0.16b}, [sp], x1")),
        *((text, False) for text in ("str q0, [sp, #0x10]", "ldr x0, [sp]", "add x0, sp, #8")),
    ],
)
def test_whatever_moves_the_stack_pointer_is_known(text, moves):
    mnemonic, operands = text.split(" ", 1)
    instruction = SimpleNamespace(mnemonic=mnemonic, operands=operands)
    assert TARGETS["aarch64"].platform().may_move_stack(instruction) == moves
