"""Calls the passes on whole functions that need more than one line of `passes.py` can say."""

from contextlib import suppress

from ..abi.borrowed_layout import BorrowedLayout, NotLent
from ..abi.key_layout import KeyLayout
from ..ir.nodes import BYTE, U32, Function, Op, Type
from ..passes.bytes.two_address import order_for_two_addresses
from ..passes.keys.built_in import AsImmediates, FromSharedTable
from ..passes.keys.fetch_early import Fetcher
from ..passes.keys.key_words import index_key_words
from ..passes.loops.stretch_loops import loop_over_stretches
from ..passes.memory.align_accesses import align_accesses
from ..passes.memory.byte_loops import loop_over_bytes
from ..passes.memory.place_tables import place_tables
from ..passes.memory.pool_constants import pool_constants
from ..passes.memory.share_constants import share_constants
from ..passes.memory.stage_accesses import stage_long_runs
from ..passes.sboxes.compute_lookups import compute_lookups
from ..passes.words.align_fields import align_fields
from ..passes.words.keys_first import put_keys_first
from ..passes.words.pending_rotations import pend_rotations
from ..passes.words.plain_shifts import plain_shifts
from ..passes.words.represent import represent
from ..passes.words.split_wide import split_wide
from ..protect.masking.words.function import mask_words
from .context import Context


def circuits(function: Function, context: Context) -> Function:
    rotates = context.features.rotates_by_secret
    return compute_lookups(function, context.masks(), context.gate_set, rotates)


def align(function: Function, context: Context) -> Function:
    # A test takes room, and gives protected code a second path to fault or to leak on.
    is_protected = context.options.protection not in (None, "none", "bitsliced")
    may_test = not context.variant.compact and not is_protected
    if context.features.splits_accesses and context.variant.compact and not context.is_protected():
        function = stage_long_runs(function, context.builder())
    return align_accesses(function, context.builder(), may_test)


def byte_loops(function: Function, context: Context) -> Function:
    return loop_over_bytes(function, context.builder(), context.target.address, context.target.size)


def align_odd_widths(function: Function, context: Context) -> Function:
    if context.is_masked():  # it too would add a rotated operand in two halves
        return function
    return align_fields(function, context.builder(), context.features)


def split(function: Function, context: Context) -> Function:
    # A rotated operand would become two sums, and a masked sum costs far more than the rotation.
    sums_shift = Op.ADD in context.features.rotates_operand_of and not context.is_masked()
    return split_wide(function, context.builder(), sums_shift)


def keys_first(function: Function, context: Context) -> Function:
    return put_keys_first(function, context.builder(), context.features)


def two_address(function: Function, context: Context) -> Function:
    return order_for_two_addresses(function, context.features.keeps_operands_of)


def represent_words(function: Function, context: Context) -> Function:
    return represent(function, context.builder(), context.features, context.tabulates())


def loop_stretches(function: Function, context: Context) -> Function:
    return loop_over_stretches(function, context.builder(), context.variant.compact)


def pend(function: Function, context: Context) -> Function:
    forms = context.schedule.rotated_forms
    return pend_rotations(function, context.builder(), context.features, forms)


def shifts(function: Function, context: Context) -> Function:
    return plain_shifts(function, context.builder(), context.features)


def pool(function: Function, context: Context) -> Function:
    return pool_constants(function, context.builder(), context.features, *_pointer_types(context))


def fetch_keys(function: Function, context: Context) -> Function:
    """Read the other direction's layout while that serves, and from then on add to our own."""
    schedule = context.schedule
    if lender := schedule.lender:
        keys = lender.builder.params, schedule.builder.params
        # C may not form the address before an array, where a backward loop ends.
        has_loops = context.variant.wants_one_copy and context.has_registers()
        borrowed = BorrowedLayout(lender.layout, keys, has_loops)
        with suppress(NotLent):
            fetched = _fetch_from(borrowed, function, context)
            schedule.layout.adopt(borrowed.slots)
            return fetched
        schedule.lender = None
    return _fetch_from(schedule.layout, function, context)


def _fetch_from(layout: KeyLayout, function: Function, context: Context) -> Function:
    address, size = _pointer_types(context)
    # Against faults, a loop's counter stays apart from what its rounds compute with.
    by_constants = address == U32 and not context.is_protected()
    counter = BYTE if context.in_bytes() else None
    setting = layout, address, size, counter or size, by_constants
    if context.has_key_immediates():
        return AsImmediates(*setting).run_with(function, context.early)
    if context.builds_key_in():
        return FromSharedTable(*setting).run_with(function, context.takes_keys)
    return Fetcher(*setting).run(_on_the_fly(function, layout, context))


def _on_the_fly(function: Function, layout: KeyLayout, context: Context) -> Function:
    """Give rolled rounds that make their own keys the key's words, and their constants."""
    if not context.rolls_keys():
        return function
    address, size = _pointer_types(context)
    index = BYTE if context.in_bytes() else size
    function = index_key_words(function, context.builder(), layout, size, index)
    if not context.has_registers():  # as above, C may not walk an array backwards
        return function
    return share_constants(function, context.builder(), context.constant_tables, address, size)


def _pointer_types(context: Context) -> tuple[Type, Type]:
    """Those of addresses and of sizes, once words have been fitted to registers."""
    target = context.target
    are_words = context.in_words() and target.address_bits == U32.bits
    return (U32, U32) if are_words else (target.address, target.size)


def mask(function: Function, context: Context) -> Function:
    assert context.masking
    return mask_words(function, context.masking)


def tables(function: Function, context: Context) -> Function:
    in_flash = context.options.table_memory == "flash"
    return place_tables(function, context.features.tables, in_flash)
