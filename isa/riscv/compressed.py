"""What the C extension's 16-bit encodings ask of registers. The assembler picks them unbidden."""

from ...gen.backend.any_alignment import AnyAlignment
from ...gen.backend.machine import Form, Placed
from ...gen.backend.short_encodings import ShortEncoding
from ...gen.ir.nodes import Op
from . import instructions as r

_POPULAR = ShortEncoding(r.POPULAR)
_IN_PLACE = ShortEncoding(overwrites=1)
_POPULAR_IN_PLACE = ShortEncoding(r.POPULAR, overwrites=1)
_SMALL_IMMEDIATES = range(-32, 32)
_WORD_OFFSETS = range(0, 128, 4)

_ALWAYS: dict[Form, ShortEncoding] = {
    r.REGISTER[Op.ADD]: ShortEncoding(overwrites=2),
    r.REGISTER[Op.SUB]: _POPULAR_IN_PLACE,
    **{r.REGISTER[op]: ShortEncoding(r.POPULAR, overwrites=2) for op in (Op.XOR, Op.AND, Op.OR)},
    r.SHIFT[Op.SHL]: _IN_PLACE,
    r.SHIFT[Op.SHR]: _POPULAR_IN_PLACE,
    r.SPREAD: _POPULAR_IN_PLACE,
    r.SPREAD_TOP: _POPULAR_IN_PLACE,
    r.BUFFER_ADDRESS: _POPULAR,
}
_BY_IMMEDIATE: dict[Form, tuple[range | tuple[str, ...], ShortEncoding]] = {
    r.IMMEDIATE[Op.ADD]: (_SMALL_IMMEDIATES, _IN_PLACE),
    r.IMMEDIATE[Op.AND]: (_SMALL_IMMEDIATES, _POPULAR_IN_PLACE),
    **dict.fromkeys((r.LOAD[4], r.BUFFER_LOAD[4], r.STORE[4]), (_WORD_OFFSETS, _POPULAR)),
    r.BRANCH_ON_ZERO: ((r.BRANCHES.equal, r.BRANCHES.unequal), _POPULAR),
}


def compressed_encoding(placed: Placed) -> ShortEncoding | None:
    """None if registers make no difference: some forms never compress, and spills always do."""
    form = placed.instr.form
    if form in _BY_IMMEDIATE:
        allowed, encoding = _BY_IMMEDIATE[form]
        return encoding if placed.instr.immediates[0] in allowed else None
    return _POPULAR if isinstance(form, AnyAlignment) else _ALWAYS.get(form)
