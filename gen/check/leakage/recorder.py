"""The seven models: turns what a core does into samples, each a pair of nodes on a tape."""

import re
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...simulation.image import Image
from ...simulation.machine import Violation
from .memory import Memory
from .results import MODELS
from .tape import ZERO, Tape, TapeWord

MAX_INSTRUCTIONS = 1_000_000
# A sample is the distance between the nodes `old` and `new`. `since` is the line that left `old`.
SAMPLE = np.dtype(
    [(name, "I") for name in ("model", "place", "instruction", "line", "since", "old", "new")]
)
Samples = NDArray[np.void]

_VALUES, _OVERWRITES, _OPERANDS, _BUS, _CELLS, _SPLIT_BUS, _RESULTS = range(len(MODELS))
_MARK = re.compile(r"/\* @(masking|revealed) \*/\s*$")


class Recorder:
    """Collects samples. A core reports each instruction, and then all that it does."""

    def __init__(self, image: Image, source: str) -> None:
        self.image, self.tape = image, Tape()
        self.memory = Memory(image)
        self.lines = source.split("\n")
        self._marks = {
            number: mark[1]
            for number, text in enumerate(self.lines, 1)
            if (mark := _MARK.search(text))
        }
        self._line, self._sampled = 0, False
        self.restart()

    def restart(self) -> None:
        """Forget every call so far, but for what it left in memory."""
        self.instructions = 0
        self.excluded: dict[int, int] = {}  # by line, the times that it ran
        self.places: dict[str, int] = {}
        self._samples = array("I")
        self._held: dict[str, TapeWord] = {}
        self._written_at: dict[str | int, int] = {}

    @property
    def samples(self) -> Samples:
        return np.frombuffer(self._samples, SAMPLE)

    def mark(self, line: int) -> str:
        return self._marks[line]

    def begin(self, address: int) -> None:
        self._line = line = self.image.lines.get(address, 0)
        self._sampled = line not in self._marks
        if not self._sampled:
            self.excluded[line] = self.excluded.get(line, 0) + 1
        self.instructions += 1
        if self.instructions > MAX_INSTRUCTIONS:
            raise InputError(
                f"the call runs more than the {MAX_INSTRUCTIONS:,} instructions that a trace "
                "holds; use a shorter length, or a description with fewer rounds"
            )

    def register(self, name: str, old: TapeWord, new: TapeWord) -> None:
        self._sample(_VALUES, name, ZERO, new, 0)
        self._sample(_OVERWRITES, name, old, new, self._written_at.get(name, 0))
        self._written_at[name] = self._line

    def latch(self, name: str, new: TapeWord) -> None:
        self._replace(_OPERANDS, name, new)

    def result(self, new: TapeWord) -> None:
        self._replace(_RESULTS, "result", new)

    def load(self, address: TapeWord, size: int) -> TapeWord:
        table = self.memory.table_at(address.value, size) if address.varies else None
        if table:
            inside = (address - table.start).below(table.addresses.size)
            self.settle(inside, "reads outside its table")
            data = self.tape.look_up(table, address)
        else:
            data = self.memory.read(self._address(address), size)
        self._replace(_BUS, "bus", data)
        self._replace(_SPLIT_BUS, "read bus", data)
        return data

    def store(self, address: TapeWord, size: int, register: TapeWord) -> None:
        at, data = self._address(address), register & (1 << 8 * size) - 1
        self._replace(_BUS, "bus", data)
        self._replace(_SPLIT_BUS, "write bus", data)
        old = self.memory.read(at, size)
        self._sample(_CELLS, "memory", old, data, self._written_at.get(at // 4, 0))
        self._written_at[at // 4] = self._line
        self.memory.write(at, size, data)

    def decide(self, choice: TapeWord) -> int:
        """The condition or the destination of a branch."""
        return self.settle(choice, "branches on secret or random data")

    def settle(self, word: TapeWord, complaint: str) -> int:
        """The value of a word that must be the same in every trace."""
        if word.varies:
            self.tape.assume(word, str(self.violation(complaint)))
        return word.value

    def violation(self, complaint: str) -> Violation:
        return Violation(f"line {self._line}, `{self.lines[self._line - 1].strip()}`, {complaint}")

    def _address(self, address: TapeWord) -> int:
        return self.settle(address, "has a secret or random address outside a constant table")

    def _replace(self, model: int, place: str, new: TapeWord) -> None:
        self._sample(model, place, self._held.get(place, ZERO), new, self._written_at.get(place, 0))
        self._held[place], self._written_at[place] = new, self._line

    def _sample(self, model: int, place: str, old: TapeWord, new: TapeWord, since: int) -> None:
        if self._sampled and old is not new and (old.tape or new.tape):
            number, node = self.places.setdefault(place, len(self.places)), self.tape.node
            self._samples.extend(
                (model, number, self.instructions, self._line, since, node(old), node(new))
            )


class Core(ABC):
    """An instruction set's interpreter, which runs on words of a tape."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    @abstractmethod
    def call(
        self, entry: int, arguments: Sequence[TapeWord], hosted: Mapping[int, Callable[..., None]]
    ) -> TapeWord:
        """Run a function. Each of `hosted` replaces the code at its address, on two arguments."""


@runtime_checkable
class HasLeakageModel(Protocol):
    """A platform whose leakage can be simulated."""

    def interpreter(self, recorder: Recorder) -> Core: ...
