"""The local routines that an engine or a protection offers to a module's functions."""

from collections.abc import Callable, Collection

from ..abi.signatures import Signature
from .program import Definition, Operand, Program


class LocalRoutines(dict[str, Callable[[], Definition]]):
    """Makers of local routines, by name. One runs only if the module turns out to call it."""

    def __init__(self, after_rounds: Collection[Signature] = ()) -> None:
        super().__init__()
        self.after_rounds = after_rounds  # those that handle the results of the rounds

    def call(
        self,
        caller: Program,
        signature: Signature,
        body: Callable[[Program], None],
        *arguments: Operand,
    ) -> None:
        """Call the routine that `body` writes. The first body given for a name is the one used."""

        def define() -> Definition:
            routine = Program(caller.setting, signature)
            body(routine)
            return routine.finish()._replace(follows_rounds=signature in self.after_rounds)

        self.setdefault(signature.name, define)
        caller.call(signature.name, *arguments)
