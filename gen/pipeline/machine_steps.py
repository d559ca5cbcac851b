"""Calls the passes on machine code that need more than one line of `passes.py` can say."""

from ..backend.group_look_ups import group_look_ups
from ..backend.machine import Allocated, Routine
from ..backend.park import park_spills
from ..backend.plan_loads import plan_loads
from ..backend.recolor import recolor_loops
from ..backend.rematerialize import rematerialize
from ..backend.short_encodings import choose_short_encodings
from .context import Context


def guard_secrets(routine: Routine, context: Context) -> None:
    assert context.secrecy
    context.registers = context.processor.prepare_for_secrets(
        routine, context.registers, context.secrecy
    )


def group_loads(routine: Routine, context: Context) -> None:
    if not context.variant.compact:  # a group needs the registers that have no short encodings
        group_look_ups(routine, context.registers, context.processor.load_stall)


def plan_spills(routine: Routine, context: Context) -> None:
    plan_loads(routine, context.registers, context.processor.load_stall)


def place_recipes(routine: Routine, context: Context) -> None:
    rematerialize(routine, context.registers, context.processor.longest_load_group)


def recolor(code: Allocated, context: Context) -> Allocated:
    return recolor_loops(code, context.registers, context.processor.can_frame)


def park(code: Allocated, context: Context) -> Allocated:
    writer = context.processor.writer
    taken = None if writer.trial(code).is_near else writer.far
    return park_spills(code, [each for each in context.registers.parking if each.register != taken])


def shorten(code: Allocated, context: Context) -> None:
    choose_short_encodings(code, context.processor.short_encoding)


def clear_secrets(code: Allocated, context: Context) -> Allocated:
    assert context.secrecy
    return context.processor.clear_secrets(code, context.secrecy)
