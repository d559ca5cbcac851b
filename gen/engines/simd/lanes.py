"""Moves blocks between memory and the lanes of SIMD registers."""

from collections.abc import Sequence

from ...ir.builder import bytes_of
from ...ir.nodes import Access, Across, Node, Op
from ...ir.simd import SIMD_BYTES, simd_type
from ...ir.simd_builder import SimdBuilder
from ...program.blocks import Blocks
from ...program.program import Program, Var
from .vectorize import SimdKernel


class Lanes:
    """Moves a group's blocks between memory and one SIMD register for each word."""

    def __init__(self, program: Program, kernel: SimdKernel) -> None:
        setting = program.setting
        self.program, self.kernel, self.cipher = program, kernel, setting.cipher
        self.simd = SimdBuilder(program.builder, setting.address, setting.size)
        self.bits, self.lanes = self.cipher.word.bits, kernel.lanes
        self.group_bytes = self.lanes * program.block_bytes
        words = self.cipher.block_words
        self.tile = min(words, self.lanes)  # so many registers are transposed together
        fills_lanes = kernel.lane == self.cipher.word.size
        self.zips = fills_lanes and self.tile.bit_count() == 1 and not words % self.tile

    def run(self, blocks: Blocks, groups: Sequence[Sequence[Node]]) -> None:
        """Run the rounds on these inputs, store the results, and move past them."""
        kernel, program = self.kernel, self.program
        keys = tuple(kernel.stream(program.builder))
        start = program.setting.schedule.layout.place_sequence(keys)
        results = kernel.run(self.simd, program.compute(Op.ADD, program.keys, start), groups)
        for group, words in enumerate(results):
            self.write(blocks.out, blocks.xored, group, words)
        blocks.advance(program, len(groups) * self.lanes)

    def offsets(self, group: int, first_word: int) -> range:
        start = group * self.group_bytes + first_word * self.cipher.word.size
        step = max(self.program.block_bytes, SIMD_BYTES)
        return range(start, start + self.tile * step, step)

    def in_order(self, value: Node) -> Node:
        swaps = self.cipher.order == "big" and self.bits > 8
        return self.simd.make(Op.REVERSE, self.bits, [value]) if swaps else value

    def read(self, source: Var, group: int) -> list[Node]:
        program, type, words = self.program, simd_type(self.bits), list[Node]()
        if not self.zips:
            return self.read_word_by_word(source, group)
        for first in range(0, self.cipher.block_words, self.tile):
            tile = [program.load(type, source, at) for at in self.offsets(group, first)]
            for _ in range(self.tile.bit_length() - 1):
                neighbours = zip(tile[::2], tile[1::2], strict=True)
                pairs = [self.simd.pair(Across.UNZIP, self.bits, *each) for each in neighbours]
                tile = [pair[half] for half in range(2) for pair in pairs]
            words += map(self.in_order, tile)
        return words

    def write(self, out: Var, source: Var | None, group: int, words: Sequence[Node]) -> None:
        """Store a group's blocks, XORed with the bytes at `source` if there is one."""
        program, simd = self.program, self.simd
        if not self.zips:
            return self.write_word_by_word(out, source, group, words)
        for first in range(0, len(words), self.tile):
            tile = list(map(self.in_order, words[first : first + self.tile]))
            for _ in range(self.tile.bit_length() - 1):
                halves = zip(tile, tile[self.tile // 2 :], strict=False)
                tile = [each for a, b in halves for each in simd.pair(Across.ZIP, self.bits, a, b)]
            places = list(zip(self.offsets(group, first), tile, strict=True))
            for some in (places[at : at + 2] for at in range(0, len(places), 2)):
                if source:
                    texts = [program.load(value.type, source, at) for at, value in some]
                    pairs = zip(some, texts, strict=True)
                    some = [(at, simd.make(Op.XOR, 8, [v, text])) for (at, v), text in pairs]
                for at, value in some:
                    program.store(out, at, value)
        return None

    def staged(self, word: int, lane: int = 0) -> tuple[Node, Node]:
        """Locate a word in the stack buffer, through which go the blocks that cannot be zipped."""
        buffer = self.program.buffer("lanes", SIMD_BYTES * self.cipher.block_words)
        return buffer, self.program.node(word * SIMD_BYTES + lane * self.kernel.lane)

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
        for at, value in enumerate(words):
            program.store(*self.staged(at), value)
        for lane in range(self.lanes):
            block = [program.load(cipher.word, *self.staged(at, lane)) for at in range(len(words))]
            to, data = self.block_at(out, group, lane), bytes_of(block, cipher.order)
            program.deliver(to, source and self.block_at(source, group, lane), data)

    def numbered(self, first: Node, shift: int, groups: int) -> list[Node]:
        """Make each group's last word: `first`, plus each block's index, shifted left."""
        simd, lane, bits = self.simd, self.kernel.lane, first.type.bits

        def constant(values: Sequence[int]) -> Node:
            return simd.constant(b"".join((v << shift).to_bytes(lane, "little") for v in values))

        made = [simd.make(Op.ADD, bits, [simd.splat(first), constant(range(self.lanes))])]
        while len(made) < groups:
            made.append(simd.make(Op.ADD, bits, [made[-1], constant([self.lanes] * self.lanes)]))
        return made
