"""The refresh of a key structure, and what the header of a masked file tells its reader."""

import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.check.leakage.results import MODELS
from support.building import module

ONLY = ("mac", "refresh_key")


def mac(variant="masked", only=ONLY, **options):
    return module(
        "speck-64-128", "cortex-m3", variant, options=Options(mode="cmac", only=only, **options)
    )


def prose(made):
    return " ".join(made.header.replace("\n *", " ").split())


def test_only_the_hardened_refresh_keeps_the_shares_of_a_word_apart():
    def leaking(variant):
        how = {"function": "refresh_key", "traces": 1000, "fixed": ["zeros"]}
        return assess_module(mac(variant), models=list(MODELS), **how).leaking_models

    assert leaking("masked-hardened") == ()
    assert "split-bus" in leaking("masked")
    assert "values" not in leaking("masked")


def test_a_subset_has_it_only_by_name():
    assert "refresh_key" in mac().signatures
    assert "add refresh_key" not in prose(mac())
    assert "refresh_key" not in mac(only=("mac",)).signatures
    assert "add refresh_key to --only" in prose(mac(only=("mac",)))
    with pytest.raises(InputError, match="refresh_key serves no function"):
        mac(only=("refresh_key",))
    with pytest.raises(InputError, match="unknown function 'refresh_key'"):
        mac("fast")


def test_a_masked_construction_refuses_a_built_in_key():
    with pytest.raises(InputError, match=r"needs the key in fresh shares.*drop --key"):
        mac(key=bytes(16))


def test_bench_finds_the_random_bytes_that_the_header_promises():
    options = Options(mode="cmac", only=ONLY)
    rows = roundsmith.bench("speck-64-128", target="cortex-m3", variant="masked", options=options)
    (row,) = (each for each in rows if each.function == "refresh_key")
    assert "half as many random bytes as *k has" in prose(mac())
    assert 2 * row.random_bytes == row.key_bytes == mac().key_bytes
    assert row.code_bytes < 128


def test_a_setter_from_shares_states_the_lengths_that_it_takes():
    assert "two shares of 16 bytes, and binds it to tags of 4 to 8 bytes" in prose(mac())
