"""Each part of the masking is broken in turn, and the leakage test must notice."""

from itertools import product

import pytest

from roundsmith import BlockCipher, Options, Table, rounds
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.nodes import Op
from roundsmith.gen.protect.masking.words import products
from roundsmith.gen.protect.masking.words.linear import MaskedSum
from roundsmith.gen.protect.masking.words.memory import SharedMemory
from roundsmith.gen.protect.masking.words.values import Masked
from roundsmith.gen.protect.masking.words.wires import Cover

BOX = Table([12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2])


def cipher(step, bits=32, words=2):
    def encrypt(block, key):
        for _ in rounds(6):
            block = step([word ^ key[0] for word in block])
        return block

    return BlockCipher(encrypt, word_bits=bits, block_words=words, key_words=2, forward_only=True)


def terms_in_the_wrong_order(monkeypatch):
    """The result is the same, but the first sum is of x with y and of the two masks."""
    order = (0, 3, 1, 2)
    terms = {op: tuple(each[at] for at in order) for op, each in products.TERMS.items()}
    monkeypatch.setattr(products, "TERMS", terms)
    monkeypatch.setattr(products, "product", lambda *of: [[*product(*of)][at] for at in order])


def operands_under_one_mask(monkeypatch):
    monkeypatch.setattr(products, "permutations", lambda colours, _: [(colours[0],) * 2])


def no_mask_changes(monkeypatch):
    monkeypatch.setattr(MaskedSum, "is_safe", True)


def each_bit_judged_alone(monkeypatch):
    monkeypatch.setattr(MaskedSum, "is_safe", property(lambda sum: all(sum.mask)))


def shares_joined_in_a_store(monkeypatch):
    sound = SharedMemory._under

    def under(memory, value, mask):
        if not isinstance(value, Masked):
            return sound(memory, value, mask)
        writer = memory._writer
        joined = writer.make(Op.XOR, value.word, memory._gates.masks.mask_of(value))
        return writer.note(writer.make(Op.XOR, joined, mask), Cover.OTHER)

    monkeypatch.setattr(SharedMemory, "_under", under)


def linear_layer(x):
    return [x[at] ^ x[at - 3].rol(16) for at in range(4)]


CONTROLS = {
    "and": (cipher(lambda x: [x[1], x[0] ^ x[0].rol(3) & x[1]]), terms_in_the_wrong_order),
    "or": (cipher(lambda x: [x[1], x[0] ^ (x[0].rol(3) | x[1])]), terms_in_the_wrong_order),
    "adder": (cipher(lambda x: [x[1], x[0] + x[1]]), operands_under_one_mask),
    "s-box": (cipher(lambda x: [BOX[cell] for cell in x], bits=4, words=4), no_mask_changes),
    "linear layer": (cipher(linear_layer, words=4), each_bit_judged_alone),
    "store": (cipher(lambda x: [x[1], x[0] & x[1]]), shares_joined_in_a_store),
}


def alarms(definition):
    options = Options(lanes=1, only=("encrypt",))
    module = plan(definition, "cortex-m3", "masked", options)[0].compile("p")
    result = assess_module(module, function="encrypt", traces=600, models=["values"])
    return {score.statistic for test in result.tests for score in test.scores if score.confirmed}


@pytest.mark.parametrize("name", CONTROLS)
def test_the_code_leaks_only_once_it_is_broken(name, monkeypatch):
    definition, spoil = CONTROLS[name]
    assert alarms(definition) == set()
    spoil(monkeypatch)
    found = alarms(definition)
    assert found == {"variance"} if spoil is each_bit_judged_alone else found
