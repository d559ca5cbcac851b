"""ARMv7's NEON instructions, on Q registers. Costs are near those of a Cortex-A9."""

from functools import cache
from typing import Self

from ...gen.backend.machine import Form
from ...gen.ir.nodes import Across, Op
from ..neon.rules import SimdForms

Q = 16  # the number of q0


class Quad(str):
    """A register's name, with those of its halves."""

    __slots__ = ("high", "low")
    high: str
    low: str

    def __new__(cls, number: int) -> Self:
        name = super().__new__(cls, f"q{number}")
        name.low, name.high = f"d{2 * number}", f"d{2 * number + 1}"
        return name


_NAMES: dict[Op | Across, str] = {
    **{Op.XOR: "veor", Op.AND: "vand", Op.OR: "vorr", Op.ADD: "vadd.i", Op.SUB: "vsub.i"},
    **{Op.SHL: "vshl.i", Op.SHR: "vshr.u", Across.ZIP: "vzip.", Across.UNZIP: "vuzp."},
}
LOAD = Form("vld1.8 {{{d[0].low}, {d[0].high}}}, [{s[0]}]", loads=True, latency=4)
STORE = Form("vst1.8 {{{s[1].low}, {s[1].high}}}, [{s[0]}]", pinned=True)
# Position-independent: the distance from the last instruction, which reads the PC four ahead.
TABLE_ADDRESS = Form(
    "movw {d[0]}, #:lower16:({i[0]} - (1f + 4))\nmovt {d[0]}, #:upper16:({i[0]} - (1f + 4))\n"
    "1:\nadd {d[0]}, pc",
    cycles=3,
)


def _shift(name: str, bits: int, tied: int = 0) -> Form:
    syntax = f"{name}{bits} {{d[0]}}, {{s[{tied}]}}, #{{i[0]}}"
    return Form(syntax, accepts=lambda amount: 0 < amount < bits, tied=tied, latency=4)


@cache
def _plain(kind: Op | Across, bits: int) -> Form:
    if kind in (Op.SHL, Op.SHR):
        return _shift(_NAMES[kind], bits)
    if kind in (Across.ZIP, Across.UNZIP):
        swap = "vswp {d[0].high}, {d[1].low}"
        return Form(
            swap if bits == 64 else f"{_NAMES[kind]}{bits} {{d[0]}}, {{d[1]}}", tied=2, latency=4
        )
    if kind is Across.SPLAT:
        halves = "vmov {d[0].low}, {s[0]}, {s[1]}\nvmov {d[0].high}, {s[0]}, {s[1]}"
        return Form(halves if bits == 64 else f"vdup.{bits} {{d[0]}}, {{s[0]}}", latency=3)
    if kind is Across.PERMUTE:
        table = "{{{s[1].low}, {s[1].high}}}"
        lines = (f"vtbl.8 {{d[0].{half}}}, {table}, {{d[0].{half}}}" for half in ("low", "high"))
        return Form("\n".join(lines), cycles=2, tied=1, latency=4)
    if kind is Op.REVERSE:
        return Form(f"vrev{bits}.8 {{d[0]}}, {{s[0]}}", latency=3)
    if kind in (Across.LOW_PRODUCTS, Across.HIGH_PRODUCTS):
        half = "low" if kind is Across.LOW_PRODUCTS else "high"
        return Form(f"vmull.p8 {{d[0]}}, {{s[0].{half}}}, {{s[1].{half}}}", latency=6)
    name = _NAMES[kind] + (str(bits) if kind in (Op.ADD, Op.SUB) else "")
    return Form(f"{name} {{d[0]}}, {{s[0]}}, {{s[1]}}", latency=3)


@cache
def _broadcast(bits: int, count: int) -> Form:
    each = f"vld1.{bits} {{{{{{d[1].low}}[], {{d[1].high}}[]}}}}, [{{s[0]}}]!"
    # As two words, since a key structure in one of our own frames is aligned only for those.
    long = "vld1.32 {{{d[1].low}}}, [{s[0]}]!\nvmov {d[1].high}, {d[1].low}"
    return Form(long if bits == 64 else each, loads=True, tied=1, latency=4)


@cache
def _repeat(byte: int) -> Form:
    half = "low" if byte < 8 else "high"
    return Form(f"vdup.8 {{d[0]}}, {{s[0].{half}}}[{byte % 8}]", latency=3)


FORMS = SimdForms(
    plain=_plain,
    insert_right=cache(lambda bits: _shift("vsri.", bits, tied=1)),
    swap_halves=cache(lambda bits: Form(f"vrev{bits}.{bits // 2} {{d[0]}}, {{s[0]}}", latency=3)),
    broadcast=_broadcast,
    repeat=_repeat,
    constant=Form("vmov.i8 {d[0]}, #{i[0]:#x}", accepts=lambda byte: 0 <= byte <= 255, latency=3),
)
