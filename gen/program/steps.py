"""The step IR: a function as loops over arrays of slices.

Slice j holds bit j of a word, in each lane. An engine plans the steps and writes them as IR, and a
representation may transform them in between.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from ..ir.nodes import Node, Region
from ..ir.taint import PUBLIC, SECRET, Taint

LANES = 32
SLICE_BYTES = 4


@dataclass(eq=False)
class Array:
    """The slices of one word."""

    bits: int
    work_at: int | None = None  # if it lies in the caller's work area, its first slice there
    taint: Taint = SECRET  # of what the caller puts there
    place: int = -1  # otherwise, which of the frame's arrays it is


class SliceOp(Enum):
    READ = auto()  # slice j + offset of an array
    SCALAR = auto()  # bit j of a word that is the same for all blocks
    ROTATE = auto()  # its operand, with the lanes rotated right by `offset`
    XOR = auto()
    AND = auto()
    ADD = auto()
    SUB = auto()


SUMS = (SliceOp.ADD, SliceOp.SUB)


@dataclass(eq=False)
class Term:
    """A value at slice j."""

    gate: Enum  # a SliceOp, or one of a representation's own
    operands: tuple[Term, ...] = ()
    array: Array | None = None
    offset: int = 0
    word: Node | None = None  # of a SCALAR

    def walk(self) -> list[Term]:
        """List each term once, after its operands."""
        return list(dict.fromkeys([*(t for each in self.operands for t in each.walk()), self]))

    @property
    def is_public(self) -> bool:
        return self.word is not None and self.word.taint == PUBLIC

    @property
    def is_key(self) -> bool:
        """Whether it is a secret word that is loaded through a pointer."""
        return self.word is not None and self.word.taint != PUBLIC

    @property
    def is_nonlinear(self) -> bool:
        return self.gate in SUMS or (self.gate is SliceOp.AND and not self.operands[1].is_public)


@dataclass(eq=False)
class Step:
    """One loop over the slices in `span`. It fills arrays."""

    span: range
    outputs: list[tuple[Array, Term]] = field(default_factory=list)
    label: str = ""

    @property
    def terms(self) -> list[Term]:
        roots = [term for _, term in self.outputs]
        return list(dict.fromkeys(term for root in roots for term in root.walk()))

    @property
    def reads(self) -> list[Array]:
        return list(dict.fromkeys(term.array for term in self.terms if term.array))


class CarriedArray(NamedTuple):
    init: Array
    param: Array
    following: Array


@dataclass(eq=False)
class Loop:
    """Rolled rounds. Its results are its params."""

    region: Region
    scalars: list[int]  # the positions of the region's params that are not sliced
    carried: list[CarriedArray] = field(default_factory=list)
    body: list[PlanItem] = field(default_factory=list)
    entry: list[Step] = field(default_factory=list)  # copies that put each array in its place
    edge: list[Step] = field(default_factory=list)


PlanItem = Step | Loop | Node  # a Node is scalar work on public values


@dataclass(eq=False)
class StepPlan:
    """A whole function. It takes its pointers, and then the work area."""

    pointers: list[Node]
    inputs: list[Array]
    items: list[PlanItem]
    results: list[Step]  # each copies one array to the work area, once all else is done
    groups: int = 1  # words of one block that lie side by side in the lanes


def all_steps(items: Sequence[PlanItem]) -> Iterator[Step]:
    for item in items:
        if isinstance(item, Loop):
            yield from (*item.entry, *all_steps(item.body), *item.edge)
        elif isinstance(item, Step):
            yield item


def read(array: Array, offset: int = 0) -> Term:
    return Term(SliceOp.READ, array=array, offset=offset % array.bits)


def fill(array: Array, term: Term, label: str = "") -> Step:
    return Step(range(array.bits), [(array, term)], label=label)
