"""Lets the ordinary modes run a kernel that takes random words and reports faults."""

from collections.abc import Sequence

from ..abi.module import STATUS_FAILED, STATUS_OK
from ..abi.signatures import Signature
from ..ir.builder import ByteRef, bytes_of
from ..ir.nodes import RANDOM, U32, Node, Op, Relation
from ..ir.rewriter import Rewriter
from ..program.program import Kernel, Operand, Program, Setting, Var


class Checked(Program):
    """From the first fault on, nothing is written. Call `conclude` after the mode."""

    def __init__(self, setting: Setting, signature: Signature) -> None:
        super().__init__(setting, signature)
        self.given = {
            p.name: a.node for p, a in zip(signature.parameters, self.arguments, strict=True)
        }
        self.is_bulk = bool({"length", "blocks"} & self.given.keys())
        self.bad = self.var(0, U32)
        self.memo = self.buffer("faults", U32.size)  # carries `bad` through the mode's loops
        if self.is_bulk:
            self.store(self.memo, 0, self.bad.node, native=True)

    def run(self, kernel: Kernel, words: Sequence[Node]) -> list[ByteRef]:
        size = U32.size * (len(kernel.function.params) - len(words))
        chance = self.buffer("chance", size)
        if size:
            self.call(RANDOM, chance, size)
        drawn = [self.load(U32, chance, at, native=True) for at in range(0, size, U32.size)]
        outside = self.builder.origin
        *results, self.bad.node = Rewriter(self.builder).inline(kernel.function, [*words, *drawn])
        self.builder.origin = outside
        if self.is_bulk:
            self.bad.node = self.compute(Op.OR, self.bad, self.load(U32, self.memo, 0, native=True))
            self.store(self.memo, 0, self.bad.node, native=True)
        return bytes_of(results, self.setting.cipher.order)

    def write(self, base: Operand, data: Sequence[ByteRef], native: bool = False) -> None:
        with self.when((self.bad, Relation.EQ, 0)):
            super().write(base, data, native)

    def write_xored(self, out: Operand, source: Operand, data: Sequence[ByteRef]) -> None:
        with self.when((self.bad, Relation.EQ, 0)):
            super().write_xored(out, source, data)

    def conclude(self) -> Program:
        given, status = self.given, self.var(STATUS_OK, U32)
        bad = Var(self.load(U32, self.memo, 0, native=True)) if self.is_bulk else self.bad
        with self.when((bad, Relation.NE, 0), status):
            blocks = given.get("blocks") or self.node(1)
            count = Var(given.get("length") or self.times(blocks, self.block_bytes))
            with self.when((count, Relation.NE, 0)):
                self.zero(given.get("out") or given["state"], count)
            status.node = self.node(STATUS_FAILED, U32)
        return self.returning(status)
