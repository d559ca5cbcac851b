"""Whole ciphers, with any table: masked, they are right, and no word leaks.

Short ones are judged exactly, on their IR. The assembled code of all gets the t-test.
"""

import random

import pytest

from roundsmith import BlockCipher, Options, Table, rounds
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.ir.nodes import Op, nodes
from roundsmith.gen.pipeline.compiler import lower_module
from roundsmith.isa import TARGETS
from roundsmith.kernels import CIPHERS
from support.building import DESCRIPTIONS
from support.distributions import Coins, leaking_nodes, machine, observe, start_afresh
from support.random_descriptions import FIRST_ON_BITS, FIRST_WITH_PRODUCTS, random_source

TARGET, WORDS_ONLY = "cortex-m4", Options(lanes=1)
LONG = pytest.mark.exhaustive


def chi(x):
    return [x[i] ^ (~x[(i + 1) % 5] & x[(i + 2) % 5]) for i in range(5)]


def values_of(circuit, bits):
    cells = ([n >> at & 1 for at in range(bits)] for n in range(2**bits))
    return [sum(bit % 2 << at for at, bit in enumerate(circuit(cell))) for cell in cells]


def any_values(count, bits):
    generator = random.Random(count)
    return [generator.getrandbits(bits) for _ in range(count)]


def shuffled(count):
    return random.Random(count).sample(range(count), count)


def feistel(function, bits, words=2):
    """The function serves in the rounds and in the key schedule, and is told the round."""

    def encrypt(x, k):
        for i in rounds(2):
            x = [*x[1:], x[0] ^ function(x[1] ^ k[0], i)]
            k = [*k[1:], k[0] ^ function(k[1], i)]
        return x

    return BlockCipher(encrypt, word_bits=bits, block_words=words, key_words=words)


def looking_up(table, bits, words=2):
    return feistel(lambda x, _: table[x], bits, words)


def network(table, bits, words):
    def encrypt(x, k):
        for _ in rounds(2):
            x = [table[cell ^ key] for cell, key in zip(x, k, strict=True)]
            x = [*x[1:], x[0] ^ x[1].rol(1)]
        return x

    return BlockCipher(encrypt, word_bits=bits, block_words=words, key_words=words)


CONSTANTS, WIDE = (Table(any_values(count, 32), bits=32) for count in (4, 256))
SHORT = {
    "4 bits, no bijection": looking_up(Table(any_values(16, 4)), 4),
    "by the round": feistel(lambda x, i: x.rol(i) & CONSTANTS[i] | x >> 3, 32),
}
LONGER = {
    "4 bits, inverted": network(Table(shuffled(16)), 4, 4),
    "5 bits, searched": looking_up(Table(shuffled(32)), 5, 8),
    "5 bits, with a circuit": network(Table(values_of(chi, 5), circuit=chi), 5, 8),
    "one value": looking_up(Table([5] * 16), 4),
    "sums of 8 bits": feistel(lambda x, _: x + x.rol(3), 8),
    "sums of 24 bits": feistel(lambda x, _: x - x.rol(3), 24),
    "sums of 64 bits": feistel(lambda x, _: x + x.rol(3), 64),
    "a product": feistel(lambda x, _: x * (x >> 3), 8),
    "a secret rotation": feistel(lambda x, _: x.rol(x >> 3), 32),
}
LONGEST = {
    "8 bits, no bijection": looking_up(Table(any_values(256, 8)), 8),
    "8 bits to 32, scanned": feistel(lambda x, _: WIDE[x >> 24], 32),
}
SEEDS = [start + n for start in (0, FIRST_ON_BITS, FIRST_WITH_PRODUCTS) for n in range(12)]
FILES = ["present_80", "skinny_128_128", "speck_48_96", "speck_128_128", "rc6", "xoodoo", "sm4"]


def named(usual, long):
    return [
        pytest.param(each, id=name, marks=() if name in usual else LONG)
        for name, each in (usual | long).items()
    ]


def check_assembled(cipher):
    module = plan(cipher, TARGET, "masked", WORDS_ONLY)[0].compile("p")
    assert verify_module(module, quick=True) > 0
    names = ("encrypt", "decrypt", "xor", "permute", "inverse", "set_encrypt_key_shares")
    tested = [name for name in names if name in module.functions]
    assert tested
    for name in tested:
        result = assess_module(module, function=name, traces=200, models=["values"])
        assert result.leaking_models == (), name


def lowered(definition, options):
    variant = plan(definition, TARGET, "masked", options)[0].asked_variant
    return lower_module(trace(definition, "sample"), TARGETS[TARGET], variant)


def exact_leaks(graph, is_key_set_once):
    """Of the setter and a whole batch; or of the batch alone, for inputs under one shared key."""
    functions = {name: each.function for name, each in graph.functions.items()}
    cipher, (layout,) = graph.context.cipher, graph.layouts.values()
    sizes = cipher.key_bytes, cipher.block_bytes * graph.batch_blocks
    secrets = [[bytes(size) for size in sizes], [random.Random(1).randbytes(n) for n in sizes]]

    def run(secret, coins):
        key, text = (secrets[1][0], secret[1]) if is_key_set_once else secret
        interpreter = machine(Coins("once") if is_key_set_once else coins, functions)
        k, key, text = map(interpreter.place, (bytes(layout.size), key, text))
        interpreter.call(functions["set_encrypt_key"], [k, key])
        if is_key_set_once:
            start_afresh(interpreter, coins)
        interpreter.call(functions["encrypt_blocks"], [k, text, text, graph.batch_blocks])
        return interpreter

    return leaking_nodes(observe(run, secrets))


@pytest.mark.parametrize("definition", named(SHORT, LONGER))
def test_no_word_of_the_setter_or_the_rounds_has_a_distribution_that_moves(definition):
    graph = lowered(definition, Options(lanes=1, only=("encrypt_blocks",)))
    assert exact_leaks(graph, is_key_set_once=False) == []
    assert exact_leaks(graph, is_key_set_once=True) == []


@pytest.mark.parametrize("definition", named(SHORT, LONGER | LONGEST))
def test_a_users_cipher_is_right_both_ways_and_passes_the_t_test(definition):
    check_assembled(definition)


@LONG
@pytest.mark.parametrize("name", [*CIPHERS, *FILES])
def test_a_known_cipher_is_right_and_passes_the_t_test(name):
    check_assembled(name if name in CIPHERS else DESCRIPTIONS / f"{name}.py")


@LONG
@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_description_is_right_and_passes_the_t_test(seed, tmp_path):
    (path := tmp_path / "sample.py").write_text(random_source(seed, rounds=2))
    check_assembled(path)


def test_a_routine_has_a_form_for_each_way_in_which_it_is_given_shares():
    options = Options(lanes=1, prefer="size", only=("encrypt",))
    functions = lowered(SHORT["by the round"], options).functions
    copies = [each for name, each in functions.items() if name.startswith("copy_bytes")]
    added = {tuple(p.name for p in each.signature.parameters[3:]) for each in copies}
    assert added == {("out_apart",), ("in_apart",)}
    for caller in functions.values():
        for call in nodes(caller.function.body):
            if call.op is Op.CALL and call.callee in functions:
                assert len(call.args) == len(functions[call.callee].function.params)
