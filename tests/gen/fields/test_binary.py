"""Each form of a binary field agrees with Python's integers, as IR and as machine code."""

import random
from itertools import product

import pytest

import roundsmith
from roundsmith import BinaryField, Bytes, Mac, Options
from roundsmith.gen.fields.binary import binary_form
from roundsmith.gen.fields.binary_comb import CombForm
from roundsmith.gen.fields.binary_simd import ByteRowForm
from roundsmith.gen.fields.binary_spaced import SpacedForm
from support.field_rig import EmulatedFieldRig, FieldRig

ORDERS = ("big", "little", "reflected")
FIELDS = [
    BinaryField(1 << 128 | 0x87, "reflected"),
    BinaryField(1 << 128 | 0xFFFF, "little"),
    BinaryField(1 << 64 | 0x1B, "big"),
    BinaryField(1 << 32 | 0x8003, "reflected"),
    BinaryField(1 << 96 | 0x641, "big"),
    BinaryField(1 << 160 | 1, "little"),
]
QUICK = ("cortex-m4", "cortex-m0plus", "aarch64", "rv32i")
EACH_WAY = [
    *((name, False) for name in QUICK),
    ("avr", False),
    ("cortex-m4", True),
    ("rv32i", True),
]
TARGETS = (*QUICK, "cortex-m3", "armv7-neon", "rv32e", "avr", "attiny167", "c")


def name_of(field):
    return f"{field.bits}-{field.low_terms:x}-{field.order}"


def translated(field, number):
    """Turns a string, as a little-endian number, into its polynomial; or the other way."""
    data = number.to_bytes(field.size, "little")
    if field.order == "reflected":
        data = bytes(int(f"{byte:08b}"[::-1], 2) for byte in data)
    return int.from_bytes(data, "big" if field.order == "big" else "little")


def multiplied(field, a, b):
    total = 0
    for power in range(field.bits):
        total ^= a * (b & 1 << power)
    while total.bit_length() > field.bits:
        total ^= field.modulus << total.bit_length() - field.bits - 1
    return total


def errors(rig, steps):
    """The products that go wrong. Those of all ones have the most carries."""
    field, generator, value = rig.field, random.Random(0), 0
    ones, top = (1 << field.bits) - 1, 1 << field.bits - 1
    by_x = multiplied(field, ones, 2)  # all ones once a form has divided it by x
    pairs = [(ones, ones), (ones, by_x), (top, top)]
    while len(pairs) < steps:
        run = (1 << generator.randrange(field.bits)) - 1
        likely = [0, 1, run, ones ^ run, *(generator.getrandbits(field.bits) for _ in range(8))]
        pairs.append(generator.sample(likely, 2))
    rig.enter(0)
    for total, multiplier in pairs:
        rig.step(translated(field, value ^ total), translated(field, multiplier))
        value = translated(field, rig.leave())
        if value != multiplied(field, total, multiplier):
            yield hex(total), hex(multiplier)


@pytest.mark.parametrize("field", FIELDS, ids=name_of)
@pytest.mark.parametrize(("target", "compact"), EACH_WAY)
def test_a_form_agrees_with_integers(target, compact, field):
    assert list(errors(FieldRig(field, binary_form, target, compact), 5)) == []


@pytest.mark.parametrize(
    ("target", "field"),
    [
        *((name, FIELDS[4]) for name in ("cortex-m4", "cortex-m0plus", "armv7-neon")),
        ("c", FIELDS[3]),
        ("avr", BinaryField(1 << 256 | 0x425)),  # it fills every register
    ],
)
def test_machine_code_agrees_with_integers(target, field):
    assert list(errors(EmulatedFieldRig(field, binary_form, target), 6)) == []


@pytest.mark.exhaustive
@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("target", TARGETS)
def test_machine_code_for_every_size_agrees_with_integers(target, compact):
    generator = random.Random(f"{target} {compact}")
    for bits in range(32, 257, 32):
        field = BinaryField(1 << bits | generator.getrandbits(16) | 1, generator.choice(ORDERS))
        rig = EmulatedFieldRig(field, binary_form, target, compact)
        assert list(errors(rig, 8)) == [], field


@pytest.mark.exhaustive
@pytest.mark.parametrize(("target", "compact"), EACH_WAY)
def test_every_size_and_order_agrees_with_integers(target, compact):
    generator = random.Random(target)
    for bits, order in product(range(32, 257, 32), ORDERS):
        field = BinaryField(1 << bits | generator.getrandbits(16) | 1, order)
        assert list(errors(FieldRig(field, binary_form, target, compact), 6)) == [], field


def test_a_carry_across_a_gap_is_noticed(monkeypatch):
    monkeypatch.setattr(SpacedForm, "_fits", lambda self, pairs: len(pairs) <= 2)
    assert list(errors(FieldRig(FIELDS[0], binary_form, "cortex-m4"), 3))


@pytest.mark.parametrize(
    ("target", "bits", "kind", "prepared_size"),
    [
        ("cortex-m4", 128, SpacedForm, 144),
        ("cortex-m3", 128, SpacedForm, 162),  # of halves: its long products vary in time
        ("armv7-neon", 128, ByteRowForm, 256),
        ("aarch64", 160, SpacedForm, 272),
        ("rv32i", 128, CombForm, 64),
        ("c", 128, CombForm, 64),
        ("avr", 128, CombForm, 16),
    ],
)
def test_each_processor_gets_a_form_that_suits_it(target, bits, kind, prepared_size):
    form = FieldRig(BinaryField(1 << bits | 0x87), binary_form, target).form
    assert (type(form), form.prepared_size) == (kind, prepared_size)


def changing_multipliers(cipher, packet):
    """Multiplies by a key, by the message, by a constant and by itself, in a loop and after it."""
    field, key, total = FIELDS[2], cipher(Bytes(8)), Bytes(8)
    for block in packet.input.blocks(8):
        total = field.multiply(total ^ block, key)
        total = field.multiply(total, total) ^ field.multiply(key, block)
    return field.multiply(total ^ key, b"constant")


@pytest.mark.parametrize(
    "target",
    [
        "aarch64",
        *(pytest.param(t, marks=pytest.mark.exhaustive) for t in TARGETS if t != "aarch64"),
    ],
)
def test_a_mode_may_multiply_by_anything(target, tmp_path):
    options = Options(mode=Mac(changing_multipliers), only=("mac",))
    emitted = roundsmith.emit("speck-64-128", target=target, options=options, directory=tmp_path)
    assert "multiply_64_1b_big" in emitted.source.read_text()
