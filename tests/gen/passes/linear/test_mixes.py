import pytest

from roundsmith.gen.ir.nodes import Op, nodes
from roundsmith.gen.passes.linear.mixes import recognize_mixes
from support.kernels import assert_computes, block_cipher, hoisted, random_cipher


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("seed", range(0, 36, 3))
def test_agrees_with_the_interpreter(seed, bits):
    cipher = random_cipher(seed, bits=bits)
    kernel, schedule = hoisted(cipher)
    assert_computes(cipher, recognize_mixes(kernel, schedule), schedule)


@pytest.mark.parametrize(
    ("mixed", "amounts"),
    [
        (lambda a, b: a.ror(1) ^ a.ror(2) ^ a.ror(7), [(1, 2, 7)]),
        (lambda a, b: a ^ (a ^ a.ror(3)).ror(2), [(0, 2, 5)]),
        (lambda a, b: a.ror(1) ^ b.ror(2), []),
    ],
)
def test_only_rotations_of_one_word_are_gathered(mixed, amounts):
    cipher = block_cipher(lambda x, k: [mixed(*x), x[1]], bits=8)
    kernel, schedule = hoisted(cipher)
    kernel = recognize_mixes(kernel, schedule)
    assert [node.amounts for node in nodes(kernel.body) if node.op is Op.MIX] == amounts
    assert_computes(cipher, kernel, schedule)
