"""Words on their way through memory, whose masks outlast a store and, in a key, a call."""

import pytest

from roundsmith.gen.errors import CheckError
from roundsmith.gen.ir.nodes import U32, Access, Op, nodes
from roundsmith.gen.ir.taint import PUBLIC
from roundsmith.gen.protect.masking.words import gates
from support.distributions import Coins, leaking_nodes, observe
from support.word_programs import WordProgram, some_secrets


def old_with_new(p):
    """Both values of one place have its mask."""
    old = p.load(p.state)
    p.store(p.state, p.load(p.input))
    p.store(p.state, p.op(Op.XOR, old, p.load(p.state)), 4)


def old_with_new_in_a_loop(p):
    old = p.load(p.state)

    def trip():
        p.store(p.state, p.op(Op.XOR, old, p.op(Op.XOR, p.load(p.state), p.load(p.key))))
        return []

    p.repeat(2, [], trip)


def key_with_input(p):
    """A routine that moves bytes is not told that they are a key's."""
    p.store(p.state, p.op(Op.ROR, p.op(Op.XOR, p.load(p.key), p.load(p.input)), attr=3))


def byte_with_input(p):
    """The byte's mask cannot hide a word."""
    p.store(p.state, p.op(Op.REVERSE, p.op(Op.XOR, p.load(p.state, size=1), p.load(p.input))))


def byte_of_a_word(p):
    p.store(p.state, p.op(Op.AND, p.load(p.key), p.load(p.input)), size=1)
    p.store(p.state, p.load(p.input, 4), 2, size=2)


def unwritten_buffer(p):
    """An idle block of a batch is enciphered in place, though nothing was put there."""
    p.store(p.buffer, p.op(Op.XOR, p.load(p.buffer), p.load(p.key, stable=True)))


def swapped_in_a_loop(p):
    """Each carried word must come back under the mask with which it began."""
    words = [p.load(p.state, at) for at in range(0, 16, 4)]
    ends = p.repeat(
        2, words, lambda a, b, c, d: [b, c, p.op(Op.XOR, a, d), p.op(Op.SHR, a, attr=9)]
    )
    p.store(p.output, p.op(Op.XOR, ends[2], ends[3]))


@pytest.mark.parametrize(
    "write",
    [
        *(old_with_new, old_with_new_in_a_loop, key_with_input, byte_with_input),
        *(byte_of_a_word, unwritten_buffer, swapped_in_a_loop),
    ],
)
def test_no_word_leaks(write):
    write(program := WordProgram())
    program.check()


@pytest.mark.parametrize("write", [old_with_new, old_with_new_in_a_loop])
def test_a_word_leaks_if_stores_are_overlooked(write, monkeypatch):
    monkeypatch.setattr(gates, "are_coeval", lambda *_: True)
    write(program := WordProgram())
    assert leaking_nodes(program.observed(is_key_set_once=True))


def test_only_the_verdict_of_a_comparison_is_joined():
    p = WordProgram()
    difference = p.op(Op.XOR, p.load(p.state), p.load(p.input))
    for span in (16, 8, 4, 2, 1):
        difference = p.op(Op.OR, difference, p.op(Op.SHR, difference, attr=span))
    p.store(p.output, p.builder.declassify(p.op(Op.AND, difference, 1)))
    observed = p.observed()
    joined, *rest = leaking_nodes(observed)
    assert [node.op for node in rest] == [Op.OPAQUE]
    verdicts = observed.words[..., observed.nodes.index(joined)]
    assert [set(each) for each in verdicts] == [{0}, {0}, {1}]


def test_a_copy_needs_no_random_bytes():
    p = WordProgram()
    p.store(p.state, p.op(Op.XOR, p.load(p.key), p.load(p.input)))
    assert Op.CALL not in {node.op for node in nodes(p.masked.body)}


def test_a_secret_address_is_never_let_through():
    p = WordProgram()
    p.store(p.output, p.builder.load(U32, p.input, p.load(p.key), Access(4)))
    with pytest.raises(CheckError, match="a secret is used as if public"):
        p.check()


@pytest.mark.parametrize("op", [Op.XOR, Op.AND, Op.OR, Op.ROR_BY])
def test_no_word_joins_a_share_of_a_key_with_a_word_that_the_caller_varies(op):
    """Averaging over nonces would give that share, which is the same in every call."""
    p, secrets = WordProgram(), some_secrets()[-1]
    nonce = p.builder.load(U32, p.input, p.constant(0), Access(4, taint=PUBLIC))
    p.store(p.state, p.op(op, p.load(p.key, stable=True), nonce))

    def under_shares(seed, coins):
        return p.run(secrets, coins, Coins(seed))[0]

    def with_nonce(other, coins):
        return p.run(secrets._replace(input=other.input), coins, Coins("once"))[0]

    of_shares = set(leaking_nodes(observe(under_shares, ["once", "again"])))
    of_nonce = set(leaking_nodes(observe(with_nonce, some_secrets())))
    assert of_shares
    assert of_nonce
    assert not of_shares & of_nonce
