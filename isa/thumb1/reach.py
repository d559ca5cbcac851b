"""Keeps a function's branches and literals within reach.

A conditional branch reaches 256 bytes, a plain one 2 KB, and the load of a literal 1 KB ahead. So
long code has *islands*, which it jumps over. They hold the literals, and *relays*: branches that
take a far branch one stage further. No register or flag changes on the way.
"""

import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from ...gen.backend.writer import is_instruction
from ..arm import CONDITION_CODES

# In bytes, from the instruction's own address.
_CONDITIONAL_REACH, _BRANCH_REACH, _LITERAL_REACH = 252, 2044, 1020
_LONGEST_STEP = 16  # that one line can add to the code and to the next island
_BRANCH = re.compile(rf"b(?P<condition>{'|'.join(CONDITION_CODES)}|) (?P<label>\S+)(?P<mark>.*)")
_LITERAL = re.compile(r"(?P<load>ldr \w+, )=(?P<value>\S+)(?P<mark>.*)")


class _BranchForm(IntEnum):
    DIRECT = 0
    AROUND = 1  # the opposite condition skips a plain branch
    RELAYED = 2


class _Branch(NamedTuple):
    condition: str  # empty if it has none
    label: str
    mark: str


class _Pending(NamedTuple):
    """A label that the next island must hold or reach."""

    label: str
    deadline: int  # the last address for that


def keep_in_reach(lines: Sequence[str], prefix: str, traps: Sequence[str] = ()) -> list[str]:
    """Lays out code whose literals are written `ldr r, =value`. Its last line must not run on.

    New labels start with `prefix`. The `traps` follow each branch that an island adds.
    """
    found = ((at, _BRANCH.fullmatch(line)) for at, line in enumerate(lines))
    branches = {at: _Branch(*match.groups()) for at, match in found if match}
    spans = dict.fromkeys(branches, _BranchForm.DIRECT)
    while True:  # spans only grow, so this ends
        layout = _ReachLayout(prefix, traps)
        layout.run(lines, branches, spans)
        needed = {at: max(spans[at], layout.span(at, branches[at])) for at in branches}
        if needed == spans:
            return layout.lines
        spans = needed


def _size(line: str) -> int:
    return 4 if line.startswith(("bl ", ".word ")) else 2 * is_instruction(line)


class _ReachLayout:
    def __init__(self, prefix: str, traps: Sequence[str]) -> None:
        self.prefix, self.traps = prefix, traps
        self.lines: list[str] = []
        self.address, self.count = 0, 0
        self.labels: dict[str, int] = {}
        self.branched: dict[int, int] = {}  # the address of each branch, by its line
        self.literals: dict[str, _Pending] = {}
        self.ahead: dict[str, _Pending] = {}  # for each target, where its branches go for now
        self.behind: dict[str, _Pending] = {}  # for each target, the latest stage on the way back

    def span(self, at: int, branch: _Branch) -> _BranchForm:
        distance = abs(self.labels[branch.label] - self.branched[at])
        if distance > _BRANCH_REACH - 2:
            return _BranchForm.RELAYED
        is_direct = not branch.condition or distance <= _CONDITIONAL_REACH
        return _BranchForm.DIRECT if is_direct else _BranchForm.AROUND

    def add(self, *lines: str) -> None:
        for line in lines:
            if line.endswith(":"):
                self.labels[line[:-1]] = self.address
            self.address += _size(line)
            self.lines.append(line)

    def label(self, word: str) -> str:
        self.count += 1
        return f"{self.prefix}{word}{self.count}"

    def run(
        self, lines: Sequence[str], branches: dict[int, _Branch], spans: dict[int, _BranchForm]
    ) -> None:
        # The last far branch to each label.
        far = {
            branch.label: at for at, branch in branches.items() if spans[at] is _BranchForm.RELAYED
        }
        for at, line in enumerate(lines):
            if is_instruction(line) and self.is_island_due():
                self.island(mark=line[line.index(" /*") :] if " /*" in line else "")
            if at in branches:
                self.branched[at] = self.address
                self.branch(branches[at], spans[at])
                if far.get(branches[at].label) == at:
                    self.behind.pop(branches[at].label, None)
            elif literal := _LITERAL.fullmatch(line):
                self.load(*literal.groups())
            else:
                self.add(line)
            if (name := line[:-1]) in self.ahead:
                self.add(f"{self.ahead.pop(name).label}:")
            if far.get(name, 0) > at:
                self.behind[name] = _Pending(name, self.address + _BRANCH_REACH)
        self.pool()

    def load(self, load: str, value: str, mark: str) -> None:
        if value not in self.literals:
            self.literals[value] = _Pending(self.label("literal"), self.address + _LITERAL_REACH)
        self.add(f"{load}{self.literals[value].label}{mark}")

    def branch(self, branch: _Branch, span: _BranchForm) -> None:
        condition, label, mark = branch
        if span is _BranchForm.RELAYED:
            label = (self.behind.get(label) or self.stage_ahead(label)).label
        if span is _BranchForm.DIRECT or not condition:
            self.add(f"b{condition} {label}{mark}")
        else:
            past, opposite = self.label("past"), CONDITION_CODES.opposite(condition)
            self.add(f"b{opposite} {past}{mark}", f"b {label}{mark}", f"{past}:")

    def stage_ahead(self, target: str) -> _Pending:
        if target not in self.ahead:
            self.ahead[target] = _Pending(self.label("relay"), self.address + _BRANCH_REACH)
        return self.ahead[target]

    def is_island_due(self) -> bool:
        relays = [*self.ahead.values(), *self.behind.values()]
        start = self.address + _LONGEST_STEP + 2 * (1 + len(self.traps)) * (2 + len(relays))
        # The first literal is the most urgent, but each could be loaded one halfword later.
        literals = enumerate(self.literals.values())
        if any(start + 4 * at > literal.deadline for at, literal in literals):
            return True
        return any(start + 4 * len(self.literals) > relay.deadline for relay in relays)

    def island(self, mark: str) -> None:
        past = self.label("past")
        self.add(f"b {past}{mark}", *self.traps)
        self.pool()
        for target, stage in list(self.ahead.items()):
            del self.ahead[target]
            self.add(f"{stage.label}:", f"b {self.stage_ahead(target).label}{mark}", *self.traps)
        for target, stage in self.behind.items():
            self.behind[target] = _Pending(self.label("relay"), self.address + _BRANCH_REACH)
            self.add(f"{self.behind[target].label}:", f"b {stage.label}{mark}", *self.traps)
        self.add(f"{past}:")

    def pool(self) -> None:
        if self.literals:
            self.add(".p2align 2")
            self.address += self.address % 4
        for value, literal in self.literals.items():
            self.add(f"{literal.label}:", f".word {value}")
        self.literals = {}
