"""The prover's meanings against the simulator, on known numbers and on unknowns."""

import random

import pytest

from roundsmith.gen.simulation.image import Image, Section, Span
from roundsmith.gen.symbolic.constants import ImageConstants
from roundsmith.gen.symbolic.core import Jump
from roundsmith.gen.symbolic.state import MemoryLayout
from roundsmith.gen.symbolic.terms import InputKind, substitute, unknown
from roundsmith.isa.avr.devices import DEVICES
from roundsmith.isa.avr.simulator.core import Runaway
from roundsmith.isa.avr.simulator.decode import SPH, SPL, decode
from roundsmith.isa.avr.simulator.memory import RAM, Illegal
from roundsmith.isa.avr.symbolic import computing, flags
from roundsmith.isa.avr.symbolic.core import AvrSymbolicCore
from roundsmith.isa.avr.symbolic.registers import FLASH_BANK, NAMES, SHIELDED, STACK_POINTER
from support.avr_trials import (
    DATA_BYTES,
    FLASH_BYTES,
    START,
    code_of,
    completed,
    prepared,
    words_by_form,
)

STACK, BUFFER = range(0x2F0, 0x310), range(0x3F0, DATA_BYTES)
WRITABLE = frozenset(RAM + at for at in BUFFER)
CYCLES_OF_THE_LAST_JUMP = 2


def first_instruction(word):
    return decode(code_of(word, 0), 0)


class Trial:
    """One state, in the simulator and as terms. With `hides`, all but addresses are unknowns."""

    def __init__(self, device, flash, instruction, draw, hides):
        self.flash, self.values = flash, {}
        self.core, self.simulated = (
            AvrSymbolicCore(device),
            prepared(device, flash, instruction, draw),
        )
        memory = self.simulated.memory
        data = Section(".progmem", 0, bytes(flash), 1, False, frozenset(), {})
        layout = MemoryLayout(
            constants=ImageConstants(Image({data.name: data}, {}), ()),
            stack=Span(RAM + STACK.start, len(STACK)),
            readable=WRITABLE,
            writable=WRITABLE,
            traps_misaligned=False,
            decide=lambda term: substitute([term], self.values)[0],
            noise_name="noise",
        )

        def given(name, value):
            if not hides:
                return value
            self.values[term := unknown(str(name), 0, 8, InputKind.SECRET)] = value
            return term

        self.state = state = self.core.new_state(layout)
        self.ram = bytes(memory.ram[:DATA_BYTES])
        state.update(enumerate(self.ram, RAM))
        state.update({RAM + at: given(at, self.ram[at]) for at in STACK})
        state.update(zip(NAMES, map(given, NAMES, self.simulated.state), strict=False))
        if instruction.mnemonic != "elpm":
            memory.flash_page = draw.getrandbits(8)
        state[FLASH_BANK] = given(FLASH_BANK, memory.flash_page)
        state[STACK_POINTER], state[SHIELDED] = memory.stack_pointer, 0
        flags.write_status(state, given("status", memory.status))
        if instruction.mnemonic == "out" and instruction.k in (SPL, SPH):
            memory.status &= 0x7F
            state[flags.INTERRUPTS] = 0

    def agrees(self, count):
        """Whether both leave the same state, and take the same way and cycles."""
        address, cycles, jump = START, 0, None
        for _ in range(count):
            meaning = self.core.decode(bytes(self.flash[address : address + 8]), address)
            jump = meaning.effect(self.state)
            target, is_taken = substitute(jump or Jump(0, 0), self.values)
            address = target if is_taken else address + meaning.size
            cycles += meaning.cycles_if_taken if is_taken else meaning.cycles
        if not jump:
            address, cycles = address + 2, cycles + CYCLES_OF_THE_LAST_JUMP
        try:
            if self.simulated.run(START, address, limit=cycles) != cycles:
                return False
        except (Illegal, Runaway):
            return False
        state, memory = self.state, self.simulated.memory
        found = [state[name] for name in (*NAMES, STACK_POINTER, FLASH_BANK)]
        found += [flags.read_status(state), *map(state.get, range(RAM, RAM + DATA_BYTES))]
        wanted = [*self.simulated.state[:32], memory.stack_pointer, memory.flash_page]
        wanted += [memory.status, *memory.ram[:DATA_BYTES]]
        return found == wanted or substitute(found, self.values) == wanted


def disagreements(device, rounds, hides, only=None):
    draw = random.Random(f"{device.name} {hides}")
    flash = bytearray(draw.randbytes(FLASH_BYTES + 4))
    forms = words_by_form(device)
    forms = [each for each in forms if not only or first_instruction(each[0]).mnemonic in only]
    for words in forms * rounds:
        word = draw.choice(words)
        flash[START : START + 6] = completed(word, draw)
        if not Trial(device, flash, first_instruction(word), draw, hides).agrees(1):
            yield str(decode(flash, START))


@pytest.mark.parametrize("hides", [False, True], ids=["known", "unknown"])
@pytest.mark.parametrize("device", ["atmega128", "atmega2560", "attiny85"])
def test_each_instruction_means_what_the_simulator_does(device, hides):
    assert not list(disagreements(DEVICES[device], 6, hides))


@pytest.mark.exhaustive
@pytest.mark.parametrize("hides", [False, True], ids=["known", "unknown"])
def test_they_agree_on_many_more(hides):
    assert not list(disagreements(DEVICES["atmega2560"], 200, hides))


@pytest.mark.parametrize("hides", [False, True], ids=["known", "unknown"])
def test_flags_and_shortcuts_hold_through_runs_of_instructions(hides):
    """So few registers are used that operands are often equal, or known, or partly known."""
    device, draw = DEVICES["atmega128"], random.Random(hides)

    def is_tried(instruction):
        has_two = "r{r}" in instruction.syntax
        return instruction.d in (0, 16, 17, 24) and (not has_two or instruction.r in (1, 16, 17))

    forms = [
        [word for word in words if is_tried(first_instruction(word))]
        for words in words_by_form(device)
        if computing.computing_effect(first_instruction(words[0]))
    ]
    forms = [words for words in forms if words]
    flash = bytearray(FLASH_BYTES + 4)
    for _ in range(500):
        *words, last = (draw.choice(draw.choice(forms)) for _ in range(draw.randrange(2, 12)))
        code = code_of(*words) + completed(last, draw)
        flash[START : START + len(code)] = code
        trial = Trial(device, flash, first_instruction(last), draw, hides)
        assert trial.agrees(len(words) + 1), [str(first_instruction(w)) for w in (*words, last)]


@pytest.mark.parametrize("hides", [False, True], ids=["known", "unknown"])
def test_a_wrong_meaning_would_show(hides, monkeypatch):
    monkeypatch.setitem(computing._OF_TWO, "adc", computing._OF_TWO["add"])
    monkeypatch.setitem(computing._OF_ONE, "asr", computing._OF_ONE["lsr"])
    tried = ("add", "adc", "lsr", "asr")
    found = {text.split()[0] for text in disagreements(DEVICES["atmega128"], 30, hides, tried)}
    assert found == {"adc", "asr"}
