"""Makes one function of twins: functions that differ only in where their loops start and end."""

from collections.abc import Hashable, Iterator, Sequence

from .builder import Builder, Folding
from .nodes import (
    LEAVES,
    Access,
    Condition,
    Function,
    Node,
    Op,
    Region,
    Relation,
    Statement,
    Type,
    regions,
)
from .rewriter import prune
from .taint import PUBLIC


def outline(function: Function) -> Hashable:
    """A value that is equal for twins, and for no other functions."""
    numbers = {param: at for at, param in enumerate(function.params)}

    def names(values: Sequence[Node]) -> Hashable:
        return tuple(_identity(each) if _is_fixed(each) else numbers[each] for each in values)

    def define(values: Sequence[Node]) -> Hashable:
        for value in values:
            numbers[value] = len(numbers)
        return tuple((value.op, value.type, value.ones) for value in values)

    def entries(body: Sequence[Statement]) -> Iterator[Hashable]:
        for each in body:
            if isinstance(each, Region):
                yield define(each.params), _is_counted(each)
                for bound in _bounds(each):
                    yield bound.type if _is_counted(each) and _is_fixed(bound) else names([bound])
                if each.enter:
                    yield each.enter.relation, names(sum(each.enter.pairs, ()))
                if each.again:
                    yield each.again.relation, names([each.again.left, *sum(each.again.upper, ())])
                yield tuple(entries(each.body)), names(each.nexts), define(each.results)
            elif not _is_fixed(each):
                yield _attribute(each), names(each.args), define([each])

    return tuple(entries(function.body)), names(function.results)


def merge_twins(twins: Sequence[Function], choice: Sequence[Type]) -> Function:
    """Turn the first into a function that does the work of any.

    It gains a last argument, the twin's number, whose parts have the types in `choice`.
    """
    builder, first = Builder(Folding.NONE), twins[0]
    number, *_ = [builder.param(type, PUBLIC) for type in choice]
    rows = [[bound for loop in _counted(twin) for bound in _bounds(loop)] for twin in twins]
    places = [
        at
        for at, column in enumerate(zip(*rows, strict=True))
        if _is_fixed(column[0]) and len(set(map(_identity, column))) > 1
    ]
    chosen = [_remade(builder, rows[0][at]) for at in places]
    for own, row in enumerate(rows[1:], 1):
        region = builder.open(chosen)
        test = Condition(number, Relation.EQ, builder.const(number.type, own))
        chosen = builder.close(region, [_remade(builder, row[at]) for at in places], enter=test)

    bounds = iter((dict(enumerate(rows[0])) | dict(zip(places, chosen, strict=True))).values())
    for loop in _counted(first):
        assert loop.again
        loop.inits = [next(bounds) for _ in loop.inits]
        loop.again = loop.again._replace(right=next(bounds))
    choosing = builder.finish()
    return prune(
        Function(first.params + choosing.params, choosing.body + first.body, first.results)
    )


def _is_counted(region: Region) -> bool:
    """Whether it is a loop of rounds that has its counter, so that `trips` is only a hint."""
    return bool(region.trips and region.again)


def _counted(function: Function) -> list[Region]:
    return list(filter(_is_counted, regions(function.body)))


def _bounds(region: Region) -> list[Node]:
    return [*region.inits, *([region.again.right] if region.again else [])]


def _is_fixed(value: Node) -> bool:
    """Whether it is a leaf, or a byte of one."""
    return value.op in LEAVES or (value.op is Op.PART and value.args[0].op in LEAVES)


def _identity(fixed: Node) -> Hashable:
    return fixed.op, fixed.type, fixed.attr, *map(_identity, fixed.args)


def _remade(builder: Builder, fixed: Node) -> Node:
    return builder.copy(fixed, [_remade(builder, arg) for arg in fixed.args])


def _attribute(node: Node) -> Hashable:
    """A load's pointer says which table it reads. The attribute says only what kind that is."""
    if isinstance(node.attr, Access) and (table := node.attr.table):
        return node.attr._replace(table=None), table.bits, table.alignment, table.in_flash
    return node.attr
