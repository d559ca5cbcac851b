"""The time and memory that a proof may take."""

import sys
import time
from typing import NamedTuple

from ...symbolic.stops import Unmodelled

_BYTES_A_BLOCK = 90  # of Python's allocator. Large proofs are resident in 80 to 100 for each
_SECONDS_A_LOOK = 0.2  # counting the blocks is slow


class ProofBudget(NamedTuple):
    seconds: float = 1800  # of processor time for each function, so that load changes no verdict
    megabytes: int = 900  # for each process

    @property
    def too_slow(self) -> str:
        return f"the proof needs more than its time limit of {self.seconds:g} seconds"


class Overspent(Unmodelled):
    """The budget has run out."""


class Spending:
    """Watches one proof. Memory counts from what the process held before it."""

    def __init__(self, budget: ProofBudget) -> None:
        self._budget, self._blocks = budget, sys.getallocatedblocks()
        self._looked = self.megabytes = 0.0  # at the last look
        self.start_function()

    def start_function(self, spent: float = 0) -> None:
        self._deadline = time.process_time() + self._budget.seconds - spent

    def look(self) -> None:
        self.megabytes = (sys.getallocatedblocks() - self._blocks) * _BYTES_A_BLOCK / (1 << 20)

    def look_now_and_then(self) -> None:
        if (now := time.process_time()) > self._looked + _SECONDS_A_LOOK:
            self._looked = now
            self.look()

    def tick(self) -> None:
        if time.process_time() > self._deadline:
            raise Overspent(self._budget.too_slow)
        self.look_now_and_then()
        if self.megabytes > (limit := self._budget.megabytes):
            raise Overspent(f"the proof needs more than its memory limit of {limit} MB")
