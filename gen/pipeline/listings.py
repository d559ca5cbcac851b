"""Writes the text of a module's functions, and adds up the stack that each takes."""

from collections.abc import Mapping

from ..target.target import Language, Listing, Symbols
from .call_graph import CallGraph
from .clear_stack import clearing_functions, inner_name, made_local
from .lowered import Lowered
from .lowering import machine_code


def listings_of(graph: CallGraph, symbols: Symbols) -> dict[str, Listing]:
    """Each function by name, the exported ones first. Its stack includes its callees'."""
    if not graph.context.options.clear_stack:
        return _with_callees(graph.functions, _written(graph.functions, symbols))
    context, setting = graph.context, next(iter(graph.engines.values())).setting
    functions = made_local(graph.functions)
    own = _written(functions, symbols)
    for name, listing in _with_callees(functions, own).items():
        exported = next((e for e in graph.exported if inner_name(e) == name), None)
        if exported:
            signature = graph.functions[exported].signature
            outer, clear = clearing_functions(signature, listing.stack_bytes or 0, setting, context)
            added = {each.signature.name: each for each in (outer, clear)}
            own |= _written(added, symbols)
            functions |= added
            clearing = own[clear.signature.name]
            lines = [*context.processor.scratch_clearing(), *clearing.lines]
            own[clear.signature.name] = clearing._replace(lines=lines)
    return _with_callees(functions, {name: own[name] for name in (*graph.exported, *own)})


def _written(functions: Mapping[str, Lowered], symbols: Symbols) -> dict[str, Listing]:
    symbols.signatures |= {name: lowered.signature for name, lowered in functions.items()}
    return {name: _write(lowered, symbols) for name, lowered in functions.items()}


def _write(lowered: Lowered, symbols: Symbols) -> Listing:
    signature, function, context = lowered
    if isinstance(context.target, Language):
        return context.target.write(function, signature, symbols)
    code = machine_code(function, signature, context)
    return context.processor.write(code, signature, symbols)


def _with_callees(
    functions: Mapping[str, Lowered], own: Mapping[str, Listing]
) -> dict[str, Listing]:
    callees = {name: lowered.callees for name, lowered in functions.items()}

    def depth(name: str) -> int:
        listing = own[name]
        below = (listing.call_bytes + depth(callee) for callee in callees[name])
        return (listing.stack_bytes or 0) + max(below, default=0)

    return {
        name: listing if listing.stack_bytes is None else listing._replace(stack_bytes=depth(name))
        for name, listing in own.items()
    }
