"""Builds a window's circuit with as few inputs as its gates can tell apart.

A value here is an XOR, held as a Python int: bit 0 is the constant one, and each further bit is an
input or a gate. Long XORs of inputs are hard for a solver, and here they become single inputs.
"""

from ...symbolic.terms import set_bits
from .bits.spans import LabelledSpan
from .deciding import WindowCircuit, WindowGate


class FlatCircuit:
    def __init__(self) -> None:
        self._gates: dict[int, tuple[int, list[int]]] = {}  # by its bit: a table and operands
        self._inputs, self._count = 0, 0

    def new_input(self) -> int:
        self._count += 1
        self._inputs |= 1 << self._count
        return 1 << self._count

    def new_gate(self, table: int, operands: list[int]) -> int:
        self._count += 1
        self._gates[self._count] = table, operands
        return 1 << self._count

    def circuit(self, result: int) -> WindowCircuit:
        """Its signals are numbered by shape alone, so that like windows are decided once."""
        basis = LabelledSpan()
        for value in (*(x for _, operands in self._gates.values() for x in operands), result):
            basis.add(value & self._inputs, 2 << len(basis))
        made: list[WindowGate] = []
        signals: dict[int, int] = {}

        def parts(value: int) -> tuple[int, ...]:
            inputs = set_bits(basis.label_of(value & self._inputs) or 0)
            gates = (signals[at] for at in set_bits(value & ~self._inputs & ~1))
            return *(2 * at for at in inputs), *gates

        def signal_of(gate: WindowGate) -> int:
            made.append(gate)
            return 2 * (len(basis) + len(made))

        def operand(value: int) -> int:
            found = parts(value) or (0,)
            return (signal_of(WindowGate(None, found)) if found[1:] else found[0]) | value & 1

        for at, (table, operands) in self._gates.items():
            signals[at] = signal_of(WindowGate(table, tuple(map(operand, operands))))
        made.append(WindowGate(None, (*parts(result), result & 1)))
        return WindowCircuit(len(basis), tuple(made))
