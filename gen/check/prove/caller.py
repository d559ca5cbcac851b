"""Cases of a proof. Each is written once, and runs both on unknowns and in the emulator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...abi.module import STATUS_OK, Module
from ...abi.signatures import Role, Signature
from ...simulation.image import Span
from ...symbolic.terms import InputKind, Symbolic, SymbolicBytes, WordTerm, remembered, unknown
from ..hanging import InstructionLimits

_GAP = 16
_PAGE = 256
_limits = remembered(InstructionLimits)


@dataclass(frozen=True, eq=False)
class Passed:
    """A buffer, `offset` bytes from an aligned address. One may be passed in two roles."""

    contents: SymbolicBytes
    offset: int = 0
    is_written: bool = False


CallArguments = Mapping[Role, Symbolic | Passed]
BufferContents = Mapping[Role, SymbolicBytes]


class CaseCaller(ABC):
    """Makes the calls of one case. All their buffers lie `skew` bytes further into a page."""

    def __init__(self, module: Module, skew: int) -> None:
        self.module, self.skew = module, skew
        self.calls = 0  # each call has random bytes and junk of its own, named by this count
        self.prefers_shares = True  # to the plain key, where a setter takes either
        self.refresher: Signature | None = None  # to run between the setter and the function

    @property
    def call_name(self) -> str:
        return f"call {self.calls}"

    def instruction_limit(self, function: Signature, arguments: CallArguments) -> int:
        given = {arguments[role] for role in function.roles if role is not Role.KEYS}
        length = sum(len(each.contents) for each in given if isinstance(each, Passed))
        return _limits(self.module).of(function, length)

    def unknown(self, name: str, size: int, secrecy: InputKind = InputKind.SECRET) -> SymbolicBytes:
        return tuple(self.value_of(unknown(name, at, 8, secrecy)) for at in range(size))

    def room(self, name: str, size: int, offset: int = 0) -> Passed:
        """A buffer for a result, which holds anything at first."""
        return Passed(self.unknown(f"old {name}", size, InputKind.NOISE), offset, is_written=True)

    def suppose(self, bit: Symbolic, value: int) -> Symbolic:
        """Let the later calls matter only where `bit` has that value. Gives the bit to go on with.

        Another case must take the other value. A run on known inputs just follows its own.
        """
        return bit

    @abstractmethod
    def value_of(self, term: WordTerm) -> Symbolic:
        """An unknown, or the value that this run gives it."""

    @abstractmethod
    def describe(self, values: Iterable[Symbolic]) -> None:
        """Announce what the description gives. The search needs it before the first call."""

    @abstractmethod
    def call(
        self,
        function: Signature,
        arguments: CallArguments,
        wanted: BufferContents | None = None,
        status: Symbolic = STATUS_OK,
    ) -> BufferContents:
        """Check that a call leaves what is `wanted`. Gives what it leaves in written buffers."""

    @abstractmethod
    def expect(self, found: SymbolicBytes, wanted: SymbolicBytes, what: str) -> None:
        """Check something that was computed from what calls have left."""

    def places(
        self, function: Signature, arguments: CallArguments, start: int
    ) -> dict[Passed, Span]:
        """Where the function's buffers lie, from `start` on. The message comes last."""
        roles = sorted(function.roles, key=lambda role: role in (Role.IN, Role.OUT))
        spans, free = {}, start + -start % _PAGE
        for buffer in dict.fromkeys(arguments[role] for role in roles):
            if isinstance(buffer, Passed):
                free += 2 * _GAP - free % _GAP + buffer.offset
                spans[buffer] = Span(free + self.skew, len(buffer.contents))
                free += len(buffer.contents)
        return spans


class ProofCase(NamedTuple):
    """Calls whose lengths and addresses are known, and whose key and data are not."""

    text: str
    run: Callable[[CaseCaller], object]
    skew: int = 0


class Claim(NamedTuple):
    """What is to be proved of one function. Cases that share most of their work are neighbours."""

    function: str
    covers: Sequence[str]  # in words, for the report
    cases: Sequence[ProofCase]
    readers: Sequence[
        str
    ] = ()  # of a structure that it fills, through which alone it has a meaning
