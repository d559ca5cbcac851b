"""What the masked variants withstand, and controls that must leak."""

import pytest

from roundsmith import CheckError, InputError, Permutation, StreamCipher, Vector, constant, rounds
from roundsmith.gen.check.cases import Cases
from roundsmith.gen.check.driver import Driver
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.check.leakage.results import MODELS
from roundsmith.gen.check.measure import measure_lengths
from roundsmith.gen.check.oracle import oracle_for
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.nodes import U32
from roundsmith.gen.modes.blocks import ENCRYPT
from roundsmith.gen.options import FAST, Options
from roundsmith.gen.pipeline.compiler import compile_module
from roundsmith.gen.protect.masking import masks, protection, wires
from roundsmith.isa import TARGETS
from roundsmith.isa.thumb import clearing
from support.building import module
from support.kernels import random_cipher
from support.matrix import repeat
from support.platforms import PLATFORMS

TRACES = 3000
ONE_VALUE = {"fixed": ["repeated"]}  # enough for a control that must leak


def leaking(cipher, variant, target="cortex-m3", **how):
    return assess_module(module(cipher, target, variant), traces=TRACES, **how).leaking_models


@pytest.mark.parametrize(
    "cipher",
    [
        *("chacha20", "crax-s-10"),
        *map(repeat, ("lea-128", "simon-64-128")),
    ],
)
def test_masked_code_is_safe_by_value_and_hardened_code_in_every_model(cipher):
    assert leaking(cipher, "masked", models=["values"]) == ()
    assert leaking(cipher, "masked-hardened") == ()


@pytest.mark.parametrize(
    "function", ["set_encrypt_key", "set_decrypt_key_shares", "decrypt", "ctr"]
)
def test_the_key_schedule_and_the_other_modes_are_masked_too(function):
    assert leaking("speck-64-128", "masked-hardened", "cortex-m4", function=function) == ()


def test_a_short_call_of_a_cipher_on_bytes_does_not_leak():
    assert leaking("hight", "masked-hardened", function="encrypt", models=["bus"]) == ()


def test_a_key_share_spread_over_the_lanes_is_no_mask(monkeypatch):
    def leaks():
        made = plan("speck-64-128", "cortex-m3", "masked-hardened", None)[0].compile()
        tests = assess_module(made, traces=1000, models=["operands"], **ONE_VALUE).tests
        return {leak.statistic for test in tests for leak in test.leaks}

    assert leaks() == set()
    judge = wires.Space._judge

    def trusting_key_shares(space, table):
        shares = (at for pair in space._keys for at in pair if space._flips(table, at))
        return judge(space, table) or len(list(shares)) == 1

    monkeypatch.setattr(wires.Space, "_judge", trusting_key_shares)
    assert leaks() == {"variance"}


def _lanes_that_meet(key, nonce, counter):
    """Four columns lie side by side, and each is mixed with the one opposite."""
    given = [*key, counter, *nonce]
    a, b, c = given[:4], given[4:8], given[8:]
    for _ in rounds(3):
        a = [x + y for x, y in zip(a, c, strict=True)]
        b = [(x ^ y).rol(5) for x, y in zip(b, a, strict=True)]
        c = [x ^ y ^ z for x, y, z in zip(c, b, b[2:] + b[:2], strict=True)]
    return [*a, *b, *c]


def test_lanes_of_one_word_have_independent_masks():
    cipher = StreamCipher(_lanes_that_meet, word_bits=32, block_words=12, key_words=8)
    made = module(cipher, "cortex-m3", "masked-hardened")
    assert made.batch_blocks == 8
    assert verify_module(made, quick=True) > 0
    assert assess_module(made, traces=1000).leaking_models == ()


@pytest.mark.parametrize(
    ("cipher", "function", "length"),
    [("speck-64-128", "ctr", 12), ("hight", "ctr", 12), ("chacha20", "xor", 84)],
)
def test_only_the_keystream_that_was_asked_for_is_revealed(monkeypatch, cipher, function, length):
    monkeypatch.setattr(protection, "forget", lambda program: None)  # so that the rows can be read
    made = plan(cipher, "cortex-m3", "masked", None)[0].compile()
    platform, batch = PLATFORMS[made.target], made.batch_blocks * made.cipher.block_bytes
    driver = Driver(build_program(made, platform))
    cases = Cases(made, platform, oracle_for(made.cipher))
    keystream = cases.case(function, batch, text=b"\0").expected
    stack = driver.run(cases.case(function, length), traced=True).run.dead_stack[::-1]
    revealed = [at for at in range(0, batch, 4) if keystream[at : at + 4] in stack]
    assert revealed == list(range(0, length, 4))


def test_the_idle_lanes_of_a_single_block_are_not_revealed(monkeypatch):
    monkeypatch.setattr(protection, "forget", lambda program: None)
    made = plan("speck-64-128", "cortex-m3", "masked", None)[0].compile()
    driver = Driver(build_program(made, PLATFORMS[made.target]))
    case = Cases(made, PLATFORMS[made.target], oracle_for(made.cipher)).case("encrypt", 8)
    stack = driver.run(case, traced=True).run.dead_stack[::-1]
    idle_rows = bytes(4 * 31)
    assert case.expected[:4] + idle_rows + case.expected[4:] + idle_rows in stack


def _upper_half(state):
    (word,) = state
    return [word ^ (word & 0xFFFFFFFF00000000) >> 32]


@pytest.mark.parametrize("variant", ["bitsliced", "masked"])
@pytest.mark.parametrize(
    ("function", "bits", "given", "right"),
    [
        (_upper_half, 64, "ffffffff00000000", "ffffffffffffffff"),
        (lambda state: [constant(0x0102, 16)], 16, "abcd", "0102"),
        (lambda state: [constant(1 << 40, 64)], 64, "00" * 8, "0000010000000000"),
        (lambda state: state, 32, "01020304", "01020304"),
    ],
)
def test_wide_constants_and_uncomputed_outputs(variant, function, bits, given, right):
    sizes = {"word_bits": bits, "state_words": 1, "byte_order": "big", "forward_only": True}
    cipher = Permutation(function, **sizes, vectors=[Vector(input=given, output=right)])
    assert verify_module(module(cipher, "cortex-m3", variant), quick=True) > 0


def test_unmasked_code_leaks():
    assert "values" in leaking("crax-s-10", "bitsliced", **ONE_VALUE)


def test_a_generator_of_zeros_leaks():
    assert "values" in leaking("crax-s-10", "masked-hardened", control="zero-random", **ONE_VALUE)


def test_masked_code_leaks_through_transitions():
    models = set(leaking("crax-s-10", "masked", **ONE_VALUE))
    assert {"overwrites", "operands", "bus"} <= models < set(MODELS)


def test_random_against_random_passes():
    assert leaking("crax-s-10", "bitsliced", control="random-random") == ()


def test_the_final_addition_leaks_without_its_refresh(monkeypatch):
    monkeypatch.setattr(masks._RankChecker, "weak_operand", lambda *_: None)
    weakened = plan("chacha20", "cortex-m3", "masked", None)[0].compile()
    assert assess_module(weakened, traces=TRACES, models=["values"]).leaking_models == ("values",)


def test_shares_left_on_the_stack_are_noticed(monkeypatch):
    monkeypatch.setattr(clearing, "clear_secrets", lambda code, secrecy: code)
    with pytest.raises(CheckError, match="on the stack"):
        verify_module(plan("chacha20", "cortex-m3", "masked", None)[0].compile(), quick=True)


@pytest.mark.parametrize("variant", ["masked", "masked-hardened"])
def test_a_table_is_refused_by_name_and_line(variant):
    with pytest.raises(InputError, match=r"\.py:\d+: a table look-up cannot be masked"):
        module("aes-128", "cortex-m3", variant)


@pytest.mark.parametrize("seed", [0, 1, repeat(2), repeat(3), 4, 5])
def test_random_descriptions_are_sliced_rightly_and_do_not_leak(seed):
    cipher = random_cipher(seed, words=4, tables=False)
    target, chosen = ("rv32i", "bitsliced") if seed % 2 else ("cortex-m4", "masked-hardened")
    variant = FAST.overridden(Options(protection=chosen))
    made = compile_module(cipher, TARGETS[target], variant, "sample", "")
    assert verify_module(made, quick=True) > 0
    assert seed % 2 or assess_module(made, traces=1000).leaking_models == ()


@pytest.mark.parametrize("function", ["encrypt", "decrypt"])
def test_a_mode_that_handles_plain_secrets_is_marked_by_their_taints(function):
    made = module("speck-64-128", "cortex-m3", "masked-hardened", options=Options(mode="cbc"))
    tested = assess_module(made, traces=200, function=function, length=8, **ONE_VALUE)
    assert tested.leaking_models == ()


def test_that_mode_leaks_if_its_taints_are_ignored(monkeypatch):
    judge = protection.Masking.secrecy
    monkeypatch.setattr(
        protection.Masking,
        "secrecy",
        lambda self, made: None if made.signature.name == "encrypt" else judge(self, made),
    )
    made = plan("speck-64-128", "cortex-m3", "masked", Options(mode="cbc"))[0].compile()
    tested = assess_module(
        made, traces=200, function="encrypt", length=8, models=["values"], **ONE_VALUE
    )
    assert "values" in tested.leaking_models


def test_a_plain_secret_outlives_a_call_and_no_callee_sees_it(monkeypatch):
    def holding_a_word(program, engine):
        _, out, source = program.arguments
        copy, held = program.buffer("copy", 4), program.load(U32, source, 0)
        program.store(copy, 0, held)
        engine.one(program, out, source)
        words = [held, program.load(U32, copy, 0), program.load(U32, out, 0)]
        program.store(out, 0, program.builder.xor_all(words))

    monkeypatch.setitem(vars(ENCRYPT), "body", holding_a_word)
    made = plan("speck-64-128", "cortex-m3", "masked-hardened", None)[0].compile()
    assert measure_lengths(made, "encrypt", [8])  # which checks the output
    tested = assess_module(made, traces=200, function="encrypt", models=["bus"], **ONE_VALUE)
    assert tested.leaking_models == ()


def test_a_function_that_handles_no_secret_is_not_marked():
    source = module("speck-64-128", "cortex-m3", "masked").source
    marked = {
        name: "/* @" in source.split(f"\np_{name}:")[1].split(".size")[0]
        for name in ("encrypt", "ctr", "mask_share", "mask_key", "ctr_update")
    }
    assert [name for name in marked if marked[name]] == ["mask_key", "ctr_update"]
