"""Chooses how to multiply in a prime field."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from ..constructions.fields import PrimeField
from ..ir.nodes import BYTE, U32, U64
from ..program.forms import FieldForm
from ..target.features import Products
from .bounded import OutOfBounds
from .prime_bytes import ByteProductForm
from .prime_columns import ColumnForm
from .prime_limbs import LimbForm, even_starts
from .prime_masks import MaskedSumForm
from .prime_rows import RowForm
from .prime_words import WordForm
from .setting import FieldSetting

_MOST_LIMBS = 16  # straight code grows with the square of their number
_COMPARED = 2  # one limb more than the fewest can save early carries


def prime_form(field: PrimeField, setting: FieldSetting) -> FieldForm:
    """The quickest form whose bounds hold; or loops, which serve anywhere.

    Compact code takes the same form. On every kind of core, the loops slow a whole construction by
    a greater factor than they shorten it.
    """
    products = setting.features.products if setting.features else Products()
    if setting.shortest:
        return RowForm(field, setting)
    if setting.habits.word_bytes == BYTE.size:
        return ByteProductForm(field, setting) if any(products) else RowForm(field, setting)
    ones = int.from_bytes(setting.multiplier_ones, "little")
    if products.adds_two:
        with suppress(OutOfBounds):
            return WordForm(field, ones)

    def with_limbs(count: int) -> LimbForm:
        starts = even_starts(field, count)
        if products.low < U32.bits:
            return MaskedSumForm(field, ones, starts)
        return ColumnForm(field, ones, starts, [U32, U64] if products.whole == U32.bits else [U32])

    forms = list(islice(_that_hold(field, with_limbs), _COMPARED))
    return min(forms, key=lambda form: form.operations) if forms else RowForm(field, setting)


def _that_hold(field: PrimeField, with_limbs: Callable[[int], LimbForm]) -> Iterator[LimbForm]:
    for count in range(field.bits // U32.bits + 1, _MOST_LIMBS + 1):
        with suppress(OutOfBounds):
            yield with_limbs(count)
