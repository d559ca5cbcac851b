"""Advice about a job's options. Each piece is found by compiling, so it is never a guess."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from ...isa import ALL_TARGETS, PORTABLE
from ..abi.module import Module
from ..errors import RoundsmithError
from ..modes.catalog import mode_for
from ..options import SMALL, Options
from ..pipeline.exports import runs_rounds

if TYPE_CHECKING:
    from .jobs import Job

Changes = dict[str, Any]  # to a command: "target", "variant" and the fields of Options

# They say which functions to make, not how, and so are never idle.
_INTERFACE = ("mode", "only", "key")

# Stored keys take the least flash, and keys on the fly the least RAM. These save a little of each.
_FRUGAL: Changes = {
    "lanes": 1,
    "unroll": 1,
    "precompute": False,
    "tables": "described",
    "table_memory": "flash",
}


def flags_of(changes: Changes) -> list[str]:
    """The words of a command line that give these values. A key is never shown."""
    words = []
    for name, value in changes.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, bytes):
            words += [f"--{flag}", "KEY_FILE"]
        elif value not in (None, ()):
            words += [f"--{flag}", ",".join(value) if isinstance(value, tuple) else str(value)]
    return words


def idle_flags(job: "Job", module: Module, command: str) -> list[str]:
    """The flags of the job that give the same files, `module`'s, whether or not they are there."""
    if job.chosen:  # each flag also narrowed the search
        return []
    values = asdict(job.options)

    def same_without(*names: str) -> bool:
        other = replace(job, options=Options(**values | dict.fromkeys(names)))
        if other.settled_variant == job.settled_variant:
            return True
        compiled = _compiled(other, module.prefix, command)
        return compiled is not None and compiled.files == module.files

    given = [name for name in values if values[name] not in (None, ()) and name not in _INTERFACE]
    idle = [name for name in given if same_without(name)]
    # Two flags may each do the other's work, and then only one of them can go.
    while len(idle) > 1 and not same_without(*idle):
        idle.pop()
    return [" ".join(flags_of({name: values[name]})) for name in idle]


def idle_warning(flag: str, jobs: "list[Job]") -> str:
    where = str(jobs[0]) if len(jobs) == 1 else f"any of the {len(jobs)} modules compiled"
    return f"{flag} changes nothing in {where}: the code is the same without it"


def way_to_fit(job: "Job") -> str:
    """Flags to add to a command whose module is too big."""
    known = {(job.target, job.settled_variant): False}

    def fits(changes: Changes) -> bool:
        other = _changed(job, changes)
        if other is None:
            return False
        key = other.target, other.settled_variant
        if key not in known:
            known[key] = _compiled(other, "cipher", "") is not None
        return known[key]

    whole = _for_all_functions(job, fits)
    if fewer := next(filter(fits, _one_function(job)), None):
        if job.variant.name == SMALL.name:
            fewer.pop("variant", None)
        return f"{whole}; or name just the functions you call: {' '.join(flags_of(fewer))} fits"
    return whole


def _for_all_functions(job: "Job", fits: Callable[[Changes], bool]) -> str:
    changes = next(filter(fits, _candidates(job)), None)
    if changes is None:
        return "no smaller code or larger chip that was tried fits, so make the cipher smaller"
    # Leave out what is not needed. An unrolled variant is slow to compile, and is not tried again.
    kept = {} if job.variant.compact else _small(job)
    for name in [name for name in reversed(changes) if name not in kept]:
        if fits(fewer := {each: changes[each] for each in changes if each != name}):
            changes = fewer
    flags = " ".join(flags_of(changes))
    if "target" not in changes:
        return f"use {flags}, which fits"
    if changes["target"] == PORTABLE.name:
        return f"the smallest code does not fit either, so use {flags} for portable C"
    return f"the smallest code does not fit either, so choose a larger chip: {flags} fits"


def _one_function(job: "Job") -> Iterator[Changes]:
    """Changes that leave the first function alone. A second --only could only add to the first."""
    if job.options.only is None:
        entries = mode_for(job.subject.traced, job.options.mode).entry_points
        only = {"only": (next(e.signature.name for e in entries if runs_rounds(e.signature)),)}
        yield only
        yield only | _small(job)
        yield only | _small(job) | {"keys": "on-the-fly"}


def _small(job: "Job") -> Changes:
    """The small variant. No advice may bring tables back to code that was asked to have none."""
    has_circuits = job.settled_variant.options.tables == "circuits"
    return {"variant": SMALL.name} | ({"tables": "circuits"} if has_circuits else {})


def _candidates(job: "Job") -> Iterator[Changes]:
    """Changes to try. Those that keep more of the user's choices come first."""
    small, on_the_fly = _small(job), {"keys": "on-the-fly"}
    frugal = small | _FRUGAL | small  # the variant is named first, and its tables are kept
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
    values = asdict(job.options) | changes
    target, name = values.pop("target", job.target), values.pop("variant", job.variant.name)
    variant = job.subject.variants(ALL_TARGETS[target], only_suited=False).get(name)
    if variant is None:
        return None
    return replace(job, target=target, variant=variant, options=Options(**values))


def _compiled(job: "Job", prefix: str, command: str) -> Module | None:
    try:
        return job.translate(prefix, command)
    except RoundsmithError:
        return None
