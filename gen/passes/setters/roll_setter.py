"""Gives a setter the cheapest of the forms that the rollers find for it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...ir.builder import Builder
from ...ir.nodes import Function
from ...ir.rewriter import prune
from ...options import Cost
from ..loops.roll import Unrolling, roll
from .bit_chains import in_bit_chains
from .costs import CoreTraits, estimate
from .instances import Instances
from .iteration import write_iteration
from .key_round import key_rounds
from .step_loops import in_steps
from .straight import PartialSetter, StraightSetter, remaking, with_whole_stores
from .timing import timings

# What a cycle, a byte of flash and a byte of stack are worth. A key is set rarely.
_FOR_SIZE = Cost(cycles=1 / 24, flash=1, ram=1 / 2)
_FOR_SPEED = Cost(cycles=1, flash=1 / 2, ram=1 / 2)
_SHORT = 1024  # bytes; where speed counts, a setter of this size stays straight

# Bounds on the search, for compile time.
_ANCHORS = (0.7, 0.5, 0.85, 0.3)  # how far through the schedule a round is sought
_MOST_ROUNDS = 4  # for each of those
_FEWEST_STORES = 6
_GOOD_ENOUGH = 400  # bytes; a form that tables steer takes about so many
_LEFT_STORE = 20  # bytes, for each store that a loop leaves to another


def roll_setter(
    setter: Function,
    constants: Builder,
    core: CoreTraits,
    compact: bool,
    rivals: Sequence[Function] = (),
) -> Function:
    """Roll a straight-line setter, or give one of its `rivals` if that is cheaper.

    `constants` is the schedule behind the EARLY leaves of the result.
    """
    roller = _SetterRoller(constants, core, compact)
    forms = [roller.priced(each) for each in (setter, *rivals)]
    if compact or forms[0].cost.flash > _SHORT:
        straight = StraightSetter(with_whole_stores(setter) if core.in_bytes else setter)
        forms.append(roller.best(straight, forms))
    best = roller.cheapest(forms).function
    return setter if best is setter else roller.joined([best])


def has_round(setter: Function) -> bool:
    """Whether one loop could make most of the stores of a straight-line setter."""
    return any(each.covers_most for each in steady_rounds(StraightSetter(setter)))


def steady_rounds(setter: StraightSetter) -> Iterator[Instances]:
    """The rounds that a loop could run, the likeliest first."""
    for anchor in _ANCHORS if len(setter.stores) >= _FEWEST_STORES else ():
        rounds = itertools.islice(key_rounds(setter, anchor), _MOST_ROUNDS)
        yield from (each for round in rounds if (each := Instances(setter, round)).is_steady)


class _SetterForm(NamedTuple):
    function: Function
    cost: Cost


class _SetterRoller:
    def __init__(self, constants: Builder, core: CoreTraits, compact: bool) -> None:
        self.constants, self.core, self.compact = constants, core, compact
        self.weights = _FOR_SIZE if compact else _FOR_SPEED

    def priced(self, function: Function) -> _SetterForm:
        return _SetterForm(function, estimate(function, self.core))

    def cheapest(self, forms: Sequence[_SetterForm]) -> _SetterForm:
        return min(forms, key=lambda form: form.cost.price(self.weights))

    def best(self, setter: StraightSetter, known: Sequence[_SetterForm]) -> _SetterForm:
        """Forms that tables steer are slow, so they are tried only for size, and if need be."""
        forms = [*known, self.rolled(setter.function)]
        if found := self.iteration(setter):
            forms.append(self.completed(setter, found))
            forms += [] if found.left else [self.rolled(found.function)]
        is_large = min(form.cost.flash for form in forms) > _GOOD_ENOUGH
        if self.compact and self.core.is_processor and is_large:
            forms += map(self.priced, in_steps(setter, self.core))
            if found := in_bit_chains(setter, self.core):
                forms.append(self.completed(setter, found))
        return self.cheapest(forms)

    def rolled(self, function: Function) -> _SetterForm:
        return self.priced(roll(function, self.constants, Unrolling()))

    def completed(self, setter: StraightSetter, part: PartialSetter) -> _SetterForm:
        if not part.left:
            return self.priced(part.function)
        rest = setter.only(part.left)
        best = self.best(rest, [self.priced(rest.function)])
        return self.priced(self.joined([part.function, best.function]))

    def joined(self, functions: Sequence[Function]) -> Function:
        builder = Builder(schedule=self.constants)
        params = builder.params_like(functions[0].params)
        for function in functions:
            remaking(builder).inline(function, params)
        return prune(builder.finish())

    def iteration(self, setter: StraightSetter) -> PartialSetter | None:
        """The best loop over the schedule's rounds. The search ends at one that does most of it."""
        found: list[PartialSetter] = []
        for instances in steady_rounds(setter):
            own = [write_iteration(instances, each, self.core) for each in timings(instances)]
            found += own
            if instances.covers_most and any(not each.left for each in own):
                break
        return min(found, key=self.price_with_rest, default=None)

    def price_with_rest(self, part: PartialSetter) -> float:
        """What is left needs its own copy of the schedule."""
        cost = estimate(part.function, self.core)
        rest = cost.flash + _LEFT_STORE * len(part.left) if part.left else 0
        return cost.price(self.weights) + rest
