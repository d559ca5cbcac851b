"""Regroups the XORs in a loop, so that the terms that no trip changes are summed by themselves."""

from collections import Counter
from collections.abc import Collection, Iterator

from ...ir.builder import Builder
from ...ir.nodes import KNOWN_EARLY, Node, Op, Region, Statement, operands
from ...ir.taint import ANY_SHARE

Summand = tuple[Node, int]
"""A value, and how far right it is rotated."""


def gather_invariant_terms(loop: Region, varying: Collection[Node]) -> bool:
    """Change the loop's body in place, and say whether anything changed.

    The operations that a new sum replaces stay behind, unread.
    """
    uses = Counter([*operands(loop.body), *loop.args])
    own = {node for node in loop.body if isinstance(node, Node) and node in varying}
    steps = {n for n in own if n.op in (Op.XOR, Op.ROR) and not n.taint & ANY_SHARE}
    inner = {arg for node in steps for arg in node.args if arg in steps and uses[arg] == 1}

    def terms(root: Node) -> Iterator[Summand]:
        pending = [(root, 0)]
        while pending:
            node, amount = pending.pop()
            if node is root or node in inner:
                amount += node.amount if node.op is Op.ROR else 0
                pending += ((arg, amount) for arg in reversed(node.args))
            else:
                yield node, amount

    body: list[Statement] = []
    for each in loop.body:
        if isinstance(each, Node) and each in steps and each not in inner and each.op is Op.XOR:
            body += _regrouped(each, list(terms(each)), varying)
        body.append(each)
    is_changed, loop.body[:] = len(body) > len(loop.body), body
    return is_changed


def _regrouped(root: Node, terms: list[Summand], varying: Collection[Node]) -> list[Statement]:
    """Give the sum new operands, if that gains, and return the operations that make those."""
    fixed = [term for term in terms if term[0] not in varying]
    if len(fixed) < 2 or all(node.op in (*KNOWN_EARLY, Op.LOAD) for node, _ in fixed):
        return []
    builder = Builder(schedule=Builder())  # immediates of a built-in key sum to another
    builder.origin = root.origin
    ordered = [*fixed, *(term for term in terms if term[0] in varying)]
    *others, last = (builder.ror(node, amount) for node, amount in ordered)
    total = builder.xor_all(others)
    root.args = (last, total) if total.op in KNOWN_EARLY else (total, last)
    return builder.finish().body
