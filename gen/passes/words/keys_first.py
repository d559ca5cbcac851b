"""Adds a round key before a rotation, for a processor whose rotations overwrite their operand.

If `x` is needed again, `ror(x) ^ k` takes a copy of it. `ror(x ^ k')` takes none, since `x` can be
XORed into the loaded key. The key schedule rotates `k` the other way, to give `k'`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from ...ir.builder import Builder
from ...ir.nodes import U32, Function, Node, Op, nodes
from ...ir.rewriter import Rewriter
from ...ir.uses import use_counts
from ...target.features import Features

_MOST_TERMS = 8  # of a sum, which bounds the search


def put_keys_first(function: Function, builder: Builder, features: Features) -> Function:
    uses = use_counts(function)
    copying, sums = _copying_rotations(function, uses, features), dict(_sums(function, uses))
    chosen: dict[Node, tuple[Node, Node]] = {}
    taken: set[Node] = set()
    for node, terms in sums.items():
        key = next((term for term in terms if term.op is Op.EARLY), None)
        rotation = next((term for term in terms if term in copying), None)
        if key and rotation and taken.isdisjoint(terms):
            chosen[node] = key, rotation
            taken.add(rotation)
    if not chosen:
        return function

    def change(node: Node, _: list[Node]) -> Node | None:
        if node not in chosen:
            return None
        (key, rotation), others = chosen[node], list(sums[node])
        others.remove(key)
        others.remove(rotation)
        kept = builder.ror(rewriter.image(rotation.args[0]), copying[rotation])
        amount = rotation.amount - copying[rotation]
        keyed = builder.binary(Op.XOR, kept, builder.ror(rewriter.image(key), -amount))
        return builder.xor_all([*map(rewriter.image, others), builder.ror(keyed, amount)])

    rewriter = Rewriter(builder, change)
    return rewriter.run(function)


def _sums(function: Function, uses: Counter[Node]) -> Iterator[tuple[Node, list[Node]]]:
    """Each XOR with its terms, those of the XORs that only it reads among them."""
    found: dict[Node, list[Node]] = {}
    for node in (node for node in nodes(function.body) if node.op is Op.XOR):
        parts = (found.get(arg, [arg]) if uses[arg] == 1 else [arg] for arg in node.args)
        if len(terms := [term for part in parts for term in part]) <= _MOST_TERMS:
            found[node] = terms
            yield node, terms


def _copying_rotations(
    function: Function, uses: Counter[Node], features: Features
) -> dict[Node, int]:
    """The rotations of a word that is needed again, each with the amount at which that is kept.

    The amount is not 0 where another rotation of the word is a cheaper place to start from.
    """
    amounts: dict[Node, list[int]] = defaultdict(list)
    for node in (node for node in nodes(function.body) if node.op is Op.ROR):
        amounts[node.args[0]].append(node.amount)
    left, copying = Counter(uses), dict[Node, int]()
    for node in nodes(function.body):
        left.subtract(node.args)
        if node.op is Op.ROR and node.type.lanes == 1 and uses[node] == 1:
            (word,), bits = node.args, node.type.bits
            for start in [0] * bool(left[word]) + amounts[word] * (node.type != U32):
                rest = (node.amount - start) % bits
                if node.type == U32 or (bits, rest) in features.narrow_rotations:
                    copying.setdefault(node, start)
    return copying
