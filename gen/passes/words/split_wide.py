"""Cuts words that are wider than 32 bits into parts, lowest first."""

from ...ir.builder import Builder, bytes_of, words_of
from ...ir.nodes import LEAVES, U32, Function, Kind, Node, Op, nodes
from ...ir.rewriter import Splitter, prune


def split_wide(function: Function, builder: Builder) -> Function:
    splitter = _WordSplitter(builder)
    if not any(_is_wide(v) for node in nodes(function.body) for v in (node, *node.args)):
        return function
    for param in function.params:
        splitter.images[param] = [builder.param(param.type, param.taint)]
    splitter.walk(function.body)
    return prune(builder.finish([splitter.single(result) for result in function.results]))


def _is_wide(node: Node) -> bool:
    return node.type.kind is Kind.WORD and node.type.bits > U32.bits and node.type.lanes == 1


class _WordSplitter(Splitter):
    def translate(self, node: Node) -> list[Node]:
        builder = self.builder
        type, count = (U32, node.type.size // U32.size) if _is_wide(node) else (node.type, 1)
        if node.op in LEAVES:
            leaf = builder.copy(node)
            return words_of(builder, U32, bytes_of([leaf])) if count > 1 else [leaf]
        args = [self.image(arg) for arg in node.args]
        if count == 1 and all(len(parts) == 1 for parts in args):
            return [builder.copy(node, [parts[0] for parts in args])]
        match node.op:
            case Op.XOR | Op.AND | Op.OR | Op.OPAQUE:
                columns = zip(*args, strict=True)
                return [builder.make(node.op, U32, column, node.attr) for column in columns]
            case Op.ADD | Op.SUB:
                op = Op.WIDE_ADD if node.op is Op.ADD else Op.WIDE_SUB
                whole = builder.make(op, node.type, args[0] + args[1])
                return builder.parts(U32, whole, range(count))
            case Op.ROR | Op.SHL | Op.SHR:
                return [self.shifted(node, args[0], at) for at in range(count)]
            case Op.SHUFFLE:
                sources = [bytes_of(parts) for parts in args]
                return words_of(builder, type, [p and sources[p[0]][p[1]] for p in node.picks])
            case Op.LOOKUP:
                tables = node.table.columns(type.bits, count)
                return [builder.make(Op.LOOKUP, type, args[0][:1], table) for table in tables]
        (base,), (offset,), *stored = args
        return builder.access_parts(U32, base, offset, node.access, stored[0] if stored else None)

    def shifted(self, node: Node, parts: list[Node], at: int) -> Node:
        builder, bits = self.builder, U32.bits
        whole, rest = divmod(-node.amount if node.op is Op.SHL else node.amount, bits)

        def source(number: int) -> Node:
            inside = node.op is Op.ROR or 0 <= number < len(parts)
            return parts[number % len(parts)] if inside else builder.const(U32, 0)

        low = builder.unary(Op.SHR, source(at + whole), rest)
        if not rest:
            return low
        high = builder.unary(Op.SHL, source(at + whole + 1), bits - rest)
        return builder.binary(Op.OR, low, high)
