"""Checks a register allocation, by a forward dataflow analysis of the allocated code.

The state maps each cell (a register or a stack slot) to the set of values that it surely holds.

- Lattice: sets of values, ordered by inclusion. The meet is intersection, cell by cell, and the
  empty set, a cell about which nothing is known, is the bottom.
- Entry: each argument's cell holds that argument, and every other cell is empty.
- Transfer: a copy gives its destination the set of its source. An instruction empties the cells
  that it clobbers, and then gives each result's register that one value. An edge into or out of
  a block removes the block's parameters from every set, and adds each where its argument is.
- Joins: a loop's head takes the meet of its entry and its back edge, iterated to a fixed point.
  The end of a block that may be skipped takes the meet of both paths.

The allocation is right if each operand is in the set of the register that is read for it, and the
constraints of each form hold. The checker shares no logic with the allocator.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..errors import CheckError
from .machine import (
    Allocated,
    Code,
    Copy,
    Item,
    Location,
    Placed,
    PlacedBlock,
    Registers,
    Slot,
    Value,
)

Cell = int | tuple[bool, int, int]
CellValues = dict[Cell, frozenset[Value]]
_NOTHING: frozenset[Value] = frozenset()


def check_allocation(allocated: Allocated, registers: Registers) -> None:
    state = {_cell(at): frozenset({value}) for value, at in allocated.routine.arguments.items()}
    _AllocationChecker(allocated, registers).run(allocated.code, allocated.routine.body, state)


def _cell(location: Location) -> Cell:
    if isinstance(location, Slot):
        return location.incoming, location.bank, location.number
    return location


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise CheckError(f"internal error in register allocation: {problem}; please report it")


def _rename(state: CellValues, new: Sequence[Value], old: Sequence[Value]) -> CellValues:
    """The state after an edge that passes `old` to `new`.

    Wherever one of `old` is, its partner in `new` is too, and no earlier value of that name.
    """
    partners: dict[Value, list[Value]] = defaultdict(list)
    for name, source in zip(new, old, strict=True):
        partners[source].append(name)
    renamed = frozenset(new)
    return {
        cell: (held - renamed).union(*(partners.get(value, ()) for value in held))
        for cell, held in state.items()
    }


def _meet(a: CellValues, b: CellValues) -> CellValues:
    return {cell: held & b.get(cell, _NOTHING) for cell, held in a.items()}


class _AllocationChecker:
    def __init__(self, allocated: Allocated, registers: Registers) -> None:
        self.slots = allocated.slots
        self.banks = {r: bank for bank, members in enumerate(registers.banks) for r in members}
        self.parking = {each.register for each in registers.parking}  # only copies name them

    def run(self, code: Code, original: Sequence[Item], state: CellValues) -> CellValues:
        placed = (e for e in code if not isinstance(e, Copy))
        kept = [e.block if isinstance(e, PlacedBlock) else e.instr for e in placed]
        _require(kept == list(original), "the instructions were changed")
        for entry in code:
            if isinstance(entry, Copy):
                self.copy(entry, state)
            elif isinstance(entry, Placed):
                self.instruction(entry, state)
            else:
                state = self.block(entry, state)
        return state

    def writable(self, locations: Iterable[Location]) -> None:
        for at in locations:
            if isinstance(at, Slot):
                inside = at.incoming or 0 <= at.number < self.slots[at.bank]
                _require(inside, "a slot is outside the frame")
            else:
                _require(at in self.banks, "a reserved register is written")

    def copy(self, copy: Copy, state: CellValues) -> None:
        _require(isinstance(copy.to, int) or isinstance(copy.source, int), "a copy within memory")
        self.writable({copy.to}.difference(self.parking))
        ends = (Slot() if at in self.parking else at for at in (copy.to, copy.source))
        banks = {at.bank if isinstance(at, Slot) else self.banks.get(at) for at in ends}
        _require(len(banks) == 1, "a copy between banks")
        state[_cell(copy.to)] = state.get(_cell(copy.source), _NOTHING)

    def instruction(self, placed: Placed, state: CellValues) -> None:
        instr, form = placed.instr, placed.instr.form
        for value, register in zip(instr.uses, placed.uses, strict=True):
            held = state.get(register, _NOTHING)
            _require(value in held, f"`{form.syntax}` reads a register that lacks its operand")
        self.writable(placed.defs)
        self.constraints(placed)
        state.update(dict.fromkeys(form.clobbers, _NOTHING))
        for value, register in zip(instr.defs, placed.defs, strict=True):
            state[register] = frozenset({value})

    def constraints(self, placed: Placed) -> None:
        instr, form, defs, uses = placed.instr, placed.instr.form, placed.defs, placed.uses
        for values, registers, fixed, choices in (
            (instr.uses, uses, form.operand_registers, form.use_choices),
            (instr.defs, defs, form.result_registers, form.def_choices),
        ):
            banks = [self.banks.get(register) for register in registers]
            _require(banks == [value.bank for value in values], "a value is in the wrong bank")
            in_place = not fixed or fixed[: len(registers)] == registers
            _require(in_place, "an operand is not in its set register")
            for register, choice in zip(registers, choices, strict=False):
                _require(not choice or register in choice, "a register is not among those allowed")
        _require(defs[: form.tied] == uses[: form.tied], "tied registers differ")
        _require(not form.ascending or list(defs[1:]) == sorted(defs[1:]), "a list is out of order")
        _require(len(set(defs)) == len(defs), "two results share a register")
        overwritten = form.early and set(defs).intersection(uses[form.tied :])
        _require(not overwritten, "a result overwrites an operand too early")

    def block(self, placed: PlacedBlock, state: CellValues) -> CellValues:
        # Meeting with the entry's state forgets all that an earlier trip defined.
        block = placed.block
        branches = [branch and branch.instr for branch in (placed.skip, placed.again)]
        _require(branches == [block.skip, block.again], "the branches were changed")
        entry = top = _rename(state, block.params, block.inits)
        if placed.skip:
            self.instruction(placed.skip, dict(entry))
        while True:
            bottom = self.run([*placed.body, *placed.edge], block.body, dict(top))
            bottom = _rename(bottom, block.params, block.nexts)
            if not placed.again or _meet(top, bottom) == top:
                break
            top = _meet(top, bottom)
        if placed.again:
            self.instruction(placed.again, dict(bottom))
        after = _meet(entry, bottom) if placed.skip else bottom
        return _rename(after, block.results, block.params)
