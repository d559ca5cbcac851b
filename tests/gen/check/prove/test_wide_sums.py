"""Sums of 64 bits on RISC-V, whose carries are comparisons, are proved as on other cores."""

import re

import pytest

from roundsmith import BlockCipher
from roundsmith.gen.check.prove.windows import Window
from support import building
from support.planting import edited, unproved


def plain(x, k):
    return [x[0].ror(8) + x[1], x[1].rol(3) - k[0]]


def with_constants(x, k):
    return [(x[0] + 0x9E3779B97F4A7C15) ^ k[0], (-x[1]) ^ (7 - x[0])]


def regrouped(x, k):
    return [x[0].ror(8) + (x[1].rol(5) + k[0] + 77), k[0] - (x[1] - x[0].rol(9))]


def of_halves(x, k):
    a, b = (word >> 32 for word in x)
    return [a + (b + (k[0] >> 32)), x[0] ^ x[1]]


def compiled(function):
    cipher = BlockCipher(function, word_bits=64, block_words=2, key_words=1, forward_only=True)
    return building.module(cipher, "rv32i", "fast")


@pytest.mark.parametrize("function", [plain, with_constants, regrouped, of_halves])
def test_no_window_is_needed(function, monkeypatch):
    monkeypatch.setattr(Window, "shows_equal", lambda *_: False)
    assert unproved(compiled(function), "encrypt") is None


def test_a_carry_that_is_wrong_once_in_four_billion_is_not_proved():
    def or_equal(body):
        return re.sub(
            r"sltu (\w+), (\w+), (\w+)", r"sltu \1, \3, \2; xori \1, \1, 1", body, count=1
        )

    assert unproved(edited(compiled(plain), "encrypt", or_equal), "encrypt")
