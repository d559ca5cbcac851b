"""The fault models, and the name by which one fault is replayed."""

import random
import re
from collections.abc import Callable
from typing import NamedTuple

from ...errors import InputError

SKIP_MODELS = ("skip", "burst")
REGISTER_MODELS = ("bit", "pair", "byte", "word", "stuck")
MODELS = (*SKIP_MODELS, *REGISTER_MODELS)
SKIP_KEYS, REGISTER_KEYS, SAMPLES = 20, 1, 4  # of the default campaign

_BURSTS = (2, 3, 4)
_BITS = 32
_ONES = 2**_BITS - 1
_NAME = re.compile(
    r"(\w+):(\d{1,20}):(\d{1,9}):(\d{1,9}):(?:skip([1-4])|(\w+)\.(flip|set)\.([0-9a-f]{1,8}))"
)


class Skip(NamedTuple):
    instructions: int  # neighbours in memory, none of which has any effect

    def __str__(self) -> str:
        return f"skip{self.instructions}"


class Change(NamedTuple):
    register: str
    value: int
    flips: bool  # the bits of `value`; or else the register becomes `value`

    def __str__(self) -> str:
        return f"{self.register}.{'flip' if self.flips else 'set'}.{self.value:08x}"


Effect = Skip | Change


class Fault(NamedTuple):
    function: str
    seed: int
    key: int  # which of the seed's keys, each with its own message and buffers
    step: int  # the number of instructions that ran before it
    effect: Effect

    def __str__(self) -> str:
        return ":".join(map(str, self))


def parse_fault(name: str) -> Fault:
    match = _NAME.fullmatch(name)
    if not match:
        raise InputError(
            f"{name!r} does not name a fault; copy one from a report, such as encrypt:0:0:7:skip1"
        )
    function, seed, key, step, skipped, register, kind, value = match.groups()
    effect = Skip(int(skipped)) if skipped else Change(register, int(value, 16), kind == "flip")
    return Fault(function, int(seed), int(key), int(step), effect)


def skips(model: str, key: int, chance: random.Random) -> list[Skip]:
    """The skips to try at one instruction. The first key gets bursts of every length."""
    if model == "skip":
        return [Skip(1)]
    return [Skip(length) for length in (_BURSTS if key == 0 else [chance.choice(_BURSTS)])]


def changes(
    model: str,
    register: str,
    samples: int,
    chance: random.Random,
    plausible: Callable[[random.Random], int],
) -> list[Change]:
    """The changes to try in one register. `plausible` draws a word that may pass for data."""
    if model == "bit":
        return [Change(register, 1 << bit, True) for bit in range(_BITS)]
    if model == "stuck":
        return [Change(register, value, False) for value in (0, _ONES)]
    if model == "word":
        words = (
            plausible(chance) if chance.randrange(2) else chance.getrandbits(_BITS)
            for _ in range(samples)
        )
        return [Change(register, word, False) for word in words]
    draw = _pair if model == "pair" else _byte
    return [Change(register, draw(sample, chance), True) for sample in range(samples)]


def count_changes(model: str, samples: int) -> int:
    return {"bit": _BITS, "stuck": 2}.get(model, samples)


def _pair(sample: int, chance: random.Random) -> int:
    """Draw two bits. Every other pair defeats packed copies: the same bit of two bytes."""
    among = range(_BITS) if sample % 2 else range(chance.randrange(8), _BITS, 8)
    return sum(1 << bit for bit in chance.sample(among, 2))


def _byte(sample: int, chance: random.Random) -> int:
    return chance.randrange(1, 256) << 8 * (sample % 4)
