"""Runs a kernel in the interpreter, so that a pass can be compared with its input."""

import random
from functools import cache
from pathlib import Path

from roundsmith import BlockCipher
from roundsmith.gen.describe.loader import DescriptionFile
from roundsmith.gen.describe.trace import trace
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import Region, nodes, statements
from roundsmith.gen.passes.keys.hoist_keys import hoist_keys
from support.random_descriptions import random_source, trace_source


def trace_file(path, name, member=None):
    file = DescriptionFile(path)
    return file.trace(file.cipher(member), name)


@cache
def random_cipher(seed, **fixed):
    return trace_source(random_source(seed, **fixed))


@cache
def described(name):
    """The cipher in this file of `descriptions/`, or in `FILE:MEMBER`."""
    file, _, member = name.partition(":")
    return trace_file(Path(__file__).with_name("descriptions") / file, "sample", member or None)


def block_cipher(function, bits=32, words=2, key_words=2):
    sizes = {"word_bits": bits, "block_words": words, "key_words": key_words}
    return trace(BlockCipher(function, **sizes, forward_only=True), "sample")


def hoisted(cipher):
    """The forward kernel and its key schedule."""
    return hoist_keys(cipher.forward, cipher.key_words)


def draw(params, generator):
    """Values that favour those at which carries run furthest."""

    def one(type):
        edges = (0, type.mask, type.mask >> 1, type.splat(1))
        return generator.choice((*edges, *(generator.randint(0, type.mask) for _ in range(6))))

    return [one(param.type) for param in params]


def keyed_interpreter(schedule, key):
    """Call this after the passes, which add to the schedule."""
    scheduler = Interpreter()
    scheduler.call(schedule.finish(), key)
    return Interpreter(early=scheduler.values)


def assert_computes(cipher, kernel, schedule, blocks=1):
    generator, params = random.Random(0), cipher.forward.params
    for _ in range(3):
        key = draw(params[: cipher.key_words], generator)
        inputs = [draw(params[cipher.key_words :], generator) for _ in range(blocks)]
        expected = [w for block in inputs for w in Interpreter().call(cipher.forward, key + block)]
        words = [word for block in inputs for word in block]
        assert keyed_interpreter(schedule, key).call(kernel, words) == expected


def loops(function):
    return [each for each in statements(function.body) if isinstance(each, Region) and each.loops]


def count(function, *ops):
    return sum(node.op in ops for node in nodes(function.body))
