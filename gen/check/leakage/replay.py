"""Runs a tape on thousands of traces at once: each node is a row, and each trace a column."""

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...simulation.machine import Violation
from .tape import Tape, TapeOp, TapeTable

Words = NDArray[np.uint32]
Supply = Callable[[Hashable, Words], None]  # fills the row of a source

BLOCK_ROWS = 32  # few enough to stay in the cache until they are used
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
        self._supply: Supply | None = None  # only during a run, so that a replay can be pickled
        self._fixed: list[Any] = [None] * BLOCK_ROWS  # operands by number; None is a row
        self._blocks: list[list[tuple[Callable[..., object], int, int, int]]] = [[]]
        self._order((distinct >> 32).tolist(), (distinct & 0xFFFF_FFFF).tolist())

    @property
    def bytes_a_trace(self) -> int:
        return 4 * sum(operand is None for operand in self._fixed)

    def run(self, supply: Supply, traces: int) -> Iterator[tuple[int, Words]]:
        """The output, a few rows at a time, each block with the number of its first row."""
        self._supply = supply
        memory = np.empty((self.bytes_a_trace // 4, traces), np.uint32)
        rows, block = iter(memory), memory[:BLOCK_ROWS]
        operands = [next(rows) if operand is None else operand for operand in self._fixed]
        for number, steps in enumerate(self._blocks):
            for function, left, right, out in steps:
                function(operands[left], operands[right], operands[out])
            if (start := number * BLOCK_ROWS) < self.size:
                yield start, block[: self.size - start]
        self._supply = None

    def _order(self, later: list[int], earlier: list[int]) -> None:
        """Take each pair as soon as it exists, and reuse a row as soon as its node is dead."""
        tape, fixed = self.tape, self._fixed
        last_use = self._last_uses(later, earlier)
        readers = [_reader(table) for table in tape.tables]
        places: dict[int, int] = {}
        free: list[int] = []
        taken = 0
        for node, (op, left, right) in enumerate(zip(tape.ops, tape.left, tape.right, strict=True)):
            if last_use[node] < 0:
                continue
            steps, used = self._blocks[-1], {node}
            if op == TapeOp.CONSTANT or not free:
                fixed.append(np.array(left, np.uint32) if op == TapeOp.CONSTANT else None)
                out = len(fixed) - 1
            else:
                out = free.pop()
            places[node] = out
            if op == TapeOp.SOURCE:
                steps.append((partial(self._fill, tape.sources[left]), out, out, out))
            elif op == TapeOp.LOOK_UP:
                steps.append((readers[right], places[left], out, out))
                used.add(left)
            elif op != TapeOp.CONSTANT:
                steps.append((_UFUNCS[op], places[left], places[right], out))
                used.update((left, right))
            if node in tape.guards:
                steps.append((partial(_check, *tape.guards[node]), out, out, out))
            while taken < self.size and later[taken] == node:
                other = earlier[taken]
                self._blocks[-1].append((np.bitwise_xor, out, places[other], taken % BLOCK_ROWS))
                used.add(other)
                taken += 1
                if taken % BLOCK_ROWS == 0:
                    self._blocks.append([])
            for dead in used:
                if last_use[dead] == node and tape.ops[dead] != TapeOp.CONSTANT:
                    free.append(places.pop(dead))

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

    def _fill(self, source: Hashable, row: Words, *_: Words) -> None:
        assert self._supply
        self._supply(source, row)


def _check(value: int, complaint: str, row: Words, *_: Words) -> None:
    if (row != value).any():
        raise Violation(complaint)


def _reader(table: TapeTable) -> Callable[[Words, Words, Words], object]:
    overlapping = np.ndarray(table.addresses.size, f"<u{table.size}", table.data, strides=(1,))
    return partial(_look_up, table.start, overlapping.astype(np.uint32))


def _look_up(start: int, entries: Words, addresses: Words, _: Words, out: Words) -> None:
    """Make the look-up of a table, which has an entry at every byte offset."""
    entries.take(addresses - start, out=out, mode="clip")
