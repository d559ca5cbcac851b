"""A straight-line setter, with the views of it that the rollers share."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ...ir.builder import Builder, Folding, bytes_of
from ...ir.nodes import (
    BYTE,
    IMPURE,
    VOID,
    Attribute,
    Data,
    Function,
    Node,
    Op,
    Type,
    nodes,
    post_order,
)
from ...ir.rewriter import Rewriter


class PartialSetter(NamedTuple):
    """A setter of some slots, and the stores that it leaves to another."""

    function: Function
    left: list[Node]


def is_constant_xor(node: Node) -> bool:
    return node.op is Op.XOR and node.args[1].op is Op.CONST


def without_constant(node: Node) -> tuple[Node, int]:
    """A value and a constant whose XOR is `node`."""
    constant = 0
    while is_constant_xor(node):
        node, constant = node.args[0], constant ^ node.args[1].value
    return node, constant


def copy_cone(rewriter: Rewriter, wanted: Node) -> Node:
    """Copy a node, and whatever it needs that has no image yet."""
    for node in post_order(wanted, lambda each: each.args, rewriter.images):
        rewriter.image(node)
    return rewriter.images[wanted]


def remake(builder: Builder, op: Op, type: Type, args: Sequence[Node], attr: Attribute) -> Node:
    """An operation of the setter, on operands that may have gone round a loop or through memory."""
    if op is Op.ROR_BY and args[1].op is Op.CONST:
        return builder.ror(args[0], args[1].value)
    if isinstance(attr, Data) and args[0].ones >= len(attr.values):  # it has lost its known zeros
        highest = (1 << (len(attr.values) - 1).bit_length()) - 1
        args = [builder.binary(Op.AND, args[0], highest)]
        if padding := (0,) * (args[0].ones + 1 - len(attr.values)):
            attr = attr._replace(values=attr.values + padding)
    return builder.make(op, type, args, attr)


def remaking(builder: Builder) -> Rewriter:
    """A rewriter that copies each operation by `remake`."""
    return Rewriter(
        builder, lambda n, args: remake(builder, n.op, n.type, args, n.attr) if args else None
    )


def with_whole_stores(setter: Function) -> Function:
    """Store each word whole whose bytes lie side by side. That suits 8-bit processors alone."""
    stores = {node.args[1].value: node for node in nodes(setter.body) if node.op is Op.STORE}
    builder = Builder(Folding.NONE)
    rewriter, joined = Rewriter(builder), dict[Node, list[Node]]()

    def word_of(store: Node | None) -> Node | None:
        is_byte = store and store.args[2].op is Op.SHUFFLE and store.args[2].type == BYTE
        return store.args[2].args[0] if store and is_byte else None

    for at in sorted(stores):
        if stores[at] not in joined and (word := word_of(stores[at])):
            run = [stores[at + byte] for byte in range(word.type.size) if at + byte in stores]
            if [word_of(each) for each in run] == [word] * word.type.size:
                joined |= {each: [] for each in run} | {run[0]: run}

    def join(node: Node, args: list[Node]) -> Node | None:
        if not (run := joined.get(node)):
            return node if node in joined else None
        word = rewriter.image(node.args[2].args[0])
        picks = [(word, pick[1]) for each in run for pick in each.args[2].picks if pick]
        value = word if picks == bytes_of([word]) else builder.shuffle(word.type, picks)
        return builder.make(Op.STORE, VOID, [*args[:2], value], node.access._replace(size=len(run)))

    rewriter.change = join
    return rewriter.run(setter)


class StraightSetter:
    """A function of the key structure and the key. Its stores have constant offsets."""

    def __init__(self, function: Function) -> None:
        self.function, self.body = function, list(nodes(function.body))
        self.stores = {node.args[1].value: node for node in self.body if node.op is Op.STORE}
        self.time = {node: at for at, node in enumerate(self.body)}

    def only(self, stores: Iterable[Node]) -> "StraightSetter":
        """The setter that makes just these stores."""
        needed = set(stores)
        for node in reversed(self.body):
            needed.update(node.args if node in needed else ())
        return StraightSetter(
            Function(self.function.params, [*filter(needed.__contains__, self.body)], [])
        )

    @cached_property
    def folded(self) -> Rewriter:
        """Its copy under every rule, in which values that were only spelled differently are one."""
        rewriter = Rewriter(Builder(Folding.FULL))
        rewriter.inline(self.function, rewriter.builder.params_like(self.function.params))
        return rewriter

    @cached_property
    def shapes(self) -> dict[int, int]:
        """For each store's offset, a number for the last few operations that make its value."""
        numbers: dict[object, int] = {}
        shapes: dict[Node, int] = {}
        for _ in range(3):
            below, shapes = shapes, {}
            for node in self.body:
                if is_constant_xor(node):
                    shapes[node] = shapes.get(node.args[0], -1)
                else:
                    attr = None if node.op in IMPURE else node.attr
                    shape = node.op, node.type, attr, *(below.get(arg, -1) for arg in node.args)
                    shapes[node] = numbers.setdefault(shape, len(numbers))
        return {at: shapes.get(store.args[2], -1) for at, store in self.stores.items()}
