"""Finds the layers of a kernel that are affine over GF(2), whatever circuit the author wrote."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from ...ir.gf2 import is_linear
from ...ir.nodes import LEAVES, Attribute, Function, Node, Op, Type, nodes
from ...ir.semantics import result_of

Matrix = tuple[int, ...]
"""The image of each bit of a source."""

_MOST_SOURCES = 16  # the bytes of a 128-bit block; a form with more ends its layer


class Affine(NamedTuple):
    """The XOR of `constant` and of each source under its matrix."""

    terms: dict[Node, Matrix]
    constant: int = 0

    def only(self, *, early: bool) -> "Affine":
        terms = {s: matrix for s, matrix in self.terms.items() if (s.op is Op.EARLY) == early}
        return Affine(terms, self.constant if early else 0)


class Layer(NamedTuple):
    """Outputs that share sources. None of them depends on another."""

    outputs: dict[Node, Affine]
    inner: set[Node]  # the author's circuit, outputs included


@cache
def _identity(bits: int, ones: int) -> Matrix:
    return tuple(ones & 1 << bit for bit in range(bits))


def identity(source: Node) -> Matrix:
    return _identity(source.type.bits, source.ones)


def apply(matrix: Matrix, value: int) -> int:
    total = 0
    for bit, column in enumerate(matrix):
        total ^= column * (value >> bit & 1)
    return total


def as_source(node: Node) -> Affine:
    return Affine({}, node.value) if node.op is Op.CONST else Affine({node: identity(node)})


def compose(node: Node, args: Sequence[Affine]) -> Affine:
    """The form of a linear `node`, from those of its operands."""
    constants = tuple(arg.constant for arg in args)
    terms = {}
    for source in dict.fromkeys(source for arg in args for source in arg.terms):
        matrices = tuple(arg.terms.get(source) or (0,) * source.type.bits for arg in args)
        if any(matrix := _through(node.op, node.type, node.attr, constants, matrices)):
            terms[source] = matrix
    return Affine(terms, result_of(node, constants))


@cache
def _through(
    op: Op, type: Type, attr: Attribute, constants: tuple[int, ...], matrices: tuple[Matrix, ...]
) -> Matrix:
    node = Node(op, type, (), attr)
    base = result_of(node, constants)
    columns = (map(int.__xor__, constants, column) for column in zip(*matrices, strict=True))
    return tuple(result_of(node, list(values)) ^ base for values in columns)


def find_layers(kernel: Function) -> list[Layer]:
    body = list(nodes(kernel.body))
    linear = {node for node in body if is_linear(node)}
    outputs, visits = set(kernel.results), defaultdict[Node, set[int]](set)
    for node in body:
        for arg in node.args:
            visits[arg].add(node.origin.visit)
            if node not in linear:
                outputs.add(arg)
    # A word that several rounds read is state: looking through it would gather all earlier rounds.
    outputs.update(node for node, readers in visits.items() if len(readers) > 1)

    forms: dict[Node, Affine] = {}
    depth: dict[Node, int] = defaultdict(int)
    for node in body:
        sources: Sequence[Node] = node.args
        if node in linear:
            args = [
                forms[a] if a in forms and a not in outputs else as_source(a) for a in node.args
            ]
            forms[node] = compose(node, args)
            sources = list(forms[node].terms)
            if len(sources) > _MOST_SOURCES:
                outputs.add(node)
        depth[node] = 1 + max((depth[source] for source in sources), default=0)

    layers = []
    for group in _sharing({node: form for node, form in forms.items() if node in outputs}, depth):
        inner, pending = set(group), [arg for node in group for arg in node.args]
        while pending:
            if (node := pending.pop()) in forms and node not in outputs and node not in inner:
                inner.add(node)
                pending += node.args
        layers.append(Layer({node: forms[node] for node in group}, inner))
    return layers


def _sharing(outputs: dict[Node, Affine], depth: dict[Node, int]) -> list[list[Node]]:
    groups: dict[object, list[Node]] = {}
    group_of: dict[Node, list[Node]] = {}
    for node, form in outputs.items():
        group_of[node] = [node]
        for source in (source for source in form.terms if source.op not in LEAVES):
            first = groups.setdefault((source, depth[node], node.origin.visit, node.type), [node])
            ours, theirs = group_of[node], group_of[first[0]]
            if ours is not theirs:
                theirs += ours
                group_of.update(dict.fromkeys(ours, theirs))
    distinct = {id(group): group for group in group_of.values()}
    return [sorted(group, key=lambda node: node.serial) for group in distinct.values()]
