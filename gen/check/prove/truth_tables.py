"""Boolean functions as Python ints, whose bit i is the result when the inputs spell i."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray


def always(inputs: int) -> int:
    return (1 << (1 << inputs)) - 1


@cache
def variable(number: int, inputs: int) -> int:
    half = 1 << number
    return always(inputs) // ((1 << half) + 1) << half


def unpacked(tables: Sequence[int], rows: int) -> NDArray[np.uint8]:
    """A line of zeros and ones for each table."""
    size = -(-rows // 8)
    data = np.frombuffer(b"".join(each.to_bytes(size, "little") for each in tables), np.uint8)
    return np.unpackbits(data.reshape(-1, size), axis=1, count=rows, bitorder="little")


def composed(functions: NDArray[np.uint8], operands: Sequence[int], rows: int) -> list[int]:
    """Apply `unpacked` functions to operands, each of which is a table of so many `rows`."""
    index = (1 << np.arange(len(operands))) @ unpacked(operands, rows)
    packed = np.packbits(functions[:, index], axis=1, bitorder="little")
    return [int.from_bytes(line.tobytes(), "little") for line in packed]


def derivative(table: int, number: int, inputs: int) -> int:
    """Where the result changes with input `number`, on the rows at which that is zero."""
    return (table ^ table >> (1 << number)) & ~variable(number, inputs) & always(inputs)
