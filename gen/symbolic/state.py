"""Registers and memory that hold terms, with a check on every access."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from ..simulation.image import Image, Span
from .constants import ImageConstants
from .stops import Breach, Steered
from .terms import InputKind, Symbolic, WordTerm, join, split, unknown

StateKey = str | int
"""A register's name, or a byte's address."""

_NO_CONSTANTS = ImageConstants(Image({}, {}), ())


@dataclass(frozen=True, kw_only=True)
class MemoryLayout:
    """What a call may touch."""

    constants: ImageConstants
    stack: Span
    readable: frozenset[int]  # the addresses in the caller's buffers
    writable: frozenset[int]
    traps_misaligned: bool
    decide: Callable[[WordTerm], int | None]  # the term's value, if it is shown to have only one
    noise_name: str  # calls that follow each other need different unknowns


class SymbolicState(dict[StateKey, Symbolic]):
    """Whatever has not been written yet is an unknown of its own."""

    def __init__(
        self, layout: MemoryLayout, registers: Mapping[str, int], stack: str, stack_bias: int
    ) -> None:
        self.layout, self._registers = layout, registers
        self._stack, self._stack_bias = stack, stack_bias
        self.floor, self.ceiling = layout.stack.start, layout.stack.end
        self.top = self.lowest = layout.stack.end  # of the stack, at the call and ever since
        self.era = self._noises = 0  # the era moves on when the generator overwrites scratch space
        self.deepest_pointer = self._rises = 0  # the former since an interrupt could last come

    def __missing__(self, location: StateKey) -> Symbolic:
        name = f"{self.layout.noise_name} {self.era} {location}"
        bits, at = (self._registers[location], 0) if isinstance(location, str) else (8, self._rises)
        return self.setdefault(location, unknown(name, at, bits, InputKind.NOISE))

    def noise(self, bits: int) -> WordTerm:
        self._noises += 1
        return unknown(self.layout.noise_name, self._noises, bits, InputKind.NOISE)

    def twin(self) -> Self:
        """A copy in which to try one side of a secret branch. It may touch no memory."""
        other = type(self).__new__(type(self))
        other.update((name, self[name]) for name in self._registers)
        vars(other).update(vars(self))
        other.layout = replace(
            self.layout, constants=_NO_CONSTANTS, readable=frozenset(), writable=frozenset()
        )
        other.ceiling = other.floor
        return other

    def place_stack(self, top: int, above: Sequence[Symbolic]) -> None:
        """Start the stack at `top`. The function may use the bytes `above` it too."""
        self.update(enumerate(above, top))
        self.top = self.lowest = top
        self.ceiling = top + len(above)
        self[self._stack] = self.deepest_pointer = top - self._stack_bias

    @property
    def stack_start(self) -> int:
        """The lowest address that an interrupt would leave alone."""
        return self.known(self[self._stack], "moves the stack") + self._stack_bias

    def decided(self, value: Symbolic) -> int | None:
        """Its value, if it is shown to have only one."""
        return value if isinstance(value, int) else self.layout.decide(value)

    def known(self, value: Symbolic, what: str) -> int:
        """The one value of something that no secret may affect. `what` the instruction does."""
        if isinstance(value, int):
            return value
        if (only := self.decided(value)) is None:
            raise Steered(f"{what} by a secret", value)
        return only

    def load(
        self, address: Symbolic, size: int, alignment: int = 1, *, element: int = 0, space: int = 0
    ) -> Symbolic:
        """A little-endian number, from an address in the image's `space`.

        It always needs the `alignment`. Where misalignment traps it needs that of its `element`s,
        which are by default the whole.
        """
        layout = self.layout
        if layout.traps_misaligned:
            alignment = max(alignment, element or size)
        if not isinstance(address, int):
            found = layout.constants.indexed(address, size, alignment, space)
            if found is None and self.decided(address) is None:
                found = layout.constants.publicly_indexed(address, size, alignment, space)
            if found is not None:
                return found
            address = self.known(address, "reads outside a declared table at an address chosen")
        address += space
        if address % alignment:
            raise Breach("is misaligned")
        addresses = range(address, address + size)
        if not self.may_access(addresses, False):
            if (constant := layout.constants.read(address, size)) is None:
                raise Breach("reads outside its buffers")
            return constant
        return self[address] if size == 1 else join(8, *map(self.__getitem__, addresses))

    def store(
        self,
        address: Symbolic,
        size: int,
        value: Symbolic,
        alignment: int = 1,
        *,
        element: int = 0,
        space: int = 0,
    ) -> None:
        """Write the low `size` bytes of `value`. The rest is as for `load`."""
        if self.layout.traps_misaligned:
            alignment = max(alignment, element or size)
        address = self.known(address, "writes to an address chosen") + space
        if address % alignment:
            raise Breach("is misaligned")
        self.write(address, split(value, 8, size))

    def write(self, address: int, data: Sequence[Symbolic]) -> None:
        addresses = range(address, address + len(data))
        if not self.may_access(addresses, True):
            raise Breach("writes outside the buffers that it may write")
        self.update(zip(addresses, data, strict=True))

    def overwrite(self, registers: Iterable[str]) -> None:
        """Lose these registers and the dead part of the stack, as a call of foreign code may."""
        self.era += 1
        for location in (*registers, *range(self.lowest, self.stack_start)):
            self.pop(location, None)

    def follow_stack(self, may_interrupt: bool) -> None:
        """Lose the bytes that the stack pointer has risen past, once an interrupt may come."""
        start, deepest = self.stack_start, self.deepest_pointer + self._stack_bias
        if may_interrupt and deepest < start:
            self._rises += 1
            for address in range(max(deepest, self.lowest), min(start, self.ceiling)):
                self.pop(address, None)
        if may_interrupt or start < deepest:
            self.deepest_pointer = start - self._stack_bias

    def may_access(self, addresses: range, is_store: bool) -> bool:
        """Whether they lie in the stack, or in buffers that allow it."""
        if addresses.start < self.floor or addresses.stop > self.ceiling:
            return (self.layout.writable if is_store else self.layout.readable).issuperset(
                addresses
            )
        if addresses.start < (start := self.stack_start):
            raise Breach("reaches below the stack pointer")
        if start < self.lowest:
            self.lowest = start
        return True
