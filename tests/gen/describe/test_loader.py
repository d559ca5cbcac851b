"""Whole description files, as users write them."""

import random
import sys
from pathlib import Path

import pytest

from roundsmith.gen.errors import InputError
from support.kernels import trace_file

ROOT = Path(__file__).parents[3]
FILES = sorted([*ROOT.glob("tests/support/descriptions/[!_]*.py"), ROOT / "examples/my_cipher.py"])
MEMBERS = {"gift": ["64", "128"]}
SWAP = "Permutation(lambda s: s[::-1], word_bits=8, state_words={})"


@pytest.mark.parametrize(
    ("path", "member"),
    [
        pytest.param(path, member, id=f"{path.stem}{member or ''}")
        for path in FILES
        for member in MEMBERS.get(path.stem, [None])
    ],
)
def test_a_description_agrees_with_its_vectors_reference_and_inverse(path, member):
    cipher, generator = trace_file(path, path.stem, member), random.Random(0)
    for vector in cipher.vectors:
        key, block = bytes.fromhex(vector.key), bytes.fromhex(vector.input)
        assert cipher.interpret(cipher.forward, key, block).hex() == vector.output
    key, block = generator.randbytes(cipher.key_bytes), generator.randbytes(cipher.block_bytes)
    result = cipher.interpret(cipher.forward, key, block)
    assert result != block
    if cipher.reference:
        assert result == cipher.reference(block, key)
    if cipher.backward:
        assert cipher.interpret(cipher.backward, key, result) == block


@pytest.mark.parametrize(
    "source",
    [f"only = alias = {SWAP.format(2)}", f"other = {SWAP.format(3)}\ncipher = {SWAP.format(2)}"],
)
def test_the_only_cipher_or_the_one_named_cipher_is_taken(tmp_path, source):
    path = tmp_path / "swap.py"
    path.write_text(f"from roundsmith import Permutation\n{source}")
    assert trace_file(path, "swap").block_words == 2


def test_a_description_may_import_its_neighbours(tmp_path):
    (tmp_path / "swap_sizes.py").write_text("WORDS = 5")
    path = tmp_path / "swap.py"
    imports = "from roundsmith import Permutation\nfrom swap_sizes import WORDS"
    path.write_text(f"{imports}\ncipher = {SWAP.format('WORDS')}")
    before = list(sys.path)
    assert trace_file(path, "swap").block_words == 5
    assert sys.path == before


@pytest.mark.parametrize("name", ["missing.py", "."])
def test_an_unreadable_path_is_bad_input(tmp_path, name):
    with pytest.raises(InputError, match="cannot read"):
        trace_file(tmp_path / name, "mine")
