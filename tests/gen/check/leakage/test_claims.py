"""Hardened tables, sponges and modes under every model. benchmarks/masking.py has the full runs."""

from pathlib import Path

import pytest

import roundsmith
from roundsmith import Options

OWN_MODE = str(Path(roundsmith.__file__).parent / "examples" / "my_mode.py")


def wider(*case):
    return pytest.param(*case, marks=pytest.mark.exhaustive)


@pytest.mark.parametrize(
    ("cipher", "mode", "function"),
    [
        ("aes-128", None, "encrypt"),
        ("ascon-aead128", None, "open"),
        wider("aes-128", "cbc", "decrypt"),
        wider("aes-128", "ccm", "open"),
        wider("lea-128", OWN_MODE, "seal"),
        wider("ascon-hash256", None, "hash"),
    ],
)
def test_hardened_code_passes_every_model(cipher, mode, function):
    options = Options(mode=mode, only=(function,))
    result = roundsmith.leakage(
        cipher, target="cortex-m3", variant="masked-hardened", options=options, traces=3000
    )
    assert (result.function, result.leaking_models) == (function, ())
