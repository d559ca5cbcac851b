"""What Thumb-2's 16-bit encodings ask of registers."""

from ...gen.backend.machine import Form, Placed
from ...gen.backend.short_encodings import ShortEncoding
from . import instructions as t

_LOW = ShortEncoding(range(8))
_LOW_IN_PLACE = ShortEncoding(range(8), overwrites=1)
_OFFSETS = 32  # in units of the access

_SIZES: dict[Form, int] = {form: size for each in (t.LOAD, t.STORE) for size, form in each.items()}
# The assembler shortens these unbidden, since they set no flags.
_SHORT_IF_LOW: frozenset[Form] = frozenset(
    {
        *t.LOAD_INDEXED.values(),
        *t.STORE_INDEXED.values(),
        *t.LOAD_MULTIPLE.values(),
        *t.EXTEND.values(),
        t.LOAD_SIGNED_INDEXED,
        t.LOAD_LOCAL[4],
        t.STORE_LOCAL[4],
        t.BUFFER_ADDRESS,
        t.REV,
    }
)


def narrow_encoding(placed: Placed) -> ShortEncoding | None:
    """None if registers make no difference."""
    form, immediates = placed.instr.form, placed.instr.immediates
    if form in _SIZES:
        return _LOW if immediates[0] in range(0, _OFFSETS * _SIZES[form], _SIZES[form]) else None
    if form.ascending and max(placed.defs[form.tied :]) >= 8:  # no choice moves its list
        return None
    if form in _SHORT_IF_LOW:
        return _LOW
    if not isinstance(form, t.ThumbForm) or not form.narrow:
        return None
    if form.fits([0], [1, 2], immediates):
        return _LOW
    if form.fits([0], [0, 1], immediates):
        return _LOW_IN_PLACE._replace(overwrites=1 + form.commutes)
    return None
