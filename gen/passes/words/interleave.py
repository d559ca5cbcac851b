"""Holds each 64-bit word as its even bits and its odd bits, so that it rotates as they do.

That pays where a 32-bit rotation is free, and the rounds rotate much and add little. Constants and
round keys are converted ahead of time, as the builder folds. The technique is from "Keccak
implementation overview" (Bertoni, Daemen, Peeters, Van Assche and Van Keer, 2012).
"""

from collections.abc import Sequence

from ...ir.builder import Builder, Folding, bytes_of, words_of
from ...ir.nodes import BITWISE, MOVES, U32, U64, Function, Node, Op, Origin, nodes
from ...ir.rewriter import Rewriter, prune
from .split_wide import ColumnSplitter, is_wide

_MASKS = {8: 0x00FF00FF, 4: 0x0F0F0F0F, 2: 0x33333333, 1: 0x55555555}  # by distance
# In instructions: five masked swaps, against the most that a free rotation saves.
_CONVERSION, _ROTATION = 18, 4


def may_gain(rounds: Function) -> bool:
    """Whether the rotations of straight `rounds` could repay the conversions."""
    body = [node for node in nodes(rounds.body) if any(map(is_wide, (node, *node.args)))]
    moves = [node for node in body if node.op in MOVES and node.amount != U32.bits]
    rotations = sum(1 if node.op is Op.ROR else 0.5 for node in moves)  # two shifts may be one
    others = sum(node.op not in BITWISE | MOVES for node in body)
    ends = sum(map(is_wide, (*rounds.params, *rounds.results)))
    return rotations * _ROTATION > (ends + others) * _CONVERSION


def interleave(kernel: Function, schedule: Builder) -> Function:
    """The same kernel, which converts its words, runs the inner rounds, and converts them back."""
    builder = Builder(Folding.STRUCTURE, schedule)
    halves = [
        half for word in builder.params_like(kernel.params) for half in convert_in(builder, word)
    ]
    ends = iter(Rewriter(builder).inline(inner_rounds(kernel, schedule), halves))
    builder.origin = Origin()
    grouped = [[next(ends) for _ in range(1 + is_wide(word))] for word in kernel.results]
    return prune(builder.finish([convert_out(builder, parts) for parts in grouped]))


def on_inner_words(kernel: Function, schedule: Builder) -> Function:
    """The kernel on 64-bit words that stay interleaved: the even bits, and above them the odd."""
    builder = Builder(Folding.STRUCTURE, schedule)
    halves = words_of(builder, U32, bytes_of(builder.params_like(kernel.params)))
    ends = Rewriter(builder).inline(inner_rounds(kernel, schedule), halves)
    builder.origin = Origin()
    return prune(builder.finish(words_of(builder, U64, bytes_of(ends))))


def inner_rounds(kernel: Function, schedule: Builder) -> Function:
    """The kernel on a state that is interleaved already, and stays so."""
    builder = Builder(Folding.STRUCTURE, schedule)
    interleaver = _Interleaver(builder)
    for word in kernel.params:
        types = [U32, U32] if is_wide(word) else [word.type]
        interleaver.images[word] = [builder.param(type, word.taint) for type in types]
    interleaver.walk(kernel.body)
    return builder.finish([half for word in kernel.results for half in interleaver.image(word)])


def convert_in(builder: Builder, word: Node) -> list[Node]:
    """The even bits and the odd bits of a wide word. A narrower one stays whole."""
    if not is_wide(word):
        return [word]
    halves = words_of(builder, U32, bytes_of([word]))
    for distance in (16, *_MASKS):
        halves = _swap(builder, halves, distance)
    return halves


def convert_out(builder: Builder, halves: Sequence[Node]) -> Node:
    """The inverse of `convert_in`."""
    if len(halves) == 1:
        return halves[0]
    for distance in (*reversed(_MASKS), 16):
        halves = _swap(builder, halves, distance)
    return builder.shuffle(U64, bytes_of(halves))


def _swap(builder: Builder, halves: Sequence[Node], distance: int) -> list[Node]:
    """Exchange two bits of each bit's index: the one that picks the half, and `distance`."""
    if distance == 16:
        both = bytes_of(halves)
        return words_of(builder, U32, [*both[0:2], *both[4:6], *both[2:4], *both[6:8]])
    low, high = halves
    differing = builder.binary(Op.XOR, high, builder.ror(low, distance))
    change = builder.binary(Op.AND, differing, _MASKS[distance])
    return [
        builder.binary(Op.XOR, low, builder.ror(change, -distance)),
        builder.binary(Op.XOR, high, change),
    ]


class _Interleaver(ColumnSplitter):
    def translate(self, node: Node) -> list[Node]:
        builder = self.builder
        if is_wide(node) and node.op in MOVES:
            return [self.moved(node, self.image(node.args[0]), parity) for parity in (0, 1)]
        return convert_in(builder, builder.copy(node, list(map(self.whole, node.args))))

    def whole(self, word: Node) -> Node:
        """The plain word. The swaps hide which bits are zero, and an index must show that."""
        plain = convert_out(self.builder, self.image(word))
        return self.builder.binary(Op.AND, plain, word.ones) if plain.ones & ~word.ones else plain

    def moved(self, move: Node, halves: list[Node], parity: int) -> Node:
        amount, source = divmod(parity + (-move.amount if move.op is Op.SHL else move.amount), 2)
        if move.op is Op.ROR:
            return self.builder.ror(halves[source], amount)
        if abs(amount) == U32.bits:
            return self.builder.const(U32, 0)
        return self.builder.unary(move.op, halves[source], abs(amount))
