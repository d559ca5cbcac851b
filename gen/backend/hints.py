"""Chooses the free register that suits a value best. A bad choice only costs copies."""

import bisect
from collections import defaultdict
from collections.abc import Callable, Sequence

from .liveness import NEVER
from .machine import Instr, Item, Routine, Value
from .register_file import RegisterFile

Clash = Callable[[Value, Value], bool]


class Hints:
    """The registers that later code would like each value to be in.

    A value that dies into a tied result or a param *feeds* it: they would share a register.
    """

    def __init__(self, routine: Routine, file: RegisterFile, clashes: Clash | None) -> None:
        self.file, self.life, self.paired, self.clashes = file, file.life, file.paired, clashes
        self.promised: dict[int, int] = {}  # registers, and when a loop wants each for a next value
        self._ends: dict[Value, int] = {}  # of the chain that a value feeds
        self._fed_by: dict[Value, list[Value]] = defaultdict(list)
        self._homes: dict[Value, int] = {}
        self._wishes: dict[Value, tuple[int, int]] = {}  # a register, and when it must be there
        self._choices: dict[Value, frozenset[int]] = {}
        self._demands: dict[int, list[int]] = defaultdict(list)  # when a register is called for
        self._copied: dict[int, int] = {}  # the latest copy's destination, by its source
        self._fixed: dict[tuple[Value, int], frozenset[int]] = {}
        # Uses in a set register, of values that are next wanted elsewhere.
        self.only_visits: set[tuple[Value, int]] = set()
        self._survey(routine.body)
        for positions in self._demands.values():
            positions.reverse()

    def promise(self, home: int, following: Value) -> None:
        """Records that a loop's edge wants `following` in `home`."""
        self.promised[home] = self.life.born[following]
        chain = [following]
        for value in chain:
            self._homes[value] = home
            chain += (each for each in self._fed_by[value] if self.life.born[each] > self.file.now)

    def wish(self, value: Value) -> int | None:
        if value in self._wishes:
            register, when = self._wishes[value]
            if not self._is_demanded(register, when):
                return register
        return self._homes.get(value)

    def may_stay(self, value: Value, register: int, end: int, loops: bool) -> bool:
        """Whether a block should leave `value` in `register`."""
        if register in self.life.clobbered(self.file.now, end):
            return False
        if loops and value in self._wishes and self._wishes[value][1] <= end:
            if self._wishes[value][1] < self.file.now:  # it has been granted
                return not self._is_demanded(register, end)
            wish = self.wish(value)
            if wish is not None:
                return register == wish
        return not self._is_demanded(register, end) or register == self.wish(value)

    def drawbacks(self, value: Value, end: int | None = None) -> Callable[[int], tuple[bool, ...]]:
        """How badly each register would serve `value`, worst first."""
        now, wish, choice = self.file.now, self.wish(value), self._choices.get(value)
        own_end = self.life.last_use(value) if end is None else end
        chain_end = max(own_end, self._ends.get(value, 0))
        lost, last_holder = self.life.clobbered(now, own_end), self.file.last_holder

        def rank(register: int) -> tuple[bool, ...]:
            previous = self.clashes and last_holder.get(register)
            return (
                register in lost,
                bool(self.clashes and previous and self.clashes(value, previous)),
                register != wish,
                register in self._demands and self._is_demanded(register, own_end),
                bool(choice and register not in choice),
                register in self._demands and self._is_demanded(register, chain_end),
                now < self.promised.get(register, 0) < chain_end,
            )

        return rank

    def pick(
        self,
        value: Value,
        free: Sequence[int],
        *,
        end: int | None = None,
        likes: Sequence[int] = (),
        source: int | None = None,
    ) -> int:
        """The best of the `free` registers. `source` is the one that a copy would come from."""
        rank = self.drawbacks(value, end)
        likes = self._neighbours(value, free, source) or likes
        best = min(free, key=lambda register: (rank(register), register not in likes))
        if source is not None:
            self._copied = {source: best} | {
                s: to for s, to in list(self._copied.items())[:3] if s != source
            }
        return best

    def _neighbours(self, value: Value, free: Sequence[int], source: int | None) -> list[int]:
        """The registers that keep a pair together."""
        if not self.paired or (source is None and not value.pairs_with):
            return []
        if source is not None:
            beside, parity = self._copied.get(source ^ 1), source & 1
        elif value.pairs_with:
            beside, parity = self.file.register.get(value.pairs_with[0]), value.pairs_with[1]
        if beside is not None and beside ^ 1 in free and beside & 1 != parity:
            return [beside ^ 1]
        return [r for r in free if r & 1 == parity and r ^ 1 in free]

    def _is_demanded(self, register: int, end: int) -> bool:
        positions = self._demands.get(register, [])
        at = bisect.bisect_right(positions, self.file.now)
        return at < len(positions) and positions[at] < end

    def _survey(self, body: Sequence[Item]) -> None:
        """Collects the hints backwards, so that a value inherits from the one that it feeds."""
        for item in reversed(body):
            if isinstance(item, Instr):
                self._survey_instruction(item)
                continue
            for following, result in zip(item.nexts, item.results, strict=True):
                self._ends[following] = self._ends.get(result, self.life.last_use(result))
            self._survey(item.body)
            for init, param, result in zip(item.inits, item.params, item.results, strict=True):
                if param not in self._wishes and result in self._wishes:
                    self._wishes[param] = self._wishes[result]
                if self.life.last_use(init) == self.life.position[item]:
                    self._feed(init, param)
                    self._ends[init] = self.life.edge[item]

    def _survey_instruction(self, instr: Instr) -> None:
        form, life, now = instr.form, self.life, self.life.position[instr]
        for at in range(form.tied):
            rivals = instr.uses[at :: form.tied][: 1 + form.commutes]
            if dying := [value for value in rivals if life.last_use(value) == now]:
                self._feed(min(dying, key=life.born.__getitem__), instr.defs[at])
        for value, register in zip(instr.uses, form.operand_registers, strict=False):
            self._wishes[value] = register, now
        for at, (value, choice) in enumerate(zip(instr.uses, form.use_choices, strict=False)):
            if not choice or (at < form.tied and life.last_use(value) > now):
                continue
            following = life.next_use(value, now)
            if len(choice) > 1:
                self._choices[value] = choice
            elif following == NEVER or self._fixed.get((value, following)) == choice:
                self._wishes[value] = min(choice), now
                self._fixed[value, now] = choice
            else:
                self._fixed[value, now] = choice
                self.only_visits.add((value, now))
        for choice in {*form.use_choices, *form.def_choices}:
            if choice and len(choice) == 1:
                self._demands[min(choice)].append(now)

    def _feed(self, value: Value, heir: Value) -> None:
        self._fed_by[heir].append(value)
        self._ends[value] = self._ends.get(heir, self.life.last_use(heir))
        if heir in self._wishes:
            self._wishes[value] = self._wishes[heir]
        if heir in self._choices:
            self._choices[value] = self._choices[heir]
