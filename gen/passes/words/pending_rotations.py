"""Keeps rotations pending, for processors that rotate one operand of an operation for free.

Each value is held rotated right by its *turn*. A bitwise operation works at any turn, provided one
operand is already there; a sum works only at a few. Turns are fixed lazily: the most constrained
operations choose first, and look back through the undecided ones for a way that costs nothing.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from math import inf

from ...ir.builder import Builder
from ...ir.nodes import Function, Node, Op, Region, Statement, nodes, statements
from ...ir.rewriter import Rewriter
from ...ir.semantics import ror
from ...target.features import Features

_LOOK_BACK = 5
# Costs, in instructions.
_ROTATION = 1.0
_NEW_CONSTANT = 0.6  # in a register
_OLD_CONSTANT = 0.2
_NEW_KEY_FORM = 0.1
_TURNED_PARAM = 0.3
_OUT_OF_SIGHT = 0.15  # an undecided value that far back can usually oblige

# Looking up an enum's member is slow enough to show in the search below.
_ROR, _CONST, _EARLY, _PARAM, _DOUBLE = Op.ROR, Op.CONST, Op.EARLY, Op.PARAM, Op.DOUBLE
_SHIFTS = frozenset({Op.SHL, Op.SHR})
_LOGIC = frozenset({Op.XOR, Op.AND, Op.OR})
_SUMS, _LANE_SUMS = frozenset({Op.ADD, Op.SUB}), frozenset({Op.LANE_ADD, Op.LANE_SUB})

Need = tuple[Node, int]  # a value, at a turn
Choice = tuple[float, Sequence[Need]]
KeyForms = set[tuple[tuple[Node, ...], int]]


def pend_rotations(
    function: Function, builder: Builder, features: Features, key_forms: KeyForms
) -> Function:
    """`key_forms` collects the turns of round keys, so that a module's functions share them."""
    rolled = any(isinstance(s, Region) and s.trips for s in statements(function.body))
    features = features._replace(is_immediate=cache(features.is_immediate))
    solvers = [_Solver(function, features, key_forms, edge_first) for edge_first in {False, rolled}]
    best = min(solvers, key=lambda solver: solver.total)
    key_forms |= best.key_forms
    return _Turned(builder, best.turns).run(function)


def _need(node: Node, turn: int) -> Need:
    return (node.args[0], (turn + node.attr) % 32) if node.op is _ROR else (node, turn)


def _operands_at(node: Node, turn: int) -> list[Need]:
    """An amount is wanted unturned, whatever the turn of the register that it rotates."""
    return [(arg, 0 if at and node.op is Op.ROR_BY else turn) for at, arg in enumerate(node.args)]


def _period(node: Node) -> int:
    return 16 if node.op is _DOUBLE and node.attr == 16 else 32


def _allowed(node: Node) -> Sequence[int] | None:
    """None if the operation works at every turn."""
    if node.op in _LOGIC or node.op is Op.ROR_BY:
        return None
    if node.op in _LANE_SUMS:
        return tuple(node.attr[1])
    if node.op in _SUMS and node.attr:
        return tuple(node.attr)
    return (0, 16) if node.op is Op.HALVES else (0,)


def _cheapest(turns: Sequence[int], cost: Callable[[int], float]) -> int:
    """As `min`, but it costs no turn in vain: most operations have a free one among the first."""
    best, least = turns[0], inf
    for turn in turns if len(turns) > 1 else ():
        if (found := cost(turn)) < least:
            best, least = turn, found
        if not least:
            break
    return best


class _Solver:
    """With `edge_first`, a loop's values end each trip unturned, and the body adapts to that."""

    def __init__(
        self, function: Function, features: Features, key_forms: KeyForms, edge_first: bool
    ) -> None:
        self.fits, self.rotates_operand_of = features.is_immediate, features.rotates_operand_of
        self.key_forms, self.edge_first = set(key_forms), edge_first
        self.turns: dict[Node, int] = dict.fromkeys(function.params, 0)
        self.copies: set[Need] = set()
        self.constants: set[int] = set()
        self.uses = Counter(arg for node in nodes(function.body) for arg in node.args)
        self.total, self.weight = 0.0, 1
        self.solve(function.body, None)

    def solve(self, body: Sequence[Statement], loop: Region | None) -> None:
        bitwise = []
        for statement in body:
            if isinstance(statement, Region):
                self.region(statement)
            elif statement.op in _LOGIC:
                bitwise.append(statement)
            elif statement.op is not _ROR:
                self.decide(statement)
        if loop:
            self.close(loop)
        for node in sorted(bitwise, key=lambda node: node.args[1].op is not _CONST):
            self.decide(node)

    def region(self, region: Region) -> None:
        outer_weight, self.weight = self.weight, self.weight * (region.trips or 1)
        if region.trips is None or self.edge_first:
            self.turns.update(dict.fromkeys(region.params, 0))
        if region.trips and self.edge_first:
            self.close(region)
        self.solve(region.body, region)
        self.weight = outer_weight
        for init, param, result in zip(region.inits, region.params, region.results, strict=True):
            self.turns[result] = self.turns[param]
            self.meet(_need(init, self.turns[param]))

    def close(self, loop: Region) -> None:
        """Settle the back edge: an undecided param takes the turn at which its next value comes."""
        for param, following in zip(loop.params, loop.nexts, strict=True):
            if param not in self.turns:
                self.turns[param] = self.easiest(following)
            self.meet(_need(following, self.turns[param]))

    def easiest(self, node: Node) -> int:
        source, offset = _need(node, 0)
        turns = {0} | {(turn - offset) % 32 for turn in self.natural(source, _LOOK_BACK)}
        return _cheapest(sorted(turns), lambda turn: self.cost(_need(node, turn), _LOOK_BACK))

    def natural(self, node: Node, depth: int) -> Iterable[int]:
        """The turns at which `node` may come for free."""
        if node in self.turns:
            return range(self.turns[node] % _period(node), 32, _period(node))
        if not node.args or not depth:
            return (0,)
        sources = [_need(arg, 0) for arg in node.args if arg.op is not _CONST]
        return {(t - by) % 32 for source, by in sources for t in self.natural(source, depth - 1)}

    def decide(self, node: Node) -> None:
        if node in self.turns:
            return
        turns = _allowed(node) or sorted({0, *self.natural(node, _LOOK_BACK)})
        best = _cheapest(turns, lambda turn: self.choose(node, turn, _LOOK_BACK - 1)[0])
        self.meet((node, best), forced=True)

    def meet(self, first: Need, forced: bool = False) -> None:
        needs = [first]
        while needs:
            need = node, turn = needs.pop()
            computed_here = forced and need is first
            if node.op is _EARLY:
                self.key_forms.add((node.attr, turn))
            elif node.op is _PARAM and node not in self.turns:
                self.turns[node] = turn
            elif not computed_here and self.cost(need, _LOOK_BACK) >= _ROTATION:
                self.copies.add(need)
                self.total += _ROTATION * self.weight
            elif computed_here or (
                node not in self.turns and node.args and need not in self.copies
            ):
                self.turns[node] = turn
                cost, operands = self.choose(node, turn, _LOOK_BACK - 1)
                needs += operands
                if cost and not operands:
                    self.constants.update(ror(a.attr, turn) for a in node.args if a.op is _CONST)
                    self.total += cost * self.weight

    def cost(self, need: Need, depth: int) -> float:
        node, turn = need
        if node.op is _CONST or need in self.copies:
            return 0
        if node in self.turns:
            return 0 if (self.turns[node] - turn) % _period(node) == 0 else _ROTATION
        if node.op is _EARLY:
            return _NEW_KEY_FORM if turn and (node.attr, turn) not in self.key_forms else 0
        if node.op is _PARAM:
            return _TURNED_PARAM if turn else _TURNED_PARAM / 4
        if turn not in (_allowed(node) or (turn,)):
            return _ROTATION
        if not node.args:  # an address
            return 0
        return min(self.choose(node, turn, depth - 1)[0], _ROTATION) if depth else _OUT_OF_SIGHT

    def choose(self, node: Node, turn: int, depth: int) -> Choice:
        """The cheapest way to compute `node` at `turn`, and the operands that must be there."""
        needs = [_need(*each) for each in _operands_at(node, turn)]
        if node.op not in self.rotates_operand_of:
            return sum(self.cost(need, depth) for need in needs), needs
        for (operand, at), other in (needs, needs[::-1]):
            if operand.op is _CONST:
                return self.with_constant(node.op, ror(operand.attr, at), other, depth)
            if operand.op is _EARLY:
                return self.cost((operand, at), depth), [(operand, at)]
        for (operand, at), other in (needs[::-1], needs):
            if operand.op in _SHIFTS and not at and self.uses[operand] == 1:
                return self.cost(other, depth), [other]  # the shift takes the free operand
        first = self.cost(needs[0], depth)
        second = self.cost(needs[1], depth) if first else first
        return (first, needs[:1]) if first <= second else (second, needs[1:])

    def with_constant(self, op: Op, constant: int, other: Need, depth: int) -> Choice:
        operand, turn = other
        in_register = _OLD_CONSTANT if constant in self.constants else _NEW_CONSTANT
        if self.fits(op, constant, 0) and (cost := self.cost(other, depth)) < in_register:
            return cost, [other]
        if operand in self.turns and self.fits(op, constant, (turn - self.turns[operand]) % 32):
            return 0, []
        return in_register, []


class _Turned(Rewriter):
    def __init__(self, builder: Builder, turns: dict[Node, int]) -> None:
        super().__init__(builder)
        self.turns = turns

    def at(self, node: Node, turn: int) -> Node:
        node, turn = _need(node, turn)
        return self.builder.ror(self.image(node), (turn - self.turns.get(node, 0)) % _period(node))

    def translate(self, node: Node) -> Node:
        if not node.args:  # a leaf, or a fence
            return super().translate(node)
        if node.op is _ROR:  # stands for its operand until a user says how it is wanted
            return node
        turn = self.turns[node]
        args = [self.at(*each) for each in _operands_at(node, turn)]
        if node.op is Op.HALVES and turn:
            args.reverse()
        return self.builder.make(node.op, node.type, args, node.attr)

    def pass_in(self, param: Node, value: Node) -> Sequence[Node]:
        return (self.at(value, self.turns[param]),)

    def single(self, node: Node) -> Node:
        return self.at(node, 0)

    def carried_ones(self, param: Node, part: Node) -> int:
        return ror(param.ones, self.turns[param])

    def inline(self, function: Function, arguments: Sequence[Node]) -> list[Node]:
        super().inline(function, arguments)
        return [self.single(result) for result in function.results]
