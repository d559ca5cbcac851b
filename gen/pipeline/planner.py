"""Shapes the rounds as a variant asks, and lets the cost model choose what that leaves open."""

import itertools
from dataclasses import replace
from functools import cached_property, partial

from ..errors import InputError
from ..ir.nodes import U32, Function, has_lookups, nodes
from ..options import MASKED, Cost, Variant
from ..passes.loops.roll import Unrolling
from ..passes.words.pack import Packer, Packing
from ..program.engine import Primitive, check_batch
from ..program.program import Kernel
from .context import Context
from .passes import LAYERS, LOGIC, MIXES, PACK, ROLL
from .trial import trial_cost

# These were tuned on the built-in ciphers.
_COMPACT = Unrolling(operations=10)  # less, and the loop itself would take most of the time
_ONE_ROUND = Unrolling()
_SAMPLE = Unrolling(operations=48)  # enough to compare packings
_MOST_UNROLLED = 6000  # operations; past this even `fast` keeps a loop
_MOST_UNROLLED_BYTES = 12_000  # of all results, where each takes an instruction or two
_MOST_TRIED_WHOLE = 1000  # operations; such a trial takes about 0.3 s
_LARGE = Unrolling(operations=500)
_WIDEST_IN_A_BATCH = 64  # bytes; a wider block overflows the registers by itself
_WORTH_A_WIDER_BATCH = 0.94  # it takes more flash, and longer for short messages


def unrolling_of(rounds: Function, variant: Variant) -> Unrolling | None:
    """Say what a trip of the rounds' loop must hold, or give None for no loop."""
    if variant.options.unroll is not None:
        return Unrolling(rounds=variant.options.unroll) if variant.options.unroll else None
    if variant.options.protection in MASKED:  # whose gadgets are long
        return _ONE_ROUND if variant.compact else _COMPACT
    if variant.compact:
        return _COMPACT
    return _LARGE if len(rounds.body) > _MOST_UNROLLED else None


class Planner:
    """Makes the kernels of the scalar engine, in one shape."""

    def __init__(self, primitive: Primitive, context: Context) -> None:
        self.setting, self.context, self.options = primitive.setting, context, context.options
        self.rounds = context.run(LAYERS, primitive.rounds)
        self.unrolling = unrolling_of(self.rounds, context.variant)
        if self.options.unroll is None and context.avoids_lookups() and has_lookups(self.rounds):
            self.unrolling = _COMPACT  # circuits will make even one round long
        if self.options.unroll is None and not self.unrolling and context.in_bytes():
            result_bytes = sum(node.type.size for node in nodes(self.rounds.body))
            self.unrolling = _COMPACT if result_bytes > _MOST_UNROLLED_BYTES else None
        self.packer = self._packer(replace(context, unrolling=self.unrolling))
        self._costs: dict[Packing, Cost] = {}
        self._kernels: dict[Packing, Kernel] = {}

    def single(self) -> Kernel:
        return self._kernel(self._best([1]))

    def single_cost(self) -> Cost:
        """The cost of one block. Short rounds are tried whole, since a loop costs them much."""
        if not self.unrolling and len(self.rounds.body) <= _MOST_TRIED_WHOLE:
            return self._cost_by(self.packer, self._best([1]))
        return self._cost(self._best([1]))

    def bulk(self) -> Kernel:
        return self._kernel(self._bulk_packing)

    def bulk_cost(self) -> Cost:
        return self._cost(self._bulk_packing)

    def should_share(self) -> bool:
        """Whether a function should call the rounds that another holds, or have its own copy."""
        if (self.options.lanes or 1) > 1:
            return False  # the other's are for one block
        if self.options.share_rounds is not None:
            return self.options.share_rounds
        features, kernel = self.context.features, self.packer.kernel
        weights = self.context.variant.weights
        moved = (*kernel.params, *kernel.results)  # a copy also loads and stores the block
        parts = (
            -(-node.type.size // features.register.size) for node in (*moved, *nodes(kernel.body))
        )
        copy = Cost(flash=features.operation_bytes * sum(parts))
        weights = weights._replace(flash=weights.flash * features.flash_scarcity)
        return features.call.price(weights) < copy.price(weights)

    @cached_property
    def _bulk_packing(self) -> Packing:
        lanes = self.options.lanes
        may_batch = self.setting.cipher.block_bytes <= _WIDEST_IN_A_BATCH
        packing = self._best([lanes] if lanes else [1, 2, 4] if may_batch else [1])
        if not lanes and packing.groups == packing.blocks > 1 and not self.unrolling:
            # Blocks side by side only share key loads, which one unrolled block may not need.
            return min(self._best([1]), packing, key=partial(self._cost_by, self.packer))
        return packing

    def _kernel(self, packing: Packing) -> Kernel:
        if packing not in self._kernels:
            name = f"{self.context.name}, {packing.blocks} at once"
            context = replace(self.context, name=name, packer=self.packer, packing=packing)
            self._kernels[packing] = self._counted(context.run([PACK], self.packer.kernel))
        return self._kernels[packing]

    def _packer(self, context: Context) -> Packer:
        return Packer(context.run([ROLL, *LOGIC, MIXES], self.rounds), context.early, strays=True)

    @cached_property
    def _sampler(self) -> Packer:
        """The packer for trials: a rolled kernel compiles quickly, and ranks packings alike."""
        if self.unrolling:
            return self.packer
        return self._packer(replace(self.context, unrolling=_SAMPLE, watch=None))

    def _best(self, batch_sizes: list[int]) -> Packing:
        in_registers = self.context.in_words()
        register_bits = U32.bits if in_registers else 0
        if not in_registers:
            batch_sizes = batch_sizes[:1]
        forced = len(batch_sizes) == 1
        most_groups = 1 if self.context.is_masked() else 2  # shares and masks fill the registers
        best: Packing | None = None
        for blocks, within in itertools.product(batch_sizes, (1, 2, 4)):
            shapes = [Packing(within, n, blocks // n) for n in (4, 2, 1) if blocks % n == 0]
            fitting = [shape for shape in shapes if self.packer.allows(shape, register_bits)]
            if self.options.pack not in (None, within):
                continue
            for shape in fitting if not forced else fitting[:1]:
                if shape.groups > most_groups and not forced:
                    continue
                if not best:  # later shapes hold more in a register, or are at most two groups
                    check_batch(self.packer.kernel, shape.groups, shape.across)
                margin = _WORTH_A_WIDER_BATCH if best and blocks > best.blocks else 1
                if not best or self._cost(shape).cycles < self._cost(best).cycles * margin:
                    best = shape
        if not best:
            raise InputError(
                f"{self.setting.cipher.name} on {self.context.target.name} cannot keep "
                f"{self.options.pack} words in a register: that needs narrow words, treated alike, "
                "without tables; drop the pack option"
            )
        return best

    def _cost(self, packing: Packing) -> Cost:
        """Modelled cycles for each block and, if the rounds are rolled, their flash."""
        if packing not in self._costs:
            packer = self._sampler if self._sampler.allows(packing, U32.bits) else self.packer
            self._costs[packing] = self._cost_by(packer, packing)
        return self._costs[packing]

    def _cost_by(self, packer: Packer, packing: Packing) -> Cost:
        return trial_cost(self._counted(packer.pack(packing)), self.setting, self.context)

    def _counted(self, function: Function) -> Kernel:
        return Kernel(function, len(function.results) // self.setting.cipher.block_words)
