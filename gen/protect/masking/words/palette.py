"""The few random words from which all of a function's masks are made."""

from collections.abc import Sequence

from ....ir.nodes import Function, Node, Op, Region, Statement, nodes, statements
from .linear import BitRows, LinearMap, MaskedSum, added, mapped, variables
from .wires import Cover, WireWriter


class Palette:
    """Its `colours` are the random words and their XORs, of which any two are independent.

    Every other mask is a known linear function of those, and is computed only if some word must
    change masks. No mask depends on the data, so all that work comes before the loops.
    """

    def __init__(self, writer: WireWriter, randoms: Sequence[Node]) -> None:
        self._writer = writer
        self._nodes: dict[BitRows, Node] = {}
        self._recipes: dict[BitRows, tuple[LinearMap | None, tuple[BitRows, ...]]] = {}
        self.colours: list[BitRows] = []
        self.is_used = False
        for number, word in enumerate(randoms):
            self._keep(own := variables(number), word)
            self.colours += [own, *(self.added(own, each) for each in self.colours)]

    def mapped(self, operation: LinearMap, mask: BitRows) -> BitRows:
        return self._named(mapped(operation, mask), operation, mask)

    def added(self, a: BitRows, b: BitRows) -> BitRows:
        return self._named(added(a, b), None, a, b)

    def node(self, mask: BitRows) -> Node:
        self.is_used, writer, waiting = True, self._writer, [mask]
        while waiting:
            if (wanted := waiting[-1]) in self._nodes:
                waiting.pop()
                continue
            operation, operands = self._recipes[wanted]
            if missing := [each for each in operands if each not in self._nodes]:
                waiting += missing
                continue
            args = [self._nodes[each] for each in operands]
            made = writer.apply(operation, *args) if operation else writer.make(Op.XOR, *args)
            self._keep(wanted, made)
        return self._nodes[mask]

    def lift(self, function: Function) -> None:
        """Move each mask out of the regions in which it was first needed."""
        masks, body = set(self._nodes.values()), list[Statement]()
        for statement in function.body:
            if isinstance(statement, Region):
                body += (node for node in nodes(statement.body) if node in masks)
                for region in statements([statement]):
                    if isinstance(region, Region):
                        region.body[:] = [each for each in region.body if each not in masks]
            body.append(statement)
        function.body[:] = body

    def _named(self, mask: BitRows, operation: LinearMap | None, *operands: BitRows) -> BitRows:
        if mask not in self._nodes:
            self._recipes.setdefault(mask, (operation, operands))
        return mask

    def _keep(self, mask: BitRows, node: Node) -> None:
        self._nodes[mask] = self._writer.note(
            node, Cover.PALETTE, MaskedSum(mask, {}), is_mask=True
        )
