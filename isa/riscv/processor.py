"""The back end for RV32I."""

from collections.abc import Sequence

from ...gen.backend.machine import Registers
from ...gen.backend.processor import Processor
from ...gen.options import Cost
from ...gen.target.features import Features, TableRules
from . import instructions as r
from .rules import RULES, branch
from .writer import RiscvWriter

_ALL = Registers(((*r.ARGUMENTS, *r.TEMPORARIES, *r.SAVED, r.RA),))
_RESERVABLE = {r.REGISTER_NAMES[n]: n for n in r.SAVED} | {f"x{n}": n for n in r.SAVED}


class Riscv(Processor):
    address_bits = 32
    template = "isa/riscv/source.S.j2"
    features = Features(
        aligned=True,
        spreads=True,
        tables=TableRules(reach=2 * r.REACH, index_bits=10),
        operation_bytes=5.0,
        call=Cost(cycles=21, flash=20, ram=32),
    )
    rules = RULES
    branch = staticmethod(branch)
    writer = RiscvWriter
    reservable = _RESERVABLE
    call_form, return_form = r.CALL, r.RETURN

    def register_sets(self, compact: bool) -> Sequence[Registers]:
        return _ALL, _ALL.without({r.FAR})
