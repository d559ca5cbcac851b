"""The short setter of the papers' schemes."""

import pytest

from roundsmith import BlockCipher, Options
from roundsmith.gen.check.faults.campaign import Settings, run_campaign
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.protect.redundancy.checked_setter import _CheckedSetter

KINDS_OF_JUNK = 7  # keys


def _whitened(block, key):
    """Its round keys are the key itself, so a comparison with the wrong buffer could agree."""
    x, y = block
    for word in key:
        x, y = y, (x ^ word) + y
    return [x, y]


def campaign(key_bytes, **settings):
    cipher = BlockCipher(_whitened, word_bits=8, block_words=2, key_words=key_bytes)
    options = Options(protection="fault-4way", prefer="size", only=("encrypt",))
    made = plan(cipher, "cortex-m4", "fast", options)[0].compile()
    return run_campaign(made, Settings(functions=["set_encrypt_key"], **settings)).total


@pytest.mark.parametrize("key_bytes", [2, 16])
def test_nothing_escapes_whatever_the_junk(key_bytes):
    total = campaign(key_bytes, skip_keys=KINDS_OF_JUNK, register_keys=3, samples=1)
    assert (total.escaped, total.detected > 1000) == (0, True)


def test_skips_escape_without_the_comparison(monkeypatch):
    monkeypatch.setattr(_CheckedSetter, "_compare_and_wipe", lambda self: self.var(0))
    assert campaign(2, models=["skip"], skip_keys=1).escaped > 0


@pytest.mark.exhaustive
@pytest.mark.parametrize("variant", ["fault-2way", "fault-4way"])
def test_nothing_escapes_the_whole_campaign(variant):
    made = plan("hight", "cortex-m4", variant, Options(prefer="size"))[0].compile()
    settings = Settings(functions=["set_encrypt_key", "set_decrypt_key"], register_keys=3)
    assert run_campaign(made, settings).total.escaped == 0
