"""A command's mode, however it is named, reaches the jobs and the results."""

import shutil
from dataclasses import replace

import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.driver.jobs import plan
from roundsmith.gen.modes.catalog import MODES
from support.building import DESCRIPTIONS


def test_with_no_cipher_a_mode_takes_every_block_cipher():
    chosen = {job.name for job in plan(None, "c", "small", Options(mode="cbc"))}
    every = {cipher.name for cipher in roundsmith.catalog().ciphers}
    assert chosen == {f"{name}-cbc" for name in every if not name.startswith(("chacha", "simpira"))}


def test_a_file_whose_name_ends_in_a_mode_is_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(DESCRIPTIONS / "speck_32_64.py", "hight-cbc.py")
    (job,) = plan("hight-cbc.py", "c", "small", None)
    assert (job.subject.traced.block_bytes, job.options.mode) == (4, None)


def test_a_new_mode_needs_only_its_entry_and_two_modes_conflict(monkeypatch):
    monkeypatch.setitem(MODES, "other", replace(MODES["cbc"], name="other"))
    assert "other" in roundsmith.catalog().modes
    assert plan("hight-other", "c", "small", None)[0].checked_prefix(None) == "hight_other"
    with pytest.raises(InputError, match="hight-cbc is in the mode cbc, not other; drop --mode"):
        plan("hight-cbc", "c", "small", Options(mode="other"))
