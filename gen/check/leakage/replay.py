"""Runs a tape on thousands of traces at once: each node is a row, and each trace a column."""

from array import array
from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...simulation.machine import Violation
from .tape import Tape, TapeOp, TapeTable

Words = NDArray[np.uint32]
Supply = Callable[[Hashable, Words], None]  # fills the row of a source

# A step is an operation, `left`, `right` and `out`. Those are numbers of rows, but for the value of
# a CONSTANT, the table of a LOOK_UP, and these two further operations.
GUARD = max(TapeOp) + 1  # each word in the row `left` must be `right`; `out` is the guarded node
OUTPUT = GUARD + 1  # the XOR of two rows is the output with the number `out`

_ZERO_ROW, _CONSTANT_ROW = _FIXED_ROWS = range(2)
_UFUNCS: dict[int, Callable[..., object]] = {
    TapeOp.XOR: np.bitwise_xor,
    TapeOp.AND: np.bitwise_and,
    TapeOp.OR: np.bitwise_or,
    TapeOp.ADD: np.add,
    TapeOp.SUBTRACT: np.subtract,
    TapeOp.MULTIPLY: np.multiply,
    TapeOp.LEFT: np.left_shift,
    TapeOp.RIGHT: np.right_shift,
    TapeOp.BELOW: np.less,
}


class Replay:
    """Finds the XOR of each of some pairs of nodes, and computes nothing that they do not need.

    Pairs with the same XOR are found once: `rows` gives each pair's place in the output.
    """

    def __init__(self, tape: Tape, first: NDArray[Any], second: NDArray[Any]) -> None:
        self.tape = tape
        keys = np.maximum(first, second).astype(np.int64) << 32 | np.minimum(first, second)
        prints = np.array(tape.fingerprints(), np.uint64)
        _, chosen, alike = np.unique(
            prints[first] ^ prints[second], return_index=True, return_inverse=True
        )
        distinct, self.rows = np.unique(keys[chosen][alike], return_inverse=True)
        self.size = len(distinct)
        self.tables = [_entries(table) for table in tape.tables]
        self.sources: list[Hashable] = []  # their rows follow the fixed ones
        self._height = len(_FIXED_ROWS)
        steps = self._order((distinct >> 32).tolist(), (distinct & 0xFFFF_FFFF).tolist())
        self.steps: Words = np.array(steps, np.uint32).reshape(-1, 4)

    @property
    def bytes_a_trace(self) -> int:
        return 4 * self._height

    def supplied(self, supply: Supply, traces: int) -> Words:
        """The rows, as the first step must find them."""
        memory = np.empty((self._height, traces), np.uint32)
        memory[_ZERO_ROW] = 0
        for row, source in enumerate(self.sources, len(_FIXED_ROWS)):
            supply(source, memory[row])
        return memory

    def run(self, memory: Words) -> Iterator[Words]:
        """Each row of the output in turn."""
        for op, left, right, out in self.steps.tolist():
            if op == OUTPUT:
                yield memory[left] ^ memory[right]
            elif op == TapeOp.CONSTANT:
                memory[out] = left
            elif op == TapeOp.LOOK_UP:
                offsets = memory[left] - self.tape.tables[right].start
                self.tables[right].take(offsets, out=memory[out], mode="clip")
            elif op != GUARD:
                _UFUNCS[op](memory[left], memory[right], memory[out])
            elif (memory[left] != right).any():
                raise self.violation(out)

    def violation(self, guarded: int) -> Violation:
        return Violation(self.tape.guards[guarded][1])

    def _order(self, later: list[int], earlier: list[int]) -> "array[int]":
        """Take each pair as soon as it exists, and reuse a row as soon as its node is dead."""
        tape, steps = self.tape, array("I")
        last_use = self._last_uses(later, earlier)
        places, free, taken = self._place_sources(last_use), list[int](), 0

        def row(node: int) -> int:
            if tape.ops[node] != TapeOp.CONSTANT:
                return places[node]
            if not tape.left[node]:
                return _ZERO_ROW
            steps.extend((TapeOp.CONSTANT, tape.left[node], 0, _CONSTANT_ROW))
            return _CONSTANT_ROW

        for node, (op, left, right) in enumerate(zip(tape.ops, tape.left, tape.right, strict=True)):
            if last_use[node] < 0:
                continue
            used = {node}
            if op > TapeOp.SOURCE:
                places[node] = out = free.pop() if free else self._new_row()
                steps.extend((op, row(left), right if op == TapeOp.LOOK_UP else row(right), out))
                used.update((left,) if op == TapeOp.LOOK_UP else (left, right))
            if node in tape.guards:
                steps.extend((GUARD, places[node], tape.guards[node][0], node))
            while taken < self.size and later[taken] == node:
                steps.extend((OUTPUT, row(node), row(earlier[taken]), taken))
                used.add(earlier[taken])
                taken += 1
            free += (places.pop(n) for n in used if last_use[n] == node and n in places)
        return steps

    def _place_sources(self, last_use: list[int]) -> dict[int, int]:
        tape, places = self.tape, {}
        for node in np.flatnonzero(np.array(tape.ops) == TapeOp.SOURCE).tolist():
            if last_use[node] >= 0:
                places[node] = self._new_row()
                self.sources.append(tape.sources[tape.left[node]])
        return places

    def _new_row(self) -> int:
        self._height += 1
        return self._height - 1

    def _last_uses(self, later: list[int], earlier: list[int]) -> list[int]:
        """List for each node the last one that needs it, or -1."""
        tape = self.tape
        last_use = [-1] * len(tape.ops)
        for node, other in zip(later, earlier, strict=True):  # `later` ascends
            last_use[node] = last_use[other] = node
        for node in tape.guards:
            last_use[node] = max(last_use[node], node)
        for node in reversed(range(len(last_use))):
            op, left, right = tape.ops[node], tape.left[node], tape.right[node]
            if last_use[node] >= 0 and op >= TapeOp.LOOK_UP:
                for operand in (left,) if op == TapeOp.LOOK_UP else (left, right):
                    last_use[operand] = max(last_use[operand], node)
        return last_use


def _entries(table: TapeTable) -> Words:
    """What a load gives at each byte offset."""
    overlapping = np.ndarray(table.addresses.size, f"<u{table.size}", table.data, strides=(1,))
    return overlapping.astype(np.uint32)
