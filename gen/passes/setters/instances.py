"""Works out what each role of a key schedule's round is in every round, and where it begins.

Earlier rounds are read off the operands of later ones. Then the round is run on symbols, through
the rules that fold the setter, and only what comes out as the setter's own values is trusted.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...ir.nodes import Node, Op
from .key_round import Edge, KeyRound, RoundRole, is_alike, is_hole
from .straight import StraightSetter, is_constant_xor, without_constant

SPARE_ROUNDS = 2  # after the last that stores in the round's own way
_NEUTRAL_AT_ZERO = frozenset({Op.XOR, Op.ADD})

RoleInRound = tuple[int, int]  # a role, in a round
Constants = tuple[int, ...]


class Instances:
    """The `values` of the roles, as nodes of the folded setter, and their `constants`."""

    def __init__(self, setter: StraightSetter, round: KeyRound) -> None:
        self.setter, self.round, self.folded = setter, round, setter.folded
        self.values: dict[RoleInRound, Node] = {}
        self.constants: dict[RoleInRound, Constants] = {}
        self.given: set[RoleInRound] = set()  # those that the round does not make
        self.stored: set[RoleInRound] = set()
        self.users = self._users_of_constants()
        self.readers = Counter(edge.role for role in round.roles for edge in role.edges)
        self.state = round.state
        self.real = {self.folded.images[node] for node in setter.body}
        at = self._read_backward()
        idle = 0
        while idle < SPARE_ROUNDS:
            before = len(self.stored)
            for number, role in enumerate(round.roles):
                self._run(role, (number, at))
            idle = idle + 1 if at > 0 and len(self.stored) == before else 0
            at += 1
        self.spans = {role: self._span(role) for role in round.offsets}
        self.needed = self._needed()

    @property
    def is_steady(self) -> bool:
        """Whether each role, once the round has begun to make it, goes on being made."""
        last = dict(sorted(self.given & self.needed))
        made = Counter(role for role, at in self.needed - self.given if at < last.get(role, at))
        return max(made.values(), default=0) <= 1

    @property
    def covers_most(self) -> bool:
        return 3 * sum(map(len, self.spans.values())) >= 2 * len(self.setter.stores)

    def slot(self, role: int, round: int) -> Node | None:
        """The setter's store where this role would store in this round."""
        store = self.setter.stores.get(self.round.offsets[role] + round * self.round.step)
        return store if store and is_alike(store, self.round.roles[role]) else None

    def _users_of_constants(self) -> dict[object, list[Constants]]:
        users: dict[object, list[Constants]] = defaultdict(list)
        for node in self.setter.body:
            if node.op not in (Op.LOAD, Op.STORE) and (constants := _constants_of(node)):
                others = (self.folded.image(arg) for arg in node.args if arg.op is not Op.CONST)
                users[node.op, node.type, *others].append(constants)
        return users

    def _read_backward(self) -> int:
        """Note the values up to round 0, and give the earliest round that has any.

        What a later round is made from comes first, since early keys may be stored in other ways.
        """
        found = {(number, 0): role.example for number, role in enumerate(self.round.roles)}
        self._descend(found)
        for at in range(self.round.first, 0):
            found |= {(role, at): s for role in self.round.offsets if (s := self.slot(role, at))}
        self._descend(found)
        self.values = {place: self.folded.image(node) for place, node in found.items()}
        return min(self.round.first, *(at for _, at in found))

    def _descend(self, found: dict[RoleInRound, Node]) -> None:
        """Only new values lead further back: a role that adds 0 could hand one on for ever."""
        roles, at, earliest, seen = self.round.roles, 0, self.round.first, set[Node]()
        while at >= earliest:
            for number in reversed(range(len(roles))):
                node = found.get((number, at))
                args = self._operands_of(node, roles[number], (number, at)) if node else ()
                for operand, arg in zip(roles[number].operands, args, strict=False):
                    if isinstance(operand, Edge) and arg.type == roles[operand.role].type:
                        found.setdefault((operand.role, at - operand.distance), arg)
                        if arg not in seen:
                            seen.add(arg)
                            earliest = min(earliest, at - operand.distance)
            at -= 1

    def _operands_of(self, node: Node, role: RoundRole, place: RoleInRound) -> Sequence[Node]:
        """The operands with which `role` would give `node`; none if it cannot."""
        if role.op is Op.STORE:
            return node.args[2:]
        if role.is_optional:
            edges = role.edges
            is_the_operands = edges and self.round.roles[edges[0].role].xors_constant
            return node.args[:1] if is_constant_xor(node) and not is_the_operands else [node]
        holes = list(map(is_hole, role.operands))
        if is_alike(node, role) and holes == [arg.op is Op.CONST for arg in node.args]:
            self.constants[place] = _constants_of(node)
            return node.args
        if role.op in _NEUTRAL_AT_ZERO and holes[1]:
            self.constants[place] = (0,)
            return [node]
        return ()

    def _run(self, role: RoundRole, place: RoleInRound) -> None:
        number, at = place
        variables = [each for each in role.operands if not is_hole(each)]
        args = [*filter(None, (self._operand(each, at) for each in variables))]
        if role.op is Op.STORE:
            store = self.slot(number, at)
            if store and args == [self.folded.image(store.args[2])]:
                self.stored.add(place)
            return
        known = self.values.get(place)
        if len(args) < len(variables) or self._only_hands_on(role, place):
            self.given.add(place)
        elif not self._differs_by_constant(role, place, args[0]):
            if place not in self.constants:
                self.constants[place] = self._likely_constants(role, args)
            made = self._make(role, args, self.constants[place])
            if known and made is not known and number in self.state:
                self.given.add(place)
            else:
                self.values[place] = made

    def _only_hands_on(self, role: RoundRole, place: RoleInRound) -> bool:
        """Whether it adds 0 to a first value. It had better be that first value itself."""
        if role.is_optional or role.op not in _NEUTRAL_AT_ZERO or self.constants.get(place) != (0,):
            return False
        sources = ((source, place[1] - distance) for source, distance in role.edges)
        return any(each in self.given and self.readers[each[0]] == 1 for each in sources)

    def _operand(self, operand: Edge | Node, at: int) -> Node | None:
        if isinstance(operand, Edge):
            return self.values.get((operand.role, at - operand.distance))
        return self.folded.image(operand)

    def _differs_by_constant(self, role: RoundRole, place: RoleInRound, operand: Node) -> bool:
        """Settle an XOR with a constant whose result is known, or is to be stored."""
        wanted = self.values.get(place)
        if role.is_optional and (store := self.slot(place[0] + 1, place[1])):
            wanted = self.folded.image(store.args[2])
        if not wanted or not role.xors_constant:
            return False
        (base, added), (wanted_base, total) = map(without_constant, (operand, wanted))
        if base is wanted_base:
            self.values[place], self.constants[place] = wanted, (added ^ total,)
        return base is wanted_base

    def _likely_constants(self, role: RoundRole, args: Sequence[Node]) -> Constants:
        """Those with which the setter applies this operation to these values."""
        own = tuple(
            each.value for each in role.operands if isinstance(each, Node) and is_hole(each)
        )
        offered = self.users.get((role.op, role.type, *args), []) if not role.is_optional else []
        if role.op in _NEUTRAL_AT_ZERO and own:
            return offered.pop(0) if offered else (0,)
        return own if own in offered or not offered else offered[0]

    def _make(self, role: RoundRole, args: Sequence[Node], constants: Constants) -> Node:
        builder, variables, numbers = self.folded.builder, iter(args), iter(constants)
        operands = [
            builder.const(each.type, next(numbers))
            if isinstance(each, Node) and is_hole(each)
            else next(variables)
            for each in role.operands
        ]
        return builder.make(role.op, role.type, operands, role.attr)

    def _span(self, role: int) -> range:
        """The rounds around round 0 in which a store is the setter's own."""
        start = stop = 0
        while (role, start - 1) in self.stored:
            start -= 1
        while (role, stop) in self.stored:
            stop += 1
        return range(start, stop)

    def _needed(self) -> set[RoleInRound]:
        """What the stores need, and what the rest of the setter might."""
        pending = [(role, at) for role, span in self.spans.items() for at in span]
        pending += [
            place for place, node in self.values.items() if place[1] > 0 and node in self.real
        ]
        needed: set[RoleInRound] = set()
        while pending:
            if (place := pending.pop()) not in needed:
                needed.add(place)
                edges = [] if place in self.given else self.round.roles[place[0]].edges
                pending += [(role, place[1] - distance) for role, distance in edges]
        return needed


def _constants_of(node: Node) -> Constants:
    return tuple(arg.value for arg in node.args if arg.op is Op.CONST)
