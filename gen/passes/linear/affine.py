"""Affine forms over GF(2): what a linear circuit computes, whichever way its author wrote it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ...ir.nodes import Attribute, Node, Op, Type
from ...ir.semantics import result_of

Matrix = tuple[int, ...]
"""The image of each bit of a source."""

ValueByte = tuple[Node, int]
"""One byte of a value."""

ByteMap = int
"""A map from a source to one byte. Its byte n is the image of bit n, so maps add by XOR."""

IDENTITY: ByteMap = 0x8040201008040201


class Affine(NamedTuple):
    """The XOR of `constant` and of each source under its matrix."""

    terms: dict[Node, Matrix]
    constant: int = 0

    def row(self, byte: int) -> dict[ValueByte, ByteMap]:
        """The cells that one byte of the result depends on, each with its map."""
        return {
            (source, at): block
            for source, matrix in self.terms.items()
            for at, block in _blocks(matrix, source.ones, byte)
        }


@cache
def _blocks(matrix: Matrix, ones: int, byte: int) -> list[tuple[int, ByteMap]]:
    """A map that keeps all the bits that a cell can have is the identity, even for a nibble."""
    found = []
    for at in range(0, len(matrix), 8):
        images = bytes(column >> 8 * byte & 255 for column in matrix[at : at + 8])
        kept = bytes(ones >> at & 1 << bit for bit in range(8))
        if any(images):
            found.append(
                (at // 8, IDENTITY if images == kept else int.from_bytes(images, "little"))
            )
    return found


def cells_of(node: Node) -> list[ValueByte]:
    """The bytes that are not always zero."""
    return [(node, at) for at in range(node.type.size) if node.ones >> 8 * at & 255]


def matrix_of(block: ByteMap, bits: int = 8) -> Matrix:
    return tuple(block.to_bytes(bits, "little"))


@cache
def _identity(bits: int, ones: int) -> Matrix:
    return tuple(ones & 1 << bit for bit in range(bits))


def identity(source: Node) -> Matrix:
    return _identity(source.type.bits, source.ones)


def as_source(node: Node) -> Affine:
    return Affine({}, node.value) if node.op is Op.CONST else Affine({node: identity(node)})


def compose(node: Node, args: Sequence[Affine]) -> Affine:
    """The form of a linear `node`, from those of its operands."""
    constants = tuple(arg.constant for arg in args)
    terms = {}
    for source in dict.fromkeys(source for arg in args for source in arg.terms):
        matrices = tuple(arg.terms.get(source) or (0,) * source.type.bits for arg in args)
        if any(matrix := _through(node.op, node.type, node.attr, constants, matrices)):
            terms[source] = matrix
    return Affine(terms, result_of(node, constants))


@cache
def _through(
    op: Op, type: Type, attr: Attribute, constants: tuple[int, ...], matrices: tuple[Matrix, ...]
) -> Matrix:
    node = Node(op, type, (), attr)
    base = result_of(node, constants)
    columns = (map(int.__xor__, constants, column) for column in zip(*matrices, strict=True))
    return tuple(result_of(node, list(values)) ^ base for values in columns)
