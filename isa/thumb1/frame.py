"""Spells a frame: the saving of registers, and sums with the stack pointer of any size."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..thumb.instructions import LR, PC, REGISTER_NAMES, RETURN
from ..thumb.writer import listed, padding
from .instructions import MAX_STACK_OFFSET

FAR = 12  # it holds a low register's value while that one holds a long offset
_LONGEST_MOVE = 508  # of the stack pointer, by one instruction
_MOST_MOVES = 4  # more take longer than a literal
_LAST_OFFSET = 124  # of a word, from a low register
_FREE_AT_RETURN = (1, 2, 3)


class SavedFrame(NamedTuple):
    """From the top down: the low registers with lr, the high ones, and then `size` bytes."""

    low: Sequence[int]
    high: Sequence[int]
    size: int

    @property
    def stack_bytes(self) -> int:
        return self.size + 4 * (len(self.low) + len(self.high))

    def prologue(self) -> Iterator[str]:
        """PUSH names no high register, so they go through those that it has saved."""
        depth = 0
        groups = [self.low, *(each[::-1] for each in _batches(self.high[::-1], len(self.low)))]
        for group in filter(None, groups):
            through = self.low[: len(group)]
            yield from _moves(through, group)
            yield f"push {listed(through)}"
            depth += 4 * len(group)
            yield f".cfi_def_cfa_offset {depth}"
            yield from (f".cfi_offset {r}, {4 * at - depth}" for at, r in enumerate(group))
        yield from _move_stack(-self.size, depth)

    def epilogue(self) -> Iterator[str]:
        yield from _move_stack(self.size, self.stack_bytes)
        depth, free = self.stack_bytes - self.size, [*_FREE_AT_RETURN, *self.low[:-1]]
        for group in _batches(self.high, len(free)):
            yield f"pop {listed(free[: len(group)])}"
            depth -= 4 * len(group)
            yield f".cfi_def_cfa_offset {depth}"
            yield from (f".cfi_register {r}, {to}" for r, to in zip(group, free, strict=False))
            yield from _moves(group, free)
            yield from (f".cfi_restore {register}" for register in group)
        yield f"pop {listed([*self.low[:-1], PC])}" if LR in self.low else RETURN.syntax

    def unwinding(self) -> list[str]:
        saves = [f".save {listed(group)}" for group in (self.low, self.high) if group]
        return [*saves, *padding(self.size)]


def _batches(registers: Sequence[int], most: int) -> list[Sequence[int]]:
    return [registers[at : at + most] for at in range(0, len(registers), max(most, 1))]


def _moves(destinations: Iterable[int], sources: Iterable[int]) -> Iterator[str]:
    for to, source in zip(destinations, sources, strict=False):
        if to != source:
            yield f"mov {REGISTER_NAMES[to]}, {REGISTER_NAMES[source]}"


def _move_stack(amount: int, depth: int) -> Iterator[str]:
    """Adds to the stack pointer, which starts `depth` below the caller's."""
    if abs(amount) > _MOST_MOVES * _LONGEST_MOVE:
        far = REGISTER_NAMES[FAR]
        yield from (f"mov {far}, r3", f"ldr r3, ={amount}", "add sp, r3")
        yield from (f".cfi_def_cfa_offset {depth - amount}", f"mov r3, {far}")
        return
    for done, step in itertools.pairwise([*range(0, abs(amount), _LONGEST_MOVE), abs(amount)]):
        yield f"{'add' if amount > 0 else 'sub'} sp, #{step - done}"
        yield f".cfi_def_cfa_offset {depth - step if amount > 0 else depth + step}"


def stack_address(to: str, offset: int) -> list[str]:
    """The stack pointer plus a multiple of four. No flag changes."""
    if offset <= MAX_STACK_OFFSET:
        return [f"add {to}, sp, #{offset}"]
    return [f"ldr {to}, ={offset}", f"add {to}, sp"]


def stack_access(stores: bool, register: int, offset: int, unused: int | None = None) -> list[str]:
    """Loads or stores a word at any offset. A far store borrows a register, if none is `unused`."""
    verb, data = "str" if stores else "ldr", REGISTER_NAMES[register]
    if offset <= MAX_STACK_OFFSET:
        return [f"{verb} {data}, [sp, #{offset}]"]
    borrows = stores and unused is None
    lender = int(not register) if stores else register  # r0 and r1 are never reserved
    base = REGISTER_NAMES[lender if unused is None else unused]
    rest = offset - MAX_STACK_OFFSET
    rest = rest if rest <= _LAST_OFFSET else offset % (_LAST_OFFSET + 4)  # so literals are shared
    lines = [*stack_address(base, offset - rest), f"{verb} {data}, [{base}, #{rest}]"]
    far = REGISTER_NAMES[FAR]
    return [f"mov {far}, {base}", *lines, f"mov {base}, {far}"] if borrows else lines
