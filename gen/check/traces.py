"""Compares two traced calls whose secrets differ."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from ..simulation.image import Image, Span
from ..simulation.machine import Machine, Run
from .program import Executable

_Item = TypeVar("_Item")


def steering(program: Executable, machine: Machine, first: Run, run: Run) -> str | None:
    """Says how they differ in time, or in an address outside the declared tables."""
    tables = declared_tables(program)
    first, run = _without_indices(first, tables), _without_indices(run, tables)
    return _timing(program, machine, first, run) or _addresses(program.image, first, run)


def declared_tables(program: Executable) -> list[Span]:
    """Those that a secret may index."""
    declared = (program.image.symbols.get(name) for name in program.module.secret_tables)
    return [Span(symbol.value, symbol.size) for symbol in declared if symbol]


def _timing(program: Executable, machine: Machine, first: Run, run: Run) -> str | None:
    if run.path == first.path:
        return None
    stretch = first.path[max(agreement(run.path, first.path) - 1, 0)]
    branch = f"a secret decides the first branch after {program.image.describe(stretch.start)}"
    if not program.platform.allows_balanced_branches:
        return branch
    one, other = machine.cycles(first), machine.cycles(run)
    return None if one == other else f"{branch}, and the call takes {one} or {other} cycles"


def _addresses(image: Image, first: Run, run: Run) -> str | None:
    if run.addresses == first.addresses:
        return None
    at = agreement(run.addresses, first.addresses)
    where = image.describe((first.addresses[at:] or run.addresses[at:])[0])
    return (
        f"a secret decides the address of access {at + 1} ({where}), which is in no declared table"
    )


def _without_indices(run: Run, tables: Sequence[Span]) -> Run:
    """Count each access to a declared table as one to its start."""
    addresses = run.addresses
    for start, size in tables:
        addresses = [start if start <= each < start + size else each for each in addresses]
    return replace(run, addresses=addresses)


def agreement(one: Sequence[_Item], other: Sequence[_Item]) -> int:
    """How many leading items are the same."""
    pairs = zip(one, other, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
