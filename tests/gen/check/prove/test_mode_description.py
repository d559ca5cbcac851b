"""A mode's description gives the same on terms as on bytes."""

import random

import pytest

from roundsmith import Options
from roundsmith.gen.check.prove.mode_description import ModeTerms, described
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.symbolic import terms as t
from roundsmith.kernels import CONSTRUCTIONS
from support.modes import block_modes, sponges
from support.random_modes import random_mode_source


def check(construction, generator):
    """Both with known inputs, and with unknown ones that then get those values."""
    is_aead, draw = construction.kind == "aead", generator.randbytes
    for function in construction.functions:
        nonce = draw(generator.choice(construction.nonce_lengths[:20]))
        key, tag = draw(construction.key_bytes), draw(generator.choice(construction.tag_lengths))
        message = draw(min(generator.randrange(17, 40), construction.longest(len(nonce))))
        ad = draw(min(generator.randrange(20), construction.longest_ad) * is_aead)
        right = [*b"".join(construction.run(function, message, key, nonce, ad, tag))]
        strings = [key, nonce, ad, message, tag]
        unknowns = [
            tuple(t.unknown(str(number), at, 8, t.InputKind.SECRET) for at in range(len(string)))
            for number, string in enumerate(strings)
        ]
        values = dict(zip(sum(unknowns, ()), b"".join(strings), strict=True))
        for *given, received in (map(tuple, strings), unknowns):
            found = described(construction, function, ModeTerms(*given, len(tag), received))
            assert t.substitute([*found.output, *found.tag], values) == right
    t.forget()


def construction_of(cipher, mode=None):
    return plan(cipher, "rv32i", "fast", Options(mode=mode))[0].construction


@pytest.mark.parametrize(
    ("cipher", "mode"),
    [
        *((name, None) for name in CONSTRUCTIONS),
        *(("aes-128", name) for name in ("ccm", "gcm", "eax")),
        ("speck-64-128", block_modes.lightmac),
        ("speck-64-128", "cmac"),
        ("speck-64-128", block_modes.siv),
        ("speck-64-128", block_modes.ofb),
        ("aes-128", block_modes.cofb),
        (sponges.aead, None),
    ],
)
def test_terms_agree_with_bytes(cipher, mode):
    check(construction_of(cipher, mode), random.Random(0))


@pytest.mark.exhaustive
@pytest.mark.parametrize("seed", range(40))
def test_those_of_a_random_mode_do_too(seed, tmp_path):
    (path := tmp_path / "mode.py").write_text(random_mode_source(seed))
    check(construction_of(str(path)), random.Random(seed))
