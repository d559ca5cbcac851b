"""The contract of a mode: C functions, each written once against any engine."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..abi.signatures import Signature
from ..describe.trace import Traced
from .engine import Engine
from .program import Program
from .routines import LocalRoutines


@dataclass(frozen=True)
class EntryPoint:
    """One function of a mode.

    A function of a message must give the same result if the message is cut at any whole blocks,
    and each piece is passed in turn with the state that the last one left. A protection relies
    on that. So a limit on the whole message is tested apart, in `admit`.
    """

    signature: Signature
    body: Callable[[Program, Engine], None]
    # It may refuse the call, by setting `program.result` and emptying the message.
    admit: Callable[[Program], None] | None = None
    # It leaves the counter block as the call would have, when a protection gives up on the call.
    abandon: Callable[[Program], None] | None = None
    needs: tuple[str, ...] = ()  # what else a caller must call, besides a key setter

    def write(self, program: Program, engine: Engine) -> None:
        if self.admit:
            self.admit(program)
        self.body(program, engine)


@dataclass(frozen=True, kw_only=True)
class Mode:
    """A set of functions that one file exports."""

    name: str  # for --mode; empty for a cipher's own interface
    summary: str
    kind: str  # of the ciphers that it suits
    entry_points: tuple[EntryPoint, ...]
    self_tests: tuple[tuple[str, ...], ...]  # of each group, the first that the file holds is run
    cautions: tuple[str, ...]  # for the header
    state_bytes: Callable[[Traced, int], int] = lambda cipher, parts: 0  # given the shares
    local_entries: tuple[EntryPoint, ...] = ()  # of other modes, which its own functions may call
    state_alignment: int = 1
    fixed_lengths: Mapping[str, int] | None = None  # of nonce and tag, where no setter takes them
    routines: LocalRoutines = field(default_factory=LocalRoutines)
    # In place of `self_tests`. It is given the file's functions, and its key structure's size.
    selftest: Callable[[Program, Mapping[str, Signature], int], None] | None = None
