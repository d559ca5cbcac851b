"""The papers' fault detection: copies of a block lie in the lanes of the same registers."""

from collections.abc import Mapping, Sequence

from ...errors import InputError
from ...ir.nodes import BYTE, U32, Op, nodes
from ...options import Options
from ...passes.linear.mixes import recognize_mixes
from ...passes.loops.roll import Unrolling, roll
from ...passes.words.pack import Packer, Packing
from ...program.engine import Engine, Kernels, Primitive
from ...program.mode import EntryPoint
from ...program.program import Definition, Kernel, Setting
from ...program.protection import Protection
from .checked_setter import checked_setter
from .redundant_lanes import redundant_lanes
from .twice import LIMITS, Twice
from .verdicts import CheckedBlock, CheckedMessage

_PUBLISHED = "Faults: WARNING: a published scheme, kept for comparison; prefer fault-hardened. "


class _InLanes(Twice):
    """Checks the rounds in lanes. Key setters run twice, since the papers leave them out."""

    uses_random, options = True, Options()
    packing: Packing

    def kernels(self, primitive: Primitive, unrolling: Unrolling | None) -> Kernels:
        return _RedundantKernels(primitive, self.packing, unrolling)

    def define(
        self,
        entry: EntryPoint,
        setting: Setting,
        engine: Engine,
        others: Mapping[str, EntryPoint],
    ) -> Definition:
        if entry.signature.sets_key and setting.compact:
            return checked_setter(entry, setting, engine)
        if entry.signature.sets_key:
            return super().define(entry, setting, engine, others)
        if entry.signature.is_companion:  # it passes on the status of what it calls
            return Protection.define(self, entry, setting, engine, others)
        kind = CheckedMessage if entry.signature.is_bulk else CheckedBlock
        program = kind(setting, entry.signature)
        entry.write(program, engine)
        return program.finish()


class TwoWay(_InLanes):
    packing = Packing(within=2, across=2, blocks_apart=True)
    note = (
        f"{_PUBLISHED}The block and a copy share each register. That catches most faults within "
        "one byte of a register. It misses most skips, faults that strike both copies alike, and "
        f"faults on the input, pointers, counts, stores and streaming state.{LIMITS}"
    )


class FourWay(_InLanes):
    packing = Packing(across=4, blocks_apart=True)
    note = (
        f"{_PUBLISHED}The block, a copy and two known answers share each register. That catches "
        "most faults within the rounds. It misses the same bit flipped in both copies, and faults "
        f"on the input, pointers, counts, stores and streaming state.{LIMITS}"
    )


class _RedundantKernels:
    """Kernels that take random words after the block, and give a verdict after the result."""

    def __init__(self, primitive: Primitive, packing: Packing, unrolling: Unrolling | None) -> None:
        rounds, cipher = primitive.rounds, primitive.setting.cipher
        schedule = primitive.schedule.builder
        rolled = roll(rounds, schedule, unrolling) if unrolling else rounds
        self.packer = Packer(recognize_mixes(rolled, schedule), schedule)
        self.packing, self.words, self.precomputes = (
            packing,
            cipher.block_words,
            primitive.precomputes,
        )
        types = {node.type for node in (*rounds.params, *nodes(rounds.body))}
        shuffles = any(node.op is Op.SHUFFLE for node in nodes(rounds.body))
        fits = types == {BYTE} and not shuffles and self.packer.allows(packing, U32.bits)
        if cipher.kind != "block" or not fits:
            raise InputError(
                f"{primitive.variant.options.protection} is for block ciphers on bytes that are "
                f"treated alike, without tables; for {cipher.name}, use fault-hardened"
            )
        self._single = self._varying(range(self.words))

    def single(self) -> Kernel:
        return self._single

    def bulk(self, numbered: bool) -> Kernel:
        return self._varying([self.words - 1]) if numbered and self.precomputes else self._single

    def _varying(self, words: Sequence[int]) -> Kernel:
        return Kernel(redundant_lanes(self.packer, self.packing, words), 1)
