"""Chooses the protection and the engine that a variant and a target call for."""

import math
from dataclasses import replace

from ..engines.bitsliced.engine import BitslicedEngine
from ..engines.by_length import Batches, ByLengthEngine
from ..engines.scalar.engine import ScalarEngine
from ..engines.scalar.interleaved import InterleavedForm
from ..engines.scalar.staged import StagedEngine
from ..engines.simd.engine import SimdEngine
from ..engines.simd.vectorize import can_vectorize
from ..errors import InputError
from ..ir.nodes import has_lookups
from ..ir.rewriter import Rewriter
from ..options import Options, Tables, Variant
from ..passes.arithmetic.plain import has_constant_factor, spell_out
from ..program.engine import Engine, Primitive
from ..program.program import Definition
from ..program.protection import Protection
from ..protect.masking.protection import HardenedMasking, Masking
from ..protect.redundancy.in_lanes import FourWay, TwoWay
from ..protect.redundancy.lockstep import Lockstep
from ..protect.redundancy.twice import Twice
from ..target.target import Target
from .context import Context
from .passes import ROLL
from .planner import unrolling_of
from .shapes import ShapeRace
from .trial import routine_cycles

_PROTECTIONS: dict[str, type[Protection]] = {
    "fault-2way": TwoWay,
    "fault-4way": FourWay,
    "fault-hardened": Twice,
    "masked": Masking,
    "masked-hardened": HardenedMasking,
}
# So many words of state keep two scalar pipelines busy, by llvm-mca's Cortex-A55 and A72.
_BUSY_WORDS = 8
_WORTH_PADDING = 1.3  # a judgement: so much may one block lose, for one copy of the rounds
_WORTH_SLICING = 0.9  # a judgement, of the cycles: slices take kilobytes of code and of stack
_NO_SIMD = "has a table that no SIMD register holds, so it"


def choose_protection(target: Target, variant: Variant, is_described: bool) -> Protection:
    name = variant.options.protection or "none"
    if name not in target.protections:
        raise InputError(f"{name} is not made for {target.name}; drop --protection")
    if name != "none" and (variant.options.lanes or 1) > 1:
        raise InputError(f"{name} chooses its own lanes; drop --lanes")
    if is_described and name == "fault-hardened":
        return Lockstep()
    return _PROTECTIONS.get(name, Protection)()


def choose_engine(
    primitive: Primitive, context: Context, protection: Protection, routine: str, callers: int
) -> Engine:
    """Make the engine. `routine` names its function for one block; so many `callers` use it."""
    if isinstance(protection, Masking):
        return _masked_engine(primitive, context, protection)
    if context.is_sliced():
        return BitslicedEngine(primitive, protection.representation, context.gate_set)
    if kernels := protection.kernels(primitive, unrolling_of(primitive.rounds, context.variant)):
        # Only a cipher's own function for one block has a status, which can pass a verdict on.
        may_call = callers > 1 and not context.options.mode
        is_shared = may_call and context.variant.wants_one_copy
        serves_stored = may_call and context.options.share_rounds is not False
        return ScalarEngine(primitive, kernels, routine, is_shared, serves_stored)

    unit, lanes = context.features.simd, context.options.lanes or 0
    has_key, is_block = bool(context.cipher.key_words), context.cipher.kind == "block"
    plain = spell_out(primitive.rounds, context.early, has_constant_factor) if unit else None
    in_simd = plain and has_key and lanes != 1 and can_vectorize(plain)
    if lanes > 1 and not in_simd and (unit or not is_block):
        reason = _NO_SIMD if unit and has_key else "is no block cipher, and"
        raise InputError(f"{context.cipher.name} {reason} runs one lane; drop --lanes")

    # Beside SIMD code, scalar code runs one lane, and leaves the variant's tables to the other.
    tables: Tables | None = "described" if unit and context.tabulates() else None
    may_share = callers > 1 and is_block and protection.may_call_rounds

    def scalar_engine(lanes: int | None) -> tuple[ScalarEngine, ShapeRace]:
        planner = ShapeRace(primitive, context.overridden(Options(lanes=lanes, tables=tables)))
        is_shared = may_share and planner.should_share()
        pairs = planner.pair_kernel if is_block and not context.is_protected() else None
        engine = ScalarEngine(primitive, planner, routine, is_shared, pairs=pairs)
        if context.inner_forms and planner.planner.context.interleaves():
            engine.form = InterleavedForm(context.cipher.order)
        return engine, planner

    if not (unit and plain and in_simd):
        return scalar_engine(None if is_block else 1)[0]
    unrolling = unrolling_of(plain, context.variant)
    rolling = replace(context, name=f"{context.name} for SIMD", unrolling=unrolling)
    rounds = Rewriter(context.builder()).run(rolling.run([ROLL], plain))
    if is_block and not lanes and has_lookups(rounds):  # slices in scalar registers may be quicker
        scalar, planner = scalar_engine(None)
        if not SimdEngine(scalar, rounds, unit, planner.single_cycles).beats(planner.bulk_cycles()):
            return scalar
    scalar, planner = scalar_engine(1)
    simd = SimdEngine(scalar, rounds, unit, planner.single_cycles)
    if lanes or simd.beats_scalar_code():
        return simd
    side_by_side = _BUSY_WORDS // context.cipher.block_words
    if side_by_side < 2 or context.variant.compact or not is_block:
        return scalar
    return scalar_engine(side_by_side)[0]


def _masked_engine(primitive: Primitive, context: Context, protection: Masking) -> Engine:
    """Words for one block; and slices for as many as make a whole batch the cheaper."""
    may_batch = context.cipher.kind == "block" and not context.is_sliced()
    if context.is_sliced():  # the XOR of two round keys would be a word that the slices lack
        context.early.keeps_keys_apart = True
    guarded = replace(context, secrecy=protection.secrecy_of_words)  # so that trials count clearing
    planner = ShapeRace(primitive, guarded.overridden(Options(lanes=None if may_batch else 1)))
    batch = planner.bulk(numbered=False).blocks
    pads = batch > 1 and batch * planner.bulk_cycles() < planner.single_cycles() * _WORTH_PADDING
    words = StagedEngine(primitive, planner, pads)
    if context.inner_forms and planner.planner.context.interleaves():
        words.form = InterleavedForm(context.cipher.order)
    if not context.is_sliced():
        return words

    def cycles_of(rounds: Definition) -> int:
        return routine_cycles(rounds, replace(context, secrecy=protection.secrecy(rounds)))

    def find_batches() -> Batches | None:
        slices = BitslicedEngine(primitive, protection.representation, context.gate_set)
        break_even = slices.batch_cycles(cycles_of) / planner.single_cycles()
        pays = break_even < slices.best_batch * _WORTH_SLICING
        return (slices, math.ceil(break_even)) if pays else None

    return ByLengthEngine(words, find_batches, protection.wipe_clear_buffers)
