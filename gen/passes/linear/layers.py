"""Finds the layers of a kernel that are affine over GF(2), as matrices on bytes.

A value's *stage* is the number of nonlinear operations on the longest path to it. A layer takes in
all the linear operations of one stage, and stops at the state that earlier stages left.
"""

import itertools
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ...ir.gf2 import is_linear
from ...ir.nodes import LEAVES, Function, Node, Op, Origin, nodes
from .affine import Affine, ByteMap, ValueByte, as_source, cells_of, compose, identity

_MOST_SOURCES = 64  # twice those of a 128-bit block and its key; a form with more ends its layer

Row = dict[ValueByte, ByteMap]


@dataclass(eq=False)
class Layer:
    """Linear operations that can be replaced together. No output is a source of another."""

    origin: Origin
    outputs: dict[Node, Affine] = field(default_factory=dict)
    rows: dict[ValueByte, Row] = field(default_factory=dict)  # for each byte of an output
    inner: dict[Node, Affine] = field(default_factory=dict)  # the author's circuit, and outputs

    @property
    def sources(self) -> list[Node]:
        return list(dict.fromkeys(s for form in self.outputs.values() for s in form.terms))


class Stages:
    """The stage of each of a kernel's values, and its `substitutions`: look-ups side by side."""

    def __init__(self, kernel: Function) -> None:
        self.body = list(nodes(kernel.body))
        self.linear = {node for node in self.body if is_linear(node)}
        self.readers: dict[Node, list[Node]] = defaultdict(list)
        self.stage: dict[Node, int] = defaultdict(int)
        for node in self.body:
            before = max(map(self.stage.__getitem__, node.args))
            self.stage[node] = before + (node not in self.linear)
            for arg in node.args:
                self.readers[arg].append(node)
        look_ups = (node for node in self.body if node.op is Op.LOOKUP and node not in self.linear)
        runs = itertools.groupby(look_ups, lambda node: (self.stage[node], node.origin.visit))
        self.substitutions = [list(run) for _, run in runs]

    def outlives_its_stage(self, node: Node) -> bool:
        stage = self.stage[node]
        return any(each in self.linear and self.stage[each] > stage for each in self.readers[node])

    def is_read_whole(self, node: Node) -> bool:
        """Whether a nonlinear operation reads it, other than a look-up."""
        return any(r.op is not Op.LOOKUP and r not in self.linear for r in self.readers[node])


class LinearAnalysis(Stages):
    """A kernel's `layers`, each after those that it reads. It looks through none of the `cuts`."""

    def __init__(self, kernel: Function, cuts: Collection[Node] = ()) -> None:
        super().__init__(kernel)
        self.results = set(kernel.results)
        self.cuts = {*cuts, *filter(self.outlives_its_stage, kernel.params)}
        self.forms: dict[Node, Affine] = {}
        for node in filter(self.linear.__contains__, self.body):
            self.forms[node] = compose(node, [self.operand(node, arg) for arg in node.args])
            if len(self.forms[node].terms) > _MOST_SOURCES or self.is_state(node):
                self.cuts.add(node)
        ends = self.cuts | self.results
        ends.update(arg for node in self.body if node not in self.linear for arg in node.args)
        self.layers = self.grouped([node for node in self.forms if node in ends])

    def is_state(self, node: Node) -> bool:
        """Whether it is kept for later, and is not just a step in a sum."""
        readers, terms = self.readers[node], self.forms[node].terms
        is_shared = len(readers) + (node in self.results) > 1
        if self.outlives_its_stage(node):
            is_sum = all(matrix == identity(s) for s, matrix in terms.items() if s.op not in LEAVES)
            return is_shared or not is_sum or readers[0].origin.visit != node.origin.visit
        # The last branches of a Feistel network have no later stage, but are state like the rest.
        looks_up = is_shared and any(source.op is Op.LOOKUP for source in terms)
        return looks_up and not self.cuts.isdisjoint(terms)

    def operand(self, node: Node, arg: Node) -> Affine:
        if arg.op is Op.CONST and node.op is Op.XOR:
            # A round constant is a source, as a round key is, so that all rounds look alike.
            source = Node(Op.CONST, arg.type, (), arg.value, node.ones)
            return Affine({source: tuple(node.ones & 1 << at for at in range(arg.type.bits))})
        return self.forms[arg] if arg in self.forms and arg not in self.cuts else as_source(arg)

    def grouped(self, outputs: Sequence[Node]) -> list[Layer]:
        """Outputs that follow the same look-ups are one layer, which belongs to their round."""
        run_of = {node: at for at, run in enumerate(self.substitutions) for node in run}
        depth: dict[Node, int] = {}  # within a stage
        layers: dict[tuple[int, int, int, int], Layer] = {}
        for node in outputs:
            form, stage = self.forms[node], self.stage[node]
            earlier = (depth[s] + 1 for s in form.terms if s in depth and self.stage[s] == stage)
            depth[node] = max(earlier, default=0)
            run = max((run_of.get(source, -1) for source in form.terms), default=-1)
            origin = self.substitutions[run][-1].origin if run >= 0 else node.origin
            if not stage and all(s.op in LEAVES or s not in self.cuts for s in form.terms):
                origin = Origin()  # whitening, which no round repeats
            layer = layers.setdefault((stage, depth[node], run, origin.visit), Layer(origin))
            layer.outputs[node] = form
            layer.rows |= {cell: form.row(cell[1]) for cell in cells_of(node)}
            pending = [node]
            while pending:
                if (step := pending.pop()) not in layer.inner:
                    layer.inner[step] = self.forms[step]
                    pending += (a for a in step.args if a in self.forms and a not in self.cuts)
        return [layers[key] for key in sorted(layers) if layers[key].rows]
