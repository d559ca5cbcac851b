"""All that a described mode is given to work with."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...constructions.construction import Construction
from ...constructions.fields import FiniteField
from ...program.engine import Engine
from ...program.forms import FieldForm
from ...program.program import Program
from ...program.routines import LocalRoutines
from ...program.workspace import Habits, Workspace


class NestedPermutations(NamedTuple):
    """Permutations that contain one another, the longest first.

    Each engine has only the rounds that its permutation adds to the next.
    """

    engines: Mapping[Hashable, Engine]
    add_in_front: bool  # those rounds come before the next permutation, and not after it


@dataclass(frozen=True)
class Toolbox:
    construction: Construction
    engine: Engine  # its key structure is the module's
    permutations: Mapping[Hashable, Engine]  # by their further arguments; all have one inner form
    field_form: Callable[[FiniteField, bytes], FieldForm]  # given the bits that a multiplier has
    habits: Habits
    routines: LocalRoutines
    reads_tables_in_place: bool  # a pointer to a constant table serves as one to RAM would
    stages: NestedPermutations | None = None  # if one routine runs any of the permutations
    runs_pairs: bool = False  # every call goes to the engine's kernel for pairs

    @property
    def is_keyed(self) -> bool:
        """Whether the primitive reads a key structure."""
        return bool(self.construction.cipher.key_words)

    def workspace(self, program: Program) -> Workspace:
        return Workspace(program, self.habits, self.routines)
