import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.check.verify import verify_module
from support.building import DESCRIPTIONS, module
from support.matrix import Cell, beside, compiled

TARGETS = ["armv7-neon", "aarch64"]


def in_turn(*ciphers):
    """Each cipher on one of the targets; with --exhaustive, on both."""
    return [
        pytest.param(cipher, target, marks=[pytest.mark.exhaustive] * ((row + column) % 2))
        for row, cipher in enumerate(ciphers)
        for column, target in enumerate(TARGETS)
    ]


@pytest.mark.parametrize(
    ("cipher", "target"), in_turn("hight", "lea-128", "speck-64-128", "chacha20")
)
def test_no_length_costs_a_tenth_more_than_one_block_at_a_time(cipher, target):
    lengths = [*range(1, 270, 7), 16, 20, 64, 513]
    ours, single = roundsmith.bench_lengths(cipher, target=target, lengths=lengths)
    assert max(a / b for a, b in zip(ours.cycles, single.cycles, strict=True)) <= 1.1
    assert ours.cycles[-1] < single.cycles[-1] * 0.6


@pytest.mark.parametrize(("name", "target"), in_turn("speck_32_64", "speck_128_128", "xtea"))
def test_a_users_cipher_is_vectorized(name, target):
    made = module(str(DESCRIPTIONS / f"{name}.py"), target, "fast")
    assert made.batch_blocks >= 2
    assert verify_module(made, quick=True) > 0


@pytest.mark.parametrize(
    ("name", "target", "lanes", "in_simd"),
    [
        ("speck_128_128", "aarch64", None, True),
        ("simon_128_128", "aarch64", None, False),  # a scalar operation rotates for free
        ("threefish_256", "aarch64", None, False),
        ("threefish_256", "aarch64", 2, True),
        ("threefish_256", "armv7-neon", None, True),
    ],
)
def test_two_lanes_are_used_only_where_they_win(name, target, lanes, in_simd):
    options = Options(lanes=lanes, only=("ctr",))
    path = DESCRIPTIONS / f"{name}.py"
    made = module(str(path), target, "fast", options=options)
    assert (".2d" in made.source or "vadd.i64" in made.source) == in_simd
    assert made.batch_blocks >= 2
    assert verify_module(made, quick=True) > 0


HIGHT = [Cell("hight", "aarch64", variant) for variant in ("tables", "no-tables")]


@beside(HIGHT[0])
def test_tables_in_registers_are_no_secret_tables():
    with_tables, without = map(compiled, HIGHT)
    assert ["tbl " in each.source for each in (with_tables, without)] == [True, False]
    assert with_tables.secret_tables == ()


def test_precomputation_can_be_switched_off_and_its_gain_is_reported():
    def counter_mode(**options):
        names = {
            "target": "aarch64",
            "variant": "fast",
            "options": Options(only=("ctr",), **options),
        }
        return next(
            r for r in roundsmith.bench("lea-128", **names, length=4096) if r.function == "ctr"
        )

    on, off = counter_mode(), counter_mode(precompute=False)
    assert on.precompute_gain == pytest.approx(100 * (1 - on.cycles / off.cycles))
    assert on.precompute_gain > 1


@pytest.mark.parametrize(
    ("cipher", "advice"), [("hight", "multiple of 16"), ("aes-128", "one lane")]
)
def test_lanes_that_no_vector_has_are_refused(cipher, advice):
    with pytest.raises(InputError, match=advice):
        module(cipher, "aarch64", "fast", options=Options(lanes=12))


def test_scalar_code_reads_its_keys_from_the_simd_stream():
    assert module("chacha20", "aarch64", "small").key_bytes == 48
