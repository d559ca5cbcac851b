"""Makes operations on SIMD registers."""

from collections.abc import Sequence

from .builder import Builder, bytes_of, words_of
from .nodes import KNOWN_EARLY, U32, Access, Across, Data, Node, Op, SimdOp, Type
from .simd import SIMD_BYTES, is_simd, simd_type

NO_BYTE = 0xFF
"""An index for which PERMUTE gives zero."""


class SimdBuilder:
    def __init__(self, builder: Builder, address: Type, size: Type) -> None:
        self.builder, self.address, self.size = builder, address, size

    def make(
        self, kind: Op | Across, bits: int, args: Sequence[Node], amount: int | None = None
    ) -> Node:
        return self.builder.make(Op.SIMD, simd_type(bits), args, SimdOp(kind, amount))

    def pair(self, kind: Across, bits: int, a: Node, b: Node) -> list[Node]:
        both = self.builder.make(Op.SIMD, simd_type(bits, 2), (a, b), SimdOp(kind))
        return self.builder.parts(simd_type(bits), both, range(2))

    def constant(self, data: bytes) -> Node:
        """A register of these bytes, which is loaded once, before the loop."""
        builder, type = self.builder, simd_type(8)
        table = Data(8, tuple(data.ljust(SIMD_BYTES, b"\0")), SIMD_BYTES)
        start = builder.leaf(Op.TABLE, self.address, table)
        access = Access(SIMD_BYTES, stable=True, native=True, table=table)
        return builder.load(type, start, builder.const(self.size, 0), access)

    def repeated(self, byte: int) -> Node:
        """A register of one byte repeated, which is rematerialized if registers are short."""
        return self.builder.const(simd_type(8), simd_type(8).splat(byte))

    def splat(self, word: Node) -> Node:
        if is_simd(word.type):
            return word
        if word.op in KNOWN_EARLY:
            word = self.builder.opaque(word, "scalar")
        is_split = word.type.bits > self.address.bits  # an address fills a register
        parts = words_of(self.builder, U32, bytes_of([word])) if is_split else [word]
        return self.make(Across.SPLAT, word.type.bits, parts)
