"""Accesses to buffers of any alignment: a test, and then whole words or else bytes."""

import itertools
from collections.abc import Iterator, Sequence
from functools import cache

from ...gen.backend.any_alignment import AnyAlignment
from ...gen.backend.machine import Placed
from ...gen.ir.nodes import U32
from ..thumb.instructions import REGISTER_NAMES
from . import instructions as t

_TEST_CYCLES = 3


@cache
def any_alignment(stores: bool, size: int, count: int) -> AnyAlignment:
    return AnyAlignment(
        f"{count} {t.Transfer(stores, size).mnemonic} at any alignment",
        accepts=lambda *offsets: all(t.is_byte(at + size) and not at % size for at in offsets),
        cycles=_TEST_CYCLES + 2 * count,
        pinned=True,
        early=True,
        stores=stores,
        size=size,
        for_offsets=lambda offsets: any_alignment(stores, size, len(offsets)),
    )


def spell_unaligned(placed: Placed, labels: Sequence[str], keeps_base: bool) -> Iterator[str]:
    """Without `keeps_base`, nothing reads the base afterwards, and it may be left anywhere."""
    form, (aligned, done) = placed.instr.form, labels
    assert isinstance(form, AnyAlignment)
    data = placed.uses[1:] if form.stores else placed.defs[:-1]
    words = sorted(zip(placed.instr.immediates, data, strict=True), key=lambda word: word[0])
    base, scratch = REGISTER_NAMES[placed.uses[0]], REGISTER_NAMES[placed.defs[-1]]
    group = _AccessGroup(t.Transfer(form.stores, form.size), words, base, keeps_base)
    yield f"lsls {scratch}, {base}, #{U32.bits - form.size // 2}"
    yield from (f"beq {aligned}", *group.as_bytes(scratch), f"b {done}")
    yield from (f"{aligned}:", *group.whole(), f"{done}:")


class _AccessGroup:
    """The two ways to move the words, each given by its offset and its register.

    The base moves where an offset would not reach, and comes back if it must be kept.
    """

    def __init__(
        self, transfer: t.Transfer, words: list[tuple[int, int]], base: str, keeps_base: bool
    ) -> None:
        self.transfer, self.words, self.base, self.keeps_base = transfer, words, base, keeps_base
        self.position = 0

    def move_base(self, to: int) -> Iterator[str]:
        distance, self.position = to - self.position, to
        if distance:
            yield f"{'adds' if distance > 0 else 'subs'} {self.base}, #{abs(distance)}"

    def finish(self) -> Iterator[str]:
        yield from self.move_base(0) if self.keeps_base else ()
        self.position = 0

    def access(self, transfer: t.Transfer, register: str, offset: int) -> Iterator[str]:
        if not transfer.reaches(offset - self.position):
            yield from self.move_base(offset)
        yield f"{transfer.mnemonic} {register}, [{self.base}, #{offset - self.position}]"

    def as_bytes(self, scratch: str) -> Iterator[str]:
        byte = self.transfer._replace(size=1)
        for offset, register in self.words:
            word = REGISTER_NAMES[register]
            yield from self.access(byte, word, offset)
            for at in range(1, self.transfer.size):
                if byte.stores:
                    yield f"lsrs {scratch}, {word}, #{8 * at}"
                yield from self.access(byte, scratch, offset + at)
                if not byte.stores:
                    yield from (f"lsls {scratch}, {scratch}, #{8 * at}", f"orrs {word}, {scratch}")
        yield from self.finish()

    def whole(self) -> list[str]:
        ways = [[*self.one_by_one()]]
        if self.transfer.size == U32.size:
            ways.append([*self.in_lists()])
        return min(ways, key=_cycles)

    def one_by_one(self) -> Iterator[str]:
        for offset, register in self.words:
            yield from self.access(self.transfer, REGISTER_NAMES[register], offset)
        yield from self.finish()

    def in_lists(self) -> Iterator[str]:
        """One LDM or STM for each run of neighbours whose registers rise."""
        runs = [self.words[:1]]
        for (offset, register), word in itertools.pairwise(self.words):
            if word[0] != offset + U32.size or word[1] <= register:
                runs.append([])
            runs[-1].append(word)
        for run in runs:
            yield from self.move_base(run[0][0])
            listed = ", ".join(REGISTER_NAMES[register] for _, register in run)
            yield f"{'stm' if self.transfer.stores else 'ldm'} {self.base}!, {{{listed}}}"
            self.position += U32.size * len(run)
        yield from self.finish()


def _cycles(lines: list[str]) -> int:
    """An instruction takes one, and another for each word that it moves."""
    moved = (line.count(",") if "{" in line else "[" in line for line in lines)
    return len(lines) + sum(moved)
