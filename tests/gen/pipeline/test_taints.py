"""The passes keep what each value depends on, and the crossings that lower it."""

import pytest

from roundsmith import rounds
from roundsmith.gen.ir.builder import Builder
from roundsmith.gen.ir.nodes import BYTE, U32, Access, Condition, Op, Relation, Type, nodes
from roundsmith.gen.ir.taint import COPIES, PUBLIC, SECRET, Crossing
from roundsmith.gen.ir.validator import validate
from roundsmith.gen.options import SMALL, Options
from roundsmith.gen.pipeline.compiler import lower_module
from roundsmith.gen.pipeline.context import Context
from roundsmith.gen.pipeline.passes import LOWERING
from roundsmith.isa import TARGETS
from support.kernels import block_cipher, random_cipher


def branching_on_a_declassified(type, target):
    builder = Builder()
    pointer, start = builder.param(target.address, PUBLIC), builder.const(target.size, 0)
    secret = builder.load(type, pointer, start, Access(type.size, taint=SECRET | COPIES[0]))
    verdict = builder.declassify(builder.ror(secret, 3))
    low = builder.shuffle(BYTE, [(verdict, 0)])
    region = builder.open([])
    builder.store(pointer, start, low, Access(1))
    builder.close(region, [], enter=Condition(low, Relation.NE, builder.const(BYTE, 0)))
    return builder.finish()


@pytest.mark.parametrize("type", [BYTE, U32, Type(64)])
@pytest.mark.parametrize("target", TARGETS)
def test_a_crossing_survives_every_pass(target, type):
    def watch(stage):
        validate(stage.code)
        crossings = [node for node in nodes(stage.code.body) if node.op is Op.OPAQUE]
        found = {(node.reason, node.taint) for node in crossings}
        assert found == {(Crossing.DECLASSIFY, COPIES[0])}, stage.after

    variant = SMALL.overridden(Options(strict_alignment=True))
    context = Context(random_cipher(0), TARGETS[target], variant, watch)
    context.run(LOWERING, branching_on_a_declassified(type, TARGETS[target]))


def test_a_stream_ciphers_nonce_and_counter_are_public_and_its_key_is_secret():
    cipher = random_cipher(2, kind="stream", bits=32, key_words=2)
    assert [param.taint for param in cipher.forward.params] == [SECRET] * 2 + [PUBLIC] * 4


@pytest.mark.parametrize("target", TARGETS)
def test_round_keys_are_loaded_as_secrets_and_round_constants_as_public(target):
    def encrypt(block, key):
        (a, b), k = block, key[0]
        for number in rounds(20):
            k = k.ror(3) + key[1]
            a, b = b, (a + k).ror(5) ^ b ^ number**3
        return [a, b]

    variant = SMALL.overridden(Options(only=("encrypt",)))
    function = lower_module(block_cipher(encrypt), TARGETS[target], variant).functions["encrypt"]
    loads = [n for n in nodes(function.function.body) if n.op is Op.LOAD and n.access.stable]
    assert {(bool(n.access.table), n.taint) for n in loads} == {(True, PUBLIC), (False, SECRET)}
