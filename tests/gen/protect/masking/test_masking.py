"""What the masked variants withstand, and controls that must leak."""

import pytest

from roundsmith import (
    BlockCipher,
    CheckError,
    Permutation,
    StreamCipher,
    Table,
    Vector,
    constant,
    rounds,
)
from roundsmith.gen.check.cases import Cases
from roundsmith.gen.check.driver import Driver
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.check.leakage.results import MODELS
from roundsmith.gen.check.measure import measure_lengths
from roundsmith.gen.check.oracle import oracle_for
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.engines.bitsliced.engine import BitslicedEngine
from roundsmith.gen.engines.bitsliced.rows import GATHER
from roundsmith.gen.ir.nodes import U32
from roundsmith.gen.modes.blocks import ENCRYPT
from roundsmith.gen.options import FAST, Options
from roundsmith.gen.pipeline.compiler import compile_module
from roundsmith.gen.protect.masking import masks, protection, wires
from roundsmith.gen.protect.masking.words import function as words
from roundsmith.isa import TARGETS
from roundsmith.isa.thumb import clearing
from support.building import module
from support.kernels import random_cipher
from support.matrix import repeat
from support.platforms import PLATFORMS

TRACES = 3000
ONE_VALUE = {"fixed": ["repeated"]}  # enough for a control that must leak
FEW_TRACES = {"traces": 400, **ONE_VALUE}  # and for one that leaks plainly


def leaking(cipher, variant, target="cortex-m3", traces=TRACES, **how):
    return assess_module(module(cipher, target, variant), traces=traces, **how).leaking_models


@pytest.fixture
def _in_slices(monkeypatch):
    """For ciphers so short that no batch would pay for its transposition."""
    monkeypatch.setattr(BitslicedEngine, "batch_cycles", lambda self, cycles_of: 1)


def compiled_afresh(cipher, variant, function):
    """For a test that patches the compiler."""
    return plan(cipher, "cortex-m3", variant, Options(only=(function,)))[0].compile()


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
    made = module("hight", "cortex-m3", "masked-hardened", options=Options(only=("encrypt",)))
    assert assess_module(made, traces=TRACES, models=["bus"]).leaking_models == ()


def test_a_key_share_spread_over_the_lanes_is_no_mask(monkeypatch):
    def leaks():
        made = compiled_afresh("crax-s-10", "masked-hardened", "encrypt_blocks")
        return assess_module(made, models=["overwrites"], **FEW_TRACES).leaking_models

    assert leaks() == ()
    judge = wires.Space._judge

    def trusting_key_shares(space, table):
        shares = (at for pair in space._keys for at in pair if space._flips(table, at))
        return judge(space, table) or len(list(shares)) == 1

    monkeypatch.setattr(wires.Space, "_judge", trusting_key_shares)
    assert leaks() == ("overwrites",)


def _lanes_that_meet(key, nonce, counter):
    """Four columns lie side by side, and each is mixed with the one opposite."""
    given = [*key, counter, *nonce]
    a, b, c = given[:4], given[4:8], given[8:]
    for _ in rounds(3):
        a = [x + y for x, y in zip(a, c, strict=True)]
        b = [(x ^ y).rol(5) for x, y in zip(b, a, strict=True)]
        c = [x ^ y ^ z for x, y, z in zip(c, b, b[2:] + b[:2], strict=True)]
    return [*a, *b, *c]


@pytest.mark.usefixtures("_in_slices")
def test_lanes_of_one_word_have_independent_masks():
    cipher = StreamCipher(_lanes_that_meet, word_bits=32, block_words=12, key_words=8)
    made = module(cipher, "cortex-m3", "masked-hardened")
    assert made.batch_blocks == 8
    assert verify_module(made, quick=True) > 0
    assert assess_module(made, traces=1000).leaking_models == ()


def unwiped(monkeypatch, cipher, function):
    """Compile code that leaves its buffers to be read, and return its driver and its cases."""
    monkeypatch.setattr(protection, "forget", lambda program: None)
    monkeypatch.setattr(words, "wipe_buffers", lambda builder: None)
    made = compiled_afresh(cipher, "masked", function)
    platform = PLATFORMS[made.target]
    return Driver(build_program(made, platform)), Cases(made, platform, oracle_for(made.cipher))


def stack_after(driver, case):
    return driver.run(case, traced=True).run.dead_stack[::-1]


@pytest.mark.parametrize(
    ("cipher", "function"), [("speck-64-128", "ctr"), ("hight", "ctr"), ("chacha20", "xor")]
)
def test_only_the_keystream_that_was_asked_for_is_revealed(monkeypatch, cipher, function):
    driver, cases = unwiped(monkeypatch, cipher, function)
    batch = driver.module.batch_blocks * driver.module.cipher.block_bytes
    keystream = cases.case(function, batch, text=b"\0").expected

    def revealed(length):
        stack = stack_after(driver, cases.case(function, length))
        return [at for at in range(0, batch, 4) if keystream[at : at + 4] in stack]

    assert revealed(batch - 12) == list(range(0, batch - 12, 4))
    assert revealed(4) == []  # the engine for short messages keeps its blocks in shares


def test_the_idle_lanes_of_a_batch_are_not_revealed(monkeypatch):
    driver, cases = unwiped(monkeypatch, "speck-64-128", "encrypt_blocks")
    case = cases.case("encrypt_blocks", 30 * 8)
    rows = [[case.expected[at : at + 4] for at in range(first, 30 * 8, 8)] for first in (0, 4)]
    idle_rows = bytes(4 * 2)
    assert b"".join([*rows[0], idle_rows, *rows[1], idle_rows]) in stack_after(driver, case)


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
    assert "values" in leaking("crax-s-10", "bitsliced", **FEW_TRACES)


def test_a_generator_of_zeros_leaks():
    assert "values" in leaking("crax-s-10", "masked-hardened", control="zero-random", **FEW_TRACES)


def test_masked_code_leaks_through_transitions():
    models = set(leaking("crax-s-10", "masked", **ONE_VALUE))
    assert {"overwrites", "operands", "bus"} <= models < set(MODELS)


def test_random_against_random_passes():
    assert leaking("crax-s-10", "bitsliced", control="random-random") == ()


def test_the_final_addition_leaks_without_its_refresh(monkeypatch):
    monkeypatch.setattr(masks._RankChecker, "weak_operand", lambda *_: None)
    weakened = compiled_afresh("chacha20", "masked", "xor")
    assert assess_module(weakened, traces=TRACES, models=["values"]).leaking_models == ("values",)


def test_shares_left_on_the_stack_are_noticed(monkeypatch):
    monkeypatch.setattr(clearing, "clear_secrets", lambda code, secrecy: code)
    with pytest.raises(CheckError, match="on the stack"):
        verify_module(compiled_afresh("speck-64-128", "masked", "encrypt"), quick=True)


_BOX = Table([(7 * x * x + 3 * x + x // 4) % 16 for x in range(16)], bits=8)


def _two_nibbles(block, key):
    (x, y), (k, m) = block, key
    for _ in rounds(2):
        k, m = m.rol(3) ^ _BOX[k >> 4], k
        x, y = y ^ _BOX[(x ^ k) & 15] ^ _BOX[(x ^ k) >> 4] << 4, x
    return [x, y]


def test_a_table_is_masked_as_a_circuit():
    sizes = {"word_bits": 8, "block_words": 2, "key_words": 2, "forward_only": True}
    cipher = BlockCipher(_two_nibbles, **sizes)
    made = module(cipher, "cortex-m3", "masked", options=Options(only=("encrypt",)))
    assert verify_module(made, quick=True) > 0
    assert assess_module(made, traces=1000, models=["values"]).leaking_models == ()


def _shifted_key(block, key):
    return [block[0] ^ key[0] >> 3]


def test_no_bit_of_a_share_is_left_in_the_flags(monkeypatch):
    def check():
        cipher = BlockCipher(_shifted_key, word_bits=64, block_words=1, key_words=1)
        return verify_module(compiled_afresh(cipher, "masked", "encrypt"))

    assert check() > 0
    monkeypatch.setattr(clearing._Clearer, "flags_cleared", lambda self: self.zeroed([12])[0])
    with pytest.raises(CheckError, match="leaves a secret in the flags"):
        check()


@pytest.mark.parametrize("seed", [0, 1, repeat(2), repeat(3), 4, 5])
@pytest.mark.usefixtures("_in_slices")
def test_random_descriptions_are_sliced_rightly_and_do_not_leak(seed):
    cipher = random_cipher(seed, words=4, tables=False)
    target, chosen = ("rv32i", "bitsliced") if seed % 2 else ("cortex-m4", "masked-hardened")
    variant = FAST.overridden(Options(protection=chosen))
    made = compile_module(cipher, TARGETS[target], variant, "sample", "")
    assert verify_module(made, quick=True) > 0
    assert seed % 2 or assess_module(made, traces=1000).leaking_models == ()


@pytest.mark.parametrize("function", ["encrypt", "decrypt"])
def test_the_chain_of_a_serial_mode_does_not_leak(function):
    made = module("speck-64-128", "cortex-m3", "masked-hardened", options=Options(mode="cbc"))
    tested = assess_module(made, traces=200, function=function, length=16, **ONE_VALUE)
    assert tested.leaking_models == ()


def test_a_routine_that_handles_plain_secrets_leaks_if_its_taints_are_ignored(monkeypatch):
    judge = protection.Masking.secrecy
    monkeypatch.setattr(
        protection.Masking,
        "secrecy",
        lambda self, made: None if made.signature.name == GATHER.name else judge(self, made),
    )
    made = compiled_afresh("speck-64-128", "masked", "encrypt_blocks")
    assert assess_module(made, models=["values"], **FEW_TRACES).leaking_models == ("values",)


def test_a_plain_secret_outlives_a_call_and_no_callee_sees_it(monkeypatch):
    def holding_a_word(program, engine):
        _, out, source = program.arguments
        copy, held = program.buffer("copy", 4), program.load(U32, source, 0)
        program.store(copy, 0, held)
        engine.one(program, out, source)
        words = [held, program.load(U32, copy, 0), program.load(U32, out, 0)]
        program.store(out, 0, program.builder.xor_all(words))

    monkeypatch.setitem(vars(ENCRYPT), "body", holding_a_word)
    made = compiled_afresh("speck-64-128", "masked-hardened", "encrypt")
    assert measure_lengths(made, "encrypt", [8])  # which checks the output
    tested = assess_module(made, traces=200, function="encrypt", models=["bus"], **ONE_VALUE)
    assert tested.leaking_models == ()


def test_a_function_that_handles_no_plain_secret_is_not_marked():
    source = module("speck-64-128", "cortex-m3", "masked").source
    marked = {
        name: "/* @" in source.split(f"\np_{name}:")[1].split(".size")[0]
        for name in ("set_encrypt_key", "set_encrypt_key_shares", "encrypt", "encrypt_words", "ctr")
    }
    assert [name for name in marked if marked[name]] == ["set_encrypt_key", "encrypt"]
