"""What one process does for `prove`: it opens a module, and then proves runs of its cases."""

import gc
import time
import traceback
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..abi.signatures import Role
from ..check.program import Executable, build_program, naming
from ..check.prove.budget import ProofBudget
from ..check.prove.caller import Claim, ProofCase
from ..check.prove.claims import claims_about
from ..check.prove.prover import Prover
from ..check.prove.replay import Refutation
from ..errors import CheckError, InputError
from ..symbolic import terms
from .jobs import Job
from .proof_results import Counterexample

_SECONDS_A_TURN = 1  # after which a worker reports, and may be stopped or relieved of some cases


class ClaimOutline(NamedTuple):
    """A claim without its cases, which cannot leave their process."""

    covers: tuple[str, ...]
    cases: int
    readers: tuple[str, ...]
    prepares: bool  # it is a setter or an init, which other functions' cases call first


class OpenedModule(NamedTuple):
    job: Job  # with its budgets' choices
    claims: Mapping[str, ClaimOutline]
    secret_tables: tuple[str, ...]
    idle_flags: list[str]
    seconds: float


class ProofTurn(NamedTuple):
    """Asks for some cases of the open module, from the first on, for as long as a turn lasts."""

    function: str
    cases: range
    spent: float  # of the function's time


class ProofFailure(NamedTuple):
    reason: str
    running: str | None = None  # the function that was, if that is known
    counterexample: Counterexample | None = None


class ProvedCases(NamedTuple):
    cases: int
    seconds: float


ProofRequest = Job | ProofTurn
ProofAnswer = OpenedModule | ProvedCases | ProofFailure | InputError


class ProofWorker:
    def __init__(self, budget: ProofBudget) -> None:
        self._budget = budget
        self._program: Executable | None = None
        self._claims: dict[str, Claim] = {}
        self._prover: Prover | None = None
        self._next_case = "", 0  # by its function and its number

    def __call__(self, request: ProofRequest) -> ProofAnswer:
        try:
            return self._open(request) if isinstance(request, Job) else self._prove(request)
        except InputError as error:
            return error
        except CheckError as error:
            reason = str(error)
        except MemoryError:
            reason = "the machine's memory ran out"
        except RecursionError:
            reason = "the computation is nested too deeply for the prover"
        except Exception as error:  # the other functions still deserve their verdicts
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}:{frame.lineno}"
            reason = f"the prover failed at {place} with {error!r}; please report this"
        self._forget()  # nothing that was half done may be used again
        return ProofFailure(reason)

    def _forget(self) -> None:
        if self._prover:
            self._prover = None
            terms.forget()
            gc.collect()

    def _open(self, job: Job) -> OpenedModule:
        start = time.process_time()
        self._forget()
        fitted = job.fitted_among_many()
        job = replace(fitted)  # a copy, so that the answer does not hold the module
        module = job.compile_among_many()
        with naming(module):
            self._program = build_program(module, job.platform)
        self._claims = {each.function: each for each in claims_about(self._program)}
        outlines = {}
        for name, signature in module.signatures.items():
            claim = self._claims[name]
            prepares = signature.sets_key or Role.NEW_STATE in signature.roles
            outlines[name] = ClaimOutline(
                tuple(claim.covers), len(claim.cases), tuple(claim.readers), prepares
            )
        seconds = time.process_time() - start
        return OpenedModule(fitted, outlines, module.secret_tables, job.idle_flags(module), seconds)

    def _prove(self, turn: ProofTurn) -> ProvedCases | ProofFailure:
        assert self._program
        self._prover = self._prover or Prover(self._program, self._budget)
        cases, start, count = self._claims[turn.function].cases, time.process_time(), 0

        def within_the_turn() -> Iterator[ProofCase]:
            nonlocal count
            for at in turn.cases:
                yield cases[at]
                count += 1
                if time.process_time() > start + _SECONDS_A_TURN:
                    return

        is_sequel = self._next_case == (turn.function, turn.cases.start)
        if unproved := self._prover.prove(within_the_turn(), turn.spent, is_sequel=is_sequel):
            found = unproved.refutation and _counterexample(unproved.case, unproved.refutation)
            return ProofFailure(f"{unproved.reason} ({unproved.case})", unproved.function, found)
        self._next_case = turn.function, turn.cases.start + count
        return ProvedCases(count, time.process_time() - start)


def _counterexample(case: str, refutation: Refutation) -> Counterexample:
    return Counterexample(case=case, fault=refutation.fault, inputs=tuple(refutation.inputs))
