"""Random descriptions, compiled, assembled, run against the interpreter, and proved.

The usual sample has each variant on each target, and most of them twice. `--exhaustive` is the long
mode, with 2400 descriptions. ROUNDSMITH_SEEDS=5000:6000 tries others, and -k picks targets or
variants.
"""

import os
from dataclasses import fields

import pytest

from roundsmith import Options
from roundsmith.gen.abi.signatures import Role
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.ir.nodes import Op, nodes
from roundsmith.gen.options import BUDGETS, CHOICES
from roundsmith.isa import PORTABLE
from support.proving import unproved_among
from support.random_descriptions import FIRST_ON_BITS, FIRST_WITH_PRODUCTS, trace_source
from support.random_trials import PAIRS, compile_trial, edge_answers, pair_of, random_trial

SLOW_REPEATS = {3, 7, 12, 15, 21, 27, 35, 39, 72, 75, 83, 84, 87, 95, 99, 117}
# 145 is the first to look up 16-bit words. 198 is sliced, and first packs some words in a loop.
# 519 ignores its key, so that its key structure is all padding.
USUAL = {*range(2 * len(PAIRS)), 145, 198, 519} - SLOW_REPEATS
ON_BITS = range(FIRST_ON_BITS, FIRST_ON_BITS + 55, 5)  # each of another width
WITH_PRODUCTS = range(FIRST_WITH_PRODUCTS, FIRST_WITH_PRODUCTS + 36, 6)
PROVED = (5, 14, 17, 26, 28, 42, 49, 80, 86, 519)  # quick ones; --exhaustive tries all in assembly
LONG = (
    *range(2000),
    *range(FIRST_ON_BITS, FIRST_ON_BITS + 300),
    *range(FIRST_WITH_PRODUCTS, FIRST_WITH_PRODUCTS + 100),
)


def trials():
    given = os.environ.get("ROUNDSMITH_SEEDS")
    for seed in range(*map(int, given.split(":"))) if given else LONG:
        trial = random_trial(seed)
        is_masked = trial.variant.name.startswith("masked")  # which is slow on such operations
        is_usual = given or seed in USUAL or (seed in (*ON_BITS, *WITH_PRODUCTS) and not is_masked)
        marks = [] if is_usual else pytest.mark.exhaustive
        yield pytest.param(trial, id=str(trial), marks=marks)


def beyond_the_prover(module):
    """The functions that run the rounds of `fault-4way`, whose unlike lanes move at random."""
    if module.protection != "fault-4way" or not module.uses_random:
        return set()
    outputs = {Role.OUT, Role.IN_PLACE}
    ciphering = {name for name, each in module.signatures.items() if outputs & set(each.roles)}
    return ciphering | {"selftest"}


@pytest.mark.parametrize("trial", list(trials()))
def test_code_agrees_with_the_interpreter(trial, pytestconfig):
    print(trial.options, trial.source, sep="\n")  # shown on failure
    module = compile_trial(trial)
    answers = list(edge_answers(module.cipher, trial.seed))
    assert verify_module(module, quick=True, answers=answers) > 0
    is_long = pytestconfig.getoption("--exhaustive") or "ROUNDSMITH_SEEDS" in os.environ
    if trial.target != PORTABLE.name and (is_long or trial.seed in PROVED):
        unproved = unproved_among(module, 4 if is_long else 2)
        excused = beyond_the_prover(module)
        assert {name: each for name, each in unproved.items() if each.refutation} == {}
        assert {name: each for name, each in unproved.items() if name not in excused} == {}
        assert {each.function for each in unproved.values()} <= excused  # and no setter on the way


def test_the_usual_sample_has_each_variant_on_each_target():
    assert {pair_of(seed)[0] for seed in USUAL} == dict(PAIRS).keys()


def test_the_usual_sample_has_every_shape():
    shapes = [random_trial(seed).shape for seed in USUAL]
    assert len({(shape.kind, shape.bits) for shape in shapes}) == 11  # no 64-bit stream cipher
    for field in ("order", "invertible", "tables"):
        assert len({getattr(shape, field) for shape in shapes}) == 2
    assert any(shape.words > 32 for shape in shapes)
    assert any(shape.words % 2 for shape in shapes)
    assert any(shape.copies > 1 and shape.bits <= 16 for shape in shapes)


def test_the_usual_sample_has_every_operation_at_every_width():
    ciphers = (trace_source(random_trial(seed).source) for seed in USUAL)
    drawn = {(node.op, node.type.bits) for each in ciphers for node in nodes(each.forward.body)}
    operations = (Op.ADD, Op.SUB, Op.XOR, Op.AND, Op.OR, Op.ROR, Op.SHL, Op.SHR, Op.SHUFFLE)
    operations += (Op.MUL, Op.LOOKUP)
    assert drawn == {(op, bits) for op in operations for bits in (8, 16, 32, 64)}


# A built-in key has its own run of random descriptions, a budget only sets other options, and the
# rest concern described modes alone.
ELSEWHERE = {"key", *BUDGETS, "nonce_bytes", "tag_bytes", "short_products"}


@pytest.mark.parametrize("name", sorted({f.name for f in fields(Options)} - ELSEWHERE))
def test_the_usual_sample_has_every_option(name):
    sample = map(random_trial, USUAL)
    drawn = {getattr(trial.variant.overridden(trial.options).options, name) for trial in sample}
    assert len(drawn) > 1
    assert drawn >= set(CHOICES.get(name, ())) - {"none"}
