"""Whole AVR functions on unknowns: the ABI, secret skips and branches, and tables."""

from functools import cache

import pytest

from roundsmith.gen.check.program import build_program
from roundsmith.gen.check.prove.budget import ProofBudget
from roundsmith.gen.check.prove.claims import claims_about
from roundsmith.gen.check.prove.prover import Prover
from roundsmith.gen.check.toolchain import workshop
from roundsmith.gen.simulation.image import Span
from roundsmith.gen.symbolic.constants import ImageConstants
from roundsmith.gen.symbolic.core import Given
from roundsmith.gen.symbolic.executor import Executor
from roundsmith.gen.symbolic.state import MemoryLayout
from roundsmith.gen.symbolic.stops import Steered, Stop
from roundsmith.gen.symbolic.terms import InputKind, field, substitute, unknown
from roundsmith.isa.avr.devices import DEVICES
from roundsmith.isa.avr.platform import AvrPlatform
from support import toy

# Each takes a secret byte in r24, and gives a byte in r22. `$` parts lines.
BALANCED = {
    "mov r22, r24 $ sbrc r24, 3 $ com r22": lambda x: x ^ 255 * (x >> 3 & 1),
    "ldi r22, 5 $ ldi r23, 9 $ cpse r24, r23 $ inc r22": lambda x: 5 + (x != 9),
    "ldi r22, 27 $ lsl r24 $ brcc 1f $ eor r24, r22 $ 1: mov r22, r24": (
        lambda x: 2 * x % 256 ^ 27 * (x >> 7)
    ),
    "clr r22 $ sbrs r24, 0 $ jmp 1f $ inc r22 $ 1:": lambda x: x & 1,
    "tst r24 $ breq 1f $ ldi r22, 1 $ rjmp 2f $ 1: ldi r22, 2 $ nop $ 2:": lambda x: 1 if x else 2,
    "clr r22 $ clc $ sbrc r24, 1 $ sec $ rol r22": lambda x: x >> 1 & 1,
}
UNBALANCED = [
    "sbrc r24, 0 $ adiw r30, 1",
    "sbrs r24, 0 $ rjmp 1f $ 1:",
    "lsl r24 $ brcc 1f $ 1:",
    "lsl r24 $ brcc 1f $ nop $ nop $ 1:",
    "cpse r24, r1 $ ret",
    "sbrs r24, 0 $ lds r22, in_ram",  # equal in cycles, but a secret decides on a load
    "push r1 $ in r28, 0x3D $ in r29, 0x3E $ lsl r24 $ brcs 1f $ std Y+1, r24 $ rjmp 2f"
    " $ 1: nop $ nop $ nop $ 2: pop r0",  # equal in cycles, but a secret decides on a store
    "lsl r24 $ brcs 1f $ nop $ rjmp generator $ 1: rjmp generator",
]


def carried(table):
    return f"subi r30, lo8(-({table})) $ sbci r31, hi8(-({table}))"


INDEX, TIMES_16 = "mov r30, r24 $ clr r31", "ldi r22, 16 $ mul r24, r22 $ movw r30, r0 $ clr r1"
FAR = "in r23, 0x3B $ {} $ out 0x3B, r23"
LOOK_UPS = {
    "mov r30, r24 $ ldi r31, hi8(paged) $ lpm r22, Z": lambda x: x,
    f"{INDEX} $ {carried('wide')} $ lpm r22, Z": lambda x: x,
    f"{INDEX} $ {carried('in_ram')} $ ld r22, Z": lambda x: x,
    f"{INDEX} $ andi r30, 63 $ {carried('in_ram')} $ ldd r22, Z+7": lambda x: x % 64 + 7,
    f"{INDEX} $ lsl r30 $ rol r31 $ lsl r30 $ rol r31 $ {carried('wide')} $ adiw r30, 3"
    " $ lpm r22, Z": lambda x: 4 * x + 3,
    f"{TIMES_16} $ {carried('wide')} $ .rept 16 $ lpm r22, Z+ $ .endr": lambda x: 16 * x + 15,
    f"{TIMES_16} $ {carried('wide')} $ .rept 5 $ lpm r0, Z+ $ adiw r30, 1 $ {carried(1)}"
    " $ .endr $ lpm r22, Z": lambda x: 16 * x + 15,
    FAR.format(
        f"{TIMES_16} $ {carried('far')} $ ldi r22, hh8(far + 4095) $ sbrc r31, 7"
        " $ ldi r22, hh8(far) $ out 0x3B, r22 $ .rept 16 $ elpm r22, Z+ $ .endr"
    ): lambda x: 16 * x + 15,
}
STRAY_LOOK_UPS = [
    f"{INDEX} $ {carried('in_ram + 1')} $ ld r22, Z",
    f"{INDEX} $ {carried('in_ram')} $ lpm r22, Z",
    f"{INDEX} $ {carried('wide')} $ ld r22, Z",
    "mov r30, r24 $ subi r30, lo8(-(in_ram)) $ ldi r31, hi8(in_ram) $ ld r22, Z",
    FAR.format(f"{TIMES_16} $ {carried('far')} $ out 0x3B, r1 $ elpm r22, Z"),
]
FAULTS = {
    "inc r17": "does not restore r17",
    "mul r24, r24": "does not restore r1",
    "cli": "does not restore the interrupt flag",
    "out 0x3B, r1": "does not restore RAMPZ",
    "in r0, 0x3D $ out 0x3D, r0": "half written",
    "in r22, 0x3D $ in r0, 0x3F $ cli $ out 0x3F, r0 $ nop $ out 0x3D, r22": "half written",
    "in r30, 0x3D $ in r31, 0x3E $ st Z, r0": "below the stack pointer",
    "lds r0, 0x23": "reads outside its buffers",
    "sts in_ram, r0": "writes outside",
    f"ldi r22, 0x80 $ out 0x3B, r22 $ clr r30 $ clr r31 $ {carried('in_ram')} $ elpm": "in flash",
    "in r0, 0x16": "touches a peripheral",
    ".word 0x9419": "does not exist on the atmega128",
    "break": "crashes",
    "inc r1 $ rcall generator": "while r1 is not zero",
}
FROM_THE_STACK = "in r30, 0x3D $ in r31, 0x3E $ ldd r22, Z + {} $ add r22, r8"
POPPED_TWICE = (
    "in r23, 0x3F $ push r24 $ in r30, 0x3D $ cli $ pop r0 $ {}"
    " $ out 0x3D, r30 $ out 0x3F, r23 $ pop r22"
)
SHELTERED, EXPOSED = map(POPPED_TWICE.format, ("nop", "sei $ nop $ cli"))
WRAPPED = 'rjmp 1f $ .section .text.far, "ax" $ .balign 2 $ .space 5000 $ 1: mov r22, r24'
CODES = [*BALANCED, *UNBALANCED, *LOOK_UPS, *STRAY_LOOK_UPS, *FAULTS]
CODES += [FROM_THE_STACK.format(offset) for offset in (5, 6)] + [WRAPPED, SHELTERED, EXPOSED]
TABLES = """
.macro table name, size
\\name:
    .set at, 0
    .rept \\size
    .byte (7 * at + (at >> 8) + 1) & 255
    .set at, at + 1
    .endr
    .size \\name, \\size
.endm
.section .progmem.data, "a"
.balign 256
table paged, 256
.space 77
table wide, 4096
.space 0xE700
table far, 4096
.section .rodata, "a"
.balign 256
.space 99
table in_ram, 256
"""
SECRET = unknown("secret", 0, 8, InputKind.SECRET)
SECRET_ARGUMENT = (Given(SECRET, 1),)


def entry(at):
    return (7 * at + (at >> 8) + 1) % 256


@cache
def image():
    functions = (f"f{at}: {code} $ ret" for at, code in enumerate(CODES))
    source = " $ ".join([TABLES, ".text", ".balign 2", *functions, ".text", "generator: ret\n"])
    platform = AvrPlatform(DEVICES["atmega128"])
    with workshop(platform, {"all.S": source.replace(" $ ", "\n")}) as shop:
        return shop.build("all.S")


def only_value(term):
    first, *others = {substitute([term], {SECRET: x})[0] for x in range(256)}
    return first if isinstance(first, int) and not others else None


def results(code, arguments=SECRET_ARGUMENT, device="atmega128", allows_balanced_branches=True):
    """The byte that `code` gives for each value of the secret."""
    core = AvrPlatform(DEVICES[device]).symbolic_core()
    layout = MemoryLayout(
        constants=ImageConstants(image(), ("paged", "wide", "far", "in_ram")),
        stack=Span(core.ram.end - 256, 256),
        readable=frozenset(),
        writable=frozenset(),
        traps_misaligned=False,
        decide=only_value,
        noise_name="noise",
    )
    executor = Executor(image(), core, "generator", allows_balanced_branches, lambda: None)
    returned = executor.call(core.new_state(layout), f"f{CODES.index(code)}", arguments, 1000)
    return [substitute([field(returned.result, 0, 8)], {SECRET: x})[0] for x in range(256)]


@pytest.mark.parametrize("code", BALANCED)
def test_a_secret_may_pick_between_paths_of_equal_cycles(code):
    assert results(code) == [BALANCED[code](x) for x in range(256)]
    with pytest.raises(Steered):
        results(code, allows_balanced_branches=False)


@pytest.mark.parametrize("code", UNBALANCED)
def test_it_may_pick_between_no_others(code):
    with pytest.raises(Steered, match="branches by a secret"):
        results(code)


@pytest.mark.parametrize("code", LOOK_UPS)
def test_a_secret_indexes_a_table_however_its_address_is_made(code):
    far = image().symbols["far"]
    assert far.value < 0x1_0000 < far.value + far.size
    assert results(code) == [entry(LOOK_UPS[code](x)) for x in range(256)]


@pytest.mark.parametrize("code", STRAY_LOOK_UPS)
def test_every_index_must_stay_in_the_table(code):
    with pytest.raises(Steered, match="outside a declared table"):
        results(code)


@pytest.mark.parametrize("code", FAULTS)
def test_faults_stop_the_run(code):
    with pytest.raises(Stop, match=FAULTS[code]):
        results(code)


@pytest.mark.parametrize(("device", "offset"), [("atmega128", 5), ("atmega2560", 6)])
def test_arguments_go_in_registers_down_to_r8_and_then_above_the_return_address(device, offset):
    arguments = [*[Given(0, 4)] * 4, Given(3, 2), Given(0, 2), Given(SECRET, 4)]
    found = results(FROM_THE_STACK.format(offset), arguments, device)
    assert found == [(x + 3) % 256 for x in range(256)]


def test_popped_bytes_last_only_until_an_interrupt_may_come():
    assert results(SHELTERED) == list(range(256))
    assert not any(isinstance(each, int) for each in results(EXPOSED))


def test_jumps_wrap_around_only_a_small_flash():
    assert results(WRAPPED, device="attiny85") == list(range(256))
    with pytest.raises(Stop, match="is not code"):
        results(WRAPPED, device="atmega328p")


def test_a_function_with_tables_in_both_memories_is_proved():
    module = toy.module("avr/permutation.S", secret_tables=("toy_table", "toy_identity"))
    program = build_program(module, module.platform())
    [claim] = claims_about(program)
    assert Prover(program, ProofBudget(60)).prove(claim.cases) is None
