"""The papers' fault detection: copies of a block lie in the lanes of the same registers."""

from collections.abc import Mapping, Sequence

from ...abi.module import STATUS_FAILED
from ...abi.signatures import Role, Signature
from ...errors import InputError
from ...ir.builder import ByteRef, bytes_of
from ...ir.nodes import BYTE, RANDOM, U32, Node, Op, Relation, nodes
from ...options import Options
from ...passes.linear.mixes import recognize_mixes
from ...passes.words.pack import Packer, Packing
from ...program.engine import Engine, Kernels, Primitive
from ...program.mode import EntryPoint
from ...program.program import Definition, Kernel, Operand, Program, Setting, Var
from ...program.protection import Protection
from .redundant_lanes import redundant_lanes
from .twice import LIMITS, Twice

_PUBLISHED = "Faults: WARNING: a published scheme, kept for comparison; prefer fault-hardened. "


class _InLanes(Twice):
    """Checks the rounds in lanes. Key setters run twice, since the papers leave them out."""

    uses_random, options = True, Options()
    packing: Packing

    def kernels(self, primitive: Primitive) -> Kernels:
        return _RedundantKernels(primitive, self.packing)

    def define(
        self,
        entry: EntryPoint,
        setting: Setting,
        engine: Engine,
        others: Mapping[str, EntryPoint],
    ) -> Definition:
        if entry.signature.sets_key:
            return super().define(entry, setting, engine, others)
        if entry.signature.is_companion:  # it passes on the status of what it calls
            return Protection.define(self, entry, setting, engine, others)
        program = _Checked(setting, entry.signature)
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

    def __init__(self, primitive: Primitive, packing: Packing) -> None:
        rounds, cipher = primitive.rounds, primitive.setting.cipher
        schedule = primitive.schedule.builder
        self.packer = Packer(recognize_mixes(rounds, schedule), schedule)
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


class _Checked(Program):
    """Runs redundant kernels. From the first fault on, no result is stored."""

    def __init__(self, setting: Setting, signature: Signature) -> None:
        super().__init__(setting, signature)
        self.given = {role: a.node for role, a in zip(signature.roles, self.arguments, strict=True)}
        self.bad = self.var(0, U32)
        self.memo = self.buffer("faults", U32.size)  # carries `bad` through the mode's loops
        if signature.is_bulk:
            self.store(self.memo, 0, self.bad.node, native=True)

    def run(self, kernel: Kernel, words: Sequence[Node]) -> list[ByteRef]:
        size = U32.size * (len(kernel.function.params) - len(words))
        chance = self.buffer("chance", size)
        if size:
            self.call(RANDOM, chance, size)
        drawn = [self.load(U32, chance, at, native=True) for at in range(0, size, U32.size)]
        *results, verdict = self.inline(kernel.function, [*words, *drawn])
        self.bad.node = self.builder.declassify(verdict)
        if self.signature.is_bulk:
            self.bad.node = self.compute(Op.OR, self.bad, self._remembered())
            self.store(self.memo, 0, self.bad.node, native=True)
        return bytes_of(results, self.setting.cipher.order)

    def deliver(self, out: Operand, xored: Operand | None, results: Sequence[ByteRef]) -> None:
        with self.when((self.bad, Relation.EQ, 0)):
            super().deliver(out, xored, results)

    def finish(self) -> Definition:
        given, bad = self.given, Var(self._remembered()) if self.signature.is_bulk else self.bad
        with self.when((bad, Relation.NE, 0), self.result):
            blocks = given.get(Role.BLOCKS) or self.node(1)
            count = Var(given.get(Role.LENGTH) or self.times(blocks, self.block_bytes))
            with self.when((count, Relation.NE, 0)):
                self.zero(given[Role.OUT], count)
            if Role.IV in given:  # it may hold input that a withheld result was to replace
                self.zero(given[Role.IV], self.block_bytes)
            self.result.node = self.node(STATUS_FAILED, U32)
        return super().finish()

    def _remembered(self) -> Node:
        return self.load(U32, self.memo, 0, native=True, public=True)
