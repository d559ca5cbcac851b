"""Bulk functions in vector registers, beside scalar code for single blocks and short messages."""

from collections.abc import Iterator

from ..abi.signatures import local
from ..backend.processor import Processor
from ..engines.simd.vectorize import VectorKernel, can_vectorize
from ..errors import InputError
from ..ir.nodes import Function
from ..ir.rewriter import Rewriter
from ..ir.simd import SIMD_BYTES
from ..modes import blocks, keystream, lanes
from ..modes.lanes import Batching
from ..options import Options
from ..pipeline.planner import Planner, check_batch, rolled
from ..program.program import Program
from ..target.features import VectorUnit
from .plain import Direction

_KEYSTREAM = local(
    "lanes",
    "XORs the message with keystream from block number `first` on, as far as vectors pay.",
    *("k", "out", "in", "#length", "fixed", "#first"),
    result="size_t",
)
_MOST_GROUPS = 4  # they hide every latency; a power of two also divides the run between carries
_TEMPORARIES = 4
# In instructions: a lone group waits for its own results, and a partial one is copied twice.
_STALLS, _CALL, _COPIES_A_BYTE = 1.25, 120, 12


class Vectorized(Direction):
    def planner(self) -> Planner:
        """Scalar code needs no table: those of the variant live in vector registers."""
        tables = self.variant.options.tables
        scalar = Options(lanes=1, tables="described" if tables == "linear" else tables)
        return Planner(self.kernel, self.setting, self.target, self.variant.overridden(scalar))

    @property
    def unit(self) -> VectorUnit:
        assert isinstance(self.target, Processor)
        assert self.target.features.vectors
        return self.target.features.vectors

    def programs(self) -> Iterator[Program]:
        kind, asked = self.cipher.kind, self.variant.options.lanes
        if kind == "permutation" or asked == 1 or not can_vectorize(self.kernel):
            if (asked or 1) > 1 and kind != "permutation":
                raise InputError(
                    f"{self.cipher.name} has a table that no vector holds, so it runs one lane; "
                    "drop --lanes"
                )
            yield from super().programs()
            return
        planner, simplifier = self.planner(), Rewriter(self.lowering.builder())
        kernel = simplifier.run(rolled(self.kernel, self.schedule, self.variant))
        single, everything = planner.single(), self.batching(kernel, shares_input=False)
        self.batch_blocks = everything.groups * everything.lanes
        if kind == "block":
            yield blocks.one_block(self.program(self.verb), single)
            yield lanes.many_blocks(self.program(f"{self.verb}_blocks"), everything, self.verb)
        if self.forwards:
            counted = self.batching(kernel, self.precompute)._replace(groups=everything.groups)
            least = self.break_even(counted, planner.single_cost())
            helper = keystream.Helper(_KEYSTREAM.name, least)
            yield lanes.keystream(
                Program(self.setting, _KEYSTREAM), counted, self.precompute, least
            )
            if kind == "block":
                yield keystream.counter_mode(self.program("ctr"), single, self.precompute, helper)
            else:
                yield keystream.stream(self.program("xor"), single, self.precompute, helper)

    def batching(self, kernel: Function, shares_input: bool) -> Batching:
        """With `shares_input`, only the last word differs between blocks."""
        options, unit = self.variant.options, self.unit
        varying = kernel.params[-1:] if shares_input else kernel.params
        nibbles, aligns_keys = options.tables == "linear", bool(options.strict_alignment)
        plan = VectorKernel(kernel, varying, unit.keys_a_load, nibbles, aligns_keys)
        count = SIMD_BYTES // plan.lane
        if options.lanes and options.lanes % count:
            raise InputError(
                f"a vector holds {count} blocks of {self.cipher.name}; "
                f"use a multiple of {count} lanes, or 1 for scalar code"
            )
        room = unit.registers - unit.keys_a_load - plan.constants - _TEMPORARIES
        fitting = 1 if self.variant.compact else min(max(room // plan.carried, 1), _MOST_GROUPS)
        groups = options.lanes // count if options.lanes else 1 << fitting.bit_length() - 1
        if options.lanes:
            check_batch(kernel, groups, count)
        return Batching(plan, groups, self.lowering.layout)

    def break_even(self, batching: Batching, scalar_block: float) -> int:
        """The fewest bytes for which a group is quicker than scalar code."""
        block = self.cipher.block_bytes
        saved_a_byte = max(scalar_block / block - _COPIES_A_BYTE, 0.01)
        least = int((batching.kernel.cost() * _STALLS + _CALL) / saved_a_byte) + 1
        return min(least, batching.lanes * block)
