"""What a field's form is chosen by."""

from typing import NamedTuple

from ..program.workspace import Habits
from ..target.features import Features


class FieldSetting(NamedTuple):
    features: Features | None  # None for a language
    compact: bool
    habits: Habits
    multiplier_ones: bytes  # has a bit set wherever any multiplier may
    is_protected: bool
