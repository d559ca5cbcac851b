"""Runs one function of an image on terms, and holds it to the ABI."""

import copy
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

from ..simulation.image import Image
from .core import Given, Jump, Meaning, SymbolicCore
from .state import SymbolicState
from .stops import Breach, Exposed, Steered, Stop
from .stretches import StretchEnd, Stretches
from .terms import InputKind, Symbolic, WordTerm, field, is_zero, select, unknown, xor

_BACK = 0x54  # the address to return to, which lies before any code
_LONGEST_INSTRUCTION = 18  # with the four that it may skip
_LONGEST_DETOUR = 16  # instructions on one side of a balanced branch
_LONGEST_STRETCH = 200  # so that the middle of unrolled code depends on no pointer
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
        self._stretches = Stretches(self._run_straight)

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
            if state.decided(change) != 0:
                raise Exposed(f"does not restore {name}", xor(is_zero(change), 1))
        return Returned(core.result(state), state.top - state.lowest)

    def altered(self, alter: Callable[[Meaning], Meaning]) -> Self:
        """One that runs what `alter` makes of each instruction."""
        other = copy.copy(self)
        other._decode, other._meanings = lambda *place: alter(self._decode(*place)), {}
        other._stretches = Stretches(other._run_straight)
        return other

    def _entry(self, symbol: str) -> int:
        return self._image.symbols[symbol].value & ~self._core.code_bit

    def _run(self, state: SymbolicState, address: int, most_steps: int) -> None:
        stack, steps, next_tick = self._core.stack, 0, 0
        while address != _BACK:
            if steps >= next_tick:
                if steps >= most_steps:
                    raise Breach(f"does not return: it loops at {self._image.describe(address)}")
                self._tick()
                next_tick = min(steps + _STEPS_A_TICK, most_steps)
            if state[stack] == state.deepest_pointer:
                last, jump, count = self._stretches.run(state, address)
            else:  # any instruction may let interrupts in again
                last, jump, count = self._run_straight(state, address, 1)
            steps += count
            try:
                if jump is None:
                    address = last + self._meanings[last].size
                else:
                    address = self._follow(state, last, jump)
                if state[stack] != state.deepest_pointer:
                    state.follow_stack(self._core.may_interrupt(state, address))
            except Stop as stop:
                stop.where = stop.where or self._quote(last)
                raise

    def _run_straight(
        self, state: SymbolicState, address: int, most_steps: int = _LONGEST_STRETCH
    ) -> StretchEnd:
        """Up to a jump, or to a move of the stack pointer."""
        meanings, stack = self._meanings, self._core.stack
        pointer, steps = state[stack], 0
        try:
            while True:
                size, _, effect, _, _ = meanings.get(address) or self._meaning(address)
                jump = effect(state)
                steps += 1
                if jump or steps == most_steps or state[stack] != pointer:
                    return StretchEnd(address, jump, steps)
                address += size
        except Stop as stop:
            stop.where = stop.where or self._quote(address)
            raise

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
            if states[side][self._core.stack] != state[self._core.stack]:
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
            at = address - section.start
            is_inside = section.is_code and 0 <= at < len(section.data)
            if is_inside and not any(pool.holds(address) for pool in section.pools):
                return section.data[at : at + _LONGEST_INSTRUCTION]
        raise Breach("is not code, and the function runs into it")

    def _quote(self, address: int) -> str:
        place, meaning = self._image.describe(address), self._meanings.get(address)
        return f"`{meaning.text}` at {place}" if meaning else place


def random_bytes(call: str, era: int, size: int) -> tuple[WordTerm, ...]:
    """What the generator gives, when a call has already asked it `era` times."""
    return tuple(unknown(f"{call} random {era}", at, 8, InputKind.RANDOM) for at in range(size))
