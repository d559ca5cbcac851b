"""Gives long runs to an engine with wide batches, and all else to one that has none."""

from ..program.blocks import Blocks
from ..program.engine import Engine
from ..program.program import Kernel, Operand, Program
from ..program.routines import LocalRoutines
from .bitsliced.engine import BitslicedEngine


class ByLengthEngine(Engine):
    """A batch runs while so many blocks are left, at `least`, even if they do not fill it."""

    def __init__(self, short: Engine, long: BitslicedEngine, least: int) -> None:
        super().__init__(short.primitive)
        self.short, self.long, self.least = short, long, least
        self.late_routines = long.late_routines

    @property
    def best_batch(self) -> int:
        return self.long.best_batch

    @property
    def all_routines(self) -> list[LocalRoutines]:
        return [self.short.routines, self.long.routines]

    def own_kernel(self) -> Kernel | None:
        return self.short.own_kernel()

    def one(self, program: Program, out: Operand, source: Operand) -> None:
        self.short.one(program, out, source)

    def run(self, program: Program, blocks: Blocks) -> None:
        self.batch_blocks = self.long.batch_blocks
        with program.while_(blocks.at_least(program, self.least), *blocks.cursors):
            self.long.run_batch(program, blocks)
        self.short.run(program, blocks)
