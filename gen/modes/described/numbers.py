"""Writes the code for a mode's public numbers."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ...constructions.expressions import Expr, Operation, Remainder
from ...ir.builder import ByteRef, bytes_of, part_of
from ...ir.nodes import U32, U64, Kind, Node, Op, Relation, Type
from ...program.program import Program, Test, Var

_OPPOSITES = {Relation.EQ: Relation.NE, Relation.LT: Relation.GE}
_OPPOSITES |= {opposite: relation for relation, opposite in _OPPOSITES.items()}
_ANY_SIZE_T = 0x7FFF  # the longest buffer that every C compiler allows


class NumberWriter:
    """Gives each number the narrowest type that holds it. `given` has the buffers' lengths."""

    def __init__(self, program: Program, given: Mapping[Expr, Node]) -> None:
        self.program, self.builder, self.size_type = program, program.builder, program.setting.size
        self._nodes = ChainMap(dict(given))
        is_settled = program.setting.longest in (self.size_type, U32)  # a C compiler's is not
        self._most_in_a_size = self.size_type.mask if is_settled else _ANY_SIZE_T

    def size(self, expr: Expr) -> Node:
        """A number that counts bytes in memory, so that a size_t holds it."""
        return self.converted(self.value(expr), self.size_type)

    def digits(self, expr: Expr) -> list[ByteRef]:
        """Its bytes, lowest first, without those that are always zero."""
        value = self.value(expr)
        word = self.converted(value, Type(value.type.bits))
        return bytes_of([word])[: -(-expr.most.bit_length() // 8)]

    @contextmanager
    def when(self, expr: Expr, *changing: Var, holds: bool = True) -> Iterator[None]:
        """A region that runs if the number is not zero, or unless it `holds`, if it is."""
        left, relation, right = self._test(expr)
        with self._scope((left, relation if holds else _OPPOSITES[relation], right), *changing):
            yield

    def value(self, expr: Expr) -> Node:
        if expr not in self._nodes:
            self._nodes[expr] = self._computed(expr)
        return self._nodes[expr]

    def converted(self, value: Node, type: Type) -> Node:
        """RESIZE takes only words that fit a register, so a wider one goes by way of one."""
        longest = self.program.setting.longest
        if value.type.kind is Kind.WORD and type.kind is Kind.WORD:
            return part_of(self.builder, value, type)
        if max(value.type.bits, type.bits) > longest.bits:
            return self.converted(self.converted(value, U32), type)
        return self.program.resize(value, type)

    @contextmanager
    def _scope(self, test: Test, *changing: Var) -> Iterator[None]:
        self._nodes = self._nodes.new_child()
        with self.program.when(_narrowed(self.program, test), *changing):
            yield
        self._nodes = self._nodes.parents

    def _test(self, expr: Expr) -> Test:
        if expr.op not in (Operation.LESS, Operation.EQUAL) or expr in self._nodes:
            return Var(self.value(expr)), Relation.NE, 0
        a, b = expr.args
        if expr.op is Operation.EQUAL and not b.most:
            left, relation, right = self._test(a)
            return left, _OPPOSITES[relation], right
        left_node, right_node = self._alike(a, b)
        if expr.op is Operation.EQUAL:
            first, second = (right_node, left_node) if a.is_constant else (left_node, right_node)
            return Var(first), Relation.EQ, second
        if a.is_constant:
            right = Var(right_node)
            return (right, Relation.GE, a.value + 1) if a.value else (right, Relation.NE, 0)
        return Var(left_node), Relation.LT, right_node

    def _holding(self, most: int) -> Type:
        if most <= self._most_in_a_size:
            return self.size_type
        return U32 if most <= U32.mask and self.size_type.bits <= U32.bits else U64

    def _alike(self, *exprs: Expr, most: int = 0) -> list[Node]:
        """The values in one type, which also holds `most`."""
        values = [self.value(expr) for expr in exprs]
        types = [self._holding(most), *(value.type for value in values)]
        widest = max(types, key=lambda type: (type.bits, type.kind is Kind.WORD))
        return [self.converted(value, widest) for value in values]

    def _computed(self, expr: Expr) -> Node:
        program, args = self.program, expr.args
        match expr.op:
            case Operation.NUMBER:
                return self.builder.const(self._holding(expr.value), expr.value)
            case Operation.PLUS:  # no buffer fills more than half the address space
                most = expr.most if expr.most > self.size_type.mask else 0
                return program.compute(Op.ADD, *self._alike(*args, most=most))
            case Operation.MINUS:
                return program.compute(Op.SUB, *self._alike(*args))
            case Operation.TIMES:
                return program.times(self._alike(*args, most=expr.most)[0], expr.attr)
            case Operation.SHIFT:
                # In C, a size_t may be too narrow for the shift, or for the modulus below.
                (value,) = self._alike(*args, most=1 << expr.attr)
                return self.builder.unary(Op.SHR, value, expr.attr)
            case Operation.SMALLER:
                first, other = self._alike(*args)
                result = Var(first)
                with self._scope((result, Relation.GE, other), result):
                    result.node = other
                return result.node
            case Operation.REST:
                return remainder(program, self._alike(*args, most=expr.attr.block)[0], expr.attr)
            case Operation.CHOOSE:
                chosen, other = self._alike(*args[1:])
                return self._picked(args[0], chosen, other)
        return self._picked(expr, program.node(1), program.node(0))

    def _picked(self, test: Expr, chosen: Node, other: Node) -> Node:
        result = Var(other)
        with self.when(test, result):
            result.node = chosen
        return result.node


def remainder(program: Program, length: Node, wanted: Remainder) -> Node:
    """What is left of a length after its whole blocks, with no division."""
    (block, keeps_last), rest = wanted, Var(length)
    if block.bit_count() != 1 and length.type == program.setting.size:
        with program.while_((rest, Relation.GE, block + keeps_last), rest):
            program.subtract(rest, block)
    elif keeps_last:
        with program.when(_narrowed(program, (rest, Relation.NE, 0)), rest):
            before_last = _modulo(program, program.compute(Op.SUB, rest, 1), block)
            rest.node = program.compute(Op.ADD, before_last, 1)
    else:
        rest.node = _modulo(program, length, block)
    return rest.node


def _modulo(program: Program, number: Node, modulus: int) -> Node:
    """By a mask, or by long division: a number wider than a size has too many blocks to count."""
    if modulus.bit_count() == 1:
        return program.compute(Op.AND, number, modulus - 1)
    shifts = number.type.bits - modulus.bit_length()
    rest, multiple = Var(number), program.var(modulus << shifts, number.type)
    left = program.var(shifts + 1)
    with program.repeat_while((left, Relation.NE, 0), left, rest, multiple):
        with program.when(_narrowed(program, (rest, Relation.GE, multiple)), rest):
            program.subtract(rest, multiple)
        multiple.node = program.builder.unary(Op.SHR, multiple.node, 1)
        program.subtract(left, 1)
    return rest.node


def _narrowed(program: Program, test: Test) -> Test:
    """The same test, of words that a branch can compare: the high halves, or if equal the low."""
    variable, relation, operand = test
    sides, builder = (variable.node, program.node(operand, variable.node.type)), program.builder
    if variable.node.type.bits <= program.setting.longest.bits:
        return test
    left, right = (Var(part_of(builder, builder.unary(Op.SHR, s, U32.bits), U32)) for s in sides)
    with program.when((left, Relation.EQ, right), left, right):
        left.node, right.node = (part_of(builder, side, U32) for side in sides)
    return left, relation, right
