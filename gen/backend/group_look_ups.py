"""Puts table look-ups side by side, on cores where a load is quicker straight after another.

A look-up moves up to the group before it, and takes along the instructions that cut out its index.
Larger groups hold more registers, so several sizes are tried.
"""

import itertools
from functools import partial

from ..ir.nodes import Op
from .machine import Instr, Registers, Routine, Value
from .residency import Residency
from .runs import StraightRun, change_runs

_SIZES = (2, 3, 4)  # larger ones left no registers for keys, in the tests' ciphers with tables
_LONGEST_INDEX = 2  # instructions; a longer computation has operands that would wait too


def group_look_ups(routine: Routine, registers: Registers, stall: int) -> None:
    """`stall` is the cycles that a group of loads takes, beyond one for each."""
    if stall:
        change_runs(routine.body, partial(_best, registers=len(registers.banks[0]), stall=stall))


def _best(run: StraightRun, registers: int, stall: int) -> list[Instr]:
    def cost(instrs: list[Instr]) -> int:
        groups = sum(key for key, _ in itertools.groupby(instrs, looks_up))
        return Residency(run._replace(instrs=instrs), registers).cost() + stall * groups

    if not any(map(looks_up, run.instrs)):
        return run.instrs
    return min(run.instrs, *(_grouped(run.instrs, size) for size in _SIZES), key=cost)


def looks_up(instr: Instr) -> bool:
    return instr.form.loads and any(v.node and v.node.op is Op.LOOKUP for v in instr.defs)


def _grouped(instrs: list[Instr], size: int) -> list[Instr]:
    done: list[Instr] = []
    group: list[Instr] = []
    after: list[Instr] = []
    makers: dict[Value, Instr] = {}  # among the group, and what comes after it
    for instr in instrs:
        is_open = looks_up(instr) and 0 < len(group) < size
        if is_open and (index := _index(instr, makers)) is not None:
            done += [each for each in after if each in index]
            after = [each for each in after if each not in index]
            makers = {value: each for value, each in makers.items() if each not in index}
            group.append(instr)
        elif looks_up(instr) or instr.form.pinned:
            done += group + after
            group, after, makers = [], [], {}
            (done if instr.form.pinned else group).append(instr)
        else:
            after.append(instr)
        makers.update(dict.fromkeys(instr.defs, instr))
    return done + group + after


def _index(look_up: Instr, makers: dict[Value, Instr]) -> list[Instr] | None:
    """The instructions that must move with a look-up, or None if it cannot join the group."""
    found = [look_up]
    for instr in found:
        found += (makers[value] for value in instr.uses if value in makers)
        if len(found) > 1 + _LONGEST_INDEX:
            return None
    return None if any(instr.form.loads for instr in found[1:]) else found[1:]
