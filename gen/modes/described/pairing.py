"""Gives a block cipher two independent blocks at a time, where two cost little more than one.

A pair is a CIPHER with two operands, whose result is both blocks.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations

from ...constructions.arithmetic import is_multiple
from ...constructions.expressions import (
    MESSAGE,
    OUTPUT,
    Expr,
    ModeGraph,
    Operation,
    Remainder,
    Walk,
    buffers_under,
    pieces_in,
    reachable,
)
from .bodies import LoopBody
from .folding import ExprMaker

_SOURCES = (Operation.INPUT, Operation.LENGTH, Operation.VARIABLE)


def has_pairs(roots: Iterable[Expr]) -> bool:
    """Whether a loop among these runs a pair."""
    bodies = (each.attr[1] for each in reachable(roots) if each.op is Operation.REPEAT)
    return any(len(call.args) > 1 for body in bodies for call in _calls(body.roots))


def paired(maker: ExprMaker, roots: Sequence[Expr]) -> Sequence[Expr]:
    """The same values, with independent calls made two at a time."""
    while pair := independent_calls(roots):
        a, b = pair
        both = maker.shared(Expr(Operation.CIPHER, (*a.args, *b.args), a.attr, 2 * a.size))
        halves = {call: maker.cut(both, at * a.size, a.size) for at, call in enumerate(pair)}
        roots = maker.substitute(roots, halves)
    return roots


def independent_calls(roots: Sequence[Expr]) -> tuple[Expr, Expr] | None:
    """Two calls that are always made, that no setter could make, and that wait for no write."""

    def may_move(call: Expr) -> bool:
        varies = any(each.op in _SOURCES for each in reachable([call]))
        return varies and buffers_under([call]).isdisjoint((MESSAGE, OUTPUT))

    certain = reachable(roots, lambda expr: () if expr.op is Operation.CHOOSE else expr.args)
    calls = [e for e in certain if e.op is Operation.CIPHER and len(e.args) == 1 and may_move(e)]
    return next(((a, b) for a, b in combinations(calls, 2) if a not in reachable([b])), None)


def serial_loop(graph: ModeGraph) -> Expr | None:
    """A loop with one call a trip that could share its pass over the message with the keystream."""
    write = graph.only_keystream
    if not write or not write.attr.counter_bytes:
        return None
    message, _, start = write.args
    loops = [each for each in reachable([graph.result]) if each.op is Operation.REPEAT]
    return next((loop for loop in loops if _may_fuse(graph, loop, message.args[0], start)), None)


def fused(maker: ExprMaker, graph: ModeGraph, loop: Expr) -> ModeGraph:
    """Make the keystream in that loop's spare lane, a block ahead of the trip that needs it."""
    message, position, start = graph.writes[0].args
    length, source = message.args[0], pieces_in(message)[0].args[0]
    (chain, _, inits, arguments), (walk, body) = loop.args, loop.attr
    (place, count), size = pieces_in(chain)[0].args, start.size
    whole = count
    if count is length:
        rest = maker.number(Operation.REST, length, attr=Remainder(size))
        whole = maker.number(Operation.MINUS, length, rest)
    else:
        rest = count.args[1]

    def remaining(buffer: Expr) -> Expr:
        return maker.span(maker.make(Operation.SKIP, [buffer, whole]), rest)

    is_on_output, width = place.attr == OUTPUT, graph.writes[0].attr.counter_bytes
    both = _with_keystream(maker, body, width, is_on_output)
    first = maker.like(_calls(body.roots)[0], [start])
    main = maker.repeat(
        *(maker.span(source, whole), position, [*inits.args, start, first], arguments.args),
        (Walk(size, pads=False, after=0), both),
    )
    *results, _, keystream = maker.results(main)
    tail = maker.make(Operation.READ, [remaining(source)], 1, size)
    xored = maker.make(Operation.XOR, [tail, keystream], None, size)
    last_write = maker.make(Operation.WRITE, [maker.span(xored, rest), whole])
    last = main
    if count is length:
        attr = walk._replace(after=1 + is_on_output), body
        last = maker.repeat(remaining(place), position, results, arguments.args, attr)
    return ModeGraph([main, last_write], *maker.substitute([graph.result], {loop: last}))


def _calls(roots: Iterable[Expr]) -> list[Expr]:
    return [each for each in reachable(roots) if each.op is Operation.CIPHER]


def _may_fuse(graph: ModeGraph, loop: Expr, length: Expr, start: Expr) -> bool:
    (chain, _, inits, arguments), body = loop.args, loop.attr[1]
    is_serial = [len(call.args) for call in _calls(body.roots)] == [1]
    if not is_serial or body.block.size != start.size or len(pieces_in(chain)) != 1:
        return False
    place, count = pieces_in(chain)[0].args
    is_on_message = place.op is Operation.INPUT and place.attr in (MESSAGE, OUTPUT)
    is_all_but_a_block = (
        is_multiple(count, start.size)
        and count.args[:1] == (length,)
        and count.args[1].attr.block == start.size
    )
    # The loop will write the output, so nothing that it needs may wait for that or for the loop.
    # Nor may anything that reads the input, since out may equal in.
    readers = [
        each
        for each in reachable([graph.result])
        if each.op in (Operation.READ, Operation.REPEAT) and MESSAGE in buffers_under(each.args[:1])
    ]
    needed = [start, inits, arguments, *(each for each in readers if each is not loop)]
    waits = loop in reachable(needed) or OUTPUT in buffers_under(needed)
    return is_on_message and (count is length or is_all_but_a_block) and not waits


def _with_keystream(maker: ExprMaker, body: LoopBody, width: int, is_on_output: bool) -> LoopBody:
    """The body with two more variables: a counter block, and the keystream that it gave."""
    size, count = body.block.size, len(body.variables)
    counter, keystream = maker.variable(count, size), maker.variable(count + 1, size)
    text = maker.make(Operation.XOR, [body.block, keystream], None, size)
    terms = maker.cut(counter, size - width, width), maker.constant((1).to_bytes(width))
    stepped = maker.join(
        [maker.cut(counter, 0, size - width), maker.make(Operation.SUM, terms, "big", width)]
    )
    own = maker.substitute(body.nexts, {body.block: text} if is_on_output else {})
    nexts = paired(maker, [*own, stepped, maker.like(_calls(body.roots)[0], [stepped])])
    variables = *body.variables, counter, keystream
    return LoopBody(body.block, variables, body.arguments, tuple(nexts), (text,))
