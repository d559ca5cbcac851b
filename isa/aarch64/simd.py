"""AArch64's NEON instructions. Latencies are near those of a Cortex-A55."""

from functools import cache

from ...gen.backend.machine import Form
from ...gen.ir.nodes import Across, Op
from ..neon.rules import SimdForms
from .registers import KEY_WINDOW

_SHAPES = {8: "16b", 16: "8h", 32: "4s", 64: "2d"}
_NAMES: dict[Op | Across, str] = {
    **{Op.XOR: "eor", Op.AND: "and", Op.OR: "orr", Op.ADD: "add", Op.SUB: "sub"},
    **{Op.SHL: "shl", Op.SHR: "ushr", Across.ZIP: "zip", Across.UNZIP: "uzp"},
}


def _operands(bits: int, *fields: str) -> str:
    return ", ".join(f"{{{field}}}.{_SHAPES[bits]}" for field in fields)


def _shift(name: str, bits: int, tied: int = 0) -> Form:
    syntax = f"{name} {_operands(bits, 'd[0]', f's[{tied}]')}, #{{i[0]}}"
    return Form(syntax, accepts=lambda amount: 0 < amount < bits, tied=tied, latency=2 + 2 * tied)


@cache
def _plain(kind: Op | Across, bits: int) -> Form:
    if kind in (Op.SHL, Op.SHR):
        return _shift(_NAMES[kind], bits)
    if kind in (Across.ZIP, Across.UNZIP):
        halves = (
            f"{_NAMES[kind]}{n + 1} {_operands(bits, f'd[{n}]', 's[0]', 's[1]')}" for n in (0, 1)
        )
        return Form("\n".join(halves), cycles=2, early=True, latency=4)
    if kind is Across.SPLAT:
        view = "x" if bits == 64 else "w"
        return Form(f"dup {_operands(bits, 'd[0]')}, {{s[0].{view}}}", latency=4)
    if kind is Across.PERMUTE:
        return Form("tbl {d[0]}.16b, {{{s[1]}.16b}}, {s[0]}.16b", latency=4)
    if kind is Op.REVERSE:
        return Form(f"rev{bits} {_operands(8, 'd[0]', 's[0]')}", latency=4)
    if kind is Across.LOW_PRODUCTS:
        return Form("pmull {d[0]}.8h, {s[0]}.8b, {s[1]}.8b", latency=3)
    if kind is Across.HIGH_PRODUCTS:
        return Form("pmull2 {d[0]}.8h, {s[0]}.16b, {s[1]}.16b", latency=3)
    is_sum = kind in (Op.ADD, Op.SUB)
    shape = bits if is_sum else 8
    return Form(f"{_NAMES[kind]} {_operands(shape, 'd[0]', 's[0]', 's[1]')}", latency=1 + is_sum)


@cache
def _broadcast(bits: int, count: int) -> Form:
    keys = _operands(bits, *(f"d[{at + 1}]" for at in range(count)))
    return Form(
        f"ld{count}r {{{{{keys}}}}}, [{{s[0]}}], #{count * bits // 8}",
        loads=True,
        tied=1,
        def_choices=(None, *(frozenset({register}) for register in KEY_WINDOW[:count])),
        latency=7,
    )


FORMS = SimdForms(
    plain=_plain,
    insert_right=cache(lambda bits: _shift("sri", bits, tied=1)),
    swap_halves=cache(
        lambda bits: Form(f"rev{bits} {_operands(bits // 2, 'd[0]', 's[0]')}", latency=4)
    ),
    broadcast=_broadcast,
    repeat=cache(lambda byte: Form(f"dup {{d[0]}}.16b, {{s[0]}}.b[{byte}]", latency=2)),
    constant=Form("movi {d[0]}.16b, #{i[0]:#x}", accepts=lambda byte: 0 <= byte <= 255, latency=4),
)
