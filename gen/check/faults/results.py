"""What a fault campaign returns."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class FaultCounts:
    """Faults by outcome. The first four add up to all; each later one is part of one of them."""

    correct: int = 0
    detected: int = 0
    crashed: int = 0
    silent: int = 0
    silent_in_window: int = 0  # excepted: a register fault before a line marked @window
    detected_unwiped: int = 0  # the output is neither zero nor right
    detected_faulty: int = 0  # of those, it holds a byte that is not old, right or zero
    detected_counter: int = 0  # the counter is not left where it should be
    detected_state: int = 0  # a later update from the state is wrong, and does not say so
    crashed_faulty: int = 0  # the output holds a byte that is not old, right or zero

    @property
    def faults(self) -> int:
        return self.correct + self.detected + self.crashed + self.silent

    @property
    def escaped(self) -> int:
        """The faults that are silently wrong, outside the declared window."""
        return self.silent - self.silent_in_window

    def __add__(self, other: "FaultCounts") -> "FaultCounts":
        return FaultCounts(**{name: n + getattr(other, name) for name, n in vars(self).items()})


@dataclass(frozen=True, kw_only=True)
class FaultFinding:
    """The faults of one model, before one line, that did one kind of harm."""

    kind: str  # "escaped", or a field of FaultCounts after `silent`
    function: str
    model: str
    line: int
    text: str
    count: int
    example: str  # for `replay_fault`


@dataclass(frozen=True, kw_only=True)
class FaultReport:
    cipher: str
    target: str
    variant: str
    file: str
    sha256: str  # of the file, as `emit` writes it by default
    seed: int
    skip_keys: int
    register_keys: int
    samples: int
    runs: int  # emulated; one run settles all faults that must end alike
    window: Mapping[int, str]  # the text of each line marked @window
    counts: Mapping[str, Mapping[str, FaultCounts]]  # by function, then model
    lines: Mapping[str, Mapping[int, FaultCounts]]  # by function, then line
    findings: tuple[FaultFinding, ...]
    mode: str | None = None  # None for the cipher's own functions

    @property
    def total(self) -> FaultCounts:
        return sum((c for each in self.counts.values() for c in each.values()), FaultCounts())


@dataclass(frozen=True, kw_only=True)
class FaultReplay:
    """One faulted call. `output` is the output buffer, or the key structure of a setter."""

    fault: str
    file: str
    sha256: str
    line: int
    text: str
    counts: FaultCounts  # of this one fault
    ending: str  # how the call ended, in words
    key: bytes
    input: bytes
    output: bytes
    expected: bytes
    counter: bytes  # or the IV
    expected_counter: bytes
    key_structure_intact: bool
    sequel: str = ""  # of a streaming function: how its message goes on, in words
