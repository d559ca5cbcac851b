"""Each form of a setter fills the key structure as the straight one does, and the best is small."""

import random
from pathlib import Path

import pytest

from roundsmith import Options, rounds
from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.builder import Builder, Folding
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import BYTE, Kind, Op, Type, nodes, operands, regions
from roundsmith.gen.ir.validator import validate
from roundsmith.gen.passes.setters.bit_chains import in_bit_chains
from roundsmith.gen.passes.setters.costs import CoreTraits
from roundsmith.gen.passes.setters.iteration import write_iteration
from roundsmith.gen.passes.setters.roll_setter import roll_setter, steady_rounds
from roundsmith.gen.passes.setters.step_loops import in_steps
from roundsmith.gen.passes.setters.straight import PartialSetter, StraightSetter
from roundsmith.gen.passes.setters.timing import timings
from roundsmith.gen.pipeline.compiler import compile_module
from roundsmith.gen.pipeline.variants import generic_variants
from roundsmith.gen.program.key_schedule import KeySchedule
from roundsmith.gen.target.features import Features
from roundsmith.isa import TARGETS
from support.kernels import block_cipher, hoisted
from support.random_schedules import random_schedule_cipher

DESCRIPTIONS = Path(__file__).parents[3] / "support" / "descriptions"
ADDRESS, SIZE = Type(32, kind=Kind.ADDRESS), Type(32, kind=Kind.SIZE)
IN_WORDS = CoreTraits(ADDRESS, SIZE, Features(rotates_by_secret=True), is_processor=True)
CORES = (IN_WORDS, IN_WORDS._replace(features=Features(register=BYTE)), CoreTraits(ADDRESS, SIZE))
ROOM = 1024  # bytes, which is more than any of these structures takes


def straight_setter(cipher):
    kernel, builder = hoisted(cipher)
    schedule = KeySchedule(builder)
    for leaf in operands(kernel.body):
        if leaf.op is Op.EARLY:
            schedule.layout.place(leaf.rows[0], leaf.type.size)
    return StraightSetter(schedule.setter(cipher, ADDRESS, SIZE))


def filled(*setters):
    """The structure and all that is around it, after these setters."""
    machine = Interpreter()
    structure = machine.place(b"\xee" * ROOM)
    key = machine.place(random.Random(1).randbytes(64))
    for setter in setters:
        validate(setter)
        machine.call(setter, [structure, key])
    return machine.memory[: key + 64]


def assert_completes(setter, part):
    assert filled(part.function, setter.only(part.left).function) == filled(setter.function)


def every_form(setter, core):
    """Whether or not the search would take it."""
    for instances in list(steady_rounds(setter))[:2]:
        for timing in timings(instances):
            yield "iteration", write_iteration(instances, timing, core)
    for function in in_steps(setter, core):
        yield "steps", PartialSetter(function, [])
    if part := in_bit_chains(setter, core):
        yield "bit chains", part


@pytest.mark.parametrize("seeds", [18, pytest.param(600, marks=pytest.mark.exhaustive)])
def test_every_form_fills_the_structure_of_a_random_schedule(seeds):
    kinds = set()
    for seed in range(seeds):
        setter = straight_setter(random_schedule_cipher(seed))
        for kind, part in every_form(setter, CORES[seed % len(CORES)]):
            assert_completes(setter, part)
            kinds.add(kind)
    assert kinds == {"iteration", "steps", "bit chains"}


def random_builds():
    targets, variants = list(TARGETS), ("small", "small", "small", "fast", "fault-hardened")
    for seed in range(400):
        marks = [] if seed < len(targets) else pytest.mark.exhaustive
        yield pytest.param(seed, targets[seed % len(targets)], variants[seed % 5], marks=marks)


@pytest.mark.parametrize(("seed", "target", "name"), list(random_builds()))
def test_code_for_a_random_schedule_agrees_with_the_interpreter(seed, target, name):
    offered = {each.name: each for each in generic_variants(TARGETS[target])}
    options = Options(only=("encrypt" if seed % 4 else "decrypt",), keys="stored")
    variant = offered.get(name, offered["small"]).overridden(options)
    module = compile_module(random_schedule_cipher(seed), TARGETS[target], variant, "sample", "")
    assert verify_module(module, quick=True) > 0


def with_keys(expand):
    def encrypt(block, key):
        a, b = block
        for each in list(expand(*key)):
            a, b = b, a + b.rol(1) ^ each
        return [a, b]

    return straight_setter(block_cipher(encrypt))


def chained(loop=range):
    def expand(a, b):
        for i in loop(20):
            yield a
            b = b.ror(8) + a ^ i
            a = a.rol(3) ^ b

    return with_keys(expand)


def rolled(setter):
    function = roll_setter(setter.function, Builder(Folding.NONE), IN_WORDS, compact=True)
    assert filled(function) == filled(setter.function)
    return function


@pytest.mark.parametrize("loop", [rounds, range])
def test_one_copy_of_the_round_serves_marked_or_not(loop):
    operations = [node.op for node in nodes(rolled(chained(loop)).body)]
    assert operations.count(Op.ROR) == 2
    assert operations.count(Op.STORE) <= 2  # the last key may be stored after the loop


def test_a_loop_that_does_not_advance_is_noticed():
    setter = chained()
    function = rolled(setter)
    (loop,) = regions(function.body)
    loop.nexts[0] = loop.params[0]
    with pytest.raises(AssertionError):
        assert_completes(setter, PartialSetter(function, []))


def test_the_search_ends_where_a_round_only_adds_constants():
    """Such a round can be run backward for ever, if its constants are taken to be 0."""

    def expand(a, b):
        for i in range(10):
            yield b
            yield a ^ 0xAC * i
            a, b = b.rol(5) ^ 0x9F, a
        yield a + b

    assert list(regions(rolled(with_keys(expand)).body))


@pytest.mark.parametrize(
    ("cipher", "target", "variant", "way", "flash", "cycles"),
    [
        ("speck-64-128", "cortex-m4", "small", "encrypt", 48, 380),
        ("simon-64-128", "rv32e", "small", "decrypt", 180, 1000),
        ("aes-128", "cortex-m4", "small", "encrypt", 420, 340),
        ("aes-128", "cortex-m4", "small", "decrypt", 470, 490),  # its last key is read first
        ("hight", "avr", "small", "encrypt", 130, 5200),  # a shift register makes its constants
        ("lea-128", "cortex-m4", "fast", "encrypt", 190, 490),
        ("aes-128", "cortex-m4", "constant-time", "encrypt", 5700, 2600),  # S-boxes share circuits
        ("sm4.py", "cortex-m4", "small", "decrypt", 560, 1050),
    ],
)
def test_setters_are_small(cipher, target, variant, way, flash, cycles):
    name = str(DESCRIPTIONS / cipher) if cipher.endswith(".py") else cipher
    (job,) = plan(name, target, variant, Options(only=(way,), keys="stored"))
    cost = measure_module(job.compile("p"), job.platform)[f"set_{way}_key"]
    assert cost.code_bytes + cost.table_bytes <= flash
    assert cost.cycles <= cycles
