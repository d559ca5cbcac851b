"""Cuts straight code on a wide state into tasks, and orders those for register pressure."""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from typing import NamedTuple

from ...backend.machine import Form, Instr, Registers, Routine, Value, instructions
from ...backend.order import order_for_pressure
from ...ir.nodes import LEAVES, Node, Op
from .layers import bitwise_layers
from .two_address import order_alone

_TASK, _END = Form("task"), Form("end", fences=True)
_LEAST_WORDS = 3  # that an operation needs


class Task(NamedTuple):
    """Operations that run together: a bitwise layer, or one with the rotations that lead to it."""

    members: tuple[Node, ...]
    inputs: tuple[Node, ...]  # without constants and round keys
    outputs: tuple[Node, ...]
    is_layer: bool

    @property
    def size(self) -> int:
        return self.members[-1].type.size

    @property
    def peak_words(self) -> int:
        """The most words in use at once, if each is fetched late and put away early."""
        return peak_bytes(self.members, ()) // self.size


def peak_bytes(run: Sequence[Node], needed_after: Container[Node]) -> int:
    """The most bytes alive at once. Those from outside count from their first use."""
    first: dict[Node, int] = {}
    last: dict[Node, int] = {}
    for at, node in enumerate(run):
        for word in (*(arg for arg in node.args if arg.op not in LEAVES), node):
            first.setdefault(word, at)
            last[word] = len(run) if word in needed_after else max(at, first[word] + 1)
    changes = [0] * (len(run) + 1)
    for word, start in first.items():
        changes[start] += word.type.size
        changes[last[word]] -= word.type.size
    return max(itertools.accumulate(changes))


class TaskCutter:
    """Makes the tasks of a run of pure operations. `uses` are those of the whole function."""

    def __init__(self, run: Sequence[Node], uses: Counter[Node]) -> None:
        self.run, self.uses = run, uses
        read = Counter(arg for node in run for arg in node.args)
        self.needed_after = {node for node in (*run, *read) if uses[node] > read[node]}

    def layers(self, admits: Callable[[Node], bool]) -> Iterator[Task]:
        for _, group in itertools.groupby(self.run, lambda node: node.origin.visit):
            for members in bitwise_layers(list(group), admits):
                layer = self._task(members, is_layer=True)
                yield layer._replace(members=tuple(order_alone(members, layer.outputs)))

    def ordered(self, layers: Sequence[Task], registers: int) -> list[Task]:
        """These layers, and tasks for all other operations."""
        inside = {node for layer in layers for node in layer.members}
        others = [node for node in self.run if node not in inside]
        position = {node: at for at, node in enumerate(self.run)}
        tasks = [*layers, *(self._task(each, is_layer=False) for each in self._chains(others))]
        tasks.sort(key=lambda task: max(map(position.__getitem__, task.members)))
        tasks = _after_their_inputs(tasks)
        # Where the results fit the registers, the order for few copies leaves little to gain.
        is_wide = sum(node.type.size for node in self.run if node in self.needed_after) > registers
        return self._for_pressure(tasks, registers) if is_wide else tasks

    def _task(self, members: Sequence[Node], is_layer: bool) -> Task:
        read, inside = Counter(arg for node in members for arg in node.args), set(members)
        inputs = tuple(arg for arg in read if arg not in inside and arg.op not in LEAVES)
        outputs = tuple(node for node in members if self.uses[node] > read[node])
        return Task(tuple(members), inputs, outputs, is_layer)

    def _chains(self, operations: Sequence[Node]) -> list[list[Node]]:
        """Join each operation on one word to its only reader."""
        chains: dict[Node, list[Node]] = {}
        for node in operations:
            joined = [a for a in node.args if a in chains and len(a.args) == self.uses[a] == 1]
            joined.sort(key=lambda arg: arg.op is Op.ROR)  # last, so that it is added as it is made
            chains[node] = [*(each for arg in joined for each in chains.pop(arg)), node]
        return list(chains.values())

    def _for_pressure(self, tasks: Sequence[Task], registers: int) -> list[Task]:
        """Schedule tasks as if they were instructions, and their words registers."""
        values: dict[Node, Value] = defaultdict(Value)
        by_instr = {
            Instr(_TASK, [values[w] for w in task.outputs], [values[w] for w in task.inputs]): task
            for task in tasks
        }
        ending = Instr(_END, [], [v for word, v in values.items() if word in self.needed_after])
        ((size, _),) = Counter(task.size for task in tasks).most_common(1)
        routine, words = Routine({}, [*by_instr, ending]), max(registers // size, _LEAST_WORDS)
        order_for_pressure(routine, Registers((tuple(range(words)),)))
        return [by_instr[instr] for instr in instructions(routine.body) if instr is not ending]


def layers_last(tasks: Sequence[Task]) -> list[Task]:
    """Delay the layers with several results, so that more of the words they replace are dead."""
    return _after_their_inputs(sorted(tasks, key=lambda task: len(task.outputs) > 1))


def _after_their_inputs(tasks: Sequence[Task]) -> list[Task]:
    """The tasks as near to their order as their dependences allow."""
    made = {word for task in tasks for word in task.outputs}
    waiting = [sum(word in made for word in task.inputs) for task in tasks]
    readers: dict[Node, list[int]] = defaultdict(list)
    for at, task in enumerate(tasks):
        for word in task.inputs:
            readers[word].append(at)
    ready, ordered = [at for at, count in enumerate(waiting) if not count], list[Task]()
    while ready:
        ordered.append(tasks[heapq.heappop(ready)])
        for reader in (reader for word in ordered[-1].outputs for reader in readers[word]):
            waiting[reader] -= 1
            if not waiting[reader]:
                heapq.heappush(ready, reader)
    assert len(ordered) == len(tasks)
    return ordered
