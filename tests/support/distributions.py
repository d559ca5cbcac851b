"""Finds the exact distribution of each word of masked IR, and knows nothing of how it was masked.

With the secrets fixed, a word is usually an affine function of the random bits. It is then uniform
on a coset, which a hundred samples span. Any other word must be the AND or the OR of two such
words, and the coset of that pair decides its distribution. A word leaks if its coset moves with
the secrets.
"""

import random
from typing import NamedTuple

import numpy as np

from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import EFFECTS, Op

_SAMPLES = 100  # they miss one of 64 dimensions with a chance of 2^-36
_AFFINE_TESTS = 16


class Coins:
    """The random bytes of one run: the XOR of the streams of some seeds."""

    def __init__(self, *seeds):
        self._streams = [random.Random(seed) for seed in seeds]

    def randbytes(self, count):
        total = 0
        for stream in self._streams:
            total ^= stream.getrandbits(8 * count)
        return total.to_bytes(count, "little")


class _Log(dict):
    """An interpreter's values, with a list of the unmarked ones in the order of their making."""

    def __init__(self):
        super().__init__()
        self.nodes, self.words, self.pairs = [], [], []

    def __setitem__(self, node, value):
        super().__setitem__(node, value)
        if node.args and not node.origin.mark and node.op not in EFFECTS:
            is_product = node.op in (Op.AND, Op.OR)
            self.nodes.append(node)
            self.words.append(value)
            self.pairs.append(
                self[node.args[0]] << 32 | self[node.args[1]] if is_product else value
            )


def machine(coins, callees=None):
    """An interpreter that draws on these coins, and logs its words."""
    interpreter = Interpreter(callees=callees)
    start_afresh(interpreter, coins)
    return interpreter


def start_afresh(interpreter, coins):
    """With an empty log and other coins, but the same memory."""
    interpreter._generator, interpreter.values = coins, _Log()


class Observed(NamedTuple):
    """For each secret, run and logged word: the word, and its operands if it is a product."""

    nodes: list
    words: np.ndarray
    pairs: np.ndarray


def observe(run, secrets):
    """`run` takes a secret and some coins, and returns its `machine`."""
    triples = [range(3 * at, 3 * at + 3) for at in range(_AFFINE_TESTS)]
    seeds = [*((seed,) for seed in range(_SAMPLES)), *triples]
    words, pairs = [], []
    for secret in secrets:
        logs = [run(secret, Coins(*each)).values for each in seeds]
        words.append(np.array([log.words for log in logs], np.uint64))
        pairs.append(np.array([log.pairs for log in logs], np.uint64))
    return Observed(logs[0].nodes, np.stack(words), np.stack(pairs))


def leaking_nodes(observed):
    """Those whose distribution depends on the secret, or cannot be found."""
    samples = np.where(are_affine(observed.words), observed.words, observed.pairs)
    is_safe = are_affine(samples) & have_one_coset(samples)
    return [node for node, safe in zip(observed.nodes, is_safe, strict=True) if not safe]


def are_affine(samples):
    """An affine function of the XOR of three inputs is the XOR of their three outputs."""
    a, b, c = (samples[:, at : 3 * _AFFINE_TESTS : 3] for at in range(3))
    return (a ^ b ^ c == samples[:, _SAMPLES:]).all(axis=(0, 1))


def have_one_coset(samples):
    """No secret's own coset may be smaller than that of all the samples together."""
    samples = samples[:, :_SAMPLES]
    whole = _dimensions(np.concatenate(samples))
    return np.all([_dimensions(each) == whole for each in samples], axis=0)


def _dimensions(samples):
    """Gaussian elimination, on all the columns at once."""
    rest, ranks = samples ^ samples[0], np.zeros(samples.shape[1], int)
    while (pivots := rest.max(axis=0)).any():
        ranks += pivots != 0
        rest = np.minimum(rest, rest ^ pivots)
    return ranks
