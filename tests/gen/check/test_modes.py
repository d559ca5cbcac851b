"""A mode, and any subset of a module's functions, are checked by their signatures alone."""

from dataclasses import replace

import pytest

import roundsmith
from roundsmith import InputError, Options
from roundsmith.gen.check.driver import Driver
from roundsmith.gen.check.faults.campaign import Settings, run_campaign
from roundsmith.gen.check.leakage.assess import assess_module
from roundsmith.gen.check.verify import verify_module
from support import toy
from support.building import DESCRIPTIONS, module
from support.toy import before, failure

SPECK, CBC = "speck-64-128", Options(mode="cbc")
PERMUTATION = DESCRIPTIONS / "arx_permutation.py"
KEEP, UNCHAIN = "mov r4, r6 @ keep the ciphertext", "eor r5, r4 @ unchain"
LEAVE = "str r4, [r12] @ leave the IV"


@pytest.fixture
def calls(monkeypatch):
    """Every case that is run."""
    seen, run = [], Driver.run
    monkeypatch.setattr(
        Driver, "run", lambda driver, case, **how: seen.append(case) or run(driver, case, **how)
    )
    return seen


def test_correct_cbc_passes():
    assert 0 < verify_module(toy.cbc(), quick=True) < verify_module(toy.cbc())


@pytest.mark.parametrize(
    ("edits", "function", "message"),
    [
        ({"eor r5, r4 @ chain": ""}, "encrypt", "the output is wrong: from byte 0"),
        ({"mov r4, r5 @ next IV": "str r5, [r12]", LEAVE: ""}, "encrypt", "wrong: from byte 4"),
        ({LEAVE: ""}, "encrypt", "leaves the IV at"),
        ({"str r4, [r12] @ leave the last block": ""}, "decrypt", "leaves the IV at"),
        ({KEEP: "mov r4, r5"}, "decrypt", "leaves the IV at"),
        ({KEEP: "ldr r4, [r2, #-4]"}, "decrypt", "in place, IV"),
        ({KEEP: "ldr r4, [r2, #-4]; cmp r3, #1; bne 9f; mov r4, r6; 9:"}, "decrypt", "byte 4"),
        (before(KEEP, "str r5, [r2, #-4]"), "decrypt", "may only read"),
        (before(LEAVE, "strb r4, [r12, #4]"), "encrypt", "writes outside its buffers"),
        (before(UNCHAIN, "cmp r5, #0; beq 9f; nop; 9:"), "decrypt", "a secret decides"),
    ],
)
def test_a_fault_in_cbc_is_caught_by_the_quick_checks(edits, function, message):
    found = failure(toy.cbc(edits), quick=True)
    assert found.startswith(f"toy-cbc cortex-m4 fast: {function} (")
    assert message in found


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"subs r3, #1 @ count": "subs r3, #1; ands r3, #255"}, "encrypt (1032 bytes"),
        (before("ldr r4, [r12] @ first IV", "and r4, r12, #2; add r0, r4"), "at offset 2): the"),
    ],
)
def test_a_fault_in_cbc_is_caught_by_the_full_checks(edits, message):
    verify_module(toy.cbc(edits), quick=True)
    assert message in failure(toy.cbc(edits))


@pytest.mark.parametrize(
    ("options", "function"),
    [
        (CBC, "encrypt"),
        (Options(mode="cbc", only=("decrypt",)), "decrypt"),
        (Options(only=("ctr_update",)), "ctr_update"),
    ],
)
def test_a_descriptions_vector_goes_through_whatever_can_run_it(options, function, calls):
    made = module(SPECK, "c", options=options)
    verify_module(made, quick=True)
    (case,) = (c for c in calls if (c.function, c.source) == (function, "vectors[0]"))
    vector = made.cipher.vectors[0]
    plain, secret = bytes.fromhex(vector.input), bytes.fromhex(vector.output)
    keystream = bytes(a ^ b for a, b in zip(case.data, case.expected, strict=True))
    if function == "ctr_update":
        assert (case.iv, keystream) == (plain, secret)
    else:
        assert (case.iv, {case.data, case.expected}) == (bytes(8), {plain, secret})


@pytest.mark.parametrize(
    ("cipher", "only", "stands_for"),
    [
        (SPECK, "decrypt", "decrypt"),
        (SPECK, "ctr_update", "ctr"),
        (PERMUTATION, "inverse", "inverse"),
    ],
)
def test_a_function_alone_gets_every_case_that_it_gets_among_the_rest(
    cipher, only, stands_for, calls
):
    def cases_of(function, options):
        calls.clear()
        verify_module(module(cipher, "cortex-m3", options=options))
        return {(c.length, c.offsets) for c in calls if c.function == function and not c.source}

    assert cases_of(only, Options(only=(only,))) >= cases_of(stands_for, Options()) != set()


def test_a_fault_in_a_local_routine_is_caught_through_the_update():
    made = module(SPECK, "cortex-m3", options=Options(only=("ctr_update",)))
    head, label, rest = made.source.partition("p_ctr:\n")
    assert label
    fault = "cmp r3, #2048\nblo 9f\nsubs r3, #8\n9:\n"
    faulty = replace(made, source=head + label + fault + rest)
    verify_module(faulty, quick=True)
    assert "ctr_update (2091 bytes" in failure(faulty)


def test_an_init_and_a_wipe_need_no_update():
    made = module(SPECK, "cortex-m3", options=Options(only=("ctr", "ctr_init", "wipe_state")))
    assert verify_module(made, quick=True)
    report = run_campaign(made, Settings(models=["skip"], skip_keys=1))
    assert list(report.counts) == ["set_encrypt_key", "ctr"]


def test_bench_sets_a_mode_beside_the_same_mode_in_c_and_beside_no_paper():
    rows = {
        r.function: r
        for r in roundsmith.bench(SPECK, target="aarch64", variant="small", options=CBC)
    }
    encrypt, decrypt = rows["encrypt"], rows["decrypt"]
    assert (encrypt.mode, encrypt.lanes, encrypt.input_bytes) == ("cbc", 1, 512)
    assert decrypt.lanes > 1
    assert encrypt.c_cycles_per_byte == encrypt.c_cycles / 512
    on_avr = {
        "target": "avr",
        "variant": "fast",
        "options": Options(only=("encrypt",)),
        "length": 8,
    }
    published = [
        any(row.published_source for row in roundsmith.bench(name, **on_avr))
        for name in ("hight", "hight-cbc")
    ]
    assert published == [True, False]


def test_a_campaign_judges_the_iv_after_success_and_not_after_failure():
    skips = Settings(functions=["encrypt"], models=["skip"], skip_keys=2)
    escaped = [each.text for each in run_campaign(toy.cbc(), skips).findings]
    assert f"2:  {LEAVE}" in escaped
    hardened = module(SPECK, "cortex-m3", "fault-hardened", options=CBC)
    report = run_campaign(hardened, replace(skips, functions=["encrypt", "decrypt"]))
    assert report.mode == "cbc"
    assert report.total.detected > 1000
    assert (report.total.escaped, report.total.detected_counter) == (0, 0)


@pytest.mark.parametrize(("variant", "leaks"), [("fast", ("values",)), ("masked", ())])
def test_leakage_chains_two_blocks_under_a_public_iv(variant, leaks):
    made = module(SPECK, "cortex-m3", variant, options=Options(mode="cbc", only=("encrypt",)))
    result = assess_module(made, traces=200, models=["values"], fixed=["repeated"])
    assert (result.mode, result.function, result.input_bytes) == ("cbc", "encrypt", 16)
    assert [test.secret for test in result.tests][:2] == ["key", "input"]
    assert result.leaking_models == leaks


def test_leakage_takes_an_update_if_the_file_has_nothing_else():
    made = module(SPECK, "cortex-m3", options=Options(only=("ctr_update",)))
    result = assess_module(made, traces=200, models=["values"], fixed=["repeated"])
    assert (result.function, result.leaking_models) == ("ctr_update", ("values",))


def test_leakage_says_which_function_to_add():
    made = module(SPECK, "cortex-m3", options=Options(mode="cmac", only=("verify",)))
    with pytest.raises(InputError, match=r"comes from mac; add that to --only$"):
        assess_module(made, tag="right")
