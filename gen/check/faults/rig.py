"""A small microcontroller in Unicorn, which can be stopped, faulted and wound back.

Unlike the verifier's emulator it polices nothing: faulted code may use all of RAM.
"""

import ctypes
from dataclasses import dataclass
from typing import Any, NamedTuple

import unicorn

from ...abi.module import Module
from ...simulation.fault_core import Faultable, FaultCore
from ...simulation.image import Image, Span
from ..program import build_program
from .junk import kind_of
from .models import Effect, Skip
from .scenario import RAM_START, STACK_TOP, Scenario, ram_bytes

_CALLER = 0x400
_PAGE = 0x1000
_WORD = 0xFFFF_FFFF
MOST_STEPS = 2_000_000  # of a call with no fault


@dataclass(frozen=True)
class Firmware:
    """The code under test, in a form that can be sent to another process."""

    platform: Faultable
    image: Image
    prefix: str
    with_status: frozenset[str]  # the functions that return one
    generator: Span | None  # the stand-in for the user's `P_random`
    ram_bytes: int

    @property
    def core(self) -> FaultCore:
        return self.platform.fault_core


def build_firmware(module: Module) -> Firmware:
    platform = module.platform()
    assert isinstance(platform, Faultable)
    image = build_program(module, platform, with_lines=True).image
    generator = image.sections.get(f".text.{module.generator}")
    with_status = frozenset(name for name, each in module.signatures.items() if each.has_status)
    span = generator.span if generator else None
    return Firmware(platform, image, module.prefix, with_status, span, ram_bytes(module))


class Snapshot(NamedTuple):
    context: Any
    ram: bytes
    address: int

    def holding(self, address: int, data: bytes) -> "Snapshot":
        at = address - RAM_START
        return self._replace(ram=self.ram[:at] + data + self.ram[at + len(data) :])


class Ending(NamedTuple):
    result: int | None  # None: it did not return
    trouble: str = ""


class Rig:
    def __init__(self, firmware: Firmware) -> None:
        self._firmware, self._platform, self._core = firmware, firmware.platform, firmware.core
        self._registers, self._code_bit = self._platform.registers, self._platform.code_bit
        self._end = _CALLER + len(self._core.nop)  # a return in the wrong state traps before it
        self.flash = self._link()
        self.ram = memoryview(bytearray(firmware.ram_bytes))
        self.cpu = cpu = unicorn.Uc(*self._platform.engine)
        cpu.ctl_set_cpu_model(self._platform.model)
        cpu.mem_map(0, len(self.flash), unicorn.UC_PROT_READ | unicorn.UC_PROT_EXEC)
        cpu.mem_write(0, self.flash)
        shared = (ctypes.c_char * len(self.ram)).from_buffer(self.ram)
        rights = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        cpu.mem_map_ptr(RAM_START, len(self.ram), rights, shared)
        self._reset = cpu.context_save()
        self._entropy = b""
        if generator := firmware.generator:
            cpu.hook_add(unicorn.UC_HOOK_CODE, self._fill, None, generator.start, generator.start)

    def read(self, span: Span) -> bytes:
        return self.ram[span.start - RAM_START : span.end - RAM_START].tobytes()

    def enter(self, scenario: Scenario) -> Snapshot:
        """The machine before the call's first instruction."""
        cpu, chance, kind = self.cpu, scenario.chance("junk"), kind_of(scenario.index)
        cpu.context_restore(self._reset)
        self._platform.reset(cpu, chance)
        self.ram[:] = scenario.junk.memory(kind, len(self.ram), chance)
        for number in self._core.registers.values():
            cpu.reg_write(number, scenario.junk.word(kind, chance))
        if scenario.earlier:
            self.finish(self._call(scenario.earlier), None, MOST_STEPS)
        return self._call(scenario)

    def register_value(self, snapshot: Snapshot, register: str) -> int:
        self.cpu.context_restore(snapshot.context)
        return int(self.cpu.reg_read(self._core.registers[register])) & _WORD

    def advance(self, snapshot: Snapshot, steps: int) -> Snapshot:
        if not steps:
            return snapshot
        cpu = self.cpu
        cpu.context_restore(snapshot.context)
        self.ram[:] = snapshot.ram
        cpu.emu_start(snapshot.address | self._code_bit, self._end, 0, steps)
        address = cpu.reg_read(self._registers.counter)
        return Snapshot(cpu.context_save(), self.ram.tobytes(), address)

    def finish(self, snapshot: Snapshot, effect: Effect | None, limit: int) -> Ending:
        """Apply `effect`, and run on for at most `limit` instructions."""
        cpu, address = self.cpu, snapshot.address
        cpu.context_restore(snapshot.context)
        self.ram[:] = snapshot.ram
        if isinstance(effect, Skip):
            for _ in range(effect.instructions):
                half = int.from_bytes(self.flash[address : address + 2], "little")
                address += self._core.size_at(half)
        elif effect:
            number = self._core.registers[effect.register]
            value = effect.value ^ cpu.reg_read(number) if effect.flips else effect.value
            absent = self._core.absent_bits.get(effect.register, 0)
            cpu.reg_write(number, value & _WORD & ~absent)
        try:
            cpu.emu_start(address | self._code_bit, self._end, 0, limit)
        except unicorn.UcError as error:
            return Ending(None, str(error))
        if cpu.reg_read(self._registers.counter) != self._end:
            return Ending(None, "It does not return")
        return Ending(cpu.reg_read(self._registers.arguments[0]) & _WORD)

    def _call(self, scenario: Scenario) -> Snapshot:
        cpu, registers = self.cpu, self._registers
        self._entropy = scenario.chance("entropy").randbytes(len(self.ram))
        for number, value in zip(registers.arguments, scenario.arguments, strict=False):
            cpu.reg_write(number, value)
        stacked = scenario.arguments[len(registers.arguments) :]
        self._write(STACK_TOP, b"".join(value.to_bytes(4, "little") for value in stacked))
        for address, data in scenario.contents.items():
            self._write(address, data)
        cpu.reg_write(registers.stack, STACK_TOP)
        cpu.reg_write(registers.link, _CALLER | self._code_bit)
        symbol = self._firmware.image.symbols[f"{self._firmware.prefix}_{scenario.function}"]
        return Snapshot(cpu.context_save(), self.ram.tobytes(), symbol.value & ~self._code_bit)

    def _link(self) -> bytes:
        """Lay out flash. It traps where erased, but a linker leaves no trap between sections."""
        sections, nop = self._firmware.image.sections.values(), self._core.nop
        start = min(section.start for section in sections)
        end = max(section.span.end for section in sections)
        flash = bytearray(b"\xff" * (end // _PAGE + 2) * _PAGE)
        flash[start:end] = (nop * (end // len(nop) + 1))[start:end]
        for section in sections:
            flash[section.start : section.span.end] = section.data
        flash[_CALLER : self._end] = nop
        return bytes(flash)

    def _write(self, address: int, data: bytes) -> None:
        self.ram[address - RAM_START : address - RAM_START + len(data)] = data

    def _fill(self, cpu: Any, *_: object) -> None:
        """Stand in for the generator, with no state, so that a snapshot holds all of a run."""
        start, size = (cpu.reg_read(number) & _WORD for number in self._registers.arguments[:2])
        if start >= RAM_START and start + size <= RAM_START + len(self.ram):
            self._write(start, self._entropy[:size])
        elif size:
            cpu.emu_stop()
