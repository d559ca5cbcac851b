"""Gives long runs to an engine with wide batches, and all else to one that has none."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from ..abi.signatures import local, verb
from ..ir.nodes import Relation
from ..program.blocks import Blocks, NumberedBlocks
from ..program.engine import Engine
from ..program.program import Kernel, Operand, Program, Var
from ..program.routines import LocalRoutines

Batches = tuple[Engine, int]
"""The engine for long runs, and the fewest blocks for which one of its batches is the cheaper."""


class ByLengthEngine(Engine):
    """Each engine runs in a routine of its own, so a call has only the frame that it needs.

    `find_batches` is asked only if a mode has a run of blocks, and gives None if no batch pays.
    `wipe` ends the routine for batches.
    """

    def __init__(
        self,
        short: Engine,
        find_batches: Callable[[], Batches | None],
        wipe: Callable[[Program], None],
    ) -> None:
        super().__init__(short.primitive)
        self.short, self._find_batches, self._wipe = short, find_batches, wipe
        self._workers = [short]

    @cached_property
    def _batches(self) -> Batches | None:
        if batches := self._find_batches():
            self._workers.append(batches[0])
            self.late_routines += batches[0].late_routines
        return batches

    @property
    def best_batch(self) -> int:
        return (self._batches[0] if self._batches else self.short).best_batch

    @property
    def all_routines(self) -> list[LocalRoutines]:
        return [self.routines, *(engine.routines for engine in self._workers)]

    def own_kernel(self) -> Kernel | None:
        return self.short.own_kernel()

    def one(self, program: Program, out: Operand, source: Operand) -> None:
        self.short.one(program, out, source)

    def call_one(self, program: Program, out: Operand, source: Operand) -> None:
        self.short.call_one(program, out, source)

    def run(self, program: Program, blocks: Blocks) -> None:
        self.batch_blocks = self.best_batch
        if not self._batches:
            self.short.run(program, blocks)
            return
        long, self.threshold = self._batches
        unit = program.block_bytes if isinstance(blocks, NumberedBlocks) else 1  # of `left`
        tail, taken = Var(blocks.left.node), program.var(0)
        with program.while_((tail, Relation.GE, (self.threshold - 1) * unit + 1), tail, taken):
            batch = program.smaller(tail, long.best_batch * unit)
            program.subtract(tail, batch)
            program.add(taken, batch)
        self._hand_over(program, blocks, long, taken)
        self._hand_over(program, blocks, self.short, tail)

    def _hand_over(self, program: Program, blocks: Blocks, engine: Engine, amount: Var) -> None:
        """Have `engine` run so much of what is left."""
        given, is_long = {"out": blocks.out, "left": amount}, engine is not self.short
        name = f"{verb(self.primitive.backward)}_{'batches' if is_long else 'singly'}"
        if isinstance(blocks, NumberedBlocks):
            given |= {"xored": blocks.xored, "fixed": blocks.fixed, "number": blocks.number}
            name += f"_numbered{blocks.numbering.suffix}"
        elif blocks.xored:
            given |= {"source": blocks.source, "xored": blocks.xored}
            name += "_xored"
        else:
            given["source"] = blocks.source

        def body(routine: Program) -> None:
            own = dict(zip(given, routine.arguments[1:], strict=True))
            engine.run(routine, replace(blocks, **own))  # type: ignore[arg-type]
            self._wipe(routine)

        parameters = (f"#{each}" if each in ("left", "number") else each for each in given)
        contract = f"Runs blocks {'in batches' if is_long else 'one by one'}."
        if is_long:
            self.late_routines += (name,)
        with program.when((amount, Relation.NE, 0)):
            signature = local(name, contract, "k", *parameters)
            self.routines.call(program, signature, body, program.keys, *given.values())
        blocks.skip(program, amount)
