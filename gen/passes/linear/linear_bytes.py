"""Finds linear functions of one byte, and turns them into tables."""

from ...describe.linear_solve import is_linear
from ...ir.builder import Builder, Folding
from ...ir.nodes import BYTE, KNOWN_EARLY, Data, Function, Node, Op, nodes
from ...ir.rewriter import Rewriter
from .affine import Affine, apply, as_source, compose

_FEWEST_OPERATIONS = 4  # a shorter circuit is as quick as a look-up


def linear_byte_functions(function: Function) -> dict[Node, Affine]:
    """The outermost linear functions of one byte that are worth a table, with their forms."""
    forms: dict[Node, Affine] = {}
    circuits: dict[Node, set[Node]] = {}
    outermost = set(function.results)
    for node in nodes(function.body):
        # A round constant would make a table of its own for each round.
        is_offset = node.op is Op.XOR and node.args[1].op in KNOWN_EARLY
        if (
            {node.type, *(a.type for a in node.args)} == {BYTE}
            and is_linear(node)
            and not is_offset
        ):
            args = [forms.get(arg) or as_source(arg) for arg in node.args]
            if len({source for arg in args for source in arg.terms}) == 1:
                forms[node] = compose(node, args)
                circuits[node] = {node}.union(*(circuits.get(arg, ()) for arg in node.args))
                continue
        outermost.update(node.args)
    return {
        node: form
        for node, form in forms.items()
        if node in outermost and form.terms and len(circuits[node]) >= _FEWEST_OPERATIONS
    }


class _Tabulator(Rewriter):
    def __init__(self, builder: Builder, forms: dict[Node, Affine]) -> None:
        super().__init__(builder)
        self.forms = forms
        self.tables: dict[object, Data] = {}

    def translate(self, node: Node) -> Node:
        if node not in self.forms:
            return super().translate(node)
        constant, ((source, matrix),) = self.forms[node].constant, self.forms[node].terms.items()
        if (matrix, constant) not in self.tables:
            values = tuple(apply(matrix, byte) ^ constant for byte in range(256))
            self.tables[matrix, constant] = Data(8, values)
        return self.builder.unary(Op.LOOKUP, self.image(source), self.tables[matrix, constant])


def tabulate_linear_bytes(kernel: Function, schedule: Builder) -> Function:
    forms = linear_byte_functions(kernel)
    return _Tabulator(Builder(Folding.STRUCTURE, schedule), forms).run(kernel) if forms else kernel
