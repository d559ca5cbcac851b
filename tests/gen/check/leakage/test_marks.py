"""Marked instructions give no samples, so they must hold nothing that the caller does not see."""

import random
import re
from dataclasses import replace
from functools import reduce
from operator import xor

import numpy as np
import pytest

from roundsmith import Options
from roundsmith.gen.check.leakage import capture, request
from roundsmith.gen.check.leakage.capture import Provenance
from roundsmith.gen.check.leakage.memory import HEAP_START
from roundsmith.gen.check.leakage.recorder import Recorder
from roundsmith.gen.check.leakage.replay import Replay
from roundsmith.gen.check.program import build_program
from roundsmith.gen.circuits.vectors import LinearSpan
from support.building import module

WORD_WISE = "simon-64-128"


class MarkWatcher(Recorder):
    """Keeps what marked instructions compute, and what they store in the caller's buffers."""

    def restart(self):
        super().restart()
        self.computed, self.delivered = [], {}

    def register(self, name, old, new):
        super().register(name, old, new)
        if not self._sampled and new.varies:
            self.computed.append(new)

    def store(self, address, size, register):
        super().store(address, size, register)
        if address.value >= HEAP_START and not self._sampled and register.varies:
            self.delivered |= {address.value + at: register >> 8 * at & 255 for at in range(size)}


def unmasked_bits(tape, words, keys):
    """How each bit that no mask hides differs from one key to the others, under one input."""
    masks, nodes = np.random.default_rng(0), np.array([tape.node(w) for w in words], np.uint32)
    counts = {Provenance.KEY: keys, Provenance.INPUT: 1, Provenance.NONCE: 1}

    def supply(source, row):
        count = counts.get(source.origin)
        drawn = np.random.default_rng(source) if count else masks
        row.reshape(2, keys)[:] = drawn.integers(1 << 32, size=count or (2, keys))

    replay, found = Replay(tape, nodes, np.zeros_like(nodes)), set()
    for row in replay.run(replay.supplied(supply, 2 * keys)):
        one, other = row.reshape(2, keys)
        hidden, changes = int(np.bitwise_or.reduce(one ^ other)), one ^ one[0]
        bare = (changes & np.uint32(1 << bit) != 0 for bit in range(32) if not hidden >> bit & 1)
        found |= {int.from_bytes(np.packbits(each).tobytes(), "big") for each in bare}
    return found


def shows_more_than_its_output(monkeypatch, made, function):
    """Whether a marked instruction makes a bit that is neither masked nor a XOR of output bits."""
    monkeypatch.setattr(capture, "Recorder", MarkWatcher)
    image = build_program(made, made.platform(), with_lines=True).image
    watcher = capture.capture(made, image, request.chosen_call(made, function)).recorder
    keys, output = 8 * len(watcher.delivered) + 64, LinearSpan()
    for bit in unmasked_bits(watcher.tape, watcher.delivered.values(), keys):
        output.add(bit)
    # If any bit lies outside the output's span, so do half of all XORs of the bits.
    bits, coin = unmasked_bits(watcher.tape, watcher.computed, keys), random.Random(0)
    sums = (reduce(xor, (bit for bit in bits if coin.getrandbits(1)), 0) for _ in range(20))
    return any(map(output.add, sums))


def masked(cipher, mode, variant="masked"):
    lanes = 1 if cipher == WORD_WISE else None
    return module(cipher, "cortex-m3", variant, options=Options(mode=mode, lanes=lanes))


@pytest.mark.parametrize(
    ("mode", "function"), [("eax", "seal"), ("eax", "open"), ("cmac", "mac"), ("cmac", "verify")]
)
def test_a_modes_state_stays_in_shares_from_block_to_block(monkeypatch, mode, function):
    assert not shows_more_than_its_output(monkeypatch, masked(WORD_WISE, mode), function)


def test_the_keystream_that_a_piece_leaves_over_is_never_unmasked(monkeypatch):
    assert not shows_more_than_its_output(monkeypatch, masked(WORD_WISE, None), "ctr_update")


@pytest.mark.exhaustive
@pytest.mark.parametrize("variant", ["masked", "masked-hardened"])
@pytest.mark.parametrize(
    ("cipher", "mode", "functions"),
    [
        ("speck-64-128", None, "encrypt decrypt_blocks ctr ctr_update"),
        ("speck-64-128", "cbc", "encrypt decrypt"),
        ("chacha20", None, "xor xor_update"),
        ("aes-128", "ccm", "seal open"),
        ("ascon-aead128", None, "seal open"),
    ],
)
def test_no_engine_unmasks_more_than_its_output(monkeypatch, cipher, mode, functions, variant):
    made = masked(cipher, mode, variant)
    for function in functions.split():
        assert not shows_more_than_its_output(monkeypatch, made, function), function


def test_a_mark_on_an_unmasked_state_is_noticed(monkeypatch):
    made = module(WORD_WISE, "cortex-m3", options=Options(mode="cmac"))
    source = re.sub(r"(?m)^ +(eor|str).*$", r"\g<0> /* @revealed */", made.source)
    assert shows_more_than_its_output(monkeypatch, replace(made, source=source), "mac")
