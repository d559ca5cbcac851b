"""Checks that compare calls with each other: what must make no difference, makes none."""

import itertools
import random
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from roundsmith.gen.check.driver import Case, Driver, Offsets
from roundsmith.gen.check.image import Span
from roundsmith.gen.check.machine import Run, Violation

_Item = TypeVar("_Item")


def check_setter(driver: Driver, setter: str) -> None:
    """The key alone decides the structure, but for padding, which is left as it was."""
    key = random.Random(0).randbytes(driver.module.cipher.key_bytes)
    offsets = (0, *range(driver.program.platform.alignment))
    outcomes = [driver.run(Case(setter, key, offsets=Offsets(other=each))) for each in offsets]
    for at in range(len(outcomes[0].output)):
        is_padding = all(each.output[at] == each.before[at] for each in outcomes)
        if not is_padding and len({each.output[at] for each in outcomes}) > 1:
            raise Violation(
                f"{setter}: byte {at} of the structure depends on more than the key: "
                "on the key's alignment, or on what memory or registers held before"
            )


def check_secrets(driver: Driver, shape: Case, samples: int) -> None:
    """Calls like `shape` run the same code on the same addresses, whatever the key and data."""
    generator, image = random.Random(0), driver.program.image
    declared = (image.symbols.get(name) for name in driver.module.secret_tables)
    tables = [Span(symbol.value, symbol.size) for symbol in declared if symbol]
    size, first = len(shape.key) + len(shape.data), None
    for secret in (
        bytes(size),
        b"\xff" * size,
        *(generator.randbytes(size) for _ in range(samples)),
    ):
        key, data = secret[: len(shape.key)], secret[len(shape.key) :]
        run = driver.run(replace(shape, key=key, data=data, expected=None), traced=True).run
        run = _without_indices(run, tables)
        first = first or run
        if run.path != first.path:
            stretch = first.path[max(_agreement(run.path, first.path) - 1, 0)]
            where = image.describe(stretch.start)
            raise Violation(f"{shape}: a secret decides the first branch after {where}")
        if run.addresses != first.addresses:
            at = _agreement(run.addresses, first.addresses)
            where = image.describe((first.addresses[at:] or run.addresses[at:])[0])
            raise Violation(
                f"{shape}: a secret decides the address of access {at + 1} ({where}), "
                "which is in no declared table"
            )


def _without_indices(run: Run, tables: Sequence[Span]) -> Run:
    """An access to a declared table counts as one to its start."""
    addresses = run.addresses
    for start, size in tables:
        addresses = [start if start <= each < start + size else each for each in addresses]
    return replace(run, addresses=addresses)


def _agreement(one: Sequence[_Item], other: Sequence[_Item]) -> int:
    """How many leading items are the same."""
    pairs = zip(one, other, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))
