"""Messages of over 256 blocks are run wherever they can be, and reported where they cannot."""

from collections import Counter
from dataclasses import replace

import pytest

import roundsmith
from roundsmith.gen.check.cases import Cases
from roundsmith.gen.check.driver import Driver
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.cli.main import main
from support.building import module
from support.toy import failure, masked

WIDE = """
from roundsmith import StreamCipher

def keystream(key, nonce, counter):
    return [key[0] ^ nonce[0] ^ counter] * {words}

cipher = StreamCipher(keystream, word_bits=32, block_words={words}, key_words=1)
"""


@pytest.fixture
def wide(tmp_path, monkeypatch):
    """Writes a stream cipher with blocks of that many bytes. Its short cases would only be slow."""
    monkeypatch.setattr(Cases, "further", lambda self: iter(()))
    monkeypatch.setattr("roundsmith.gen.check.verify.ciphers.check_secrets", lambda *_, **__: None)

    def describe(block_bytes):
        path = tmp_path / "wide.py"
        path.write_text(WIDE.format(words=block_bytes // 4))
        return str(path)

    return describe


def test_a_fault_past_256_wide_blocks_is_caught_on_avr(wide):
    made = module(wide(128), "atmega328p")
    # Drops the top bit of the length in r19, but not that of a length which must be refused.
    fault = "cpi r19, 0xff\nbreq 9f\nandi r19, 0x7f\n9:\n"
    faulty = replace(made, source=made.source.replace("\np_xor:\n", f"\np_xor:\n{fault}"))
    assert verify_module(faulty, quick=True)
    assert "xor (33411 bytes" in failure(faulty)


def test_a_message_that_fits_only_in_place_is_run_in_place(wide):
    (verified,) = roundsmith.verify(wide(128), target="atmega328p", variant="small")
    reason = "xor on 256 blocks with a separate output, too long for the emulated memory"
    assert verified.left_out == {reason: 1}


def test_the_command_reports_what_no_pointer_can_reach(wide, capsys):
    assert main(["verify", wide(256), "--target", "atmega1284p", "--variant", "small"]) == 0
    output, errors = capsys.readouterr()
    assert "calls, 3 left out" in output
    assert "small: 1 not run: xor on 261 blocks, too long for" in errors


def test_sliced_code_runs_every_long_case_and_reports_its_thinning(monkeypatch):
    lengths, run, left_out = [], Driver.run, Counter()

    def noting(driver, case, **how):
        lengths.append(len(case.data))
        return run(driver, case, **how)

    monkeypatch.setattr(Driver, "run", noting)
    verify_module(masked(batch_blocks=32), left_out=left_out)
    assert set(range(32 * 4 + 1)) <= set(lengths)  # masked code may change engines at any of these
    assert sum(length >= 256 * 4 for length in lengths) == 3
    (reason,) = left_out
    assert "every seventh" in reason
