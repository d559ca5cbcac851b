"""All that the prover knows of a processor. An instruction set implements it in `isa/`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..simulation.image import Image, Span
from .state import MemoryLayout, SymbolicState
from .terms import Symbolic, join, split


class Jump(NamedTuple):
    """Go to `target` if the bit `condition` is set."""

    target: Symbolic
    condition: Symbolic = 1


StateChange = Callable[[SymbolicState], Jump | None]


class Meaning(NamedTuple):
    """One decoded instruction. Cycles matter only where a secret may pick between two paths."""

    size: int
    text: str
    effect: StateChange
    cycles: int = 1
    cycles_if_taken: int = 1


class Given(NamedTuple):
    """An argument of a C function."""

    value: Symbolic
    size: int  # in bytes


class SymbolicCore(ABC):
    """What instructions mean, and how a function is called. It shares nothing with the compiler."""

    registers: Mapping[str, int]  # the bits of each name in the state, flags included
    preserved: Mapping[str, int]  # so many low bits of each must be restored
    scratch: Sequence[str]  # what the user's generator may change
    stack: str
    stack_alignment: int
    ram = Span(0x400_0000, 0x100_0000)  # for buffers from its start, and the stack from its end
    data_space = 0  # where the image has the address 0 of loads and stores
    stack_slack = 0  # the bytes from the stack pointer up to the last one pushed
    code_bit = 0  # set in the value of every function's symbol

    @abstractmethod
    def decode(self, code: bytes, address: int) -> Meaning:
        """The instruction at the start of `code`. Raises Unmodelled if it has no meaning here."""

    @abstractmethod
    def enter(self, state: SymbolicState, arguments: Sequence[Given], back: int) -> None:
        """Pass the arguments, and the address to return to, from the top of the stack down."""

    @abstractmethod
    def result(self, state: SymbolicState) -> Symbolic:
        """The uint32_t that a function has returned."""

    @abstractmethod
    def generator_arguments(self, state: SymbolicState) -> tuple[Symbolic, Symbolic]:
        """A buffer and its length, at the first instruction of the function that takes them."""

    def decoder(self, image: Image) -> Callable[[bytes, int], Meaning]:
        """`decode`, for a processor on which the code alone does not say where a jump goes."""
        return self.decode

    def stack_after_return(self, state: SymbolicState) -> Symbolic:
        """Where the stack pointer must end, from the state that `enter` left."""
        return state[self.stack]

    def may_interrupt(self, state: SymbolicState, address: int) -> bool:
        """Whether an interrupt may come before the instruction at `address`."""
        return True

    def new_state(self, layout: MemoryLayout) -> SymbolicState:
        return SymbolicState(layout, self.registers, self.stack, self.data_space + self.stack_slack)


class LinkRegisterCore(SymbolicCore):
    """Takes arguments in whole registers and then on the stack, and returns through a register."""

    arguments: Sequence[str]  # the first also takes the result
    link: str

    def enter(self, state: SymbolicState, arguments: Sequence[Given], back: int) -> None:
        size = self.registers[self.link] // 8
        # No ABI here says what lies above an argument that is narrower than its register.
        words = [
            value if own == size else join(8 * own, value, state.noise(8 * (size - own)))
            for value, own in arguments
        ]
        state.update(zip(self.arguments, words, strict=False))
        stacked = [byte for word in words[len(self.arguments) :] for byte in split(word, 8, size)]
        top = state.layout.stack.end - len(stacked)
        top -= (top - self.stack_alignment) % (2 * self.stack_alignment)  # and no better aligned
        state.place_stack(top, stacked)
        state[self.link] = back | self.code_bit

    def result(self, state: SymbolicState) -> Symbolic:
        return split(state[self.arguments[0]], 32, 1)[0]

    def generator_arguments(self, state: SymbolicState) -> tuple[Symbolic, Symbolic]:
        return state[self.arguments[0]], state[self.arguments[1]]


class Provable(ABC):
    """A platform whose assembly can be proved."""

    @abstractmethod
    def symbolic_core(self) -> SymbolicCore: ...
