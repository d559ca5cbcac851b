"""Small functions on 32-bit words, to be masked alone and run beside their plain form.

Each takes a key and a state, which lie in shares; an input and an output, which are the caller's
plain bytes; and a public word.
"""

import random
from functools import cached_property
from typing import NamedTuple

from roundsmith.gen.ir.builder import Builder, Folding
from roundsmith.gen.ir.interpreter import Interpreter
from roundsmith.gen.ir.nodes import U32, U64, Access, Buffer, Condition, LaneSum, Op, Relation
from roundsmith.gen.ir.taint import PUBLIC
from roundsmith.gen.protect.masking.words.function import MaskingTask, Sharing, mask_words
from support.distributions import Coins, leaking_nodes, machine, observe

SIZE = 16  # bytes, of each of the four, and of a buffer
PUBLIC_WORD = 0x9E3779B5
_SHARING = (SIZE, Sharing.TOLD, Sharing.PLAIN, Sharing.PLAIN, Sharing.PLAIN)


class Secrets(NamedTuple):
    key: bytes
    state: bytes
    input: bytes


def some_secrets(seed=0):
    """Zeros, ones, and random bytes."""
    generator = random.Random(seed)
    alike = [Secrets(*[bytes([byte]) * SIZE] * 3) for byte in (0, 255)]
    return [*alike, Secrets(*(generator.randbytes(SIZE) for _ in range(3)))]


def xored(a, b):
    return bytes(x ^ y for x, y in zip(a, b, strict=True))


class WordProgram:
    def __init__(self):
        self.builder = builder = Builder(Folding.NONE)
        pointers = [builder.param(U32, PUBLIC) for _ in range(4)]
        self.key, self.state, self.input, self.output = pointers
        self.public = builder.param(U32, PUBLIC)
        self.buffer = builder.leaf(Op.BUFFER, U32, Buffer("work", SIZE))

    def load(self, base, at=0, size=4, stable=False):
        return self.builder.load(U32, base, self.constant(at), Access(size, stable))

    def store(self, base, value, at=0, size=4):
        self.builder.store(base, self.constant(at), value, Access(size))

    def constant(self, value):
        return self.builder.const(U32, value)

    def op(self, op, *args, attr=None):
        args = [self.constant(arg) if isinstance(arg, int) else arg for arg in args]
        return self.builder.make(op, U32, args, attr)

    def long_sum(self, op, *parts):
        return self.builder.parts(U32, self.builder.make(op, U64, parts), range(2))

    def repeat(self, trips, values, step):
        """A loop that carries the values through `step`. It may make no trip."""
        zero = self.constant(0)
        region = self.builder.open([self.constant(trips), *values])
        left, *carried = region.params
        nexts = [self.op(Op.SUB, left, 1), *step(*carried)]
        more = Condition(left, Relation.NE, zero)
        return self.builder.close(region, nexts, enter=more, again=more)[1:]

    @cached_property
    def masked(self):
        return mask_words(self.builder.finish(), MaskingTask(_SHARING, lambda name, _: name, bool))

    def plain_result(self, secrets):
        """The state and the output."""
        interpreter = Interpreter()
        places = [interpreter.place(each) for each in (*secrets, bytes(SIZE))]
        interpreter.call(self.builder.finish(), [*places, PUBLIC_WORD])
        return [bytes(interpreter.memory[at : at + SIZE]) for at in places[1::2]]

    def masked_result(self, secrets, seed=0):
        interpreter, (_, state, _, output) = self.run(secrets, Coins(seed))
        word, mask, written = (
            interpreter.memory[at : at + SIZE] for at in (state, state + SIZE, output)
        )
        return [xored(word, mask), bytes(written)]

    def run(self, secrets, coins, key_coins=None):
        interpreter = machine(coins)
        masks = (key_coins or coins).randbytes(SIZE), coins.randbytes(SIZE)
        shared = (xored(each, mask) + mask for each, mask in zip(secrets, masks, strict=False))
        places = [interpreter.place(each) for each in (*shared, secrets.input, bytes(SIZE))]
        interpreter.call(self.masked, [*places, PUBLIC_WORD, SIZE])
        return interpreter, places

    def observed(self, is_key_set_once=False):
        """A key that is set once has the same two shares in every run."""
        secrets = some_secrets()
        if is_key_set_once:
            secrets = [each._replace(key=secrets[-1].key) for each in secrets]

        def run(secret, coins):
            return self.run(secret, coins, Coins("once") if is_key_set_once else None)[0]

        return observe(run, secrets)

    def check(self):
        for seed, secrets in enumerate(some_secrets()):
            assert self.masked_result(secrets, seed) == self.plain_result(secrets)
        assert leaking_nodes(self.observed()) == []
        assert leaking_nodes(self.observed(is_key_set_once=True)) == []


class RandomProgram(WordProgram):
    """Every operation that the pass takes, on words that are held in every way."""

    def __init__(self, seed, has_loops=True):
        super().__init__()
        self.random, self.has_loops = random.Random(seed), has_loops
        self.pick = self.random.choice
        for at in range(0, SIZE, U32.size):
            self.store(self.buffer, self.pick((self.constant(at), self.load(self.input, at))), at)
        for at, word in enumerate(self.steps([self.any_load()], 12, 2)[-4:]):
            self.store((self.state, self.output)[at % 2], word, U32.size * at)

    def any_place(self):
        size = self.pick((1, 2, 4, 4, 4))
        return self.random.randrange(0, SIZE // 2, size), size

    def any_load(self):
        base = self.pick((self.key, self.state, self.input, self.buffer))
        return self.load(base, *self.any_place(), stable=base is self.key and self.pick((0, 1)))

    def steps(self, words, count, depth):
        words = list(words)
        for _ in range(count):
            a, b = (self.pick((*words[-4:], *words[-2:], None, None)) for _ in range(2))
            a, b = a or self.any_load(), b or self.any_load()
            if depth and self.has_loops and not self.random.randrange(10):
                words += self.loop(words, a, b, depth - 1)
            else:
                words += self.step(a, b)
            if not self.random.randrange(3):
                base = self.pick((self.state, self.buffer, self.output))
                self.store(base, self.pick(words[-3:]), *self.any_place())
        return words

    def loop(self, words, a, b, depth):
        def trip(*carried):
            return self.steps([*words, *carried], 3, depth)[-2:]

        return self.repeat(self.pick((0, 1, 2)), [a, self.pick((b, self.constant(5)))], trip)

    def step(self, a, b):
        pick, op = self.pick, self.op
        amount = pick((1, 8, 16, 31, self.random.randrange(1, 32)))
        number = pick((-1, 1, 0xFF, 0xFF00FF00, self.random.getrandbits(32)))
        known, bitwise = pick((number, number, self.public)), pick((Op.XOR, Op.AND, Op.OR))
        lanes = LaneSum(pick((8, 16)))
        linear = [
            lambda: op(Op.XOR, a, b),
            lambda: op(pick((Op.ROR, Op.SHL, Op.SHR)), a, attr=amount),
            lambda: op(Op.XOR, b, op(pick((Op.ROR, Op.SHL, Op.SHR)), a, attr=amount)),
            lambda: op(bitwise, a, known),
            lambda: op(pick((Op.AND, Op.OR)), a, op(Op.XOR, b, pick((0, -1)))),
        ]
        rare = [
            lambda: op(Op.REVERSE, a),
            lambda: op(Op.SPREAD, a, attr=amount),
            lambda: op(Op.DOUBLE, a, attr=pick((8, 16))),
            lambda: op(Op.HALVES, a, b),
            lambda: op(pick((Op.SHIFT_BY, Op.ROR_BY)), a, op(Op.AND, self.public, pick((7, 63)))),
            lambda: op(pick((Op.ADD, Op.SUB)), a, pick((b, b, known))),
            lambda: op(pick((Op.LANE_ADD, Op.LANE_SUB)), a, b, attr=lanes),
        ]
        if not self.random.randrange(40):
            return self.long_sum(pick((Op.WIDE_ADD, Op.WIDE_SUB)), a, b, self.any_load(), a)
        return [pick(3 * linear + rare)()]
