"""Moves whatever depends only on the key into the key schedule."""

from ...ir.builder import Builder, Folding
from ...ir.nodes import Function, Node, Op, nodes
from ...ir.rewriter import Rewriter, prune


def hoist_keys(
    traced: Function, key_words: int, for_rolling: bool = False
) -> tuple[Function, Builder]:
    """The kernel, which reads EARLY leaves in place of the key, and the schedule behind them.

    The schedule stays open: later passes add the forms in which they want each value.
    """
    schedule = Builder(Folding.STRUCTURE)
    builder = Builder(Folding.NONE, schedule)
    key = [builder.early([word]) for word in schedule.params_like(traced.params[:key_words])]
    block = builder.params_like(traced.params[key_words:])
    staying = _lone_round(traced, key_words) if for_rolling else set()

    def keep(node: Node, args: list[Node]) -> Node | None:
        return builder.append(node.op, node.type, args, node.attr) if node in staying else None

    return prune(builder.finish(Rewriter(builder, keep).inline(traced, key + block))), schedule


def _lone_round(traced: Function, key_words: int) -> set[Node]:
    """The operations of the only round that has key-only ones, if there is just one such round.

    They stay, since without them it would differ from the rest, and could not share their loop.
    """
    early = set(traced.params[:key_words])
    for node in nodes(traced.body):
        if all(arg in early or arg.op is Op.CONST for arg in node.args):
            early.add(node)
    visits = {node.origin.visit for node in early} - {0}
    return {node for node in nodes(traced.body) if {node.origin.visit} == visits}
