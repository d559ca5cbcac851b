"""Calls on one executor share their work, but each is checked as if it were the only one."""

from functools import cache

import pytest

from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.simulation.image import Span
from roundsmith.gen.symbolic.constants import ImageConstants
from roundsmith.gen.symbolic.core import Given
from roundsmith.gen.symbolic.executor import Executor
from roundsmith.gen.symbolic.state import MemoryLayout
from roundsmith.gen.symbolic.stops import Breach, Steered, Unmodelled
from roundsmith.gen.symbolic.terms import InputKind, unknown
from support.platforms import PLATFORMS

PLATFORM = PLATFORMS["cortex-m3"]
CORE = PLATFORM.symbolic_core()
BUFFER = range(CORE.ram.start, CORE.ram.start + 8)
SECRET = unknown("secret", 0, 32, InputKind.SECRET)
IDLE = ".rept 20; nop; .endr"  # so that it is worth remembering
FUNCTIONS = {
    "copy": f"{IDLE}; ldrb r1, [r0]; strb r1, [r0, #4]; mov r0, r1",
    "steered": f"{IDLE}; ldrb r0, [r0]",
    "deep": f"sub sp, #64; {IDLE}; str r0, [sp]; add sp, #64",
    "stacked": f"{IDLE}; ldr r0, [sp]",
    "kept": "push {r0}; sub sp, #4; add sp, #4; pop {r0}",
    "lost": "push {r0}; add sp, #4; sub sp, #4; pop {r0}",
    "junk_twice": "sub sp, #4; pop {r0}; sub sp, #4; pop {r1}; eors r0, r1",
    "lost_in_a_block": "push {r0}; cmp r1, r1; itt eq; popeq {r1}; subeq sp, #4; pop {r0}",
}


@cache
def image():
    lines = [".syntax unified; .thumb; .text"]
    lines += (f".thumb_func; {name}: {code}; bx lr" for name, code in FUNCTIONS.items())
    with workshop(PLATFORM, {"all.S": "\n".join([*lines, ""]).replace("; ", "\n")}) as shop:
        return shop.build("all.S")


@pytest.fixture
def executor():
    return Executor(image(), CORE, None, False, lambda: None)


def call(executor, name, *arguments, first=7, stack=256, only=None, **buffers):
    layout = MemoryLayout(
        constants=ImageConstants(image(), ()),
        stack=Span(CORE.ram.end - stack, stack),
        **dict.fromkeys(["readable", "writable"], frozenset(BUFFER)) | buffers,
        traps_misaligned=False,
        decide=lambda term: only,
        noise_name="noise",
    )
    state = CORE.new_state(layout)
    state[BUFFER.start] = first
    return executor.call(state, name, [Given(each, 4) for each in arguments], 1000)


def test_a_stretch_is_run_again_only_if_it_reads_other_values(executor):
    runs = []

    def counted(meaning):
        return meaning._replace(effect=lambda state: runs.append(1) or meaning.effect(state))

    executor = executor.altered(counted)
    for first, steps in (7, 24), (8, 48), (7, 48), (8, 48):
        assert call(executor, "copy", BUFFER.start, first=first).result == first
        assert len(runs) == steps


@pytest.mark.parametrize(("right", "fault"), [("readable", "reads"), ("writable", "writes")])
def test_a_remembered_stretch_must_stay_in_the_buffers(executor, right, fault):
    call(executor, "copy", BUFFER.start)
    with pytest.raises(Breach, match=f"{fault} outside"):
        call(executor, "copy", BUFFER.start, **{right: frozenset()})


def test_a_remembered_stretch_counts_its_stack_and_must_stay_in_it(executor):
    assert [call(executor, "deep", 0).stack_bytes for _ in range(2)] == [64, 64]
    with pytest.raises(Breach, match="writes outside"):
        call(executor, "deep", 0, stack=32)


def test_a_remembered_stretch_may_not_read_above_the_arguments(executor):
    assert call(executor, "stacked", 0, 0, 0, 0, 5).result == 5
    with pytest.raises(Breach, match="reads outside"):
        call(executor, "stacked", 0)


def test_what_one_case_supposes_does_not_reach_another(executor):
    assert call(executor, "steered", SECRET, only=BUFFER.start).result == 7
    with pytest.raises(Steered):
        call(executor, "steered", SECRET)


def test_an_interrupt_may_overwrite_what_lies_below_the_stack_pointer(executor):
    assert call(executor, "kept", SECRET).result is SECRET
    assert call(executor, "lost", SECRET).result is not SECRET
    assert call(executor, "junk_twice").result != 0
    with pytest.raises(Unmodelled, match="moves the stack pointer"):
        call(executor, "lost_in_a_block", SECRET, 0)
