"""The algebra finds the equalities that compilers make, and never one that is false."""

import itertools
import random

import pytest

from roundsmith.gen.check.prove import deciding
from roundsmith.gen.check.prove.algebra import Algebra
from roundsmith.gen.check.prove.bits.forms import ONE, SAMPLES, upright
from roundsmith.gen.check.prove.few_inputs import FewInputs
from roundsmith.gen.check.prove.integers.stated import StatedWords
from roundsmith.gen.check.prove.truth_tables import variable
from roundsmith.gen.check.prove.windows import Window
from roundsmith.gen.symbolic import terms as t
from support.random_terms import BITS, random_terms


def new_algebra():
    return Algebra(b"seed", lambda: None)


def words(count, bits=32):
    return [t.unknown("word", at, bits, t.InputKind.SECRET) for at in range(count)]


def is_proved(found, wanted, bits=32):
    algebra = new_algebra()
    algebra.describe([wanted])
    return algebra.mismatch([found], [wanted], bits) is None


@pytest.mark.parametrize("seed", range(12))
def test_two_bits_are_shown_equal_just_when_their_truth_tables_are(seed, monkeypatch):
    """The samples are kept out of it, and every other seed asks the solver."""
    monkeypatch.setattr(deciding, "_MOST_TABULATED", 14 * (seed % 2))
    monkeypatch.setattr(deciding, "_TRIALS", 1)
    # A product that is stated as an integer has no gates for a window to open.
    monkeypatch.setattr(StatedWords, "product", lambda self, a, b, width, by_gates: by_gates(width))
    generator, algebra = random.Random(seed), new_algebra()
    described = random_terms(generator, 8)
    algebra.describe(described)
    tables = {}
    for term, values in random_terms(generator, 12, described).items():
        for at, form in enumerate(algebra.blaster.bits(term, BITS)):
            table = bytes((value >> at ^ form) & 1 for value in values)
            assert tables.setdefault(upright(form), table) == table
    algebra.derivations.catch_up()
    pairs = list(itertools.combinations(tables, 2))
    pairs.sort(key=lambda pair: ((pair[0] ^ pair[1]) & ONE).bit_count())
    for a, b in pairs[:12]:
        assert Window(algebra.derivations).shows_equal(a, b) == (tables[a] == tables[b])
        assert FewInputs(algebra.derivations, list).shows_equal(a, b) == (tables[a] == tables[b])


@pytest.mark.parametrize("bits", [8, 32])
def test_sums_may_be_regrouped(bits):
    a, b, c = words(3, bits)
    wanted = t.add(t.subtract(a, b, bits), c, bits)
    assert is_proved(t.add(a, t.subtract(c, b, bits), bits), wanted, bits)
    assert not is_proved(t.add(a, t.subtract(b, c, bits), bits), wanted, bits)


def test_a_difference_for_one_value_in_four_billion_is_not_overlooked():
    a, b = words(2)
    wanted = t.add(a, b, 32)
    assert not is_proved(t.xor(wanted, t.is_zero(t.xor(wanted, 0xDEADBEEF))), wanted)


def test_a_circuit_for_a_table_needs_no_stray():
    [index], algebra = words(1, 3), new_algebra()
    a, b, c = t.split(index, 1, 3)
    circuit = t.join(1, t.and_(t.or_(a, b), t.xor(c, t.and_(a, b))), t.xor(a, t.and_(b, c)))
    values = tuple(t.substitute([circuit], {index: at})[0] for at in range(8))
    wanted = t.lookup(t.entries(values), index)
    algebra.describe([wanted])
    assert algebra.mismatch([circuit], [wanted], 2) is None
    assert algebra.forms.strays == 0


def test_a_constant_is_found_only_if_it_is_one():
    a, b = words(2)
    algebra = new_algebra()
    algebra.describe([])
    assert algebra.constant(t.subtract(t.add(t.add(a, 5, 32), b, 32), t.add(b, a, 32), 32)) == 5
    assert algebra.constant(t.is_zero(t.xor(a, b))) is None


def test_a_bit_that_comes_with_leading_zeros_is_spread_as_one():
    [a] = words(1)
    bit = t.field(t.and_(a, 0x100100), 8, 8)
    assert is_proved(t.spread(bit, 32), t.subtract(0, bit, 32))
    assert not is_proved(t.spread(bit, 32), t.join(8, *[bit] * 4))


def test_a_circuit_finds_its_cell_behind_one_that_is_crowded():
    """A counter's known byte sends one byte of the key through a table in many ways."""
    table = t.entries(tuple(random.Random(1).sample(range(256), 256)))
    gate = t.entries(tuple(at & at >> 1 & at >> 2 & 1 for at in range(256)))
    key, other = words(2, 8)
    algebra = new_algebra()
    for count in range(24):
        index = t.xor(t.lookup(table, t.xor(key, count)), other)
        wanted = t.lookup(gate, index)
        algebra.describe([wanted, t.lookup(table, index)])
        low, middle, high = t.split(index, 1, 3)
        found = t.and_(t.and_(t.xor(t.xor(low, middle), 1), low), high)
        assert algebra.mismatch([found], [wanted], 1) is None
    assert not algebra.forms.strays


def bitwise_terms(generator, known, count):
    """ANDs and ORs of sums that often share an operand. Each has its truth table."""
    found = dict(known)
    for _ in range(count):
        (a, x), (b, y), (c, z) = generator.choices([*found.items(), (1, 0xFFFF)], k=3)
        b, y = t.xor(b, c), y ^ z
        term, table = generator.choice([(t.and_(a, b), x & y), (t.or_(a, b), x | y)])
        found |= {b: y, term: table}
    return found


@pytest.mark.parametrize("seed", range(20))
def test_products_that_are_factored_keep_their_truth_tables(seed):
    generator, algebra = random.Random(seed), new_algebra()
    inputs = {bit: variable(at, 4) for at, bit in enumerate(words(4, 1))}
    described = bitwise_terms(generator, inputs, 6)
    algebra.describe(described)
    coded = bitwise_terms(generator, described, 30)
    forms = [algebra.blaster.bits(term, 1)[0] for term in inputs]
    rows = [sum((x >> n & 1) << at for at, x in enumerate(forms)) for n in range(SAMPLES)]
    for term, table in coded.items():
        [form] = algebra.blaster.bits(term, 1)
        assert form & ONE == sum((table >> row & 1) << n for n, row in enumerate(rows))


def test_a_product_that_is_a_sum_of_known_ones_needs_no_stray():
    (s, x, y), algebra = words(3), new_algebra()
    wanted = t.xor(t.and_(t.not_(s, 32), x), t.or_(s, y))
    algebra.describe([wanted])
    inner = t.and_(s, t.xor(x, y))
    found = t.xor(t.and_(s, t.not_(inner, 32)), t.xor(x, y))
    assert algebra.mismatch([found], [wanted], 32) is None
    assert algebra.forms.strays == 0


def rotated(a, amount, sign, bits):
    return t.moved_by(a, amount, lambda a, by: t.rotate_right(a, sign * by, bits))


@pytest.mark.parametrize("bits", [8, 32])
def test_a_rotation_by_a_secret_may_go_the_other_way_round(bits, monkeypatch):
    monkeypatch.setattr(Window, "shows_equal", lambda *_: False)
    a, b = words(2, bits)
    wanted, back = rotated(t.xor(a, b), b, -1, bits), t.subtract(0, b, bits)
    assert is_proved(rotated(t.xor(a, b), back, 1, bits), wanted, bits)
    for amount in range(0, bits, 7):  # and not if it is wrong for one word at one amount
        is_hit = t.and_(t.is_zero(t.xor(a, 5)), t.is_zero(t.xor(t.and_(b, bits - 1), amount)))
        assert not is_proved(rotated(t.xor(t.xor(a, b), is_hit), back, 1, bits), wanted, bits)


@pytest.mark.parametrize("seed", [0, 1])
def test_circuits_for_tables_may_share_most_of_their_inputs(seed):
    """As they do in the early rounds of blocks that differ only in a counter."""

    def circuit(bits):
        generator, x = random.Random(seed), list(bits)
        for _ in range(7):
            i, j, k = generator.sample(range(4), 3)
            x[i] = t.xor(x[i], generator.choice((t.and_, t.or_))(x[j], x[k]))
            i, j = generator.sample(range(4), 2)
            x[i] = t.xor(x[i], x[j])
        return x

    table = t.entries(tuple(t.join(1, *circuit(t.split(at, 1, 4))) for at in range(16)))

    def looked_up(bits):
        return t.split(t.lookup(table, t.join(1, *bits)), 1, 4)

    def blocks(substitute):
        key, nonce = words(2, 64)
        for counter in (1, 2, 3):
            state = t.xor(t.and_(nonce, t.mask(56) << 8), counter)
            for turn in range(5):
                x = t.split(t.xor(state, t.rotate_right(key, 7 * turn, 64)), 1, 64)
                y = [bit for at in range(0, 64, 4) for bit in substitute(x[at : at + 4])]
                state = t.join(1, *(y[4 * at % 63] for at in range(63)), y[63])
            yield state

    assert is_proved(t.join(64, *blocks(circuit)), t.join(64, *blocks(looked_up)), 192)


def test_a_needless_gate_of_the_description_makes_no_atom():
    (a, b, c), algebra = words(3), new_algebra()
    wanted = t.add(t.and_(t.xor(a, b), t.not_(t.and_(b, t.not_(a, 32)), 32)), c, 32)
    algebra.describe([wanted])
    assert algebra.mismatch([t.add(t.and_(a, t.not_(b, 32)), c, 32)], [wanted], 32) is None
    assert algebra.forms.strays == 0
    assert algebra.mismatch([t.add(t.and_(b, t.not_(a, 32)), c, 32)], [wanted], 32)


@pytest.mark.parametrize("is_right", [True, False])
def test_a_circuit_for_a_look_up_may_share_a_gate_with_a_described_sum(is_right):
    """The carry out of the index's two lowest bits is also a part of the table's first column."""
    index, algebra = t.field(words(1)[0], 0, 4), new_algebra()
    a, b, c, d = t.split(index, 1, 4)
    table = t.entries(tuple((n & 3 == 3) ^ (n >> 2 == 3) | (n >> 2 == 3) << 1 for n in range(16)))
    wanted = t.field(t.lookup(table, index), 0, 1)
    algebra.describe([t.add(index, 5, 4), wanted])
    found = t.xor(t.and_(a, b), t.and_(c, d))
    if not is_right:
        found = t.xor(found, t.is_zero(words(1)[0]))
    assert (algebra.blaster.bits(found, 1) == algebra.blaster.bits(wanted, 1)) == is_right


PRESENT_BOX = (12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2)


def read_by_rotating(box, index):
    low, high = t.join(4, *box[:8]), t.join(4, *box[8:])
    word = t.xor(t.and_(t.spread(t.field(index, 3, 1), 32), low ^ high), low)
    return t.field(rotated(word, t.shift_left(index, 2), 1, 32), 0, 4)


@pytest.mark.parametrize("turn", [19, 61])
def test_an_index_may_hold_several_bits_of_an_earlier_result(turn):
    """As it does where a key schedule rotates its register, and substitutes one nibble."""

    def cipher(substitute):
        key, state = words(1, 80)[0], words(2, 8)[1]
        for count in range(31):
            nibble, *rest = t.split(t.rotate_right(key, turn, 80), 4, 20)
            key = t.xor(t.join(4, substitute(nibble), *rest), 2 * count)
            nibbles = t.split(t.xor(state, t.field(key, 0, 8)), 4, 2)
            state = t.rotate_right(t.join(4, *map(substitute, nibbles)), 2, 8)
        return state

    wanted = cipher(lambda index: t.lookup(t.entries(PRESENT_BOX), index))
    assert is_proved(cipher(lambda index: read_by_rotating(PRESENT_BOX, index)), wanted, 8)
    wrong = (*PRESENT_BOX[:-1], 3)
    assert not is_proved(cipher(lambda index: read_by_rotating(wrong, index)), wanted, 8)


def test_little_is_spent_on_two_rare_bits_that_are_unrelated(monkeypatch):
    opened, open_root = [], Window._open_root
    monkeypatch.setattr(Window, "_open_root", lambda *a: opened.append(a) or open_root(*a))
    (a, b, c), algebra = words(3), new_algebra()
    algebra.describe([t.total(c, 0xFFFFFFFF)])  # whose high carries are nearly always set
    for _ in range(20):
        a = t.add(t.rotate_right(a, 8, 32), b, 32)
        b = t.xor(t.rotate_right(b, 29, 32), a)
    algebra.describe([b])
    bit = t.field(b, 31, 1)
    algebra.blaster.blast([t.xor(bit, t.and_(bit, t.xor(t.is_zero(a), 1)))])
    assert 0 < len(opened) < 100


def test_the_low_bits_of_a_product_can_be_opened():
    [a] = words(1)
    product, algebra = t.product(a, 0x3B843227, 32), new_algebra()  # 7 is -1 modulo 8
    algebra.describe([product])
    negated = t.subtract(0, a, 32)
    assert algebra.mismatch([t.field(negated, 0, 3)], [t.field(product, 0, 3)], 3) is None
    assert algebra.mismatch([t.field(negated, 0, 4)], [t.field(product, 0, 4)], 4)


@pytest.mark.parametrize("is_constant", [False, True])
def test_an_amount_may_have_been_negated_before_the_word_was_made(is_constant, monkeypatch):
    monkeypatch.setattr(Window, "shows_equal", lambda *_: False)
    (a, amount), algebra = words(2, 8), new_algebra()
    back = t.subtract(0, amount, 8)
    word = 0x35 if is_constant else t.add(a, back, 8)
    algebra.describe([back, wanted := rotated(word, t.and_(amount, 7), -1, 8)])
    assert algebra.mismatch([rotated(word, t.and_(back, 7), 1, 8)], [wanted], 8) is None
    assert algebra.mismatch([rotated(word, t.and_(back, 3), 1, 8)], [wanted], 8)


def test_many_sums_that_only_look_alike_hide_no_later_match(monkeypatch):
    """Negating an amount leaves high bits that look like its own, as in each step of RC6."""
    monkeypatch.setattr(Window, "shows_equal", lambda *_: False)
    key, *others = words(9, 64)
    found = wanted = t.field(key, 0, 8)
    for other in others:
        amount = t.add(key, other, 64)
        wanted = rotated(t.xor(wanted, 1), t.and_(amount, 7), -1, 8)
        found = rotated(t.xor(found, 1), t.and_(t.subtract(0, amount, 64), 7), 1, 8)
    assert is_proved(found, wanted, 8)
