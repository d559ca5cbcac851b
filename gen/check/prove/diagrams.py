"""Binary decision diagrams, in which equal functions are the same number. 0 and 1 are constants.

See "Graph-Based Algorithms for Boolean Function Manipulation" (Bryant, 1986).
"""

from collections.abc import Sequence

_MOST_STEPS = 400  # for one gate. Those of a counter take a few, and those of a cipher never end
_XOR = 0b0110


class _Outgrown(Exception):
    pass


class Diagrams:
    """The newest variable is tested first."""

    def __init__(self) -> None:
        self._nodes = [(0, 0, 0), (0, 1, 1)]  # a variable, then the results if it is clear and set
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._choices: dict[tuple[int, int, int], int] = {}
        self._steps = 0

    def new_variable(self) -> int:
        return self._node(len(self._nodes), 0, 1)

    def gate(self, table: int, operands: Sequence[int]) -> int | None:
        """Bit i of `table` is the result when the operands spell i. None if it is too big."""
        self._steps = 0
        results = [table >> row & 1 for row in range(1 << len(operands))]
        try:
            for test in operands:
                pairs = zip(results[::2], results[1::2], strict=True)
                results = [self._choose(test, if_clear, if_set) for if_clear, if_set in pairs]
        except _Outgrown:
            return None
        return results[0]

    def parity(self, operands: Sequence[int]) -> int | None:
        result: int | None = 0
        for operand in operands:
            result = None if result is None else self.gate(_XOR, (result, operand))
        return result

    def _choose(self, test: int, if_clear: int, if_set: int) -> int:
        if test <= 1 or if_clear == if_set:
            return if_set if test else if_clear
        if (operands := (test, if_clear, if_set)) not in self._choices:
            self._steps += 1
            if self._steps > _MOST_STEPS:
                raise _Outgrown
            top = max(self._nodes[each][0] for each in operands)
            lows, highs = zip(*(self._branches(each, top) for each in operands), strict=True)
            self._choices[operands] = self._node(top, self._choose(*lows), self._choose(*highs))
        return self._choices[operands]

    def _branches(self, diagram: int, variable: int) -> tuple[int, int]:
        tested, if_clear, if_set = self._nodes[diagram]
        return (if_clear, if_set) if tested == variable else (diagram, diagram)

    def _node(self, variable: int, if_clear: int, if_set: int) -> int:
        if if_clear == if_set:
            return if_set
        if (node := (variable, if_clear, if_set)) not in self._numbers:
            self._numbers[node] = len(self._nodes)
            self._nodes.append(node)
        return self._numbers[node]
