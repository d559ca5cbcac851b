"""Chooses how to multiply in a prime field."""

from ..constructions.fields import PrimeField
from ..program.forms import FieldForm
from .setting import FieldSetting


def prime_form(field: PrimeField, setting: FieldSetting) -> FieldForm:
    raise NotImplementedError
