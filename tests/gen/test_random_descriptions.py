"""Random descriptions, compiled, assembled and run against the interpreter.

ROUNDSMITH_SEEDS=1000:1500 tries other seeds than the usual sample, and -k picks targets. By default
each seed goes to two targets in turn; with --exhaustive, to all.
"""

import itertools
import os
from dataclasses import replace

import pytest

from roundsmith import InputError
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.compiler import compile_module
from roundsmith.gen.options import FAST, SMALL
from roundsmith.isa import TARGETS
from support.kernels import random_cipher
from support.random_descriptions import random_options, random_shape, random_source

SEEDS = range(*map(int, os.environ.get("ROUNDSMITH_SEEDS", "0:24").split(":")))


def trials():
    names = list(TARGETS)
    for seed, target in itertools.product(SEEDS, names):
        usual = (names.index(target) - seed - seed // len(names)) % len(names) < 2
        yield pytest.param(seed, target, marks=[pytest.mark.exhaustive] * (not usual))


def variant_for(seed, target):
    """Any four targets in a row give a seed each variant, with and without options."""
    turn = seed + seed // 4 + list(TARGETS).index(target)
    variant = (FAST, SMALL)[turn % 2]
    return variant.overridden(random_options(seed)) if turn % 4 >= 2 else variant


def compiled(cipher, target, variant):
    try:
        return compile_module(cipher, TARGETS[target], variant, "sample", "")
    except InputError:
        if variant.options.pack in (None, 1) and variant.options.lanes in (None, 1):
            raise
    unpacked = replace(variant, options=replace(variant.options, pack=None, lanes=None))
    return compiled(cipher, target, unpacked)


@pytest.mark.parametrize(("seed", "target"), list(trials()))
def test_code_agrees_with_the_interpreter(seed, target):
    variant = variant_for(seed, target)
    print(variant, random_source(seed), sep="\n")  # shown on failure
    assert verify_module(compiled(random_cipher(seed), target, variant), quick=True) > 0


def test_the_usual_sample_is_varied():
    shapes = [random_shape(seed) for seed in range(24)]
    assert len({(shape.kind, shape.bits) for shape in shapes}) == 11  # no 64-bit stream cipher
    for field in ("order", "invertible", "tables"):
        assert len({getattr(shape, field) for shape in shapes}) == 2
    assert any(shape.words > 32 for shape in shapes)
    assert any(shape.words % 2 for shape in shapes)
    assert any(shape.copies > 1 and shape.bits <= 16 for shape in shapes)
