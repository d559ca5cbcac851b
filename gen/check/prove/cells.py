"""Look-ups, and all else that depends on the bits of one look-up's index alone.

Those bits make a **cell**. Every form that is known to be a function of them has a truth table.
A new function whose table is an XOR of earlier ones is the XOR of their forms, and only any other
makes an atom. So a fused table, a permuted one and a whole S-box circuit all end in the same forms.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from ...symbolic.terms import Entries, remembered, set_bits
from .bits.forms import HINTS, ONE, SAMPLES, STRAY_BITS, AtomGate, Bits, Forms, upright
from .bits.spans import LabelledSpan
from .sum_index import SumIndex
from .truth_tables import always, composed, derivative, unpacked, variable

_NUMBER_BITS = 18  # the nth atom that code adds to a cell has the cell's number in hint n
_CELL_HINTS = HINTS + STRAY_BITS
_MOST_UNHINTED = 128  # members that only tags tell apart. Each doubles the odds of a false XOR


class _Functions:
    """The truth tables of a cell's members. Cells that have grown alike share one of these."""

    def __init__(self, inputs: int, tables: tuple[int, ...]) -> None:
        self.inputs, self.tables = inputs, tables
        self._span = LabelledSpan()
        for number, table in enumerate(tables):
            self._span.add(table, 1 << number)
        self._grown: dict[tuple[int, ...], tuple[_Functions, list[list[int]]]] = {}

    def grown(self, wanted: tuple[int, ...]) -> "tuple[_Functions, list[list[int]]]":
        """With such further members as these tables need; and the members that sum to each."""
        if wanted not in self._grown:
            grown, sums = self, []
            for table in wanted:
                if grown._span.label_of(table) is None:
                    grown = _Functions(self.inputs, (*grown.tables, table))
                sums.append(set_bits(grown._span.label_of(table) or 0))
            self._grown[wanted] = grown, sums
        return self._grown[wanted]


@remembered
def _linear_functions(inputs: int) -> _Functions:
    return _Functions(inputs, (always(inputs), *(variable(n, inputs) for n in range(inputs))))


class _IndexCell:
    """Its members are the constant, its inputs, and then atoms."""

    __slots__ = ("functions", "inner", "inputs", "members", "number", "span")

    def __init__(self, number: int, inputs: Bits) -> None:
        self.number, self.inputs, self.members = number, inputs, [ONE, *inputs]
        self.functions: _Functions = _linear_functions(len(inputs))
        self.span = LabelledSpan()
        # Its own hints lie above any that its inputs have from a crowded cell.
        self.inner = -(-(max(inputs) >> _CELL_HINTS).bit_length() // _NUMBER_BITS)

    def tables_of(self, forms: Sequence[int]) -> tuple[int, ...] | None:
        span, known, found = self.span, self.functions.tables, []
        for at in range(len(span), len(self.members)):
            span.add(self.members[at], known[at])
        for form in forms:
            if (table := span.label_of(form)) is None:
                return None
            found.append(table)
        return tuple(found)


class CellForms(Forms):
    """Forms with look-ups."""

    def __init__(self, seed: bytes) -> None:
        super().__init__(seed)
        # Whether code has used a described gate, such as a low carry, on bits of one cell. That
        # function then has two forms, and no hint shows which of them a result holds.
        self.has_double_forms = False
        self._cells: list[_IndexCell] = []
        self._homes: dict[int, list[_IndexCell]] = defaultdict(list)  # of each input and result
        self._sums = SumIndex()  # so that a circuit's first gates find their cell

    def lookup(self, table: Entries, index: Bits) -> Bits:
        if found := self._cell_of(index):
            return self._apply(*found, _columns(table))
        inputs, operands = _independent(index)
        columns = _composed(_columns(table), operands, len(inputs))
        # One table may serve several cells side by side, or several that a linear layer mixes.
        parts = [
            self._part(tuple(inputs[at] for at in used), part)
            for used, part in _separated(columns, len(inputs))
        ]
        return parts[0] if len(parts) == 1 else self.xor(*parts)

    def in_cell(self, a: int, b: int, c: int) -> int:
        if self.is_in_code and self._cells and (found := self._cell_of((a, b, c))):
            cell, (x, y, z) = found
            samples = (a & b | c & (a ^ b)) & ONE
            return self._members(cell, (x & y | z & (x ^ y),), [samples])[0]
        return -1

    def note_known_and(self, a: int, b: int, c: int) -> None:
        if self.is_in_code and not self.has_double_forms:
            self.has_double_forms = self._cell_of((a, b, c)) is not None

    def _part(self, inputs: Bits, columns: tuple[int, ...]) -> Bits:
        if len(inputs) <= 1:  # the part is linear
            choices = (0, ONE) if not inputs else (0, inputs[0] ^ ONE, inputs[0], ONE)
            return tuple(choices[column] for column in columns)
        if found := self._cell_of(inputs):
            return self._apply(*found, columns)
        cell = _IndexCell(len(self._cells) + 1, inputs)
        self._cells.append(cell)
        self.has_cells = True
        self._register(cell, inputs)
        return self._members(cell, columns)

    def _apply(self, cell: _IndexCell, operands: tuple[int, ...], columns: tuple[int, ...]) -> Bits:
        return self._members(cell, _composed(columns, operands, len(cell.inputs)))

    def _members(
        self, cell: _IndexCell, tables: tuple[int, ...], samples: Sequence[int] = ()
    ) -> Bits:
        """The forms of these functions of the cell's inputs. A single one may bring its samples."""
        members = cell.members
        cell.functions, sums = cell.functions.grown(tables)
        if new := cell.functions.tables[len(members) :]:
            self._add_atoms(cell, new, samples or _sampled(cell, new))
        return tuple(
            members[each[0]] if len(each) == 1 else self.sum_of(tuple(members[at] for at in each))
            for each in sums
        )

    def _add_atoms(self, cell: _IndexCell, tables: tuple[int, ...], samples: Sequence[int]) -> None:
        for table, sampled in zip(tables, samples, strict=True):
            hint = 0
            if self.is_in_code or len(cell.members) >= _MOST_UNHINTED:
                hint = cell.number << STRAY_BITS + _NUMBER_BITS * cell.inner
                cell.inner += 1
            cell.members.append(self.atom(sampled, AtomGate(table, cell.inputs), hint))
        if not self.is_in_code:  # decryption starts from these
            self._register(cell, tuple(cell.members[-len(tables) :]))

    def _register(self, cell: _IndexCell, forms: Bits) -> None:
        for form in forms:
            self._homes[upright(form)].append(cell)
        self._sums.add(cell.number, forms)

    def _cell_of(self, forms: Bits) -> tuple[_IndexCell, tuple[int, ...]] | None:
        """A cell of which all the forms are functions, and their tables in it."""
        for cell in self._candidates([form for form in forms if form > ONE]):
            if tables := cell.tables_of(forms):
                return cell, tables
        return None

    def _candidates(self, forms: list[int]) -> Iterator[_IndexCell]:
        """The likeliest come first."""
        if hints := max(forms, default=0) >> _CELL_HINTS:
            number = hints >> (hints.bit_length() - 1) // _NUMBER_BITS * _NUMBER_BITS
            yield from self._cells[number - 1 : number]
        for form in forms[:2]:
            yield from self._homes.get(upright(form), ())
        if self.is_in_code:
            for listed in filter(None, map(self._sums.find, forms[:2])):
                yield self._cells[listed - 1]


def _sampled(cell: _IndexCell, tables: tuple[int, ...]) -> list[int]:
    inputs = [form & ONE for form in cell.inputs]
    return composed(_lines(tables, len(inputs)), inputs, SAMPLES)


def _independent(index: Bits) -> tuple[Bits, tuple[int, ...]]:
    """Some bits of the index whose XORs give the rest, and each bit's truth table in those."""
    span, inputs, labels = LabelledSpan(), list[int](), []
    span.add(ONE, 1)
    for form in index:
        if span.add(form, label := 2 << len(inputs)):
            inputs.append(form)
        else:
            label = span.label_of(form) or 0
        labels.append(label)
    return tuple(inputs), _linear_tables(tuple(labels), len(inputs))


@cache
def _linear_tables(labels: tuple[int, ...], inputs: int) -> tuple[int, ...]:
    basis, tables = _linear_functions(inputs).tables, []
    for label in labels:
        tables.append(0)
        for at in set_bits(label):
            tables[-1] ^= basis[at]
    return tuple(tables)


@remembered
def _columns(table: Entries) -> tuple[int, ...]:
    """The truth table of each bit of the entries."""
    return tuple(
        sum((value >> bit & 1) << row for row, value in enumerate(table.values))
        for bit in range(table.ones.bit_length())
    )


@remembered
def _lines(tables: tuple[int, ...], inputs: int) -> NDArray[np.uint8]:
    return unpacked(tables, 1 << inputs)


@remembered
def _composed(columns: tuple[int, ...], operands: tuple[int, ...], inputs: int) -> tuple[int, ...]:
    return tuple(composed(_lines(columns, len(operands)), operands, 1 << inputs))


@remembered
def _separated(columns: tuple[int, ...], inputs: int) -> list[tuple[list[int], tuple[int, ...]]]:
    """Functions of disjoint sets of the inputs, whose XOR is the columns. One is the constant."""
    groups = [{number} for number in range(inputs)]
    for a, b in combinations(range(inputs), 2):
        if any(derivative(derivative(column, a, inputs), b, inputs) for column in columns):
            joined = [group for group in groups if a in group or b in group]
            groups = [*(group for group in groups if group not in joined), set().union(*joined)]
    if len(groups) <= 1:
        return [(list(range(inputs)), columns)]
    parts = [(list[int](), tuple(column & 1 for column in columns))]
    for used in map(sorted, groups):
        operands = [variable(used.index(n), len(used)) if n in used else 0 for n in range(inputs)]
        alone = _composed(columns, tuple(operands), len(used))
        parts.append((used, tuple(each ^ always(len(used)) * (each & 1) for each in alone)))
    return parts
