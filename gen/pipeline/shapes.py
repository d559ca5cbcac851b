"""Lists the shapes that the rounds could take, and lets the cost model choose among them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from ..ir.nodes import U64, Function, has_lookups
from ..options import Cost, Options
from ..passes.slices.plan import slice_type
from ..passes.slices.stages import LookUpStages
from ..passes.words.interleave import may_gain
from ..program.engine import Primitive
from ..program.program import Kernel
from .context import Context, RoundShape
from .planner import Planner

_WIDEST_CHEAP_CELL = 5  # bits; the circuits of wider S-boxes lose to their tables
# A judgement, not tuned: a second shape makes the key structure hold the round keys twice.
_WORTH_A_SECOND_SHAPE = 0.85  # of the cycles
_WORTH_PAIRING = 0.8  # of the cycles; the pair also goes through memory


def candidates(rounds: Function, context: Context) -> list[RoundShape]:
    """The shapes that the options allow and that might win on one block, the likeliest first."""
    shapes = list(_for_look_ups(rounds, context)) if has_lookups(rounds) else [RoundShape()]
    could_gain = context.splits_wide() and context.rotates_free() and may_gain(rounds)
    forms = context.inner_forms or (False, True)
    forms = forms if could_gain or len(forms) == 1 else (False,)
    return [shape._replace(interleaved=each) for each in forms for shape in shapes]


def _for_look_ups(rounds: Function, context: Context) -> Iterator[RoundShape]:
    stages, variant = LookUpStages(rounds), context.variant
    is_free_to_choose = variant.has_default_tables and not context.avoids_lookups()
    may_fuse = is_free_to_choose and not context.in_bytes() and not variant.compact
    has_one_circuit = len({view.base for view in stages.views.values()}) == 1
    # With idle lanes, several long circuits cost more than gathering the cells in each round.
    is_short = has_one_circuit or stages.cell_bits <= _WIDEST_CHEAP_CELL
    may_slice = is_short and _sliced_lanes(stages, context) > 0
    if may_slice and variant.compact:  # pending cells make rounds differ, and lengthen their loop
        yield RoundShape(sliced_blocks=1, pending=False)
    if may_slice:
        yield RoundShape(sliced_blocks=1)
    if may_fuse:
        yield RoundShape(fused=True)
    has_better = may_slice and (may_fuse or (context.avoids_lookups() and has_one_circuit))
    if not has_better:  # the rounds as they are described
        yield RoundShape()


def _sliced_lanes(stages: LookUpStages, context: Context) -> int:
    """How many blocks fill the slices, or 0 if slicing is not allowed or not worth a trial."""
    if not stages.slots or context.derives_keys():
        return 0
    is_cheap = context.variant.has_default_tables and stages.cell_bits <= _WIDEST_CHEAP_CELL
    word = slice_type(stages, context.features.register_for(U64))
    return word.bits // stages.slots if is_cheap or context.avoids_lookups() else 0


class ShapeRace:
    """Gives the scalar engine its kernels, each from the planner whose shape costs least."""

    def __init__(self, primitive: Primitive, context: Context) -> None:
        self.primitive, self.context = primitive, context
        self.planner = self._winner(candidates(primitive.rounds, context))

    def single(self) -> Kernel:
        return self.planner.single()

    def single_cycles(self) -> float:
        return self.planner.single_cost().cycles

    def bulk(self, numbered: bool) -> Kernel:
        return self._bulk_planner.bulk()

    def bulk_cycles(self) -> float:
        return self._bulk_planner.bulk_cost().cycles

    def pair_kernel(self) -> Kernel | None:
        """The bulk kernel, if one run of it beats a block alone and a block in bulk."""
        kernel = self.bulk(numbered=False)
        if kernel.blocks == 1:
            return None
        if not self.context.has_registers():
            return kernel if self.planner.context.shape.sliced_blocks else None
        apart = self.single_cycles() + self.bulk_cycles()
        return kernel if kernel.blocks * self.bulk_cycles() < apart * _WORTH_PAIRING else None

    def should_share(self) -> bool:
        return self.planner.should_share()

    @cached_property
    def _bulk_planner(self) -> Planner:
        """The planner for batches. Slices hold several blocks, so they may win only here."""
        own, context, rounds = self.planner.context.shape, self.context, self.primitive.rounds
        most = _sliced_lanes(LookUpStages(rounds), context) if has_lookups(rounds) else 0
        if not 1 < (blocks := context.options.lanes or most) <= most:
            return self.planner
        shape = RoundShape(sliced_blocks=blocks, pending=own.pending)
        filled = replace(
            context.overridden(Options(lanes=1)), name=f"{context.name}, {blocks} sliced"
        )
        full = self._planner(shape, filled)
        if own.sliced_blocks or not context.has_registers():
            return full
        worthwhile = self.planner.bulk_cost().cycles * _WORTH_A_SECOND_SHAPE
        return full if full.bulk_cost().cycles < worthwhile else self.planner

    def _winner(self, shapes: Sequence[RoundShape]) -> Planner:
        if len(shapes) == 1 or not self.context.has_registers():
            return self._planner(shapes[0], self.context)
        unwatched = replace(self.context, watch=None)
        planners = [self._planner(shape, unwatched) for shape in shapes]
        best = min(planners, key=lambda planner: self._price(planner.single_cost()))
        return self._planner(best.context.shape, self.context) if self.context.watch else best

    def _planner(self, shape: RoundShape, context: Context) -> Planner:
        return Planner(self.primitive, replace(context, shape=shape))

    def _price(self, cost: Cost) -> float:
        """For size, twice the flash is worth paying only for more than twice the speed."""
        return cost.cycles * cost.flash if self.context.variant.compact else cost.cycles
