"""Advice about a job's options. Each piece is found by compiling, so it is never a guess."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from ..abi.module import Module
from ..errors import RoundsmithError
from ..options import Options

if TYPE_CHECKING:
    from .jobs import Job

Changes = dict[str, Any]  # to a command: "target", "variant" and the fields of Options

# They say which functions to make, not how, and so are never idle.
_INTERFACE = ("mode", "only", "key", "nonce_bytes", "tag_bytes")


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
        compiled = compiled_or_none(other, module.prefix, command)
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


def compiled_or_none(job: "Job", prefix: str, command: str) -> Module | None:
    try:
        return job.translate(prefix, command)
    except RoundsmithError:
        return None
