"""What each value in a masked step is, and which two may follow each other in one place.

The distance between two values leaks if its mean depends on a secret. Within one slice, truth
tables over the secrets and masks decide that exactly. Values of different slices are safe if they
have no mask in common. Of anything else, the worst is assumed.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import cache

from roundsmith.gen.backend.machine import Value
from roundsmith.gen.ir.nodes import Node

MOST_VARIABLES = 18


@cache
def _variable(at: int, count: int) -> int:
    run = 1 << at
    return ((1 << (1 << count)) - 1) // ((1 << 2 * run) - 1) * ((1 << run) - 1 << run)


class Space:
    """The variables of one slice. Masks come first, so each secret assignment is a run of bits."""

    def __init__(self, step: Hashable, masks: int, secrets: int) -> None:
        self.step, self.masks, self.count = step, masks, masks + secrets
        self.everything = (1 << (1 << self.count)) - 1
        self._masks, self._secrets = iter(range(masks)), iter(range(masks, self.count))

    def mask(self) -> int:
        return _variable(next(self._masks), self.count)

    def secret(self) -> int:
        return _variable(next(self._secrets), self.count)

    def is_balanced(self, table: int) -> bool:
        return _has_even_runs(table, self.masks, self.count)


@cache
def _has_even_runs(table: int, masks: int, count: int) -> bool:
    digits, run = f"{table:0{1 << count}b}", 1 << masks
    return len({digits.count("1", at, at + run) for at in range(0, len(digits), run)}) == 1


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
        return old.space.is_balanced(old.table ^ new.table)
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
