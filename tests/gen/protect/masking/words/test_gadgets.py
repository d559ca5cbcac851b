"""The gadgets and the adders: right on all words, and safe under every mask of narrow ones."""

import operator
import random
from itertools import product

import numpy as np
import pytest

from roundsmith.gen.ir.builder import Builder, Folding
from roundsmith.gen.ir.nodes import U32, LaneSum, Op, nodes
from roundsmith.gen.ir.taint import SHARES
from roundsmith.gen.protect.masking.words import adders, products
from roundsmith.gen.protect.masking.words.gates import MaskedGates
from roundsmith.gen.protect.masking.words.palette import Palette
from roundsmith.gen.protect.masking.words.wires import WireWriter
from support.random_descriptions import edge_value
from support.word_programs import SIZE, Secrets, WordProgram

BITS = 4  # the low bits of a sum or a product depend on no higher ones
NARROW = 2**BITS - 1
ON_ARRAYS = {Op.XOR: operator.xor, Op.AND: operator.and_, Op.OR: operator.or_}
GADGETS = {
    "and": (lambda g, a, b: g.product(Op.AND, a, b), operator.and_),
    "or": (lambda g, a, b: g.product(Op.OR, a, b), operator.or_),
    "xor": (lambda g, a, b: g.xor(a, b), operator.xor),
    "square": (lambda g, a, b: g.product(Op.AND, a, a), lambda a, b: a),
    "own shift": (
        lambda g, a, b: g.product(Op.OR, a, g.linear(Op.SHL, a, 1)),
        lambda a, b: a | a << 1,
    ),
    "two shifts": (
        lambda g, a, b: g.product(Op.AND, g.linear(Op.SHL, a, 1), g.linear(Op.SHL, b, 2)),
        lambda a, b: a << 1 & b << 2,
    ),
    "shifted, then inverted": (
        lambda g, a, b: g.product(Op.AND, a, g.xor(g.linear(Op.SHL, b, 2), g.constant(-1))),
        lambda a, b: a & ~(b << 2),
    ),
    "cut": (
        lambda g, a, b: g.product(Op.OR, g.linear(Op.AND, a, 6), g.linear(Op.AND, b, 3)),
        lambda a, b: a & 6 | b & 3,
    ),
    "sum": (lambda g, a, b: adders.add(g, a, b, BITS - 1, U32.bits), operator.add),
}


def on_every_input(write, colours):
    """The secrets, the result and every word, as arrays over the secrets and the random words."""
    builder = Builder(Folding.NONE)
    writer, params = WireWriter(builder), [builder.param(U32, SHARES[0]) for _ in range(4)]
    gates = MaskedGates(writer, Palette(writer, params[:2]))
    given = [
        gates.masks.new(word, gates.palette.colours[colour])
        for word, colour in zip(params[2:], colours, strict=True)
    ]
    result = write(gates, *given)
    mask = gates.masks.mask_of(result)
    a, b, r, s = np.indices((2**BITS,) * 4).reshape(4, 4**BITS, 4**BITS)
    shares = (secret ^ (r, s, r ^ s)[at] for secret, at in zip((a, b), colours, strict=True))
    words = dict(zip(params, (r, s, *shares), strict=True))
    for node in nodes(builder.finish().body):
        args = [arg.value if arg.op is Op.CONST else words[arg] for arg in node.args]
        made = args[0] << node.amount if node.op is Op.SHL else ON_ARRAYS[node.op](*args)
        words[node] = made & NARROW
    return a, b, words[result.word] ^ words[mask], list(words.values())


def has_one_distribution(word):
    ordered = np.sort(word.astype(np.uint8), axis=1, kind="stable")
    return (ordered == ordered[0]).all()


@pytest.mark.parametrize("colours", [(0, 1), (0, 0), (2, 1)], ids=str)
@pytest.mark.parametrize("name", GADGETS)
def test_each_word_has_one_distribution_for_all_secrets(name, colours):
    write, meaning = GADGETS[name]
    a, b, result, words = on_every_input(write, colours)
    assert (result == meaning(a, b) & NARROW).all()
    assert all(map(has_one_distribution, words))


@pytest.mark.parametrize("name", ["and", "or", "sum"])
def test_a_gadget_whose_operands_share_a_mask_is_right_but_unsafe(name, monkeypatch):
    monkeypatch.setattr(products, "permutations", lambda colours, _: [(colours[0],) * 2])
    write, meaning = GADGETS[name]
    a, b, result, words = on_every_input(write, (0, 1))
    assert (result == meaning(a, b) & NARROW).all()
    assert not all(map(has_one_distribution, words))


@pytest.mark.parametrize("bits", [8, 16, 32, 64])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_masked_sum_is_pythons(bits, sign):
    program, generator = WordProgram(), random.Random(bits)
    a, b = ([program.load(base, at) for at in (0, 4)] for base in (program.key, program.input))
    if bits == 64:
        sums = program.long_sum(Op.WIDE_ADD if sign > 0 else Op.WIDE_SUB, *a, *b)
    elif bits == 32:
        sums = [program.op(Op.ADD if sign > 0 else Op.SUB, x, y) for x, y in zip(a, b, strict=True)]
    else:
        op = Op.LANE_ADD if sign > 0 else Op.LANE_SUB
        sums = [program.op(op, x, y, attr=LaneSum(bits)) for x, y in zip(a, b, strict=True)]
    for at, word in enumerate(sums):
        program.store(program.output, word, 4 * at)

    def packed(lanes):
        return b"".join((x % 2**bits).to_bytes(bits // 8, "little") for x in lanes).ljust(
            SIZE, b"\0"
        )

    for seed in range(60):
        x, y = ([edge_value(generator, bits) for _ in range(64 // bits)] for _ in range(2))
        _, output = program.masked_result(Secrets(packed(x), bytes(SIZE), packed(y)), seed)
        assert output == packed(p + sign * q for p, q in zip(x, y, strict=True))


def test_the_reach_of_a_carry_is_that_of_the_worst_operands():
    def travelled(a, b, to):
        """The carry into that bit began at the highest place below it where both have a one."""
        has_carry = (a + b ^ a ^ b) >> to & 1
        return to + 1 - (a & b & 2**to - 1).bit_length() if has_carry else 0

    for a_ones, b_ones, to in product(range(16), range(16), range(6)):
        operands = product(
            *([x for x in range(16) if x | ones == ones] for ones in (a_ones, b_ones))
        )
        worst = max(travelled(a, b, to) for a, b in operands)
        assert adders.carry_reach(a_ones, b_ones, 1 << to, U32.bits) == worst
    assert adders.carry_reach(U32.mask, U32.mask, U32.mask, 8) == 7


def test_a_sum_of_which_one_byte_is_used_is_shorter_and_right():
    def stored(size):
        program = WordProgram()
        total = program.op(Op.ADD, program.load(program.key), program.load(program.input))
        program.store(program.output, total, size=size)
        return program

    assert len(stored(1).masked.body) < 0.8 * len(stored(4).masked.body)
    _, output = stored(1).masked_result(Secrets(b"\x7f" * SIZE, bytes(SIZE), b"\x01" * SIZE))
    assert output[0] == 0x80
