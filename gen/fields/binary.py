"""Chooses how to multiply in a binary field."""

from ..constructions.fields import BinaryField
from ..ir.nodes import U32
from ..ir.simd import SIMD_BYTES
from ..program.forms import FieldForm
from ..target.features import Features
from .binary_comb import CombForm
from .binary_simd import ByteRowForm
from .binary_spaced import SpacedForm
from .setting import FieldSetting


def binary_form(field: BinaryField, setting: FieldSetting) -> FieldForm:
    """The quickest kind of form. Compact code has it too, but does not unroll it."""
    features = setting.features or Features()
    if setting.shortest:
        return CombForm(field, features, compact=True)
    if features.simd and field.size <= SIMD_BYTES:
        return ByteRowForm(field, features.simd)
    if features.products.low >= U32.bits:
        return SpacedForm(field, features.products, setting.compact)
    return CombForm(field, features, setting.compact)
