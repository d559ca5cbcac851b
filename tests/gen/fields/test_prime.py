"""Each form of a prime field agrees with Python's integers, as IR and as machine code."""

import random

import pytest

from roundsmith import PrimeField
from roundsmith.gen.fields.bounded import Bounded, BoundedArithmetic, OutOfBounds
from roundsmith.gen.fields.prime import prime_form
from roundsmith.gen.fields.prime_bytes import ByteProductForm
from roundsmith.gen.fields.prime_columns import ColumnForm
from roundsmith.gen.fields.prime_limbs import LimbForm
from roundsmith.gen.fields.prime_masks import MaskedSumForm
from roundsmith.gen.fields.prime_rows import RowForm
from roundsmith.gen.fields.prime_words import WordForm
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import U32
from support.field_rig import EmulatedFieldRig, FieldRig

CLAMP = 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF
ANY = -1
POLY1305 = (130, 5, CLAMP)
# The bits of the modulus, what it lacks of a power of two, and the bits that a multiplier may have.
FIELDS = [POLY1305, (130, 5, ANY), (33, 31, ANY), (64, 1, 0x0FFFFFFF0FFFFFFF), (127, 1, ANY)]
TARGETS = ("cortex-m4", "cortex-m0plus", "aarch64", "rv32i", "avr", "attiny167")


def rig_for(bits, deficit, ones, target, compact=False, ending=b"", kind=FieldRig):
    return kind(PrimeField(2**bits - deficit), prime_form, target, compact, ones, ending)


def errors(rig, steps):
    """The cases that go wrong: numbers around the modulus, the greatest operands, and a walk."""
    p, top, greatest = rig.field.modulus, 1 << rig.field.bits, rig.greatest
    for number in (0, p - 1, p, p + 1, top - 1, top, 2 * p - 1, 2 * p, greatest):
        rig.enter(number & greatest)
        if rig.leave() != (number & greatest) % p:
            yield "enter", number
    rig.hold(rig.form.of_constant(greatest.to_bytes(rig.field.size, "little")))
    value, generator = greatest, random.Random(0)
    if rig.leave() != value % p:
        yield "constant", value
    if isinstance(rig.form, LimbForm):
        rig.hold(b"".join(limit.to_bytes(4, "little") for limit in rig.form.limits))
        value = sum(limit << at for limit, at in zip(rig.form.limits, rig.form.starts, strict=True))
        if rig.leave() != value % p:
            yield "limits", value

    def operand():
        run = (1 << generator.randrange(rig.field.bits)) - 1
        return generator.choice([run, ~run, -1, generator.getrandbits(256)]) & greatest

    for at in range(steps):
        addend, multiplier = operand(), operand() & rig.ones
        if at < 2:
            addend, multiplier = greatest, rig.ones
        elif at % 2:  # the sum is p - 1, 0 or a little more, and a product with one keeps it so
            addend, multiplier = (generator.randrange(-1, 6) - value) % p, rig.ones & 1
        addend = rig.step(addend, multiplier)
        value = (value + addend) * multiplier % p
        if rig.leave() != value:
            yield "step", addend, multiplier


@pytest.mark.parametrize("field", FIELDS, ids=lambda field: f"{field[0]}-{field[2]:x}")
@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m0plus", "rv32i", "avr"])
def test_a_quick_form_agrees_with_integers(target, field):
    assert list(errors(rig_for(*field, target), 8)) == []


@pytest.mark.parametrize("field", [(33, 31, ANY), (48, 1, 0xFFFFFF)], ids=str)
@pytest.mark.parametrize("target", ["cortex-m4", "rv32i", "avr", "attiny167"])
def test_the_short_form_agrees_with_integers(target, field):
    assert list(errors(rig_for(*field, target, compact=True), 6)) == []


@pytest.mark.parametrize("target", ["cortex-m4", "aarch64"])
def test_machine_code_with_long_products_agrees_with_integers(target):
    assert list(errors(rig_for(*POLY1305, target, kind=EmulatedFieldRig), 20)) == []


@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m0plus", "rv32i"])
def test_an_addend_may_end_in_constants(target):
    assert list(errors(rig_for(*POLY1305, target, ending=b"\x01"), 6)) == []


def random_field(generator):
    bits, deficit = (
        generator.randrange(33, 257),
        generator.choice([1, 31, generator.randrange(1, 32)]),
    )
    if generator.randrange(2):
        return bits, deficit, generator.choice([ANY, 1, 255, (1 << generator.randrange(bits)) - 1])
    bits = generator.randrange(64, 256, 32) + generator.randrange(5)
    word = (1 << generator.randrange(24, 33)) - (1 << bits % 32)
    return bits, deficit, sum(word << at for at in range(0, bits - 31, 32)) | 3


@pytest.mark.parametrize(
    "seed", [*range(2), *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(2, 60))]
)
def test_random_fields_agree_with_integers(seed):
    generator = random.Random(seed)
    field = random_field(generator)
    ending = bytes(generator.choices([0, 1, 255], k=generator.randrange(5)))
    for target in ("cortex-m4", "cortex-m0plus", "rv32i", "avr"):
        assert list(errors(rig_for(*field, target, ending=ending), 4)) == [], (field, target)


@pytest.mark.exhaustive
@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("field", [*FIELDS, (255, 19, ANY), (256, 31, ANY)], ids=str)
@pytest.mark.parametrize("target", [*TARGETS, "rv32e", "c"])
def test_machine_code_agrees_with_integers(target, field, compact):
    assert list(errors(rig_for(*field, target, compact, kind=EmulatedFieldRig), 8)) == []


@pytest.mark.parametrize(
    ("target", "field", "kind", "inner_size"),
    [
        ("cortex-m4", POLY1305, WordForm, 20),
        ("cortex-m4", (130, 5, CLAMP | 1 << 33), ColumnForm, 20),  # it is no multiple of four
        ("cortex-m4", (130, 5, CLAMP | 1 << 63), ColumnForm, 20),  # a product outgrows the top limb
        ("cortex-m4", (130, 31, CLAMP), ColumnForm, 20),
        ("cortex-m3", POLY1305, ColumnForm, 40),
        ("cortex-m3", (255, 19, ANY), RowForm, 34),
        ("c", POLY1305, MaskedSumForm, 20),
        ("avr", POLY1305, ByteProductForm, 19),
    ],
)
def test_a_form_is_chosen_only_where_its_bounds_hold(target, field, kind, inner_size):
    rig = rig_for(*field, target)
    assert (type(rig.form), rig.form.inner_size(rig.field.size)) == (kind, inner_size)


def test_a_multiplier_beyond_the_declared_bits_is_noticed():
    rig = rig_for(*POLY1305, "cortex-m4")
    rig.ones |= 1 << 33
    assert list(errors(rig, 2))


def test_a_sum_that_could_wrap_is_refused():
    builder = Builder()
    math, half = BoundedArithmetic(builder, [U32]), Bounded(builder.param(U32), 2**31)
    assert math.sum(half, math.constant(2**31 - 1)).most == U32.mask
    with pytest.raises(OutOfBounds):
        math.sum(half, half)
