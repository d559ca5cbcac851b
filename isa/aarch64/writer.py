"""Writes allocated code as AArch64 assembly, with its frame and unwind information."""

from collections.abc import Iterable, Iterator

from ...gen.abi.signatures import Signature
from ...gen.backend.calls import STACK_ARGUMENT
from ...gen.backend.machine import Allocated, Copy, Placed, PlacedBlock, Slot
from ...gen.backend.writer import AssemblyWriter
from ...gen.target.target import Listing, Symbols
from . import instructions as a
from .registers import ARGUMENTS, LINK, NAMES, PRESERVED, PRESERVED_SIMD, SCRATCH, V

_SLOT_BYTES = 8, 16
_BRANCH_REACH = 260_000  # lines, within a conditional branch's megabyte
_OPPOSITE = {"cbz": "cbnz", "cbnz": "cbz", **dict(a.CONDITION_CODES.values())}


class Arm64Writer(AssemblyWriter):
    """Writes one function.

    Its frame, upwards: outgoing arguments, saved registers, scalar and SIMD slots, buffers.
    """

    names = NAMES

    def __init__(self, code: Allocated, signature: Signature, symbols: Symbols) -> None:
        super().__init__(code, signature, symbols)
        kinds = (
            [NAMES[r].x for r in PRESERVED if r in self.written],
            [NAMES[r].d for r in PRESERVED_SIMD if r in self.defined],
        )
        self.saved = [kind[at : at + 2] for kind in kinds for at in range(0, len(kind), 2)]
        self.outgoing = 8 * (self.outgoing_slots + self.outgoing_slots % 2)
        scalars = self.outgoing + 16 * len(self.saved)
        self.starts = scalars, scalars + 8 * (code.slots[0] + code.slots[0] % 2)
        self.frame = self.lay_out_buffers(self.starts[1] + 16 * code.slots[1], 16)

    def write(self) -> Listing:
        lines = [a.LANDING_PAD] if self.signature.is_public else []
        lines.append(f"sign_return {self.signing}")
        lines += [*self.move_stack("sub"), *self.saves("st"), *self.lines(self.code.code)]
        return self.listing(lines, self.frame)

    @property
    def signing(self) -> str:
        """The operand of the template's macros that sign and authenticate the return address."""
        return f"saved={int(LINK in self.written)}"

    def move_stack(self, verb: str) -> Iterator[str]:
        if self.frame:
            yield from _sum(verb, "sp", self.frame)
            yield f".cfi_def_cfa_offset {self.frame if verb == 'sub' else 0}"

    def saves(self, verb: str) -> Iterator[str]:
        for at, names in enumerate(self.saved):
            place = self.outgoing + 16 * at
            yield f"{verb}{'rp'[len(names) - 1]} {', '.join(names)}, [sp, #{place}]"
            for half, name in enumerate(names):
                offset = place + 8 * half - self.frame
                yield f".cfi_offset {name}, {offset}" if verb == "st" else f".cfi_restore {name}"

    def on_stack(self, verb: str, register: int, slot: Slot) -> list[str]:
        if slot.incoming:
            return _argument(verb, register, self.frame, self.signature, slot.number)
        size = _SLOT_BYTES[slot.bank]
        return _access(verb, register, size, self.starts[slot.bank] + size * slot.number)

    def copy(self, copy: Copy) -> Iterable[str]:
        to, source = copy.to, copy.source
        if isinstance(source, Slot):
            assert isinstance(to, int)
            return self.on_stack("ldr", to, source)
        if isinstance(to, Slot):
            return self.on_stack("str", source, to)
        shape = ".16b" if to >= V else ""
        return [f"mov {NAMES[to]}{shape}, {NAMES[source]}{shape}"]

    def instruction(self, placed: Placed) -> Iterable[str]:
        form = placed.instr.form
        if form is a.RETURN:
            authentication = f"authenticate_return {self.signing}"
            return [*self.saves("ld"), *self.move_stack("add"), authentication, form.syntax]
        if form is STACK_ARGUMENT:
            callee, number = placed.instr.immediates[0]
            return _argument("str", placed.uses[0], 0, self.symbols.signatures[callee], number)
        if form is a.BUFFER_ADDRESS:
            return _sum("add", NAMES[placed.defs[0]], self.immediates(placed)[0])
        return [line.replace(", #0]", "]") for line in self.spell(placed)]

    def block(self, placed: PlacedBlock) -> Iterator[str]:
        top, end = self.numbers(2)  # ELF and Mach-O disagree on every other kind of local label
        lines = list(self.lines([*placed.body, *placed.edge]))
        if placed.again:
            lines = [f"{top}:", *lines, *self.branch(placed.again, f"{top}b", len(lines))]
        if placed.skip:
            lines = [*self.branch(placed.skip, f"{end}f", len(lines)), *lines, f"{end}:"]
        yield from lines

    def branch(self, placed: Placed, label: str, distance: int) -> list[str]:
        if distance < _BRANCH_REACH:
            *comparison, jump = self.spell(placed)
            return [*comparison, jump + label]
        (past,), (condition, *rest) = self.numbers(1), placed.instr.immediates
        *comparison, jump = self.spell(placed, [_OPPOSITE[condition], *rest])
        return [*comparison, f"{jump}{past}f", f"b {label}", f"{past}:"]


def _access(verb: str, register: int, size: int, offset: int) -> list[str]:
    """A load or a store at any distance above the stack pointer."""
    name = {4: NAMES[register].w, 8: NAMES[register].x, 16: NAMES[register].q}[size]
    if a.is_small(offset // size):
        return [f"{verb} {name}, [sp, #{offset}]"]
    return [*_sum("add", NAMES[SCRATCH], offset), f"{verb} {name}, [{NAMES[SCRATCH]}]"]


def _argument(verb: str, register: int, start: int, signature: Signature, number: int) -> list[str]:
    """Accesses an argument on the stack. AAPCS64 gives each 8 bytes, but Apple packs them."""
    packed = size = 0
    for parameter in signature.parameters[len(ARGUMENTS) :][: number + 1]:
        packed, size = packed + size, 4 if parameter.c_type == "uint32_t " else 8
        packed += -packed % size
    apple, standard = (_access(verb, register, size, start + at) for at in (packed, 8 * number))
    if apple == standard:
        return standard
    return ["#ifdef __APPLE__", *apple, "#else", *standard, "#endif"]


def _sum(verb: str, to: str, amount: int) -> list[str]:
    """The stack pointer, plus or minus an amount."""
    high, low = divmod(amount, 4096)
    first = [f"{verb} {to}, sp, #{high}, lsl #12"] if high else []
    return [*first, f"{verb} {to}, {to if high else 'sp'}, #{low}"]
