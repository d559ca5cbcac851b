"""What a leakage test is given, and what it returns."""

from dataclasses import dataclass

MODELS = ("values", "overwrites", "operands", "bus", "cells", "split-bus", "results")
MEAN, VARIANCE, BIT = STATISTICS = ("mean", "variance", "bit")
REPEATED, RANDOM, ZEROS = FIXED_VALUES = ("repeated", "random", "zeros")
ZERO_RANDOM, RANDOM_AGAINST_RANDOM = CONTROLS = ("zero-random", "random-random")
KEY, INPUT, SAME_KEY = SECRETS = ("key", "input", "same-key")
WRONG_TAG, RIGHT_TAG = TAGS = ("wrong", "right")
DEFAULT_TRACES, MIN_TRACES = 10_000, 100


@dataclass(frozen=True, kw_only=True)
class Leak:
    """The confirmed samples of one line of assembly at one place.

    The figures come from the first of the test's scores that shows the leak.
    """

    line: int  # in the .S that `emit` writes, from 1
    text: str
    place: str  # a register, "A", "B", "result", "bus", "read bus", "write bus" or "memory"
    t: float  # the furthest from zero
    previous_line: int | None  # which left the value that was replaced, at that sample
    samples: int
    statistic: str = MEAN
    bit: int | None = None  # the one that leaks most, if the statistic is "bit"
    fixed: str = REPEATED


@dataclass(frozen=True, kw_only=True)
class Score:
    """One statistic of every sample, for one fixed value."""

    statistic: str
    fixed: str
    threshold: float
    peak: float  # the largest |t|
    confirmed: int  # samples over the threshold, in new traces too
    unconfirmed: int  # samples over the threshold that new traces did not bear out as leaks


@dataclass(frozen=True, kw_only=True)
class TTest:
    """One secret, fixed against random, under one model.

    `threshold`, `peak` and `unconfirmed` are the first score's: the test of means, on the traces
    that are exported.
    """

    secret: str  # "key", "input", or "same-key": the input, under one key structure
    model: str
    samples: int  # in a trace, without those that no secret can reach
    threshold: float
    peak: float
    unconfirmed: int
    leaks: tuple[Leak, ...]  # in any statistic, the worst first
    scores: tuple[Score, ...] = ()  # by statistic, and then by fixed value


@dataclass(frozen=True, kw_only=True)
class Exclusion:
    """The instructions that ran with one of the compiler's marks."""

    mark: str  # "masking" or "revealed"
    instructions: int
    lines: tuple[tuple[int, int], ...]  # ranges, with both ends


@dataclass(frozen=True, kw_only=True)
class Leakage:
    """The t-tests of one call."""

    cipher: str
    target: str
    variant: str
    function: str
    input_bytes: int  # of the message, or of the key in a key set-up
    instructions: int
    random_bytes: int  # that the call draws
    traces: int  # for each secret and fixed value; half are fixed
    seed: int
    control: str | None
    tests: tuple[TTest, ...]
    exclusions: tuple[Exclusion, ...]
    mode: str | None = None  # None for the cipher's own functions
    ad_bytes: int | None = None  # if the function takes associated data
    tag: str | None = None  # "wrong" or "right", if the function checks one

    @property
    def leaking_models(self) -> tuple[str, ...]:
        return tuple(m for m in MODELS if any(t.leaks for t in self.tests if t.model == m))
