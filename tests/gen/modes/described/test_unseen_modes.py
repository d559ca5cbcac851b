"""Modes that no built-in resembles compile to code that does what their descriptions do."""

from itertools import cycle, product
from pathlib import Path

import pytest

import roundsmith
from roundsmith import CheckError, Options
from roundsmith.gen.constructions.expressions import Operation
from roundsmith.gen.ir.nodes import Op
from roundsmith.gen.modes.described import graph_writer
from support.building import DESCRIPTIONS
from support.random_modes import random_mode_source

EXAMPLES = Path(roundsmith.__file__).parent / "examples"
MODES = DESCRIPTIONS.with_name("modes")
_OVER_8_BYTES = "siv key_wrap pmac lightmac merkle damgard prefixed suffixed ofb"
_SPONGES = "aead digest mac bytewise stateless"
UNSEEN = {
    "my_mode": ("lea-128", EXAMPLES / "my_mode.py"),
    "my_sponge": (EXAMPLES / "my_sponge.py", None),
    "cofb": ("cham-128-128", f"{MODES / 'block_modes.py'}:cofb"),
    **{n: ("speck-64-128", f"{MODES / 'block_modes.py'}:{n}") for n in _OVER_8_BYTES.split()},
    **{name: (f"{MODES / 'sponges.py'}:{name}", None) for name in _SPONGES.split()},
}
BUILDS = list(
    product(["cortex-m4", "avr", "rv32i", "cortex-m0plus", "aarch64", "c"], ["fast", "small"])
)


def check(directory, cipher, mode, target, variant):
    """`emit` writes nothing unless the code agrees with the description in its quick checks."""
    build = {"target": target, "variant": variant, "options": Options(mode=mode)}
    return roundsmith.emit(cipher, **build, directory=directory).header.read_text()


@pytest.mark.parametrize(
    ("name", "target", "variant"),
    [
        ("my_mode", "cortex-m4", "small"),
        ("my_sponge", "rv32i", "small"),
        ("key_wrap", "cortex-m0plus", "small"),
        ("damgard", "avr", "small"),
        ("bytewise", "cortex-m4", "small"),
    ],
)
def test_an_unseen_mode(name, target, variant, tmp_path):
    assert "_selftest" in check(tmp_path, *UNSEEN[name], target, variant)


def test_a_mode_that_takes_no_pieces_has_no_state(tmp_path):
    header = check(tmp_path, *UNSEEN["prefixed"], "cortex-m4", "small")
    assert "prefixed_verify" in header
    assert "_state" not in header and "_update" not in header


@pytest.mark.exhaustive
@pytest.mark.parametrize(("name", "build"), list(product(UNSEEN, BUILDS)))
def test_every_unseen_mode_on_every_kind_of_target(name, build, tmp_path):
    assert "_selftest" in check(tmp_path, *UNSEEN[name], *build)


@pytest.mark.exhaustive
@pytest.mark.parametrize("variant", ["fast", "small"])
def test_sha3(variant, tmp_path):
    assert "sha3_256_update" in check(
        tmp_path, DESCRIPTIONS / "sha3_256.py", None, "cortex-m4", variant
    )


def random_file(seed, directory):
    (path := directory / "drawn.py").write_text(random_mode_source(seed))
    return path


@pytest.mark.parametrize(
    ("seed", "build"),
    [
        pytest.param(seed, build, marks=[pytest.mark.exhaustive] * (seed >= 2))
        for seed, build in zip(range(120), cycle(BUILDS[1::2] + BUILDS[::2]))
    ],
)
def test_a_random_mode(seed, build, tmp_path):
    assert "drawn_selftest" in check(tmp_path, random_file(seed, tmp_path), None, *build)


def test_clang_does_not_branch_on_each_byte_of_a_short_tag(tmp_path):
    """In this mode it would, if it could see how the verdict is made."""
    assert "drawn_open" in check(tmp_path, random_file(19, tmp_path), None, "c", "small")


def test_a_planted_fault_in_the_compiler_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setitem(graph_writer._BITWISE_OPS, Operation.XOR, Op.OR)
    with pytest.raises(CheckError, match="is wrong"):
        check(tmp_path, random_file(0, tmp_path), None, "cortex-m4", "small")
