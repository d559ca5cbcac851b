"""Decides whether a small circuit can give a one: by its truth table, or else with a SAT solver."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...symbolic.terms import remembered
from .bits.forms import MAJORITY, xor_all
from .truth_tables import composed, unpacked, variable

_MOST_TABULATED = 14  # inputs
_TRIALS = 1 << 10
_MOST_CONFLICTS = 20_000


class WindowGate(NamedTuple):
    """An operand is twice a signal's number, plus one for its complement."""

    table: int | None  # as an AtomGate's; None for the XOR of the operands
    operands: tuple[int, ...]


class WindowCircuit(NamedTuple):
    """Signal 0 is zero. The inputs come next, and then the gates. The last is the result."""

    inputs: int
    gates: tuple[WindowGate, ...]


@remembered
def can_be_set(circuit: WindowCircuit) -> bool | None:
    """None if the solver gives up."""
    count = circuit.inputs
    if count <= _MOST_TABULATED:
        return bool(_result(circuit, [variable(n, count) for n in range(count)], 1 << count))
    draw = random.Random(0).getrandbits
    if _result(circuit, [draw(_TRIALS) for _ in range(count)], _TRIALS):
        return True
    return solve(circuit)[0]


def solve(circuit: WindowCircuit) -> tuple[bool | None, Sequence[bool]]:
    """Whether some inputs set the result, and if so which."""
    import pycryptosat  # it may be missing, and a request for a proof must get as far as saying so

    solver = pycryptosat.Solver(confl_limit=_MOST_CONFLICTS)
    last = circuit.inputs + len(circuit.gates)
    solver.add_clauses([[_literal(1)], [_literal(2 * last)]])
    for number, gate in enumerate(circuit.gates, circuit.inputs + 1):
        if gate.table is None:
            odd = {number}
            for operand in gate.operands:
                odd ^= {operand // 2}
            is_odd = bool(sum(gate.operands) % 2)
            solver.add_xor_clause([signal + 1 for signal in sorted(odd)], is_odd)
        else:
            solver.add_clauses(list(_clauses(gate.table, gate.operands, 2 * number)))
    is_possible, values = solver.solve()
    return is_possible, values[2 : 2 + circuit.inputs] if is_possible else ()


def _literal(operand: int) -> int:
    return -(operand // 2 + 1) if operand % 2 else operand // 2 + 1


def _clauses(table: int, operands: Sequence[int], result: int) -> Iterator[list[int]]:
    if table == MAJORITY and len(operands) == 3:
        for a, b in ((0, 1), (0, 2), (1, 2)):
            for flip in (0, 1):
                yield [_literal(x ^ flip) for x in (operands[a], operands[b], result ^ 1)]
        return
    for row in range(1 << len(operands)):
        others = (_literal(operand ^ row >> at & 1) for at, operand in enumerate(operands))
        yield [*others, _literal(result ^ 1 ^ table >> row & 1)]


def _result(circuit: WindowCircuit, inputs: list[int], rows: int) -> int:
    """The result on so many rows of inputs at once."""
    values, flips = [0, *inputs], (0, (1 << rows) - 1)
    for table, operands in circuit.gates:
        given = [values[operand // 2] ^ flips[operand % 2] for operand in operands]
        values.append(xor_all(given) if table is None else gate_result(table, given, rows))
    return values[-1]


def gate_result(table: int, given: list[int], rows: int) -> int:
    """On so many rows of operands at once."""
    if table == MAJORITY and len(given) == 3:
        return given[0] & given[1] | given[2] & (given[0] ^ given[1])
    return composed(unpacked([table], 1 << len(given)), given, rows)[0]
