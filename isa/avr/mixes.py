"""The quickest way to an XOR of rotations of a byte, by a search over Horner schemes.

A polynomial has bit n set if the byte rotated left by n is among its terms.
"""

import heapq
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache

from ...gen.ir.semantics import ror


class Move(Enum):
    SWAP = auto()
    LEFT = auto()
    RIGHT = auto()
    MULTIPLY = auto()  # rotates left by its amount, into a fresh register
    ADD_SOURCE = auto()


Plan = tuple[tuple[Move, int], ...]


def _moves(polynomial: int, multiplies: bool) -> Iterator[tuple[int, int, Move, int]]:
    """The possible next moves, each with its cycles and its result."""
    yield 1, ror(polynomial, 4, 8), Move.SWAP, 4
    yield 2, ror(polynomial, -1, 8), Move.LEFT, 1
    yield 3, ror(polynomial, 1, 8), Move.RIGHT, 7
    yield 1, polynomial ^ 1, Move.ADD_SOURCE, 0
    for amount in range(1, 8 * multiplies):
        yield 3, ror(polynomial, -amount, 8), Move.MULTIPLY, amount


@cache
def plan_mix(right_rotations: tuple[int, ...], multiplies: bool) -> Plan:
    wanted = sum(1 << -amount % 8 for amount in right_rotations)
    plans: dict[int, Plan] = {}
    queue: list[tuple[float, int, int, Plan]] = [(0, 0, 1, ())]
    tickets = iter(range(1, 1 << 20))
    while wanted not in plans:
        spent, _, polynomial, plan = heapq.heappop(queue)
        if plans.setdefault(polynomial, plan) is not plan:
            continue
        for cycles, result, move, amount in _moves(polynomial, multiplies):
            # A product needs a register for its factor; any other first move, a copy.
            extra = 0.1 if move is Move.MULTIPLY else not plan and len(right_rotations) > 1
            entry = spent + cycles + extra, next(tickets), result, (*plan, (move, amount))
            heapq.heappush(queue, entry)
    return plans[wanted]
