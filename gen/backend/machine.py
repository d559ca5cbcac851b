"""Machine code, before and after its values have registers."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ..ir.nodes import Node, Relation
from ..ir.taint import Wire

Choice = frozenset[int] | None
"""The registers that one operand or result may take. None stands for its whole bank."""


@dataclass(frozen=True, eq=False)
class Form:
    """One entry of an instruction table."""

    syntax: str  # with {d[0]} for results, {s[0]} for operands and {i[0]} for immediates
    meaning: Callable[..., int] | None = None  # of the operands, then the immediates
    accepts: Callable[..., bool] = lambda *immediates: True
    cycles: int = 1
    latency: int = 1  # until a result can be used
    loads: bool = False
    pinned: bool = False  # keeps its place: it writes memory, or passes on a flag
    fences: bool = False  # no rematerialized value stays in a register across it
    tied: int = 0  # so many leading results take the registers of the leading operands
    commutes: bool = False  # each tied operand, or the first, may swap with its partner
    early: bool = False  # results are written before all operands are read
    ascending: bool = False  # the results after the first need registers in rising order
    use_choices: tuple[Choice, ...] = ()
    def_choices: tuple[Choice, ...] = ()
    # For calls and returns.
    operand_registers: tuple[int, ...] = ()
    result_registers: tuple[int, ...] = ()
    clobbers: frozenset[int] = frozenset()
    returns: bool = False  # the writer undoes the frame first


ALIAS = Form("", cycles=0, tied=1)
"""Gives a value a second name."""


class Conditions(NamedTuple):
    """An instruction set's names for the relations. Each is paired with its opposite."""

    equal: str
    unequal: str
    below: str
    not_below: str

    def name(self, relation: Relation, holds: bool) -> str:
        name = self[(Relation.EQ, Relation.NE, Relation.LT, Relation.GE).index(relation)]
        return name if holds else self.opposite(name)

    def opposite(self, name: str) -> str:
        return self[self.index(name) ^ 1]


@dataclass(eq=False)
class Value:
    """A virtual register, defined once."""

    role: str = ""  # for comments
    recipe: Instr | None = None  # if set, it is rematerialized: made afresh near its uses
    bank: int = 0
    node: Node | None = None  # what it holds
    pairs_with: tuple[Value, int] | None = None  # its other half, and which half it is itself


@dataclass(eq=False)
class Instr:
    form: Form
    defs: list[Value]
    uses: list[Value]
    immediates: tuple[Any, ...] = ()
    label: str = ""
    mark: str = ""  # a Mark
    wire: Wire | None = None  # its origin's: for a store in masked code, what the cell held
    # Advice to the allocator, which is right whether or not it follows it.
    reloads: tuple[Value, ...] = ()  # to bring from the stack just before
    evicts: tuple[Value, ...] = ()  # to send there just after


@dataclass(eq=False)
class Block:
    """A region of the IR. `skip` branches past the body, and `again` back to its top."""

    inits: list[Value]
    params: list[Value]
    body: list[Item]
    nexts: list[Value]
    results: list[Value]
    skip: Instr | None
    again: Instr | None
    trips: int | None

    @property
    def branches(self) -> list[Instr]:
        return [branch for branch in (self.skip, self.again) if branch]


Item = Instr | Block


@dataclass(eq=False)
class Slot:
    """A word on the stack, needed between two positions of the code."""

    start: int = 0
    end: int = 0
    number: int = -1
    incoming: bool = False  # one of the caller's: `number` counts from its first stacked argument
    bank: int = 0


Location = int | Slot


@dataclass(eq=False)
class Routine:
    arguments: dict[Value, Location]
    body: list[Item]


class Parking(NamedTuple):
    """A register outside the banks, which can hold a spilled value."""

    register: int
    cycles: int  # that saving and restoring it take


class Registers(NamedTuple):
    """The registers that the allocator may use: in each bank, the most preferred first."""

    banks: tuple[tuple[int, ...], ...]
    paired: bool = False  # an even register and the next move in one instruction
    slack: int = 0  # of the first bank: what rematerialization leaves for `Processor.combine`
    has_frame: bool = True  # if not, no register is left to reach the stack with
    parking: tuple[Parking, ...] = ()  # for the first bank's spills, the cheapest first

    def without(self, numbers: Collection[int]) -> Registers:
        banks = tuple(tuple(r for r in bank if r not in numbers) for bank in self.banks)
        parking = tuple(each for each in self.parking if each.register not in numbers)
        return self._replace(banks=banks, parking=parking)


class NeedsFrame(Exception):
    """Raised as soon as code without a frame turns out to need the stack."""


@dataclass(eq=False)
class Copy:
    """A move, a spill or a reload."""

    to: Location
    source: Location
    mark: str = ""


@dataclass(eq=False)
class Placed:
    instr: Instr
    defs: tuple[int, ...]
    uses: tuple[int, ...]


PlacedStep = Copy | Placed


@dataclass(eq=False)
class PlacedBlock:
    block: Block
    skip: Placed | None = None
    body: list[PlacedStep | PlacedBlock] = field(default_factory=list)
    edge: list[Copy] = field(default_factory=list)  # brings the state back to how the body began
    again: Placed | None = None
    carried: set[int] = field(default_factory=set)  # the registers in use after the edge


Code = list[PlacedStep | PlacedBlock]


class Allocated(NamedTuple):
    routine: Routine
    code: Code
    slots: tuple[int, ...]  # how many each bank needs


def remake(value: Value) -> Instr:
    """A copy of the value's recipe, with results of its own. The first stands for the value."""
    assert value.recipe
    defs = [replace(value, recipe=None), *map(replace, value.recipe.defs[1:])]
    return replace(value.recipe, defs=defs, uses=list(value.recipe.uses), label="")


def instructions(body: list[Item]) -> Iterator[Instr]:
    for item in body:
        if isinstance(item, Instr):
            yield item
        else:
            yield from item.branches
            yield from instructions(item.body)


def operands(item: Item) -> Iterator[Value]:
    """The values that `item` reads, at any depth."""
    if isinstance(item, Instr):
        yield from item.uses
        return
    yield from item.inits
    for inner in (*item.branches, *item.body):
        yield from operands(inner)
    yield from item.nexts


def results(item: Item) -> list[Value]:
    return item.defs if isinstance(item, Instr) else item.results


def steps(code: Code) -> Iterator[PlacedStep]:
    for entry in code:
        if isinstance(entry, PlacedBlock):
            yield from (branch for branch in (entry.skip, entry.again) if branch)
            yield from steps(entry.body)
            yield from entry.edge
        else:
            yield entry
