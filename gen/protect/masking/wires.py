"""What each value in a masked step is, and which two may follow each other in one place.

The XOR of two words leaks if its distribution, over all lanes together, depends on a secret. Within
one slice, truth tables over the secrets and masks rule that out. Values of different slices are
safe if they have no mask in common. Of anything else, the worst is assumed.
"""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from ...backend.machine import Value
from ...ir.nodes import Node

MOST_VARIABLES = 18


@cache
def _variable(at: int, count: int) -> int:
    run = 1 << at
    return ((1 << (1 << count)) - 1) // ((1 << 2 * run) - 1) * ((1 << run) - 1 << run)


class Space:
    """The variables of one lane of one slice.

    The lane's own masks come first, so each assignment of the others is a run of bits. Those
    others are the secrets, and the shares of key bits: they are the same in many lanes, so they
    hide nothing from the variance of a whole word.
    """

    def __init__(self, step: Hashable, masks: int, others: int) -> None:
        self.step, self.masks, self.count = step, masks, masks + others
        self.everything = (1 << (1 << self.count)) - 1
        self._others = iter(range(masks, self.count))
        self._sources: list[frozenset[int]] = []  # for each mask, those that it is made of
        self._keys: list[frozenset[int]] = []  # the two shares of each
        self._verdicts: dict[int, bool] = {}

    def mask(self, borrowed_from: Sequence[int] = ()) -> int:
        """A new mask, or that of another lane of the values with these tables."""
        at = len(self._sources)
        assert at < self.masks
        lent = (self._sources[each] for table in borrowed_from for each in self._masks_of(table))
        self._sources.append(frozenset({at}).union(*lent))
        return _variable(at, self.count)

    def secret(self) -> int:
        return _variable(next(self._others), self.count)

    def key_shares(self) -> list[int]:
        shares = [next(self._others), next(self._others)]
        self._keys.append(frozenset(shares))
        return [_variable(at, self.count) for at in shares]

    def is_safe(self, table: int) -> bool:
        """Whether a word with this table in every lane is independent of the secrets."""
        if table not in self._verdicts:
            self._verdicts[table] = self._judge(table)
        return self._verdicts[table]

    def _judge(self, table: int) -> bool:
        masks = self._masks_of(table)
        users = Counter(source for at in masks for source in self._sources[at])
        own = [at for at in masks if all(users[source] == 1 for source in self._sources[at])]
        if any(self._flips(table, at).bit_count() == 1 << self.count - 1 for at in own):
            return True  # one mask makes it uniform
        if own != masks:  # it mixes a lane's mask with a neighbour's, which ties the lanes together
            return False
        steering = _steering(table, self.masks, self.count)
        return all(any(shares & steering == {at} for shares in self._keys) for at in steering)

    def _flips(self, table: int, at: int) -> int:
        """The assignments with variable `at` set, at which clearing it changes the value."""
        return (table ^ table << (1 << at)) & _variable(at, self.count)

    def _masks_of(self, table: int) -> list[int]:
        return [at for at in range(len(self._sources)) if self._flips(table, at)]


@cache
def _steering(table: int, masks: int, count: int) -> frozenset[int]:
    """The variables past the first `masks` on which the mean depends."""
    digits, run = f"{table:0{1 << count}b}", 1 << masks
    means = [digits.count("1", at, at + run) for at in range(0, len(digits), run)]
    return frozenset(
        masks + bit
        for bit in range(count - masks)
        if any(mean != means[at ^ 1 << bit] for at, mean in enumerate(means))
    )


@dataclass(frozen=True, eq=False)
class Wire:
    """A value that is not public. Without a `space`, nothing more is known of it."""

    space: Space | None = None
    table: int = 0
    masks: frozenset[Hashable] = frozenset()  # the elements whose masks it may depend on


UNKNOWN = Wire()


def may_follow(old: Wire | None, new: Wire | None) -> bool:
    """None stands for a public value. Every wire is taken to be safe by itself."""
    if old is None or new is None:
        return True
    if not old.space or not new.space or old.space.step is not new.space.step:
        return False
    if old.space is new.space:
        return old.space.is_safe(old.table ^ new.table)
    return old.masks.isdisjoint(new.masks)


@dataclass(frozen=True)
class Secrets:
    """What a back end is told of one routine. Without `wires`, it handles a single share, or else
    plain data under a `mark`; it then only has to leave nothing behind.
    """

    wires: Mapping[Node, Wire] = field(default_factory=dict)
    replaced: Mapping[Node, Wire] = field(default_factory=dict)  # what a stored value overwrites
    mark: str = ""
    transitions: bool = False  # whether they must be safe too

    def of(self, value: Value) -> Wire | None:
        return self.wires.get(value.node) if value.node else None

    def overwritten_by(self, value: Value) -> Wire:
        return (value.node and self.replaced.get(value.node)) or UNKNOWN

    def clash(self, new: Value, old: Value) -> bool:
        return not may_follow(self.of(old), self.of(new))
