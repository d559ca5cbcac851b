"""Lets one routine serve for those whose rolled rounds differ only in number and constants."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

from ..abi.signatures import Parameter
from ..ir.builder import Builder
from ..ir.nodes import BYTE, U32, Op, nodes, regions
from ..ir.twins import merge_twins, outline
from .lowered import Lowered

_CHOICE = Parameter("choice", "size_t ")


def share_loops(functions: Mapping[str, Lowered]) -> dict[str, Lowered]:
    """The same module with fewer local routines. Their calls are changed in place."""
    alike: defaultdict[Hashable, list[str]] = defaultdict(list)
    for name, (signature, function, _) in functions.items():
        if not signature.is_public and any(loop.trips for loop in regions(function.body)):
            alike[signature.parameters, signature.result, outline(function)].append(name)
    shared = dict(functions)
    for names in (each for each in alike.values() if len(each) > 1):
        signature, _, context = functions[names[0]]
        size = context.target.size
        size = U32 if context.in_words() and size.bits == U32.bits else size
        parts = [BYTE] * size.size if context.in_bytes() else [size]
        merged = merge_twins([shared.pop(name).function for name in names], parts)
        signature = signature._replace(
            parameters=(*signature.parameters, _CHOICE),
            contract=f"{signature.contract} The choice says which rounds to run.",
        )
        shared[names[0]] = Lowered(signature, merged, context)
        for node in (node for each in shared.values() for node in nodes(each.function.body)):
            if node.op is Op.CALL and node.callee in names:
                node.args += (Builder().const(size, names.index(node.callee)),)
                node.attr = names[0]
    return shared
