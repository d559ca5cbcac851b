"""Makes the operations of masked code, and notes on each what may follow it without a leak."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from ....ir.builder import Builder
from ....ir.nodes import Attribute, Mark, Node, Op, is_not
from ....ir.taint import SHARES, BareWire, Crossing, Wire
from .linear import BitRows, LinearMap, MaskedSum, added, is_uniform


class Cover(Enum):
    """Why a word is safe."""

    PALETTE = auto()  # the function's own masks hide it, whatever its memory and the nonce are
    MEMORY = auto()  # it is made of masked words that lay in memory together, or of their masks
    OTHER = auto()


class GadgetHalf(NamedTuple):
    """Half of a product: the mask `n`, XOR some function of the secrets and the mask `m`."""

    n: BitRows
    m: BitRows

    def stays_uniform(self, other: "WordWire") -> bool:
        """Whether its XOR with that word is uniform for each value of `m`, and so hides all."""
        if other.half and other.half.m == self.m:
            return is_uniform(self.m + added(self.n, other.half.n))
        return bool(other.sum and is_uniform(self.m + added(self.n, other.sum.mask)))


@dataclass(frozen=True, eq=False)
class WordWire(Wire):
    """A safe word. The XOR of two such words is safe too in the cases that `may_follow` lists."""

    may_move = True
    cover: Cover
    sum: MaskedSum | None = None  # if it is linear
    is_mask: bool = False  # no secret went into it
    era: object = None  # of masked memory: words of one era have independent masks
    half: GadgetHalf | None = None
    partners: set[Wire] = field(default_factory=set)  # whose XOR with it is known to be safe

    def may_follow(self, old: Wire) -> bool:
        if not isinstance(old, WordWire):
            return False
        if old is self or old in self.partners or (self.is_mask and old.is_mask):
            return True
        if self.sum and old.sum:
            return (self.sum ^ old.sum).is_safe
        if any(a.half and a.half.stays_uniform(b) for a, b in ((self, old), (old, self))):
            return True
        if self.cover is old.cover is Cover.MEMORY:
            return not (self.is_mask or old.is_mask) and are_coeval(self.era, old.era)
        return {self.cover, old.cover} == {Cover.PALETTE, Cover.MEMORY}

    @property
    def is_fresh(self) -> bool:
        return self.cover is Cover.PALETTE


def are_coeval(a: object, b: object) -> bool:
    """None is the era of a key structure that is only read, and goes with any other."""
    return a is b or a is None or b is None


class WireWriter:
    """Writes operations as they are given: a rewrite might join the two shares of a secret."""

    def __init__(self, builder: Builder) -> None:
        self.builder, self.count = builder, 0

    def make(self, op: Op, *args: Node, attr: Attribute = None) -> Node:
        self.count += 1
        return self.builder.append(op, args[0].type, args, attr)

    def apply(self, operation: LinearMap, word: Node) -> Node:
        if operation.op is Op.AND:
            assert isinstance(operation.attr, int)
            return self.make(Op.AND, word, self.builder.const(word.type, operation.attr))
        return self.make(operation.op, word, attr=operation.attr)

    def inverted(self, word: Node) -> Node:
        if is_not(word):
            return word.args[0]
        made = self.make(Op.XOR, word, self.builder.const(word.type, -1))
        return self.like(made, word)

    def like(self, node: Node, model: Node) -> Node:
        """Note that it differs from `model` only by a public value."""
        if isinstance(wire := model.origin.wire, WordWire):
            self.note(node, wire.cover, wire.sum, is_mask=wire.is_mask, era=wire.era)
            pair(node, model)
        return node

    @staticmethod
    def note(
        node: Node,
        cover: Cover,
        sum: MaskedSum | None = None,
        *,
        is_mask: bool = False,
        era: object = None,
        half: GadgetHalf | None = None,
    ) -> Node:
        node.origin = node.origin._replace(wire=WordWire(node.op, cover, sum, is_mask, era, half))
        has_bare = any(isinstance(arg.origin.wire, BareWire) for arg in node.args)
        if node.op is Op.XOR and not has_bare:  # the XOR of any two of these three is the third
            pair(node, *node.args)
        return node

    def marked(self, mark: Mark, op: Op, *args: Node, attr: Attribute = None) -> Node:
        """An operation that reads or makes a plain secret."""
        return self.bare(self.make(op, *args, attr=attr), mark)

    @staticmethod
    def bare(node: Node, mark: Mark) -> Node:
        node.origin = node.origin._replace(mark=mark, wire=BareWire(node.op))
        return node

    def as_share(self, word: Node) -> Node:
        """Declare the result of a gadget, which has mixed the two shares, to be one of them."""
        if word.taint == SHARES[1]:
            return word
        declared = self.make(Op.OPAQUE, word, attr=Crossing.SECOND_SHARE)
        declared.origin = word.origin._replace(mark="")
        return declared


def pair(*nodes: Node) -> None:
    """Note that the XOR of any two of these is safe."""
    wires = [node.origin.wire for node in nodes if isinstance(node.origin.wire, WordWire)]
    for wire in wires:
        wire.partners.update(wires)
