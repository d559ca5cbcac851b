"""The back end for RV32I."""

from collections.abc import Mapping, Sequence

from ...gen.abi.signatures import Signature
from ...gen.backend.calls import word_arguments
from ...gen.backend.machine import Allocated, Instr, Location, Registers, Routine
from ...gen.backend.processor import Processor
from ...gen.backend.select import Selector
from ...gen.ir.nodes import Condition, Node
from ...gen.options import Cost
from ...gen.target.features import Features, TableRules
from ...gen.target.target import Listing, Symbols
from . import instructions as r
from . import rules
from .writer import RiscvWriter

_ALL = Registers(((*r.ARGUMENTS, *r.TEMPORARIES, *r.SAVED, r.RA),))


class Riscv(Processor):
    address_bits = 32
    template = "isa/rv32i/source.S.j2"

    @property
    def features(self) -> Features:
        return Features(
            aligned=True,
            spreads=True,
            tables=TableRules(reach=2 * r.REACH, index_bits=10),
            operation_bytes=5.0,
            call=Cost(cycles=21, flash=20, ram=32),
        )

    @property
    def reservable(self) -> Mapping[str, int]:
        numbered = {f"x{number}": number for number in r.SAVED}
        return {r.REGISTER_NAMES[number]: number for number in r.SAVED} | numbered

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        return _ALL, _ALL.without({r.FAR})

    def can_frame(self, code: Allocated, registers: Registers) -> bool:
        writer = RiscvWriter.trial(code)
        return writer.is_near or r.FAR not in registers.banks[0]

    def arguments(self, signature: Signature) -> Sequence[tuple[str, Location]]:
        return word_arguments(signature, r.ARGUMENTS)

    def select(self, selector: Selector, node: Node) -> None:
        rules.RULES[node.op](selector, node)

    def branch(self, selector: Selector, condition: Condition, holds: bool) -> Instr:
        return rules.branch(selector, condition, holds)

    def leave(self, selector: Selector, results: Sequence[Node]) -> None:
        selector.emit(r.RETURN, [], results)

    def combine(self, routine: Routine, registers: Registers) -> None:
        """Does nothing, since no instruction does the work of two."""

    def write(self, code: Allocated, signature: Signature, symbols: Symbols) -> Listing:
        return RiscvWriter(code, signature, symbols).write()
