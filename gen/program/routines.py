"""The local routines that an engine or a protection offers to a module's functions."""

from collections.abc import Callable, Collection
from typing import Protocol

from ..abi.signatures import Signature
from ..ir.nodes import U32, VOID, Node
from .program import Definition, Operand, Program, Setting

RELEASE = "release"
"""What a mode calls to write output, if a protection vets it. It takes to, source and count."""


class HasSetting(Protocol):
    setting: Setting


class LocalRoutines(dict[str, Callable[[], Definition]]):
    """Makers of local routines, by name. One runs only if the module turns out to call it."""

    def __init__(
        self, after_rounds: Collection[Signature] = (), owner: HasSetting | None = None
    ) -> None:
        super().__init__()
        self.owner = owner  # whose setting they have, if not that of their first caller
        self.after_rounds = after_rounds  # those that handle the results of the rounds

    def call(
        self,
        caller: Program,
        signature: Signature,
        body: Callable[[Program], None],
        *arguments: Operand,
    ) -> Node:
        """Call the routine that `body` writes. The first body given for a name is the one used.

        If it has a result, that is a size or a status.
        """

        def define() -> Definition:
            routine = Program((self.owner or caller).setting, signature)
            body(routine)
            return routine.finish()._replace(follows_rounds=signature in self.after_rounds)

        self.setdefault(signature.name, define)
        result = {"void": VOID, "size_t": caller.setting.size, "uint32_t": U32}[signature.result]
        return caller.call(signature.name, *arguments, result=result)
