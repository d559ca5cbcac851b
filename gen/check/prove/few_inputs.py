"""Compares bits that depend on very few unknowns, on all the values of those.

In the hash of one byte, many bits are equal by coincidence, for which no small window has a reason.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator

from .bits.forms import UNKNOWN_BIT, AtomGate, upright, xor_all
from .deciding import gate_result
from .derivations import Derivations
from .truth_tables import always, variable

_MOST_INPUTS = 12


class FewInputs:
    def __init__(self, derivations: Derivations, tick: Callable[[], None]) -> None:
        self._derivations, self._tick = derivations, tick
        self._inputs: dict[int, frozenset[int]] = {}  # of each form; or some, if those are too many
        self._tables: dict[frozenset[int], dict[int, int]] = defaultdict(dict)

    def shows_equal(self, a: int, b: int) -> bool:
        """Of two upright forms."""
        inputs = self._inputs_of(b) | self._inputs_of(a)
        return len(inputs) <= _MOST_INPUTS and self._table(a, inputs) == self._table(b, inputs)

    def _inputs_of(self, wanted: int) -> frozenset[int]:
        known, path = self._inputs, [wanted]
        while wanted not in known:
            form = path[-1]
            operands = list(map(upright, self._derivations.operands(form)))
            own = [form] if self._derivations.of(form)[0] == UNKNOWN_BIT else []
            inputs = frozenset(own).union(*(known.get(each, ()) for each in operands))
            if len(inputs) > _MOST_INPUTS:
                known |= dict.fromkeys(path, inputs)
            elif (missing := next((x for x in operands if x not in known), None)) is not None:
                path.append(missing)
            else:
                known[path.pop()] = inputs
        return known[wanted]

    def _table(self, wanted: int, inputs: frozenset[int]) -> int:
        tables, count = self._tables[inputs], len(inputs)
        flips = 0, always(count)
        for form in self._in_order(wanted, tables):
            derivation, is_complement = self._derivations.of(form)
            if not isinstance(derivation, AtomGate):
                tables[form] = xor_all(tables[upright(part)] for part in derivation)
                continue
            if derivation == UNKNOWN_BIT:
                table = variable(sorted(inputs).index(form), count)
            else:
                given = [tables[upright(each)] ^ flips[each & 1] for each in derivation.operands]
                table = gate_result(derivation.table, given, 1 << count)
            tables[form] = table ^ flips[is_complement]
        return tables[wanted]

    def _in_order(self, wanted: int, done: Container[int]) -> Iterator[int]:
        """The forms behind one, each after its operands. The caller adds each to `done`."""
        self._tick()
        waiting = [wanted]
        while waiting:
            if waiting[-1] in done:
                waiting.pop()
                continue
            operands = map(upright, self._derivations.operands(waiting[-1]))
            if missing := [each for each in operands if each not in done]:
                waiting += missing
            else:
                yield waiting.pop()
