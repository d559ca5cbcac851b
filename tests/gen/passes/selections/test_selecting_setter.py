"""A setter with loops fills a key structure exactly as the layout says, and is the smaller."""

import random
from pathlib import Path

import pytest

from roundsmith import Options
from roundsmith.gen.abi.key_layout import KeyLayout
from roundsmith.gen.check.measure import measure_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.builder import Builder, Folding
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import BYTE, U32, U64, Kind, Op, Type, operands, regions
from roundsmith.gen.ir.validator import validate
from roundsmith.gen.options import FOR_SIZE
from roundsmith.gen.passes.selections.motion import counted_bits
from roundsmith.gen.passes.selections.picking import PickingLoop
from roundsmith.gen.passes.selections.records import arrays_in, read_slots
from roundsmith.gen.passes.selections.setter import selecting_setters
from roundsmith.gen.passes.selections.turning import turning_loops
from roundsmith.gen.passes.selections.writer import SetterSetting, SetterWriter
from roundsmith.gen.target.features import Features

DESCRIPTIONS = Path(__file__).parents[3] / "support" / "descriptions"
ADDRESS, SIZE = Type(32, kind=Kind.ADDRESS), Type(32, kind=Kind.SIZE)
LANES = Features(lane_arithmetic=True, rotates_operand_of=frozenset({Op.OR}))
UNTOUCHED = 0xEE


class Schedule:
    """A key schedule that a test writes slot by slot."""

    def __init__(self, word, key_words, order="little", features=LANES):
        self.builder, self.layout, self.word = Builder(Folding.NONE), KeyLayout(), word
        self.key = [self.builder.param(word) for _ in range(key_words)]
        self.setting = SetterSetting(
            self.key, order, ADDRESS, SIZE, features, Builder(Folding.NONE)
        )

    def store(self, value):
        self.layout.place(value, value.type.size)

    def check(self, setter):
        """Compare all of memory: the slots, the padding between them, and what follows."""
        validate(setter)
        size, order = self.word.size, self.setting.order
        key = random.Random(1).randbytes(size * len(self.key))
        words = [int.from_bytes(key[at : at + size], order) for at in range(0, len(key), size)]
        values = Interpreter().call(
            self.builder.finish([s.value for s in self.layout.slots]), words
        )
        expected = bytearray([UNTOUCHED] * (self.layout.size + 8))
        for (offset, width, _), value in zip(self.layout.slots, values, strict=True):
            expected[offset : offset + width] = value.to_bytes(width, "little")
        machine = Interpreter()
        out = machine.place(bytes([UNTOUCHED] * len(expected)))
        machine.call(setter, [out, machine.place(key)])  # the key is last, so no read passes it
        assert machine.memory[out : out + len(expected)] == expected


def random_schedule(seed):
    """Plain words, then records whose picks follow a permutation, then plain words again."""
    chance = random.Random(seed)
    word, count = chance.choice([BYTE, BYTE, Type(16), U32, U64]), chance.choice([4, 5, 8, 10])
    features = chance.choice([LANES, LANES, Features(aligned=True), Features(register=BYTE), None])
    schedule = Schedule(word, count, chance.choice(["little", "big"]), features)
    builder, op = schedule.builder, chance.choice([Op.ADD, Op.SUB, Op.XOR])
    following = chance.choice(
        [chance.sample(range(count), count), chance.choices(range(count), k=count)]
    )
    picks, type = chance.choices(range(count), k=chance.randint(1, 3)), max(word, U32)
    places = [*[(at, byte) for at in range(len(picks)) for byte in range(word.size)], "0", "any"]
    record = [
        (chance.choices(places, k=type.size), chance.choice([0, 0, 8, 9, 25]))
        for _ in range(chance.randint(1, 2))
    ]
    step, shifts = chance.choice([0, 0, 0x9E3779B9]), chance.random() < 0.2
    schedule.store(schedule.key[-1])
    for trip in range(chance.choice([4, 13])):
        terms = []
        for pick in picks:
            picked = builder.unary(Op.SHR, schedule.key[pick], 3) if shifts else schedule.key[pick]
            terms.append(
                builder.binary(op, picked, trip * step if step else chance.getrandbits(64))
            )
        known = {"0": None, "any": (builder.const(BYTE, chance.getrandbits(8)), 0)}
        for parts, rotation in record:
            data = [known[p] if p in known else (terms[p[0]], p[1]) for p in parts]
            schedule.store(builder.ror(builder.shuffle(type, data), rotation))
        picks = [following[pick] for pick in picks]
    schedule.store(builder.binary(Op.XOR, *schedule.key[:2]))  # no selection: it has two words
    for each in schedule.key:
        schedule.store(each)
    return schedule


def every_loop(schedule):
    """Each setter with one loop, whether or not the search would take it."""
    slots, setting = read_slots(schedule.layout, schedule.key), schedule.setting
    for span, array in list(arrays_in(slots))[:3]:
        turning = turning_loops(array, setting.lanes) if setting.in_words else ()
        for loop in (PickingLoop(array, setting.word), *turning):
            writer = SetterWriter(setting)
            writer.fill(slots[: span.start])
            loop.write(writer)
            writer.fill(slots[span.stop :])
            yield type(loop).__name__, writer.finish()


@pytest.mark.parametrize("seeds", [40, pytest.param(400, marks=pytest.mark.exhaustive)])
def test_every_loop_fills_a_random_layout(seeds):
    kinds = set()
    for schedule in map(random_schedule, range(seeds)):
        for kind, setter in every_loop(schedule):
            schedule.check(setter)
            kinds.add(kind)
        for setter in selecting_setters(schedule.layout, schedule.setting, FOR_SIZE):
            schedule.check(setter)
    assert kinds == {"PickingLoop", "TurningLoop"}


def test_a_loop_that_does_not_advance_is_noticed():
    schedule = random_schedule(0)
    _, setter = next(every_loop(schedule))
    (loop,) = regions(setter.body)
    loop.nexts[-1] = loop.params[-1]
    with pytest.raises(AssertionError):
        schedule.check(setter)


@pytest.mark.parametrize(
    "rule",
    [
        lambda t: (t - t // 16) & 7 | t & 8,
        lambda t: (t // 16 - t) & 7 | ~t & 8,
        lambda t: 32 + 4 * (3 * t % 8),
        lambda t: t // 4 % 4,
    ],
)
def test_counters_give_the_offsets(rule):
    offsets = list(map(rule, range(128)))
    counters = counted_bits(offsets)
    fixed = offsets[0] & ~sum(each.mask for each in counters)
    assert offsets == [
        fixed
        + sum((start + t * step) % 256 >> shift & mask for start, step, shift, mask in counters)
        for t in range(128)
    ]


def test_offsets_with_no_rule_have_no_counter():
    assert counted_bits(random.Random(0).choices(range(16), k=64)) is None


@pytest.mark.parametrize("features", [LANES, Features(register=BYTE)])
def test_a_key_that_turns_needs_no_table_but_its_constants(features):
    schedule, chance = Schedule(BYTE, 8, features=features), random.Random(0)
    builder = schedule.builder
    for trip in range(12):
        picked = (schedule.key[(at - trip) % 8] for at in range(8))
        sums = [builder.binary(Op.ADD, each, chance.getrandbits(8)) for each in picked]
        for pair in zip(sums[::2], sums[1::2], strict=True):
            parts = [(pair[0], 0), None, (pair[1], 0), None]
            for value in [builder.shuffle(U32, parts)] if features is LANES else pair:
                schedule.store(value)
    (setter,) = selecting_setters(schedule.layout, schedule.setting, FOR_SIZE)
    schedule.check(setter)
    tables = {leaf for leaf in operands(setter.body) if leaf.op is Op.EARLY}
    assert sum(len(leaf.rows) * leaf.type.size for leaf in tables) == 12 * 8


def test_a_chained_schedule_is_left_alone():
    schedule = Schedule(U32, 2)
    a, b = schedule.key
    for _ in range(20):
        a, b = b, schedule.builder.binary(Op.ADD, a, b)
        schedule.store(b)
    assert selecting_setters(schedule.layout, schedule.setting, FOR_SIZE) == []


@pytest.mark.parametrize(
    ("cipher", "target", "variant", "flash"),
    [
        ("xtea.py", "cortex-m4", "small", 80),  # it counts its constants, and its offsets
        ("xtea.py", "avr", "small", 160),
        ("midori_128.py", "cortex-m4", "small", 420),
        ("skinny_128_128.py", "cortex-m4", "small", 310),
        ("hight", "cortex-m4", "bitsliced", 650),  # a slot for each bit
    ],
)
def test_schedules_that_select_have_small_setters(cipher, target, variant, flash):
    name = str(DESCRIPTIONS / cipher) if cipher.endswith(".py") else cipher
    (job,) = plan(name, target, variant, Options(only=("encrypt",)))
    cost = measure_module(job.compile("p"), job.platform)["set_encrypt_key"]
    assert cost.code_bytes + cost.table_bytes <= flash
