"""Files with a built-in key, as users build them."""

import pytest

from roundsmith import Options, encrypt
from support.building import AVR_SELF_TEST, attempt, gcc, module, passes_in_simavr, quietly, write
from support.tools import require

KEY = bytes(range(0x41, 0x51))
USER = """
#include <stdio.h>
#include "p.h"
int main(void)
{
    uint8_t block[8] = {0};
    p_encrypt(NULL, block, block);
    for (int at = 0; at < 8; at++) printf("%02x", block[at]);
    return p_selftest() != P_OK;
}
"""


@pytest.mark.parametrize("variant", ["fast", "small"])
def test_gnu_tools_take_the_immediates_and_tables(variant, tmp_path):
    options = Options(key=KEY, only=("encrypt", "selftest"))
    keyed = module("speck-64-128", "atmega328p", variant, options=options)
    write(tmp_path, keyed, main_c=AVR_SELF_TEST)
    quietly(tmp_path, *gcc("atmega328p"), "-Os", "main.c", "p.S", "-o", "program")
    assert passes_in_simavr(tmp_path, "atmega328p")


def test_portable_c_takes_null_for_the_key(tmp_path):
    require("gcc")
    write(tmp_path, module("hight", "c", options=Options(key=KEY)), main_c=USER)
    warnings = "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wcast-qual"
    quietly(tmp_path, "gcc", "-O2", *warnings, "main.c", "p.c", "-o", "program")
    assert attempt(tmp_path, "./program") == (0, encrypt("hight", bytes(8), key=KEY).hex())
