"""After each pass, the IR is valid and computes what the description does."""

from dataclasses import replace
from functools import cache

import pytest

from roundsmith.gen.driver.subjects import find_subject
from roundsmith.gen.ir.nodes import Op, nodes
from roundsmith.gen.ir.rewriter import Rewriter
from roundsmith.gen.ir.taint import PUBLIC
from roundsmith.gen.options import CHOICES, FAST, SMALL, Options
from roundsmith.gen.pipeline import passes
from roundsmith.isa import TARGETS
from support.kernels import described, random_cipher
from support.stages import History

VARIANTS = (SMALL, FAST.overridden(Options(lanes=4)))
SHAPES = {
    "block": {"kind": "block", "bits": 16, "words": 2, "invertible": True},
    "narrow": {"kind": "block", "bits": 8, "words": 2, "invertible": True},
    "forward": {"kind": "block", "bits": 32, "words": 2},
    "bytes": {"kind": "block", "bits": 8, "words": 8, "copies": 2},
    "tables": {"kind": "block", "bits": 8, "words": 4, "tables": True},
    "wide": {"kind": "block", "bits": 64, "words": 2},
    "stream": {"kind": "stream", "bits": 32, "words": 2},
    "permutation": {
        "kind": "permutation",
        "bits": 16,
        "words": 3,
        "key_words": 0,
        "invertible": True,
    },
}
SMALL_SHAPE = {"key_words": 2, "rounds": 4, "copies": 1, "tables": False, "invertible": False}


USES = [("block", {}), ("block", {"mode": "cbc"}), ("stream", {}), ("permutation", {})]
SLICED = ("bitsliced", "masked", "masked-hardened")


def case(target, variant, shape, seed=0, is_slow=False, **options):
    name = "-".join([target, variant.name, shape, *(f"{k}={v}" for k, v in options.items())])
    marks = [pytest.mark.exhaustive] if is_slow else []
    variant = variant.overridden(Options(**options))
    return pytest.param(target, variant, shape, seed, id=name, marks=marks)


CASES = [
    *(
        case(target, (FAST, SMALL)[(row + column) % 2], shape, row, **options)
        for row, target in enumerate(TARGETS)
        for column, (shape, options) in enumerate(USES)
    ),
    *(
        case("cortex-m4", FAST, shape, is_slow=name in SLICED, protection=name, **options)
        for name in ("fault-hardened", *SLICED)
        for shape, options in USES
    ),
    *(
        case("cortex-m4", FAST, "bytes", 1, protection=name, **options)
        for name in ("fault-2way", "fault-4way")
        for options in ({}, {"mode": "cbc"})
    ),
    # Slices are slow to interpret, so by default each use of them runs one function.
    case("rv32i", FAST, "narrow", protection="bitsliced", mode="cbc", only=("decrypt",)),
    case("cortex-m4", FAST, "stream", protection="bitsliced", only=("xor",)),
    case("cortex-m4", FAST, "narrow", protection="masked", only=("ctr",)),
    case("cortex-m4", FAST, "permutation", protection="masked-hardened", only=("permute",)),
    # The passes that only some options and shapes call for.
    case("cortex-m3", SMALL, "lea-128", protection="masked", only=("encrypt",)),
    case("cortex-m4", FAST, "roundabout.py", only=("encrypt", "decrypt")),
    case("rv32i", SMALL, "roundabout.py", only=("encrypt",)),
    case("rv32e", SMALL, "aes_128_big_endian.py", only=("encrypt",)),
    case("cortex-m0plus", FAST, "simon-64-128", only=("encrypt",)),
    case("cortex-m0plus", SMALL, "lea-128", only=("encrypt",)),
    case("avr", FAST, "forward", keys="on-the-fly"),
    case("cortex-m4", SMALL, "simon_48_96.py", only=("decrypt",)),
    case("avr", SMALL, "simon_48_96.py", only=("encrypt",)),
    case("avr", SMALL, "tables", tables="linear"),
    case("avr", SMALL, "speck_48_96.py", only=("encrypt",)),
    case("avr", SMALL, "aes_128.py", only=("encrypt",)),
    case("avr", SMALL, "xoodoo.py", only=("permute",)),
    case("avr", FAST, "xoodoo.py", only=("permute",), unroll=1),
    case("aarch64", FAST, "tables", tables="linear"),
    case("cortex-m3", FAST, "tables", tables="fused"),
    case("cortex-m4", SMALL, "aes_128_big_endian.py", only=("encrypt",)),
    case("rv32i", FAST, "tables", tables="circuits", only=("encrypt",)),
    case("rv32i", SMALL, "table_feistel.py", tables="circuits", only=("encrypt",)),
    case("cortex-m4", FAST, "led_64.py", tables="fused", only=("encrypt",)),
    case("rv32i", SMALL, "present_80.py", only=("encrypt",)),
    case("cortex-m4", FAST, "nibble_spn.py", only=("encrypt_blocks",), tables="circuits"),
    case("aarch64", FAST, "simpira-128", only=("permute",)),
    case("cortex-m4", FAST, "wide", strict_alignment=True),
    case("aarch64", FAST, "wide", strict_alignment=True),
    case("armv7-neon", SMALL, "wide", strict_alignment=True),
    case("cortex-m3", FAST, "ascon_in_place.py", only=("permute",)),
]


@cache
def history(target, variant, shape, seed):
    if shape not in SHAPES:
        cipher = described(shape) if ".py" in shape else find_subject(shape).traced
        return History(cipher, TARGETS[target], variant)
    return History(random_cipher(seed, **SMALL_SHAPE | SHAPES[shape]), TARGETS[target], variant)


@pytest.mark.parametrize(("target", "variant", "shape", "seed"), CASES)
def test_every_function_is_valid_and_right_after_each_pass(target, variant, shape, seed):
    history(target, variant, shape, seed).check()


@pytest.mark.parametrize("target", ["cortex-m3", "cortex-m4", "rv32i", "c"])
@pytest.mark.parametrize("seed", range(8))
def test_every_stage_agrees_with_the_description(seed, target):
    cipher = random_cipher(3 * seed, words=4, copies=1 + seed // 4, invertible=False)
    only = Options(only=("encrypt", "encrypt_blocks"))
    History(cipher, TARGETS[target], VARIANTS[(seed + seed // 4) % 2].overridden(only)).check()


def test_the_cases_cover_every_protection_and_every_pass():
    histories = [history(*each.values) for each in CASES if not each.marks]
    assert {each.module.protection for each in histories} == set(CHOICES["protection"])
    assert set().union(*(each.applied for each in histories)) == {p.name for p in passes.PASSES}
    on_the_ir = {stage.after for each in histories for stage in each.stages}
    assert set().union(*(each.changing for each in histories)) == on_the_ir


def _swap_an_operation(function):
    next(node for node in nodes(function.body) if node.op is Op.XOR).op = Op.OR


def _drop_a_taint(function):
    next(node for node in nodes(function.body) if node.taint).taint = PUBLIC


@pytest.mark.parametrize(
    ("group", "name", "fault", "complaint"),
    [
        ("LAYERS", "linear-layers", _swap_an_operation, "rounds are wrong"),
        ("LOWERING", "represent", _swap_an_operation, "encrypt is wrong"),
        ("LOWERING", "fetch-keys", _drop_a_taint, "invalid IR"),
    ],
)
def test_a_wrong_pass_is_named(group, name, fault, complaint):
    listed = getattr(passes, group)
    at, right = next((at, each) for at, each in enumerate(listed) if each.name == name)

    def wrong(function, context):
        made = Rewriter(context.builder()).run(right.run(function, context))
        if context.name.startswith("encrypt"):
            fault(made)
        return made

    listed[at] = replace(right, run=wrong)
    try:
        with pytest.raises(AssertionError, match=f"after {name}: .*{complaint}"):
            history.__wrapped__(
                "rv32i", FAST.overridden(Options(only=("encrypt",))), "forward", 0
            ).check()
    finally:
        listed[at] = right
