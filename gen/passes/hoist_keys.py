"""Moves whatever depends only on the key into the key schedule."""

from roundsmith.gen.ir.builder import Builder, Folding
from roundsmith.gen.ir.nodes import Function
from roundsmith.gen.ir.rewriter import Rewriter, prune


def hoist_keys(traced: Function, key_words: int) -> tuple[Function, Builder]:
    """The kernel, which reads EARLY leaves in place of the key, and the schedule behind them.

    The schedule stays open: later passes add the forms in which they want each value.
    """
    schedule = Builder(Folding.STRUCTURE)
    builder = Builder(Folding.NONE, schedule)
    key = [builder.early([schedule.param(param.type)]) for param in traced.params[:key_words]]
    block = [builder.param(param.type) for param in traced.params[key_words:]]
    return prune(builder.finish(Rewriter(builder).inline(traced, key + block))), schedule
