"""The commands that measure take constructions too."""

import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.check.measure import measure_lengths, measure_module
from support.building import module

MAC = "speck-64-128-cmac"


def test_every_function_is_measured_beside_c():
    options = Options(only=("mac", "verify"))
    how = {"target": "cortex-m3", "variant": "small", "options": options, "length": 40}
    rows, with_setup = (roundsmith.bench(MAC, key_setup=each, **how) for each in (False, True))
    sizes = {row.function: row.input_bytes for row in rows}
    assert sizes == {"set_key": 16, "mac": 40, "verify": 40}
    assert all(row.c_cycles for row in rows)
    assert with_setup[1].cycles == rows[1].cycles + rows[0].cycles


def test_cost_grows_by_the_block():
    costs = measure_lengths(module(MAC, "cortex-m3"), "mac", [16, 24, 32])
    first, second, third = (cost.cycles for cost in costs)
    assert third - second == second - first > 0


def test_a_hash_has_a_curve():
    (curve,) = roundsmith.bench_lengths(
        "ascon-hash256", target="rv32i", variant="small", lengths=[1, 64]
    )
    assert curve.function == "hash"
    assert curve.cycles[0] < curve.cycles[1]


def test_a_length_must_be_within_the_limit():
    options = Options(key=bytes(16), nonce_bytes=13, only=("seal",))
    with pytest.raises(InputError, match="use --length 1 to 65535"):
        measure_module(module("lea-128-ccm", "cortex-m3", options=options), length=65536)


@pytest.mark.exhaustive
def test_more_flash_buys_a_quicker_mac():
    points = roundsmith.bench_flash(MAC, target="cortex-m3", options=Options(only=("mac",)))
    costs = [point.cycles_per_byte["mac"] for point in points]
    assert len(costs) > 2
    assert costs == sorted(costs, reverse=True)
