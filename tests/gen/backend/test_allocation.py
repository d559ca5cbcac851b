"""The allocator on random code, and its checker on allocations with a planted fault."""

import pytest

from roundsmith import CheckError
from roundsmith.gen.backend.allocate import allocate
from roundsmith.gen.backend.check_allocation import check_allocation
from roundsmith.gen.backend.machine import (
    Allocated,
    Block,
    Copy,
    Form,
    Instr,
    Placed,
    PlacedBlock,
    Registers,
    Routine,
    Slot,
    Value,
    steps,
)
from support.random_routines import BRANCH, CALL, LIST, PLAIN, TIED, TOP, random_routine

REGISTERS = Registers(((0, 1, 2, 3),))


@pytest.mark.parametrize("count", [4, 6, 12])
def test_the_checker_accepts_what_the_allocator_makes_of_random_code(count):
    registers, spilling = Registers((tuple(range(count)),)), 0
    for seed in range(300):
        allocated = allocate(random_routine(seed), registers)
        check_allocation(allocated, registers)
        written = {n for s in steps(allocated.code) if isinstance(s, Placed) for n in s.defs}
        assert written <= set(registers.banks[0])
        spilling += allocated.slots[0] > 0
    assert spilling > 100


class Sample:
    """A correct allocation with one of everything, whose parts a fault can reach."""

    def __init__(self):
        a, b, c, d, e, f, param, following, result = (Value() for _ in range(9))
        self.slot = Slot(number=0)
        self.spill, self.reload = Copy(self.slot, 1), Copy(1, self.slot)
        self.tied = Placed(Instr(TIED, [c], [a]), (0,), (0,))
        self.listing = Placed(Instr(LIST, [d, e, f], [c]), (0, 2, 3), (0,))
        self.step = Placed(Instr(PLAIN, [following], [param, f]), (1,), (0, 3))
        again = Placed(Instr(BRANCH, [], [param]), (), (0,))
        block = Block([d], [param], [self.step.instr], [following], [result], None, again.instr, 2)
        self.loop = PlacedBlock(block, None, [self.step], [Copy(0, 1)], again)
        self.call = Placed(Instr(CALL, [], [result, b]), (), (0, 1))
        self.last = Placed(Instr(PLAIN, [], [f]), (), (3,))
        self.code = [self.spill, self.tied, self.listing, self.loop]
        self.code += [self.reload, self.call, self.last]
        kept = (entry for entry in self.code if not isinstance(entry, Copy))
        body = [block if entry is self.loop else entry.instr for entry in kept]
        self.routine = Routine({a: 0, b: 1}, body)

    def check(self):
        check_allocation(Allocated(self.routine, self.code, (1,)), REGISTERS)


def keep_across_the_call_in_a_clobbered_register(sample):
    sample.code.insert(-2, Copy(2, 3))
    sample.last.uses = (2,)


def pass_an_operand_elsewhere(sample):
    sample.reload.to, sample.call.uses = 2, (0, 2)


def overwrite_what_the_next_trip_needs(sample):
    sample.loop.body.append(Copy(2, 1))
    sample.code.insert(3, Copy(2, 3))
    sample.step.uses = (0, 2)


FAULTS = [
    (lambda s: setattr(s.step, "uses", (3, 0)), "lacks its operand"),
    (lambda s: s.code.remove(s.spill), "lacks its operand"),
    (lambda s: s.code.remove(s.reload), "lacks its operand"),
    (lambda s: s.code.insert(3, Copy(Slot(number=0), 2)), "lacks its operand"),
    (lambda s: s.loop.edge.clear(), "lacks its operand"),
    (keep_across_the_call_in_a_clobbered_register, "lacks its operand"),
    (overwrite_what_the_next_trip_needs, "lacks its operand"),
    (pass_an_operand_elsewhere, "not in its set register"),
    (lambda s: setattr(s.tied, "defs", (2,)), "tied registers differ"),
    (lambda s: setattr(s.listing, "defs", (0, 3, 2)), "out of order"),
    (lambda s: setattr(s.listing, "defs", (0, 3, 3)), "share a register"),
    (lambda s: setattr(s.step.instr, "form", Form("", use_choices=(TOP,))), "not among those"),
    (lambda s: setattr(s.listing.instr, "form", Form("", early=True)), "too early"),
    (lambda s: setattr(s.step.instr.defs[0], "bank", 1), "wrong bank"),
    (lambda s: s.code.insert(0, Copy(9, 0)), "reserved register"),
    (lambda s: setattr(s.slot, "number", 1), "outside the frame"),
    (lambda s: s.code.insert(1, Copy(s.slot, s.slot)), "within memory"),
    (lambda s: s.code.remove(s.last), "instructions were changed"),
    (lambda s: setattr(s.loop, "again", None), "branches were changed"),
]


@pytest.mark.parametrize(("plant", "complaint"), FAULTS)
def test_a_planted_fault_is_caught(plant, complaint):
    sample = Sample()
    sample.check()
    plant(sample)
    with pytest.raises(CheckError, match=complaint):
        sample.check()
