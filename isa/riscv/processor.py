"""The back end for RV32I and RV32E."""

from collections.abc import Sequence

from ...gen.backend.machine import Registers
from ...gen.backend.processor import Processor
from ...gen.options import Cost
from ...gen.target.features import Features, TableRules
from . import instructions as r
from .compressed import compressed_encoding
from .conventions import ILP32, ILP32E
from .rules import RULES, branch
from .writer import EmbeddedRiscvWriter, RiscvWriter


class Riscv(Processor):
    address_bits = 32
    template = "isa/riscv/source.S.j2"
    features = Features(
        aligned=True,
        loops_over_bytes=True,
        spreads=True,
        keys_in_any_order=True,
        tables=TableRules(reach=2 * r.REACH, index_bits=10),
        operation_bytes=5.0,
        call=Cost(cycles=21, flash=20, ram=32),
    )
    rules = RULES
    branch = staticmethod(branch)
    short_encoding = staticmethod(compressed_encoding)
    abi = ILP32
    writer = RiscvWriter
    reservable = ILP32.reservable
    call_form, return_form = ILP32.call_form(), r.RETURN

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        registers = self.abi.registers(compact)
        return registers, registers.without({self.abi.far})

    def scratch_clearing(self) -> Sequence[str]:
        scratch = *self.abi.arguments[1:], *self.abi.temporaries
        return [f"li {r.REGISTER_NAMES[number]}, 0" for number in scratch]


class EmbeddedRiscv(Riscv):
    """RV32E has the same instructions, and half the registers."""

    features = Riscv.features._replace(operation_bytes=4.1, call=Cost(cycles=21, flash=14, ram=8))
    abi = ILP32E
    writer = EmbeddedRiscvWriter
    reservable = ILP32E.reservable
    call_form = ILP32E.call_form()
