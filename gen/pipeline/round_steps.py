"""Calls the passes on the rounds that need more than one line of `passes.py` can say."""

from ..errors import InputError
from ..ir.builder import Builder
from ..ir.nodes import U64, Function, Op, operands
from ..passes.bits.bit_permutations import rebuild_bit_permutations
from ..passes.bits.shifter import Shifter
from ..passes.keys.hoist_keys import hoist_keys
from ..passes.keys.on_the_fly import keys_on_the_fly, roll_with_keys
from ..passes.linear.linear_layers import shape_key_layers, shape_linear_layers
from ..passes.linear.style import ROOMY_REGISTERS, TABLE_BYTES, TABLE_BYTES_ON_REQUEST, Style
from ..passes.logic.factor_rotations import factor_rotations
from ..passes.logic.move_nots import move_nots
from ..passes.logic.shorten_circuits import shorten_circuits
from ..passes.loops.roll import roll
from ..passes.setters.roll_setter import has_round
from ..passes.slices.plan import plan_slices
from ..passes.slices.slice_cells import slice_cells
from ..passes.words.interleave import interleave, on_inner_words
from ..program.key_schedule import KeySchedule
from .context import Context


def permute_bits(described: Function, context: Context) -> Function:
    features = context.features
    return rebuild_bit_permutations(described, features.register_for(U64), Shifter.of(features))


def hoist(described: Function, context: Context) -> Function:
    will_roll = context.variant.compact or context.is_sliced() or context.is_masked()
    rounds, schedule = hoist_keys(described, context.cipher.key_words, will_roll)
    context.schedule = KeySchedule(schedule)
    return rounds


def derive_keys(described: Function, context: Context) -> Function:
    key_words, forwards = context.cipher.key_words, not context.backward
    rounds, schedule = keys_on_the_fly(described, key_words, forwards, context.rolls_keys())
    context.schedule = KeySchedule(schedule)
    return rounds


def slice_rounds(rounds: Function, context: Context) -> Function:
    features, shape = context.features, context.shape
    register, shifter = features.register_for(U64), Shifter.of(features)
    plan = plan_slices(
        rounds, context.cipher.order, register, shifter, context.gate_set, shape.pending
    )
    return slice_cells(rounds, context.early, plan, shape.sliced_blocks)


def shape_layers(rounds: Function, context: Context) -> Function:
    fused = context.options.tables == "fused" or context.shape.fused
    if fused and context.in_bytes():
        raise InputError(
            f"fused tables need 32-bit registers; on {context.target.name}, use linear"
        )
    return shape_linear_layers(rounds, context.early, _style(context, fused), context.cipher.order)


def shape_keys(rounds: Function, context: Context) -> Function:
    style = _style(context, fused=False)._replace(roomy=False)  # keys are stored as words
    shaped, schedule = shape_key_layers(rounds, context.early, style, context.cipher.order)
    if schedule is context.early:
        return shaped
    # A rebuilt schedule may hold its cells in other places in each round, and then does not roll.
    is_unrolled = context.variant.compact and not _repeats(shaped, schedule, context)
    if is_unrolled and _repeats(rounds, context.early, context):
        return rounds
    context.schedule = KeySchedule(schedule)
    return shaped


def _repeats(rounds: Function, schedule: Builder, context: Context) -> bool:
    """Whether a loop could make the keys that the rounds read."""
    trial = KeySchedule(schedule)
    for leaf in (*operands(rounds.body), *rounds.results):
        if leaf.op is Op.EARLY:
            trial.layout.place(leaf.rows[0], leaf.type.size)
    return has_round(trial.setter(context.cipher, context.target.address, context.target.size))


def _style(context: Context, fused: bool) -> Style:
    compact = context.variant.compact
    registers = context.processor.register_sets(compact)[0].banks[0] if context.in_words() else ()
    return Style(
        words=not context.in_bytes(),
        fused=fused,
        table_bytes=TABLE_BYTES_ON_REQUEST if context.options.tables == "fused" else TABLE_BYTES,
        free_rotation=context.rotates_free(),
        doubles=context.in_bytes(),
        spreads=context.features.spreads,
        doubling_table=context.tabulates() and context.options.table_memory == "ram",
        computes_tables=context.avoids_lookups(),
        picks_nibbles=context.avoids_lookups() and context.features.rotates_by_secret,
        roomy=len(registers) >= ROOMY_REGISTERS,
        compact=compact,
    )


def roll_rounds(rounds: Function, context: Context) -> Function:
    assert context.unrolling
    if context.rolls_keys():
        return roll_with_keys(rounds, context.early, context.unrolling)
    return roll(rounds, context.early, context.unrolling)


def factor(rounds: Function, context: Context) -> Function:
    return factor_rotations(rounds, context.early, context.features)


def shorten(rounds: Function, context: Context) -> Function:
    return shorten_circuits(rounds, context.early, Op.AND in context.features.inverts_operand_of)


def complement(rounds: Function, context: Context) -> Function:
    return move_nots(rounds, context.early, context.features, by_size=context.saves_bytes())


def interleave_words(rounds: Function, context: Context) -> Function:
    return (on_inner_words if context.inner_forms else interleave)(rounds, context.early)


def pack(rounds: Function, context: Context) -> Function:
    assert context.packer
    assert context.packer.kernel is rounds
    return context.packer.pack(context.packing)
