"""Advice for code that its chip cannot hold: a command that was tried, and fits."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from ...isa import ALL_TARGETS, PORTABLE
from ..abi.module import START_UP_BYTES
from ..options import BUDGETS, SMALL, Options
from ..pipeline.exports import runs_rounds
from .advice import Changes, compiled_or_none, flags_of

if TYPE_CHECKING:
    from .jobs import Job

# Stored keys take the least flash, and keys on the fly the least RAM. These save a little of each.
_FRUGAL: Changes = {
    "lanes": 1,
    "unroll": 1,
    "precompute": False,
    "tables": "described",
    "table_memory": "flash",
}


def way_to_fit(job: "Job", command: Callable[["Job"], str], flash: int | None = None) -> str:
    """What to run instead. `flash` is the chip's, where the target itself does not check it."""
    known = {(job.target, job.settled_variant): False}

    def fits(changes: Changes) -> bool:
        other = _changed(job, changes)
        if other is None:
            return False
        key = other.target, other.settled_variant
        if key not in known:
            known[key] = _fits(other, flash)
        return known[key]

    def command_with(changes: Changes) -> str:
        other = _changed(job, changes)
        assert other
        return command(other)

    whole = _for_all_functions(job, fits)
    if whole and "target" not in whole:
        return f"this fits: {command_with(whole)}"
    if fewer := next(filter(fits, _one_function(job)), None):
        elsewhere = f"all its functions fit {' '.join(flags_of(whole))}; or " if whole else ""
        return f"{elsewhere}name just the functions that you call, as in: {command_with(fewer)}"
    if not whole:
        return "no smaller code or larger chip that was tried fits, so make the cipher smaller"
    way_out = "portable C" if whole["target"] == PORTABLE.name else "a larger chip"
    return f"the smallest code does not fit either, so use {way_out}: {command_with(whole)}"


def _fits(job: "Job", flash: int | None) -> bool:
    module = compiled_or_none(job, "cipher", "")
    if module is None or flash is None:
        return module is not None
    from ..check.footprint import whole_footprint  # which loads the emulators

    footprint = whole_footprint(module)
    return footprint is not None and footprint.flash + START_UP_BYTES <= flash


def _for_all_functions(job: "Job", fits: Callable[[Changes], bool]) -> Changes | None:
    changes = next(filter(fits, _candidates(job)), None)
    if changes is None:
        return None
    # Leave out what is not needed. An unrolled variant is slow to compile, and is not tried again.
    kept = {} if job.settled_variant.compact else _small(job)
    for name in [name for name in reversed(changes) if name not in kept]:
        if fits(fewer := {each: changes[each] for each in changes if each != name}):
            changes = fewer
    return changes


def _one_function(job: "Job") -> Iterator[Changes]:
    """Changes that leave the first function alone. A second --only could only add to the first."""
    if job.options.only is None:
        only = {"only": (next(each.name for each in job.offered if runs_rounds(each)),)}
        yield only
        yield only | _small(job)
        yield only | _small(job) | {"keys": "on-the-fly"}


def _small(job: "Job") -> Changes:
    """The small variant. No advice may drop a protection, or bring back secret indices."""
    options = job.settled_variant.options
    if options.protection not in (None, "none"):
        return {"prefer": "size"}
    changes: Changes = {"variant": SMALL.name} | ({"prefer": "size"} if options.prefer else {})
    return changes | ({"tables": "circuits"} if options.tables == "circuits" else {})


def _candidates(job: "Job") -> Iterator[Changes]:
    """Changes to try. Those that keep more of the user's choices come first."""
    small, on_the_fly = _small(job), {"keys": "on-the-fly"}
    frugal = small | _FRUGAL | small  # the variant is named first, and its tables are kept
    if job.settled_variant.avoids_lookups:
        frugal["tables"] = job.settled_variant.options.tables
    if job.construction and job.construction.multiplies:
        frugal["short_products"] = True
    yield small
    if job.options.keys is None:
        yield small | on_the_fly
    yield frugal | {"keys": "stored"}
    yield frugal | on_the_fly
    for chip in ALL_TARGETS[job.target].larger_chips():
        yield {"target": chip} | small
        if job.options != Options():
            yield {"target": chip} | frugal | {"keys": "stored"}
    yield {"target": PORTABLE.name} | small | {"keys": "stored"}


def _changed(job: "Job", changes: Changes) -> "Job | None":
    """The job with these changes, or None if the new target does not have the variant."""
    values: Changes = asdict(job.options) | dict.fromkeys(BUDGETS) | changes
    target, name = values.pop("target", job.target), values.pop("variant", job.variant.name)
    variant = job.subject.variants(ALL_TARGETS[target], only_suited=False).get(name)
    if variant is None:
        return None
    return replace(job, target=target, variant=variant, options=Options(**values), chosen=None)
