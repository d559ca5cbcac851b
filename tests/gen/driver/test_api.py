import subprocess
import sys

import pytest

import roundsmith
from roundsmith import BlockCipher, CheckError, InputError, Vector
from roundsmith.gen.driver.jobs import plan
from support import toy


def described(**changes):
    return BlockCipher(toy.encrypt, word_bits=32, block_words=1, key_words=1, **changes)


def test_describing_a_cipher_loads_no_compiler_or_emulator():
    script = "import sys, roundsmith; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"unicorn", "capstone", "elftools", "jinja2", "typer"}
    heavy |= {f"roundsmith.{name}" for name in ("gen.pipeline", "gen.modes", "isa", "kernels")}
    assert "roundsmith.gen.driver.api" in loaded
    assert not heavy.intersection(loaded)


def test_a_description_object_is_named_after_its_file(tmp_path):
    emitted = roundsmith.emit(described(), target="cortex-m3", directory=tmp_path)
    assert (emitted.source, emitted.header) == (tmp_path / "test_api.S", tmp_path / "test_api.h")
    assert "test_api_encrypt" in emitted.header.read_text()
    assert emitted.secret_tables == ()


def test_what_is_no_cipher_is_bad_input():
    with pytest.raises(InputError, match="the cipher is a function"):
        roundsmith.verify(toy.encrypt)


def test_omitted_names_select_all_that_exists():
    listed = roundsmith.catalog()
    everything = sum(len(each) for cipher in listed.ciphers for each in cipher.variants.values())
    assert len(plan(None, None, None, None)) == everything
    assert len(plan(None, "c", "small", None)) == len(listed.ciphers)
    (only,) = plan(None, None, "Task_Parallel", None)
    assert str(only) == "hight cortex-m4 task-parallel"


def test_verify_reports_progress():
    steps = []
    passed = roundsmith.verify(
        described(), target="c", workers=2, progress=lambda *step: steps.append(step)
    )
    assert [each.variant for each in passed] == ["fast", "small", "constant-time"]
    assert steps == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_a_failure_common_to_all_modules_is_told_once():
    wrong = Vector(key="00" * 4, input="00" * 4, output="11" * 4)
    with pytest.raises(CheckError) as caught:
        roundsmith.verify(described(vectors=[wrong]), variant="fast")
    failure, tally = str(caught.value).splitlines()
    assert "the description disagrees" in failure
    assert tally == "{0} of {0} modules failed".format(len(roundsmith.catalog().targets))


def test_workers_change_no_figure():
    selection = {"cipher": "crax-s-10", "target": "c"}
    assert roundsmith.bench(**selection, workers=2) == roundsmith.bench(**selection)


def test_bench_stands_beside_c_and_the_paper():
    rows = roundsmith.bench("hight", target="cortex-m4", variant="task-parallel")
    encrypt = next(row for row in rows if row.function == "encrypt")
    assert (encrypt.published_cycles_per_byte, encrypt.published_code_bytes) == (76, 348)
    assert encrypt.published_source == "Secure HIGHT Implementation on ARM Processors"
    assert (encrypt.basis, encrypt.c_optimization) == ("modelled", "-O2")
    assert 0 < encrypt.cycles < encrypt.c_cycles


@pytest.mark.parametrize(
    ("chip", "core", "basis"),
    [("RP2040", "cortex-m0plus", "modelled"), ("CH32V003", "rv32e", "exact")],
)
def test_bench_measures_the_smallest_cores_beside_c(chip, core, basis):
    options = roundsmith.Options(only=("encrypt",))
    rows = roundsmith.bench("speck-64-128", target=chip, variant="fast", options=options)
    encrypt = next(row for row in rows if row.function == "encrypt")
    assert (encrypt.core, encrypt.basis) == (core, basis)
    assert 0 < encrypt.cycles <= encrypt.c_cycles
