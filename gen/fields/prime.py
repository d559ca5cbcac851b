"""Chooses how to multiply in a prime field."""

from ..constructions.fields import PrimeField
from ..program.forms import FieldForm
from .prime_rows import RowForm
from .setting import FieldSetting


def prime_form(field: PrimeField, setting: FieldSetting) -> FieldForm:
    return RowForm(field, setting)
