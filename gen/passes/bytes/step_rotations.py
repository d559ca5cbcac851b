"""Makes each rotation a renaming of bytes and steps of one bit, for 8-bit processors.

Steps are shared between rotations of one word. A long way is left whole, for the multiplier.
"""

from ...ir.builder import Builder, bytes_of
from ...ir.nodes import KNOWN_EARLY, BitStep, Function, Node, Op
from ...ir.rewriter import Rewriter


def step_rotations(function: Function, builder: Builder, multiplies: bool) -> Function:
    def rotate(word: Node, amount: int) -> Node:
        size, right, left = word.type.size, amount % 8, -amount % 8
        # In cycles. A step to the right needs one more than a step to the left, to wrap its bit.
        cost, steps = min((left * (size + 1), -left), (right * (size + 2), right))
        if multiplies and 7 * size // 2 + 2 <= cost:
            return builder.ror(word, amount)
        for _ in range(abs(steps)):
            word = builder.unary(Op.WIDE_ROR, word, BitStep.RIGHT if steps > 0 else BitStep.LEFT)
        parts, whole = bytes_of([word]), (amount - steps) // 8 % size
        return builder.shuffle(word.type, parts[whole:] + parts[:whole])

    def step(node: Node, args: list[Node]) -> Node | None:
        if node.op not in (Op.ROR, Op.MIX) or args[0].op in KNOWN_EARLY:
            return None
        amounts = node.amounts if node.op is Op.MIX else (node.amount,)
        if node.type.size == 1:
            return builder.unary(Op.MIX, args[0], amounts)
        return builder.xor_all([rotate(args[0], amount) for amount in amounts])

    return Rewriter(builder, step).run(function)
