"""Cuts a setter into steps, each of which makes one value, and sorts those into kinds.

Steps of one kind differ only in numbers: constants, and the places of their operands in memory. So
one loop can run them all from a table, however they are wired.
"""

from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from ...ir.nodes import Attribute, Node, Op, Type, post_order
from ...ir.semantics import ror
from .costs import CoreTraits
from .straight import StraightSetter


class StepRead(NamedTuple):
    """An operand from another step: its value's bytes, from `first` on."""

    source: Node
    first: int


class StepOperation(NamedTuple):
    """One operation of a kind of step. Its operands are earlier ones, by their positions.

    A CONST takes the step's next number, and one with no `op` makes the step's next read.
    """

    op: Op | None
    type: Type
    attr: Attribute = None
    operands: tuple[int, ...] = ()


StepKind = tuple[StepOperation, ...]


class SetterStep(NamedTuple):
    result: Node  # a store, or a value for other steps
    kind: StepKind
    numbers: tuple[int, ...]
    reads: tuple[StepRead, ...]


def cut_into_steps(setter: StraightSetter, core: CoreTraits, copies: int) -> list[SetterStep]:
    """An operation that at most so many steps need is made again in each of them."""
    users: dict[Node, set[Node]] = defaultdict(set)
    results: set[Node] = set()
    for node in reversed(setter.body):
        is_shared = len(users[node]) > copies and _first_byte(node) is None
        if is_shared or node.op in (Op.LOAD, Op.STORE):
            results.add(node)
        for arg in node.args:
            users[arg] |= {node} if node in results else users[node]
    cutter = _StepCutter(setter, results, core)
    return [cutter.step(node) for node in setter.body if node in results]


def _first_byte(node: Node) -> int | None:
    """Where it begins in its operand, if it is a part that one load could read."""
    if node.op is not Op.SHUFFLE or not node.picks[0]:
        return None
    first, size = node.picks[0][1], node.type.size
    is_part = node.picks == tuple((0, first + at) for at in range(size)) and not first % size
    return first if is_part else None


class _StepCutter:
    def __init__(self, setter: StraightSetter, results: Container[Node], core: CoreTraits) -> None:
        self.params, self.results, self.core = setter.function.params, results, core
        self.operations: list[StepOperation] = []
        self.numbers: list[int] = []
        self.reads: list[StepRead] = []
        self.positions: dict[Node, int] = {}

    def step(self, result: Node) -> SetterStep:
        self.operations, self.numbers, self.reads, self.positions = [], [], [], {}
        operands = [self.operand(arg) for arg in result.args[:2]] if result.op is Op.STORE else []
        if operands:
            self.add(Op.STORE, result.type, result.attr, *operands, self.stored(result.args[2]))
        else:
            self.operation(result)
        return SetterStep(result, tuple(self.operations), tuple(self.numbers), tuple(self.reads))

    def add(self, op: Op | None, type: Type, attr: Attribute = None, *operands: int) -> int:
        self.operations.append(StepOperation(op, type, attr, operands))
        return len(self.operations) - 1

    def number(self, type: Type, value: int) -> int:
        self.numbers.append(value)
        return self.add(Op.CONST, type)

    def can_turn(self, type: Type) -> bool:
        features = self.core.features
        return features.rotates_by_secret and type == features.register

    def stored(self, value: Node) -> int:
        """Every stored value is rotated and XORed, if only by 0, so that more steps are alike."""
        type, amount, constant = value.type, 0, 0
        while value not in self.results and value.args:
            if value.op is Op.ROR and self.can_turn(type):
                amount += value.amount
            elif value.op is Op.XOR and value.args[1].op is Op.CONST:
                constant ^= ror(value.args[1].value, amount % type.bits, type.bits)
            else:
                break
            value = value.args[0]
        made = self.operand(value)
        if self.can_turn(type):
            made = self.add(Op.ROR_BY, type, None, made, self.number(type, amount % type.bits))
        return self.add(Op.XOR, type, None, made, self.number(type, constant))

    def read_of(self, node: Node) -> StepRead | None:
        if node in self.results:
            return StepRead(node, 0)
        first = _first_byte(node)
        is_read = first is not None and node.args[0] in self.results
        return StepRead(node.args[0], first or 0) if is_read else None

    def inner_operands(self, node: Node) -> list[Node]:
        return [] if self.read_of(node) else [arg for arg in node.args if arg.op is not Op.CONST]

    def operand(self, wanted: Node) -> int:
        if wanted.op is Op.CONST:
            return self.number(wanted.type, wanted.value)
        for node in post_order(wanted, self.inner_operands, self.positions):
            if read := self.read_of(node):
                self.reads.append(read)
                self.positions[node] = self.add(None, node.type)
            elif node.op is Op.PARAM:
                self.positions[node] = self.add(Op.PARAM, node.type, self.params.index(node))
            else:
                self.positions[node] = self.operation(node)
        return self.positions[wanted]

    def operation(self, node: Node) -> int:
        operands = [self.operand(arg) for arg in node.args]
        if node.op is Op.ROR and self.can_turn(node.type):
            return self.add(
                Op.ROR_BY, node.type, None, *operands, self.number(node.type, node.amount)
            )
        return self.add(node.op, node.type, node.attr, *operands)
