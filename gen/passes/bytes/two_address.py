"""Orders each round for a processor whose operations overwrite an operand.

A beam search counts the bytes that must be copied first, the switches between tables' pages, and
the registers in use. Rounds of one shape share one search.
"""

import itertools
import math
from collections import Counter
from collections.abc import Container, Sequence
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from ...ir.nodes import (
    COMMUTATIVE,
    Function,
    Node,
    Op,
    Region,
    Statement,
    is_pure,
    statements,
)

# On two built-in ciphers' small variants for AVR, halving or doubling the effort or a weight moved
# the count of instructions by at most one.
_EFFORT = 2400  # the beam's width times the round's length
_WIDEST, _NARROW = 48, 18  # of the beam, and of the choice at each step
_LONGEST_IN_WORDS = 48  # operations; a longer round spills, and the back end orders it for that
_PEAK_BYTE, _LIVE_BYTE = 0.4, 0.05  # in copies
_KEEPS_OPERANDS = frozenset({Op.MIX, Op.ROR, Op.SHUFFLE, Op.LOOKUP})


class _ByteStep(NamedTuple):
    """One operation of a round. Values are numbered: first the results, then those from outside."""

    reads: tuple[int, ...]
    overwrites: tuple[int, ...]  # any one of these, if it needs any
    page: int  # of its table, or 0


class _Lifetime(NamedTuple):
    """How many registers a value takes, and from when to when."""

    size: int
    lasts: bool  # beyond the round
    loaded: bool  # takes no register before its first reader


class _RegisterChange(NamedTuple):
    """What an operation does to the registers, in bytes."""

    dying: list[int]  # the values that it is the last to read
    loaded: int
    copied: int
    growth: int


class _Prefix(NamedTuple):
    """The start of an order."""

    order: tuple[int, ...]
    done: int
    ready: list[int]
    copies: int
    live: int
    peak: int
    page: int
    fresh: int  # the last result, if it was made in a copy, which can be any register


_Extension = tuple[float, tuple[int, ...], int, _Prefix, int, int, int, int, int]
"""A way to extend a prefix: its score, its order, the next operation, the prefix itself, and
what `copies`, `live`, `peak`, `page` and `fresh` then become.

Most are dropped at once, so they are plain tuples, which sort best first.
"""


def order_for_two_addresses(function: Function, keeping: Container[Op] | None = None) -> Function:
    """On a processor of words, `keeping` names the operations that overwrite no operand."""
    readers = (s for s in statements(function.body) if isinstance(s, Region) or _root(s) is s)
    uses = Counter(map(_root, [*function.results, *(arg for s in readers for arg in s.args)]))
    _Orderer(uses, keeping).body(function.body, set(function.params))
    return function


def order_alone(members: Sequence[Node], outputs: Sequence[Node]) -> list[Node]:
    """Order operations that are the last to read their operands."""
    read = [arg for node in members for arg in node.args]
    return _Orderer(Counter(map(_root, [*read, *outputs]))).round(
        members, {*members, *map(_root, read)}
    )


def _root(node: Node) -> Node:
    """The word that `node` renames, if it only rearranges one word's bytes; otherwise `node`."""
    is_name = node.op is Op.SHUFFLE and len(node.args) == 1 and node.args[0].type == node.type
    return node.args[0] if is_name else node


def _round(statement: Statement) -> int:
    """The number of its round, or 0 if it may not move."""
    return statement.origin.visit if isinstance(statement, Node) and is_pure(statement) else 0


class _Orderer:
    def __init__(self, uses: Counter[Node], keeping: Container[Op] | None = None) -> None:
        self.keeping = keeping or _KEEPS_OPERANDS
        self.longest = _LONGEST_IN_WORDS if keeping else math.inf
        self.uses = uses  # those still to come
        self.pages: dict[object, int] = {}
        self.page = 0

    def body(self, body: list[Statement], local: set[Node]) -> None:
        ordered: list[Statement] = []
        for visit, group in itertools.groupby(body, _round):
            members = list(group)
            plain = [each for each in members if isinstance(each, Node)]
            local.update(plain)
            ordered += self.round(plain, local) if visit and len(plain) <= self.longest else members
            for each in members:
                if isinstance(each, Region):
                    self.body(each.body, set(each.params))
                    self.uses.subtract(map(_root, each.inits))
                    local.update(each.results)
                elif _root(each) is each:
                    self.uses.subtract(map(_root, each.args))
        body[:] = ordered

    def round(self, members: Sequence[Node], local: set[Node]) -> list[Node]:
        real = [node for node in members if _root(node) is node]
        read = Counter(_root(arg) for node in real for arg in node.args if arg.op is not Op.CONST)
        number = {node: at for at, node in enumerate(dict.fromkeys([*real, *read]))}
        values = []
        for node in number:
            loaded = node.op is Op.EARLY
            lasts = not loaded and (node not in local or self.uses[node] > read[node])
            values.append(_Lifetime(node.type.size, lasts, loaded))
        steps = []
        for node in real:
            args = [number.get(_root(arg), -1) for arg in node.args]
            count = 0 if node.op in self.keeping else 1 + (node.op in COMMUTATIVE)
            page = node.op is Op.LOOKUP and self.pages.setdefault(node.table, len(self.pages) + 1)
            steps.append(_ByteStep(tuple(sorted({*args} - {-1})), tuple(args[:count]), page))
        best = _search(tuple(steps), tuple(values), self.page)
        self.page = best.page
        names = [node for node in members if _root(node) is not node]
        ordered = [name for name in names if name.args[0] not in real]
        for at in best.order:
            ordered += [real[at], *(name for name in names if name.args[0] is real[at])]
        return ordered


@cache
def _search(steps: tuple[_ByteStep, ...], values: tuple[_Lifetime, ...], page: int) -> _Prefix:
    return _Beam(steps, values).search(page)


class _Beam:
    """The search for one round's order. A set of operations is an integer, with a bit for each."""

    def __init__(self, steps: Sequence[_ByteStep], values: Sequence[_Lifetime]) -> None:
        self.steps, self.values = steps, values
        self.readers = [0] * len(values)
        self.needs = [sum(1 << v for v in step.reads if v < len(steps)) for step in steps]
        self.followers: list[list[int]] = [[] for _ in values]
        for at, step in enumerate(steps):
            for value in step.reads:
                self.readers[value] |= 1 << at
                self.followers[value].append(at)
        # What an operation does depends only on which others have read its operands.
        self.rivals = [reduce(or_, (self.readers[v] for v in step.reads), 0) for step in steps]
        self.effects: list[dict[int, _RegisterChange]] = [{} for _ in steps]

    def search(self, page: int) -> _Prefix:
        width = max(1, min(_WIDEST, _EFFORT // max(len(self.steps), 1)))
        choices = _WIDEST if width > _NARROW else _NARROW
        ready = [at for at, needs in enumerate(self.needs) if not needs]
        beam = [_Prefix((), 0, ready, 0, 0, 0, page, -1)]
        for _ in self.steps:
            reached: dict[tuple[int, int, int], _Extension] = {}
            for prefix in beam:
                for at in prefix.ready[:choices]:
                    choice = self.choice(prefix, at)
                    key = prefix.done | 1 << at, choice[-2], choice[-1]
                    if key not in reached or choice[0] < reached[key][0]:
                        reached[key] = choice
            beam = [self.taken(choice) for choice in sorted(reached.values())[:width]]
        return beam[0]

    def effect(self, at: int, done: int) -> _RegisterChange:
        step, values, now = self.steps[at], self.values, done | 1 << at
        dying = [v for v in step.reads if not values[v].lasts and not self.readers[v] & ~now]
        first = (v for v in step.reads if values[v].loaded and not self.readers[v] & done)
        copied = bool(step.overwrites) and not any(v in dying for v in step.overwrites)
        growth = values[at].size - sum(values[v].size for v in dying)
        return _RegisterChange(
            dying, sum(values[v].size for v in first), copied * values[at].size, growth
        )

    def choice(self, prefix: _Prefix, at: int) -> _Extension:
        order, done, _, copies, live, peak, page, fresh = prefix
        known, others = self.effects[at], done & self.rivals[at]
        if others not in known:
            known[others] = self.effect(at, others)
        dying, loaded, copied, growth = known[others]
        if wanted := self.steps[at].page:
            copies, page = copies + (wanted != page) + (fresh not in dying), wanted
        peak = max(peak, live + loaded, live + loaded + growth)
        copies, live = copies + copied, live + loaded + growth
        score = copies + _PEAK_BYTE * peak + _LIVE_BYTE * live
        return score, order, at, prefix, copies, live, peak, page, at if copied else -1

    def taken(self, choice: _Extension) -> _Prefix:
        _, order, at, prefix, copies, live, peak, page, fresh = choice
        done = prefix.done | 1 << at
        freed = (each for each in self.followers[at] if not self.needs[each] & ~done)
        ready = sorted([*(each for each in prefix.ready if each != at), *freed])
        return _Prefix((*order, at), done, ready, copies, live, peak, page, fresh)
