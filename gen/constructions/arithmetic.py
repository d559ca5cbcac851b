"""Operations on public numbers: their values, their bounds, and what the bounds decide."""

from collections.abc import Hashable, Sequence

from .expressions import Expr, Operation, known, reachable


def number_value(op: Operation, attr: Hashable, values: Sequence[int]) -> int:
    match op, values:
        case Operation.PLUS, (a, b):
            return a + b
        case Operation.MINUS, (a, b):
            return a - b
        case Operation.SMALLER, (a, b):
            return min(a, b)
        case Operation.LESS, (a, b):
            return int(a < b)
        case Operation.EQUAL, (a, b):
            return int(a == b)
        case Operation.CHOOSE, (test, a, b):
            return a if test else b
    return _with_attribute(Expr(op, (), attr), values[0])


def _with_attribute(expr: Expr, a: int) -> int:
    if expr.op is Operation.REST:
        return int(expr.attr.of(a))
    return int(a * expr.attr if expr.op is Operation.TIMES else a >> expr.attr)


def number_expr(op: Operation, args: Sequence[Expr], attr: Hashable = None) -> Expr:
    """The operation; or a constant, an operand or a simpler one, if that is sure to be the same."""
    if all(arg.is_constant for arg in args):
        return known(number_value(op, attr, [arg.value for arg in args]))
    expr = Expr(op, args, attr)
    if same := _simpler(expr):
        return same
    expr.bounds = _bounds(expr)
    return known(expr.least) if expr.least == expr.most else expr


def _simpler(expr: Expr) -> Expr | None:
    match expr.op, expr.args:
        case Operation.PLUS | Operation.MINUS, (a, b) if not b.most:
            return a
        case Operation.PLUS, (a, b) if not a.most:
            return b
        case Operation.PLUS, (a, b) if a.op is Operation.MINUS and a.args[1] is b:
            return a.args[0]
        case Operation.MINUS | Operation.LESS | Operation.EQUAL, (a, b) if a is b:
            return known(int(expr.op is Operation.EQUAL))
        case Operation.SMALLER, (a, b) if _never_above(a, b):
            return a
        case Operation.SMALLER, (a, b) if _never_above(b, a):
            return b
        case Operation.SMALLER, (a, b) if _is_rest_after_whole_blocks(b, a):
            return number_expr(Operation.REST, [a], b.attr)
        case Operation.TIMES, (a,) if expr.attr == 1:
            return a
        case Operation.SHIFT, (a,) if not expr.attr:
            return a
        case Operation.REST, (a,) if a.most < expr.attr.block + expr.attr.keeps_last:
            return a
        case Operation.CHOOSE, (test, a, b) if test.least or not test.most or a is b:
            return a if test.least else b
    return None


def _never_above(a: Expr, b: Expr) -> bool:
    is_part = a.op in (Operation.REST, Operation.MINUS, Operation.SMALLER) and a.args[0] is b
    return a is b or is_part or a.most <= b.least


def _is_rest_after_whole_blocks(rest: Expr, length: Expr) -> bool:
    """Whether it is the rest of some whole blocks and then `length` bytes."""
    if rest.op is not Operation.REST or rest.args[0].op is not Operation.PLUS:
        return False
    first, second = rest.args[0].args
    return second is length and is_multiple(first, rest.attr.block)


def _bounds(expr: Expr) -> tuple[int, int]:
    match expr.op, expr.args:
        case Operation.MINUS, (a, b):
            return max(a.least - b.most, 0), max(a.most - b.least, 0)
        case Operation.LESS, (a, b):
            return int(a.most < b.least), int(a.least < b.most)
        case Operation.EQUAL, (a, b):
            return 0, int(a.least <= b.most and b.least <= a.most)
        case Operation.CHOOSE, (_, a, b):
            return min(a.least, b.least), max(a.most, b.most)
        case Operation.REST, (a,):
            block, keeps_last = expr.attr
            return int(keeps_last and a.least > 0), block - 1 + keeps_last
    least, most = [arg.least for arg in expr.args], [arg.most for arg in expr.args]
    return number_value(expr.op, expr.attr, least), number_value(expr.op, expr.attr, most)


def most_for_lengths(number: Expr, longest: int) -> int:
    """An upper bound of the number, if no buffer has more than `longest` bytes."""
    most: dict[Expr, int] = {}
    for each in reachable([number], lambda expr: expr.args if expr.most > longest else ()):
        operands = [most.get(arg, arg.most) for arg in each.args]
        match each.op:
            case Operation.LENGTH:
                bound = longest
            case Operation.PLUS | Operation.TIMES | Operation.SHIFT | Operation.SMALLER:
                bound = number_value(each.op, each.attr, operands)
            case _:  # a difference, a rest or a choice is no larger than an operand
                bound = max(operands) if each.most > longest and operands else each.most
        most[each] = min(bound, each.most)
    return most[number]


def is_multiple(number: Expr, block: int) -> bool:
    """Whether it is sure to be a whole number of blocks."""
    if block == 1:
        return True
    if number.op is Operation.MINUS:
        length, rest = number.args
        return rest.op is Operation.REST and rest.args[0] is length and not rest.attr.block % block
    return number.is_constant and not number.value % block
