"""Decides in which round each role of a key schedule's loop starts, and how many trips it makes.

Roles may be rounds apart. So a trip can store one round's key and make the next, as a loop in C
does, and the first round needs no copy of its own.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .instances import Instances
from .key_round import Edge, KeyRound

_FEWEST_TRIPS = 3


class LoopTiming(NamedTuple):
    starts: dict[int, int]  # for each role, its round in the first trip
    trips: int
    storing: dict[int, range]  # for each store, the trips in which it runs

    def delay(self, role: int, edge: Edge) -> int:
        """How many trips before `role` reads it a value is made."""
        return self.starts[edge.role] + edge.distance - self.starts[role]


def timings(instances: Instances) -> Iterator[LoopTiming]:
    """The few that are worth comparing. They differ in what is left before and after the loop."""
    round, spans = instances.round, instances.spans
    floors: dict[int, int] = {}
    for role, at in sorted(instances.given & instances.needed):
        floors[role] = at + 1
    latest = _latest_stores(round, _settled(round, floors))
    if not all(spans.values()) or set(latest) != set(spans):
        return
    seen = []
    early = {role: min(span.start, latest[role]) for role, span in spans.items()}
    for stores in (early, latest):
        starts = _settled(round, floors | stores)
        own = {
            role: range(max(span.start - starts[role], 0), span.stop - starts[role])
            for role, span in spans.items()
        }
        shared = range(max(each.start for each in own.values()), min(e.stop for e in own.values()))
        longest = max(each.stop for each in own.values())
        for storing in (dict.fromkeys(own, shared), own):
            for trips in sorted({shared.stop, shared.stop + 1, longest}):
                cut = {
                    role: range(each.start, min(each.stop, trips)) for role, each in storing.items()
                }
                timing = LoopTiming(starts, trips, cut)
                if trips >= _FEWEST_TRIPS and all(cut.values()) and timing not in seen:
                    seen.append(timing)
                    yield timing


def _settled(round: KeyRound, floors: Mapping[int, int]) -> dict[int, int]:
    """The least starts, from these up, with which no value is read before it is made."""
    starts, pending = dict(floors), list(floors)
    while pending:
        user = pending.pop()
        for role, distance in round.roles[user].edges:
            if role not in starts or starts[role] < starts[user] - distance:
                starts[role] = starts[user] - distance
                pending.append(role)
    return starts


def _latest_stores(round: KeyRound, state: Mapping[int, int]) -> dict[int, int]:
    """The latest start of each store that moves no start of the schedule's state."""
    latest, changed = dict(state), True
    while changed:
        changed = False
        for number, role in enumerate(round.roles):
            bounds = [latest[e.role] + e.distance for e in role.edges if e.role in latest]
            if number not in state and bounds and latest.get(number) != min(bounds):
                latest[number], changed = min(bounds), True
    return {role: latest.get(role, round.first) for role in round.offsets}
