"""Selection and pairing on AArch64: random code computes what its IR says, in few instructions."""

import random

import pytest

import roundsmith
from roundsmith import Options
from roundsmith.gen.ir.nodes import U32, U64, Op
from roundsmith.isa import TARGETS
from roundsmith.isa.arm import pairs
from support.building import DESCRIPTIONS
from support.evaluated import Body, miscompiled

TARGET = TARGETS["aarch64"]


def logic(generator):
    """Operations of both widths, with all that an instruction might absorb."""
    body, pick, below = Body(TARGET), generator.choice, generator.randrange
    words = [body.load(type, 8 * at) for at, type in enumerate((U32, U32, U64, U64))]

    def constant(type):
        run = (1 << below(1, type.bits)) - 1
        halfwords = sum(pick((0, 0xFFFF, below(1 << 16))) << by for by in range(0, 64, 16))
        return body.const(type, pick((run, run << below(type.bits), ~run, halfwords, below(4096))))

    def operand(type):
        node = pick(words[-6:])
        for _ in range(below(4)):
            shift, amount = pick((Op.ROR, Op.ROR, Op.SHL, Op.SHR)), below(1, node.type.bits)
            node = body.make(shift, node, attr=amount) if below(3) else body.invert(node)
        return body.make(Op.RESIZE, node, type=type)

    for at in range(40):
        type, op = pick((U32, U64)), pick((Op.XOR, Op.XOR, Op.AND, Op.AND, Op.OR, Op.ADD, Op.SUB))
        made = body.make(op, operand(type), pick((operand, operand, constant))(type))
        body.store(pick((made, made, body.invert(made))), 8 * at)
        words.append(made if below(2) else body.load(type, 8 * below(100)))
    return body


def traffic(generator):
    """Loads and stores of a few neighbouring words, near to and far from pointers that alias."""
    body, pick = Body(TARGET), generator.choice
    words = {type: [body.load(type, 64)] for type in (U32, U64)}
    for _ in range(150):
        type, pointer = pick((U32, U64, U64)), pick((0, 0, 0, 1))
        at = pick((0, 1024)) + type.size * generator.randrange(4)
        if generator.randrange(2):
            words[type].append(body.make(Op.ADD, body.load(type, at, pointer), words[type][-1]))
        else:
            body.store(pick(words[type][-3:]), at, pointer)
    body.store(words[U32][-1], 64)
    body.store(words[U64][-1], 72)
    return body


def wrong_seeds(make, count):
    return miscompiled([make(random.Random(seed)) for seed in range(count)])


@pytest.mark.parametrize("make", [logic, traffic])
def test_random_code_computes_what_its_ir_says(make):
    assert list(wrong_seeds(make, 40)) == []


def test_a_load_that_passes_a_store_is_noticed(monkeypatch):
    monkeypatch.setattr(pairs, "_is_stable", lambda load: True)
    assert list(wrong_seeds(traffic, 5))


def mnemonics(body):
    return [line.split()[0] for line in body.instructions()[2:-2]]  # past the frame


def delta_swap(body, x, _):
    moved = body.make(Op.XOR, x, body.make(Op.SHR, x, attr=4))
    differing = body.make(Op.AND, moved, body.const(U64, 0x0F0F0F0F0F0F0F0F))
    return body.make(Op.XOR, body.make(Op.XOR, x, differing), body.make(Op.SHL, differing, attr=4))


def field(body, x, _):
    return body.make(Op.AND, body.make(Op.SHR, x, attr=40), body.const(U64, 255))


def masked_by_not(body, x, y):
    return body.make(Op.AND, body.invert(body.make(Op.ROR, x, attr=45)), y)


@pytest.mark.parametrize(
    ("compute", "expected"),
    [
        (delta_swap, ["eor", "and", "eor", "eor"]),
        (field, ["ubfx"]),
        (masked_by_not, ["bic"]),
        (lambda body, x, y: body.invert(body.make(Op.XOR, x, y)), ["eon"]),
        (lambda body, x, y: body.make(Op.OR, x, body.const(U64, ~0x1234)), ["movn", "orr"]),
    ],
)
def test_long_words_take_the_fewest_instructions(compute, expected):
    body = Body(TARGET)
    body.store(compute(body, body.load(U64, 0), body.load(U64, 8)), 0)
    assert mnemonics(body)[1:-1] == expected


@pytest.mark.parametrize(("start", "address"), [(0, []), (1024, ["add"])])
def test_neighbours_move_in_pairs(start, address):
    body = Body(TARGET)
    words = [body.load(U64, start + 8 * at) for at in range(4)]
    for at, word in enumerate(words):
        body.store(word, 8 * at, pointer=1)
    assert mnemonics(body) == [*address, "ldp", "ldp", "stp", "stp"]


@pytest.mark.parametrize(
    ("name", "limit"), [("speck_128_128", 148), ("simon_128_128", 311), ("threefish_256", 382)]
)
def test_a_block_of_long_words_is_within_its_limit(name, limit):
    path, options = str(DESCRIPTIONS / f"{name}.py"), Options(only=("encrypt",))
    rows = roundsmith.bench(path, target="aarch64", variant="fast", options=options)
    (row,) = (each for each in rows if each.function == "encrypt")
    assert row.cycles <= min(limit, row.c_cycles)
