"""Shapes a kernel as a variant asks, and lets the cost model choose what that leaves open."""

import itertools
from functools import cached_property

from ..abi.signatures import SIGNATURES
from ..backend.machine import Code, PlacedBlock, Step
from ..backend.processor import Processor
from ..errors import InputError
from ..ir.builder import Builder
from ..ir.nodes import BYTE, U32, Function, nodes
from ..modes.blocks import sample
from ..options import Variant
from ..passes.linear.linear_bytes import tabulate_linear_bytes
from ..passes.linear.linear_layers import Style, shape_linear_layers
from ..passes.linear.mixes import recognize_mixes
from ..passes.loops.roll import Unrolling, roll
from ..passes.words.pack import Packer, Packing
from ..program.program import Kernel, Program, Setting
from ..target.features import Features
from ..target.target import Target
from .lowering import Lowering

MAX_BATCH_OPERATIONS = 400_000

_COMPACT = Unrolling(operations=10)  # less, and the loop itself would take most of the time
_SAMPLE = Unrolling(operations=48)  # enough to compare packings
_MOST_UNROLLED = 6000  # operations; past this even `fast` keeps a loop
_LARGE = Unrolling(operations=500)
_WIDEST_IN_A_BATCH = 64  # bytes; a wider block overflows the registers by itself
_WORTH_A_WIDER_BATCH = 0.94  # it takes more flash, and longer for short messages


def _unrolling(kernel: Function, variant: Variant) -> Unrolling | None:
    if variant.options.unroll is not None:
        return Unrolling(rounds=variant.options.unroll) if variant.options.unroll else None
    if variant.compact:
        return _COMPACT
    return _LARGE if len(kernel.body) > _MOST_UNROLLED else None


def rolled(kernel: Function, schedule: Builder, variant: Variant) -> Function:
    unrolling = _unrolling(kernel, variant)
    return roll(kernel, schedule, unrolling) if unrolling else kernel


def operations(kernel: Function) -> int:
    """Those in its code, so a loop's body counts once."""
    return sum(1 for _ in nodes(kernel.body))


def check_batch(kernel: Function, groups: int, lanes_a_group: int) -> None:
    """Each group of lanes has its own copy of the kernel."""
    size = operations(kernel)
    if groups > 1 and groups * size > MAX_BATCH_OPERATIONS:
        most = max(MAX_BATCH_OPERATIONS // size, 1) * lanes_a_group
        raise InputError(
            f"{groups * lanes_a_group} lanes take {groups * size:,} operations, and the limit for "
            f"a batch is {MAX_BATCH_OPERATIONS:,}; use --lanes {most}, or fewer"
        )


class Planner:
    def __init__(self, hoisted: Function, setting: Setting, target: Target, variant: Variant):
        self.setting, self.target, self.variant = setting, target, variant
        self.options = variant.options
        self.features = target.features if isinstance(target, Processor) else Features()
        self.hoisted = self._with_tables(hoisted)
        self.packer = self._packer(self._unrolling())
        self._costs: dict[Packing, float] = {}

    def single(self) -> Kernel:
        return self._kernel(self._best([1]))

    def single_cost(self) -> float:
        return self._cost(self._best([1]))

    def bulk(self) -> Kernel | None:
        """None if the bulk functions should call the one-block function."""
        lanes = self.options.lanes
        if not lanes and operations(self.packer.kernel) > _MOST_UNROLLED:
            return None  # a call costs nothing beside so much code, and saves copies of it
        may_batch = self.setting.cipher.block_bytes <= _WIDEST_IN_A_BATCH
        packing = self._best([lanes] if lanes else [1, 2, 4] if may_batch else [1])
        if not lanes and packing.groups == packing.blocks > 1 and not self._unrolling():
            # Blocks side by side only share key loads, which one unrolled block may not need.
            packing = min(
                self._best([1]), packing, key=lambda each: self._cost_by(self.packer, each)
            )
        by_calls = packing.blocks == 1 and self.variant.bulk_by_calls
        return None if by_calls else self._kernel(packing)

    def _with_tables(self, kernel: Function) -> Function:
        schedule, tables, features = self.setting.schedule, self.options.tables, self.features
        if tables == "fused" and features.register == BYTE:
            raise InputError(
                f"fused tables need 32-bit registers; on {self.target.name}, use linear"
            )
        style = Style(
            words=features.register != BYTE
            and (tables == "fused" or isinstance(self.target, Processor)),
            fused=tables == "fused",
            free_rotation=bool(features.rotates_operand_of),
            doubles=features.register == BYTE,
            spreads=features.spreads,
            doubling_table=tables == "linear" and self.options.table_memory == "ram",
        )
        kernel = shape_linear_layers(kernel, schedule, style)
        return tabulate_linear_bytes(kernel, schedule) if tables == "linear" else kernel

    def _kernel(self, packing: Packing) -> Kernel:
        return Kernel(self.packer.pack(packing), packing.blocks)

    def _unrolling(self) -> Unrolling | None:
        return _unrolling(self.hoisted, self.variant)

    def _packer(self, unrolling: Unrolling | None) -> Packer:
        schedule = self.setting.schedule
        kernel = roll(self.hoisted, schedule, unrolling) if unrolling else self.hoisted
        return Packer(recognize_mixes(kernel, schedule), schedule)

    @cached_property
    def _sampler(self) -> Packer:
        """A rolled kernel compiles quickly, and ranks packings much as the unrolled one would."""
        return self.packer if self._unrolling() else self._packer(_SAMPLE)

    def _best(self, batch_sizes: list[int]) -> Packing:
        in_registers = isinstance(self.target, Processor) and self.features.register == U32
        register_bits = U32.bits if in_registers else 0
        if not in_registers:
            batch_sizes = batch_sizes[:1]
        forced = len(batch_sizes) == 1
        best: Packing | None = None
        for blocks, within in itertools.product(batch_sizes, (1, 2, 4)):
            shapes = [Packing(within, n, blocks // n) for n in (4, 2, 1) if blocks % n == 0]
            fitting = [shape for shape in shapes if self.packer.allows(shape, register_bits)]
            if self.options.pack not in (None, within):
                continue
            for shape in fitting if not forced else fitting[:1]:
                if shape.groups > 2 and not forced:
                    continue
                if not best:  # later shapes hold more in a register, or are at most two groups
                    check_batch(self.packer.kernel, shape.groups, shape.across)
                margin = _WORTH_A_WIDER_BATCH if best and blocks > best.blocks else 1
                if not best or self._cost(shape) < self._cost(best) * margin:
                    best = shape
        if not best:
            raise InputError(
                f"{self.setting.cipher.name} on {self.target.name} cannot keep {self.options.pack} "
                "words in a register: that needs narrow words, treated alike, without tables; "
                "drop the pack option"
            )
        return best

    def _cost(self, packing: Packing) -> float:
        """Modelled cycles for each block."""
        if packing not in self._costs:
            packer = self._sampler if self._sampler.allows(packing, U32.bits) else self.packer
            self._costs[packing] = self._cost_by(packer, packing)
        return self._costs[packing]

    def _cost_by(self, packer: Packer, packing: Packing) -> float:
        assert isinstance(self.target, Processor)
        signature = SIGNATURES["encrypt"]
        kernel = Kernel(packer.pack(packing), packing.blocks)
        function = sample(Program(self.setting, signature), kernel).finish()
        lowering = Lowering(self.target, self.variant, self.setting.schedule)
        code = lowering.machine_code(lowering.lower(function), signature).code
        return _cycles(self.target, code) / packing.blocks


def _cycles(processor: Processor, code: Code) -> int:
    straight: list[Step] = []
    total = 0
    for entry in code:
        if isinstance(entry, PlacedBlock):
            total += _cycles(processor, entry.body) * (entry.block.trips or 1)
        else:
            straight.append(entry)
    return total + processor.cycles(straight)
