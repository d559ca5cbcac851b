"""Chooses how to multiply in a binary field."""

from ..constructions.fields import BinaryField
from ..program.forms import FieldForm
from .binary_serial import BitSerialForm
from .setting import FieldSetting


def binary_form(field: BinaryField, setting: FieldSetting) -> FieldForm:
    return BitSerialForm(field)
