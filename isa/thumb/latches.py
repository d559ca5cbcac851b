"""What each instruction leaves in the core's latches and buses, and what empties them.

The operand latches and the buses are those of docs/leakage.md. Cores differ on whether a move or a
load passes through the ALU's result latch, so that latch is followed in each of the four cases.
"""

import itertools
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from enum import IntEnum, auto
from functools import cache

from ...gen.backend.machine import (
    ALIAS,
    Copy,
    Form,
    Instr,
    Location,
    Placed,
    PlacedStep,
    Routine,
    Slot,
    instructions,
)
from ...gen.backend.secrecy import clash, contents_of, may_follow, wire_of
from ...gen.backend.transitions import Passage, Transit
from ...gen.backend.writer import STACK_ARGUMENT
from ...gen.ir.taint import UNKNOWN, VARYING, PublicWire, Wire
from . import instructions as t

ZERO = 12
"""The register that masked code keeps at zero."""

HeldWires = dict[Hashable, Wire]
"""What the registers and the slots hold. Constants are left out."""


class Latch(IntEnum):
    A = 0
    B = auto()
    BUS = auto()
    READ_BUS = auto()
    WRITE_BUS = auto()
    RESULT = auto()
    RESULT_OR_MOVED = auto()
    RESULT_OR_LOADED = auto()
    ANY_WRITTEN = auto()


_MOVED = (Latch.RESULT_OR_MOVED, Latch.ANY_WRITTEN)
_COMPUTED = (Latch.RESULT, Latch.RESULT_OR_LOADED, *_MOVED)
_LOADED = (Latch.BUS, Latch.READ_BUS, Latch.RESULT_OR_LOADED, Latch.ANY_WRITTEN)
_STORED = (Latch.B, Latch.BUS, Latch.WRITE_BUS)
_OPERANDS = (Latch.A, Latch.B)

_STORES = {*t.STORE.values(), *t.STORE_LOCAL.values(), *t.STORE_INDEXED.values(), STACK_ARGUMENT}
_INTO_B = {t.MOV, t.MVN, t.MVN_SHIFTED, t.REV, t.UXTB16, *t.SHIFT.values(), *t.EXTEND.values()}
_COMPARISONS = {t.COMPARE, t.COMPARE_IMMEDIATE}
_ORIGINALS: dict[Form, Form] = {}
_MEMORY = "memory"  # all but the slots
_VARYING_OR_OLDER = PublicWire("")  # or the fresh word before it, so only a public one may follow


def forbid_overwriting(routine: Routine) -> None:
    """Keep each result out of the registers of operands that it clashes with.

    No clearing could come between the two. A load's operands are only an address.
    """
    for instr in instructions(routine.body):
        secrets = () if instr.form.loads else filter(wire_of, instr.defs)
        if any(clash(new, old) for new in secrets for old in instr.uses):
            instr.form = _apart(instr.form)


@cache
def _apart(form: Form) -> Form:
    _ORIGINALS[apart := replace(form, early=True)] = form
    return apart


@cache
def _as_written(form: Form) -> Form:
    """The writer leaves its operands in the order that they are given."""
    return replace(form, commutes=False)


def place_of(location: Location) -> Hashable:
    return (location.incoming, location.number) if isinstance(location, Slot) else location


def written_by(step: PlacedStep) -> Iterable[Hashable]:
    return step.defs if isinstance(step, Placed) else [place_of(step.to)]


def contents_after(step: PlacedStep, held: HeldWires) -> dict[Hashable, Wire | None]:
    """Of the registers and the slot that it writes."""
    if isinstance(step, Copy):
        return {place_of(step.to): held.get(place_of(step.source))}
    return dict(zip(step.defs, map(contents_of, step.instr.defs), strict=False))


def _passage(step: PlacedStep, *parts: Mapping[Latch, Wire | None]) -> Passage:
    return Passage(step, tuple(each for part in parts for each in part.items()))


def _by_memory(step: PlacedStep, latches: Iterable[Latch], wire: Wire | None = None) -> Passage:
    return _passage(step, {Latch.A: None}, dict.fromkeys(latches, wire))


def _zero_by_alu(register: int, mark: str = "") -> Passage:
    """An AND, since a move of a constant may pass no latch."""
    step = Placed(Instr(t.AND.register, [], [], mark=mark), (register,), (ZERO, ZERO))
    return _passage(step, dict.fromkeys((*_OPERANDS, *_COMPUTED)))


def emptying(latches: Collection[int], zero_slot: Slot, mark: str) -> tuple[Passage, ...]:
    """The fewest instructions that empty these, and change no register or slot."""
    ways = (
        _zero_by_alu(ZERO, mark),
        _by_memory(Copy(ZERO, zero_slot, mark), _LOADED),
        _by_memory(Copy(zero_slot, ZERO, mark), _STORED),
    )
    choices = (each for count in range(4) for each in itertools.combinations(ways, count))
    return next(
        chosen
        for chosen in choices
        if {latch for way in chosen for latch, _ in way.words}.issuperset(latches)
    )


def transit_of(step: PlacedStep, held: HeldWires, zero_slot: Slot) -> Transit:
    """How a step passes through the core, if the registers and slots hold that before it."""
    made = contents_after(step, held)
    reads: list[Hashable] = [*step.uses] if isinstance(step, Placed) else [place_of(step.source)]
    writes = [*made]
    clashing = [place for place, wire in made.items() if not may_follow(held.get(place), wire)]
    must_clear, wire = bool(clashing), next(reversed(made.values()), None)
    # A result that takes an operand's register may follow it: see `forbid_overwriting`.
    target = next((r for r in clashing if isinstance(r, int) and r not in reads), ZERO)
    loads = isinstance(step.source, Slot) if isinstance(step, Copy) else step.instr.form.loads
    if isinstance(step, Placed) and step.instr.form is ALIAS:  # no instruction at all
        spellings, clearing, must_clear = [_passage(step)], _zero_by_alu(ZERO), False
    elif loads:
        reads += [_MEMORY] * isinstance(step, Placed)
        must_clear = any(place not in reads for place in clashing)  # else it holds the address
        spellings = [_by_memory(step, _LOADED, wire)]
        clearing = _by_memory(Copy(target, zero_slot), _LOADED)
    elif isinstance(step, Copy) and isinstance(step.to, Slot):
        spellings = [_by_memory(step, _STORED, wire)]
        clearing = _by_memory(replace(step, source=ZERO), _STORED)
    elif isinstance(step, Placed) and step.instr.form in _STORES:
        writes.append(_MEMORY)
        wire = held.get(step.uses[-1])
        # A public word replaces no share of a key: those lie only in slots and the key structure.
        must_clear = wire is not VARYING and not may_follow(step.instr.wire or UNKNOWN, wire)
        spellings = [_by_memory(step, _STORED, wire)]
        clearing = _by_memory(replace(step, uses=(*step.uses[:-1], ZERO)), _STORED)
    else:
        spellings, clearing = _through_alu(step, held, wire), _zero_by_alu(target)
    return Transit(
        tuple(spellings), clearing, must_clear, frozenset(reads), frozenset(writes), loads
    )


def _through_alu(step: PlacedStep, held: HeldWires, wire: Wire | None) -> list[Passage]:
    """No public result is counted on to empty the result latch: it may be an address or a count."""
    form = _ORIGINALS.get(step.instr.form, step.instr.form) if isinstance(step, Placed) else t.MOV
    left = _VARYING_OR_OLDER if wire is VARYING else wire
    result = dict.fromkeys(_MOVED if form is t.MOV else _COMPUTED, left) if left else {}
    if form in _COMPARISONS:
        result = {Latch.ANY_WRITTEN: _VARYING_OR_OLDER}
    if isinstance(step, Copy):
        return [_passage(step, {Latch.B: wire}, result)]
    if form in _INTO_B:
        return [_passage(step, {Latch.B: held.get(step.uses[0])}, result)]

    def spelled(placed: Placed) -> Passage:
        sources = placed.uses * 2 if form is t.BFI_DOUBLE else placed.uses
        return _passage(placed, dict(zip(_OPERANDS, map(held.get, sources), strict=False)), result)

    if not form.commutes:
        return [spelled(step)]
    instr = replace(step.instr, form=_as_written(form))
    orders = [
        Placed(instr, step.defs, step.uses),
        Placed(replace(instr, uses=instr.uses[::-1]), step.defs, step.uses[::-1]),
    ]
    orders.sort(key=lambda placed: placed.uses[0] != placed.defs[0])  # that one may be short
    return [*map(spelled, orders)]
