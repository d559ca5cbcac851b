"""Runs a block beside a copy of itself in the same registers, and shuffles the lanes each round.

With four lanes, the other two run fixed blocks under fixed round keys, whose answers are known.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce

from ...ir.builder import Builder, Folding, bytes_of, words_of
from ...ir.interpreter import Interpreter
from ...ir.nodes import BYTE, U32, Function, Node, Op, operands
from ...ir.rewriter import prune
from ...passes.words.pack import FixedKeys, Packer, Packing
from .shuffle_lanes import LaneShuffler

_KNOWN_BYTES = {1: 0x6B, 3: 0xD4}  # that fill the fixed blocks, by lane; any two would do
_EVEN_BYTES = 0x00FF00FF


def redundant_lanes(packer: Packer, packing: Packing, varying: Collection[int]) -> Function:
    """Make the redundant kernel.

    It takes the block, then random words. It gives the block, then a word that is zero unless a
    fault showed. Only the block's `varying` words, and what they reach, are shuffled in place.
    """
    kernel, schedule, lanes = packer.kernel, packer.schedule, packing.across
    known = dict.fromkeys(_KNOWN_BYTES, _known_keys(kernel)) if lanes > 2 else {}
    packed = packer.pack(packing, known)

    shuffler = LaneShuffler(Builder(Folding.STRUCTURE, schedule), lanes)
    builder, count = shuffler.builder, len(kernel.params)
    block = builder.params_like(kernel.params)
    inputs = [block] * lanes
    for lane in known:
        if len(varying) == count:
            inputs[lane - 1], inputs[lane] = _beside(builder, block, _KNOWN_BYTES[lane])
        else:  # the words that vary must not touch the others
            inputs[lane] = [builder.const(BYTE, _KNOWN_BYTES[lane])] * count
    for at, param in enumerate(packed.params):
        lane, number = divmod(at, count)
        shuffler.images[param] = inputs[lane][number]
        if number in varying and lane not in known:
            shuffler.moving.add(param)
    # Each computed result is a lane of a register.
    registers = dict.fromkeys(each.args[0] for each in packed.results if each.op is Op.SHUFFLE)
    shuffler.rounds([each for each in packed.body if each not in packed.results], [], registers)
    shuffler.settle(registers)

    order = _gathering_order(packed.results[:count]) if packing.within > 1 else range(count)
    blocks = [
        _in_words(builder, [shuffler.image(packed.results[lane * count + at]) for at in order])
        for lane in range(lanes)
    ]
    signs = _differences(builder, blocks, _answers(builder, kernel, known)) + shuffler.trips_left
    bad = reduce(lambda a, b: builder.binary(Op.OR, a, b), signs)
    # The result comes from the very words that were compared.
    compared = _in_bytes(builder, [builder.opaque(word, "compared") for word in blocks[0]])
    return prune(builder.finish([*(compared[order.index(at)] for at in range(count)), bad]))


def _known_keys(kernel: Function) -> Mapping[Node, int]:
    """Round keys that count up in the order of their use, so that a setter needs no table of them.

    None is zero, and neighbours differ, so a key that is left out or misplaced changes the answers.
    """
    rows: list[Node] = []
    for statement in kernel.body:
        leaves = [leaf for leaf in operands([statement]) if leaf.op is Op.EARLY]
        trips = range(max((len(leaf.rows) for leaf in leaves), default=0))
        rows += [leaf.rows[trip % len(leaf.rows)] for trip in trips for leaf in leaves]
    return {row: 1 + at % BYTE.mask for at, row in enumerate(dict.fromkeys(rows))}


def _beside(builder: Builder, block: Sequence[Node], fixed: int) -> tuple[list[Node], list[Node]]:
    """The block and a fixed one, with each pair of bytes together. Two pairs are made at once."""
    filling = (fixed << 8) * 0x00010001
    own: list[Node] = []
    known: list[Node] = []
    for word in _in_words(builder, block):
        halves = [builder.binary(Op.AND, builder.ror(word, by), _EVEN_BYTES) for by in (0, 8)]
        even, odd = (_in_bytes(builder, [builder.binary(Op.OR, each, filling)]) for each in halves)
        own += even[0], odd[0], even[2], odd[2]
        known += even[1], odd[1], even[3], odd[3]
    return own, known


def _gathering_order(results: Sequence[Node]) -> list[int]:
    """An order in which words of the block are quick to gather: from halves of two registers."""
    registers = list(dict.fromkeys(each.args for each in results))
    alternate = registers[::2] + registers[1::2]  # one delta swap then gives the true order
    return sorted(range(len(results)), key=lambda at: alternate.index(results[at].args))


def _answers(builder: Builder, kernel: Function, known: FixedKeys) -> dict[int, list[Node]]:
    answers = {}
    for lane, keys in known.items():
        answer = Interpreter(keys).call(kernel, [_KNOWN_BYTES[lane]] * len(kernel.params))
        answers[lane] = _in_words(builder, [builder.const(BYTE, byte) for byte in answer])
    return answers


def _differences(
    builder: Builder, blocks: Sequence[list[Node]], answers: Mapping[int, list[Node]]
) -> list[Node]:
    """How each lane's words differ from its known answer, or else from the first lane's."""
    return [
        builder.binary(Op.XOR, word, expected)
        for lane in range(1, len(blocks))
        for word, expected in zip(blocks[lane], answers.get(lane, blocks[0]), strict=True)
    ]


def _in_words(builder: Builder, block: Sequence[Node]) -> list[Node]:
    return words_of(builder, U32, [*bytes_of(block), *[None] * (-len(block) % U32.size)])


def _in_bytes(builder: Builder, words: Sequence[Node]) -> list[Node]:
    return words_of(builder, BYTE, bytes_of(words))
