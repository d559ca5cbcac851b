"""Runs one function of an image on terms, and holds it to the ABI."""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from ..simulation.image import Image
from .core import Given, Jump, Meaning, SymbolicCore
from .state import SymbolicState
from .stops import Breach, Exposed, Steered, Stop
from .terms import Secrecy, Symbolic, Term, field, is_zero, select, unknown, xor

_BACK = 0x54  # the address to return to, which lies before any code
_LONGEST_INSTRUCTION = 18  # with the four that it may skip
_LONGEST_DETOUR = 16  # instructions on one side of a balanced branch
_STEPS_A_TICK = 50_000


class Returned(NamedTuple):
    result: Symbolic
    stack_bytes: int


class Executor:
    """`tick` is called now and then, and may raise to end a run that is too long."""

    def __init__(
        self,
        image: Image,
        core: SymbolicCore,
        generator: str | None,
        allows_balanced_branches: bool,
        tick: Callable[[], None],
    ) -> None:
        self._image, self._core, self._tick = image, core, tick
        self._allows_balanced_branches = allows_balanced_branches
        self._generator = self._entry(generator) if generator else None
        self._decode = core.decoder(image)
        self._meanings: dict[int, Meaning] = {}

    def call(
        self, state: SymbolicState, symbol: str, arguments: Sequence[Given], most_steps: int
    ) -> Returned:
        core = self._core
        core.enter(state, arguments, _BACK)
        kept = {name: field(state[name], 0, bits) for name, bits in core.preserved.items()}
        pointer = core.stack_after_return(state)
        self._run(state, self._entry(symbol), most_steps)
        if state.known(state[core.stack], "moves the stack") != pointer:
            raise Breach("does not restore the stack pointer")
        for name, bits in core.preserved.items():
            change = xor(kept[name], field(state[name], 0, bits))
            if change != 0 and (isinstance(change, int) or state.layout.decide(change) != 0):
                raise Exposed(f"does not restore {name}", xor(is_zero(change), 1))
        return Returned(core.result(state), state.top - state.lowest)

    def altered(self, alter: Callable[[Meaning], Meaning]) -> Self:
        """One that runs what `alter` makes of each instruction."""
        other = copy.copy(self)
        other._decode, other._meanings = lambda *place: alter(self._decode(*place)), {}
        return other

    def _entry(self, symbol: str) -> int:
        return self._image.symbols[symbol].value & ~self._core.code_bit

    def _run(self, state: SymbolicState, address: int, most_steps: int) -> None:
        meanings = self._meanings
        try:
            for done in range(0, most_steps, _STEPS_A_TICK):
                self._tick()
                for _ in range(min(_STEPS_A_TICK, most_steps - done)):
                    size, _, effect, _, _ = meanings.get(address) or self._meaning(address)
                    if (jump := effect(state)) is None:
                        address += size
                    elif (address := self._follow(state, address, jump)) == _BACK:
                        return
        except Stop as stop:
            stop.where = stop.where or self._quote(address)
            raise
        raise Breach(f"does not return: it loops at {self._image.describe(address)}")

    def _follow(self, state: SymbolicState, address: int, jump: Jump) -> int:
        """Where the instruction at `address` goes."""
        try:
            is_taken = state.known(jump.condition, "branches")
        except Steered:
            if self._allows_balanced_branches and (met := self._merge(state, address, jump)):
                return met
            raise
        if not is_taken:
            return address + self._meanings[address].size
        target = state.known(jump.target, "jumps to an address chosen")
        if target == self._generator:
            self._supply_random(state)
        return target

    def _merge(self, state: SymbolicState, address: int, jump: Jump) -> int | None:
        """Run both sides of a branch, if they soon meet after equal cycles. Gives the address."""
        meaning = self._meanings[address]
        states = state.twin(), state.twin()
        addresses = [address + meaning.size, state.known(jump.target, "jumps")]
        cycles = [meaning.cycles, meaning.cycles_if_taken]
        for _ in range(2 * _LONGEST_DETOUR):
            if addresses[0] == addresses[1]:
                break
            side = addresses.index(min(addresses))
            try:
                meaning = self._meaning(addresses[side])
                inner = meaning.effect(states[side]) or Jump(0, 0)
            except Breach:
                return None
            if not isinstance(inner.condition, int) or not isinstance(inner.target, int):
                return None
            addresses[side] = inner.target if inner.condition else addresses[side] + meaning.size
            cycles[side] += meaning.cycles_if_taken if inner.condition else meaning.cycles
        skipped, taken = states
        if addresses[0] != addresses[1] or cycles[0] != cycles[1]:
            return None
        if addresses[0] == self._generator:  # only `_follow` does the generator's work
            return None
        for name in self._core.registers:
            a, b = taken[name], skipped[name]
            state[name] = a if a is b else select(jump.condition, a, b)
        return addresses[0]

    def _supply_random(self, state: SymbolicState) -> None:
        """Do the work of the user's generator. The image holds only its return."""
        core = self._core
        start, size = (
            state.known(each, "asks for bytes") for each in core.generator_arguments(state)
        )
        if (state.stack_start - core.data_space) % core.stack_alignment:
            raise Breach("calls the generator on a misaligned stack")
        state.write(core.data_space + start, random_bytes(state.layout.noise_name, state.era, size))
        state.lowest = min(state.lowest, state.stack_start)
        state.overwrite(core.scratch)

    def _meaning(self, address: int) -> Meaning:
        if address not in self._meanings:
            self._meanings[address] = self._decode(self._code_at(address), address)
        return self._meanings[address]

    def _code_at(self, address: int) -> bytes:
        for section in self._image.sections.values():
            is_data = any(pool.holds(address) for pool in section.pools)
            if section.is_code and section.span.holds(address) and not is_data:
                return section.data[address - section.start :][:_LONGEST_INSTRUCTION]
        raise Breach("is not code, and the function runs into it")

    def _quote(self, address: int) -> str:
        place, meaning = self._image.describe(address), self._meanings.get(address)
        return f"`{meaning.text}` at {place}" if meaning else place


def random_bytes(call: str, era: int, size: int) -> tuple[Term, ...]:
    """What the generator gives, when a call has already asked it `era` times."""
    return tuple(unknown(f"{call} random {era}", at, 8, Secrecy.NOISE) for at in range(size))
