import pytest

from roundsmith import CheckError, InputError
from roundsmith.gen.check.measure import CallCost, measure_lengths, measure_module
from support import toy


def test_figures_match_a_count_by_hand():
    costs = measure_module(toy.module())
    # Loads 2 + 1, two operations, a store, and a return of 1 + 2.
    assert costs["encrypt"] == CallCost(
        input_bytes=4, cycles=9, code_bytes=14, table_bytes=0, key_bytes=8, stack_bytes=0
    )
    # The push 7, set-up 5, the pop 7 + 2; a block takes 3 + (1 + 2) + 9 + 3 + (1 + 2).
    assert costs["encrypt_blocks"].cycles == 21 + 128 * 21 - 2
    assert (costs["encrypt_blocks"].input_bytes, costs["ctr"].input_bytes) == (512, 1024)
    assert costs["encrypt_blocks"].stack_bytes == 24
    assert costs["decrypt"].key_bytes == 4
    assert costs["set_encrypt_key"].cycles_per_byte == 6 / 4


def test_code_includes_callees_and_nothing_else():
    costs = measure_module(toy.module())
    assert costs["set_encrypt_key"].code_bytes == 6
    assert costs["set_decrypt_key"].code_bytes == 4 + 6


def test_code_includes_its_padding():
    costs = measure_module(toy.module(edits={".balign 2": ".balign 4"}))
    assert costs["encrypt"].code_bytes == 16


def test_tables_are_counted_apart():
    cost = measure_module(toy.module("permutation.S"))["permute"]
    assert (cost.code_bytes, cost.table_bytes, cost.key_bytes) == (16, 256, 0)


def test_the_length_is_rounded_up_for_whole_blocks_only():
    costs = measure_module(toy.module(), length=5)
    assert [costs[name].input_bytes for name in ("ctr", "encrypt_blocks", "encrypt")] == [5, 8, 4]
    costs = measure_lengths(toy.module(), "encrypt_blocks", [4, 8])
    assert [cost.cycles for cost in costs] == [21 + 21 - 2, 21 + 2 * 21 - 2]


@pytest.mark.parametrize("length", [0, 65_000])
def test_a_length_must_fit_the_machine(length):
    with pytest.raises(InputError, match="on atmega128, use --length 1 to 63"):
        measure_module(toy.module("avr/stream.S"), length=length)


def test_wrong_code_gets_no_figure():
    with pytest.raises(CheckError, match="the output is wrong"):
        measure_module(toy.module(edits={"ror #27": "ror #26"}))
