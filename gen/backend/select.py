"""Drives a processor's selection rules.

It walks backwards and selects only what some rule has asked for in a register, so a node that
every user folds into its own instruction costs nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ..abi.signatures import Signature
from ..errors import CheckError
from ..ir.nodes import (
    EFFECTS,
    LEAVES,
    REPEATED,
    Apart,
    Function,
    Node,
    Op,
    Origin,
    Region,
    Statement,
    Type,
)
from ..ir.simd import is_simd
from ..ir.taint import ANY_SHARE, Crossing
from .machine import Block, Form, Instr, Item, Routine, Value

if TYPE_CHECKING:
    from .processor import Processor

NodeOrValue = Node | Value
Rule = Callable[["Selector", Node], None]
"""Emits the instructions that define a node."""


def select(function: Function, processor: Processor, signature: Signature) -> Routine:
    selector = Selector(processor)
    arguments = {}
    for param, (name, location) in zip(
        function.params, processor.arguments(signature), strict=True
    ):
        selector.value(param).role = name
        arguments[selector.value(param)] = location
    processor.leave(selector, function.results)
    leaving = selector.emitted
    return Routine(arguments, selector.body(function.body) + list(leaving))


def _is_rematerializable(node: Node) -> bool:
    if node.taint & ANY_SHARE:  # it is loaded once, and where it was written
        return False
    if node.op is Op.LOAD:
        base, offset = node.args
        return bool(node.access.stable) and offset.op is Op.CONST and base.op not in LEAVES
    return node.op in LEAVES or (node.op is Op.PART and node.args[0].op in LEAVES)


def _needs_no_copy(opaque: Node) -> bool:
    """Whether it only ends a gadget, or lets an operation be repeated."""
    is_repeated = isinstance(opaque.reason, Apart) and opaque.reason.name == REPEATED
    if opaque.reason is Crossing.DECLASSIFY:  # its own value tells the back end that it is public
        return False
    return is_repeated or bool(opaque.args[0].taint & ANY_SHARE)


class Selector:
    def __init__(self, processor: Processor) -> None:
        self.processor = processor
        self.values: dict[Node, Value] = {}
        self.emitted: list[Instr] = []
        self.parts: dict[Node, dict[int, Value]] = {}  # of wide values
        self._origin = Origin()
        self._constants: dict[object, Node] = {}

    def value(self, node: Node) -> Value:
        """Ask for `node` in a register."""
        if node.op is Op.OPAQUE and _needs_no_copy(node):
            return self.value(node.args[0])
        if node.op is Op.RESIZE and self.processor.resizes_in_place(node):
            return self.value(node.args[0])
        if node not in self.values:
            role = "constant" if node.op is Op.CONST else ""
            value = self.values[node] = Value(role, bank=int(is_simd(node.type)), node=node)
            if _is_rematerializable(node):
                outer, self.emitted = self.emitted, []
                self.processor.select(self, node)
                if len(self.emitted) == 1 and not any(use.recipe for use in self.emitted[0].uses):
                    value.recipe = self.emitted[0]
                self.emitted = outer
        return self.values[node]

    def leaf(self, op: Op, type: Type, attr: Any) -> Value:
        """A constant or an address that the IR did not spell out."""
        fresh = Node(op, type, (), attr, type.mask, Origin())
        return self.value(self._constants.setdefault((op, type, attr), fresh))

    def part(self, node: Node) -> None:
        """Ask for one of the results of a wide operation."""
        self.parts.setdefault(node.args[0], {})[node.part] = self.value(node)

    def all_parts(self, node: Node, count: int, bank: int = 0) -> list[Value]:
        """The results of a wide operation, with stand-ins for those that nothing reads."""
        wanted = self.parts.get(node, {})
        return [wanted.get(at) or Value(bank=bank) for at in range(count)]

    def is_wanted(self, node: Node) -> bool:
        return node in self.values

    def instr(
        self, form: Form, defs: Sequence[NodeOrValue], uses: Sequence[NodeOrValue], *imm: Any
    ) -> Instr:
        if not form.accepts(*imm):  # assemblers wrap some operands silently
            raise CheckError(f"internal error: {imm} is out of range for `{form.syntax}`")
        made, read = (
            [self.value(v) if isinstance(v, Node) else v for v in group] for group in (defs, uses)
        )
        origin = self._origin
        return Instr(form, made, read, imm, origin.label, origin.mark, origin.wire)

    def emit(
        self, form: Form, defs: Sequence[NodeOrValue], uses: Sequence[NodeOrValue], *imm: Any
    ) -> None:
        self.emitted.append(self.instr(form, defs, uses, *imm))

    def temporary(self, form: Form, uses: Sequence[NodeOrValue], *imm: Any, bank: int = 0) -> Value:
        """Emits an instruction whose result stands for no node."""
        value = Value(bank=bank)
        self.emit(form, [value], uses, *imm)
        return value

    def body(self, statements: Sequence[Statement]) -> list[Item]:
        backwards: list[Item] = []
        for statement in reversed(statements):
            if isinstance(statement, Region):
                backwards.append(self._block(statement))
            elif statement.op in EFFECTS or self._is_missing(statement):
                self.emitted, self._origin = [], statement.origin
                self.processor.select(self, statement)
                backwards += reversed(self.emitted)
        return backwards[::-1]

    def _is_missing(self, node: Node) -> bool:
        return node in self.parts or (node in self.values and not self.values[node].recipe)

    def _block(self, region: Region) -> Block:
        inits, params, nexts, results = (
            [self.value(node) for node in group]
            for group in (region.inits, region.params, region.nexts, region.results)
        )
        self._origin = Origin()
        skip = region.enter and self.processor.branch(self, region.enter, holds=False)
        again = region.again and self.processor.branch(self, region.again, holds=True)
        return Block(
            inits, params, self.body(region.body), nexts, results, skip, again, region.trips
        )
