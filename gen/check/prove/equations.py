"""A small circuit, as gates on exact sums of variables.

A **sum** is a Python int. Its bit 0 is the constant one, and each other bit is a variable: the
inputs come first, and then the results of gates, oldest first.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ...symbolic.terms import set_bits
from .bits.forms import MAJORITY
from .deciding import WindowCircuit, WindowGate, solve

_AND = 0b1000


class SharedGate(NamedTuple):
    """All the gates on one list of operands, such as the bits of an S-box."""

    operands: tuple[int, ...]
    results: dict[int, int]  # the variable of each, as a sum, by its truth table


class Equations(NamedTuple):
    """A solution gives values to the inputs that make the sum `goal` a one."""

    inputs: list[int]
    gates: list[SharedGate]
    goal: int


class EquationMaker:
    def __init__(self, inputs: int) -> None:
        self.inputs = [2 << number for number in range(inputs)]
        self._next = 2 << inputs
        self._gates: dict[tuple[int, ...], dict[int, int]] = {}

    def gate(self, table: int, operands: tuple[int, ...]) -> int:
        """The result, as a sum."""
        if max(operands) <= 1:
            return table >> sum(value << at for at, value in enumerate(operands)) & 1
        if table == MAJORITY and len(operands) == 3:
            a, b, c = operands
            return c ^ self._product(*sorted((a ^ c, b ^ c)))
        return self._variable(table, operands)

    def equations(self, goal: int) -> Equations:
        """With only those gates that the goal needs."""
        needed, gates = goal, []
        for operands, results in reversed(self._gates.items()):
            if used := {table: result for table, result in results.items() if result & needed}:
                gates.append(SharedGate(operands, used))
                for operand in operands:
                    needed |= operand
        return Equations(self.inputs, gates[::-1], goal)

    def _product(self, low: int, high: int) -> int:
        if low <= 1:
            return low * high
        if low ^ high <= 1:
            return low if low == high else 0
        return self._variable(_AND, (low, high))

    def _variable(self, table: int, operands: tuple[int, ...]) -> int:
        results = self._gates.setdefault(operands, {})
        if table not in results:
            results[table], self._next = self._next, 2 * self._next
        return results[table]


def solved_whole(equations: Equations) -> Sequence[bool]:
    """A solution from the SAT solver, or nothing. More than a few rounds are beyond it."""
    count, gates = len(equations.inputs), list[WindowGate]()
    signals = {0: 1} | {number: 2 * number for number in range(1, count + 1)}

    def made(gate: WindowGate) -> int:
        gates.append(gate)
        return 2 * (count + len(gates))

    def summed(value: int) -> int:
        return made(WindowGate(None, tuple(signals[at] for at in set_bits(value))))

    for gate in equations.gates:
        operands = tuple(map(summed, gate.operands))
        for table, result in gate.results.items():
            signals[result.bit_length() - 1] = made(WindowGate(table, operands))
    summed(equations.goal)
    return solve(WindowCircuit(count, tuple(gates)))[1]
