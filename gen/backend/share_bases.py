"""Orders the look-ups of each layer by table, where registers cannot hold every table's base.

Two tables are read at a time, one source word after another. The next pair starts with the word
that this one ends with, and the next layer with the last pair. Sums of look-ups are rebuilt, so
that they take each term as it comes.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ..ir.nodes import Op
from .group_look_ups import looks_up
from .list_scheduler import Dependences
from .machine import Instr, Registers, Routine, Value
from .residency import Residency
from .runs import StraightRun, change_runs

_BASES = 2  # in registers at once

_Rank = tuple[int, int, int]
"""When an instruction should run: in which layer, with which tables, and for which word."""
_AFTER = 1 << 30  # all the tables of a layer


class _Index(NamedTuple):
    word: Value
    steps: list[Instr]  # that cut it out of the word

    @property
    def needs_constant(self) -> bool:
        return any(len(step.uses) > 1 for step in self.steps)


def share_bases(routine: Routine, registers: Registers) -> None:
    change_runs(routine.body, partial(_best, registers=len(registers.banks[0])))


def _best(run: StraightRun, registers: int) -> list[Instr]:
    if not any(map(looks_up, run.instrs)):
        return run.instrs
    orders = run.instrs, _LookUpLayers(run).ordered()
    return min(orders, key=lambda each: Residency(run._replace(instrs=each), registers).cost())


class _LookUpLayers:
    def __init__(self, run: StraightRun) -> None:
        self.run = run
        self.makers = {value: instr for instr in run.instrs for value in instr.defs}
        self.readers = Counter(value for instr in run.instrs for value in instr.uses)
        self.ranks: dict[Value, _Rank] = {}  # of the look-ups, and of what follows them at once
        self.depth: dict[Value, int] = defaultdict(int)  # in layers of look-ups
        self.rank_look_ups()
        self.rank_followers()

    def is_private(self, value: Value) -> bool:
        """Whether the run makes it for one reader."""
        is_inner = value in self.makers and value not in self.run.needed_after
        return is_inner and self.readers[value] == 1 and not self.makers[value].form.pinned

    def index(self, look_up: Instr) -> _Index:
        word, steps = look_up.uses[-1], []
        while self.is_private(word) and not self.makers[word].form.loads:
            sources = [value for value in self.makers[word].uses if not value.recipe]
            if len(sources) != 1:
                break
            steps.append(self.makers[word])
            (word,) = sources
        return _Index(word, steps)

    def rank_look_ups(self) -> None:
        layers: dict[int, list[Instr]] = defaultdict(list)
        for instr in self.run.instrs:
            own = max((self.depth[value] for value in instr.uses), default=0) + looks_up(instr)
            self.depth.update(dict.fromkeys(instr.defs, own))
            layers[own] += [instr] * looks_up(instr)
        held: list[Value] = []
        for number, layer in sorted(layers.items()):
            words = [*dict.fromkeys(self.index(each).word for each in layer)]
            masked = {each.uses[0]: self.index(each).needs_constant for each in layer}
            bases = sorted(masked, key=lambda base: (base not in held, masked[base]))
            held = bases[-_BASES:]
            for each in layer:
                pair, word = bases.index(each.uses[0]) // _BASES, words.index(self.index(each).word)
                self.ranks[each.defs[0]] = number, pair, -word if pair % 2 else word

    def rank(self, value: Value) -> _Rank:
        return self.ranks.get(value, (self.depth[value], _AFTER, 0))

    def is_sum(self, instr: Instr) -> bool:
        node = instr.defs[0].node if len(instr.defs) == 1 and len(instr.uses) == 2 else None
        return bool(node and node.op in (Op.XOR, Op.OR) and instr.form.commutes)

    def resummed(self) -> list[Instr]:
        """The instructions, with each sum as a chain over its terms in order of rank."""
        terms: dict[Value, list[Value]] = {}
        made = {instr: [instr] for instr in self.run.instrs}
        for instr in filter(self.is_sum, self.run.instrs):
            own = terms[instr.defs[0]] = []
            for value in instr.uses:
                is_part = value in terms and self.is_private(value)
                if is_part and self.makers[value].form is instr.form:
                    own += terms.pop(value)
                    del made[self.makers[value]]
                else:
                    own.append(value)
        for result, own in terms.items():
            made[self.makers[result]] = self.chain(self.makers[result], own)
        return [instr for chain in made.values() for instr in chain]

    def rank_followers(self) -> None:
        """An entry that is only moved to its place is moved at once."""
        for instr in self.run.instrs:
            is_step = len(instr.uses) == len(instr.defs) == 1 and instr.uses[0] in self.ranks
            if is_step and all(map(self.is_private, instr.uses + instr.defs)):
                self.ranks[instr.defs[0]] = self.ranks[instr.uses[0]]

    def chain(self, last: Instr, terms: list[Value]) -> list[Instr]:
        total, *rest = sorted(terms, key=lambda term: (term not in self.ranks, self.rank(term)))
        chain = []
        for at, term in enumerate(rest, 1):
            result = last.defs[0] if at == len(rest) else Value()
            chain.append(replace(last, defs=[result], uses=[total, term]))
            self.depth[result], total = max(self.depth[total], self.depth[term]), result
            if term in self.ranks:
                self.ranks[result] = self.ranks[term]
        return chain

    def ordered(self) -> list[Instr]:
        instrs = self.resummed()
        is_index = {i for each in instrs if looks_up(each) for i in self.index(each).steps}
        goals = [at for at, instr in enumerate(instrs) if instr.defs and instr not in is_index]
        goals.sort(key=lambda at: self.rank(instrs[at].defs[0]))
        graph = Dependences(self.run._replace(instrs=instrs))
        return graph.in_order([*goals, *range(len(instrs))])
