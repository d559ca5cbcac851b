"""Keeps to strict alignment, on a core whose loads and stores would otherwise take any address."""

from ...ir.builder import Builder, bytes_of
from ...ir.nodes import BYTE, Function, Node, Op
from ...ir.rewriter import Rewriter
from ...ir.simd import SIMD_BYTES


def align_accesses(function: Function, builder: Builder, may_test: bool) -> Function:
    """Split each access that may be misaligned into bytes, or mark it `strict` for the back end.

    A SIMD access is always marked, since a back end moves it as bytes in one instruction. With
    `may_test`, so is a word, and the back end tests its address.
    """

    def align(node: Node, args: list[Node]) -> Node | None:
        if node.op not in (Op.LOAD, Op.STORE) or node.access.native or node.access.size == 1:
            return None
        access = node.access
        # A stable load may be repeated at each use, and a test would be repeated with it.
        if access.size == SIMD_BYTES or (may_test and not access.stable):
            return builder.make(node.op, node.type, args, access._replace(strict=True))
        base, offset, *stored = args
        if node.op is Op.LOAD:
            loaded = builder.access_parts(BYTE, base, offset, access, None)
            return builder.shuffle(node.type, bytes_of(loaded))
        parts = (builder.shuffle(BYTE, [byte]) for byte in bytes_of(stored))
        builder.access_parts(BYTE, base, offset, access, parts)
        return node  # nothing reads a store's result

    return Rewriter(builder, align).run(function)
