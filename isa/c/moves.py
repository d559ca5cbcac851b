"""Finds the stores that a C compiler could turn into calls of memcpy or memset.

Compilers do that to plain loops and to runs of equal stores, but never to volatile ones. Other
stores stay plain, so that those of neighbouring bytes can still be merged.
"""

from collections import Counter

from ...gen.ir.nodes import Function, Node, Op, Region, nodes, statements
from ...gen.ir.taint import PUBLIC

_REARRANGING = frozenset({Op.RESIZE, Op.SHUFFLE, Op.OPAQUE})


def copies_and_fills(function: Function) -> set[Node]:
    """The stores of a constant or a repeated value, and those in a loop that computes nothing.

    A length counts as a constant, since its upper bytes are zeros where a size_t is narrow.
    """
    stores = [node for node in nodes(function.body) if node.op is Op.STORE]
    times_stored = Counter(store.args[2] for store in stores)
    found = {s for s in stores if _may_be_constant(s.args[2]) or times_stored[s.args[2]] > 1}
    for loop in statements(function.body):
        if isinstance(loop, Region) and loop.again:
            varying = {*loop.params, *nodes(loop.body)}
            for inner in statements(loop.body):
                varying.update(inner.params + inner.results if isinstance(inner, Region) else ())
            found.update(s for s in stores if s in varying and not _is_computed(s.args[2], varying))
    return found


def _may_be_constant(value: Node) -> bool:
    is_wide_length = value.taint == PUBLIC and value.op is not Op.LOAD and value.type.bits > 8
    return value.op is Op.CONST or is_wide_length


def _is_computed(value: Node, varying: set[Node]) -> bool:
    if value.op in _REARRANGING:
        return any(_is_computed(arg, varying) for arg in value.args)
    return value in varying and value.op is not Op.LOAD
