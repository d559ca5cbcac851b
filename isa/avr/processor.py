"""The back end for AVR."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ...gen.abi.module import START_UP_BYTES, Footprint, Module
from ...gen.abi.signatures import Signature
from ...gen.backend.machine import (
    Allocated,
    Location,
    NeedsFrame,
    Registers,
    Routine,
    Slot,
    instructions,
)
from ...gen.backend.processor import Processor
from ...gen.backend.select import Selector
from ...gen.backend.writer import STACK_ARGUMENT
from ...gen.describe.trace import Traced
from ...gen.errors import TooBig
from ...gen.ir.nodes import BYTE, Data, Node, Op
from ...gen.options import Cost, Options
from ...gen.target.features import Features, Products, TableRules
from ...gen.target.target import Listing, Symbols
from . import instructions as a
from .devices import DEVICES, Device
from .footprint import footprint, in_file_order
from .pairs import pair_copied_bytes
from .pointers import assign_pointers
from .rules import RULES, branch, select_call
from .writer import AvrWriter

# Those that need no saving come first. Two are left for the pointer of a table.
_ALL = Registers(
    ((*range(18, 26), 0, 1, 26, 27, 30, 31, 16, 17, *a.FRAME, *range(2, 16)),), paired=True, slack=2
)
_RESERVABLE = {f"r{number}": number for number in range(2, 12)}
_SCRATCH = (0, *range(18, 22), 26, 27, 30, 31)  # but for those of a result
_BANK_BYTES = 0x1_0000  # what Z reaches of the flash, under one value of RAMPZ
_MESSAGE_BLOCKS = 4  # that RAM must have room for, with the caller's own stack


@dataclass(frozen=True, kw_only=True)
class Avr(Processor):
    device: Device

    address_bits = 16
    template = "isa/avr/source.S.j2"
    header_template = "isa/avr/header.h.j2"
    may_cache = False
    rules = RULES
    branch = staticmethod(branch)
    writer = AvrWriter
    reservable = _RESERVABLE

    @property
    def family(self) -> str:
        return "avr"

    @property
    def features(self) -> Features:
        tables = TableRules(paged=True, far=self.device.has_elpm)
        return Features(
            register=BYTE,
            products=Products(whole=BYTE.bits if self.device.has_mul else 0),
            tables=tables,
            operation_bytes=1.6,
            call=Cost(cycles=23, flash=10, ram=11),
            flash_scarcity=2,  # so `fast` calls rounds of over 9 KB, and copies shorter ones
        )

    def defaults(self, compact: bool) -> Options:
        """Prefers tables for speed: there is no cache, so they leak nothing."""
        if compact:
            return Options(tables="described", table_memory="flash")
        return Options(tables="linear", table_memory="ram")

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        return _ALL._replace(has_frame=False), _ALL.without(a.FRAME)

    def arguments(self, signature: Signature) -> Sequence[tuple[str, Location]]:
        sizes = [4 if each.c_type == "uint32_t " else 2 for each in signature.parameters]
        registers = a.argument_registers(sizes)
        stacked = (Slot(number=at, incoming=True) for at in range(sum(sizes) - len(registers)))
        places: list[Location] = [*registers, *stacked]
        sized = zip(signature.parameters, sizes, strict=True)
        names = (parameter.name for parameter, size in sized for _ in range(size))
        return list(zip(names, places, strict=True))

    def select(self, selector: Selector, node: Node) -> None:
        if node.op is Op.CALL:
            select_call(selector, node, self.device.has_jmp)
        else:
            super().select(selector, node)

    def leave(self, selector: Selector, results: Sequence[Node]) -> None:
        selector.emit(a.leave(len(results)), [], results)

    def combine(self, routine: Routine, registers: Registers) -> None:
        if not registers.has_frame and _reaches_stack(routine):
            raise NeedsFrame
        pair_copied_bytes(routine.body)
        assign_pointers(routine, self.device)

    def scratch_clearing(self) -> Sequence[str]:
        return [*(f"clr r{number}" for number in _SCRATCH), "cp r0, r0", "clt"]

    def write(self, code: Allocated, signature: Signature, symbols: Symbols) -> Listing:
        return AvrWriter(code, signature, symbols, self.device).write()

    def footprint(self, listings: Sequence[Listing], tables: Iterable[Data]) -> Footprint:
        return footprint(listings, tables, self.device)

    def in_file_order(self, tables: Mapping[Data, str]) -> Mapping[Data, str]:
        return {table: tables[table] for table in in_file_order(tables)}

    def larger_chips(self) -> Sequence[str]:
        common = (DEVICES[name] for name in ("atmega328p", "atmega1284p", "atmega2560"))
        flash, ram = self.device.flash_bytes, self.device.ram_bytes
        return [chip.name for chip in common if chip.flash_bytes > flash or chip.ram_bytes > ram]

    def check_cipher(self, cipher: Traced) -> None:
        """Refuses at once a block that can never fit, since a wide one is slow to compile."""
        least = _caller_bytes(cipher)
        self._require(f"{cipher.name} needs at least", least, "RAM", self.device.ram_bytes)

    def check_fit(self, module: Module, listings: Sequence[Listing], symbols: Symbols) -> None:
        """Requires the whole file to fit, since all of it is run before it is written."""
        device, subject = self.device, f"{module.name} in the variant {module.variant} needs"
        for table in symbols.tables:
            if table.alignment > _BANK_BYTES:
                raise TooBig(
                    f"{subject} {table.size} bytes of tables in one function, "
                    "and AVR code reaches only 64 KB of them"
                )
        flash, ram = self.footprint(listings, symbols.tables)
        in_use = max(module.key_bytes, module.decrypt_key_bytes) + (module.stack_bytes or 0)
        in_use += _caller_bytes(module.cipher)
        # The self-test has its buffers on its own stack, below two return addresses.
        deepest = max(each.stack_bytes or 0 for each in listings) + 2 * device.return_address_bytes
        self._require(subject, flash + START_UP_BYTES, "flash", device.flash_bytes)
        self._require(subject, ram + max(in_use, deepest), "RAM", device.ram_bytes)

    def _require(self, subject: str, needed: int, memory: str, size: int) -> None:
        if needed > size:
            raise TooBig(
                f"{subject} {needed} bytes of {memory}, and the {self.device.name} has {size}"
            )


def _reaches_stack(routine: Routine) -> bool:
    forms = {instr.form for instr in instructions(routine.body)}
    takes = any(isinstance(place, Slot) for place in routine.arguments.values())
    return takes or not forms.isdisjoint(
        (STACK_ARGUMENT, a.LOAD_LOCAL, a.STORE_LOCAL, *a.BUFFER_BYTE)
    )


def _caller_bytes(cipher: Traced) -> int:
    return _MESSAGE_BLOCKS * cipher.block_bytes + cipher.key_bytes
