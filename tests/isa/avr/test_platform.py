"""The checks on AVR, each with a planted fault."""

import subprocess

import pytest

from roundsmith.gen.check.measure import CallCost, measure_module
from roundsmith.gen.check.verify import verify_module
from roundsmith.isa.avr.devices import DEVICES
from support import toy
from support.tools import require
from support.toy import before, failure

LOAD, STORE = "ld r30, X // load", "st X, r18 // store"
TABLES = ("toy_table", "toy_identity")


def permutation(edits=None, **changes):
    return toy.module("avr/permutation.S", edits, **{"secret_tables": TABLES, **changes})


def stream(edits=None, **changes):
    return toy.module("avr/stream.S", edits, **changes)


def test_correct_code_passes():
    assert verify_module(permutation())
    assert verify_module(stream())


@pytest.mark.parametrize("device", DEVICES)
def test_every_device_builds_and_runs(device):
    assert verify_module(stream(target=device), quick=True)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("com r18", "the output is wrong"),
        ("eor r18, r0", "the output is wrong"),
        ("adc r18, r1", "the output is wrong"),
        ("bld r18, 0", "the output is wrong"),
        ("movw r30, r26 $ std Z+1, r18", "`std Z+1, r18` at toy_permute+0x12 writes outside its"),
        ("movw r30, r26 $ ld r0, -Z", "reads outside its buffers"),
        ("lds r0, 0x23", "reads outside its buffers"),
        ("sts toy_table, r0", "may only read"),
        ("lds r0, toy_table + 256", "reads outside its buffers"),
        ("ldi r30, lo8(toy_permute) $ ldi r31, hi8(toy_permute) $ lpm", "its tables in flash"),
        ("elpm r18, Z", "reads outside its tables in flash"),
        ("in r30, 0x3D $ in r31, 0x3E $ st Z, r0", "below the stack pointer"),
        ("in r30, 0x3D $ in r31, 0x3E $ std Z+1, r0", "may only read"),
        (".rept 25\npush r0\n.endr\n.rept 25\npop r0\n.endr", "uses 25 bytes of stack"),
        ("inc r17", "does not restore r17"),
        ("inc r29", "does not restore r29"),
        ("mul r26, r26", "does not restore r1"),
        ("out 0x3B, r1", "does not restore RAMPZ"),
        ("out 0x3C, r1", "touches a peripheral"),  # EIND
        ("pop r0", "reads outside its stack"),
        ("push r1", "jumps out of the code"),
        ("1: rjmp 1b", "does not return: it loops at toy_permute+0x10"),
        ("break", "crashes"),
        ("sei", "switches interrupts"),
        ("in r0, 0x3F $ cli $ nop $ out 0x3F, r0", "switches interrupts"),
        ("out 0x3F, r1", "does not leave interrupts as it found them"),
        ("in r0, 0x3D $ out 0x3D, r0", "half written"),
        ("in r0, 0x16", "touches a peripheral"),
        ("sleep", "touches a peripheral"),
        (".word 0x91AD", "`ld r26, X+` at toy_permute+0x10 has no defined result"),
        (".word 0xFFFF", "is data among the code"),
        ("sbrc r18, 0 $ rjmp 1f $ 1:", "and the call takes"),
        ("rjmp 1f $ .section .text.far $ .balign 2 $ .space 5000 $ 1: ret $ .previous", "reach"),
    ],
)
def test_faults_are_caught(code, message):
    assert message in failure(permutation(before(STORE, code.replace(" $ ", "\n"))))


@pytest.mark.parametrize(
    ("device", "code"),
    [("attiny85", "0x9C00"), ("atmega8", "0x940C, 0"), ("atmega328p", "0x95D8"), ("avr", "0x9419")],
)
def test_an_instruction_must_exist_on_the_device(device, code):
    module = permutation(before(STORE, f".word {code}"), target=device)
    assert "does not exist on the at" in failure(module, quick=True)


def test_a_secret_may_pick_between_paths_of_equal_cycles():
    assert verify_module(permutation(before(STORE, "sbrc r18, 0\nnop")))


@pytest.mark.parametrize("table", TABLES)
def test_a_secret_indexes_only_declared_tables(table):
    declared = tuple(name for name in TABLES if name != table)
    assert f"({table}+0x" in failure(permutation(secret_tables=declared), quick=True)


def test_tables_in_ram_must_ask_to_be_copied():
    assert "nothing copies" in failure(permutation({".global __do_copy_data": ""}), quick=True)


def test_an_argument_in_a_preserved_register_is_preserved():
    assert "does not restore r16" in failure(stream(before("ret // done", "inc r16")), quick=True)


@pytest.mark.parametrize(
    "edits",
    [
        {"ld r27, Z+ // input": "ld r27, Z\ninc r30"},
        {"\\operation r28, 4": ".ifc \\operation, sbiw\nsubi r28, 4\n.else\nsubi r28, -4\n.endif"},
    ],
)
def test_a_carry_into_the_high_byte_of_a_pointer_must_not_be_lost(edits):
    assert "xor (" in failure(stream(edits))


def test_jumps_wrap_around_a_small_flash_that_the_function_fits():
    def padded(size):
        return stream(before("toy_block: //", f".space {size}") | far_apart, target="attiny85")

    far_apart = {"ret // set": "ret\n.space 6000", "    ret\n\n": "ret\n.space 5000\n"}
    assert verify_module(padded(2), quick=True)
    assert "more than the flash of the attiny85" in failure(padded(4000), quick=True)


def test_figures_match_a_count_by_hand():
    # Five operations, three accesses of 2, LPM's 3, and a return of 4; or of 5, with a long PC.
    assert measure_module(permutation())["permute"] == CallCost(
        input_bytes=1,
        cycles=18,
        code_bytes=20,
        table_bytes=512,
        ram_table_bytes=256,
        key_bytes=0,
        stack_bytes=0,
    )
    assert measure_module(permutation(target="atmega2560"))["permute"].cycles == 19
    assert measure_module(stream())["xor"].stack_bytes == 6 + 4 + 2


@pytest.mark.parametrize("device", DEVICES.values(), ids=DEVICES)
def test_a_device_is_as_avr_libc_has_it(device):
    require("avr-gcc")
    facts = {
        "FLASHEND + 1": device.flash_bytes,
        "RAMSTART": device.ram_start,
        "RAMEND + 1 - RAMSTART": device.ram_bytes,
        "defined __AVR_HAVE_MUL__": device.has_mul,
        "defined __AVR_HAVE_JMP_CALL__": device.has_jmp,
        "defined __AVR_HAVE_ELPMX__": device.has_elpm,
        "defined __AVR_HAVE_RAMPZ__": device.has_elpm,
        "defined __AVR_HAVE_RAMPD__": False,  # with it, RAMPZ would extend addresses in RAM too
        "2 + defined __AVR_3_BYTE_PC__": device.return_address_bytes,
        "__AVR_HAVE_MOVW__ && __AVR_HAVE_LPMX__ && __AVR_HAVE_SPH__": True,
    }
    checks = (
        f"#if ({fact}) != {value:d}\n#error {fact}\n#endif\n" for fact, value in facts.items()
    )
    command = ["avr-gcc", f"-mmcu={device.name}", "-E", "-"]
    text = "#include <avr/io.h>\n" + "".join(checks)
    assert subprocess.run(command, input=text, text=True, capture_output=True).stderr == ""
