"""The contract of a protection: it transforms any mode's functions, and any engine's rounds."""

from collections.abc import Callable, Mapping, Sequence

from ..backend.secrecy import Secrecy
from ..options import Options
from ..passes.loops.roll import Unrolling
from .engine import Engine, Kernels, Primitive
from .mode import EntryPoint
from .program import Definition, Program, Setting
from .representation import Representation
from .routines import LocalRoutines


class Protection:
    """The protection that changes nothing. A subclass overrides the steps that it needs."""

    uses_random = False
    may_call_rounds = True  # whether functions may share the rounds as a routine
    vets_output = False  # a mode must write its output and its tag only by RELEASE
    options = Options()  # those that it must have, whatever the variant says
    note = ""  # for the header
    representation = Representation  # of secrets, in an engine that writes steps

    def __init__(self) -> None:
        self.routines = LocalRoutines()
        self.local_entries: list[EntryPoint] = []  # that its `interface` calls, and does not offer

    def interface(self, entry_points: Sequence[EntryPoint]) -> list[EntryPoint]:
        """The functions of a mode, as this protection offers them."""
        return list(entry_points)

    def kernels(self, primitive: Primitive, unrolling: Unrolling | None) -> Kernels | None:
        """Supply its own shapes of the rounds, rolled as asked, if the planner's will not do."""
        return None

    def define(
        self,
        entry: EntryPoint,
        setting: Setting,
        engine: Engine,
        others: Mapping[str, EntryPoint],
    ) -> Definition:
        """Make one function. `others` are those that it may call."""
        program = Program(setting, entry.signature)
        entry.write(program, engine)
        return program.finish()

    def link(
        self, definition: Definition, engine: Engine, definition_of: Callable[[str], Definition]
    ) -> Definition:
        """Give a function its last form. It may take in the routines that it calls."""
        return definition

    def secrecy(self, definition: Definition) -> Secrecy | None:
        """Tell what the back end must do for the secrets of a function, whoever wrote it."""
        return None
