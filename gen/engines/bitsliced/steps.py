"""A kernel as passes over arrays of slices. Slice j holds bit j of a word, in each lane."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from ...ir.nodes import Node, Region

LANES = 32
SLICE_BYTES = 4


@dataclass(eq=False)
class Array:
    bits: int
    plain_at: int | None = None  # if unshared and in the caller's work area: its first slice there
    masked: bool = False  # by masks of its own, which differ between lanes
    place: int = -1  # otherwise, which of the frame's arrays it is


class Gate(Enum):
    READ = auto()  # slice j + offset of an array
    SCALAR = auto()  # bit j of a word that all blocks share
    WANTED = auto()  # the lanes in which the caller asked for byte offset + j / 8 of the output
    TURN = auto()  # its operand, with the lanes rotated right by `offset`
    XOR = auto()
    AND = auto()
    ADD = auto()  # the result keeps the first operand's mask
    SUB = auto()


@dataclass(eq=False)
class Term:
    """A value at slice j."""

    gate: Gate
    operands: tuple[Term, ...] = ()
    array: Array | None = None
    offset: int = 0
    word: Node | None = None  # of a SCALAR
    is_key: bool = False  # the word is a load, from memory that holds it in shares
    refreshed: bool = False  # fresh randomness is XORed into both of its shares

    def walk(self) -> list[Term]:
        """Each term once, after its operands."""
        return list(dict.fromkeys([*(t for each in self.operands for t in each.walk()), self]))

    @property
    def is_public(self) -> bool:
        return self.gate in (Gate.SCALAR, Gate.WANTED) and not self.is_key

    @property
    def is_gadget(self) -> bool:
        """Whether its gates mix the shares of its operands."""
        is_product = self.gate is Gate.AND and not self.operands[1].is_public
        return is_product or self.gate in (Gate.ADD, Gate.SUB)

    @property
    def is_masked(self) -> bool:
        return any(t.refreshed or t.is_gadget or (t.array and t.array.masked) for t in self.walk())


@dataclass(eq=False)
class Step:
    """One loop over `span`. It fills arrays, or gathers one lane into a word to `store`."""

    span: range
    outputs: list[tuple[Array, Term]] = field(default_factory=list)
    store: tuple[Node, Term] | None = None
    label: str = ""
    mark: str = ""
    entangled: bool = False  # the masks of the arrays that it reads are not independent

    @property
    def terms(self) -> list[Term]:
        roots = [term for _, term in self.outputs] + ([self.store[1]] if self.store else [])
        return list(dict.fromkeys(term for root in roots for term in root.walk()))

    @property
    def reads(self) -> list[Array]:
        return list(dict.fromkeys(term.array for term in self.terms if term.array))


class Carried(NamedTuple):
    init: Array
    param: Array
    following: Array


@dataclass(eq=False)
class Loop:
    """Rolled rounds. Its results are its params."""

    region: Region
    public: list[int]  # the positions of the region's params that are plain scalars
    carried: list[Carried] = field(default_factory=list)
    body: list[Item] = field(default_factory=list)
    entry: list[Step] = field(default_factory=list)  # copies that put each array in its place
    edge: list[Step] = field(default_factory=list)


Item = Step | Loop | Node  # a Node is scalar work on public values


def all_steps(items: Sequence[Item]) -> Iterator[Step]:
    for item in items:
        if isinstance(item, Loop):
            yield from (*item.entry, *all_steps(item.body), *item.edge)
        elif isinstance(item, Step):
            yield item


def read(array: Array, offset: int = 0) -> Term:
    return Term(Gate.READ, array=array, offset=offset % array.bits)
