import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from roundsmith.gen.cli.main import main
from roundsmith.gen.driver import jobs
from support.building import DESCRIPTIONS

SPECK = "speck-64-128 --target cortex-m4"
SPECK_ANSWER = {
    "mode": "ecb",
    "key": "0001020308090a0b1011121318191a1b",
    "input": "2d4375747465723b",
    "output": "8b024e4548a56f8c",
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        return main(line.split()), *capsys.readouterr()

    return run


@pytest.fixture
def broken_compiler(monkeypatch):
    compile_module = jobs.compile_module

    def broken(*arguments):
        module = compile_module(*arguments)
        return replace(module, source=module.source.replace("eor", "orr"))

    monkeypatch.setattr(jobs, "compile_module", broken)


def files():
    return sorted(str(path) for path in Path().rglob("*") if path.is_file())


def test_version(run):
    status, out, _ = run("--version")
    assert (status, out.split()[0]) == (0, "roundsmith")


def test_list(run):
    status, out, _ = run("list")
    assert status == 0
    assert all(word in out for word in ("lea-192", "cortex-m3", "(hight on cortex-m4)"))
    listed = json.loads(run("list --json")[1])
    hight = next(cipher for cipher in listed["ciphers"] if cipher["name"] == "hight")
    assert listed["version"] == 1
    assert f"cbc {listed['modes']['cbc']}" in " ".join(out.split())
    assert hight["variants"]["aarch64"] == [
        "fast",
        "small",
        "tables",
        "no-tables",
        "constant-time",
        "lanes-48",
    ]
    assert "task-parallel" in hight["variants"]["cortex-m4"]


def test_emit_takes_usual_spellings_and_records_the_plain_ones(run):
    status, out, err = run("emit SPECK-64/128 --target Cortex_M4 --variant SMALL -o a/b")
    assert (status, err) == (0, "")
    assert "(verified)" in out
    assert files() == ["a/b/speck_64_128.S", "a/b/speck_64_128.h"]
    assert f"roundsmith emit {SPECK} --variant small" in Path(files()[0]).read_text()


def test_the_recorded_command_remakes_the_files(run):
    flags = "--variant fast --prefix sp --lanes 1 --unroll 3 --no-precompute"
    assert run(f"emit {SPECK} {flags} --no-verify")[0] == 0
    first = Path("sp.S").read_text()
    assert f"roundsmith emit {SPECK} {flags}" in first.replace("\n * ", " ")
    assert run(f"emit {SPECK} {flags}")[0] == 0
    assert Path("sp.S").read_text() == first


@pytest.mark.parametrize(
    ("prefix", "lines"),
    [
        (
            "speck_64_128_cbc",
            ["speck-64-128-cbc", "Speck64/128_CBC --mode cbc", "speck-64-128 --mode CBC"],
        ),
        ("speck_32_64_cbc", ["speck_32_64.py --mode cbc"]),
        (
            "speck_32_64",
            [
                "speck_32_64.py --only ctr,selftest",
                "speck_32_64.py --only Self-Test, --only CTR,ctr",
            ],
        ),
    ],
)
def test_each_spelling_and_the_recorded_command_give_the_same_files(run, prefix, lines):
    def written(line):
        assert run(f"{line} --no-verify -o new")[0] == 0
        texts = [Path("new", prefix + suffix).read_text() for suffix in (".c", ".h")]
        shutil.rmtree("new")
        return texts

    shutil.copy(DESCRIPTIONS / "speck_32_64.py", ".")
    first, *others = (written(f"emit {line} --target c --variant small") for line in lines)
    recorded = re.search(r"roundsmith (emit .*)", first[0])[1]
    assert all(each == first for each in [*others, written(recorded)])


def test_spaces_may_part_the_functions(run):
    assert main(["emit", "crax-s-10", "--target=c", "--no-verify", "--only", " ctr , decrypt"]) == 0
    assert "--only ctr,decrypt\n" in Path("crax_s_10.h").read_text()


def test_a_dump_goes_to_standard_output_and_changes_no_file(run):
    line = "emit crax-s-10 --target rv32i --variant small --only encrypt --no-verify"
    assert run(line)[0] == 0
    before = Path("crax_s_10.S").read_text()
    status, out, err = run(f"{line} --dump-after Hoist_Keys")
    assert (status, err, Path("crax_s_10.S").read_text()) == (0, "", before)
    assert out.startswith("# encrypt rounds, after hoist-keys\nfunction ")


def test_emit_of_a_file_warns_of_its_tables_and_records_no_folder(run):
    status, _, err = run(f"emit {DESCRIPTIONS / 'table_feistel.py'} --target c")
    assert (status, files()) == (0, ["table_feistel.c", "table_feistel.h"])
    assert err.startswith("roundsmith: warning: secrets index table_feistel_")
    assert "emit table_feistel.py --target c" in Path("table_feistel.c").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("emit hihgt --target cortex-m4", "unknown cipher 'hihgt'; did you mean hight?"),
        ("emit lea --target c", "lea-128 or lea-192 or lea-256"),
        ("emit hight --target m4", "unknown target 'm4'; did you mean cortex-m4?"),
        ("emit hight --target z80", "use one of"),
        ("emit hight --target c --variant smal", "did you mean small?"),
        ("emit hight --target c --variant task-parallel", "only for hight on cortex-m4"),
        ("emit hight --target c --prefix 3des", "not a C identifier"),
        ("emit hight --target c --prefix ../up", "not a C identifier"),
        ("emit hight --target c --prefix=", "not a C identifier"),
        ("emit hight --target c --lanes 0", "lanes is 0"),
        ("emit hight --target c --lanes many", "--lanes"),
        (
            "emit hight --target c --mode ctr",
            "unknown mode 'ctr'; use cbc, cmac, ccm, gcm or eax, or",
        ),
        ("emit hight --target c --mode=", "unknown mode ''"),
        ("emit chacha20-cbc --target c", "chacha20 is none; leave out the mode"),
        ("verify simpira-128 --mode cbc", "roundsmith: cbc is a mode for block ciphers"),
        ("emit hight-cbc --target c --openmp", "hight-cbc has no counter mode"),
        ("emit hight --target c --only encrypt --openmp", "add ctr to --only"),
        ("emit hight --target c --only=", "--only names no function"),
        ("emit hight-cbc --target c --only ctr", "any of set_encrypt_key, encrypt, set_decrypt"),
        ("emit hight --target c --only hight_wipe_key", "leave out the prefix, as in wipe_key"),
        ("emit hight --target c --only ctr,wipe_decrypt_key", "add one of decrypt, decrypt_"),
        ("emit hight --target c --dump-after rol", "use one of describe, idioms, regroup"),
        ("emit crax-s-10 --target c --dump-after select", "does not run for crax-s-10 c fast"),
        ("emit hight", "--target"),
        ("emit missing.py --target c", "cannot read missing.py"),
        ("verify hihgt", "did you mean hight?"),
        ("verify --vectors missing.json", "cannot read missing.json"),
        ("bench --variant quick", "unknown variant"),
        ("bench hight --format xml", "--format"),
        ("assemble", "assemble"),
    ],
)
def test_bad_input_gets_one_line_and_no_file(run, line, message):
    status, out, err = run(line)
    assert (status, out, files()) == (2, "", [])
    assert message in err
    assert len(err.splitlines()) == 1


def test_a_file_name_that_is_no_identifier_needs_a_prefix_only_to_emit(run):
    shutil.copy(DESCRIPTIONS / "speck_32_64.py", "3way.py")
    status, _, err = run("emit 3way.py --target cortex-m3")
    assert (status, "--prefix" in err) == (2, True)
    assert run("bench 3way.py --target cortex-m3 --variant small")[0] == 0


def test_an_unwritable_folder(run):
    Path("taken").write_text("")
    status, _, err = run(f"emit {SPECK} --no-verify -o taken/out")
    assert (status, files()) == (2, ["taken"])
    assert "cannot write" in err


def test_force(run):
    Path("speck_64_128.h").write_text("mine")
    assert run(f"emit {SPECK} --no-verify")[0] == 2
    assert files() == ["speck_64_128.h"]
    assert run(f"emit {SPECK} --no-verify --force")[0] == 0
    assert run(f"emit {SPECK} --no-verify")[0] == 0


def test_code_that_fails_is_not_written(run, broken_compiler):
    status, out, err = run(f"emit {SPECK}")
    assert (status, out, files()) == (1, "", [])
    assert err.startswith("roundsmith: speck-64-128 cortex-m4 fast: ")
    assert run(f"verify {SPECK} --variant fast")[0] == 1
    assert run(f"bench {SPECK} --variant fast")[0] == 1


def test_a_description_that_fails_its_vector_is_not_written(run):
    Path("mine.py").write_text((DESCRIPTIONS / "xtea.py").read_text().replace("<< 4", "<< 3"))
    status, _, err = run("emit mine.py --target cortex-m4")
    assert (status, files()) == (1, ["mine.py"])
    assert err.startswith("roundsmith: mine.py:")
    assert "the description disagrees with vectors[0]" in err


def test_a_vector_file_picks_its_cipher_and_is_counted(run):
    vectors = [SPECK_ANSWER, SPECK_ANSWER | {"mode": "cfb"}]
    Path("v.json").write_text(json.dumps({"algorithm": "speck-64-128", "vectors": vectors}))
    status, out, err = run("verify --vectors v.json --target c")
    assert (status, err) == (0, "")
    assert [line.split()[:4] for line in out.splitlines() if not line.startswith(" ")] == [
        ["ok", "speck-64-128", "c", variant] for variant in ("fast", "small", "constant-time")
    ]
    assert "vectors: 1 run, 1 skipped (1 for another mode)" in out
    assert run("verify lea-256 --vectors v.json")[0] == 2


def test_bench_as_json(run):
    status, out, err = run(f"bench {SPECK} --variant small --format JSON")
    rows = {row["function"]: row for row in json.loads(out)["measurements"]}
    assert (status, err, len(rows)) == (0, "", 7)
    assert rows["encrypt"]["cycles"] == 8 * rows["encrypt"]["cycles_per_byte"]
    assert rows["encrypt"]["c_optimization"] == "-Os"


def test_the_exit_status_reaches_the_shell():
    command = [sys.executable, "-m", "roundsmith.gen.cli.main", "verify", "--target", "z80"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
