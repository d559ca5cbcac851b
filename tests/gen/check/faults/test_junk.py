"""What surrounds a call, and the escapes that show only with the right junk."""

import struct

import pytest

from roundsmith.gen.check.faults.campaign import Settings, replay, run_campaign
from roundsmith.gen.check.faults.junk import JunkKind, kind_of
from roundsmith.gen.check.faults.rig import Rig
from roundsmith.gen.check.faults.scenario import RAM_START, STACK_TOP
from roundsmith.gen.check.faults.subject import DeviceUnderTest
from support import guarded, toy

LOAD = "ldr r4, [sp, #16]"
STATUS_STORE = 21  # the step of the guarded `encrypt` that follows the making of OK


def key_with(kind, turn=0):
    return [index for index in range(20) if kind_of(index) is kind][turn]


@pytest.fixture(scope="module")
def subject():
    return DeviceUnderTest(guarded.module())


def surroundings(subject, index):
    """The call, the registers that hold no argument, and the words below the stack pointer."""
    scenario, rig = subject.golden("encrypt", 0, index).scenario, Rig(subject.firmware)
    entry = rig.enter(scenario)
    registers = [rig.register_value(entry, f"r{number}") for number in range(3, 13)]
    top = STACK_TOP - RAM_START
    return scenario, registers, list(struct.unpack("<64I", entry.ram[top - 256 : top]))


def in_ram(word):
    return RAM_START <= word < RAM_START + 0x8000


@pytest.mark.parametrize(
    ("kind", "holds"),
    [
        (JunkKind.POINTERS, lambda word, arguments: in_ram(word) and word not in arguments),
        (JunkKind.ZEROS, lambda word, arguments: word == 0),
        (JunkKind.ARGUMENTS, lambda word, arguments: word in arguments),
        (JunkKind.SMALL, lambda word, arguments: 0 < word < 256 or word == 2**32 - 1),
        (JunkKind.RANDOM, lambda word, arguments: word > 256 and not in_ram(word)),
    ],
)
def test_each_kind_fills_registers_and_stack(subject, kind, holds):
    scenario, registers, stack = surroundings(subject, key_with(kind))
    assert all(holds(word, scenario.arguments) for word in registers + stack)


def test_a_mixture_has_some_of_each(subject):
    scenario, _, stack = surroundings(subject, key_with(JunkKind.MIXTURE))
    others = set(stack) - {0, *scenario.arguments}
    assert {0, *scenario.arguments} <= set(stack)
    assert {(in_ram(word), word < 256) for word in others} == {(1, 0), (0, 1), (0, 0)}


@pytest.mark.parametrize(("turn", "same_buffers"), [(0, False), (1, True)])
def test_an_earlier_call_leaves_its_frame(subject, turn, same_buffers):
    scenario, _, stack = surroundings(subject, key_with(JunkKind.LEFTOVERS, turn))
    assert tuple(stack[-4:-1]) == scenario.earlier.arguments  # which `encrypt` pushes
    assert (scenario.earlier.arguments == scenario.arguments) == same_buffers
    assert scenario.earlier.key != scenario.key


@pytest.mark.parametrize("seed", range(3))
def test_a_skipped_load_of_a_pointer_escapes_under_the_first_key(seed):
    module = toy.module("stream.S", {"ldrd r4, r5, [sp, #16]": f"{LOAD}\nldr r5, [sp, #20]"})
    settings = Settings(functions=["xor"], models=["skip"], skip_keys=1, seed=seed)
    escapes = {f.text: f for f in run_campaign(module, settings).findings if f.kind == "escaped"}
    assert escapes[LOAD].example == f"xor:{seed}:0:1:skip1"
    assert replay(module, f"xor:{seed}:{key_with(JunkKind.RANDOM, 1)}:1:skip1").counts.crashed


def test_only_an_earlier_call_makes_up_for_a_skipped_store():
    """The status goes through the stack, where the earlier call has left OK."""
    module = guarded.module(
        {"2:  add sp, #12": "2:  str r0, [sp, #-4]; ldr r0, [sp, #-4]; add sp, #12"}
    )
    endings = {
        kind: replay(module, f"encrypt:0:{key_with(kind)}:{STATUS_STORE}:skip1").ending
        for kind in (JunkKind.LEFTOVERS, JunkKind.ZEROS)
    }
    assert endings == {JunkKind.LEFTOVERS: "It returns OK", JunkKind.ZEROS: "It returns 0x0"}


def test_the_word_model_sets_valid_pointers():
    """The setter only copies through two pointers, so a random word at entry would crash it."""
    module = toy.module("stream.S")
    settings = Settings(functions=["set_encrypt_key"], models=["word"], samples=32)
    counts = next(iter(run_campaign(module, settings).lines["set_encrypt_key"].values()))
    assert counts.escaped and counts.crashed
