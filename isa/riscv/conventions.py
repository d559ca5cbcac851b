"""The calling conventions: ILP32, and ILP32E for cores with 16 registers."""

from typing import NamedTuple

from ...gen.backend.machine import Form, Registers
from . import instructions as r


class RiscvAbi(NamedTuple):
    """The roles of the registers, by their numbers."""

    arguments: tuple[int, ...]
    temporaries: tuple[int, ...]
    saved: tuple[int, ...]
    stack_alignment: int

    @property
    def far(self) -> int:
        """The register that reaches the parts of a frame that an offset cannot."""
        return self.temporaries[-1]

    @property
    def reservable(self) -> dict[str, int]:
        return {r.REGISTER_NAMES[n]: n for n in self.saved} | {f"x{n}": n for n in self.saved}

    def registers(self, compact: bool) -> Registers:
        """Those that need no saving come first; for size, those with 16-bit encodings."""
        usable = (*self.arguments, *self.temporaries, *self.saved, r.RA)
        return Registers((tuple(sorted(usable, key=lambda n: compact and n not in r.POPULAR)),))

    def call_form(self) -> Form:
        return Form(
            "call {i[0]}",
            cycles=2,
            pinned=True,
            operand_registers=self.arguments,
            result_registers=(r.A0,),
            clobbers=frozenset({r.RA, *self.arguments, *self.temporaries}),
        )


ILP32 = RiscvAbi(
    arguments=tuple(range(10, 18)),
    temporaries=(5, 6, 7, 28, 29, 30, 31),
    saved=(8, 9, *range(18, 28)),
    stack_alignment=16,
)
ILP32E = RiscvAbi(
    arguments=tuple(range(10, 16)), temporaries=(5, 6, 7), saved=(8, 9), stack_alignment=4
)
