"""Writes a key schedule's round as a loop, with what it leaves over before and after."""

from collections import defaultdict
from enum import IntEnum

from ...ir.builder import Builder
from ...ir.nodes import Access, Node, Op, nodes
from ...ir.rewriter import Rewriter, prune
from .costs import CoreTraits
from .counted_loop import AccessWalk, CountedLoop
from .instances import Instances
from .key_round import Edge, is_hole
from .records import NumberColumn
from .straight import PartialSetter, copy_cone, remake
from .timing import LoopTiming

_FEW_TRIPS = 2  # what so many make may be made again before the loop, or kept until after it


class _When(IntEnum):
    """When a value can be made."""

    BEFORE = 0
    AFTER = 1
    WITHIN = 2  # it needs what only a trip in the middle has


def write_iteration(instances: Instances, timing: LoopTiming, core: CoreTraits) -> PartialSetter:
    return _IterationWriter(instances, timing, core).write()


class _IterationWriter:
    """An Edge here is the value of a role so many trips before."""

    def __init__(self, instances: Instances, timing: LoopTiming, core: CoreTraits) -> None:
        self.instances, self.timing, self.core = instances, timing, core
        self.roles, self.folded = instances.round.roles, instances.folded
        self.builder = Builder()
        self.outside = Rewriter(self.builder)
        params = self.folded.builder.params
        self.outside.images = dict(zip(params, self.builder.params_like(params), strict=True))
        self.depths: dict[int, int] = defaultdict(int)  # how many trips' values the loop carries
        for number in timing.starts:
            for edge in self.roles[number].edges:
                self.depths[edge.role] = max(self.depths[edge.role], timing.delay(number, edge))
        self.carried = [
            Edge(role, back)
            for role in sorted(timing.starts.keys() - timing.storing.keys())
            for back in range(max(self.depths[role], _FEW_TRIPS), 0, -1)
        ]
        self.made: dict[Edge, Node] = {}

    def write(self) -> PartialSetter:
        exits = self.exits()
        rest = self.other_stores(exits)
        self.before(rest[_When.BEFORE])
        loop, results = self.loop(exits)
        self.outside.images |= {node: results[edge] for node, edge in exits.items()}
        structure, step = self.builder.params[0], self.instances.round.step
        for store in rest[_When.AFTER]:
            value = copy_cone(self.outside, self.folded.image(store.args[2]))
            place = loop.place_after(structure, step, store.args[1].value)
            self.builder.store(*place, value, store.access)
        return PartialSetter(prune(self.builder.finish()), rest[_When.WITHIN])

    def before(self, stores: list[Node]) -> None:
        """Make these stores and all that the loop takes in, in the description's order."""
        operands = (each for role in self.timing.starts for each in self.roles[role].operands)
        fixed = [each for each in operands if isinstance(each, Node)]
        wanted = {self.folded.image(node) for node in (*stores, *fixed)}
        wanted.update(filter(None, (self.first_value(edge) for edge in self.carried)))
        body = list(nodes(self.folded.builder.finish().body))
        for node in reversed(body):
            wanted.update(node.args if node in wanted else ())
        for node in body:
            if node in wanted and node.op is not Op.LOAD:  # loads wait for their first use
                copy_cone(self.outside, node)

    def value(self, role: int, trip: int) -> Node | None:
        place = role, self.timing.starts[role] + trip
        return self.instances.values.get(place) if place in self.instances.needed else None

    def exits(self) -> dict[Node, Edge]:
        """The values that the loop can hand on. Those that it carries anyway are preferred."""
        trips, exits = self.timing.trips, dict[Node, Edge]()
        edges = (edge for edge in self.carried if edge.distance <= trips)
        for edge in sorted(edges, key=lambda each: each.distance - self.depths[each.role]):
            if (node := self.value(edge.role, trips - edge.distance)) and node.args:
                exits.setdefault(node, edge)
        return exits

    def other_stores(self, exits: dict[Node, Edge]) -> dict[_When, list[Node]]:
        starts, when = self.timing.starts, dict[Node, _When]()
        for (role, at), node in self.instances.values.items():
            if role in starts and at < starts[role] + _FEW_TRIPS:
                when[node] = _When.BEFORE
            elif role in starts and at < starts[role] + self.timing.trips and node.args:
                when.setdefault(node, _When.WITHIN)
        when |= dict.fromkeys(exits, _When.AFTER)
        for node in nodes(self.folded.builder.finish().body):
            if node not in when:
                when[node] = max(when.get(arg, _When.BEFORE) for arg in node.args)
        done = {
            self.instances.slot(role, starts[role] + trip)
            for role, trips in self.timing.storing.items()
            for trip in trips
        }
        rest: dict[_When, list[Node]] = {each: [] for each in _When}
        for store in self.instances.setter.stores.values():
            if store not in done:
                rest[when[self.folded.image(store)]].append(store)
        return rest

    def loop(self, exits: dict[Node, Edge]) -> tuple[CountedLoop, dict[Edge, Node]]:
        starts, storing = self.timing.starts, self.timing.storing
        inits = {edge: self.initial(edge) for edge in self.carried}
        for operand in (each for role in starts for each in self.roles[role].operands):
            if isinstance(operand, Node) and not is_hole(operand):
                copy_cone(self.outside, self.folded.image(operand))
        columns = {role: self.columns(role) for role in sorted(starts)}
        walks = {role: self.walk(role) for role in storing}
        every = [column for each in columns.values() for column in each]
        loop = CountedLoop(
            self.builder, self.core, self.timing.trips, [*inits.values()], every, [*walks.values()]
        )
        self.made = dict(zip(inits, loop.params, strict=True))
        self.body(loop, columns, walks)
        nexts = [self.made[Edge(role, back - 1)] for role, back in inits]
        return loop, dict(zip(inits, loop.close(nexts), strict=True))

    def first_value(self, edge: Edge) -> Node | None:
        """What the loop starts with, if any trip reads that."""
        return (
            self.value(edge.role, -edge.distance)
            if edge.distance <= self.depths[edge.role]
            else None
        )

    def initial(self, edge: Edge) -> Node:
        node = self.first_value(edge)
        return (
            copy_cone(self.outside, node)
            if node
            else self.builder.const(self.roles[edge.role].type, 0)
        )

    def columns(self, role: int) -> list[NumberColumn]:
        """Each constant of a role, in the trips in which it matters."""
        start, constants, needed = (
            self.timing.starts[role],
            self.instances.constants,
            self.instances.needed,
        )
        places = [(role, start + trip) for trip in range(self.timing.trips)]
        holes = [
            each for each in self.roles[role].operands if isinstance(each, Node) and is_hole(each)
        ]
        return [
            NumberColumn(
                hole.type, tuple(constants[p][at] if p in needed else None for p in places)
            )
            for at, hole in enumerate(holes)
        ]

    def walk(self, role: int) -> AccessWalk:
        round, start = self.instances.round, self.timing.starts[role]
        offsets = [round.offsets[role] + (start + t) * round.step for t in range(self.timing.trips)]
        in_range = tuple(at if at >= 0 else None for at in offsets)
        return AccessWalk(self.builder.params[0], NumberColumn(self.core.size, in_range))

    def body(
        self,
        loop: CountedLoop,
        columns: dict[int, list[NumberColumn]],
        walks: dict[int, AccessWalk],
    ) -> None:
        """Write the roles in the description's order. Stores that share their trips go together."""
        starts, storing = self.timing.starts, self.timing.storing
        waiting: dict[tuple[int, range], list[int]] = defaultdict(list)
        for role in sorted(storing, key=lambda role: self.instances.round.offsets[role]):
            waiting[starts[role], storing[role]].append(role)
        for role in sorted(starts, key=lambda role: (starts[role], role)):
            if role not in storing:
                self.made[Edge(role, 0)] = self.operation(
                    role, list(map(loop.number, columns[role]))
                )
            elif role == max(group := waiting[starts[role], storing[role]]):
                with loop.only_in(storing[role]):
                    for each in group:
                        access = self.roles[each].attr
                        assert isinstance(access, Access)
                        (value,) = self.operands(each, [])
                        self.builder.store(*loop.place(walks[each]), value, access)

    def operands(self, role: int, constants: list[Node]) -> list[Node]:
        numbers = iter(constants)

        def operand(each: Edge | Node) -> Node:
            if isinstance(each, Edge):
                return self.made[Edge(each.role, self.timing.delay(role, each))]
            return next(numbers) if is_hole(each) else self.outside.images[self.folded.image(each)]

        return list(map(operand, self.roles[role].operands))

    def operation(self, number: int, constants: list[Node]) -> Node:
        role = self.roles[number]
        return remake(self.builder, role.op, role.type, self.operands(number, constants), role.attr)
