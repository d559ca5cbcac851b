"""Gaussian elimination over GF(2), on Python ints as vectors."""


class LabelledSpan:
    """Each vector comes with a label, and a sum of vectors has the XOR of their labels."""

    __slots__ = ("_rows",)

    def __init__(self) -> None:
        self._rows: dict[int, tuple[int, int]] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def label_of(self, vector: int) -> int | None:
        """None if the vector lies outside."""
        rest, label = self._reduce(vector, 0)
        return None if rest else label

    def add(self, vector: int, label: int) -> bool:
        """Says whether the span has grown."""
        rest, label = self._reduce(vector, label)
        if rest:
            self._rows[rest.bit_length()] = rest, label
        return bool(rest)

    def _reduce(self, vector: int, label: int) -> tuple[int, int]:
        rows = self._rows
        while row := rows.get(vector.bit_length()):
            vector, label = vector ^ row[0], label ^ row[1]
        return vector, label
