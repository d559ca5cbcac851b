"""Writes allocated code as AVR assembly, with its frame and unwind information."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ...gen.abi.signatures import Signature
from ...gen.backend.machine import Allocated, Code, Copy, Placed, PlacedBlock, Slot
from ...gen.backend.writer import AssemblyWriter, Callee, Local, Outgoing, is_instruction
from ...gen.target.target import Listing, Symbols
from . import instructions as a
from .devices import Device

_BRANCH_REACH, _JUMP_REACH = 2 * 60, 2 * 2040  # bytes, less those of the branches themselves
_PAIRING_REACH = 12  # steps; it bounds the search for a copy's neighbour
_UNWIND_REACH = 0xFF00  # Clang gives the length of an unwind entry two bytes
_Y = a.POINTERS["Y"]
_StackPlace = Slot | Outgoing | Local


@dataclass(eq=False)
class _PairCopy(Copy):
    """A copy of an even register and the next, in one instruction."""


def code_bytes(lines: Iterable[str]) -> int:
    return sum(2 + 2 * line.startswith(("jmp", "call")) for line in lines if is_instruction(line))


class AvrWriter(AssemblyWriter):
    """Writes one function.

    Its frame, upwards: outgoing arguments, slots, buffers, saved registers.
    Y points just below the frame, or `bias` bytes further while it serves distant slots.
    """

    names = a.REGISTER_NAMES
    slot_size = 1

    def __init__(self, code: Allocated, signature: Signature, symbols: Symbols, device: Device):
        self.device, self.bias = device, 0
        self.to_reach: deque[int] = deque()  # the cells that the straight code ahead will use
        super().__init__(code, signature, symbols)

    def lay_out_frame(self) -> int:
        self.frame = self.lay_out_buffers(self.outgoing_slots + self.code.slots[0], 1)
        self.sets_y = bool(self.frame or self.incoming_slots)
        self.saved = [r for r in a.PRESERVED if r in self.written or (self.sets_y and r in a.FRAME)]
        writes = [placed.defs for placed in self.placed if placed.instr.form is not a.CLR]
        self.spoils_zero = any(1 in defs for defs in writes) or 1 in self.copied
        self.saves_bank = any(placed.instr.form in (a.BANK, a.BANK_OF_Z) for placed in self.placed)
        self.pushed = len(self.saved) + self.saves_bank
        return self.frame + self.pushed

    def write(self) -> Listing:
        listing = super().write()
        lines = list(_split_unwind_entry(listing.lines))
        return listing._replace(lines=lines, call_bytes=self.device.return_address_bytes)

    def prologue(self) -> Iterator[str]:
        depth = self.device.return_address_bytes
        for register in self.saved:
            depth += 1
            yield f"push r{register}"
            yield from (f".cfi_def_cfa_offset {depth}", f".cfi_offset {register}, {1 - depth}")
        if self.saves_bank:
            depth += 1
            yield from (f"in r0, {a.RAMPZ:#x}", "push r0", f".cfi_def_cfa_offset {depth}")
        if self.sets_y:
            yield from (f"in r{_Y}, {a.SPL:#x}", f"in r{_Y + 1}, {a.SPH:#x}")
        if self.frame:
            yield from _move_stack(-self.frame)
            yield f".cfi_def_cfa_offset {depth + self.frame}"

    def epilogue(self) -> Iterator[str]:
        depth = self.device.return_address_bytes + self.pushed
        if self.frame:
            yield from _move_stack(self.frame - self.bias)
            yield f".cfi_def_cfa_offset {depth}"
        if self.saves_bank:
            depth -= 1
            yield from ("pop r0", f".cfi_def_cfa_offset {depth}", f"out {a.RAMPZ:#x}, r0")
        for at, register in enumerate(reversed(self.saved), 1):
            yield from (f"pop r{register}", f".cfi_def_cfa_offset {depth - at}")
        yield from ["clr r1", "ret"] if self.spoils_zero else ["ret"]

    def lines(self, code: Code) -> Iterator[str]:
        code = _pair_addresses(_pair_copies(code))
        for _, group in itertools.groupby(code, lambda e: isinstance(e, PlacedBlock)):
            straight = list(group)
            self.to_reach = deque(self.cell(place) for place in map(_place, straight) if place)
            yield from super().lines(straight)

    def rebias(self, bias: int) -> list[str]:
        amount, self.bias = bias - self.bias, bias
        return _add(_Y, _Y + 1, amount)

    def cell(self, place: _StackPlace) -> int:
        """How far above the stack pointer it lies."""
        if isinstance(place, Local):
            return 1 + self.buffers[place.buffer] + place.offset
        is_incoming = isinstance(place, Slot) and place.incoming  # so above the return address
        return 1 + self.offset(place) + (self.device.return_address_bytes if is_incoming else 0)

    def on_stack(self, stores: bool, register: int, place: _StackPlace) -> list[str]:
        at = self.cell(place)
        near = 0 <= at - self.bias <= a.DISPLACEMENT
        moved = [] if near else self.rebias(_bias_for(self.to_reach))
        self.to_reach.popleft()
        cell = f"Y+{at - self.bias}"
        return [*moved, f"std {cell}, r{register}" if stores else f"ldd r{register}, {cell}"]

    def copy(self, copy: Copy) -> Iterable[str]:
        if isinstance(copy, _PairCopy):
            return [f"movw r{copy.to}, r{copy.source}"]
        return super().copy(copy)

    def instruction(self, placed: Placed) -> Iterable[str]:
        form, immediates = placed.instr.form, placed.instr.immediates
        if form in (a.LOAD_LOCAL, a.STORE_LOCAL):
            (register,) = placed.defs + placed.uses
            return self.on_stack(form is a.STORE_LOCAL, register, immediates[0])
        if form in a.BUFFER_BYTE:
            negative = (self.bias - 1 - self.immediates(placed)[0]) % 65536
            return self.spell(placed, negative.to_bytes(2, "little"))
        if form is a.BUFFER_PAIR:
            (low, high), offset = placed.defs, 1 + self.immediates(placed)[0] - self.bias
            return [*self.spell(placed), *_add(low, high, offset)]
        if form is a.subtract_constant(2):
            low, high = placed.defs
            return _add(low, high, -int.from_bytes(bytes(immediates), "little", signed=True))
        calls = any(isinstance(each, Callee) for each in immediates)
        lines = [line.replace(" + 0)", ")") for line in self.spell(placed)]
        return ["clr r1", *lines] if calls and self.spoils_zero else lines

    def block(self, placed: PlacedBlock) -> Iterator[str]:
        top, end = self.labels("loop", "done")
        bias, inner = self.bias, [*placed.body, *placed.edge]
        countdown = _countdown(inner, placed.again)
        body = list(self.lines([entry for entry in inner if entry is not countdown]))
        body += self.rebias(bias)
        if placed.again:
            body += self.spell(countdown or placed.again)
            body = [f"{top}:", *body, *self.branch(placed.again, top, code_bytes(body))]
        if placed.skip:
            yield from (*self.spell(placed.skip), *self.branch(placed.skip, end, code_bytes(body)))
        yield from [*body, f"{end}:"] if placed.skip else body

    def branch(self, placed: Placed, label: str, distance: int) -> list[str]:
        name = placed.instr.immediates[0]
        if distance <= _BRANCH_REACH:
            return [f"{name} {label}"]
        # A chip without JMP has so little flash that RJMP wraps round to all of it.
        jump = "jmp" if distance > _JUMP_REACH and self.device.has_jmp else "rjmp"
        (past,) = self.labels("past")
        return [f"{a.BRANCHES.opposite(name)} {past}", f"{jump} {label}", f"{past}:"]


def _place(entry: Copy | Placed | PlacedBlock) -> _StackPlace | None:
    """The place in the frame that a step reads or writes."""
    if isinstance(entry, PlacedBlock):
        return None
    named = (entry.to, entry.source) if isinstance(entry, Copy) else entry.instr.immediates
    return next((each for each in named if isinstance(each, _StackPlace)), None)


def _bias_for(cells: deque[int]) -> int:
    """The least bias that serves as many of the next cells as any can."""
    low = high = cells[0]
    for cell in cells:
        if max(high, cell) - min(low, cell) > a.DISPLACEMENT:
            break
        low, high = min(low, cell), max(high, cell)
    return max(high - a.DISPLACEMENT, 0)


def _split_unwind_entry(lines: Iterable[str]) -> Iterator[str]:
    """Gives a long function several unwind entries, each starting with the rules so far."""
    rules, size = list[str](), 0
    for line in lines:
        if line.startswith(".cfi_"):
            rules.append(line)
        elif is_instruction(line) and size >= _UNWIND_REACH:
            yield from (".cfi_endproc", ".cfi_startproc", *rules)
            size = 0
        size += code_bytes([line])
        yield line


def _add(low: int, high: int, amount: int) -> list[str]:
    if not amount:
        return []
    if low in (24, 26, 28, 30) and high == low + 1 and abs(amount) <= a.DISPLACEMENT:
        return [f"{'adiw' if amount > 0 else 'sbiw'} r{low}, {abs(amount)}"]
    return [f"subi r{low}, {-amount & 255:#x}", f"sbci r{high}, {-amount >> 8 & 255:#x}"]


def _move_stack(amount: int) -> list[str]:
    """Moves the stack pointer. Interrupts wait while it is half written."""
    writes = [f"out {a.SPH:#x}, r{_Y + 1}", f"out {a.SREG:#x}, r0", f"out {a.SPL:#x}, r{_Y}"]
    return [*_add(_Y, _Y + 1, amount), f"in r0, {a.SREG:#x}", "cli", *writes]


def _touched(entry: Copy | Placed) -> tuple[set[object], set[object]]:
    """The places that a step writes, and those that it reads."""
    if isinstance(entry, Placed):
        return {*entry.defs, *entry.instr.form.clobbers}, set(entry.uses)
    if isinstance(entry, _PairCopy) and isinstance(entry.to, int) and isinstance(entry.source, int):
        return {entry.to, entry.to + 1}, {entry.source, entry.source + 1}
    return {entry.to}, {entry.source}


def _pair_copies(code: Code) -> Code:
    """Merges each copy with that of its neighbour, if nothing between them notices."""
    code = list(code)
    for at, first in enumerate(code):
        if type(first) is not Copy or isinstance(first.to, Slot) or isinstance(first.source, Slot):
            continue
        to, source = first.to ^ 1, first.source ^ 1
        for later in code[at + 1 : at + _PAIRING_REACH] if to % 2 == source % 2 else ():
            if isinstance(later, PlacedBlock):
                break
            if type(later) is Copy and (later.to, later.source) == (to, source):
                code[at] = _PairCopy(to & ~1, source & ~1)
                del code[code.index(later, at)]
                break
            writes, reads = _touched(later)
            if to in writes | reads or source in writes:
                break
    return code


def _pair_addresses(code: Code) -> Code:
    """Merges the steps that put the two bytes of a buffer's address into a register pair."""
    merged: list[Copy | Placed | PlacedBlock] = []
    for entry in code:
        last = merged[-1] if merged else None
        if isinstance(last, Placed) and isinstance(entry, Placed) and _are_one_address(last, entry):
            defs = tuple(sorted(last.defs + entry.defs))
            merged[-1] = Placed(replace(last.instr, form=a.BUFFER_PAIR), defs, ())
        else:
            merged.append(entry)
    return merged


def _are_one_address(*halves: Placed) -> bool:
    low, high = sorted(halves, key=lambda half: half.defs)
    if [low.instr.form, high.instr.form] != a.BUFFER_BYTE:
        return False
    is_pair = not low.defs[0] % 2 and high.defs[0] == low.defs[0] + 1
    return is_pair and low.instr.immediates == high.instr.immediates


def _countdown(body: Code, branch: Placed | None) -> Placed | None:
    """A decrement that can come last, where its flags stand in for the test of its result."""
    if not branch or branch.instr.form is not a.TEST:
        return None
    (counter,) = branch.uses
    for entry in reversed(body):
        if isinstance(entry, PlacedBlock):
            break
        if counter in set.union(*_touched(entry)):
            return entry if isinstance(entry, Placed) and entry.instr.form is a.DEC else None
    return None
