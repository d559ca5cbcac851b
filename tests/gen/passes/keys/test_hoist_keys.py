import pytest

from roundsmith.gen.ir.nodes import KNOWN_EARLY, nodes
from support.kernels import assert_computes, hoisted, random_cipher


@pytest.mark.parametrize("seed", range(24))
def test_the_kernel_agrees_and_does_no_work_on_the_key_alone(seed):
    cipher = random_cipher(seed)
    kernel, schedule = hoisted(cipher)
    assert_computes(cipher, kernel, schedule)
    assert all(any(arg.op not in KNOWN_EARLY for arg in node.args) for node in nodes(kernel.body))
