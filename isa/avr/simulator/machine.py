"""Calls a function as avr-gcc would, and holds it to that ABI."""

from collections.abc import Iterable, Sequence

from ....gen.simulation.image import Image, Span
from ....gen.simulation.machine import Argument, Call, Junk, Machine, Run, Violation
from ..devices import Device
from .arithmetic import INTERRUPTS
from .core import AvrCore, Runaway
from .inspection import flash_of, inspect, quote, wrapped_jumps
from .memory import EXECUTE, RAM, READ, WRITE, Illegal

_RETURN = 0x54
_STACK = Span(RAM + 0xB000, 0x4F00)  # more than any device has; buffers may take most of it
_LEAST_STACK = 512
_GAP = 16
_FIRST_JUNK_BYTES = 256
_CYCLES_AN_INSTRUCTION = 4  # words take several instructions here
_ZERO, _LOWEST_ARGUMENT = 1, 8
_PRESERVED = (*range(2, 18), 28, 29)  # even those that hold an argument
_SCRATCH = (0, *range(18, 28), 30, 31)
_RESULT = slice(22, 26)


class AvrMachine(Machine):
    """The device, but with as much RAM as a pointer can name, so that long messages fit."""

    def __init__(self, device: Device, image: Image, from_c: bool) -> None:
        self._image, flash = image, flash_of(image)
        if not from_c:
            inspect(image, flash, device)
        self._core = AvrCore(device, flash, wrapped_jumps(image, flash, device))
        self._memory, self._state = self._core.memory, self._core.state
        self._junk, self._junk_bytes = Junk(), _FIRST_JUNK_BYTES
        free = max(RAM + device.ram_start, *(each.span.end for each in image.sections.values()))
        if free >= _STACK.start:
            raise Violation("has more tables than the simulator has RAM")
        self.heap = Span(free, _STACK.end - _LEAST_STACK - free)
        for section in image.sections.values():
            if section.start >= RAM:
                self.write(section.start, section.data)
                self._grant([section.span], READ)
            else:
                rights = bytes([EXECUTE if section.is_code else READ]) * len(section.data)
                self._memory.flash_rights[section.start : section.span.end] = rights

    def write(self, address: int, data: bytes) -> None:
        self._memory.ram[address - RAM : address - RAM + len(data)] = data

    def read(self, span: Span) -> bytes:
        return bytes(self._memory.ram[span.start - RAM : span.end - RAM])

    def cycles(self, run: Run) -> int:
        return run.counted_cycles

    def call(self, call: Call) -> Run:
        self._call, self._run, memory = call, Run(), self._memory
        floor = max([_STACK.start, *(each.end + _GAP for each in (*call.readable, *call.writable))])
        link, stacked = self._enter(call, floor)
        before, bank = self._state.copy(), memory.flash_page
        readable = [*call.readable, link]
        writable = [*call.writable, Span(floor, link.start - floor), Span(link.end, stacked)]
        self._grant(readable, READ)
        self._grant(writable, READ | WRITE)
        try:
            self._run.counted_cycles = self._execute(call)
        finally:
            self._grant([*readable, *writable], 0)
        lost = [f"r{n}" for n in (_ZERO, *_PRESERVED) if self._state[n] != before[n]]
        if RAM + memory.stack_pointer != link.end - 1:
            lost.append("the stack pointer")
        if self._state[INTERRUPTS] != before[INTERRUPTS]:
            lost.append("the interrupt flag")
        if memory.flash_page != bank:
            lost.append("RAMPZ")
        if lost:
            raise Violation(f"does not restore {', '.join(lost)}")
        run, lowest = self._run, RAM + memory.lowest_pointer + 1
        run.result = int.from_bytes(bytes(self._state[_RESULT]), "little")
        run.stack_bytes = link.start - lowest
        self._junk_bytes = max(self._junk_bytes, run.stack_bytes)
        if call.traced:
            run.path, run.addresses = self._core.path, memory.accesses.copy()
            run.dead_stack = self.read(Span(lowest, run.stack_bytes))[::-1]
            run.scratch = {f"r{n}": self._state[n] for n in _SCRATCH} | {"the flags": memory.status}
        return run

    def _execute(self, call: Call) -> int:
        symbols, limit = self._image.symbols, call.instruction_limit * _CYCLES_AN_INSTRUCTION
        if call.generator:
            self._core.hooks[symbols[call.generator.symbol].value] = self._supply_random
        try:
            return self._core.run(symbols[call.symbol].value, _RETURN, limit)
        except Illegal as fault:
            raise Violation(f"{quote(self._image, fault.instruction)} {fault.reason}") from None
        except Runaway:
            where = self._image.describe(self._core.path[-1].start)
            raise Violation(f"does not return: it loops at {where}") from None

    def _enter(self, call: Call, floor: int) -> tuple[Span, int]:
        """Set up registers, and a stack down to `floor`.

        Returns where the return address lies, and how many bytes of arguments follow it.
        """
        self._junk.renew(same=call.same_junk)
        memory, junk = self._memory, self._junk.registers
        self._state[:32] = junk.randbytes(32)
        self._state[_ZERO] = 0
        stacked = self._pass(call.arguments)
        memory.status, memory.flash_page = junk.randbytes(2)
        memory.interrupts_found = self._state[INTERRUPTS]
        link = (_RETURN // 2).to_bytes(self._core.device.return_address_bytes)
        # A frame that crosses a page shows a lost carry. But traces must be comparable.
        top = _STACK.end - _GAP - len(stacked) - (0 if call.traced else junk.randrange(256))
        if call.stack_skew is not None:
            top -= (top + len(link) + len(stacked) + call.stack_skew) % 256
        junk_bytes = min(self._junk_bytes, top - floor)
        self.write(top - junk_bytes, self._junk.stack(junk_bytes) + link + stacked)
        memory.stack_floor = floor - RAM
        memory.place_stack(top - 1 - RAM)
        return Span(top, len(link)), len(stacked)

    def _pass(self, arguments: Sequence[Argument]) -> bytes:
        """Fills the registers, and returns what goes on the stack."""
        register, stacked = 26, b""
        for value, size in arguments:
            register -= size + size % 2
            data = (value % 256**size).to_bytes(size, "little")
            if register < _LOWEST_ARGUMENT:
                stacked += data
            else:
                self._state[register : register + size] = data
        return stacked

    def _grant(self, spans: Iterable[Span], rights: int) -> None:
        for span in spans:
            self._memory.rights[span.start - RAM : span.end - RAM] = bytes([rights]) * span.size

    def _supply_random(self) -> None:
        state, memory, generator = self._state, self._memory, self._call.generator
        assert generator
        start, size = state[24] | state[25] << 8, state[22] | state[23] << 8
        if state[_ZERO]:
            raise Violation(f"calls {generator.symbol} while r1 is not zero")
        writable = memory.rights[start : start + size].count(READ | WRITE)
        live = memory.stack_pointer + 1 + self._core.device.return_address_bytes
        if writable != size or memory.stack_floor <= start < live:
            raise Violation(f"asks {generator.symbol} to fill memory outside its buffers")
        self.write(RAM + start, generator.draw(size))
        self._run.random_bytes += size
        memory.accesses += (RAM + start, RAM + start + size)
        for number in _SCRATCH:
            state[number] = self._junk.registers.getrandbits(8)
        memory.status = memory.status & 0x80 | self._junk.registers.getrandbits(7)
