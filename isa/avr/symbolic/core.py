"""An AVR device as the prover sees it: its instructions, and avr-gcc's calling convention.

The decoder is the simulator's. The compiler does not use it, and it says nothing of results.
"""

from collections.abc import Callable, Sequence
from functools import partial

from ....gen.simulation.image import Image, Span
from ....gen.symbolic.core import Given, Meaning, SymbolicCore
from ....gen.symbolic.state import SymbolicState
from ....gen.symbolic.stops import Breach, Exposed
from ....gen.symbolic.terms import Symbolic, add, is_zero, join, split, xor
from ..devices import Device
from ..simulator.decode import Decoded, decode, objection
from .computing import computing_effect
from .flags import INTERRUPTS, SCRATCH_FLAGS
from .jumps import SKIPS, jump_meaning, skip_meaning
from .registers import FLASH_BANK, NAMES, SHIELDED, STACK_POINTER, read_pair
from .transfers import DATA_SPACE, may_interrupt, transfer_effect

_RAM_END = 0xFF00  # more than any device has, so that long messages fit
_ZERO_REGISTER = "r1"
_ARGUMENT_REGISTERS = range(8, 26)


class AvrSymbolicCore(SymbolicCore):
    stack, stack_alignment, stack_slack = STACK_POINTER, 1, 1
    data_space = DATA_SPACE

    def __init__(self, device: Device) -> None:
        self._device = device
        self.ram = Span(DATA_SPACE + device.ram_start, _RAM_END - device.ram_start)
        kept = [*NAMES[1:18], *NAMES[28:30], FLASH_BANK]
        self.preserved = dict.fromkeys(kept, 8) | {INTERRUPTS: 1}
        scratch = {name: 8 for name in NAMES if name not in kept} | SCRATCH_FLAGS
        self.scratch = list(scratch)
        self.registers = {**scratch, **self.preserved, STACK_POINTER: 16, SHIELDED: 24}

    def decoder(self, image: Image) -> Callable[[bytes, int], Meaning]:
        return partial(self.decode, image=image)

    def decode(self, code: bytes, address: int, image: Image | None = None) -> Meaning:
        instruction = _decoded(code, address)
        if image and instruction.mnemonic in ("rjmp", "rcall") and not self._device.has_jmp:
            instruction = instruction._replace(k=self._wrapped_target(instruction, image))
        if reason := objection(instruction, self._device):
            return _refused(instruction, reason)
        if effect := computing_effect(instruction) or transfer_effect(instruction):
            return Meaning(instruction.size, str(instruction), effect, instruction.cycles)
        if instruction.mnemonic in SKIPS:
            return skip_meaning(instruction, _decoded(code[2:], instruction.end).size)
        jump = jump_meaning(instruction, self._device.return_address_bytes)
        return jump or _refused(instruction, "crashes")

    def _wrapped_target(self, jump: Decoded, image: Image) -> int:
        """Addresses that differ by the size of the flash are one place, on the device.

        The image holds every function and may be larger, so its relocations say which is meant.
        """
        section = next(each for each in image.sections.values() if each.span.holds(jump.address))
        meant = section.references.get(jump.address, jump.k)
        return jump.k if (meant - jump.k) % self._device.flash_bytes else meant

    def enter(self, state: SymbolicState, arguments: Sequence[Given], back: int) -> None:
        above = list(reversed(split(back // 2, 8, self._device.return_address_bytes)))
        register = _ARGUMENT_REGISTERS.stop
        for value, size in arguments:
            register -= size + size % 2
            if register in _ARGUMENT_REGISTERS:
                state.update(zip(NAMES[register:], split(value, 8, size), strict=False))
            else:
                above += split(value, 8, size)
        state.place_stack(state.layout.stack.end - len(above), above)
        state[_ZERO_REGISTER] = state[SHIELDED] = 0

    def stack_after_return(self, state: SymbolicState) -> Symbolic:
        return add(state[STACK_POINTER], self._device.return_address_bytes, 16)

    def may_interrupt(self, state: SymbolicState, address: int) -> bool:
        return may_interrupt(state, address)

    def result(self, state: SymbolicState) -> Symbolic:
        return join(8, *(state[name] for name in NAMES[22:26]))

    def generator_arguments(self, state: SymbolicState) -> tuple[Symbolic, Symbolic]:
        zero = state[_ZERO_REGISTER]
        if state.decided(zero) != 0:
            raise Exposed("calls the generator while r1 is not zero", xor(is_zero(zero), 1))
        return read_pair(state, 24), read_pair(state, 22)


def _decoded(code: bytes, address: int) -> Decoded:
    found = decode(code.ljust(4, b"\0"), 0)
    if found.size > len(code):
        raise Breach("runs past the end of its code")
    return found._replace(address=address, k=found.k + address * found.is_relative)


def _refused(instruction: Decoded, reason: str) -> Meaning:
    def effect(state: SymbolicState) -> None:
        raise Breach(reason)

    return Meaning(instruction.size, str(instruction), effect)
