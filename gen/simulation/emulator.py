"""A machine in Unicorn, which by itself traps neither overruns nor misalignment."""

import mmap
import random
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import capstone
import unicorn

from .image import Image, Span
from .machine import Call, Junk, Machine, Platform, Run, Violation

_RETURN = 0x400
# Room for the code and the frames of the largest description that the limits allow.
_STACK = Span(0x400_0000, 0x40_0000)
_HEAP = Span(0x441_0000, 0x7F_0000)
_STACK_START, _HEAP_START, _MEMORY_END = _STACK.start, _HEAP.start, _HEAP.end  # quicker in hooks
_FIRST_JUNK_BYTES = 1024
_READ, _WRITE, _EXECUTE = 1, 2, 4


class Instruction(NamedTuple):
    address: int
    size: int
    mnemonic: str
    operands: str


class Convention(NamedTuple):
    """Unicorn's numbers for the registers of a calling convention."""

    arguments: tuple[int, ...]  # the first also takes the result
    scratch: tuple[int, ...]
    preserved: Mapping[str, int]
    stack: int
    link: int
    counter: int  # the program counter
    others: Mapping[
        str, int
    ] = {}  # the flags and the SIMD registers, in which a call may leave data


class _BlockTraits(NamedTuple):
    """What the accesses of a stretch of code need. Asking Unicorn for a register is slow."""

    upsets_hooks: bool
    may_move_stack: bool
    may_need_alignment: bool


class EmulatedPlatform(Platform):
    """A little-endian core with a link register and a descending stack."""

    code_start = 0x1_0000
    unit = "instructions"
    cycle_basis = "exact"
    engine: tuple[int, int]  # Unicorn's architecture and mode
    model: int
    decoder: tuple[int, int]  # Capstone's
    registers: Convention
    code_bit = 0  # set in every address that is called or returned to
    has_literal_pools = False  # generated code may keep constants among its instructions

    @property
    def stack_alignment(self) -> int:
        """What the ABI promises, and asks, at a call."""
        return 2 * self.pointer_bytes

    def reset(self, cpu: Any, junk: random.Random) -> None:
        """Prepare for a call: enable what it needs, and put junk in the flags."""

    @abstractmethod
    def objection(self, instruction: Instruction) -> str | None:
        """Why generated assembly must not hold `instruction`."""

    @abstractmethod
    def required_alignment(self, instruction: Instruction) -> int: ...

    def element_bytes(self, instruction: Instruction, size: int) -> int:
        """The alignment that it needs where misalignment traps. Unicorn reports `size` bytes."""
        return size

    def pushes(self, instruction: Instruction) -> bool:
        """Whether it stores below the stack pointer and lowers the pointer in one step."""
        return False

    def may_move_stack(self, instruction: Instruction) -> bool:
        """False only if it surely leaves the stack pointer as it is."""
        return True

    def cycles(self, executed: Iterable[Instruction]) -> int:
        """The cost of a run in `unit`. Without a timing model, that is its instructions."""
        return sum(1 for _ in executed)

    def estimates(self, executed: Iterable[Instruction]) -> dict[str, int]:
        return {}

    def upsets_hooks(self, instruction: Instruction) -> bool:
        """Whether Unicorn needs `repair` at the accesses that closely follow `instruction`."""
        return False

    def repair(self, cpu: Any) -> None:
        """Undo the damage of a memory hook."""

    def boot(self, image: Image, *, from_c: bool) -> Machine:
        return Emulator(self, image, from_c)


class Emulator(Machine):
    heap = _HEAP

    def __init__(self, platform: EmulatedPlatform, image: Image, from_c: bool) -> None:
        self._platform, self._image, self._from_c = platform, image, from_c
        self._registers = platform.registers
        self._decoder = capstone.Cs(*platform.decoder)
        self._decoded: dict[Span, list[Instruction]] = {}
        self._blocks: dict[tuple[int, int], _BlockTraits] = {}  # by address and size
        self._last_block_upsets = self._needs_repair = False
        self._may_move_stack = self._may_need_alignment = True  # in the block that is running
        self._stack_pointer: int | None = None  # if it has been read, and cannot have moved since
        self._continuation = 0, 0  # the last instruction to access memory, and where it left off
        self._junk, self._junk_bytes = Junk(), _FIRST_JUNK_BYTES
        # One look-up an access, since hooks dominate the run time. Untouched pages cost nothing.
        self._rights = mmap.mmap(-1, _HEAP.end)
        self._cpu = unicorn.Uc(*platform.engine)
        self._cpu.ctl_set_cpu_model(platform.model)
        self._cpu.mem_map(0, _STACK.start)
        # At each store to executable memory, Unicorn would look for code to translate again.
        data = unicorn.UC_PROT_READ | unicorn.UC_PROT_WRITE
        self._cpu.mem_map(_STACK.start, _HEAP.end - _STACK.start, data)
        self._load(image)
        self._cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._on_block)
        self._top = _STACK.end - 256 + platform.stack_alignment  # and no better aligned
        self._grant([Span(_STACK.start, self._top - _STACK.start)], _READ | _WRITE)
        self._watch(0, _STACK.start - 1)
        self._watch(self._top, 2 ** (8 * platform.pointer_bytes) - 1)
        self._stack_hooks: list[int] = []

    def _watch(self, first: int, last: int) -> list[int]:
        kinds = (unicorn.UC_HOOK_MEM_READ, _READ), (unicorn.UC_HOOK_MEM_WRITE, _WRITE)
        return [self._cpu.hook_add(k, self._on_access, right, first, last) for k, right in kinds]

    def _watch_stack(self, wanted: bool) -> None:
        if wanted != bool(self._stack_hooks):
            for hook in self._stack_hooks:
                self._cpu.hook_del(hook)
            self._stack_hooks = self._watch(_STACK.start, self._top - 1) if wanted else []
            self._cpu.ctl_flush_tb()

    def write(self, address: int, data: bytes) -> None:
        self._cpu.mem_write(address, data)

    def read(self, span: Span) -> bytes:
        return bytes(self._cpu.mem_read(*span))

    def cycles(self, run: Run) -> int:
        return self._platform.cycles(self._executed(run))

    def estimates(self, run: Run) -> dict[str, int]:
        return self._platform.estimates(self._executed(run))

    def _executed(self, run: Run) -> Iterator[Instruction]:
        return (each for span in run.path for each in self._decode(span))

    def call(self, call: Call) -> Run:
        cpu, registers = self._cpu, self._registers
        self._watch_stack(call.traced or call.watches_stack)
        top, stacked = self._enter(call)
        kept = {name: cpu.reg_read(number) for name, number in registers.preserved.items()}
        self._run, self._traced, self._stack_pointer = Run(), call.traced, None
        self._lowest, self._allowance = top, call.instruction_limit
        self._generator, self._generator_entry = call.generator, None
        if call.generator:
            entry = self._image.symbols[call.generator.symbol].value
            self._generator_entry = entry & ~self._platform.code_bit
        writable = [*call.writable, Span(top, stacked)]
        self._grant(call.readable, _READ)
        self._grant(writable, _READ | _WRITE)
        try:
            cpu.emu_start(self._image.symbols[call.symbol].value, _RETURN)
        except unicorn.UcError as error:
            if error.errno == unicorn.UC_ERR_FETCH_PROT:
                raise _stray_jump(cpu.reg_read(registers.counter)) from None
            raise Violation(f"{self._here()} {self._cause(error)}") from None
        finally:
            self._grant([*call.readable, *writable], 0)
        if cpu.reg_read(registers.counter) != _RETURN:
            raise Violation(f"stops without returning, before {self._here()}")
        lost = [name for name in kept if cpu.reg_read(registers.preserved[name]) != kept[name]]
        if cpu.reg_read(registers.stack) != top:
            lost.append("the stack pointer")
        if lost:
            raise Violation(f"does not restore {', '.join(lost)}")
        self._run.result = cpu.reg_read(registers.arguments[0]) & 0xFFFF_FFFF
        self._run.stack_bytes = top - self._lowest
        self._junk_bytes = max(self._junk_bytes, self._run.stack_bytes)
        if call.traced:
            self._run.dead_stack = self.read(Span(self._lowest, top - self._lowest))[::-1]
            words = enumerate((*registers.arguments, *registers.scratch))
            named = {f"scratch register {at}": number for at, number in words} | {
                **registers.others
            }
            self._run.scratch = {name: cpu.reg_read(number) for name, number in named.items()}
        return self._run

    def _cause(self, error: unicorn.UcError) -> str:
        """Some of Unicorn's cores trap a misaligned access themselves, before any hook sees it."""
        is_trap = error.errno == unicorn.UC_ERR_EXCEPTION
        if is_trap and self._platform.required_alignment(self._instruction()) > 1:
            return "is misaligned"
        return f"crashes: {error}"

    def _load(self, image: Image) -> None:
        start = self._platform.code_start
        end = max(section.span.end for section in image.sections.values())
        if end >= _STACK.start:
            raise Violation(f"takes {end - start} bytes, more than the emulator's memory")
        self.write(start, b"\xff" * (end + 4 - start))  # running off a function's end traps
        for section in image.sections.values():
            self.write(section.start, section.data)
            if not section.is_code:
                self._grant([section.span], _READ)
            elif self._from_c:
                self._grant([section.span], _EXECUTE | _READ)  # literal pools
            elif self._platform.has_literal_pools:
                self._grant(section.pools, _READ)
                for code in section.between_pools():
                    self._admit(code)
            else:
                self._admit(section.span)

    def _admit(self, code: Span) -> None:
        """Let generated code run, if it holds only instructions that the platform allows."""
        self._grant([code], _EXECUTE)
        reached = code.start
        for instruction in self._decode(code):
            if objection := self._platform.objection(instruction):
                raise Violation(f"{self._quote(instruction)} {objection}")
            reached += instruction.size
        if reached != code.end:
            raise Violation(f"{self._image.describe(reached)} is data among the code")

    def _enter(self, call: Call) -> tuple[int, int]:
        """Set up registers and stack. Returns the stack pointer, and the argument bytes there."""
        cpu, registers, size = self._cpu, self._registers, self._platform.pointer_bytes
        self._junk.renew(same=call.same_junk)
        # No ABI here says what lies above an argument that is narrower than its register.
        values = [
            value | self._junk.registers.getrandbits(8 * (size - own)) << 8 * own
            for value, own in call.arguments
        ]
        self._platform.reset(cpu, self._junk.registers)
        self._scramble(*registers.arguments, *registers.scratch, *registers.preserved.values())
        for number, value in zip(registers.arguments, values, strict=False):
            cpu.reg_write(number, value)
        stacked = b"".join(v.to_bytes(size, "little") for v in values[len(registers.arguments) :])
        top = self._top
        self.write(top - self._junk_bytes, self._junk.stack(self._junk_bytes) + stacked)
        cpu.reg_write(registers.stack, top)
        cpu.reg_write(registers.link, _RETURN | self._platform.code_bit)
        return top, len(stacked)

    def _scramble(self, *numbers: int) -> None:
        bits = 8 * self._platform.pointer_bytes
        for number in numbers:
            self._cpu.reg_write(number, self._junk.registers.getrandbits(bits))

    def _supply_random(self) -> None:
        cpu, registers = self._cpu, self._registers
        assert self._generator
        buffer = Span(*(cpu.reg_read(number) for number in registers.arguments[:2]))
        pointer = cpu.reg_read(registers.stack)
        if pointer % self._platform.stack_alignment:
            raise Violation(f"calls {self._generator.symbol} on a misaligned stack")
        writable = self._rights[buffer.start : buffer.end].count(_READ | _WRITE)
        if writable != buffer.size or _STACK.start <= buffer.start < pointer:
            raise Violation(f"asks {self._generator.symbol} to fill memory outside its buffers")
        self.write(buffer.start, self._generator.draw(buffer.size))
        self._run.random_bytes += buffer.size
        self._lowest = min(self._lowest, pointer)
        if self._traced:
            self._run.addresses += (buffer.start, buffer.end)
        self._platform.reset(cpu, self._junk.registers)
        self._scramble(*registers.arguments, *registers.scratch)

    def _grant(self, spans: Iterable[Span], rights: int) -> None:
        for span in spans:
            self._rights[span.start : span.end] = bytes([rights]) * span.size

    def _on_block(self, cpu: Any, address: int, size: int, _: object) -> None:
        if not self._rights[address] & _EXECUTE:
            raise _stray_jump(address)
        self._allowance -= 1 + size // 4
        if self._allowance < 0:
            raise Violation(f"does not return: it loops at {self._image.describe(address)}")
        if self._traced:
            self._run.path.append(Span(address, size))
        if address == self._generator_entry:
            self._supply_random()
        if not (traits := self._blocks.get((address, size))):
            traits = self._blocks[address, size] = self._traits(Span(address, size))
        upsets_hooks, self._may_move_stack, self._may_need_alignment = traits
        if self._may_move_stack:
            self._stack_pointer = None
        # Unicorn may cut a block between such an instruction and the access.
        self._needs_repair = upsets_hooks or self._last_block_upsets
        self._last_block_upsets = upsets_hooks

    def _traits(self, code: Span) -> _BlockTraits:
        if (at := self._rights.find(bytes([_READ]), code.start, code.end)) >= 0:
            raise Violation(f"runs into data, at {self._image.describe(at)}")
        block, platform = self._decode(code), self._platform
        has_unknown = sum(each.size for each in block) != code.size
        return _BlockTraits(
            any(map(platform.upsets_hooks, block)),
            has_unknown or any(map(platform.may_move_stack, block)),
            has_unknown or any(platform.required_alignment(each) > 1 for each in block),
        )

    def _on_access(
        self, cpu: Any, kind: int, address: int, size: int, value: int, needed: int
    ) -> None:
        rights, last = self._rights, address + size - 1
        if last >= _MEMORY_END or not rights[address] & rights[last] & needed:
            self._refuse(address, needed)
        if self._platform.traps_misaligned and size > 1:
            self._trap_misaligned(address, size)
        elif (
            address % size
            and self._may_need_alignment
            and address % self._platform.required_alignment(self._instruction())
        ):
            raise Violation(f"{self._here()} is misaligned")
        if _STACK_START <= address < _HEAP_START and (
            self._stack_pointer is None or address < self._stack_pointer
        ):
            self._on_stack(address)
        if self._traced:
            self._run.addresses.append(address)
        if self._needs_repair:
            self._platform.repair(cpu)

    def _on_stack(self, address: int) -> None:
        """Checks an access. Until the stack pointer moves, further ones above it show nothing."""
        pointer = self._cpu.reg_read(self._registers.stack)
        if address < pointer and not self._platform.pushes(self._instruction()):
            raise Violation(f"{self._here()} reaches below the stack pointer")
        self._lowest = min(self._lowest, pointer, address)
        if not self._may_move_stack:
            self._stack_pointer = pointer

    def _trap_misaligned(self, address: int, size: int) -> None:
        """Refuses a misaligned access.

        Unicorn reports a long access in parts, of which only the first must be aligned.
        """
        instruction = self._instruction()
        is_first = (instruction.address, address) != self._continuation
        self._continuation = instruction.address, address + size
        if is_first and address % self._platform.element_bytes(instruction, size):
            raise Violation(f"{self._here()} is misaligned")

    def _refuse(self, address: int, needed: int) -> None:
        if needed == _READ:
            raise Violation(f"{self._here()} reads outside its buffers")
        if address < _HEAP.end and self._rights[address] == _READ:
            raise Violation(f"{self._here()} writes to memory that it may only read")
        raise Violation(f"{self._here()} writes outside its buffers")

    def _decode(self, span: Span) -> list[Instruction]:
        if span not in self._decoded:
            found: Iterator[Any] = self._decoder.disasm_lite(self.read(span), span.start)
            self._decoded[span] = [Instruction(*each) for each in found]
        return self._decoded[span]

    def _instruction(self) -> Instruction:
        """The instruction that is running."""
        address = self._cpu.reg_read(self._registers.counter)
        found = self._decode(Span(address, 4)) if address < _STACK.start else []
        return found[0] if found else Instruction(address, 0, "?", "")

    def _here(self) -> str:
        return self._quote(self._instruction())

    def _quote(self, instruction: Instruction) -> str:
        text = f"{instruction.mnemonic} {instruction.operands}".strip()
        return f"`{text}` at {self._image.describe(instruction.address)}"


def _stray_jump(address: int) -> Violation:
    return Violation(f"jumps out of the code, to {address:#x}")
