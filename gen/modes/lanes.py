"""Modes whose blocks lie in the lanes of vectors."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..abi.key_layout import KeyLayout
from ..describe.ciphers import NONCE_BYTES
from ..engines.simd.vectorize import VectorKernel, Vectors
from ..ir.builder import bytes_of
from ..ir.nodes import BYTE, U32, Access, Across, Node, Op, Relation
from ..ir.simd import SIMD_BYTES, simd_type
from ..program.program import Program, Var


class Batching(NamedTuple):
    kernel: VectorKernel
    groups: int  # in a wide batch; what is left over goes one group at a time
    layout: KeyLayout

    @property
    def lanes(self) -> int:
        return SIMD_BYTES // self.kernel.lane

    @property
    def widths(self) -> list[int]:
        return sorted({self.groups, 1}, reverse=True)


class _Lanes:
    """Moves a group's blocks between memory and one vector for each word."""

    def __init__(self, program: Program, batching: Batching) -> None:
        setting, kernel = program.setting, batching.kernel
        self.program, self.batching, self.cipher = program, batching, setting.cipher
        self.vectors = Vectors(program.builder, setting.address, setting.size)
        self.bits, self.lanes = self.cipher.word.bits, batching.lanes
        self.group_bytes = self.lanes * program.block_bytes
        words = self.cipher.block_words
        self.tile = min(words, self.lanes)  # so many vectors are transposed together
        fills_lanes = kernel.lane == self.cipher.word.size
        self.zips = fills_lanes and self.tile.bit_count() == 1 and not words % self.tile

    def run(self, key: Var, groups: Sequence[Sequence[Node]]) -> list[list[Node]]:
        kernel, program = self.batching.kernel, self.program
        start = self.batching.layout.place_sequence(tuple(kernel.stream(program.builder)))
        return kernel.run(self.vectors, program.compute(Op.ADD, key, start), groups)

    def offsets(self, group: int, first_word: int) -> range:
        start = group * self.group_bytes + first_word * self.cipher.word.size
        step = max(self.program.block_bytes, SIMD_BYTES)
        return range(start, start + self.tile * step, step)

    def in_order(self, vector: Node) -> Node:
        swaps = self.cipher.order == "big" and self.bits > 8
        return self.vectors.make(Op.REVERSE, self.bits, [vector]) if swaps else vector

    def read(self, source: Var, group: int) -> list[Node]:
        program, type, words = self.program, simd_type(self.bits), list[Node]()
        if not self.zips:
            return self.read_word_by_word(source, group)
        for first in range(0, self.cipher.block_words, self.tile):
            tile = [program.load(type, source, at) for at in self.offsets(group, first)]
            for _ in range(self.tile.bit_length() - 1):
                neighbours = zip(tile[::2], tile[1::2], strict=True)
                pairs = [self.vectors.pair(Across.UNZIP, self.bits, *each) for each in neighbours]
                tile = [pair[half] for half in range(2) for pair in pairs]
            words += map(self.in_order, tile)
        return words

    def write(self, out: Var, source: Var | None, group: int, words: Sequence[Node]) -> None:
        """XORed with the bytes at `source`, if there is one."""
        program, vectors = self.program, self.vectors
        if not self.zips:
            return self.write_word_by_word(out, source, group, words)
        for first in range(0, len(words), self.tile):
            tile = list(map(self.in_order, words[first : first + self.tile]))
            for _ in range(self.tile.bit_length() - 1):
                halves = zip(tile, tile[self.tile // 2 :], strict=False)
                tile = [
                    each for a, b in halves for each in vectors.pair(Across.ZIP, self.bits, a, b)
                ]
            places = list(zip(self.offsets(group, first), tile, strict=True))
            for some in (places[at : at + 2] for at in range(0, len(places), 2)):
                if source:
                    texts = [program.load(vector.type, source, at) for at, vector in some]
                    pairs = zip(some, texts, strict=True)
                    some = [(at, vectors.make(Op.XOR, 8, [v, text])) for (at, v), text in pairs]
                for at, vector in some:
                    program.store(out, at, vector)
        return None

    def staged(self, word: int, lane: int = 0) -> tuple[Node, Node]:
        """Shapes that no zipping serves go through the stack."""
        buffer = self.program.buffer("lanes", SIMD_BYTES * self.cipher.block_words)
        return buffer, self.program.node(word * SIMD_BYTES + lane * self.batching.kernel.lane)

    def block_at(self, base: Var, group: int, lane: int) -> Node:
        offset = group * self.group_bytes + lane * self.program.block_bytes
        return self.program.compute(Op.ADD, base, offset)

    def read_word_by_word(self, source: Var, group: int) -> list[Node]:
        program, access = self.program, Access(self.cipher.word.size)
        for lane in range(self.lanes):
            data = program.read(self.block_at(source, group, lane), program.block_bytes)
            for at, word in enumerate(program.words(data)):
                program.builder.store(*self.staged(at, lane), word, access)
        count, type = self.cipher.block_words, simd_type(self.bits)
        return [program.load(type, *self.staged(at)) for at in range(count)]

    def write_word_by_word(
        self, out: Var, source: Var | None, group: int, words: Sequence[Node]
    ) -> None:
        program, cipher = self.program, self.cipher
        for at, vector in enumerate(words):
            program.store(*self.staged(at), vector)
        for lane in range(self.lanes):
            block = [program.load(cipher.word, *self.staged(at, lane)) for at in range(len(words))]
            to, data = self.block_at(out, group, lane), bytes_of(block, cipher.order)
            if source:
                program.write_xored(to, self.block_at(source, group, lane), data)
            else:
                program.write(to, data)

    def numbered(self, first: Node, shift: int, groups: int) -> list[Node]:
        """For each group: the word `first`, plus each block's place in the batch, shifted left."""
        vectors, lane, bits = self.vectors, self.batching.kernel.lane, first.type.bits

        def constant(values: Sequence[int]) -> Node:
            return vectors.constant(b"".join((v << shift).to_bytes(lane, "little") for v in values))

        made = [vectors.make(Op.ADD, bits, [vectors.splat(first), constant(range(self.lanes))])]
        while len(made) < groups:
            made.append(vectors.make(Op.ADD, bits, [made[-1], constant([self.lanes] * self.lanes)]))
        return made


def many_blocks(program: Program, batching: Batching, single: str) -> Program:
    key, out, source, blocks = program.arguments
    lanes = _Lanes(program, batching)

    def advance(count: int) -> None:
        program.add(out, count * program.block_bytes)
        program.add(source, count * program.block_bytes)
        program.subtract(blocks, count)

    for groups in batching.widths:
        enough, cursors = (blocks, Relation.GE, groups * lanes.lanes), (out, source, blocks)
        with program.when(enough, *cursors), program.repeat_while(enough, *cursors):
            inputs = [lanes.read(source, group) for group in range(groups)]
            for group, words in enumerate(lanes.run(key, inputs)):
                lanes.write(out, None, group, words)
            advance(groups * lanes.lanes)
    with program.while_((blocks, Relation.NE, 0), out, source, blocks):
        program.call(single, key, out, source)
        advance(1)
    return program


def _unshared(program: Program, words: Sequence[Node], group: int) -> list[Node]:
    """Without precomputation, every group does all its own work."""
    return [program.builder.opaque(word, "group", group) for word in words]


def keystream(program: Program, batching: Batching, precompute: bool, least: int) -> Program:
    """All whole groups, and a partial one if it has `least` bytes. Returns the blocks begun.

    In counter mode, the caller sees to it that only the counter's last byte changes.
    """
    key, out, source, left, fixed, first = program.arguments
    lanes, cipher, number = _Lanes(program, batching), program.setting.cipher, Var(first.node)

    def fixed_part() -> Callable[[Node], tuple[list[Node], int]]:
        """Gives the scalar words, and where in the last of them the block's number lies."""
        if cipher.kind == "stream":
            words = program.words(program.read(fixed, NONCE_BYTES))
            return lambda number: ([*words, program.resize(number, U32)], 0)
        data = program.read(fixed, program.block_bytes)[:-1]
        shift = (cipher.word.bits - 8) * (cipher.order == "little")
        return lambda number: (program.words([*data, (program.resize(number, BYTE), 0)]), shift)

    def batches(groups: int) -> None:
        size, inputs = groups * lanes.group_bytes, fixed_part() if precompute else None
        with program.repeat_while((left, Relation.GE, size), out, source, left, number):
            (*shared, last), shift = (inputs or fixed_part())(number.node)
            words = [
                [*(shared if precompute else _unshared(program, shared, group)), each]
                for group, each in enumerate(lanes.numbered(last, shift, groups))
            ]
            for group, vectors in enumerate(lanes.run(key, words)):
                lanes.write(out, source, group, vectors)
            program.add(number, groups * lanes.lanes)
            program.advance(out, source, left, size)

    if batching.groups > 1:
        wide = left, Relation.GE, batching.groups * lanes.group_bytes
        with program.when(wide, out, source, left, number):
            batches(batching.groups)
    with program.while_((left, Relation.GE, least), out, source, left, number):
        buffer = program.buffer("group", lanes.group_bytes)
        real_out, real_length, before = out.node, Var(left.node), number.node
        partial = real_length, Relation.LT, lanes.group_bytes
        with program.when(partial, out, source, left):
            program.copy(buffer, source, left)
            out.node, source.node, left.node = buffer, buffer, program.node(lanes.group_bytes)
        batches(1)
        with program.when(partial, number):
            program.copy(real_out, buffer, real_length)
            number.node, at = before, program.var(0)
            with program.repeat_while((at, Relation.LT, real_length), at, number):
                program.add(at, program.block_bytes)
                program.add(number, 1)
    return program.returning(Var(program.compute(Op.SUB, number, first)))
