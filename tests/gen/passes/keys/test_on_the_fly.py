import random
import re
from pathlib import Path

import pytest

import roundsmith
from roundsmith import BlockCipher, InputError, Options, Table, rounds
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.driver.subjects import find_subject
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import Op, nodes
from roundsmith.gen.passes.keys.on_the_fly import keys_on_the_fly
from support import descriptions
from support.building import module
from support.kernels import described, draw, keyed_interpreter


@pytest.mark.parametrize("forwards", [True, False])
@pytest.mark.parametrize("name", ["hight", "lea-256", "simon-64-128", "speck-64-128", "aes-128"])
def test_the_kernel_is_right_and_reads_only_a_keys_worth(name, forwards):
    cipher = find_subject(name).traced
    traced = cipher.forward if forwards else cipher.backward
    kernel, schedule = keys_on_the_fly(traced, cipher.key_words, forwards)
    stored = {arg for node in nodes(kernel.body) for arg in node.args if arg.op is Op.EARLY}
    assert len(stored) == cipher.key_words
    words = draw(traced.params, random.Random(0))
    key, block = words[: cipher.key_words], words[cipher.key_words :]
    assert keyed_interpreter(schedule, key).call(kernel, block) == Interpreter().call(traced, words)


@pytest.mark.parametrize("name", ["speck_48_96.py", "simon_48_96.py"])
def test_a_schedule_on_words_of_odd_width_runs_backwards(name):
    cipher = described(name)
    kernel, schedule = keys_on_the_fly(cipher.backward, cipher.key_words, forwards=False)
    stored = {arg for node in nodes(kernel.body) for arg in node.args if arg.op is Op.EARLY}
    assert len(stored) == 4
    words = draw(cipher.backward.params, random.Random(0))
    key, block = words[: cipher.key_words], words[cipher.key_words :]
    expected = Interpreter().call(cipher.backward, words)
    assert keyed_interpreter(schedule, key).call(kernel, block) == expected


def test_decryption_is_refused_if_the_schedule_loses_information(tmp_path):
    def encrypt(block, key):
        (x, y), (k,) = block, key
        for _ in rounds(12):
            k = (k & k.ror(5)) + k.rol(3)
            x, y = y, x ^ y.ror(3) + k
        return [x, y]

    def emit(**how):
        cipher = BlockCipher(encrypt, word_bits=16, block_words=2, key_words=1, **how)
        options = Options(keys="on-the-fly")
        return roundsmith.emit(cipher, target="avr", options=options, directory=tmp_path)

    with pytest.raises(InputError, match="cannot be run backwards"):
        emit()
    assert emit(forward_only=True).source.exists()


def test_a_schedule_runs_backwards_through_an_invertible_table():
    box = Table([(7 * at + 3) % 256 for at in range(256)])

    def encrypt(block, key):
        (x, y), (a, b) = block, key
        for number in rounds(14):
            a, b = b, box[a] ^ b ^ number
            x, y = y, x ^ box[y ^ b]
        return [x, y]

    cipher = trace(BlockCipher(encrypt, word_bits=8, block_words=2, key_words=2), "sample")
    kernel, schedule = keys_on_the_fly(cipher.backward, 2, forwards=False)
    for key in ([3, 9], [0, 0], [15, 4]):
        expected = Interpreter().call(cipher.backward, [*key, 5, 12])
        assert keyed_interpreter(schedule, key).call(kernel, [5, 12]) == expected


@pytest.mark.parametrize(
    ("name", "target", "most_instructions", "key_bytes"),
    [
        ("hight", "avr", 340, 22),
        ("hight", "rv32i", 340, 22),
        ("xtea.py", "avr", 560, 16),
        ("xtea.py", "cortex-m4", 120, 16),
        ("cham-64-128", "cortex-m3", 460, 16),
        ("lea-128", "cortex-m3", 480, 16),
        ("speck-64-128", "cortex-m3", 200, 16),
    ],
)
def test_the_keys_roll_with_the_rounds(name, target, most_instructions, key_bytes):
    source = Path(descriptions.__path__[0], name) if name.endswith(".py") else name
    options = Options(keys="on-the-fly", only=("encrypt", "decrypt"))
    made = module(source, target, "small", options=options)
    assert verify_module(made, quick=True)
    assert len(re.findall(r"^    [a-z]", made.source, re.MULTILINE)) <= most_instructions
    assert made.key_bytes == made.decrypt_key_bytes == key_bytes


@pytest.mark.parametrize(
    ("variant", "flash"),
    [("no-tables-otf", 912), ("ram-tables-otf", 1567), ("flash-tables-otf", 1567)],
)
def test_both_directions_fit_the_flash_of_hand_written_code(variant, flash):
    options = Options(prefer="size", only=("encrypt", "decrypt"))
    assert module("hight", "avr", variant, options=options).static_footprint.flash <= flash
