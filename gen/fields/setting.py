"""What a field's form is chosen by."""

from typing import NamedTuple

from ..program.workspace import Habits
from ..target.features import Features


class FieldSetting(NamedTuple):
    features: Features | None  # None for a language
    compact: bool  # take the form that gives a whole construction the least cycles times flash
    habits: Habits
    multiplier_ones: bytes  # has a bit set wherever any multiplier may
    shortest: bool  # take the shortest form, however slow
