"""Finds that one straight function begins or ends with another, as more rounds do with fewer."""

from collections.abc import Hashable, Sequence

from .builder import Builder, Folding
from .nodes import Function, Node, Op, nodes
from .rewriter import Rewriter


def head_before(whole: Function, tail: Function) -> Function | None:
    """What `whole` does before `tail`, if it ends with that. The match starts at the results."""
    images: dict[Node, Node] = {}
    pending = list(zip(tail.results, whole.results, strict=True))
    while pending:
        own, other = pending.pop()
        if own.op is Op.PARAM or own in images:
            if images.setdefault(own, other) is not other or own.type != other.type:
                return None
        elif _operation(own) == _operation(other):
            images[own] = other
            pending += zip(own.args, other.args, strict=True)
        else:
            return None
    if not all(param in images for param in tail.params):
        return None
    return _between(whole, whole.params, [images[param] for param in tail.params])


def tail_after(whole: Function, head: Function) -> Function | None:
    """What `whole` does after `head`, if it begins with that. The match starts at the params."""
    own = _value_numbers(whole, numbers := dict[Hashable, int]())
    found = {number: node for node, number in own.items()}
    theirs = _value_numbers(head, numbers)
    starts = [found[theirs[each]] for each in head.results if theirs.get(each) in found]
    if len(set(starts)) < len(head.results):
        return None
    return _between(whole, starts, whole.results)


def _operation(node: Node) -> Hashable:
    return node.op, node.type, node.attr, len(node.args)


def _value_numbers(function: Function, numbers: dict[Hashable, int]) -> dict[Node, int]:
    """Number the values, alike in all functions that share `numbers` if they are made alike."""
    own = {p: numbers.setdefault(at, len(numbers)) for at, p in enumerate(function.params)}
    for node in nodes(function.body):
        args = (own[arg] if arg in own else _operation(arg) for arg in node.args)
        own[node] = numbers.setdefault((_operation(node), *args), len(numbers))
    return own


def _between(whole: Function, starts: Sequence[Node], ends: Sequence[Node]) -> Function | None:
    """The function from some of the values to others, if those need nothing that came earlier."""
    given = set(starts)
    body = [node for node in nodes(whole.body) if node not in given]
    needed = set(ends)
    for node in reversed(body):
        needed.update(node.args if node in needed else ())
    if not needed.isdisjoint(set(whole.params) - given):
        return None
    part = Function(list(starts), [node for node in body if node in needed], list(ends))
    return Rewriter(Builder(Folding.NONE)).run(part)
