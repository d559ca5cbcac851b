"""Runs AVR code. Each stretch up to a branch is decoded once, into a list of closures."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ....gen.simulation.image import Span
from ..devices import Device
from .arithmetic import Execution, arithmetic_step, new_state, status_bit
from .decode import Decoded, Z, decode, objection
from .memory import EXECUTE, AvrMemory, Illegal

_Exit = Callable[[], int]  # gives the address to go on from


class Runaway(Exception):
    """The code did not stop within its cycles."""


class _BasicBlock(NamedTuple):
    steps: list[Execution]
    leave: _Exit
    cycles: int  # if its last instruction does not branch or skip
    span: Span
    last: Decoded


class AvrCore:
    """Runs the code in a device's flash, and counts its cycles.

    `wrapped` gives, by address, the targets of the relative jumps that wrap around the flash.
    """

    def __init__(self, device: Device, flash: bytes, wrapped: Mapping[int, int]) -> None:
        self.device, self._wrapped = device, wrapped
        self.state = new_state()
        self.memory = AvrMemory(self.state, flash)
        self.hooks: dict[
            int, Execution
        ] = {}  # run on arriving at an address; add them before any run
        self.path: list[Span] = []
        self._stretches: dict[int, _BasicBlock] = {}
        self._branch_cycles = 0

    def run(self, address: int, stop: int, limit: int) -> int:
        """Runs until a jump to `stop`, and returns the cycles. Fills `path` and `accesses`."""
        stretches, cycles, last = self._stretches, 0, decode(self.memory.flash, address)
        self.path, self._branch_cycles = [], 0
        self.memory.accesses.clear()
        note = self.path.append
        while address != stop:
            steps, leave, cost, span, last = stretches.get(address) or self._enter(address, last)
            note(span)
            for step in steps:
                step()
            address = leave()
            cycles += cost
            if cycles > limit:
                raise Runaway
        return cycles + self._branch_cycles

    def _enter(self, start: int, origin: Decoded) -> _BasicBlock:
        if not self._is_code(start):
            raise Illegal(origin, f"jumps out of the code, to {start:#x}")
        steps = [self.hooks[start]] if start in self.hooks else []
        address, cycles = start, 0
        while True:
            instruction = decode(self.memory.flash, address)
            if reason := objection(instruction, self.device):
                raise Illegal(instruction, reason)
            address, cycles = instruction.end, cycles + instruction.cycles
            step = arithmetic_step(self.state, instruction) or self.memory.step(instruction)
            if step is None:
                break
            if not self._is_code(address):
                raise Illegal(instruction, "crashes: the code ends there")
            steps.append(step)
        if instruction.mnemonic.endswith(("call", "ret")):
            cycles += self.device.return_address_bytes - 2
        span = Span(start, address - start)
        self._stretches[start] = _BasicBlock(
            steps, self._exit(instruction), cycles, span, instruction
        )
        return self._stretches[start]

    def _is_code(self, address: int) -> bool:
        rights = self.memory.flash_rights
        return 0 <= address < len(rights) and bool(rights[address] & EXECUTE)

    def _exit(self, instruction: Decoded) -> _Exit:
        state, name = self.state, instruction.mnemonic
        target = self._wrapped.get(instruction.address, instruction.k)
        match name:
            case "brbs" | "brbc":
                return self._branch(instruction, status_bit(instruction.r), target, 1)
            case "sbrs" | "sbrc" | "cpse":
                return self._skip(instruction)
            case "rjmp" | "jmp":
                return lambda: target
            case "rcall" | "call":
                return lambda: self._call(instruction, target)
            # The extended forms also read EIND, which a C program leaves at zero.
            case "ijmp" | "eijmp":
                return lambda: (state[Z] | state[Z + 1] << 8) * 2
            case "icall" | "eicall":
                return lambda: self._call(instruction, (state[Z] | state[Z + 1] << 8) * 2)
            case "ret":
                return lambda: self._return(instruction)
        raise Illegal(instruction, "crashes")

    def _branch(self, branch: Decoded, bit: tuple[int, int], target: int, extra: int) -> _Exit:
        state, (holder, mask), following = self.state, bit, branch.end
        wanted = mask if branch.mnemonic.endswith("s") else 0

        def leave() -> int:
            if state[holder] & mask != wanted:
                return following
            self._branch_cycles += extra
            return target

        return leave

    def _skip(self, skip: Decoded) -> _Exit:
        state, skipped = self.state, decode(self.memory.flash, skip.end)
        if skip.mnemonic != "cpse":
            return self._branch(skip, (skip.d, 1 << skip.r), skipped.end, skipped.size // 2)

        def leave() -> int:
            if state[skip.d] != state[skip.r]:
                return skip.end
            self._branch_cycles += skipped.size // 2
            return skipped.end

        return leave

    def _call(self, instruction: Decoded, target: int) -> int:
        for byte in (instruction.end // 2).to_bytes(self.device.return_address_bytes, "little"):
            self.memory.push(instruction, byte)
        return target

    def _return(self, instruction: Decoded) -> int:
        count = self.device.return_address_bytes
        return 2 * int.from_bytes(bytes(self.memory.pop(instruction) for _ in range(count)))
