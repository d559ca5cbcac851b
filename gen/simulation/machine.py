"""All that the checks know of a processor. An instruction set implements it in `isa/`."""

import copy
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from .image import Image, Span


class Violation(Exception):
    """Generated code broke a promise. Whoever catches this adds which code, and on what input."""


class Argument(NamedTuple):
    value: int
    size: int  # in bytes


class Generator(NamedTuple):
    """The user's `P_random`. The image holds only its return; the machine does its work."""

    symbol: str
    draw: Callable[[int], bytes]


@dataclass(frozen=True, kw_only=True)
class Call:
    """A call, and what it may touch besides its stack and the image's tables."""

    symbol: str
    arguments: Sequence[Argument]
    readable: Sequence[Span]
    writable: Sequence[Span]  # and readable
    instruction_limit: int
    traced: bool = False
    watches_stack: bool = True  # if not, only a traced call's use of the stack is checked
    generator: Generator | None = None
    same_junk: bool = False  # as every other call that asks for this
    stack_skew: int | None = None  # where pages matter: the stack ends so far below one's end


@dataclass
class Run:
    """What a call did. The fields from `path` on are filled only if it was traced."""

    result: int = 0
    stack_bytes: int = 0
    random_bytes: int = 0
    counted_cycles: int = 0  # for `Machine.cycles`, on a machine that counts as it goes
    path: list[Span] = field(default_factory=list)  # stretches of code, in the order they ran
    addresses: list[int] = field(default_factory=list)  # of every load and store
    dead_stack: bytes = b""  # what it left in the stack that it used, from the top down
    scratch: dict[str, int] = field(
        default_factory=dict
    )  # what it left in such registers and flags


class Junk:
    """What registers and stack hold before a call."""

    def __init__(self) -> None:
        self._seeds = random.Random(0)
        self.renew(same=False)

    def renew(self, *, same: bool) -> None:
        self._seed = 0 if same else self._seeds.getrandbits(64)
        self.registers = random.Random(self._seed)

    def stack(self, size: int) -> bytes:
        """Junk for the stack. A larger size only adds bytes at the bottom."""
        return random.Random(self._seed + 1).randbytes(size + 4)[:size][::-1]


class Machine(ABC):
    """A processor with an image loaded."""

    heap: Span  # where the caller may put buffers

    @abstractmethod
    def write(self, address: int, data: bytes) -> None: ...

    @abstractmethod
    def read(self, span: Span) -> bytes: ...

    @abstractmethod
    def call(self, call: Call) -> Run:
        """Run a function, from junk in its stack and in every register but its arguments.

        Raises Violation if it crashes, hangs, breaks the ABI or strays from its buffers.
        """

    @abstractmethod
    def cycles(self, run: Run) -> int:
        """A traced call's cost in the platform's unit, from first instruction through return."""

    def estimates(self, run: Run) -> dict[str, int]:
        """A traced call's cycles on some cores, by name, where the unit is instructions."""
        return {}


class Platform(ABC):
    """A core, and how to build for it."""

    name: str
    clang_flags: tuple[str, ...]
    code_start: int
    pointer_bytes: int
    alignment: int  # no instruction asks for more, so buffers are tried at each offset below it
    page_bytes: int = 1  # where a pointer takes two registers, buffers are tried across pages
    unit: str = "cycles"  # or "instructions"
    cycle_basis: str  # "modelled" or "exact"
    allows_balanced_branches: bool = False  # a secret may pick between paths of equal cost
    traps_misaligned: bool = False  # even the accesses that the core could make

    def trapping_misaligned(self) -> Self:
        """The same core, set to trap every misaligned access."""
        strict = copy.copy(self)
        strict.traps_misaligned = True
        return strict

    def origin(self, section: str) -> int:
        """The lowest address for the section of that name."""
        return self.code_start

    def takes_ram(self, section: str) -> bool:
        return False

    @abstractmethod
    def boot(self, image: Image, *, from_c: bool) -> Machine:
        """Load `image`. Unless a C compiler made it, hold its instructions to our own rules."""
