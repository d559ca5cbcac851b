"""Shares out modules among the workers, and then the cases of those that are left."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial

from ..check.prove.budget import ProofBudget
from ..errors import InputError
from ..symbolic import terms
from .crew import Crew, Lost
from .jobs import Job, Refusal
from .proof_worker import (
    OpenedModule,
    ProofAnswer,
    ProofFailure,
    ProofRequest,
    ProofTurn,
    ProofWorker,
    ProvedCases,
)
from .results import Progress
from .verdicts import needed_claims

_SHORTEST_RUN = 2  # in seconds. Neighbours share work, which a new run must do again
_GRACE = 60  # seconds past its budget, in which a worker may still find a counterexample
_MOST_LOAD = 10  # seconds by the clock for one of a processor, before a worker counts as stuck


@dataclass(eq=False)
class _CaseRun:
    """Neighbouring cases that are still to be proved. Those before `asked` are in a turn."""

    function: str
    start: int
    stop: int
    asked: int = 0
    seat: int | None = None


@dataclass(eq=False)
class ProofLedger:
    """How far the proof of one module has come."""

    job: Job
    opened: OpenedModule | ProofFailure | Refusal | None = None
    runs: list[_CaseRun] = field(default_factory=list)
    proved: Counter[str] = field(default_factory=Counter)  # cases, by function
    spent: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    failures: dict[str, ProofFailure] = field(default_factory=dict)
    cases: int = 0
    openings: int = 0

    @property
    def is_done(self) -> bool:
        return self.opened is not None and not self.runs

    def free_run(self) -> _CaseRun | None:
        """A run that nobody has, or else the far half of the longest, if that is worth parting."""
        if waiting := next((run for run in self.runs if run.seat is None), None):
            return waiting
        longest = max(self.runs, key=self._spare_seconds, default=None)
        if not longest or self._spare_seconds(longest) < _SHORTEST_RUN:
            return None
        self.runs.append(_CaseRun(longest.function, longest.asked, longest.stop))
        longest.stop = longest.asked
        return self.runs[-1]

    @property
    def wants_help(self) -> bool:
        """Whether it has work to spare, and has already taken longer than all its openings."""
        if not isinstance(self.opened, OpenedModule):
            return False
        return sum(self.spent.values()) >= self.opened.seconds * (self.openings - 1) and any(
            run.seat is None or self._spare_seconds(run) >= _SHORTEST_RUN for run in self.runs
        )

    def _spare_seconds(self, run: _CaseRun) -> float:
        proved = self.proved[run.function]
        return proved and (run.stop - run.asked) * self.spent[run.function] / proved


def work_through(
    jobs: Sequence[Job],
    functions: Sequence[str],
    budget: ProofBudget,
    workers: int,
    progress: Progress | None,
) -> list[ProofLedger]:
    """Prove these `functions` of each job, or all if none is named."""
    ledgers = [ProofLedger(job) for job in jobs]
    report = progress or (lambda done, total: None)
    crew: Crew[ProofRequest, ProofAnswer] = Crew(partial(ProofWorker, budget), workers)
    schedule = ProofSchedule(ledgers, functions, budget)
    with closing(crew):
        while not all(each.is_done for each in ledgers):
            report(*_done_and_total(ledgers))
            for seat, request, seconds in schedule.requests(crew.idle):
                crew.send(seat, request, seconds)
            schedule.record(*crew.receive())
    terms.forget()  # in case this process was the worker
    report(*_done_and_total(ledgers))
    return ledgers


def _done_and_total(ledgers: Sequence[ProofLedger]) -> tuple[int, int]:
    """Modules, or the cases of the only one."""
    if len(ledgers) == 1 and (only := ledgers[0]).cases:
        return only.cases - sum(run.stop - run.start for run in only.runs), only.cases
    return sum(each.is_done for each in ledgers), len(ledgers)


class ProofSchedule:
    def __init__(
        self, ledgers: Sequence[ProofLedger], functions: Sequence[str], budget: ProofBudget
    ) -> None:
        self._ledgers, self._functions, self._budget = ledgers, functions, budget
        self._modules: dict[int, ProofLedger] = {}  # that each seat has open, or is opening
        self._turns: dict[int, _CaseRun] = {}

    def requests(self, idle: Sequence[int]) -> Iterator[tuple[int, ProofRequest, float]]:
        """What the idle seats should do, and how long each may take."""
        for seat in idle:
            ledger = self._modules.get(seat)
            own = ledger and next((run for run in ledger.runs if run.seat == seat), None)
            if ledger and (run := own or ledger.free_run()):
                run.seat, run.asked = seat, (run.start + run.stop + 1) // 2
                self._turns[seat], spent = run, ledger.spent[run.function]
                turn = ProofTurn(run.function, range(run.start, run.asked), spent)
                yield seat, turn, _MOST_LOAD * (self._budget.seconds - spent + _GRACE)
        for seat in (seat for seat in idle if seat not in self._turns):
            wanting = (each for each in self._ledgers if not each.openings or each.wants_help)
            if ledger := min(wanting, key=lambda each: each.openings, default=None):
                self._modules[seat] = ledger
                ledger.openings += 1
                yield seat, ledger.job, math.inf

    def record(self, seat: int, answer: ProofAnswer | Lost) -> None:
        ledger, run = self._modules[seat], self._turns.pop(seat, None)
        if isinstance(answer, InputError) and not isinstance(answer, Refusal):
            raise answer
        if isinstance(answer, Lost):
            del self._modules[seat]
            died = "its process died, perhaps for want of memory"
            answer = ProofFailure(self._budget.too_slow if answer.is_overdue else died)
        if not run:
            assert not isinstance(answer, ProvedCases)
            self._record_opening(seat, ledger, answer)
        elif isinstance(answer, ProvedCases):
            ledger.proved[run.function] += answer.cases
            ledger.spent[run.function] += answer.seconds
            run.start += answer.cases
            ledger.runs = [each for each in ledger.runs if each.start < each.stop]
        else:
            assert isinstance(answer, ProofFailure)
            ledger.failures.setdefault(run.function, answer)
            ledger.runs = [each for each in ledger.runs if each.function != run.function]

    def _record_opening(
        self, seat: int, ledger: ProofLedger, answer: OpenedModule | ProofFailure | Refusal
    ) -> None:
        if not isinstance(answer, OpenedModule):
            self._modules.pop(seat, None)
            if ledger not in self._modules.values():  # nobody is left to go on with it
                failure = answer if isinstance(answer, ProofFailure) else ProofFailure(str(answer))
                ledger.failures |= {run.function: failure for run in ledger.runs}
                ledger.opened, ledger.runs = ledger.opened or answer, []
        elif ledger.opened is None:
            ledger.opened, ledger.job = answer, answer.job
            counts = {
                n: answer.claims[n].cases for n in needed_claims(answer.claims, self._functions)
            }
            ledger.runs = [_CaseRun(name, 0, count) for name, count in counts.items() if count]
            ledger.cases = sum(counts.values())
