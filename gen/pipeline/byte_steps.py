"""Calls the passes for 8-bit processors that need more than one line of `passes.py` can say."""

from ..ir.nodes import Function, Kind
from ..passes.bytes.column_loops import ByteMachine, loop_over_columns
from ..passes.bytes.columns import order_by_columns
from ..passes.bytes.copies import shorten_copies
from ..passes.bytes.part_loops import loop_over_parts
from ..passes.bytes.split_bytes import split_bytes
from ..passes.bytes.step_rotations import step_rotations
from .context import Context


def loop_parts(function: Function, context: Context) -> Function:
    return loop_over_parts(function, context.builder(), _machine(context))


def step(function: Function, context: Context) -> Function:
    return step_rotations(function, context.builder(), context.features.multiplies)


def loop_columns(function: Function, context: Context) -> Function:
    return loop_over_columns(function, context.builder(), _machine(context))


def order_columns(function: Function, context: Context) -> Function:
    return order_by_columns(function, context.builder(), _registers(context))


def split_words(function: Function, context: Context) -> Function:
    return split_bytes(function, context.builder(), {Kind.WORD}, context.features.multiplies)


def copies(function: Function, context: Context) -> Function:
    return shorten_copies(function, context.builder(), _registers(context), context.variant.compact)


def split_pointers(function: Function, context: Context) -> Function:
    return split_bytes(function, context.builder(), {Kind.SIZE, Kind.ADDRESS})


def _machine(context: Context) -> ByteMachine:
    target, compact, order = context.target, context.variant.compact, context.cipher.order
    return ByteMachine(_registers(context), target.address, target.size, compact, order)


def _registers(context: Context) -> int:
    """How many are left for words in a function that has a frame."""
    processor = context.processor
    offered = processor.register_sets(context.variant.compact)[-1]
    usable = offered.without(processor.reserved(context.options.reserve or ()))
    return len(usable.banks[0]) - usable.slack
