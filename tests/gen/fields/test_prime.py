"""Each form of a prime field agrees with Python's integers, as IR and as machine code."""

import random

import pytest

from roundsmith import PrimeField
from roundsmith.gen.abi.signatures import Parameter, Signature
from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.fields.bounded import Bounded, BoundedArithmetic, OutOfBounds
from roundsmith.gen.fields.prime import prime_form
from roundsmith.gen.fields.prime_bytes import ByteProductForm
from roundsmith.gen.fields.prime_columns import ColumnForm
from roundsmith.gen.fields.prime_limbs import LimbForm
from roundsmith.gen.fields.prime_masks import MaskedSumForm
from roundsmith.gen.fields.prime_rows import RowForm
from roundsmith.gen.fields.prime_words import WordForm
from roundsmith.gen.fields.setting import FieldSetting
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import U32
from roundsmith.gen.ir.validator import validate
from roundsmith.gen.program.key_schedule import KeySchedule
from roundsmith.gen.program.program import Program, Setting
from roundsmith.gen.program.routines import LocalRoutines
from roundsmith.gen.program.workspace import Area, Habits, Workspace
from roundsmith.gen.simulation.image import Span
from roundsmith.gen.simulation.machine import Argument, Call
from roundsmith.isa import ALL_TARGETS
from support import toy
from support.routines import compile_routines

CLAMP = 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF
ANY = -1
POLY1305 = (130, 5, CLAMP)
# The bits of the modulus, what it lacks of a power of two, and the bits that a multiplier may have.
FIELDS = [POLY1305, (130, 5, ANY), (33, 31, ANY), (64, 1, 0x0FFFFFFF0FFFFFFF), (127, 1, ANY)]
TARGETS = ("cortex-m4", "cortex-m0plus", "aarch64", "rv32i", "avr", "attiny167")
INNER, PLAIN, MULTIPLIER, MEMORY_BYTES = 0, 64, 104, 144


class Rig:
    """A form's methods as functions of one buffer, which the interpreter runs.

    Every addend has that `ending`, as constants.
    """

    def __init__(self, bits, deficit, ones, target, compact=False, ending=b""):
        self.ending = ending
        self.field, self.target = PrimeField(2**bits - deficit), ALL_TARGETS[target]
        size, features = self.field.size, getattr(self.target, "features", None)
        self.greatest, self.memory = 256**size - 1, bytearray(MEMORY_BYTES)
        self.ones, word = ones & self.greatest, features.register.size if features else 4
        self.habits = Habits(not compact, word, word, bool(features), moves_words=False)
        ones = self.ones.to_bytes(size, "little")
        self.form = prime_form(
            self.field, FieldSetting(features, compact, self.habits, ones, False)
        )
        types = self.target.address, self.target.size, self.target.longest
        spreads = not features or features.spreads
        self.setting = Setting(toy.block_cipher(), KeySchedule(), *types, word, spreads=spreads)
        self.routines = LocalRoutines()
        definitions = {name: self.define(name) for name in ("enter", "step", "leave")}
        while missing := sorted(self.routines.keys() - definitions.keys()):
            definitions |= {name: self.routines[name]() for name in missing}
        self.functions = {each.signature: each.function for each in definitions.values()}
        for function in self.functions.values():
            validate(function)
        self.by_name = {name: each.function for name, each in definitions.items()}

    def define(self, name):
        program = Program(self.setting, Signature(name, (Parameter("p", "uint8_t *"),), "A test."))
        space, form, size = (
            Workspace(program, self.habits, self.routines),
            self.form,
            self.field.size,
        )
        area = Area(program.arguments[0].node, MEMORY_BYTES)
        inner, plain = area.cells(INNER, form.inner_size(size)), area.cells(PLAIN, size)
        if name == "enter":
            space.store(inner, form.enter(space, plain))
        elif name == "leave":
            space.store(plain, form.leave(space, inner))
        else:
            prepared = form.prepare(space, area.cells(MULTIPLIER, size))
            assert len(prepared) == form.prepared_size
            addend = [*plain[: size - len(self.ending)], *self.ending]
            space.store(inner, form.horner(space, inner, addend, prepared))
        return program.finish()

    def run(self, name):
        interpreter = Interpreter(callees=self.by_name)
        start = interpreter.place(self.memory)
        interpreter.call(self.by_name[name], [start])
        self.memory = interpreter.memory[start : start + MEMORY_BYTES]

    def put(self, at, number):
        self.memory[at : at + self.field.size] = number.to_bytes(self.field.size, "little")

    def hold(self, inner):
        self.memory[: len(inner)] = inner

    def enter(self, number):
        self.put(PLAIN, number)
        self.run("enter")

    def step(self, addend, multiplier):
        """Returns the addend as it was used."""
        self.put(PLAIN, addend)
        self.put(MULTIPLIER, multiplier)
        self.run("step")
        start = self.memory[PLAIN:][: self.field.size - len(self.ending)]
        return int.from_bytes(start + self.ending, "little")

    def leave(self):
        self.run("leave")
        return int.from_bytes(self.memory[PLAIN:][: self.field.size], "little")


class EmulatedRig(Rig):
    """The same functions, compiled for the target."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        module, _ = compile_routines(self.target, self.functions)
        platform = self.target.platform()
        self.pointer_bytes = platform.pointer_bytes
        with workshop(platform, module.files) as shop:
            image = shop.build(module.source_name)
        self.machine = platform.boot(image, from_c=module.source_name.endswith(".c"))

    def run(self, name):
        data = Span(self.machine.heap.start + 16, MEMORY_BYTES)
        limits = {"readable": [data], "writable": [data], "instruction_limit": 500_000}
        self.machine.write(data.start, bytes(self.memory))
        arguments = [Argument(data.start, self.pointer_bytes)]
        self.machine.call(Call(symbol=f"p_{name}", arguments=arguments, **limits))
        self.memory = bytearray(self.machine.read(data))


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
    assert list(errors(Rig(*field, target), 8)) == []


@pytest.mark.parametrize("field", [(33, 31, ANY), (48, 1, 0xFFFFFF)], ids=str)
@pytest.mark.parametrize("target", ["cortex-m4", "rv32i", "avr", "attiny167"])
def test_the_short_form_agrees_with_integers(target, field):
    assert list(errors(Rig(*field, target, compact=True), 6)) == []


@pytest.mark.parametrize("target", ["cortex-m4", "aarch64"])
def test_machine_code_with_long_products_agrees_with_integers(target):
    assert list(errors(EmulatedRig(*POLY1305, target), 20)) == []


@pytest.mark.parametrize("target", ["cortex-m4", "cortex-m0plus", "rv32i"])
def test_an_addend_may_end_in_constants(target):
    assert list(errors(Rig(*POLY1305, target, ending=b"\x01"), 6)) == []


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
        assert list(errors(Rig(*field, target, ending=ending), 4)) == [], (field, target)


@pytest.mark.exhaustive
@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("field", [*FIELDS, (255, 19, ANY), (256, 31, ANY)], ids=str)
@pytest.mark.parametrize("target", [*TARGETS, "rv32e", "c"])
def test_machine_code_agrees_with_integers(target, field, compact):
    assert list(errors(EmulatedRig(*field, target, compact), 8)) == []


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
    rig = Rig(*field, target)
    assert (type(rig.form), rig.form.inner_size(rig.field.size)) == (kind, inner_size)


def test_a_multiplier_beyond_the_declared_bits_is_noticed():
    rig = Rig(*POLY1305, "cortex-m4")
    rig.ones |= 1 << 33
    assert list(errors(rig, 2))


def test_a_sum_that_could_wrap_is_refused():
    builder = Builder()
    math, half = BoundedArithmetic(builder, [U32]), Bounded(builder.param(U32), 2**31)
    assert math.sum(half, math.constant(2**31 - 1)).most == U32.mask
    with pytest.raises(OutOfBounds):
        math.sum(half, half)
