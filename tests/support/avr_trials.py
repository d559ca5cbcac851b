"""Random AVR instructions, and random states in which to try them."""

from collections import defaultdict
from functools import cache

from roundsmith.isa.avr.simulator.core import AvrCore
from roundsmith.isa.avr.simulator.decode import decode, objection
from roundsmith.isa.avr.simulator.memory import EXECUTE, READ, WRITE

START, FLASH_BYTES, DATA_BYTES = 0x1000, 0x2000, 0x800
EDGES = (0, 1, 0x0F, 0x10, 0x7F, 0x80, 0x81, 0xF0, 0xFF)
JUMP_TO_NEXT, LONG_LOAD = 0xC000, 0x9000
SKIPS = ("cpse", "sbrc", "sbrs")


def code_of(*words):
    return b"".join(word.to_bytes(2, "little") for word in words)


@cache
def instructions_by_form():
    forms = defaultdict(list)
    for word in range(0x1_0000):
        instruction = decode(code_of(word, 0), 0)
        forms[instruction.syntax].append((word, instruction))
    return forms


@cache
def words_by_form(device):
    def is_tried(each):
        is_far = each.mnemonic in ("jmp", "call") and each.k
        is_still = each.is_relative and each.k == 0
        return not (objection(each, device) or is_far or is_still or each.mnemonic == "break")

    forms = ([w for w, each in form if is_tried(each)] for form in instructions_by_form().values())
    return [words for words in forms if words]


def prepared(device, flash, instruction, draw):
    """A core in a random state, but for addresses, which lie within its memories."""
    core = AvrCore(device, flash, {})
    memory, state = core.memory, core.state
    memory.flash_rights[:] = bytes([READ | EXECUTE]) * len(flash)
    memory.rights[:DATA_BYTES] = bytes([READ | WRITE]) * DATA_BYTES
    memory.ram[0x200:DATA_BYTES] = draw.randbytes(DATA_BYTES - 0x200)
    state[:32] = [draw.choice((*EDGES, *[byte] * 9)) for byte in draw.randbytes(32)]
    if draw.random() < 0.2 and instruction.mnemonic in ("cpse", "cp", "cpc", "sub", "sbc", "eor"):
        state[instruction.d] = state[instruction.r]
    if any(name in instruction.syntax for name in ("X", "Y", "Z", "ijmp", "icall")):
        state[27] = state[29] = state[31] = draw.randrange(4, 7)
    memory.status = draw.getrandbits(8)
    memory.place_stack(draw.randrange(0x2FC, 0x304))
    top, count = memory.stack_pointer + 1, device.return_address_bytes
    memory.ram[top : top + count] = draw.randrange(START // 2).to_bytes(count)
    return core


def completed(word, draw):
    """Six bytes: the instruction that starts with `word`, and one to skip or to stop at."""
    instruction = decode(code_of(word, 0), 0)
    rest = [draw.randrange(0x400, DATA_BYTES - 1)] if instruction.size == 4 else []
    is_long = instruction.mnemonic in SKIPS and draw.random() < 0.5
    return code_of(word, *rest, LONG_LOAD if is_long else JUMP_TO_NEXT).ljust(6, b"\0")
