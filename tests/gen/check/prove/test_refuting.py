"""Faults that are planted in the assembly are refuted, with inputs that the emulator has run."""

import re
from dataclasses import replace

import pytest

from roundsmith import Options
from roundsmith.gen.abi.module import STATUS_BAD_TAG, STATUS_OK
from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.prove import refuting
from roundsmith.gen.check.prove.algebra import Algebra
from roundsmith.gen.check.prove.bits.forms import upright
from roundsmith.gen.check.prove.budget import Overspent, ProofBudget
from roundsmith.gen.check.prove.prover import Prover
from roundsmith.gen.check.prove.suspects import partings
from roundsmith.gen.check.prove.symbolic_caller import Unequal
from roundsmith.gen.check.verify import verify_module
from roundsmith.gen.symbolic import terms as t
from support import building, planting
from support.planting import cases_of, edited, unproved, with_trigger

SPECK = "speck-64-128"
SLOW = pytest.mark.exhaustive
KEY = bytes(range(0x41, 0x51))
TRIGGERS = {
    "rv32i": planting.RISCV,
    "cortex-m4": planting.THUMB,
    "avr": planting.AVR,
    "aarch64": planting.AARCH64,
}
LANES = {"aarch64": planting.AARCH64_LANE, "armv7-neon": planting.ARMV7_LANE}
READS_PAST = [
    ("rv32i", "lbu t0, 8(a2)"),
    ("cortex-m4", "ldrb r3, [r2, #8]"),
    ("avr", "movw r30, r20\nldd r0, Z+8"),
    ("aarch64", "ldrb w17, [x2, #8]"),
    ("aarch64", "ld1 {v31.16b}, [x2]"),
    ("armv7-neon", "vld1.8 {d30, d31}, [r2]"),
]
# Each ends the loop that passes on the counter's carry one byte too soon.
_THUMB_CARRY = r"(movs (\w+), #0\n.*:\n\s+cmp \2), #0\n\s+bne", r"\1, #1\nbhi"
LOST_CARRIES = {
    "rv32i": (r"(li (\w+), 0\n.*:\n)\s+bne \2,", r"\1srli t0, \2, 1\nbne t0,"),
    "cortex-m4": _THUMB_CARRY,
    "avr": (r"(breq (.*)\n.*\n.*\n\2:\n)\s+cp (\w+), .*\n\s+cpc .*\n\s+brne", r"\1cpi \3, 2\nbrsh"),
    "aarch64": (r"(movz (\w+), #0x0\n.*:\n)\s+cbnz \2,", r"\1cmp \2, #1\nb.hi"),
    "armv7-neon": _THUMB_CARRY,
}


def unrolled(cipher, target, *functions, **options):
    return building.module(cipher, target, options=Options(unroll=0, only=functions, **options))


def spoiled(module, function, trigger=None, share=0.5):
    trigger = trigger or TRIGGERS[module.target]
    return with_trigger(module, function, trigger, trigger.flip, share)


def between_rounds(trigger):
    """Elsewhere in a round of look-ups, a word may not take every value."""
    return trigger._replace(site=trigger.site + r"(?=\s*/\* round)")


def refutation(module, function, *wanted):
    found = unproved(module, function, *wanted)
    assert found
    assert found.refutation, found.reason
    return found.refutation


@pytest.mark.parametrize("target", TRIGGERS)
def test_a_fault_for_one_value_in_mid_cipher_passes_verification_and_is_refuted(target):
    module = unrolled(SPECK, target, "encrypt")
    assert unproved(module, "encrypt") is None
    module = spoiled(module, "encrypt")
    assert verify_module(module, quick=True)
    fault, [inputs] = refutation(module, "encrypt")
    key, block = bytes.fromhex(inputs["key"]), bytes.fromhex(inputs["in"])
    right = module.cipher.interpret(module.cipher.forward, key, block)
    assert re.fullmatch(f"`out` is wrong: [0-9a-f]{{16}}, not {right.hex()}", fault)


@pytest.mark.parametrize(
    ("target", "flip"),
    [
        ("cortex-m4", "clz {t}, {t}; eor {0}, {0}, {t}, lsr #5"),
        pytest.param("aarch64", "cset w{t}, eq; eor w{0}, w{0}, w{t}", marks=SLOW),
        pytest.param("rv32i", "sltiu {t}, {t}, 1; add {0}, {0}, {t}", marks=SLOW),
        pytest.param("avr", "in {t}, 0x3f; andi {t}, 2; eor {0}, {t}", marks=SLOW),
    ],
)
def test_a_rare_fault_is_refuted_however_its_trigger_is_written(target, flip):
    module = with_trigger(unrolled(SPECK, target, "encrypt"), "encrypt", TRIGGERS[target], flip)
    assert "`out` is wrong" in refutation(module, "encrypt").fault


def test_a_harmless_gate_inside_a_trigger_does_not_hide_the_fault():
    a, b, c = (t.unknown("word", at, 32, t.InputKind.SECRET) for at in range(3))
    state, other = t.xor(a, b), t.xor(b, c)
    harmless = t.and_(
        t.field(other, 0, 1), t.xor(t.is_zero(a), 1)
    )  # it has the samples of that bit
    wrong = t.xor(state, t.is_zero(t.join(32, harmless, c)))
    found, wanted = (t.field(t.add(each, other, 32), 1, 1) for each in (wrong, state))
    algebra = Algebra(b"seed", lambda: None)
    algebra.describe([wanted])
    _, mismatch = algebra.mismatch([found], [wanted], 1)
    fault = tuple(upright(algebra.blaster.bits(each, 1)[0]) for each in (wrong, state))
    assert partings(algebra, Unequal("out", mismatch))[0] == fault


@pytest.mark.parametrize("target", ["aarch64", pytest.param("armv7-neon", marks=SLOW)])
def test_a_fault_for_one_value_in_a_vector_is_refuted(target):
    module = spoiled(unrolled(SPECK, target, "encrypt_blocks"), "encrypt_blocks", LANES[target])
    assert verify_module(module, quick=True)
    assert "`out` is wrong" in refutation(module, "encrypt_blocks").fault


@pytest.mark.parametrize(
    ("function", "spoilt"),
    [
        ("ctr", "encrypt"),
        pytest.param("decrypt", "decrypt", marks=SLOW),
        pytest.param("encrypt", "set_encrypt_key", marks=SLOW),
    ],
)
def test_a_rare_fault_is_traced_back_to_a_counter_a_ciphertext_or_a_key(function, spoilt):
    module = spoiled(unrolled(SPECK, "cortex-m4", "encrypt", "decrypt", "ctr"), spoilt)
    assert "`out` is wrong" in refutation(module, function).fault


@pytest.mark.parametrize("function", ["encrypt", pytest.param("decrypt", marks=SLOW)])
def test_a_rare_fault_is_traced_back_through_s_boxes(function):
    module = unrolled("aes-128", "rv32i", function)
    module = spoiled(module, function, between_rounds(planting.RISCV))
    assert "`out` is wrong" in refutation(module, function).fault


def test_a_rare_fault_that_no_input_is_found_for_is_undecided_and_located(monkeypatch):
    monkeypatch.setattr(refuting, "goals", lambda context, stop: [])
    found = unproved(spoiled(unrolled(SPECK, "cortex-m4", "encrypt"), "encrypt"), "encrypt")
    assert not found.refutation
    assert re.search(r"from `eors .*` at p_\w+\+0x\w+ on, .* rare ones", found.reason)


@SLOW
def test_a_rare_fault_that_reaches_the_state_through_a_sum_is_located(monkeypatch):
    monkeypatch.setattr(refuting, "goals", lambda context, stop: [])
    site = r"eor (\w+), .*\n(?=\s+add \w+, \w+, \1, ror)"
    flip = "clz {t}, {t}; eor {0}, {0}, {t}, lsr #5"
    trigger = planting.THUMB._replace(site=site, flip=flip)
    found = unproved(spoiled(unrolled("chacha20", "cortex-m4", "xor"), "xor", trigger), "xor")
    assert re.search(r"from `.*` at p_\w+\+0x\w+ on", found.reason)


def test_a_rare_fault_is_sought_only_once_the_work_of_other_cases_is_forgotten(monkeypatch):
    searches = []
    monkeypatch.setattr(refuting, "goals", lambda context, stop: searches.append(stop) or [])
    module = spoiled(unrolled(SPECK, "cortex-m4", "encrypt"), "encrypt")
    program = build_program(module, module.platform())
    prover = Prover(program, ProofBudget())
    assert prover.prove(cases_of(program, "set_encrypt_key")[:1]) is None
    assert prover.prove(cases_of(program, "encrypt"))
    assert len(searches) == 1


@pytest.mark.parametrize(
    ("target", "trigger", "function"),
    [(*each, "encrypt") for each in TRIGGERS.items()]
    + [(*each, "encrypt_blocks") for each in LANES.items()],
)
def test_a_branch_on_one_secret_value_is_refuted_by_two_runs(target, trigger, function):
    module = with_trigger(unrolled(SPECK, target, function), function, trigger, trigger.branch)
    fault, (first, second) = refutation(module, function)
    assert "a secret decides the first branch after" in fault
    assert ("cycles" in fault) == (target == "avr")
    assert first.keys() == second.keys() == {"key", "in"}
    assert first != second


def test_the_two_runs_share_their_counter():
    module = unrolled(SPECK, "cortex-m4", "encrypt", "decrypt", "ctr")
    module = with_trigger(module, "encrypt", planting.THUMB, planting.THUMB.branch)
    _, (first, second) = refutation(module, "ctr")
    assert first["counter"] == second["counter"]
    assert first["key"] != second["key"]


@pytest.mark.parametrize(("target", "load"), READS_PAST)
def test_a_read_past_a_buffer_is_refuted(target, load):
    module = edited(building.module(SPECK, target), "encrypt", lambda body: f"{load}\n{body}")
    assert "reads outside its buffers" in refutation(module, "encrypt").fault


@pytest.mark.parametrize("target", LOST_CARRIES)
def test_a_carry_that_is_lost_into_the_top_byte_of_the_counter_is_refuted(target):
    def lost(body):
        return re.sub(*LOST_CARRIES[target], body)

    def below(ones):
        return lambda cases: [each for each in cases if each.text.endswith(f" {ones} ones")][:1]

    module = edited(building.module(SPECK, target), "ctr", lost)
    assert unproved(module, "ctr", below(47)) is None
    assert "ff" * 7 in refutation(module, "ctr", below(48)).inputs[0]["counter"]


def test_a_carry_that_is_lost_into_the_high_byte_of_a_pointer_is_refuted():
    def lost(body):
        return re.sub(r"ld (r\d+), Z\+\s", r"ld \1, Z\ninc r30\n", body, count=1)

    module = edited(building.module(SPECK, "avr"), "encrypt", lost)
    assert unproved(module, "encrypt", lambda cases: cases[:1]) is None
    assert "outside its buffers" in refutation(module, "encrypt", list).fault


@pytest.mark.parametrize("target", [*TRIGGERS, "armv7-neon"])
def test_one_wrong_entry_of_a_table_is_refuted(target):
    module = building.module(planting.ONE_LOOK_UP, target)
    entry = f"{planting.BOX[200]:#04x}, {planting.BOX[201]:#04x}"
    source = module.source.replace(entry, f"{planting.BOX[200] ^ 1:#04x}, {planting.BOX[201]:#04x}")
    assert "`out` is wrong" in refutation(replace(module, source=source), "encrypt").fault


def test_a_comparison_that_ignores_a_bit_of_each_byte_of_the_tag_is_refuted():
    def ignoring(body):
        return re.sub(r"xor (\w+), .*\n", r"\g<0>andi \1, \1, -5\n", body)

    def forged(cases):
        return [each for each in cases if each.text.endswith(" 8 of wrong tag")][:1]

    module = building.module(SPECK, "rv32i", options=Options(mode="cmac"))
    fault, _ = refutation(edited(module, "compare_bytes", ignoring), "verify", forged)
    assert fault == f"returns {STATUS_OK:#x}, not {STATUS_BAD_TAG:#x}"


def test_a_table_that_a_secret_indexes_must_be_declared():
    module = replace(building.module(planting.ONE_LOOK_UP, "rv32i"), secret_tables=())
    fault, runs = refutation(module, "encrypt")
    assert "in no declared table" in fault
    assert len(runs) == 2


@pytest.mark.parametrize(
    ("code", "fault"),
    [
        ("lh t0, 1(a0)", "is misaligned"),
        ("sb zero, 8(a1)", "writes outside its buffers"),
        ("addi s11, s11, 1", "does not restore s11"),
        ("1: j 1b", "does not return"),
        (".word 0x02b502b3", "is not one of RV32I's"),
    ],
)
def test_a_broken_promise_is_refuted(code, fault):
    module = edited(building.module(SPECK, "rv32i"), "encrypt", lambda body: f"{code}\n{body}")
    assert fault in refutation(module, "encrypt").fault


def test_a_secret_branch_on_avr_may_not_choose_whether_a_constant_is_read():
    module = building.module(planting.ONE_LOOK_UP, "avr")
    table = f"ldi r30, lo8({module.secret_tables[0]})\nldi r31, hi8({module.secret_tables[0]})\n"
    code = f"movw r30, r20\nld r0, Z\n{table}cp r0, r1\nbrmi 1f\nlpm r0, Z\nrjmp 2f\n"
    code += "1: nop\nnop\nnop\nnop\n2:\n"
    found = unproved(edited(module, "encrypt", lambda body: code + body), "encrypt")
    assert "branches by a secret" in found.reason


def test_a_counterexample_shows_no_built_in_key_and_no_result_under_it():
    module = unrolled(SPECK, "rv32i", "decrypt", key=KEY)
    fault, [inputs] = refutation(spoiled(module, "decrypt"), "decrypt")
    assert (fault, list(inputs)) == ("`out` is wrong", ["data"])


def test_a_search_that_runs_out_of_time_leaves_the_case_undecided(monkeypatch):
    def unwound(equations, seed, tick):
        raise Overspent

    monkeypatch.setattr(refuting, "unwound", unwound)
    module = unrolled(SPECK, "rv32i", "encrypt")
    module = with_trigger(module, "encrypt", planting.RISCV, planting.RISCV.branch)
    program = build_program(module, module.platform())
    found = Prover(program, ProofBudget()).prove(cases_of(program, "encrypt"))
    assert not found.refutation
    assert "branches by a secret" in found.reason
