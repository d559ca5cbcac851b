"""The walk that most passes share: copy a function into a builder, changing it on the way."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar

from .builder import Builder
from .nodes import (
    EFFECTS,
    Condition,
    Function,
    Node,
    Region,
    Statement,
    carried_sources,
    statements,
)

NodeImage = TypeVar("NodeImage")
NodeChange = Callable[[Node, list[Node]], Node | None]
"""Gives the new node for an old one and its new operands, or None to have it copied."""


class Translator(Generic[NodeImage]):
    """Maps each old node to an `NodeImage`: whatever stands for it in the new function."""

    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self.images: dict[Node, NodeImage] = {}

    def translate(self, node: Node) -> NodeImage:
        raise NotImplementedError

    def pass_in(self, param: Node, value: Node) -> Sequence[Node]:
        """The new nodes that hand the old `value` to the old `param`."""
        raise NotImplementedError

    def receive(self, param: Node, parts: Sequence[Node]) -> NodeImage:
        """The image of `param`, given the new params that `pass_in` feeds."""
        raise NotImplementedError

    def carried_ones(self, param: Node, part: Node) -> int:
        return part.type.mask

    def parts(self, node: Node) -> Sequence[Node]:
        """What stands for `node` in a condition or a result."""
        return (self.single(node),)

    def single(self, node: Node) -> Node:
        (part,) = self.pass_in(node, node)
        return part

    def image(self, node: Node) -> NodeImage:
        if node not in self.images:  # a leaf
            self.images[node] = self.translate(node)
        return self.images[node]

    def walk(self, body: Sequence[Statement]) -> None:
        for statement in body:
            if isinstance(statement, Region):
                self.region(statement)
            else:
                self.builder.origin = statement.origin
                self.images[statement] = self.translate(statement)

    def region(self, old: Region) -> None:
        inits = [self.pass_in(*pair) for pair in zip(old.params, old.inits, strict=True)]
        flat = [(p, part) for p, parts in zip(old.params, inits, strict=True) for part in parts]
        # What a condition needs of a value from outside is made before the region, not in it.
        tested = {node: self.parts(node) for node in old.tested if node not in old.params}
        new = self.builder.open([part for _, part in flat], [self.carried_ones(*f) for f in flat])

        def bind(olds: list[Node], news: list[Node]) -> None:
            rest = iter(news)
            for node, param, parts in zip(olds, old.params, inits, strict=True):
                self.images[node] = self.receive(param, [next(rest) for _ in parts])

        bind(old.params, new.params)
        tested |= {node: self.parts(node) for node in old.tested if node in old.params}
        enter, again = _condition(old.enter, tested), _condition(old.again, tested)
        self.walk(old.body)
        pairs = zip(old.params, old.nexts, strict=True)
        nexts = [part for pair in pairs for part in self.pass_in(*pair)]
        bind(old.results, self.builder.close(new, nexts, enter=enter, again=again, trips=old.trips))


def _condition(old: Condition | None, parts: Mapping[Node, Sequence[Node]]) -> Condition | None:
    if old is None:
        return None
    pairs = (pair for a, b in old.pairs for pair in zip(parts[a], parts[b], strict=True))
    (left, right), *upper = pairs
    return Condition(left, old.relation, right, tuple(upper))


class Splitter(Translator[list[Node]]):
    """Maps each value to its parts, lowest first. A value that is not cut is its only part."""

    def pass_in(self, param: Node, value: Node) -> Sequence[Node]:
        return self.image(value)

    def receive(self, param: Node, parts: Sequence[Node]) -> list[Node]:
        return list(parts)

    def parts(self, node: Node) -> Sequence[Node]:
        return self.image(node)


class Rewriter(Translator[Node]):
    """Makes one new node for each old one: a copy, unless `change` or a subclass makes another."""

    def __init__(self, builder: Builder, change: NodeChange | None = None) -> None:
        super().__init__(builder)
        self.change = change

    def translate(self, node: Node) -> Node:
        args = [self.image(arg) for arg in node.args]
        changed = self.change(node, args) if self.change else None
        return changed or self.builder.copy(node, args)

    def pass_in(self, param: Node, value: Node) -> Sequence[Node]:
        return (self.image(value),)

    def receive(self, param: Node, parts: Sequence[Node]) -> Node:
        return parts[0]

    def carried_ones(self, param: Node, part: Node) -> int:
        return param.ones

    def inline(self, function: Function, arguments: Sequence[Node]) -> list[Node]:
        self.images.update(zip(function.params, arguments, strict=True))
        self.walk(function.body)
        return [self.single(result) for result in function.results]

    def run(self, function: Function) -> Function:
        arguments = self.builder.params_like(function.params)
        return prune(self.builder.finish(self.inline(function, arguments)))


def prune(function: Function) -> Function:
    """Drop, in place, whatever neither a result nor an effect needs."""
    sources: dict[Node, Sequence[Node]] = {}
    pending = list(function.results)
    for statement in statements(function.body):
        if isinstance(statement, Region):
            pending += statement.tested
            sources.update(carried_sources(statement))
        elif statement.op in EFFECTS:
            pending.append(statement)
    live: set[Node] = set()
    while pending:
        node = pending.pop()
        if node not in live:
            live.add(node)
            pending += sources.get(node, node.args)
    _keep(function.body, live)
    return function


def _keep(body: list[Statement], live: set[Node]) -> None:
    body[:] = [s for s in body if isinstance(s, Region) or s in live]
    for region in body:
        if isinstance(region, Region):
            kept = [at for at, param in enumerate(region.params) if param in live]
            for values in (region.inits, region.params, region.nexts, region.results):
                values[:] = [values[at] for at in kept]
            _keep(region.body, live)
