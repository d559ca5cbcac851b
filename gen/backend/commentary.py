"""Comments that explain generated assembly."""

import itertools
from collections.abc import Sequence

from .machine import Code, Placed, PlacedBlock, Routine


def describe_arguments(routine: Routine, names: Sequence[str]) -> list[str]:
    places: dict[str, list[str]] = {}
    for value, at in routine.arguments.items():
        places.setdefault(value.role, []).insert(0, names[at] if isinstance(at, int) else "")
    told = [
        f"{role} in {':'.join(at)}" if all(at) else f"{role} on the stack"
        for role, at in places.items()
    ]
    return ["Arguments: " + ", ".join(told) + "."] if told else []


def round_comments(code: Code, names: Sequence[str]) -> dict[Placed, str]:
    """A comment for each round's first instruction: its label, and what the registers hold."""
    comments: dict[Placed, str] = {}
    for entry in code:
        if isinstance(entry, PlacedBlock):
            comments |= round_comments(entry.body, names)
    labelled = [entry for entry in code if isinstance(entry, Placed) and entry.instr.label]
    seen = set()  # scheduling may interleave neighbouring rounds
    for label, run in itertools.groupby(labelled, lambda placed: placed.instr.label):
        group = list(run)
        made = {value for placed in group for value in placed.instr.defs}
        roles: dict[str, dict[str, None]] = {"state": {}}
        for placed in group:
            for value, register in zip(placed.instr.uses, placed.uses, strict=True):
                if value not in made:
                    roles.setdefault(value.role or "state", {})[names[register]] = None
        explained = "; ".join(f"{role} {' '.join(at)}" for role, at in roles.items() if at)
        if label not in seen:
            comments[group[0]] = f"{label}: {explained}"
        seen.add(label)
    return comments
