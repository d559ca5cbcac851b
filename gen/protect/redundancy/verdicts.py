"""Functions that run redundant kernels, and store a result only after a clean verdict."""

from collections.abc import Sequence

from ...abi.module import STATUS_FAILED, STATUS_OK
from ...abi.signatures import Role, Signature
from ...ir.builder import ByteRef, bytes_of
from ...ir.nodes import RANDOM, U32, VOID, Node, Op, Relation, Type
from ...program.program import Definition, Kernel, Operand, Program, Setting, Var


class _Checked(Program):
    """Gives each kernel its random words, and keeps its verdict: `bad` is zero if it was clean."""

    bad: Var

    def run(self, kernel: Kernel, words: Sequence[Node]) -> list[ByteRef]:
        size = U32.size * (len(kernel.function.params) - len(words))
        chance = self.buffer("chance", size)
        if size:
            super().call(RANDOM, chance, size)
        drawn = [self.load(U32, chance, at, native=True) for at in range(0, size, U32.size)]
        *results, verdict = self.inline(kernel.function, [*words, *drawn])
        self.judge(self.builder.declassify(verdict))
        return bytes_of(results, self.setting.cipher.order)

    def judge(self, verdict: Node) -> None:
        self.bad = Var(verdict)


class CheckedBlock(_Checked):
    """A function of one block. After a fault, it stores zeros in place of the result."""

    def deliver(self, out: Operand, xored: Operand | None, results: Sequence[ByteRef]) -> None:
        assert not xored
        pieces = self.pieces(len(results))
        words = [Var(self.builder.shuffle(t, results[at : at + t.size])) for at, t in pieces]
        with self.when((self.bad, Relation.NE, 0), self.result, *words):
            for word in words:
                word.node = self.node(0, word.node.type)
            self.result.node = self.node(STATUS_FAILED, U32)
        self.write(out, bytes_of([word.node for word in words]))


class CheckedMessage(_Checked):
    """A function of many blocks. After a fault it stores no more, and at the end it zeroes all."""

    def __init__(self, setting: Setting, signature: Signature) -> None:
        super().__init__(setting, signature)
        self.given = {role: a.node for role, a in zip(signature.roles, self.arguments, strict=True)}
        self.memo = self.buffer("faults", U32.size)  # carries `bad` through the mode's loops
        self.store(self.memo, 0, self.node(0, U32), native=True)

    def judge(self, verdict: Node) -> None:
        self.bad = Var(self.compute(Op.OR, verdict, self._remembered()))
        self.store(self.memo, 0, self.bad.node, native=True)

    def call(self, name: str, *arguments: Operand, result: Type = VOID) -> Node:
        """Call the function of one block, whose status is then the verdict."""
        status = super().call(name, *arguments, result=U32)
        self.judge(self.compute(Op.XOR, status, STATUS_OK))
        return status

    def deliver(self, out: Operand, xored: Operand | None, results: Sequence[ByteRef]) -> None:
        with self.when((self.bad, Relation.EQ, 0)):
            super().deliver(out, xored, results)

    def xor_bytes(self, out: Operand, a: Operand, b: Operand, count: Operand) -> None:
        """A call that failed has left zeros for keystream, which would bare the message."""
        with self.when((self._remembered(), Relation.EQ, 0)):
            super().xor_bytes(out, a, b, count)

    def finish(self) -> Definition:
        given = self.given
        with self.when((self._remembered(), Relation.NE, 0), self.result):
            count = Var(given.get(Role.LENGTH) or self.times(given[Role.BLOCKS], self.block_bytes))
            with self.when((count, Relation.NE, 0)):
                self.zero(given[Role.OUT], count)
            if Role.IV in given:  # it may hold input that a withheld result was to replace
                self.zero(given[Role.IV], self.block_bytes)
            self.result.node = self.node(STATUS_FAILED, U32)
        return super().finish()

    def _remembered(self) -> Var:
        return Var(self.load(U32, self.memo, 0, native=True, public=True))
