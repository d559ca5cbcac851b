"""Moves whatever depends only on the key into the key schedule."""

from ...ir.builder import Builder, Folding
from ...ir.nodes import Function, Node, Op, nodes
from ...ir.rewriter import Rewriter, prune

_FEW = 4  # of the rounds, one in so many


def hoist_keys(
    traced: Function, key_words: int, for_rolling: bool = False, keeps_steps: bool = False
) -> tuple[Function, Builder]:
    """The kernel, which reads EARLY leaves in place of the key, and the schedule behind them.

    The schedule stays open: later passes add the forms in which they want each value. If it
    `keeps_steps`, it joins no rotation with the one before.
    """
    schedule = Builder(Folding.NONE if keeps_steps else Folding.STRUCTURE)
    builder = Builder(Folding.NONE, schedule)
    key = [builder.early([word]) for word in schedule.params_like(traced.params[:key_words])]
    block = builder.params_like(traced.params[key_words:])
    staying = _odd_rounds(traced, key_words) if for_rolling else set()

    def keep(node: Node, args: list[Node]) -> Node | None:
        return builder.append(node.op, node.type, args, node.attr) if node in staying else None

    kernel = prune(builder.finish(Rewriter(builder, keep).inline(traced, key + block)))
    schedule.folding = Folding.STRUCTURE
    return kernel, schedule


def _odd_rounds(traced: Function, key_words: int) -> set[Node]:
    """The operations of the rounds that have key-only ones, if just one or the first few do.

    They stay, since without them those rounds would differ from the rest, and could not share
    their loop. That happens where the key is part of the first state.
    """
    body, early = list(nodes(traced.body)), set(traced.params[:key_words])
    for node in body:
        if all(arg in early or arg.op is Op.CONST for arg in node.args):
            early.add(node)
    rounds = list(dict.fromkeys(node.origin.visit for node in body if node.origin.visit))
    if not rounds:
        end = max((at + 1 for at, node in enumerate(body) if node in early), default=0)
        are_few = 2 * len(early.intersection(body)) < end <= len(body) // _FEW
        return set(body) if are_few else set()
    odd = {node.origin.visit for node in early} - {0}
    with_data = {node.origin.visit for node in body if node not in early}
    are_first = odd <= with_data.intersection(rounds[: len(rounds) // _FEW])
    made = early.intersection(body)
    readers = {node.origin.visit for node in body if not made.isdisjoint(node.args)}
    if len(readers) > len(rounds) // 2 > 1:  # they are round keys, which all the rounds share
        return set()
    return {node for node in body if node.origin.visit in odd and (len(odd) == 1 or are_first)}
