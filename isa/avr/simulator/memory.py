"""RAM, flash, the stack and the core's own I/O registers, with a check on every access."""

from typing import NoReturn

from .arithmetic import FLAGS, INTERRUPTS, TRANSFER, Execution
from .decode import RAMPZ, SPH, SPL, SREG, Decoded, Z

READ, WRITE, EXECUTE = 1, 2, 4
RAM_BYTES = 0x1_0000  # all that a pointer can name, whatever the device has
RAM = 0x80_0000  # where the linker's single address space has it


class Illegal(Exception):
    """An instruction did what no function may."""

    def __init__(self, instruction: Decoded, reason: str) -> None:
        super().__init__(f"`{instruction}` {reason}")
        self.instruction, self.reason = instruction, reason


class AvrMemory:
    def __init__(self, state: list[int], flash: bytes) -> None:
        self._state = state
        self.flash, self.flash_rights = flash, bytearray(len(flash))
        self.ram, self.rights = bytearray(RAM_BYTES), bytearray(RAM_BYTES)
        self.accesses: list[int] = []  # by the linker's addresses; pushes and pops are left out
        self.stack_floor = 0
        self.stack_pointer = self.lowest_pointer = 0  # the address of the next push
        self.flash_page = 0  # RAMPZ
        self.interrupts_found: int | None = None  # if given, restoring SREG must restore this
        self._pointer_is_torn = False

    @property
    def status(self) -> int:
        return self._state[FLAGS] | self._state[TRANSFER] << 6 | self._state[INTERRUPTS] << 7

    @status.setter
    def status(self, value: int) -> None:
        self._state[FLAGS : INTERRUPTS + 1] = value & 63, value >> 6 & 1, value >> 7

    def place_stack(self, pointer: int) -> None:
        self.stack_pointer = self.lowest_pointer = pointer
        self._pointer_is_torn = False

    def push(self, instruction: Decoded, value: int) -> None:
        at = self.stack_pointer
        if at <= self.stack_floor or not self.rights[at] & WRITE:
            raise Illegal(instruction, "writes outside its stack")
        self.ram[at], self.stack_pointer = value, at - 1
        if at <= self.lowest_pointer:
            self.lowest_pointer = at - 1

    def pop(self, instruction: Decoded) -> int:
        self.stack_pointer = at = self.stack_pointer + 1 & 0xFFFF
        if not self.rights[at] & READ:
            raise Illegal(instruction, "reads outside its stack")
        return self.ram[at]

    def step(self, instruction: Decoded) -> Execution | None:
        state, d = self._state, instruction.d
        match instruction.mnemonic:
            case "ld" | "ldd" | "st" | "std" | "lds" | "sts":
                return self._transfer(instruction)
            case "lpm" | "elpm":
                return self._read_flash(instruction)
            case "push":
                return lambda: self.push(instruction, state[d])
            case "pop":
                return lambda: state.__setitem__(d, self.pop(instruction))
            case "in":
                return lambda: state.__setitem__(d, self._read_port(instruction.k))
            case "out":
                return lambda: self._write_port(instruction, state[d])
        return None

    def _transfer(self, instruction: Decoded) -> Execution:
        state, ram, rights, note = self._state, self.ram, self.rights, self.accesses.append
        d, low, high, moved = instruction.d, instruction.r, instruction.r + 1, instruction.step
        offset, is_direct = instruction.k + min(moved, 0), instruction.size == 4
        needed = READ if instruction.mnemonic.startswith("ld") else WRITE

        def step() -> None:
            pointer = 0 if is_direct else state[low] | state[high] << 8
            at = pointer + offset & 0xFFFF
            if not rights[at] & needed or self.stack_floor <= at <= self.stack_pointer:
                self._refuse(instruction, at, needed)
            note(RAM + at)
            if needed == READ:
                state[d] = ram[at]
            else:
                ram[at] = state[d]
            if moved:
                pointer += moved
                state[low], state[high] = pointer & 255, pointer >> 8 & 255

        return step

    def _refuse(self, instruction: Decoded, at: int, needed: int) -> NoReturn:
        if self.stack_floor <= at <= self.stack_pointer:
            raise Illegal(instruction, "reaches below the stack pointer")
        if needed == READ:
            raise Illegal(instruction, "reads outside its buffers")
        if self.rights[at] == READ:
            raise Illegal(instruction, "writes to memory that it may only read")
        raise Illegal(instruction, "writes outside its buffers")

    def _read_flash(self, instruction: Decoded) -> Execution:
        state, flash, rights = self._state, self.flash, self.flash_rights
        d, moved, is_far = instruction.d, instruction.step, instruction.mnemonic == "elpm"

        def step() -> None:
            at = state[Z] | state[Z + 1] << 8 | (self.flash_page << 16 if is_far else 0)
            if at >= len(flash) or not rights[at] & READ:
                raise Illegal(instruction, "reads outside its tables in flash")
            self.accesses.append(at)
            state[d] = flash[at]
            if moved:
                at += 1
                state[Z], state[Z + 1] = at & 255, at >> 8 & 255
                if is_far:
                    self.flash_page = at >> 16

        return step

    def _read_port(self, port: int) -> int:
        high, low = divmod(self.stack_pointer, 256)
        return {SREG: self.status, SPL: low, SPH: high, RAMPZ: self.flash_page}[port]

    def _write_port(self, instruction: Decoded, value: int) -> None:
        if instruction.k == RAMPZ:
            self.flash_page = value
        elif instruction.k == SREG:
            if self.interrupts_found not in (None, value >> 7):
                raise Illegal(instruction, "does not leave interrupts as it found them")
            self.status = value
        else:
            high, low = divmod(self.stack_pointer, 256)
            self.stack_pointer = value << 8 | low if instruction.k == SPH else high << 8 | value
            self._pointer_is_torn = not self._pointer_is_torn
            if not self._pointer_is_torn:
                self.lowest_pointer = min(self.lowest_pointer, self.stack_pointer)
