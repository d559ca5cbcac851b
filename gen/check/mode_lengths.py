"""Finds, in a mode's graphs, the lengths at which it does something else."""

import operator
from collections.abc import Callable, Mapping, Sequence

from ..constructions.arithmetic import number_value
from ..constructions.construction import Construction
from ..constructions.expressions import MOST_BYTES, Expr, Operation, buffers_under, known, reachable

_COMPARISONS = (Operation.LESS, Operation.EQUAL, Operation.SMALLER)
_CARRIES = (1 << 8, 1 << 16, 1 << 32)  # where a number outgrows a register of some core


def expressions(construction: Construction) -> list[Expr]:
    return list(reachable(root for graph in construction.graphs.values() for root in graph.roots))


def loop_blocks(construction: Construction, buffer: str | None = None) -> list[int]:
    """The sizes of the blocks into which it cuts its strings, or those with a `buffer`, rising."""
    sizes = set()
    for expr in expressions(construction):
        is_walk = expr.op in (Operation.LOOP, Operation.WRITE_XORED)
        if buffer and is_walk and buffer not in buffers_under(expr.args[:1]):
            continue
        # A greater modulus is only arithmetic on a length: no block can be so long.
        if expr.op in (Operation.LOOP, Operation.REST) and expr.attr.block <= MOST_BYTES:
            sizes.add(expr.attr.block)
        elif expr.op is Operation.WRITE_XORED:
            sizes.add(construction.cipher.block_bytes)
    return sorted(sizes) or [construction.cipher.block_bytes]


def sampled(allowed: Sequence[int], block: int) -> list[int]:
    """All the allowed lengths if they are few; else those of two blocks, and around 256."""
    few = 2 * block + 2
    if not allowed[4 * few : 4 * few + 1]:
        return list(allowed)
    further = [each for each in (255, 256, 257) if each in allowed]
    last = [allowed[-1]] if allowed[-1] <= 4 * 256 else []
    return sorted({*allowed[:few], *further, *last})


def not_allowed(allowed: Sequence[int], largest: int, quick: bool) -> list[int]:
    """Lengths near the allowed ones, and those that would look allowed in a narrow register."""
    near = [0, allowed[0] - 1, allowed[0] + 1, allowed[-1] + 1]
    near += [] if quick else range(min(allowed[-1], 256) + 3)
    far = [*(allowed[0] + step for step in _CARRIES), largest]
    return sorted({each for each in (*near, *far) if 0 <= each <= largest and each not in allowed})


def thresholds(
    construction: Construction, name: str, others: Mapping[str, int], span: tuple[int, int]
) -> list[int]:
    """The lengths of one buffer, within `span`, on both sides of each that changes a comparison.

    They also include those at which a number that is written out carries into a further register.
    """
    found: set[int] = set()
    for expr in expressions(construction):
        if expr.op in _COMPARISONS or expr.op is Operation.CHOOSE:
            a, b = (expr.args[0], known(0)) if expr.op is Operation.CHOOSE else expr.args
            for relation in (operator.lt, operator.gt):
                found.update(_crossing(relation, a, b, name, others, span))
        elif expr.op is Operation.DIGITS:
            for power in map(known, _CARRIES):
                found.update(_crossing(operator.lt, expr.args[0], power, name, others, span)[1:])
    return sorted(found)


def _crossing(
    relation: Callable[[int, int], bool],
    a: Expr,
    b: Expr,
    name: str,
    others: Mapping[str, int],
    span: tuple[int, int],
) -> tuple[int, ...]:
    """The two neighbouring lengths between which the relation changes, if it does."""
    exprs = list(reachable([a, b]))
    if any(each.op is Operation.REST for each in exprs):
        return ()  # it repeats with each block, so the short cases cover it

    def holds(length: int) -> bool:
        values = _values(exprs, {**others, name: length})
        return relation(values[a], values[b])

    return _around_change(holds, *span)


def _values(exprs: Sequence[Expr], lengths: Mapping[str, int]) -> dict[Expr, int]:
    values: dict[Expr, int] = {}
    for expr in exprs:
        if expr.op is Operation.LENGTH:
            values[expr] = lengths[expr.attr]
        elif expr.is_constant:
            values[expr] = expr.value
        else:
            values[expr] = number_value(expr.op, expr.attr, [values[arg] for arg in expr.args])
    return values


def _around_change(holds: Callable[[int], bool], low: int, high: int) -> tuple[int, ...]:
    at_first = holds(low)
    if holds(high) == at_first:
        return ()
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(middle) == at_first else (low, middle)
    return low, high
