"""The circuit behind some forms, on which to seek an input that makes their XOR a one."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from ...symbolic.terms import InputKind, UnknownInput
from .algebra import Algebra
from .bits.forms import MAJORITY, ONE, UNKNOWN_BIT, AtomGate, upright, xor_all
from .equations import EquationMaker, Equations
from .truth_tables import composed, unpacked

_MOST_STEPS = 20_000  # to cancel what the forms have in common
_FORMS_A_TICK = 4096

InputBit = tuple[UnknownInput, int]
"""An unknown, and the number of one of its bits."""

InputBits = Mapping[InputBit, int]


def forms_behind(algebra: Algebra, roots: Iterable[int]) -> list[int]:
    """The upright forms that the roots are made from, each after its operands."""
    derivations = algebra.derivations
    derivations.catch_up()
    waiting = list(found := {0, *map(upright, roots)})
    for form in waiting:
        for operand in map(upright, derivations.operands(form)):
            if operand not in found:
                found.add(operand)
                waiting.append(operand)
    return sorted(waiting, key=derivations.age)[1:]


class GoalCone:
    """All that decides the XOR of some forms, which is called the **goal**."""

    def __init__(self, algebra: Algebra, forms: tuple[int, ...], tick: Callable[[], None]) -> None:
        derivations, unknowns = algebra.derivations, algebra.blaster.unknowns
        self._derivations = derivations
        derivations.catch_up()
        steps = list(islice(derivations.atoms_in(forms), _MOST_STEPS))
        is_too_far = len(steps) == _MOST_STEPS
        self._roots = list(map(upright, forms) if is_too_far else filter(None, steps))
        self._is_inverted, self._tick = xor_all(forms) & 1, tick
        self._steps = [(each, *derivations.of(each)) for each in forms_behind(algebra, self._roots)]
        made = ((form, form ^ ONE * is_complement) for form, _, is_complement in self._steps)
        self._inputs = {form: unknowns[atom] for form, atom in made if atom in unknowns}

    def tried(self, trials: int, draw: random.Random) -> Iterator[InputBits]:
        """Those of so many inputs that set the goal: the samples, and then random ones."""
        values = {form: draw.getrandbits(trials) & ~ONE | form & ONE for form in self._inputs}

        def gate(table: int, operands: tuple[int, ...]) -> int:
            if table == MAJORITY and len(operands) == 3:
                return operands[0] & operands[1] | operands[2] & (operands[0] ^ operands[1])
            return composed(unpacked([table], 1 << len(operands)), operands, trials)[0]

        hits = self._goal(values, gate, (1 << trials) - 1)
        for trial in (at for at in range(hits.bit_length()) if hits >> at & 1):
            yield {bit: values[form] >> trial & 1 for form, bit in self._inputs.items()}

    def freedoms(self, block_bytes: int) -> list[list[InputBit]]:
        """Sets of inputs to solve for, while the rest are fixed. The most promising come first.

        Under a fixed key, the way from the latest block to the goal can be undone round by round.
        """
        first_used: dict[InputBit, int] = {}
        for at, (form, _, _) in enumerate(self._steps):
            for operand in self._derivations.operands(form):
                if bit := self._inputs.get(upright(operand)):
                    first_used.setdefault(bit, at)
        groups: dict[tuple[bool, bool, str, int], list[InputBit]] = {}
        for bit in self._inputs.values():
            name, at, _, secrecy = bit[0]
            block = at // block_bytes if name in ("data", "ad") else 0
            is_noise = secrecy in (InputKind.NOISE, InputKind.RANDOM)
            groups.setdefault((is_noise, name == "key", name, block), []).append(bit)

        def promise(group: tuple[bool, bool, str, int]) -> tuple[bool, bool, int]:
            return *group[:2], -min(first_used.get(bit, len(self._steps)) for bit in groups[group])

        return [groups[group] for group in sorted(groups, key=promise)]

    def drawn(self, draw: random.Random) -> InputBits:
        return {bit: draw.getrandbits(1) for bit in self._inputs.values()}

    def equations(self, free: list[InputBit], fixed: InputBits) -> Equations:
        """Whose inputs are the `free` ones, in that order."""
        maker = EquationMaker(len(free))
        given = {**fixed, **dict(zip(free, maker.inputs, strict=True))}
        values = {form: given[bit] for form, bit in self._inputs.items()}
        return maker.equations(self._goal(values, maker.gate, 1))

    def _goal(
        self, inputs: Mapping[int, int], gate: Callable[[int, tuple[int, ...]], int], one: int
    ) -> int:
        """Runs the circuit on any kind of value whose XOR is that of ints."""
        values, flips = {0: 0}, (0, one)
        for at, (form, derivation, is_complement) in enumerate(self._steps):
            if not at % _FORMS_A_TICK:
                self._tick()
            if not isinstance(derivation, AtomGate):
                values[form] = xor_all(values[upright(part)] for part in derivation)
            elif derivation == UNKNOWN_BIT:
                values[form] = inputs.get(form, 0) ^ flips[is_complement]
            else:
                operands = tuple(values[upright(x)] ^ flips[x & 1] for x in derivation.operands)
                values[form] = gate(derivation.table, operands) ^ flips[is_complement]
        return xor_all(values[root] for root in self._roots) ^ flips[self._is_inverted]
