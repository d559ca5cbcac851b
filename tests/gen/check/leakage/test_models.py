"""For each model of transitions, planted code that leaks in it alone."""

from dataclasses import replace

import pytest

from roundsmith.gen.check.leakage.assess import assess_module
from support.building import module

SETTER = "set_encrypt_key_shares"
CLEAR = "and r12, r12, r12"
# Leaves the shares of a word of the key in r3 and r4, zero in r12, and nothing in any latch or bus.
OPENING = [
    "push {r4-r6, lr}",
    *("mov r12, #0", "ldr r3, [r1]", "ldr r4, [r2]"),
    *("str r12, [r0]", "str r12, [r0, #4]", "ldr r12, [r0]", CLEAR),
]
FIRST_RESULT, SECOND_RESULT = "eor r5, r3, r12", "eor r6, r12, r4"  # through different latches
# The model, the place, and the code. Its last line leaks.
PLANTS = [
    ("overwrites", "r3", ["mov r3, r4"]),
    ("operands", "B", ["cmp r12, r3", "cmp r12, r4"]),
    ("bus", "bus", ["str r3, [r0]", "ldr r5, [r2]"]),
    ("cells", "memory", ["str r3, [r0]", "str r12, [r0, #4]", "str r4, [r0]"]),
    ("split-bus", "read bus", ["ldr r5, [r1]", "str r12, [r0]", "ldr r6, [r2]"]),
    ("split-bus", "write bus", ["str r3, [r0]", "ldr r5, [r0, #4]", CLEAR, "str r4, [r0, #4]"]),
    ("results", "result", [FIRST_RESULT, SECOND_RESULT]),
    ("results", "result", [FIRST_RESULT, "mov r6, r4"]),
    (
        "results",
        "result",
        [FIRST_RESULT, "movs r6, #0", "cmp r6, r6", "ldr r6, [r0]", "str r6, [r0]", SECOND_RESULT],
    ),
]


def leaks_of(observed):
    made = module("speck-64-128", "cortex-m3", "masked")
    unobserved = [f"{line} /* @masking */" for line in OPENING]
    lines = [*unobserved, *observed, "pop {r4-r6, pc} /* @masking */"]
    label = f"\np_{SETTER}:\n"
    source = made.source.replace(label, label + "".join(f"    {line}\n" for line in lines))
    result = assess_module(
        replace(made, source=source), function=SETTER, traces=400, fixed=["zeros"]
    )
    return [(test.model, leak.place, leak.text) for test in result.tests for leak in test.leaks]


@pytest.mark.parametrize(("model", "place", "code"), PLANTS)
def test_a_plant_leaks_in_its_own_model_and_in_no_other(model, place, code):
    assert leaks_of(code) == [(model, place, code[-1])]


@pytest.mark.parametrize(
    "code",
    [
        ["ldr r5, [r1]", "ldr r12, [r0]", "ldr r6, [r2]"],
        ["str r3, [r0]", "str r12, [r0, #4]", "str r4, [r0, #4]"],
        [FIRST_RESULT, CLEAR, SECOND_RESULT],
    ],
)
def test_a_zero_of_the_same_kind_keeps_two_shares_apart(code):
    assert leaks_of(code) == []
