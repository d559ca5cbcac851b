"""Cuts words that are wider than a register into parts, lowest first."""

from collections.abc import Sequence

from ...ir.builder import Builder, bytes_of, words_of
from ...ir.nodes import KNOWN_EARLY, LEAVES, Data, Function, Kind, Node, Op, Type, nodes
from ...ir.rewriter import Translator, prune


def split_wide(function: Function, builder: Builder, register_bits: int) -> Function:
    splitter = _WordSplitter(builder, Type(register_bits))
    if not any(splitter.is_wide(v) for node in nodes(function.body) for v in (node, *node.args)):
        return function
    for param in function.params:
        splitter.images[param] = [builder.param(param.type, param.taint)]
    splitter.walk(function.body)
    return prune(builder.finish([splitter.single(result) for result in function.results]))


class _WordSplitter(Translator[list[Node]]):
    def __init__(self, builder: Builder, part: Type) -> None:
        super().__init__(builder)
        self.part = part

    def is_wide(self, node: Node) -> bool:
        return (
            node.type.kind is Kind.WORD and node.type.bits > self.part.bits and node.type.lanes == 1
        )

    def pass_in(self, param: Node, value: Node) -> Sequence[Node]:
        return self.image(value)

    def receive(self, param: Node, parts: Sequence[Node]) -> list[Node]:
        return list(parts)

    def translate(self, node: Node) -> list[Node]:
        builder, part = self.builder, self.part
        type = part if self.is_wide(node) else node.type
        count = node.type.size // part.size if self.is_wide(node) else 1
        if node.op in LEAVES:
            leaf = builder.leaf(node.op, node.type, node.attr, node.ones)
            wide = node.op in KNOWN_EARLY and count > 1
            return words_of(builder, part, bytes_of([leaf])) if wide else [leaf]
        args = [self.image(arg) for arg in node.args]
        if count == 1 and all(len(parts) == 1 for parts in args):
            return [builder.make(node.op, type, [parts[0] for parts in args], node.attr)]
        match node.op:
            case Op.XOR | Op.AND | Op.OR:
                return [builder.binary(node.op, a, b) for a, b in zip(*args, strict=True)]
            case Op.OPAQUE:
                return [builder.unary(Op.OPAQUE, each, node.reason) for each in args[0]]
            case Op.ADD | Op.SUB:
                op = Op.WIDE_ADD if node.op is Op.ADD else Op.WIDE_SUB
                whole = builder.make(op, node.type, args[0] + args[1])
                return [builder.make(Op.PART, part, (whole,), at) for at in range(count)]
            case Op.ROR | Op.SHL | Op.SHR:
                return [self.shifted(node, args[0], at) for at in range(count)]
            case Op.SHUFFLE:
                sources = [bytes_of(parts) for parts in args]
                return words_of(builder, type, [p and sources[p[0]][p[1]] for p in node.picks])
            case Op.LOOKUP:
                columns = [
                    tuple(value >> at * type.bits & type.mask for value in node.table.values)
                    for at in range(count)
                ]
                index = args[0][:1]
                return [builder.make(Op.LOOKUP, type, index, Data(type.bits, c)) for c in columns]
        return self.access(node, args)

    def shifted(self, node: Node, parts: list[Node], at: int) -> Node:
        builder, bits = self.builder, self.part.bits
        whole, rest = divmod(-node.amount if node.op is Op.SHL else node.amount, bits)

        def source(number: int) -> Node:
            inside = node.op is Op.ROR or 0 <= number < len(parts)
            return parts[number % len(parts)] if inside else builder.const(self.part, 0)

        low = builder.unary(Op.SHR, source(at + whole), rest)
        if not rest:
            return low
        high = builder.unary(Op.SHL, source(at + whole + 1), bits - rest)
        return builder.binary(Op.OR, low, high)

    def access(self, node: Node, args: list[list[Node]]) -> list[Node]:
        builder, part = self.builder, self.part
        (base,), (offset,) = args[:2]
        access = node.access._replace(size=part.size)
        places = [
            builder.binary(Op.ADD, offset, at) for at in range(0, node.access.size, part.size)
        ]
        if node.op is Op.LOAD:
            return [builder.load(part, base, place, access) for place in places]
        for place, value in zip(places, args[2], strict=True):
            builder.store(base, place, value, access)
        return []
