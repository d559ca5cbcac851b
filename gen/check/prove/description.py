"""What a cipher's description gives, as terms. It is read just as its author's code ran."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...describe.trace import Traced
from ...ir.nodes import Function, Node, Op, nodes
from ...symbolic import terms
from ...symbolic.terms import Symbolic, SymbolicBytes, field, join, remembered, split


class DescribedPrimitive(NamedTuple):
    """A function of the key's words, those of a block or a nonce, and a stream cipher's counter."""

    function: Function
    word_bits: int
    is_big_endian: bool

    @classmethod
    def of(cls, cipher: Traced) -> "DescribedPrimitive":
        return cls(cipher.recorded, cipher.described_bits, cipher.described_order == "big")

    def __call__(
        self, key: SymbolicBytes, data: SymbolicBytes, *counter: Symbolic
    ) -> SymbolicBytes:
        return _result(self, key, data, counter)

    def in_order(self, parts: Sequence[Symbolic]) -> Sequence[Symbolic]:
        """From the order of memory to that of significance, or back."""
        return parts[::-1] if self.is_big_endian else parts

    def words(self, data: SymbolicBytes) -> Sequence[Symbolic]:
        number = join(8, *self.in_order(data))
        return self.in_order(split(number, self.word_bits, 8 * len(data) // self.word_bits))

    def bytes(self, words: Sequence[Symbolic]) -> SymbolicBytes:
        number = join(self.word_bits, *self.in_order(words))
        return tuple(self.in_order(split(number, 8, self.word_bits * len(words) // 8)))


@remembered
def _result(
    primitive: DescribedPrimitive, key: SymbolicBytes, data: SymbolicBytes, counter: SymbolicBytes
) -> SymbolicBytes:
    function = primitive.function
    given = [*primitive.words(key), *primitive.words(data), *counter]
    values = dict(zip(function.params, given, strict=True))

    def value(node: Node) -> Symbolic:
        return node.value if node.op is Op.CONST else values[node]

    for node, meaning in _steps(function):
        values[node] = meaning(*map(value, node.args))
    return primitive.bytes([value(node) for node in function.results])


@remembered
def _steps(function: Function) -> list[tuple[Node, Callable[..., Symbolic]]]:
    return [(node, _meaning(node)) for node in nodes(function.body)]


def _meaning(node: Node) -> Callable[..., Symbolic]:
    bits = node.type.bits
    match node.op:
        case Op.XOR | Op.AND | Op.OR:
            return {Op.XOR: terms.xor, Op.AND: terms.and_, Op.OR: terms.or_}[node.op]
        case Op.ADD:
            return lambda a, b: terms.add(a, b, bits)
        case Op.SUB:
            return lambda a, b: terms.subtract(a, b, bits)
        case Op.MUL:
            return lambda a, b: terms.product(a, b, bits)
        case Op.SHL:
            return lambda a: field(terms.shift_left(a, node.amount), 0, bits)
        case Op.SHR:
            return lambda a: field(a, node.amount, bits)
        case Op.ROR:
            return lambda a: terms.rotate_right(a, node.amount, bits)
        case Op.ROR_BY | Op.ROL_BY:
            sign = 1 if node.op is Op.ROR_BY else -1
            return lambda a, amount: terms.moved_by(
                a, amount, lambda a, by: terms.rotate_right(a, sign * by, bits)
            )
        case Op.SHUFFLE | Op.GATHER:
            unit = 8 if node.op is Op.SHUFFLE else 1
            return lambda *sources: join(
                unit, *(field(sources[p[0]], unit * p[1], unit) if p else 0 for p in node.picks)
            )
        case Op.LOOKUP:
            table = terms.entries(node.table.values)
            return lambda index: terms.lookup(table, field(index, 0, table.bits))
    raise ValueError(f"no description records {node.op}")
