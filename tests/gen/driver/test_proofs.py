"""`prove` and `emit --prove`: verdicts, reports, budgets, and workers that fail."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

import roundsmith
from roundsmith import CheckError, Counterexample, InputError, Options
from roundsmith.gen.check.prove.prover import Prover
from roundsmith.gen.cli.main import main
from roundsmith.gen.driver import jobs
from roundsmith.gen.driver.proof_worker import ClaimOutline, ProofFailure
from roundsmith.gen.driver.verdicts import verdicts
from support.proving import TINY, edit, verdicts_of, write_files

SMALL = {"target": "rv32i", "variant": "small", "options": Options(only=("encrypt",))}
FLAGS = f"{TINY.name} --target rv32i --variant small --only encrypt"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("roundsmith.gen.cli.flags.cores", lambda: 1)
    (tmp_path / TINY.name).write_text(TINY.read_text())
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_the_report_says_what_was_covered(run):
    status, output, errors = run(f"prove {FLAGS}")
    assert (status, errors) == (0, "")
    assert output.startswith("tiny rv32i small\n  proved  set_encrypt_key")
    assert "- one block, in place and apart" in output
    assert output.endswith("2 of 2 functions proved\n")


def test_a_counterexample_is_shown_in_words_and_in_json(run, tmp_path):
    edit(write_files(tmp_path), r"\n    xor ", "\n    or ", after="crax_s_10_encrypt:")
    status, output, errors = run("prove --source crax_s_10.S --json")
    assert (status, errors) == (
        1,
        "roundsmith: 0 of 2 functions proved, 1 refuted, 1 undecided\n",
    )
    report = json.loads(output)
    [module] = report["modules"]
    setter, encrypt = module["functions"]
    assert (report["version"], module["verdict"]) == (1, "refuted")
    assert (setter["verdict"], "counterexample" in setter) == ("undecided", False)
    assert (encrypt["name"], encrypt["verdict"]) == ("encrypt", "refuted")
    found = encrypt["counterexample"]
    key, data = (bytes.fromhex(found["inputs"][0][name]) for name in ("key", "in"))
    assert f"not {roundsmith.encrypt('crax-s-10', key=key, data=data).hex()}" in found["fault"]
    assert f"- key: {key.hex()}" in run("prove --source crax_s_10.S")[1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("prove hight --target c", "only assembly can be proved"),
        ("emit hight --target c --prove", "only assembly can be proved"),
        (f"prove {FLAGS} --function encrpt", "did you mean encrypt"),
        (f"prove {FLAGS} --time-limit 0", "the time limit is 0"),
        (f"prove {FLAGS} --time-limit nan", "the time limit is nan"),
        (f"prove {FLAGS} --memory-limit -1", "the memory limit is -1"),
        ("verify --source none.S", "cannot read none.S"),
    ],
)
def test_bad_input(line, message, run):
    status, output, errors = run(line)
    assert (status, output) == (2, "")
    assert message in errors


def test_without_the_solver_only_proofs_are_refused(tmp_path):
    program = (
        "import sys; sys.modules['pycryptosat'] = None; "
        "from roundsmith.gen.cli.main import main; sys.exit(main(sys.argv[1:]))"
    )

    def run_without_solver(*words):
        command = [sys.executable, "-c", program, *words, str(TINY), *FLAGS.split()[1:]]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    for words in (["prove"], ["emit", "--prove"]):
        refused = run_without_solver(*words)
        assert refused.returncode == 2
        assert "needs the SAT solver pycryptosat" in refused.stderr
        assert not any(tmp_path.iterdir())
    assert run_without_solver("emit").returncode == 0
    assert sorted(each.suffix for each in tmp_path.iterdir()) == [".S", ".h"]


@pytest.mark.parametrize("functions", ["encrypt", None, [3], iter(["encrypt"])])
def test_functions_must_be_a_list_of_names(functions):
    with pytest.raises(InputError, match=r"use a list of names, such as \['encrypt'\]"):
        roundsmith.prove(TINY, **SMALL, functions=functions)


@pytest.mark.parametrize("command", ["prove hight.S", "verify hight.c", "prove HIGHT.H"])
def test_code_in_place_of_the_cipher_is_pointed_to_its_flag(command, run, tmp_path):
    (tmp_path / command.split()[1]).write_text("/* it's no Python */")
    status, _, errors = run(command)
    assert (status, errors.endswith("after --source\n")) == (2, True)


def test_emit_warns_of_a_limit_on_a_proof_that_was_not_asked_for(run):
    status, _, errors = run(f"emit {FLAGS} --no-verify --time-limit 5")
    assert (status, errors.endswith("add --prove\n")) == (0, True)


def test_c_is_left_out_when_no_target_is_named(monkeypatch):
    monkeypatch.setattr(jobs, "TARGETS", {name: jobs.TARGETS[name] for name in ("rv32i", "c")})
    steps = []
    proofs = roundsmith.prove(TINY, **SMALL | {"target": None}, progress=lambda *a: steps.append(a))
    assert [(each.target, each.verdict) for each in proofs] == [("rv32i", "proved")]
    assert steps[-1] == (sum(each.cases for each in proofs[0].functions),) * 2


def test_a_spent_budget_is_undecided():
    [proof] = roundsmith.prove(TINY, **SMALL, seconds=1e-9)
    assert {each.verdict for each in proof.functions} == {"undecided"}
    assert "more than its time limit of 1e-09 seconds" in proof.functions[-1].reason


@pytest.mark.parametrize(
    ("error", "reason"),
    [(MemoryError, "memory ran out"), (RecursionError, "too deeply"), (KeyError, "please report")],
)
def test_a_failure_of_the_prover_is_undecided(error, reason, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(Prover, "prove", fail)
    [proof] = roundsmith.prove(TINY, **SMALL)
    assert all(each.verdict == "undecided" and reason in each.reason for each in proof.functions)


def test_a_worker_that_dies_is_undecided(tmp_path):
    dying = "import multiprocessing, os\nif multiprocessing.parent_process():\n    os._exit(9)\n"
    (file := tmp_path / "dying.py").write_text(TINY.read_text() + dying)
    [proof] = roundsmith.prove(file, **SMALL, workers=2)
    assert verdicts_of([proof]) == {"encrypt": "undecided"}
    assert "its process died" in proof.functions[0].reason


def test_workers_give_what_one_process_does(tmp_path):
    source = write_files(tmp_path, TINY)
    proofs = roundsmith.prove(TINY, source=source, workers=2)
    assert proofs == roundsmith.prove(TINY, **SMALL)
    assert proofs[0].verdict == "proved"


def test_emit_writes_only_what_is_proved(run, tmp_path, monkeypatch):
    status, output, _ = run(f"emit {FLAGS} --prove -o good")
    assert (status, "(verified and proved)" in output) == (0, True)
    assert run(f"emit {FLAGS} --prove --time-limit 1e-9 -o slow")[0] == 1
    compile_module = jobs.compile_module

    def broken(*arguments):
        module = compile_module(*arguments)
        return replace(module, source=module.source.replace(" xor ", " or "))

    monkeypatch.setattr(jobs, "compile_module", broken)
    with pytest.raises(CheckError, match=r"(?s)encrypt is refuted.*nothing was written"):
        roundsmith.emit(TINY, **SMALL, directory="wrong", verify=False, prove=True)
    assert [each.name for each in tmp_path.iterdir() if each.name in ("slow", "wrong")] == []


CLAIMS = {
    "set": ClaimOutline((), 1, ("whole", "init"), prepares=True),
    "whole": ClaimOutline((), 2, (), prepares=False),
    "init": ClaimOutline((), 1, ("update",), prepares=True),
    "update": ClaimOutline((), 2, (), prepares=False),
}
FOUND = Counterexample(case="a case", fault="a fault", inputs=())


@pytest.mark.parametrize(
    ("functions", "failures", "expected"),
    [
        ((), {}, "set:p whole:p init:p update:p"),
        ((), {"whole": ("whole", FOUND)}, "set:p whole:r init:p update:p"),
        ((), {"update": ("update", None)}, "set:p whole:p init:u update:u"),
        (
            (),
            {"whole": ("whole", None), "update": ("update", None)},
            "set:u whole:u init:u update:u",
        ),
        ((), {"update": ("init", FOUND)}, "set:p whole:p init:r update:u"),
        ((), {"whole": ("set", None)}, "set:u whole:u init:p update:p"),
        (("whole",), {"whole": ("set", FOUND)}, "whole:u"),
        (("set",), {}, "set:p whole:p"),
        (("set", "init"), {}, "set:p init:p update:p"),
    ],
)
def test_the_rules_of_verdicts(functions, failures, expected):
    failed = {name: ProofFailure("a reason", *each) for name, each in failures.items()}
    proved = {name: each.cases for name, each in CLAIMS.items() if name not in failed}
    judged = verdicts(CLAIMS, functions, proved, failed)
    assert " ".join(f"{each.name}:{each.verdict[0]}" for each in judged) == expected


def test_a_function_with_an_untried_case_is_not_proved():
    assert verdicts(CLAIMS, ["whole"], {"whole": 1}, {})[0].verdict == "undecided"
