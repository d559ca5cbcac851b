"""Calls the passes for products and for rotations by a secret."""

from ..ir.nodes import Function, Node
from ..passes.arithmetic.plain import has_constant_factor, spell_out
from ..passes.arithmetic.products import lower_products, shifts_are_cheaper
from ..passes.arithmetic.secret_rotations import lower_secret_rotations
from .context import Context


def make_plain(rounds: Function, context: Context) -> Function:
    """Spell out what must run in lanes; or else the short products, which may then be packed."""

    def is_short(node: Node) -> bool:
        factor = node.args[1].value if has_constant_factor(node) else None
        return factor is not None and shifts_are_cheaper(node.type, factor, context.features)

    if context.insists_on_lanes():
        return spell_out(rounds, context.early)
    return spell_out(rounds, context.early, is_short)


def rotations(function: Function, context: Context) -> Function:
    return lower_secret_rotations(function, context.masks(), context.features)


def products(function: Function, context: Context) -> Function:
    compact = context.variant.compact or context.is_masked()  # a masked sum dwarfs its loop
    return lower_products(function, context.masks(), context.features, compact)
