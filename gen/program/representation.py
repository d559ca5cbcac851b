"""The contract between an engine that writes steps and a protection that holds their secrets."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from ..ir.builder import Builder
from ..ir.nodes import U32, Access, Node
from .logic import Logic, Parts
from .steps import Step, StepPlan, Term


class SliceIndex(NamedTuple):
    """Which slice is being written: the one so many `ahead` of the first in a loop's trip."""

    first: Node  # in bytes
    ahead: int


class WrittenSlice(NamedTuple):
    """The IR of one slice of a step."""

    ahead: int
    values: Mapping[Term, Parts]  # each after its operands
    carries: tuple[Parts, Parts]  # in and out; empty if the step has no sum
    overwritten: Mapping[Node, Node]  # for a store, the load that read its cell before


class Representation:
    """How one routine holds its secrets and computes on them. This one holds them plainly.

    The parts of a key word lie so many bytes `apart`. `wanted` are the slices of the work area that
    say, for each byte of the output, in which lanes the caller asked for it. Later ones are free.
    """

    parts = 1
    withholds_output = False  # whether it reads `wanted`, which must then be filled

    def __init__(self, apart: int, wanted: range) -> None:
        self.apart, self.wanted = apart, wanted
        self.builder = Builder()
        self.work_slices = 0  # the least size of the work area, if it keeps anything there

    @cached_property
    def logic(self) -> Logic:
        return Logic(self.builder)

    def transform(self, plan: StepPlan) -> None:
        """Change the steps in place, before their arrays are placed."""

    @contextmanager
    def routine(self, plan: StepPlan, work: Node) -> Iterator[None]:
        """Surround the writing of all steps."""
        yield

    @contextmanager
    def step(self, step: Step) -> Iterator[None]:
        """Surround the writing of one step."""
        yield

    def load_key(self, base: Node, offset: Node, access: Access) -> Parts:
        return [self.builder.load(U32, base, offset, access)]

    def no_carry(self) -> Parts:
        """Return the carry into the lowest slice of a sum."""
        return [self.builder.const(U32, 0)]

    def apply(self, term: Term, operand: Parts, index: SliceIndex) -> Parts:
        """Compute a gate that `transform` added."""
        raise NotImplementedError(term.gate)

    def review(self, step: Step, written: WrittenSlice) -> None:
        """Take note of what was written for one slice."""
