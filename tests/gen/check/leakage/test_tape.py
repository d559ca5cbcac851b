"""Which of a tape's words a secret goes into."""

import pytest

from roundsmith.gen.check.leakage.tape import Tape


@pytest.mark.parametrize(("shift", "is_reached"), [(8, False), (0, True), (7, True), (16, True)])
def test_a_public_byte_is_known_again_once_it_is_unmasked(shift, is_reached):
    tape = Tape()
    key, mask, nonce = map(tape.source, ("key", "mask", "nonce"))
    hidden = (mask >> 8 ^ nonce) & 0xFF
    cell = (key ^ mask) & 0xFFFF00FF | hidden << 8
    unmasked = (cell >> shift & 0xFF) ^ (mask >> shift & 0xFF)
    parts = tape.secret_parts(lambda name: name != "nonce")
    assert parts[hidden.node]
    assert bool(parts[unmasked.node]) == is_reached


def test_only_whole_bytes_that_lie_apart_are_followed():
    tape = Tape()
    key, nonce = tape.source("key"), tape.source("nonce")
    reached = [key & 0x80, (key | nonce) ^ key, (key & 0x0F) ^ (key & 0xF0), (key + nonce) ^ key]
    clear = [(key << 8 & 0xFF) + nonce, (key & 0xFF00 | nonce & 0xFF) & 0xFF]
    parts = tape.secret_parts(lambda name: name == "key")
    assert all(parts[word.node] for word in reached)
    assert not any(parts[word.node] for word in clear)
